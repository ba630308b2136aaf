"""How far the target's chain of results has come from the reference's."""

import math

import numpy as np

from qvalidate.models.tensor import ModelTensor
from qvalidate.numerics.arrays import Array
from qvalidate.records.trace import Distance, FinalAnswer


def _is_numeric(values: object) -> bool:
    return isinstance(values, np.ndarray) and values.dtype.kind not in "OSUc"


def distance(got: Array, reference: Array, tensor: ModelTensor | None) -> Distance:
    if not _is_numeric(reference):
        return Distance()
    if got is reference:
        return Distance(elements=got.size)
    mine, theirs = got.astype(np.float64), reference.astype(np.float64)
    differs = (mine != theirs) & ~(np.isnan(mine) & np.isnan(theirs))
    gaps = np.nan_to_num(np.abs(mine[differs] - theirs[differs]), nan=math.inf, posinf=math.inf)
    errors = gaps
    if tensor and tensor.quantization:
        theirs = tensor.decode(reference)
        errors = (tensor.decode(got) - theirs)[differs]
    error, size = np.linalg.norm(errors), np.linalg.norm(theirs[np.isfinite(theirs)])
    relative = float(error / size) if size else math.inf if error else 0.0
    return Distance(relative, float(gaps.max(initial=0)), gaps.size, got.size)


def add_answer(
    answer: FinalAnswer, got: Array, reference: Array, tensor: ModelTensor | None
) -> None:
    answer.drift |= distance(got, reference, tensor)
    are_scores = tensor and (tensor.is_float or tensor.quantization)
    if are_scores and _is_numeric(got) and got.size and got.shape[-1:] > (1,):
        other = got.astype(np.float64).argmax(-1) != reference.astype(np.float64).argmax(-1)
        answer.rows += other.size
        answer.rows_with_another_class += int(np.count_nonzero(other))
