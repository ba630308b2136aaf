"""Block quantization in suites, data files and `check`, and on the way to a minimal failure."""

import ml_dtypes
import numpy as np
import pytest

import qvalidate
from qvalidate.diagnose.nearby.frozen import as_test, freeze
from qvalidate.numerics.dtypes import SMALL_FLOATS
from qvalidate.records.errors import InputError, InvalidCase
from qvalidate.suite.load import load_suites
from qvalidate.suite.write import fields_of
from tests.support import solved, spec

INT4 = {"input": "f32", "weights": "qasymm4"}
LAYER = {"op": "fully_connected", "shape": [3, 80], "units": 5, "dtype": INT4}
VARIANTS = [
    {"quantization": {"block": 32, "scale_dtype": "f16"}},
    {"quantization": {"weights": {"block": [2, 16], "offset": 3}}},
    {"quantization": {"block": 16, "scale_dtype": "bf16", "addend_dtype": "bf16"}},
    {"dtype": "f8_e4m3", "quantization": {"block": "row"}},
    {"dtype": "mxfp4"},
    *({"dtype": {"input": "f16", "weights": name}, "shape": [2, 512]} for name in ("q4_1", "q4_k", "q6_k")),
]  # fmt: skip


def weights_of(**fields):
    return solved(spec(**LAYER | fields))[0].inputs["weights"]


