"""Outputs that hold something of an earlier call."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from qvalidate.diagnose.hypothesis import Hypothesis
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.prediction import Prediction
from qvalidate.diagnose.reading import Reading
from qvalidate.judge.trial import Trial
from qvalidate.kernels.faults.reading import StaleState
from qvalidate.records.verdict import UNSTABLE

Mixture = Callable[[Reading, Trial], Reading]


def stale(series: Series) -> Iterator[Hypothesis]:
    observed = series.first
    for when in observed.earlier:
        for kept, mixture in _mixtures(observed.reading):
            claim = f"The kernel keeps the {kept} of an earlier run: {when}"
            predict = partial(_mixed, when, mixture)
            yield Hypothesis(StaleState.name, claim, StaleState.fix, 7, predict)
        fix = "Clear or overwrite every buffer that outlives a call."
        for how, result in (("holds", _old_result), ("is added to", _sum_with_old_result)):
            claim = f"The output {how} the result of an earlier run: {when}"
            yield Hypothesis(UNSTABLE, claim, fix, 8, partial(result, when))


def _mixed(when: str, mixture: Mixture, observed: Observation) -> Prediction:
    reading = mixture(observed.reading, observed.earlier[when]())
    return reading.answer(observed.name, observed.shape)


def _old_result(when: str, observed: Observation) -> Prediction:
    return Prediction.of(observed.earlier[when]().references[observed.name])


def _sum_with_old_result(when: str, observed: Observation) -> Prediction:
    old = _old_result(when, observed).raw - observed.tensor.zero_point
    return observed.right.moved_to(observed.right.raw + old)


def _mixtures(reading: Reading) -> Iterator[tuple[str, Mixture]]:
    weights = [name for name in reading.inputs if name.endswith("weights")]
    scaled = [name for name, tensor in reading.spec.tensors.items() if tensor.type.quantized]
    for name in reading.inputs:
        yield name, partial(_kept, [name], [], ())
    if weights:
        yield "weights", partial(_kept, weights, [], ())
    if len(rest := [name for name in reading.inputs if name != "input"]) > 1:
        yield " and ".join(rest), partial(_kept, rest, [], ())
    if weights and scaled:
        yield "centred weights", partial(_kept, weights, weights, ("offset",))
        yield "decoded weights", partial(_kept, weights, weights, ("scale", "offset"))
        yield "weights and multipliers", partial(_kept, weights, scaled, ("scale",))
    if scaled:
        yield "multipliers", partial(_kept, [], scaled, ("scale",))
        yield "multipliers and offsets", partial(_kept, [], scaled, ("scale", "offset"))


def _kept(
    values: list[str], encodings: list[str], fields: tuple[str, ...], reading: Reading, old: Trial
) -> Reading:
    for name in values:
        reading = reading.with_stored(
            name, lambda x, n=name: np.reshape(old.inputs[n].stored, x.shape)
        )
    for name in encodings:
        kept = {field: getattr(old.tensors[name], field) for field in fields}
        reading = reading.with_tensor(name, reading.spec.tensors[name].rescaled(**kept))
    return reading
