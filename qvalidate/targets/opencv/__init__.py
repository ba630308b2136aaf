"""OpenCV's image operators."""

from collections.abc import Mapping

import cv2

from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import Buffers
from qvalidate.targets.opencv.image import TABLE


class OpenCv(Target):
    takes_plugins = False
    follows_layout = False
    operators = TABLE

    def __init__(self) -> None:
        cv2.setNumThreads(1)
        self.details = f"OpenCV {cv2.__version__}"

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        made = TABLE[case.op.name](case.op, inputs)
        results = zip(case.op.outputs, made if isinstance(made, list) else [made], strict=True)
        # Some results come in a narrower type than ours, or as whole floats.
        return {name: x.astype(case.tensors[name].dtype, copy=False) for name, x in results}
