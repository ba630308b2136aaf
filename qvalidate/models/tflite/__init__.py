"""Reading a .tflite file."""

from pathlib import Path

from qvalidate.models.model import Graph, Model, Source
from qvalidate.models.node import Arrays
from qvalidate.models.tflite.file import File, present
from qvalidate.models.tflite.survey import Survey


class TfliteModel(Model):
    form, runtime = "TFLite", "LiteRT"

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._file = file = File(path.read_bytes())
        self.outputs = [file.tensors[index].name for index in present(file.main.outputs)]
        self.inputs = {file.tensors[i].name: self._source(i) for i in present(file.main.inputs)}

    def _source(self, index: int) -> Source:
        file, tensor = self._file, self._file.tensors[index]
        shape = [
            f"{tensor.name}.{axis}" if axis in file.open_axes[index] else length
            for axis, length in enumerate(tensor.shape)
        ]
        # An open first axis is a batch if each result has one too.
        if all(0 in file.open_axes[end] for end in (index, *present(file.main.outputs))):
            return Source(("batch", *shape[1:]), tensor.storage, tensor.shape[0])
        return Source(tuple(shape), tensor.storage)

    def _graph(self, inputs: Arrays) -> Graph:
        return Survey(self._file, inputs).graph()
