"""Which faults are planted in which cases."""

from collections import Counter
from itertools import product

import numpy as np

from qvalidate.runner.execute import Job, execute
from qvalidate.runner.session import Session, Setup
from qvalidate.targets.base import Target
from qvalidate.targets.registry import TargetSpec
from tests.diagnose.planted import ROUNDINGS, Planted
from tests.diagnose.planted_low_bit import LOW_BIT_PLANTS
from tests.diagnose.planted_transformer import TRANSFORMER_PLANTS
from tests.support import spec

U8, S8 = "qasymm8", "qasymm8_signed"


class Function(Target):
    follows_layout = False

    def __init__(self, function, questions="any"):
        self.function, self.questions = function, questions

    def run(self, case, inputs, buffers):
        return self.function(case, inputs, buffers)


def live(function, questions="any"):
    """A fresh target in this process, which calls function(case, inputs, buffers)."""
    session = Session(Setup(TargetSpec.parse("builtin")), target=Function(function, questions))
    return lambda case, seed=0: execute(session, Job(case, seed))


def planted(*arguments, questions="any", **options):
    kernels = Planted(*arguments, **options)
    return live(lambda case, inputs, _: kernels(case, **inputs), questions)


def conv(dtype=U8, **fields):
    return spec(
        **{
            "op": "conv2d",
            "shape": [1, 7, 6, 5],
            "kernel": 3,
            "filters": 19,
            "padding": 1,
            "dtype": dtype,
            **fields,
        }
    )


def dense(dtype=U8, **fields):
    return spec(
        **{"op": "fully_connected", "shape": [5, 37], "units": 21, "dtype": dtype, **fields}
    )


def unary(function, dtype=U8, **fields):
    return spec(op="activation", function=function, shape=[4, 37], dtype=dtype, **fields)


def add(dtype=U8, shape=(4, 37)):
    return spec(op="add", shape=shape if isinstance(shape, dict) else list(shape), dtype=dtype)


def pool(dtype=U8, function="avg", **fields):
    return spec(op="pool2d", function=function, shape=[1, 9, 8, 3], kernel=3, dtype=dtype, **fields)


def softmax(dtype=U8, **fields):
    return spec(op="softmax", shape=[4, 21], dtype=dtype, **fields)


def rnn(dtype):
    return spec(op="rnn", shape=[4, 128], units=16, dtype=dtype)


def scaled(output, fill):
    quantization = {
        "input": {"scale": 1, "offset": 3},
        "weights": {"scale": 1},
        "output": {"scale": output, "offset": -5},
    }
    return dense(S8, quantization=quantization, fill=fill)


PAD = spec(op="pad", shape=[5, 6], paddings=[[1, 2], [0, 3]], dtype=U8)
QUANTIZE = spec(op="quantize", shape=[4, 37], dtype={"input": "f32", "output": S8})
MIXED = {"input": U8, "weights": "qsymm8"}
PER_CHANNEL = {"input": S8, "weights": "qsymm8_per_channel"}
SMALL = {
    "input": {"uniform": [0, 6]},
    "weights": {"uniform": [-2, 2]},
    "bias": {"uniform": [-9, 9]},
}
LARGE = {"bias": {"uniform": [-20_000_000, 20_000_000]}}
QUANTIZED = [conv(), conv(S8, activation="relu"), dense(S8), add(), unary("leaky_relu", S8)]
CLAMPED = [conv(S8, activation="bounded_relu"), dense(), add(S8), unary("relu")]
BELOW_ZERO = {"quantization": {"output": {"scale": 0.08, "offset": -50}}}
WINDOWS = {"stride": [1, 2], "padding": [0, 2, 1, 0]}

