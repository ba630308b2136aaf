"""A small part of a large case, which keeps the diagnosis within bounded time and memory.

Most operators compute each row, head or channel from a slice of their inputs. Such slices make a
case of their own, whose output is a slice of the kernel's.
"""

from contextlib import suppress
from itertools import combinations

import numpy as np

from qvalidate.diagnose.observation import Observation
from qvalidate.diagnose.prediction import distance
from qvalidate.diagnose.reading import Length, Reading, sized_for
from qvalidate.judge.judgement import Answer, Judgement, judge
from qvalidate.judge.trial import trial_of
from qvalidate.numerics.arrays import Index, Shape
from qvalidate.records.case import Spec
from qvalidate.records.errors import CaseError
from qvalidate.records.tensor import Operand

_MOST_OUTPUTS, _MOST_WORK = 1 << 14, 1.5e6
# What cannot be cut to size is taken whole, up to this.
MOST_WHOLE = 1 << 20
# An axis whose errors begin far along it is not cut, up to this size: its length is the point.
_MOST_UNCUT = 1 << 17
# Parts start and end on multiples of this, so that they keep their place in vectors and tiles.
_TILE = 64
# An edge is dropped whole, since some of its changed results agree by luck.
_AGREEMENT = 0.95


def is_large(spec: Spec) -> bool:
    return spec.work > _MOST_WORK or any(
        spec.tensors[n].size > _MOST_OUTPUTS for n in spec.op.outputs
    )


def part_of(judgement: Judgement, output: str) -> Observation | None:
    """Around the first wrong element of an output."""
    wrong, reading = judgement.comparisons[output].wrong, Reading.of(judgement.trial)
    assert wrong is not None
    first = np.unravel_index(wrong.argmax(), wrong.shape)
    lengths = [length for length in reading.lengths(output) if length.output_axis is not None]
    windows = _windows(lengths, wrong.shape, tuple(map(int, first)), reading.spec.work)
    # Some axes cannot be cut, such as that of a softmax. Only the attempt shows which.
    for count in range(len(windows), 0, -1):
        for cut in combinations(windows, count):
            with suppress(CaseError):
                if part := _cut(
                    judgement, reading, output, {length: windows[length] for length in cut}
                ):
                    return part
    return None


def _windows(
    lengths: list[Length], shape: Shape, centre: Shape, work: float
) -> dict[Length, slice]:
    """Outer axes are cut first and hardest."""
    excess = max(work / _MOST_WORK, np.prod(shape) / _MOST_OUTPUTS)
    windows: dict[Length, slice] = {}
    for length in sorted(lengths, key=lambda length: length.output_axis or 0):
        axis, size = length.output_axis or 0, length.size
        # A short last axis is cut only as a last resort, as for a pad, whose other axes cannot be.
        must_cut = not windows and size <= _TILE and np.prod(shape) > MOST_WHOLE
        tile = _TILE if axis == len(shape) - 1 and not must_cut else 16 if size > 32 else 2
        kept = max(int(size / excess) // tile, 1) * tile
        matters = (
            centre[axis] >= 4 * _TILE and size <= _MOST_UNCUT and np.prod(shape) <= 16 * _MOST_UNCUT
        )
        if excess > 1 and kept < size == shape[axis] and not matters:
            start = min(centre[axis] // tile, (size - kept) // tile) * tile
            stop = size if size - start < kept + tile else start + kept
            windows[length], excess = slice(start, stop), excess * (stop - start) / size
    return windows


def _cut(
    judgement: Judgement, reading: Reading, output: str, windows: dict[Length, slice]
) -> Observation | None:
    assert judgement.answer
    whole = judgement.trial.references[output]
    on_output = {length.output_axis: window for length, window in windows.items()}
    at = tuple(on_output.get(axis, slice(0, None)) for axis in range(len(whole.tensor.shape)))
    if whole.expected[at].size > MOST_WHOLE:
        return None
    on_inputs = {axis: window for length, window in windows.items() for axis in length.axes}
    for name, (tensor, stored) in reading.inputs.items():
        index: Index = tuple(on_inputs.get((name, a), slice(None)) for a in range(stored.ndim))
        cut = tensor.part(index) if tensor.quantization else tensor
        reading = reading.with_operand(name, Operand(cut, np.ascontiguousarray(stored[index])))
    op = sized_for(reading.op, reading.shapes)
    shapes = op.shapes(reading.shapes)
    tensors = {name: t._replace(shape=shapes[name]) for name, t in reading.spec.tensors.items()}
    trial = trial_of(
        reading.spec._replace(op=op, tensors=tensors), judgement.trial.case.seed, reading.inputs
    )
    trial = trial._replace(references={output: trial.references[output]})
    answer = Answer({output: judgement.answer.outputs[output][at]}, judgement.answer.poisoned)
    part = Observation(judge(trial, answer), output)
    # Where the cut changes the result, as at a convolution's new edge, the part says nothing.
    agrees = (
        distance(part.expected, whole.expected[at].astype(np.float64)) <= part.width * part.is_float
    )
    for axis in on_output:
        others = tuple(a for a in range(agrees.ndim) if a != axis)
        agrees &= agrees.mean(others, keepdims=True) > _AGREEMENT * agrees.mean(others).max()
    part = part.only(agrees)
    part.origin, part.whole = tuple(window.start for window in at), whole.tensor.shape
    return part if agrees.mean() > 1 / 2 and part.count else None
