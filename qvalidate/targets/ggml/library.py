"""A build of ggml, through ctypes."""

import ctypes
from ctypes import c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from qvalidate.numerics.arrays import Array, Shape
from qvalidate.records.errors import InputError, KernelFailure

_FOLDERS = (".", "lib", "lib64", "bin", "src", "build/bin", "build/src")
_NAMES = ("libggml.so", "libggml.dylib", "libggml.so.0")
_CPU = 0  # a device type
_CONTEXT_BYTES = 1 << 20

# The type numbers in GGUF files, which never change.
TYPE_IDS = {
    "f32": 0, "f16": 1, "q4_0": 2, "q4_1": 3, "q5_0": 6, "q5_1": 7, "q8_0": 8, "q4_k": 12,
    "q6_k": 14, "s32": 26, "bf16": 30, "mxfp4": 39, "nvfp4": 40,
}  # fmt: skip


class _InitParams(ctypes.Structure):
    _fields_ = (("mem_size", c_size_t), ("mem_buffer", c_void_p), ("no_alloc", c_bool))


# Each function's result, then its arguments.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "init": (c_void_p, _InitParams),
    "free": (None, c_void_p),
    "new_tensor": (c_void_p, c_void_p, c_int, c_int, c_void_p),
    "row_size": (c_size_t, c_int, c_int64),
    "quantize_chunk": (c_size_t, c_int, c_void_p, c_void_p, c_int64, c_int64, c_int64, c_void_p),
    "get_rows": (c_void_p, c_void_p, c_void_p, c_void_p),
    "mul_mat_id": (c_void_p, c_void_p, c_void_p, c_void_p, c_void_p),
    "mul_mat": (c_void_p, c_void_p, c_void_p, c_void_p),
    "add": (c_void_p, c_void_p, c_void_p, c_void_p),
    "new_graph": (c_void_p, c_void_p),
    "build_forward_expand": (None, c_void_p, c_void_p),
    "backend_load_all_from_path": (None, c_char_p),
    "backend_dev_by_type": (c_void_p, c_int),
    "backend_dev_init": (c_void_p, c_void_p, c_char_p),
    "backend_dev_description": (c_char_p, c_void_p),
    "backend_dev_backend_reg": (c_void_p, c_void_p),
    "backend_reg_get_proc_address": (c_void_p, c_void_p, c_char_p),
    "backend_alloc_ctx_tensors": (c_void_p, c_void_p, c_void_p),
    "backend_buffer_clear": (None, c_void_p, ctypes.c_uint8),
    "backend_buffer_free": (None, c_void_p),
    "backend_tensor_set": (None, c_void_p, c_char_p, c_size_t, c_size_t),
    "backend_tensor_get": (None, c_void_p, c_void_p, c_size_t, c_size_t),
    "backend_graph_compute": (c_int, c_void_p, c_void_p),
}


class Library:
    """`library.NAME` is the C function ggml_NAME."""

    def __init__(self, folder: Path) -> None:
        files = (folder / inner / name for inner in _FOLDERS for name in _NAMES)
        if not (file := next((file.resolve() for file in files if file.is_file()), None)):
            raise InputError(f"there is no libggml.so in {folder}; build it with shared libraries")
        try:
            self._functions = _bound(ctypes.CDLL(str(file)))
        except (OSError, AttributeError) as error:
            raise InputError(f"cannot use {file}: {error}") from None
        if not self.backend_dev_by_type(_CPU):  # a build may have a library for each processor
            self.backend_load_all_from_path(bytes(file.parent))
        if not (device := self.backend_dev_by_type(_CPU)):
            raise InputError(f"{file} has no CPU backend beside it")
        self.backend = self.backend_dev_init(device, None)
        registry = self.backend_dev_backend_reg(device)
        set_threads = self.backend_reg_get_proc_address(registry, b"ggml_backend_set_n_threads")
        ctypes.CFUNCTYPE(None, c_void_p, c_int)(set_threads)(self.backend, 1)
        version = file.name.partition(".so.")[2] or file.name
        self.details = f"{version}, on {self.backend_dev_description(device).decode().strip()}"

    def __getattr__(self, name: str) -> Any:
        return self._functions[name]


def _bound(library: ctypes.CDLL) -> dict[str, Any]:
    functions = {name: library[f"ggml_{name}"] for name in _SIGNATURES}
    for name, function in functions.items():
        function.restype, *function.argtypes = _SIGNATURES[name]
    return functions


class Graph:
    def __init__(self, library: Library) -> None:
        self._ggml, self._contents = library, dict[int, bytes]()
        self.context = library.init(_InitParams(_CONTEXT_BYTES, None, True))

    def tensor(self, type_name: str, shape: Shape, contents: bytes) -> int:
        sizes = (c_int64 * len(shape))(*reversed(shape))
        tensor = self._ggml.new_tensor(self.context, TYPE_IDS[type_name], len(shape), sizes)
        self._contents[tensor] = contents
        return tensor

    def computed(self, result: int, shape: Shape) -> Array:
        ggml, values = self._ggml, np.empty(shape, np.float32)
        graph = ggml.new_graph(self.context)
        ggml.build_forward_expand(graph, result)
        buffer = ggml.backend_alloc_ctx_tensors(self.context, ggml.backend)
        try:
            ggml.backend_buffer_clear(buffer, 0xFF)  # what is never written comes back as NaN
            for tensor, contents in self._contents.items():
                ggml.backend_tensor_set(tensor, contents, 0, len(contents))
            if status := ggml.backend_graph_compute(ggml.backend, graph):
                raise KernelFailure(f"ggml_backend_graph_compute returned {status}")
            ggml.backend_tensor_get(result, values.ctypes.data, 0, values.nbytes)
        finally:
            ggml.backend_buffer_free(buffer)
        return values

    def close(self) -> None:
        self._ggml.free(self.context)
