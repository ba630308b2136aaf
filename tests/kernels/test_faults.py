"""The catalogue as it is injected into the built-in kernels."""

import pytest

from qvalidate.kernels import FAULTS
from tests.diagnose.trials import PLANTS
from tests.support import explained, spec

FAULTY = [name for name, forms in FAULTS.items() if not forms[0].is_variation]


@pytest.mark.parametrize("fault", FAULTY)
def test_an_injected_fault_fails_and_is_named(fault):
    case = PLANTS[fault][1][0]
    entry = [explained(case, seed, inject=fault) for seed in (0, 1)][-1]
    assert entry.status == "failed"
    assert fault in [cause.fault for cause in entry.causes]


@pytest.mark.parametrize("name", FAULTS)
def test_the_injected_form_replaces_a_stage_and_is_described(name):
    form = FAULTS[name][0]
    assert all([form.replaces, form.__doc__, form.shows_with, form.fix])


def test_a_rounded_blur_is_a_variation_that_spares_level_0():
    entry = explained(
        spec(op="laplacian_pyramid", shape=[33, 40], levels=3, dtype="u8"), inject="blur_rounded"
    )
    assert [cause.fault for cause in entry.causes] == ["blur_rounded"]
    assert "level_0" not in [evidence.output for evidence in entry.evidence]
