"""The last steps of every TFLite kernel."""

from collections.abc import Callable

import numpy as np

from qvalidate.numerics.arrays import Array, Index
from qvalidate.numerics.tables import nearest
from qvalidate.records.activation import Activation
from qvalidate.records.tensor import TensorInfo


def steps_of(real: Array | float, tensor: TensorInfo) -> Array:
    """The nearest number of steps, from a quotient in float32."""
    return nearest(np.divide(real, tensor.step, dtype=np.float32))


def stored(steps: Array, output: TensorInfo, clamp: Activation | None = None) -> Array:
    """From steps above the zero point."""
    if clamp and clamp.bounds:
        steps = steps.clip(*steps_of(np.array(clamp.bounds), output))
    codes = steps + output.zero_point
    return codes.clip(int(output.type.lowest), int(output.type.highest)).astype(output.dtype)


def assembled(output: TensorInfo, places: list[Index], block: Callable[[Index], Array]) -> Array:
    result = np.empty(output.shape, output.dtype)
    for at in places:
        result[at] = block(at)
    return result


def only_clamps(activation: Activation | None) -> bool:
    return activation is None or activation.bounds is not None
