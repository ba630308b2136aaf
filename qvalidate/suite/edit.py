"""Changing a suite file in place."""

import json
import re
from typing import Any

from qvalidate.suite.document import scalar


def flow(value: Any) -> str:
    """`value` as one line of YAML that reads back the same."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(flow, value))}]"
    if isinstance(value, float):
        return re.sub(r"\.0$", "", repr(value)).replace("inf", ".inf").replace("nan", ".nan")
    plain = isinstance(value, str) and re.fullmatch(r"\w[\w./+-]*", value)
    return value if plain and scalar(value) == value else json.dumps(value, ensure_ascii=False)
