"""What a live target has run, in case its kernels keep something from one call to the next."""

from collections.abc import Hashable

from qvalidate.records.case import Spec

# A case and its seed, under words that say when it ran.
Runs = dict[str, tuple[Spec, int]]

# Drawn inputs cost nothing to remember, but given ones, such as a model's activations, pile up.
_MOST_BYTES = 8 << 20


class History:
    def __init__(self) -> None:
        self._first: dict[Hashable, tuple[Spec, int]] = {}
        self._latest: dict[Hashable, tuple[Spec, int]] = {}
        self._room = _MOST_BYTES

    def ran(self, spec: Spec, seed: int) -> None:
        if (size := sum(array.nbytes for array in spec.arrays.values())) > self._room:
            return
        self._room -= size
        for key in _cache_keys(spec).values():
            self._first.setdefault(key, (spec, seed))
            self._latest[key] = spec, seed

    def before(self, spec: Spec) -> Runs:
        """The runs that a kernel might take this case for."""
        return {
            f"the {which} one {alike}": runs[key]
            for alike, key in _cache_keys(spec).items()
            for which, runs in (("first", self._first), ("latest", self._latest))
            if key in runs
        }


def _cache_keys(spec: Spec) -> dict[str, Hashable]:
    """What a kernel might tell runs apart by: the case, or only the form of its weights."""
    keys: dict[str, Hashable] = {"of this case": spec.id}
    if forms := tuple(spec.tensors[name][:2] for name in spec.tensors if name.endswith("weights")):
        keys["with weights of this shape"] = spec.op.name, forms
    return keys
