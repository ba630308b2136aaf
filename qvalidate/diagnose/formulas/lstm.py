"""An LSTM's gates and state."""

from functools import partial
from itertools import permutations
from typing import Any

import numpy as np

from qvalidate.diagnose.families.steps import Alternatives, Formula, Steps
from qvalidate.diagnose.formulas.elementwise import logistic
from qvalidate.diagnose.observation import Observation
from qvalidate.numerics.arrays import Array
from qvalidate.ops.lstm import Lstm
from qvalidate.ops.lstm_sequence import LstmSequence
from qvalidate.ops.sums import product_unit

_COUPLED = "The input gate is taken as 1 − the forget gate"


def _gates(total: Array, step: Steps) -> list[Array]:
    """From their sums, which lie side by side on the last axis."""
    gates = dict(zip("ifgo", np.split(total, 4, -1), strict=True))
    orders: Alternatives = {
        f"The gates are taken in another order: {', '.join(order)} in place of i, f, g, o": partial(
            np.concatenate, [gates["ifgo"[order.index(gate)]] for gate in "ifgo"], -1
        )
        for order in list(permutations("ifgo"))[1:]
    }
    sums = np.split(step("the gates' sum", total, orders), 4, -1)

    def gate(name: str, x: Array, function: Any, other: Any) -> Array:
        x = step(f"the sum of the {name} gate", x)
        wrong = f"The {name} gate goes through {'tanh' if other is np.tanh else 'a logistic'}"
        bare = f"The {name} gate lacks its function"
        return step(f"the {name} gate", function(x), {wrong: lambda: other(x), bare: lambda: x})

    i, f, o = (
        gate(name, sums[at], logistic, np.tanh)
        for name, at in (("input", 0), ("forget", 1), ("output", 3))
    )
    return [i, f, gate("cell", sums[2], np.tanh, logistic), o]


def _emitted(gate: Array, cell: Array, old: Array, step: Steps) -> Array:
    others: Alternatives = {
        "The output is computed from the old cell state": lambda: np.tanh(old),
        "The new cell state reaches the output without its tanh": lambda: cell,
        "The new cell state goes through a logistic, not tanh": lambda: logistic(cell),
    }
    squashed = np.tanh(step("the cell state that goes into the last tanh", cell))
    return gate * step("the tanh of the cell state", squashed, others)


def _lstm(observed: Observation, step: Steps) -> Array:
    inputs = observed.reading.inputs
    real = {name: operand.real for name, operand in inputs.items()}
    bias = inputs["bias"].stored * product_unit(inputs["input"].tensor, inputs["weights"].tensor)
    total = real["input"] @ real["weights"].T + real["hidden_state"] @ real["recurrent_weights"].T
    (i, f, g, o), old = _gates(total + bias, step), real["cell_state"]
    coupled = {_COUPLED: lambda: f * old + (1 - f) * g}
    cell = step("the new cell state", f * old + i * g, coupled)
    return cell if observed.name == "cell_output" else _emitted(o, cell, old, step)


def _sequence(observed: Observation, step: Steps) -> Array:
    """With time first. As in the reference, each step starts from the kernel's own last output."""
    op, inputs, tensors = observed.reading.op, observed.reading.inputs, observed.case.tensors
    assert observed.judgement.answer
    outputs = op.by_time(tensors["output"].decode(observed.judgement.answer.outputs["output"]))
    first, hidden = inputs["cell_state"].real, inputs["hidden_state"].real
    weights, recurrent = (
        inputs[name].real.reshape(4 * op.units, -1).T for name in ("weights", "recurrent_weights")
    )
    unit = np.reshape(product_unit(tensors["input"], tensors["weights"]), (-1, 1))
    fed_back = np.concatenate([[hidden], outputs[:-1]])
    stuck = {"Every time step starts from the first hidden state": lambda: hidden}
    total = step("the input's part of the gates", op.by_time(inputs["input"].real) @ weights)
    fed_back = step("the hidden state", fed_back, stuck)
    total = total + step("the recurrent part of the gates", fed_back @ recurrent)
    i, f, g, o = _gates(total + (inputs["bias"].stored * unit).ravel(), step)
    state = tensors["cell_output"]
    widest = state.type.highest * state.step
    clip = min(op.cell_clip or widest, widest)

    def cells(admit: Array = i, low: float = -clip, high: float = clip, kept: bool = True) -> Array:
        found = [first]
        for keep, admitted in zip(f, admit * g, strict=True):
            found.append((keep * found[-kept] + admitted).clip(low, high))
        return np.array(found[1:])

    others: Alternatives = {
        _COUPLED: lambda: cells(admit=1 - f),
        "Every time step starts from the first cell state": lambda: cells(kept=False),
        "The cell state is not clipped from above": lambda: cells(high=widest),
        "The cell state is not clipped from below": lambda: cells(low=-widest),
        "The cell state is carried on unclipped": lambda: cells(i, -widest, widest).clip(
            -clip, clip
        ),
    }
    cell = step("the new cell state", cells(), others, is_final=True)
    if observed.name == "cell_output":
        return cell[-1]
    return op.by_time(_emitted(o, cell, np.concatenate([[first], cell[:-1]]), step))


FORMULAS: dict[type, Formula] = {Lstm: _lstm, LstmSequence: _sequence}
