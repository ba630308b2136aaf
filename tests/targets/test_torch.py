import pytest

from docs.generate.defects import defects
from qvalidate.records.errors import InputError
from tests.support import run_case, spec
from tests.targets.runtimes import check_adapter, started

# Weights of 7 bits, whose pairs of products cannot saturate on any processor.
SEVEN_BITS = {"dtype": {"input": "qasymm8", "weights": "qsymm8"}, "fill": {"weights": {"uniform": [-63, 63]}}}  # fmt: skip


def test_every_mapping_works_and_raises_no_false_alarm():
    check_adapter("torch")


def engine(name):
    started("torch")
    try:
        return started(f"torch:{name}")
    except InputError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("name", ["x86", "fbgemm", "onednn", "qnnpack"])
@pytest.mark.parametrize(
    "layer",
    [
        {"op": "conv2d", "shape": [2, 7, 9, 6], "kernel": 3, "filters": 4, "groups": 2, "padding": [0, 1, 2, 0]},
        {"op": "conv2d", "shape": [1, 7, 9, 3], "kernel": 3, "filters": 5, "activation": "relu", "layout": "nchw"},
        {"op": "fully_connected", "shape": [2, 3, 33], "units": 17},
        {"op": "transposed_conv2d", "shape": [1, 4, 5, 3], "kernel": 3, "stride": 2, "filters": 3},
    ],
)  # fmt: skip
def test_each_engine_runs_quantized_layers(name, layer):
    assert f"{name} engine" in engine(name).details
    assert run_case(spec(**layer, **SEVEN_BITS), target=f"torch:{name}").status == "passed"


def test_engines_do_not_leak_into_each_other():
    engine("qnnpack"), engine("x86")
    case = defects("torch")["average_pool_padding"].case
    run_case(case, target="torch:qnnpack")
    assert run_case(case, target="torch:x86").status == "passed"


def test_cuda_runs_or_says_why_not():
    started("torch")
    import torch

    if torch.cuda.is_available():
        assert torch.cuda.get_device_name() in started("torch:cuda").details
    else:
        with pytest.raises(InputError, match="finds no CUDA device"):
            started("torch:cuda")
