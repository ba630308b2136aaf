import math
from fractions import Fraction

import numpy as np
import pytest

from qvalidate.records.errors import InputError
from tests.oracle import HALF, assert_agrees
from tests.support import run_case, solved, spec


def changed(index, axis, value):
    index = list(index)
    index[axis] = value
    return tuple(index)


def sliced(op, at, input):
    parts = map(slice, op.begin, op.end, op.strides)
    return input[
        tuple(range(n)[part][i] for n, part, i in zip(input.shape, parts, at, strict=True))
    ]


def shuffled(op, at, input):
    channels = list(range(input.shape[op.axis]))
    run = len(channels) // op.groups
    order = [channel for first in range(run) for channel in channels[first::run]]
    return input[changed(at, op.axis, order[at[op.axis]])]


def reversed_at(op, at, input):
    for axis in op.axes:
        at = changed(at, axis, -1 - at[axis])
    return input[at]


def gathered(op, at, input, indices):
    axis = op.axis % input.ndim
    end = axis + indices.ndim
    index, size = int(indices[at[axis:end]]), input.shape[axis]
    return input[(*at[:axis], index, *at[end:])] if -size <= index < size else None


def joined(op, at, **inputs):
    lines = [part[changed(at, op.axis, slice(None))] for part in inputs.values()]
    return [x for line in lines for x in line][at[op.axis]]


def channel_order(op, channels):
    """(row, column, channel) for each of the deeper tensor's channels."""
    if op.mode == "dcr":
        return list(np.ndindex(*op.block, channels))
    return [(y, x, c) for c, y, x in np.ndindex(channels, *op.block)]


def to_depth(op, at, input):
    n, h, w, deep = at
    y, x, c = channel_order(op, input.shape[3])[deep]
    return input[n, h * op.block[0] + y, w * op.block[1] + x, c]


