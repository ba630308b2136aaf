"""From the arguments of `check` to a case."""

import inspect
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from qvalidate.api.types import Storages, Types
from qvalidate.data.draw import usual_quantization
from qvalidate.data.files import as_input, as_saved
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import S32
from qvalidate.ops import OPERATORS
from qvalidate.records.case import Case, Origin, Spec
from qvalidate.records.errors import CaseError, InvalidCase, require, unknown
from qvalidate.records.operator import Operator, Shapes
from qvalidate.suite.build import field_value, operator_of, spec_of
from qvalidate.suite.tensors import derive_shapes
from qvalidate.targets.call import TO_NHWC
from qvalidate.targets.foreign import to_numpy

# pydantic builds each validator on its first use, which two threads must not do at once.
_BUILDING = threading.RLock()
_GIVEN_BY_ARRAYS = ("shape", "fill", "data")
_PARTS = {"scale": "scale", "offset": "offset", "zero_point": "offset"}


class Arguments:
    """Raises ValueError for any that make no case."""

    def __init__(
        self, op: str, inputs: Mapping[str, Any], output: Any, kernel: Any, fields: dict[str, Any]
    ) -> None:
        require(isinstance(inputs, Mapping), 'inputs is a mapping by name, as in {"input": x}')
        for key in fields.keys() & _GIVEN_BY_ARRAYS:
            raise ValueError(f"leave out `{key}`: the arrays give it")
        # Windows have a parameter named `kernel` too, which PyTorch calls `kernel_size`.
        if "kernel_size" in fields:
            fields["kernel"] = fields.pop("kernel_size")
        elif isinstance(kernel, int | list | tuple):
            fields["kernel"], kernel = kernel, None
        require(kernel is None or callable(kernel), "kernel must be a function of the inputs")
        require((output is None) != (kernel is None), "give either `output` or `kernel`")
        self.kernel, self.originals, self._fields = kernel, dict(inputs), {"op": op, **fields}
        self._held = {k: _array(k, value) for k, value in inputs.items() if value is not None}
        self._scale_arrays = self._take_scale_arrays()
        with _BUILDING, _as_value_errors():
            self._kind = OPERATORS[field_value("op", op)]
            for name in fields.keys() & self._kind.optional_inputs:
                require(not hasattr(fields[name], "shape"), f"`{name}` belongs among the inputs")
            if "input" not in self._held:
                raise CaseError(self._lacks("input"), "shape")
            self._nchw = field_value("layout", fields.get("layout", "nhwc")) == "nchw"
            types = dict(field_value("dtype", fields["dtype"]) if "dtype" in fields else ())
            scales = dict(field_value("quantization", self._fields.get("quantization", "auto")))
            self._shapes = {name: self._in_nhwc(x).shape for name, x in self._held.items()}
            self._op = self._operator(_first_shape(output))
            self._check_inputs()
        self._types = Types(self._op, types, scales, self._scale_arrays)
        named = self.by_output(output) if kernel is None else {}
        for name in named.keys() - set(self._op.outputs):
            raise ValueError(unknown(f"output of {op}", name, self._op.outputs))
        self.outputs = {name: _array(name, value) for name, value in named.items()}

    def _take_scale_arrays(self) -> dict[str, Array]:
        """Those among the inputs or in `quantization`, named as in a data file."""
        named = [f"{name}_{part}" for name in (*self._held, "output") for part in _PARTS.values()]
        arrays = {key: self._held.pop(key) for key in named if key in self._held}
        if isinstance(stated := self._fields.get("quantization"), Mapping):
            self._fields["quantization"] = stated = {k: to_numpy(v) for k, v in stated.items()}
            for name in [name for name, parts in stated.items() if isinstance(parts, Mapping)]:
                stated[name] = parts = {k: to_numpy(value) for k, value in stated[name].items()}
                for key in [key for key in _PARTS if isinstance(parts.get(key), np.ndarray)]:
                    arrays[f"{name}_{_PARTS[key]}"] = parts.pop(key)
        return arrays

    def _operator(self, output: Shapes) -> Operator:
        try:
            implied = self._kind.implied_parameters({**self._shapes, **output})
        except KeyError as missing:
            raise ValueError(self._lacks(missing.args[0])) from None
        except ValueError:
            raise ValueError(f"{self._kind.name} cannot take the shapes {self._shapes}") from None
        storages = {name: array.dtype.name for name, array in self._held.items()}
        self._fields = implied | self._kind.implied_by_types(storages) | self._fields
        return operator_of(self._fields)

    def _lacks(self, name: str) -> str:
        near = get_close_matches(name, [str(key) for key in self._held if key != "input"], n=1)
        hint = f"; did you mean {name!r} for {near[0]!r}?" if near else ""
        return f"{self._kind.name} needs the input {name!r}, but got {list(self._held)}{hint}"

    def _check_inputs(self) -> None:
        op = self._op
        names = list(derive_shapes(op, tuple(self._shapes.items())))
        for name in names:
            if name not in self._held and name not in op.outputs:
                raise CaseError(self._lacks(name), "shape")
        for name in self._held.keys() - set(names).difference(op.outputs):
            raise ValueError(f"this {op.name} takes no input {name!r}")
        if self.kernel is None:
            return
        try:
            signature = inspect.signature(self.kernel)
        except (TypeError, ValueError):  # a built-in function may have none
            return
        for name in op.optional_inputs:
            if name in signature.parameters:
                self.originals.setdefault(name, None)
        try:
            signature.bind(**self.originals)
        except TypeError as error:
            names = list(self.originals)
            raise ValueError(f"kernel must take {', '.join(names)} by name: {error}") from None

    def _in_nhwc(self, array: Array) -> Array:
        widest = max(x.ndim for x in self._held.values()) if self._kind.broadcasts else array.ndim
        if self._nchw and widest == 4:
            return array[(np.newaxis,) * (4 - array.ndim)].transpose(TO_NHWC)
        return np.atleast_1d(array)

    def spec(self, returned: Storages) -> Spec:
        """`returned` holds the types of a kernel's outputs, once they are known."""
        arrays = {**self._held, **self.outputs}
        types = self._types.of({**{name: x.dtype for name, x in arrays.items()}, **returned})
        fields: dict[str, Any] = {"shape": self._shapes}
        fields["dtype"] = {name: dtype.name for name, dtype in types.items()}
        if types.get("output") is S32 and not (
            "quantization" in self._fields or self._scale_arrays
        ):
            fields["quantization"] = {"scale": 1}  # a raw accumulator does not depend on scales
        with _BUILDING, _as_value_errors():
            origin = Origin(Path(), 1, "check", self._op.name)
            scales = {
                k: self._in_nhwc(x) if x.ndim == 4 else x for k, x in self._scale_arrays.items()
            }
            spec = spec_of(self._fields | fields, origin, scales)
        has_layout = not self._nchw or spec.op.has_layout(spec.tensors)
        require(has_layout, f"this {spec.op.name} has no layout, so leave out `layout`")
        arrays = {
            name: as_input(self._in_nhwc(array), spec.tensors[name], name, name)
            for name, array in self._held.items()
        }
        return spec._replace(arrays=arrays)

    def by_output(self, value: Any) -> dict[str, Any]:
        """Several outputs come as a mapping by name, or in order."""
        names = self._op.outputs
        if isinstance(value, tuple | list) and len(value) == len(names) > 1:
            value = dict(zip(names, value, strict=True))
        named = value if isinstance(value, Mapping) else {names[0]: value}
        return {name: to_numpy(array) for name, array in named.items()}

    def as_outputs(self, named: Mapping[str, Any], case: Case) -> dict[str, Any]:
        """Out of the types that only carry them, where no value changes."""
        outputs = dict(named)
        for name, array in named.items():
            if type(array) is np.ndarray and name in case.tensors:
                tensor, array = case.tensors[name], np.atleast_1d(array)
                carried = self._held["input"].dtype != case.tensors["input"].dtype
                outputs[name] = as_saved(array, tensor)
                if array.dtype == (self._held["input"].dtype if carried else np.int64):
                    with suppress(CaseError):
                        outputs[name] = as_input(array, tensor, name, name)
        return outputs

    def as_held(self, name: str, values: Array) -> Array:
        """An input's values in the type and rank in which the caller holds that input."""
        held = self._held[name]
        is_patterns = held.dtype.kind in "Vu" and "float" in values.dtype.name
        values = values.view(held.dtype) if is_patterns else values.astype(held.dtype, copy=False)
        return values.reshape(held.shape) if values.ndim > held.ndim else values


