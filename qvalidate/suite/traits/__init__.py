"""The ways in which an operator's cases differ, derived from its definition.

Covering, `fuzz`, `cover` and `audit` all work from this one description.
"""
