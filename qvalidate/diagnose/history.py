"""What a live target has run, and what explained its failures."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace

from qvalidate.judge.trial import Trial, prepare
from qvalidate.kernels.fault import FAULTS, Fault
from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case, Origin, Spec

# So many alike failures are compared with the whole catalogue before a shortlist is trusted.
_FULL_SEARCHES = 32


class History:
    def __init__(self) -> None:
        self._first: dict[Hashable, tuple[Spec, int]] = {}
        self._latest: dict[Hashable, tuple[Spec, int]] = {}
        self._prepared: Trial | None = None
        self._searches: Counter[Hashable] = Counter()
        self._fruitless: Counter[Hashable] = Counter()
        self._fruitful: set[Origin] = set()
        self._matched: dict[Hashable, set[type[Fault]]] = defaultdict(set)

    def ran(self, spec: Spec, seed: int) -> None:
        for key in _cache_keys(spec):
            self._first.setdefault(key, (spec, seed))
            self._latest[key] = spec, seed

    def stale_views(
        self, spec: Spec, case: Case, inputs: Mapping[str, Array], weights: list[str]
    ) -> Iterator[tuple[str, Case, Mapping[str, Array]]]:
        """This run as a kernel sees it that has kept something of an earlier one, and what."""
        runs = [
            known.get(key) for key in _cache_keys(spec) for known in (self._first, self._latest)
        ]
        distinct = {(run[0].id, run[1]): run for run in runs if run}
        distinct.pop((spec.id, case.seed), None)
        for earlier, seed in distinct.values():
            if not (old := self._prepared) or old.spec is not earlier or old.case.seed != seed:
                old = self._prepared = prepare(earlier, seed)
            yield from _mixtures(old, case, inputs, weights)

    def shortlist(self, spec: Spec) -> list[type[Fault]]:
        """The forms that have matched failures like this one, and those listed before them."""
        kind = _kind(spec)
        if self._searches[kind] < _FULL_SEARCHES:
            return []
        last: dict[str, int] = {}
        for form in self._matched[kind]:
            last[form.name] = max(last.get(form.name, 0), FAULTS[form.name].index(form))
        return [form for name in FAULTS if name in last for form in FAULTS[name][: last[name] + 1]]

    def is_hopeless(self, spec: Spec, look: Hashable) -> bool:
        """Whether many runs of this test have failed so, and no replay ever came close."""
        fruitless = self._fruitless[spec.origin, _kind(spec), look]
        return spec.origin not in self._fruitful and fruitless >= _FULL_SEARCHES

    def concluded(self, spec: Spec, look: Hashable, fruitful: bool) -> None:
        if fruitful:
            self._fruitful.add(spec.origin)
        else:
            self._fruitless[spec.origin, _kind(spec), look] += 1

    def searched(self, spec: Spec, matched: list[type[Fault]]) -> None:
        if matched:
            self._searches[_kind(spec)] += 1
            self._matched[_kind(spec)].update(matched)


def _cache_keys(spec: Spec) -> tuple[Hashable, ...]:
    """What a kernel might tell runs apart by: the case, or only the form of its weights."""
    forms = tuple(spec.tensors[name][:2] for name in spec.tensors if name.endswith("weights"))
    return (spec.id, (spec.op.name, forms)) if forms else (spec.id,)


def _kind(spec: Spec) -> Hashable:
    """Two faults give the same outputs where offsets are 0 or scales are equal."""
    x = spec.tensors["input"]
    traits = ((t.type, t.offset == 0, t.scale == x.scale) for t in spec.tensors.values())
    return spec.op.name, *traits


def _mixtures(
    old: Trial, case: Case, inputs: Mapping[str, Array], weights: list[str]
) -> Iterator[tuple[str, Case, Mapping[str, Array]]]:

    def values(*names: str) -> Mapping[str, Array]:
        return {**inputs, **{n: old.inputs[n].stored for n in names if n in old.inputs}}

    def encoded(names: list[str], *fields: str) -> Case:
        kept = {
            name: case.tensors[name].rescaled(**{f: getattr(old.tensors[name], f) for f in fields})
            for name in names
            if name in old.tensors
        }
        return replace(case, tensors={**case.tensors, **kept})

    quantized = [name for name, tensor in case.tensors.items() if tensor.type.quantized]
    if weights:
        yield "weights", case, values(*weights)
        yield "weights and bias", case, values(*weights, "bias")
    if weights and quantized:
        yield "centred weights", encoded(weights, "offset"), values(*weights)
        yield "decoded weights", encoded(weights, "scale", "offset"), values(*weights)
        yield "weights and multipliers", encoded(quantized, "scale"), values(*weights)
    if quantized:
        yield "multipliers", encoded(quantized, "scale"), inputs
        yield "multipliers and offsets", encoded(quantized, "scale", "offset"), inputs
