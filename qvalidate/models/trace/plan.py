"""A model's graph as cases in order, for inputs of one shape."""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple

from qvalidate.models.model import Graph, Model, last_uses
from qvalidate.models.node import Arrays, Node
from qvalidate.models.tensor import ModelTensor
from qvalidate.models.translate import Translated, translated
from qvalidate.records.case import Origin, Spec
from qvalidate.records.errors import Unsupported

Declare = Callable[[Spec], Spec]  # adds the user's tolerance

_LARGEST_PARAMETER = 64


class Cases(NamedTuple):
    parts: list[Translated]  # a second is an activation that the first cannot fuse
    problem: str = ""  # why there are none


def _cases(node: Node) -> Cases:
    try:
        parts = translated(node)
    except Unsupported as reason:
        return Cases([], str(reason))
    for part in parts:
        if not all(x.name or x.data is not None for x in part.inputs.values()):
            return Cases([], f"qvalidate has it only {part.layer.note}")
    return Cases(parts)


class Stage:
    """One layer of a trace."""

    def __init__(
        self, node: Node, ending: list[str], used: Collection[str], declare: Declare
    ) -> None:
        """`ending` holds the tensors that nothing reads after it, and `used` all that are read."""
        self.node, self.ending, self._used, self._declare = node, ending, used, declare
        self._fixed = _cases(node)
        self.op = self._fixed.parts[0].spec.op.name if self._fixed.parts else node.kind
        self.origin: Origin

    @property
    def id(self) -> str:
        return f"{self.origin.suite}/{self.origin.test}"

    def cases(self, values: Arrays) -> Cases:
        """A parameter that is set at run time, such as a zero point, is taken from `values`."""

        def settled(x: ModelTensor | None) -> ModelTensor | None:
            is_small = x and x.name in values and math.prod(x.shape) <= _LARGEST_PARAMETER
            return replace(x, data=values[x.name]) if x and is_small else x

        found, inputs = self._fixed, self.node.inputs
        if not found.parts:
            late = _cases(replace(self.node, inputs=[*inputs[:1], *map(settled, inputs[1:])]))
            found = late if late.parts else found
        return found._replace(parts=[x._replace(spec=self._named(x.spec)) for x in found.parts])

    def _named(self, spec: Spec) -> Spec:
        # Real data is what it is, however little it varies.
        return self._declare(spec._replace(id=self.id, origin=self.origin, allow_weak=True))

    def needs_runtime(self, parts: list[Translated]) -> bool:
        """Whether some result that is used is given by no part."""
        given = {name for part in parts for name in part.results}
        taken = {x.name for part in parts for x in part.inputs.values()}
        left = self.node.writes.keys() - given
        return not parts or any(name in self._used or name in taken for name in left)


def stages(model: Model, graph: Graph, declare: Declare) -> list[Stage]:
    kept = {*model.outputs, *graph.state}
    used = kept.union(*(node.reads for node in graph.nodes))
    endings = last_uses([[*node.reads, *node.writes] for node in graph.nodes])
    planned: dict[str, Stage] = {}
    for node, ending in zip(graph.nodes, endings, strict=True):
        stage = Stage(node, [name for name in ending if name not in kept], used, declare)
        test = re.sub(
            r"\W+", "_", f"{stage.op.removeprefix('com.microsoft.')}_{node.index}"
        ).lower()
        while test in planned:
            test += "_"
        stage.origin, planned[test] = Origin(model.path, 1, model.name, test), stage
    return list(planned.values())
