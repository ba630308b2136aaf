"""What is wrong with a case whatever the kernel: weak data, or a tolerance that is far too wide."""

import numpy as np

from qvalidate.assess.experiment import Experiment
from qvalidate.assess.limits import FLOAT_MARGIN, plausible_error
from qvalidate.judge.compare import measure
from qvalidate.judge.reference import Reference


def looseness(experiment: Experiment) -> str | None:
    """How a rule allows more than `tune` would grant to any honest kernel, if it does."""
    for name, reference in experiment.references.items():
        rule = reference.rule
        if rule.outliers and rule.outlier_max is None:
            return f"`{rule}` lets outliers be wrong by any amount; add `outlier_max`"
        if rule.is_auto and not rule.outliers:
            continue
        allowed, needed, plausible = _widths(reference, experiment.under_auto[name])
        if allowed > plausible * (FLOAT_MARGIN if reference.tensor.type.is_float else 1):
            bound = f"at most {needed:.3g}" if needed else "none"
            return f"`{rule}` allows errors of {allowed:.3g}, where `auto` allows {bound}"
    return None


def _widths(reference: Reference, auto: Reference) -> list[float]:
    """The largest error that the rule allows, that `auto` does, and that rounding could explain."""
    widths = [reference.rule.outlier_max or 0.0, 0.0, 0.0]
    for at in reference.blocks():
        stated = measure(reference.expected, reference, reference.rule, at).allowed
        for index, width in enumerate((stated, auto.bound(at).allowed, plausible_error(auto, at))):
            widths[index] = float(np.max(width, initial=widths[index], where=np.isfinite(width)))
    return widths
