"""`check` and `assert_correct` on NumPy and DLPack arrays."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

from qvalidate import assert_correct, check
from qvalidate.judge.trial import prepare
from qvalidate.suite.load import load_suites
from qvalidate.suite.write import fields_of, tolerance_of
from tests.support import ENVIRONMENT, ROOT, shipped

RANDOM = np.random.default_rng(0)
A, B = (RANDOM.standard_normal(shape, np.float32) for shape in ((9, 40), (40, 21)))
PRODUCT = {"input": A, "other": B}


def test_a_right_output_passes():
    verdict = check("matmul", PRODUCT, output=A @ B)
    assert (bool(verdict), verdict.passed, verdict.status) == (True, True, "passed")
    assert str(verdict).startswith("PASSED")


def test_a_wrong_kernel_gets_a_cause_and_a_report():
    def unpadded(input):
        return np.pad(input, 1)

    codes = {"input": RANDOM.integers(0, 256, (9, 40), np.uint8)}
    fields = {"paddings": [[1, 1], [1, 1]], "quantization": {"input": {"scale": 0.1, "offset": 98}}}
    verdict = check("pad", codes, kernel=unpadded, **fields)
    assert (bool(verdict), verdict.status, verdict.causes[0].fault) == (
        False,
        "failed",
        "pad_with_zero",
    )
    with pytest.raises(AssertionError, match=r"(?s)on unpadded.*real 0 is stored as 98"):
        assert_correct("pad", codes, kernel=unpadded, **fields)


def test_every_shipped_operator_takes_its_own_expected_values():
    cases = {(c.op.name, c.tensors["input"].type): c for c in shipped() if c.work < 1e6}
    for case in cases.values():
        trial = prepare(case, 0)
        fields = fields_of(case._replace(fills={}, layout="nhwc"), trial.tensors)
        fields |= {"tolerance": tolerance_of(case), "allow_weak": True}
        del fields["shape"]
        outputs = {name: reference.expected for name, reference in trial.references.items()}
        assert check(fields.pop("op"), trial.stored_inputs, output=outputs, **fields), case.id


def test_the_arrays_imply_parameters_and_types():
    x, w = RANDOM.integers(-128, 128, (2, 5, 1, 1, 6), np.int8)
    w = w[:4, ..., :3]
    scales = np.float32([0.01, 0.02, 0.03, 0.04])
    sums = np.einsum("ngc,gfc->ngf", x.reshape(5, 2, 3).astype(int), w.reshape(2, 2, 3).astype(int))
    y = np.rint(sums.reshape(5, 1, 1, 4) * scales / 8).clip(-128, 127).astype(np.int8)
    quantization = {"input": {"scale": 1}, "weights": {"scale": scales}, "output": {"scale": 8}}
    inputs = {"input": x, "weights": w, "bias": None}
    assert_correct("conv2d", inputs, output=y, quantization=quantization)


def test_a_window_keeps_its_parameter_named_kernel():
    x = A.reshape(1, 6, 6, 10)
    y = x.reshape(1, 3, 2, 3, 2, 10).max((2, 4))
    assert check("pool2d", {"input": x}, output=y, kernel=2, stride=2, function="max")
    assert check(
        "pool2d", {"input": x}, kernel=lambda input: y, kernel_size=2, stride=2, function="max"
    )


def test_a_stated_type_may_be_carried_by_another():
    x = A.astype(ml_dtypes.bfloat16)
    for carried in (lambda a: a.view(np.uint16), lambda a: a.astype(np.float32)):
        assert check(
            "mul", {"input": carried(x), "other": carried(x)}, output=carried(x * x), dtype="bf16"
        )
        assert not check(
            "mul", {"input": carried(x), "other": carried(x)}, output=carried(x), dtype="bf16"
        )


def test_a_kernel_may_widen_its_output_but_not_narrow_it():
    halves = {name: x.astype(np.float16) for name, x in PRODUCT.items()}
    assert check(
        "matmul", halves, kernel=lambda input, other: input.astype("f4") @ other.astype("f4")
    )
    narrowed = check("matmul", PRODUCT, kernel=lambda input, other: (input @ other).astype("f2"))
    assert "has type float16, not float32" in narrowed.message


@pytest.mark.parametrize("output", [(A @ B).T, (A @ B)[:1], (A @ B).astype(np.float64)])
def test_an_output_of_the_wrong_form_fails(output):
    assert check("matmul", PRODUCT, output=output).failure == "form"


def test_a_kernel_gets_copies_with_the_callers_strides():
    strided, seen = A.T[::-2], []

    def spoiling(input):
        seen.extend([input.strides] * (input.shape == strided.shape))
        return np.negative(input, out=input)

    before = A.copy()
    assert "changed its input" in check("neg", {"input": strided}, kernel=spoiling).message
    assert check("neg", {"input": strided}, kernel=spoiling, in_place=True)
    assert set(seen) == {strided.strides}
    assert np.array_equal(A, before)


def test_a_kernel_gets_the_declared_alignment_and_no_better():
    def negated_if_aligned(input):
        return -input if input.ctypes.data % 16 == 0 else input

    assert check("neg", {"input": A}, kernel=negated_if_aligned)
    assert not check("neg", {"input": A}, kernel=negated_if_aligned, alignment=1)


def test_a_write_outside_an_input_fails():
    def overrunning(input):
        np.lib.stride_tricks.as_strided(input.ravel(), [input.size + 1])[-1] = 0
        return -input

    assert check("neg", {"input": A}, kernel=overrunning).failure == "guard"


def test_a_conversion_takes_its_type_from_what_the_kernel_returns():
    for narrow in (np.float16, ml_dtypes.float8_e5m2):
        assert check("cast", {"input": A}, kernel=lambda input, to=narrow: input.astype(to))


def test_an_integer_product_needs_only_the_scales_that_its_output_depends_on():
    codes = {name: (x * 30).astype(np.int8) for name, x in PRODUCT.items()}
    scales = {"input": {"scale": 0.5}, "other": {"scale": 0.25}}

    def raw(input, other):
        return input.astype(np.int32) @ other

    def real(input, other):
        return raw(input, other).astype(np.float32) / 8

    assert check("matmul", codes, kernel=raw)
    assert check("matmul", codes, kernel=real, quantization=scales)
    with pytest.raises(ValueError, match="input is qasymm8_signed, so it needs quantization"):
        check("matmul", codes, kernel=real)


def test_narrow_integer_arrays_imply_their_type():
    codes = RANDOM.integers(-8, 8, B.shape).astype(ml_dtypes.int4)

    def kernel(input, other):
        assert other.dtype == codes.dtype
        return input @ other.astype(np.float32) / 4

    inputs = {"input": A, "other": codes}
    assert check("matmul", inputs, kernel=kernel, quantization={"other": {"scale": 0.25}})


def test_a_weak_result_is_no_pass():
    zeros = np.zeros(100, np.float32)
    assert check("neg", {"input": zeros}, output=zeros).status == "weak"
    with pytest.raises(AssertionError, match="weak"):
        assert_correct("neg", {"input": zeros}, output=zeros)


def test_what_a_kernel_raises_is_a_verdict_but_an_interrupt_is_not():
    def raising(error):
        def kernel(input):
            raise error

        return check("neg", {"input": A}, kernel=kernel)

    crashed = raising(IndexError("past the end"))
    assert (crashed.status, crashed.causes) == ("crashed", ())
    assert raising(NotImplementedError()).status == "unsupported"
    with pytest.raises(KeyboardInterrupt):
        raising(KeyboardInterrupt())


class Exchanged:
    """Has nothing but DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_dlpack_arrays_come_back_as_they_were_given():
    x = Exchanged(A)
    assert check("neg", {"input": x}, output=Exchanged(-A))
    assert check("neg", {"input": x}, kernel=lambda input: Exchanged(-A if input is x else A))


