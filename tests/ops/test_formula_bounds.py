"""The bounds of elementwise operators and resize pass honest float kernels, and no others."""

from importlib.util import find_spec

import numpy as np
import pytest

from tests.support import judged, needs, solved, spec

FLOATS = ["f32", "f16", "bf16"]


def passes(kernel, seeds=5, **fields):
    case = spec(**{"shape": [2000], **fields})
    verdicts = set()
    for seed in range(seeds):
        trial, references = solved(case, seed)
        with np.errstate(all="ignore"):
            got = kernel(*(operand.stored for operand in trial.inputs.values()))
        verdicts.add(judged(got, references["output"]).passed)
    (verdict,) = verdicts
    return verdict


@pytest.fixture(scope="module")
def in_torch():
    needs(find_spec("torch"), "torch")
    import torch

    def kernel(function):
        def run(*arrays):
            dtype = getattr(torch, arrays[0].dtype.name)
            tensors = [torch.from_numpy(x.astype(np.float32)).to(dtype) for x in arrays]
            return function(torch, *tensors).float().numpy()

        return run

    return kernel


@pytest.mark.parametrize("dtype", FLOATS)
def test_torch_functions(dtype, in_torch):
    for name in (
        "div",
        "minimum",
        "maximum",
        "pow",
        "exp",
        "log",
        "rsqrt",
        "neg",
        "floor",
        "round",
    ):
        kernel = in_torch(lambda torch, *xs, name=name: getattr(torch, name)(*xs))
        assert passes(kernel, op=name, dtype=dtype), name


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("mode", "coordinates", "options"),
    [
        ("bilinear", "half_pixel", {"mode": "bilinear"}),
        ("bilinear", "align_corners", {"mode": "bilinear", "align_corners": True}),
        ("nearest", "half_pixel", {"mode": "nearest-exact"}),
        ("nearest", "asymmetric", {"mode": "nearest"}),
    ],
)
def test_torch_resize(dtype, mode, coordinates, options, in_torch):
    random = np.random.default_rng(0)
    for old, new in [(2, 82), (16, 32), (300, 1001), *random.integers(1, 120, (25, 2)).tolist()]:

        def interpolate(torch, x, size=(new, 7)):
            resized = torch.nn.functional.interpolate(x.permute(0, 3, 1, 2), size, **options)
            return resized.permute(0, 2, 3, 1)

        fields = {
            "shape": [1, old, 3, 4],
            "size": [new, 7],
            "mode": mode,
            "coordinates": coordinates,
        }
        assert passes(in_torch(interpolate), 1, op="resize", dtype=dtype, **fields), (old, new)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(
    ("name", "kernel"),
    [
        ("div", lambda x, y: x * np.reciprocal(y)),
        ("squared_difference", lambda x, y: (x - y) * (x - y)),
        ("pow", lambda x, y: np.exp(y * np.log(x))),
        ("exp", lambda x: np.exp2(x * x.dtype.type(np.log2(np.e)))),
        ("log", lambda x: np.log2(x) * x.dtype.type(np.log(2))),
        ("rsqrt", lambda x: np.sqrt(np.reciprocal(x))),
    ],
)
def test_every_step_may_be_rounded(name, kernel, dtype):
    assert passes(kernel, op=name, dtype=dtype)


def estimate(x):
    """14 good bits, as a hardware estimate has before a Newton step."""
    return (x.view(np.uint32) & ~np.uint32(0x3FF)).view(np.float32)


@pytest.mark.parametrize(
    ("name", "dtype", "kernel"),
    [
        ("div", "f32", lambda x, y: x * estimate(1 / y)),
        ("div", "s32", lambda x, y: x // y),
        ("rsqrt", "f32", lambda x: estimate(1 / np.sqrt(x))),
        ("exp", "f32", lambda x: np.exp2(x * np.float32(1.4427))),
        ("log", "f32", lambda x: np.log(x + np.float32(1e-12))),
        ("pow", "f32", lambda x, y: np.exp(y * estimate(np.log(x)))),
        ("squared_difference", "f32", lambda x, y: x * x - 2 * x * y + y * y),
        ("round", "f32", lambda x: np.floor(x + np.float32(0.5))),
        ("floor", "f32", np.trunc),
        ("floor", "f32", lambda x: np.floor(x).astype(np.int32)),
        ("equal", "f32", np.isclose),
        ("less", "s32", lambda x, y: x.astype(np.float32) < y.astype(np.float32)),
        ("less", "s32", lambda x, y: x - y < 0),
        ("less", "qasymm8", np.less),
        ("cast", "f32", lambda x: x.astype(np.int32)),
    ],
)
def test_sloppy_kernels_fail(name, dtype, kernel):
    assert not passes(kernel, op=name, dtype=dtype)


def test_coarse_resize_weights_fail():
    def kernel(x, bits):
        position = np.rint(np.arange(23) * 9 / 22 * 2**bits) / 2**bits
        return np.interp(position, range(10), x.ravel()).reshape(1, 23, 1, 1)

    fields = {"shape": [1, 10, 1, 1], "size": [23, 1], "coordinates": "align_corners"}
    assert passes(lambda x: kernel(x, 22), op="resize", dtype="f32", **fields)
    assert not passes(lambda x: kernel(x, 14), op="resize", dtype="f32", **fields)
