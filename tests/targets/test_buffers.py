import numpy as np
import pytest

from tests.diagnose.trials import conv, dense, live


@pytest.mark.parametrize("dtype", ["qasymm8", "f16", "f32"])
def test_a_kernel_finds_no_answer_in_fresh_memory(dtype):
    def run(case, *_):
        return np.empty(case.tensors["output"].shape, case.tensors["output"].dtype)

    for case in (dense(dtype), dense(dtype, activation="relu"), conv(dtype, activation="relu")):
        for seed in range(3):
            entry = live(run)(case, seed)
            assert entry.mismatches > 0.9 * entry.compared
