"""Handing one case to a target, and checking that it kept to its own memory."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qvalidate.data.trial import Trial
from qvalidate.judge.compare import form_problem
from qvalidate.judge.reference import Reference
from qvalidate.numerics.arrays import Array, same_bits
from qvalidate.records.case import Case
from qvalidate.records.errors import KernelFailure
from qvalidate.records.tensor import TensorInfo
from qvalidate.records.tolerance import Rule
from qvalidate.targets.base import Target
from qvalidate.targets.buffers import Buffers

_TO_NCHW, _TO_NHWC = (0, 3, 1, 2), (0, 2, 3, 1)


class Answer(NamedTuple):
    outputs: dict[str, Array]  # NHWC, each of the right shape and type
    poisoned: set[str]  # the outputs that the target wrote into a poisoned buffer


def case_of(trial: Trial, rule: Rule) -> Case:
    """The case in NHWC, with the arithmetic that `rule` declares."""
    spec = trial.spec
    return Case(
        spec.id,
        trial.seed,
        spec.op,
        trial.tensors,
        in_place=spec.in_place,
        rounding=rule.rounding,
        accumulator=rule.accumulator or "f32",
        data=spec.data,
        stated_layout=spec.layout if spec.op.has_layout(trial.tensors) else "nhwc",
    )


def call(target: Target, trial: Trial, references: Mapping[str, Reference]) -> Answer:
    case = case_of(trial, next(iter(references.values())).rule)
    originals = {name: operand.stored for name, operand in trial.inputs.items()}
    expected = {name: reference.expected for name, reference in references.items()}
    if case.stated_layout == "nchw" and target.follows_layout:
        case = _case_in_nchw(case)
        originals, expected = _arrays_in_nchw(originals, case), _arrays_in_nchw(expected, case)

    buffers = Buffers(expected)
    inputs = {name: values.copy() for name, values in originals.items()}
    if case.in_place:
        inputs["input"] = buffers.share(case.op.outputs[0], originals.pop("input"))
    returned = target.run(case, inputs, buffers)

    buffers.check()
    for name, values in originals.items():
        if inputs[name].shape != values.shape or not same_bits(inputs[name], values):
            raise KernelFailure(f"the kernel changed its input `{name}`")
    if not isinstance(returned, Mapping):
        returned = {case.op.outputs[0]: returned}
    outputs = {}
    for name in expected:
        if name not in returned:
            raise KernelFailure(f"`{name}` is missing from the kernel's results")
        if problem := form_problem(returned[name], case.tensors[name]):
            raise KernelFailure(f"`{name}` {problem}")
        got = np.asarray(returned[name])
        outputs[name] = got.transpose(_TO_NHWC) if case.layout == "nchw" and got.ndim == 4 else got
    return Answer(outputs, buffers.poisoned)


def _case_in_nchw(case: Case) -> Case:
    # Operands broadcast from their last axis, so they keep meeting only if all have rank 4.
    widen = case.op.broadcasts and len(case.tensors[case.op.outputs[0]].shape) == 4

    def transposed(tensor: TensorInfo) -> TensorInfo:
        shape = (1,) * (4 - len(tensor.shape)) * widen + tensor.shape
        if len(shape) != 4:
            return tensor
        axis = _TO_NCHW.index(tensor.axis % 4)
        return tensor._replace(shape=tuple(shape[a] for a in _TO_NCHW), axis=axis)

    op = case.op.reordered(_TO_NCHW) if len(case.tensors["input"].shape) == 4 else case.op
    tensors = {name: transposed(tensor) for name, tensor in case.tensors.items()}
    return replace(case, op=op, tensors=tensors, layout="nchw")


def _arrays_in_nchw(arrays: Mapping[str, Array], case: Case) -> dict[str, Array]:
    return {
        name: values[(np.newaxis,) * (4 - values.ndim)].transpose(_TO_NCHW)
        if len(case.tensors[name].shape) == 4
        else values
        for name, values in arrays.items()
    }
