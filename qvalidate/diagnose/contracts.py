"""Contracts that a kernel may keep without having declared them.

Such a kernel has no bug. A contract is named as the cause only if the output passes under it, no
bug predicts the output more closely, and the same holds on other data.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from qvalidate.diagnose.hypothesis import Hypothesis
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.prediction import Prediction
from qvalidate.judge.compare import compare
from qvalidate.judge.reference import Reference
from qvalidate.kernels.faults.rounding import meaning_of
from qvalidate.numerics.dtypes import F32
from qvalidate.records.case import Case
from qvalidate.records.contract import Contract
from qvalidate.records.errors import require
from qvalidate.records.tolerance import Rule
from qvalidate.records.verdict import PRECISION_LOST
from qvalidate.suite.build import field_value
from qvalidate.suite.write import flow


class Declaration(NamedTuple):
    fault: str  # the cause's name: a catalogue fault, or the family `precision_lost`
    terms: dict[str, Any]  # case fields, as a suite spells them
    meaning: str  # a sentence that says what such a kernel does

    @property
    def fix(self) -> str:
        line = ", ".join(f"{key}: {flow(value)}" for key, value in self.terms.items())
        if "rounding" in self.terms:
            return f"This is no bug: declare `{line}` for this target."
        return f"This is no bug if it is intended: then declare `{line}` for this target."

    def over(self, contract: Contract) -> Contract:
        return contract._replace(**{k: field_value(k, value) for k, value in self.terms.items()})

    def reference(self, observed: Observation) -> Reference:
        contract = self.over(observed.reference.rule.contract)
        return observed.reference.under(Rule(contract=contract)).nearest_to(observed.output)

    def admits(self, observed: Observation) -> bool:
        return compare(observed.output, self.reference(observed)).passed


def declarations(case: Case) -> Iterator[Declaration]:
    """What this case's kernel might be doing. Of one field, the strictest value comes first."""
    for rule in case.op.roundings(case.tensors):
        yield Declaration(rule, {"rounding": rule}, meaning_of(rule))
    for name in ("f22", "f16", "bf16"):
        meaning = f"The running sum is rounded to {name}, although {case.accumulator} is declared."
        fault = "f16_accumulation" if name == "f16" else PRECISION_LOST
        if name != "f22" or case.tensors["input"].type.bits == 8:
            yield Declaration(fault, {"accumulator": name}, meaning)
    for name in ("tf32", "f16", "bf16"):
        fault = (
            "reduced_precision_operands" if case.tensors["input"].type is F32 else PRECISION_LOST
        )
        yield Declaration(fault, {"operands": name}, f"The operands are rounded to {name}.")
    blocks = {tensor.block[-1] for tensor in case.tensors.values() if tensor.blocking}
    for dtype in ("qsymm8", "qasymm8", "qasymm8_signed", "f8_e4m3"):
        for block in dict.fromkeys(["row", "tensor", *sorted(blocks), 32, 128, 256]):
            each = f"each block of {block}" if isinstance(block, int) else f"each {block}"
            meaning = f"The kernel first quantizes its input to {dtype}, with a scale for {each}."
            for scales in [{}, {"scale_dtype": "f16"}][: 1 + isinstance(block, int)]:
                terms = {"dtype": dtype, "block": block, **scales}
                yield Declaration(PRECISION_LOST, {"dynamic": terms}, meaning)


def undeclared(observed: Observation, *fields: str) -> Iterator[Declaration]:
    """Those about these fields that would change anything for this case."""
    case = observed.case
    for declaration in declarations(case):
        if declaration.terms.keys() & set(fields):
            contract = declaration.over(case.contract).without_defaults()
            if case.op.relevant(contract, case.tensors) != case.contract:
                yield declaration


def contracts(series: Series) -> Iterator[Hypothesis]:
    """Those that change the exact result, and so predict an output like any other hypothesis."""

    def keeping(declaration: Declaration, bits: float) -> Hypothesis:
        def predict(observed: Observation) -> Prediction:
            reference = declaration.reference(observed)
            require(compare(observed.output, reference).passed, "the output fails under it too")
            return Prediction.of(reference)

        claim = declaration.meaning.rstrip(".")
        return Hypothesis(declaration.fault, claim, declaration.fix, bits, predict)

    if not series.first.is_granted:
        for rank, declaration in enumerate(undeclared(series.first, "operands", "dynamic")):
            yield keeping(declaration, 5 + rank / 64)
