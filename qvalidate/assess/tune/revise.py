"""From proposals to revised suite files."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from qvalidate.assess.tune.tuning import Tuning
from qvalidate.suite.edit import CannotEdit, Revision, StatedRule, with_rules
from qvalidate.suite.write import flow
from qvalidate.targets.registry import TargetSpec


def selector_name(target: TargetSpec, targets: Sequence[TargetSpec]) -> str:
    """What a rule should call a target, to mean that one alone, on any machine."""
    if target.name != target.text:
        return target.name
    file_name = Path(target.variant).name
    if target.kind == "python" and sum(file_name in other.names for other in targets) == 1:
        return file_name
    return max(target.names, key=len) if target.kind != "python" else target.name


def stated_rules(tuning: Tuning, targets: Sequence[TargetSpec]) -> list[StatedRule]:
    scope = {"target": selector_name(tuning.target, targets), "dtype": tuning.dtype}
    rules = tuning.rules
    if len(rules) == len(tuning.choices) and len(distinct := set(rules.values())) == 1:
        return [{"when": scope, **distinct.pop().terms}]
    return [{"when": scope | {"output": name}, **rule.terms} for name, rule in rules.items()]


def revisions(tunings: Sequence[Tuning], targets: Sequence[TargetSpec]) -> list[Revision]:
    """Raises CannotEdit if any rule cannot be put in force."""
    files: dict[Path, dict[str, list[StatedRule]]] = defaultdict(lambda: defaultdict(list))
    for tuning in tunings:
        if not tuning.rules:
            continue
        origin, rules = tuning.origin, stated_rules(tuning, targets)
        if any(re.search("[/,]tolerance=", spec.id) for spec in tuning.specs):
            raise CannotEdit(
                f"{origin.file}:{origin.line}: the rows or matrix of {origin.test!r} set "
                f"`tolerance`, which would replace a rule on the test. Put this first there: "
                f"{', '.join(map(flow, rules))}"
            )
        files[origin.file][origin.test] += rules
    return [with_rules(path, rules) for path, rules in files.items()]
