"""qvalidate list"""

import click

from qvalidate.cli.options import SELECTING, Options, with_options
from qvalidate.ops import OPERATORS
from qvalidate.records.errors import InputError, unknown
from qvalidate.report.catalogue import describe_faults, describe_operators
from qvalidate.report.console import labelled, new_console, say
from qvalidate.report.json_file import write_document
from qvalidate.report.wording import printable
from qvalidate.runner.plan import Plan
from qvalidate.targets.registry import KINDS, how_to_install


@click.group()
def command() -> None:
    """Show the cases, operators, traits, targets or faults that there are."""


@command.command()
@with_options(*SELECTING, "target", "seeds", "shard")
def cases(options: Options) -> None:
    """The id of each case that `run` would run, one a line."""
    specs = options.specs()
    if options.target or options.named_targets or options.shard:
        plan = Plan(specs, options.seed_range(), options.setups(), options.part())
        batches = (b for setup in plan.setups for b in plan.batches(setup.target, 1, set()))
        planned = {job.spec.id for batch in batches for job in batch}
        specs = [spec for spec in specs if spec.id in planned]
    click.echo("".join(f"{printable(spec.id)}\n" for spec in specs), nl=False)


@command.command()
@with_options("plugin", "config", "json_file")
def ops(options: Options) -> None:
    """Each operator, with its parameters and data types."""
    console, described = new_console(), describe_operators()
    for op in described:
        say(console, (op.name, "bold"))
        labelled(console, "", op.summary)
        if op.parameters:
            labelled(console, "Takes", ", ".join(op.parameters.values()))
        labelled(console, "Types", ", ".join(op.dtypes))
    if options.json_file:
        write_document(options.json_file, ops=described)


@command.command()
@with_options("plugin", "config", "json_file")
def faults(options: Options) -> None:
    """Each fault that can be injected and diagnosed, and what data exposes it."""
    console, described = new_console(), describe_faults()
    for fault in described:
        say(console, (fault.name, "bold"), "  (a variation, not a bug)" * fault.variation)
        labelled(console, "", fault.summary)
        labelled(console, "Needs", fault.shows_with)
        labelled(console, "Fix", fault.fix)
    if options.json_file:
        write_document(options.json_file, faults=described)


@command.command()
@with_options("plugin", "config")
@click.argument("names", nargs=-1, metavar="[OP]...")
def traits(options: Options, names: tuple[str, ...]) -> None:
    """The traits of each operator, or of those named, with their values, the usual one first."""
    from qvalidate.suite.traits.covering import known_values  # no other listing needs it

    if wrong := [unknown("operator", name, OPERATORS) for name in names if name not in OPERATORS]:
        raise InputError(*wrong)
    console = new_console()
    for name in names or sorted(OPERATORS):
        say(console, (name, "bold"))
        for trait, values in known_values(OPERATORS[name]).items():
            labelled(console, "", f"{trait}: {', '.join(values)}")


@command.command()
def targets() -> None:
    """Each kind of target, and how to get those that are not installed."""
    console = new_console()
    for name, kind in KINDS.items():
        state = ("  installed", "green") if kind.is_installed else ("  not installed", "yellow")
        say(console, (kind.usage, "bold"), state if kind.needs else "")
        labelled(console, "", kind.summary)
        if not kind.is_installed:
            labelled(console, "Get it", how_to_install(name))
