"""Which known faults a suite would miss."""
