"""`qvalidate trace`: whom it blames, what it reports, and the inputs that it takes."""

import tracemalloc

import numpy as np
import pytest

from qvalidate.models.model import read_model
from qvalidate.models.trace.samples import Samples
from qvalidate.records.errors import InputError
from tests.models import onnx_graphs, tflite_graphs
from tests.models.checks import assert_close, traced
from tests.models.onnx_graphs import f32, floats, model, session_of
from tests.models.tflite_graphs import int8
from tests.support import needs


@pytest.fixture(autouse=True)
def _runtimes():
    needs(onnx_graphs.INSTALLED and tflite_graphs.INSTALLED, "onnxruntime and ai-edge-litert")


BODY = (
    "a = MatMul(x, u)  b = Relu(a)  c = MatMul(b, v)  d = Tan(c)  e = MatMul(d, w)  y = Softmax(e)"
)
WEIGHTS = {"u": floats(20, 33), "v": floats(33, 12) / 30, "w": floats(12, 6) * 9}
KERNELS = """
import os
import numpy as np

def fully_connected(case, input, weights, bias):
    if weights.shape == (12, 33) and {condition}:
        {slip}
    return input @ weights.T

def activation(case, input):
    return np.maximum(input, 0)
"""


def network(folder, slip="input = input.copy(); input[:, -1] = 0", condition="True"):
    (folder / "kernels.py").write_text(KERNELS.format(slip=slip, condition=condition))
    return model(folder, "float[8,20] x", BODY, **WEIGHTS)


def statuses(report):
    return [entry["status"] for entry in report["cases"]]


def test_a_wrong_layer_is_blamed_alone_and_saved(cli):
    network(cli.folder)
    np.save(cli.folder / "x.npy", floats(3, 8, 20))
    options = "--target", "kernels.py", "--save-failures", "kept", "--html", "out.html"
    outcome, report = cli.json("trace", "m.onnx", "--input", "x.npy", *options)
    assert (outcome.code, report["first_failure"]) == (1, "m/fully_connected_2")
    assert statuses(report) == [
        "passed",
        "passed",
        "failed",
        "unsupported",
        "passed",
        "unsupported",
    ]
    assert report["cases"][2]["causes"]
    assert report["cases"][4]["compared"] == 3 * 8 * 6
    layers = report["trace"]["layers"]
    assert [layer["drift"]["relative"] > 1e-3 for layer in layers] == [False] * 2 + [True] * 4
    assert [layer["computed_by"] for layer in layers[3:]] == ["runtime", "target", "reference"]
    assert "first wrong layer is fully_connected_2: layer 2, MatMul (c), on x.npy[0]" in outcome.out
    assert "▲" in outcome.out
    assert "Drift by layer" in (cli.folder / "out.html").read_text()
    assert "1 failed" in cli("run", "kept", "--target", "recorded", "--jobs", 1).out


def test_a_crash_costs_one_layer(cli):
    network(cli.folder, slip="os.abort()")
    for name in "ab":
        np.save(cli.write(f"samples/{name}.npy", b""), floats(8, 20))
    options = "--target", "kernels.py", "--save-failures", "kept"
    outcome, report = cli.json("trace", "m.onnx", "--input", "samples", *options)
    assert (outcome.code, statuses(report)[2:5]) == (1, ["crashed", "unsupported", "passed"])
    assert report["trace"]["answers"][0]["drift"]["relative"] < 1e-4
    assert len(list((cli.folder / "kept").glob("*.yaml"))) == 1


def test_against_another_target_and_under_a_tolerance(cli):
    network(cli.folder, slip="weights = weights * np.float32(1.01)")
    np.save(cli.folder / "x.npy", floats(8, 20))
    command = "trace", "m.onnx", "--input", "x.npy", "--target", "kernels.py"
    outcome, report = cli.json(*command, "--tolerance", "{abs: 0.1}")
    assert (outcome.code, report["first_failure"]) == (0, None)
    _, report = cli.json(
        *command, "--tolerance", "abs: 0.1", "--against", "builtin", "--filter", "_2$"
    )
    assert [entry["failure"] for entry in report["cases"] if entry["compared"]] == ["differs"]


