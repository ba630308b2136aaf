"""The cases of a test that says `cover`, and their ids."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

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
from qvalidate.suite.traits.draw import Drawn, Value, traits_of
from qvalidate.suite.traits.scope import ScopeField

# These are too long to spell out, so an id names the traits behind them.
_NAMED_BY_TRAIT = ("quantization", "fill")


@cache
def _vocabulary(kind: type[Operator]) -> str:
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
        and value != "auto"
    }
    shown = {key: value for key, value in fields.items() if key not in _NAMED_BY_TRAIT} | named
    return ",".join(f"{key}={spelled(value)}" for key, value in shown.items())


class Cover:
    def __init__(self, stated: Any, place: Place, origin: Origin, problems: Problems) -> None:
        self._scope = problems.parse(ScopeField, stated, place, "cover")
        self._place, self._origin, self._problems = place, origin, problems
        self._known_values: set[Value] = set()

    def cases(
        self, rows: Iterable[tuple[str, Row]], exclusions: Sequence[Selector], wanted: Wanted
    ) -> Iterator[Spec]:
        """A covering for each row, whose fields pin their traits."""
        kinds, is_whole = [], True
        for labels, row in rows if self._scope is not INVALID else ():
            start = f"{self._origin.suite}/{self._origin.test}/{labels}{',' * bool(labels)}"
            if not (kind := self._operator(row)):
                return
            kinds.append(kind)
            tier: Any = row["tier"].value if "tier" in row else "precommit"
            if wanted.may_include(tier, start, _vocabulary(kind)):
                yield from self._covering(start, kind, row, exclusions)
            else:
                is_whole = False
        if kinds and is_whole:
            self._check_words(kinds)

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

    def _covering(
        self, start: str, kind: type[Operator], row: Row, exclusions: Sequence[Selector]
    ) -> Iterator[Spec]:
        pinned = {key: setting.value for key, setting in row.items()}
        if "rounding" in row and row["rounding"].inherited and not kind.takes_rounding:
            del pinned["rounding"]
        covering, labels = Covering(kind, self._origin, start, self._scope, pinned), set[str]()
        while drawn := covering.propose():
            label = _label(drawn)
            if label in labels or any(drawn.spec.matches(rule, ()) for rule in exclusions):
                covering.experience.decline(drawn.traits.items())
            elif covering.accept(drawn):
                labels.add(label)
                yield drawn.spec._replace(id=start + label if label else start[:-1])
        self._known_values |= {
            (name, word) for name, words in covering.words.items() for word in words
        }
        if not labels:
            why = covering.refusal or "`exclude` leaves none"
            self._problems.add(self._place, f"cover: no case of {kind.name} is possible: {why}")

    def _check_words(self, kinds: Sequence[type[Operator]]) -> None:
        """A misspelt word must not narrow the covering unnoticed."""
        traits = {name: trait for kind in kinds for name, trait in traits_of(kind).items()}
        for name, reach in self._scope.traits.items():
            if name not in traits:
                self._problems.add(self._place, f"cover: {unknown('trait', name, traits)}")
                continue
            known = sorted(value for trait, value in self._known_values if trait == name)
            known += (
                DTYPES if traits[name].field == "dtype" else traits[name].words(kinds[0]).split()
            )
            for value in reach.named:
                if known and value not in known:
                    message = unknown(f"value of {name}", value, dict.fromkeys(known))
                    self._problems.add(self._place, f"cover: {message}")
