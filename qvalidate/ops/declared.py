"""A product's result for a kernel that quantizes or rounds its operands.

What such a kernel does to them is computed, not bounded: a bound on the noise of quantizing an
input would also hide a dropped block. docs/reference/low-bit.md explains each allowance.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from qvalidate.numerics.arrays import Array, Index, Shape, blocks
from qvalidate.numerics.dtypes import ALL_TYPES, F32, TF32, DType
from qvalidate.numerics.dynamic import requantized
from qvalidate.numerics.quantization import Quantization, block_shape, over_blocks, over_elements
from qvalidate.numerics.rounding import spacing, to_float
from qvalidate.ops.overflow import of_reals, unless_overflowing
from qvalidate.records.contract import Contract, Dynamic
from qvalidate.records.exact import Blockwise, Drift, Exact
from qvalidate.records.tensor import Operand, Operands, TensorInfo

Allowance = Callable[[Index], Array]  # an honest error in a block of the output, in real values
Lazy = Callable[[], Array | Operand]


class Sums(NamedTuple):
    """An operator's sums of products, which can be taken of other values than its inputs'."""

    of: Callable[[Operands], Blockwise]
    inputs: Operands
    second: str  # the name of what `input` is multiplied by
    axes: Shape  # those of `input` that are summed over

    @property
    def x(self) -> Operand:
        return self.inputs["input"]

    @property
    def weights(self) -> Operand:
        return self.inputs[self.second]

    def between(self, x: Lazy, weights: Lazy) -> Callable[[Index], Exact]:
        """With no bias. Nothing is computed until a bound is asked for."""
        sums = cache(
            lambda: self.of({"input": of_reals(_real(x())), self.second: _held(weights())})
        )
        return lambda at: sums().evaluate(at)

    def size(self, x: Lazy, weights: Lazy) -> Allowance:
        sums = self.between(x, weights)
        return lambda at: np.abs(sums(at).value)

    def norm(self, x: Lazy, weights: Lazy) -> Allowance:
        """The root of the sum of the squared products."""
        squares = self.size(lambda: _real(x()) ** 2, lambda: _each(np.square, _held(weights())))
        return lambda at: np.sqrt(squares(at))


def _real(values: Array | Operand) -> Array:
    return values.real if isinstance(values, Operand) else values


def _held(values: Array | Operand) -> Operand:
    return values if isinstance(values, Operand) else of_reals(values)


def _scaled(codes: Array, like: TensorInfo, scale: Array) -> Operand:
    """Weights that keep their scales apart, since decoding large ones whole is slow."""
    quantization = like.quantization and Quantization(scale, 0, like.quantization.block)
    return Operand(TensorInfo(like.shape, F32, quantization, like.axis), codes)


def _each(function: Callable[..., Array], operand: Operand) -> Operand:
    """A function that goes into a product, such as the magnitude, of each real value."""
    quantization = operand.tensor.quantization
    scale = function(quantization.scale if quantization else 1.0)
    return _scaled(function(operand.centred, dtype=np.float32), operand.tensor, scale)


def exact_product(sums: Sums, counted: bool) -> Blockwise:
    """`counted` says that a kernel sums integers, and so makes no error before it scales them."""
    result = unless_overflowing(sums.of, sums.inputs)
    if counted:
        return result
    result = widened(result, _offset_errors(sums))
    return replace(result, ways=partial(_ways, sums, result))


def _ways(sums: Sums, plain: Blockwise, contract: Contract) -> Iterator[Blockwise]:
    if dynamic := contract.dynamic:
        block = block_shape(dynamic.size, sums.x.tensor.shape, sums.axes)
        for middle, doubt in requantized(sums.x.real, dynamic.type, block, dynamic.scale_type):
            coarse = sums._replace(inputs={**sums.inputs, "input": of_reals(middle)})
            allowances = _offset_errors(coarse) + _dynamic_errors(coarse, doubt, dynamic, block)
            result = widened(_defined(coarse), allowances)
            yield _rounding_operands(coarse, result, contract)
    # Runtimes fall back on float arithmetic for some shapes, and that is no error.
    yield _rounding_operands(sums, plain, contract)


def _defined(sums: Sums) -> Blockwise:
    """No code stands for NaN or an infinity, so results that meet one are undefined."""
    result = unless_overflowing(sums.of, sums.inputs)
    return result if np.isfinite(sums.x.stored).all() else _only_finite(result, result.evaluate)


def _only_finite(result: Blockwise, witness: Callable[[Index], Exact]) -> Blockwise:
    def evaluate(at: Index) -> Exact:
        exact, finite = result.evaluate(at), np.isfinite(witness(at).value)
        return replace(exact, valid=finite if exact.valid is None else finite & exact.valid)

    return replace(result, evaluate=evaluate)


def widened(result: Blockwise, allowances: list[Allowance]) -> Blockwise:
    def evaluate(at: Index) -> Exact:
        exact = result.evaluate(at)
        own = exact.error or (lambda _: 0.0)
        extra = cache(lambda: sum(allowance(at) for allowance in allowances))

        def drift(accumulator: DType, error: Array) -> Drift:
            """Ties and truncated operands have a direction."""
            found = exact.drift(accumulator, error - extra()) if exact.drift else Drift(0.0)
            return found._replace(size=found.size + extra())

        def error(accumulator: DType) -> Array | float:
            return own(accumulator) + extra()

        if exact.activation and exact.activation.function == "sqrt":
            # An honest sum may lie on the other side of 0, where its root is NaN.
            has_sign = ~(np.abs(exact.before_activation) <= error(F32))
            exact = replace(
                exact, valid=has_sign if exact.valid is None else has_sign & exact.valid
            )
        return replace(exact, error=error, drift=drift)

    return replace(result, evaluate=evaluate, ways=None) if allowances else result


def _addends(tensor: TensorInfo) -> Operand:
    """The real value of stored 0. Kernels often shift symmetric codes to make them unsigned."""
    assert tensor.quantization
    shift = tensor.quantization.offset if np.any(tensor.offset) else -tensor.type.lowest
    ones = np.broadcast_to(np.float32(1), tensor.shape)
    return _scaled(ones, tensor, -tensor.quantization.scale * shift)


def _correction_error(sums: Sums, x: Lazy, weights: Lazy) -> Allowance:
    """A kernel may sum raw codes and an offset's correction apart, and then the two cancel."""
    correction = sums.between(x, weights)

    def allowance(at: Index) -> Array:
        error = correction(at).error
        return np.divide(error(F32) if error else 0, 8)  # without the room for Winograd

    return allowance


