"""Why an output is wrong: hypotheses, the scorer that ranks them, and questions to the kernel."""
