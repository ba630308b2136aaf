"""Data types: an element format, and what kind of quantization goes with it."""

from dataclasses import dataclass
from functools import cache, cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from qvalidate.numerics.formats import Format

DTYPES: dict[str, "DType"] = {}  # what a tensor can be
ALL_TYPES: dict[str, "DType"] = {}  # also what exists only inside a kernel


def _of_format(name: str) -> Any:
    """Looked up on first use, since a format's limits may need ml_dtypes."""
    return cached_property(attrgetter(f"format.{name}"))


class Scheme(NamedTuple):
    """The blocks that a type prescribes along the axis that is summed over."""

    block: int  # the elements that share a scale
    scale_type: "DType"
    offset: int = 0
    addend_type: "DType | None" = None  # see Blocking
    # ggml's types pack this many elements together with their scales, and have no partial blocks.
    packed_block: int = 0
    # Its scales and addends are small integers of this type, times one float for a packed block.
    multiple_type: "DType | None" = None
    signed_scales: bool = False  # its usual quantizer makes half of them negative


@dataclass(frozen=True, eq=False, repr=False)
class DType:
    """Making one registers it under its name."""

    name: str
    format: Format
    quantized: bool = False  # its tensors have a scale and an offset
    symmetric: bool = False  # the offset is always 0
    per_channel: bool = False  # there is a scale for each channel
    scheme: Scheme | None = None
    is_stored: bool = True

    storage_name = _of_format("storage_name")
    bits = _of_format("bits")
    is_float = _of_format("is_float")
    lowest = _of_format("lowest")
    highest = _of_format("highest")
    precision = _of_format("precision")
    smallest_normal = _of_format("smallest_normal")

    def __post_init__(self) -> None:
        ALL_TYPES[self.name] = self
        if self.is_stored:
            DTYPES[self.name] = self

    @property
    def takes_scales(self) -> bool:
        """A quantized type must have them, and a small float may."""
        return self.quantized or self in SMALL_FLOATS

    @property
    def takes_offsets(self) -> bool:
        return self.quantized and not self.symmetric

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

    @property
    def array_name(self) -> str:
        """Of the array type with just these codes. ml_dtypes has such narrow integers."""
        is_narrow = self.bits < 8 and not self.is_float
        return self.storage_name.replace("8", str(self.bits)) if is_narrow else self.storage_name


def _named(name: str) -> DType:
    return ALL_TYPES[name]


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

# Operators name the kinds of type that they take. Most take some of these three.
DTypes = tuple[DType, ...]
QUANTIZED: DTypes = tuple(t for t in DTYPES.values() if t.quantized and not t.per_channel)
INTEGERS: DTypes = tuple(t for t in DTYPES.values() if "int" in t.storage_name and not t.quantized)
FLOATS: DTypes = tuple(t for t in DTYPES.values() if t.is_float and not t.quantized)

# The types below belong to none of those, so only an operator that names them takes them.
S64 = DType("s64", Format("int64", 64))

_U2, _S2, _U4, _S4 = (Format(name, bits) for bits in (2, 4) for name in ("uint8", "int8"))
QSYMM4 = DType("qsymm4", _S4, quantized=True, symmetric=True)
QASYMM4 = DType("qasymm4", _U4, quantized=True)
QASYMM4_SIGNED = DType("qasymm4_signed", _S4, quantized=True)
QSYMM2 = DType("qsymm2", _S2, quantized=True, symmetric=True)
QASYMM2 = DType("qasymm2", _U2, quantized=True)
QSYMM4_PER_CHANNEL = DType(
    "qsymm4_per_channel", _S4, quantized=True, symmetric=True, per_channel=True
)
NARROW_INTEGERS: DTypes = (QSYMM4, QASYMM4, QASYMM4_SIGNED, QSYMM2, QASYMM2)

