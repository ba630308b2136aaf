"""Whole TFLite graphs. Layer by layer, they must compute what LiteRT does in one go."""

import os
import sys

import numpy as np
import pytest

from qvalidate.records.errors import InputError
from tests.models.checks import assert_close, imported, traced
from tests.models.tflite_graphs import (
    INSTALLED,
    RANDOM,
    T,
    codes,
    constant,
    floats,
    int8,
    interpreter_of,
    ints,
    model,
    with_subgraph,
)
from tests.support import needs, run_case, solved, spec


@pytest.fixture(autouse=True)
def _litert():
    needs(INSTALLED, "ai-edge-litert")


def follow(folder, *nodes, outputs=None, **rest):
    return follow_file(model(folder, *nodes, outputs=outputs, hide_states=True), **rest)


def follow_file(path, shapes=None, share=1e-4, target="builtin"):
    """Runs three samples, since a layer may keep a state."""
    runtime = interpreter_of(path)
    for source, shape in zip(runtime.get_input_details(), shapes or (), strict=False):
        runtime.resize_tensor_input(source["index"], shape)
    runtime.allocate_tensors()
    samples = []
    for _ in range(3):
        samples.append([])
        for source in runtime.get_input_details():
            reach = np.iinfo(source["dtype"]).max if source["dtype"] != np.float32 else 1
            samples[-1].append(
                RANDOM.uniform(-reach, reach, source["shape"]).astype(source["dtype"])
            )
            runtime.set_tensor(source["index"], samples[-1][-1])
        runtime.invoke()
    result = traced(path, *samples, target=target, rounding="tflite")
    theirs = [runtime.get_tensor(output["index"]) for output in runtime.get_output_details()]
    assert_close(result.outputs, theirs, share=share * (theirs[0].dtype == np.float32))
    assert not [entry.message for entry in result.entries if entry.status.is_failure]
    return result


def nibbles(*shape, **rest):
    return T(*shape, dtype="int4", data=RANDOM.integers(-8, 8, shape).astype(np.int8), **rest)


def int16(*shape, scale, **rest):
    return T(*shape, dtype="int16", scale=scale, **rest)


