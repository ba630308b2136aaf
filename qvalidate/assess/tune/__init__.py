"""Tolerances from evidence."""
