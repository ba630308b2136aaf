"""Blaming a failure on a fault that the target is already known to have.

A diagnosis must rule out luck among all the faults, which a small or flat output cannot do. For a
fault that other cases have proved, it is enough that its replay fits.
"""

from collections.abc import Sequence

from qvalidate.diagnose.observation import Observation, under_auto
from qvalidate.diagnose.replay import Replay
from qvalidate.judge.compare import compare
from qvalidate.kernels import FAULTS
from qvalidate.kernels.faults.precision import F16Accumulation
from qvalidate.kernels.faults.writing import OutputUnwritten
from qvalidate.numerics.arrays import bits, quietly
from qvalidate.numerics.dtypes import BF16, F16
from qvalidate.runner.execute import Job, run_job
from qvalidate.runner.session import Session


@quietly
def first_that_fits(session: Session, inquiry: tuple[Job, Sequence[str]]) -> str:
    """The first of the suspected faults that gives the job's wrong output, or ""."""
    job, suspects = inquiry
    _, judgement = run_job(session, job, diagnosed=False)
    if not judgement.verdict.evidence:
        return ""
    observed = Observation(judgement)
    return next((fault for fault in suspects if _fits(fault, observed)), "")


def _fits(fault: str, observed: Observation) -> bool:
    case = observed.case
    if fault == OutputUnwritten.name and case.in_place:
        kept = bits(observed.output) == bits(observed.inputs["input"])
        return bool(kept[observed.masks[observed.name]].all())
    if fault == F16Accumulation.name and case.tensors["input"].type in (F16, BF16):
        # No replay knows the order of a sum, but the bound for half precision covers them all.
        halved = {name: under_auto(r, accumulator="f16") for name, r in observed.references.items()}
        if all(compare(observed.outputs[name], r).passed for name, r in halved.items()):
            return True
    regions = [None, *(region for _, region in observed.tails())]
    replays = (
        Replay(observed, form, case, observed.inputs)
        for form in FAULTS[fault]
        if form.applies(case)
    )
    fits = (replay.fit(region) for replay in replays for region in regions)
    return any(fit and fit.reproduced.all() for fit in fits)
