"""A wrong result, laid out for comparison with replays."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from qvalidate.judge.compare import compare
from qvalidate.judge.judgement import Judgement
from qvalidate.judge.reference import Reference
from qvalidate.kernels.fault import tail
from qvalidate.kernels.stages import VECTOR_WIDTHS
from qvalidate.numerics.arrays import Array, Shape
from qvalidate.records.exact import Copied
from qvalidate.records.tolerance import Rule

# From this much work, in passes over one element, a replay costs more than its overhead.
_LARGE = 100_000
_FEWEST_MIRRORED = 8


class Observation:
    """Its arrays are flat: the valid elements of each output in turn, in stored values.

    An element is `wrong` if it is outside the honest bound, whatever tolerance is in force.
    """

    def __init__(self, judgement: Judgement) -> None:
        trial, comparisons = judgement.trial, judgement.comparisons
        assert judgement.answer
        case, references, outputs = trial.case, trial.references, judgement.answer.outputs
        self.spec, self.case, self.outputs = trial.spec, case, outputs
        self.inputs, self.comparisons = trial.stored_inputs, comparisons
        self.references = {name: under_auto(r) for name, r in references.items()}
        self.masks = {}
        self.steps = 0.0  # that honest rounding may cost an integer output, where it is most wrong
        for name, reference in self.references.items():
            judged = reference is references[name]
            honest = comparisons[name] if judged else compare(outputs[name], reference)
            wrong = honest.wrong
            self.masks[name] = np.zeros(outputs[name].shape, bool) if wrong is None else wrong
            self.steps = max([self.steps, *(element.allowed for element in honest.worst)])
        # Where there are several outputs, the first that is wrong speaks for all.
        self.name = next((n for n, mask in self.masks.items() if mask.any()), case.op.outputs[0])
        self.tensor, self.output = case.tensors[self.name], outputs[self.name]
        self.is_float = self.tensor.type.is_float
        self.wrong = self.flat(self.masks)
        self.got = self.numbers(outputs)
        self.expected = self.numbers({name: r.expected for name, r in self.references.items()})
        self.errors = self.distance(self.expected)

    def flat(self, outputs: Mapping[str, Array]) -> Array:
        parts = [
            outputs[name].ravel() if reference.valid is None else outputs[name][reference.valid]
            for name, reference in self.references.items()
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def numbers(self, outputs: Mapping[str, Array]) -> Array:
        # float32 holds every narrower type, and halves the memory of a large case.
        narrow = all(values.itemsize < 4 for values in outputs.values()) and not self.is_float
        return self.flat(outputs).astype(np.float32 if narrow else np.float64)

    def distance(self, values: Array) -> Array:
        return distance(self.got, values) if self.is_float else np.abs(self.got - values)

    @cached_property
    def is_large(self) -> bool:
        return self.spec.work > _LARGE

    @property
    def is_copy(self) -> bool:
        """Whether the operator only moves values, and so rounds nothing."""
        return isinstance(self.references[self.name].result, Copied)

    @cached_property
    def allowed(self) -> Array:
        """The honest bound of each element."""
        return self.flat({name: allowed(r) for name, r in self.references.items()})

    @cached_property
    def at_limits(self) -> Array:
        """Where the result is, or may be, clamped."""
        return self.is_extreme(self.expected)

    def is_extreme(self, values: Array) -> Array:
        low, high = self._limits
        return (values <= low) | (values >= high)

    @cached_property
    def _limits(self) -> tuple[float, float]:
        reach = 0 if self.is_float else self.tensor.type.bits // 8
        low, high = float(np.fmin.reduce(self.expected)), float(np.fmax.reduce(self.expected))
        return low + reach, high - reach

    @cached_property
    def largest(self) -> float:
        return float(self.errors.max())

    @cached_property
    def only_at_limits(self) -> bool:
        return bool(self.is_extreme(self.expected[self.wrong]).all())

    @cached_property
    def mirror(self) -> int | None:
        """The axis, if any, along which the output is the expected one reversed."""
        if np.count_nonzero(self.wrong) < _FEWEST_MIRRORED or len(self.outputs) > 1:
            return None
        expected = self.references[self.name].expected
        for axis in range(expected.ndim):
            mirrored = self.numbers({self.name: np.flip(expected, axis)})
            if self.distance(mirrored).sum() < self.errors.sum() / 16 < np.inf:
                return axis
        return None

    def tails(self) -> Iterator[tuple[str, Array]]:
        """The vector tails that hold every wrong element, each with its description."""
        wrong = self.masks[self.name]
        for along, axis in self._innermost(wrong.ndim):
            others = tuple(a for a in range(wrong.ndim) if a != axis)
            hit: Any = wrong.ravel() if axis is None else np.logical_or.reduce(wrong, others)
            first, length = int(hit.argmax()), len(hit)
            sizes = dict.fromkeys(length % lanes for lanes in VECTOR_WIDTHS if lanes < length)
            for size in (size for size in sizes if first >= length - size):
                lanes = next(v for v in VECTOR_WIDTHS if length % v == size)
                masks = {n: _tail_along(y.shape, axis, lanes) for n, y in self.outputs.items()}
                if (mask := self.flat(masks))[self.wrong].all():
                    yield f"the last {size} of {along} {length:,}", mask

    def _innermost(self, rank: int) -> Iterator[tuple[str, int | None]]:
        """The axes along which a kernel's loop may run; None stands for the flattened tensor."""
        yield "each row of", rank - 1
        if rank == 4 and self.spec.layout == "nchw":
            yield "each image row of", 2
        if rank > 1:
            yield "all", None


@lru_cache(maxsize=8)
def _tail_along(shape: Shape, axis: int | None, lanes: int) -> Array:
    if axis is None:
        return tail((int(np.prod(shape)),), lanes).reshape(shape)
    axis = min(axis, len(shape) - 1)
    mask = tail(shape[: axis + 1], lanes).reshape(-1, *[1] * (len(shape) - axis - 1))
    return np.broadcast_to(mask, shape).copy()


def distance(a: Array, b: Array) -> Array:
    """Infinite where only one is NaN, and 0 where both are."""
    gap = np.abs(a - b)
    if np.isfinite(gap.max()):
        return gap
    alike = (a == b) | (np.isnan(a) & np.isnan(b))
    return np.where(alike, 0, np.where(np.isnan(gap), np.inf, gap))


def under_auto(reference: Reference, **changes: Any) -> Reference:
    """Under the bound of any honest rounding, for the same contract but for `changes`."""
    rule = Rule(contract=reference.rule.contract._replace(rounding=None, **changes))
    same = reference.rule.is_auto and reference.rule.contract == rule.contract
    return reference if same else reference.under(rule)


def allowed(reference: Reference) -> Array:
    bounds = np.empty(reference.tensor.shape)
    for at in reference.blocks():
        bounds[at] = reference.bound(at).allowed
    return np.where(np.isfinite(bounds), bounds, 0)
