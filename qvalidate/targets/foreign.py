"""Arrays of other libraries: PyTorch's on any device, and any that support DLPack."""

import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array, same_bits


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


def like(original: Any, values: Array) -> Any:
    """A copy of `values` in the library, on the device and with the strides of `original`."""
    if is_torch(original):
        memory, laid = _laid_out(values, original.shape, original.stride())
        strides = [stride // laid.itemsize for stride in laid.strides]
        return to_torch(memory, original.device).as_strided(laid.shape, strides)
    if isinstance(original, np.ndarray | np.generic):
        strides = [stride // original.itemsize for stride in original.strides]
        return _laid_out(values, original.shape, strides)[1]
    library = sys.modules[type(original).__module__.partition(".")[0]]
    if hasattr(original, "__array_namespace__"):
        library = original.__array_namespace__()
    if hasattr(library, "asarray"):
        return library.asarray(values.copy())
    if not same_bits(to_numpy(original), values):
        raise NotImplementedError(f"a {type(original).__name__} cannot be made from other values")
    return original


def _laid_out(values: Array, shape: Any, strides: Any) -> tuple[Array, Array]:
    """New flat memory, and `values` in it: at these strides if they can lie there."""
    if tuple(shape) == values.shape:
        reaches = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
        memory = np.zeros(1 + sum(map(abs, reaches)), values.dtype)
        start, size = -sum(reach for reach in reaches if reach < 0), values.itemsize
        laid: Array = np.ndarray(
            shape, values.dtype, memory, start * size, [s * size for s in strides]
        )
        laid[...] = values
        # Strides that repeat an element hold only values that repeat too.
        if laid.flags.forc or same_bits(laid, values):
            return memory, laid
    laid = values.copy()
    return laid.reshape(-1), laid
