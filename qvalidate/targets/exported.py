"""Reading back the cases of an export, which are judged on the inputs that they hold.

Automatic data may change from one release to the next, and a board's answers must outlive that.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from qvalidate.data.files import as_input, read_archive
from qvalidate.numerics.arrays import Array, same_bits
from qvalidate.numerics.quantization import Quantization, grid_of
from qvalidate.records.case import Case, Spec
from qvalidate.records.contract import Contract
from qvalidate.records.errors import CaseError
from qvalidate.records.params import without_defaults
from qvalidate.records.tensor import TensorInfo
from qvalidate.targets.arguments import arguments_of
from qvalidate.targets.call import TO_NHWC
from qvalidate.targets.exchange import CASES, Exported, stated_data

_NOT_RANDOM = ("constant", "values", "file")


class ExportedCase:
    """Raises CaseError if its file cannot be read."""

    def __init__(self, folder: Path, entry: Exported) -> None:
        self._entry, self._values = entry, read_archive(folder / CASES / f"{entry.name}.npz")

    def pin(self, spec: Spec) -> Spec:
        """With the exported values for all that the suite leaves to chance, if they still fit."""
        if self._entry.stated not in (None, stated_data(spec)):
            return spec
        fixed = {name for name, fill in spec.fills.items() if fill.kind in _NOT_RANDOM}
        fixed.update(read_archive(spec.data) if spec.data else ())
        try:
            tensors = {name: self._quantized(name, t) for name, t in spec.tensors.items()}
            arrays = {n: self._input(n, tensors[n]) for n in spec.inputs if n not in fixed}
        except (KeyError, ValueError):  # its tensors are no longer those that were exported
            return spec
        return spec._replace(tensors=tensors, arrays=arrays)

    def _quantized(self, name: str, tensor: TensorInfo) -> TensorInfo:
        if tensor.quantization or not (tensor.type.quantized or tensor.blocking):
            return tensor
        scale, offset = self._values[f"{name}_scale"], self._values[f"{name}_offset"]
        if f"{name}_block" in self._values:
            return tensor.quantized(self._by_block(name, tensor))
        scales = tuple(scale.tolist()) if tensor.type.per_channel else scale.item()
        return tensor.quantized(Quantization(scales, offset.item()))

    def _by_block(self, name: str, tensor: TensorInfo) -> Quantization:
        scale, offset, block = (self._values[f"{name}_{of}"] for of in ("scale", "offset", "block"))
        if offset.dtype.kind == "f":  # saved as float32, which only the addend is
            offset = -self._values[f"{name}_addend"].astype(np.float64) / scale
        held = Quantization(scale, offset, tuple(block.tolist()))
        if self._entry.layout == "nchw" and scale.ndim == 4:
            held = held.transposed(TO_NHWC)
        if not tensor.blocking or held.block != tensor.blocking.block:
            raise ValueError("its blocks have changed")
        if held.scale.shape != grid_of(tensor.shape, held.block):
            raise ValueError("its shape has changed")
        return held

    def _input(self, name: str, tensor: TensorInfo) -> Array:
        array = self._values[name]
        if self._entry.layout == "nchw" and array.ndim == 4:
            array = array.transpose(TO_NHWC)
            array = array.reshape(tensor.shape) if len(tensor.shape) < 4 else array
        return as_input(array, tensor, name, "data")

    def asks(self, case: Case, inputs: Mapping[str, Array]) -> bool:
        """Whether this is the very question that the board was asked."""
        values, stated = self._values, without_defaults(case.op)
        for name, value in arguments_of(case).items():
            if name in Contract._fields or name.startswith("requant_"):
                continue  # these follow from how the answer is judged
            if name not in values:  # a parameter that is newer than the export
                if name in stated:
                    return False
            elif not _equal(values[name], value):
                return False
        try:
            held = {n: as_input(values[n], case.tensors[n], n, "data") for n in inputs}
        except (KeyError, CaseError):
            return False
        return self._entry.op == case.op.name and all(same_bits(held[n], inputs[n]) for n in inputs)


def _equal(saved: Array, value: object) -> bool:
    """Scales are saved as float32, and a parameter may be NaN."""
    is_float = saved.dtype.kind == "f"
    now = np.asarray(value, saved.dtype if is_float else None)
    return np.array_equal(saved, now, equal_nan=is_float)
