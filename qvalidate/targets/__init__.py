"""The back ends whose kernels are judged."""
