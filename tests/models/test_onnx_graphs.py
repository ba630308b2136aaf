"""Whole ONNX graphs. Layer by layer, they must compute what ONNX Runtime does in one go."""

import ml_dtypes
import numpy as np
import pytest

from tests.models.checks import assert_close, imported, traced
from tests.models.onnx_graphs import (
    INSTALLED,
    RANDOM,
    codes,
    f32,
    floats,
    model,
    s8,
    session_of,
    u8,
)
from tests.support import needs, run_case


@pytest.fixture(autouse=True)
def _onnx():
    needs(INSTALLED, "onnx and onnxruntime")


def follow(folder, inputs, body, steps=0, share=1e-4, target="builtin", **rest):
    """`inputs` maps names to arrays. Every axis is left open."""
    words = {"float32": "float"}
    stated = ", ".join(
        f"{words.get(x.dtype.name, x.dtype.name)}[{','.join('?' * x.ndim)}] {name}"
        for name, x in inputs.items()
    )
    path = model(folder, stated, body, **rest)
    result = traced(path, inputs.values(), target=target)
    assert_close(result.outputs, session_of(path).run(None, inputs), steps, share)
    assert not [entry.message for entry in result.entries if entry.status.is_failure]
    return result


def packed(*shape):
    return RANDOM.integers(0, 256, shape).astype(u8)


def scales(*shape):
    return floats(*shape, low=0.3) / 50


