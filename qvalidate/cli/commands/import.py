"""qvalidate import"""

import re
import shlex
from pathlib import Path

import click

from qvalidate.models.suite import import_model, read_model, save
from qvalidate.records.errors import InputError
from qvalidate.report.console import new_console, progress, say
from qvalidate.report.imported import print_remarks
from qvalidate.report.wording import counted


def _length(text: str) -> tuple[str, int]:
    if not (parts := re.fullmatch(r"(.+)=([1-9][0-9]{0,8})", text)):
        raise InputError(f"--dim takes NAME=N with a length from 1, not {text!r}")
    return parts[1], int(parts[2])


@click.command()
@click.argument("model", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the suite and its weights.",
)
@click.option(
    "--dim", multiple=True, metavar="NAME=N", help="The length of an ONNX model's open axis."
)
def command(model: Path, out: Path, dim: tuple[str, ...]) -> None:
    """Turn the layers of a .tflite or .onnx MODEL into a suite.

    The tests have the layers' real shapes, weights and quantization. No file is ever overwritten.
    """
    graph = read_model(model, dict(map(_length, dim)))
    with progress(len(graph.nodes)) as advance:
        imported = import_model(model, graph, lambda: advance(1, "importing"))
    console = new_console()
    print_remarks(console, imported)
    if not imported.tests:
        raise InputError(f"{model} has no layer that can be imported")
    save(imported.files, out)
    layers = f"{imported.layers:,} of {counted(imported.layers + len(imported.skipped), 'layer')}"
    say(console, f"Imported {layers} as {counted(len(imported.tests), 'test')}.")
    say(console, f"Next: qvalidate run {shlex.quote(str(out / f'{imported.name}.yaml'))}")
