"""Data types: an element format, and what kind of quantization goes with it."""

from dataclasses import dataclass
from functools import cache, cached_property
from operator import attrgetter
from typing import Any

import numpy as np

from qvalidate.numerics.formats import Format

DTYPES: dict[str, "DType"] = {}


def _of_format(name: str) -> Any:
    """Looked up on first use, since a format's limits may need ml_dtypes."""
    return cached_property(attrgetter(f"format.{name}"))


@dataclass(frozen=True, eq=False, repr=False)
class DType:
    """Making one registers it under its name."""

    name: str
    format: Format
    quantized: bool = False  # its tensors have a scale and an offset
    symmetric: bool = False  # the offset is always 0
    per_channel: bool = False  # there is a scale for each channel

    storage_name = _of_format("storage_name")
    bits = _of_format("bits")
    is_float = _of_format("is_float")
    lowest = _of_format("lowest")
    highest = _of_format("highest")
    precision = _of_format("precision")
    smallest_normal = _of_format("smallest_normal")

    def __post_init__(self) -> None:
        DTYPES[self.name] = self

    @cached_property
    def storage(self) -> np.dtype[Any]:
        return self.format.storage

    @cached_property
    def unit_roundoff(self) -> float:
        """The largest relative error of one rounding to this float type."""
        return 2.0**-self.precision

    @property
    def smallest_subnormal(self) -> float:
        return 2 * self.smallest_normal * self.unit_roundoff

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        # Types compare by identity, so a worker must unpickle its own instance.
        return _named, (self.name,)


def _named(name: str) -> DType:
    return DTYPES[name]


U8 = DType("u8", Format("uint8", 8))
S8 = DType("s8", Format("int8", 8))
U16 = DType("u16", Format("uint16", 16))
S16 = DType("s16", Format("int16", 16))
U32 = DType("u32", Format("uint32", 32))
S32 = DType("s32", Format("int32", 32))
QASYMM8 = DType("qasymm8", U8.format, quantized=True)
QASYMM8_SIGNED = DType("qasymm8_signed", S8.format, quantized=True)
QSYMM8 = DType("qsymm8", S8.format, quantized=True, symmetric=True)
QSYMM16 = DType("qsymm16", S16.format, quantized=True, symmetric=True)
QASYMM16 = DType("qasymm16", U16.format, quantized=True)
QSYMM8_PER_CHANNEL = DType(
    "qsymm8_per_channel", S8.format, quantized=True, symmetric=True, per_channel=True
)
F32 = DType("f32", Format("float32", 32))
F16 = DType("f16", Format("float16", 16))
BF16 = DType("bf16", Format("bfloat16", 16))
BOOL = DType("bool", Format("bool", 8))

# Operators name the kinds of type that they take, so a new type needs only its line above.
DTypes = tuple[DType, ...]
QUANTIZED: DTypes = tuple(t for t in DTYPES.values() if t.quantized and not t.per_channel)
INTEGERS: DTypes = tuple(t for t in DTYPES.values() if "int" in t.storage_name and not t.quantized)
FLOATS: DTypes = tuple(t for t in DTYPES.values() if t.is_float and not t.quantized)


@cache
def family(dtype: DType) -> DTypes:
    """The types that mix with `dtype` in one operator, itself first."""
    kin = next((group for group in (QUANTIZED, INTEGERS, FLOATS) if dtype in group), ())
    return (dtype, *(other for other in kin if other is not dtype))
