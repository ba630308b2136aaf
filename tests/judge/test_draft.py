"""The float32 draft of a large case gives the verdicts of the exact reference."""

import numpy as np
import pytest

import qvalidate
from qvalidate.judge import draft as drafts
from qvalidate.judge.judgement import Answer, judge
from qvalidate.judge.reference import Reference
from qvalidate.judge.trial import prepare
from qvalidate.kernels.registry import run_kernel
from qvalidate.kernels.stages import Stages
from qvalidate.records.activation import FUNCTIONS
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
OPERATORS = "add sub mul div pow minimum maximum squared_difference prelu exp log rsqrt erf sin cos"
ELEMENTWISE = [
    *({"op": name} for name in [*OPERATORS.split(), "neg", "floor", "round"]),
    {"op": "add", "activation": "bounded_relu"},
    *(
        {"op": op, "function": function, **parameters}
        for op in ("activation", "gated_activation")
        for function, known in FUNCTIONS.items()
        for parameters in [{}, *({"a": a, "b": -0.37} for a in (0.0013, 77.7) if known.a)]
        if parameters or function not in ("identity", "linear")  # a copy has no draft
    ),
]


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
    monkeypatch.setattr(Reference, "_solved", lambda r: drafts_solved.append(r) or solve(r))
    case = spec(**fields, dtype="bf16")
    assert run_case(case).status == "passed"
    whole = [type(r) for r in drafts_solved if r.tensor == case.tensors["output"]]
    assert whole == [drafts.DraftReference]


@pytest.mark.parametrize("fields", ELEMENTWISE, ids=str)
@np.errstate(all="ignore")
def test_what_passes_an_elementwise_draft_is_within_the_real_bound(fields):
    case, random, drafted = (
        spec(**fields, dtype="f32", shape=[40, 250]),
        np.random.default_rng(0),
        0,
    )
    for reach in (0, 2, 7, 30, 140):  # the powers of 2 that the inputs span
        arrays = {
            name: np.float32(random.normal(size=shape) * 2 ** random.uniform(-reach, reach, shape))
            for name in case.inputs
            if reach and (shape := case.tensors[name].shape)
        }
        reference = prepare(case._replace(arrays=arrays), 0).references["output"]
        if reference.draft:
            drafted += 1
            _, value, room = reference.draft.bound(())
            _, exact, allowed = reference.bound(())
            finite = np.isfinite(value)
            assert reference.valid is None
            assert not (abs(value - exact) + np.float64(room) * finite > allowed)[finite].any()
            assert np.array_equal(value[~finite], reference.expected[~finite], equal_nan=True)
    assert drafted


@pytest.mark.parametrize(
    ("wrong", "status"),
    [(1 + 20 * 2.0**-24, "passed"), (1 + 40 * 2.0**-24, "failed"), (np.nan, "failed")],
)
def test_one_doubtful_element_gets_its_real_bound(wrong, status):
    x = np.linspace(-100, 100, 200_000, dtype=np.float32)[::-1]
    with np.errstate(over="ignore"):
        y = np.exp(x)
    y[98_500] *= wrong  # at x = 1.5, where 28 roundoffs are allowed
    verdict = qvalidate.check("exp", {"input": x}, output=y)
    assert (verdict.status, verdict.mismatches) == (status, status == "failed")


def test_a_case_whose_real_bound_passes_anything_is_still_weak():
    fill = {"input": {"uniform": [1, 1.0001]}, "other": {"values": [1, -1]}}
    shape = {"input": [30, 1024], "other": [1024, 3]}
    case = spec(op="matmul", shape=shape, dtype="f32", fill=fill)
    assert run_case(case).status == "weak"