def test_the_sample_and_the_change_of_the_answer_are_told(tmp_path):
    path = network(tmp_path, slip="input = -input", condition="input.max() > 20")
    quiet, loud = floats(8, 20), floats(8, 20) * 9
    result = traced(path, [quiet], [loud], [quiet], target=tmp_path / "kernels.py")
    (answer,) = result.trace.answers
    assert [layer.sample for layer in result.trace.layers] == ["", "", "1", "", "", ""]
    assert 0 < answer.rows_with_another_class <= 8 < answer.rows == 24
    assert_close(result.outputs, session_of(path).run(None, {"x": quiet}))


def test_memory_holds_only_the_live_tensors(tmp_path):
    def peak(layers):
        body = "  ".join(f"t{i + 1} = Neg(t{i})" for i in range(layers))
        path = model(tmp_path, "float[512,512] t0", body, outputs=f"t{layers}")
        tracemalloc.start()
        traced(path, [floats(512, 512)])
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(10) + (4 << 20) > peak(25)


def samples(path, *stated):
    return list(Samples(read_model(path), [*map(str, stated)]))


def saved(folder, name, array):
    (folder / name).parent.mkdir(exist_ok=True)
    np.save(folder / name, array)
    return folder / name


@pytest.fixture
def quantized(tmp_path):
    return tflite_graphs.model(tmp_path, ("RELU", [int8(1, 3, 2)], [int8(1, 3, 2)]))


@pytest.mark.parametrize(("shape", "count"), [((3, 2), 1), ((1, 3, 2), 1), ((5, 3, 2), 5), ((4, 1, 3, 2), 4)])  # fmt: skip
def test_a_file_holds_a_sample_or_a_batch(tmp_path, quantized, shape, count):
    found = samples(quantized, saved(tmp_path, "x.npy", np.zeros(shape, np.int8)))
    assert [x.shape for sample in found for x in sample.inputs.values()] == [(1, 3, 2)] * count


@pytest.mark.parametrize("form", ["tflite", "onnx"])
def test_floats_for_a_quantized_input_are_quantized(tmp_path, quantized, form):
    body, encoding = (
        "a = DequantizeLinear(x, s, z)  y = Relu(a)",
        {"s": f32(0.05), "z": np.int8(-9)},
    )
    path = quantized if form == "tflite" else model(tmp_path, "int8[1,3,2] x", body, **encoding)
    real = np.array([[0, 0.26], [-0.26, 1], [99, -np.inf]], ">f8")
    ((_, inputs),) = samples(path, saved(tmp_path, "x.npy", real))
    assert [x.ravel().tolist() for x in inputs.values()] == [[-9, -4, -14, 11, 127, -128]]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((2, 3), np.int8), r"has shape \[2, 3\], but the model takes \[1, 3, 2\]"),
        (np.zeros((0, 3, 2), np.int8), "has shape"),
        (np.zeros((3, 2), np.uint8), "holds uint8, but the model takes int8, or floats"),
        (np.full((3, 2), np.nan), "NaN"),
        (np.full((3, 2), "a"), "holds <U1"),
        (np.array([{}]), "not plain NumPy data"),
    ],
)
def test_a_wrong_input_is_refused(tmp_path, quantized, array, message):
    with pytest.raises(InputError, match=message):
        samples(quantized, saved(tmp_path, "x.npy", array))


def test_several_inputs(tmp_path):
    path = model(tmp_path, "float[n,4] x, int64[n] i", "y = Gather(x, i)")
    x, i = (
        saved(tmp_path, "x/0.npy", np.ones((3, 4))),
        saved(tmp_path, "i/0.npy", np.int32([2, 0, 1])),
    )
    np.savez(both := tmp_path / "both.npz", x=np.load(x), i=np.load(i))
    for stated in ([f"i={i}", f"x={x}"], [x, i], [both], [f"x={x.parent}", f"i={i.parent}"]):
        ((_, inputs),) = samples(path, *stated)
        assert (inputs["x"].dtype, inputs["i"].dtype, inputs["i"].tolist()) == (
            "f4",
            "i8",
            [2, 0, 1],
        )
    saved(tmp_path, "i/1.npy", [1, 2])
    for stated, message in (
        ([x], "missing: x, i"),
        ([f"x={x}"], "missing: i"),
        ([f"xx={x}", f"i={i}"], "did you mean 'x'"),
        ([x, x], "holds float64, but the model takes int64"),
        ([x, i.with_name("1.npy")], "the axis n is 3 long in x, but 2 in i"),
        ([x.parent, i.parent], "1.npy is in only one of"),
        ([x, tmp_path / "absent.npy"], "no such file"),
    ):
        with pytest.raises(InputError, match=message):
            samples(path, *stated)


