"""YAML in, cases out, with file and line on every error."""
