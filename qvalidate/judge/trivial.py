"""Whether the rule in force would pass an answer that takes no computing."""

from collections.abc import Iterator

import numpy as np

from qvalidate.judge.compare import compare, measure
from qvalidate.judge.reference import Reference
from qvalidate.judge.weakness import FEWEST_JUDGED
from qvalidate.numerics.arrays import Array, Index, same_bits
from qvalidate.records.tensor import Operand


def trivial_pass(reference: Reference, source: Operand) -> str | None:
    """A wrong and trivial answer that would pass, in words. `source` is the case's input."""
    rule = reference.rule
    derived = rule.is_auto and reference.tensor.type.is_float and reference.allows_error
    if not (derived or rule.abs or rule.rel or rule.ulp or rule.outliers):
        return None  # only the last rounding is allowed for
    at = reference.block_at_hand()
    for name in _not_refuted(reference, source, at):
        answer = _answer(name, reference, source)
        if _differs(answer, reference) and compare(answer, reference).passed:
            return f"{name} would pass too, under the tolerance {rule}"
    return None


def _not_refuted(reference: Reference, source: Operand, at: Index) -> Iterator[str]:
    """One block's allowances rule out nearly every answer, at little cost."""
    expected, rule = reference.expected, reference.rule
    if rule.is_auto:
        _, centre, allowed = reference.bound(at)
    else:
        centre, allowed = expected[at].astype(np.float64), measure(expected, reference, rule, at)[2]
    # Twice the allowance, since a rule in ULPs allows more on one side than on the other.
    slack = np.inf if rule.outliers else 2 * allowed
    if reference.valid is not None:
        slack = np.where(reference.valid[at], slack, np.inf)
    if not (np.abs(centre - reference.tensor.part(at).zero_point) > 2 * slack).any():
        yield from ("zeros", "half the right values")
    if not (centre - slack).max() > (centre + slack).min() and expected.size >= FEWEST_JUDGED:
        yield "a constant"
    alike = source.stored.shape == expected.shape and source.stored.dtype == expected.dtype
    if alike and not (np.abs(source.stored[at].astype(np.float64) - centre) > slack).any():
        yield "the input"


def _answer(name: str, reference: Reference, source: Operand) -> Array:
    tensor, expected = reference.tensor, reference.expected
    if name == "the input":
        return source.stored
    if name != "a constant":
        return tensor.encode(np.nan_to_num(tensor.decode(expected)) * (name != "zeros") / 2)
    values = expected.astype(np.float64)
    values = values[np.isfinite(values) & (True if reference.valid is None else reference.valid)]
    values = values if values.size else np.zeros(1)
    middle = np.median(values) if reference.rule.outliers else (values.min() + values.max()) / 2
    return tensor.quantized(None).encode(np.full(tensor.shape, middle))


def _differs(answer: Array, reference: Reference) -> bool:
    """An answer that is the right one, as a copy's input is, says nothing about the rule."""
    if same_bits(answer, reference.expected):
        return False
    unequal = answer != reference.expected
    return bool((unequal if reference.valid is None else unequal & reference.valid).any())
