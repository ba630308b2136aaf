"""One call of a kernel, laid out for comparison with predictions."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import cached_property, reduce
from typing import Any, TypeVar

import numpy as np

from qvalidate.diagnose.prediction import Prediction, distance
from qvalidate.diagnose.reading import Reading
from qvalidate.judge.compare import compare
from qvalidate.judge.judgement import Judgement
from qvalidate.judge.reference import Reference
from qvalidate.judge.trial import Trial
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import BOOL
from qvalidate.numerics.rounding import spacing
from qvalidate.records.tolerance import AUTO, Rule

T = TypeVar("T")

# Earlier calls that the kernel may have kept something of, each under a description.
Earlier = Mapping[str, Callable[[], Trial]]

_FEWEST_HELD_OUT = 8


class Observation:
    """Of one output. Its arrays have that output's shape, and hold stored values as float64.

    An element is `wrong` if it is outside the honest bound, whatever tolerance is in force. Where
    only the errors together are too large, the observation `is_subtle`, and those count as wrong
    that differ from the expected value.
    """

    def __init__(self, judgement: Judgement, name: str, earlier: Earlier | None = None) -> None:
        assert judgement.answer
        self.judgement, self.name, self.earlier = judgement, name, earlier or {}
        self.trial, self.case = judgement.trial, judgement.trial.case
        self.tensor, self.output = self.case.tensors[name], judgement.answer.outputs[name]
        self.shape, self.is_float = self.tensor.shape, self.tensor.type.is_float
        # Where this lies in the case's whole output, of which it may be a part.
        self.origin, self.whole = (0,) * len(self.shape), self.shape
        judged, comparison = self.trial.references[name], judgement.comparisons[name]
        self.reference = under_auto(judged)
        if self.reference is not judged:
            comparison = compare(self.output, self.reference)
        self.got = self.output.astype(np.float64)
        valid = self.reference.valid
        self.valid = np.ones(self.shape, bool) if valid is None else valid
        self.is_subtle = comparison.lean is not None
        self.wrong = np.zeros(self.shape, bool) if comparison.wrong is None else comparison.wrong
        self.is_granted = False  # whether a first fault is taken for granted
        self.slack: Array | float = 0.0  # what is put down to a second, slight defect
        self._remembered: dict[Any, Any] = {}

    @cached_property
    def expected(self) -> Array:
        return self.reference.expected.astype(np.float64)

    @cached_property
    def reading(self) -> Reading:
        return Reading.of(self.trial)

    @cached_property
    def right(self) -> Prediction:
        return Prediction.of(self.reference)

    @cached_property
    def errors(self) -> Array:
        return distance(self.got, self.expected)

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(self.wrong))

    @cached_property
    def width(self) -> Array:
        """The size of an honest error, which is never 0."""
        low, high = self.right.ends
        stray = np.nan_to_num((high - low) / 2, posinf=0)
        if not self.is_float:
            return stray + 0.5
        return stray + spacing(
            np.abs(np.nan_to_num(self.got, posinf=0, neginf=0)), self.tensor.type
        )

    @cached_property
    def is_free(self) -> Array:
        """Where the output is finite and not clamped, so that its value says something."""
        low, high = self.right.limits
        margin = 0 if self.is_float else 0.5
        return self.valid & (low + margin < self.got) & (self.got < high - margin)

    @cached_property
    def typical(self) -> float:
        """The usual distance of a right value from the stored value of real 0."""
        sizes = np.abs(self.expected - self.tensor.zero_point)[self.valid]
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        return float(np.median(sizes)) if sizes.size else 0.0

    @cached_property
    def _slight(self) -> Array:
        """The largest error that is too small to come from reading or writing another element."""
        sizes = np.nan_to_num(np.abs(self.expected - self.tensor.zero_point), posinf=0)
        floor = 0 if self.is_float else 2 * (self.typical >= 8)
        return np.maximum(np.maximum(sizes, self.typical) / 32, floor)

    @cached_property
    def is_slight(self) -> bool:
        return bool((self.errors <= self._slight)[self.wrong].all())

    @property
    def is_one_step_off(self) -> bool:
        is_stepped = not self.is_float and self.tensor.type is not BOOL
        return is_stepped and bool((self.errors <= 1)[self.valid].all())

    @cached_property
    def around_wrong(self) -> Array:
        """The elements each of whose indices is that of some wrong one."""
        axes = set(range(len(self.shape)))
        hits = (self.wrong.any(tuple(axes - {axis}), keepdims=True) for axis in axes)
        return reduce(np.logical_and, hits, self.valid)

    def real(self, stored: float) -> float:
        return float(np.ravel((stored - self.tensor.zero_point) * self.tensor.step)[0])

    def stored(self, real: Array) -> Array:
        """Unrounded."""
        return real / self.tensor.step + self.tensor.zero_point

    def remembered(self, compute: Callable[["Observation"], T]) -> T:
        if compute not in self._remembered:
            self._remembered[compute] = compute(self)
        return self._remembered[compute]

    def _like(self, **arrays: Any) -> "Observation":
        other = copy(self)
        for name in ("errors", "count", "is_free", "typical", "is_slight", "around_wrong"):
            vars(other).pop(name, None)
        vars(other).update(arrays, _remembered={})
        return other

    def only(self, elements: Array) -> "Observation":
        return self._like(valid=self.valid & elements, wrong=self.wrong & elements)

    def leniently(self) -> "Observation":
        """With only the gross errors counted, for a kernel that also rounds badly."""
        if self.is_float:
            slack = np.minimum(self._slight, 256 * self.width) * (self.tensor.type.bits == 32)
        else:
            slack = np.maximum(self._slight, 1) * (self.tensor.type.quantized or self.typical >= 8)
        return self._like(wrong=self.wrong & (self.errors > 3 * slack), slack=slack)

    def assuming(self, right: Prediction, reading: Reading) -> "Observation":
        """As it looks if one fault is granted, so that what remains wrong is another's doing."""
        wrong = self.valid & ~right.admits(self.got)
        other = self._like(right=right, reading=reading, expected=right.value, wrong=wrong)
        other.is_granted, other.is_subtle = True, False
        return other


