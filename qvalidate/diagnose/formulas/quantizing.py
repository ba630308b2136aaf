"""Quantization by a tensor's own range."""

import numpy as np

from qvalidate.diagnose.families.steps import Alternatives, Formula, Steps
from qvalidate.diagnose.observation import Observation
from qvalidate.numerics.arrays import Array
from qvalidate.numerics.quantization import over_blocks, over_elements
from qvalidate.ops.dynamic_quantize import DynamicQuantize


def _dynamic(observed: Observation, step: Steps) -> Array:
    op, x, right = observed.reading.op, observed.reading.inputs["input"].real, observed.right.raw
    block, target = op.block_of(x.shape), op.target
    low, high = over_blocks(np.minimum, x, block), over_blocks(np.maximum, x, block)
    is_blank = (low == 0) & (high == 0)
    if observed.name == "output":
        text = "A block of zeros gives NaN, since its scale of 0 is divided by"
        blank = {text: lambda: np.where(over_elements(is_blank, x.shape, block), np.nan, right)}
        return step("the code", right, blank, is_final=True)
    if observed.name != "scale":
        return right
    span, peak = np.maximum(high, 0) - np.minimum(low, 0), np.maximum(high, -low)
    others: Alternatives = {}
    if target.takes_offsets:
        levels = 2**target.bits - 1
        others["A block's range is not widened to hold 0"] = lambda: (high - low) / levels
        others["The range is taken to be symmetric about 0"] = lambda: 2 * peak / levels
        others["The range is divided by one step too many"] = lambda: span / (levels + 1)
    else:
        others["The scale follows half the range, not the peak"] = lambda: right * span / peak / 2
    # Any scale is right for a block of zeros.
    return np.where(is_blank, right, step("the scale", right, others))


FORMULAS: dict[type, Formula] = {DynamicQuantize: _dynamic}
