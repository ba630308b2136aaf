"""Errors that are each within their bound fail if they share a direction."""

import json

import numpy as np
import pytest

import qvalidate
from benchmarks.power import Setting, status
from benchmarks.sum_kernels import BUGS, HONEST, LAYERS, Way
from qvalidate.judge.judgement import Answer, judge
from qvalidate.judge.lean import student
from qvalidate.numerics.dtypes import BF16
from tests.support import judged, solved, spec

NORMAL = {"normal": [0, 1]}


def verdict_of(way, layer, dtype="bf16", **fields):
    trial, _ = solved(spec(**{"op": layer, "dtype": dtype, **fields}))
    return judge(trial, Answer(Setting(layer, dtype, 0).outputs(trial, way))).verdict


def lean_of(*arguments, **fields):
    verdict = verdict_of(*arguments, **fields)
    assert verdict.status == "failed"
    return verdict.evidence[0].lean


@pytest.mark.parametrize("layer", LAYERS)
def test_gross_bugs_fail_and_honest_kernels_pass(layer):
    for dtype, terms in (("f32", 200), ("f16", 64), ("bf16", 64), ("bf16", 4096)):
        setting = Setting(layer, dtype, terms)
        for trial in setting.trials(range(1), normal=False):
            for name, way in (BUGS | HONEST).items():
                wanted = "failed" if name in BUGS else "passed"
                assert status(trial, setting.outputs(trial, way)) == wanted, (setting, name)


@pytest.mark.parametrize("layer", ["softmax", "layer_norm", "rms_norm", "attention", "lstm"])
def test_a_truncated_output_fails(layer):
    fields = LAYERS[layer].fields(200)
    del fields["op"]
    assert "toward zero" in lean_of(Way(truncates=True), layer, **fields).description


def test_truncation_shows_through_the_noise_of_rounded_weights():
    fields = {"shape": [1, 256, 64], "fill": NORMAL}
    lean = lean_of(Way(truncates=True, narrow=True), "attention", **fields)
    assert lean.kind == "gain"
    assert lean.size == pytest.approx(-0.72 * BF16.unit_roundoff, rel=0.2)


def test_a_norm_without_some_squares_fails_on_normal_data():
    lean = lean_of(Way(dropped=slice(-64, None)), "rms_norm", shape=[32, 4096], fill=NORMAL)
    assert (lean.kind, lean.size) == ("gain", pytest.approx(64 / 4096 / 2, rel=0.15))
    assert lean.rows == pytest.approx(32, abs=1)


def test_a_half_precision_sum_without_one_term_fails():
    fields = {"shape": [16, 4096], "units": 64, "accumulator": "f16", "fill": {"uniform": [-1, 1]}}
    trial, references = solved(spec(op="fully_connected", dtype="f16", **fields))
    x, w, bias = trial.stored_inputs.values()
    running = np.add.accumulate(x[:, np.newaxis] * w, -1, dtype=np.float16)
    assert judged(running[..., -1] + bias, references["output"]).passed
    lean = judged(running[..., -2] + bias, references["output"]).lean
    assert (lean.kind, lean.size) == ("term", pytest.approx(-1, abs=0.2))


def test_truncation_in_the_tail_alone_fails():
    trial, references = solved(spec(op="activation", function="swish", shape=[99, 67], dtype="f16"))
    got, exact = references["output"].expected.copy(), references["output"].bound(()).exact
    got[:, 64:] = Way(truncates=True, dtype=np.float16).stored(exact[:, 64:].astype(np.float32))
    (evidence,) = judge(trial, Answer({"output": got})).verdict.evidence
    assert evidence.lean.description.startswith("in the last 3 of each row")
    assert all(element.index[1] >= 64 for element in evidence.worst)


@pytest.mark.parametrize("rows", ["equal", "alike"])
def test_rows_that_share_their_roundings_raise_no_alarm(rows):
    """All their divisors are rounded the same way, however many they are."""
    random = np.random.default_rng(0)
    for scale in np.linspace(1, 2, 12):
        signs = random.choice([-1, 1], (64, 256))
        x = np.tile(random.normal(size=256), (64, 1)) if rows == "equal" else signs
        x = (scale * x).astype(BF16.storage)
        gamma = random.uniform(0.5, 2, 256).astype(BF16.storage)
        way = HONEST["16-bit intermediates, other formulas"]
        trial, _ = solved(spec(op="rms_norm", shape=[64, 256], dtype="bf16"))
        wide = [values.astype(np.float32) for values in (x, gamma)]
        way = way._replace(dtype=BF16.storage)
        y = way.stored(LAYERS["rms_norm"].kernel(way, trial.case.op, *wide))
        assert qvalidate.check("rms_norm", {"input": x, "gamma": gamma}, output=y), scale


def test_a_rounded_constant_is_no_truncation():
    """This slope loses as much in bf16 as truncation does on average."""
    slope = 1.0028 / 8
    fields = {"function": "leaky_relu", "a": slope, "fill": {"uniform": [-9, 0]}}
    trial, references = solved(spec(op="activation", shape=[9999], dtype="bf16", **fields))
    got = trial.inputs["input"].centred * np.float32(np.array(slope).astype(BF16.storage))
    assert (got.astype(BF16.storage) != references["output"].expected).mean() > 0.4
    assert judged(got, references["output"]).passed


def test_a_rule_in_numbers_judges_each_element_alone():
    fields = {"shape": [8, 200], "tolerance": {"ulp": 1}}
    assert verdict_of(Way(truncates=True), "rms_norm", **fields).passed


@pytest.mark.parametrize(("rows", "quantile"), [(4, 568.8), (8, 29.93), (16, 11.13), (1000, 5.748)])
def test_few_rows_must_stray_further(rows, quantile):
    """The figures are Student's, for the tail of a normal 5.7 deviations."""
    assert quantile <= student(rows) < 2 * quantile


def test_the_report_and_the_json_give_the_verdict(cli):
    cli.write("s.yaml", "tests: [{name: t, op: softmax, shape: [8, 200], dtype: f16}]")
    kernel = "import numpy as np\ndef softmax(case, input):\n"
    kernel += "    x = input.astype('f4'); e = np.exp(x - x.max(-1, keepdims=True))\n"
    kernel += "    y = e / e.sum(-1, keepdims=True)\n"
    kernel += "    return (y.view('u4') >> 13 << 13).view('f4').astype('f2')\n"
    outcome, report = cli.json("run", "s.yaml", "--target", cli.write("k.py", kernel), "--jobs", 1)
    assert outcome.code == 1
    lean = report["cases"][0]["evidence"][0]["lean"]
    assert abs(lean["size"]) > lean["allowed"], json.dumps(lean)
    assert lean["description"] in " ".join(outcome.out.split())
    assert cli("report", "out.json").out.count("FAILED") == 1
