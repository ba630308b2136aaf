"""Element formats: which numbers one stored element can be."""

from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Format:
    """Each element has a NumPy item to itself. Narrow ones are packed only at a target's edge."""

    storage_name: str  # the name of that item's type in NumPy or ml_dtypes
    bits: int  # fewer than the item's for a narrow integer, or for a float32 that is cut short
    levels: tuple[float, ...] = ()  # the number that each code stands for, if not itself

    @property
    def is_float(self) -> bool:
        return "float" in self.storage_name

    @property
    def is_native(self) -> bool:
        """Whether NumPy itself has the storage type."""
        return hasattr(np, self.storage_name)

    @property
    def _library(self) -> Any:
        # ml_dtypes is slow to import, and most runs never need it.
        return np if self.is_native else import_module("ml_dtypes")

    @cached_property
    def storage(self) -> np.dtype[Any]:
        return np.dtype(getattr(self._library, self.storage_name))

    @cached_property
    def _float_limits(self) -> Any:
        return self._library.finfo(self.storage)

    @property
    def lowest(self) -> float:
        if self.is_float:
            return float(self._float_limits.min)
        return -(1 << self.bits - 1) if self.storage.kind == "i" else 0

    @property
    def highest(self) -> float:
        if self.is_float:
            return float(self._float_limits.max)
        return 1 if self.storage.kind == "b" else self.lowest + (1 << self.bits) - 1

    @property
    def precision(self) -> int:
        """A float's significand bits, the hidden one included; 0 for an integer."""
        if not self.is_float:
            return 0
        return self._float_limits.nmant + 1 - (self._float_limits.bits - self.bits)

    def holds(self, number: float) -> bool:
        """Whether a float format has this very number, which may be NaN or an infinity."""
        with np.errstate(all="ignore"):
            held = np.float32(number).astype(self.storage).astype(np.float64)
        return bool(np.array_equal(held, number, equal_nan=True))

    @property
    def smallest_normal(self) -> float:
        return float(self._float_limits.smallest_normal) if self.is_float else 0.0
