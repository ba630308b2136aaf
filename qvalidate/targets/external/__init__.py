"""Any program that speaks the protocol of docs/reference/c-programs.md over a pipe."""

from qvalidate.targets.external.target import External

__all__ = ["External"]
