"""The low-bit kernels of real runtimes."""

import pytest

from docs.generate.defects import GGML
from qvalidate.records.errors import InputError
from qvalidate.runner.plan import runs_on
from qvalidate.suite.load import load_suites
from qvalidate.targets.contracts import known_contract
from qvalidate.targets.registry import TargetSpec
from tests.support import ROOT, explained, needs, run_case, spec
from tests.targets.runtimes import run_knowingly, started

Q4_0 = {
    "op": "fully_connected",
    "shape": [8, 256],
    "units": 16,
    "dtype": {"input": "f32", "weights": "q4_0"},
}


def ggml():
    needs(GGML.exists(), "llama.cpp in build/llama")
    return f"ggml:{GGML}"


@pytest.mark.parametrize(
    ("target", "tests"),
    [
        ("onnxruntime", "weight_only addends dynamic_by_block dynamic_by_tensor rounded_operands integers schemes"),
        ("litert:optimized", "weight_only by_channel dynamic_by_row integers convolution"),
        ("litert:xnnpack", "weight_only by_channel dynamic_by_row integers convolution"),
        ("torch", "weight_only by_channel addends dynamic_by_row dynamic_by_tensor integers fp8"),
        ("ggml", "schemes k_quants"),
    ],
)  # fmt: skip
def test_a_runtime_passes_the_suite_and_takes_these_tests(target, tests):
    target = ggml() if target == "ggml" else target
    started(target)
    cases = [
        case
        for case in load_suites([ROOT / "suites/low-bit.yaml"])
        if runs_on(case, TargetSpec.parse(target)) and case.tier == "precommit"
        if case.tensors["input"].shape[-1] % 16 == 0  # or PyTorch would crash this process
    ]
    entries = [run_knowingly(case, target) for case in cases]
    assert not [(entry.id, entry.message) for entry in entries if entry.status.is_failure]
    taken = {entry.test for entry in entries if entry.status in ("passed", "known")}
    assert taken >= set(tests.split())


@pytest.mark.parametrize(
    "fields",
    [
        {"dtype": {"input": "qasymm8", "weights": "qsymm8_per_channel", "output": "f32"}},
        {"dtype": {"input": "f32", "weights": "qsymm8"}, "dynamic": {"dtype": "qasymm8", "block": "row"}},
    ],
)  # fmt: skip
def test_saturated_pairs_are_named_in_a_mixed_product(fields):
    entry = explained(spec(**Q4_0 | fields), inject="pair_saturation")
    assert entry.causes[0].fault == "pair_saturation"


def test_an_undeclared_contract_is_named_with_the_line_that_then_passes():
    (cause, *_) = explained(spec(**Q4_0), target=ggml()).causes
    assert "no bug" in cause.fix
    assert "`dynamic: {dtype: qsymm8, block: 32, scale_dtype: f16}`" in cause.fix
    assert run_case(
        spec(**Q4_0, **known_contract(["ggml"], spec(**Q4_0)).terms), target=ggml()
    ).passed


def test_ggml_passes_where_the_scale_of_its_input_is_subnormal():
    """Weights near 0 leave only the difference between the block's stored sum and its codes'."""
    fills = {"input": {"uniform": [0, 0.0009]}, "weights": {"constant": 6}}
    case = spec(
        op="fully_connected", shape=[8, 32], units=1, bias=False, fill=fills, allow_weak=True,
        dtype={"input": "f32", "weights": "q5_1"}, dynamic={"dtype": "q8_0"},
        quantization={"weights": {"scale": [[0.0680542]], "offset": [[6.098654708520179]]}},
    )  # fmt: skip
    assert all(run_case(case, seed, ggml()).passed for seed in range(10))


def test_tune_declares_the_contract(cli):
    cli.write(
        "s.yaml",
        "tests:\n- {name: t, op: fully_connected, shape: [8, 512], units: 16, dtype: {input: f32, weights: q6_k}}\n",
    )
    options = "s.yaml", "--target", f"mine={ggml()}", "--seeds", 3, "--jobs", 1
    assert cli("tune", *options, "--write").code == 0
    assert "dynamic: {dtype: qsymm8, block: 256}" in (cli.folder / "s.yaml").read_text()
    assert cli("run", *options).code == 0


def test_a_folder_with_no_ggml_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no libggml\.so in"):
        TargetSpec.parse(f"ggml:{tmp_path}").start()
    (tmp_path / "libggml.so").write_text("not a library")
    with pytest.raises(InputError, match="cannot use"):
        TargetSpec.parse(f"ggml:{tmp_path}").start()
