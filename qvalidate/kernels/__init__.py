"""The built-in kernels: models of production kernels, assembled from replaceable stages.

They never call the references, so that each checks the other.
"""

from qvalidate.kernels.fault import FAULTS
from qvalidate.kernels.registry import KERNELS

__all__ = ["FAULTS", "KERNELS"]
