"""The integer arithmetic of TFLite's reference kernels, which `rounding: tflite` demands.

It is that of LiteRT 2.4.1. Whether a constant is worked out in float32 or in float64 changes its
last bits, so a formula here that uses float32 does so on purpose.
"""
