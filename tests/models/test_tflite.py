import numpy as np
import pytest

from qvalidate.records.errors import InputError
from tests.models.checks import assert_same_function, assert_survives_damage, imported
from tests.models.tflite_graphs import (
    INSTALLED,
    T,
    codes,
    constant,
    floats,
    int8,
    interpreter_of,
    ints,
    model,
    uint8,
)
from tests.support import needs, run_case, solved


@pytest.fixture(autouse=True)
def _litert():
    needs(INSTALLED, "ai-edge-litert")


def check(folder, op, *nodes):
    runtime = interpreter_of(path := model(folder, *nodes))
    runtime.allocate_tensors()

    def run(fed):
        for source, x in zip(runtime.get_input_details(), fed, strict=True):
            runtime.set_tensor(source["index"], x.reshape(source["shape"]))
        runtime.invoke()
        return [runtime.get_tensor(result["index"]) for result in runtime.get_output_details()]

    return assert_same_function(path, op, run)


X, Q = T(1, 7, 6, 4), int8(1, 7, 6, 4)
SCALES = np.linspace(0.001, 0.003, 8, dtype=np.float32)
BIAS = codes(8, dtype="int32", scale=SCALES * 0.05)
STEPS = {"strideH": 2, "strideW": 1}
CONV = ("CONV_2D", [Q, codes(8, 3, 2, 4, scale=SCALES), BIAS], [int8(1, 4, 6, 8)], "Conv2D", STEPS | {"fusedActivationFunction": 3})  # fmt: skip
GATES = [*(floats(5, 7) for _ in range(4)), *(floats(5, 5) for _ in range(4)), None, None, None]
GATES += [*(floats(5) for _ in range(4)), None, None, T(3, 5, state=True), T(3, 5, state=True)]
LAYERS = [
    ("conv2d", CONV),
    ("conv2d", ("CONV_2D", [uint8(1, 7, 6, 4), codes(8, 2, 2, 4, dtype="uint8", scale=0.002, offset=131), codes(8, dtype="int32", scale=1e-4)], [uint8(1, 3, 4, 8)], "Conv2D", STEPS | {"padding": 1, "dilationWFactor": 2})),
    ("depthwise_conv2d", ("DEPTHWISE_CONV_2D", [Q, codes(1, 3, 2, 8, scale=SCALES, axis=3), BIAS], [int8(1, 4, 6, 8)], "DepthwiseConv2D", STEPS | {"depthMultiplier": 2})),
    ("conv3d", ("CONV_3D", [T(1, 3, 4, 5, 2), floats(2, 3, 1, 2, 3)], [T(1, 3, 2, 5, 3)], "Conv3D", STEPS | {"strideD": 1})),
    ("transposed_conv2d", ("TRANSPOSE_CONV", [ints(1, 13, 6, 3), floats(3, 3, 4, 4), X, floats(3)], [T(1, 13, 6, 3)], "TransposeConv", STEPS)),
    ("transposed_conv2d", ("TRANSPOSE_CONV", [ints(1, 16, 7, 3), floats(3, 3, 2, 4), X], [T(1, 16, 7, 3)], "TransposeConv", STEPS | {"padding": 1})),
    ("fully_connected", ("FULLY_CONNECTED", [X, floats(5, 168), None], [T(1, 5)], "FullyConnected", {})),
    ("matmul", ("BATCH_MATMUL", [X, T(5, 4)], [T(1, 7, 6, 5)], "BatchMatMul", {"adjY": True})),
    ("rnn", ("RNN", [T(3, 7), floats(5, 7), floats(5, 5), floats(5), T(3, 5, state=True)], [T(3, 5)], "RNN", {"fusedActivationFunction": 4})),
    ("lstm_sequence", ("UNIDIRECTIONAL_SEQUENCE_LSTM", [T(3, 1, 7), *GATES], [T(3, 1, 5)], "UnidirectionalSequenceLSTM", {"fusedActivationFunction": 4})),
    ("pool2d", ("AVERAGE_POOL_2D", [Q], [int8(1, 4, 6, 4)], "Pool2D", STEPS | {"filterHeight": 3, "filterWidth": 2})),
    ("softmax", ("SOFTMAX", [int8(1, 1001, scale=0.1)], [int8(1, 1001, scale=1 / 256, offset=-128)], "Softmax", {"beta": 1})),
    ("activation", ("LEAKY_RELU", [X], [T(1, 7, 6, 4)], "LeakyRelu", {"alpha": 0.3})),
    ("activation", ("RELU_N1_TO_1", [Q], [int8(1, 7, 6, 4)])),
    ("add", ("ADD", [Q, int8(4)], [int8(1, 7, 6, 4, offset=-128)], "Add", {"fusedActivationFunction": 1})),
    ("squared_difference", ("SQUARED_DIFFERENCE", [X, floats()], [T(1, 7, 6, 4)])),
    ("select", ("SELECT", [T(5, dtype="bool"), T(5, 5), T(5, 5)], [T(5, 5)])),
    ("requantize", ("QUANTIZE", [uint8(40)], [int8(40)])),
    ("reduce_mean", ("MEAN", [X, ints(1, -2)], [T(1, 4)], "Reducer", {})),
    ("argmax", ("ARG_MAX", [X, ints(1)], [T(1, 6, 4, dtype="int64")], "ArgMax", {"outputType": 4})),
    ("pad", ("MIRROR_PAD", [T(4, 5), ints([1, 2], [0, 3])], [T(7, 8)], "MirrorPad", {"mode": 1})),
    ("pad", ("PADV2", [int8(4, 5), ints([1, 2], [0, 3]), codes(1, scale=0.05, offset=-9)], [int8(7, 8)])),
    ("concat", ("PACK", [T(4, 5), T(4, 5)], [T(4, 5, 2)], "Pack", {"valuesCount": 2, "axis": -1})),
    ("split", ("UNPACK", [T(4, 2, 5)], [T(4, 5), T(4, 5)], "Unpack", {"num": 2, "axis": 1})),
    ("split", ("SPLIT", [ints(2), X], [T(1, 7, 3, 4), T(1, 7, 3, 4)], "Split", {"numSplits": 2})),
    ("slice", ("SLICE", [T(6, 7), ints(1, 2), ints(-1, 4)], [T(5, 4)])),
    ("slice", ("STRIDED_SLICE", [X, ints(0, -1, 4), ints(0, 0, 0), ints(1, 1, -2)], [T(1, 3, 4)], "StridedSlice", {"endMask": 5, "shrinkAxisMask": 2})),
    ("slice", ("STRIDED_SLICE", [X, ints(0, 0, 1), ints(0, 0, 3), ints(1, 1, 1)], [T(1, 7, 6, 1, 2)], "StridedSlice", {"ellipsisMask": 1, "newAxisMask": 2})),
    ("reverse", ("REVERSE_V2", [X, ints(1)], [T(1, 7, 6, 4)])),
    ("gather", ("GATHER", [floats(9, 4), T(1, 6, dtype="int32")], [T(1, 6, 4)], "Gather", {})),
    ("space_to_batch", ("SPACE_TO_BATCH_ND", [X, ints(2, 3), ints([1, 0], [2, 1])], [T(6, 4, 3, 4)])),
    ("batch_to_space", ("BATCH_TO_SPACE_ND", [T(2, 5, 4), ints(2), ints([1, 0])], [T(1, 9, 4)])),
    ("resize", ("RESIZE_NEAREST_NEIGHBOR", [X, ints(9, 11)], [T(1, 9, 11, 4)], "ResizeNearestNeighbor", {"halfPixelCenters": True})),
    ("resize", ("RESIZE_BILINEAR", [X, ints(9, 11)], [T(1, 9, 11, 4)], "ResizeBilinear", {})),
]  # fmt: skip


