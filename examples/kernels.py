"""A Python target. Try it with: qvalidate run suites/pad.yaml --target examples/kernels.py"""

import numpy as np


def pad(case, input):
    paddings, mode = case.params["paddings"], case.params["mode"]
    if mode != "constant":
        return np.pad(input, paddings, mode)
    if case.params["value"] != 0:
        raise NotImplementedError("pads only with zero")
    return np.pad(input, paddings, constant_values=case.tensors["input"].offset)


def dequantize(case, input, out):
    """A function that takes `out` writes into a poisoned buffer between guard bytes."""
    tensor = case.tensors["input"]
    out[...] = (input.astype(np.float32) - tensor.offset) * np.float32(tensor.scale)
