"""What the adapters share that are a table from our operators to a runtime's."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

import numpy as np

from qvalidate.numerics.arrays import Array
from qvalidate.numerics.dtypes import INTEGERS
from qvalidate.ops.space import Blocked
from qvalidate.records.activation import Activation
from qvalidate.records.case import Case
from qvalidate.records.errors import Unsupported
from qvalidate.records.tensor import TensorInfo

Key = TypeVar("Key")
Value = TypeVar("Value")

_NATIVE = (RuntimeError, ValueError, NotImplementedError)  # what C++ exceptions turn into


class Table(dict[str, Value]):
    """Functions by operator name. `@table("add", "sub")` enters one."""

    def __call__(self, *names: str) -> Callable[[Value], Value]:
        def enter(function: Value) -> Value:
            self.update(dict.fromkeys(names, function))
            return function

        return enter

    def __missing__(self, name: str) -> Value:
        raise Unsupported(f"it has no {name}")


def decline_unless(condition: object, reason: str) -> None:
    if not condition:
        raise Unsupported(reason)


@contextmanager
def refusals(runtime: str, noise: str = "", only: re.Pattern[str] | None = None) -> Iterator[None]:
    """Decline the case if the runtime raises an error here, or `only` one that is worded so.

    `noise` matches what to drop from its message. Nothing but the runtime's own errors is caught.
    """
    try:
        yield
    except Exception as error:
        message = " ".join(str(error).split())
        native = type(error) in _NATIVE or "pybind" in type(error).__module__
        if not native or (only and not only.search(message)):
            raise
        raise Unsupported(
            f"{runtime} refuses it: {re.sub(noise, '', message) or message}"
        ) from None


def equivalent(ours: Key, equivalents: Mapping[Key, Value], what: str) -> Value:
    """The runtime's word for one of ours. Without one, the case is declined."""
    decline_unless(ours in equivalents, f"it has no {what} {ours}")
    return equivalents[ours]


def one_storage(case: Case, *names: str) -> None:
    """Decline unless those of these tensors that the case has (by default, all) share a type."""
    tensors = [t for name, t in case.tensors.items() if name in names or not names]
    if len({tensor.type.storage_name for tensor in tensors}) > 1:
        mixed = " with ".join(dict.fromkeys(tensor.type.name for tensor in tensors))
        raise Unsupported(f"its {case.op.name} does not mix {mixed}")


def encoded(value: float, tensor: TensorInfo) -> Array:
    """A real parameter as one of `tensor`'s values, of rank 0."""
    return tensor.encode(np.array([value], np.float64)).reshape(())


def clamp_of(activation: Activation) -> tuple[float, float]:
    """The bounds of an activation that follows a rounding, which only a clamp can do exactly."""
    if activation.bounds is None:
        raise Unsupported(f"it cannot fuse {activation.function} without rounding twice")
    return activation.bounds


def decline_fused(case: Case) -> None:
    decline_unless(not case.params.get("activation"), f"its {case.op.name} fuses no activation")


def decline_saturation(case: Case) -> None:
    """For a runtime whose plain integers wrap, as C's do."""
    source, output = case.tensors["input"].type, case.tensors["output"].type
    fits = (
        len(case.tensors) == 2
        and output.lowest <= source.lowest <= source.highest <= output.highest
    )
    saturates = output in INTEGERS and case.params.get("overflow") == "saturate"
    decline_unless(fits or not saturates, "its integers do not saturate")


def square_block(op: Blocked) -> int:
    decline_unless(op.block[0] == op.block[1], "its blocks are square")
    return op.block[0]


def by_input_channel(weights: Array, groups: int) -> Array:
    """A transposed convolution's weights as [C, filters / groups, KH, KW]."""
    grouped = np.moveaxis(weights.reshape(groups, -1, *weights.shape[1:]), -1, 1)
    return grouped.reshape(-1, *grouped.shape[2:])
