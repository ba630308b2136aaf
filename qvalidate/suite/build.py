"""Building a valid spec, from a suite's fields or from plain Python values."""

from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.requantize import TFLITE
from qvalidate.ops import OPERATORS
from qvalidate.records.case import Origin, Spec
from qvalidate.records.contract import UNSTATED, Contract
from qvalidate.records.errors import CaseError, InvalidCase, require
from qvalidate.records.operator import Operator
from qvalidate.suite import tensors as checks
from qvalidate.suite.fields import EVERY_TENSOR
from qvalidate.suite.problems import checked, unknown_here
from qvalidate.suite.quantization import quantized
from qvalidate.suite.tolerances import CASE_FIELDS
from qvalidate.suite.write import plain

T = TypeVar("T")

REQUIRED = ("op", "shape", "dtype")
_AS_GIVEN = frozenset(CASE_FIELDS) & frozenset(Spec._fields) - {"op"}
_AUTOMATIC = ((EVERY_TENSOR, None),)
_NO_FILLS: dict[str, Any] = {}


def spec_of(
    fields: Mapping[str, Any], origin: Origin | None = None, scales: Mapping[str, Array] = {}
) -> Spec:
    """One case, from case fields and parameters as a suite spells them. Raises InvalidCase.

    `scales` holds arrays named as in a data file: NAME_scale and NAME_offset.
    """
    origin = origin or Origin(Path("case"), 1, "case", str(fields.get("name")))
    fields = {key: value for key, value in fields.items() if key != "name"}
    if missing := [
        CaseError(f"a case needs `{key}`", key) for key in REQUIRED if key not in fields
    ]:
        raise InvalidCase(*missing)
    values = {key: field_value(key, value) for key, value in fields.items() if key in CASE_FIELDS}
    return assemble(f"{origin.suite}/{origin.test}", origin, operator_of(fields), values, scales)


def field_value(key: str, stated: Any) -> Any:
    """A case field, checked and normalized."""
    return checked(CASE_FIELDS[key], plain(stated), key)


def operator_of(fields: Mapping[str, Any]) -> Operator:
    """The one that `op` names, with the fields that are no case fields as its parameters."""
    kind = OPERATORS[field_value("op", fields["op"])]
    parameters = {key: plain(value) for key, value in fields.items() if key not in CASE_FIELDS}
    for key in parameters.keys() - kind.model_fields:
        known = [*kind.model_fields, *CASE_FIELDS]
        raise InvalidCase(CaseError(unknown_here(f"parameter of {kind.name}", key, known), key))
    return checked(kind, parameters)


def assemble(
    id: str,
    origin: Origin,
    asked: Operator,
    values: Mapping[str, Any],
    scales: Mapping[str, Array] = {},
) -> Spec:
    """From normalized case fields. Raises InvalidCase with each way in which they disagree."""
    errors = []

    def attempt(check: Callable[..., T], *arguments: Any) -> T | None:
        try:
            return check(*arguments)
        except CaseError as error:
            errors.append(error)
            return None

    shapes = attempt(checks.derive_shapes, asked, values["shape"])
    tensors = shapes and attempt(checks.derive_tensors, asked, shapes, values["dtype"])
    if not (shapes and tensors):
        raise InvalidCase(*errors)
    op, fills = asked.resolved(shapes), None
    attempt(checks.check_memory, op, tensors)
    if "fill" in values:
        fills = attempt(checks.derive_fills, op, tensors, values["fill"])
    if values.get("data"):
        scales = attempt(checks.check_data, op, tensors, values["data"]) or scales
    if values.get("in_place"):
        attempt(checks.check_in_place, op, tensors)
    if "quantization" in values or scales:
        tensors = attempt(quantized, op, tensors, values.get("quantization", ()), scales)
    if tensors and not errors:
        attempt(op.check_tensors, tensors)
    contract = _shared(Contract(*map(values.get, Contract._fields)))
    if contract != UNSTATED:
        attempt(_check_contract, op, contract)
        contract = contract.without_defaults()
    if errors or not tensors:
        raise InvalidCase(*errors)
    given = {key: value for key, value in values.items() if key in _AS_GIVEN}
    stated = _shared(_as_stated(values, asked, op))
    return Spec(id, origin, op, tensors, fills or _NO_FILLS, stated, contract=contract, **given)


def _check_contract(op: Operator, contract: Contract) -> None:
    message = f"{op.name} has no integer accumulator, so of `rounding` it takes only tflite"
    require(op.takes_rounding or contract.rounding in (None, *TFLITE), message, "rounding")


def _as_stated(
    values: Mapping[str, Any], asked: Operator, op: Operator
) -> tuple[tuple[str, Hashable], ...]:
    stated = [(key, values.get(key, _AUTOMATIC)) for key in ("quantization", "fill")]
    stated += [(key, values[key]) for key in ("shape", "dtype") if len(values[key]) > 1]
    if op is not asked:
        stated += [item for item in vars(asked).items() if item not in vars(op).items()]
    return tuple(stated)


@lru_cache(maxsize=1 << 12)
def _shared(value: Any) -> Any:
    """A large run holds all its cases in memory, and most of their parts are equal."""
    return value