# Each fault with how many readings it has, and the cases that show it.
PLANTS = {
    "pad_with_zero": (1, [conv(), conv(S8, stride=2), PAD]),
    "input_offset_dropped": (2, [*QUANTIZED, pool()]),
    "weight_offset_dropped": (1, [conv(), dense(S8)]),
    "output_offset_dropped": (1, [*QUANTIZED, QUANTIZE]),
    "first_batch_correction": (
        1,
        [
            spec(op="matmul", shape={"input": [3, 4, 9], "other": [3, 9, 5]}, dtype=t)
            for t in (U8, S8)
        ],
    ),
    "requantization_skipped": (1, [add(), unary("relu"), unary("leaky_relu", S8)]),
    "operand_scales_swapped": (1, [add(), add(S8)]),
    "first_channel_scale": (1, [conv(PER_CHANNEL), dense(PER_CHANNEL)]),
    "left_shift_lost": (1, [scaled(0.7, SMALL), scaled(0.3, SMALL)]),
    "tiny_multiplier_flushed": (1, [scaled(200_000, LARGE)]),
    "activation_dropped": (
        1,
        [
            conv(activation="relu"),
            dense(S8, activation="bounded_relu"),
            rnn("f16"),
            conv("f32", activation="relu"),
        ],
    ),
    "activation_bounds_unsigned": (
        1,
        [
            conv(S8, activation="relu", **BELOW_ZERO),
            dense(S8, activation="bounded_relu", **BELOW_ZERO),
        ],
    ),
    "narrow_before_clamp": (3, CLAMPED),
    "narrow_range_clamp": (1, [conv(S8), dense(S8), add(S8), QUANTIZE]),
    "signed_as_unsigned": (
        1,
        [conv(S8), dense(S8), add(S8), unary("relu", S8), pool(S8, "max"), softmax(S8)],
    ),
    "pair_saturation": (1, [conv(MIXED), dense(MIXED)]),
    "accumulator_wraps": (1, [conv(), dense(S8)]),
    "difference_narrowed": (2, [softmax(), softmax(S8)]),
    "float_to_int_overflow": (1, [QUANTIZE]),
    "bias_dropped": (1, [conv(), dense(S8), conv("f32"), rnn("f16")]),
    "bias_narrowed": (2, [conv(), dense(S8)]),
    "truncation": (3, [*QUANTIZED, pool(), softmax(), QUANTIZE, dense("bf16"), add("f16")]),
    "half_added_twice": (1, [*QUANTIZED, pool(), QUANTIZE]),
    "last_term_dropped": (
        3,
        [conv(), dense(S8), conv("f32"), rnn("f32"), rnn("f16"), softmax("f32")],
    ),
    "extra_lanes_summed": (3, [conv(), dense(S8), dense("f32")]),
    "load_not_advanced": (3, [add(), unary("relu", "f32"), unary("leaky_relu", S8)]),
    "strides_swapped": (1, [conv(**WINDOWS), conv("f32", **WINDOWS), pool(**WINDOWS)]),
    "dilation_ignored": (1, [conv(dilation=2), conv("f16", dilation=[1, 2])]),
    "padding_sides_swapped": (1, [conv(**WINDOWS), pool("f32", "max", **WINDOWS), PAD]),
    "average_divisor": (
        1,
        [
            pool(padding=1),
            pool("f32", padding=1, count_padding=True),
            pool(S8, stride=2, ceil_mode=True),
        ],
    ),
    "broadcast_ignored": (1, [add(t, {"input": [4, 37], "other": [4, 1]}) for t in (U8, "f32")]),
    "parameter_ignored": (
        1,
        [softmax(beta=2), softmax("f32", beta=0.5), unary("leaky_relu", a=0.4)],
    ),
    "f16_accumulation": (3, [dense("f32"), dense("f16"), rnn("f16"), conv("f16")]),
    "reduced_precision_operands": (3, [conv("f32"), dense("f32"), rnn("f32")]),
    "exp_overflow": (1, [softmax("f32"), unary("tanh", "f32"), unary("soft_relu", "f32")]),
    "stale_state": (1, [conv(), dense("f32"), dense(PER_CHANNEL)]),
    "output_unwritten": (2, [conv(), add("f32"), unary("relu", S8)]),
    "write_past_end": (1, [dense(), add("f32")]),
    **TRANSFORMER_PLANTS,
    **LOW_BIT_PLANTS,
    "narrow_before_clamp@tail": (3, CLAMPED),
    "truncation@tail": (2, QUANTIZED),
    "output_offset_dropped@tail": (1, QUANTIZED),
    "bias_dropped@tail": (1, [conv(), dense("f32")]),
}


def _storing(fault, reading, rounding):
    def run(case, inputs, buffers):
        result, buffer = Planted(rounding=rounding)(case, **inputs), buffers["output"]
        if fault == "write_past_end":
            buffer.memory[: result.size + 3] = np.resize(result, result.size + 3)
        else:
            body = result.shape[-1] // 16 * 16
            array = np.zeros_like(result) if reading else buffer.array
            array[..., :body] = result[..., :body]
            return array
        return buffer.array

    return live(run)


def diagnoses(plant, seeds):
    """The entries of the cases that fail with this fault planted, each from its one output."""
    fault, _, tail = plant.partition("@")
    readings, cases = PLANTS[plant]
    for turn, (case, reading, seed) in enumerate(product(cases, range(readings), seeds)):
        rounding = ROUNDINGS[turn % len(ROUNDINGS)]
        if fault in ("output_unwritten", "write_past_end"):
            run = _storing(fault, reading, rounding)
        else:
            run = planted(fault, reading, rounding, tail=16 * bool(tail), questions="none")
        if fault == "stale_state":
            run(case, seed + 1000)
        if (entry := run(case, seed)).status.is_failure:
            yield entry


def tally(plant, seeds):
    """How often the first cause is `right` or `wrong`, and how often there is `none`."""
    fault = plant.partition("@")[0]
    firsts = (entry.causes[0].fault if entry.causes else None for entry in diagnoses(plant, seeds))
    return Counter("right" if first == fault else "wrong" if first else "none" for first in firsts)
