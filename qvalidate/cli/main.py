"""The entry point."""

import gc
import signal
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from qvalidate import __version__
from qvalidate.cli import commands
from qvalidate.cli.streams import guard_streams
from qvalidate.records.errors import InputError, unknown
from qvalidate.report.wording import printable

_ON_WINDOWS = (
    "error: on Windows the qvalidate command needs WSL, since it runs kernels in POSIX processes."
    " `qvalidate.check` works without it."
)


class _Commands(click.Group):
    """Imports a command only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in (names := self.list_commands(ctx)):
            ctx.fail(unknown("command", cmd_name, names))
        return import_module(f"{commands.__name__}.{cmd_name}").command

    def main(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().main(*arguments, **options)
        except InputError as error:
            problems = error.args
        except OSError as error:  # such as a full disk, or a name that is too long
            problems = (f"{error.filename or 'the system refuses'}: {error.strerror or error}",)
        for problem in problems:
            click.echo(f"error: {printable(str(problem))}", err=True)
        raise SystemExit(2)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def cli() -> None:
    """Validate quantized and low-precision kernels against exact references."""


def main() -> None:
    if sys.platform == "win32" and sys.argv[1:] not in ([], ["--version"], ["--help"], ["-h"]):
        click.echo(_ON_WINDOWS, err=True)
        raise SystemExit(2)
    # Imports, cases and entries make many objects and next to no garbage.
    gc.set_threshold(100_000)
    # A cancelled CI job should leave its report too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    guard_streams()
    try:
        cli(prog_name="qvalidate")
    finally:
        gc.freeze()  # or exiting would search every object for garbage
