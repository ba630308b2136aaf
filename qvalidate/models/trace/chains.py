"""Two runs of a model side by side: one on the target, and one on the references.

Each layer is judged on the inputs that the target's own chain gave it, so a wrong layer does not
make the next ones wrong. The references' chain only measures how far the values have drifted.
"""

from collections import ChainMap
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from qvalidate.judge.trial import prepare
from qvalidate.models.model import Graph, Model, RunFailed
from qvalidate.models.node import Arrays, Node
from qvalidate.models.tensor import ModelTensor
from qvalidate.models.trace.drift import add_answer, distance
from qvalidate.models.trace.examiner import Examiner, Expected
from qvalidate.models.trace.plan import Declare, Stage, stages
from qvalidate.models.trace.samples import Sample
from qvalidate.models.translate import INDICES, Translated
from qvalidate.numerics.arrays import Array, Shape, same_bits
from qvalidate.records.case import Spec
from qvalidate.records.entry import Entry
from qvalidate.records.errors import InputError
from qvalidate.records.trace import FinalAnswer, Trace

_Fed = tuple[Translated, Arrays]  # a case, and the values of a chain


class _Pair(NamedTuple):
    """Tensors by name. Where the chains agree, both hold the very same array."""

    own: dict[str, Array]
    ideal: dict[str, Array]

    def agree_on(self, names: Iterable[str]) -> bool:
        return all(self.own.get(name) is self.ideal.get(name) for name in names)

    def add(self, own: Arrays, ideal: Arrays) -> None:
        for name, values in ideal.items():
            is_same = (
                isinstance(values, np.ndarray)
                and not values.dtype.hasobject
                and same_bits(own[name], values)
            )
            self.own[name], self.ideal[name] = values if is_same else own[name], values


class _Diverged(Exception):
    """Neither chain gives a result of the shape that the following layers were planned for."""


