from importlib.util import find_spec

import numpy as np
import pytest

from qvalidate.records.errors import InputError
from tests.models.checks import imported
from tests.support import needs, run_case, solved

if find_spec("gguf"):
    import gguf

RANDOM = np.random.default_rng(0)
KINDS = ["F32", "F16", "BF16", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "MXFP4", "Q4_K", "Q6_K"]


@pytest.fixture(autouse=True)
def _gguf():
    needs(find_spec("gguf"), "gguf")


def blocks(kind, *shape):
    if not kind.name.endswith("_K"):
        return gguf.quants.quantize(RANDOM.normal(size=shape).astype(np.float32), kind)
    # The package has no quantizer for these. Any bytes will do whose f16 scales are finite.
    size = gguf.quants.quant_shape_to_byte_shape(shape, kind)
    return RANDOM.integers(0, 256, size).astype(np.uint8) & 0xB7


def written(folder, **tensors):
    writer = gguf.GGUFWriter(folder / "m.gguf", "llama")
    for name, (kind, data) in tensors.items():
        writer.add_tensor(name, data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return folder / "m.gguf"


def tensor(name, *shape):
    kind = gguf.GGMLQuantizationType[name]
    return kind, blocks(kind, *shape)


def test_each_matrix_has_the_values_that_gguf_reads(tmp_path):
    tensors = {name: tensor(name, 5, 256) for name in KINDS} | {"up_exps": tensor("Q4_0", 3, 5, 64)}
    others = {"norm": tensor("F32", 256), "odd": tensor("Q2_K", 5, 256)}
    result, cases = imported(written(tmp_path, **tensors, **others), tokens=7)
    assert [note.text for note in result.skipped] == ["qvalidate has no type q2_k"]
    for case, (kind, data) in zip(cases, tensors.values(), strict=True):
        weights, theirs = solved(case)[0].inputs["weights"], gguf.quants.dequantize(data, kind)
        assert weights.tensor.type.name == kind.name.lower()
        assert np.allclose(weights.real, theirs, rtol=0, atol=1e-6 * np.abs(theirs).max())
        assert case.tensors["input"].shape[0] == 7
        assert run_case(case).passed


def test_a_truncated_file_is_refused(tmp_path):
    content = (path := written(tmp_path, w=tensor("Q4_0", 8, 256))).read_bytes()
    for length in (6, 30, 90, len(content) - 100):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match="truncated"):
            imported(path)
