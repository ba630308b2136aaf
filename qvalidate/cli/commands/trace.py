"""qvalidate trace"""

import shlex
import sys
from pathlib import Path
from time import perf_counter

import click
import yaml

from qvalidate.cli.options import REPORTS, Options, with_options
from qvalidate.cli.reports import write_reports
from qvalidate.models.model import read_model
from qvalidate.models.trace.chains import Chains
from qvalidate.models.trace.examiner import Examiner
from qvalidate.models.trace.samples import Samples
from qvalidate.records.case import Spec
from qvalidate.records.errors import InputError
from qvalidate.records.run import Run
from qvalidate.records.tolerance import Rule
from qvalidate.report.console import new_console, progress
from qvalidate.report.trace import print_trace
from qvalidate.runner.environment import environment
from qvalidate.runner.pool import Pool
from qvalidate.runner.session import path_argument
from qvalidate.suite.build import field_value
from qvalidate.suite.files import check_writable

_TARGET = ("target", "against", "inject", "jobs", "timeout", "config")
_JUDGING = ("rounding", "filter", "strict", "verbose", "known_failures", "save_failures")


def _rules(text: str) -> tuple[Rule, ...]:
    try:
        return field_value("tolerance", yaml.safe_load(text))
    except (yaml.YAMLError, InputError) as error:
        raise InputError(f"--tolerance {shlex.quote(text)}: {error}") from None


@click.command()
@click.argument("path", metavar="MODEL", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--input",
    "inputs",
    multiple=True,
    required=True,
    metavar="[NAME=]FILE",
    help="A .npy file with a sample or a batch, or a folder of those; one for each input.",
)
@click.option("--tolerance", metavar="RULES", help="For every layer, as in a suite. [auto]")
@with_options(*_TARGET, *_JUDGING, *REPORTS)
def command(options: Options, path: Path, inputs: tuple[str, ...], tolerance: str | None) -> None:
    """Run a .tflite or .onnx MODEL on a target, layer by layer, and find the first wrong one.

    Each layer is judged on the inputs that it really got, so a wrong one is blamed once.
    """
    start, rules = perf_counter(), _rules(tolerance) if tolerance else ()
    setup, *others = options.setups()
    if others:
        raise InputError("a trace follows one target; choose it with --target")
    model = read_model(path)
    if not model.runtime:
        raise InputError(
            f"{path} holds weights but no graph; `qvalidate import` makes tests of them"
        )
    samples = Samples(model, inputs)
    if options.save_failures:
        check_writable(options.save_failures / "failure.yaml")
    stated = [("--input", text) for text in inputs] + [
        ("--tolerance", tolerance),
        ("--filter", options.filter),
    ]
    words = shlex.join(word for flag, value in stated if value for word in (flag, value))
    rerun = f"qvalidate trace {path_argument(path)} {words} {setup.options}"

    def declare(spec: Spec) -> Spec:
        return spec.declaring(options.rounding)._replace(tolerance=(*rules, *spec.tolerance))

    run, problem = Run(environment(), strict=options.strict), None
    with Pool(setup, options.jobs) as pool, progress(samples.count) as advance:
        run.environment["targets"] = {setup.target.name: pool.details}
        examiner = Examiner(pool, rerun, options.pattern, options.save_failures)
        chains = Chains(model, examiner, declare)
        try:
            for sample in samples:
                chains.run(sample, lambda share: advance(share, "tracing"))
        except KeyboardInterrupt:
            run.interrupted = True
        except InputError as error:  # the layers before it are still worth reporting
            run.interrupted, problem = True, error
    run.entries, run.trace = chains.entries, chains.trace
    run.trace.notes[:0] = samples.notes.values()
    try:
        write_reports(options, run)
    finally:
        print_trace(new_console(), run, perf_counter() - start, options.verbose)
    if problem:
        raise problem
    sys.exit(run.exit_status)
