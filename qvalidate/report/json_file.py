"""The JSON report."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from qvalidate.model.entry import Entry
from qvalidate.model.run import Run
from qvalidate.suite.files import write_atomically

FORMAT = 1


def encoded(value: Any, indent: int | None = None) -> bytes:
    """Strict JSON, in which infinity and NaN are the strings "Infinity" and "NaN"."""
    return to_json(value, indent=indent, inf_nan_mode="strings")


def write_document(path: Path, **fields: Any) -> None:
    write_atomically(path, [encoded({"format": FORMAT, **fields}, indent=1), b"\n"])


def _entry(entry: Entry) -> dict[str, Any]:
    fields = {name: getattr(entry, name) for name in Entry.__slots__}
    fields["quantization"] = {
        tensor: {"scale": scale, "offset": offset} for tensor, scale, offset in entry.quantization
    }
    return fields


def _chunks(run: Run) -> Iterator[bytes]:
    """One entry a line, so that a large run is never in memory twice."""
    head = {
        "format": FORMAT,
        "environment": run.environment,
        "strict": run.strict,
        "partial": run.partial,
        "interrupted": run.interrupted,
        "summary": {status.value: count for status, count in run.summary.items()},
    }
    yield encoded(head).removesuffix(b"}") + b',"cases":['
    for position, entry in enumerate(run.entries):
        yield (b",\n" if position else b"\n") + encoded(_entry(entry))
    yield b"\n]}\n"


def write_json(path: Path, run: Run) -> None:
    write_atomically(path, _chunks(run))
