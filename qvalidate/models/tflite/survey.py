"""The nodes of a .tflite file, with the shapes that follow from its inputs'."""

from dataclasses import replace
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from qvalidate.models.model import (
    Graph,
    RunFailed,
    guess_note,
    is_runnable,
    last_uses,
    stand_in_values,
)
from qvalidate.models.node import Arrays, Named, Node, Options, function
from qvalidate.models.tensor import ModelTensor
from qvalidate.models.tflite import movement, recurrent  # noqa: F401
from qvalidate.models.tflite.file import File, present
from qvalidate.models.tflite.layers import CLAMPS, TABLE
from qvalidate.models.tflite.resources import Resources
from qvalidate.models.tflite.runtime import run_alone
from qvalidate.models.tflite.tensors import listed, names_in, text
from qvalidate.numerics.arrays import Array

_FUSED_NAMES = names_in(schema.ActivationFunctionType)
_FUSED = {"NONE": None, "TANH": function("tanh"), **CLAMPS}


def _options(operator: Any) -> Options:
    tables = list(filter(None, (operator.builtinOptions, operator.builtinOptions2)))
    values = {name: value for table in tables for name, value in vars(table).items()}
    defaults = {name: value for table in tables for name, value in vars(type(table)()).items()}
    return Options(values, defaults)


def _cleared(variable: ModelTensor) -> Array:
    """As LiteRT resets it: to real 0."""
    zero = np.ravel(variable.quantization.offset)[0] if variable.quantization else 0
    return np.broadcast_to(np.array(zero).astype(variable.storage), variable.shape)


class Survey:
    """The shapes are the file's, unless it leaves some open. Then every node is run to see them."""

    def __init__(self, file: File, inputs: Arrays) -> None:
        self._file, self._graph = file, Graph()
        self._values: dict[str, ModelTensor | None] = {x.name: x for x in file.tensors}
        self._values |= {name: self._shaped(name, x.shape) for name, x in inputs.items()}
        self._graph.state = {
            file.tensors[i].name: _cleared(file.tensors[i]) for i in file.variables
        }
        self._resources = Resources(file, self._graph.state)
        self._live = {name: x for name, x in inputs.items() if is_runnable(x.shape)}

    def graph(self) -> Graph:
        file, graph, operators = self._file, self._graph, self._file.operators
        endings = last_uses([self._names(x.inputs) + self._names(x.outputs) for _, x in operators])
        is_open = self._is_open()
        for (index, operator), ending in zip(operators, endings, strict=True):
            node = self._node(index, operator)
            if node.kind == "DEQUANTIZE" and not node.reads and node[0].data is not None:
                self._values[node.output.name] = replace(node[0].as_float(), name=node.output.name)
            elif is_open:
                self._values |= self._results(node)
                for name in ending:
                    self._live.pop(name, None)
            node = self._node(index, operator)
            if all(x and x.data is not None for x in node.writes.values()):
                graph.folded += 1
            else:
                graph.nodes.append(node)
        tensors = (x for node in graph.nodes for x in (*node.inputs, *node.outputs) if x)
        graph.may_vary = is_open and any(x.may_be_lengths for x in tensors)
        if (
            any(node.kind in ("WHILE", "IF") for node in graph.nodes)
            or len(file.model.signatureDefs or ()) > 1
        ):
            graph.notes.append(
                "only the main graph is read, without loops, branches or other signatures"
            )
        return graph

    def _is_open(self) -> bool:
        """Whether any shape may differ from the file's, which are for a batch of the usual size."""
        results = (name for _, x in self._file.operators for name in self._names(x.outputs))
        # A converter leaves out the shapes that it cannot work out, as those of a custom operator.
        is_unstated = any((x := self._values[name]) and not x.shape for name in results)
        return is_unstated or any(
            axes - {0} or (axes and (x.shape != stated.shape or x.may_be_lengths))
            for stated, axes in zip(self._file.tensors, self._file.open_axes, strict=True)
            if (x := self._values[stated.name])
        )

    def _names(self, indices: Any) -> list[str]:
        return [self._file.tensors[index].name for index in present(indices)]

    def _shaped(self, name: str, shape: Any, data: Array | None = None) -> ModelTensor:
        return replace(self._file.tensors[self._file.places[name]], shape=tuple(shape), data=data)

    def _node(self, index: int, operator: Any) -> Node:
        file, values, made = self._file, self._values, self._names(operator.outputs)
        kind, options = file.kind(operator), _options(operator)
        inputs = [values[file.tensors[i].name] if i >= 0 else None for i in listed(operator.inputs)]
        name = text(file.main.tensors[file.places[made[0]]].name) if made else ""
        node = Node(index, kind, name, inputs, [values[n] for n in made], TABLE.get(kind), options)
        fused = _FUSED_NAMES.get(options.get("fusedActivationFunction", 0), "")
        node.activation = _FUSED.get(fused)
        if fused not in _FUSED:
            node.problem = "qvalidate has no such fused activation"
        if not all(map(values.get, self._names(operator.inputs))):
            node.problem = "a tensor's shape is known only at run time"

        fed = self._names([i for i in present(operator.inputs) if file.is_fed(operator, i)])
        folded = {x.name: x.data for x in inputs if x and x.name in fed and x.data is not None}
        made += self._names([i for i in present(operator.inputs) if i in file.variables])
        node.reads, node.writes = {*fed} - folded.keys(), {name: values[name] for name in made}
        node.run = lambda given: run_alone(
            file, operator, {name: folded.get(name, given.get(name)) for name in fed}, made
        )
        return self._resources.bound(node, operator)

    def _results(self, node: Node) -> Named:
        """With their real shapes. Their values go on to the following nodes."""
        given, names = self._graph.state | self._live, node.writes.keys() & self._file.places
        try:
            if not given.keys() >= {*node.reads}:
                raise RunFailed
            self._live |= (results := node.run(given))
        except RunFailed:
            guessed = {name: self._guessed(name, node) for name in names}
            self._live |= stand_in_values(guessed)
            return guessed
        is_constant = node.kind == "SHAPE" or not (node.reads or "RANDOM" in node.kind)
        return {
            n: self._shaped(n, results[n].shape, results[n] if is_constant else None) for n in names
        }

    def _guessed(self, name: str, node: Node) -> ModelTensor | None:
        """A result that LiteRT cannot compute takes its open axes from the node's first input."""
        place, first = self._file.places[name], next(iter(node.inputs), None)
        stated, axes = self._file.tensors[place], self._file.open_axes[place]
        if not axes:
            return stated
        if not first or max(axes) >= len(first.shape):
            return None
        if axes != {0}:
            self._graph.notes.append(guess_note(node.index, node.kind))
        return self._shaped(
            name, (first.shape[a] if a in axes else n for a, n in enumerate(stated.shape))
        )
