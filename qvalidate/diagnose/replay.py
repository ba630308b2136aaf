"""Running a faulty kernel on a failing case's inputs, and measuring how well it fits."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qvalidate.diagnose.observation import Observation, distance
from qvalidate.kernels.fault import Fault
from qvalidate.kernels.faults.rounding import RoundsWrongly
from qvalidate.kernels.registry import run_kernel
from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case

# A replay that leaves less than this share of the error need not be held to the exact bound.
_NEGLIGIBLE = 1 / 16
# Of a fault that reads beyond its data, this share of the wrong elements must be reproduced.
KNOWABLE = 1 / 4


def attempt(
    form: type[Fault], case: Case, inputs: Mapping[str, Array], **memory: float
) -> Mapping[str, Array] | None:
    """None if these stages make no sense for this case."""
    try:
        outputs = run_kernel(form(form.misread(case), inputs, memory))
        fits = all(outputs[name].shape == case.tensors[name].shape for name in case.op.outputs)
    except Exception:  # a faulty kernel may well raise, and that is no fault of the target's
        return None
    return outputs if fits else None


class _Leaning(Fault):
    """Mixed into a form, it moves every value just before that is rounded."""

    round_accumulator = RoundsWrongly.round_accumulator

    def round(self, steps: Array) -> Array:
        return super().round(np.add(steps, self.memory["lean"], dtype=np.float64))


_LEANING: dict[type[Fault], type[Fault]] = {}


class Fit(NamedTuple):
    reproduced: Array  # a mask
    residual: float  # the share of the error that the replay leaves


class Replay:
    def __init__(
        self, observed: Observation, form: type[Fault], case: Case, inputs: Mapping[str, Array]
    ) -> None:
        self.observed, self.form, self._case, self._inputs = observed, form, case, inputs
        self.values = self._run(form)

    def _run(self, form: type[Fault], **memory: float) -> Array:
        outputs = attempt(form, self._case, self._inputs, **memory)
        return self.observed.expected if outputs is None else self.observed.numbers(outputs)

    @cached_property
    def gaps(self) -> Array:
        return self.observed.distance(self.values)

    def fit(self, region: Array | None = None) -> Fit | None:
        """How well this replay within `region`, and a sound kernel outside it, give the output."""
        observed, gaps = self.observed, self.gaps
        inside: Any = slice(None) if region is None else region
        if not np.count_nonzero(gaps[inside]):
            return Fit(np.ones(gaps.shape, bool), 0.0)
        if not (self._halves_errors(region) or self.form.reads_beyond):
            return None
        if not (observed.is_float or self.form.reads_beyond) and self._strays(inside):
            return None
        residual = _residual(gaps[inside], observed.errors[inside], observed.is_float)
        reproduced = np.ones(gaps.shape, bool)
        reproduced[inside] = self._close(inside, residual)
        if reproduced.all() and self._halves_errors(region):
            return Fit(reproduced, residual)
        if self.form.reads_beyond:
            reproduced &= (gaps <= observed.errors * _NEGLIGIBLE) | ~observed.wrong
            if reproduced[observed.wrong].mean() >= KNOWABLE:
                return Fit(reproduced, 1 - float(reproduced.mean()))
        return None

    def _halves_errors(self, region: Array | None) -> bool:
        """Whether the replay is much nearer than the reference, not just within the same bound."""
        observed = self.observed
        if issubclass(self.form, RoundsWrongly):
            among: Any = slice(None) if region is None else region
            return _residual(self.gaps[among], observed.errors[among], observed.is_float) <= 1 / 2
        # Elsewhere the two kernels differ by their rounding, which is no count against the fault.
        return self._wrong_residual <= 1 / 2

    @cached_property
    def _wrong_residual(self) -> float:
        observed = self.observed
        return _residual(
            self.gaps[observed.wrong], observed.errors[observed.wrong], observed.is_float
        )

    def _strays(self, inside: Any) -> bool:
        """Whether the output is further from the replay than any rounding could move it.

        Rounding moves a result far only if it wraps, from one end of its range to the other.
        """
        far = self.gaps[inside] > 2 * self._lean + 1
        ends = self.values[inside][far], self.observed.got[inside][far]
        return not all(self.observed.is_extreme(values).all() for values in ends)

    def _close(self, inside: Any, residual: float) -> Array:
        """Where the output is within the honest bound of the replay's unrounded value."""
        observed = self.observed
        got, values, gaps = observed.got[inside], self.values[inside], self.gaps[inside]
        if observed.is_float and observed.is_copy:
            return gaps == 0
        if observed.is_float:
            # Both kernels stray. The bound is that of the right value, and the replay's may be
            # larger, or may lie where an activation hides the right value's error.
            slack = 2 * np.maximum(observed.allowed[inside], _typical(observed.allowed))
            slack += np.abs(values) * 2 * observed.tensor.type.unit_roundoff
            slack += distance(values, observed.expected[inside]) / 128
            return gaps <= np.where(np.isfinite(slack), slack, 0)
        if not observed.steps and not observed.tensor.type.quantized:
            return gaps == 0
        if self.form.reads_beyond or (residual <= _NEGLIGIBLE and gaps.max() <= 1):
            return gaps <= 1
        low, high = (extreme[inside] for extreme in self._extremes)
        return (gaps == 0) | (got == low) | (got == high) | ((low < got) & (got < high))

    @property
    def _lean(self) -> float:
        """How many steps an honest kernel's value may be off before it is rounded."""
        return max(self.observed.steps - 0.5, 0.25) + (self.observed.tensor.type.bits == 16) / 2

    @cached_property
    def _extremes(self) -> list[Array]:
        """The results of rounding as low and as high as is honest, which may wrap or clamp."""
        if self.form not in _LEANING:
            _LEANING[self.form] = type("Leaning", (_Leaning, self.form), {}, listed=False)
        return [self._run(_LEANING[self.form], lean=sign * self._lean) for sign in (-1, 1)]


def _typical(bounds: Array) -> float:
    return float(np.median(bounds[bounds >= bounds.mean()]))


def _residual(gaps: Array, errors: Array, is_float: bool) -> float:
    if is_float:
        # Each gap counts by its own error, or one huge or infinite error would hide all others.
        shares = np.where(gaps < np.inf, gaps / errors, 2)[(gaps > 0) | (errors > 0)]
        return float(np.minimum(shares, 2).mean())
    return float(gaps.sum() / errors.sum())
