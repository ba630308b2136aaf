"""Resampling images to another size."""

import math
from typing import Literal

import numpy as np

from qvalidate.numerics.arrays import Array, Index
from qvalidate.numerics.dtypes import F32
from qvalidate.ops.movement import Movement, moved
from qvalidate.records.activation import evaluation_error
from qvalidate.records.exact import HONEST_STEPS, Blockwise, Exact, Result
from qvalidate.records.operator import Shapes
from qvalidate.records.params import Pair
from qvalidate.records.tensor import Operand, Operands, TensorInfo, Tensors


class Resize(Movement):
    """Resamples [N, H, W, C] to `size`, repeating the edge pixels and without antialiasing."""

    name = "resize"
    ranks = range(4, 5)

    size: Pair
    mode: Literal["bilinear", "nearest"] = "bilinear"
    coordinates: Literal["half_pixel", "align_corners", "asymmetric"] = "half_pixel"

    def shapes(self, given: Shapes) -> Shapes:
        n, _, _, c = given["input"]
        return {"input": given["input"], "output": (n, *self.size, c)}

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        x, output = inputs["input"], tensors["output"]
        axes = list(zip(x.stored.shape[1:3], self.size, strict=True))
        if self.mode == "bilinear":
            return _interpolated(x, output, *(self._positions(*sizes) for sizes in axes))
        (rows, sure_rows), (columns, sure_columns) = (self._nearest(*sizes) for sizes in axes)
        sure = np.outer(sure_rows, sure_columns)[..., np.newaxis]
        valid = None if sure.all() else np.broadcast_to(sure, output.shape)
        return moved(x.holding(x.stored.take(rows, 1).take(columns, 2)), output, valid)

    def _grid(self, old: int, new: int) -> tuple[Array, int, int]:
        """Each output pixel's place, and the two lengths whose ratio takes it to the input."""
        places = np.arange(new) + (self.coordinates == "half_pixel") / 2
        aligned = self.coordinates == "align_corners"
        return places, old - aligned, max(new - aligned, 1)

    def _nearest(self, old: int, new: int) -> tuple[Array, Array]:
        """Each output pixel's source, and whether every way to apply a rounded ratio agrees."""
        places, source, target = self._grid(old, new)

        def index(position: Array) -> Array:
            whole = np.floor(
                position.astype(np.float64) + (self.coordinates == "align_corners") / 2
            )
            return whole.clip(0, old - 1).astype(np.int64)

        exact, sure = index(places * source / target), np.ones(new, bool)
        for precision in ("f4", "f8"):
            at, lengths = places.astype(precision), np.array([source, target], precision)
            ratio, zoom = lengths / lengths[::-1]
            for position in (at * ratio, at / zoom, at * (1 / zoom)):
                sure &= index(position) == exact
        return exact, sure

    def _positions(self, old: int, new: int) -> Array:
        """For each output pixel, [where it lies in the input, how far float32 may miss that]."""
        places, source, target = self._grid(old, new)
        positions = places * source / target
        is_dyadic = math.frexp(source / target)[0] == 0.5
        noise = positions * (0 if is_dyadic else 4 * F32.unit_roundoff)
        return np.stack([(positions - places[0]).clip(0, old - 1), noise], axis=-1)


def _blended(values: Array, positions: Array, axis: int) -> Array:
    before = positions[:, 0].astype(np.int64)
    weights = (positions[:, 0] - before).reshape(-1, *[1] * (3 - axis))
    first, second = values.take(before, axis), values.take(before + 1, axis, mode="clip")
    return first + (second - first) * weights


def _largest_tap(magnitudes: Array, positions: Array, axis: int) -> Array:
    """Among all the pixels that a kernel may blend, given the noise in its positions."""
    position, noise = positions.T
    taps = (position - noise, position, position + 1, position + 1 + noise)
    return np.maximum.reduce([magnitudes.take(t.astype(np.int64), axis, mode="clip") for t in taps])


def _interpolated(x: Operand, output: TensorInfo, all_rows: Array, columns: Array) -> Blockwise:
    def evaluate(at: Index) -> Exact:
        batches, wanted = (*at, slice(None), slice(None))[:2]
        rows = all_rows[wanted]
        top = max(int(rows[0, 0]) - 1, 0)
        real = x.part((batches, slice(top, int(rows[-1, 0]) + 3))).real
        rows = rows - (top, 0)

        def largest() -> Array:
            return _largest_tap(_largest_tap(np.abs(real), rows, 1), columns, 2)

        def error(_: object) -> Array:
            # Neighbours differ by at most twice the largest of them.
            noise = 2 * np.add.outer(rows[:, 1], columns[:, 1])[..., np.newaxis]
            relative = noise + evaluation_error(np.ones(1), output.type, roundoffs=8)
            return relative * largest() + F32.smallest_normal

        # Beside an infinite or huge pixel, the result depends on the form of the blend.
        limit = F32.highest / 2
        valid = None if np.abs(real).max() < limit else largest() < limit
        value = _blended(_blended(real, rows, 1), columns, 2)
        return Exact(value, error=error, steps=HONEST_STEPS, valid=valid)

    return Blockwise(evaluate, axes=2)
