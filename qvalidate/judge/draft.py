"""A quick reference in float32, which settles a large case if its kernel is plainly right.

Its bounds are lower limits of the real ones, with room left for its own error, so what passes them
would pass those too. Anything else is judged again by the exact reference.
"""

import math

import numpy as np

from qvalidate.judge.reference import Bound, Reference
from qvalidate.numerics.arrays import Array, Index, quietly
from qvalidate.numerics.dtypes import F32, FLOATS
from qvalidate.numerics.rounding import spacing, to_float
from qvalidate.records.exact import Draft, Exact
from qvalidate.records.operator import Operator
from qvalidate.records.tensor import Operands, TensorInfo, Tensors
from qvalidate.records.tolerance import Rule

# In passes over one element. A smaller case takes a few milliseconds in float64.
_LEAST_WORK = 4_000_000


class DraftReference(Reference):
    result: Draft

    def _rounded(self, exact: Exact, tensor: TensorInfo) -> tuple[Array, Array | None]:
        return to_float(exact.value, tensor.type), exact.valid

    def _bound(self, at: Index) -> Bound:
        """In float32 too."""
        exact = self.result.at(at)
        assert exact.error
        allowed = exact.error(F32) + spacing(exact.value, self.tensor.type) / 2
        if not math.isfinite(allowed.max()):
            allowed = np.where(np.isfinite(allowed), allowed, 0)
        return Bound(exact.value, exact.value, allowed)

    def sharpen(self, at: Index, doubtful: Array) -> bool:
        """Give these elements of a block their exact values and bounds, unless they are many."""
        corner = [part.start for part in at] + [0] * (doubtful.ndim - len(at))
        local = np.flatnonzero(doubtful)
        places = np.ravel_multi_index(corner, self.tensor.shape) + local
        if not (exact := self.result.exactly(places)):
            return False
        _, centre, allowed = self.bound(at)
        _, value, honest = self._float_bound(exact, self.tensor)
        centre.put(local, value)
        np.put(
            np.asarray(allowed), local, honest * (1 - 2.0**-22) - abs(centre.take(local) - value)
        )
        self.expected.put(places, self.tensor.encode(exact.value))
        return True

    def is_telling(self, source: Array) -> bool:
        """Whether the real bounds refuse every trivial answer, which lower limits cannot show."""
        values = self.expected[next(self.blocks())].astype(np.float32).ravel()
        places = np.array([values.argmin(), values.argmax()])
        exact = self.result.exactly(places) or Exact(np.zeros(2))
        _, (low, high), allowed = self._float_bound(exact, self.tensor)
        apart = [high - low, max(-low, high)]
        if source.shape == self.tensor.shape:
            apart.append(np.abs(source.take(places).astype(np.float64) - (low, high)).max())
        return bool(np.min(apart) > 4 * np.max(allowed))


@quietly
def draft_of(op: Operator, inputs: Operands, tensors: Tensors, rule: Rule) -> DraftReference | None:
    """Only for a large case, under the plain bound of a kernel that sums in float32."""
    contract, output = rule.contract, tensors[op.outputs[0]]
    plain = rule.is_auto and not (contract.accumulator or contract.operands or contract.dynamic)
    if not (plain and output.type in FLOATS and op.work(tensors) >= _LEAST_WORK):
        return None
    result = op.draft(inputs, tensors)
    draft = result and DraftReference(result, output, rule)
    return draft if draft and draft.is_telling(inputs["input"].stored) else None
