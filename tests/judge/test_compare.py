"""Each hole that a comparison must not have."""

import numpy as np
import pytest

from qvalidate.judge.compare import form_problem
from qvalidate.judge.weakness import weakness
from qvalidate.numerics.arrays import poison
from tests.support import judged, run_case, solved, spec

INF, NAN = float("inf"), float("nan")
LAX = {"abs": 1e30, "rel": 1e30, "ulp": 10**9, "outliers": 0.99}


def reference_of(values, dtype="f32", tolerance="auto"):
    case = spec(
        op="pad",
        paddings=[[0, 0]],
        shape=[len(values)],
        dtype=dtype,
        fill={"values": values},
        tolerance=tolerance,
    )
    return solved(case)[1]["output"]


def passes(expected, got, tolerance, dtype="f32"):
    return judged(got, reference_of(expected, dtype, tolerance)).passed


@pytest.mark.parametrize(
    ("expected", "inside", "outside", "tolerance", "dtype"),
    [
        (-100, -109, -111, {"rel": 0.1}, "f32"),
        (-100, -91, 100, {"rel": 0.1}, "f32"),
        (0, -0.0, 1e-40, {"rel": 0.1}, "f32"),
        (0, 0.01, 0.03, {"rel": 0.1, "abs": 0.02}, "f32"),
        (1, 1.09, 1.11, {"rel": 0.1, "abs": 0.02}, "f32"),
        (0, 1, 255, {"abs": 1}, "u8"),
        (255, 254, 0, {"abs": 1}, "u8"),
        (-128, -127, 127, {"abs": 1}, "s8"),
        (0, 1, 2**32 - 1, {"abs": 1}, "u32"),
        (2**31 - 1, 2**31 - 1, 2**31 - 2, "exact", "s32"),
        (1, 1 - 2 * 2**-11, 1 - 3 * 2**-11, {"ulp": 2}, "f16"),
        (1, 1 + 2 * 2**-10, 1 + 3 * 2**-10, {"ulp": 2}, "f16"),
        (2**-24, -(2**-24), -(2**-23), {"ulp": 2}, "f16"),
        (65504, 65472, INF, {"ulp": 2}, "f16"),
        (1, 1 + 2**-7, 1 + 2**-6, {"ulp": 1}, "bf16"),
        (7, 9, 10, {"ulp": 2}, "u8"),
        (1, 1, 1 - 2**-24, "auto", "f32"),
        (7, 7, 8, "auto", "qasymm8"),
    ],
)
def test_edge_of_each_rule(expected, inside, outside, tolerance, dtype):
    assert passes([expected], [inside], tolerance, dtype)
    assert not passes([expected], [outside], tolerance, dtype)


@pytest.mark.parametrize("tolerance", ["auto", "exact", LAX], ids=str)
@pytest.mark.parametrize("expected", [NAN, INF, -INF, 1])
@pytest.mark.parametrize("got", [NAN, -NAN, INF, -INF, 1])
def test_nan_and_infinity_match_only_themselves(expected, got, tolerance):
    same = expected == got or (np.isnan(expected) and np.isnan(got))
    assert passes([expected, 2, 3], [got, 2, 3], tolerance) == same


def test_outliers_are_counted_and_capped():
    rule, expected = {"abs": 0, "outliers": 0.02, "outlier_max": 5}, [10] * 100
    assert passes(expected, [15, 12, *expected[2:]], rule, "u8")
    assert not passes(expected, [11, 11, 11, *expected[3:]], rule, "u8")
    assert not passes(expected, [16, *expected[1:]], rule, "u8")


@pytest.mark.parametrize("dtype", ["u8", "s16", "f16", "f32"])
def test_an_unwritten_element_is_never_forgiven(dtype):
    reference = reference_of(list(range(100)), dtype, LAX)
    got = reference.expected.copy()
    got[7] = poison(got)[7]
    assert not judged(got, reference, poisoned=True).passed


def test_only_the_valid_region_is_compared():
    reference = solved(spec(op="gaussian5x5", shape=[9, 9], dtype="u8", border="undefined"))[1][
        "output"
    ]
    got = reference.expected.copy()
    got[1] ^= 1
    assert (judged(got, reference).passed, reference.compared) == (True, 25)
    got[2] ^= 1
    assert judged(got, reference).mismatches == 5


def test_an_empty_region_is_weak():
    entry = run_case(spec(op="gaussian5x5", shape=[4, 9], dtype="u8", border="undefined"))
    assert (entry.status, entry.compared) == ("weak", 0)


@pytest.mark.parametrize(
    "got",
    [
        np.float32(1),
        np.ones(1, np.float32),
        np.ones((1, 4), np.float32),
        np.ones(4, np.float64),
        np.ma.ones(4, np.float32),
        [1.0] * 4,
        None,
    ],
    ids=repr,
)
def test_nothing_is_broadcast_or_cast(got):
    tensor = reference_of([1] * 4).tensor
    assert form_problem(got, tensor)
    assert not form_problem(np.ones(4, np.float32), tensor)


def test_a_huge_result_does_not_excuse_its_overflow():
    case = spec(
        op="fully_connected",
        shape=[1, 1],
        units=1,
        bias=False,
        dtype="qsymm16",
        quantization={"scale": 1},
        fill={"input": {"constant": 30000}, "weights": {"constant": 127}},
    )
    reference = solved(case)[1]["output"]
    assert reference.expected.item() == 32767
    assert not judged([[32760]], reference).passed


def test_worst_elements_keep_their_place_across_blocks():
    case = spec(op="add", shape=[5, 300, 200], dtype="s16", fill={"uniform": [0, 99]})
    reference = solved(case)[1]["output"]
    got = reference.expected.copy()
    got[0, 0, 1] += 2
    got[3, 250, 7] += 9
    result = judged(got, reference)
    assert [(e.index, e.error) for e in result.worst] == [((3, 250, 7), 9), ((0, 0, 1), 2)]
    assert (result.mismatches, result.max_abs_error) == (2, 9)


@pytest.mark.parametrize(
    ("values", "weak"),
    [
        ([255] * 16, True),
        ([255] * 15, False),
        ([0, 255] * 10, True),
        ([7] * 91 + [1, 2, 3] * 3, True),
        ([7] * 90 + [1, 2] * 5, False),
        ([7] * 93 + [0, 1, 2, 3, 4, 5, 6], False),
    ],
)
def test_weakness(values, weak):
    assert bool(weakness(reference_of(values, "u8"))) == weak


@pytest.mark.parametrize(
    "fields",
    [
        {"op": "add", "shape": {"input": [3, 300, 300], "other": [300]}},
        {"op": "activation", "function": "leaky_relu", "shape": [90_000]},
        {"op": "softmax", "shape": [900, 50]},
        {"op": "fully_connected", "shape": [900, 9], "units": 50, "dtype": "qsymm16"},
    ],
    ids=str,
)
def test_one_step_passes_just_where_the_value_is_near_a_tie(fields):
    reference = solved(spec(**{"dtype": "qasymm8", **fields}))[1]["output"]
    at = list(reference.blocks())[-1]
    exact, _, allowed = reference.bound(at)
    share = np.abs(reference.expected[at] + 1.0 - exact) / allowed
    share[reference.expected[at] == reference.tensor.type.highest] = np.nan
    for place, passed in ((np.nanargmin(share), True), (np.nanargmax(share), False)):
        got = reference.expected.copy()
        got[at].flat[place] += 1
        result = judged(got, reference)
        assert (result.passed, result.tolerance_used) == (passed, pytest.approx(share.flat[place]))
