"""Every operator, defined once as mathematics. Importing a family registers its operators."""

from qvalidate.records.operator import OPERATORS

__all__ = ["OPERATORS"]
