# Defects of PyTorch 2.13.0, each as a minimal case. docs/results/defects.md lists them.
# Above each is the calculation, and one element in row-major order with its right and wrong value.
name: torch_defects

defaults:
  allow_weak: true

tests:
  # Padding is always counted. Each window holds four times 90.
  # output[0]: right 90, got 40
  - name: average_pool_padding
    exclude: &only_qnnpack [{target: {any: ["torch:x86", "torch:fbgemm", "torch:onednn"]}}]
    op: pool2d
    function: avg
    shape: [1, 2, 2, 1]
    kernel: 3
    padding: 1
    dtype: qasymm8
    quantization: {scale: 1}
    fill: {constant: 90}

  # A 1×1 window fails an internal assertion.
  # problem: INTERNAL ASSERT FAILED
  - name: pool_of_one
    exclude: *only_qnnpack
    op: pool2d
    function: max
    shape: [1, 1, 1, 1]
    kernel: 1
    dtype: qasymm8
    quantization: {scale: 1}
    fill: {constant: 7}

  # A clamp mislabels channels-last memory. Each value is multiplied by 1.
  # output[1]: right 2, got 3
  - name: clamp_channels_last
    exclude: *only_qnnpack
    op: depthwise_conv2d
    shape: [1, 1, 2, 2]
    kernel: 1
    bias: false
    activation: bounded_relu
    dtype: {input: qasymm8, weights: qsymm8}
    quantization: {scale: 1}
    fill: {input: {values: [1, 2, 3, 4]}, weights: {constant: 1}}

  # Weights are misread where channels and filters differ. 1 × 2 + 2 × 5
  # output[1]: right 12, got 9
  - name: transposed_convolution_channels
    exclude: &only_onednn [{target: {any: ["torch:x86", "torch:fbgemm", "torch:qnnpack"]}}]
    op: transposed_conv2d
    shape: [1, 1, 1, 2]
    kernel: 1
    filters: 3
    bias: false
    dtype: {input: qasymm8, weights: qsymm8}
    quantization: {scale: 1}
    fill: {input: {values: [1, 2]}, weights: {values: [1, 4, 2, 5, 3, 6]}}

  # Positive values are scaled by the nearest slope to 1 that alpha can hold.
  # output[0]: right 100, got 25
  - name: prelu_positive_values
    op: prelu
    shape: [1]
    dtype: qasymm8
    quantization: {input: {scale: 1}, alpha: {scale: 1/1024}, output: {scale: 1}}
    fill: {input: {constant: 100}, alpha: {constant: 0}}

  # It rounds to u8 after each axis. It may be by design. (2.5 + 1.5) / 2
  # output[2]: right 2, got 3
  - name: resize_rounds_twice
    op: resize
    shape: [1, 2, 2, 1]
    size: [1, 5]
    dtype: u8
    fill: {values: [2, 3, 0, 3]}

  # Partial sums are rounded to bf16, and likewise to f16. It depends on the processor. The three
  # filters add 1024, −1024 and 1 in different orders.
  # output[1]: right 1, got 0
  - name: transposed_convolution_bf16
    op: transposed_conv2d
    shape: [1, 1, 3, 1]
    kernel: [1, 3]
    padding: [0, 2]
    filters: 3
    bias: false
    dtype: bf16
    fill: {input: {constant: 1}, weights: {values: [1, 1024, -1024, 1024, 1, -1024, 1024, -1024, 1]}}

  # It rounds to bf16 after each factor, and likewise to f16. It may be by design. 17 × 17 × 7 =
  # 2023
  # output[0]: right 2024, got 2016
  - name: product_bf16
    op: reduce_prod
    shape: [3]
    dtype: bf16
    fill: {values: [17, 17, 7]}

  # _weight_int8pack_mm crashes in bf16 where a row is no multiple of 16. It depends on the
  # processor.
  # problem: signal 11
  - name: int8_weights_ragged_row
    op: fully_connected
    shape: [4, 17]
    units: 4
    bias: false
    dtype: {input: bf16, weights: qsymm8}
    quantization: {scale: 1}
    fill: {constant: 1}

  # A channels-last batch of more images than each has pixels leaves the further ones unwritten.
  # Each image holds 1 and −1, which stay as they are.
  # output[8]: right 116, got anything
  - name: instance_norm_batch
    op: instance_norm
    shape: [3, 2, 1, 2]
    dtype: qasymm8
    quantization: {scale: 1/16, offset: 100}
    fill: {input: {values: [116, 116, 84, 84]}, gamma: {constant: 1}, beta: {constant: 0}}

  # A convolution whose windows all lie in the padding ends the process. It depends on the processor.
  # problem: signal 11
  - name: convolution_of_padding
    op: conv3d
    shape: [2, 3, 3, 1, 19]
    kernel: [3, 2, 1]
    stride: [1, 3, 3]
    padding: [1, 1, 2]
    dilation: 2
    filters: 31
    dtype: f32

  # An input scale of 256 times the output's, or more, fails an internal assertion.
  # problem: INTERNAL ASSERT FAILED
  - name: add_scale_ratio
    exclude: *only_qnnpack
    op: add
    shape: [1]
    dtype: qasymm8
    quantization: {input: {scale: 1}, other: {scale: 1}, output: {scale: 1/256}}
    fill: {constant: 1}
