import subprocess
import sys

import pytest

from qvalidate.runner.lockstep import Staged, in_turn
from tests.support import ENVIRONMENT

ONE_CASE = """
import sys
from tests.support import run_case, spec
assert run_case(spec(op="neg", shape=[33], dtype="f32")).status == "passed"
print(*sys.modules)
"""


def test_a_passing_case_loads_only_what_it_needs():
    loaded = subprocess.check_output([sys.executable, "-c", ONE_CASE], env=ENVIRONMENT, text=True)
    for spare in ("ops.attention", "ops.convolution", "kernels.image", "kernels.faults.terms"):
        assert f"qvalidate.{spare}" not in loaded.split()


def test_jobs_in_lockstep_keep_their_turns_and_their_errors():
    log = []

    def stages(_, job):
        yield True
        log.append(f"early {job}")
        inverse = 1 / job
        yield False
        log.append(f"in turn {job}")
        return inverse

    first, broken, last = in_turn(Staged(stages), None, [1, 0, 4])
    assert log == ["early 1", "early 0", "early 4"]
    assert (first(), log[3:]) == (1, ["in turn 1"])
    with pytest.raises(ZeroDivisionError):
        broken()
    assert last() == 0.25
