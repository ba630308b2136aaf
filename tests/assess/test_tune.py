import os

import pytest
import yaml

from qvalidate.assess.tune.evidence import only
from qvalidate.assess.tune.revise import selector_name
from qvalidate.assess.tune.tuning import Tuner, plan
from qvalidate.records.contract import Contract
from qvalidate.records.tolerance import AUTO, EXACT, Rule
from qvalidate.runner.pool import Pool
from qvalidate.runner.session import Setup
from qvalidate.suite.load import load_suites
from qvalidate.targets.registry import TargetSpec
from tests.support import ROOT, run_case, spec, specs

FRESH_SEEDS = range(10**6, 10**6 + int(os.environ.get("QVALIDATE_SEEDS", "100")))
RNN = {"op": "rnn", "shape": [16, 128], "units": 32, "dtype": "f16"}
DENSE = {"op": "fully_connected", "shape": [8, 20], "units": 17}
TIES = DENSE | {
    "dtype": "qasymm8_signed",
    "quantization": {"input": {"scale": 0.5}, "weights": {"scale": 0.25}, "output": {"scale": 1}},
    "fill": {"uniform": [-12, 12]},
}

HALF_RNN = """
import numpy as np

def rnn(case, input, weights, recurrent_weights, bias, hidden_state):
    def dot(x, w):
        return np.add.accumulate(x[:, None] * w, axis=-1, dtype=np.float16)[..., -1]
    return np.maximum(dot(input, weights) + bias + dot(hidden_state, recurrent_weights), 0)
"""
DAMAGED_DENSE = """
import numpy as np

def fully_connected(case, input, weights, bias):
    x, w, out = (case.tensors[name] for name in ("input", "weights", "output"))
    y = (input.astype(float) - x.offset) @ (weights.astype(float) - w.offset).T + bias
    noise = np.random.default_rng(case.seed).uniform(-1, 1, y.shape)
    if out.scale:
        y = y * x.scale * w.scale / out.scale + out.offset
    y = %s
    return (np.rint(y).clip(0, 255) if out.scale else y).astype(out.dtype)
"""


def tuned(*specs, target="builtin", inject="", seeds=12, force=False):
    setup = Setup(TargetSpec.parse(str(target))._replace(inject=inject))
    (tuning,) = plan(specs[:1], specs, setup.target)
    with Pool(setup, 1) as pool:
        Tuner(pool, range(seeds), force, lambda: None).tune(tuning)
    return tuning


@pytest.fixture
def damaged(tmp_path):
    def write(expression):
        (path := tmp_path / "damaged.py").write_text(DAMAGED_DENSE % expression)
        return path

    return write


def failures(case, seeds=FRESH_SEEDS, **how):
    return sum(run_case(case, seed, **how).status.is_failure for seed in seeds)


def test_incident_4(cli):
    suite = cli.write("s.yaml", original := (ROOT / "examples/upstream.yaml").read_text())
    kernel = cli.write("half.py", HALF_RNN)
    command = [
        "tune",
        "s.yaml",
        "--filter",
        "rnn",
        "--target",
        "half.py",
        "--seeds",
        "20",
        "--jobs",
        "1",
    ]
    rule = "      - {when: {target: half.py, dtype: f16}, accumulator: f16}\n"

    def case():
        return next(s for s in load_suites([suite]) if s.op.name == "rnn")

    assert failures(case(), range(10), target=kernel)
    shown = cli(*command)
    assert (shown.code, suite.read_text()) == (0, original)
    assert f"+{rule}" in shown.out
    assert "less than 14% of runs" in " ".join(shown.out.split())  # 0.86^20 is just under 0.05

    expected = original.replace(" {rel: 0.1}", f"\n{rule}      - {{rel: 0.1}}")
    for outcome in ("changed 1 file", "nothing to change"):
        assert outcome in cli(*command, "--write").out
        assert suite.read_text() == expected
    assert failures(case(), target=kernel) == 0
    dropping = HALF_RNN.replace("dot(input, weights)", "dot(input[:, :-1], weights[:, :-1])")
    assert failures(case(), range(10), target=cli.write("other/half.py", dropping)) == 10


