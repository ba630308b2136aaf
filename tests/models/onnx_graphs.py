"""Small ONNX models, written as text."""

from importlib.util import find_spec

import numpy as np

INSTALLED = find_spec("onnx") and find_spec("onnxruntime")
if INSTALLED:
    import onnx
    import onnxruntime

RANDOM = np.random.default_rng(0)
f32, u8, s8 = np.float32, np.uint8, np.int8


def floats(*shape, low=-1):
    return RANDOM.uniform(low, 1, shape).astype(f32)


def codes(*shape, dtype=s8):
    return RANDOM.integers(-127, 128, shape).astype(dtype)


def model(folder, inputs, body, opset=21, outputs="y", **constants):
    header = f'<ir_version: 10, opset_import: ["": {opset}, "com.microsoft": 1, "mine": 1]>'
    proto = onnx.parser.parse_model(f"{header} m ({inputs}) => ({outputs}) {{ {body} }}")
    arrays = ((np.asarray(value), name) for name, value in constants.items())
    proto.graph.initializer.extend(onnx.numpy_helper.from_array(*pair) for pair in arrays)
    onnx.save(proto, folder / "m.onnx")
    return folder / "m.onnx"


def session_of(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # Fused, its uint8 × int8 kernels may saturate.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options)