@pytest.mark.parametrize(("op", "node"), LAYERS, ids=[node[0] for _, node in LAYERS])
def test_a_layer_computes_what_the_model_does(tmp_path, op, node):
    check(tmp_path, op, node)


def test_half_precision_weights_reach_their_layer(tmp_path):
    half, weights = constant(floats(5, 7).data.astype(np.float16)), T(5, 7)
    dense = ("FULLY_CONNECTED", [T(4, 7), weights], [T(4, 5)], "FullyConnected", {})
    check(tmp_path, "fully_connected", ("DEQUANTIZE", [half], [weights]), dense)


def test_inputs_are_narrowed_until_a_layer_does_not_saturate(tmp_path):
    inputs = [int8(4, 640, scale=0.4), codes(128, 640, scale=0.01)]
    dense = ("FULLY_CONNECTED", inputs, [int8(4, 128, scale=0.2)], "FullyConnected", {})
    _, (case,) = imported(model(tmp_path, dense))
    saturated = [
        np.isin(solved(variant)[1]["output"].expected, (-128, 127)).mean()
        for variant in (case, case._replace(fills={}))
    ]
    assert saturated[0] < 0.3 < 0.9 < saturated[1]


def test_every_difference_from_the_model_is_reported(tmp_path):
    rest = floats(5, 5), floats(5), T(3, 5, state=True)
    result, cases = imported(
        model(
            tmp_path,
            ("DIV", [X, X], [T(1, 7, 6, 4)], "Div", {"fusedActivationFunction": 3}),
            ("RNN", [T(3, 7), codes(5, 7, scale=0.01), *rest], [T(3, 5)], "RNN", {}),
            ("RELU", [Q], [int8(1, 7, 6, 4, scale=1000)]),
            ("SIGN", [X], [T(1, 7, 6, 4)]),
            ("TILE", [T(5), T(1, dtype="int32")], [T(10)]),
            ("NEG", [T(5, dtype="int64")], [T(5, dtype="int64")]),
            ("NEG", [T(5)], [T(6)]),
        )
    )
    names = ["div", "activation", "rnn", "activation"]
    assert [(c.op.name, run_case(c).status.value) for c in cases] == [(n, "passed") for n in names]
    remarks = [remark.text for remark in result.changed + result.skipped]
    parts = "bounded_relu", "dequantized", "allow_weak", "no such", "run time", "int64", "says [6]"
    assert all(part in remark for part, remark in zip(parts, remarks, strict=True)), remarks


def test_damage(tmp_path):
    assert_survives_damage(tmp_path, "m.tflite", model(tmp_path, CONV).read_bytes())


@pytest.mark.parametrize("name", ["m.tflite", "m.onnx", "m.txt"])
@pytest.mark.parametrize("content", [b"", b"version https://git-lfs.github.com/spec/v1\n"])
def test_a_foreign_file(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="is not a model"):
        imported(tmp_path / name)
