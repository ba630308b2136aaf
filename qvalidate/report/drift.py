"""What every form of the report says about a traced model."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qvalidate.records.entry import Entry
from qvalidate.records.trace import FinalAnswer, Trace, TracedLayer
from qvalidate.records.verdict import Status
from qvalidate.report.wording import counted, cut, share

HEADING = ["layer", "status", "tolerance", "drift", "largest", "differ"]
_PLOTTED = 1e-8, 99  # less is a rounding of a few floats, and more is garbage of any size
_NAME_WIDTH = 48


class Row(NamedTuple):
    layer: TracedLayer
    entry: Entry
    height: float  # of its drift in the plot, from 0 to 1

    @property
    def cells(self) -> list[str]:
        layer, entry, drift = self.layer, self.entry, self.layer.drift
        passed_over = entry.status is Status.UNSUPPORTED and layer.computed_by != "target"
        return [
            entry.test,
            f"by {layer.computed_by}" if passed_over else entry.status.value,
            share(entry.tolerance_used) if entry.compared else "",
            f"{drift.relative:.1e}" if drift.relative else "0",
            f"{drift.largest:.3g}",
            f"{drift.differing / max(drift.elements, 1):.1%}",
        ]


@dataclass
class Drifts:
    trace: Trace
    entries: list[Entry]

    @cached_property
    def decades(self) -> range:
        """The powers of ten that the plot spans. It is empty if nothing has drifted."""
        drifts = [layer.drift.relative for layer in self.trace.layers if layer.drift.relative]
        if not drifts:
            return range(0)
        low, high = (math.log10(np.clip(end(drifts), *_PLOTTED)) for end in (min, max))
        return range(math.floor(low), math.floor(high) + 2)

    @cached_property
    def rows(self) -> list[Row]:
        pairs = zip(self.trace.layers, self.entries, strict=False)
        return [Row(layer, entry, self._height(layer.drift.relative)) for layer, entry in pairs]

    def _height(self, drift: float) -> float:
        if not drift > 0:
            return 0.0
        position = (math.log10(drift) - self.decades[0]) / (len(self.decades) - 1)
        return min(max(position, 0.01), 1.0)

    @cached_property
    def wrong(self) -> list[Row]:
        return [row for row in self.rows if row.entry.status.is_failure]

    @property
    def first_wrong(self) -> str:
        layer, entry, _ = self.wrong[0]
        name = f" ({cut(layer.name, _NAME_WIDTH)})" * bool(layer.name)
        return f"{entry.test}: layer {layer.layer}, {layer.kind}{name}, on {layer.sample}"

    @property
    def answers(self) -> list[str]:
        return [f"{answer.name} {_verdict(answer)}" for answer in self.trace.answers]


def _verdict(answer: FinalAnswer) -> str:
    drift = answer.drift
    if not drift.differing:
        return "is the same as the reference chain's"
    text = (
        f"differs from the reference chain's in {drift.differing:,} of "
        f"{counted(drift.elements, 'element')}, "
        f"by up to {drift.largest:.3g} (drift {drift.relative:.1e})"
    )
    if not answer.rows:
        return text
    rows, changed = counted(answer.rows, "row"), answer.rows_with_another_class
    return f"{text}; its top-1 index " + (
        f"changed in {changed:,} of {rows}" if changed else f"is unchanged in {rows}"
    )
