"""Faults that leave a sign of their own, where no replay can give the very same values."""

import numpy as np

from qvalidate.diagnose.chance import CONVINCING
from qvalidate.diagnose.observation import Observation, allowed, under_auto
from qvalidate.diagnose.replay import Replay
from qvalidate.kernels.faults.precision import F16Accumulation
from qvalidate.numerics.arrays import Array, bits
from qvalidate.numerics.dtypes import F16, F32
from qvalidate.numerics.rounding import spacing

_FEWEST_HOLES = 4
_FEWEST_SUMS = 16
# Half-precision sums put at least this share of results so many float32 bounds away.
_FAR_SHARE, _FAR = 0.02, 4


def poisoned(observed: Observation, share: float) -> str | None:
    """The evidence that at least `share` of the wrong elements were never stored.

    One value in 256 is an 8-bit poison by luck, so a few among many others mean nothing.
    """
    count = sum(comparison.unwritten for comparison in observed.comparisons.values())
    if count and count >= share * np.count_nonzero(observed.wrong) and (share == 1 or count > 2):
        return f"The buffer's poison is still in {count:,} of {len(observed.got):,} outputs."
    return None


def holes(observed: Observation) -> str | None:
    """The evidence that a loop ended early, in a buffer that was not poisoned."""
    got, wrong = observed.outputs[observed.name], observed.masks[observed.name]
    old, held = np.zeros((), got.dtype), "0"
    if observed.case.in_place:
        old, held = observed.inputs["input"].view(got.dtype), "the input that they replace"
    kept = bits(got) == bits(old)
    fewest = 1 if observed.case.in_place and observed.is_float else _FEWEST_HOLES
    if np.count_nonzero(observed.wrong) < fewest or not kept[wrong].all():
        return None
    for axis in (*reversed(range(got.ndim)), None):
        first = int(wrong.argmax() if axis is None else wrong.nonzero()[axis].min())
        rest = kept.ravel()[first:] if axis is None else np.moveaxis(kept, axis, 0)[first:]
        if rest.all() and rest.size <= got.size / 2:
            along = "of the flattened tensor" if axis is None else f"along axis {axis}"
            return f"From index {first:,} on {along}, the outputs hold {held}."
    return None


def half_sums(observed: Observation) -> str | None:
    """The evidence of half-precision sums in an order of the kernel's own."""
    if not (
        observed.is_float
        and np.isfinite(observed.largest)
        and F16Accumulation.applies(observed.case)
    ):
        return None
    if np.mean(observed.wrong & (observed.errors > _FAR * observed.allowed)) < _FAR_SHARE:
        return None
    if observed.tensor.type is F32 and not _is_coarse(observed):
        return None
    bounds = observed.flat(
        {n: allowed(under_auto(r, accumulator="f16")) for n, r in observed.references.items()}
    )
    if (observed.errors > 2 * bounds).any():
        return None
    replay = Replay(observed, F16Accumulation, observed.case, observed.inputs)
    replayed = np.abs(replay.values - observed.expected)
    changed = np.count_nonzero(replayed)
    if changed < _FEWEST_SUMS or np.count_nonzero(observed.errors) < changed / 2:
        return None
    live = (bounds > 0) & (observed.expected != 0)
    errors, scales = observed.errors[live], bounds[live]
    # Unlike noise in the last bits, a sum's errors are as large where the sum itself is small.
    if _surprise(errors, np.abs(observed.expected[live])) - _surprise(errors, scales) < CONVINCING:
        return None
    ratio = np.linalg.norm(errors / scales) / np.linalg.norm(replayed[live] / scales)
    signed = (observed.got - observed.expected) / np.where(bounds > 0, bounds, 1)
    leans = max(abs(signed.mean()), abs((signed * np.sign(observed.expected)).mean()))
    if not 0.1 < ratio < 1.6 or leans > 0.6 * np.abs(signed).mean():
        return None
    return (
        f"The order of the sums is unknown, but the errors are {ratio:.2g} times the size that "
        "replaying it gives, and all fit a half-precision accumulator."
    )


def _surprise(errors: Array, scales: Array) -> float:
    """In bits, up to a constant, were the errors normal and in proportion to `scales`."""
    return float(np.log2(scales * np.linalg.norm(errors / scales)).sum())


def _is_coarse(observed: Observation) -> bool:
    """Whether float32 results lie on the grid of a sum of halves. Noise of their size would not."""
    got = observed.outputs[observed.name].astype(np.float64)
    # A bias may have been added in float32.
    biases = [
        b for name, b in observed.inputs.items() if name == "bias" and b.shape == got.shape[-1:]
    ]
    for bias in (np.zeros(1), *biases):
        sums = (got - bias)[observed.masks[observed.name]]
        steps = sums / spacing(np.abs(sums).mean(keepdims=True) / 16, F16)
        if np.mean(np.abs(steps - np.rint(steps)) < 1 / 32) > 1 / 2:
            return True
    return False
