import numpy as np
import pytest

from tests.support import ROOT, run_case, spec

ADD = {"op": "add", "shape": [3, 17], "dtype": "u8", "overflow": "wrap"}
STRAY = "np.lib.stride_tricks.as_strided(out.reshape(-1), [{}], [{}])[-1] ^= 1"


def entry(cli, source, **fields):
    return run_case(spec(**fields), target=cli.write("k.py", f"import numpy as np\n{source}"))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("out[...] = input + other", ""),
        ("out[:, :16] = (input + other)[:, :16]", "3 of 51"),
        ("return input + other", "51 of 51"),
        ("out[...] = input + other; input[0, 0] ^= 1", "changed its input"),
        ("out[...] = input + other; " + STRAY.format(52, 1), "past the end"),
        ("out[...] = input + other; " + STRAY.format(2, -1), "before the start"),
    ],
)
def test_out_buffers(cli, body, words):
    result = entry(cli, f"def add(case, input, other, out): {body}", **ADD)
    assert result.status == ("failed" if words else "passed")
    assert words in result.message


@pytest.mark.parametrize(
    ("returned", "words"),
    [
        ("{'output': input + other}", ""),
        ("(input + other).astype(int)", "type int64"),
        ("(input + other).ravel()", "shape [51]"),
        ("None", "not a NumPy array"),
        ("{}", "missing"),
    ],
)
def test_returned_arrays(cli, returned, words):
    result = entry(cli, f"def add(case, input, other): return {returned}", **ADD)
    assert result.status == ("failed" if words else "passed")
    assert words in result.message


def test_in_place_shares_the_buffer(cli):
    source = "def add(case, input, other, out): out[...] = other; out += input"
    assert entry(cli, source, **ADD).status == "passed"
    assert entry(cli, source, **ADD, in_place=True).status == "failed"
    source = "def add(case, input, other): input += other; return input"
    assert (
        run_case(spec(**ADD, in_place=True), target=cli.write("k2.py", source)).status == "passed"
    )


def test_what_a_kernel_is_told(cli):
    source = """
def conv2d(case, input, weights, bias):
    assert case.params == {
        "kernel": (1, 1), "stride": (1, 1), "padding": (0, 0, 0, 0), "dilation": (1, 1), "groups": 1,
        "filters": 4, "bias": False, "activation": {"function": "bounded_relu", "a": 6, "b": 0},
    }
    output = case.tensors["output"]
    assert (bias, case.layout, weights.shape) == (None, "nchw", (4, 3, 1, 1))
    assert (output.shape, output.dtype, output.scale, output.offset) == ((2, 4, 5, 6), np.float32, None, 0)
    return np.einsum("nchw,oc->nohw", input, weights[..., 0, 0]).clip(0, 6)
"""
    fields = {"kernel": 1, "filters": 4, "bias": False, "activation": "bounded_relu"}
    result = entry(
        cli,
        source,
        op="conv2d",
        shape=[2, 5, 6, 3],
        dtype="f32",
        layout="nchw",
        padding="same",
        **fields,
    )
    assert result.status == "passed", result


def test_axes_and_broadcasting_follow_the_layout(cli):
    fields = {"shape": [2, 3, 4, 5], "paddings": [[0, 0], [1, 0], [0, 2], [3, 0]], "layout": "nchw"}
    padding = spec(op="pad", dtype="qasymm8", **fields)
    assert run_case(padding, target=ROOT / "examples/kernels.py").status == "passed"
    fields = {**ADD, "shape": {"input": [2, 3, 4, 5], "other": [5]}, "layout": "nchw"}
    assert (
        entry(cli, "def add(case, input, other): return input + other", **fields).status == "passed"
    )


@pytest.mark.parametrize(("last", "status"), [(9, "passed"), (8, "failed")])
def test_recorded_outputs(cli, last, status):
    np.savez(cli.folder / "x.npz", input=[1, 2], other=[3, 7], output=np.uint8([4, last]))
    case = spec(op="add", shape=[2], dtype="u8", data=str(cli.folder / "x.npz"))
    assert run_case(case, target="recorded").status == status
    assert run_case(spec(**ADD), target="recorded").status == "unsupported"
