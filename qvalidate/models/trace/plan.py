"""A model's graph as cases in order, for inputs of one shape."""

import re
from collections.abc import Callable
from typing import NamedTuple

from qvalidate.models.model import Graph, Model, last_uses
from qvalidate.models.node import Node
from qvalidate.models.translate import Translated, translated
from qvalidate.records.case import Origin, Spec
from qvalidate.records.errors import Unsupported


class Stage(NamedTuple):
    node: Node
    origin: Origin
    parts: list[Translated]  # a second is an activation that the first cannot fuse
    problem: str  # why there are none
    needs_runtime: bool  # for results that are used, and that no part gives
    ending: list[str]  # the tensors that nothing reads after it

    @property
    def id(self) -> str:
        return f"{self.origin.suite}/{self.origin.test}"


def _parts(node: Node) -> tuple[list[Translated], str]:
    try:
        parts = translated(node)
    except Unsupported as reason:
        return [], str(reason)
    for part in parts:
        if not all(x.name or x.data is not None for x in part.inputs.values()):
            return [], f"qvalidate has it only {part.layer.note}"
    return parts, ""


def stages(model: Model, graph: Graph, declare: Callable[[Spec], Spec]) -> list[Stage]:
    """`declare` adds the user's tolerance to each case."""
    kept = {*model.outputs, *graph.state}
    used = kept.union(*(node.reads for node in graph.nodes))
    endings = last_uses([[*node.reads, *node.writes] for node in graph.nodes])
    planned: dict[str, Stage] = {}
    for node, ending in zip(graph.nodes, endings, strict=True):
        parts, problem = _parts(node)
        word = parts[0].spec.op.name if parts else re.sub(r"\W+", "_", node.kind).lower()
        test = f"{word}_{node.index}"
        while test in planned:
            test += "_"
        origin = Origin(model.path, 1, model.name, test)
        # Real data is what it is, however little it varies.
        named = {"id": f"{model.name}/{test}", "origin": origin, "allow_weak": True}
        parts = [part._replace(spec=declare(part.spec._replace(**named))) for part in parts]  # type: ignore[arg-type]
        wanted = used.union(x.name for part in parts for x in part.inputs.values())
        left = node.writes.keys() - {x.name for part in parts for x in part.outputs.values()}
        needs_runtime = not parts or not left.isdisjoint(wanted)
        ending = [name for name in ending if name not in kept]
        planned[test] = Stage(node, origin, parts, problem, needs_runtime, ending)
    return list(planned.values())
