"""Gated activations, such as SwiGLU and GeGLU."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from qvalidate.numerics.dtypes import F32
from qvalidate.ops.elementwise import mapped
from qvalidate.ops.elementwise_draft import elementwise_draft
from qvalidate.ops.overflow import finite_sizes
from qvalidate.records.activation import Activation, evaluation_error
from qvalidate.records.errors import require
from qvalidate.records.exact import Draft, Exact, Result
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.tensor import Operand, Operands, TensorInfo, Tensors


class GatedActivation(Operator, Activation):
    """function(gate) × other. `gate` says which part of `input` the gate is."""

    name = "gated_activation"
    optional_inputs = ("other",)

    gate: Literal["whole", "first_half", "second_half", "even"] = "whole"

    def shapes(self, given: Shapes) -> Shapes:
        *outer, width = shape = given["input"]
        if self.gate == "whole":
            return {"input": shape, "other": shape, "output": shape}
        require("other" not in given, f"with `gate: {self.gate}`, input holds `other` too")
        require(width % 2 == 0, f"a last axis of {width} has no halves")
        return {"input": shape, "output": (*outer, width // 2)}

    def columns(self, width: int) -> tuple[slice, slice]:
        """Where the gates and the other factors lie in an input that holds both."""
        if self.gate == "even":
            return slice(0, width, 2), slice(1, width, 2)
        first, second = slice(0, width // 2), slice(width // 2, width)
        return (first, second) if self.gate == "first_half" else (second, first)

    def factors(self, inputs: Operands) -> list[Operand]:
        if self.gate == "whole":
            return list(inputs.values())
        x = inputs["input"]
        return [x.holding(x.stored[..., c]) for c in self.columns(x.tensor.shape[-1])]

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        return mapped(self._product, self.factors(inputs), tensors["output"])

    def draft(self, inputs: Operands, tensors: Tensors) -> Draft | None:
        least = self.least_error_of_function._replace(floor=0)  # `other` scales the floor
        return elementwise_draft(self._product, self.factors(inputs), tensors["output"], least)

    def _product(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        gate, other = (x.real for x in operands)
        activated = self(gate)
        y = activated * other
        # The function's value may be stored in the input's type before it is multiplied.
        source = operands[0].tensor.type
        held = source if source.is_float else F32

        def error(_: object) -> np.ndarray:
            slip = self.error(gate, activated, held) + held.smallest_subnormal
            return slip * np.abs(other) + evaluation_error(np.abs(y), held, 2)

        agreed = (finite_sizes(activated) <= held.highest) & np.isfinite(other)
        return Exact(y, error=error, valid=None if agreed.all() else agreed)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        if name == "other":
            return Domain(-2, 2)
        if self.function == "sqrt":
            return Domain(0, 4)
        reach, sections = self.reach or 1, 1 + self.gate.endswith("half")
        return Domain(-reach, reach, extremes=(-100, 100), sections=sections)

    def has_layout(self, tensors: Tensors) -> bool:
        return self.gate == "whole"
