"""Running a faulty kernel on a failing case's inputs, and measuring how well it fits."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qvalidate.diagnose.observation import Observation, distance
from qvalidate.kernels.fault import Fault
from qvalidate.kernels.faults.rounding import RoundsWrongly
from qvalidate.kernels.registry import run_kernel
from qvalidate.model.case import Case
from qvalidate.numerics.arrays import Array

# A replay that leaves less than this share of the error need not be held to the exact bound.
_NEGLIGIBLE = 1 / 16
# Of a fault that reads beyond its data, this share of the wrong elements must be reproduced.
KNOWABLE = 1 / 4


def attempt(
    form: type[Fault], case: Case, inputs: Mapping[str, Array]
) -> Mapping[str, Array] | None:
    """None if these stages make no sense for this case."""
    try:
        outputs = run_kernel(form(form.misread(case), inputs, {}))
        fits = all(outputs[name].shape == case.tensors[name].shape for name in case.op.outputs)
    except Exception:  # a faulty kernel may well raise, and that is no fault of the target's
        return None
    return outputs if fits else None


def _leaning(form: type[Fault], lean: float) -> type[Fault]:
    """`form`, with every value moved by `lean` steps just before it is rounded."""

    def round(self: Fault, steps: Array) -> Array:
        return form.round(self, np.add(steps, lean, dtype=np.float64))

    stages: dict[str, Any] = {"round": round, "round_accumulator": RoundsWrongly.round_accumulator}
    return type(form.__name__, (form,), stages, listed=False)


class Fit(NamedTuple):
    reproduced: Array  # a mask
    residual: float  # the share of the error that the replay leaves


class Replay:
    def __init__(
        self, seen: Observation, form: type[Fault], case: Case, inputs: Mapping[str, Array]
    ) -> None:
        self.seen, self.form, self._case, self._inputs = seen, form, case, inputs
        self.values = self._run(form)

    def _run(self, form: type[Fault]) -> Array:
        outputs = attempt(form, self._case, self._inputs)
        return self.seen.expected if outputs is None else self.seen.numbers(outputs)

    @cached_property
    def gaps(self) -> Array:
        return self.seen.distance(self.values)

    def fit(self, region: Array | None = None) -> Fit | None:
        """How well this replay within `region`, and a sound kernel outside it, give the output."""
        seen, gaps = self.seen, self.gaps
        inside: Any = slice(None) if region is None else region
        if not gaps[inside].any():
            return Fit(np.ones(gaps.shape, bool), 0.0)
        if not (self._halves_errors(region) or self.form.reads_beyond):
            return None
        residual = _residual(gaps[inside], seen.errors[inside], seen.is_float)
        reproduced = self._close(residual) if region is None else self._close(residual) | ~region
        if reproduced.all() and self._halves_errors(region):
            return Fit(reproduced, residual)
        if self.form.reads_beyond:
            reproduced &= (gaps <= seen.errors * _NEGLIGIBLE) | ~seen.wrong
            if reproduced[seen.wrong].mean() >= KNOWABLE:
                return Fit(reproduced, 1 - float(reproduced.mean()))
        return None

    def _halves_errors(self, region: Array | None) -> bool:
        """Whether the replay is much nearer than the reference, not just within the same bound."""
        seen = self.seen
        if issubclass(self.form, RoundsWrongly):
            among: Any = slice(None) if region is None else region
            return _residual(self.gaps[among], seen.errors[among], seen.is_float) <= 1 / 2
        # Elsewhere the two kernels differ by their rounding, which is no count against the fault.
        return self._wrong_residual <= 1 / 2

    @cached_property
    def _wrong_residual(self) -> float:
        seen = self.seen
        return _residual(self.gaps[seen.wrong], seen.errors[seen.wrong], seen.is_float)

    def _close(self, residual: float) -> Array:
        """Where the output is within the honest bound of the replay's unrounded value."""
        seen, gaps = self.seen, self.gaps
        if seen.is_float:
            # Both kernels stray. The bound is that of the right value, and the replay's may be
            # larger, or may lie where an activation hides the right value's error.
            size = np.abs(self.values) * 2 * seen.tensor.type.unit_roundoff
            change = distance(self.values, seen.expected) / 128
            slack = 2 * np.maximum(seen.allowed, _typical(seen.allowed)) + size + change
            return (gaps <= np.where(np.isfinite(slack), slack, 0)) & np.isfinite(gaps)
        if not seen.tensor.type.quantized and not seen.allowed.any():
            return gaps == 0
        if self.form.reads_beyond or (residual <= _NEGLIGIBLE and gaps.max() <= 1):
            return gaps <= 1
        low, high = self._extremes
        got = seen.got
        return (gaps == 0) | (got == low) | (got == high) | ((low < got) & (got < high))

    @cached_property
    def _extremes(self) -> tuple[Array, Array]:
        """The results of rounding as low and as high as is honest, which may wrap or clamp."""
        lean = math.ceil(64 * max(float(self.seen.allowed.max()) - 0.5, 0.25)) / 64
        return self._run(_leaning(self.form, -lean)), self._run(_leaning(self.form, lean))


def _typical(bounds: Array) -> float:
    return float(np.median(bounds[bounds >= bounds.mean()]))


def _residual(gaps: Array, errors: Array, is_float: bool) -> float:
    if is_float:
        # Each gap counts by its own error, or one huge or infinite error would hide all others.
        shares = np.where(gaps < np.inf, gaps / errors, 2)[(gaps > 0) | (errors > 0)]
        return float(np.minimum(shares, 2).mean())
    return float(gaps.sum() / errors.sum())
