"""OpenCL C kernels, ours or a user's, on a real device or under Oclgrind."""

from qvalidate.targets.opencl.target import OpenCl

__all__ = ["OpenCl"]
