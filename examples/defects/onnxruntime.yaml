# Defects of ONNX Runtime 1.32.0, one minimal case each. Values are stored ones.
# qvalidate run examples/defects/onnxruntime.yaml --target onnxruntime

tests:
  # Right: [100, 100, 100, 100]. Got [100, 50, 50, 25]: cells past the padding are counted.
  - name: average_pool_ceil_mode
    op: pool2d
    function: avg
    shape: [1, 3, 3, 1]
    kernel: 2
    stride: 2
    ceil_mode: true
    count_padding: true
    dtype: qasymm8
    quantization: {scale: 1}
    fill: {constant: 100}

  # Right: [0, 1, 5, 8, 9], from 0, 0.9, 4.5, 8.1 and 9. Got [0, 0, 4, 8, 9]: it truncates.
  - name: resize_truncates
    op: resize
    shape: [1, 1, 2, 1]
    size: [1, 5]
    dtype: qasymm8
    quantization: {scale: 1}
    fill: {values: [0, 9]}

  # On x86 without VNNI. Right: [253], as 2 × 255 × 127 / 256 is 253.01. Got [128]: each pair of
  # products saturates at 32767.
  - name: pair_saturation
    op: fully_connected
    shape: [1, 2]
    units: 1
    bias: false
    dtype: {input: qasymm8, weights: qsymm8}
    quantization: {input: {scale: 1}, weights: {scale: 1}, output: {scale: 256}}
    fill: {input: {constant: 255}, weights: {constant: 127}}
