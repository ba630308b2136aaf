"""The type of each tensor, and how the tensors lie in memory."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from qvalidate.numerics.dtypes import DTYPES, LOW_BIT, DType
from qvalidate.records.case import Spec
from qvalidate.records.errors import CaseError
from qvalidate.records.operator import Operator
from qvalidate.suite.tensors import check_in_place
from qvalidate.suite.traits.trait import Draft, Trait

# There are so many low-bit types that they would crowd out the common ones.
_ODDS = {dtype.name: 0.15 for dtype in LOW_BIT}
_COMMONEST = {"qasymm8": 2, "qasymm8_signed": 3, "f32": 2}


class InputType(Trait):
    name = field = "dtype"
    leaning, odds = 0, _ODDS | _COMMONEST

    def values(self, draft: Draft) -> Sequence[str]:
        return [dtype.name for dtype in draft.kind.input_types]

    def give(self, draft: Draft, value: str) -> None:
        draft.types["input"] = DTYPES[value]

    def of(self, spec: Spec) -> str:
        return spec.tensors["input"].type.name


class OtherType(Trait):
    """The type of some tensors other than `input`, where it is not the one that they default to."""

    field, odds = "dtype", _ODDS | {"qsymm8_per_channel": 15}

    def __init__(self, name: str, among: slice, leaning: float, of_outputs: bool = False) -> None:
        self.name, self._among, self.leaning, self._of_outputs = name, among, leaning, of_outputs

    def _choices(
        self, op: Operator, names: Iterable[str], source: DType
    ) -> dict[str, Sequence[DType]]:
        others = [n for n in names if n != "input" and (n in op.outputs) == self._of_outputs]
        choices = [(name, op.type_choices(name, source)) for name in others]
        return dict([(name, types) for name, types in choices if len(types) > 1][self._among])

    def values(self, draft: Draft) -> Sequence[str]:
        choices = self._choices(draft.op, draft.shapes, draft.dtype).values()
        unusual = dict.fromkeys(dtype.name for types in choices for dtype in types[1:])
        return ("usual", *unusual)

    def give(self, draft: Draft, value: str) -> None:
        for name, types in self._choices(draft.op, draft.shapes, draft.dtype).items():
            if DTYPES.get(value) in types[1:]:
                draft.types[name] = DTYPES[value]

    def of(self, spec: Spec) -> str:
        choices = self._choices(spec.op, spec.tensors, spec.tensors["input"].type)
        actual = ((spec.tensors[name].type, types[0]) for name, types in choices.items())
        return next((dtype.name for dtype, usual in actual if dtype is not usual), "usual")


class Setting(Trait):
    """A case field that takes one of a few values, of which the first is its default."""

    def __init__(
        self,
        name: str,
        settings: Sequence[Any],
        applies: Callable[[Draft], bool],
        leaning: float = 1,
    ) -> None:
        self.name = self.field = name
        self._settings: Mapping[str, Any] = {str(value).lower(): value for value in settings}
        self._applies, self.leaning = applies, leaning

    def words(self, kind: type[Operator]) -> str:
        return " ".join(self._settings)

    def values(self, draft: Draft) -> Sequence[str]:
        return list(self._settings)[: None if self._applies(draft) else 1]

    def give(self, draft: Draft, value: str) -> None:
        if value != next(iter(self._settings)):
            draft.fields[self.name] = self._settings[value]

    def of(self, spec: Spec) -> str:
        return str(spec.facets(self.name)[0]).lower()


def _has_layout(draft: Draft) -> bool:
    return len(draft.shapes["input"]) == 4 and draft.op.has_layout(draft.tensors)


def _works_in_place(draft: Draft) -> bool:
    """Only elementwise kernels can be expected to."""
    try:
        check_in_place(draft.op, draft.tensors)
    except CaseError:
        return False
    return draft.op.broadcasts


TYPE_TRAITS = (
    OtherType("operand_type", slice(0, 1), 0.6),  # the weights, or the second operand
    OtherType("extra_type", slice(1, None), 4),  # the bias, and any further inputs
    OtherType("output_type", slice(None), 4, of_outputs=True),
)
MEMORY_TRAITS = (
    Setting("layout", ("nhwc", "nchw"), _has_layout),
    Setting("in_place", (False, True), _works_in_place, leaning=4),
)
