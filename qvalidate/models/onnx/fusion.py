"""From an ONNX graph's steps to its layers.

Two groups of steps are one layer each, as they are for a runtime: a float operator between
DequantizeLinear and QuantizeLinear, and an integer product between DynamicQuantizeLinear and the
Mul that scales its sums.
"""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial

from qvalidate.models.node import Node, Options
from qvalidate.models.onnx import matrices, movement, spatial, transformer  # noqa: F401
from qvalidate.models.onnx.layers import ACTIVATIONS, TABLE, clamp_of
from qvalidate.models.onnx.spelling import DEQUANTIZE, QUANTIZE
from qvalidate.models.onnx.step import Step
from qvalidate.models.onnx.wiring import Wiring
from qvalidate.models.tensor import ModelTensor
from qvalidate.records.errors import Unsupported
from qvalidate.targets.table import decline_unless

# Between QLinear nodes, these work on the codes as they are.
_ON_CODES = (
    "MaxPool", "GlobalMaxPool", "Resize", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose",
    "Gather", "Slice", "Split", "DepthToSpace", "SpaceToDepth",
)  # fmt: skip
_INDEX_RESULTS = ("ArgMax", "ArgMin", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual")
_PRODUCTS = ("MatMul", "Gemm", "Conv", "ConvTranspose")
_OF_INTEGERS = ("MatMulInteger", "ConvInteger")
_PREPARING = ("Transpose", "Identity")  # these may stand between dequantized weights and a product
_CLASSIC = ("int8", "uint8", "int16", "uint16")


def _is_classic(tensor: ModelTensor) -> bool:
    """Whether it is quantized as the activations of a whole-integer model are."""
    return (
        bool(tensor.quantization and not tensor.quantization.block) and tensor.storage in _CLASSIC
    )


class Fusion:
    def __init__(self, wiring: Wiring) -> None:
        self._wiring, self._values = wiring, wiring.values
        self._sources: dict[str, ModelTensor] = {}  # for a dequantized tensor, its quantized form
        self._absorbed: set[Step] = set()  # by a layer that starts before them
        # For codes, a step that has their quantization.
        self._encoders = {
            step.outputs[0] if step.kind == QUANTIZE else step.input(0): step
            for step in wiring.steps
            if step.kind in (QUANTIZE, DEQUANTIZE)
        }

    def nodes(self) -> list[Node]:
        wiring = self._wiring
        made = [self._node(step) for step in wiring.steps if step not in self._absorbed]
        nodes, needed = [], set(wiring.results)
        # A step goes if all its readers have taken over its work, as they may a DequantizeLinear's.
        for node in filter(None, reversed(made)):
            if not needed.isdisjoint(node.writes) or not any(map(wiring.readers.get, node.writes)):
                nodes.append(node)
                needed.update(node.reads)
        return nodes[::-1]

    def _node(self, step: Step) -> Node | None:
        """None for a step that only prepares weights."""
        node = self._plain(step)
        try:
            known = all(name in self._values for name in step.reads)
            decline_unless(known, "a tensor's shape is known only at run time")
            node = self._with_quantization(step, node)
        except Unsupported as reason:
            node.problem = str(reason)
        except (LookupError, ValueError, TypeError) as error:
            node.problem = f"its quantization is malformed ({error})"
        if self._is_weights(step.writes[0]):
            return None
        given = {x.name: x for x in node.outputs if x}
        is_fused = given.keys() - step.writes
        node.writes = given if is_fused else {name: given.get(name) for name in step.writes}
        unlisted = {n for n in step.reads if n not in step.inputs or n not in self._values}
        edge = {n for n in unlisted if not self._is_weights(n)} | {x.name for x in node.inputs if x}
        node.reads = {n for name in node.writes for n in self._wiring.origins(name, edge)}
        node.run = partial(self._wiring.run, list(node.writes))
        return node

    def _plain(self, step: Step) -> Node:
        def value(name: str) -> ModelTensor | None:
            if not self._is_weights(name):
                return self._values.get(name)
            as_stored = step.kind in _PREPARING or (
                step.kind in _PRODUCTS and name == step.input(1)
            )
            source = self._sources[name]
            return source if as_stored else source.as_float(self._values[name].storage)

        inputs, outputs = list(map(value, step.inputs)), list(map(self._values.get, step.outputs))
        name, translation = step.proto.name or step.writes[0], TABLE.get(step.kind)
        options = step.options()
        return Node(
            step.index, step.kind, name, inputs, outputs, translation, options, step.version
        )

    def _is_weights(self, name: str) -> bool:
        """Whether it is a constant that is dequantized only where it is needed."""
        return name in self._sources and self._sources[name].data is not None

    def _with_quantization(self, step: Step, node: Node) -> Node:
        source = self._sources.get(step.input(0))
        if step.kind in (QUANTIZE, DEQUANTIZE):
            return self._conversion(step, node)
        if source and step.kind == "Transpose" and source.data is not None:
            order = step.attributes.get("perm", range(len(source.shape))[::-1])
            self._sources[step.outputs[0]] = source.transposed(*order)
        elif source and step.kind == "Identity":
            self._sources[step.outputs[0]] = source
        elif step.kind in _OF_INTEGERS:
            return self._dynamic(step, node) or node
        return self._between_conversions(step, node) or self._on_codes(step, node) or node

    def _conversion(self, step: Step, node: Node) -> Node:
        """With its scales and offsets as part of its codes."""
        options = Options(defaults={"axis": 1, "saturate": 1} | step.attributes)
        if step.kind == DEQUANTIZE:
            self._sources[step.outputs[0]] = codes = self._encoded(step, step.inputs[0])
            return replace(node, inputs=[codes], options=options)
        codes, source = self._encoded(step, step.outputs[0]), self._sources.get(step.inputs[0])
        first = source if source and _is_classic(source) and _is_classic(codes) else node[0]
        return replace(node, inputs=[first], outputs=[codes], options=options)

    def _encoded(self, step: Step, name: str) -> ModelTensor:
        """A tensor with the scales and offsets of a step that quantizes or dequantizes."""
        decline_unless(name in self._values, "a tensor's shape is known only at run time")
        conversion = self._plain(step)
        options, offsets = conversion.options, conversion.optional(2)
        encoding = conversion[1].constant, offsets.constant if offsets else 0
        axis, block = options.get("axis", 1), options.get("block_size", 0)
        conversion.disregard("output_dtype", "saturate")
        options.require_all_read()
        return self._values[name].quantized(*encoding, axis, block)

    def _quantizers(self, name: str) -> list[Step]:
        """Any clamp and the step by which a result is quantized, if nothing else reads it."""
        clamp = self._wiring.only_reader(name, "Relu", "Clip")
        last = self._wiring.only_reader(clamp.outputs[0] if clamp else name, QUANTIZE)
        with suppress(Unsupported):
            if last and _is_classic(self._encoded(last, last.outputs[0])):
                return [clamp, last] if clamp else [last]
        return []

    def _between_conversions(self, step: Step, node: Node) -> Node | None:
        """The node on the quantized forms of its floats, if they all have one."""
        inputs = [self._sources.get(name) or self._values.get(name) for name in step.inputs]
        given = [x for x in inputs if x and x.data is None]
        if not any(x.quantization for x in given) or any(x.is_float for x in given):
            return None
        # Weights and other constant operands must be quantized too; a bias or a limit need not be.
        is_parameter = step.kind in (*ACTIVATIONS, "Resize", "Pad") or "Norm" in step.kind
        if not is_parameter and any(x and x.is_float for x in inputs[:2]):
            return None
        endings, is_matrix = list(map(self._quantizers, step.writes)), step.kind in _PRODUCTS[:2]
        classic = all(_is_classic(x) for x in given if x.quantization)
        if (is_matrix and not all(endings)) or (classic and step.kind in _INDEX_RESULTS):
            return replace(node, inputs=inputs)
        clamps = [chain[0] for chain in endings if len(chain) > 1]
        if not (all(endings) and (classic or is_matrix)) or (clamps and len(endings) > 1):
            return None
        activation = clamp_of(self._plain(clamps[0])) if clamps else None
        outputs = [self._encoded(chain[-1], chain[-1].outputs[0]) for chain in endings]
        self._absorbed.update(*endings)
        return replace(node, inputs=inputs, outputs=outputs, activation=activation)

    def _on_codes(self, step: Step, node: Node) -> Node | None:
        encoder = self._encoders.get(step.input(0)) or self._encoders.get(step.outputs[0])
        if not (encoder and step.kind in _ON_CODES):
            return None
        with suppress(Unsupported, LookupError, ValueError):  # the scales may suit only its output
            if _is_classic(source := self._encoded(encoder, step.inputs[0])):
                codes = step.writes[:1] if step.kind == "MaxPool" else step.writes
                self._encoders |= dict.fromkeys(codes, encoder)
                outputs = [self._encoded(encoder, name) for name in codes]
                outputs += node.outputs[len(codes) :]  # type: ignore[arg-type]
                return replace(node, inputs=[source, *node.inputs[1:]], outputs=outputs)
        return None

    def _dynamic(self, step: Step, node: Node) -> Node | None:
        """The product of floats that an integer product between its conversions stands for."""
        quantizer, cast = (
            self._wiring.makers.get(step.input(0)),
            self._wiring.only_reader(step.outputs[0], "Cast"),
        )
        scaling = cast and self._wiring.only_reader(cast.outputs[0], "Mul")
        if not (quantizer and quantizer.kind == "DynamicQuantizeLinear" and cast and scaling):
            return None
        _, scale, offset = quantizer.outputs
        unit = self._wiring.makers.get(_other_input(scaling, cast.outputs[0]))
        if not (unit and unit.kind == "Mul" and scale in unit.inputs and offset == step.input(2)):
            return None
        weights, scales = node[1], self._values[_other_input(unit, scale)]
        offsets, output = node.optional(3), self._values[scaling.outputs[0]]
        is_conv = step.kind == "ConvInteger"
        # The scales must meet the result along its channels.
        channels = scales.shape[-3:-2] if is_conv else scales.shape[-1:]
        fits = math.prod(scales.shape) == math.prod(channels) and output.shape == node.output.shape
        if not fits or any(x and x.data is None for x in (weights, scales, offsets)):
            return None
        weights = weights.quantized(scales.data, offsets.data if offsets else 0, is_conv - 1)
        self._absorbed.update((cast, scaling))
        return replace(
            node,
            inputs=[self._values[quantizer.inputs[0]], weights],
            outputs=[output],
            translation=TABLE[step.kind.removesuffix("Integer")],
            contract={"dynamic": {"dtype": "qasymm8", "block": "tensor"}},
        )


def _other_input(step: Step, name: str) -> str:
    return step.inputs[step.inputs[0] == name]
