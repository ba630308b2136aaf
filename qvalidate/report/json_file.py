"""The JSON report."""

import dataclasses
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import PydanticSerializationError, to_json

from qvalidate.numerics.dtypes import DTYPES
from qvalidate.records.entry import FIELDS, Entry
from qvalidate.records.errors import InputError
from qvalidate.records.histogram import Histogram
from qvalidate.records.run import Run
from qvalidate.records.verdict import Evidence
from qvalidate.report.wording import printable
from qvalidate.runner.compact import compact
from qvalidate.suite.files import write_atomically
from qvalidate.suite.problems import adapter

FORMAT = 1


def encoded(value: Any, indent: int | None = None) -> bytes:
    """Strict JSON, in which infinity and NaN are the strings "Infinity" and "NaN"."""
    try:
        return to_json(value, indent=indent, inf_nan_mode="strings")
    except PydanticSerializationError:  # a lone surrogate, as in a file name that is not UTF-8
        return to_json(_printable(value), indent=indent, inf_nan_mode="strings")


def _printable(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {_printable(key): _printable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_printable, value))
    return printable(value) if isinstance(value, str) else value


def write_document(path: Path, **fields: Any) -> None:
    write_atomically(path, [encoded({"format": FORMAT, **fields}, indent=1), b"\n"])


def entry_line(entry: Entry) -> bytes:
    fields = {name: getattr(entry, name) for name in FIELDS}
    fields["evidence"] = tuple(entry.evidence)
    fields["quantization"] = {
        tensor: {"scale": scale, "offset": offset} for tensor, scale, offset in entry.quantization
    }
    if not entry.witness:
        del fields["witness"]
    return encoded(fields)


def _head(run: Run) -> dict[str, Any]:
    head = {name: value for name, value in vars(run).items() if name != "entries"}
    summary = {status.value: count for status, count in run.summary.items()}
    stale = [{"place": known.place, "reason": known.reason} for known in run.stale()]
    if head.pop("trace"):
        failing = (entry.id for entry in run.entries if entry.status.is_failure)
        head |= {"first_failure": next(failing, None), "trace": run.trace}
    return {"format": FORMAT, **head, "summary": summary, "stale": stale}


def empty_report(run: Run) -> bytes:
    """One line that says what `run` is, without its entries."""
    return encoded({**_head(run), "cases": []})


def _chunks(run: Run, more: Mapping[str, Any]) -> Iterator[bytes]:
    """One entry a line, so that a large run is never in memory twice."""
    yield encoded({**_head(run), **more}).removesuffix(b"}") + b',"cases":['
    for position, entry in enumerate(run.entries):
        yield (b",\n" if position else b"\n") + entry_line(entry)
    yield b"\n]}\n"


def write_json(path: Path, run: Run, **more: Any) -> None:
    write_atomically(path, _chunks(run, more))


def _with_entries(fields: dict[str, Any]) -> Any:
    """Turns each entry into a record as soon as it is parsed, which keeps memory low."""
    if "id" not in fields or "status" not in fields:
        return fields
    encodings = fields.get("quantization", {}).items()
    fields["quantization"] = [(name, e["scale"], e["offset"]) for name, e in encodings]
    entry = adapter(Entry).validate_python(fields)
    if not all(map(_can_be_shown, entry.evidence)):
        raise ValueError(f"the evidence of {entry.id} is malformed")
    return compact(entry)


def _can_be_shown(evidence: Evidence) -> bool:
    histogram = evidence.histogram or Histogram(0, 1, (0,))
    return bool(
        evidence.dtype in DTYPES
        and 0 <= evidence.mismatches <= evidence.compared > 0
        and evidence.worst
        and re.fullmatch("[0-9]+", "".join(evidence.map))
        and histogram.counts
        and all(0 <= number < 2**63 for number in (abs(histogram.first), *histogram.counts))
    )


def parsed(text: str | bytes) -> Any:
    """Raises ValueError unless `text` is JSON in which every entry is sound."""
    try:
        return json.loads(text, object_hook=_with_entries)
    except (AttributeError, KeyError, TypeError, RecursionError):
        raise ValueError("an entry is malformed") from None


def run_of(document: Any, path: Path) -> Run:
    """From a parsed report, or a journal's first line."""
    document = document if isinstance(document, dict) else {}
    _refuse_newer(document.get("format"), path)
    if document.get("format") != FORMAT or "environment" not in document:
        raise InputError(f"{path} is not the JSON report of a qvalidate run")
    entries = document.get("cases")
    try:
        run: Run = adapter(Run).validate_python(document)
    except ValidationError as error:
        raise _damaged(path, error) from None
    if (
        not isinstance(entries, list)
        or not all(isinstance(entry, Entry) for entry in entries)
        or not isinstance(run.environment.get("targets"), dict)
    ):
        raise InputError(f"{path} is damaged: it lacks a list of entries, or their targets")
    run.entries = entries
    return run


def _refuse_newer(number: Any, path: Path) -> None:
    if isinstance(number, int) and number > FORMAT:
        message = f"{path} has the newer format {number}, and this qvalidate reads format {FORMAT}"
        raise InputError(f"{message}; upgrade qvalidate")


def _damaged(path: Path, error: ValueError) -> InputError:
    cause = str(error)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}"
    return InputError(f"{path} is damaged, or not the JSON report of a qvalidate run: {cause}")


def read_json(path: Path) -> Run:
    try:
        text = path.read_text("utf-8-sig")
        return run_of(parsed(text), path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is truncated, or is not JSON: {error}") from None
    except ValueError as error:
        # A newer format may well have entries that this version cannot read.
        if stated := re.search(r'"format"\s*:\s*([0-9]{1,9})', text):
            _refuse_newer(int(stated[1]), path)
        raise _damaged(path, error) from None
