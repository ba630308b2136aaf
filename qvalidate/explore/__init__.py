"""Exploring cases that no suite holds: drawing them, and shrinking those that fail."""
