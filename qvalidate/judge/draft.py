"""A quick reference in float32, which settles a large case if its kernel is plainly right.

Its bounds are lower limits of the real ones, with room left for its own error, so what passes them
would pass those too. Elements that miss them get their exact values and bounds. If one of those is
wrong, or if the errors lean, the exact reference judges the whole output.
"""

import numpy as np

from qvalidate.judge.compare import Comparison, measure
from qvalidate.judge.lean import find_lean
from qvalidate.judge.reference import Bound, Reference
from qvalidate.judge.sample import Sampler
from qvalidate.numerics.arrays import Array, Index, as_singles, corner, quietly
from qvalidate.numerics.dtypes import F32, FLOATS
from qvalidate.numerics.rounding import spacing, to_float
from qvalidate.records.exact import Draft, Exact, in_blocks
from qvalidate.records.operator import Operator
from qvalidate.records.tensor import Operands, TensorInfo, Tensors
from qvalidate.records.tolerance import Rule

# In passes over one element, and in outputs. A case below both takes a few milliseconds in float64.
_LEAST_WORK, _FEWEST_OUTPUTS = 4_000_000, 200_000
_GLANCE = 8192  # elements


class DraftReference(Reference):
    result: Draft

    def _expected_and_valid(self) -> tuple[Array, Array | None]:
        if self.tensor.type is F32 and self.result.values is not None:
            return self.result.values, None
        return super()._expected_and_valid()

    def _rounded(self, exact: Exact, tensor: TensorInfo) -> tuple[Array, Array | None]:
        return to_float(exact.value, tensor.type), exact.valid

    def _bound(self, at: Index) -> Bound:
        """In float32 too. The last rounding of a float32 output is left for the draft's own."""
        exact, dtype = self.result.at(at), self.tensor.type
        assert exact.error
        allowed = exact.error(F32)
        if dtype is not F32:
            allowed = allowed + spacing(exact.value, dtype) / 2
        return Bound(exact.value, exact.value, allowed)

    def passing(self, got: Array) -> Comparison | None:
        """The comparison of an output that passes, or None if this draft cannot tell."""
        result, sampler = Comparison(self.compared), Sampler(got, self)
        for at in self.with_bounds(list(self.blocks())):
            if not self._accept(result, got, at):
                return None
            sampler.offer(at)
        sample = sampler.sample()
        return None if sample and find_lean(sample, got.shape[-1]) else result

    def _accept(self, result: Comparison, got: Array, at: Index) -> bool:
        actual = as_singles(got[at])
        error = gap = _distance(actual, as_singles(self.expected[at]))
        if self.valid is not None:
            gap[~self.valid[at]] = 0
        if not (largest := float(gap.max())):
            return True
        _, centre, allowed = self.bound(at)
        if self.tensor.type is not F32:
            error = _distance(actual, centre)
            error *= gap > 0
        shares = error / allowed  # NaN, and so doubtful, where a value is not finite
        if not (used := float(shares.max())) <= 1:
            within = shares <= 1
            doubtful = np.flatnonzero(~within & (gap != 0))
            if len(doubtful) and not self._accept_exactly(result, got, at, doubtful):
                return False
            if self.tensor.type is not F32:  # so that the joint test counts them too
                np.put(np.asarray(allowed), doubtful, error.take(doubtful) * (1 + 2.0**-20))
            shares.put(doubtful, 0)
            gap.put(doubtful, 0)
            largest, used = float(gap.max()), float(np.fmax.reduce(shares, None, initial=0))
        result.count(largest, used)
        return True

    def _accept_exactly(self, result: Comparison, got: Array, at: Index, local: Array) -> bool:
        """Whether these elements of a block are within their real bounds, and few enough to say."""
        exact = self._exact_at(np.ravel_multi_index(corner(at, got.ndim), got.shape) + local)
        if not exact:
            return False
        gap, error, allowed = measure(got[at].take(local), exact, self.rule, ())
        result.count(float(gap.max()), float(np.fmax.reduce(error / allowed, initial=0)))
        return bool((error <= allowed).all())

    def _exact_at(self, places: Array) -> Reference | None:
        exact = self.result.exactly(places)
        tensor = self.tensor._replace(shape=places.shape)
        return Reference(in_blocks(exact), tensor, self.rule) if exact else None

    def is_telling(self, source: Array) -> bool:
        """Whether the real bounds refuse every trivial answer, which lower limits cannot show."""
        values = as_singles(self.expected.ravel()[:_GLANCE])
        values = values if (finite := np.isfinite(values)).all() else np.where(finite, values, 0)
        chosen = [values.argmin(), values.argmax()]
        if is_alike := source.shape == self.tensor.shape:
            inputs = as_singles(source.flat[:_GLANCE])
            chosen.append((_distance(inputs, values) * finite).argmax())
        if not (exact := self._exact_at(places := np.array(chosen))):
            return False
        _, centre, allowed = exact.bound(())
        apart = [centre[1] - centre[0], max(-centre[0], centre[1])]
        if is_alike:
            apart.append(np.abs(source.flat[places].astype(np.float64) - centre).max())
        is_defined = self.valid is None or self.valid.flat[places].all()
        return bool(is_defined and np.min(apart) > 4 * np.max(allowed))


def _distance(a: Array, b: Array) -> Array:
    difference = a - b
    return np.abs(difference, out=difference)


def passed_by_draft(got: Array, reference: Reference) -> Comparison | None:
    return reference.draft.passing(got) if isinstance(reference.draft, DraftReference) else None


@quietly
def draft_of(op: Operator, inputs: Operands, tensors: Tensors, rule: Rule) -> DraftReference | None:
    """Only for a large case, under the plain bound of a kernel that sums in float32."""
    contract, output = rule.contract, tensors[op.outputs[0]]
    plain = rule.is_auto and not (contract.accumulator or contract.operands or contract.dynamic)
    if not (plain and output.type in FLOATS and op.is_shipped()):
        return None
    if output.size < _FEWEST_OUTPUTS and op.work(tensors) < _LEAST_WORK:
        return None
    result = op.draft(inputs, tensors)
    draft = result and DraftReference(result, output, rule)
    return draft if draft and draft.is_telling(inputs["input"].stored) else None