MS = "com.microsoft."
X = {"x": floats(2, 3, 48)}
NBITS = (
    f"y = {MS}MatMulNBits<K=48, N=5, block_size=32, bits={{}}, accuracy_level={{}}>(x, w, s{{}})"
)
DYNAMIC = "q, qs, qz = DynamicQuantizeLinear(x)  u = Mul(qs, s)  i = {}(q, w, qz, z)  f = Cast<to=1>(i)  y = Mul(f, u)"
# Of 7 bits, or the runtime's own products would saturate on x86 without VNNI.
BYTES = {"w": codes(48, 5) // 2, "s": scales(5), "z": s8([0] * 5)}
LOW_BIT = [
    ("qasymm4", X, NBITS.format(4, 0, ""), {"w": packed(5, 2, 16), "s": scales(10)}),
    ("qasymm4", X, NBITS.format(4, 4, ", z, , b"), {"w": packed(5, 2, 16), "s": scales(5, 2), "z": packed(5, 1), "b": floats(5)}),
    ("qasymm4", X, NBITS.format(4, 0, ", z"), {"w": packed(5, 2, 16), "s": scales(10), "z": 8 + floats(10)}),
    ("qasymm2", X, NBITS.format(2, 0, ", z"), {"w": packed(5, 2, 8), "s": scales(10), "z": packed(5)}),
    ("qasymm8", X, NBITS.format(8, 0, ""), {"w": packed(5, 2, 32), "s": scales(10)}),
    ("nf4", {"x": floats(3, 128)}, f"y = {MS}MatMulBnb4<K=128, N=5, block_size=64, quant_type=1>(x, w, s)", {"w": packed(320), "s": scales(10)}),
    ("qasymm4", X, "v = DequantizeLinear<axis=0, block_size=32>(w, s, z)  y = MatMul(x, v)", {"w": (packed(48, 6) % 16).astype(ml_dtypes.uint4), "s": scales(2, 6), "z": (packed(2, 6) % 16).astype(ml_dtypes.uint4)}),
    ("qsymm4", X, "v = DequantizeLinear<axis=1, block_size=16>(w, s)  t = Transpose(v)  y = MatMul(x, t)", {"w": (codes(6, 48) // 16).astype(ml_dtypes.int4), "s": scales(6, 3)}),
    ("f8_e4m3", X, "v = DequantizeLinear(w, s)  y = MatMul(x, v)", {"w": floats(48, 5).astype(ml_dtypes.float8_e4m3fn), "s": f32(0.5)}),
    ("qsymm8_per_channel", X, DYNAMIC.format("MatMulInteger"), BYTES),
    ("qasymm8", X, DYNAMIC.format("MatMulInteger"), {"w": packed(48, 5), "s": scales(5), "z": packed(5)}),
    ("qasymm8", {"x": floats(1, 4, 7, 6)}, DYNAMIC.format("ConvInteger<pads=[1,0,1,0]>"), {"w": packed(5, 4, 3, 2), "s": f32(0.01), "z": u8(120)}),
    ("qsymm8_per_channel", X, f"y = {MS}DynamicQuantizeMatMul(x, w, s, z)", BYTES),
    ("qsymm8_per_channel", X, f"q, qs, qz = DynamicQuantizeLinear(x)  y = {MS}MatMulIntegerToFloat(q, w, qs, s, qz, z)", BYTES),
]  # fmt: skip


@pytest.mark.parametrize(("dtype", "inputs", "body", "constants"), LOW_BIT)
def test_a_low_bit_product_is_one_layer_with_its_own_weights(
    tmp_path, dtype, inputs, body, constants
):
    (entry,) = follow(tmp_path, inputs, body, **constants).entries
    assert entry.passed
    lengths = {f"x.{axis}": length for axis, length in enumerate(inputs["x"].shape)}
    _, (case,) = imported(tmp_path / "m.onnx", **lengths)
    assert case.tensors["weights"].type.name == dtype
    assert run_case(case).passed


HEADS = {"q": floats(2, 3, 16), "k": floats(2, 3, 16), "v": floats(2, 3, 16)}
TABLES = {"c": floats(9, 4), "s": floats(9, 4)}
NORM = {"g": floats(48), "b": floats(48)}
GRAPHS = [
    (["attention"], HEADS | {"m": floats(3, 8) > -0.7, "pk": floats(2, 2, 5, 8), "pv": floats(2, 2, 5, 8)}, "y, nk, nv = Attention<q_num_heads=2, kv_num_heads=2, is_causal=1>(q, k, v, m, pk, pv)", {"opset": 23, "outputs": "y, nk, nv"}),
    (["attention"], HEADS, f"y = {MS}MultiHeadAttention<num_heads=2, unidirectional=1>(q, k, v)", {}),
    (["rotary_embedding"], {"x": floats(2, 3, 16), "p": np.array([[4, 2, 8], [0, 1, 2]])}, f"y = {MS}RotaryEmbedding<interleaved=1>(x, p, c, s)", TABLES),
    (["rotary_embedding"], {"x": floats(2, 2, 3, 8), "p": np.array([4])}, f"y = {MS}RotaryEmbedding(x, p, c, s)", TABLES),
    (["add", "add", "layer_norm"], X, f"y, , , t = {MS}SkipLayerNormalization<epsilon=0.1>(x, x, g, b, b)", NORM | {"outputs": "y, t"}),
    (["add", "rms_norm"], X, f"y = {MS}SkipSimplifiedLayerNormalization(x, x, g)", NORM),
    *((["conv2d", "activation"], {"x": floats(1, 2, 5, 8)}, f"y = {MS}FusedConv<pads=[1,0,1,0], {fused}>(x, w)", {"w": floats(3, 2, 3, 1)})
      for fused in ('activation="Clip", activation_params=[-0.2, 0.5]', 'activation="HardSigmoid", activation_params=[0.4, 0.3]')),
    (["conv2d", "add", "activation"], {"x": floats(1, 2, 5, 8)}, f'y = {MS}FusedConv<activation="Relu">(x, w, b, x)', {"w": floats(2, 2, 1, 1), "b": floats(2)}),
    (["fully_connected", "activation"], {"x": floats(5, 8)}, f'y = {MS}FusedGemm<transB=1, activation="LeakyRelu", activation_alpha=0.3>(x, w, b)', {"w": floats(6, 8), "b": floats(6)}),
    (["transpose", "matmul", "mul"], {"x": floats(2, 3, 8)}, f"y = {MS}FusedMatMul<transB=1, alpha=0.125>(x, x)", {}),
    (["transpose", "transpose", "matmul"], {"x": floats(3, 2, 4, 5)}, f"y = {MS}FusedMatMul<transA=1, transBatchA=1, transBatchB=1>(x, x)", {}),
    (["add", "activation", "activation"], X, f"a = {MS}FastGelu(x, b)  y = {MS}QuickGelu(a)", NORM),
    (["lstm_sequence", "neg"], X, "y, h, c = LSTM<hidden_size=6>(x, w, r, b)  n = Neg(h)", {"w": floats(1, 24, 48) / 4, "r": floats(1, 24, 6), "b": floats(1, 48), "outputs": "y, n, c"}),
    (["group_norm", "resize", "top_k"], {"x": floats(2, 6, 9)}, 'a = GroupNormalization<num_groups=3>(x, g, g)  b = Resize<mode="linear">(a, , s)  y, i = TopK<axis=1>(b, k)', {"g": floats(6), "s": f32([1, 1, 2]), "k": [2], "outputs": "y, i"}),
    (["dynamic_quantize", "dynamic_quantize", "matmul"], X | {"z": floats(48, 4)}, "a, b, c = DynamicQuantizeLinear(x)  d, e, f = DynamicQuantizeLinear(z)  y = MatMulInteger(a, d, c, f)", {}),
    (["greater", "neg"], X, "a = Greater(x, t)  n = NonZero(a)  i = Transpose(n)  g = GatherND(x, i)  y = Neg(g)", {"t": f32(0.5)}),
    (["activation", "exp"], X | {"c": np.array(True)}, "a = Relu(x)  b = If<then_branch=t () => (float[?,?,?] o) { o = Neg(a) }, else_branch=e () => (float[?,?,?] p) { p = Abs(x) }>(c)  y = Exp(b)", {}),
    (["sin"], X, "s = SplitToSequence<axis=1>(x)  a = SequenceAt(s, i)  y = Sin(a)", {"i": 1}),
]  # fmt: skip


@pytest.mark.parametrize(("ops", "inputs", "body", "rest"), GRAPHS)
def test_a_graph_is_followed(tmp_path, ops, inputs, body, rest):
    assert follow(tmp_path, inputs, body, **rest).ops() == ops


CODES = {"x": packed(2, 4, 6)}
ENCODINGS = {"xs": f32(0.05), "xz": u8(130), "ys": f32(1 / 256), "yz": u8(0)}
IMAGE = {"x": floats(1, 2, 5, 8)}
MEANINGS = [
    (CODES, f"y = {MS}QLinearAdd(x, xs, xz, x, xs, xz, xs)", ENCODINGS),
    *((CODES, f"y = {MS}QLinearSoftmax<{stated}>(x, xs, xz, ys, yz)", ENCODINGS | {"opset": opset})
      for stated, opset in (("opset=11, axis=1", 21), ("opset=13, axis=1", 11), ("opset=11", 11))),
    (CODES, "y = DequantizeLinear<axis=1>(x, s)", {"s": scales(4)}),
    ({"x": floats(1, 2, 4, 8)}, "y = Resize(x, s)", {"s": f32([1, 1, 1.5, 1.5]), "opset": 10}),
]  # fmt: skip


@pytest.mark.parametrize(("inputs", "body", "rest"), MEANINGS)
def test_a_subtle_attribute_is_understood(tmp_path, inputs, body, rest):
    steps = int("QLinear" in body)
    assert all(entry.passed for entry in follow(tmp_path, inputs, body, steps, **rest).entries)


SKIPPED = [
    ("keep_aspect_ratio_policy", 'y = Resize<mode="linear", axes=[2,3], keep_aspect_ratio_policy="not_larger">(x, , , s)', {"s": [9, 9]}),
    ("whole sizes", "y = Upsample<scales=[1.0,1.0,1.5,1.5]>(x)", {"opset": 7}),
    ("ceil", "y = Resize(x, s)", {"s": f32([1, 1, 1, 0.75]), "opset": 10}),
    ("select_last_index", "y = ArgMax<select_last_index=1>(x)", {}),
    ("novelty", "y = mine.Other(x)  z = Relu<novelty=3>(x)", {"outputs": "y, z"}),
    ("input 4", f"y = {MS}MatMulNBits<K=8, N=5, block_size=16, bits=4>(x, w, s, , g)", {"w": packed(5, 1, 8), "s": scales(5), "g": np.zeros(8, np.int32)}),
]  # fmt: skip


@pytest.mark.parametrize(("reason", "body", "rest"), SKIPPED)
def test_what_is_not_understood_is_skipped(tmp_path, reason, body, rest):
    result, cases = imported(model(tmp_path, "float[1,2,5,8] x", body, **rest))
    assert not cases
    assert reason in result.skipped[-1].text


def test_a_stated_type_and_a_stated_length_of_zero_are_kept(tmp_path):
    body = "y = DequantizeLinear<output_dtype=10>(x, s)  z = Relu(e)"
    path = model(tmp_path, "int8[40] x, float[0,4] e", body, 23, "y, z", s=f32(0.1))
    result, (case,) = imported(path)
    assert (case.tensors["output"].type.name, result.skipped[0].text) == (
        "f16",
        "a tensor is empty",
    )


@pytest.mark.parametrize(
    ("node", "shape"),
    [(f"{MS}TransposeMatMul<transB=1>(x, x)", (2, 3, 3)), ("mine.Unheard(x)", (2, 3, 8))],
)
def test_an_unknown_operator_costs_one_layer(tmp_path, node, shape):
    result, (case,) = imported(model(tmp_path, "float[2,3,8] x", f"a = {node}  y = Softmax(a)"))
    assert (len(result.skipped), case.tensors["input"].shape) == (1, shape)
    assert ("taken to be" in str(result.notes)) == ("mine" in node)


def test_a_quantized_graph_with_branches_and_two_ends(tmp_path):
    def qdq(name):
        return f"{name}q = QuantizeLinear({name}, s, z)  {name}d = DequantizeLinear({name}q, s, z)"

    body = f"""
        {qdq("x")}  {qdq("e")}  v = DequantizeLinear<axis=0>(w, ws)  a = Conv<pads=[1,1,1,1]>(xd, v)  r = Relu(a)  {qdq("r")}
        b = Add(rd, ed)  {qdq("b")}  t = Tan(bd)  {qdq("t")}  c = Concat<axis=1>(td, rd)  {qdq("c")}
        p = GlobalAveragePool(cd)  {qdq("p")}  y = Flatten(pd)
    """
    inputs = {"x": floats(2, 3, 6, 5), "e": floats(2, 4, 1, 1) / 4}
    constants = {"s": f32(0.02), "z": s8(-5), "w": codes(4, 3, 3, 3), "ws": scales(4) / 20}
    result = follow(
        tmp_path, inputs, body, 0.021, target="onnxruntime", outputs="y, rq", **constants
    )
    assert result.ops() == ["quantize", "quantize", "conv2d", "add", "concat", "pool2d", "dequantize", "reshape"]  # fmt: skip
    assert result.ops("unsupported") == ["Tan"]
    assert [answer.name for answer in result.trace.answers] == ["y", "rq"]


def test_samples_may_differ_in_the_shapes_that_their_values_give(tmp_path):
    body = "a = Greater(x, t)  g = Compress(x, a)  y = Neg(g)"
    path = model(tmp_path, "float[n] x", body, t=f32(0))
    result = traced(path, [f32([1, -1, 2])], [f32([1, 3, 2])], [f32([5, -1, 2, 7, 9])])
    assert result.outputs[0].tolist() == [-5, -2, -7, -9]
    assert (result.entries[-1].compared, result.trace.notes) == (2 + 3 + 4, [])


def test_attention_with_a_cache_of_its_own_is_imported_with_a_note(tmp_path):
    inputs = {"q": floats(1, 3, 32), "k": floats(1, 3, 16), "v": floats(1, 3, 16)}
    inputs |= {"pk": floats(1, 1, 5, 16), "pv": floats(1, 1, 5, 16)}
    body = f"a, nk, nv = {MS}GroupQueryAttention<num_heads=2, kv_num_heads=1>(q, k, v, pk, pv, last, total)  y = Neg(a)"
    lengths = {"last": np.int32([7]), "total": np.int32(8)}
    assert follow(tmp_path, inputs, body, outputs="y, nk, nv", **lengths).ops() == ["neg"]
    axes = {f"{name}.{axis}": n for name, x in inputs.items() for axis, n in enumerate(x.shape)}
    result, (case, _) = imported(tmp_path / "m.onnx", **axes)
    assert (case.tensors["key"].shape, case.op.causal) == ((1, 1, 8, 16), True)
    assert "full cache" in result.changed[0].text


def test_nodes_may_come_in_any_order(tmp_path):
    body = "b = Exp(a)  y = Add(b, c)  a = Neg(x)  c = Sin(x)"
    result = follow(tmp_path, {"x": floats(5, 8)}, body)
    assert [entry.test for entry in result.entries] == ["neg_2", "exp_0", "sin_3", "add_1"]


def test_a_mask_that_follows_from_shapes_is_no_layer(tmp_path):
    body = """
        s = Shape(x)  n = Gather(s, zero)  r = Range(zero, n, one)  p = Pow(r, one)
        a = GreaterOrEqual(p, one)  b = Less(r, n)  m = And(a, b)  y = Where(m, x, low)
    """
    result = follow(tmp_path, {"x": floats(8, 8)}, body, zero=0, one=1, low=f32(-9))
    assert [entry.op for entry in result.entries] == ["select"]


@pytest.mark.parametrize("quantized", [False, True])
@pytest.mark.parametrize("causal", [0, 1])
@pytest.mark.parametrize("mask", [None, [5, 3], [[1, 1, 0, 1, 0], [1, 1, 1, 1, 1]]])
def test_an_encoders_fused_attention_is_a_product_and_attention(tmp_path, quantized, causal, mask):
    inputs = {"x": floats(2, 5, 8)} | ({"m": np.int32(mask)} if mask else {})
    options, m = f"<num_heads=2, unidirectional={causal}>", "m" * bool(mask)
    body, weights = f"y = {MS}Attention{options}(x, w, b{', m' * bool(mask)})", {"w": floats(8, 24)}
    if quantized:
        body = f"q, s, z = DynamicQuantizeLinear(x)  y = {MS}QAttention{options}(q, w, b, s, ws, {m}, z, wz)"
        weights = {"w": packed(8, 24), "ws": scales(24), "wz": np.full(24, 128, u8)}
    result = follow(tmp_path, inputs, body, b=floats(24), **weights)
    masking = ["reshape", "less", "select"] * bool(mask)
    assert result.ops() == ["fully_connected", "add", "split", *masking, "attention"]
