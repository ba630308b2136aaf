"""One output's expected values, and the bound that `auto` puts around the exact ones."""

import math
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from operator import attrgetter
from time import perf_counter
from typing import NamedTuple

import numpy as np

from qvalidate.numerics.arrays import Array, Index, quietly
from qvalidate.numerics.dtypes import ALL_TYPES, F16, F32, DType
from qvalidate.numerics.requantize import RULES, TFLITE, Rounding, requantize
from qvalidate.numerics.rounding import spacing
from qvalidate.numerics.threads import spread
from qvalidate.records.exact import (
    HONEST_STEPS,
    Blockwise,
    Copied,
    Exact,
    Tabulated,
    propagated,
)
from qvalidate.records.tensor import TensorInfo
from qvalidate.records.tolerance import Rule


class Bound(NamedTuple):
    """Under `auto`, an element passes within `allowed` of `centre`. All are in stored values."""

    exact: Array  # unrounded, but clamped to the type
    centre: Array
    allowed: Array | float


_FEW = 2048  # elements
_arithmetic = attrgetter("rounding", "dynamic", "operands", "algorithm")


def _expectation(rule: Rule) -> object:
    """What in a rule decides the expected values, and which of them are defined."""
    return _arithmetic(rule.contract), rule.contract.accumulator == F16.name