def _offset_errors(sums: Sums) -> list[Allowance]:
    x, w, errors = sums.x, sums.weights, []
    if w.tensor.type.quantized and not w.tensor.type.is_float:
        errors.append(_correction_error(sums, lambda: x, lambda: _addends(w.tensor)))
    if x.tensor.type.takes_offsets:
        errors.append(_correction_error(sums, lambda: _addends(x.tensor), lambda: w))
    return errors


def _dynamic_errors(sums: Sums, doubt: Array, dynamic: Dynamic, block: Shape) -> list[Allowance]:
    x, w, shape = sums.x.real, sums.weights, doubt.shape

    def by_block(reduce: np.ufunc, values: Array) -> Array:
        return np.broadcast_to(
            over_elements(over_blocks(reduce, values, block), shape, block), shape
        )

    errors = [sums.size(lambda: doubt, lambda: _each(np.abs, w))] if doubt.any() else []
    if dynamic.type.takes_offsets:
        errors.append(_correction_error(sums, lambda: by_block(np.minimum, x), lambda: w))
    if w.tensor.blocking and w.tensor.blocking.addend_type and dynamic.scale_type is not F32:
        # Each block's sum, by which its addend is multiplied, may be held like its scale.
        addends, u = partial(_addends, w.tensor), dynamic.scale_type.unit_roundoff
        shares = cache(lambda: by_block(np.add, x) / np.sqrt(by_block(np.add, np.ones(shape))))

        def coarsened() -> Array:
            """The sum comes from the unrounded scale, which a subnormal one misses by more."""
            scales = by_block(np.maximum, np.abs(x)) / dynamic.type.highest
            least = dynamic.scale_type.smallest_normal
            return x * np.where((scales > 0) & (scales < least), least / scales, 1)

        alike, random = sums.size(coarsened, addends), sums.norm(shares, addends)
        errors.append(lambda at: u * (2 * alike(at) + 4 * random(at)))
    return errors


def _rounding_operands(sums: Sums, result: Blockwise, contract: Contract) -> Blockwise:
    if not contract.operands:
        return result
    narrow, x, w = ALL_TYPES[contract.operands], sums.x, sums.weights
    of_x, of_w = (_rounding_errors(operand, narrow) for operand in (x, w))
    sides = [[sums.size(change.view, lambda: w) for change in of_x]]
    sides += [[sums.size(lambda: x, change.view) for change in of_w]]
    allowances: list[Allowance] = [partial(_largest, side) for side in sides if side]
    if allowances:
        # Room for a kernel that rounds in several steps, or only in some of its tiles.
        norm = sums.norm(lambda: x, lambda: w)
        allowances.append(lambda at: 3 * narrow.unit_roundoff * norm(at))
    if not all(np.isfinite(change).all() for change in (*of_x, *of_w)):  # some overflow the type
        changes = (
            sum(side, np.zeros(operand.stored.shape)) for side, operand in ((of_x, x), (of_w, w))
        )
        result = _only_finite(result, sums.between(*(change.view for change in changes)))
    return widened(result, allowances)


def _largest(allowances: list[Allowance], at: Index) -> Array:
    return np.maximum.reduce([allowance(at) for allowance in allowances])


def _rounding_errors(operand: Operand, narrow: DType) -> list[Array]:
    """What each way of narrowing adds to the operand's values, if anything."""
    changes = np.zeros((3, *operand.stored.shape), np.float32)
    for at in blocks(operand.stored.shape):
        part = operand.part(at)
        real = np.nan_to_num(part.real, posinf=0, neginf=0)
        changes[0][at] = to_float(real, narrow).astype(np.float64) - real
        if narrow is TF32:  # tensor cores just ignore the low bits
            changes[1][at] = -np.fmod(real, spacing(real, narrow))
        if part.tensor.quantization:
            scale = np.atleast_1d(part.tensor.step)
            slip = to_float(scale, narrow).astype(np.float64) - scale
            changes[2][at] = np.nan_to_num(part.centred) * slip
    return [change for change in changes if change.any()]