@pytest.mark.parametrize("fields", VARIANTS)
def test_drawn_scales_differ_from_their_neighbours_and_fit_their_type(fields):
    tensor = weights_of(**fields).tensor
    assert (
        tensor.scale.shape
        == tensor.offset.shape
        == tuple(-(-np.array(tensor.shape) // tensor.block))
    )
    assert np.diff(tensor.scale, axis=0).all()
    assert np.diff(tensor.scale, axis=1).all()
    if not (tensor.type.scheme and tensor.type.scheme.multiple_type):
        assert (
            tensor.scale.astype(tensor.blocking.scale_type.storage).astype(float) == tensor.scale
        ).all()


@pytest.mark.parametrize("fields", VARIANTS)
def test_a_written_case_reads_back_the_same(fields):
    case = spec(**LAYER | fields)
    assert spec(**fields_of(case)).tensors == case.tensors
    frozen = freeze(solved(case)[0])
    replayed = solved(spec(**as_test(frozen)), seed=5)[0].inputs["weights"]
    np.testing.assert_array_equal(replayed.real, solved(case)[0].inputs["weights"].real)


def test_a_flat_list_of_block_scales_may_hold_negative_ones():
    fields = {"op": "dequantize", "quantization": {"scale": [-0.5, 2]}}
    with pytest.raises(InvalidCase, match="must be positive"):
        spec(**fields, shape=[32, 2], dtype="qsymm8_per_channel")
    case = spec(**fields, shape=[64], dtype="q4_0")
    assert spec(**fields_of(case)).tensors["input"].scale.tolist() == [-0.5, 2]


@pytest.mark.parametrize("dtype", SMALL_FLOATS, ids=str)
def test_small_floats_are_read_as_numpy_saves_them(tmp_path, dtype):
    values = np.linspace(-4, 4, 20).astype(dtype.storage)
    np.savez_compressed(data := tmp_path / "d.npz", input=values)
    np.save(file := tmp_path / "x.npy", values)
    for given in ({"data": str(data)}, {"fill": {"file": str(file)}}):
        trial, _ = solved(spec(op="dequantize", shape=[20], dtype=dtype.name, **given))
        assert trial.inputs["input"].stored.tobytes() == values.tobytes()


def test_none_stands_for_no_contract():
    assert spec(**LAYER, operands="none", dynamic="none").contract == spec(**LAYER).contract


def test_a_block_runs_along_the_sum():
    def block(**fields):
        types = {"input": "f16", "other": "qsymm4"}
        return (
            spec(op="matmul", shape=[64, 64], dtype=types, quantization={"block": 32}, **fields)
            .tensors["other"]
            .block
        )

    assert (block(), block(transpose_other=True)) == ((32, 1), (1, 32))


def test_a_smaller_case_keeps_each_value_with_its_scale():
    frozen = freeze(solved(spec(**LAYER | VARIANTS[0]))[0])
    smaller = frozen.changed({"shape": [3, 48], "units": 2}, keep_end=True)
    whole, part = (solved(case.spec)[0].inputs["weights"].real for case in (frozen, smaller))
    np.testing.assert_array_equal(part, whole[-2:, -48:])


def test_a_failure_is_saved_and_shrunk_with_its_blocks(cli):
    cli.write(
        "s.yaml",
        "tests:\n- {name: t, op: fully_connected, shape: [4, 256], units: 8, dtype: {input: f32, weights: q4_1}}",
    )
    fault = ("--inject", "neighbour_scale", "--jobs", 1)
    assert cli("run", "s.yaml", *fault, "--save-failures", "saved").code == 1
    assert cli("run", "saved", "--jobs", 1).code == 0
    _, replayed = cli.json("run", "saved", "--target", "recorded", "--jobs", 1)
    assert replayed["cases"][0]["causes"][0]["fault"] == "neighbour_scale"
    cli("shrink", "s.yaml", *fault, "--out", "small.yaml")
    (small,) = load_suites([cli.folder / "small.yaml"])
    assert small.tensors["weights"].shape == (1, 64)
    assert cli("run", "small.yaml", *fault).code == 1


CODES = np.zeros((5, 80), np.uint8)


@pytest.mark.parametrize(
    ("lines", "arrays", "line", "message"),
    [
        ("q4_0\n  bias: true", {}, 4, "needs a multiple of 32 along the sum, not 80"),
        ("mxfp4\n  quantization: {block: 16}", {}, 9, r"whose block is \[1, 32\], not \[1, 16\]"),
        ("mxfp4\n  quantization: {scale: 0.3}", {}, 9, "f8_e8m0, which cannot hold 0.3"),
        ("qsymm4\n  quantization: {block: 0}", {}, 9, "a whole number from 1"),
        ("qsymm4\n  quantization: {block: [1, 2, 3]}", {}, 9, "2 axes, but its block has 3"),
        ("qsymm4\n  quantization: {block: 32, offset: 1}", {}, 9, "symmetric"),
        ("qsymm4_per_channel\n  quantization: {block: 32}", {}, 9, "blocks are its channels"),
        ("qasymm4\n  quantization: {block: 32, offset: 16}", {}, 9, "qasymm4 holds 0 to 15"),
        ("qasymm4\n  quantization: {block: 32, scale: [[1, 2], [3]]}", {}, 9, "different lengths"),
        ("qasymm4\n  quantization: {block: 32, scale: [1, 2]}", {}, 9, r"shape \[2\], but .* need \[5, 3\]"),
        ("qasymm4\n  fill: {weights: {constant: 16}}", {}, 9, "outside the type"),
        ("f4_e2m1\n  fill: {weights: {constant: .nan}}", {}, 9, "outside the type"),
        ("qsymm4\n  dynamic: {dtype: qsymm8}", {}, 9, "needs a `block`"),
        ("qasymm4\n  data: d.npz", {"weights": CODES + 16}, 9, r"code 16 at \[0, 0\], outside the type"),
        ("f4_e2m1\n  data: d.npz", {"weights": CODES + 16}, 9, "outside the type"),
        ("mxfp4\n  data: d.npz", {"weights_scale": np.ones((3, 5))}, 9, r"shape \[3, 5\], but"),
        ("mxfp4\n  data: d.npz", {"weights_scale": np.full((5, 3), np.nan)}, 9, "must be finite"),
        ("mxfp4\n  data: d.npz", {"weights": CODES, "weights_scales": np.ones((5, 3))}, 9, "did you mean 'weights_scale'"),
    ],
)  # fmt: skip
def test_bad_blocks_are_refused_with_file_and_line(tmp_path, lines, arrays, line, message):
    np.savez(tmp_path / "d.npz", **arrays)
    head = "tests:\n- name: t\n  op: fully_connected\n  shape: [3, 80]\n  units: 5\n  dtype:\n    input: f32\n    weights: "
    (tmp_path / "s.yaml").write_text(head + lines)
    with pytest.raises(InputError, match=rf"s\.yaml:{line}: .*{message}"):
        load_suites([tmp_path / "s.yaml"])


def arrays():
    random = np.random.default_rng(0)
    x, codes = random.normal(size=(3, 80)).astype("f4"), random.integers(0, 16, (5, 80), "u1")
    scale, offset = (
        random.uniform(0.5, 2, (5, 3)).astype("f2"),
        random.integers(0, 16, (5, 3), "u1"),
    )
    real = (codes - offset.repeat(32, 1)[:, :80].astype("f4")) * scale.repeat(32, 1)[:, :80]
    return {"input": x, "weights": codes}, scale, offset, x @ real.T


def test_a_data_file_gives_scales_and_offsets(tmp_path):
    inputs, scale, offset, y = arrays()
    np.savez(tmp_path / "d.npz", **inputs, weights_scale=scale, weights_offset=offset)
    case = spec(**LAYER, bias=False, quantization={"block": 32}, data=str(tmp_path / "d.npz"))
    np.testing.assert_allclose(solved(case)[1]["output"].expected, y, atol=1e-3)


def test_check_takes_scales_as_arrays_or_as_inputs():
    inputs, scale, offset, y = arrays()
    stated = {"weights": {"block": 32, "scale": scale, "zero_point": offset}}
    assert qvalidate.check("fully_connected", inputs, output=y, dtype=INT4, quantization=stated)
    inputs |= {"weights_scale": scale, "weights_offset": offset}
    options = {"dtype": INT4, "quantization": {"weights": {"block": 32}}}
    assert qvalidate.check("fully_connected", inputs, output=y, **options)
    assert not qvalidate.check(
        "fully_connected", inputs | {"weights_scale": scale[::-1]}, output=y, **options
    )
    with pytest.raises(ValueError, match="needs a `block`"):
        qvalidate.check("fully_connected", inputs, output=y, dtype=INT4)
    with pytest.raises(ValueError, match="outside the type"):
        qvalidate.check(
            "fully_connected", inputs | {"weights": inputs["weights"] + 1}, output=y, **options
        )
    with pytest.raises(ValueError, match="has blocks, so it needs"):
        qvalidate.check("fully_connected", arrays()[0], output=y, **options)


def test_check_infers_small_floats_and_scales_by_row():
    random = np.random.default_rng(0)
    a, b = (
        random.normal(size=shape).astype(ml_dtypes.float8_e4m3fn) for shape in [(9, 64), (64, 7)]
    )
    rows, columns = (random.uniform(1, 2, shape).astype("f4") for shape in [(9, 1), (1, 7)])
    y = (a.astype("f4") @ b.astype("f4") * rows * columns).astype(ml_dtypes.bfloat16)
    scales = {"input": {"scale": rows}, "other": {"scale": columns}}
    assert qvalidate.check("matmul", {"input": a, "other": b}, output=y, quantization=scales)
    assert not qvalidate.check("matmul", {"input": a, "other": b}, output=y)


def test_type_names_may_be_in_capitals_here_too():
    def layer(change):
        dynamic = {"dtype": change("qsymm8"), "block": 32, "scale_dtype": change("f16")}
        case = spec(
            **LAYER, quantization={"block": 32, "scale_dtype": change("bf16")}, dynamic=dynamic
        )
        return case.tensors, case.contract

    assert layer(str.upper) == layer(str.lower)
