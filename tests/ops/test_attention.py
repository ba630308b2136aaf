"""Attention against an obvious loop."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

import qvalidate
from qvalidate.records.errors import InputError
from tests.oracle import assert_agrees
from tests.support import judged, run_case, solved, spec


def sees(op, row, column, queries, keys):
    own = row + (keys - queries if op.align == "bottom_right" else 0)
    return not (op.causal and column > own) and abs(own - column) < (op.window or math.inf)


def attention(op, input, key, value, mask=None):
    (heads, queries, _), keys = input.shape, key.shape[1]
    out = np.full((heads, queries, value.shape[-1]), 0 if op.empty_rows == "zero" else None, object)
    for head, row in np.ndindex(heads, queries):
        k, v = (x[head // (heads // len(x))] for x in (key, value))
        scores = {}
        for column in (c for c in range(keys) if sees(op, row, c, queries, keys)):
            score = input[head, row] @ k[column] * Fraction(op.scale)
            score = op.softcap * math.tanh(score / op.softcap) if op.softcap else score
            entry = np.broadcast_to(mask, (heads, queries, keys))[head, row, column]
            if op.mask == "none" or (entry if op.mask == "bool" else entry > -math.inf):
                scores[column] = score + (entry if op.mask == "additive" else 0)
        if scores:
            powers = np.array(
                [Fraction(math.exp(s - max(scores.values()))) for s in scores.values()]
            )
            out[head, row] = powers @ v[list(scores)] / powers.sum()
    return out


def random_case(seed, longest=6):
    draw = random.Random(seed)
    queries, keys, depth = draw.randint(1, longest), draw.randint(1, longest), draw.randint(1, 4)
    heads, shared = draw.choice([(1, 1), (2, 2), (3, 1), (4, 2), (6, 2), (6, 3)])
    shape = {"input": [heads, queries, depth], "key": [shared, keys, depth]}
    shape["value"] = [draw.choice([shared, heads]), keys, draw.randint(1, 4)]
    if (mask := draw.choice(["none", "bool", "additive"])) != "none":
        shape["mask"] = draw.choice([[queries, keys], [keys], [heads, 1, keys], [1, queries, 1]])
    options = {
        "causal": [False, True],
        "window": [None, 1, longest // 2],
        "softcap": [None, 2.0],
        "scale": [None, 0.3],
        "align": ["top_left", "bottom_right"],
        "empty_rows": ["undefined", "zero"],
    }
    chosen = {name: draw.choice(values) for name, values in options.items()}
    return {"op": "attention", "shape": shape, "mask": mask, **chosen}


@pytest.mark.parametrize("dtype", ["f32", "f16"])
def test_attention(dtype):
    for seed in range(60):
        case = spec(**random_case(seed), dtype=dtype)
        assert_agrees(case, attention, seed)
        assert not run_case(case, seed).status.is_failure, case
    assert spec(op="attention", shape=[3, 16], dtype=dtype).op.scale == 0.25


def test_blocks_skip_only_hidden_keys():
    for seed in range(12):
        case = spec(**random_case(seed, longest=500), dtype="f32")
        assert not run_case(case, seed).status.is_failure, case


def test_a_hidden_nan_is_undefined():
    fill = {"value": {"values": [1, 2, 3, math.nan]}}
    case = spec(op="attention", shape=[2, 2], dtype="f32", causal=True, fill=fill)
    assert solved(case)[1]["output"].valid.tolist() == [[True, False]] * 2


@pytest.mark.parametrize("mask", [np.eye(9, dtype=bool), np.where(np.eye(9), 0, -1e9).astype("f4")])
def test_check_takes_the_kind_of_mask_from_its_type(mask):
    x = np.random.default_rng(0).normal(size=(9, 4)).astype(np.float32)
    inputs = {"input": x, "key": x, "value": x, "mask": mask}
    assert qvalidate.check("attention", inputs, output=x.copy()).status != "failed"
    assert qvalidate.check("attention", inputs, output=x[::-1]).status == "failed"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"shape": {"input": [6, 2, 3], "key": [4, 2, 3]}}, "4 heads of key do not divide the 6"),
        ({"shape": {"input": [2, 3], "mask": [2, 2]}}, "needs `mask: bool`"),
        ({"shape": {"input": [2, 3], "mask": [2, 3]}, "mask": "bool"}, "does not broadcast"),
    ],
)
def test_impossible_cases(fields, message):
    with pytest.raises(InputError, match=message):
        spec(op="attention", dtype="f32", **fields)


@pytest.mark.parametrize(("operands", "dropped_bits"), [("tf32", 13), ("bf16", 16)])
def test_operands_may_be_rounded_only_if_that_is_declared(operands, dropped_bits):
    def cut(x):
        """Tensor cores truncate to TF32, and a cast to bf16 rounds."""
        half = 0x8000 * (operands == "bf16")
        return (x.view(np.uint32) + half >> dropped_bits << dropped_bits).view(np.float32)

    for seed in range(5):
        fields = {"op": "attention", "shape": [2, 70, 32], "dtype": "f32"}
        trial, plain = solved(spec(**fields), seed)
        q, k, v = map(cut, trial.stored_inputs.values())
        scores = q @ k.mT * np.float32(32**-0.5)
        powers = np.exp(scores - scores.max(-1, keepdims=True))
        got = cut(powers) @ v / powers.sum(-1, keepdims=True)
        declared = solved(spec(**fields, operands=operands), seed)[1]
        assert judged(got, declared["output"]).passed
        assert not judged(got, plain["output"]).passed
        assert not judged(got * 1.1, declared["output"]).passed
