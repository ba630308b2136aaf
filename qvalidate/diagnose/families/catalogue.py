"""The catalogue's faults, replayed in the built-in kernels."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from qvalidate.diagnose.hypothesis import Hypothesis
from qvalidate.diagnose.observation import Observation, Series
from qvalidate.diagnose.prediction import Prediction
from qvalidate.kernels import FAULTS, KERNELS
from qvalidate.kernels.fault import Fault, StageCall, trace
from qvalidate.kernels.faults.reading import ParameterIgnored, StaleState
from qvalidate.kernels.faults.rounding import HalfAddedTwice, RoundsWrongly
from qvalidate.kernels.faults.terms import ExtraLanesSummed
from qvalidate.kernels.registry import run_kernel
from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case

_BITS, _DOUBTFUL_BITS = 2.0, 12.0
_FEWEST_ROUNDED = 16


class _Symptoms(NamedTuple):
    output: Array
    largest: float
    only_at_limits: bool


def catalogue(series: Series) -> Iterator[Hypothesis]:
    observed = series.first
    case, inputs = _as_read(observed)
    if type(case.op) not in KERNELS:
        return
    calls: list[StageCall] = []
    trace(case, inputs, calls.append)
    symptoms, used = _symptoms(observed), {call.stage for call in calls}
    for name, forms in FAULTS.items():
        for form in forms if name != StaleState.name else ():
            # In a maximum, lanes of zeros cannot be told from a start at 0, which is likelier.
            if (
                issubclass(form, ExtraLanesSummed)
                and not form.reads_beyond
                and takes_extremes(case)
            ):
                continue
            if not (form.applies(case) and form.admits(symptoms)):
                continue
            if issubclass(form, RoundsWrongly) and _all_moved(series):
                continue
            if form.misread(case) is not case or (
                form.replaces & used and _changes(form(case, inputs, {}), calls)
            ):
                # An honest variation seldom errs much, so a bug that does the same comes first.
                is_doubtful = form.is_variation and not series.is_slight
                # And so does a cause that says which parameter is at fault.
                is_doubtful |= form is ParameterIgnored
                yield replace(replay(form), bits=_DOUBTFUL_BITS) if is_doubtful else replay(form)


def takes_extremes(case: Case) -> bool:
    return hasattr(case.op, "largest") or getattr(case.op, "function", "") == "max"


def _symptoms(observed: Observation) -> _Symptoms:
    reach = 0 if observed.is_float else observed.tensor.type.bits // 8
    right, at_fault = observed.expected, observed.expected[observed.wrong]
    low, high = np.fmin.reduce(right, None) + reach, np.fmax.reduce(right, None) - reach
    at_limits = bool(((at_fault <= low) | (at_fault >= high)).all())
    return _Symptoms(observed.output, float(observed.errors[observed.wrong].max()), at_limits)


def _all_moved(series: Series) -> bool:
    """Every rounding leaves some results alone. To move them all is to add a constant."""
    moved = np.concatenate([(o.errors > 0)[o.is_free] for o in series.all])
    return len(moved) >= _FEWEST_ROUNDED and moved.mean() >= 0.9


def _changes(stages: Fault, calls: list[StageCall]) -> bool:
    """Whether the replaced stages would give anything else, which costs less than a replay."""
    try:
        return not all(
            _same(getattr(stages, call.stage)(*call.arguments), call.result)
            for call in calls
            if call.stage in stages.replaces
        )
    except Exception:  # and so would its replay
        return False


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, tuple | list) and isinstance(b, tuple | list):
        return len(a) == len(b) and all(map(_same, a, b))
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        return a is b or np.array_equal(a, b)
    return bool(a == b)


def _as_read(observed: Observation) -> tuple[Case, Mapping[str, Array]]:
    if not observed.is_granted:
        return observed.case, observed.trial.stored_inputs
    spec, inputs = observed.reading
    case = replace(observed.case, op=spec.op, tensors=spec.tensors)
    return case, {name: operand.stored for name, operand in inputs.items()}


class _Leaning(Fault):
    """Mixed into a form, it moves every value just before that is rounded."""

    round_accumulator = RoundsWrongly.round_accumulator

    def round(self, steps: Array) -> Array:
        return super().round(np.add(steps, self.memory["lean"], dtype=np.float64))


_LEANING: dict[type[Fault], type[Fault]] = {}


def _leaning(form: type[Fault]) -> type[Fault]:
    if form not in _LEANING:
        _LEANING[form] = type("Leaning", (_Leaning, form), {}, listed=False)
    return _LEANING[form]


def replay(form: type[Fault]) -> Hypothesis:
    def run(observed: Observation, stages: type[Fault], **memory: float) -> Array:
        case, inputs = _as_read(observed)
        outputs = run_kernel(stages(form.misread(case), inputs, memory))
        return outputs[observed.name].astype(np.float64).reshape(observed.shape)

    def predict(observed: Observation) -> Prediction:
        values, dtype = run(observed, form), observed.tensor.type

        def span() -> tuple[Array, Array]:
            if observed.is_float:
                return observed.right.moved_to(values).ends
            if not (lean := float(observed.width.max()) - 0.5):
                return values, values
            # Rounding as low and as high as is honest may wrap or clamp.
            lean += (dtype.bits == 16) / 2
            return run(observed, _leaning(form), lean=-lean), run(
                observed, _leaning(form), lean=lean
            )

        return Prediction.finished(values, span, dtype)

    def claim(observed: Observation) -> str:
        return f"{summary(form)} {form.figures(observed.case)}".rstrip(". ")

    # A fault that changes only clamped results has few rivals.
    bits = _BITS - 4 * form.at_limits
    # Below 0, cutting toward zero rounds up too, and it is by far the commoner mistake.
    bits += 1.5 * issubclass(form, HalfAddedTwice)
    traits = {"is_literal": form.flattens, "reads_beyond": form.reads_beyond}
    return Hypothesis(form.name, claim, form.fix, bits, predict, None, **traits)


def summary(form: type[Fault]) -> str:
    return " ".join((form.__doc__ or FAULTS[form.name][0].__doc__ or "").split())