SCALES = np.linspace(0.001, 0.003, 8, dtype=np.float32)
STEPS, RELU, RELU6 = {"strideH": 1, "strideW": 1}, {"fusedActivationFunction": 1}, {"fusedActivationFunction": 3}  # fmt: skip
WIDE = constant(RANDOM.integers(-(2**33), 2**33, 8), scale=SCALES * 1e-4)
LAYERS = [
    ("fully_connected", ("FULLY_CONNECTED", [int8(3, 24), nibbles(8, 24, scale=SCALES * 9), None], [int8(3, 8)], "FullyConnected", {})),
    ("conv2d", ("CONV_2D", [int8(1, 5, 4, 6), nibbles(8, 2, 2, 6, scale=SCALES * 9), codes(8, dtype="int32", scale=SCALES * 0.45)], [int8(1, 5, 4, 8)], "Conv2D", STEPS)),
    ("conv2d", ("CONV_2D", [int16(1, 5, 4, 6, scale=1e-4), codes(8, 2, 2, 6, scale=SCALES), WIDE], [int16(1, 5, 4, 8, scale=0.1)], "Conv2D", STEPS | {"quantizedBiasType": 4})),
    ("add", ("ADD", [T(40, dtype="int32"), T(40, dtype="int32")], [T(40, dtype="int32")], "Add", {})),
    ("mul", ("MUL", [T(40, dtype="int32"), T(40, dtype="int32")], [T(40, dtype="int32")], "Mul", {})),
    ("mul", ("MUL", [int8(40), int8(40)], [int8(40, scale=0.1)], "Mul", RELU6)),
    ("pool2d", ("MAX_POOL_2D", [int8(1, 5, 4, 6)], [int8(1, 5, 4, 6)], "Pool2D", STEPS | RELU6 | {"filterHeight": 2, "filterWidth": 2})),
    ("activation", ("GELU", [T(40)], [T(40)], "Gelu", {"approximate": True})),
    ("tile", ("BROADCAST_TO", [T(5, 1), ints(2, 5, 4)], [T(2, 5, 4)])),
    ("sin", ("SIN", [T(40)], [T(40)])),
    ("cumsum", ("CUMSUM", [T(5, 8), constant(np.array(0, np.int32))], [T(5, 8)], "Cumsum", {"exclusive": True})),
    ("top_k", ("TOPK_V2", [T(9, 8), constant(np.array(3, np.int32))], [T(9, 3), T(9, 3, dtype="int32")])),
]  # fmt: skip
HYBRID = [
    *(("fully_connected", ("FULLY_CONNECTED", [T(3, 32), weights, floats(8)], [T(3, 8)], "FullyConnected", {"asymmetricQuantizeInputs": flag}))
      for weights in (codes(8, 32, scale=0.01), codes(8, 32, scale=SCALES), nibbles(8, 32, scale=SCALES)) for flag in (False, True)),
    *(("conv2d", ("CONV_2D", [T(2, 5, 4, 6), codes(8, 2, 2, 6, scale=scale), floats(8)], [T(2, 5, 4, 8)], "Conv2D", STEPS)) for scale in (0.01, SCALES)),
    *(("conv2d", ("CONV_2D", [T(2, 5, 4, 6), codes(8, 1, 1, depth, scale=SCALES), floats(8)], [T(2, 5, 4 // stride, 8)], "Conv2D", STEPS | {"strideW": stride}))
      for depth, stride in ((6, 1), (6, 2), (3, 1))),
    ("depthwise_conv2d", ("DEPTHWISE_CONV_2D", [T(2, 5, 4, 8), codes(1, 2, 2, 8, scale=SCALES, axis=3), floats(8)], [T(2, 5, 4, 8)], "DepthwiseConv2D", STEPS | {"depthMultiplier": 1})),
    ("matmul", ("BATCH_MATMUL", [T(2, 3, 32), codes(32, 8, scale=0.01)], [T(2, 3, 8)], "BatchMatMul", {})),
]  # fmt: skip


@pytest.mark.parametrize(("op", "node"), LAYERS + HYBRID, ids=[node[0] for _, node in LAYERS + HYBRID])  # fmt: skip
def test_a_layer_gives_the_bits_of_litert(tmp_path, op, node):
    assert follow(tmp_path, node).ops() == [op]


@pytest.mark.parametrize("kernels", ["reference", "optimized", "xnnpack"])
def test_dynamic_range_layers_declare_what_each_of_its_kernels_does(tmp_path, kernels):
    _, cases = imported(model(tmp_path, *(node for _, node in HYBRID)))
    entries = [run_case(case, target=f"litert:{kernels}") for case in cases]
    assert [e.id for e in entries if e.status.is_failure] == []
    assert sum(entry.passed for entry in entries) >= 6


def lstm_gates(quantized):
    def weights(depth):
        return [codes(5, depth, scale=0.002 * (2 + gate)) if quantized else floats(5, depth) for gate in range(4)]  # fmt: skip

    biases = [codes(5, dtype="int32", scale=1e-4 * (2 + g)) if quantized else floats(5) for g in range(4)]  # fmt: skip
    return [*weights(7), *weights(5), None, None, None, *biases, None, None]


HIDDEN = {"dtype": "int8", "scale": 1 / 128}
STATEFUL = [
    ("svdf", ("SVDF", [T(2, 7), floats(6, 7), floats(6, 4), floats(3), T(2, 24, state=True)], [T(2, 3)], "SVDF", RELU | {"rank": 2})),
    ("svdf", ("SVDF", [int8(2, 7), codes(6, 7, scale=0.01), codes(6, 4, dtype="int16", scale=0.003), codes(3, dtype="int32", scale=3e-6), int16(2, 24, scale=0.001, state=True)], [int8(2, 3)], "SVDF", RELU | {"rank": 2})),
    ("lstm_sequence", ("UNIDIRECTIONAL_SEQUENCE_LSTM", [T(4, 3, 7), *lstm_gates(False), T(3, 5, state=True), T(3, 5, state=True)], [T(4, 3, 5)], "UnidirectionalSequenceLSTM", {"fusedActivationFunction": 4, "timeMajor": True, "cellClip": 0.5})),
    ("lstm_sequence", ("UNIDIRECTIONAL_SEQUENCE_LSTM", [int8(3, 4, 7), *lstm_gates(True), T(3, 5, state=True, **HIDDEN), int16(3, 5, scale=2**-11, state=True)], [T(3, 4, 5, **HIDDEN)], "UnidirectionalSequenceLSTM", {"fusedActivationFunction": 4})),
    ("rnn", ("RNN", [T(3, 7), floats(5, 7), floats(5, 5), floats(5), T(3, 5, state=True)], [T(3, 5)], "RNN", {"fusedActivationFunction": 4})),
]  # fmt: skip


@pytest.mark.parametrize(("op", "node"), STATEFUL, ids=[node[0] for _, node in STATEFUL])
def test_a_state_goes_on_from_sample_to_sample(tmp_path, op, node):
    assert follow(tmp_path, node).ops() == [op]


def test_a_streaming_model_keeps_its_variables(tmp_path):
    handle, old, new, kept = T(dtype="resource"), T(1, 6), T(1, 8), T(1, 6)
    named = "VAR_HANDLE", [], [handle], "VarHandle", {"sharedName": "past", "container": ""}
    nodes = [
        ("CALL_ONCE", [], [], "CallOnce", {"initSubgraphIndex": 1}),
        named,
        ("READ_VARIABLE", [handle], [old]),
        ("CONCATENATION", [old, T(1, 2)], [new], "Concatenation", {"axis": 1}),
        ("SLICE", [new, ints(0, 2), ints(1, 6)], [kept]),
        ("ASSIGN_VARIABLE", [handle, kept], []),
        ("NEG", [new], [T(1, 8)]),
    ]
    path = with_subgraph(tmp_path, nodes, [named, ("ASSIGN_VARIABLE", [handle, floats(1, 6)], [])])
    assert follow_file(path).ops() == ["concat", "slice", "neg"]


def test_a_composite_is_the_layers_that_define_it(tmp_path):
    q, k, scores, y = T(5, 8), T(6, 8), T(5, 6), T(5, 6)
    body = [
        ("BATCH_MATMUL", [q, k], [scores], "BatchMatMul", {"adjY": True}),
        ("SOFTMAX", [scores], [y], "Softmax", {"beta": 1}),
    ]
    options = {"name": "mine", "decompositionSubgraphIndex": 1, "compositeAttributes": [0]}
    nodes = [("STABLEHLO_COMPOSITE", [q, k], [y], "StableHLOComposite", options), ("NEG", [y], [T(5, 6)])]  # fmt: skip
    assert follow_file(with_subgraph(tmp_path, nodes, body)).ops() == ["matmul", "softmax", "neg"]


def test_a_shape_that_the_file_leaves_out_is_learnt(tmp_path):
    nodes = ("SIGN", [T(5, 8)], [unshaped := T()]), ("NEG", [unshaped], [T()])
    assert follow(tmp_path, *nodes).ops() == ["neg"]


def test_branches_two_ends_and_a_layer_that_only_litert_has(tmp_path):
    x, e, a, b, c, d = (int8(1, 5, 4, 8) for _ in range(6))
    real, signs, joined = T(1, 5, 4, 8), T(1, 5, 4, 8), int8(1, 5, 4, 16)
    bias = codes(8, dtype="int32", scale=SCALES * 0.05)
    nodes = [
        ("CONV_2D", [x, codes(8, 3, 3, 8, scale=SCALES), bias], [a], "Conv2D", STEPS | RELU),
        ("ADD", [a, e], [b], "Add", RELU6),
        ("DEQUANTIZE", [b], [real]),
        ("SIGN", [real], [signs]),
        ("QUANTIZE", [signs], [c]),
        ("SUB", [c, x], [d], "Sub", {}),
        ("CONCATENATION", [d, a], [joined], "Concatenation", {"axis": 3}),
    ]
    result = follow(tmp_path, *nodes, outputs=[joined, b], target="litert")
    assert (len(result.ops()), result.ops("unsupported")) == (6, ["SIGN"])
    assert not any(layer.drift.differing for layer in result.trace.layers)


def open_graph(middle):
    x, a, b = (T(1, 1, depth, open=(0, 1), name=name) for depth, name in ((7, "x"), (5, "a"), (5, "b")))  # fmt: skip
    dense = ("FULLY_CONNECTED", [x, floats(5, 7), None], [a], "FullyConnected", {"keepNumDims": True})  # fmt: skip
    return dense, (middle, [a], [b]), ("SOFTMAX", [b], [T(1, 1, 5, open=(0, 1))], "Softmax", {"beta": 1})  # fmt: skip


def test_open_axes_take_the_lengths_of_the_input(tmp_path):
    result = follow(tmp_path, *open_graph("SIGN"), shapes=[(2, 9, 7)])
    assert result.entries[-1].compared == 3 * 2 * 9 * 5


@pytest.mark.parametrize("middle", ["SIGN", "CUSTOM"])
def test_open_axes_reach_the_layers_after_an_unknown_one(tmp_path, middle):
    _, cases = imported(model(tmp_path, *open_graph(middle)), **{"x.1": 6})
    assert [case.tensors["input"].shape for case in cases] == [(1, 6, 7), (1, 6, 5)]


def test_an_option_that_is_not_understood_skips_its_layer(tmp_path):
    node = ("GATHER", [T(2, 9), T(2, 3, dtype="int32")], [T(2, 3)], "Gather", {"axis": 1, "batchDims": 1})  # fmt: skip
    result, _ = imported(model(tmp_path, node))
    assert "batchDims of 1" in result.skipped[0].text


def test_an_lstm_of_16_bits_is_followed_although_litert_lacks_it(tmp_path):
    wide = [constant(np.int64(x.data)) if x and x.dtype == "int32" else x for x in lstm_gates(True)]
    states = int16(3, 5, scale=2**-15, state=True), int16(3, 5, scale=2**-11, state=True)
    ends = [int16(3, 4, 7, scale=1e-4), *wide, *states], [int16(3, 4, 5, scale=2**-15)]
    node = "UNIDIRECTIONAL_SEQUENCE_LSTM", *ends, "UnidirectionalSequenceLSTM", {"fusedActivationFunction": 4}  # fmt: skip
    path, sample = model(tmp_path, node, hide_states=True), [np.full((3, 4, 7), 9000, np.int16)]
    once, twice = traced(path, sample), traced(path, sample, sample)
    assert twice.ops() == ["lstm_sequence"]
    assert (once.outputs[0] != twice.outputs[0]).any()


def test_weights_in_blocks_are_read_as_they_were_written(tmp_path):
    from qvalidate.targets.litert.graph import Graph
    from qvalidate.targets.litert.mixed import product

    types, blocks = {"input": "f32", "weights": "qsymm4"}, {"block": 32, "scale_dtype": "f16"}
    trial, _ = solved(
        spec(op="fully_connected", shape=[3, 64], units=8, dtype=types, quantization=blocks)
    )
    graph = Graph(trial.case, trial.stored_inputs)
    (path := tmp_path / "m.tflite").write_bytes(
        graph.serialized([product(graph, trial.case.op).id])
    )
    _, (case,) = imported(path)
    assert np.array_equal(solved(case)[0].inputs["weights"].real, trial.inputs["weights"].real)
    assert all(run_case(case, target=f"litert:{kind}").passed for kind in ("optimized", "xnnpack"))


@pytest.mark.skipif(sys.platform != "linux", reason="only there does it run in another process")
def test_a_crash_of_litert_is_an_error_at_its_layer(tmp_path, monkeypatch):
    monkeypatch.setattr("ai_edge_litert.interpreter.Interpreter.invoke", lambda _: os._exit(1))
    path = model(tmp_path, ("SIGN", [T(4)], [T(4)]))
    with pytest.raises(
        InputError, match="SIGN: qvalidate has no such operator; LiteRT: it crashed"
    ):
        traced(path, [np.ones(4, np.float32)])


def test_litert_is_not_given_a_state_that_it_would_overrun(tmp_path):
    state = T(2, 24, dtype="int8", scale=0.1, offset=-50, state=True)
    inputs = [int8(2, 7), codes(6, 7, scale=0.01), codes(6, 4, scale=0.003), None, state]
    node = "SVDF", inputs, [int8(2, 3)], "SVDF", RELU | {"rank": 2}
    with pytest.raises(InputError, match="LiteRT: its SVDF has no 8-bit state"):
        traced(model(tmp_path, node, hide_states=True), [np.ones((2, 7), np.int8)])


def test_an_empty_constant_and_scratch_memory_need_no_values(tmp_path):
    assert follow(tmp_path, ("RESHAPE", [T(1), ints()], [T()])).ops() == ["reshape"]
    node = "CUSTOM", [T(4), constant(np.empty(0, np.uint8))], [T(4)]
    node[1][1].shape = (64,)
    with pytest.raises(InputError, match="can compute layer 0, CUSTOM Mine"):
        traced(model(tmp_path, node), [np.ones(4, np.float32)])


def test_a_model_that_reads_text_is_imported_from_there_on(tmp_path):
    nodes = (
        ("CUSTOM", [T(1, dtype="string")], [features := T(5, 8)]),
        ("NEG", [features], [T(5, 8)]),
    )
    assert [case.op.name for case in imported(model(tmp_path, *nodes))[1]] == ["neg"]
