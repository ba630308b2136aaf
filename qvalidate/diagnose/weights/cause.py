"""The first account of a kernel's weights that fits the probes, and gives the failing output."""

from functools import partial

import numpy as np

from qvalidate.diagnose.explanation import Shown
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.prediction import Prediction, distance
from qvalidate.diagnose.questions import Questioner
from qvalidate.diagnose.weights.matrix import Weights, output_unit, place_of, summed_last
from qvalidate.diagnose.weights.misreadings import Misreading, misreadings
from qvalidate.diagnose.weights.probe import seen_weights
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import QSYMM4
from qvalidate.numerics.quantization import Quantization
from qvalidate.ops.dense import FullyConnected
from qvalidate.ops.matmul import Matmul
from qvalidate.ops.overflow import of_reals
from qvalidate.records.symptom import without_numbers
from qvalidate.records.tensor import Operand, TensorInfo
from qvalidate.records.verdict import OTHER_CASE, Cause

# Measured numbers are inexact, so this share of the usual error may remain.
_REMAINDER = 1 / 128


def misread_weights(calls: list[Observation], questioner: Questioner) -> Shown | None:
    own, op = calls[0], calls[0].case.op
    if not isinstance(op, FullyConnected | Matmul) or own.whole != own.shape:
        return None
    tensor, true = own.case.tensors[op.second], Weights.of(own)
    if tensor.type.bits > 8 or not (seen := seen_weights(own, questioner)):
        return None
    if not (wrong := seen.differs(true.real)).any():
        return None
    block = summed_last(op, op.second, np.broadcast_to(0, tensor.block)).shape[-2:]
    others = [observed for observed in calls[1:] if observed.count]
    for misreading in misreadings(true, seen, tensor.type, block):
        read = misreading.read
        real = read(true) if callable(read) else read
        against = seen.differs(real) | ~np.isfinite(real)
        # With no rule to say which weights change, a tighter place tells more.
        if place := place_of(wrong, against, tightly=not callable(read)):
            cause = partial(_cause, misreading, place, own)
            if cause(own) and 2 * sum(bool(cause(observed)) for observed in others) >= len(others):
                return Shown.one(cause)
    return None


def _cause(
    misreading: Misreading, place: tuple[str, Array], own: Observation, observed: Observation
) -> Cause | None:
    (claim, figures, fix, read), (where, inside) = misreading, place
    if callable(read) or observed is own:
        true = Weights.of(observed)
        real = np.where(inside, read(true) if callable(read) else read, true.real)
        if not _reproduces(real, observed):
            return None
        found = f"and such weights account for all {np.count_nonzero(observed.valid):,} outputs"
    elif observed.is_slight == own.is_slight:
        found = "on other data of this case"
    else:
        return None
    text = f"In `{own.reading.op.second}`, {claim}{where}{figures and ': '}{figures}."
    text += f" That was found with one-hot rows of input, {found}."
    return Cause(OTHER_CASE, "all", text, fix, without_numbers(claim))


def _reproduces(real: Array, observed: Observation) -> bool:
    reading, op, got = observed.reading, observed.reading.op, observed.got
    turned = summed_last(op, op.second, reading.inputs[op.second].stored).shape
    real = summed_last(op, op.second, (real / output_unit(observed)).reshape(turned))
    if bias := reading.inputs.get("bias"):
        is_scaled = observed.is_float or observed.tensor.quantization
        reading = reading.with_operand(
            "bias", of_reals(bias.real if is_scaled else 1.0 * bias.stored)
        )
    # Ones with a scale each can be any weights, and a contract for quantized ones still applies.
    tensor = TensorInfo(real.shape, QSYMM4, Quantization(real, 0, (1,) * real.ndim))
    reading = reading.with_operand(op.second, Operand(tensor, np.ones(real.shape, np.int8)))
    predicted = Prediction.of(reading.reference(observed.name).nearest_to(observed.output))
    is_near = distance(got, predicted.value) < _REMAINDER * np.median(
        observed.errors[observed.wrong]
    )
    return bool(observed.count and (predicted.admits(got) | is_near)[observed.valid].all())
