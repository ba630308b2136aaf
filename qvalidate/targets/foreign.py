"""Arrays of other libraries: PyTorch's on any device, and any that support DLPack."""

import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array


def is_torch(value: object) -> bool:
    # Whoever holds a tensor has imported PyTorch, so this never has to.
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def synchronize(device: Any) -> None:
    """Wait for every stream of a PyTorch device, and raise any error of theirs."""
    if device.type not in ("cpu", "meta"):
        import_module("torch").get_device_module(device).synchronize()


def to_numpy(value: Any) -> Any:
    """An array as NumPy's, which may share its memory. Anything else is returned as it is."""
    if isinstance(value, np.generic):
        return np.asarray(value)
    if is_torch(value):
        return _from_torch(value)
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        return value
    with suppress(BufferError, RuntimeError, TypeError):
        return np.from_dlpack(value)
    # NumPy's DLPack has neither bfloat16 nor devices. JAX and its like convert by themselves.
    with suppress(TypeError):
        if hasattr(value, "__array__"):
            return np.asarray(value)
    return _from_torch(import_module("torch").from_dlpack(value))


def _from_torch(tensor: Any) -> Array:
    synchronize(tensor.device)
    plain, name = tensor.detach().resolve_neg().cpu(), str(tensor.dtype).removeprefix("torch.")
    if hasattr(np, name):
        return plain.numpy()
    if not hasattr(library := import_module("ml_dtypes"), name):
        raise TypeError(f"its type {tensor.dtype} has no counterpart in NumPy")
    integer = getattr(sys.modules["torch"], f"int{8 * tensor.element_size()}")
    return plain.view(integer).numpy().view(getattr(library, name))


def torch_type(dtype: np.dtype[Any]) -> Any:
    """A float of 4 or 6 bits, which PyTorch lacks, travels as its bit patterns."""
    torch = import_module("torch")
    return getattr(torch, dtype.name, torch.uint8)


def to_torch(array: Array, device: Any) -> Any:
    """On the CPU it shares the array's memory."""
    torch = import_module("torch")
    patterns = torch.from_numpy(array.view(f"i{array.itemsize}"))
    return patterns.to(device).view(torch_type(array.dtype))
