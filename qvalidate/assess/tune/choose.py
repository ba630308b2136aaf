"""From one output's evidence to a rule, or to a reason for proposing none."""

from dataclasses import dataclass
from typing import Any

from qvalidate.assess.limits import STEPS_WHERE_EXACT, TIMES_AUTO
from qvalidate.assess.tune.evidence import (
    HALF,
    ROUNDINGS,
    WIDE,
    CaseEvidence,
    Errors,
    in_force,
)
from qvalidate.assess.tune.fit import allowed, fitted
from qvalidate.kernels.fault import FAULTS
from qvalidate.records.case import Spec
from qvalidate.records.contract import UNSTATED, Contract
from qvalidate.records.tolerance import AUTO, EXACT, Rule
from qvalidate.records.verdict import FAMILIES, PRECISION_LOST

# Faults only while they are undeclared.
HALF_SUMS = "f16_accumulation"
UNDECLARED = (HALF_SUMS, "fast_accumulation", "reduced_precision_operands", PRECISION_LOST)
# Apart from exact ties, these differ only by the 32nd bit of the multiplier.
_TWINS = {"single", "float_away"}
# A number that is already there stays if errors use no more of it than this, and if it is no
# wider than this many times a fresh fit. Otherwise every new seed would move it.
_MOST_USED = 0.75
_SLACK = 2


@dataclass
class Choice:
    errors: Errors
    tightest: Rule  # in numbers
    rule: Rule | None  # None keeps the present rules
    reason: str
    objection: str = ""


def is_bug(cause: str) -> bool:
    if not cause or cause in UNDECLARED:
        return False
    return cause in FAMILIES or not FAULTS[cause][0].is_variation


def choose(output: str, cases: list[tuple[Spec, CaseEvidence]], present: set[Rule]) -> Choice:
    errors = Errors()
    for _, evidence in cases:
        errors.add(evidence.outputs[output])
    tightest, specs = fitted(errors), [spec for spec, _ in cases]
    # Sums in an order of the kernel's own are recognized in some runs only, so any run will do.
    half = any(r.contract.accumulator == "f16" for r in present) or any(
        e.causes[HALF_SUMS] for _, e in cases
    )
    objection = _unexplained(output, cases, HALF if half else WIDE)
    declared = any(rule.contract != UNSTATED for rule in present)
    is_diagnosed = declared or any(evidence.cause in UNDECLARED for _, evidence in cases)

    if derived := _derived(errors, specs, present, half, is_diagnosed):
        rule, reason = derived
        width = errors.derived[rule].allowed
        objection = objection if rule == HALF else ""
    else:
        rule = tightest._replace(contract=_contract(present, half))
        width = allowed(tightest, errors) * (_SLACK if errors.is_float else 1)
        causes = sorted({evidence.cause for _, evidence in cases} - {""})
        reason = f"covers {' and '.join(causes) or 'the errors seen'}, with a margin"
    if rule == WIDE and not any(spec.contract.accumulator for spec in specs):
        rule = AUTO if width else EXACT
    if not (rule.contract.rounding and rule.is_auto):
        objection = _systematic(output, cases) or objection
    rule = _keeping_memory_terms(rule, present)

    if present == {in_force(spec, rule) for spec in specs}:
        return Choice(errors, tightest, None, reason, objection)
    if _is_adequate(errors, present, width):
        return Choice(errors, tightest, None, "it holds, and is not too wide", objection)
    return Choice(errors, tightest, rule, reason, objection)


def _keeping_memory_terms(rule: Rule, present: set[Rule]) -> Rule:
    """What the present rules say about buffers is not for tuning to decide."""
    needs: dict[str, Any] = {
        key: max((getattr(old.contract, key) or 0 for old in present), default=0) or None
        for key in ("alignment", "overread")
    }
    contract = rule.contract.over(Contract(**needs))
    return rule if contract == rule.contract else rule._replace(contract=contract)


