"""The comparison. It applies the rule that the report shows, and nothing else."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from qvalidate.judge.lean import Finding, find_lean
from qvalidate.judge.reference import Reference
from qvalidate.judge.sample import Sampler
from qvalidate.numerics.arrays import Array, Index, bits, corner, poison, quietly, same_bits
from qvalidate.numerics.rounding import ordinal, spacing
from qvalidate.records.tensor import TensorInfo
from qvalidate.records.tolerance import Rule
from qvalidate.records.verdict import Element, Lean

WORST_KEPT = 5


@dataclass
class Comparison:
    compared: int
    passed: bool = True
    mismatches: int = 0  # outside the tolerance, whether or not `outliers` forgives them
    unwritten: int = 0  # of the mismatches, those that still hold their poison
    max_abs_error: float = 0.0
    tolerance_used: float = 0.0
    wrong: Array | None = None  # a mask of the mismatches
    worst: list[Element] = field(default_factory=list)
    lean: Lean | None = None  # what is wrong with the errors together

    def count(self, abs_error: float, tolerance_used: float) -> None:
        """Take in the largest errors of some more elements."""
        self.max_abs_error = max(self.max_abs_error, abs_error)
        self.tolerance_used = max(self.tolerance_used, tolerance_used)


class BlockErrors(NamedTuple):
    """One block's errors. They are 0 where it equals the reference or is not compared."""

    gap: Array  # from the expected value; infinite where either of the two is not finite
    error: Array  # what the rule measures, infinite likewise
    allowed: Array | float


def form_problem(got: object, tensor: TensorInfo) -> str | None:
    """Why `got` cannot be compared. Broadcasting or casting it could hide a wrong result."""
    if not isinstance(got, np.ndarray) or isinstance(got, np.ma.MaskedArray):
        return f"is {type(got).__name__}, not a NumPy array"
    if got.shape != tensor.shape:
        return f"has shape {list(got.shape)}, not {list(tensor.shape)}"
    if got.dtype != tensor.dtype:
        return f"has type {got.dtype}, not {tensor.dtype}"
    return None


def measure(got: Array, reference: Reference, rule: Rule, at: Index) -> BlockErrors:
    dtype, expected = reference.tensor.type, reference.expected[at]
    part = got[at] if dtype.name != "bool" else bits(got[at])
    # float32 is quicker, and exact for narrow integers; under `auto` a gap is only reported.
    exactly = rule.is_auto if dtype.is_float else dtype.bits < 32
    wide: Any = np.float32 if exactly else np.float64
    actual, wanted = part.astype(wide, copy=False), expected.astype(wide, copy=False)
    gap = np.abs(actual - wanted)
    special = dtype.is_float and not math.isfinite(gap.max())
    if special:
        alike = (actual == wanted) | (np.isnan(actual) & np.isnan(wanted))
        gap = np.where(np.isfinite(gap), gap, np.where(alike, 0, np.inf))
    if reference.valid is not None:
        gap = np.where(reference.valid[at], gap, 0)
    if rule.is_auto:
        _, centre, allowed = reference.bound(at)
        error = np.subtract(actual, centre)
        np.abs(error, out=error)
        if special or reference.valid is not None:
            error = np.where((gap > 0) & np.isfinite(gap), error, gap)
        else:
            error *= gap > 0
    else:
        error, magnitude = gap.astype(np.float64), np.abs(wanted, dtype=np.float64)
        allowed = np.maximum(rule.abs or 0, (rule.rel or 0) * magnitude)
        if rule.ulp:
            # So many values, expressed as a distance, on the side where the result lies.
            apart = np.abs(ordinal(part, dtype) - ordinal(expected, dtype))
            step = spacing(magnitude, dtype) if dtype.is_float else 1
            each = np.where(apart > 0, error / apart, step)
            allowed = np.fmax(allowed, np.where(apart == rule.ulp, error, each * rule.ulp))
    if not special:
        return BlockErrors(gap, error, allowed)
    errors = BlockErrors(gap, error, np.where(np.isfinite(allowed), allowed, 0))
    return _forgiving_overflow(errors, actual, reference, at) if rule.is_auto else errors


def _forgiving_overflow(
    errors: BlockErrors, actual: Array, reference: Reference, at: Index
) -> BlockErrors:
    """Near the highest value, an honest error decides whether a result overflows.

    There infinity counts as the number that would follow the highest. So does NaN, in a type that
    has no infinity.
    """
    dtype, exact = reference.tensor.type, reference.bound(at).exact
    beyond = dtype.highest + spacing(np.array(dtype.highest), dtype)
    if reference.result.at(at).may_saturate:
        saturated = np.isfinite(exact) & (np.abs(actual) == dtype.highest)
        exact = np.where(saturated, exact.clip(-dtype.highest, dtype.highest), exact)
        if not dtype.format.holds(math.inf):
            actual = np.where(np.isnan(actual), np.copysign(np.inf, exact), actual)
    distance = np.abs(actual.astype(np.float64).clip(-beyond, beyond) - exact)
    near = np.isinf(errors.gap) & (distance < max(beyond / 16, beyond - dtype.highest))
    gap, error = (np.where(near, distance, sizes) for sizes in errors[:2])
    return BlockErrors(gap, error, errors.allowed)


