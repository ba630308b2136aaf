import numpy as np
import pytest

from qvalidate.numerics.quantization import Quantization
from qvalidate.records.errors import InputError
from tests.models.checks import assert_same_function, assert_survives_damage, imported
from tests.models.onnx_graphs import INSTALLED, codes, f32, floats, model, s8, session_of, u8
from tests.support import needs

if INSTALLED:
    import onnx

IMAGE = "float[1,4,7,6] x"


@pytest.fixture(autouse=True)
def _onnx():
    needs(INSTALLED, "onnx and onnxruntime")


def check(folder, op, inputs, body, channels=False, **rest):
    """`channels`: whether the import moves them to the end."""
    session = session_of(path := model(folder, inputs, body, **rest))

    def run(fed):
        fed = [np.moveaxis(x, -1, 1) for x in fed] if channels else fed
        sources = zip(session.get_inputs(), fed, strict=True)
        results = session.run(None, {source.name: x.reshape(source.shape) for source, x in sources})
        return [np.moveaxis(y, 1, -1) for y in results] if channels else results

    return assert_same_function(path, op, run)


STATISTICS = {"g": floats(4), "b": floats(4), "m": floats(4), "v": floats(4, low=0.1)}
SPATIAL = [
    ("conv2d", IMAGE, "Conv<pads=[1,0,2,1], strides=[2,1], group=2>(x, w, b)", {"w": floats(6, 2, 3, 2), "b": floats(6)}),
    ("conv2d", IMAGE, 'Conv<auto_pad="SAME_LOWER">(x, w)', {"w": floats(3, 4, 2, 4)}),
    ("conv2d", "float[1,4,19] x", "Conv<pads=[2,1], dilations=[2]>(x, w)", {"w": floats(3, 4, 3)}),
    ("conv3d", "float[1,2,4,5,6] x", "Conv<pads=[1,0,0,0,1,2]>(x, w)", {"w": floats(3, 2, 2, 3, 1)}),
    ("depthwise_conv2d", IMAGE, "Conv<group=4>(x, w)", {"w": floats(8, 1, 3, 2)}),
    ("transposed_conv2d", IMAGE, "ConvTranspose<group=2, strides=[2,3], pads=[1,0,0,1], output_padding=[1,0]>(x, w)", {"w": floats(4, 3, 3, 2)}),
    ("transposed_conv2d", IMAGE, 'ConvTranspose<strides=[2,2], auto_pad="SAME_UPPER">(x, w)', {"w": floats(4, 3, 3, 5)}),
    ("pool2d", IMAGE, "MaxPool<kernel_shape=[2,3], strides=[2,2], ceil_mode=1>(x)", {}),
    ("pool2d", IMAGE, "AveragePool<kernel_shape=[3,2], pads=[1,0,1,1], count_include_pad=1>(x)", {}),
    ("pool2d", "float[2,4,9] x", "GlobalAveragePool(x)", {}),
    ("batch_norm", IMAGE, "BatchNormalization<epsilon=0.1>(x, g, b, m, v)", STATISTICS),
    ("batch_norm", "float[5,4] x", "BatchNormalization(x, g, b, m, v)", STATISTICS),
    ("instance_norm", IMAGE, "InstanceNormalization(x, g, b)", STATISTICS),
    ("depth_to_space", "float[1,8,2,3] x", 'DepthToSpace<blocksize=2, mode="CRD">(x)', {}),
    ("space_to_depth", "float[1,3,4,6] x", "SpaceToDepth<blocksize=2>(x)", {}),
    ("resize", IMAGE, "Resize(x, , s)", {"s": f32([1, 1, 2, 3])}),
    ("resize", IMAGE, 'Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, , , s)', {"s": [1, 4, 9, 5]}),
]  # fmt: skip
OTHERS = [
    ("fully_connected", "float[3,7] x", "Gemm<transB=1>(x, w, b)", {"w": floats(7, 7), "b": floats(1, 7)}),
    ("fully_connected", "float[2,3,7] x", "MatMul(x, w)", {"w": floats(7, 7)}),
    ("matmul", "float[2,3,7] x, float[7] z", "MatMul(x, z)", {}),
    ("matmul", "int8[3,7] x", "MatMulInteger(x, w, a, b)", {"w": codes(7, 6), "a": s8(9), "b": s8(0)}),
    ("attention", "float[1,2,5,4] x, float[1,2,5,4] k, float[1,2,5,4] v", "Attention<is_causal=1>(x, k, v)", {"opset": 23}),
    ("activation", IMAGE, "Clip(x, a, b)", {"a": f32(-0.3), "b": f32(0.5)}),
    ("activation", IMAGE, "Clip<min=0.0, max=6.0>(x)", {"opset": 10}),
    *(("activation", IMAGE, f"{kind}(x)", {}) for kind in ("LeakyRelu", "Elu", "Tanh", "Gelu", "HardSwish")),
    ("sub", IMAGE, "Sub(c, x)", {"c": floats(4, 1, 1)}),
    ("add", "uint8[40] x", "Add(x, c)", {"c": u8(200)}),
    ("pow", IMAGE, "Pow(x, c)", {"c": 2}),
    ("less_equal", IMAGE, "LessOrEqual(x, c)", {"c": f32(0.1)}),
    ("prelu", IMAGE, "PRelu(x, c)", {"c": floats(4, 1, 1)}),
    ("select", "bool[7,1] c, float[7,6] x", "Where(c, x, z)", {"z": f32(3)}),
    ("softmax", IMAGE, "Softmax(x)", {"opset": 11}),
    ("softmax", IMAGE, "LogSoftmax<axis=1>(x)", {}),
    ("layer_norm", IMAGE, "LayerNormalization<axis=2>(x, g)", {"g": floats(7, 6)}),
    ("rms_norm", IMAGE, "RMSNormalization(x, g)", {"g": floats(6), "opset": 23}),
    ("l2_norm", IMAGE, "LpNormalization<axis=1>(x)", {}),
    ("reduce_mean", IMAGE, "ReduceMean<axes=[2,3]>(x)", {"opset": 13}),
    ("reduce_max", IMAGE, "ReduceMax<keepdims=0>(x)", {}),
    ("argmin", IMAGE, "ArgMin<axis=2>(x)", {}),
    ("pad", IMAGE, "Pad(x, p, c, a)", {"p": [1, 2, 0, 3], "c": f32(0.5), "a": [-1, 1]}),
    ("slice", IMAGE, "Slice(x, b, e, a, s)", {"b": [-1, 1], "e": [-99, 99], "a": [3, 1], "s": [-2, 1]}),
    ("split", IMAGE, "Split<axis=2>(x, s)", {"s": [3, 4], "outputs": "y, z"}),
    ("concat", f"{IMAGE}, float[1,4,7,2] z", "Concat<axis=-1>(x, z)", {}),
    ("transpose", IMAGE, "Transpose<perm=[0,2,3,1]>(x)", {}),
    ("reshape", IMAGE, "Flatten(x)", {}),
    ("tile", IMAGE, "Tile(x, m)", {"m": [2, 1, 1, 2]}),
    ("gather", IMAGE, "Gather<axis=2>(x, i)", {"i": -2}),
    ("cast", IMAGE, "Cast<to=10>(x)", {}),
]  # fmt: skip


