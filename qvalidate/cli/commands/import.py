"""qvalidate import"""

import re
import shlex
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from qvalidate.models.model import read_model
from qvalidate.models.suite import import_model, move_into_place
from qvalidate.records.errors import InputError
from qvalidate.report.console import new_console, progress, say
from qvalidate.report.imported import print_remarks
from qvalidate.report.wording import counted
from qvalidate.suite.files import check_writable


def _length(text: str) -> tuple[str, int]:
    if not (parts := re.fullmatch(r"(.+)=([1-9][0-9]{0,8})", text)):
        raise InputError(f"--dim takes NAME=N with a length from 1, not {text!r}")
    return parts[1], int(parts[2])


@click.command()
@click.argument("path", metavar="MODEL", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the suite and its weights.",
)
@click.option("--dim", multiple=True, metavar="NAME=N", help="The length of a model's open axis.")
def command(path: Path, out: Path, dim: tuple[str, ...]) -> None:
    """Turn the layers of a .tflite, .onnx or .gguf MODEL into a suite.

    The tests have the layers' real shapes, weights and quantization. No file is ever overwritten.
    """
    model, console = read_model(path), new_console()
    lengths = model.lengths(dict(map(_length, dim)))
    graph, suite = model.graph(model.stand_ins(lengths)), out / f"{model.name}.yaml"
    if chosen := ", ".join(f"{name}={length}" for name, length in lengths.items()):
        graph.notes.insert(0, f"open axes: {chosen}; --dim NAME=N sets one")
    check_writable(suite)
    with TemporaryDirectory(prefix=".draft-", dir=out) as draft:
        with progress(len(graph.nodes)) as advance:
            imported = import_model(model, graph, Path(draft), lambda: advance(1, "importing"))
        print_remarks(console, imported)
        if not imported.tests:
            raise InputError(f"{path} has no layer that can be imported")
        move_into_place(Path(draft), out)
    layers = f"{imported.layers:,} of {counted(imported.layers + len(imported.skipped), 'layer')}"
    say(console, f"Imported {layers} as {counted(len(imported.tests), 'test')}.")
    say(console, f"Next: qvalidate run {shlex.quote(str(suite))}")
