"""Scales and offsets by block, against a loop over the elements."""

import numpy as np
import pytest

from qvalidate.judge.trial import trial_of
from qvalidate.numerics.dtypes import QASYMM8
from qvalidate.numerics.quantization import Quantization
from qvalidate.records.tensor import Operand, TensorInfo
from tests.support import spec


def blocked(shape, block, axis=0):
    """(operand, its real values)"""
    random = np.random.default_rng(0)
    grid = [-(-length // size) for length, size in zip(shape, block, strict=True)]
    scale, offset = random.uniform(0.5, 2, grid), random.integers(100, 150, grid)
    stored = random.integers(0, 256, shape, np.uint8)
    real = np.empty(shape)
    for index in np.ndindex(shape):
        owner = tuple(i // size for i, size in zip(index, block, strict=True))
        real[index] = (int(stored[index]) - offset[owner]) * scale[owner]
    return Operand(
        TensorInfo(shape, QASYMM8, Quantization(scale, offset, block), axis), stored
    ), real


@pytest.mark.parametrize("block", [(1, 4), (2, 3), (5, 10), (5, 1), (1, 10)])
def test_decoding_and_encoding_a_tensor_and_its_parts(block):
    operand, real = blocked((5, 10), block)
    assert np.array_equal(operand.real, real)
    assert np.array_equal(operand.tensor.encode(real), operand.stored)
    for at in [(slice(1, 4),), (slice(2, 3), slice(3, 9))]:
        assert np.array_equal(operand.part(at).real, real[at])
    assert np.array_equal(operand.tensor.transposed((1, 0)).decode(operand.stored.T), real.T)


@pytest.mark.parametrize(
    ("fields", "name", "block"),
    [
        ({"op": "fully_connected", "shape": [3, 10], "units": 5, "bias": False}, "weights", (1, 4)),
        (
            {"op": "fully_connected", "shape": [3, 1024], "units": 300, "bias": False},
            "weights",
            (2, 32),
        ),
        ({"op": "matmul", "shape": {"input": [2, 3, 12], "other": [12, 5]}}, "other", (4, 1)),
    ],
)
def test_scales_may_change_along_a_sum(fields, name, block):
    case = spec(**fields, dtype="f32")
    weights, real = blocked(case.tensors[name].shape, block, case.tensors[name].axis)
    x = np.random.default_rng(1).random(case.tensors["input"].shape, np.float32)
    trial = trial_of(case, 0, {"input": Operand(case.tensors["input"], x), name: weights})
    wanted = x @ (real if name == "other" else real.T)
    assert np.allclose(trial.references["output"].result.at(()).real, wanted, 1e-12, 1e-9)
