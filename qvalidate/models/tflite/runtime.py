"""Computing one operator of a .tflite file, as a model of its own."""

import faulthandler
import multiprocessing
import sys
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from qvalidate.models.model import RunFailed
from qvalidate.models.tflite.file import File, present
from qvalidate.numerics.arrays import Array
from qvalidate.targets.litert.graph import AlignedBuffer

_CALLERS = ("WHILE", "IF", "STABLEHLO")  # these run other graphs of the model


def run_alone(
    file: File, operator: Any, feeds: Mapping[str, Any], wanted: Sequence[str]
) -> dict[str, Array]:
    # It takes any state for 16 bits, and writes past the end of a narrower one.
    if file.kind(operator) == "SVDF" and file.tensors[operator.inputs[4]].storage == "int8":
        raise RunFailed("its SVDF has no 8-bit state")
    return _apart(lambda: _interpreted(file, operator, feeds, wanted))


def _apart(work: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """In a process of its own, since LiteRT aborts on some layers that it lacks."""
    if sys.platform != "linux":  # where forking is not safe
        return work()

    def answer() -> None:
        faulthandler.disable()
        try:
            sender.send(work())
        except (Exception, KeyboardInterrupt) as error:
            sender.send(error)

    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    with receiver, sender:
        (child := context.Process(target=answer, daemon=True)).start()
        sender.close()
        try:
            results = receiver.recv()
        except EOFError:
            results = RunFailed("it crashed")
        finally:
            child.kill()
            child.join()
    if isinstance(results, BaseException):
        raise results
    return results


def _interpreted(
    file: File, operator: Any, feeds: Mapping[str, Any], wanted: Sequence[str]
) -> dict[str, Array]:
    alone = _Alone(file, operator)
    for name, values in feeds.items():
        alone.feed(file.places[name], values)
    try:
        interpreter = Interpreter(
            model_content=alone.serialized(),
            num_threads=1,
            experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        )
        interpreter.allocate_tensors()
        for name, values in feeds.items():
            interpreter.set_tensor(alone.place(file.places[name]), values)
        interpreter.invoke()
        places = {name: alone.place(file.places[name]) for name in wanted}
        return {name: np.asarray(interpreter.get_tensor(place)) for name, place in places.items()}
    except (RuntimeError, ValueError) as error:
        raise RunFailed(" ".join(str(error).split())) from None


class _Alone:
    """A model with one operator, and only the tensors and buffers that it needs."""

    def __init__(self, file: File, operator: Any) -> None:
        self._file, self._places = file, {-1: -1}
        self._graph = graph = schema.SubGraphT([], [], operators=[own := copy(operator)])
        for side in ("inputs", "outputs", "intermediates"):
            if (indices := getattr(operator, side)) is not None:
                setattr(own, side, list(map(self.place, indices)))
        graph.outputs = present(own.outputs)
        self._model = model = schema.ModelT(3, file.model.operatorCodes, [graph])
        if file.kind(operator).startswith(_CALLERS):
            model.subgraphs += file.model.subgraphs[1:]
        else:  # the interpreter refuses a model that so much as lists an operator that it lacks
            model.operatorCodes, own.opcodeIndex = [model.operatorCodes[own.opcodeIndex]], 0

    def place(self, index: int) -> int:
        """The index here of a tensor of the main graph."""
        if index not in self._places:
            self._places[index] = len(self._graph.tensors)
            self._graph.tensors.append(tensor := copy(self._file.main.tensors[index]))
            blocks = tensor.quantization and tensor.quantization.details
            if isinstance(blocks, schema.BlockwiseQuantizationT):
                tensor.quantization = copy(tensor.quantization)
                tensor.quantization.details = blocks = copy(blocks)
                blocks.scales, blocks.zeroPoints = map(
                    self.place, (blocks.scales, blocks.zeroPoints)
                )
        return self._places[index]

    def feed(self, index: int, values: Array) -> None:
        self._graph.inputs.append(place := self.place(index))
        self._graph.tensors[place].shape, self._graph.tensors[place].buffer = list(values.shape), 0

    def serialized(self) -> bytes:
        model, buffers = self._model, self._file.model.buffers or [schema.BufferT()]
        used = {tensor.buffer for graph in model.subgraphs for tensor in graph.tensors or ()}
        model.buffers = [
            AlignedBuffer(buffer.data)
            if i in used and buffer.data is not None
            else schema.BufferT()
            for i, buffer in enumerate(buffers[: max(used, default=0) + 1])
        ]
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())
