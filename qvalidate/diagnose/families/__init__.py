"""Hypotheses, by family. Each proposes what might give a series of outputs; none judges."""
