"""Ways to rule a fault out that cost less than replaying it."""

from typing import Any

import numpy as np

from qvalidate.diagnose.observation import Observation, distance
from qvalidate.diagnose.replay import KNOWABLE, attempt
from qvalidate.kernels.fault import Fault, StageCall, trace
from qvalidate.kernels.pipeline import ONLY_BLOCK
from qvalidate.numerics.arrays import Array, Index

_SAMPLE_ROWS = 8
_SAMPLE_ELEMENTS = 256


class StageCalls:
    """The stages that the sound kernel calls; in a small case, with arguments and results."""

    def __init__(self, observed: Observation) -> None:
        self._observed, self._calls, self.used = observed, list[StageCall](), set[str]()
        self.weights: list[str] = []  # the inputs that a kernel may prepare ahead
        trace(observed.case, observed.inputs, self._record)

    def _record(self, call: StageCall) -> None:
        self.used.add(call.stage)
        if call.stage == "load_weights":
            self.weights += call.arguments
        if not self._observed.is_large:
            self._calls.append(call)

    def changed_by(self, form: type[Fault]) -> bool:
        case = self._observed.case
        if not form.replaces:
            return form.misread(case) is not case
        if not form.replaces & self.used:
            return False
        if self._observed.is_large:
            return True
        stages = form(case, self._observed.inputs, {})
        try:
            return not all(
                _same(getattr(stages, call.stage)(*call.arguments), call.result)
                for call in self._calls
                if call.stage in form.replaces
            )
        except Exception:  # and so would its replay
            return False


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return a is b or np.array_equal(a, b)
    return bool(a == b)


class SampleBlock:
    """A small block of a large output, on which most replays can be refuted."""

    def __init__(self, observed: Observation) -> None:
        self._observed, self._at = observed, _block_of_worst(observed)
        wrong = observed.masks[observed.name][self._at]
        self._got = observed.outputs[observed.name][self._at][wrong].astype(np.float64)
        expected = observed.references[observed.name].expected[self._at][wrong].astype(np.float64)
        self._errors = distance(self._got, expected)
        self._wrong = wrong
        # A kernel that rearranges its blocks afterwards gives nonsense here even when it is sound.
        sound = self._values(Fault) if observed.is_large else None
        self._works = sound is not None and bool((distance(sound, expected) <= self._errors).all())

    def _values(self, form: type[Fault]) -> Array | None:
        observed = self._observed
        with self:
            outputs = attempt(form, observed.case, observed.inputs)
        if outputs is None:
            return None
        return outputs[observed.name][self._at][self._wrong].astype(np.float64)

    def refutes(self, form: type[Fault]) -> bool:
        if not self._works:
            return False
        if (values := self._values(form)) is None:
            return True
        gaps = distance(self._got, values)
        nearer = (gaps <= self._errors / 2) & np.isfinite(gaps)
        return bool(nearer.mean() < KNOWABLE)

    def __enter__(self) -> None:
        self._token = ONLY_BLOCK.set((self._observed.tensor.shape, self._at))

    def __exit__(self, *_: object) -> None:
        ONLY_BLOCK.reset(self._token)


def _block_of_worst(observed: Observation) -> Index:
    shape, worst = observed.tensor.shape, observed.comparisons[observed.name].worst
    if len(shape) == 1 or not worst or not observed.masks[observed.name][worst[0].index]:
        centre = tuple(map(int, np.unravel_index(observed.masks[observed.name].argmax(), shape)))
    else:
        centre = worst[0].index
    axis = max(len(shape) - 2, 0)
    count = _SAMPLE_ROWS if len(shape) > 1 else _SAMPLE_ELEMENTS
    return (*(slice(i, i + 1) for i in centre[:axis]), slice(centre[axis], centre[axis] + count))
