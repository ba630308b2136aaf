"""A kernel's contract: what it is declared to do, where honest kernels differ."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, model_validator

from qvalidate.numerics.dtypes import DTYPES, F32, DType
from qvalidate.numerics.quantization import BlockSize
from qvalidate.numerics.requantize import Rounding
from qvalidate.records.params import ANY_CASE, Block, Natural, Record, without_defaults

Accumulator = Literal["f32", "f16", "bf16", "f22", "f22_fast"]
OperandType = Literal["tf32", "f16", "bf16"]
Algorithm = Literal["direct", "fft", "winograd"]
Alignment = Literal[1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096]


class Dynamic(Record):
    """How a kernel quantizes its float input, by the range of each block's own values."""

    dtype: Annotated[Literal[
        "qsymm8", "qasymm8", "qasymm8_signed", "qsymm16", "qsymm4", "qasymm4", "qasymm4_signed",
        "f8_e4m3", "f8_e5m2", "f8_e4m3fnuz", "f8_e5m2fnuz", "f6_e2m3", "f6_e3m2", "f4_e2m1",
        "mxfp8", "mxfp6", "mxfp4", "mxint8", "nvfp4", "q8_0",
    ], ANY_CASE]  # fmt: skip
    block: Block | None = None
    scale_dtype: Annotated[Literal["f32", "f16", "bf16", "f8_e4m3", "f8_e8m0"], ANY_CASE] | None = (
        None
    )

    @model_validator(mode="after")
    def _has_one_block(self) -> "Dynamic":
        if isinstance(self.block, tuple):
            raise ValueError("its block is one number, row or tensor")
        if self.type.takes_offsets and self.scale_type.precision == 1:
            raise ValueError(f"{self.dtype} spans a range, which a power of two cannot scale")
        if not (scheme := self.type.scheme):
            if not self.block:
                raise ValueError("it needs a `block`: a number, row or tensor")
        elif (self.size, self.scale_type) != (scheme.block, scheme.scale_type):
            raise ValueError(
                f"{self.dtype} has blocks of {scheme.block} with {scheme.scale_type} scales"
            )
        return self

    @property
    def type(self) -> DType:
        return DTYPES[self.dtype]

    @property
    def size(self) -> BlockSize:
        return self.block or (self.type.scheme.block if self.type.scheme else "row")

    @property
    def scale_type(self) -> DType:
        usual = self.type.scheme.scale_type if self.type.scheme else F32
        return DTYPES[self.scale_dtype] if self.scale_dtype else usual


class Contract(NamedTuple):
    """Each field is also a field of a case and of a tolerance rule. None leaves it unstated."""

    rounding: Rounding | None = None
    accumulator: Accumulator | None = None
    operands: OperandType | None = None
    dynamic: Dynamic | None = None
    algorithm: Algorithm | None = None  # by which a float convolution may be computed
    alignment: Alignment | None = None  # of every buffer, in bytes; 1 means the element's size
    overread: Annotated[Natural, Field(le=1 << 16)] | None = None  # bytes past an input's end

    @property
    def terms(self) -> dict[str, Any]:
        """The fields that are stated, as a suite spells them."""
        return self._stated | ({"dynamic": without_defaults(self.dynamic)} if self.dynamic else {})

    @property
    def _stated(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    def over(self, base: "Contract") -> "Contract":
        """With what it leaves unstated taken from `base`."""
        return base._replace(**self._stated) if self != UNSTATED else base

    def without_defaults(self) -> "Contract":
        """The same promise, in the one form in which equal promises compare equal."""
        return Contract(**{k: v for k, v in self._stated.items() if v != getattr(DEFAULTS, k)})


UNSTATED = Contract()
DEFAULTS = Contract(accumulator="f32", algorithm="direct", alignment=16, overread=0)