class Chains:
    def __init__(self, model: Model, examiner: Examiner, declare: Declare) -> None:
        self._model, self._examiner, self._declare = model, examiner, declare
        self._live = _Pair({}, {})
        self._graph, self._stages, self._shapes = Graph(), list[Stage](), list[Shape]()
        self._answers = {name: FinalAnswer(name) for name in model.outputs}
        self._notes: dict[str, None] = {}
        self._samples = 0
        self._ids: list[str] = []  # of the stages of all samples, in running order

    @property
    def entries(self) -> list[Entry]:
        return list(filter(None, map(self._examiner.entries.get, self._ids)))

    @property
    def trace(self) -> Trace:
        model, examiner = self._model, self._examiner
        layers = [examiner.layers[entry.id] for entry in self.entries]
        answers = [answer for answer in self._answers.values() if answer.drift.elements]
        return Trace(model.path.name, model.runtime, self._samples, layers, answers, [*self._notes])

    @np.errstate(all="ignore")
    def run(self, sample: Sample, advance: Callable[[float], None] = lambda share: None) -> Arrays:
        """Gives the outputs of the target's chain. Variables keep their values for the next run."""
        self._plan(sample.inputs)
        live, results = self._live, dict[str, ModelTensor | None]()
        for chain in live:
            for name in chain.keys() - self._graph.state:
                del chain[name]
            chain |= {**self._graph.state, **chain, **sample.inputs}
        self._samples += 1
        for stage in self._stages:
            try:
                self._take(stage, sample.name)
            except _Diverged:
                self._end_early(stage, sample.name)
                return {}
            results |= {n: x for n, x in stage.node.writes.items() if n in self._answers}
            advance(1 / len(self._stages))
        for name, tensor in results.items():
            add_answer(self._answers[name], live.own[name], live.ideal[name], tensor)
        return {name: live.own[name] for name in results}

    def _end_early(self, last: Stage, sample: str) -> None:
        problem = f"{last.id} gave another shape than in the model's own run"
        self._notes[f"the trace of {sample} ends early: {problem}"] = None
        for stage in self._stages:
            if stage.id not in self._examiner.entries:
                self._examiner.pass_over(stage, "the trace ended before it", "nothing")

    def _plan(self, inputs: Arrays) -> None:
        shapes = [values.shape for values in inputs.values()]
        if shapes != self._shapes or self._graph.may_vary:
            self._graph, self._shapes = self._model.graph(inputs), shapes
            self._stages = stages(self._model, self._graph, self._declare)
            self._ids = _merged(self._ids, [stage.id for stage in self._stages])

    def _take(self, stage: Stage, sample: str) -> None:
        node, live, made = stage.node, self._live, _Pair({}, {})
        for name in {*node.reads} - live.own.keys():
            raise InputError(
                f"{self._model.path}: nothing gives {name}, which layer {node.index} reads"
            )
        layer, (parts, problem) = self._examiner.layer(stage), stage.cases(live.own)
        twins = parts if live.agree_on(node.reads) else stage.cases(live.ideal).parts
        if not parts:
            self._examiner.pass_over(
                stage, f"{problem}; {self._model.runtime} computes it", "runtime"
            )
        if stage.needs_runtime(parts) or not twins:
            made.add(*self._by_runtime(stage, problem))
        for part, twin in zip(parts, twins or parts, strict=True):
            # A variable is read as it was before the layer.
            own, ideal = (ChainMap(*chain) for chain in zip(live, made, strict=True))
            is_shared = live.agree_on(node.reads) and made.agree_on(made.own)
            made.add(
                *self._by_case(stage, (part, own), None if is_shared else (twin, ideal), sample)
            )
            layer.note = layer.note or part.layer.note
        for name in made.own:
            layer.drift |= distance(made.own[name], made.ideal[name], node.writes[name])
        for chain, results in zip(live, made, strict=True):
            chain |= results
            for name in stage.ending:
                chain.pop(name, None)

    def _by_case(
        self, stage: Stage, own: _Fed, ideal: _Fed | None, sample: str
    ) -> tuple[Arrays, Arrays]:
        """`ideal` is None if both chains give the layer the same inputs."""
        (part, _), spec = own, _with_arrays(own)
        other = cache(lambda: ideal and self._by_reference(_with_arrays(ideal)))
        got, expected = self._examiner.examine(stage, spec, sample, meanwhile=other)
        theirs = other() or expected or self._by_reference(spec)
        mine = got or (expected or (self._by_reference(spec) if ideal else theirs)).outputs
        if not theirs.is_defined:
            if any(name in INDICES for name in part.inputs):
                raise InputError(f"on {sample}, {stage.id} gets an index outside its table")
            self._notes[f"part of the result of {stage.id} is undefined, so it may drift"] = None
        return _in_model(mine, part, stage.node), _in_model(theirs.outputs, part, stage.node)

    def _by_reference(self, spec: Spec) -> Expected:
        return Expected.of(prepare(spec, 0, self._examiner.target.names))

    def _by_runtime(self, stage: Stage, reason: str) -> tuple[Arrays, Arrays]:
        """A chain whose values make the layer fail, or change its shape, takes the other's."""
        node, live = stage.node, self._live
        try:
            ideal = node.run(live.ideal)
        except RunFailed as error:
            layer, runtime = f"layer {node.index}, {node.kind}", self._model.runtime
            problem = f"neither qvalidate nor {runtime} can compute {layer}"
            reasons = f"{reason}; " * bool(reason) + f"{runtime}: {error}"
            raise InputError(f"{self._model.path}: {problem}: {reasons}") from None
        own = ideal if live.agree_on(node.reads) else None
        with suppress(RunFailed):
            own = own or node.run(live.own)
        usable = [results for results in (own, ideal) if results and _fit(results, node)]
        if not usable:
            raise _Diverged
        if len(usable) == 1:
            problem = "one chain's values changed a shape or made it fail, so both go on alike"
            self._notes[f"at {stage.id}, {problem}"] = None
        return usable[0], usable[-1]


def _merged(old: list[str], new: list[str]) -> list[str]:
    """Other shapes may make other layers, as where a cache is empty. Each keeps its place."""
    places, previous = {id: (place, 0) for place, id in enumerate(old)}, (-1, 0)
    for id in new:
        previous = places.setdefault(id, (previous[0], previous[1] + 1))
    return sorted(places, key=places.__getitem__)


def _with_arrays(fed: _Fed) -> Spec:
    part, values = fed
    return part.spec._replace(arrays=part.arrays(values))


def _fit(results: Arrays, node: Node) -> bool:
    return all(not x or results[name].shape == x.shape for name, x in node.writes.items())


def _in_model(outputs: Arrays, part: Translated, node: Node) -> Arrays:
    results = {name: take(outputs["output"]) for name, take in part.layer.repeats.items()}
    results |= {x.name: x.to_model(outputs[name]) for name, x in part.outputs.items() if x.name}
    return {
        name: results[name].reshape(x.shape).astype(x.storage, order="C", copy=False)
        for name, x in node.writes.items()
        if x and name in results
    }
