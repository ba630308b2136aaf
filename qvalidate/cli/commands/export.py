"""qvalidate export"""

import shlex
from pathlib import Path

import click

from qvalidate.cli.options import SELECTING, Options, with_options
from qvalidate.export.folder import INDEX, export
from qvalidate.records.errors import InputError
from qvalidate.report.console import new_console, progress, say
from qvalidate.report.wording import counted
from qvalidate.runner.plan import runs_on
from qvalidate.targets.exchange import RESULTS
from qvalidate.targets.registry import TargetSpec


@click.command()
@with_options(*SELECTING, "seed", "seeds")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to write.",
)
def command(options: Options, out: Path) -> None:
    """Write cases as .npz files and C arrays, for a board with no pipe.

    PATHS are suite files, or folders of them. `run --target recorded:DIR` judges the answers.
    """
    # The suites' rules may know the board by the name that a config gives it.
    boards = [t for t in options.named_targets.values() if t.answers_folder]
    named = [t for t in boards if t.answers_folder.resolve() == out.resolve()]
    board = named[0] if named else TargetSpec.parse(f"recorded:{out}")
    specs, seeds = [spec for spec in options.specs() if runs_on(spec, board)], options.seed_range()
    if not (total := len(specs) * len(seeds)):
        raise InputError(f"nothing selected: every case is excluded on {board.name}")
    with progress(total) as advance:
        old = export(specs, seeds, board.names, out, lambda: advance(1, "exporting"))

    words = ["qvalidate", "run", *map(str, options.paths), *board.arguments]
    given = {
        "--tier": options.tier != "precommit" and options.tier,
        "--filter": options.filter,
        "--seed": seeds.start,
        "--seeds": options.seeds,
    }
    for option, value in [*given.items(), *(("--plugin", file) for file in options.plugin)]:
        words += [option, str(value)] if value else []
    console = new_console()
    say(console, f"Exported {counted(total, 'case')}; include {out / INDEX} in your program.")
    if old:
        say(console, f"{out / RESULTS} holds {counted(old, 'old answer')}, which will be refused.")
    say(console, f"Save its answers as {out / RESULTS}/NAME.OUTPUT.bin, then judge them:")
    say(console, f"  {shlex.join(words)}")
