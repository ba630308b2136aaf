"""The cases of a test that says `cover`, and their ids."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from itertools import islice
from multiprocessing import get_context
from signal import SIG_IGN, SIGINT, signal
from typing import Any, NamedTuple

from qvalidate.numerics.dtypes import DTYPES
from qvalidate.ops import OPERATORS
from qvalidate.records.activation import FUNCTIONS
from qvalidate.records.case import Origin, Spec
from qvalidate.records.errors import unknown
from qvalidate.records.operator import Operator
from qvalidate.records.selector import Selector
from qvalidate.suite.filtering import Wanted
from qvalidate.suite.problems import INVALID, Place, Problems
from qvalidate.suite.rows import Row, spelled
from qvalidate.suite.tolerances import CASE_FIELDS
from qvalidate.suite.traits.covering import Covering
from qvalidate.suite.traits.draw import Drawn, traits_of
from qvalidate.suite.traits.scope import Scope, ScopeField

# These are too long to spell out, so an id names the traits behind them.
_NAMED_BY_TRAIT = ("quantization", "fill", "dynamic")
_WORTH_A_PROCESS = 8  # coverings


@cache
def vocabulary(kind: type[Operator]) -> str:
    """Holds every word that the drawn part of an id can have."""
    traits = [f"{name} {t.field} {t.words(kind)}" for name, t in traits_of(kind).items()]
    values = [*DTYPES, *FUNCTIONS, "function true false null", repr(kind.model_fields)]
    return " ".join([*traits, *values])


def _label(drawn: Drawn) -> str:
    spec, fields = drawn.spec, dict(drawn.fields)
    if isinstance(fields.get("shape"), dict):
        fields["shape"] = ";".join(spelled(list(spec.tensors[name].shape)) for name in spec.inputs)
    if isinstance(fields.get("dtype"), dict):
        fields["dtype"] = ";".join(tensor.type.name for tensor in spec.tensors.values())
    traits = traits_of(type(spec.op))
    named = {
        name: value
        for name, value in drawn.traits.items()
        if traits[name].field in _NAMED_BY_TRAIT
        and traits[name].field in fields
        and value not in ("auto", "none")
    }
    shown = {key: value for key, value in fields.items() if key not in _NAMED_BY_TRAIT} | named
    return ",".join(f"{key}={spelled(value)}" for key, value in shown.items())


class Made(NamedTuple):
    specs: list[Spec]
    words: Mapping[str, Iterable[str]]  # the values of each trait, whether or not they were covered
    refusal: str  # why there is no case, if there is none


class Request(NamedTuple):
    """One covering: that of a test, or of one row of it."""

    start: str  # of its ids
    kind: type[Operator]
    origin: Origin
    scope: Scope
    pinned: Mapping[str, Any]
    exclusions: Sequence[Selector]

    def make(self) -> Made:
        covering = Covering(self.kind, self.origin, self.start, self.scope, self.pinned)
        specs: dict[str, Spec] = {}
        while drawn := covering.propose():
            id = (self.start + _label(drawn)).rstrip("/,")
            if id in specs or any(drawn.spec.matches(rule, ()) for rule in self.exclusions):
                covering.experience.decline(drawn.traits.items())
            elif covering.accept(drawn):
                specs[id] = drawn.spec._replace(id=id)
        refusal = str(covering.refusal or "`exclude` leaves none")
        return Made(list(specs.values()), covering.words, refusal)


def make_all(covers: Sequence["Cover"], jobs: int) -> None:
    """Making a case takes as long as running it, so many coverings are shared among processes."""
    requests = [request for cover in covers for request in cover.requests]
    with ExitStack() as stack:
        if (jobs := min(jobs, len(requests) // _WORTH_A_PROCESS)) > 1 and sys.platform == "linux":
            pool = ProcessPoolExecutor(jobs, get_context("fork"), signal, (SIGINT, SIG_IGN))
            stack.callback(pool.shutdown, cancel_futures=True)
            made: Iterator[Made] = pool.map(Request.make, requests)
        else:
            made = map(Request.make, requests)
        for cover in covers:
            cover.receive(list(islice(made, len(cover.requests))))


class Cover:
    """A test's `cover`: a covering for each of its rows, whose fields pin their traits."""

    def __init__(self, stated: Any, place: Place, origin: Origin, problems: Problems) -> None:
        self._scope = problems.parse(ScopeField, stated, place, "cover")
        self._place, self._origin, self._problems = place, origin, problems
        self._kinds: list[type[Operator]] = []
        self.requests: list[Request] = []
        self.specs: list[Spec] = []

    def plan(
        self, rows: Iterable[tuple[str, Row]], exclusions: Sequence[Selector], wanted: Wanted
    ) -> None:
        for labels, row in rows if self._scope is not INVALID else ():
            if not (kind := self._operator(row)):
                return
            self._kinds.append(kind)
            pinned = {key: setting.value for key, setting in row.items()}
            if "rounding" in row and row["rounding"].inherited and not kind.takes_rounding:
                del pinned["rounding"]
            start = f"{self._origin.suite}/{self._origin.test}/{labels}{',' * bool(labels)}"
            if wanted.may_include(pinned.get("tier", "precommit"), start, vocabulary(kind)):
                request = Request(start, kind, self._origin, self._scope, pinned, exclusions)
                self.requests.append(request)

    def receive(self, results: Sequence[Made]) -> None:
        for request, made in zip(self.requests, results, strict=True):
            self.specs += made.specs
            if not made.specs:
                message = f"cover: no case of {request.kind.name} is possible: {made.refusal}"
                self._problems.add(self._place, message)
        if results and len(results) == len(self._kinds):
            self._check_words(results)

    def _operator(self, row: Row) -> type[Operator] | None:
        """None if the row has a problem, which is then recorded."""
        if "op" not in row:
            self._problems.add(self._place, f"test {self._origin.test!r} needs `op`")
        if "op" not in row or any(setting.value is INVALID for setting in row.values()):
            return None
        kind = OPERATORS[row["op"].value]
        for key, setting in row.items():
            if not (key in CASE_FIELDS or key in kind.model_fields or setting.inherited):
                message = unknown(f"parameter of {kind.name}", key, kind.model_fields)
                self._problems.add(setting.place, message)
        return kind

    def _check_words(self, results: Sequence[Made]) -> None:
        """A misspelt word must not narrow the covering unnoticed."""
        traits = {name: trait for kind in self._kinds for name, trait in traits_of(kind).items()}
        for name, reach in self._scope.traits.items():
            if name not in traits:
                self._problems.add(self._place, f"cover: {unknown('trait', name, traits)}")
                continue
            known = sorted({word for made in results for word in made.words.get(name, ())})
            known += (
                DTYPES
                if traits[name].field == "dtype"
                else traits[name].words(self._kinds[0]).split()
            )
            for value in reach.named:
                if known and value not in known:
                    message = unknown(f"value of {name}", value, dict.fromkeys(known))
                    self._problems.add(self._place, f"cover: {message}")
