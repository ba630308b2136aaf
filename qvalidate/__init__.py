"""Validate quantized and low-precision kernels against exact references."""

__version__ = "0.1.0"
