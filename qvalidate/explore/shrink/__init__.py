"""Reducing a failing case to a minimal one."""
