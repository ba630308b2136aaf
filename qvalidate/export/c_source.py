"""Cases as C99. Users' text appears only in escaped string literals."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from qvalidate.numerics.arrays import Array, bits
from qvalidate.targets.exchange import CASES, Exported, identifier

_HEADING = "/* Written by `qvalidate export`, which overwrites it. */\n"
_PLAIN = frozenset(b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 _.,=-+[];/")
_TYPES = {"float32": "float", "float64": "double", "float16": "uint16_t", "bool": "uint8_t"}


def is_generated(header: Path) -> bool:
    return header.is_file() and header.read_bytes().startswith(_HEADING.encode())


def string(text: str) -> str:
    # An octal escape ends after three digits; a hexadecimal one would swallow what follows.
    escaped = (chr(b) if b in _PLAIN else f"\\{b:03o}" for b in text.encode(errors="replace"))
    return f'"{"".join(escaped)}"'


def _real(value: float, suffix: str) -> str:
    """Hexadecimal, which no compiler can round."""
    if not math.isfinite(value):
        return "NAN" if math.isnan(value) else "-INFINITY" if value < 0 else "INFINITY"
    digits, _, exponent = value.hex().partition("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}{suffix}"


def _array(symbol: str, values: Array) -> Iterator[str]:
    kind = values.dtype.name
    if values.dtype.kind == "U":
        yield f"static const char {symbol}[] = {string(' '.join(values.ravel()))};\n"
        return
    c_type = _TYPES.get(kind, f"{kind}_t")
    is_real, suffix = c_type in ("float", "double"), "f" * (c_type == "float")
    flat = (bits(values) if kind in ("float16", "bool") else values).ravel()
    width = 6 if is_real else 16
    break_line = "\n    " * (flat.size > width)
    yield f"static const {c_type} {symbol}[{flat.size}] = {{"
    for start in range(0, flat.size, width):
        row = flat[start : start + width].tolist()
        literals = (_real(value, suffix) for value in row) if is_real else map(str, row)
        yield f"{',' * bool(start)}{break_line}{', '.join(literals)}"
    yield "};\n"


def case(name: str, values: Mapping[str, Array]) -> Iterator[str]:
    """A header that stands alone, with an array NAME_VALUE for each value."""
    values = {identifier(key): array for key, array in values.items() if array.size}
    yield f"{_HEADING}#ifndef {name.upper()}_H\n#define {name.upper()}_H\n"
    yield "#include <math.h>\n#include <stdint.h>\n\n"
    for key, array in values.items():
        yield from _array(f"{name}_{key}", array)
    yield f"\n#ifdef QVB_CASES_H\nstatic const qvb_value {name}[] = {{\n"
    yield from (f"    QVB_VALUE({name}, {key}),\n" for key in values)
    yield "    {0, 0, 0, 0}};\n#endif\n#endif\n"


def index(entries: Sequence[Exported]) -> Iterator[str]:
    """A header that includes every case, and has a table of them."""
    distinct = {entry.name: entry for entry in entries}  # fixed data is the same on every seed
    yield f"{_HEADING}#ifndef QVB_CASES_H\n#define QVB_CASES_H\n"
    yield Path(__file__).with_name("table.h").read_text("utf-8") + "\n"
    yield from (f'#include "{CASES}/{name}.h"\n' for name in distinct)
    yield f"\n#define QVB_CASE_COUNT {len(distinct)}\nstatic const qvb_case qvb_cases[] = {{\n"
    for name, entry in distinct.items():
        yield f'    {{"{name}", {string(entry.op)}, {string(entry.id)}, {name}}},\n'
    yield "};\n#endif\n"
