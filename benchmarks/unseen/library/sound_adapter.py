"""Turns a test case into the tensors and parameters that the kernels take."""

from dataclasses import dataclass, replace

import numpy as np
from sound_common import Tensor

TO_NHWC = (0, 2, 3, 1)
TO_NCHW = (0, 3, 1, 2)


@dataclass
class Window:
    """The geometry of a sliding window, with one item for each spatial axis."""

    kernel: tuple
    stride: tuple
    dilation: tuple
    before: tuple
    after: tuple


class Call:
    """One operator call. With `channels_last`, NCHW tensors are transposed at the edge."""

    def __init__(self, case, arrays, channels_last=False):
        if case.rounding is not None:
            raise NotImplementedError("bit-exact rounding rules are not supported")
        self.case = case
        self.arrays = arrays
        self.params = case.params
        self.transposed = channels_last and case.layout == "nchw"

    def __getitem__(self, name):
        if name not in self.case.tensors:
            return None
        spec = self.case.tensors[name]
        data, shape = self.arrays.get(name), tuple(spec.shape)
        if self.transposed and len(shape) == 4:
            shape = tuple(shape[i] for i in TO_NHWC)
            data = None if data is None else data.transpose(TO_NHWC)
        scale = None if spec.scale is None else np.asarray(spec.scale, np.float64)
        return Tensor(data, shape, np.dtype(spec.dtype), scale, int(spec.offset))

    def finish(self, result, name="output"):
        result = np.asarray(result).reshape(self[name].shape)
        if self.transposed and result.ndim == 4:
            result = result.transpose(TO_NCHW)
        return np.array(result, order="C")

    def finish_all(self, results):
        return {name: self.finish(result, name) for name, result in results.items()}

    def axis(self):
        return self.params["axis"] % len(self["input"].shape)

    def axes(self):
        rank = len(self["input"].shape)
        return tuple(axis % rank for axis in self.params["axes"])

    def bias(self):
        return None if self.arrays.get("bias") is None else self["bias"].data

    def activation(self):
        fused = self.params["activation"]
        if fused is None:
            return None
        return fused["function"], fused["a"], fused["b"]

    def window(self):
        kernel = tuple(self.params["kernel"])
        stride = tuple(self.params["stride"])
        dilation = tuple(self.params.get("dilation", (1,) * len(kernel)))
        padding = tuple(self.params["padding"])
        return Window(kernel, stride, dilation, padding[0::2], padding[1::2])

    def border(self):
        mode = "constant" if self.params["border"] == "constant" else "edge"
        return mode, self.params["border_value"]

    def coefficient(self, name, axes):
        """A coefficient that runs along `axes` of the input, shaped to broadcast."""
        tensor, shape = self[name], self["input"].shape
        data = tensor.data
        if data.ndim == 4 and self.case.layout == "nchw" and len(shape) == 4:
            return tensor
        data = data.reshape([shape[axis] for axis in axes]).transpose(np.argsort(axes))
        data = data.reshape([size if i in axes else 1 for i, size in enumerate(shape)])
        return replace(tensor, data=data, shape=data.shape)
