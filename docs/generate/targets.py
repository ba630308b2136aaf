"""The table of which target has which operator. It imports the runtimes."""

import re
from importlib import import_module
from pathlib import Path

from docs.generate.operators import shipped
from docs.generate.pages import ROOT, filled, table
from qvalidate.targets.registry import KINDS

ADAPTERS = ("litert", "onnxruntime", "torch", "opencv", "opencl")


def operators_of(kind: str) -> set[str]:
    module, _, name = KINDS[kind].location.partition(":")
    return set(getattr(import_module(f"qvalidate.targets.{module}"), name).operators)


def files() -> dict[Path, str]:
    columns = {kind: operators_of(kind) for kind in ADAPTERS}
    sources = "".join(path.read_text() for path in (ROOT / "examples/acl").glob("*.cpp"))
    columns["acl"] = set(re.findall(r"^OPERATOR\((\w+)\)", sources, re.MULTILINE))
    rows = [[f"`{op}`", *("✓" * (op in has) for has in columns.values())] for op in shipped()]
    rows += [[f"all {len(rows)}", *(str(len(has & {*shipped()})) for has in columns.values())]]
    heading = ["Operator", *(f"`{kind}`" for kind in columns)]
    return filled("reference/targets.md", table(heading, rows, ["---", *[":-:"] * len(columns)]))
