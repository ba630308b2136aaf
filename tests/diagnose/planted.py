"""A Python target that shares no code with qvalidate, with a switch for each fault.

Where a fault's definition can be read in several ways, `reading` picks one.
"""

from dataclasses import dataclass, field

import numpy as np

from tests.diagnose.planted_low_bit import low_bit_dense
from tests.diagnose.planted_transformer import TransformerKernels

ROUNDINGS = ("even", "away", "float32", "fixed")


@dataclass
class Planted(TransformerKernels):
    fault: str = ""
    reading: int = 0
    rounding: str = "even"
    tail: int = 0  # the vector width, if the fault is confined to the tail
    cache: dict = field(default_factory=dict)

    def has(self, fault, *readings):
        return self.fault == fault and (not readings or self.reading in readings)

    def __call__(self, case, **inputs):
        result = getattr(self, case.op.name)(case, **inputs)
        if self.tail:
            sound = Planted(rounding=self.rounding)(case, **inputs)
            body = result.shape[-1] // self.tail * self.tail
            result[..., :body] = sound[..., :body]
        return result

    # Reading

    def stored(self, x):
        if self.has("signed_as_unsigned") and x.dtype == np.int8:
            x = x.view(np.uint8)
        return x.astype(np.int64 if x.dtype.kind in "iu" else np.float32)

    def zero(self, tensor):
        return 0 if self.has("input_offset_dropped") else tensor.offset

    def real(self, x, tensor):
        if self.has("load_not_advanced"):
            lanes = (16, 16, 8)[self.reading]
            rows = x.ravel() if self.reading == 1 else x
            x = rows[..., np.arange(rows.shape[-1]) % lanes].reshape(x.shape)
        x = self.stored(x)
        return x if tensor.scale is None else (x - self.zero(tensor)) * tensor.scale

    def windows(self, case, x, outside):
        """[n, h, w, kh, kw, c]"""
        p, (_, height, width, _) = case.params, case.tensors["output"].shape
        (kh, kw), (sh, sw), (dh, dw) = p["kernel"], p["stride"], p.get("dilation", (1, 1))
        top, bottom, left, right = p["padding"]
        if self.has("strides_swapped"):
            sh, sw = sw, sh
        if self.has("dilation_ignored"):
            dh = dw = 1
        if self.has("padding_sides_swapped"):
            top, left = bottom, right
        x = np.pad(x, [(0, 0), (top, 40), (left, 40), (0, 0)], constant_values=outside)
        ys = (np.arange(height) * sh)[:, None, None, None] + (np.arange(kh) * dh)[:, None]
        xs = (np.arange(width) * sw)[:, None, None] + np.arange(kw) * dw
        return x[:, ys, xs]

    # Writing

    def to_steps(self, v, offset):
        if self.has("truncation"):
            return [np.trunc(v), np.floor(v), np.trunc(v + offset) - offset][self.reading]
        if self.has("half_added_twice"):
            v = v + 0.5
        if self.rounding == "away":
            return np.sign(v) * np.floor(np.abs(v) + 0.5)
        if self.rounding == "fixed":  # to a sixteenth first, then half up
            return np.floor(np.floor(v * 16 + 0.5) / 16 + 0.5)
        return np.rint(v.astype(np.float32) if self.rounding == "float32" else v)

    def finish(self, case, real, activation=None):
        out = case.tensors["output"]
        low, high = -np.inf, np.inf
        if activation and not self.has("activation_dropped"):
            low, high = {"relu": (0, np.inf), "bounded_relu": (0, activation["a"])}[
                activation["function"]
            ]
        if out.scale is None:
            real = np.clip(real, low, high).astype(np.float32)
            if self.has("truncation"):
                real = cut(real, 16 if out.dtype.name == "bfloat16" else 13)
            return real.astype(out.dtype)
        encoding = case.tensors["input"] if self.has("requantization_skipped") else out
        scale, offset, limits = encoding.scale, encoding.offset, np.iinfo(out.dtype)
        v = self.to_steps(real / scale, offset).astype(np.float64)
        if self.has("float_to_int_overflow"):
            v = np.where(np.abs(v) < 2**31, v, -(2**31))
        v += 0 if self.has("output_offset_dropped") else offset
        low, high = np.rint(low / scale) + offset, np.rint(high / scale) + offset
        if self.has("activation_bounds_unsigned") and activation:
            low, high = np.clip([low, high], 0, 255)
        if self.has("narrow_before_clamp"):
            v = np.clip(v, low, high) if self.reading == 1 else v
            v = v.astype(np.int64).astype(out.dtype)
            if self.reading:
                return v
        floor = limits.min + self.has("narrow_range_clamp")
        return np.clip(np.clip(v, low, high), floor, limits.max).astype(out.dtype)

    # Sums

    def terms(self, rows):
        if self.has("last_term_dropped", 0):
            return rows[..., :-1]
        if self.has("extra_lanes_summed"):
            k = rows.shape[-1]
            extra = -k % (16, 16, 8)[self.reading]
            if self.reading == 1:
                return np.concatenate(
                    [rows, np.zeros_like(rows, shape=(*rows.shape[:-1], extra))], -1
                )
            memory = np.concatenate([rows.ravel(), np.full(extra, 77, rows.dtype)])
            return np.stack([memory[i : i + k + extra] for i in range(0, rows.size, k)])
        return rows

    def float_products(self, rows, weights):
        if self.has("reduced_precision_operands"):
            dropped = (13, 16, 13)[self.reading]
            rows, weights = (cut(v, dropped, nearest=self.reading == 2) for v in (rows, weights))
        products = self.terms(rows)[:, None] * self.terms(weights)
        if not self.has("f16_accumulation"):
            return products.sum(-1, dtype=np.float64)
        lanes = (1, 1, 4)[self.reading]
        products = products[..., ::-1] if self.reading == 1 else products
        partial = [
            np.cumsum(products[..., i::lanes].astype("f2"), -1, "f2")[..., -1] for i in range(lanes)
        ]
        return np.cumsum(partial, 0, "f2")[-1].astype(np.float32)

    def layer(self, case, rows, weights, bias, run):
        """rows [m, k] by weights [n, k], of which `run` terms lie side by side."""
        x, w = case.tensors["input"], case.tensors["weights"]
        if self.has("stale_state"):
            weights = self.cache.setdefault(case.id, weights)
        if self.has("bias_dropped"):
            bias = bias * 0
        if self.has("bias_narrowed"):
            bias = bias.astype((np.uint8, np.int8)[self.reading])
        if self.has("last_term_dropped", 2):
            kept = np.arange(rows.shape[-1]) % run != run - 1
            rows, weights = rows[:, kept], weights[:, kept]
        if x.scale is None:
            real = self.float_products(rows, weights.astype(np.float32)) + bias.astype(np.float32)
        else:
            rows, weights = self.terms(rows), self.terms(weights.astype(np.int64))
            w_zero = 0 if self.has("weight_offset_dropped") else w.offset
            acc = (rows - self.zero(x)) @ (weights - w_zero).T + bias
            if self.has("last_term_dropped", 1):
                acc -= np.outer(rows[:, -1], weights[:, -1])
            if self.has("pair_saturation"):
                products = (rows[:, None] * weights).reshape(*acc.shape, -1, run)
                pairs = np.add.reduceat(products, np.arange(0, run, 2), -1)
                acc += (pairs.clip(-32768, 32767) - pairs).sum((-1, -2))
            if self.has("accumulator_wraps"):
                acc = acc.astype(np.int16)
            real = (
                acc * self.multipliers(x, w, case.tensors["output"]) * case.tensors["output"].scale
            )
        real = real.reshape(case.tensors["output"].shape)
        return self.finish(case, real, case.params["activation"])

    def multipliers(self, x, w, out):
        m = x.scale * np.atleast_1d(w.scale) / out.scale
        if self.has("first_channel_scale"):
            return m[0]
        if self.has("left_shift_lost"):
            return np.where(m >= 1, np.frexp(m)[0], m)
        return m * (m >= 1e-5) if self.has("tiny_multiplier_flushed") else m

    # Operators

    def conv2d(self, case, input, weights, bias):
        zero = self.has("pad_with_zero") or self.has("input_offset_dropped", 1)
        cells = self.windows(case, self.stored(input), 0 if zero else case.tensors["input"].offset)
        rows, matrix = cells.reshape(-1, weights[0].size), weights.reshape(len(weights), -1)
        return self.layer(case, rows, matrix, bias, input.shape[-1])

    def fully_connected(self, case, input, weights, bias=None):
        if case.op.is_mixed(case.tensors):
            return low_bit_dense(case, input, self.has)
        return self.layer(case, self.stored(input), weights, bias, input.shape[-1])

    def matmul(self, case, input, other):
        a, b = case.tensors["input"], case.tensors["other"]
        x, y = input.astype(np.int64), other.astype(np.int64)
        correction = (x - a.offset) @ (y - b.offset) - x @ y
        correction = correction[0] if self.has("first_batch_correction") else correction
        return self.finish(case, (x @ y + correction) * (a.scale * b.scale))

    def rnn(self, case, input, weights, recurrent_weights, bias, hidden_state):
        x, w, r, b, h = map(self.stored, (input, weights, recurrent_weights, bias, hidden_state))
        if self.has("last_term_dropped", 1):
            x, w = x[:, :-1], w[:, :-1]
        if self.has("last_term_dropped", 2):
            h, r = h[:, :-1], r[:, :-1]
        total = self.float_products(x, w) + self.float_products(h, r)
        return self.finish(
            case, total + (0 if self.has("bias_dropped") else b), case.params["activation"]
        )

    def pool2d(self, case, input):
        x = self.real(input, case.tensors["input"]).astype(np.float64)
        cells = self.windows(case, x, np.nan)
        if case.params["function"] == "max":
            return self.finish(case, np.nanmax(cells, (3, 4)))
        if case.params["count_padding"] != self.has("average_divisor"):
            return self.finish(case, np.nan_to_num(cells).mean((3, 4)))
        return self.finish(case, np.nansum(cells, (3, 4)) / (cells == cells).sum((3, 4)))

    def softmax(self, case, input):
        x, step = self.stored(input), case.tensors["input"].scale or 1
        gain = np.float32(step * (1 if self.has("parameter_ignored") else case.params["beta"]))
        below = x if self.has("exp_overflow") else x - x.max(-1, keepdims=True)
        if self.has("difference_narrowed"):
            below = [below.astype(np.int8), below.clip(-128)][self.reading]
        powers = np.exp(below.astype(np.float32) * gain)
        return self.finish(case, powers / self.terms(powers).sum(-1, keepdims=True))

    def activation(self, case, input):
        x, function = self.real(input, case.tensors["input"]), case.params["function"]
        if function == "leaky_relu":
            slope = 0.1 if self.has("parameter_ignored") else case.params["a"]
            return self.finish(case, np.where(x < 0, slope * x, x))
        if function == "tanh":
            power = np.exp(2 * x)
            return self.finish(
                case, (power - 1) / (power + 1) if self.has("exp_overflow") else np.tanh(x)
            )
        if function == "soft_relu":
            return self.finish(
                case, np.log(1 + np.exp(x)) if self.has("exp_overflow") else np.logaddexp(0, x)
            )
        return self.finish(case, x, case.params)

    def add(self, case, input, other):
        a, b = case.tensors["input"], case.tensors["other"]
        if self.has("operand_scales_swapped"):
            a, b = b, a
        spread = np.resize if self.has("broadcast_ignored") else np.broadcast_to
        return self.finish(case, self.real(input, a) + self.real(spread(other, input.shape), b))

    def quantize(self, case, input):
        return self.finish(case, input.astype(np.float64))

    def pad(self, case, input):
        zero = 0 if self.has("pad_with_zero") else case.tensors["input"].offset
        widths = [
            w[::-1] if self.has("padding_sides_swapped") else w for w in case.params["paddings"]
        ]
        return np.pad(input, widths, constant_values=zero)


def cut(values, dropped, nearest=False):
    pattern = np.ascontiguousarray(values, np.float32).view(np.uint32) + (nearest << (dropped - 1))
    return (pattern >> dropped << dropped).view(np.float32)
