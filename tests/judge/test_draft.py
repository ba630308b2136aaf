"""The float32 draft of a large case gives the verdicts of the exact reference."""

import numpy as np
import pytest

from qvalidate.judge import draft as drafts
from qvalidate.judge.judgement import Answer, judge
from qvalidate.judge.reference import Reference
from qvalidate.kernels.registry import run_kernel
from qvalidate.kernels.stages import Stages
from tests.ops.test_attention import random_case
from tests.support import run_case, solved, spec

PRODUCTS = [
    {"op": "matmul", "shape": {"input": [70, 1030], "other": [1030, 150]}},
    {
        "op": "matmul",
        "shape": {"input": [2, 1, 300, 9], "other": [3, 40, 300]},
        "transpose_input": True,
        "transpose_other": True,
    },
    {"op": "matmul", "shape": [40, 2000], "fill": {"uniform": [0.5, 1]}},
    {"op": "fully_connected", "shape": [3, 11, 520], "units": 300},
    {"op": "fully_connected", "shape": [777], "units": 300, "bias": False},
]
CASES = [*PRODUCTS, *(random_case(seed, longest=300) for seed in range(8))]
CASES.append({"op": "attention", "shape": [2, 300, 64], "causal": True})


@pytest.fixture(autouse=True)
def every_case_is_large(monkeypatch):
    monkeypatch.setattr(drafts, "_LEAST_WORK", 0)


@pytest.mark.parametrize("dtype", ["f32", "f16", "bf16"])
@np.errstate(all="ignore")
def test_what_passes_the_draft_is_within_the_real_bound(dtype):
    references = [solved(spec(**fields, dtype=dtype))[1]["output"] for fields in CASES]
    drafted = [reference for reference in references if reference.draft]
    assert len(drafted) >= len(CASES) - 3
    for reference in drafted:
        real, draft = (np.empty((2, *reference.tensor.shape)) for _ in range(2))
        for each, whole in ((reference, real), (reference.draft, draft)):
            for at in each.blocks():
                exact = each.result.at(at)
                whole[0][at], whole[1][at] = exact.value, exact.error(each.accumulator)
        assert np.array_equal(reference.valid, reference.draft.valid)
        assert not (abs(draft[0] - real[0]) + draft[1] > real[1]).any()


@pytest.mark.parametrize("dtype", ["f32", "bf16"])
@pytest.mark.parametrize("fields", [PRODUCTS[0], PRODUCTS[3], CASES[-1]])
def test_verdicts_are_the_same_on_either_side_of_the_bound(fields, dtype):
    case = spec(**fields, dtype=dtype)
    trial, references = solved(case)
    reference = references["output"]
    plain = {"output": Reference(reference.result, reference.tensor, reference.rule)}
    sound = run_kernel(Stages(trial.case, trial.stored_inputs, {}))["output"].astype(float)
    exact, _, allowed = plain["output"].bound(at := next(reference.blocks()))
    answers = [sound * (1 + 2.0**-bits) for bits in range(6, 20, 2)]
    for share in (0.6, 0.9, 1.1, 3):
        answers.append(sound.copy())
        answers[-1][at].flat[5::997] = (exact + share * allowed).flat[5::997]
    statuses = set()
    for values in answers:
        answer = Answer({"output": values.astype(reference.tensor.dtype)})
        ours, theirs = (
            judge(t, answer).verdict for t in (solved(case)[0], trial._replace(references=plain))
        )
        assert (ours.status, ours.message) == (theirs.status, theirs.message)
        statuses.add(ours.status)
    assert statuses == {"passed", "failed"}


@pytest.mark.parametrize("fields", [PRODUCTS[0], CASES[-1]])
def test_a_sound_kernel_needs_no_exact_reference(fields, monkeypatch):
    solve, drafts_solved = Reference._solved, []
    monkeypatch.setattr(Reference, "_solved", lambda r: drafts_solved.append(type(r)) or solve(r))
    assert run_case(spec(**fields, dtype="bf16")).status == "passed"
    assert drafts_solved == [drafts.DraftReference]


def test_a_case_whose_real_bound_passes_anything_is_still_weak():
    fill = {"input": {"uniform": [1, 1.0001]}, "other": {"values": [1, -1]}}
    shape = {"input": [30, 1024], "other": [1024, 3]}
    case = spec(op="matmul", shape=shape, dtype="f32", fill=fill)
    assert run_case(case).status == "weak"
