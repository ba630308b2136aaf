"""Faults in which terms a reduction takes, and in the integers that hold its sum."""

import numpy as np

from qvalidate.kernels.fault import Fault, vary
from qvalidate.kernels.stages import LANES, Stages
from qvalidate.numerics.arrays import Array, padded
from qvalidate.records.case import Case


class LastTermDropped(Fault):
    """The reduction stops one term early."""

    name = "last_term_dropped"
    shows_with = "a last term that matters"
    fix = "Check the reduction loop's end, and the code that handles its leftover terms."

    def terms(self, values: Array) -> Array:
        return values[..., :-1]


class LastProductDropped(LastTermDropped):
    """The sum of raw products stops one term early, while the offset corrections cover all."""

    terms = Stages.terms

    def raw_dot(self, rows: Array, columns: Array) -> Array:
        return super().raw_dot(rows[..., :-1], columns[..., :-1])


class LastValueZeroed(LastTermDropped):
    """The sum of stored values stops one term early, while the offset is taken off for all."""

    @staticmethod
    def applies(case: Case) -> bool:
        return case.tensors["input"].is_uniform and case.tensors["input"].offset != 0

    def terms(self, values: Array) -> Array:
        return values * (np.arange(values.shape[-1]) < values.shape[-1] - 1)


class LastChannelDropped(LastTermDropped):
    """The loop over channels stops one early, at every tap."""

    @staticmethod
    def applies(case: Case) -> bool:
        return "weights" in case.tensors and len(case.tensors["weights"].shape) > 3

    def terms(self, values: Array) -> Array:
        channels = self.case.tensors["weights"].shape[-1]
        return values[..., np.arange(values.shape[-1]) % channels < channels - 1]


class LastTapDropped(LastChannelDropped):
    """The loop over taps stops one early."""

    def terms(self, values: Array) -> Array:
        return values[..., : -self.case.tensors["weights"].shape[-1]]


class LastInputTermDropped(LastTermDropped):
    """The sum over the input stops one term early; that over the hidden state is whole."""

    _short = ("input", "weights")

    @staticmethod
    def applies(case: Case) -> bool:
        return "recurrent_weights" in case.tensors

    def terms(self, values: Array) -> Array:
        short = any(values is self.inputs[name] for name in self._short)
        return values[..., :-1] if short else values


vary(
    LastInputTermDropped,
    "The sum over the hidden state stops one term early; that over the input is whole.",
    _short=("hidden_state", "recurrent_weights"),
)


class ExtraLanesSummed(Fault):
    """The reduction runs on to a whole number of vectors, into the values that follow."""

    name = "extra_lanes_summed"
    shows_with = "a reduction whose length is no multiple of the vector width"
    fix = "Mask the last vector's extra lanes, or finish the reduction in a scalar loop."
    reads_beyond = True
    _lanes = LANES

    def terms(self, values: Array) -> Array:
        length = values.shape[-1]
        if not self.reads_beyond:
            return padded(values, [(0, 0)] * (values.ndim - 1) + [(0, -length % self._lanes)], 0)
        starts = np.arange(0, values.size, length).reshape(*values.shape[:-1], 1)
        return values.take(starts + np.arange(length + -length % self._lanes), mode="wrap")


class ExtraPowersSummed(ExtraLanesSummed):
    """Softmax's sum runs on to a whole number of vectors, past the end of the row."""

    @staticmethod
    def applies(case: Case) -> bool:
        return hasattr(case.op, "beta")

    def below_peak(self, values: Array, peak: Array) -> Array:
        gain = self.parameter(self.case.op, "beta") * self.case.tensors["input"].step
        self._powers: Array = np.exp((super().terms(values) - peak) * gain)
        return values - peak

    def terms(self, values: Array) -> Array:
        return self._powers


for _form in (ExtraLanesSummed, ExtraPowersSummed):
    for _width in (LANES, 4, 8):
        _runs_on = f"The reduction runs on to a multiple of {_width} terms"
        if _width != LANES:
            vary(_form, f"{_runs_on}, into the values that follow.", _lanes=_width)
        vary(_form, f"{_runs_on}, padded with stored 0.", _lanes=_width, reads_beyond=False)


class PairSaturation(Fault):
    """Neighbouring products of stored values are added with int16 saturation."""

    name = "pair_saturation"
    shows_with = "a uint8 input and int8 weights, both large"
    fix = "Widen before adding, or keep the weights within 7 bits for instructions like pmaddubsw."

    @staticmethod
    def applies(case: Case) -> bool:
        x, weights, *_ = (tensor.type for tensor in case.tensors.values())
        x = case.contract.dynamic.type if case.contract.dynamic else x
        return (x.storage_name, weights.storage_name) == ("uint8", "int8")

    def _run_length(self, terms: int) -> int:
        """How many terms lie side by side in memory; a pair never spans two such runs."""
        innermost = list(self.case.tensors.values())[1].shape[-1]
        return terms if terms % innermost else innermost

    def raw_dot(self, rows: Array, columns: Array) -> Array:
        terms = rows.shape[-1]
        run = self._run_length(terms)
        rows, columns = rows.astype(np.int32), columns.astype(np.int32).swapaxes(-1, -2)
        total = np.zeros((), np.int64)
        for start in range(0, terms, run):
            for first in range(start, start + run, 2):
                pair = slice(first, min(first + 2, start + run))
                total = total + (rows[..., pair] @ columns[..., pair, :]).clip(-(2**15), 2**15 - 1)
        return total

    def centred_sums(
        self, sums: Array, rows: Array, columns: Array, zeros: tuple[Array, Array]
    ) -> Array:
        stored = rows + zeros[0], columns + zeros[1]
        return sums + (self.raw_dot(*stored) - super().raw_dot(*stored)).astype(sums.dtype)


class PairSaturationAcrossTaps(PairSaturation):
    def _run_length(self, terms: int) -> int:
        return terms


class PairSaturationOfShiftedInput(PairSaturation):
    """With the input shifted by 128 to make it unsigned, pairs of products saturate in int16."""

    @staticmethod
    def applies(case: Case) -> bool:
        return [t.type.storage_name for t in case.tensors.values()][:2] == ["int8", "int8"]

    def raw_dot(self, rows: Array, columns: Array) -> Array:
        shift = 128 * columns.sum(axis=-1, dtype=np.int64)[..., np.newaxis, :]
        return super().raw_dot(rows.astype(np.int32) + 128, columns) - shift


class AccumulatorWraps(Fault):
    """The sum is kept in too few bits: 16, or 32 for 16-bit inputs."""

    name = "accumulator_wraps"
    shows_with = "long or large sums"
    fix = "Sum in 32 bits, or in 64 for 16-bit inputs."

    def accumulate(self, total: Array, bias: Array | int) -> Array:
        narrow = f"i{min(2 * self.case.tensors['input'].dtype.itemsize, 4)}"
        return (total + bias).astype(narrow).astype(np.int64)


class AccumulatorWrapsBeforeBias(AccumulatorWraps):
    def accumulate(self, total: Array, bias: Array | int) -> Array:
        return super().accumulate(total, 0) + bias


class FirstBatchCorrection(Fault):
    """The offset-correction term of every batch is that of batch 0."""

    name = "first_batch_correction"
    shows_with = "several batches, and an offset that is not 0"
    fix = "Advance the row and column sums with the batch."

    def batch_correction(self, correction: Array) -> Array:
        return correction[(0,) * (correction.ndim - 2)]
