"""Ways to rule a fault out that cost less than replaying it."""

from typing import Any

import numpy as np

from qvalidate.diagnose.observation import Observation, distance
from qvalidate.diagnose.replay import KNOWABLE, attempt
from qvalidate.kernels.fault import Call, Fault, trace
from qvalidate.kernels.pipeline import PROBE
from qvalidate.numerics.arrays import Array, Index

_PROBE_ROWS = 8
_PROBE_ELEMENTS = 256


class Calls:
    """The stages that the sound kernel calls; in a small case, with arguments and results."""

    def __init__(self, seen: Observation) -> None:
        self._seen, self._calls, self.used = seen, list[Call](), set[str]()
        self.weights: list[str] = []  # the inputs that a kernel may prepare ahead
        trace(seen.case, seen.inputs, self._record)

    def _record(self, call: Call) -> None:
        self.used.add(call.stage)
        if call.stage == "load_weights":
            self.weights += call.arguments
        if not self._seen.is_large:
            self._calls.append(call)

    def changed_by(self, form: type[Fault]) -> bool:
        case = self._seen.case
        if not form.replaces:
            return form.misread(case) is not case
        if not form.replaces & self.used:
            return False
        if self._seen.is_large:
            return True
        stages = form(case, self._seen.inputs, {})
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


class Probe:
    """A small block of a large output, on which most replays can be refuted."""

    def __init__(self, seen: Observation) -> None:
        self._seen, self._at = seen, _block_of_worst(seen)
        wrong = seen.masks[seen.name][self._at]
        self._got = seen.outputs[seen.name][self._at][wrong].astype(np.float64)
        expected = seen.references[seen.name].expected[self._at][wrong].astype(np.float64)
        self._errors = distance(self._got, expected)
        self._wrong = wrong
        # A kernel that rearranges its blocks afterwards gives nonsense here even when it is sound.
        sound = self._values(Fault) if seen.is_large else None
        self._works = sound is not None and bool((distance(sound, expected) <= self._errors).all())

    def _values(self, form: type[Fault]) -> Array | None:
        seen = self._seen
        with self:
            outputs = attempt(form, seen.case, seen.inputs)
        if outputs is None:
            return None
        return outputs[seen.name][self._at][self._wrong].astype(np.float64)

    def refutes(self, form: type[Fault]) -> bool:
        if not self._works:
            return False
        if (values := self._values(form)) is None:
            return True
        gaps = distance(self._got, values)
        nearer = (gaps <= self._errors / 2) & np.isfinite(gaps)
        return bool(nearer.mean() < KNOWABLE)

    def __enter__(self) -> None:
        self._token = PROBE.set((self._seen.tensor.shape, self._at))

    def __exit__(self, *_: object) -> None:
        PROBE.reset(self._token)


def _block_of_worst(seen: Observation) -> Index:
    shape, worst = seen.tensor.shape, seen.comparisons[seen.name].worst
    if len(shape) == 1 or not worst or not seen.masks[seen.name][worst[0].index]:
        centre = tuple(map(int, np.unravel_index(seen.masks[seen.name].argmax(), shape)))
    else:
        centre = worst[0].index
    axis = max(len(shape) - 2, 0)
    count = _PROBE_ROWS if len(shape) > 1 else _PROBE_ELEMENTS
    return (*(slice(i, i + 1) for i in centre[:axis]), slice(centre[axis], centre[axis] + count))
