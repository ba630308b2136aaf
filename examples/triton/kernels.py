"""Triton kernels as a target: qvalidate run examples/triton/suite.yaml --target THIS_FILE"""

import triton
import triton.language as tl

ARRAYS = "torch:cuda"
TILE = 64


@triton.jit
def _softmax_row(x, y, width, beta, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at, inside = tl.program_id(0) * width + columns, columns < width
    values = tl.where(inside, tl.load(x + at, inside).to(tl.float32) * beta, -float("inf"))
    powers = tl.exp(values - tl.max(values))
    tl.store(y + at, powers / tl.sum(powers), inside)


def softmax(case, input, out):
    params, width = case.params, input.shape[-1]
    if not input.is_floating_point() or params["log"] or params["axis"] not in (-1, input.ndim - 1):
        raise NotImplementedError("only floats, along the last axis")
    block = triton.next_power_of_2(width)
    _softmax_row[(input.numel() // width,)](input, out, width, params["beta"], block)


@triton.jit
def _matmul_tile(a, b, c, m, n, k, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, TILE):
        terms = start + tl.arange(0, TILE)
        left = tl.load(a + rows * k + terms[None, :], (rows < m) & (terms[None, :] < k), 0)
        right = tl.load(b + terms[:, None] * n + columns, (terms[:, None] < k) & (columns < n), 0)
        # By default Triton would round f32 operands to TF32.
        total = tl.dot(left, right, total, input_precision="ieee")
    tl.store(c + rows * n + columns, total, (rows < m) & (columns < n))


def matmul(case, input, other, out):
    plain = input.ndim == other.ndim == 2 and not any(case.params.values())
    if not (
        plain and input.is_floating_point() and input.itemsize > 1 and input.dtype == other.dtype
    ):
        raise NotImplementedError("only two float matrices of one type, neither transposed")
    (m, k), n = input.shape, other.shape[1]
    _matmul_tile[triton.cdiv(m, TILE), triton.cdiv(n, TILE)](input, other, out, m, n, k, TILE)
