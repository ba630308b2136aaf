"""Reading a product's weights back out of the kernel, with rows of input that hold one value."""

import numpy as np

from qvalidate.diagnose.nearby.frozen import Frozen, freeze
from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.questions import Questioner
from qvalidate.diagnose.recipes import unchanged
from qvalidate.diagnose.weights.matrix import Seen, Weights, output_unit, summed_last
from qvalidate.numerics.arrays import Array

_MOST_ROWS, _MOST_CALLS = 512, 64


def seen_weights(own: Observation, questioner: Questioner) -> Seen | None:
    case = _with_more_rows(own, questioner) or freeze(own.trial)
    op, source = own.reading.op, case.spec.tensors["input"]
    *batch, rows, terms = summed_last(op, "input", case.arrays["input"]).shape
    if terms > rows * _MOST_CALLS:
        return None
    # A kernel that quantizes this input finds a scale of 1, which no format rounds.
    dynamic = own.case.contract.dynamic
    height = dynamic.type.highest if dynamic else 1
    if not source.type.is_float:
        ends = source.type.lowest, source.type.highest
        height = max((end - np.mean(source.offset) for end in ends), key=abs)
    if questioner.takes_fields:
        case = _laid_bare(case, np.abs(Weights.of(own).real).max() * np.abs(height * source.step))
    if "bias" in case.arrays:
        case = case.holding({"bias": np.zeros_like(case.arrays["bias"])})
    readings = []
    for first in range(0, terms, rows):
        hot = np.broadcast_to(np.eye(rows, terms, first), (*batch, rows, terms))
        x = source.encode(
            summed_last(op, "input", hot).reshape(source.shape) * height * source.step
        )
        if not (answer := questioner.observe(case.holding({"input": x}), unchanged, own.name)):
            return None
        heights = summed_last(op, "input", source.decode(x)).sum(-1, keepdims=True)
        readings.append(_read(answer) / heights)
    # Batches that share their weights are represented by the first.
    owners = ((1,) * len(own.shape) + own.reading.shapes[op.second])[-readings[0].ndim + 1 : -2]
    both = np.concatenate(readings, -2)[:, *map(slice, owners), :terms].mT
    values, doubt = both.reshape(2, -1, terms) * output_unit(own)
    is_coarse = dynamic or own.case.contract.operands or own.case.contract.accumulator
    doubt = np.abs(doubt) + np.abs(values) * 2.0 ** (-8 if is_coarse else -20)
    return Seen(values, doubt) if np.isfinite(values).all() else None


def _with_more_rows(own: Observation, questioner: Questioner) -> Frozen | None:
    """It takes fewer calls, but may take another path through the kernel, where all is well."""
    op, shapes = own.reading.op, own.reading.shapes
    *batch, _, terms = summed_last(op, "input", own.trial.stored_inputs["input"]).shape
    tall = summed_last(op, "input", np.broadcast_to(0, (*batch, min(terms, _MOST_ROWS), terms)))
    case = freeze(own.trial).changed({"shape": shapes | {"input": tall.shape}})
    again = case and questioner.observe(case, unchanged, own.name)
    return case if again and again.count else None


def _laid_bare(case: Frozen, reach: Array) -> Frozen:
    """With no activation, and with an output whose steps span a little more than one product."""
    op, output = case.spec.op, case.spec.tensors["output"]
    if output.type.quantized and output.is_uniform:
        low, high = output.type.lowest, output.type.highest
        scale = float(np.float32(2.5 * reach.max() / (high - low)))
        output = output.rescaled(scale, int(low + high + 1) // 2)
    op = op.model_copy(update={"activation": None}) if hasattr(op, "activation") else op
    return Frozen(case.spec._replace(op=op, tensors={**case.spec.tensors, "output": output}))


def _read(answer: Observation) -> Array:
    """The real outputs, and how far each may be off. A clamped one says nothing."""
    step, doubt = answer.tensor.step, np.where(answer.is_free, answer.width, np.inf)
    both = (answer.got - answer.tensor.zero_point) * step, doubt * step
    return np.array([np.atleast_2d(values) for values in both])
