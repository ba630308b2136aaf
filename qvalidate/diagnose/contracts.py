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
from qvalidate.numerics.dtypes import BF16, F32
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
    source = case.tensors["input"].type
    if source.is_float and source.bits <= 8:
        meaning = "An fp8 tensor core truncates the running sum to 22 bits"
        yield Declaration(PRECISION_LOST, {"accumulator": "f22"}, f"{meaning}, in short runs.")
        meaning += " throughout, which is called fast accumulation."
        yield Declaration("fast_accumulation", {"accumulator": "f22_fast"}, meaning)
    for name, method in (("winograd", "Winograd's method"), ("fft", "Fourier transforms")):
        meaning = f"The errors are of the size that a convolution by {method} makes."
        yield Declaration(PRECISION_LOST, {"algorithm": name}, meaning)
    # Noise cannot tell the two apart, and a kernel for bf16 has no reason to use f16.
    for name in ("bf16",) if source is BF16 else ("f16", "bf16"):
        meaning = f"The running sum is rounded to {name}, although {case.accumulator} is declared."
        fault = "f16_accumulation" if name == "f16" else PRECISION_LOST
        yield Declaration(fault, {"accumulator": name}, meaning)
    for name in ("tf32", "f16", "bf16"):
        fault = "reduced_precision_operands" if source is F32 else PRECISION_LOST
        yield Declaration(fault, {"operands": name}, f"The operands are rounded to {name}.")
    for dynamic in _quantizations(case):
        yield Declaration(PRECISION_LOST, {"dynamic": dynamic}, f"{_quantizes(dynamic)}.")
    if any(tensor.has_blocks for tensor in case.tensors.values()):  # as XNNPACK does
        by_row = {"dtype": "qasymm8", "block": "row"}
        meaning = f"{_quantizes(by_row)}, and rounds the scales of its weights to bf16."
        yield Declaration(PRECISION_LOST, {"dynamic": by_row, "operands": "bf16"}, meaning)


def _quantizations(case: Case) -> Iterator[dict[str, Any]]:
    """The ways in which kernels are known to quantize an input, as `dynamic` spells them."""
    scaled = [tensor for tensor in case.tensors.values() if tensor.type.takes_scales]
    own = [max(tensor.block) for tensor in scaled if tensor.has_blocks]
    small_floats = any(tensor.type.is_float for tensor in scaled)
    for dtype in ("qsymm8", "qasymm8", *["f8_e4m3"] * small_floats):
        for block in dict.fromkeys(["row", "tensor", *own, 32, 64, 128, 256]):
            yield {"dtype": dtype, "block": block}
            if dtype == "qsymm8" and block in (32, *own):
                yield {"dtype": dtype, "block": block, "scale_dtype": "f16"}
    yield from ({"dtype": scheme} for scheme in ("mxfp8", "mxfp4", "nvfp4") if small_floats)


def _quantizes(dynamic: dict[str, Any]) -> str:
    claim = f"The kernel first quantizes its input to {dynamic['dtype']}"
    if not (block := dynamic.get("block")):
        return claim
    return f"{claim}, with a scale for each {'block of ' * isinstance(block, int)}{block}"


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
        # A tensor core's errors have a direction, so they are not found as noise in the sums.
        sums = undeclared(series.first, "accumulator")
        truncating = [one for one in sums if one.terms["accumulator"].startswith("f22")]
        changing = undeclared(series.first, "operands", "dynamic")
        for rank, declaration in enumerate([*truncating, *changing]):
            yield keeping(declaration, 5 + rank / 64)
