"""Assessing a suite: which bugs it would notice, and which tolerances it can justify."""
