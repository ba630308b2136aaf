"""The contracts that real kernels of a product are known to keep."""

from collections.abc import Iterator

from qvalidate.numerics.dtypes import ALL_TYPES, FLOATS
from qvalidate.ops.mixed import Product
from qvalidate.records.contract import Contract, Dynamic
from qvalidate.records.tensor import TensorInfo, Tensors


def usual_contracts(op: Product, tensors: Tensors) -> Iterator[Contract]:
    """Those that could change this case's result, the strictest first."""
    if op.sums_integers(tensors):
        return
    x, weights = tensors["input"], tensors[op.second]
    if x.type in FLOATS and weights.type not in FLOATS:
        axis = op.block_axes(op.second, len(weights.shape))[-1]
        for dynamic in dict.fromkeys(_dynamic(weights, weights.block[axis])):
            yield Contract(dynamic=dynamic)
    for narrow in ("tf32", "f16", "bf16"):
        precision = ALL_TYPES[narrow].precision
        if any(t.quantization or t.type.precision > precision for t in (x, weights)):
            yield Contract(operands=narrow)
    if x.type in FLOATS and weights.has_blocks:  # as XNNPACK does
        yield Contract(operands="bf16", dynamic=Dynamic(dtype="qasymm8", block="row"))
    if x.type.is_float and x.type.bits <= 8:
        yield from (Contract(accumulator="f22"), Contract(accumulator="f22_fast"))


def _dynamic(weights: TensorInfo, block: int) -> Iterator[Dynamic]:
    own = [block] * weights.has_blocks
    yield Dynamic(dtype="qsymm8", block=32, scale_dtype="f16")
    for size in (*own, "row", "tensor", 32, 64, 128, 256):
        yield Dynamic.model_validate({"dtype": "qsymm8", "block": size})
    for size in ("row", "tensor", *own):
        yield Dynamic.model_validate({"dtype": "qasymm8", "block": size})
    for size in own:
        yield Dynamic(dtype="qsymm8", block=size, scale_dtype="f16")
    if weights.type.is_float:
        for size in ("row", "tensor", 128):
            yield Dynamic.model_validate({"dtype": "f8_e4m3", "block": size})
        for scheme in ("mxfp8", "mxfp4", "nvfp4"):
            yield Dynamic.model_validate({"dtype": scheme})