class Series:
    """Calls of one case, on different data. Hypotheses are fitted on some and scored on all."""

    def __init__(self, observations: Sequence[Observation], repeats: bool = False) -> None:
        """`repeats` also asks for hypotheses that this case's sizes make equal to likelier ones."""
        self.repeats = repeats
        self.all = sorted(observations, key=lambda observed: -observed.count)
        self.failing = [observed for observed in self.all if observed.count]

    @cached_property
    def fitted(self) -> list[Observation]:
        held_out = max(1, len(self.failing) // 3)
        return self.failing[:-held_out] or [_half_of(self.all[0])]

    @property
    def first(self) -> Observation:
        return self.fitted[0]

    @cached_property
    def is_slight(self) -> bool:
        return all(observed.is_slight for observed in self.failing)

    def gathered(self, values: Callable[[Observation], Array]) -> Array:
        """At the wrong elements of the calls that are fitted."""
        return np.concatenate([np.broadcast_to(values(o), o.shape)[o.wrong] for o in self.fitted])


def _half_of(observed: Observation) -> Observation:
    """With no second call to confirm on, a third of the wrong elements are held out."""
    if observed.count < 2 * _FEWEST_HELD_OUT:
        return observed
    kept = np.ones(observed.shape, bool)
    places = np.flatnonzero(observed.wrong)
    kept.flat[np.random.default_rng(0).permutation(places)[: len(places) // 3]] = False
    return observed.only(kept)


def under_auto(reference: Reference) -> Reference:
    """Under the bound of any honest rounding, for the same contract."""
    if reference.rule is AUTO:
        return reference
    rule = Rule(contract=reference.rule.contract._replace(rounding=None))
    same = reference.rule.is_auto and reference.rule.contract == rule.contract
    return reference if same else reference.under(rule)
