"""A trait, and the unfinished case that it shapes."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from random import Random
from typing import Any

from qvalidate.numerics.dtypes import DType
from qvalidate.records.case import Spec
from qvalidate.records.operator import Operator, Shapes
from qvalidate.records.tensor import Tensors
from qvalidate.suite.tensors import derive_shapes, derive_tensors
from qvalidate.suite.write import Fields


class Draft:
    """A case under construction. Each trait sees what the traits before it have decided."""

    op: Operator  # set once the parameters are, and fit the shape

    def __init__(self, kind: type[Operator], random: Random, pinned: Mapping[str, Any]) -> None:
        """`pinned` holds what a test states: parameters as spelled, and case fields normalized."""
        self.kind, self.random, self.pinned = kind, random, pinned
        self.types: dict[str, DType] = dict(pinned.get("dtype", ()))
        self.stated_shapes = dict(pinned.get("shape", ()))
        self.shape = list(self.stated_shapes.get("input", ()))  # 0 for an axis that is still open
        self.parameters = {key: pinned[key] for key in kind.model_fields if key in pinned}
        self.fields: Fields = {}  # all other case fields, as a suite spells them
        self.notes: dict[str, Any] = {}  # what one trait leaves for a later one

    @property
    def dtype(self) -> DType:
        return self.types["input"]

    @cached_property
    def shapes(self) -> Shapes:
        """Of every tensor. It must not be read until the traits of shape are decided."""
        return derive_shapes(self.op, tuple(self.stated_shapes.items()))

    @cached_property
    def tensors(self) -> Tensors:
        """It must not be read until the traits of type are decided."""
        return derive_tensors(self.op, self.shapes, tuple(self.types.items()))


class Trait:
    """One way in which cases differ. Its values are words, each for a class of like cases."""

    name: str
    field: str  # what a test states in order to pin it
    # How strongly a free choice favours the usual value: 0 not at all, 1 as a parameter's default.
    leaning = 1.0
    odds: Mapping[str, float] = {}  # of other values in a free choice, where they are not 1

    def values(self, draft: Draft) -> Sequence[str]:
        """Those that are possible now, the usual one first. None, if the trait does not apply."""
        raise NotImplementedError

    def give(self, draft: Draft, value: str) -> None:
        """Make the draft some member of that class, using `draft.random`."""
        raise NotImplementedError

    def of(self, spec: Spec) -> str:
        """The value that a finished case has, whoever wrote it."""
        raise NotImplementedError

    def words(self, kind: type[Operator]) -> str:
        """All its values, if they can stand in an id and are not in the operator's definition."""
        return ""
