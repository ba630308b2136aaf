"""Drawing cases until a target fails, and telling its defects apart."""
