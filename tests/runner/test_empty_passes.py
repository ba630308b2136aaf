"""Runs that prove nothing must not succeed."""

import os
import shutil
import sys

import numpy as np
import pytest

from qvalidate.records.errors import InputError
from qvalidate.targets.python import PythonFile
from tests.report.support import invoke
from tests.support import Workspace, run_case, spec
from tests.targets.runtimes import started

EXP = "tests: [{name: n, op: exp, shape: [8, 67], dtype: f32}]"
WORSENING = """
import os, numpy as np
def exp(case, input):
    y, way = np.exp(input), open("way").read()
    y[3, 5] *= np.float32(1e6 if way == "larger" else 1.0001)
    return {"shape": y.ravel(), "garbage": -y}.get(way, y)
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Workspace(tmp_path)


@pytest.mark.parametrize(
    ("name", "meant"),
    [("conv_2d", "conv2d"), ("FullyConnected", "fully_connected"), ("sofmax", "softmax"), ("mlu", "mul")],
)  # fmt: skip
def test_a_near_miss_of_an_operators_name_is_an_error(here, name, meant):
    with pytest.raises(InputError, match=f"`{name}` would never be called; rename it `{meant}`"):
        PythonFile(str(here.write("k.py", f"def {name}(case, input): pass")))


def test_helpers_and_spare_versions_are_no_near_misses(here):
    source = """
from numpy import exp2
def padded(case, input): return input
def _conv_2d(case, input): pass
def softmax2(case, input): pass
def softmax(case, input): return padded(case, input)
"""
    assert PythonFile(str(here.write("k.py", source))).details


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("raise NotImplementedError('no')", "unsupported"),
        ("helper()", "unsupported"),
        ("some_library.deep()", "crashed"),
        ("some_library.kernel(case)", "unsupported"),
        ("(_ for _ in ()).throw(NotImplementedError)", "crashed"),
    ],
)
def test_only_a_kernels_own_not_implemented_error_declines(here, monkeypatch, body, status):
    library = "def deep(): raise NotImplementedError\ndef kernel(case): deep()"
    monkeypatch.syspath_prepend(here.write("site-packages/some_library.py", library).parent)
    monkeypatch.delitem(sys.modules, "some_library", raising=False)
    source = f"import some_library\ndef helper(): raise NotImplementedError\ndef neg(case, input): {body}"
    assert (
        run_case(spec(op="neg", shape=[5], dtype="f32"), target=here.write("k.py", source)).status
        == status
    )


def test_a_runtime_that_accepts_a_layer_and_then_fails_has_crashed():
    convolution = {"shape": [1, 3, 3, 2], "filters": 2, "allow_weak": True}
    padded = spec(
        op="transposed_conv2d", kernel=2, dilation=2, output_padding=1, dtype="f32", **convolution
    )
    scales = {"input": {"scale": 1}, "weights": {"scale": 1}, "output": {"scale": 1 / 512}}
    types = {"input": "qasymm8_signed", "weights": "qsymm8"}
    magnified = spec(op="conv2d", kernel=1, dtype=types, quantization=scales, **convolution)
    for target, case in (("onnxruntime", padded), ("litert:xnnpack", magnified)):
        started(target)
        assert run_case(case, target=target).status in ("crashed", "passed")


def worsened(here, way, *options):
    here.write("way", way), here.write("s.yaml", EXP), here.write("k.py", WORSENING)
    return invoke("run", "s.yaml", "--target", "k.py", "--jobs", 1, *options)


@pytest.mark.parametrize("known", ["[]", "[{when: {op: exp}, reason: r}]"])
def test_far_worse_is_news_and_another_seed_is_not(here, known):
    options = "--known-failures", here.write("known.yaml", known)
    worsened(here, "one", "--json", "old.json", *options)
    for way, news in (("one", False), ("garbage", True), ("larger", True), ("shape", True)):
        worsened(here, way, "--json", "new.json", "--seed", 1, *options)
        assert invoke("report", "new.json", "--baseline", "old.json").code == news, way


@pytest.mark.parametrize(
    ("keys", "covered"),
    [
        ("", {"one", "garbage"}),
        ("failure: form", {"shape"}),
        ("max_wrong: 2", {"one"}),
        ("max_wrong: 0.01", {"one"}),
        ("max_error: 0.1", {"one"}),
    ],
)
def test_what_a_known_failure_covers(here, keys, covered):
    options = (
        "--known-failures",
        here.write("known.yaml", f"- {{when: {{op: exp}}, reason: r, {keys}}}"),
    )
    assert {
        w for w in ("one", "garbage", "shape") if not worsened(here, w, *options).code
    } == covered


def test_a_boards_answers_count_once(here):
    here.write("s.yaml", EXP)
    export = "export", "s.yaml", "--out", "board"
    judge = "run", "s.yaml", "--target", "recorded:board", "--jobs", 1
    invoke(*export)
    (case,) = (here.folder / "board/cases").glob("*.npz")
    answer = here.folder / f"board/results/{case.stem}.output.bin"

    def board():
        np.load(case)["expected_output"].tofile(answer)

    board()
    assert invoke(*judge).code == 0
    again = invoke(
        *judge, "--known-failures", here.write("k.yaml", "- {when: {op: exp}, reason: r}")
    )
    assert (again.code, "judged before" in again.out) == (1, True)
    assert invoke(*judge, "--rejudge").code == 0
    board()
    assert "1 old answer" in invoke(*export).out
    assert "older than the last export" in invoke(*judge).out
    shutil.rmtree(here.folder / "board/judged")
    os.utime(answer, (0, 0))
    assert invoke(*judge).code == 1
    board()
    assert invoke(*judge).code == 0


@pytest.mark.parametrize("weights", ["qasymm4", "q4_1", "mxfp4", "q4_k"])
def test_a_board_gets_block_scales_and_packed_weights(here, weights):
    blocks = ", quantization: {weights: {block: 32}}" * (weights == "qasymm4")
    test = (
        f"op: fully_connected, shape: [3, 256], units: 8, dtype: {{input: f32, weights: {weights}}}"
    )
    here.write("s.yaml", f"tests: [{{name: n, {test}{blocks}}}]")
    invoke("export", "s.yaml", "--out", "board")
    (case,) = (here.folder / "board/cases").glob("*.npz")
    values = np.load(case)
    assert (values["weights_scale"].shape, str(values["weights_type"])) == ((8, 8), weights)
    assert 8 * 128 <= values["weights_packed"].size < values["weights"].size
    values["expected_output"].tofile(here.folder / f"board/results/{case.stem}.output.bin")
    assert invoke("run", "s.yaml", "--target", "recorded:board", "--jobs", 1).code == 0
