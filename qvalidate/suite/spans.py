"""Where each node of a YAML text stands, with aliases left as they are written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml

LINE_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")


@dataclass(eq=False)
class Span:
    kind: Literal["scalar", "alias", "list", "map"]
    start: int  # at its anchor, if it has one
    opened: int  # after that, and after an opening bracket
    end: int
    anchor: str | None = None
    is_flow: bool = False
    text: str = ""
    children: list["Span"] = field(default_factory=list)  # a map's keys and values alternate
    original: "Span | None" = None  # what an alias stands for
    is_aliased: bool = False

    @property
    def resolved(self) -> "Span":
        return self.original or self

    def entry(self, name: str) -> "tuple[Span, Span] | None":
        """A key that the map itself states, and its value."""
        pairs = zip(self.children[::2], self.children[1::2], strict=True)
        return next(((key, value) for key, value in pairs if key.resolved.text == name), None)


def read_spans(text: str) -> Span:
    """The document of a text that `read_document` accepts."""
    # By line and column, since versions of libyaml disagree on what a mark's index counts.
    lines = [0, *(match.end() for match in LINE_BREAK.finditer(text)), len(text)]
    events: Iterator[Any] = yaml.parse(text, yaml.CSafeLoader)
    anchors: dict[str, Span] = {}

    def at(mark: Any) -> int:
        return lines[mark.line] + mark.column

    def read(event: Any) -> Span:
        span = Span("scalar", at(event.start_mark), at(event.end_mark), at(event.end_mark))
        if isinstance(event, yaml.AliasEvent):
            span.kind, span.original = "alias", anchors[str(event.anchor)]
            span.original.is_aliased = True
            return span
        if isinstance(event, yaml.ScalarEvent):
            span.text = event.value
        else:
            span.kind = "list" if isinstance(event, yaml.SequenceStartEvent) else "map"
            span.is_flow = event.flow_style
            while not isinstance(inner := next(events), yaml.CollectionEndEvent):
                span.children.append(read(inner))
            span.end = at(inner.end_mark) if span.is_flow else span.children[-1].end
        if event.anchor:
            span.anchor, anchors[event.anchor] = event.anchor, span
        return span

    documents = (read(event) for event in events if isinstance(event, yaml.NodeEvent))
    return next(span for span in documents if span.kind == "map")
