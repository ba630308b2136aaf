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
from qvalidate.ops.sums import product_unit


def _lstm(observed: Observation, step: Steps) -> Array:
    inputs = observed.reading.inputs
    real = {name: operand.real for name, operand in inputs.items()}
    bias = inputs["bias"].stored * product_unit(inputs["input"].tensor, inputs["weights"].tensor)
    total = real["input"] @ real["weights"].T + real["hidden_state"] @ real["recurrent_weights"].T
    gates = dict(zip("ifgo", np.hsplit(total + bias, 4), strict=True))
    orders: Alternatives = {
        f"The gates are taken in another order: {', '.join(order)} in place of i, f, g, o": partial(
            np.hstack, [gates["ifgo"[order.index(gate)]] for gate in "ifgo"]
        )
        for order in list(permutations("ifgo"))[1:]
    }
    sums = np.hsplit(step("the gates' sum", total + bias, orders), 4)

    def gate(name: str, x: Array, function: Any, other: Any) -> Array:
        x = step(f"the sum of the {name} gate", x)
        wrong = f"The {name} gate goes through {'tanh' if other is np.tanh else 'a logistic'}"
        bare = f"The {name} gate lacks its function"
        return step(f"the {name} gate", function(x), {wrong: lambda: other(x), bare: lambda: x})

    i, f, o = (
        gate(name, sums[at], logistic, np.tanh)
        for name, at in (("input", 0), ("forget", 1), ("output", 3))
    )
    g = gate("cell", sums[2], np.tanh, logistic)
    old = real["cell_state"]
    coupled = {"The input gate is taken as 1 − the forget gate": lambda: f * old + (1 - f) * g}
    cell = step("the new cell state", f * old + i * g, coupled)
    if observed.name == "cell_output":
        return cell
    others: Alternatives = {
        "The output is computed from the old cell state": lambda: np.tanh(old),
        "The new cell state reaches the output without its tanh": lambda: cell,
        "The new cell state goes through a logistic, not tanh": lambda: logistic(cell),
    }
    return o * step("the tanh of the cell state", np.tanh(cell), others)


FORMULAS: dict[type, Formula] = {Lstm: _lstm}
