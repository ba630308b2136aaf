"""The tightest numbers that cover the errors seen, with a margin."""

import math

from qvalidate.assess.limits import FLOAT_MARGIN
from qvalidate.assess.tune.evidence import Errors
from qvalidate.records.tolerance import EXACT, Rule

_STEP_MARGIN = 1.5
# A rule of two terms must be this much tighter than one of a single term to be worth reading.
_WORTH_A_TERM = 1.25


def fitted(errors: Errors) -> Rule:
    if not errors.largest:
        return EXACT
    if not errors.is_float:
        # The next whole step leaves at least half a step of room around the unrounded value.
        steps = max(errors.largest, errors.farthest + 1, _STEP_MARGIN * errors.farthest)
        return Rule(abs=math.floor(steps))
    # `abs` covers the small expected values and `rel` the large ones; try each place to split them.
    bands = [band for _, band in sorted(errors.bands.items())]
    if sum(band.size for band in bands) < errors.gaps.total():  # some cases have integer outputs
        return Rule(abs=_with_margin(errors.largest))
    rules = []
    for split in range(len(bands) + 1):
        gap = max((band.gap for band in bands[:split]), default=0)
        relative = max((band.relative for band in bands[split:]), default=0)
        if relative < 1 / FLOAT_MARGIN:
            rules.append(Rule(_with_margin(gap), _with_margin(relative)))
    return min(rules, key=lambda rule: allowed(rule, errors) * _WORTH_A_TERM ** len(rule.terms))


def allowed(rule: Rule, errors: Errors) -> float:
    """About what a rule of `abs` and `rel` allows, summed over all the elements seen."""
    if not rule.rel:
        return (rule.abs or 0) * errors.gaps.total()
    return sum(
        band.size * max(rule.abs or 0, math.ldexp(0.75 * rule.rel, exponent))
        for exponent, band in errors.bands.items()
    )


def _with_margin(error: float) -> float | None:
    """Rounded up to two digits; None for no error."""
    if not error:
        return None
    exponent = math.floor(math.log10(FLOAT_MARGIN * error)) - 1
    return float(f"{math.ceil(FLOAT_MARGIN * error / 10.0**exponent)}e{exponent}")
