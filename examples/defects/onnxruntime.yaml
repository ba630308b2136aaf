# Defects of ONNX Runtime 1.32.0, each as a minimal case. docs/results/defects.md lists them.
# Above each is the calculation, and one element in row-major order with its right and wrong value.
name: onnxruntime_defects

defaults:
  allow_weak: true

tests:
  # Cells past the padding are counted. The last window holds only 100.
  # output[3]: right 100, got 25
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

  # Run on raw codes, the blend truncates; on dequantized values it does not. It may be by design.
  # The second pixel is 0.1 × 9.
  # output[1]: right 1, got 0
  - name: resize_truncates
    op: resize
    shape: [1, 1, 2, 1]
    size: [1, 5]
    dtype: qasymm8
    quantization: {scale: 1}
    fill: {values: [0, 9]}

  # On x86 without VNNI, each pair of products saturates at 32767, as in PyTorch's x86 engines. It
  # is by design, and the session option `session.x64quantprecision` avoids it. It depends on the
  # processor. 2 × 255 × 127 / 256 = 253.01
  # output[0]: right 253, got 128
  - name: pair_saturation
    op: fully_connected
    shape: [1, 2]
    units: 1
    bias: false
    dtype: {input: qasymm8, weights: qsymm8}
    quantization: {input: {scale: 1}, weights: {scale: 1}, output: {scale: 256}}
    fill: {input: {constant: 255}, weights: {constant: 127}}

  # 16-bit convolutions run in f32, which rounds sums past 2^24. It may be by design. 5 × 32767 ×
  # 127 − 20807044
  # output[0]: right 1, got 0
  - name: sums_in_floats
    op: conv2d
    shape: [1, 1, 1, 5]
    kernel: 1
    filters: 1
    dtype: {input: qsymm16, weights: qsymm8}
    quantization: {scale: 1}
    fill: {input: {constant: 32767}, weights: {constant: 127}, bias: {constant: -20807044}}

  # The blend goes through f32, where the largest s32 rounds up and then wraps.
  # output[0]: right 2147483647, got -2147483648
  - name: resize_32_bit
    op: resize
    shape: [1, 1, 1, 1]
    size: [2, 2]
    dtype: s32
    fill: {constant: 2147483647}

  # Without saturation, values from 480 to 496 still become the largest f8_e4m3.
  # output[0]: right nan, got 448
  - name: e4m3_overflow
    op: cast
    saturate: false
    shape: [1]
    dtype: {input: f32, output: f8_e4m3}
    fill: {constant: 490}

  # Without saturation, a value that rounds up past the largest f8_e5m2 becomes NaN.
  # output[0]: right inf, got nan
  - name: e5m2_overflow
    op: cast
    saturate: false
    shape: [1]
    dtype: {input: f32, output: f8_e5m2}
    fill: {constant: 62000}

  # It accepts an output padding that is below the dilation but not the stride, as ONNX allows, and
  # then fails while running. The result is 1, 0.
  # problem: Computed output shape is inconsistent
  - name: output_padding_dilated
    op: transposed_conv2d
    shape: [1, 1, 1, 1]
    kernel: 1
    filters: 1
    bias: false
    dilation: [1, 2]
    output_padding: [0, 1]
    dtype: f32
    fill: {constant: 1}