def test_incident_2():
    case = spec(op="laplacian_pyramid", shape=[72, 83], dtype="u8", levels=3, tolerance={"abs": 9})
    tuning = tuned(case, inject="blur_rounded")
    assert not tuning.is_refused(force=False)
    rules = tuning.rules
    assert rules.pop("level_0") == EXACT
    assert list(rules) == ["level_1", "level_2", "lowres"]
    assert all(1 <= rule.abs <= 3 for rule in rules.values())
    assert failures(only(case, tuning.rules), inject="blur_rounded") == 0


@pytest.mark.parametrize("rounding", ["double", "double_up", "float_even"])
@pytest.mark.parametrize("stated", [{"tolerance": {"abs": 1}}, {"rounding": "float_away"}])
def test_names_a_rounding_rule(rounding, stated):
    case = spec(**TIES | stated)
    assert tuned(case, inject=rounding).rules == {
        "output": Rule(contract=Contract(rounding=rounding))
    }


def test_prefers_auto_while_several_roundings_fit():
    unpinned = spec(**DENSE, dtype="qasymm8", tolerance={"abs": 1})
    assert tuned(unpinned, inject="float_even", seeds=3).rules == {"output": AUTO}
    assert not tuned(spec(**TIES), inject="double").rules
    assert tuned(spec(**TIES), inject="float_even").rules == {
        "output": Rule(contract=Contract(rounding="float_even"))
    }


@pytest.mark.parametrize(
    ("stated", "rule"),
    [
        ({}, None),
        ({"tolerance": {"abs": 0.5}}, AUTO),
        ({"tolerance": {"abs": 1e-12}}, AUTO),
        ({"tolerance": {"outliers": 0.5}}, AUTO),
        ({"tolerance": {"abs": 2e-6}}, None),
        ({"accumulator": "f16"}, Rule(contract=Contract(accumulator="f32"))),
    ],
)
def test_tightens_as_readily_as_it_loosens(damaged, stated, rule):
    tuning = tuned(spec(**DENSE, dtype="f32", **stated), target=damaged("y + 1e-7 * noise"))
    assert tuning.rules.get("output") == rule


def test_numbers_leave_a_margin_and_settle(damaged):
    case, kernel = spec(**DENSE, dtype="f32"), damaged("y * (1 + 2e-5 * noise)")
    tuning = tuned(case, target=kernel)
    assert not tuning.is_refused(force=False)
    assert 3.9e-5 < tuning.rules["output"].rel < 4.3e-5
    assert failures(after := only(case, tuning.rules), target=kernel) == 0
    assert not tuned(after, target=kernel, seeds=5).rules


def test_says_what_a_number_hides(damaged):
    tuning = tuned(spec(**DENSE, dtype="qasymm8"), target=damaged("y + 0.45 * noise"))
    assert tuning.rules == {"output": Rule(abs=1)}
    assert set(tuning.hidden.newly) == {"truncation", "half_added_twice"}
    assert not tuning.objections


def test_seeds_that_refute_a_proposal_join_the_fit(damaged):
    tuning = tuned(spec(**DENSE, dtype="qasymm8"), target=damaged("y + noise * (case.seed == 15)"))
    assert tuning.rules == {"output": Rule(abs=2)}
    assert (tuning.fitted_on, tuning.checked_on) == (range(24), range(24, 36))


@pytest.mark.parametrize("tolerance", ["auto", {"abs": 1}])
def test_refuses_a_fault_even_if_the_suite_forgives_it(tolerance):
    tuning = tuned(spec(**DENSE, dtype="qasymm8", tolerance=tolerance), inject="truncation")
    assert "are the fault truncation" in tuning.objections[0]


@pytest.mark.parametrize(
    ("dtype", "damage"),
    [("qasymm8", "y + 4 * noise"), ("f32", "y + 1e-3 * noise")],
)
def test_refuses_large_unexplained_errors(damaged, dtype, damage):
    tuning = tuned(spec(**DENSE, dtype=dtype), target=damaged(damage))
    assert "Nothing explains" in tuning.objections[0]


