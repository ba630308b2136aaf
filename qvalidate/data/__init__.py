"""Input data and automatic quantization."""
