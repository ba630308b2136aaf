import json

import pytest

from tests.report.support import invoke

SUITE = r"""
name: ../up
tests:
  - {name: "../../a b\n#: /c", op: conv2d, shape: [1, 9, 8, 3], filters: 4, kernel: 3, padding: 1, tier: nightly,
     matrix: {dtype: [qasymm8, bf16, {input: qasymm8_signed, weights: qsymm8_per_channel}], layout: [nhwc, nchw]},
     tolerance: [{when: {target: builtin, dtype: qasymm8}, abs: 20}]}
  - {name: pyramid, op: laplacian_pyramid, shape: [16, 16], dtype: u8, levels: 1, border: constant, border_value: 99,
     tolerance: [{when: {output: lowres, suite: ../up}, abs: 3}]}
  - {name: sound, op: add, shape: [9], dtype: f32}
"""
KERNELS = """
import os
def add(case, input, other):
    if len(input) == 1:
        os.abort()
    result = input + other
    if len(input) == 2:
        input += 1
    return result[:1] if len(input) == 3 else result
"""


def failures(here, *arguments):
    invoke("run", *arguments, "--jobs", 1, "--json", "out.json")
    cases = json.loads((here.folder / "out.json").read_text())["cases"]
    keys = "test", "status", "message", "max_abs_error", "tolerance", "quantization", "evidence"
    kept = [case for case in cases if case["status"] != "passed"]
    return sorted(repr([*map(c.get, keys), [x["fault"] for x in c["causes"][:1]]]) for c in kept)


def test_saved_failures_replay_from_another_folder(here):
    suite = here.write("s.yaml", SUITE)
    options = ("--tier", "nightly", "--seed", 7, "--seeds", 2, "--inject", "pad_with_zero")
    original = failures(here, suite, *options, "--save-failures", "a/saved")
    assert len(original) >= 8
    assert [path.name for path in (here.folder / "a").iterdir()] == ["saved"]
    (here.folder / "a/saved").rename("moved")
    suite.unlink()
    assert len(list(here.folder.glob("moved/*.yaml"))) == len(original)
    assert failures(here, "moved", "--target", "recorded") == original
    assert invoke("run", "moved", "--jobs", 1).code == 0  # and a sound kernel passes them


@pytest.mark.parametrize(("length", "recorded"), [(1, 2), (2, 1), (3, 1)])
def test_a_failure_without_wrong_values_never_replays_as_a_pass(here, length, recorded):
    here.write("s.yaml", f"tests: [{{name: t, op: add, dtype: f32, shape: [{length}]}}]")
    here.write("k.py", KERNELS)
    original = failures(here, "s.yaml", "--target", "k.py", "--save-failures", "saved")
    assert failures(here, "saved", "--target", "k.py") == original != []
    assert invoke("run", "saved", "--target", "recorded").code == recorded
