"""An activation function on its own."""

from collections.abc import Sequence

from qvalidate.numerics.dtypes import DType
from qvalidate.numerics.quantization import Quantization
from qvalidate.ops.bounds import requantization_steps
from qvalidate.ops.elementwise import Elementwise
from qvalidate.ops.elementwise_draft import elementwise_draft
from qvalidate.ops.overflow import finite_sizes
from qvalidate.records.activation import FUNCTIONS, Activation
from qvalidate.records.exact import Draft, Exact
from qvalidate.records.operator import Domain
from qvalidate.records.tensor import Operand, Operands, TensorInfo, Tensors

# 16-bit kernels interpolate these functions in a table.
_TABLE_STEPS = {"logistic": 2, "tanh": 4}
# How many times x these formulas reach before they shrink again, and may overflow on the way.
_GROWTH = {"linear": 1, "gelu": 2, "gelu_tanh": 2, "hard_swish": 6}


def fixed_range(dtype: DType, signed: bool) -> Quantization:
    """The quantization that spans [0, 1), or [−1, 1) if `signed`, with a power-of-two scale."""
    middle = int(dtype.lowest) + 2 ** (dtype.bits - 1)
    if signed or dtype.symmetric:
        return Quantization(2.0 ** (1 - dtype.bits), middle)
    return Quantization(2.0**-dtype.bits, int(dtype.lowest))


class ActivationLayer(Elementwise, Activation):
    """An activation function of each element."""

    name = "activation"

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        (x,) = operands
        exact = Exact(x.real, activation=self)
        if output.type.is_float and (growth := _GROWTH.get(self.function)):
            sizes = finite_sizes(exact.value) * growth * max(abs(self.a), 1)
            exact.valid = (
                None if sizes.max() <= output.type.highest else sizes <= output.type.highest
            )
        if self.function in ("identity", "leaky_relu"):
            exact.steps = requantization_steps(x, output)
        elif output.type.bits == 16:
            exact.steps = _TABLE_STEPS.get(self.function)
        return exact

    def draft(self, inputs: Operands, tensors: Tensors) -> Draft | None:
        least = self.least_error_of_function
        return elementwise_draft(self.compute, [inputs["input"]], tensors["output"], least)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        if self.function == "sqrt":
            return Domain(0, 4)
        reach = self.reach or 1
        # e^x overflows float32 from 89.
        extremes = (-100, 100) if FUNCTIONS[self.function].exponential else None
        return Domain(-reach, reach, extremes=extremes)

    def conventional_quantization(self, output_type: DType) -> Quantization | None:
        if self.function == "logistic" or (self.function == "tanh" and self.a == 1):
            return fixed_range(output_type, signed=self.function == "tanh")
        return None
