"""Operators that rearrange elements without arithmetic."""

from typing import Annotated, Literal

import numpy as np

from qvalidate.model.errors import require
from qvalidate.model.exact import Copied, Exact, Result
from qvalidate.model.operator import Operator, Shapes
from qvalidate.model.params import Follows, Natural, Number
from qvalidate.model.tensor import Operand, Operands, Tensor, Tensors
from qvalidate.numerics.arrays import padded
from qvalidate.numerics.dtypes import FLOATS, INTEGERS, QUANTIZED, DType, DTypes, family
from qvalidate.numerics.rounding import to_codes, to_float
from qvalidate.ops.bounds import requantization_steps
from qvalidate.ops.conversion import converted
from qvalidate.ops.elementwise import mapped


def moved(operand: Operand, output: Tensor) -> Result:
    """Rearranged stored values as a result, requantized if the output's encoding differs."""
    if operand.tensor.encodes_like(output):
        return Copied(operand)
    return mapped(converted, [operand], output)


class Movement(Operator):
    input_types = QUANTIZED + FLOATS + INTEGERS
    keeps_quantization = True

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return family(input_type) if input_type.quantized else (input_type,)


class Pad(Movement):
    """Extends each axis with a real constant or with a mirror image."""

    name = "pad"

    paddings: Annotated[tuple[tuple[Natural, Natural], ...], Follows.EACH_AXIS]
    mode: Literal["constant", "reflect", "symmetric"] = "constant"
    value: Number = 0.0

    def shapes(self, given: Shapes) -> Shapes:
        shape = given["input"]
        require(
            len(self.paddings) == len(shape),
            f"paddings needs one [before, after] for each of the input's {len(shape)} axes",
            "paddings",
        )
        axes = list(zip(shape, self.paddings, strict=True))
        return {"input": shape, "output": tuple(size + sum(sides) for size, sides in axes)}

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        x, output, widths = inputs["input"], tensors["output"], list(self.paddings)
        if self.mode != "constant":
            return moved(x.holding(np.pad(x.stored, widths, self.mode)), output)
        value = np.array([self.value])
        if output.type.is_float:
            return Copied(x.holding(padded(x.stored, widths, to_float(value, output.type)[0])))
        # Close to a code, the constant has one honest rounding, and the whole result is a copy.
        if x.tensor.encodes_like(output) and abs(self.value / output.step % 1 - 0.5) > 0.25:
            code = to_codes(value, 1 / output.step, output.offset, output.type)[0]
            return Copied(x.holding(padded(x.stored, widths, code)))
        codes = x.holding(padded(x.stored, widths, x.tensor.offset))
        steps = requantization_steps(codes, output)
        return Exact(padded(x.real, widths, self.value), steps=steps)
