"""Inputs that suit a layer's real quantization.

Automatic data spans the input's range, but a trained layer's output range is fitted to real
activations, which mostly lie near 0. So automatic data may saturate nearly every output.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from qvalidate.judge.trial import prepare
from qvalidate.judge.weakness import weakness
from qvalidate.numerics.arrays import bits
from qvalidate.records.case import Fill, Spec

Fills = Mapping[str, Fill]

# Wider inputs try more of a kernel, so they win unless narrower ones are this much more varied.
_WORTH_NARROWING = 1.08
_SAMPLED = 1 << 16
_MOST_SEEDS = 4


def _candidates(spec: Spec) -> Iterator[Fills]:
    """Automatic data, then ever narrower bells around real 0."""
    yield {}
    drawn = {name: spec.tensors[name] for name in spec.inputs if name not in spec.arrays}
    quantized = {name: x for name, x in drawn.items() if x.type.quantized and not x.has_blocks}
    for halvings in range(2, 9) if quantized else ():
        yield {
            name: Fill("normal", (float(x.offset), 2.0 ** (x.type.bits - halvings)))
            for name, x in quantized.items()
        }


def _variety(spec: Spec, seed: int) -> float:
    """In bits: the outputs' entropy, and their number of values, which a wide softmax needs."""
    references = prepare(spec, seed).references.values()
    if all(map(weakness, references)):
        return 0.0
    expected = bits(next(iter(references)).expected).ravel()
    _, counts = np.unique(expected[:: expected.size // _SAMPLED | 1], return_counts=True)
    shares = counts / counts.sum()
    return 1 + float(np.log2(len(counts)) - shares @ np.log2(shares))


def suitable_fills(spec: Spec) -> Fills | None:
    """For the inputs that `spec` holds no array for. None if every choice is weak."""
    # A small output varies much from seed to seed.
    seeds = range(_MOST_SEEDS if spec.tensors[spec.op.outputs[0]].size < 4096 else 1)
    chosen, best = None, 0.0
    for fills in _candidates(spec):
        filled = spec._replace(fills=fills)
        variety = min(_variety(filled, seed) for seed in seeds)
        if variety > best * _WORTH_NARROWING:
            chosen, best = fills, variety
    return chosen
