"""The JSON Schema of a suite, for editors."""

from typing import Any

from pydantic import TypeAdapter

from qvalidate.ops import OPERATORS
from qvalidate.suite.load import FREE_PREFIX
from qvalidate.suite.problems import adapter
from qvalidate.suite.selectors import parameter_types
from qvalidate.suite.tolerances import CASE_FIELDS


def _any_of(*schemas: Any) -> dict[str, Any]:
    return {"anyOf": list(schemas)}


def _one_or_list(schema: Any) -> dict[str, Any]:
    return _any_of(schema, {"type": "array", "items": schema})


def _closed(properties: dict[str, Any], **more: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "additionalProperties": False, **more}


def suite_schema() -> dict[str, Any]:
    types = {**parameter_types(), **{key: [annotation] for key, annotation in CASE_FIELDS.items()}}
    schemas, shared = TypeAdapter.json_schemas(
        [((key, i), "validation", adapter(t)) for key in types for i, t in enumerate(types[key])]
    )
    definitions = {
        f"field_{key}": _any_of(*(schemas[(key, i), "validation"] for i in range(len(types[key]))))
        for key in types
    }
    definitions["field_op"] = {"enum": list(OPERATORS)}
    fields = {key: {"$ref": f"#/$defs/field_{key}"} for key in types}
    name = {"type": ["string", "number"]}
    definitions["rows"] = _one_or_list(_any_of(name, _closed(fields)))
    rows = {"$ref": "#/$defs/rows"}
    # Another operator's parameter may also label a list of rows.
    sweeps = {
        key: _one_or_list(field) if key in CASE_FIELDS else _any_of(_one_or_list(field), rows)
        for key, field in fields.items()
    }
    test = fields | {
        "dataset": rows,
        "matrix": {"type": "object", "properties": sweeps, "additionalProperties": rows},
        "exclude": _one_or_list({"type": "object"}),
        "cover": _any_of({"enum": ["all", "once", True]}, {"type": "object"}),
    }
    suite = {
        "name": name,
        "include": _one_or_list({"type": "string"}),
        "defaults": _closed(test),
        "datasets": {"type": "object", "additionalProperties": rows},
        "tests": {"type": "array", "items": _closed({"name": name, **test}, required=["name"])},
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "qvalidate suite",
        **_closed(suite, patternProperties={f"^{FREE_PREFIX}": {}}),
        "$defs": shared.get("$defs", {}) | definitions,
    }
