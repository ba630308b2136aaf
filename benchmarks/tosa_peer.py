"""The benchmark's layers as graphs for the TOSA reference model."""

import numpy as np
from tosa_tools import tosa_reference_model
from tosa_tools import tosa_serializer as ts

from qvalidate.numerics.requantize import fixed_point

TYPES = {"int8": ts.DType.INT8, "int32": ts.DType.INT32}
ADD_HEADROOM = 2**20


class Graph:
    def __init__(self):
        self.serializer, self.feeds = ts.TosaSerializer(), []
        self.block = self.serializer.currRegion.currBasicBlock

    def input(self, array):
        tensor = self.serializer.addIntermediate(array.shape, TYPES[array.dtype.name])
        self.serializer.addInputTensor(tensor)
        self.feeds.append(np.ascontiguousarray(array))
        return tensor

    def constant(self, values, dtype="int8"):
        array = np.atleast_1d(values).astype(dtype)
        return self.serializer.addConst(array.shape, TYPES[dtype], array)

    def add(self, op, inputs, shape, dtype, *attributes):
        attribute = ts.TosaSerializerAttribute()
        attribute.setAttribute(op, *attributes)
        result = self.serializer.addIntermediate(shape, TYPES[dtype])
        self.serializer.addOperator(op, [x.name for x in inputs], [result.name], attribute)
        return result

    def rescale(self, x, shape, multiplier, source, result):
        """`source` and `result` are (offset, type)."""
        mantissa, exponent = fixed_point(multiplier)
        constants = [(mantissa, "int32"), (31 - exponent, "int8"), source, result]
        inputs = [x, *(self.constant(*constant) for constant in constants)]
        options = True, ts.RoundingMode.SINGLE_ROUND, mantissa.size > 1, False, False
        return self.add(ts.Op.RESCALE, inputs, shape, result[1], *options)


def products(graph, op, inputs, y):
    x, w, bias = inputs.values()
    values, weights, shape, kind = x.stored, w.stored, y.shape, ts.Op.CONV2D
    if op.name == "fully_connected":
        values, weights = values[:, None, None], weights[:, None, None]
        shape, geometry = (y.shape[0], 1, 1, y.shape[1]), ((0,) * 4, (1, 1), (1, 1))
    else:
        geometry = op.padding, op.stride, op.dilation
    if op.name == "depthwise_conv2d":
        kind, weights = ts.Op.DEPTHWISE_CONV2D, weights[..., None]
    operands = [*map(graph.input, (values, weights, bias.stored))]
    operands += [graph.constant(x.tensor.offset), graph.constant(0)]
    acc = graph.add(kind, operands, shape, "int32", *geometry, False, ts.DType.INT32)
    multiplier = x.tensor.scale * np.array(w.tensor.scale) / y.scale
    return graph.rescale(acc, shape, multiplier, (0, "int32"), (y.offset, "int8"))


def pool2d(graph, op, inputs, y):
    operands = [graph.input(inputs["input"].stored), *(graph.constant(y.offset) for _ in "io")]
    geometry = op.kernel, op.stride, op.padding
    return graph.add(ts.Op.AVG_POOL2D, operands, y.shape, "int8", *geometry, ts.DType.INT32)


def add(graph, op, inputs, y):
    unit = max(x.tensor.scale for x in inputs.values()) / ADD_HEADROOM
    wide = [
        graph.rescale(
            graph.input(values), y.shape, x.scale / unit, (x.offset, "int8"), (0, "int32")
        )
        for x, values in inputs.values()
    ]
    total = graph.add(ts.Op.ADD, wide, y.shape, "int32")
    return graph.rescale(total, y.shape, unit / y.scale, (0, "int32"), (y.offset, "int8"))


def activation(graph, op, inputs, y):
    """A table is TOSA's quickest way to any 8-bit activation."""
    x, values = inputs["input"]
    table = np.rint(op((np.arange(-128, 128) - x.offset) * x.scale) / y.scale) + y.offset
    operands = [graph.input(values), graph.constant(table.clip(-128, 127))]
    return graph.add(ts.Op.TABLE, operands, y.shape, "int8")


def pad(graph, op, inputs, y):
    widths = np.ravel(op.paddings).astype(np.int64)
    sides = graph.serializer.addConst([len(widths)], ts.DType.SHAPE, widths)
    operands = [graph.input(inputs["input"].stored), sides, graph.constant(y.offset)]
    return graph.add(ts.Op.PAD, operands, y.shape, "int8")


BUILDERS = dict.fromkeys(("conv2d", "depthwise_conv2d", "fully_connected"), products)
BUILDERS |= {builder.__name__: builder for builder in (pool2d, add, activation, pad)}


def runner(trial):
    """A function that computes the trial's output, or None if TOSA has no such operator."""
    op, y, graph = trial.spec.op, trial.tensors["output"], Graph()
    if op.name not in BUILDERS:
        return None
    graph.block.addOutput(BUILDERS[op.name](graph, op, trial.inputs, y).name)
    binary = graph.serializer.serialize()

    def run():
        (output,), _ = tosa_reference_model.run(binary, graph.feeds)
        return np.frombuffer(output, np.int8).reshape(y.shape)

    return run
