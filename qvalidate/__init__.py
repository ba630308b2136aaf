"""Validate quantized and low-precision kernels against exact references."""

TYPE_CHECKING = False  # importing `typing` would cost more than all the rest of this file
if TYPE_CHECKING:
    from qvalidate.api import assert_correct, check

__version__ = "0.2.0"
__all__ = ["assert_correct", "check"]


def __getattr__(name: str) -> object:
    """NumPy and the operators are imported only once a check is asked for."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from qvalidate import api

    return getattr(api, name)
