"""Handing one case to a target, and checking that it kept to its own memory."""

import traceback
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from qvalidate.judge.compare import form_problem
from qvalidate.judge.judgement import Answer, Judgement, judge, new_verdict
from qvalidate.judge.trial import Trial
from qvalidate.numerics.arrays import Array, quietly, same_bits
from qvalidate.records.case import Case
from qvalidate.records.errors import (
    InputChanged,
    KernelCrash,
    KernelFailure,
    Unsupported,
    WrongForm,
)
from qvalidate.records.tensor import TensorInfo
from qvalidate.records.verdict import Status, Verdict
from qvalidate.targets.base import Target
from qvalidate.targets.buffers import Buffers
from qvalidate.targets.declines import is_decline

TO_NCHW, TO_NHWC = (0, 3, 1, 2), (0, 2, 3, 1)


def examine(target: Target, trial: Trial, second_placement: bool = False) -> Judgement:
    """Put a trial to a target, and judge whatever comes of it."""
    answer = ask(target, trial, second_placement)
    return judge(trial, answer) if isinstance(answer, Answer) else answer


def ask(target: Target, trial: Trial, second_placement: bool = False) -> Answer | Judgement:
    """The target's answer, or the judgement on what came in its place."""
    try:
        return call(target, trial, second_placement)
    except (Exception, SystemExit) as error:
        return Judgement(_unanswered(trial, error), trial, error=error)


def _unanswered(trial: Trial, error: BaseException) -> Verdict:
    if is_decline(error):
        return new_verdict(trial, Status.UNSUPPORTED, str(error) or "not implemented")
    if isinstance(error, KernelCrash):
        return new_verdict(trial, Status.CRASHED, str(error))
    if isinstance(error, KernelFailure):
        verdict = new_verdict(trial, Status.FAILED, str(error))
        verdict.failure = error.kind
        return verdict
    verdict = new_verdict(trial, Status.CRASHED, f"{type(error).__name__}: {error}")
    verdict.log = "".join(traceback.format_list(traceback.extract_tb(error.__traceback__)[-1:]))
    return verdict


@quietly
def call(target: Target, trial: Trial, second_placement: bool = False) -> Answer:
    """Raises whatever the target does, and KernelFailure if it breaks a rule of memory or form."""
    case, originals = trial.case, trial.stored_inputs
    if not (target.takes_plugins or case.op.is_shipped()):
        raise Unsupported(f"it has no {case.op.name} that is a plug-in's")
    expected = {name: reference.quickest.expected for name, reference in trial.references.items()}
    expected |= trial.decoys
    if case.stated_layout == "nchw" and target.follows_layout:
        case = _case_in_nchw(case)
        originals, expected = _arrays_in_nchw(originals, case), _arrays_in_nchw(expected, case)
    case = replace(case, stored=dict(originals))

    buffers, inputs = Buffers(expected, second_placement), dict(originals)
    if not target.copies_inputs:
        inputs = {name: values.copy() for name, values in originals.items()}
    if case.in_place:
        inputs["input"] = buffers.share(case.op.outputs[0], originals.pop("input"))
    returned = target.run(case, inputs, buffers)

    buffers.check()
    for name, values in () if target.copies_inputs else originals.items():
        if inputs[name].shape != values.shape or not same_bits(inputs[name], values):
            raise InputChanged(name)
    if not isinstance(returned, Mapping):
        returned = {case.op.outputs[0]: returned}
    outputs = {}
    for name in expected:
        if name not in returned:
            raise WrongForm(f"`{name}` is missing from the kernel's results")
        if problem := form_problem(returned[name], case.tensors[name]):
            raise WrongForm(f"`{name}` {problem}")
        got = np.asarray(returned[name])
        outputs[name] = got.transpose(TO_NHWC) if case.layout == "nchw" and got.ndim == 4 else got
    return Answer(outputs, buffers.poisoned)


def _case_in_nchw(case: Case) -> Case:
    # Operands broadcast from their last axis, so they keep meeting only if all have rank 4.
    widen = case.op.broadcasts and len(case.tensors[case.op.outputs[0]].shape) == 4

    def transposed(tensor: TensorInfo) -> TensorInfo:
        shape = (1,) * (4 - len(tensor.shape)) * widen + tensor.shape
        return tensor._replace(shape=shape).transposed(TO_NCHW) if len(shape) == 4 else tensor

    op = case.op.reordered(TO_NCHW) if len(case.tensors["input"].shape) == 4 else case.op
    tensors = {name: transposed(tensor) for name, tensor in case.tensors.items()}
    return replace(case, op=op, tensors=tensors, layout="nchw")


def _arrays_in_nchw(arrays: Mapping[str, Array], case: Case) -> dict[str, Array]:
    return {
        name: values[(np.newaxis,) * (4 - values.ndim)].transpose(TO_NCHW)
        if len(case.tensors[name].shape) == 4
        else values
        for name, values in arrays.items()
    }