@pytest.mark.parametrize(
    ("op", "inputs", "more", "words"),
    [
        ("matmull", PRODUCT, {}, "did you mean 'matmul'"),
        ("matmul", {"input": A, "othr": B}, {}, "did you mean 'other'"),
        ("matmul", {"input": A}, {}, "needs the input 'other'"),
        ("matmul", {"inputs": A, "other": B}, {}, "did you mean 'input'"),
        ("fully_connected", {"input": A, "weight": B.T}, {}, "did you mean 'weights'"),
        ("matmul", [A, B], {}, "mapping by name"),
        ("matmul", {"input": A, "other": A}, {}, "rows of 40"),
        ("matmul", PRODUCT, {"transpose_inpt": True}, "did you mean 'transpose_input'"),
        ("matmul", PRODUCT, {"tolerence": "exact"}, "did you mean 'tolerance'"),
        ("matmul", PRODUCT, {"tolerance": {"atol": 1}}, "did you mean 'abs'"),
        ("matmul", PRODUCT, {"shape": [3]}, "leave out `shape`"),
        ("matmul", PRODUCT, {"kernel": np.matmul}, "either `output` or `kernel`"),
        ("matmul", PRODUCT, {"output": None}, "either `output` or `kernel`"),
        ("matmul", PRODUCT, {"output": None, "kernel": lambda a, b: a}, "input, other by name"),
        ("matmul", PRODUCT, {"output": {"outptu": A}}, "did you mean 'output'"),
        ("hard_sigmoid", {"input": A}, {}, "`activation` with `function: hard_sigmoid`"),
        ("fully_connected", {"input": A, "weights": B.T}, {"bias": B[0]}, "among the inputs"),
        ("neg", {"input": A.astype(float)}, {}, "cannot be float64"),
        ("neg", {"input": [1.0]}, {}, "is list"),
        ("neg", {"input": A[:0]}, {}, "shape"),
        ("neg", {"input": A}, {"dtype": "f16"}, "cannot hold exactly"),
        ("softmax", {"input": A.astype(np.uint8)}, {}, "needs quantization"),
    ],
)
def test_bad_arguments(op, inputs, more, words):
    with pytest.raises(ValueError, match=words):
        check(op, inputs, **{"output": A, **more})


def test_threads_draw_the_same_data_and_get_the_same_verdicts():
    case = load_suites([ROOT / "suites/dense.yaml"])[0]

    def work(seed):
        wrong = A @ B + np.float32(seed % 2)
        return prepare(case, seed).inputs["input"].stored.tobytes(), str(
            check("matmul", PRODUCT, output=wrong)
        )

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(work, range(64))) == list(map(work, range(64)))


def test_importing_is_light_and_checking_needs_no_posix():
    script = """
import os, sys, qvalidate
assert not {"numpy", "pydantic", "yaml"} & sys.modules.keys()
import numpy as np
for name in ("fork", "sysconf", "pread", "setsid", "killpg", "sched_getaffinity"):
    delattr(os, name)
x = np.arange(40, dtype="f4")
assert "Wrong" in str(qvalidate.check("neg", {"input": x}, output=x))
assert not {"torch", "multiprocessing", "click", "qvalidate.runner.pool"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], env=ENVIRONMENT, check=True)
