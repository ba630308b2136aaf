"""Causes that designed calls show directly, where no hypothesis gives the very values."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from qvalidate.diagnose.conditions import placed
from qvalidate.diagnose.contracts import Declaration, undeclared
from qvalidate.diagnose.explanation import Shown
from qvalidate.diagnose.nearby.frozen import Frozen
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.prediction import Prediction, distance
from qvalidate.diagnose.questions import Questioner
from qvalidate.diagnose.recipes import coarse, unchanged
from qvalidate.diagnose.wording import lowered, number
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import BF16, F16, F32
from qvalidate.numerics.rounding import spacing
from qvalidate.records.verdict import PRECISION_LOST, VALUE_REPLACED, Cause

_FEWEST_SUMS = 16
# Exact sums may still be scaled or divided in an order of the kernel's own.
_INEXACT = 0.1
_FEWEST_MOVED = 8


def narrow_sums(calls: list[Observation], case: Frozen, questioner: Questioner) -> Shown | None:
    """Noise in sums that are right whenever no step has to round."""
    own = calls[0]
    if own.case.op.broadcasts or not _is_noise(calls):
        return None
    for _ in range(2):
        exact = questioner.observe(case, coarse, own.name)
        if not exact or exact.count or np.mean(exact.errors[exact.valid] > 0) > _INEXACT:
            return None
    evidence = "The kernel is exact on small whole numbers, so it takes the right terms."
    for declaration in undeclared(own, "accumulator"):
        if all(map(declaration.admits, calls)):
            return Shown.one(partial(_declared, declaration, evidence))
    if not own.is_float:  # small whole numbers hide any rounding of an integer result
        return None
    errors, sizes = np.hstack([_free(o, o.errors, np.full(o.shape, o.typical)) for o in calls])
    kept = -np.log2(np.sqrt(np.mean(errors**2)) / sizes.mean())
    likely = min((F16, BF16, F32), key=lambda dtype: abs(dtype.precision - 1 - kept))
    claim = f"Products or partial sums are rounded on the way: about {kept:.0f} bits survive"
    claim += f", as in {likely}" * bool(abs(likely.precision - 1 - kept) < 2.5)
    fix = "Keep products and partial sums in the accumulator's type until the sum is complete."
    cause = Cause(PRECISION_LOST, "all", f"{claim}. {evidence}", fix, "partial sums are rounded")
    return Shown.one(lambda observed: cause if _is_noise([observed], 0) else None)


def transforms(calls: list[Observation]) -> Shown | None:
    """Noise of the size that a convolution's transform makes, which rounds even whole numbers.

    In a 16-bit type that size is so large that many bugs would fit it too.
    """
    if calls[0].tensor.type is not F32 or not _is_noise(calls):
        return None
    for declaration in undeclared(calls[0], "algorithm"):
        if all(map(declaration.admits, calls)):
            return Shown.one(partial(_declared, declaration, "The errors have no direction."))
    return None


def _declared(declaration: Declaration, evidence: str, observed: Observation) -> Cause | None:
    if not declaration.admits(observed):
        return None
    text = f"{declaration.meaning} The output passes under that contract. {evidence}"
    mechanism = declaration.meaning * (declaration.fault == PRECISION_LOST)
    return Cause(declaration.fault, "all", text, declaration.fix, mechanism)


def _free(observed: Observation, *arrays: Array) -> Array:
    among = observed.is_free & np.isfinite(observed.errors)
    return np.array([array[among] for array in arrays])


def _is_noise(calls: list[Observation], fewest: int = _FEWEST_SUMS) -> bool:
    """Whether the errors are small and many, and have no direction."""
    signed, right, sizes = np.hstack(
        [
            _free(
                o, o.got - o.expected, o.expected - o.tensor.zero_point, np.full(o.shape, o.typical)
            )
            for o in calls
        ]
    )
    errors, is_finite = np.abs(signed), all(np.isfinite(o.errors).all() for o in calls)
    if not len(errors):
        return False
    if len(errors) < fewest or not is_finite or (errors > np.maximum(abs(right), sizes) / 4).any():
        return False
    lean = max(abs(signed.mean()), abs((signed * np.sign(right)).mean()))
    return not fewest or (np.mean(errors > 0) > 1 / 4 and lean < 0.7 * errors.mean())


def wrong_function(calls: list[Observation], case: Frozen, questioner: Questioner) -> Shown | None:
    """An elementwise kernel that gives the same wrong value for an input wherever that lies."""
    failing, confirmed = [observed for observed in calls if observed.count], 0
    own = failing[0]
    if not own.case.op.broadcasts or any(s != own.shape for s in own.reading.shapes.values()):
        return None
    for observed in failing:
        if confirmed < _FEWEST_MOVED and not _follows_values(observed, case, questioner):
            return None
        confirmed += observed.count
    if confirmed < _FEWEST_MOVED / 2:
        return None
    is_slight = all(observed.is_slight or _is_noise([observed], 0) for observed in failing)
    fault = PRECISION_LOST if is_slight else VALUE_REPLACED
    claim = "The function is approximated too coarsely" if is_slight else "The function is wrong"
    fix = "Check the formula, table or polynomial for those inputs."
    where, region = placed(claim, calls, [observed.wrong for observed in calls])
    text = f"{where}: {'; '.join(_examples(failing))}."
    if where.startswith("In "):  # then its place matters too, and the formula may be sound
        fix = "Check what the code for those elements does to a value that the rest does not."
    else:
        text += " The error follows the value, not its place."
    cause = Cause(fault, region, text, fix, lowered(claim))
    return Shown.one(lambda _: cause)


def _follows_values(own: Observation, case: Frozen, questioner: Questioner) -> bool:
    places, order = np.flatnonzero(own.around_wrong), np.arange(own.got.size)
    order[places] = np.roll(places, len(places) // 2)
    moved = {n: x.ravel()[order].reshape(own.shape) for n, x in own.trial.stored_inputs.items()}
    again = questioner.observe(case.holding(moved), unchanged, own.name)
    return bool(
        again and not distance(again.got.ravel(), own.got.flat[order])[again.valid.ravel()].any()
    )


def _examples(calls: list[Observation]) -> Iterator[str]:
    own = calls[0]
    columns = [(o.got, o.expected, *(x.real for x in o.reading.inputs.values())) for o in calls]
    got, right, *inputs = np.hstack(
        [[a[o.wrong] for a in arrays] for o, arrays in zip(calls, columns, strict=True)]
    )
    for name, values in zip(own.reading.inputs, inputs, strict=True):
        low, high = number(np.nanmin(values)), number(np.nanmax(values))
        yield f"it errs for `{name}` from {low} to {high}"
    errors = distance(got, right)
    sizes = errors / spacing(np.abs(right), own.tensor.type) if own.is_float else errors
    typical = np.argsort(sizes)[len(sizes) * 9 // 10]
    given = ", ".join(number(values[typical]) for values in inputs)
    unit = "ULP" if own.is_float else "step" + "s" * bool(sizes[typical] > 1)
    size = f", {sizes[typical]:,.0f} {unit} off"
    size *= bool(sizes[typical] < 1e5)
    yield f"{given} gives {got[typical]:.8g}, not {right[typical]:.8g}{size}"


def recorded_half_sums(observed: Observation) -> Shown | None:
    """With no kernel to ask, the errors themselves must look like those of narrow sums."""
    if not (observed.is_float and _is_noise([observed])):
        return None
    admitting = (d for d in undeclared(observed, "accumulator") if d.admits(observed))
    if not (declaration := next(admitting, None)):
        return None
    low, high = Prediction.of(declaration.reference(observed)).ends
    errors, bounds, sizes = _free(observed, observed.errors, high - low, np.abs(observed.expected))
    # Unlike noise in the last bits, a sum's errors are as large where the sum itself is small.
    live = (bounds > 0) & (sizes > 0)
    if _surprise(errors[live], sizes[live]) - _surprise(errors[live], bounds[live]) < 10:
        return None
    if observed.tensor.type is F32 and not _lies_on_halves(observed):
        return None
    evidence = "Its errors are those of a sum, as large where the result is small."
    return Shown.one(partial(_declared, declaration, evidence))


def _surprise(errors: Array, scales: Array) -> float:
    """In bits, up to a constant, were the errors normal and in proportion to `scales`."""
    return float(np.log2(scales * np.linalg.norm(errors / scales)).sum())


def _lies_on_halves(observed: Observation) -> bool:
    """Whether float32 results lie on the grid of a sum of halves. Noise of their size would not."""
    bias = observed.reading.inputs.get("bias")  # which may have been added in float32
    for sums in (observed.got, observed.got - (bias.real if bias else 0)):
        steps = (sums / spacing(np.abs(sums).mean(keepdims=True) / 16, F16))[observed.wrong]
        if np.mean(np.abs(steps - np.rint(steps)) < 1 / 32) > 1 / 2:
            return True
    return False
