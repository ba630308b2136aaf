"""What runtimes are known to do to a product's operands, whatever the case declares.

A suite states this itself, and is told the line if it does not. A case that a tool draws has nobody
to state it, so the tool writes it in.
"""

from collections.abc import Collection

from qvalidate.numerics.dtypes import BF16, F16, F32, FLOATS
from qvalidate.ops.convolution import Convolution2d
from qvalidate.ops.mixed import Product
from qvalidate.records.case import Spec
from qvalidate.records.contract import UNSTATED, Contract, Dynamic

_CUDNN = ("conv2d", "conv3d", "transposed_conv2d")


def known_contract(target: Collection[str], spec: Spec) -> Contract:
    """`target` holds every name of the target."""
    if not isinstance(op := spec.op, Product):
        return UNSTATED
    x, weights = spec.tensors["input"].type, spec.tensors[op.second]
    if x not in FLOATS:
        return Contract(accumulator="f22") if "torch:cuda" in target and x.is_float else UNSTATED
    if "ggml" in target and (scheme := weights.type.scheme):
        by_256 = Dynamic(dtype="qsymm8", block=256)
        return Contract(dynamic=by_256 if scheme.multiple_type else Dynamic(dtype="q8_0"))
    if "ggml" in target:
        return _narrowed(weights.type.name) if weights.type is not x else UNSTATED
    if "torch:cuda" in target and x is F32 and op.name in _CUDNN:
        return Contract(operands="tf32")
    if weights.type in FLOATS:
        return UNSTATED
    if "torch" in target and x in (F16, BF16):
        return _narrowed(x.name)
    if "litert:xnnpack" in target:
        return Contract(dynamic=_by_row("qasymm8"), operands="bf16" if weights.has_blocks else None)
    if "litert" in target:
        is_packed = "litert:optimized" in target and weights.type.bits == 4
        has_one_scale = weights.is_uniform or weights.shape[weights.axis] == 1
        symmetric = has_one_scale if isinstance(op, Convolution2d) else is_packed
        return Contract(dynamic=_by_row("qsymm8" if symmetric else "qasymm8"))
    return UNSTATED


def _by_row(dtype: str) -> Dynamic:
    return Dynamic.model_validate({"dtype": dtype, "block": "row"})


def _narrowed(dtype: str) -> Contract:
    return {"f16": Contract(operands="f16"), "bf16": Contract(operands="bf16")}.get(dtype, UNSTATED)
