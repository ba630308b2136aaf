"""Resource variables, in which streaming models keep their state from one run to the next."""

from dataclasses import replace
from typing import Any

from qvalidate.models.node import Node
from qvalidate.models.tflite.file import File
from qvalidate.models.tflite.tensors import listed, read_tensors, text
from qvalidate.numerics.arrays import Array


class Resources:
    """LiteRT would forget them between one-operator models, so here they are plain tensors."""

    def __init__(self, file: File, state: dict[str, Array]) -> None:
        """Their first values are added to `state`."""
        self._file, self._model, self._state = file, file.model, state
        self._handles = self._handles_in(file.main)

    def _handles_in(self, graph: Any) -> dict[int, str]:
        """The variable that each handle stands for."""
        return {
            operator.outputs[0]: f"variable {text(operator.builtinOptions.sharedName)}"
            for operator in graph.operators or ()
            if self._file.kind(operator) == "VAR_HANDLE"
        }

    def bound(self, node: Node, operator: Any) -> Node:
        """A node that reads or assigns a variable becomes a copy."""
        if node.kind == "CALL_ONCE":
            self._initialize(self._model.subgraphs[operator.builtinOptions.initSubgraphIndex])
            node.run = lambda values: {}
        elif node.kind == "VAR_HANDLE":
            node.writes, node.run = {}, lambda values: {}
        elif node.kind == "READ_VARIABLE":
            variable, (name,) = self._handles[operator.inputs[0]], node.writes
            node.reads, node.run = [variable], lambda values: {name: values[variable]}
        elif node.kind == "ASSIGN_VARIABLE" and (value := node.inputs[1]):
            variable = self._handles[operator.inputs[0]]
            node.reads = [value.name] * (value.data is None)
            node.writes = {variable: replace(value, name=variable, data=None)}
            node.run = lambda values: {
                variable: values[value.name] if node.reads else value.constant
            }
        return node

    def _initialize(self, graph: Any) -> None:
        handles, tensors = self._handles_in(graph), read_tensors(graph.tensors, self._model.buffers)
        for operator in graph.operators or ():
            if self._file.kind(operator) == "ASSIGN_VARIABLE":
                handle, value = listed(operator.inputs)
                if (data := tensors[value].data) is not None:
                    self._state[handles[handle]] = data