F8_E4M3 = DType("f8_e4m3", Format("float8_e4m3fn", 8))
F8_E5M2 = DType("f8_e5m2", Format("float8_e5m2", 8))
F8_E4M3FNUZ = DType("f8_e4m3fnuz", Format("float8_e4m3fnuz", 8))
F8_E5M2FNUZ = DType("f8_e5m2fnuz", Format("float8_e5m2fnuz", 8))
F6_E2M3 = DType("f6_e2m3", Format("float6_e2m3fn", 6))
F6_E3M2 = DType("f6_e3m2", Format("float6_e3m2fn", 6))
F4_E2M1 = DType("f4_e2m1", Format("float4_e2m1fn", 4))
SMALL_FLOATS: DTypes = (F8_E4M3, F8_E5M2, F8_E4M3FNUZ, F8_E5M2FNUZ, F6_E2M3, F6_E3M2, F4_E2M1)

F8_E8M0 = DType("f8_e8m0", Format("float8_e8m0fnu", 8))  # the powers of two
SCALE_TYPES: DTypes = (F32, F16, BF16, F8_E4M3, F8_E8M0)

TF32 = DType("tf32", Format("float32", 19), is_stored=False)
# The sums of fp8 tensor cores, which move into float32 after every short run, or (fast) never.
F22 = DType("f22", Format("float32", 22), is_stored=False)
F22_FAST = DType("f22_fast", F22.format, is_stored=False)
_U6 = DType("u6", Format("uint8", 6), is_stored=False)

# The quantiles of a normal distribution that QLoRA (Dettmers et al., 2023) publishes.
_NORMAL_FLOAT = (
    -1.0, -0.6961928009986877, -0.5250730514526367, -0.39491748809814453, -0.28444138169288635,
    -0.18477343022823334, -0.09105003625154495, 0.0, 0.07958029955625534, 0.16093020141124725,
    0.24611230194568634, 0.33791524171829224, 0.44070982933044434, 0.5626170039176941,
    0.7229568362236023, 1.0,
)  # fmt: skip


def _whole(name: str, element: Format, scheme: Scheme) -> DType:
    return DType(name, element, quantized=True, symmetric=not scheme.addend_type, scheme=scheme)


_MICROSCALING, _GGML = Scheme(32, F8_E8M0), Scheme(32, F16, packed_block=32)
SCHEMES: DTypes = (
    _whole("mxfp8", F8_E4M3.format, _MICROSCALING),
    _whole("mxfp6", F6_E2M3.format, _MICROSCALING),
    _whole("mxfp4", F4_E2M1.format, _MICROSCALING),
    _whole("mxint8", S8.format, _MICROSCALING),
    _whole("nvfp4", F4_E2M1.format, Scheme(16, F8_E4M3)),
    _whole("nf4", Format("uint8", 4, _NORMAL_FLOAT), Scheme(64, F32)),
    _whole("q4_0", _U4, _GGML._replace(offset=8, signed_scales=True)),
    _whole("q4_1", _U4, _GGML._replace(addend_type=F16)),
    _whole("q5_0", Format("uint8", 5), _GGML._replace(offset=16, signed_scales=True)),
    _whole("q5_1", Format("uint8", 5), _GGML._replace(addend_type=F16)),
    _whole("q8_0", S8.format, _GGML),
    _whole("q4_k", _U4, Scheme(32, F16, addend_type=F16, packed_block=256, multiple_type=_U6)),
    _whole("q6_k", _U6.format, Scheme(16, F16, 32, None, 256, S8, signed_scales=True)),
)

LOW_BIT: DTypes = (*NARROW_INTEGERS, QSYMM4_PER_CHANNEL, *SMALL_FLOATS, *SCHEMES)


@cache
def family(dtype: DType) -> DTypes:
    """The types that mix with `dtype` in one operator, itself first."""
    kin = next((group for group in (QUANTIZED, INTEGERS, FLOATS) if dtype in group), ())
    return (dtype, *(other for other in kin if other is not dtype))
