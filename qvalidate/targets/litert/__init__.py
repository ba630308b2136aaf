"""LiteRT's kernels, through a model of one case."""

import re
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import Buffers
from qvalidate.targets.linear import is_mixed
from qvalidate.targets.litert import elementwise, layers, mixed, movement, recurrent, rows  # noqa: F401
from qvalidate.targets.litert.graph import TABLE, Graph
from qvalidate.targets.table import decline_unless, refusals

_RESOLVERS = {
    "reference": OpResolverType.BUILTIN_REF,
    "optimized": OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
    "xnnpack": OpResolverType.AUTO,
}
# XNNPACK builds its runtime only for nodes that it has accepted.
_EARLY_REFUSAL = re.compile(r"^(?!.*(failed to \w+ XNNPACK runtime|XNNPACK delegate failed))", re.I)
# Many kernels look at their types only when they are invoked.
_LATE_REFUSAL = re.compile(r"support|requires|only defined", re.IGNORECASE)
_NOISE = r"\S+\.(cc|h)(:\d+)? |Node number .*"


class LiteRt(Target):
    takes_plugins = False
    follows_layout = False
    operators = TABLE

    def __init__(self, resolver: str = "reference") -> None:
        self._resolver = resolver
        self.details = f"LiteRT {version('ai-edge-litert')}, {resolver} kernels"

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        graph = Graph(case, inputs)
        function: Any = mixed.product if is_mixed(case) else TABLE[case.op.name]
        made = function(graph, case.op)
        outputs = [value.id for value in (made if isinstance(made, list) else [made])]
        model = graph.serialized(outputs)
        with refusals("LiteRT", _NOISE, only=_EARLY_REFUSAL):
            interpreter = Interpreter(
                model_content=model,
                num_threads=1,
                experimental_op_resolver_type=_RESOLVERS[self._resolver],
            )
            interpreter.allocate_tensors()
        if self._resolver == "xnnpack":
            decline_unless(_is_delegated(interpreter, graph, outputs), "XNNPACK does not take it")
        for index, values in graph.feeds.items():
            interpreter.set_tensor(index, values)
        with refusals("LiteRT", _NOISE, only=_LATE_REFUSAL):
            interpreter.invoke()
        results = (np.atleast_1d(interpreter.get_tensor(index)) for index in outputs)
        return dict(zip(case.op.outputs, results, strict=True))


def _is_delegated(interpreter: Interpreter, graph: Graph, outputs: list[int]) -> bool:
    """Whether XNNPACK runs the whole graph. What it leaves falls silently to other kernels."""
    computed = {index for node in graph.nodes for index in node.outputs}
    return any(
        node["op_name"] == "DELEGATE"
        and set(outputs) <= set(node["outputs"])
        and computed.isdisjoint(node["inputs"])
        for node in interpreter._get_ops_details()
    )
