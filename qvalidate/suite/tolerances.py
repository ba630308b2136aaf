"""Reading tolerance rules."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, WrapValidator, create_model

from qvalidate.records.contract import Contract
from qvalidate.records.errors import unknown
from qvalidate.records.params import Natural, NonNegative, Record
from qvalidate.records.selector import Selector
from qvalidate.records.tolerance import AUTO, EXACT, Rule
from qvalidate.suite.fields import CONTRACT_FIELDS, DATA_FIELDS, listed
from qvalidate.suite.selectors import SelectorField

_WORDS = {"auto": AUTO, "exact": EXACT}


class _Limits(Record):
    when: SelectorField | None = None
    abs: NonNegative | None = None
    rel: NonNegative | None = None
    ulp: Natural | None = None
    outliers: Annotated[NonNegative, Field(lt=1)] | None = None
    outlier_max: NonNegative | None = None


_OPTIONAL: dict[str, Any] = {name: (kind, None) for name, kind in CONTRACT_FIELDS.items()}
RuleFields: Any = create_model("RuleFields", __base__=_Limits, **_OPTIONAL)


def _rule(value: Any, handler: Callable[[Any], _Limits]) -> Rule:
    if isinstance(value, str):
        if value not in _WORDS:
            raise ValueError(unknown("tolerance", value, _WORDS))
        return _WORDS[value]
    if not isinstance(value, dict):
        raise ValueError("expected auto, exact, or a rule such as {abs: 1}")
    fields = dict(vars(handler(value)))
    if fields["outlier_max"] is not None and fields["outliers"] is None:
        raise ValueError("outlier_max needs `outliers`, the share of elements that may fail")
    contract = Contract(*map(fields.pop, Contract._fields))
    return Rule(**{**fields, "when": fields["when"] or Selector()}, contract=contract)


_RULE = Annotated[
    RuleFields, WrapValidator(_rule, json_schema_input_type=RuleFields | Literal["auto", "exact"])
]
ToleranceField = Annotated[
    tuple[_RULE, ...], BeforeValidator(listed, json_schema_input_type=_RULE | list[_RULE])
]

CASE_FIELDS: dict[str, Any] = {**DATA_FIELDS, "tolerance": ToleranceField}
