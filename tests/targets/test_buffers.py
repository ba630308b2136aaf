import numpy as np
import pytest

from qvalidate.runner.execute import Job, run_job
from qvalidate.runner.session import Session, Setup
from qvalidate.targets.registry import TargetSpec
from tests.diagnose.trials import Function, conv, dense


@pytest.mark.parametrize("dtype", ["qasymm8", "f16", "f32"])
def test_a_kernel_finds_no_answer_in_fresh_memory(dtype):
    def run(case, *_):
        return np.empty(case.tensors["output"].shape, case.tensors["output"].dtype)

    session = Session(Setup(TargetSpec.parse("builtin")), target=Function(run, "none"))
    for case in (dense(dtype), dense(dtype, activation="relu"), conv(dtype, activation="relu")):
        for seed in range(3):
            entry = run_job(session, Job(case, seed), diagnosed=False)[0]
            assert entry.mismatches > 0.9 * entry.compared
