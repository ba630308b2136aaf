"""Running a whole model on a target, layer by layer."""
