"""The weights as a live kernel sees them, and how they differ from the true ones."""
