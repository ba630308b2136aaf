"""What an operator says about one output: its unrounded value and the size of an honest error."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from qvalidate.numerics.arrays import BLOCK_ELEMENTS, Array, Index, Shape, blocks
from qvalidate.numerics.dtypes import DType
from qvalidate.records.activation import Activation
from qvalidate.records.contract import Contract
from qvalidate.records.tensor import Operand

# Rounding twice, as fixed-point kernels do, strays up to this many steps from the exact value.
HONEST_STEPS = 0.75

_MOST_REMEMBERED = 1 << 23


class Drift(NamedTuple):
    """What a test of many errors together needs to know. Sizes are in real values."""

    size: Array | float  # the part of an honest error that may have one direction throughout
    by_row: bool = True  # whether a row's results share a rounding, such as a denominator's
    terms: Mapping[str, Array] = {}  # what single terms of a sum add to it, by name
    addend: Array | float = 0.0  # the part of a result that a wrong factor would not scale


@dataclass(slots=True)
class Exact:
    """The real result is activation(value × unit)."""

    value: Array
    # For an integer accumulator, `value` holds its counts and `unit` the real value of one.
    unit: Array | float = 1.0
    # How far an honest kernel may stray from value × unit, given the type in which it may sum.
    # The last rounding, to the output type, is not included.
    error: Callable[[DType], Array | float] | None = None
    # What that last rounding may cost an integer output; 0 demands the expected value. The default
    # is HONEST_STEPS for quantized types and 0 for plain ones.
    steps: Array | float | None = None
    activation: Activation | None = None  # its own error is added to `error`
    valid: Array | None = None  # a mask of the elements that are defined; all by default
    # Given the accumulator and the error. By default half of the error may have a direction.
    drift: Callable[[DType, Array], Drift] | None = None
    # The largest value in the accumulator. A result is undefined where that overflows a narrow one.
    peak: Callable[[], Array] | None = None
    # Whether a float result beyond the type's range may be its highest value in place of infinity.
    may_saturate: bool = True

    def only(self, places: Array) -> "Exact":
        """Just the elements at these flat indices."""

        def picked(values: Any) -> Any:
            if not isinstance(values, np.ndarray):
                return values
            if values.shape == self.value.shape:
                return values.take(places)
            if values.shape == self.value.shape[-1:]:
                return values.take(places % len(values))
            return np.broadcast_to(values, self.value.shape).flat[places]

        error = self.error
        return Exact(
            picked(self.value),
            picked(self.unit),
            error and (lambda accumulator: picked(error(accumulator))),
            picked(self.steps),
            self.activation,
        )

    @property
    def before_activation(self) -> Array:
        return np.multiply(self.value, self.unit, dtype=np.float64)

    @property
    def real(self) -> Array:
        before = self.before_activation
        return self.activation(before) if self.activation else before


@dataclass
class Blockwise:
    """An exact result that is computed a block at a time, to stay in cache and within memory."""

    evaluate: Callable[[Index], Exact]
    axes: int  # how many leading axes may be cut
    elements: int = BLOCK_ELEMENTS
    costly: bool = False  # whether remembering a block beats computing it again
    # The results of a kernel with this contract, one for each way of keeping it, the usual first.
    ways: "Callable[[Contract], Iterator[Blockwise]] | None" = field(default=None, kw_only=True)
    _remembered: dict[tuple[int, ...], Exact] = field(default_factory=dict, init=False)

    def under(self, contract: Contract) -> "Iterator[Blockwise]":
        changes = self.ways and (contract.dynamic or contract.operands or contract.algorithm)
        return self.ways(contract) if changes and self.ways else iter([self])

    def blocks(self, shape: Shape) -> list[Index]:
        return blocks(shape, self.axes, self.elements)

    def sample(self, shape: Shape) -> Iterator[Exact]:
        """A few blocks from all over the result; small ones, unless they will be used again."""
        whole = self.costly or math.prod(shape) <= self.elements
        indices = blocks(shape, self.axes, self.elements if whole else self.elements // 8)
        chosen = indices[len(indices) // 6 :: -(-len(indices) // 3)]
        return map(self.at if whole else self.evaluate, chosen)

    def at(self, index: Index) -> Exact:
        key = tuple(part.start for part in index)
        if (exact := self._remembered.get(key)) is None:
            exact = self.evaluate(index)
            room = len(self._remembered) * exact.value.size < _MOST_REMEMBERED
            if not index or (self.costly and room):
                self._remembered[key] = exact
        return exact


@dataclass(kw_only=True)
class Tabulated(Blockwise):
    """A result of so few possible inputs that each can be rounded once and then looked up."""

    table: Exact
    look_up: Callable[[Array], Array]  # from one entry per row of the table to the whole output
    rows: Callable[[Index, Array], Array]  # of the table, for these flat indices of a block


@dataclass(kw_only=True)
class Draft(Blockwise):
    """A result in float32. Each error, plus the value's own, is within the exact result's error.

    An error is infinite only where its value is.
    """

    # The exact values at some flat indices of the output, or None if that would take too long.
    exactly: Callable[[Array], Exact | None]
    values: Array | None = None  # all of them, if they are at hand and all are defined


class Copied(Blockwise):
    """A result that needs no rounding, because it is already in the output's encoding."""

    def __init__(self, operand: Operand, valid: Array | None = None) -> None:
        super().__init__(lambda at: Exact(operand.part(at).real, steps=0), operand.stored.ndim)
        self.stored = operand.stored
        self.valid = valid


Result = Exact | Blockwise


def in_blocks(result: Result) -> Blockwise:
    return Blockwise(lambda _: result, axes=0) if isinstance(result, Exact) else result


def propagated(function: Callable[[Array], Array], x: Array, error: Array | float) -> Array:
    """The largest change of function(x) when x is off by `error`.

    The local slope would not do: it is 0 just below a relu's corner.
    """
    y = function(x)
    return np.fmax(np.abs(function(x + error) - y), np.abs(function(x - error) - y))