def from_depth(op, at, input):
    (h, y), (w, x) = map(divmod, at[1:3], op.block)
    order = channel_order(op, input.shape[3] // math.prod(op.block))
    return input[at[0], h, w, order.index((y, x, at[3]))]


def to_batch(op, at, input):
    y, x, n = list(np.ndindex(*op.block, len(input)))[at[0]]
    h, w = at[1] * op.block[0] + y - op.padding[0], at[2] * op.block[1] + x - op.padding[2]
    return input[n, h, w, at[3]] if 0 <= h < input.shape[1] and 0 <= w < input.shape[2] else 0


def from_batch(op, at, input):
    (h, y), (w, x) = map(divmod, (at[1] + op.crops[0], at[2] + op.crops[2]), op.block)
    order = list(np.ndindex(*op.block, len(input) // math.prod(op.block)))
    return input[order.index((y, x, at[0])), h, w, at[3]]


def position(op, i, old, new):
    if op.coordinates == "align_corners":
        return Fraction(i * (old - 1), new - 1) if new > 1 else 0
    return (
        (i + HALF) * old / new - HALF if op.coordinates == "half_pixel" else Fraction(i * old, new)
    )


def resized(op, at, input):
    image = input[at[0], :, :, at[3]]
    places = [position(op, *axis) for axis in zip(at[1:3], image.shape, op.size, strict=True)]
    if op.mode == "nearest":
        return image[tuple(math.floor(p + HALF * (op.coordinates != "asymmetric")) for p in places)]
    y, x = (min(max(p, 0), size - 1) for p, size in zip(places, image.shape, strict=True))
    return sum(
        image[h, w] * max(0, 1 - abs(h - y)) * max(0, 1 - abs(w - x))
        for h, w in np.ndindex(image.shape)
    )


# The output element at an index.
ELEMENTS = {
    "slice": sliced,
    "transpose": lambda op, at, input: input[tuple(at[op.perm.index(a)] for a in range(len(at)))],
    "reshape": lambda op, at, input: input.flat[list(np.ndindex(op.new_shape)).index(at)],
    "tile": lambda op, at, input: input[tuple(np.mod(at, input.shape))],
    "reverse": reversed_at,
    "channel_shuffle": shuffled,
    "gather": gathered,
    "concat": joined,
    "space_to_depth": to_depth,
    "depth_to_space": from_depth,
    "space_to_batch": to_batch,
    "batch_to_space": from_batch,
    "resize": resized,
}


def oracle(case):
    def outputs(op, **inputs):
        results, start = {}, 0
        for name in op.outputs:
            results[name] = result = np.empty(case.tensors[name].shape, object)
            for at in np.ndindex(result.shape):
                if op.name == "split":
                    result[at] = inputs["input"][changed(at, op.axis, start + at[op.axis])]
                else:
                    result[at] = ELEMENTS[op.name](op, at, **inputs)
            start += result.shape[getattr(op, "axis", 0)]
        return results

    return outputs


IMAGE = [2, 3, 4, 6]
ALONG_AXES = [
    {"op": "slice", "shape": IMAGE, "begin": [0, -1, None, 9], "end": [5, None, 3, 0], "strides": [1, -1, 2, -2]},
    {"op": "transpose", "shape": IMAGE},
    {"op": "transpose", "shape": IMAGE, "perm": [2, 0, -1, 1]},
    {"op": "reshape", "shape": IMAGE, "new_shape": [4, -1, 3, 2]},
    {"op": "tile", "shape": [1, 3, 2, 4], "multiples": [2, 1, 3, 2]},
    {"op": "reverse", "shape": IMAGE, "axes": [1, -1]},
    {"op": "channel_shuffle", "shape": IMAGE, "groups": 2},
    {"op": "channel_shuffle", "shape": [6, 5], "groups": 3, "axis": 0},
    {"op": "gather", "shape": IMAGE, "axis": -1},
    {"op": "gather", "shape": {"input": [3, 7, 2], "indices": [2, 4]}, "axis": 1},
    {"op": "concat", "shape": {"input": IMAGE, "input_1": [2, 1, 4, 6], "input_2": IMAGE}, "axis": 1},
    {"op": "split", "shape": IMAGE, "count": 3},
    {"op": "split", "shape": IMAGE, "axis": -2, "sizes": [1, 3]},
]  # fmt: skip
BLOCKS = [
    *({"op": "space_to_depth", "shape": [2, 4, 6, 2], "block": [2, 3], "mode": m} for m in ("dcr", "crd")),
    *({"op": "depth_to_space", "shape": [2, 2, 3, 12], "block": [2, 3], "mode": m} for m in ("dcr", "crd")),
    {"op": "space_to_batch", "shape": [2, 3, 4, 2], "block": [2, 3], "padding": [1, 2, 2, 0]},
    {"op": "space_to_batch", "shape": [2, 3, 4, 2], "block": [2, 3], "padding": "same"},
    {"op": "batch_to_space", "shape": [12, 3, 2, 2], "block": [2, 3], "crops": [1, 2, 2, 0]},
]  # fmt: skip


@pytest.mark.parametrize("fields", ALONG_AXES + BLOCKS, ids=str)
def test_every_element(fields):
    cases = [spec(dtype=dtype, **fields) for dtype in ("qasymm8", "s32", "bf16", "bool")]
    recoded = {"input": "qasymm8_signed", cases[0].op.outputs[0]: "qasymm16"}
    for case in (*cases, spec(dtype=recoded, **fields)):
        assert_agrees(case, oracle(case))
        assert run_case(case).status == "passed"


@pytest.mark.parametrize("mode", ["bilinear", "nearest"])
@pytest.mark.parametrize("coordinates", ["half_pixel", "align_corners", "asymmetric"])
@pytest.mark.parametrize("size", [[6, 8], [7, 3], [1, 9]], ids=str)
def test_resize(mode, coordinates, size):
    for dtype in ("qasymm8", "u8", "f32"):
        fields = {"size": size, "mode": mode, "coordinates": coordinates}
        case = spec(op="resize", shape=[2, 3, 4, 2], dtype=dtype, **fields)
        trial, references = solved(case)
        assert references["output"].valid is None
        assert run_case(case).status == "passed"
        if mode == "nearest":
            assert_agrees(case, oracle(case))
        else:  # thirds make ties, which float64 may take either way
            wanted = oracle(case)(case.op, input=trial.inputs["input"].real)["output"]
            assert np.allclose(
                trial.references["output"].result.at(()).real, wanted.astype(float), 0, 1e-12
            )


def test_resize_in_blocks():
    case = spec(op="resize", shape=[2, 37, 50, 16], size=[113, 71], dtype="f32")
    trial, references = solved(case)
    result = trial.references["output"].result
    assert len(result.blocks((2, 113, 71, 16))) > 2
    assert (references["output"].expected == result.at(()).real.astype(np.float32)).all()
    assert run_case(case).status == "passed"


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_concat_in_blocks(axis):
    case = spec(op="concat", shape=[3, 70, 500], count=3, axis=axis, dtype="qasymm8")
    assert run_case(case).status == "passed"


def test_nearest_leaves_out_only_rows_that_a_rounded_ratio_moves():
    def left_out(old, new):
        fields = {"size": [new, 1], "mode": "nearest", "coordinates": "asymmetric"}
        valid = solved(spec(op="resize", shape=[1, old, 1, 1], dtype="u8", **fields))[1][
            "output"
        ].valid
        return [] if valid is None else np.flatnonzero(~valid).tolist()

    assert left_out(5, 15) == left_out(20, 80) == []
    assert np.float32(41) * (np.float32(2) / np.float32(82)) < 1
    assert left_out(2, 82) == [41]


@pytest.mark.parametrize("output", ["qasymm8", "qsymm16"])
def test_indices_outside_the_axis_are_undefined(output):
    fill = {"indices": {"values": [4, -1, 5, -5, -6, 2**31 - 1]}}
    shape, dtype = {"input": [5, 3], "indices": [6]}, {"input": "qasymm8", "output": output}
    case = spec(op="gather", shape=shape, dtype=dtype, fill=fill)
    assert_agrees(case, oracle(case))
    entry = run_case(case)
    assert (entry.status, entry.compared) == ("passed", 9)


def test_a_slice_resolves_to_numbers_that_mean_the_same():
    op = spec(op="slice", shape=[5, 6], dtype="f32", begin=[None, -4], strides=[-2, 1]).op
    assert (op.begin, op.end, op.strides) == ((4, 2), (-6, 6), (-2, 1))


TARGET = """
import numpy as np

def slice(case, input):
    p = case.params
    return input[tuple(np.s_[b:e:s] for b, e, s in zip(p["begin"], p["end"], p["strides"]))]

def channel_shuffle(case, input):
    axis = case.params["axis"]
    order = np.arange(input.shape[axis]).reshape(case.params["groups"], -1).T.ravel()
    return input.take(order, axis)

def split(case, input):
    parts = np.split(input, np.cumsum(case.params["sizes"])[:-1], case.params["axis"])
    return {f"output_{i}": part for i, part in enumerate(parts)}

transpose = lambda case, input: input.transpose(case.params["perm"])
reshape = lambda case, input: input.reshape(case.params["new_shape"])
tile = lambda case, input: np.tile(input, case.params["multiples"])
reverse = lambda case, input: np.flip(input, case.params["axes"])
gather = lambda case, input, indices: input.take(indices, case.params["axis"])
concat = lambda case, **parts: np.concatenate(list(parts.values()), case.params["axis"])
"""


def test_parameters_follow_the_layout(cli):
    target = cli.write("moves.py", TARGET)
    for fields in ALONG_AXES:
        entry = run_case(spec(dtype="f32", layout="nchw", **fields), target=target)
        assert entry.status == "passed", (fields, entry.message)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"op": "slice", "strides": [1, 0, 1, 1]}, "a stride cannot be 0"),
        ({"op": "slice", "begin": [0, 3, 0, 0]}, "takes nothing from axis 1, of size 3"),
        ({"op": "slice", "end": [1]}, "end needs one number for each of the input's 4 axes"),
        ({"op": "transpose", "perm": [0, 1, 1, 2]}, "name an axis twice"),
        ({"op": "reshape", "new_shape": [5, -1]}, "144 elements do not fill"),
        ({"op": "reshape", "new_shape": [-1, -1]}, "at most one -1"),
        ({"op": "tile", "multiples": [2**40, 1, 1, 1]}, "cannot fit in memory"),
        ({"op": "gather", "axis": 4}, "axis 4 is outside"),
        ({"op": "channel_shuffle", "groups": 4}, "6 channels do not make 4 equal groups"),
        ({"op": "concat", "shape": {"input": [2, 3], "input_1": [3, 3]}}, "only on axis 1"),
        ({"op": "concat", "shape": {"input": [2, 3], "other": [2, 3]}}, "input_1"),
        ({"op": "concat", "count": 10**9}, "100"),
        ({"op": "split", "count": 4}, "cannot be cut into 4 equal parts"),
        ({"op": "split", "sizes": [1, 5], "count": 3}, "sizes lists 2 parts, not 3"),
        ({"op": "space_to_depth", "block": 2}, "3 × 4 pixels do not make whole blocks"),
        ({"op": "depth_to_space", "block": 2}, "channel count, 6, must be a multiple"),
        ({"op": "batch_to_space", "block": [2, 1], "crops": 2}, "crops leaves nothing"),
        ({"op": "batch_to_space", "block": [2, 1], "crops": "same"}, "not `same`"),
    ],
)
def test_impossible_parameters(fields, message):
    with pytest.raises(InputError, match=message):
        spec(**{"shape": IMAGE, "dtype": "f32", **fields})