def _systematic(output: str, cases: list[tuple[Spec, CaseEvidence]]) -> str:
    """A bias is excused only by a named way of computing that is no bug."""
    named = {cause for _, evidence in cases for cause in +evidence.causes} - {"", PRECISION_LOST}
    if not all(map(is_bug, named)):
        return ""
    for spec, evidence in cases:
        errors = evidence.outputs[output]
        if bias := errors.bias.in_words(within_auto=not errors.derived[WIDE].failures):
            return f"The errors of {spec.id} are systematic: {bias}. That is no rounding noise."
    return ""


def _is_adequate(errors: Errors, present: set[Rule], width: float) -> bool:
    score, in_numbers = errors.present, not all(rule.is_auto for rule in present)
    no_margin = errors.is_float and in_numbers and score.used > _MOST_USED
    return not (score.failures or no_margin) and score.allowed <= width * (1 + 1e-9)


def _contract(present: set[Rule], half: bool) -> Contract:
    """What numbers must declare besides, since they are distances from the present reference."""
    roundings = {rule.contract.rounding for rule in present}
    dynamics = {rule.contract.dynamic for rule in present}
    return Contract(
        roundings.pop() if len(roundings) == 1 else None,
        "f16" if half else None,
        dynamic=dynamics.pop() if len(dynamics) == 1 else None,
    )


def _derived(
    errors: Errors, specs: list[Spec], present: set[Rule], half: bool, is_diagnosed: bool
) -> tuple[Rule, str] | None:
    """The tightest rule that holds and follows from arithmetic rather than from these seeds."""
    holding = [rule for rule, score in errors.derived.items() if not score.failures]
    rounded = any(spec.op.follows_rounding(spec.tensors) for spec in specs)
    roundings = [rule for rule in ROUNDINGS if rounded and rule in holding]
    names = [str(rule.contract.rounding) for rule in roundings]
    # Of rules that these seeds cannot tell apart, a wrong one would flake, and `auto` will not.
    if roundings and (WIDE not in holding or _is_settled(names, errors, specs, present)):
        also = f"; so does {', '.join(names[1:])}" if names[1:] else ""
        return roundings[0], f"matches bit for bit{also}"
    if WIDE in holding:
        rivals = f"; {', '.join(names)} all match, and more seeds may tell them apart"
        return WIDE, f"the derived bound holds{rivals if names else ''}"
    # A contract that merely holds might be wide enough to hide a bug, so it must be the cause too.
    kept = [rule for rule in holding if is_diagnosed and rule in (errors.kept or ())]
    tightest = min(kept, key=lambda rule: errors.derived[rule].allowed, default=None)
    if tightest and not (half and HALF in holding):
        return tightest, "the errors fit a kernel that does this"
    # Outputs in f16 cannot show how they were summed, but half precision is the likely answer.
    if HALF in holding and (half or specs[0].tensors["input"].type.name == "f16"):
        return HALF, "the errors fit sums in half precision"
    return None


def _is_settled(
    roundings: list[str], errors: Errors, specs: list[Spec], present: set[Rule]
) -> bool:
    """Whether to declare the first of the rules that match."""
    if len(roundings) == 1 or set(roundings) == _TWINS or not errors.present.allowed:
        return True
    # With the same multipliers on every seed, new seeds bring little that is new.
    pinned = all(t.scale for spec in specs for t in spec.tensors.values() if t.type.quantized)
    return pinned and present != {AUTO} and len(roundings) < len(ROUNDINGS)


def _unexplained(output: str, cases: list[tuple[Spec, CaseEvidence]], auto: Rule) -> str:
    scores = [(e.outputs[output].derived[auto], s) for s, e in cases if not e.cause]
    score, spec = max(scores, key=lambda pair: pair[0].excess, default=(None, None))
    if not (score and spec and score.excess > 1):
        return ""
    size = f"{score.excess * TIMES_AUTO:.3g} times the `auto` bound; the limit is {TIMES_AUTO}"
    if not score.allowed:
        steps = f"{score.excess * STEPS_WHERE_EXACT:.3g} steps"
        size = f"{steps} where `auto` is exact; the limit is {STEPS_WHERE_EXACT}"
    return f"Nothing explains the errors of {spec.id}, and they reach {size}."
