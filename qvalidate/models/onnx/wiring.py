"""Which step of an ONNX graph makes and reads each tensor, and running a group of them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from qvalidate.models.model import RunFailed
from qvalidate.models.node import Arrays
from qvalidate.models.onnx.runtime import Runtime
from qvalidate.models.onnx.step import Step
from qvalidate.models.onnx.survey import Survey
from qvalidate.numerics.arrays import Array


class Wiring:
    def __init__(self, survey: Survey, runtime: Runtime, results: Collection[str]) -> None:
        self._survey, self._runtime = survey, runtime
        self.values, self.results = survey.values, results
        self.steps = [step for step in survey.steps if not self.is_folded(step)]
        self.makers = {name: step for step in self.steps for name in step.writes}
        self.readers: dict[str, list[Step]] = defaultdict(list)
        for step in self.steps:
            for name in step.reads:
                self.readers[name].append(step)

    def is_constant(self, name: str) -> bool:
        return name in self.values and self.values[name].data is not None

    def is_folded(self, step: Step) -> bool:
        return all(map(self.is_constant, step.writes))

    def only_reader(self, name: str, *kinds: str) -> Step | None:
        readers = self.readers[name]
        is_alone = len(readers) == 1 and name not in self.results
        return readers[0] if is_alone and readers[0].kind in kinds else None

    def origins(self, name: str, edge: Collection[str]) -> Iterator[str]:
        """The tensors at the `edge` of a group of steps from which one inside it is computed."""
        for read in self.makers[name].reads:
            if not self.is_constant(read):
                is_outside = read in edge or read not in self.makers
                yield from [read] if is_outside else self.origins(read, edge)

    def run(self, wanted: Sequence[str], given: Arrays) -> dict[str, Array]:
        """Runs every step between the given tensors and the wanted ones."""
        values = dict(given)

        def compute(name: str) -> Array:
            if name not in values:
                if not (step := self.makers.get(name)):
                    raise RunFailed(f"the model does not define {name}")
                constants = self._survey.constants_of(step)
                inputs = {read: compute(read) for read in step.reads if read not in constants}
                values.update(self._runtime.run(step, inputs, constants))
            return values[name]

        return {name: compute(name) for name in wanted}
