"""Every operator, defined once as mathematics. Importing a family registers its operators."""

from importlib import import_module
from pkgutil import iter_modules

from qvalidate.records.operator import OPERATORS

for _family in iter_modules(__path__):
    import_module(f"{__name__}.{_family.name}")

__all__ = ["OPERATORS"]
