"""A case whose quantization and values are fixed, so that shrinking cannot refit them away."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np

from qvalidate.judge.trial import Trial
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.numerics.quantization import Quantization, grid_of
from qvalidate.records.case import Spec
from qvalidate.records.contract import UNSTATED
from qvalidate.records.errors import CaseError, InputError, require
from qvalidate.records.tensor import TensorInfo, Tensors
from qvalidate.suite.build import spec_of
from qvalidate.suite.write import Fields, fields_of, tolerance_of


@dataclass(frozen=True)
class Frozen:
    spec: Spec  # with all its inputs given

    @property
    def arrays(self) -> dict[str, Array]:
        return dict(self.spec.arrays)

    @cached_property
    def fields(self) -> Fields:
        """Without quantization or values."""
        fields = fields_of(self.spec, {n: t.quantized(None) for n, t in self.spec.tensors.items()})
        fields.pop("quantization", None)
        return fields

    @property
    def size(self) -> int:
        return sum(tensor.size for tensor in self.spec.tensors.values())

    @cached_property
    def fingerprint(self) -> bytes:
        digest = blake2b(repr((self.fields, self.spec.tensors)).encode())
        for array in self.arrays.values():
            digest.update(array.tobytes())
        return digest.digest()

    def holding(self, arrays: Mapping[str, Array]) -> "Frozen":
        return Frozen(self.spec._replace(arrays={**self.spec.arrays, **arrays}))

    def changed(
        self,
        changes: Fields,
        keep_end: bool = False,
        tensors: Tensors | None = None,
        arrays: Mapping[str, Array] | None = None,
    ) -> "Frozen | None":
        """With other fields (None drops one), or None if that is no valid case.

        Values and per-channel scales are cut to the new shapes, keeping their start or their end.
        `tensors` and `arrays` replace this case's as their source.
        """
        fields = {k: v for k, v in (self.fields | changes).items() if v is not None}
        try:
            bare = spec_of(fields)
            pinned = _requantized(bare.tensors, tensors or self.spec.tensors, keep_end)
        except (InputError, CaseError):
            return None
        sources = arrays or self.arrays
        if not set(bare.inputs) <= set(sources):
            return None
        kept = {k: getattr(self.spec, k) for k in ("id", "origin", "tolerance")}
        spec = bare._replace(tensors=pinned, **kept)
        return Frozen(spec).holding(
            {name: _resized(sources[name], pinned[name].shape, keep_end) for name in bare.inputs}
        )


def freeze(trial: Trial) -> Frozen:
    """The tolerance is frozen too: a selector might stop matching a smaller case."""
    rules = tuple(reference.rule.for_output(name) for name, reference in trial.references.items())
    pinned = trial.spec._replace(tensors=trial.tensors, tolerance=rules, fills={}, data=None)
    pinned = pinned._replace(contract=UNSTATED, excluded_where=())
    return Frozen(pinned).holding(trial.stored_inputs)


def _requantized(tensors: Tensors, sources: Tensors, keep_end: bool) -> Tensors:
    result = dict(tensors)
    for name, tensor in tensors.items():
        source = sources.get(name)
        if source is None or source.type is not tensor.type:
            require(not tensor.type.quantized, f"{name} has no quantization to keep")
        elif source.blocking:
            result[name] = _reblocked(tensor, source, keep_end)
        elif tensor.type.takes_scales and source.quantization:
            scale = source.scale
            if isinstance(scale, tuple):
                channels = (tensor.shape[tensor.axis],)
                scale = tuple(_resized(np.array(scale), channels, keep_end).tolist())
            result[name] = tensor.quantized(Quantization(scale, source.offset))
    return result


def _reblocked(tensor: TensorInfo, source: TensorInfo, keep_end: bool) -> TensorInfo:
    """With the source's blocks. One that spans a whole axis goes on doing so."""
    assert source.blocking
    dropped = len(source.shape) - len(tensor.shape)
    require(dropped >= 0 and set(source.shape[:dropped]) <= {1}, "blocks keep their axes")
    axes = zip(source.block[dropped:], source.shape[dropped:], tensor.shape, strict=True)
    block = tuple(new if size == old > 1 else size for size, old, new in axes)
    block = tensor.block if tensor.type.scheme else block
    scale, offset = (
        _resized(part[(0,) * dropped], grid_of(tensor.shape, block), keep_end)
        for part in (source.scale, source.offset)
    )
    tensor = tensor._replace(blocking=source.blocking._replace(block=block))
    return tensor.quantized(Quantization(scale, offset, block))


def _resized(array: Array, shape: Shape, keep_end: bool) -> Array:
    if array.ndim != len(shape):
        return np.resize(array, shape)
    for axis, (old, new) in enumerate(zip(array.shape, shape, strict=True)):
        if old != new:
            array = array.take((np.arange(new) + keep_end * (old - new)) % old, axis)
    return array


def _numbers(array: Array) -> list[Any]:
    """With the fewest digits that bring each value back."""
    if array.dtype.kind in "iub":
        return array.ravel().astype(np.int64).tolist()
    digits = array.ravel() if array.dtype == np.float16 else array.ravel().astype(np.float32)
    values = (float(str(value)) for value in digits)
    return [int(v) if v.is_integer() and abs(v) < 1e15 and str(v) != "-0.0" else v for v in values]


def _fill(array: Array) -> Fields:
    numbers = _numbers(array)
    return {"constant": numbers[0]} if len(set(map(str, numbers))) == 1 else {"values": numbers}


def as_test(case: Frozen, with_values: bool = True) -> Fields:
    """A test that, with its values, replays the case whatever the seed."""
    test = fields_of(case.spec)
    if (tolerance := tolerance_of(case.spec)) != "auto":
        test["tolerance"] = tolerance
    if with_values:
        test["fill"] = {name: _fill(array) for name, array in case.arrays.items()}
    return test
