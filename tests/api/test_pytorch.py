"""PyTorch tensors in `check` and in Python targets."""

from importlib.util import find_spec

import pytest

from qvalidate import assert_correct, check
from tests.support import needs


@pytest.fixture
def torch():
    needs(find_spec("torch"), "PyTorch")
    import torch

    torch.manual_seed(0)
    return torch


def test_strided_bf16_tensors_that_need_gradients(torch):
    a = torch.randn(64, 18, dtype=torch.bfloat16, requires_grad=True).T[::2]
    b = torch.randn(1, 21, dtype=torch.bfloat16).expand(64, 21)
    strides = set()

    def kernel(input, other):
        strides.add((input.stride(), other.stride(), input.dtype))
        return input @ other

    assert_correct("matmul", {"input": a, "other": b}, kernel=kernel)
    assert strides == {(a.stride(), b.stride(), torch.bfloat16)}
    assert not check("matmul", {"input": a, "other": b}, output=a[:, 1:] @ b[1:])


def test_channels_first(torch):
    x, w, bias = torch.randn(2, 3, 8, 7), torch.randn(5, 3, 3, 2), torch.randn(5)
    y = torch.nn.functional.conv2d(x, w, bias, padding=1)
    assert_correct(
        "conv2d", {"input": x, "weights": w, "bias": bias}, output=y, padding=1, layout="nchw"
    )
    gain = torch.randn(3, 1, 1)
    assert_correct("mul", {"input": x, "other": gain}, kernel=torch.mul, layout="nchw")


def test_indices_in_int64_and_results_of_rank_0(torch):
    x, picks = torch.randn(30, 20), torch.tensor([3, 1, 29])
    assert_correct("argmax", {"input": x}, output=x.argmax(-1))
    assert_correct(
        "gather", {"input": x, "indices": picks}, kernel=lambda input, indices: input[indices]
    )
    assert_correct("reduce_sum", {"input": x}, output=x.sum(), axes=[0, 1])


KERNELS = """
import torch
ARRAYS = "torch"

def add(case, input, other):
    return torch.add(input, other)

def sub(case, input, other, out):
    assert case.in_place == (out.data_ptr() == input.data_ptr())
    torch.sub(input, other, out=out)

def mul(case, input, other, out):
    out.as_strided([out.numel() + 1], [1]).zero_()

def div(case, input, other):
    return input.div_(other)

def neg(case, input, out):
    out[1:] = -input[1:]
"""
SUITE = """
defaults: {shape: [4, 33], dtype: bf16}
tests:
  - {name: returned, op: add}
  - {name: out, op: sub, matrix: {in_place: [false, true]}}
  - {name: overrun, op: mul}
  - {name: spoilt, op: div}
  - {name: unwritten, op: neg}
"""


def test_a_target_in_pytorch(cli, torch):
    cli.write("mine.py", KERNELS)
    cli.write("s.yaml", SUITE)
    _, report = cli.json("run", "s.yaml", "--target", "mine.py", "--jobs", 1)
    failures = [case["failure"] for case in report["cases"]]
    assert failures == [None, None, None, "guard", "input_changed", "values"]
    assert [case["status"] for case in report["cases"][:3]] == ["passed"] * 3


def test_unknown_arrays_are_refused(cli):
    cli.write("mine.py", "ARRAYS = 'pytorch'")
    cli.write("s.yaml", SUITE)
    outcome = cli("run", "s.yaml", "--target", "mine.py")
    assert (outcome.code, "did you mean 'torch'" in outcome.err) == (2, True)
