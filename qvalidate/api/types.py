"""The types of a case's tensors, from the types of a caller's arrays and from their scales."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import S32, DType, DTypes
from qvalidate.records.case import Spec
from qvalidate.records.operator import Operator
from qvalidate.suite.fields import EVERY_TENSOR, Stated

Storages = Mapping[str, np.dtype[Any]]


class Types:
    def __init__(
        self,
        op: Operator,
        stated: Mapping[str, DType],
        quantization: Mapping[str, Stated | None],
        scales: Mapping[str, Array],
    ) -> None:
        """`scales` holds arrays named as in a data file."""
        self._op, self._stated, self._quantization, self._scales = op, stated, quantization, scales

    def of(self, storages: Storages) -> dict[str, DType]:
        source = self._chosen("input", storages["input"], self._op.input_types)
        types = {**self._stated, "input": source}
        for name in storages.keys() - {"input"}:
            # A type may be stated for arrays that only carry it, such as bit patterns.
            is_carried = "input" in self._stated and storages[name] == storages["input"]
            storage = source.storage if is_carried else storages[name]
            types[name] = self._chosen(name, storage, self._op.type_choices(name, source))
        return types

    def _chosen(self, name: str, storage: np.dtype[Any], choices: DTypes) -> DType:
        if name in self._stated:
            return self._stated[name]
        stated = self._quantization.get(name, self._quantization.get(EVERY_TENSOR)) or Stated()
        scale = self._scales.get(f"{name}_scale", stated.scale)
        offset = self._scales.get(f"{name}_offset", stated.offset)
        by_channel = np.ndim(scale) == 1 and np.size(scale) > 1 and not stated.block

        def misfits(dtype: DType) -> tuple[bool, ...]:
            # No array's type implies a scheme or a narrow integer, but the input's stated one may.
            is_implied = not dtype.scheme and storage.name == dtype.array_name
            return (
                not (dtype is self._stated.get("input") and not is_implied),
                not is_implied,
                bool(dtype.scheme),
                dtype.quantized != (scale is not None or bool(stated.block)),
                dtype.per_channel != by_channel,
                dtype.symmetric and offset is not None and bool(np.any(offset)),
            )

        if fitting := [t for t in choices if storage.name in (t.storage_name, t.array_name)]:
            return min(fitting, key=misfits)
        if storage == np.int64 and S32 in choices:  # as indices often are
            return S32
        if name in self._op.outputs:  # a type that it cannot have is the kernel's failure
            return choices[0]
        names = ", ".join(dict.fromkeys(dtype.storage_name for dtype in choices))
        raise ValueError(f"{self._op.name}'s {name} cannot be {storage}; it may be {names}")


def adopted(returned: Mapping[str, Any], spec: Spec) -> Storages:
    """The types that the outputs take from what a kernel has returned.

    A kernel that should keep its input's float type cannot narrow it, which would loosen the bound
    unasked. A conversion can.
    """
    source = spec.tensors["input"].type

    def narrows(name: str, array: Array) -> bool:
        keeps_type = source.is_float and spec.tensors[name].type is source
        return keeps_type and "float" in array.dtype.name and 8 * array.itemsize <= source.bits

    return {
        name: array.dtype
        for name, array in returned.items()
        if isinstance(array, np.ndarray) and name in spec.op.outputs and not narrows(name, array)
    }
