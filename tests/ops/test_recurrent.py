import math
from fractions import Fraction

import numpy as np
import pytest

from qvalidate.judge.judgement import Answer, judge
from tests.ops.test_matrix import lstm
from tests.oracle import fused, reals, scale_at, stored
from tests.support import run_case, solved, spec

NARROW_STATE = dict.fromkeys(("state", "state_output", "time_weights"), "qsymm8")


def as_stored(values, tensor):
    """The real values that remain once they are stored in the tensor."""
    step = 1 if tensor.type.is_float else Fraction(tensor.scale)
    return np.vectorize(lambda v: (Fraction(stored(v, tensor, ())) - tensor.offset) * step, "O")(
        values
    )


def assert_results(references, results):
    for name, values in results.items():
        reference = references[name]
        for index in np.ndindex(values.shape):
            wanted = stored(values[index], reference.tensor, index)
            assert float(reference.expected[index]) == wanted, (name, index)


def bias_of(trial, first, second):
    """A quantized bias counts in the unrounded product of two tensors' scales."""
    bias, a, b = trial.inputs["bias"], trial.tensors[first], trial.tensors[second]
    values = np.empty(bias.stored.shape, object)
    for index in np.ndindex(values.shape):
        values[index] = (
            Fraction(float(bias.stored[index])) * scale_at(a, index) * scale_at(b, index)
        )
    return values


@pytest.mark.parametrize(
    "dtype", ["qasymm8_signed", {"input": "qasymm8_signed", **NARROW_STATE}, "f32", "bf16"]
)
@pytest.mark.parametrize(("rank", "memory", "activation"), [(1, 1, None), (3, 4, "relu")])
def test_svdf(dtype, rank, memory, activation):
    case = spec(
        op="svdf",
        shape=[3, 5],
        units=4,
        rank=rank,
        memory=memory,
        activation=activation,
        dtype=dtype,
    )
    trial, references = solved(case)
    x, weights, before, taps = (
        reals(trial.inputs[n]) for n in ("input", "weights", "state", "time_weights")
    )
    bias, state, output = (
        bias_of(trial, "state", "time_weights"),
        before.copy(),
        np.empty((3, 4), object),
    )
    for n, f in np.ndindex(state.shape[:2]):
        state[n, f] = [*before[n, f, 1:], x[n] @ weights[f]]
    held = as_stored(state, trial.tensors["state_output"])
    for n, unit in np.ndindex(output.shape):
        total = sum(held[n, f] @ taps[f] for f in range(unit * rank, (unit + 1) * rank))
        output[n, unit] = fused(total + bias[unit], case.op.activation)
    assert_results(references, {"output": output, "state_output": state})
    assert not run_case(case).status.is_failure


@pytest.mark.parametrize("dtype", ["qasymm8_signed", "qsymm16", "f32", "bf16"])
@pytest.mark.parametrize(("time_major", "clip"), [(False, 0), (True, 0.75)])
def test_lstm_sequence(dtype, time_major, clip):
    case = spec(
        op="lstm_sequence",
        shape=[2, 4, 3],
        units=5,
        time_major=time_major,
        cell_clip=clip,
        dtype=dtype,
    )
    trial, references = solved(case)
    given = {name: reals(operand) for name, operand in trial.inputs.items()}
    weights = [given[name].reshape(20, -1) for name in ("weights", "recurrent_weights")]
    bias, hidden, cell = (
        bias_of(trial, "input", "weights").ravel(),
        given["hidden_state"],
        given["cell_state"],
    )
    outputs = []
    for x in given["input"] if time_major else given["input"].swapaxes(0, 1):
        step, tanh = lstm(case.op, x, *weights, bias, hidden, cell), np.vectorize(math.tanh)
        cell = step["cell_output"].clip(-clip, clip) if clip else step["cell_output"]
        outputs.append(step["output"] / tanh(step["cell_output"]) * tanh(cell))
        hidden = as_stored(outputs[-1], trial.tensors["output"])
    sequence = np.stack(outputs, 0 if time_major else 1)
    assert_results(references, {"output": sequence, "cell_output": cell})
    assert not run_case(case).status.is_failure


@pytest.mark.parametrize("dtype", ["qasymm8_signed", "qsymm16"])
@pytest.mark.parametrize("rounding", ["tflite", "tflite_micro"])
def test_the_bound_admits_fixed_point_and_stays_sharp_over_a_long_sequence(dtype, rounding):
    fields = {"op": "lstm_sequence", "shape": [2, 200, 9], "units": 16, "dtype": dtype}
    trial, _ = solved(spec(**fields))
    outputs = {name: r.expected for name, r in solved(spec(**fields, rounding=rounding))[1].items()}
    assert judge(trial, Answer(outputs)).verdict.passed
    last = outputs["output"][:, -1]
    last -= np.sign(last) * (3 if dtype == "qasymm8_signed" else 200)
    assert judge(trial, Answer(outputs)).verdict.mismatches >= 30
