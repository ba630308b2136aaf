"""A case with its data, ready to be put to a kernel and to judge the answer."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from qvalidate.data.draw import draw, solve
from qvalidate.judge.draft import draft_of
from qvalidate.judge.reference import Reference
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.requantize import Rounding
from qvalidate.records.case import Case, Spec
from qvalidate.records.emulation import EMULATIONS
from qvalidate.records.tensor import Operands, Tensors


class Trial(NamedTuple):
    spec: Spec
    case: Case  # in NHWC
    inputs: Operands
    references: Mapping[str, Reference]  # by output, each under its rule
    # Output buffers are poisoned as if these were expected, to show what their contents do.
    decoys: Mapping[str, Array] = {}

    @property
    def tensors(self) -> Tensors:
        return self.case.tensors

    @property
    def stored_inputs(self) -> dict[str, Array]:
        return {name: operand.stored for name, operand in self.inputs.items()}

    def for_target(self, target: Collection[str]) -> "Trial":
        """The same data, under the rules that the suite has for another target."""
        references = {
            name: reference.under(self.spec.rule(target, name))
            for name, reference in self.references.items()
        }
        case = replace(self.case, contract=next(iter(references.values())).rule.contract)
        return self._replace(case=case, references=references)


def prepare(spec: Spec, seed: int, target: Collection[str] = ()) -> Trial:
    """`target` holds the names by which the suite's rules know the kernel."""
    return trial_of(spec, seed, draw(spec, seed), target)


def trial_of(spec: Spec, seed: int, inputs: Operands, target: Collection[str] = ()) -> Trial:
    tensors, results = solve(spec, seed, inputs)
    emulated: dict[Rounding, Mapping[str, Array]] = {}

    def emulate(output: str, rounding: Rounding) -> Array:
        if rounding not in emulated:
            emulation = EMULATIONS[type(spec.op)](spec.op, tensors, rounding == "tflite_micro")
            emulated[rounding] = emulation.outputs(inputs, results)
        return emulated[rounding][output]

    references = {}
    for name, result in results.items():
        rule = spec.rule(target, name)
        draft = draft_of(spec.op, inputs, tensors, rule)
        references[name] = Reference(
            result, tensors[name], rule, None, partial(emulate, name), draft
        )
    case = Case(
        spec.id,
        seed,
        spec.op,
        tensors,
        in_place=spec.in_place,
        contract=next(iter(references.values())).rule.contract,
        data=spec.data,
        stated_layout=spec.layout if spec.op.has_layout(tensors) else "nhwc",
    )
    return Trial(spec, case, inputs, references)