@pytest.mark.parametrize(
    ("dtype", "damage", "direction"),
    [
        ("qasymm8", "y + 0.4 + noise / 2", "too high"),
        ("f16", "y * (0.998 + noise / 500)", "too small"),
        ("f32", "y * (1 + 2e-5 + noise * 2e-5)", "too large"),
    ],
)
def test_refuses_errors_that_lean_one_way(damaged, dtype, damage, direction):
    tuning = tuned(spec(**DENSE, dtype=dtype), target=damaged(damage))
    assert f"systematic: results are {direction}" in " ".join(tuning.objections)


def test_does_not_keep_an_accumulator_under_which_a_bug_hides():
    few = {"shape": [2, 2048], "units": 6, "fill": {"uniform": [-1, 1]}, "accumulator": "f16"}
    tuning = tuned(spec(**DENSE | few, dtype="f16"), inject="last_term_dropped", seeds=3)
    assert tuning.is_refused(force=False)


def test_a_new_rule_keeps_what_the_old_one_says_about_buffers():
    tuning = tuned(spec(**DENSE, dtype="f32", tolerance={"abs": 0.1, "overread": 16}), seeds=3)
    assert tuning.rules == {"output": Rule(contract=Contract(overread=16))}


def test_refuses_to_forgive_a_dropped_term():
    long = {"shape": [1, 2048], "units": 4, "bias": False, "fill": {"uniform": [0.2, 0.3]}}
    tuning = tuned(spec(**DENSE | long, dtype="f16"), inject="f16_accumulation", seeds=4)
    assert "last_term_dropped" in tuning.hidden.gross
    assert tuning.is_refused(force=False)


@pytest.mark.parametrize("damage", ["y + np.nan", "y[1:]", "1 / 0", "__import__('os').abort()"])
def test_force_cannot_cure_what_no_tolerance_forgives(damaged, damage):
    tuning = tuned(spec(**DENSE, dtype="f32"), target=damaged(damage), force=True)
    assert tuning.is_refused(force=True)
    assert not tuning.rules


def test_cases_that_the_rule_covers_run_even_if_not_selected():
    test = {"name": "t", **DENSE, "matrix": {"units": [1, 2], "dtype": ["f16", "f32"]}}
    cases = specs(test)
    (tuning,) = plan(cases[:1], cases, TargetSpec.parse("builtin"))
    assert tuning.specs == [cases[0], cases[2]]


def test_refusal_leaves_every_test_untouched_until_forced(cli):
    tests = [
        {"name": "loose", **DENSE, "dtype": "f32", "tolerance": {"abs": 1}},
        {"name": "faulty", **DENSE, "dtype": "qasymm8"},
    ]
    suite = cli.write("s.yaml", original := yaml.dump({"tests": tests}))
    how = ["s.yaml", "--inject", "truncation", "--seeds", "5", "--jobs", "1"]
    assert (cli("tune", *how, "--write").code, suite.read_text()) == (1, original)
    assert cli("tune", *how, "--write", "--force").code == 0
    assert [failures(case, range(5), inject="truncation") for case in load_suites([suite])] == [
        0,
        0,
    ]


def test_tolerance_in_a_matrix_is_refused(cli):
    test = {"name": "t", **DENSE, "dtype": "f32", "matrix": {"tolerance": ["exact"]}}
    suite = cli.write("s.yaml", original := yaml.dump({"tests": [test]}))
    outcome = cli("tune", "s.yaml", "--seeds", 2, "--jobs", 1, "--write")
    assert (outcome.code, suite.read_text()) == (1, original)
    assert "Put this first there: {when: {target: builtin, dtype: f32}}" in outcome.out


def test_target_that_supports_nothing_is_an_error(cli):
    cli.write("s.yaml", yaml.dump({"tests": [{"name": "t", **RNN}]}))
    outcome = cli("tune", "s.yaml", "--target", cli.write("none.py", ""), "--seeds", 2, "--jobs", 1)
    assert outcome.code == 2
    assert "supports none" in outcome.err


def test_rules_name_one_target_alone():
    texts = ["a/k.py", "b/k.py", "c/only.py", "board=exec:./k", "litert:xnnpack", "builtin"]
    targets = list(map(TargetSpec.parse, texts))
    names = [selector_name(target, targets) for target in targets]
    assert names == ["a/k.py", "b/k.py", "only.py", "board", "litert:xnnpack", "builtin"]
