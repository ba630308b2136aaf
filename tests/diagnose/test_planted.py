"""Diagnosis of kernels that share no code with the built-in ones."""

from collections import Counter
from functools import cache

import pytest

from qvalidate.kernels import FAULTS
from tests.diagnose import trials
from tests.diagnose.planted import ROUNDINGS


@cache
def tally(plant):
    return trials.tally(plant, range(1))


def test_every_fault_is_planted():
    faults = {name for name, forms in FAULTS.items() if not forms[0].is_variation}
    assert faults == {plant.partition("@")[0] for plant in trials.PLANTS}


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_the_kernels_are_sound_without_a_fault(rounding):
    run = trials.planted(rounding=rounding)
    cases = {id(case): case for _, cases in trials.PLANTS.values() for case in cases}
    assert not [entry.id for entry in map(run, cases.values()) if entry.status.is_failure]


@pytest.mark.parametrize("plant", trials.PLANTS)
def test_each_fault_is_mostly_named_first(plant):
    assert tally(plant)["right"] > tally(plant).total() / 2


def test_the_right_cause_comes_first_in_95_percent():
    counts = sum(map(tally, trials.PLANTS), Counter())
    assert counts["right"] >= 0.95 * counts.total()
