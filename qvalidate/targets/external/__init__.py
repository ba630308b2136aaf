"""Any program that speaks the protocol of docs/exec.md on its standard input and output."""

from qvalidate.targets.external.target import External

__all__ = ["External"]
