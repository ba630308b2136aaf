"""What all operators share that compute each output from one element of each input."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from qvalidate.numerics.arrays import Array, bits, blocks
from qvalidate.ops.elementwise_draft import Formula, elementwise_draft
from qvalidate.records.activation import LeastError
from qvalidate.records.errors import CaseError
from qvalidate.records.exact import Blockwise, Draft, Exact, Result, Tabulated
from qvalidate.records.operator import Operator, Shapes
from qvalidate.records.tensor import Operand, Operands, TensorInfo, Tensors


class Elementwise(Operator):
    operands: ClassVar[tuple[str, ...]] = ("input",)
    least_error: ClassVar[LeastError | None] = None  # with it, large float32 cases get a draft
    broadcasts = True

    def compute(self, operands: Sequence[Operand], output: TensorInfo) -> Exact:
        """The result for operands of one shape, in the order of `operands`."""
        raise NotImplementedError

    def shapes(self, given: Shapes) -> Shapes:
        shapes = {name: given.get(name, given["input"]) for name in self.operands}
        distinct = set(shapes.values())
        try:
            output = np.broadcast_shapes(*distinct) if len(distinct) > 1 else given["input"]
        except ValueError:
            listed = " and ".join(str(list(shape)) for shape in shapes.values())
            raise CaseError(f"shapes {listed} do not broadcast") from None
        return {**shapes, "output": output}

    def exact(self, inputs: Operands, tensors: Tensors) -> Result:
        return mapped(self.compute, [inputs[name] for name in self.operands], tensors["output"])

    def draft(self, inputs: Operands, tensors: Tensors) -> Draft | None:
        if self.least_error is None:
            return None
        operands = [inputs[name] for name in self.operands]
        return elementwise_draft(self.compute, operands, tensors["output"], self.least_error)


def mapped(formula: Formula, operands: Sequence[Operand], output: TensorInfo) -> Blockwise:
    """Apply an elementwise formula: through a table where the inputs have 16 bits between them."""
    spread = [
        x if x.stored.shape == output.shape else x.holding(np.broadcast_to(x.stored, output.shape))
        for x in operands
    ]
    result = Blockwise(
        lambda at: formula([x.part(at) for x in spread], output.part(at)), len(output.shape)
    )
    uniform = output.is_uniform and all(x.tensor.is_uniform for x in operands)
    key_bits = sum(8 * x.stored.itemsize for x in operands)
    if not uniform or key_bits > 16 or output.size < max(3 << key_bits, result.elements):
        return result
    keys = np.arange(1 << key_bits, dtype=f"u{key_bits // 8}")
    columns = keys.view(f"u{operands[0].stored.itemsize}").reshape(len(keys), -1).T
    every_input = [
        x.holding(column.copy().view(x.stored.dtype))
        for x, column in zip(operands, columns, strict=True)
    ]
    codes = [bits(x.stored) for x in spread]
    return Tabulated(
        result.evaluate,
        result.axes,
        table=formula(every_input, output),
        look_up=lambda table: _look_up(table, codes),
        rows=lambda at, places: _keys([each[at].flat[places] for each in codes]),
    )


def _keys(codes: Sequence[Array]) -> Array:
    return codes[0] if len(codes) == 1 else np.left_shift(codes[1], 8, dtype=np.uint16) | codes[0]


def _look_up(table: Array, codes: Sequence[Array]) -> Array:
    if table.nbytes == 256 and codes[0].size % 2 == 0:
        # A table of all pairs of bytes is small beside such an input, and halves the look-ups.
        pairs = (bits(table).astype(np.uint16)[:, np.newaxis] << 8 | bits(table)).ravel()
        found = _look_up(pairs, [codes[0].ravel().view(np.uint16)])
        return found.view(table.dtype).reshape(codes[0].shape)
    found = np.empty(codes[0].shape, table.dtype)
    for at in blocks(found.shape):
        table.take(_keys([each[at] for each in codes]), out=found[at], mode="wrap")
    return found
