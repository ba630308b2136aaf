"""Running cases, each isolated from the crashes of the others."""
