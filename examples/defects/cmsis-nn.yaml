# Defects of CMSIS-NN 99f736a6, each as a minimal case. docs/results/defects.md lists them.
# Above each is the calculation, and one element in row-major order with its right and wrong value.
name: cmsis_nn_defects

defaults:
  allow_weak: true

tests:
  # The scratch buffer's width is worked out from the vertical stride, so it is too small when the
  # horizontal one is larger than that and than the kernel.
  # problem: past the end of context_buffer
  - name: transposed_scratch_size
    op: transposed_conv2d
    shape: [1, 1, 1, 1]
    filters: 1
    kernel: 1
    stride: [1, 2]
    padding: same
    dtype: &int8 {input: qasymm8_signed, weights: qsymm8}

  # It writes height × stride rows, even if the output has fewer.
  # problem: past the end of output
  - name: transposed_short_output
    op: transposed_conv2d
    shape: [1, 1, 1, 1]
    filters: 1
    kernel: 1
    stride: [2, 1]
    dtype: *int8

  # With one row and two rows of padding, it takes the wrong row of weights. 10 × 3
  # output[0]: right 30, got 40
  - name: transposed_one_row
    op: transposed_conv2d
    shape: [1, 1, 1, 1]
    filters: 1
    kernel: [5, 1]
    padding: [2, 2, 0, 0]
    bias: false
    dtype: *int8
    quantization: {scale: 1}
    fill: {input: {constant: 10}, weights: {values: [1, 2, 3, 4, 5]}}

  # A 16-bit convolution's sum wraps at 32 bits, although its bias has 64. 520 × 32767 × 127 / 2^17
  # output[0]: right 16509, got -16259
  - name: sum_wraps_16_bit
    op: conv2d
    shape: [1, 1, 1, 520]
    filters: 1
    kernel: 1
    dtype: {input: qsymm16, bias: s64}
    quantization: {input: {scale: 1}, weights: {scale: 1}, output: {scale: 131072}}
    fill: {input: {constant: 32767}, weights: {constant: 127}, bias: {constant: 0}}

  # With no bias, the second group reads one from just after the null pointer.
  # problem: signal 11
  - name: groups_without_bias
    op: conv2d
    shape: [1, 1, 1, 2]
    filters: 2
    groups: 2
    kernel: 1
    bias: false
    dtype: *int8

  # With an odd number of channels and a multiplier, the taps take wrong weights. Here there is one
  # channel, and each tap moves on by one weight instead of two. 10 × 1 + 20 × 3
  # output[0]: right 70, got 50
  - name: int4_depthwise_one_channel
    op: depthwise_conv2d
    shape: [1, 1, 2, 1]
    kernel: [1, 2]
    multiplier: 2
    bias: false
    dtype: &int4 {input: qasymm8_signed, weights: qsymm4}
    quantization: {scale: 1}
    fill: {input: {values: [10, 20]}, weights: {values: [1, 2, 3, 4]}}

  # With an odd number of channels, a window that padding cuts short takes wrong weights. 10 × 2
  # output[0]: right 20, got 10
  - name: int4_depthwise_padding
    op: depthwise_conv2d
    shape: [2, 1, 1, 1]
    kernel: [1, 3]
    padding: same
    bias: false
    dtype: *int4
    quantization: {scale: 1}
    fill: {input: {constant: 10}, weights: {values: [1, 2, 3]}}

  # The share of a row of one value is 1, which wraps instead of saturating.
  # output[0]: right 32767, got -32768
  - name: softmax_16_bit_width_1
    op: softmax
    shape: [1]
    dtype: qsymm16

  # In a long row of like values, every share comes out as the largest. Each is 1/2048.
  # output[0]: right -128, got 127
  - name: softmax_long_even_row
    op: softmax
    shape: [2048]
    dtype: qasymm8_signed
    fill: {constant: 0}

  # A matrix is transposed whatever the permutation.
  # output[1]: right 2, got 3
  - name: transpose_identity
    op: transpose
    shape: [2, 2]
    perm: [0, 1]
    dtype: qasymm8_signed
    fill: {values: [1, 2, 3, 4]}

  # An operand with one value for each row moves on twice after a row, in `minimum` too. max(0, 2)
  # output[2]: right 2, got 3
  - name: maximum_by_row
    op: maximum
    shape: {input: [1, 3, 2, 1], other: [1, 3, 1, 1]}
    dtype: qasymm8_signed
    quantization: {scale: 1}
    fill: {input: {constant: 0}, other: {values: [1, 2, 3]}}
