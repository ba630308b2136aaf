"""Number formats and the arithmetic that everything else shares."""
