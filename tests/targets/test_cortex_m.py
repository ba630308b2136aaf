"""The exec header on emulated cores, with no operating system."""

import shutil
import subprocess

import pytest

from tests.support import ROOT, needs, run_case, session, spec

FOLDER = ROOT / "examples/cortex-m"
DENSE = {"op": "fully_connected", "shape": [5, 67], "units": 19, "dtype": "qasymm8"}
MISBEHAVING = """
#include "qvalidate.h"

static qv_verdict kernel(qv_case *c) {
    const qv_tensor *y = qv_tensor_named(c, "output");
    printf("printing is harmless\\n");
    if (qv_is(c, "neg")) __builtin_trap();
    memset(y->data, 0, y->bytes + 1);
    return QV_DONE;
}

int main(void) { return qv_serve(kernel, "misbehaving"); }
"""


def built(core, folder, *variables):
    tools = shutil.which("arm-none-eabi-gcc") and shutil.which("qemu-system-arm")
    needs(tools, "gcc-arm-none-eabi and qemu-system-arm")
    make = "make", "-s", "-C", FOLDER, f"BUILD={folder}", folder / core
    subprocess.run([*make, *variables], check=True)
    return f"exec:sh {FOLDER}/qemu.sh {core} {folder / core}"


@pytest.mark.parametrize("core", ["dsp", "helium"])
def test_the_example_kernel_is_bit_exact(core, tmp_path):
    target = built(core, tmp_path)
    assert all(run_case(spec(**DENSE, rounding="single"), seed, target).passed for seed in range(3))
    session(target).close()


def test_an_overrun_and_a_fault_are_reported(tmp_path):
    (source := tmp_path / "kernels.c").write_text(MISBEHAVING)
    target = built("helium", tmp_path, f"SOURCES={source}")
    crash = run_case(spec(op="neg", shape=[9], dtype="f32"), target=target)
    assert crash.status == "crashed"
    assert run_case(spec(**DENSE), target=target).failure == "guard"
    session(target).close()