@pytest.mark.parametrize("row", SPATIAL + OTHERS, ids=lambda row: row[2])
def test_a_float_layer_computes_what_the_model_does(tmp_path, row):
    op, inputs, node, rest = row
    channels = any(row is spatial for spatial in SPATIAL)
    check(tmp_path, op, inputs, f"{rest.get('outputs', 'y')} = {node}", channels, **rest)


@pytest.mark.parametrize(("op", "gates", "states"), [("rnn", 1, "h"), ("lstm_sequence", 4, "hc")])
def test_a_recurrent_layer(tmp_path, op, gates, states):
    inputs = ", ".join(["float[1,3,7] x", *(f"float[1,3,6] {state}" for state in states)])
    body = f"y = {op.split('_')[0].upper()}<hidden_size=6>(x, w, r, b, , {', '.join(states)})"
    weights = {"w": floats(1, 6 * gates, 7), "r": floats(1, 6 * gates, 6)}
    check(tmp_path, op, inputs, body, b=floats(1, 12 * gates), **weights)


ENCODINGS = {"xs": f32(0.05), "xz": s8(-9), "ys": f32(0.04), "yz": s8(-20), "os": f32(0.03)}
CONV = ENCODINGS | {"w": codes(5, 4, 3, 2), "ws": floats(5, low=0.3) / 500, "wz": s8([0] * 5)}
CONV |= {"b": codes(5, dtype=np.int32) * 99, "bs": CONV["xs"] * CONV["ws"]}
DENSE = CONV | {"w": codes(24, 5)}
CODES = "int8[1,4,7,6] x"
IN, OUT = "a = DequantizeLinear(x, xs, xz)", "y = QuantizeLinear(c, ys, yz)"
QDQ_CONV = f"{IN} v = DequantizeLinear<axis=0>(w, ws, wz) d = DequantizeLinear<axis=0>(b, bs) e = Conv(a, v, d) c = Relu(e) {OUT}"
QUANTIZED = [
    ("conv2d", CODES, "y = QLinearConv(x, xs, xz, w, ws, wz, ys, yz, b)", CONV),
    ("conv2d", CODES, QDQ_CONV, CONV),
    ("depthwise_conv2d", "int8[1,5,7,6] x", "y = QLinearConv<group=5>(x, xs, xz, w, ws, wz, ys, yz)", CONV | {"w": codes(5, 1, 3, 3)}),
    ("conv2d", CODES, f"{IN} q = QuantizeLinear<axis=0>(f, ws, wz) v = DequantizeLinear<axis=0>(q, ws, wz) c = Conv(a, v, b) {OUT}", CONV | {"f": floats(5, 4, 2, 2) / 9, "b": floats(5), "opset": 13}),
    ("fully_connected", "int8[9,24] x", "y = QLinearMatMul(x, xs, xz, w, ws, wz, ys, yz)", DENSE),
    ("fully_connected", "int8[9,24] x", "y = com.microsoft.QGemm(x, xs, xz, w, ws, wz, b, ys, yz)", DENSE),
    ("fully_connected", "int8[9,24] x", f"{IN} v = DequantizeLinear<axis=0>(w, ws, wz) t = Transpose(v) c = MatMul(a, t) {OUT}", CONV | {"w": codes(5, 24)}),
    ("fully_connected", "float[9,24] x", "v = DequantizeLinear(w, ws, wz) y = MatMul(x, v)", DENSE),
    ("add", f"{CODES}, int8[6] z", "y = com.microsoft.QLinearAdd(x, xs, xz, z, os, yz, ys, yz)", ENCODINGS),
    ("concat", f"{CODES}, int8[1,4,7,1] z", "y = com.microsoft.QLinearConcat<axis=3>(ys, yz, x, xs, xz, z, os, yz)", ENCODINGS),
    ("pool2d", CODES, "y = com.microsoft.QLinearGlobalAveragePool<channels_last=0>(x, xs, xz, ys, yz)", ENCODINGS),
    ("activation", CODES, f"{IN} c = Clip(a, , os) {OUT}", ENCODINGS),
    ("requantize", CODES, f"{IN} y = QuantizeLinear(a, ys, yz)", ENCODINGS),
    ("dequantize", CODES, "y = DequantizeLinear(x, xs, xz)", ENCODINGS),
    ("quantize", IMAGE, "y = QuantizeLinear(x, os)", ENCODINGS),
]  # fmt: skip


