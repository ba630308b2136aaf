"""What `import` made of a model."""

from collections import defaultdict

from rich.console import Console

from qvalidate.models.suite import Imported
from qvalidate.report.console import labelled
from qvalidate.report.wording import counted

_MOST_LISTED = 8


def print_remarks(console: Console, imported: Imported) -> None:
    for note in imported.notes:
        labelled(console, "Note", note)
    for label, remarks in (("Changed", imported.changed), ("Skipped", imported.skipped)):
        alike = defaultdict(list)
        for layer, kind, text in remarks:
            alike[kind, text].append(str(layer))
        for (kind, text), layers in alike.items():
            which = f"layer {layers[0]}"
            if len(layers) > 1:
                listed = ", ".join(layers[:_MOST_LISTED]) + "..." * (len(layers) > _MOST_LISTED)
                which = f"{counted(len(layers), 'layer')}: {listed}"
            labelled(console, label, f"{kind} ({which}): {text}")
