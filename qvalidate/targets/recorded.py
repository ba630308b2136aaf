"""Outputs that a kernel produced elsewhere, read from the case's data file."""

from collections.abc import Mapping

from qvalidate.data.files import as_saved, read_archive
from qvalidate.model.case import Case
from qvalidate.model.errors import Unsupported
from qvalidate.numerics.arrays import Array
from qvalidate.targets.base import Outputs, Target
from qvalidate.targets.buffers import Buffers


class Recorded(Target):
    details = "outputs from the suites' data files"
    follows_layout = False

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        if not case.data:
            raise Unsupported("the case has no `data` file")
        saved = read_archive(case.data)
        names = [name for name in case.op.outputs if name in saved]
        if not names:
            raise Unsupported("the case's `data` file holds no output")
        return {name: as_saved(saved[name], case.tensors[name]) for name in names}
