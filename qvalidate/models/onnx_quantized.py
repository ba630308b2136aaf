"""ONNX's two ways to write a quantized layer.

A QLinear node is first spelled out as the other: DequantizeLinear on each input, a float operator,
then QuantizeLinear. Each such group then becomes one node with quantized tensors.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from onnx import helper

from qvalidate.models.layer import CONSTANT, ModelTensor, Node
from qvalidate.models.onnx_layers import ACTIVATIONS, clamp_of
from qvalidate.records.activation import Activation
from qvalidate.records.errors import Unsupported

_QUANTIZE, _DEQUANTIZE = "QuantizeLinear", "DequantizeLinear"
# For each, where its quantized inputs start, and where its output's scale is.
_QLINEAR: dict[str, tuple[Sequence[int], int]] = {
    **dict.fromkeys(("QLinearConv", "QLinearMatMul", "QLinearAdd", "QLinearMul"), ((0, 3), 6)),
    **dict.fromkeys(("QLinearSigmoid", "QLinearLeakyRelu", "QLinearSoftmax"), ((0,), 3)),
    **dict.fromkeys(("QLinearAveragePool", "QLinearGlobalAveragePool"), ((0,), 3)),
    "QLinearConcat": (range(2, 1 << 20, 3), 0),
    "QGemm": ((0, 3), 7),
}
_BIAS_AT = {"QLinearConv": 8, "QGemm": 6}
_UNCHANGED = ("Identity", "Dropout")
# Between QLinear nodes, these work on the codes as they are.
_ON_CODES = (
    "MaxPool", "GlobalMaxPool", "Resize", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose",
    "Gather", "Slice", "Split", "DepthToSpace", "SpaceToDepth",
)  # fmt: skip
_INDEX_RESULTS = ("ArgMax", "ArgMin", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual")


class Step(NamedTuple):
    """A node, with the names of its tensors."""

    position: int
    kind: str
    name: str
    inputs: list[str]
    outputs: list[str]
    options: dict[str, Any]


def expanded(node: Any, prefix: str) -> list[Any]:
    """Standard nodes that do the same. `prefix` starts the names of new tensors."""
    if node.domain == "com.microsoft" and node.op_type in (_QUANTIZE, _DEQUANTIZE):
        node.domain = ""
    options = {a.name: helper.get_attribute_value(a) for a in node.attribute}
    if node.op_type not in _QLINEAR or options.pop("channels_last", 0):
        return [node]
    (starts, result), given = _QLINEAR[node.op_type], [*node.input, *[""] * 9]
    kind = node.op_type.removeprefix("QLinear").removeprefix("Q")
    axis = 0 if kind == "Conv" or options.get("transB") else -1
    operands = [given[i : i + 3] for i in starts[: len(node.input)] if i < len(node.input)]
    nodes = []
    if node.op_type in _BIAS_AT and (bias := given[_BIAS_AT[node.op_type]]):
        nodes.append(helper.make_node("Mul", [given[1], given[4]], [f"{prefix} unit"]))
        operands.append([bias, f"{prefix} unit"])
    reals = [f"{prefix} {i}" for i in range(len(operands))]
    for operand, real in zip(operands, reals, strict=True):
        nodes.append(helper.make_node(_DEQUANTIZE, operand, [real], axis=axis))
    options.pop("opset", None)
    if not given[result]:  # a QGemm with a float result
        return [*nodes, helper.make_node(kind, reals, node.output, node.name, **options)]
    encoding = [given[result], given[result + 1] or given[starts[0] + 2]]
    return [
        *nodes,
        helper.make_node(kind, reals, [prefix], node.name, **options),
        helper.make_node(_QUANTIZE, [prefix, *encoding], node.output),
    ]


class _Fusion:
    def __init__(
        self, steps: Sequence[Step], values: Mapping[str, ModelTensor], results: Collection[str]
    ):
        self._values, self._results = dict(values), results
        self._readers: dict[str, list[Step]] = defaultdict(list)
        self._sources: dict[str, ModelTensor] = {}  # for a dequantized tensor, its quantized form
        self.absorbed: set[str] = set()  # the first outputs of steps that are part of another
        self.needed = set(results)  # the tensors that something reads as they are
        self._encoders: dict[str, Step] = {}  # for codes, a step that has their quantization
        for step in steps:
            if step.kind in (_QUANTIZE, _DEQUANTIZE):
                self._encoders[(step.outputs if step.kind == _QUANTIZE else step.inputs)[0]] = step
            for name in step.inputs if step.kind != "Shape" else ():
                self._readers[name].append(step)

    def _encoded(self, step: Step, stored: ModelTensor | None) -> ModelTensor:
        """`stored` with the scales and offsets of a step that quantizes or dequantizes."""
        _, scales, offsets, *_ = map(self._values.get, [*step.inputs, "", ""])
        if not (stored and scales) or step.options.get("block_size"):
            raise Unsupported("its quantization is unknown, or by blocks")
        axis = step.options.get("axis", 1) % len(stored.shape) if len(scales.numbers) > 1 else 0
        zeros = tuple(offsets.numbers) if offsets else (0,)
        return replace(stored, scales=tuple(scales.numbers), offsets=zeros, axis=axis)

    def _only_reader(self, name: str) -> Step | None:
        readers = self._readers[name]
        return readers[0] if len(readers) == 1 and name not in self._results else None

    def _quantizers(self, name: str) -> tuple[Activation | None, list[Step]]:
        """The clamp and the steps by which a result is quantized, if nothing else reads it."""
        reader, activation, chain = self._only_reader(name), None, []
        if reader and reader.kind in ("Relu", "Clip"):
            activation, chain = clamp_of(self._plain(reader)), [reader]
            reader = self._only_reader(reader.outputs[0])
        if reader and reader.kind == _QUANTIZE:
            return activation, [*chain, reader]
        return None, []

    def _plain(self, step: Step) -> Node:
        inputs, outputs = ([*map(self._values.get, names)] for names in (step.inputs, step.outputs))
        return Node(
            step.position, step.kind, step.name or step.outputs[0], inputs, outputs, step.options
        )

    def _is_constant(self, step: Step) -> bool:
        result = self._values.get(step.outputs[0])
        return result is not None and result.data is not None

    def node(self, step: Step) -> Node | None:
        """None for a step that is no layer."""
        node, result = self._plain(step), step.outputs[0]
        source = self._sources.get(step.inputs[0]) if step.inputs else None
        if source and source.data is not None and step.kind == "Transpose":
            source = source.transposed(*step.options.get("perm", range(len(source.shape))[::-1]))
            return self._dequantized(result, source, node)
        if source and step.kind in _UNCHANGED:
            self._dequantized(result, source, node)
        if self._is_constant(step) and step.kind != _DEQUANTIZE:
            is_weights = step.kind in ("Constant", _QUANTIZE) or result.startswith("qvalidate ")
            return None if is_weights else replace(node, problem=CONSTANT)
        if step.kind in _UNCHANGED:
            return replace(node, problem="it computes nothing")
        try:
            if step.kind == _DEQUANTIZE:
                return self._dequantized(result, self._encoded(step, node[0]), node)
            if step.kind == _QUANTIZE:
                node.outputs = [self._encoded(step, node.output)]
                node.inputs = [source or node[0]]
                return node
            if self._fuse(step, node):
                return node
            if step.kind in _ON_CODES:
                self._keep_encoding(step, node)
        except Unsupported as reason:
            node.problem = str(reason)
        self.needed.update(step.inputs)
        return node

    def _keep_encoding(self, step: Step, node: Node) -> None:
        if encoder := self._encoders.get(step.inputs[0]) or self._encoders.get(step.outputs[0]):
            self._encoders |= dict.fromkeys(step.outputs, encoder)
            node.inputs = [self._encoded(encoder, node[0]), *node.inputs[1:]]
            node.outputs = [self._encoded(encoder, output) for output in node.outputs]

    def _dequantized(self, name: str, source: ModelTensor, node: Node) -> Node | None:
        self._sources[name] = source
        if source.data is None:
            return replace(node, inputs=[source])
        self._values[name] = source.as_float(node.output.storage)
        return None

    def _fuse(self, step: Step, node: Node) -> bool:
        """Give the node the quantized forms of its floats, if they all have one."""
        inputs = [self._sources.get(name) or self._values.get(name) for name in step.inputs]
        operands = [x for x in inputs if x and (x.scales or x.data is None)]
        if not any(x.scales for x in operands) or any("float" in x.storage for x in operands):
            return False
        # Weights and other constant operands must be quantized too; a bias or a limit need not be.
        is_parameter = step.kind in (*ACTIVATIONS, "Resize", "Pad") or "Norm" in step.kind
        if not is_parameter and any(x and "float" in x.storage for x in inputs[:2]):
            return False
        if step.kind not in _INDEX_RESULTS:
            endings = [self._quantizers(name) for name in step.outputs if name]
            if not all(chain for _, chain in endings) or (
                len(endings) > 1 and any(a for a, _ in endings)
            ):
                return False
            lasts = [chain[-1] for _, chain in endings]
            node.outputs = [self._encoded(last, self._plain(last).output) for last in lasts]
            node.activation = endings[0][0]
            self.absorbed.update(part.outputs[0] for _, chain in endings for part in chain)
        node.inputs = inputs
        return True


def fused(
    steps: Sequence[Step], values: Mapping[str, ModelTensor], results: Collection[str]
) -> list[Node]:
    """The layers of a graph whose outputs are named in `results`."""
    fusion = _Fusion(steps, values, results)
    made = [(s, fusion.node(s)) for s in steps if s.outputs and s.outputs[0] not in fusion.absorbed]
    return [
        node
        for step, node in made
        if node and (step.kind != _DEQUANTIZE or step.outputs[0] in fusion.needed)
    ]
