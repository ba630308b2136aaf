"""The built-in kernels: models of production kernels, assembled from replaceable stages.

They never call the references, so that each checks the other.
"""

from importlib import import_module
from pkgutil import walk_packages

from qvalidate.kernels.fault import FAULTS
from qvalidate.kernels.registry import KERNELS

for _module in walk_packages(__path__, f"{__name__}."):
    import_module(_module.name)

__all__ = ["FAULTS", "KERNELS"]
