"""Running sums."""

import numpy as np

from qvalidate.numerics.arrays import Array, Index
from qvalidate.numerics.dtypes import FLOATS, QUANTIZED, S32, DType, DTypes
from qvalidate.ops.bounds import sum_error
from qvalidate.ops.overflow import finite_sizes, within_float32
from qvalidate.ops.rows import checked_axis
from qvalidate.ops.unary import if_it_fits
from qvalidate.records.exact import Blockwise, Exact, Result
from qvalidate.records.operator import Domain, Operator, Shapes
from qvalidate.records.params import Axis
from qvalidate.records.tensor import Operands, Tensors


class Cumsum(Operator):
    """The running sum along `axis`; `exclusive` leaves each element out of its own sum."""

    name = "cumsum"
    input_types = (*QUANTIZED, *FLOATS, S32)

    axis: Axis = -1
    exclusive: bool = False
    reverse: bool = False

    def shapes(self, given: Shapes) -> Shapes:
        checked_axis(self.axis, given["input"])
        return super().shapes(given)

    def _running(self, terms: Array, combine: np.ufunc = np.add, exclusive: bool = False) -> Array:
        direction = slice(None, None, -1 if self.reverse else 1)
        rows = terms.swapaxes(self.axis, -1)[..., direction]
        if exclusive:
            rows = np.concatenate([np.zeros_like(rows[..., :1]), rows[..., :-1]], -1)
        return combine.accumulate(rows, -1)[..., direction].swapaxes(self.axis, -1)

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        source, output = inputs["input"], tensors["output"]
        length = output.shape[self.axis]

        def evaluate(at: Index) -> Exact:
            x = source.part(at).real
            y = self._running(x, exclusive=self.exclusive)
            if output.type is S32:
                return if_it_fits(y, S32)

            def error(accumulator: DType) -> Array:
                # A sum keeps the error of the largest one before it. An exclusive sum may be the
                # inclusive one less its element.
                largest = self._running(finite_sizes(self._running(x)), np.maximum)
                squares = self._running(finite_sizes(x) ** 2)
                share = self._running(np.ones_like(x)) / length
                return sum_error(largest, squares, length, accumulator) * np.sqrt(share)

            valid = within_float32(self._running(finite_sizes(x)), y.shape)
            return Exact(y, error=error, valid=valid)

        return Blockwise(evaluate, self.axis % len(output.shape))

    def type_choices(self, name: str, input_type: DType) -> DTypes:
        return (S32,) if input_type is S32 else super().type_choices(name, input_type)

    def domain(self, name: str, tensors: Tensors, drawn: Operands) -> Domain:
        reach = max(1, int(S32.highest) // tensors["input"].shape[self.axis])
        return Domain(integers=(-reach, reach), balanced=True, summed=(self.axis,))

    def work(self, tensors: Tensors) -> float:
        return 4 * super().work(tensors)
