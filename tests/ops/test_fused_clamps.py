"""Activations on arithmetic and pooling, and the 64-bit bias."""

import pytest

from qvalidate.records.errors import InvalidCase
from tests.ops import test_products as products
from tests.ops.test_elementwise import OPERATIONS
from tests.ops.test_formulas import each
from tests.ops.test_windows import pool2d
from tests.oracle import assert_agrees, fused
from tests.support import run_case, spec

CLAMPS = ["relu", "bounded_relu", {"function": "lu_bounded_relu", "a": 2.5, "b": -0.75}]
POOL = {"op": "pool2d", "shape": [2, 8, 8, 4], "kernel": 2, "stride": 2}


def assert_clamp_counts(case, oracle):
    assert_agrees(case, oracle)
    assert run_case(case).passed
    assert run_case(case, inject="activation_dropped").status.is_failure


@pytest.mark.parametrize("activation", CLAMPS)
@pytest.mark.parametrize("dtype", ["qasymm8_signed", "qsymm16", "f16"])
class TestClamps:
    @pytest.mark.parametrize("name", OPERATIONS)
    def test_on_arithmetic(self, name, dtype, activation):
        case = spec(op=name, shape=[99], dtype=dtype, activation=activation)
        assert_clamp_counts(
            case, each(lambda x, y: fused(OPERATIONS[name](x, y), case.op.activation))
        )

    @pytest.mark.parametrize("function", ["max", "avg"])
    def test_on_pooling(self, function, dtype, activation):
        assert_clamp_counts(
            spec(**POOL, function=function, dtype=dtype, activation=activation), pool2d
        )


def test_nothing_but_a_clamp_is_fused():
    with pytest.raises(InvalidCase, match="only the relu family"):
        spec(op="add", shape=[9], dtype="f32", activation="tanh")


def test_a_bias_past_32_bits():
    dtype, fill = {"input": "qsymm16", "bias": "s64"}, {"bias": {"uniform": [-(2**40), 2**40]}}
    case = spec(op="fully_connected", shape=[3, 9], units=20, dtype=dtype, fill=fill)
    assert_agrees(case, products.fully_connected)
    assert run_case(case).passed
