"""A case as a suite asks for it (`Spec`), and as a kernel receives it (`Case`)."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import ALL_TYPES, DType
from qvalidate.numerics.packing import pack
from qvalidate.numerics.requantize import Rounding
from qvalidate.records.contract import DEFAULTS, UNSTATED, Contract
from qvalidate.records.operator import Operator
from qvalidate.records.params import without_defaults
from qvalidate.records.selector import Selector
from qvalidate.records.tensor import Tensors
from qvalidate.records.tolerance import AUTO, Rule

Layout = Literal["nhwc", "nchw"]
Tier = Literal["precommit", "nightly"]
FillKind = Literal[
    "uniform", "normal", "constant", "values", "file", "exhaustive", "boundary", "special"
]


@dataclass(frozen=True, slots=True)
class Fill:
    kind: FillKind
    numbers: tuple[float, ...] = ()  # in stored values
    file: Path | None = None


class Origin(NamedTuple):
    """The test that a case comes from."""

    file: Path
    line: int
    suite: str
    test: str


class Spec(NamedTuple):
    """A valid case, before a seed gives it data and any automatic quantization."""

    id: str
    origin: Origin
    op: Operator  # with its parameters resolved
    tensors: Tensors  # inputs first
    fills: Mapping[str, Fill]  # automatic for the inputs left out
    # For selectors: the fields whose resolved form above differs from how a suite states them.
    as_stated: tuple[tuple[str, Hashable], ...] = ()
    data: Path | None = None
    contract: Contract = UNSTATED
    layout: Layout = "nhwc"
    in_place: bool = False
    allow_weak: bool = False
    tolerance: tuple[Rule, ...] = ()
    tier: Tier = "precommit"
    excluded_where: tuple[Selector, ...] = ()  # the exclusions that depend on the target
    arrays: Mapping[str, Array] = {}  # inputs that are given, and so are neither drawn nor read

    @property
    def inputs(self) -> list[str]:
        outputs = self.op.outputs
        return [name for name in self.tensors if name not in outputs]

    @property
    def work(self) -> float:
        return self.op.work(self.tensors)

    @property
    def stated_parameters(self) -> dict[str, Any]:
        """Those that are not left at their defaults, which a new parameter does not change."""
        return without_defaults(self.op, dict(self.as_stated))

    def declaring(self, rounding: Rounding | None) -> "Spec":
        """With that rounding, if it defines this case's result and the case states no other."""
        if (
            not rounding
            or self.contract.rounding
            or rounding not in self.op.roundings(self.tensors)
        ):
            return self
        return self._replace(contract=self.contract._replace(rounding=rounding))

    def facets(self, key: str) -> list[Hashable]:
        """The values that this case answers to under a selector's key."""
        if key in ("suite", "test"):
            return [getattr(self.origin, key)]
        if key == "op":
            return [self.op.name]
        if key in Contract._fields:
            return [getattr(self.contract.over(DEFAULTS), key)]
        if key in self._fields:
            return [getattr(self, key)]
        source = self.tensors["input"]
        resolved = {"shape": source.shape, "dtype": source.type, **vars(self.op)}
        stated = [value for name, value in self.as_stated if name == key]
        return [*stated, resolved[key]] if key in resolved else stated

    def matches(self, selector: Selector, target: Collection[str], output: str = "") -> bool:
        """`target` holds every name of the target. No `output` means any output."""
        run = {"target": target, "output": [output] if output else self.op.outputs}
        matches = selector.matches(lambda key: run[key] if key in run else self.facets(key))
        return matches and all(check(self) for check in selector.checks)

    def rule(self, target: Collection[str], output: str) -> Rule:
        """The rule in force. Its contract holds just what matters to this case."""
        rule = next((r for r in self.tolerance if self.matches(r.when, target, output)), AUTO)
        if (contract := rule.contract.over(self.contract)) != UNSTATED:
            contract = self.op.relevant(contract.without_defaults(), self.tensors)
        return rule if contract == rule.contract else rule._replace(contract=contract)


@dataclass(frozen=True)
class Case:
    """One run of a spec: every tensor's quantization is settled."""

    id: str
    seed: int
    op: Operator
    tensors: Tensors
    layout: Layout = "nhwc"
    in_place: bool = False
    contract: Contract = UNSTATED  # the one in force on this target
    data: Path | None = None
    stated_layout: Layout = "nhwc"  # the suite's, for a target that converts from NHWC by itself
    stored: Mapping[str, Array] = field(default_factory=dict, repr=False, compare=False)  # inputs

    def packed(self, name: str) -> bytes:
        """An input in its type's standard packing: low bits first, or ggml's own blocks."""
        tensor = self.tensors[name]
        return pack(self.stored[name], tensor.type, tensor.quantization)

    @cached_property
    def params(self) -> dict[str, Any]:
        return self.op.model_dump()

    @property
    def rounding(self) -> Rounding | None:
        return self.contract.rounding

    @property
    def accumulator(self) -> str:
        return self.contract.accumulator or "f32"

    @property
    def accumulator_type(self) -> DType:
        return ALL_TYPES[self.accumulator]
