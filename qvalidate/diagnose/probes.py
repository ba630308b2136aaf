"""Causes that designed calls show directly, where no hypothesis gives the very values."""

from collections.abc import Iterator
from copy import copy
from functools import partial

import numpy as np

from qvalidate.diagnose.conditions import Conditions
from qvalidate.diagnose.contracts import Declaration, undeclared
from qvalidate.diagnose.explanation import Shown
from qvalidate.diagnose.families.catalogue import summary
from qvalidate.diagnose.nearby.frozen import Frozen
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.prediction import distance
from qvalidate.diagnose.questions import Questioner, coarse
from qvalidate.diagnose.wording import capital, lowered, number
from qvalidate.kernels.faults.writing import OutputUnwritten
from qvalidate.numerics.arrays import Array, bits, poison
from qvalidate.numerics.dtypes import BF16, F16, F32
from qvalidate.numerics.rounding import spacing
from qvalidate.records.verdict import PRECISION_LOST, UNSTABLE, VALUE_REPLACED, Cause

_FEWEST_SUMS = 16


def placed(claim: str, calls: list[Observation], among: list[Array]) -> tuple[str, bool]:
    """The claim with where it holds, and whether that is a tail."""
    outside = [o.valid & ~o.around_wrong if o.count else o.valid & False for o in calls]
    rest = [o.valid & ~mask for o, mask in zip(calls, among, strict=True)]
    conditions = Conditions(calls, among)
    for excluded in (rest, outside):
        found = any(mask.any() for mask in excluded) and conditions.excluding(excluded)
        if found and found.bits < 16:
            return f"{capital(found.text)}, {lowered(claim)}", found.is_tail
    return claim, False


def unwritten(observed: Observation, questioner: Questioner) -> Shown | None:
    """Poison in the output. Another poison shows whether it is that, and whether it was read."""

    def poisoned(observed: Observation) -> Array:
        is_poison = bits(observed.output) == bits(
            poison(observed.trial.references[observed.name].expected)
        )
        return observed.wrong & is_poison

    def cause(observed: Observation) -> Cause | None:
        held = poisoned(observed)
        # One value in 256 is an 8-bit poison by luck, so a few among many others mean nothing.
        if (count := np.count_nonzero(held)) < observed.count and count <= max(
            2, observed.count / 2
        ):
            return None
        claim, is_tail = placed(summary(OutputUnwritten), [observed], [held])
        evidence = f"The buffer's poison is still in {count:,} of {held.size:,} outputs."
        region = "tail" if is_tail else "all"
        return Cause(OutputUnwritten.name, region, f"{claim} {evidence}", OutputUnwritten.fix)

    assert observed.judgement.answer
    if observed.name not in observed.judgement.answer.poisoned or not cause(observed):
        return None
    again, other = _with_other_poison(observed, questioner)
    if again is None or (bits(again) == bits(other))[poisoned(observed)].all():
        return Shown.one(cause)
    return None


def _with_other_poison(observed: Observation, questioner: Questioner) -> tuple[Array | None, Array]:
    """The output of the same call into a buffer with other contents, and those contents."""
    # Poison is made from the expected values. That for NaN is a number near 0.
    reference = copy(observed.trial.references[observed.name])
    if observed.is_float and reference.expected.itemsize > 1:
        reference.expected = np.full_like(reference.expected, np.nan)
    else:
        reference.expected = (bits(reference.expected) ^ 5).view(reference.expected.dtype)
    references = {**observed.trial.references, observed.name: reference}
    is_whole = observed.whole == observed.shape
    again = is_whole and questioner.ask(observed.trial._replace(references=references))
    answer = again.answer if again else None
    return answer.outputs[observed.name] if answer else None, poison(reference.expected)


def unstable(observed: Observation, questioner: Questioner) -> Shown | None:
    """The same call again, which should give the same output."""

    def differs(first: Array, second: Array | None) -> bool:
        gaps = 0 if second is None else distance(first.astype(float), second.astype(float))
        return bool((gaps > 2 * observed.width)[observed.valid].any())

    def repeated() -> Array | None:
        again = observed.whole == observed.shape and questioner.ask(observed.trial)
        return again.answer.outputs[observed.name] if again and again.answer else None

    if (second := repeated()) is None:
        return None
    if differs(second, repeated()):
        claim = "The output changes from one call to the next, although the inputs are the same"
        fix = "Look for a race, memory that is read before it is written, or a sum that is kept."
    elif differs(observed.output, second):
        claim = "The output depends on the call before: the same inputs give other values later"
        fix = "Look for a scratch buffer or cached value that is not set anew in each call."
    elif differs(observed.output, _with_other_poison(observed, questioner)[0]):
        claim = "The output depends on what its own buffer held before the call"
        fix = "Clear the output before adding to it, or write it without reading it."
    else:
        return None

    def cause(observed: Observation) -> Cause:
        text, is_tail = placed(claim, [observed], [observed.wrong])
        return Cause(UNSTABLE, "tail" if is_tail else "all", f"{text}.", fix, lowered(claim))

    return Shown.one(cause)


