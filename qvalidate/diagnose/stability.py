"""Outputs that are no function of the inputs, which repeating a call shows."""

import numpy as np

from qvalidate.diagnose.conditions import placed
from qvalidate.diagnose.explanation import Shown
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.prediction import distance
from qvalidate.diagnose.questions import Questioner
from qvalidate.diagnose.wording import lowered
from qvalidate.judge.trial import Trial
from qvalidate.kernels.faults.writing import OutputUnwritten
from qvalidate.numerics.arrays import Array, bits, poison
from qvalidate.records.verdict import UNSTABLE, Cause


def _poisoned(observed: Observation) -> Array:
    expected = observed.trial.references[observed.name].quickest.expected
    return observed.wrong & (bits(observed.output) == bits(poison(expected)))


def _with_decoy(observed: Observation) -> Trial:
    """The same call, into a buffer with other contents. For floats, that is a number near 0."""
    expected = observed.reference.expected
    if observed.is_float and expected.itemsize > 1:
        decoy = np.full_like(expected, np.nan)
    else:
        decoy = (bits(expected) ^ 5).view(expected.dtype)
    return observed.trial._replace(decoys={observed.name: decoy})


def _repeated(observed: Observation, questioner: Questioner, trial: Trial) -> Array | None:
    again = observed.whole == observed.shape and questioner.ask(trial)
    return again.answer.outputs[observed.name] if again and again.answer else None


def unwritten(observed: Observation, questioner: Questioner, share: float) -> Shown | None:
    """Poison in at least this share of the wrong elements. Other poison shows that it is that."""

    def cause(observed: Observation) -> Cause | None:
        held = _poisoned(observed)
        # One value in 256 is an 8-bit poison by luck, so a few among many others mean nothing.
        count = np.count_nonzero(held)
        if not count or count < min(max(3, share * observed.count), observed.count):
            return None
        claim, region = placed("The output is never written", [observed], [held])
        evidence = f"The buffer's poison is still in {count:,} of {held.size:,} outputs."
        return Cause(OutputUnwritten.name, region, f"{claim}. {evidence}", OutputUnwritten.fix)

    assert observed.judgement.answer
    if observed.name not in observed.judgement.answer.poisoned or not cause(observed):
        return None
    trial = _with_decoy(observed)
    again, other = _repeated(observed, questioner, trial), poison(trial.decoys[observed.name])
    if again is None or (bits(again) == bits(other))[_poisoned(observed)].mean() > 0.9:
        return Shown.one(cause)
    return None


def unstable(observed: Observation, questioner: Questioner) -> Shown | None:
    """The same call again should give the same output."""

    def differs(first: Array, second: Array | None) -> bool:
        gaps = 0 if second is None else distance(first.astype(float), second.astype(float))
        return bool((gaps > 2 * observed.width)[observed.valid].any())

    if (second := _repeated(observed, questioner, observed.trial)) is None:
        return None
    if differs(second, _repeated(observed, questioner, observed.trial)):
        claim = "The output changes from one call to the next, although the inputs are the same"
        fix = "Look for a race, memory that is read before it is written, or a sum that is kept."
    elif differs(observed.output, second):
        claim = "The output depends on the call before: the same inputs give other values later"
        fix = "Look for a scratch buffer or cached value that is not set anew in each call."
    elif differs(observed.output, _repeated(observed, questioner, _with_decoy(observed))):
        claim = "The output depends on what its own buffer held before the call"
        fix = "Clear the output before adding to it, or write it without reading it."
    else:
        return None

    def cause(observed: Observation) -> Cause:
        text, region = placed(claim, [observed], [observed.wrong])
        return Cause(UNSTABLE, region, f"{text}.", fix, lowered(claim.partition(":")[0]))

    return Shown.one(cause)
