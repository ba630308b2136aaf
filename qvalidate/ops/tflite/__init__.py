"""The integer arithmetic of TFLite's reference kernels, which `rounding: tflite` demands.

Whether a multiplier is worked out in float32 or in float64 changes its last bits, so each formula
here keeps the precision that TFLite happens to use.
"""

from qvalidate.ops.tflite import accumulators, activation, elementwise, recurrent, rows

__all__ = ["accumulators", "activation", "elementwise", "recurrent", "rows"]
