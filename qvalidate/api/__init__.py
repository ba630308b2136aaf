"""Judging arrays that a caller holds, in the caller's own process."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from qvalidate.api.arguments import Arguments, check_quantization
from qvalidate.api.kernels import CallersKernel, CallersOutput
from qvalidate.api.types import adopted
from qvalidate.judge.judgement import add_plots
from qvalidate.judge.trial import prepare
from qvalidate.records.entry import Entry, Seconds
from qvalidate.runner.questioning import Questioning
from qvalidate.targets.call import examine


class Checked(Entry):
    """A verdict that is true only for a pass, and whose text is the mismatch report."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        from qvalidate.report.terminal import as_text  # a pass seldom needs it

        return as_text(self)

    def __repr__(self) -> str:
        return f"<{self.op} {self.status}{': ' * bool(self.message)}{self.message}>"


def check(
    op: str,
    inputs: Mapping[str, Any],
    *,
    output: Any = None,
    kernel: Callable[..., Any] | Any = None,
    **fields: Any,
) -> Checked:
    """Judge `output`, or what `kernel(**inputs)` returns, against the exact result of `op`.

    Arrays are NumPy's, PyTorch's or any with DLPack. `output` is one, or a mapping by name. Other
    keywords are the operator's parameters or case fields, as in a suite. Raises ValueError for bad
    arguments; whatever the kernel does wrong is in the verdict.
    """
    given = Arguments(op, inputs, output, kernel, fields)
    target = CallersKernel(given) if given.kernel else CallersOutput(given)
    judgement = examine(target, prepare(spec := given.spec({}), 0, [target.details]))
    if judgement.verdict.failure == "form" and (types := adopted(target.returned, spec)):
        judgement = examine(target, prepare(spec := given.spec(types), 0, [target.details]))
    check_quantization(spec)  # only now, since it depends on the types that a kernel returns
    Questioning(partial(examine, target), target.questions).conclude(judgement)
    add_plots(judgement)
    return Checked.of(
        judgement.verdict,
        id=spec.id,
        suite=spec.origin.suite,
        test=spec.origin.test,
        op=spec.op.name,
        target=target.details,
        seed=0,
        seconds=Seconds(),
        reproduce="",
    )


def assert_correct(
    op: str,
    inputs: Mapping[str, Any],
    *,
    output: Any = None,
    kernel: Callable[..., Any] | Any = None,
    **fields: Any,
) -> None:
    """Like `check`, but raises AssertionError with the report for anything short of a pass."""
    __tracebackhide__ = True
    if not (verdict := check(op, inputs, output=output, kernel=kernel, **fields)):
        raise AssertionError(f"{op} {verdict.status}: {verdict.message}\n\n{verdict}")
