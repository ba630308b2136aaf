"""The layers of a .tflite or .onnx model, as a suite."""
