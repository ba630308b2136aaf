# Defects of PyTorch 2.13.0 on the CPU, one minimal case each. Every engine has them unless a
# comment names one. Values are stored ones.
# qvalidate run examples/defects/torch.yaml --target torch:qnnpack

tests:
  # qnnpack. Right: [90, 90, 90, 90]. Got [40, 40, 40, 40]: padding is always counted.
  - name: average_pool_padding
    op: pool2d
    function: avg
    shape: [1, 2, 2, 1]
    kernel: 3
    padding: 1
    dtype: qasymm8
    quantization: {scale: 1}
    fill: {constant: 90}

  # qnnpack. Right: [7]. An internal assertion fails.
  - name: pool_of_one
    op: pool2d
    function: max
    shape: [1, 1, 1, 1]
    kernel: 1
    dtype: qasymm8
    quantization: {scale: 1}
    fill: {constant: 7}

  # qnnpack. Right: [1, 2, 3, 4]. Got [1, 3, 2, 4]: a clamp mislabels channels-last memory.
  - name: clamp_channels_last
    op: depthwise_conv2d
    shape: [1, 1, 2, 2]
    kernel: 1
    bias: false
    activation: bounded_relu
    dtype: {input: qasymm8, weights: qsymm8}
    quantization: {scale: 1}
    fill: {input: {values: [1, 2, 3, 4]}, weights: {constant: 1}}

  # onednn. Right: [9, 12, 15]. Got [7, 9, 16]: wrong where channels and filters differ.
  - name: transposed_convolution_channels
    op: transposed_conv2d
    shape: [1, 1, 1, 2]
    kernel: 1
    filters: 3
    bias: false
    dtype: {input: qasymm8, weights: qsymm8}
    quantization: {scale: 1}
    fill: {input: {values: [1, 2]}, weights: {values: [1, 4, 2, 5, 3, 6]}}

  # Right: [100]. Got [25]: positive values are scaled by the nearest slope to 1 that alpha can hold.
  - name: prelu_positive_values
    op: prelu
    shape: [1]
    dtype: qasymm8
    quantization: {input: {scale: 1}, alpha: {scale: 1/1024}, output: {scale: 1}}
    fill: {input: {constant: 100}, alpha: {constant: 0}}

  # Right: [1, 1, 2, 3, 3]. Got [1, 1, 3, 3, 3]: it rounds to u8 after each axis.
  - name: resize_rounds_twice
    op: resize
    shape: [1, 2, 2, 1]
    size: [1, 5]
    dtype: u8
    fill: {values: [2, 3, 0, 3]}

  # Right: [1, 1, 1], as 1024 + 1 − 1024 is 1 in any order. Got [1, 0, 0]: partial sums are rounded
  # to bf16.
  - name: transposed_convolution_bf16
    op: transposed_conv2d
    shape: [1, 1, 3, 1]
    kernel: [1, 3]
    padding: [0, 2]
    filters: 3
    bias: false
    dtype: bf16
    fill: {input: {constant: 1}, weights: {values: [1, 1024, -1024, 1024, 1, -1024, 1024, -1024, 1]}}

  # Right: [2024], the nearest bf16 to 2023. Got [2016]: it rounds to bf16 after each factor.
  - name: product_bf16
    op: reduce_prod
    shape: [3]
    dtype: bf16
    fill: {values: [17, 17, 7]}