def check_quantization(spec: Spec) -> None:
    """A suite would choose what is missing, but a caller's arrays were made with one already."""
    op = spec.op
    for name, tensor in spec.tensors.items():
        if tensor.quantization or not (tensor.blocking or tensor.type.quantized):
            continue
        if tensor.blocking:
            example = f'{{"{name}": {{"scale": an array with one for each block}}}}'
            raise ValueError(f"{name} has blocks, so it needs quantization={example}")
        if not (name in op.outputs and usual_quantization(op, tensor, spec.tensors["input"])):
            example = f'{{"{name}": {{"scale": 0.5, "offset": 0}}}}'
            raise ValueError(f"{name} is {tensor.type}, so it needs quantization={example}")


def _first_shape(output: Any) -> Shapes:
    """That of the output named `output`, if the caller has given it."""
    if isinstance(output, Mapping):
        output = output.get("output")
    elif isinstance(output, tuple | list) and output:
        output = output[0]
    return {"output": tuple(output.shape)} if hasattr(output, "shape") else {}


def _array(name: str, value: Any) -> Array:
    try:
        array = to_numpy(value)
    except (TypeError, RuntimeError, NotImplementedError, ImportError, BufferError) as error:
        raise ValueError(f"cannot read {name}: {error}") from None
    if not isinstance(array, np.ndarray) or isinstance(array, np.ma.MaskedArray):
        raise ValueError(f"{name} is {type(value).__name__}, not a plain array")
    return np.asarray(array)


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        yield
    except InvalidCase as invalid:
        raise ValueError(str(invalid)) from None
