"""qvalidate audit"""

import sys
from collections.abc import Sequence

import click

from qvalidate.assess.audit.inject import audit_all, subjects
from qvalidate.cli.options import SELECTING, Options, with_options
from qvalidate.records.case import Spec
from qvalidate.records.errors import InputError
from qvalidate.report.audit import print_audit
from qvalidate.report.console import new_console, progress
from qvalidate.report.json_file import write_document
from qvalidate.runner.session import Setup
from qvalidate.targets.registry import KINDS, TargetSpec


class _OnlyNamed(TargetSpec):
    """A target that rules mention. It is never started, so no config need define it."""

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name,)


@click.command()
@with_options(*SELECTING, "target", "seed", "seeds", "jobs", "json_file")
def command(options: Options) -> None:
    """List the known faults that suites would miss.

    Each fault is injected into the built-in kernels. --target only picks whose tolerances and
    exclusions apply; no target is started.
    """
    specs = options.specs()
    options.named_targets |= {
        name: _OnlyNamed(name, name)
        for name in _names_in_rules(specs) & set(options.target)
        if name not in options.named_targets and name.partition(":")[0] not in KINDS
    }
    targets = [setup.target for setup in options.setups()]
    work = subjects(specs, targets, options.seed_range())
    builtin = Setup(TargetSpec.parse("builtin"), plugins=options.plugin)
    with progress(len(work)) as advance:
        findings = audit_all(work, builtin, options.jobs, lambda op: advance(1, op))
    if not findings.faults:
        raise InputError("nothing to audit: no selected operator has a built-in kernel")
    if options.json_file:
        write_document(options.json_file, **vars(findings))
    print_audit(new_console(), findings, [target.name for target in targets])
    sys.exit(bool(findings.missed))


def _names_in_rules(specs: Sequence[Spec]) -> set[str]:
    conditions = {c for spec in specs for rule in spec.tolerance for c in rule.when.conditions}
    return {str(name) for key, names in conditions if key == "target" for name in names}
