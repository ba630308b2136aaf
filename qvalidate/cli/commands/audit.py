"""qvalidate audit"""

import sys
from collections.abc import Sequence
from contextlib import ExitStack

import click

from qvalidate.assess.audit.inject import audit_all, subjects
from qvalidate.assess.audit.pairs import Answers, ask_target
from qvalidate.assess.audit.result import AuditResult
from qvalidate.cli.options import SELECTING, Options, with_options
from qvalidate.explore.shrink.suite import check_live
from qvalidate.records.case import Spec
from qvalidate.records.errors import InputError
from qvalidate.report.audit import print_audit
from qvalidate.report.console import new_console, progress
from qvalidate.report.json_file import write_document
from qvalidate.runner.pool import Pool
from qvalidate.runner.session import Setup
from qvalidate.targets.registry import KINDS, TargetSpec


class _OnlyNamed(TargetSpec):
    """A target that rules mention. It is never started, so no config need define it."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)


@click.command()
@with_options(*SELECTING, "target", "seed", "seeds", "jobs", "timeout", "json_file")
def command(options: Options) -> None:
    """List the known faults, and the pairs of traits, that suites would miss.

    Each fault is injected into the built-in kernels. With --target, only the cases that the target
    takes count, under its tolerances, and the pairs of traits that they leave out are listed.
    """
    specs = options.specs()
    is_named = bool(options.target or options.named_targets)
    options.named_targets |= {
        name: _OnlyNamed(name, name)
        for name in _names_in_rules(specs) & set(options.target)
        if name not in options.named_targets and name.partition(":")[0] not in KINDS
    }
    setups, findings, work = options.setups(), AuditResult(), []
    for setup in setups:
        answers = (
            _asked(setup, specs, options.jobs) if is_named else Answers(specs, {}, AuditResult())
        )
        findings.add(answers.findings)
        work += subjects(answers.taken, setup.target, options.seed_range(), answers.possible)
    if not (work or findings.uncovered):
        raise InputError("nothing selected: every case is excluded on these targets, or declined")
    builtin = Setup(TargetSpec.parse("builtin"), plugins=options.plugin)
    with progress(len(work)) as advance:
        findings.add(audit_all(work, builtin, options.jobs, lambda op: advance(1, op)))
    if not (findings.faults or findings.asked):
        raise InputError("nothing to audit: no selected operator has a built-in kernel")
    if options.json_file:
        write_document(options.json_file, **vars(findings))
    print_audit(new_console(), findings, [setup.target.name for setup in setups])
    sys.exit(not findings.passes)


def _asked(setup: Setup, specs: list[Spec], jobs: int) -> Answers:
    """If the target cannot be asked, every case counts, and the findings say so."""
    with ExitStack() as stack:
        try:
            if isinstance(setup.target, _OnlyNamed):
                raise InputError(f"{setup.target.name} is only a name in the suites' rules")
            check_live([setup])
            pool = stack.enter_context(Pool(setup, jobs))
        except InputError as error:
            reason = str(error.args[0]).partition("\n")[0]
            return Answers(specs, {}, AuditResult(not_asked=[reason]))
        advance = stack.enter_context(progress(len({spec.op.name for spec in specs})))
        return ask_target(pool, specs, lambda op: advance(1, op))


def _names_in_rules(specs: Sequence[Spec]) -> set[str]:
    conditions = {c for spec in specs for rule in spec.tolerance for c in rule.when.conditions}
    return {str(name) for key, names in conditions if key == "target" for name in names}
