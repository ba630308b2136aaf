"""The protocol of a back end."""

from collections.abc import Mapping
from typing import Literal

from qvalidate.numerics.arrays import Array
from qvalidate.records.case import Case, Spec
from qvalidate.targets.buffers import Buffers

Outputs = Array | Mapping[str, Array]
# What diagnosis may put to a target: any case, only other arrays, or nothing more.
Questions = Literal["any", "arrays", "none"]


class Target:
    """Lives in a worker process. A constructor that cannot start it raises InputError."""

    details = ""  # versions and devices, for the record
    follows_layout = True  # False: rank-4 tensors stay NHWC whatever the case's layout
    writes_all_it_allocates = False  # True saves spoiling the memory that it may be given
    takes_plugins = True  # False: it knows operators by name, and means the shipped ones
    copies_inputs = False  # True: its kernel never touches the arrays that `run` is given
    lends_memory = False  # True: it places tensors itself, and follows `buffers.second_placement`
    takes_strides = False  # True: in the second placement its tensors have gaps
    is_harmless = False  # True: it keeps no state, and can neither hang nor kill its process
    questions: Questions = "any"

    def pinned(self, spec: Spec, seed: int) -> Spec:
        """The case with whatever data this target has been given already."""
        return spec

    def run(self, case: Case, inputs: Mapping[str, Array], buffers: Buffers) -> Outputs:
        """Return the outputs, which may be `buffers`' own, or raise Unsupported.

        KernelFailure makes the case `failed`, and any other exception `crashed`.
        """
        raise NotImplementedError

    def close(self) -> None:
        """Release whatever a dying process would not."""
