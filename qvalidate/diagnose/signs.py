"""Faults that leave a sign of their own, where no replay can give the very same values."""

import numpy as np

from qvalidate.diagnose.observation import Observation, allowed, under_auto
from qvalidate.diagnose.replay import Replay
from qvalidate.kernels.faults.computing import F16Accumulation
from qvalidate.numerics.arrays import Array, bits
from qvalidate.numerics.dtypes import F32

_FEWEST_HOLES = 4
_FEWEST_SUMS = 16


def unwritten(seen: Observation) -> str | None:
    """The evidence that the wrong elements were never stored."""
    count = int(np.count_nonzero(seen.wrong))
    poisoned = sum(comparison.unwritten for comparison in seen.comparisons.values())
    # One value in 256 is an 8-bit poison by luck, so a few among many others mean nothing.
    if poisoned and poisoned >= count:
        return f"The buffer's poison is still in {poisoned:,} of {len(seen.got):,} outputs."
    if count < _FEWEST_HOLES:
        return None
    got = seen.outputs[seen.name]
    if seen.case.in_place and len(seen.outputs) == 1:
        old, held = seen.inputs["input"].view(got.dtype), "the input that they replace"
    elif got.flat[-1] == 0:
        old, held = np.zeros_like(got), "0"
    else:
        return None
    kept = seen.flat({**seen.masks, seen.name: bits(got) == bits(old.reshape(got.shape))})
    if not kept[seen.wrong].all():
        return None
    for place, mask in seen.tails():
        if kept[mask].all():
            return f"The outputs in {place} hold {held}, and all others are right."
    return None


def half_sums(seen: Observation) -> str | None:
    """The evidence of half-precision sums in an order of the kernel's own."""
    finite = np.isfinite(seen.errors).all()
    if not (seen.is_float and finite and F16Accumulation.applies(seen.case)):
        return None
    if seen.tensor.type is F32:
        # Noise of the same size would use all the bits, which a sum of halves cannot.
        spare = bits(seen.got[seen.wrong].astype(np.float32)) & 0x3F
        if np.count_nonzero(spare) > len(spare) / 2:
            return None
    bounds = seen.flat({n: allowed(under_auto(r, "f16")) for n, r in seen.references.items()})
    if (seen.errors > 2 * bounds).any():
        return None
    replay = Replay(seen, F16Accumulation, seen.case, seen.inputs)
    replayed = np.abs(replay.values - seen.expected)
    changed = np.count_nonzero(replayed)
    if changed < _FEWEST_SUMS or np.count_nonzero(seen.errors) < changed / 2:
        return None
    ratio = _size(seen.errors, bounds) / _size(replayed, bounds)
    signed = (seen.got - seen.expected) / np.where(bounds > 0, bounds, 1)
    leans = max(abs(signed.mean()), abs((signed * np.sign(seen.expected)).mean()))
    if not 0.1 < ratio < 1.6 or leans > 0.6 * np.abs(signed).mean():
        return None
    return (
        f"The order of the sums is unknown, but the errors are {ratio:.2g} times the size that "
        "replaying it gives, and all fit a half-precision accumulator."
    )


def _size(errors: Array, bounds: Array) -> float:
    return float(np.sqrt(np.mean(np.square(errors[bounds > 0] / bounds[bounds > 0]))))
