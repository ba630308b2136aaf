"""Other cases that fail alike, and that show more of the fault than the failing one does."""

from collections.abc import Iterator
from typing import NamedTuple

from qvalidate.diagnose.nearby import moves
from qvalidate.diagnose.nearby.frozen import Frozen, freeze
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.questions import Questioner
from qvalidate.diagnose.recipes import Recipe, automatic, unchanged

_ENOUGH_OUTPUTS = 96
_GROWTH = (4, 12)
_WIDER = 64


class Subject(NamedTuple):
    calls: list[Observation]  # of one case, a failing one first
    elsewhere: str = ""  # what that case is, if it is not the one to be explained


def larger(
    case: Frozen, recipes: list[Recipe], output: str, questioner: Questioner
) -> Iterator[Subject]:
    """With few outputs, or with scales that are all 1, many hypotheses give the same values."""
    is_scaled = questioner.takes_fields and any(
        t.type.quantized for t in case.spec.tensors.values()
    )
    for is_free in (True, False) if is_scaled else (False,):
        chosen: list[Recipe] = [automatic] if is_free else recipes
        if seen := _grown(case, chosen, is_free, output, questioner):
            calls = questioner.series(freeze(seen.trial), chosen, [seen], output)
            shape = list(seen.case.tensors["input"].shape)
            yield Subject(calls, f"an input of {shape}{' and automatic quantization' * is_free}")


def _grown(
    case: Frozen, recipes: list[Recipe], is_free: bool, output: str, questioner: Questioner
) -> Observation | None:
    """As large as it takes, on each axis on which it goes on failing."""

    def failure(case: Frozen | None, recipes: list[Recipe]) -> Observation | None:
        if case and is_free:
            tensors = {name: tensor.quantized(None) for name, tensor in case.spec.tensors.items()}
            case = Frozen(case.spec._replace(tensors=tensors))
        calls = (questioner.observe(case, recipe, output) for recipe in recipes * 2 if case)
        return next((observed for observed in calls if observed and observed.count), None)

    # The case's own values, repeated, go on failing where few others do.
    if not (seen := failure(case, recipes) or (None if is_free else failure(case, [unchanged]))):
        return None
    for more in _GROWTH:
        for what in reversed(moves.sizes_of(case.spec)):
            if seen.got.size < _ENOUGH_OUTPUTS:
                grown = moves.resized(case, what, moves.sizes_of(case.spec)[what] + more)
                found = failure(grown, recipes[:1])
                if grown and found and found.count >= seen.count:
                    case, seen = grown, found
    return seen


def unclamped(
    case: Frozen, recipes: list[Recipe], output: str, questioner: Questioner
) -> Iterator[Subject]:
    """An output that is clamped throughout hides its values, which a wider scale shows."""
    tensor = case.spec.tensors[output]
    if not (questioner.takes_fields and tensor.type.quantized and tensor.is_uniform):
        return
    middle = (
        0 if tensor.type.symmetric else int(tensor.type.lowest + tensor.type.highest + 1) // 2 + 3
    )
    for factor in (_WIDER // 8, _WIDER):
        wide = {**case.spec.tensors, output: tensor.rescaled(tensor.scale * factor, middle)}
        wider = Frozen(case.spec._replace(tensors=wide))
        seen = questioner.observe(wider, recipes[-1], output)
        if seen and seen.count and seen.is_free[seen.wrong].mean() > 1 / 2:
            calls = questioner.series(wider, recipes, [seen], output)
            yield Subject(calls, f"an output scale {factor} times as large")
            return