@pytest.mark.parametrize(("op", "inputs", "body", "constants"), QUANTIZED)
def test_a_quantized_layer_computes_what_the_model_does(tmp_path, op, inputs, body, constants):
    check(tmp_path, op, inputs, body, op.endswith("2d"), **constants)


def test_codes_keep_their_quantization_between_qlinear_nodes(tmp_path):
    body = """
        q = QuantizeLinear(x, xs, xz)  t = Transpose<perm=[0,1,3,2]>(q)
        y = MaxPool<kernel_shape=[2,2]>(t)
    """
    _, cases = imported(model(tmp_path, IMAGE, body, **ENCODINGS))
    assert [case.op.name for case in cases] == ["quantize", "transpose", "pool2d"]
    assert cases[-1].tensors["output"].quantization == Quantization(float(f32(0.05)), -9)


def test_shapes_follow_open_axes_through_the_graph(cli):
    body = """
        s = Shape<end=2>(x)  none = Slice(s, one, one)  t = Concat<axis=0>(s, none, heads)  a = Reshape(x, t)
        b = Relu(a)  c = Relu(b)  d = Tan(c)  y = Softmax(d)
    """
    model(cli.folder, "float[batch,tokens,8] x", body, heads=[2, -1], one=[1])
    outcome = cli("import", "m.onnx", "--out", "out", "--dim", "tokens=5")
    assert "Tan (layer 6): qvalidate has no such operator" in outcome.out
    assert "batch=1, tokens=5" in outcome.out
    assert "Imported 4 of 5 layers as 3 tests" in outcome.out
    assert "shape: [1, 5, 2, 4]" in (cli.folder / "out/m.yaml").read_text()
    assert "3 passed" in cli("run", "out", "--jobs", 1).out

    before = (cli.folder / "out/m.yaml").read_text()
    outcome = cli("import", "m.onnx", "--out", "out")
    assert (outcome.code, "exists and differs" in outcome.err) == (2, True)
    assert (cli.folder / "out/m.yaml").read_text() == before
    with pytest.raises(InputError, match="did you mean 'tokens'"):
        imported(cli.folder / "m.onnx", token=5)


@pytest.mark.parametrize("location", ["w.bin", "../w.bin", "link", "absolute", "absent"])
def test_external_data_is_read_only_from_the_models_folder(tmp_path, location):
    (folder := tmp_path / "model").mkdir()
    weights = floats(7, 5)
    for place in (folder, tmp_path):
        weights.tofile(place / "w.bin")
    (folder / "link").symlink_to(tmp_path / "w.bin")
    proto = onnx.load(path := model(folder, "float[3,7] x", "y = MatMul(x, w)", w=weights))
    stated = str(tmp_path / "w.bin") if location == "absolute" else location
    onnx.external_data_helper.set_external_data(proto.graph.initializer[0], stated)
    proto.graph.initializer[0].ClearField("raw_data")
    path.write_bytes(proto.SerializeToString())
    if location == "w.bin":
        assert np.array_equal(np.load(imported(path)[1][0].data)["weights"], weights.T)
    else:
        with pytest.raises(InputError, match="missing" if location == "absent" else "outside"):
            imported(path)


def test_damage(tmp_path):
    content = model(tmp_path, CODES, QDQ_CONV, **CONV).read_bytes()
    assert_survives_damage(tmp_path, "m.onnx", content)
