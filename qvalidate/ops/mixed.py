"""The types and contracts of every operator that multiplies an input by weights and sums."""

from collections.abc import Mapping
from functools import cache, partial
from typing import ClassVar

from qvalidate.numerics.dtypes import (
    F32,
    FLOATS,
    LOW_BIT,
    NARROW_INTEGERS,
    QSYMM8_PER_CHANNEL,
    QUANTIZED,
    S32,
    S64,
    SCHEMES,
    SMALL_FLOATS,
    DType,
    DTypes,
    family,
)
from qvalidate.ops.declared import Sums, exact_product
from qvalidate.ops.landmarks import LONG
from qvalidate.ops.sums import is_counted
from qvalidate.records.contract import Contract
from qvalidate.records.errors import require
from qvalidate.records.exact import Blockwise
from qvalidate.records.operator import Operator
from qvalidate.records.tensor import Operands, Tensors

# More 8-bit products than this could overflow an honest int32 accumulator.
_MOST_ONE_SIGN_TERMS = 1 << 15
_LOW_BIT_WEIGHTS = (*(t for t in QUANTIZED if t.bits == 8), QSYMM8_PER_CHANNEL, *LOW_BIT)


def is_integer(dtype: DType) -> bool:
    """Whether a tensor of this type can be counted in an integer accumulator."""
    return dtype.quantized and not dtype.scheme


@cache
def _once(*dtypes: DType) -> DTypes:
    return tuple(dict.fromkeys(dtypes))


class Product(Operator):
    input_types = QUANTIZED + FLOATS + NARROW_INTEGERS + SMALL_FLOATS + SCHEMES
    takes_rounding = True
    second: ClassVar[str]  # the name of what `input` is multiplied by

    def sums(self, inputs: Operands, tensors: Tensors) -> Blockwise:
        raise NotImplementedError

    def terms(self, tensors: Tensors) -> int:
        raise NotImplementedError

    def integer_weights(self, input_type: DType) -> DTypes:
        """The usual types beside an input of 8 or 16 bits, the default first."""
        raise NotImplementedError

    def exact(self, inputs: Operands, tensors: Tensors) -> Blockwise:
        axes = self.block_axes("input", len(tensors["input"].shape))
        sums = Sums(partial(self.sums, tensors=tensors), inputs, self.second, axes)
        return exact_product(sums, self.sums_integers(tensors))

    def is_counted(self, tensors: Tensors) -> bool:
        """Whether both operands are integers whose scales factor out of the sum."""
        return is_counted(tensors["input"]) and is_counted(tensors[self.second])

    def sums_integers(self, tensors: Tensors) -> bool:
        """Whether the whole result comes from an integer accumulator."""
        floats = (tensors[name].type.is_float for name in ("bias", "output") if name in tensors)
        return self.is_counted(tensors) and not any(floats)

    def has_room_for_one_sign_sum(self, tensors: Tensors) -> bool:
        """Whether automatic data may make one result huge: too rare to set the output's scale."""
        wraps = tensors["input"].type.bits == 8 and self.terms(tensors) > _MOST_ONE_SIGN_TERMS
        return self.terms(tensors) >= LONG and tensors["output"].size >= 64 and not wraps

    def is_mixed(self, tensors: Tensors) -> bool:
        """Whether it is neither a product of plain floats nor a classic quantized one."""
        dtypes = {tensor.type for tensor in tensors.values()}
        classic = self.sums_integers(tensors) and dtypes.isdisjoint(LOW_BIT)
        return not (classic or dtypes.issubset(FLOATS))

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        if name == self.second:
            if input_type in QUANTIZED:
                return _once(*self.integer_weights(input_type), *LOW_BIT)
            return _once(*family(input_type), *_LOW_BIT_WEIGHTS)
        if name == "output" and input_type.is_float and input_type not in FLOATS:
            return (*FLOATS, *(t for t in SMALL_FLOATS if t.bits == 8))
        if not is_integer(input_type):
            return family(input_type if input_type in FLOATS else F32)
        if name != "output":
            return (S32, *[S64] * (input_type.bits == 16), *FLOATS)
        usual = family(input_type) if input_type in QUANTIZED else (F32, *QUANTIZED)
        return _once(*usual, *[S32] * (input_type.bits <= 8), *FLOATS)

    def default_type(self, name: str, stated: Mapping[str, DType]) -> DType:
        """A bias is a float where the output is, and an output where the weights' scales vary."""
        source, weights = stated["input"], stated.get(self.second, stated["input"])
        if name == "output" and source in QUANTIZED and not is_integer(weights):
            return F32
        if name == "bias" and source not in FLOATS:
            output = stated.get("output") or self.default_type("output", stated)
            return output if output in FLOATS else super().default_type(name, stated)
        return super().default_type(name, stated)

    def check_tensors(self, tensors: Tensors) -> None:
        for name in ("bias", "output"):
            if name in tensors and not (
                tensors[name].type.is_float or tensors[name].type.quantized
            ):
                message = (
                    f"{name} is {tensors[name].type}, which counts products of integers with no "
                    f"blocks; for these operands state a float, as in `{name}: f32`"
                )
                require(self.is_counted(tensors), message, "dtype")
        if tensors["output"].type is S32:
            plain = self.sums_integers(tensors) and not getattr(self, "activation", None)
            require(plain, "an s32 output takes neither a float bias nor an activation", "dtype")

    def follows_rounding(self, tensors: Tensors) -> bool:
        return super().follows_rounding(tensors) and self.sums_integers(tensors)

    def relevant(self, contract: Contract, tensors: Tensors) -> Contract:
        kept = super().relevant(contract, tensors)
        if self.sums_integers(tensors):
            return kept
        quantizes = tensors["input"].type in FLOATS and tensors[self.second].type not in FLOATS
        return kept._replace(
            accumulator=contract.accumulator,
            operands=contract.operands,
            dynamic=contract.dynamic if quantizes else None,
        )

    def work(self, tensors: Tensors) -> float:
        return super().work(tensors) + tensors["output"].size * self.terms(tensors) / 30
