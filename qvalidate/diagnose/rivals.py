"""Telling a cause from a coincidence, by changing the numbers of the case that it was found on.

Other data cannot part two mistakes that a case's sizes or parameters make equal, such as a stride
that is one too small and one that is taken from the dilation.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from qvalidate.diagnose.explanation import Fitted
from qvalidate.diagnose.families.catalogue import catalogue
from qvalidate.diagnose.families.parameters import parameters
from qvalidate.diagnose.match import Match
from qvalidate.diagnose.nearby import moves
from qvalidate.diagnose.nearby.frozen import Frozen, freeze
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.questions import Questioner
from qvalidate.diagnose.recipes import Recipe
from qvalidate.diagnose.search import FAMILIES, Search
from qvalidate.diagnose.subjects import requantized
from qvalidate.records.params import Follows

# One variant may meet a second defect, so it takes two to refute a cause.
_STEPS = (1, 2)
_MOST_SIZES = 6


def cross_examined(
    fitted: Fitted, series: Series, recipes: list[Recipe], questioner: Questioner
) -> Fitted | None:
    """The cause if it holds on another case, or else a rival that holds on both, or None."""
    own = series.all[0]
    if rival := _parameter_at_fault(fitted, series, recipes, questioner):
        return rival
    for step in _STEPS:
        variant = _variant(own, step, recipes, questioner)
        if not variant or fitted.carries_over(variant):
            return fitted
        other = Series(questioner.series(freeze(variant.trial), recipes, [variant], own.name))
        if found := Search(FAMILIES)(other):
            rival = Fitted.of(found, other)
            if rival.mechanisms[0] in fitted.mechanisms:
                return fitted
            if rival.can_travel and (adapted := rival.adapted(*series.all)):
                return adapted
    # Slight errors are common, and those of other cases often have other causes.
    return fitted if own.is_slight else None


def _parameter_at_fault(
    fitted: Fitted, series: Series, recipes: list[Recipe], questioner: Questioner
) -> Fitted | None:
    """A mistaken parameter that fits as well, if the supposed fault goes away with an option."""
    (fit, family), own = fitted.found[0], series.all[0]
    if family in (catalogue, parameters) or not questioner.takes_fields:
        return None
    found = Search([parameters]).without(None, series)
    if not found or found[0].fit.condition or found[0].fit.misfit > 2 * fit.misfit:
        return None
    for move in moves.default_options(freeze(own.trial)):
        plain = (case := move.make()) and questioner.observe(case, recipes[0], own.name)
        with suppress(Exception):  # the hypothesis may need the shapes that it was fitted on
            if plain and not plain.count and Match(fit.predict(plain), plain).against.any():
                return Fitted.of(found, series)
    return None


def _variant(
    own: Observation, step: int, recipes: list[Recipe], questioner: Questioner
) -> Observation | None:
    """With as many of its numbers changed as leave it failing, and failing as badly."""
    case, seen = freeze(own.trial), None
    for change in _changes(case, step, questioner.takes_fields):
        if changed := change(case):
            observed = questioner.observe(changed, recipes[0], own.name)
            if observed and observed.count and observed.is_slight == own.is_slight:
                case, seen = changed, observed
    return seen


def _changes(
    case: Frozen, step: int, takes_fields: bool
) -> Iterator[Callable[[Frozen], Frozen | None]]:
    """Neighbouring numbers change by different amounts, so that equal ones part."""
    sizes = list(moves.sizes_of(case.spec).items())[:_MOST_SIZES]
    for index, (what, size) in enumerate(sizes):
        yield partial(_grown, what, size, step + 2 * (index % 2))
    if not takes_fields:
        return
    for key, field in type(case.spec.op).model_fields.items():
        value = case.fields.get(key)
        if Follows.AXIS not in field.metadata and (other := _nudged(value, step)) != value:
            yield partial(Frozen.changed, changes={key: other})
    if any(tensor.type.quantized for tensor in case.spec.tensors.values()):
        yield requantized


def _grown(what: str, size: int, more: int, case: Frozen) -> Frozen | None:
    if moves.sizes_of(case.spec).get(what) != size:  # it is tied to one that has grown
        return None
    return moves.resized(case, what, size + more) or moves.resized(case, what, size * (1 + more))


def _nudged(value: Any, step: int) -> Any:
    if isinstance(value, list):
        return [_nudged(item, step + index % 3) for index, item in enumerate(value)]
    if isinstance(value, dict):
        return {key: _nudged(item, step) for key, item in value.items()}
    if isinstance(value, float):
        return value * (1 + 0.3 * step)
    return value + step if type(value) is int else value
