import math
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from tests.oracle import assert_agrees, fused
from tests.support import run_case, spec


def window_starts(size, kernel, stride, before, after, ceil_mode):
    last = (math.ceil if ceil_mode else math.floor)((size + before + after - kernel) / stride)
    return [i * stride - before for i in range(last + 1) if i * stride - before < size]


def pool2d(op, input):
    batch, height, width, channels = input.shape
    top, bottom, left, right = op.padding
    rows = window_starts(height, op.kernel[0], op.stride[0], top, bottom, op.ceil_mode)
    columns = window_starts(width, op.kernel[1], op.stride[1], left, right, op.ceil_mode)
    out = np.empty((batch, len(rows), len(columns), channels), object)
    for n, i, j, c in np.ndindex(out.shape):
        ys, xs = (
            range(rows[i], rows[i] + op.kernel[0]),
            range(columns[j], columns[j] + op.kernel[1]),
        )
        cells = [
            input[n, y, x, c] for y, x in product(ys, xs) if 0 <= y < height and 0 <= x < width
        ]
        padded = sum(y < height + bottom and x < width + right for y, x in product(ys, xs))
        count = padded if op.count_padding else len(cells)
        out[n, i, j, c] = {
            "max": max(cells),
            "avg": sum(cells) / count,
            "l2": math.sqrt(sum(cell * cell for cell in cells) / count),
        }[op.function]
        out[n, i, j, c] = fused(out[n, i, j, c], op.activation)
    return out


@pytest.mark.parametrize("function", ["max", "avg", "l2"])
@pytest.mark.parametrize("dtype", ["qasymm8", "qasymm8_signed", "qsymm16", "f32", "f16", "bf16"])
def test_pooling(function, dtype):
    draw = random.Random(function + dtype)
    for seed in range(25):
        kernel = [draw.randint(1, 5), draw.randint(1, 5)]
        case = spec(
            op="pool2d",
            function=function,
            dtype=dtype,
            shape=[draw.randint(1, 2), draw.randint(5, 8), draw.randint(5, 8), 2],
            kernel=kernel,
            stride=[draw.randint(1, 3), draw.randint(1, 3)],
            padding=[draw.randrange(k) for k in kernel for _ in "12"],
            ceil_mode=draw.random() < 0.5,
            count_padding=draw.random() < 0.5,
            # A square root in floats cannot settle a tie, and an irregular scale makes none.
            quantization={"output": {"scale": 0.0071}} if seed % 2 or function == "l2" else "auto",
        )
        assert_agrees(case, pool2d, seed)
        assert not run_case(case, seed).status.is_failure


def softmax(op, input):
    def row(values):
        exponents = [Fraction(op.beta) * value for value in values]
        exponents = [exponent - max(exponents) for exponent in exponents]
        total = math.fsum(map(math.exp, exponents))
        shares = [e - math.log(total) if op.log else math.exp(e) / total for e in exponents]
        return np.array(shares, object)

    return np.apply_along_axis(row, op.axis, input)


@pytest.mark.parametrize("dtype", ["qasymm8", "qasymm8_signed", "qsymm16", "f32", "f16", "bf16"])
def test_softmax(dtype):
    for seed, (axis, beta, log) in enumerate(product([0, 1, -1], [1, 0.3, -2], [False, True])):
        case = spec(op="softmax", shape=[3, 4, 7], dtype=dtype, axis=axis, beta=beta, log=log)
        assert_agrees(case, softmax, seed)
        assert run_case(case, seed).status == "passed"


def pad(op, input):
    def source(position, size):
        while not 0 <= position < size:
            if op.mode == "constant":
                return None
            edge = op.mode == "symmetric"
            position = -position - edge if position < 0 else 2 * (size - 1) + edge - position
        return position

    axes = list(zip(input.shape, op.paddings, strict=True))
    out = np.empty([size + sum(sides) for size, sides in axes], object)
    for index in np.ndindex(out.shape):
        at = tuple(source(i - sides[0], size) for i, (size, sides) in zip(index, axes, strict=True))
        out[index] = op.value if None in at else input[at]
    return out


@pytest.mark.parametrize("mode", ["constant", "reflect", "symmetric"])
@pytest.mark.parametrize("dtype", ["qasymm8", "qsymm16", "s32", "f32", "bf16"])
def test_pad(mode, dtype):
    draw = random.Random(mode + dtype)
    for seed in range(15):
        shape = [draw.randint(2, 4) for _ in range(draw.randint(1, 3))]
        case = spec(
            op="pad",
            mode=mode,
            dtype=dtype,
            shape=shape,
            paddings=[[draw.randint(0, 5), draw.randint(0, 2)] for _ in shape],
            value=draw.choice([0, 0.3, -70]),
            quantization={"output": {"scale": 0.011}} if seed % 3 == 0 else "auto",
        )
        assert_agrees(case, pad, seed)
        assert not run_case(case, seed).status.is_failure


def gaussian5x5(op, input):
    """None stands for an undefined pixel, and spreads to whatever reads it."""
    height, width = input.shape

    def pixel(y, x):
        if op.border == "replicate" or (0 <= y < height and 0 <= x < width):
            return input[min(max(y, 0), height - 1), min(max(x, 0), width - 1)]
        return op.border_value if op.border == "constant" else None

    out = np.empty(input.shape, object)
    weights = [a * b for a, b in product((1, 4, 6, 4, 1), repeat=2)]
    for y, x in np.ndindex(out.shape):
        cells = [pixel(y + i, x + j) for i, j in product(range(-2, 3), repeat=2)]
        if None not in cells:
            out[y, x] = sum(w * cell for w, cell in zip(weights, cells, strict=True)) // 256
    return out


def laplacian_pyramid(op, input):
    outputs = {}
    for level in range(op.levels):
        blur = outputs["lowres"] = gaussian5x5(op, input)
        difference = np.frompyfunc(lambda g, b: None if b is None else g - b, 2, 1)
        outputs[f"level_{level}"] = difference(input, blur)
        input = blur[np.ix_(*(range(1 - n % 2, n, 2) for n in blur.shape))]
    return outputs


@pytest.mark.parametrize("border", ["replicate", "constant", "undefined"])
def test_images(border):
    for seed, shape in enumerate([[1, 1], [4, 9], [21, 30], [34, 31], [32, 36]]):
        fields = {"shape": shape, "dtype": "u8", "border": border, "border_value": 93}
        for oracle, more in ((gaussian5x5, {}), (laplacian_pyramid, {"levels": 3})):
            case = spec(op=oracle.__name__, **fields, **more)
            assert_agrees(case, oracle, seed)
            assert not run_case(case, seed).status.is_failure