@quietly
def compare(got: Array, reference: Reference, poisoned: bool = False) -> Comparison:
    """`poisoned` says that the output's buffer held poison before the kernel ran."""
    rule, result = reference.rule, Comparison(reference.compared)
    sampler = Sampler(got, reference)
    unequal = [at for at in reference.blocks() if not same_bits(got[at], reference.expected[at])]
    needs_bounds = len(unequal) > 1 and rule.is_auto and reference.tensor.type.is_float
    for at in reference.with_bounds(unequal) if needs_bounds else unequal:
        if _accept_near_ties(result, got, reference, at):
            continue
        errors = measure(got, reference, rule, at)
        if not (largest := float(errors.gap.max())):
            continue
        shares = errors.error / errors.allowed
        if math.isnan(used := float(shares.max())):  # 0 of 0 allowed; `fmax` is far slower
            used = float(np.fmax.reduce(shares, axis=None))
        result.count(largest, used)
        if used <= 1 or rule.outliers:
            sampler.offer(at)
        # Poison lies at least 128 from an expected integer, and is NaN where a float is finite.
        if used < 1 and largest < 128:
            continue
        wrong = errors.error > errors.allowed
        # No tolerance excuses an element that was never written.
        if poisoned and (largest >= 128 or reference.tensor.type.is_float):
            unwritten = (bits(got[at]) == bits(poison(reference.expected[at]))) & (errors.gap > 0)
            result.unwritten += int(np.count_nonzero(unwritten))
            wrong |= unwritten
        if np.count_nonzero(wrong):
            result.passed &= bool(rule.outliers) and _forgivable(errors.gap[wrong], rule)
            _record(result, got, reference, at, errors, wrong)
    budget = math.floor((rule.outliers or 0) * result.compared * (1 + 1e-12))
    result.passed &= result.mismatches <= budget and not result.unwritten
    sample = sampler.sample() if result.passed else None
    if sample and (finding := find_lean(sample, got.shape[-1])):
        return _leaning(result, got, reference, finding)
    return result


def _leaning(each: Comparison, got: Array, reference: Reference, finding: Finding) -> Comparison:
    """No element is out of bounds, so those count as wrong that differ from the expected value."""
    used = max(each.tolerance_used, finding.lean.used)
    result = Comparison(each.compared, False, max_abs_error=each.max_abs_error, tolerance_used=used)
    result.lean = finding.lean
    in_tail = np.arange(got.shape[-1]) >= got.shape[-1] - finding.channels
    for at in reference.blocks():
        errors = measure(got, reference, reference.rule, at)
        if (wrong := (errors.gap > 0) & np.broadcast_to(in_tail, got.shape)[at]).any():
            _record(result, got, reference, at, errors, wrong)
    return result


def _accept_near_ties(result: Comparison, got: Array, reference: Reference, at: Index) -> bool:
    """Accept, without the bound of the whole block, the few steps that honest rounding moves."""
    tensor, is_whole = reference.tensor, reference.valid is None
    if not (reference.rule.is_auto and tensor.type.quantized and tensor.is_uniform and is_whole):
        return False
    part, expected = got[at].ravel(), reference.expected[at].ravel()
    if len(places := (part != expected).nonzero()[0]) > part.size // 4:
        return False
    actual = part[places].astype(np.float64)
    if np.count_nonzero(np.abs(actual - expected[places]) > 1):
        return False
    _, centre, allowed = reference.step_bound(at, places)
    if not (used := float((np.abs(actual - centre) / allowed).max())) < 1:
        return False
    result.count(1.0, used)
    return True


def _forgivable(gaps: Array, rule: Rule) -> bool:
    largest = float(gaps.max())
    return math.isfinite(largest) and (rule.outlier_max is None or largest <= rule.outlier_max)


def _record(
    result: Comparison,
    got: Array,
    reference: Reference,
    at: Index,
    errors: BlockErrors,
    wrong: Array,
) -> None:
    if result.wrong is None:
        result.wrong = np.zeros(got.shape, bool)
    result.wrong[at] = wrong
    places = wrong.ravel().nonzero()[0]
    result.mismatches += len(places)
    sizes = errors.error.ravel()[places]
    if len(result.worst) == WORST_KEPT and sizes.max() <= result.worst[-1].error:
        return
    if len(places) > 1000:  # sorting them all would cost more than the comparison
        large = sizes >= np.partition(sizes, -WORST_KEPT)[-WORST_KEPT]
        places, sizes = places[large], sizes[large]
    places = places[(-sizes).argsort(kind="stable")[:WORST_KEPT]]
    indices = np.array(np.unravel_index(places, wrong.shape)).T
    if at:
        indices += corner(at, got.ndim)
    allowed = errors.allowed + np.zeros(wrong.shape)
    columns = reference.bound(at).exact, reference.expected[at], got[at], errors.error, allowed
    rows = np.array([column.take(places) for column in columns], np.float64).T.tolist()
    worst = [Element(tuple(i), *row) for i, row in zip(indices.tolist(), rows, strict=True)]
    if result.worst:
        worst = sorted(result.worst + worst, key=lambda element: -element.error)
    result.worst = worst[:WORST_KEPT]
