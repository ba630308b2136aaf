"""The fault catalogue, by the part of a kernel that goes wrong."""

from importlib import import_module
from pkgutil import iter_modules

# All at once, so that their order does not depend on which was asked for first.
for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
