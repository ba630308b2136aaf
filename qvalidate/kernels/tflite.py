"""Kernels under `rounding: tflite`.

A kernel with an accumulator only changes the stage that rounds it. For any other operator the rule
prescribes every step, so that the kernel can only be that arithmetic.
"""

from collections.abc import Callable, Mapping

import numpy as np

from qvalidate.kernels.stages import Stages
from qvalidate.numerics.arrays import Array, bits
from qvalidate.numerics.requantize import TFLITE
from qvalidate.records.emulation import EMULATIONS
from qvalidate.records.tensor import Operand

Outputs = Mapping[str, Array]


def as_declared(stages: Stages, run: Callable[[Stages], Outputs]) -> Outputs:
    """What `run` gives, with the bits of TFLite wherever they are declared and no fault shows."""
    case = stages.case
    if type(stages) is Stages and case.rounding not in TFLITE:
        return run(stages)
    if not (kind := EMULATIONS.get(type(case.op))) or kind.only_rescales:
        return run(stages)
    if not (emulation := case.op.emulation(case.tensors, stages.rounding())):
        return run(stages)
    operands = {name: Operand(case.tensors[name], x) for name, x in stages.inputs.items()}
    emulated = emulation.outputs(operands, {})
    if type(stages) is Stages:
        return emulated
    sound = run(Stages(case, stages.inputs, {}))
    return {
        name: np.where(bits(values) == bits(sound[name]), emulated[name], values)
        for name, values in run(stages).items()
    }
