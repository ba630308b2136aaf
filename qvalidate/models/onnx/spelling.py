"""Nodes that do the work of several, spelled out as standard ones.

A QLinear node becomes ONNX's other form of a quantized layer: DequantizeLinear on each input, a
float operator, then QuantizeLinear. Attributes go on to the operator, which must understand them.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from onnx import helper

from qvalidate.models.onnx.step import Step
from qvalidate.models.tensor import ModelTensor
from qvalidate.numerics.arrays import Array
from qvalidate.targets.table import Table

Values = Mapping[str, ModelTensor]

QUANTIZE, DEQUANTIZE = "QuantizeLinear", "DequantizeLinear"
VERSION = 21  # the first in which those two have all their attributes
_MS = "com.microsoft."
# For each, where its quantized inputs start, and where its output's scale is.
_QLINEAR: dict[str, tuple[Sequence[int], int]] = {
    **dict.fromkeys(("QLinearConv", "QLinearMatMul"), ((0, 3), 6)),
    **{f"{_MS}QLinear{kind}": ((0, 3), 6) for kind in ("Add", "Mul")},
    **{f"{_MS}QLinear{kind}": ((0,), 3) for kind in ("Sigmoid", "LeakyRelu", "Softmax")},
    **{f"{_MS}QLinear{kind}": ((0,), 3) for kind in ("AveragePool", "GlobalAveragePool")},
    f"{_MS}QLinearConcat": (range(2, 1 << 20, 3), 0),
    f"{_MS}QGemm": ((0, 3), 7),
}
_BIAS_AT = {"Conv": 8, "Gemm": 6}
# The activations that ONNX Runtime fuses into a product, and the names of their parameters.
_FUSED = {
    **dict.fromkeys(("Relu", "Sigmoid", "Tanh"), ()),
    "LeakyRelu": ("alpha",),
    "HardSigmoid": ("alpha", "beta"),
    "Clip": ("min", "max"),
}
_CLIP_WITH_ATTRIBUTES = 10

SPELLINGS: Table[Callable[[Step, Values], Iterator[Step]]] = Table()


def spelled_out(step: Step, values: Values) -> list[Step]:
    known = all(name in values for name in step.reads)
    return list(SPELLINGS[step.kind](step, values)) if known and step.kind in SPELLINGS else [step]


@SPELLINGS(_MS + QUANTIZE, _MS + DEQUANTIZE)
def _conversion(step: Step, values: Values) -> Iterator[Step]:
    yield step.part(step.proto.op_type, step.inputs, step.outputs[0], VERSION, **step.attributes)


@SPELLINGS(*_QLINEAR)
def _qlinear(step: Step, values: Values) -> Iterator[Step]:
    kind = step.proto.op_type.removeprefix("QLinear").removeprefix("Q")
    (starts, result), attributes = _QLINEAR[step.kind], dict(step.attributes)
    if attributes.pop("channels_last", 0):
        yield step
        return
    version = attributes.pop("opset", VERSION) if kind == "Softmax" else VERSION
    if kind == "Softmax":  # whichever version it follows
        attributes.setdefault("axis", -1)
    operands = [step.inputs[i : i + 3] for i in starts[: len(step.inputs)] if i < len(step.inputs)]
    if kind in _BIAS_AT and (bias := step.input(_BIAS_AT[kind])):
        yield step.part("Mul", [step.input(1), step.input(4)], step.scratch("unit"))
        operands.append([bias, step.scratch("unit")])
    if kind == "Gemm":  # its alpha scales the whole accumulator
        attributes["beta"] = attributes.get("alpha", 1.0)
    for i, operand in enumerate(operands):
        by_row = kind == "Conv" or (attributes.get("transB") and i == 1)
        axis = 0 if by_row else -2 if kind == "MatMul" and i == 0 else -1
        yield step.part(DEQUANTIZE, operand, step.scratch(i), VERSION, axis=axis)
    reals = list(map(step.scratch, range(len(operands))))
    if not step.input(result):  # a QGemm with a float result
        yield step.part(kind, reals, step.outputs[0], version, **attributes)
        return
    yield step.part(kind, reals, step.scratch("real"), version, **attributes)
    # An omitted zero point is 0, in the type of the input.
    like = values[step.input(result + 1) or operands[0][0]]
    to = helper.np_dtype_to_tensor_dtype(np.dtype(like.storage))
    encoding = [step.scratch("real"), *step.inputs[result : result + 2]]
    yield step.part(QUANTIZE, encoding, step.outputs[0], VERSION, output_dtype=to)


@SPELLINGS(f"{_MS}DynamicQuantizeMatMul", f"{_MS}MatMulIntegerToFloat")
def _integer_product(step: Step, values: Values) -> Iterator[Step]:
    unit, sums, floats, scaled = map(step.scratch, ("unit", "sums", "floats", "scaled"))
    if "Dynamic" in step.kind:
        a, a_scale, a_offset = made = [*map(step.scratch, ("codes", "scale", "offset"))]
        yield step.part("DynamicQuantizeLinear", step.inputs[:1], made, VERSION)
        b, b_scale, b_offset, bias = map(step.input, range(1, 5))
    else:
        a, b, a_scale, b_scale, a_offset, b_offset, bias = map(step.input, range(7))
    to = helper.np_dtype_to_tensor_dtype(np.dtype(values[b_scale].storage))
    yield step.part("Mul", [a_scale, b_scale], unit, VERSION)
    yield step.part("MatMulInteger", [a, b, a_offset, b_offset], sums, VERSION, **step.attributes)
    yield step.part("Cast", [sums], floats, VERSION, to=to)
    yield step.part("Mul", [floats, unit], scaled if bias else step.outputs[0], VERSION)
    if bias:
        yield step.part("Add", [scaled, bias], step.outputs[0], VERSION)


@SPELLINGS(f"{_MS}FusedConv", f"{_MS}FusedGemm")
def _activated_product(step: Step, values: Values) -> Iterator[Step]:
    attributes, result = dict(step.attributes), step.scratch("product")
    if (function := attributes.pop("activation", "")) not in _FUSED:
        yield step
        return
    parameters = dict(zip(_FUSED[function], attributes.pop("activation_params", ()), strict=False))
    for name in _FUSED[function]:
        if (stated := f"activation_{name}") in attributes:
            parameters[name] = attributes.pop(stated)
    kind = step.proto.op_type.removeprefix("Fused")
    yield step.part(kind, step.inputs[:3], result, VERSION, **attributes)
    if addend := step.input(3):
        yield step.part("Add", [result, addend], result := step.scratch("sum"), VERSION)
    version = _CLIP_WITH_ATTRIBUTES if function == "Clip" else VERSION
    yield step.part(function, [result], step.outputs[0], version, **parameters)


@SPELLINGS(f"{_MS}FusedMatMul")
def _scaled_product(step: Step, values: Values) -> Iterator[Step]:
    attributes, operands = dict(step.attributes), list(step.inputs)
    alpha, product = attributes.pop("alpha", 1.0), step.scratch("product")
    for i, side in enumerate("AB"):
        order = list(range(len(values[operands[i]].shape)))
        if attributes.pop(f"transBatch{side}", 0):  # its rows come before its batches
            order.insert(-1, order.pop(0))
        if attributes.pop(f"trans{side}", 0):
            order[-2:] = reversed(order[-2:])
        if order != sorted(order):
            yield step.part("Transpose", [operands[i]], step.scratch(side), VERSION, perm=order)
            operands[i] = step.scratch(side)
    yield step.part(
        "MatMul", operands, product if alpha != 1 else step.outputs, VERSION, **attributes
    )
    if alpha != 1:
        yield step.constant("alpha", np.array(alpha, values[step.inputs[0]].storage))
        yield step.part("Mul", [product, step.scratch("alpha")], step.outputs, VERSION)


@SPELLINGS(f"{_MS}BiasGelu", f"{_MS}FastGelu")
def _biased_gelu(step: Step, values: Values) -> Iterator[Step]:
    source, form = step.inputs[0], "tanh" if "Fast" in step.kind else "none"
    if step.input(1):
        yield step.part("Add", step.inputs, source := step.scratch("sum"), VERSION)
    yield step.part("Gelu", [source], step.outputs[0], VERSION, approximate=form, **step.attributes)


@SPELLINGS(f"{_MS}SkipLayerNormalization", f"{_MS}SkipSimplifiedLayerNormalization")
def _skip_normalization(step: Step, values: Values) -> Iterator[Step]:
    output, mean, deviation, total = [*step.outputs, "", "", ""][:4]
    if mean or deviation:
        yield step
        return
    kind, end = ("RMSNormalization", 3) if "Simplified" in step.kind else ("LayerNormalization", 4)
    total, bias = total or step.scratch("total"), step.input(end)
    yield step.part("Add", step.inputs[:2], step.scratch("sum") if bias else total, VERSION)
    if bias:
        yield step.part("Add", [step.scratch("sum"), bias], total, VERSION)
    attributes = {"epsilon": 1e-12, **step.attributes}
    yield step.part(kind, [total, *step.inputs[2:end]], output, 23, **attributes)


@SPELLINGS(f"{_MS}Attention", f"{_MS}QAttention")
def _self_attention(step: Step, values: Values) -> Iterator[Step]:
    """An encoder's: one product makes the queries, keys and values, and a mask hides padding."""
    is_quantized, attributes = "QAttention" in step.kind, dict(step.attributes)
    source, weights, bias = map(step.input, range(3))
    mask, extras = (
        (step.input(5), step.inputs[8:]) if is_quantized else (step.input(3), step.inputs[4:])
    )
    batch, length = (*values[source].shape, 0, 0)[:2]
    hidden = attributes.pop("mask_filter_value", -10000.0)
    is_usual = bias and attributes.keys() <= {"num_heads", "scale", "unidirectional"}
    has_usual_mask = not mask or values[mask].shape in ((batch,), (batch, length))
    if not (is_usual and has_usual_mask) or any(extras) or step.writes[1:]:
        yield step
        return
    product, joined, *parts = map(step.scratch, ("product", "joined", "query", "key", "value"))
    if is_quantized:
        operands = [source, weights, *map(step.input, (3, 4, 6, 7))]
        yield from _integer_product(step.part("MatMulIntegerToFloat", operands, product), values)
    else:
        yield step.part("MatMul", [source, weights], product, VERSION)
    yield step.part("Add", [product, bias], joined, VERSION)
    yield step.part("Split", [joined], parts, VERSION, axis=-1, num_outputs=3)
    if mask:
        yield from _padding(step, values[mask], length, np.array(hidden, values[bias].storage))
        parts += ["", "", step.scratch("mask")]
    yield step.part("MultiHeadAttention", parts, step.outputs[0], domain=_MS[:-1], **attributes)


def _padding(step: Step, mask: ModelTensor, length: int, hidden: Array) -> Iterator[Step]:
    """What is added to the scores. The mask has each sequence's length, or a flag for each key."""
    name, has_lengths = step.scratch, len(mask.shape) == 1
    yield step.constant("shape", np.array([mask.shape[0], 1, 1, -1], np.int64))
    yield step.part("Reshape", [mask.name, name("shape")], name("limits"), VERSION)
    yield step.constant("keys", np.arange(length if has_lengths else 1, dtype=mask.storage))
    yield step.part("Less", [name("keys"), name("limits")], name("seen"), VERSION)
    yield step.constant("zeros", np.zeros((length, 1), hidden.dtype))
    yield step.constant("hidden", hidden)
    yield step.part("Where", [*map(name, ("seen", "zeros", "hidden"))], name("mask"), VERSION)
