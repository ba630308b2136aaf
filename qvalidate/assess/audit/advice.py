"""Finding a suite edit that catches a fault, by trying edits until one does."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations
from typing import Any

from qvalidate.assess.audit.variants import variants
from qvalidate.assess.experiment import Experiment
from qvalidate.kernels.fault import Injection
from qvalidate.records.case import Spec
from qvalidate.records.errors import InputError
from qvalidate.records.selector import Selector
from qvalidate.suite.build import spec_of
from qvalidate.suite.write import fields_of, flow

_CASES_TRIED = 6
_MOST_WORK = 3e6  # of a new test


def name_of_test(spec: Spec) -> str:
    return f"{spec.origin.suite}/{spec.origin.test}"


class Adviser:
    def __init__(self, seed: int, target: Collection[str]) -> None:
        self._seed, self._target = seed, target
        self._new_tests: dict[str, Experiment | None] = {}

    def tighten(self, experiment: Experiment) -> str:
        """For a case that would catch the fault under `auto`."""
        spec, rule = experiment.spec, next(r.rule for r in experiment.references.values())
        terms = rule.contract.terms
        if spec.tolerance[0].when == Selector() and "tolerance=" not in spec.id:
            return _set(spec, {"tolerance": terms or "auto"})
        return f"In {_place(spec)}, replace that tolerance with `{flow(terms or 'auto')}`."

    def expose(self, injections: Sequence[Injection], specs: Sequence[Spec]) -> str | None:
        """An edit after which the injections are caught: to a test if possible, or a new one."""
        specs = _unlike(specs)
        for spec in specs:
            for fields, edited in _made_automatic(spec):
                if any(f"{field}=" in spec.id for field in fields):
                    continue  # a row sets it, which the test's own value would not replace
                if self._catches(Experiment(edited, self._seed, self._target), injections):
                    return _set(spec, fields)
        for spec in specs:
            for test in variants(Experiment(_plain(spec), self._seed, self._target)):
                if (experiment := self._new_test(test, spec)) and self._catches(
                    experiment, injections
                ):
                    name = f"{spec.op.name}_{injections[0].fault}"
                    return f"Add the test `{flow({'name': name, **test})}`."
        return None

    def pick(self, injections: Sequence[Injection], specs: Sequence[Spec]) -> str | None:
        """The smallest of some cases that catches the injections, as a test to add."""
        for spec in sorted(specs, key=lambda spec: spec.work):
            experiment = self._new_test(test := fields_of(spec), spec)
            if experiment and self._catches(experiment, injections):
                name = f"{spec.op.name}_{injections[0].fault}"
                return f"Add the test `{flow({'name': name, **test})}`."
        return None

    def _catches(self, experiment: Experiment, injections: Sequence[Injection]) -> bool:
        possible = set(injections) <= set(experiment.injections)
        return possible and all(map(experiment.catches, injections)) and experiment.passes()

    def _new_test(self, fields: dict[str, Any], like: Spec) -> Experiment | None:
        """None if the fields make no case, or too large a one."""
        if (key := repr(fields)) not in self._new_tests:
            self._new_tests[key] = None
            try:
                spec = spec_of({"name": "new", **fields})
            except InputError:
                return None
            if spec.work <= max(_MOST_WORK, 2 * like.work):
                self._new_tests[key] = Experiment(spec, self._seed, self._target)
        return self._new_tests[key]


def _place(spec: Spec) -> str:
    return f"{name_of_test(spec)} ({spec.origin.file}:{spec.origin.line})"


def _set(spec: Spec, fields: dict[str, Any]) -> str:
    settings = " and ".join(f"`{key}: {flow(value)}`" for key, value in fields.items())
    return f"In {_place(spec)}, set {settings}."


def _unlike(specs: Sequence[Spec]) -> list[Spec]:
    """A few cases, small ones by preference, that differ in more than their sizes."""
    kinds: dict[str, Spec] = {}
    for spec in specs:
        fields = fields_of(spec)
        kinds.setdefault(repr([v for v in fields.values() if isinstance(v, str | bool)]), spec)
    return list(kinds.values())[:_CASES_TRIED]


def _automatic(spec: Spec) -> dict[str, dict[str, Any]]:
    """For each field that the case pins, the changes to its spec that `auto` would make."""
    open_tensors = {n: t.quantized(None) for n, t in spec.tensors.items()}
    changes: dict[str, dict[str, Any]] = {
        "quantization": {"tensors": open_tensors},
        "fill": {"fills": {}},
        "tolerance": {"tolerance": ()},
    }
    return {field: change for field, change in changes.items() if spec._replace(**change) != spec}


def _made_automatic(spec: Spec) -> Iterator[tuple[dict[str, str], Spec]]:
    """The case with some of its fields left to `auto`, the fewest first."""
    pinned = _automatic(spec)
    for count in range(1, len(pinned) + 1):
        for fields in combinations(pinned, count):
            changes = {key: value for field in fields for key, value in pinned[field].items()}
            yield dict.fromkeys(fields, "auto"), spec._replace(**changes)


def _plain(spec: Spec) -> Spec:
    changes = {key: value for change in _automatic(spec).values() for key, value in change.items()}
    return spec._replace(**changes, data=None)