def test_a_layer_that_nothing_can_compute_is_an_error(cli):
    model(cli.folder, "float[4] x", "a = Neg(x)  y = mine.Odd(a)")
    outcome, report = cli.json("trace", "m.onnx", "--input", saved(cli.folder, "x.npy", floats(4)))
    assert (outcome.code, statuses(report)[0], report["interrupted"]) == (2, "passed", True)
    assert "neither qvalidate nor ONNX Runtime can compute layer 1, mine.Odd" in outcome.err


def test_a_fault_that_changes_a_later_shape_is_still_blamed_alone(tmp_path):
    network(tmp_path, slip="input = -input")
    body = "c = MatMul(x, v)  p = Greater(c, t)  n = NonZero(p)  f = Cast<to=1>(n)  y = Relu(f)"
    path = model(tmp_path, "float[8,33] x", body, v=np.abs(WEIGHTS["v"]), t=f32(0))
    result = traced(path, [floats(8, 33, low=0)], target=tmp_path / "kernels.py")
    assert (result.ops("failed"), result.ops()) == (["fully_connected"], ["activation"])
    assert "nonzero_2" in result.trace.notes[0]


def test_an_index_outside_its_table_is_an_error(tmp_path):
    path = model(tmp_path, "int64[n] i", "y = Gather(w, i)", w=floats(9, 4))
    with pytest.raises(InputError, match="on 1, m/gather_0 gets an index outside its table"):
        traced(path, [np.array([8, -9])], [np.array([1, 9])])


def test_a_layer_that_only_ever_gives_nan_has_not_passed(cli):
    path = model(cli.folder, "float[1,20] x", "y = MatMul(x, u)", u=WEIGHTS["u"])
    sound, spoilt = floats(1, 20), np.insert(floats(1, 19), 3, np.nan, 1)
    outcome, report = cli.json("trace", path, "--input", saved(cli.folder, "x.npy", spoilt))
    assert (outcome.code, statuses(report)) == (1, ["weak"])
    assert "its whole result is NaN" in outcome.out
    (entry,) = traced(path, [spoilt], [sound], [spoilt]).entries
    assert (entry.passed, entry.compared) == (True, 33)


@pytest.mark.parametrize(("brightest", "notes"), [(1, 0), (255, 1)])
def test_an_input_that_is_mostly_clipped_is_noted(cli, quantized, brightest, notes):
    pixels = saved(cli.folder, "x.npy", np.linspace(0, brightest, 6).reshape(3, 2))
    outcome, report = cli.json("trace", quantized, "--input", pixels)
    assert (outcome.code, len(report["trace"]["notes"])) == (0, notes)
    assert all("83% of its values clipped to the range -5.95 to 6.8" in note for note in report["trace"]["notes"])  # fmt: skip


def test_a_model_that_takes_no_numbers_is_refused(tmp_path):
    x, text = saved(tmp_path, "x.npy", np.array(["a"])), tflite_graphs.T(1, dtype="string")
    with pytest.raises(InputError, match="is not an array of numbers"):
        samples(tflite_graphs.model(tmp_path, ("CUSTOM", [text], [int8(1)])), x)
    with pytest.raises(InputError, match="has no inputs"):
        samples(model(tmp_path, "", "y = Neg(w)", w=floats(3)), x)


def test_an_archive_with_other_names_or_no_values_is_refused(tmp_path):
    path = model(tmp_path, "float[n] a, float[n] b", "y = Add(a, b)")
    for names, message in (("ac", "missing: b; .*x.npz holds c"), ("ab", "the input a is empty")):
        np.savez(tmp_path / "x.npz", **dict.fromkeys(names, floats(0)))
        with pytest.raises(InputError, match=message):
            samples(path, tmp_path / "x.npz")


def test_a_pointer_to_a_model_is_recognized(tmp_path):
    (path := tmp_path / "m.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(InputError, match="git lfs pull"):
        read_model(path)


def test_layers_that_only_a_later_sample_has_keep_their_place(tmp_path):
    path = model(tmp_path, "float[p,4] past, float[1,4] x", "a = Neg(x)  b = Concat<axis=0>(past, a)  y = Exp(b)")  # fmt: skip
    result = traced(path, [floats(0, 4), floats(1, 4)], [floats(2, 4), floats(1, 4)])
    assert [entry.test for entry in result.entries] == ["neg_0", "concat_1", "reshape_1", "exp_2"]
    assert [layer.layer for layer in result.trace.layers] == [0, 1, 1, 2]
