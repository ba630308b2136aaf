"""Binds each operator's tensors and parameters to its kernel."""

from functools import partial

import numpy as np
import sound_convolution as convolution
import sound_elementwise as elementwise
import sound_image as image
import sound_matrix as matrix
import sound_movement as movement
import sound_rows as rows
from sound_common import convert, saturate

# These operators need channels last. The others work in either layout.
CHANNELS_LAST = {
    "conv2d", "depthwise_conv2d", "transposed_conv2d", "pool2d", "fully_connected", "resize",
    "instance_norm", "space_to_depth", "depth_to_space", "space_to_batch", "batch_to_space",
    "quantize", "dequantize", "requantize",
}  # fmt: skip


def moved(c):
    return convert(c["input"], c["output"])


def activation(c):
    function = c.params["function"], c.params["a"], c.params["b"]
    return elementwise.unary(lambda x: elementwise.activate(x, function), c["input"], c["output"])


def unary(name, c):
    return elementwise.unary(elementwise.UNARY[name], c["input"], c["output"])


def binary(name, c):
    wrap = c.params.get("overflow") == "wrap"
    return elementwise.binary(name, c["input"], c["other"], c["output"], wrap)


def compare(name, c):
    return elementwise.compare(name, c["input"], c["other"])


def cast(c):
    wrap, nearest = c.params["overflow"] == "wrap", c.params["nearest"]
    return elementwise.cast(c["input"], c["output"], wrap, nearest)


def convolve(kernel, parameter, c):
    x, w = c["input"], c["weights"]
    return kernel(x, w, c.bias(), c.window(), c.params[parameter], c.activation(), c["output"])


def pool2d(c):
    function, count_padding = c.params["function"], c.params["count_padding"]
    return convolution.pool(c["input"], c.window(), function, count_padding, c["output"])


def fully_connected(c):
    return matrix.fully_connected(c["input"], c["weights"], c.bias(), c.activation(), c["output"])


def matmul(c):
    flags = c.params["transpose_input"], c.params["transpose_other"]
    return matrix.matmul(c["input"], c["other"], *flags, c["output"])


def cell_inputs(c):
    return c["input"], c["weights"], c["recurrent_weights"], c.bias(), c["hidden_state"]


def lstm(c):
    hidden, cell = matrix.lstm(*cell_inputs(c), c["cell_state"], c["output"], c["cell_output"])
    return {"output": hidden, "cell_output": cell}


def attention(c):
    scale, causal = c.params["scale"], c.params["causal"]
    return matrix.attention(c["input"], c["key"], c["value"], scale, causal, c["output"])


def softmax(c):
    return rows.softmax(c["input"], c.axis(), c.params["beta"], c.params["log"], c["output"])


def batch_norm(c):
    statistics = [c.coefficient(n, (c.axis(),)) for n in ("mean", "variance", "gamma", "beta")]
    return rows.batch_norm(
        c["input"], *statistics, c.params["epsilon"], c.activation(), c["output"]
    )


def layer_norm(c):
    gamma, beta = c.coefficient("gamma", c.axes()), c.coefficient("beta", c.axes())
    return rows.standardize(c["input"], c.axes(), gamma, beta, c.params["epsilon"], c["output"])


def instance_norm(c):
    spatial = tuple(range(1, len(c["input"].shape) - 1))
    epsilon = c.params["epsilon"]
    return rows.standardize(c["input"], spatial, c["gamma"], c["beta"], epsilon, c["output"])


def rms_norm(c):
    gain = c.coefficient("gamma", c.axes())
    return rows.rms_norm(c["input"], c.axes(), gain, c.params["epsilon"], c["output"])


def pad(c):
    paddings, mode, value = c.params["paddings"], c.params["mode"], c.params["value"]
    return movement.pad(c["input"], paddings, mode, value, c["output"])


def concat(c):
    names = ["input", *(f"input_{i}" for i in range(1, len(c.arrays)))]
    return movement.concat([c[name] for name in names], c.axis(), c["output"])


def split(c):
    names = [f"output_{i}" for i in range(len(c.params["sizes"]))]
    pieces = movement.split(c["input"], c.axis(), c.params["sizes"], [c[n] for n in names])
    return dict(zip(names, pieces, strict=True))


def strided_slice(c):
    return movement.strided_slice(moved(c), c.params["begin"], c.params["end"], c.params["strides"])


def space_to_batch(c):
    zero = c["output"].offset
    return movement.space_to_batch(moved(c), c.params["block"], c.params["padding"], zero)


def rank_filter(name, c):
    return image.rank_filter(name, c["input"].data, c.params["kernel"], c.border())


