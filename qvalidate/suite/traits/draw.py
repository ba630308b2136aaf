"""From a choice of value for each trait to a valid case, and back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from random import Random
from typing import Any, NamedTuple

from qvalidate.records.case import Origin, Spec
from qvalidate.records.errors import CaseError, InvalidCase
from qvalidate.records.operator import Operator
from qvalidate.suite.build import assemble, field_value
from qvalidate.suite.tolerances import CASE_FIELDS
from qvalidate.suite.traits.fit import fit
from qvalidate.suite.traits.low_bit import LOW_BIT_TRAITS
from qvalidate.suite.traits.operands import OPERAND_TRAITS
from qvalidate.suite.traits.parameters import parameter_traits
from qvalidate.suite.traits.quantization import Offsets, Scales
from qvalidate.suite.traits.sizes import SIZE_TRAITS
from qvalidate.suite.traits.trait import Draft, Trait
from qvalidate.suite.traits.transformer import TRANSFORMER_TRAITS
from qvalidate.suite.traits.types import MEMORY_TRAITS, TYPE_TRAITS, InputType
from qvalidate.suite.traits.values import Values
from qvalidate.suite.write import Fields, plain

Value = tuple[str, str]  # a trait's name, and one of its values
Choose = Callable[[Trait, Sequence[str]], str]

# In passes over one element: for most cases, and for those with a long axis.
_MOST_WORK = (200_000, 1_200_000)

_BEFORE_PARAMETERS = (InputType(), *SIZE_TRAITS)
_AFTER_PARAMETERS = (
    *OPERAND_TRAITS,
    *TRANSFORMER_TRAITS,
    *TYPE_TRAITS,
    *LOW_BIT_TRAITS,
    *MEMORY_TRAITS,
    Scales(),
    Offsets(),
    Values(),
)


class Drawn(NamedTuple):
    fields: Fields  # those that were drawn, as a suite spells them
    spec: Spec
    traits: dict[str, str]


@cache
def traits_of(kind: type[Operator]) -> dict[str, Trait]:
    """By name, in the order in which they are decided. A parameter hides a trait of its name."""
    common = {t.name: t for t in (*_BEFORE_PARAMETERS, *_AFTER_PARAMETERS)}
    return common | {trait.name: trait for trait in parameter_traits(kind)}


def values_in(spec: Spec) -> dict[str, str]:
    """The traits of any case. Those that do not apply to it have some harmless value."""
    return {name: trait.of(spec) for name, trait in traits_of(type(spec.op)).items()}


def draw_case(
    kind: type[Operator],
    choose: Choose,
    random: Random,
    origin: Origin,
    pinned: Mapping[str, Any] = {},
) -> Drawn:
    """Raises InvalidCase if the chosen values make no case, or too large a one."""
    draft, decided = Draft(kind, random, pinned), []

    def decide(traits: Iterable[Trait]) -> None:
        for trait in traits:
            if trait.field not in pinned and (values := trait.values(draft)):
                trait.give(draft, choose(trait, values))
                decided.append(trait)

    try:
        decide((*_BEFORE_PARAMETERS, *parameter_traits(kind)))
        fit(draft)
        decide(_AFTER_PARAMETERS)
    except CaseError as error:
        raise InvalidCase(error) from None
    fields = {key: value for key, value in _fields(draft).items() if key not in pinned}
    values = {key: value for key, value in pinned.items() if key in CASE_FIELDS}
    values |= {key: field_value(key, value) for key, value in draft.fields.items()}
    values |= {"shape": tuple(sorted(draft.stated_shapes.items()))}
    values |= {"dtype": tuple(sorted(draft.types.items()))}
    spec = assemble(f"{origin.suite}/{origin.test}", origin, draft.op, values)
    # Fitting may have changed a size, so the case itself is asked what it has.
    traits = {trait.name: trait.of(spec) for trait in decided}
    if "long_axis" in traits and spec.work > _MOST_WORK[traits["long_axis"] != "none"]:
        raise InvalidCase(CaseError("every case that has these traits is too large"))
    return Drawn(fields, spec, traits)


def _fields(draft: Draft) -> Fields:
    shapes, types = draft.stated_shapes, {name: t.name for name, t in draft.types.items()}
    fields = {
        "shape": shapes if len(shapes) > 1 else shapes["input"],
        "dtype": types if len(types) > 1 else types["input"],
    }
    return plain(fields | draft.parameters | draft.fields)
