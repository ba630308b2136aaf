"""Running a faulty kernel on a failing case's inputs, and measuring how well it fits."""

import math
from collections.abc import Mapping
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from qvalidate.diagnose.observation import Observation, distance
from qvalidate.kernels.fault import Fault
from qvalidate.kernels.faults.writing import RoundsWrongly
from qvalidate.kernels.pipeline import PROBE
from qvalidate.kernels.registry import run_kernel
from qvalidate.kernels.stages import Stages
from qvalidate.model.case import Case
from qvalidate.numerics.arrays import Array, Index

# A replay that leaves less than this share of the error need not be held to the exact bound.
_NEGLIGIBLE = 1 / 16
# Of a fault that reads beyond its data, this share of the wrong elements must be reproduced.
_KNOWABLE = 1 / 4
_PROBE_ROWS = 8
_PROBE_ELEMENTS = 256


def attempt(
    form: type[Stages], case: Case, inputs: Mapping[str, Array]
) -> Mapping[str, Array] | None:
    """None if these stages make no sense for this case."""
    try:
        outputs = run_kernel(form(case, inputs, {}))
        fits = all(outputs[name].shape == case.tensors[name].shape for name in case.op.outputs)
    except Exception:  # a faulty kernel may well raise, and that is no fault of the target's
        return None
    return outputs if fits else None


@cache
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
        residual = _residual(gaps[inside], seen.errors[inside], seen.is_float)
        if residual > 1 / 2 and not self.form.reads_beyond:
            return None
        reproduced = self._close(residual)
        if region is not None:
            reproduced = reproduced | ~region
        if reproduced.all() and residual <= 1 / 2:
            return Fit(reproduced, residual)
        if self.form.reads_beyond:
            reproduced &= (gaps <= seen.errors * _NEGLIGIBLE) | ~seen.wrong
            if reproduced[seen.wrong].mean() >= _KNOWABLE:
                return Fit(reproduced, 1 - float(reproduced.mean()))
        return None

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
        # Each element counts alike, or one huge or infinite error would hide all the others.
        scale = np.maximum(gaps, errors)
        gaps, errors = (np.where(x == scale, x > 0, x / scale) for x in (gaps, errors))
        weight = np.minimum(scale / np.median(scale[scale > 0]), 2.0**10)
        gaps, errors = gaps * np.nan_to_num(weight, nan=1), errors * np.nan_to_num(weight, nan=1)
    return float(gaps.sum() / errors.sum())


class Probe:
    """A small block of a large output, on which most replays can be refuted."""

    def __init__(self, seen: Observation) -> None:
        self._seen, self._at = seen, _block_of_worst(seen)
        wrong = seen.masks[seen.name][self._at]
        self._got = seen.outputs[seen.name][self._at][wrong].astype(np.float64)
        expected = seen.references[seen.name].expected[self._at][wrong].astype(np.float64)
        self._errors = distance(self._got, expected)
        self._wrong = wrong
        # A kernel that rearranges its blocks afterwards gives nonsense here even when it is sound.
        sound = self._values(Stages) if seen.is_large else None
        self._works = sound is not None and bool((distance(sound, expected) <= self._errors).all())

    def _values(self, form: type[Stages]) -> Array | None:
        seen = self._seen
        with self:
            outputs = attempt(form, seen.case, seen.inputs)
        return outputs and outputs[seen.name][self._at][self._wrong].astype(np.float64)

    def refutes(self, form: type[Fault]) -> bool:
        if not self._works:
            return False
        if (values := self._values(form)) is None:
            return True
        gaps = distance(self._got, values)
        nearer = (gaps <= self._errors / 2) & np.isfinite(gaps)
        return bool(nearer.mean() < _KNOWABLE)

    def __enter__(self) -> None:
        self._token = PROBE.set((self._seen.tensor.shape, self._at))

    def __exit__(self, *_: object) -> None:
        PROBE.reset(self._token)


def _block_of_worst(seen: Observation) -> Index:
    shape, worst = seen.tensor.shape, seen.comparisons[seen.name].worst
    if len(shape) == 1 or not worst or not seen.masks[seen.name][worst[0].index]:
        centre = tuple(map(int, np.unravel_index(seen.masks[seen.name].argmax(), shape)))
    else:
        centre = worst[0].index
    axis = max(len(shape) - 2, 0)
    count = _PROBE_ROWS if len(shape) > 1 else _PROBE_ELEMENTS
    return (*(slice(i, i + 1) for i in centre[:axis]), slice(centre[axis], centre[axis] + count))