def sobel(c):
    dx, dy = image.sobel(c["input"].data, c.params["kernel"][0], c.border())
    gradients = {"gradient_x": dx, "gradient_y": dy}
    return {name: saturate(values, c[name].dtype) for name, values in gradients.items()}


def named_levels(levels):
    return {f"level_{i}": level for i, level in enumerate(levels)}


def gaussian_pyramid(c):
    return named_levels(image.gaussian_pyramid(c["input"].data, c.params["levels"], c.border()))


def laplacian_pyramid(c):
    details, lowres = image.laplacian_pyramid(c["input"].data, c.params["levels"], c.border())
    return {**named_levels(details), "lowres": lowres}


def laplacian_reconstruct(c):
    names = ["input", *(f"level_{i}" for i in range(1, c.params["levels"]))]
    return image.laplacian_reconstruct([c[name].data for name in names], c["lowres"].data)


BINDINGS = {
    **{name: partial(unary, name) for name in elementwise.UNARY},
    **{name: partial(binary, name) for name in elementwise.BINARY},
    **{name: partial(compare, name) for name in elementwise.COMPARISONS},
    **{name: partial(rank_filter, name) for name in ("median", "erode", "dilate")},
    "activation": activation,
    "cast": cast,
    "prelu": lambda c: elementwise.prelu(c["input"], c["alpha"], c["output"]),
    "select": lambda c: elementwise.select(c["condition"], c["input"], c["other"], c["output"]),
    "quantize": lambda c: elementwise.quantize(c["input"], c["output"]),
    "dequantize": lambda c: elementwise.dequantize(c["input"], c["output"]),
    "requantize": lambda c: elementwise.requantize(c["input"], c["output"]),
    "conv2d": partial(convolve, convolution.convolve, "groups"),
    "conv3d": partial(convolve, convolution.convolve, "groups"),
    "depthwise_conv2d": partial(convolve, convolution.depthwise, "multiplier"),
    "transposed_conv2d": partial(convolve, convolution.transposed, "groups"),
    "pool2d": pool2d,
    "fully_connected": fully_connected,
    "matmul": matmul,
    "rnn": lambda c: matrix.rnn(*cell_inputs(c), c.activation(), c["output"]),
    "lstm": lstm,
    "attention": attention,
    "softmax": softmax,
    "batch_norm": batch_norm,
    "layer_norm": layer_norm,
    "instance_norm": instance_norm,
    "rms_norm": rms_norm,
    "l2_norm": lambda c: rows.l2_norm(c["input"], c.axis(), c.params["epsilon"], c["output"]),
    "reduce_sum": lambda c: rows.reduce_sum(c["input"], c.axes(), c["output"]),
    "reduce_mean": lambda c: rows.reduce_sum(c["input"], c.axes(), c["output"], mean=True),
    "reduce_prod": lambda c: rows.reduce_prod(c["input"], c.axes(), c["output"]),
    "reduce_max": lambda c: rows.reduce_extreme(c["input"], c.axes(), np.maximum, c["output"]),
    "reduce_min": lambda c: rows.reduce_extreme(c["input"], c.axes(), np.minimum, c["output"]),
    "argmax": lambda c: rows.arg_extreme(c["input"], c.axis(), True, c["output"]),
    "argmin": lambda c: rows.arg_extreme(c["input"], c.axis(), False, c["output"]),
    "pad": pad,
    "concat": concat,
    "split": split,
    "slice": strided_slice,
    "reshape": moved,
    "gather": lambda c: movement.gather(moved(c), c["indices"].data, c.axis()),
    "transpose": lambda c: movement.transpose(moved(c), c.params["perm"]),
    "reverse": lambda c: movement.reverse(moved(c), c.axes()),
    "tile": lambda c: movement.tile(moved(c), c.params["multiples"]),
    "channel_shuffle": lambda c: movement.channel_shuffle(moved(c), c.params["groups"], c.axis()),
    "space_to_depth": lambda c: movement.space_to_depth(
        moved(c), c.params["block"], c.params["mode"]
    ),
    "depth_to_space": lambda c: movement.depth_to_space(
        moved(c), c.params["block"], c.params["mode"]
    ),
    "space_to_batch": space_to_batch,
    "batch_to_space": lambda c: movement.batch_to_space(
        moved(c), c.params["block"], c.params["crops"]
    ),
    "resize": lambda c: image.resize(
        c["input"], c.params["mode"], c.params["coordinates"], c["output"]
    ),
    "box": lambda c: image.box(c["input"].data, c.params["kernel"], c.border()),
    "gaussian5x5": lambda c: image.blur(c["input"].data, c.border()),
    "sobel": sobel,
    "gaussian_pyramid": gaussian_pyramid,
    "laplacian_pyramid": laplacian_pyramid,
    "laplacian_reconstruct": laplacian_reconstruct,
}