def narrow_sums(calls: list[Observation], case: Frozen, questioner: Questioner) -> Shown | None:
    """Noise in sums that are right whenever no step has to round."""
    own = calls[0]
    has_sums = any(length.output_axis is None for length in own.reading.lengths(own.name))
    if not (has_sums or hasattr(own.case.op, "kernel")) or not _is_noise(calls):
        return None
    for _ in range(2):
        exact = questioner.observe(case, coarse, own.name)
        if not exact or exact.count or (exact.errors > _last_place(exact))[exact.valid].any():
            return None
    evidence = "The kernel is exact on small whole numbers, so it takes the right terms."
    for declaration in undeclared(own, "accumulator", "algorithm"):
        if all(map(declaration.admits, calls)):
            return Shown.one(partial(_declared, declaration, evidence))
    errors, sizes = np.hstack([_free(o, o.errors, np.full(o.shape, o.typical)) for o in calls])
    kept = -np.log2(np.sqrt(np.mean(errors**2)) / sizes.mean())
    likely = min((F16, BF16, F32), key=lambda dtype: abs(dtype.precision - 1 - kept))
    claim = f"Products or partial sums are rounded on the way: about {kept:.0f} bits survive"
    claim += f", as in {likely}" * bool(abs(likely.precision - 1 - kept) < 2.5)
    fix = "Keep products and partial sums in the accumulator's type until the sum is complete."
    cause = Cause(PRECISION_LOST, "all", f"{claim}. {evidence}", fix, "partial sums are rounded")
    return Shown.one(lambda observed: cause if _is_noise([observed], 0) else None)


def _declared(declaration: Declaration, evidence: str, observed: Observation) -> Cause | None:
    if not declaration.admits(observed):
        return None
    text = f"{declaration.meaning} The output passes under that contract. {evidence}"
    mechanism = declaration.meaning * (declaration.fault == PRECISION_LOST)
    return Cause(declaration.fault, "all", text, declaration.fix, mechanism)


def _last_place(observed: Observation) -> Array | float:
    return spacing(np.abs(observed.expected), observed.tensor.type) if observed.is_float else 0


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
    if len(errors) < fewest or not is_finite or (errors > np.maximum(abs(right), sizes) / 4).any():
        return False
    lean = max(abs(signed.mean()), abs((signed * np.sign(right)).mean()))
    return not fewest or (np.mean(errors > 0) > 1 / 4 and lean < 0.7 * errors.mean())


def wrong_function(calls: list[Observation], case: Frozen, questioner: Questioner) -> Shown | None:
    """An elementwise kernel that gives the same wrong value for an input wherever that lies."""
    own = max(calls, key=lambda observed: observed.count)
    inputs = own.trial.stored_inputs
    if not own.case.op.broadcasts or any(x.shape != own.shape for x in inputs.values()):
        return None
    places = np.flatnonzero(own.around_wrong)
    order = np.arange(own.got.size)
    order[places] = np.roll(places, len(places) // 2)
    moved = {name: x.ravel()[order].reshape(own.shape) for name, x in inputs.items()}
    again = questioner.observe(case, lambda case, _: case.holding(moved).spec, own.name)
    if not again or distance(again.got.ravel(), own.got.ravel()[order])[again.valid.ravel()].any():
        return None
    failing = [observed for observed in calls if observed.count]
    is_slight = all(observed.is_slight or _is_noise([observed], 0) for observed in failing)
    fault = PRECISION_LOST if is_slight else VALUE_REPLACED
    claim = "The function is approximated too coarsely" if is_slight else "The function is wrong"
    fix = "Check the formula, table or polynomial for those inputs."
    where, is_tail = placed(claim, calls, [observed.wrong for observed in calls])
    text = f"{where}: {'; '.join(_examples(failing))}. The error follows the value, not its place."
    cause = Cause(fault, "tail" if is_tail else "all", text, fix, lowered(claim))
    return Shown.one(lambda _: cause)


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
    size = f", {sizes[typical]:,.0f} {'ULP' if own.is_float else 'steps'} off"
    size *= bool(sizes[typical] < 1e5)
    yield f"{given} gives {got[typical]:.8g}, not {right[typical]:.8g}{size}"
