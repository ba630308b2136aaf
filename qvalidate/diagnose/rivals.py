"""Telling a cause from a coincidence, by changing the numbers of the case that it was found on.

Other data cannot part two mistakes that a case's sizes or parameters make equal, such as a stride
that is one too small and one that is taken from the dilation.
"""

import math
from contextlib import suppress
from dataclasses import replace

from qvalidate.diagnose.explanation import Fitted
from qvalidate.diagnose.families.catalogue import catalogue
from qvalidate.diagnose.families.misplaced import misplaced
from qvalidate.diagnose.families.operands import addressing
from qvalidate.diagnose.families.parameters import parameter_values, parameters
from qvalidate.diagnose.match import Match
from qvalidate.diagnose.nearby import moves
from qvalidate.diagnose.nearby.frozen import freeze
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.questions import Questioner
from qvalidate.diagnose.recipes import Recipe
from qvalidate.diagnose.score import Fit
from qvalidate.diagnose.search import DESCRIPTIONS, FAMILIES, FITTING_ANYTHING, Search
from qvalidate.diagnose.variants import ALIKE, FAR, NEAR, Manner, Variants
from qvalidate.diagnose.wording import words_of

# A cause whose place takes so many more bits on another case is only being patched up there.
_PATCH = 4.0
_MOST_OF_THE_ERROR, _ALL_BUT_NOISE = 0.9, 0.999
_RIVALS = [family for family in FAMILIES if family not in FITTING_ANYTHING]
_LITERAL = (*DESCRIPTIONS, parameter_values, misplaced, addressing)


def cross_examined(
    fitted: Fitted, series: Series, recipes: list[Recipe], questioner: Questioner
) -> Fitted | None:
    """The cause or a rival that holds on other cases too, or else what is so in just this one."""
    own = series.all[0]
    if rival := _parameter_at_fault(fitted, series, recipes, questioner):
        return rival
    variants = Variants(own, recipes[0], questioner)

    def surviving(fitted: Fitted, manner: Manner) -> Fitted | None:
        variant = variants(manner)
        return _survivor(fitted, series, variant, recipes, questioner) if variant else fitted

    # New numbers may hold a coincidence of their own, so it takes two variants.
    near = surviving(fitted, NEAR)
    far = near and surviving(near, FAR)
    if rival := _rival_that_spares(far or near or fitted, series, variants.passing):
        return rival
    if far:
        return far
    # Slight errors are common, and those of other cases often have other causes.
    if own.is_slight or own.is_one_step_off:
        return near or fitted
    literal = Search(_LITERAL).without(None, series)
    if literal and not literal[0].fit.condition and not literal[0].is_vague:
        return Fitted.of(literal, series)
    # A variant may have met a second defect, or have parted numbers that the mistake needs equal.
    if survivor := near or surviving(fitted, ALIKE):
        return survivor
    return replace(Fitted.of(literal, series), is_remnant=True) if literal else None


def _survivor(
    fitted: Fitted,
    series: Series,
    variant: Observation,
    recipes: list[Recipe],
    questioner: Questioner,
) -> Fitted | None:
    """What holds both for the series and for its variant."""
    (fit, family), own, nearness = fitted.found[0], series.all[0], 0.0
    patched = math.inf  # its least cost there, with whatever condition that takes
    for there in fitted.fits_to(variant):
        if _is_as_good(there, fit):
            claim = there.hypothesis.stated(variant)
            if family is catalogue or words_of(claim) == words_of(fit.hypothesis.stated(own)):
                return fitted
            return fitted.adapted(*series.all, like=claim) or fitted
        patched = min(patched, there.cost)
        nearness = max(nearness, 0 if there.is_scattered else there.nearness)
    if not fit.is_whole:  # it has no rivals, or one of them would have been named
        return None
    other = Series(questioner.series(freeze(variant.trial), recipes, [variant], own.name))
    is_plain = family and not fit.is_rough
    if found := Search(_RIVALS).without(None, other) if is_plain else Search(FAMILIES)(other):
        rival, mechanism = Fitted.of(found, other), fitted.mechanisms[0]
        # Of two faults at once, the second may need values that the variant lacks.
        if rival.mechanisms[0] in (mechanism, mechanism.partition(". ")[0]):
            return fitted
        claim = found[0].fit.hypothesis.stated(variant)
        is_better = _is_as_good(found[0].fit, fit) or found[0].fit.cost < patched < math.inf
        if rival.can_travel and is_better and (adapted := rival.adapted(*series.all, like=claim)):
            return replace(adapted, is_confirmed=fitted.is_confirmed)
    return fitted if nearness > _MOST_OF_THE_ERROR else None


def _rival_that_spares(fitted: Fitted, series: Series, passing: list[Observation]) -> Fitted | None:
    """One that explains why some variants pass, which the cause at hand would have spoiled.

    Without such a rival the cause stands, since those variants may take another path.
    """

    def spoils(fit: Fit, variant: Observation) -> bool | None:
        with suppress(Exception):  # the hypothesis may need the shapes that it was fitted on
            return bool(Match(fit.predict(variant), variant).against.any())
        return None

    fit, family = fitted.found[0]
    if family is catalogue or fit.condition:
        return None
    if not (spoiled := [variant for variant in passing if spoils(fit, variant)]):
        return None

    def spares(rival: Fit) -> bool:
        is_as_good = not rival.condition and rival.misfit <= 2 * fit.misfit
        return is_as_good and all(spoils(rival, variant) is False for variant in spoiled)

    found = Search(_RIVALS).without(family, series, spares)
    return Fitted.of(found, series) if found else None


def _is_as_good(there: Fit, here: Fit) -> bool:
    # What lies out of bounds can only be guessed, and another case may lead there.
    if not there.is_whole and (there.hypothesis.reads_beyond or not here.is_whole):
        return there.nearness > 0.5
    if not there.is_whole and there.nearness < _ALL_BUT_NOISE:
        return False
    return _place_bits(there) <= 2 * _place_bits(here) + _PATCH


def _place_bits(fit: Fit) -> float:
    return fit.condition.bits if fit.condition else math.inf if fit.is_scattered else 0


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
