"""Data types as records."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False, repr=False)
class DType:
    name: str
    storage_name: str
    bits: int
    lowest: float
    highest: float
    quantized: bool = False
    symmetric: bool = False  # the offset is always 0
    per_channel: bool = False
    precision: int = 0  # a float's significand bits, the hidden one included
    smallest_normal: float = 0.0

    @cached_property
    def storage(self) -> np.dtype[Any]:
        if self.storage_name == "bfloat16":
            import ml_dtypes  # slow to import, and most runs never need it

            return np.dtype(ml_dtypes.bfloat16)
        return np.dtype(self.storage_name)

    @property
    def is_float(self) -> bool:
        return self.precision > 0

    @property
    def unit_roundoff(self) -> float:
        """The largest relative error of one rounding to this float type."""
        return 2.0**-self.precision

    @property
    def smallest_subnormal(self) -> float:
        return 2 * self.smallest_normal * self.unit_roundoff

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        # Types compare by identity, so a worker must unpickle its own module's instance.
        return self.name.upper()


def _integer(name: str, storage: str, **traits: Any) -> DType:
    limits = np.iinfo(storage)
    return DType(name, storage, limits.bits, limits.min, limits.max, **traits)


def _float(name: str, storage: str, precision: int, exponent_bits: int) -> DType:
    top = 2 ** (exponent_bits - 1) - 1
    highest = (2 - 2.0 ** (1 - precision)) * 2.0**top
    return DType(
        name,
        storage,
        precision + exponent_bits,
        -highest,
        highest,
        precision=precision,
        smallest_normal=2.0 ** (1 - top),
    )


QASYMM8 = _integer("qasymm8", "uint8", quantized=True)
QASYMM8_SIGNED = _integer("qasymm8_signed", "int8", quantized=True)
QSYMM8 = _integer("qsymm8", "int8", quantized=True, symmetric=True)
QSYMM8_PER_CHANNEL = _integer(
    "qsymm8_per_channel", "int8", quantized=True, symmetric=True, per_channel=True
)
QSYMM16 = _integer("qsymm16", "int16", quantized=True, symmetric=True)
QASYMM16 = _integer("qasymm16", "uint16", quantized=True)
U8 = _integer("u8", "uint8")
S8 = _integer("s8", "int8")
U16 = _integer("u16", "uint16")
S16 = _integer("s16", "int16")
U32 = _integer("u32", "uint32")
S32 = _integer("s32", "int32")
F16 = _float("f16", "float16", precision=11, exponent_bits=5)
BF16 = _float("bf16", "bfloat16", precision=8, exponent_bits=8)
F32 = _float("f32", "float32", precision=24, exponent_bits=8)
BOOL = DType("bool", "bool", 8, 0, 1)

DTypes = tuple[DType, ...]

QUANTIZED: DTypes = (QASYMM8, QASYMM8_SIGNED, QSYMM8, QSYMM16, QASYMM16)
INTEGERS: DTypes = (U8, S8, U16, S16, U32, S32)
FLOATS: DTypes = (F32, F16, BF16)
DTYPES = {t.name: t for t in (*QUANTIZED, QSYMM8_PER_CHANNEL, *INTEGERS, *FLOATS, BOOL)}


@cache
def family(dtype: DType) -> DTypes:
    """The types that mix with `dtype` in one operator, itself first."""
    kin = next((group for group in (QUANTIZED, INTEGERS, FLOATS) if dtype in group), ())
    return (dtype, *(other for other in kin if other is not dtype))
