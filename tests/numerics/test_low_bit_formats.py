"""Small formats and ggml's blocks, code by code, against libraries that share nothing with us."""

import gfloat
import gguf
import numpy as np
import pytest
from gfloat import formats

from qvalidate.numerics.dtypes import DTYPES, SCHEMES
from qvalidate.numerics.packing import pack, pack_bits, unpack, unpack_bits
from qvalidate.records.tensor import TensorInfo
from qvalidate.targets.ggml.blocks import packed
from tests.support import solved, spec


def _fnuz(exponent_bits):
    """gfloat's P3109 formats have this layout too, but other biases and an infinity."""
    return gfloat.FormatInfo(
        "fnuz", k=8, precision=8 - exponent_bits, bias=2 ** (exponent_bits - 1), is_signed=True,
        domain=gfloat.Domain.Finite, has_nz=False, num_high_nans=0, has_subnormals=True,
        is_twos_complement=False,
    )  # fmt: skip


FORMATS = {
    "f8_e4m3": formats.format_info_ocp_e4m3,
    "f8_e5m2": formats.format_info_ocp_e5m2,
    "f8_e4m3fnuz": _fnuz(4),
    "f8_e5m2fnuz": _fnuz(5),
    "f6_e2m3": formats.format_info_ocp_e2m3,
    "f6_e3m2": formats.format_info_ocp_e3m2,
    "f4_e2m1": formats.format_info_ocp_e2m1,
    "f8_e8m0": formats.format_info_ocp_e8m0,
}
GGML = [dtype.name for dtype in SCHEMES if dtype.scheme.packed_block]


def every_value(name):
    return np.array(
        [gfloat.decode_float(FORMATS[name], c).fval for c in range(2 ** DTYPES[name].bits)]
    )


def drawn_weights(name, terms=512, **fields):
    case = spec(
        op="fully_connected",
        shape=[2, terms],
        units=6,
        dtype={"input": "f32", "weights": name},
        **fields,
    )
    return solved(case)[0].inputs["weights"]


@pytest.mark.parametrize("name", FORMATS)
def test_every_code_decodes_as_specified(name):
    dtype, wanted = DTYPES[name], every_value(name)
    codes = np.arange(len(wanted), dtype=np.uint8).view(dtype.storage)
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(TensorInfo(codes.shape, dtype).decode(codes), wanted)
    assert (dtype.highest, dtype.precision) == (FORMATS[name].max, FORMATS[name].precision)
    assert dtype.format.holds(np.nan) == np.isnan(wanted).any()
    assert dtype.format.holds(np.inf) == np.isposinf(wanted).any()


@pytest.mark.parametrize("name", list(FORMATS)[:-1])
def test_ties_and_their_neighbours_round_as_specified(name):
    values = np.unique(np.nan_to_num(every_value(name), posinf=0, neginf=0))
    ties = (values[1:] + values[:-1]) / 2
    beyond = values[-1] * np.array([1.01, 1.1, 1.3, 2, -1.3, -9])
    reals = np.concatenate(
        [values, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), beyond]
    )
    tensor, saturates = TensorInfo(reals.shape, DTYPES[name]), DTYPES[name].bits < 8
    wanted = [gfloat.round_float(FORMATS[name], x, sat=saturates) for x in reals.tolist()]
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(tensor.decode(tensor.encode(reals)), wanted)


@pytest.mark.parametrize(
    ("name", "block_format"),
    [
        ("mxfp8", formats.format_info_mxfp8_e4m3),
        ("mxfp6", formats.format_info_mxfp6_e2m3),
        ("mxfp4", formats.format_info_mxfp4_e2m1),
        ("mxint8", formats.format_info_mxint8),
    ],
)
def test_microscaling_blocks_decode_as_specified(name, block_format):
    tensor, stored = weights = drawn_weights(name, terms=64, fill={"weights": "exhaustive"})
    # The specification's int8 elements count in 64ths, and our scales count in whole codes.
    exponents = (np.log2(tensor.scale) + 127 + 6 * (name == "mxint8")).astype(int).ravel()
    blocks = zip(exponents.tolist(), stored.view(np.uint8).reshape(-1, 32).tolist(), strict=True)
    wanted = [list(gfloat.decode_block(block_format, [scale, *codes])) for scale, codes in blocks]
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(weights.real.reshape(-1, 32), wanted)


@pytest.mark.parametrize("name", [*GGML, "mxfp4", "nvfp4"])
def test_gguf_reads_our_blocks_as_we_do(name):
    weights = drawn_weights(name, fill={"weights": "exhaustive"})
    data = np.frombuffer(packed(weights), np.uint8).reshape(6, -1)
    theirs = gguf.dequantize(data, gguf.GGMLQuantizationType[name.upper()])
    np.testing.assert_array_equal(theirs, weights.real.astype(np.float32))


@pytest.mark.parametrize("name", GGML)
def test_any_bytes_unpack_as_gguf_reads_them_and_pack_again(name):
    kind, random = gguf.GGMLQuantizationType[name.upper()], np.random.default_rng(0)
    length, size = gguf.GGML_QUANT_SIZES[kind]
    data = random.integers(0, 256, (40, size), np.uint8)
    floats = data[:, -2:] if name == "q6_k" else data[:, : 4 if name[-1] in "1k" else 2]
    scales = random.normal(size=(40, floats.shape[1] // 2)) * (np.arange(40) % 9 > 0)[:, None]
    scales[::5, 0] = 0
    floats[...] = scales.astype(np.float16).view(np.uint8)
    stored, quantization = unpack(data.tobytes(), DTYPES[name], (40, length))
    theirs = gguf.dequantize(data, kind)
    ours = TensorInfo(stored.shape, DTYPES[name], quantization).decode(stored)
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-5)
    again = np.frombuffer(pack(stored, DTYPES[name], quantization), np.uint8).reshape(data.shape)
    np.testing.assert_array_equal(gguf.dequantize(again, kind), theirs)


@pytest.mark.parametrize("name", ["qsymm2", "qasymm2", "qsymm4", "qasymm4", "f4_e2m1", "f6_e3m2"])
def test_elements_are_packed_low_bits_first_with_no_gaps(name):
    dtype, stored = DTYPES[name], drawn_weights(name, terms=7).stored[:5]
    codes = (stored.view(np.uint8).ravel() % 2**dtype.bits).tolist()
    number = sum(code << place * dtype.bits for place, code in enumerate(codes))
    data = pack_bits(stored, dtype.bits)
    assert data == number.to_bytes(-(-35 * dtype.bits // 8), "little")
    assert unpack_bits(data, dtype, stored.shape).tobytes() == stored.tobytes()


def test_normal_floats_are_quantiles_of_a_normal_distribution():
    from scipy.stats import norm

    positive, negative = (norm.ppf(np.linspace(0.9677083, 0.5, n)[:-1]) for n in (9, 8))
    quantiles = np.sort([*positive, 0, *-negative]) / positive[0]
    np.testing.assert_allclose(DTYPES["nf4"].format.levels, quantiles, atol=1e-6)