class Reference:
    """A block's bound is computed only if it is asked for. With a draft, so are the values."""

    @quietly
    def __init__(
        self,
        result: Blockwise,
        tensor: TensorInfo,
        rule: Rule,
        way: Blockwise | None = None,
        emulate: Callable[[Rounding], Array] | None = None,
        draft: "Reference | None" = None,
    ) -> None:
        """`way` is one of the ways in which the rule's contract can be kept; the usual if None.

        `emulate` gives the stored values under a `rounding` that names a runtime.
        """
        start = perf_counter()
        self._plain, self.tensor, self.rule = result, tensor, rule
        self.result = way or next(result.under(rule.contract))
        self._last: tuple[Index, Bound] | None = None
        self._of_table: Bound | None = None
        self._emulate, self.draft, self.seconds = emulate, draft, perf_counter() - start
        self._solution = None if draft else self._solved()

    @property
    def expected(self) -> Array:
        return (self._solution or self._solved())[0]

    @expected.setter
    def expected(self, values: Array) -> None:
        self._solution, self.draft = (values, self.valid), None

    @property
    def valid(self) -> Array | None:
        return (self._solution or self._solved())[1]

    @quietly
    def _solved(self) -> tuple[Array, Array | None]:
        start = perf_counter()
        expected, valid = self._expected_and_valid()
        if self._emulate and (rounding := self.rule.contract.rounding) in TFLITE:
            expected = self._emulate(rounding)
        self._solution = expected, valid
        self.seconds += perf_counter() - start
        return expected, valid

    @property
    def quickest(self) -> "Reference":
        """For whoever needs only about the expected values."""
        return self.draft or self

    @property
    def compared(self) -> int:
        valid = self.quickest.valid
        return self.tensor.size if valid is None else int(np.count_nonzero(valid))

    @property
    def accumulator(self) -> DType:
        return ALL_TYPES[self.rule.contract.accumulator or "f32"]

    @property
    def allows_error(self) -> bool:
        """Whether `auto` allows more than the last rounding."""
        if isinstance(self.result, Copied):
            return False
        exact = self.result.at(self.block_at_hand())
        return bool(exact.error or (exact.activation and not exact.activation.bounds))

    def block_at_hand(self) -> Index:
        """The one whose bound is known already, if there is any."""
        return self._last[0] if self._last else next(self.blocks())

    def under(self, rule: Rule) -> "Reference":
        """This reference under another rule. Only some contracts change what is expected."""
        if _expectation(rule) != _expectation(self.rule):
            return Reference(self._plain, self.tensor, rule, emulate=self._emulate)
        other = copy(self)
        other.rule, other._last, other._of_table = rule, None, None
        other.draft = self.draft if rule == self.rule else None
        return other

    @quietly
    def nearest_to(self, got: Array) -> "Reference":
        """For the way of keeping the contract that a kernel's output, as a whole, is closest to."""
        if not self.rule.contract.dynamic or (misses := self._misses(got)) == 0:
            return self
        ways = self._plain.under(self.rule.contract)
        others = (Reference(self._plain, self.tensor, self.rule, way) for way in ways)
        nearest = min(others, key=lambda other: other._misses(got))
        return nearest if nearest._misses(got) < misses else self

    def _misses(self, got: Array) -> int:
        def within(at: Index) -> Array:
            _, centre, allowed = self.bound(at)
            return ~(np.abs(got[at].astype(np.float64) - centre) > allowed)

        return got.size - sum(int(np.count_nonzero(within(at))) for at in self.blocks())

    def blocks(self) -> Iterator[Index]:
        return iter(self.result.blocks(self.tensor.shape))

    def _expected_and_valid(self) -> tuple[Array, Array | None]:
        result = self.result
        if isinstance(result, Copied):
            return result.stored, result.valid
        if isinstance(result, Tabulated):
            table, defined = self._rounded(result.table, self.tensor)
            return result.look_up(table), None if defined is None else result.look_up(defined)
        expected, valid = np.empty(self.tensor.shape, self.tensor.dtype), None
        indices = list(self.blocks())
        rounded = spread(lambda at: self._rounded(result.at(at), self.tensor.part(at)), indices)
        for at, (values, defined) in zip(indices, rounded, strict=True):
            expected[at] = values
            if defined is not None:
                valid = np.ones(self.tensor.shape, bool) if valid is None else valid
                valid[at] = defined
        return expected, valid

    def _rounded(self, exact: Exact, tensor: TensorInfo) -> tuple[Array, Array | None]:
        """The stored values, and which of them are defined."""
        dtype = tensor.type
        if dtype.is_float:
            return tensor.encode(exact.real), self._defined(exact)
        bounds = exact.activation.bounds if exact.activation else None
        values, unit = exact.value, exact.unit
        if exact.activation and not bounds:
            values, unit = exact.real, 1.0
        if (rounding := self.rule.contract.rounding) in RULES:
            steps = requantize(values, unit, tensor.step, rounding) + tensor.zero_point
            codes = steps.clip(dtype.lowest, dtype.highest).astype(dtype.storage)
        else:
            codes = tensor.encode(values, unit)
        if bounds:  # rounding keeps the order of values, so a clamp may come after it
            codes = codes.clip(*tensor.encode(np.array(bounds)))
        if values.dtype.kind != "f" or not math.isnan(values.max()):
            return codes, exact.valid
        # No integer stands for NaN, so any answer will do there.
        return codes, ~np.isnan(values) & (True if exact.valid is None else exact.valid)

    def _defined(self, exact: Exact) -> Array | None:
        """Sums that are declared to be in f16 may overflow where the result does not."""
        if self.accumulator is not F16 or not exact.peak:
            return exact.valid
        if not (overflows := exact.peak() > F16.highest / 2).any():
            return exact.valid
        fits = np.broadcast_to(~overflows, exact.value.shape)
        return fits if exact.valid is None else fits & exact.valid

    @quietly
    def bound(self, at: Index) -> Bound:
        if self._last and self._last[0] == at:
            return self._last[1]
        start = perf_counter()
        self._last = at, self._bound(at)
        self.seconds += perf_counter() - start
        return self._last[1]

    def with_bounds(self, indices: Sequence[Index]) -> Iterator[Index]:
        """Each block once its bound is at hand. Other cores work on the next ones meanwhile."""
        start = perf_counter()
        for at, bound in zip(indices, spread(self._bound, indices), strict=True):
            self._last = at, bound
            self.seconds += perf_counter() - start
            yield at
            start = perf_counter()

    def _bound(self, at: Index) -> Bound:
        exact, tensor = self.result.at(at), self.tensor.part(at)
        if tensor.type.is_float:
            return self._float_bound(exact, tensor)
        bound = self._step_bound(exact, tensor)
        if np.count_nonzero(bound.allowed):
            return bound
        return bound._replace(centre=self.expected[at].astype(np.float64))

    def step_bound(self, at: Index, places: Array) -> Bound:
        """The bound of an integer output with one scale, at a few flat indices of a block."""
        start, result = perf_counter(), self.result
        if self.tensor.size <= _FEW:  # all cost no more, and are at hand if the case then fails
            exact, centre, allowed = self.bound(at)
            some = allowed.take(places) if isinstance(allowed, np.ndarray) else allowed
            return Bound(exact.take(places), centre.take(places), some)
        if isinstance(result, Tabulated):
            self._of_table = self._of_table or self._step_bound(result.table, self.tensor)
            rows = result.rows(at, places)
            exact, centre, allowed = self._of_table
            bound = Bound(exact[rows], centre[rows], np.broadcast_to(allowed, exact.shape)[rows])
        else:
            bound = self._step_bound(result.at(at).only(places), self.tensor)
        self.seconds += perf_counter() - start
        return bound

    def _error(self, exact: Exact, real: Array) -> Array | float:
        """How far an honest kernel may stray from the real result, before its last rounding."""
        if not (exact.error or exact.activation):
            return 0.0
        error = exact.error(self.accumulator) if exact.error else 0.0
        if exact.activation:
            before = exact.before_activation
            if exact.error:
                error = propagated(exact.activation, before, error)
            error = error + exact.activation.error(before, real, self.tensor.type)
        # An infinite bound would pass anything.
        return error if math.isfinite(np.max(error)) else np.where(np.isfinite(error), error, 0.0)

    def _float_bound(self, exact: Exact, tensor: TensorInfo) -> Bound:
        real = exact.real
        error = self._error(exact, real)
        if tensor.quantization:
            real, error = real / tensor.step, error / np.abs(tensor.step)
        # Just below the value, since the gap under a power of two is half the gap above it.
        largest = (np.abs(real) + error) * (1 - 2.0**-50)
        return Bound(real, real, error + spacing(largest, self.tensor.type) / 2)

    def _step_bound(self, exact: Exact, tensor: TensorInfo) -> Bound:
        dtype, offset, clamped = tensor.type, tensor.zero_point, tensor.unrounded
        real = exact.real
        value = clamped(real)
        steps = HONEST_STEPS * dtype.quantized if exact.steps is None else exact.steps
        if self.rule.contract.rounding or not np.count_nonzero(steps):
            return Bound(value, value, 0.0)
        # Every term shrinks with the clamp, or a huge result would excuse its own overflow.
        allowed = steps + 4 * F32.unit_roundoff * (1 + np.abs(value - offset))
        if np.count_nonzero(error := self._error(exact, real)):
            allowed += propagated(clamped, real, error)
        return Bound(value, value, allowed)
