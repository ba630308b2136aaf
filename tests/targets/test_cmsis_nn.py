"""The adapter for CMSIS-NN. It needs a checkout, which CMSIS_NN names, and which CI does not have."""

import os
import shutil
import subprocess

import pytest

from qvalidate.runner.execute import Job, run_job
from tests.support import ROOT, session, shipped, spec

pytestmark = pytest.mark.skipif("CMSIS_NN" not in os.environ, reason="needs CMSIS_NN")
FOLDER = ROOT / "examples/cmsis-nn"


def make(folder, core):
    subprocess.run(["make", "-s", "-j2", "-C", folder, core], check=True)


@pytest.mark.parametrize("config", ["config.yaml", "litert.yaml"])
@pytest.mark.parametrize("core", ["host", "dsp", "helium"])
def test_its_suite_fails_only_as_known(cli, core, config):
    make(FOLDER, core)
    outcome = cli("run", "--config", FOLDER / config, "--target", core)
    assert outcome.code == 0, outcome.out


@pytest.mark.parametrize(("runner", "passes"), [("runner", False), ("runner-litert", True)])
def test_only_the_build_for_litert_rounds_dense_layers_as_it_does(runner, passes):
    make(FOLDER, "host")
    dtype = {"input": "qasymm8_signed", "weights": "qsymm8"}
    scales = {"input": {"scale": 0.3}, "weights": {"scale": 0.7}, "output": {"scale": 1.0137}}
    layer = {"op": "fully_connected", "shape": [64, 8], "units": 64, "fill": {"uniform": [-9, 9]}}
    case = spec(**layer, dtype=dtype, quantization=scales, rounding="tflite")
    running = session(f"exec:{FOLDER}/build/host/{runner}")
    entry, _ = run_job(running, Job(case, 0), diagnosed=False)
    running.close()
    assert entry.passed is passes


def test_the_shipped_suites_catch_a_dropped_relu(tmp_path):
    make(FOLDER, "host")
    for name in ("c", "cortex-m", "cmsis-nn"):
        shutil.copytree(ROOT / "examples" / name, tmp_path / name)
    source = tmp_path / "cmsis-nn/layers.c"
    dropped = (
        """if (!int16 && qv_text_is(c, "activation.function", "relu")) clamp.min = INT8_MIN;"""
    )
    source.write_text(source.read_text().replace("CLAMP(clamp);", f"CLAMP(clamp); {dropped}", 1))
    make(source.parent, "host")
    fused = [
        case
        for case in shipped()
        if case.tier == "precommit" and getattr(case.op, "activation", None)
    ]

    def failing(folder):
        running = session(f"exec:{folder}/build/host/runner")
        entries = [run_job(running, Job(case, 0), diagnosed=False)[0] for case in fused]
        running.close()
        return {(entry.op, entry.id) for entry in entries if entry.status.is_failure}

    caught = {op for op, _ in failing(source.parent) - failing(FOLDER)}
    assert caught >= {"conv2d", "depthwise_conv2d", "fully_connected"}
