"""Operators that rearrange elements without arithmetic."""

from collections.abc import Sized
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np

from qvalidate.numerics.arrays import Array, Index, Shape, padded
from qvalidate.numerics.dtypes import BOOL, FLOATS, INTEGERS, QUANTIZED, DType, DTypes, family
from qvalidate.ops.conversion import converted
from qvalidate.ops.elementwise import mapped
from qvalidate.records.errors import require
from qvalidate.records.exact import Blockwise, Copied, Exact, Result
from qvalidate.records.operator import Operator, Shapes
from qvalidate.records.params import Follows, Natural, Number
from qvalidate.records.tensor import Operand, Operands, TensorInfo, Tensors


def moved(operand: Operand, output: TensorInfo, valid: Array | None = None) -> Result:
    """Rearranged stored values as a result, requantized if the output's encoding differs."""
    if operand.tensor.encodes_like(output):
        return Copied(operand.holding(np.ascontiguousarray(operand.stored)), valid)
    if valid is None:
        return mapped(converted, [operand], output)
    return Blockwise(
        lambda at: replace(converted([operand.part(at)], output), valid=valid[at]), valid.ndim
    )


def require_each_axis(items: Sized, shape: Shape, field: str, item: str = "number") -> None:
    message = f"{field} needs one {item} for each of the input's {len(shape)} axes"
    require(len(items) == len(shape), message, field)


class Movement(Operator):
    input_types = QUANTIZED + FLOATS + INTEGERS
    keeps_quantization = True

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return family(input_type) if input_type.quantized else (input_type,)


class Rearrangement(Movement):
    """Each output element is one element of `input`, wherever the parameters say."""

    input_types = (*Movement.input_types, BOOL)

    def output_shape(self, shape: Shape) -> Shape:
        """Raises CaseError if the parameters do not suit an input of this shape."""
        raise NotImplementedError

    def rearranged(self, x: Operand) -> Array:
        """The stored values in the output's order."""
        raise NotImplementedError

    def shapes(self, given: Shapes) -> Shapes:
        return {"input": given["input"], "output": self.output_shape(given["input"])}

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        x, output = inputs["input"], tensors["output"]
        return moved(x.holding(self.rearranged(x).reshape(output.shape)), output)


class Pad(Movement):
    """Extends each axis with a real constant or with a mirror image."""

    name = "pad"

    paddings: Annotated[tuple[tuple[Natural, Natural], ...], Follows.EACH_AXIS]
    mode: Literal["constant", "reflect", "symmetric"] = "constant"
    value: Number = 0.0

    def shapes(self, given: Shapes) -> Shapes:
        shape = given["input"]
        require_each_axis(self.paddings, shape, "paddings", "[before, after]")
        axes = list(zip(shape, self.paddings, strict=True))
        return {"input": shape, "output": tuple(size + sum(sides) for size, sides in axes)}

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        x, output, widths = inputs["input"], tensors["output"], list(self.paddings)
        if self.mode != "constant":
            return moved(x.holding(np.pad(x.stored, widths, self.mode)), output)
        value = np.array([self.value])
        if output.type.is_float:
            return Copied(x.holding(padded(x.stored, widths, output.encode(value)[0])))
        # Close to a code, the constant has one honest rounding, and the whole result is a copy.
        if x.tensor.encodes_like(output) and abs(self.value / output.step % 1 - 0.5) > 0.25:
            code = output.encode(value)[0]
            return Copied(x.holding(padded(x.stored, widths, code)))
        codes = x.holding(padded(x.stored, widths, x.tensor.offset))
        outside = padded(np.zeros(x.stored.shape, bool), widths, True)

        def evaluate(at: Index) -> Exact:
            exact = converted([codes.part(at)], output)
            exact.value[outside[at]] = self.value
            return exact

        return Blockwise(evaluate, len(output.shape))
