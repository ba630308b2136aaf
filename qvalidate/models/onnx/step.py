"""A node as an ONNX file states it, with the names of its tensors."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from graphlib import TopologicalSorter
from heapq import heappop, heappush
from typing import Any

import onnx
from onnx import helper, numpy_helper

from qvalidate.models.node import Options
from qvalidate.numerics.arrays import Array

STANDARD = ("", "ai.onnx")


def _value(attribute: Any) -> Any:
    def text(value: Any) -> Any:
        return value.decode(errors="replace") if isinstance(value, bytes) else value

    value = helper.get_attribute_value(attribute)
    return list(map(text, value)) if isinstance(value, list) else text(value)


@cache
def schema_of(kind: str, version: int) -> Any:
    with suppress(onnx.defs.SchemaError):
        return onnx.defs.get_schema(kind, version)
    return None


@cache
def _defaults(kind: str, version: int) -> dict[str, Any]:
    attributes = schema.attributes if (schema := schema_of(kind, version)) else {}
    return {name: _value(a.default_value) for name, a in attributes.items() if a.default_value.type}


def _outer_names(node: Any) -> Iterator[str]:
    """Its inputs, and what the bodies of its loops and branches read from outside."""
    yield from filter(None, node.input)
    for body in (attribute.g for attribute in node.attribute if attribute.HasField("g")):
        own = {value.name for value in (*body.input, *body.initializer)}
        own.update(name for inner in body.node for name in inner.output)
        read = [name for inner in body.node for name in _outer_names(inner)]
        yield from (name for name in (*read, *(y.name for y in body.output)) if name not in own)


class Step:
    def __init__(self, index: int, proto: Any, version: int) -> None:
        """`index` is the node's place in the file, which the steps that spell one out share."""
        self.index, self.proto, self.version = index, proto, version
        self.kind = proto.op_type if proto.domain in STANDARD else f"{proto.domain}.{proto.op_type}"
        self.inputs, self.outputs = list(proto.input), list(proto.output)
        self.reads = list(dict.fromkeys(_outer_names(proto)))
        self.writes = list(filter(None, self.outputs))

    @cached_property
    def attributes(self) -> dict[str, Any]:
        return {attribute.name: _value(attribute) for attribute in self.proto.attribute}

    def options(self) -> Options:
        """With the defaults of its version, and none of them read yet."""
        return Options(self.attributes, _defaults(self.kind, self.version))

    def input(self, position: int) -> str:
        return self.inputs[position] if position < len(self.inputs) else ""

    def part(
        self,
        kind: str,
        inputs: Sequence[str],
        output: str | list[str],
        version: int = 0,
        **attributes: Any,
    ) -> "Step":
        """One of the steps that spell this one out."""
        name = self.proto.name or self.outputs[0]
        outputs = [output] if isinstance(output, str) else output
        proto = helper.make_node(kind, inputs, outputs, name, **attributes)
        return Step(self.index, proto, version or self.version)

    def constant(self, label: str, value: Array) -> "Step":
        """A part that gives the scratch tensor of this label."""
        return self.part("Constant", [], self.scratch(label), value=numpy_helper.from_array(value))

    def scratch(self, label: object) -> str:
        """A name for a tensor between its parts."""
        return f"qvalidate {self.index} {label}"


def in_running_order(steps: Sequence[Step]) -> Iterator[Step]:
    """The file's order wherever it will do. Converters to float16 append the casts of inputs."""
    makers = {name: step.index for step in steps for name in step.writes}
    needs = {step.index: [makers[name] for name in step.reads if name in makers] for step in steps}
    sorter, ready = TopologicalSorter(needs), list[int]()
    sorter.prepare()
    while sorter.is_active():
        for index in sorter.get_ready():
            heappush(ready, index)
        sorter.done(first := heappop(ready))
        yield steps[first]
