# Defects of Arm Compute Library 20.08's NEON functions, each as a minimal case that its validate()
# accepts. docs/results/defects.md says how to run them.
# Above each is the calculation, and one element in row-major order with its right and wrong value.
name: acl_defects

defaults:
  allow_weak: true

tests:
  # ---- Wrong by far ----

  # Mirrored on two axes, a quantized tensor is all offset. The corner mirrors input[1, 1].
  # output[0]: right 25, got 10
  - name: pad_reflect
    op: pad
    shape: [2, 3]
    paddings: [[1, 1], [1, 1]]
    mode: reflect
    dtype: qasymm8
    quantization: {scale: 0.5, offset: 10}
    fill: {values: [21, 22, 23, 24, 25, 26]}

  # An NHWC image of height 1 is read at the wrong places. Each pixel is multiplied by 1.
  # output[2]: right 3, got 1
  - name: depthwise_one_row
    op: depthwise_conv2d
    shape: [1, 1, 3, 1]
    kernel: 1
    bias: false
    dtype: f32
    fill: {input: {values: [1, 2, 3]}, weights: {constant: 1}}

  # The int8 softmax is wrong from a width of 16. 256 / (1 + 15 e^(−255 × 0.02)) − 128 = 106.55
  # output[0]: right 107, got -10
  - name: softmax_int8
    op: softmax
    shape: [1, 16]
    dtype: qasymm8_signed
    quantization: {input: {scale: 0.02}}
    fill:
      values: [127, -128, -128, -128, -128, -128, -128, -128, -128, -128, -128, -128, -128, -128, -128, -128]

  # The int8 log-softmax is wrong at any width. ln(1/2) × 16 + 127 = 115.9
  # output[0]: right 116, got -1
  - name: log_softmax_int8
    op: softmax
    log: true
    shape: [1, 2]
    dtype: qasymm8_signed
    quantization: {input: {scale: 1}}
    fill: {constant: 1}

  # With stride 3, only the first output is written. The second is max(4, 5, 12, 13).
  # output[1]: right 13, got unwritten
  - name: max_pool_stride_3
    op: pool2d
    function: max
    shape: [1, 2, 8, 1]
    kernel: 2
    stride: 3
    layout: nchw
    dtype: qasymm8
    quantization: {scale: 1}
    fill: {values: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]}

  # Cells that ceil_mode adds bring their offset into the sum. The last window holds only 100.
  # output[3]: right 100, got 130
  - name: average_pool_ceil
    op: pool2d
    function: avg
    shape: [1, 3, 3, 1]
    kernel: 2
    stride: 2
    ceil_mode: true
    count_padding: true
    layout: nchw
    dtype: qasymm8
    quantization: {scale: 1, offset: 10}
    fill: {constant: 100}

  # Two products of −128 × −128 overflow 16 bits. 9 × 16384 / 4096 = 36
  # output[0]: right 36, got 20
  - name: int8_pair_overflow
    op: fully_connected
    shape: [1, 9]
    units: 1
    bias: false
    dtype: qasymm8_signed
    quantization: {input: {scale: 1}, weights: {scale: 1}, output: {scale: 4096}}
    fill: {constant: -128}

  # A multiplier below 1e-5 becomes 0, in convolutions too. 1,000,000 / 125,000 = 8
  # output[0]: right 8, got 0
  - name: tiny_multiplier
    op: fully_connected
    shape: [1, 1]
    units: 1
    dtype: qasymm8
    quantization: {input: {scale: 1}, weights: {scale: 1}, output: {scale: 125000}}
    fill: {input: {constant: 0}, weights: {constant: 0}, bias: {constant: 1000000}}

  # A fused clamp with a negative lower code yields its upper bound. −2 lies within ±6; −2 / 2 = −1
  # output[0]: right -1, got 3
  - name: fused_clamp_int8
    op: fully_connected
    shape: [1, 2]
    units: 1
    bias: false
    activation: {function: lu_bounded_relu, a: 6, b: -6}
    dtype: qasymm8_signed
    quantization: {input: {scale: 1}, weights: {scale: 1}, output: {scale: 2}}
    fill: {input: {constant: -1}, weights: {constant: 1}}

  # A fused tanh is accepted, and left out. It is outside the stated limits, which name only the
  # relu family. 16 tanh(5) = 16.0
  # output[0]: right 16, got 80
  - name: fused_tanh_dropped
    op: conv2d
    shape: [1, 1, 1, 1]
    kernel: 1
    filters: 1
    bias: false
    activation: tanh
    dtype: qasymm8
    quantization: {input: {scale: 1}, weights: {scale: 1}, output: {scale: 1/16}}
    fill: {input: {constant: 5}, weights: {constant: 1}}

  # Beside uint8, int8 is read as uint8. 2 × −1
  # output[0]: right -2, got 510
  - name: matmul_mixed_signs
    op: matmul
    shape: [1, 1]
    dtype: {input: qasymm8, other: qasymm8_signed, output: s32}
    quantization: {input: {scale: 1}, other: {scale: 1}}
    fill: {input: {constant: 2}, other: {constant: -1}}

  # With an innermost size of 1, the operands are swapped. 5 − 3
  # output[0]: right 2, got -2
  - name: sub_int16_swapped
    op: sub
    shape: [1]
    dtype: qsymm16
    quantization: {scale: 1}
    fill: {input: {constant: 5}, other: {constant: 3}}

  # From a width of 32, vectors are stored at the wrong place. 2 × 3
  # output[0]: right 6, got 9
  - name: mul_u8
    op: mul
    shape: [32]
    dtype: u8
    fill: {input: {values: [2, 3, 4]}, other: {constant: 3}}

  # Every vector of a row is loaded from its start. It is outside the stated limits, which do not
  # list s8 as an input. Element 16 is 2.
  # output[16]: right 2, got 1
  - name: cast_int8
    op: cast
    shape: [32]
    dtype: {input: s8, output: f32}
    fill: {values: [1, 2, 3]}

  # The scalar tail overflows int32 when it adds the offset. 2^32 saturates.
  # output[0]: right 255, got 10
  - name: quantize_overflow
    op: quantize
    shape: [1]
    dtype: {input: f32, output: qasymm8}
    quantization: {scale: 1, offset: 10}
    fill: {constant: 4294967296}

  # Vectors go through int32. 2^33 is whole.
  # output[0]: right 8589934592, got 2147483648
  - name: floor_overflow
    op: floor
    shape: [4]
    dtype: f32
    fill: {constant: 8589934592}

  # e^x overflows on the way. ln(1 + e^100) = 100
  # output[0]: right 100, got inf
  - name: soft_relu_overflow
    op: activation
    function: soft_relu
    shape: [1]
    dtype: f32
    fill: {constant: 100}

  # Vectors take the logarithm of a negative base; the scalar tail does not. (−2)²
  # output[0]: right 4, got inf
  - name: pow_negative_base
    op: pow
    shape: [4]
    dtype: f32
    fill: {input: {constant: -2}, other: {constant: 2}}

  # An image of height 1 gets no border above or below it. 255 × 36 / 256 = 35.9, truncated
  # output[0]: right 35, got 95
  - name: constant_border_one_row
    op: gaussian5x5
    shape: [1, 1]
    border: constant
    dtype: u8
    fill: {constant: 255}

  # The input meets the recurrent weights, and the state the input's. Each gate's sum is 0.5 × 2,
  # so with g = logistic(1), the output is 128 + 128 g tanh(g tanh 1) = 175.3
  # output[0]: right 175, got 128
  - name: lstm_weights_swapped
    op: lstm
    shape: [1, 1]
    units: 1
    dtype: {input: qasymm8, weights: qasymm8, recurrent_weights: qasymm8}
    quantization:
      input: &unit {scale: 1/128, offset: 128}
      hidden_state: *unit
      output: *unit
      weights: {scale: 1/64}
      recurrent_weights: {scale: 1/64}
      cell_state: {scale: 1/2048}
      cell_output: {scale: 1/2048}
    fill:
      input: {constant: 192}
      weights: {constant: 128}
      recurrent_weights: {constant: 0}
      bias: {constant: 0}
      hidden_state: {constant: 128}
      cell_state: {constant: 0}

  # A broadcast along the innermost axis is accepted, but reads on into row padding. 2 × 3
  # output[1]: right 6, got 1809
  - name: mul_broadcast
    op: mul
    shape: {input: [1], other: [2]}
    dtype: qsymm16
    quantization: {scale: 1}
    fill: {input: {constant: 2}, other: {constant: 3}}

  # An f16 operand beside f32 is accepted and read as f32, as are biases and gammas. It is outside
  # the stated limits, which list no such pair. 1 × 0
  # output[0]: right 0, got 0.0078125
  - name: mixed_float_types
    op: mul
    shape: [2]
    dtype: {input: f32, other: f16}
    fill: {input: {constant: 1}, other: {values: [0, 1]}}

  # In NCHW, the cell that ceil_mode adds is read from unfilled memory. The last window holds only 3.
  # output[1]: right 3, got 22684030976
  - name: max_pool_ceil
    op: pool2d
    function: max
    shape: [1, 1, 3, 1]
    kernel: [1, 2]
    stride: [1, 2]
    ceil_mode: true
    layout: nchw
    dtype: f32
    fill: {values: [1, 2, 3]}

  # The variance of equal values comes out negative, as in instance_norm. x − mean = 0
  # output[0]: right 0, got nan
  - name: norm_of_equal_values
    op: layer_norm
    shape: [1]
    dtype: f32
    fill: {input: {constant: 113.1}, gamma: {constant: 1}, beta: {constant: 0}}

  # Padding as wide as the kernel crops at the wrong place, or crashes. The middle pixel stays.
  # output[0]: right 2, got 3
  - name: transposed_convolution_crop
    op: transposed_conv2d
    shape: [1, 1, 3, 1]
    kernel: 1
    filters: 1
    padding: [0, 1]
    bias: false
    dtype: f32
    fill: {input: {values: [1, 2, 3]}, weights: {constant: 1}}

  # Unused lanes hold the code nearest to 1, here 0.75. The product of one factor is that factor.
  # output[0]: right 48, got 1
  - name: product_unused_lanes
    op: reduce_prod
    shape: [1]
    dtype: qasymm8
    quantization: {scale: 0.75}
    fill: {constant: 48}

  # The sum is clamped to the output's range before a fused function. It is outside the stated
  # limits, which name only the relu family. hard_swish(−2) = −1/3
  # output[0]: right 43, got 75
  - name: fused_function_clamped
    op: depthwise_conv2d
    shape: [1, 1, 1, 1]
    kernel: 1
    bias: false
    activation: hard_swish
    dtype: qasymm8
    quantization: {input: {scale: 1, offset: 2}, weights: {scale: 1}, output: {scale: 1/256, offset: 128}}
    fill: {input: {constant: 0}, weights: {constant: 1}}

  # With NHWC padding on the left alone, the first cell is read from unfilled memory. It is padding.
  # output[0]: right 10, got anything
  - name: depthwise_left_padding
    op: depthwise_conv2d
    shape: [1, 2, 1, 1]
    kernel: 1
    padding: [0, 0, 1, 0]
    bias: false
    dtype: qasymm8
    quantization: {scale: 1, offset: 10}
    fill: {input: {constant: 12}, weights: {constant: 11}}

  # With a 3×3 kernel, a multiplier of exactly 1 becomes 0. 9 × 2 × 2
  # output[0]: right 36, got 0
  - name: depthwise_multiplier_one
    op: depthwise_conv2d
    shape: [1, 3, 3, 1]
    kernel: 3
    bias: false
    dtype: qasymm8
    quantization: {scale: 1}
    fill: {constant: 2}

  # ---- Memory errors ----

  # A bf16 output of f32 operands is accepted, and overrun. It is outside the stated limits, by
  # which the output has the input's type.
  # problem: past the end of output
  - name: narrow_output_overrun
    op: conv2d
    shape: [1, 1, 1, 1]
    kernel: 1
    filters: 1
    bias: false
    dtype: {input: f32, output: bf16}

  # A level lower than the blur is overrun.
  # problem: past the end of level_0
  - name: pyramid_overrun
    op: laplacian_pyramid
    shape: [2, 4]
    levels: 1
    border: undefined
    dtype: u8

  # validate() accepts a function that has no kernel.
  # problem: signal 11
  - name: hard_swish_int16
    op: activation
    function: hard_swish
    shape: [1]
    dtype: qsymm16

  # validate() accepts a type that has no kernel.
  # problem: signal 11
  - name: select_quantized
    op: select
    shape: [1]
    dtype: qasymm8
    quantization: {scale: 1}

  # ---- Rounded badly ----

  # The bound is rounded to an input step. 1.4 × 8 = 11.2
  # output[0]: right 11, got 8
  - name: relu_bound
    op: activation
    function: bounded_relu
    a: 1.4
    shape: [1]
    dtype: qasymm8
    quantization: {input: {scale: 1}, output: {scale: 1/8}}
    fill: {constant: 9}

  # The relu family truncates. It may be by design. 9 / 10
  # output[0]: right 1, got 0
  - name: relu_truncates
    op: activation
    function: relu
    shape: [1]
    dtype: qasymm8
    quantization: {input: {scale: 1}, output: {scale: 10}}
    fill: {constant: 9}

  # Broadcast vectors truncate; others round. (12 − 3) / 10
  # output[0]: right 1, got 0
  - name: sub_broadcast_truncates
    op: sub
    shape: {input: [1], other: [16]}
    dtype: qasymm8
    quantization: {input: {scale: 1}, other: {scale: 1}, output: {scale: 10}}
    fill: {input: {constant: 12}, other: {constant: 3}}

  # int8 vectors truncate, as in maximum, squared_difference and prelu; uint8 ones round. 9 / 10
  # output[0]: right 1, got 0
  - name: minimum_int8_truncates
    op: minimum
    shape: [16]
    dtype: qasymm8_signed
    quantization: {input: {scale: 1}, other: {scale: 1}, output: {scale: 10}}
    fill: {constant: 9}

  # The two offsets are folded into one whole number, as in pooling. It may be by design. Real 0 is
  # the offset, 5.
  # output[0]: right 5, got 6
  - name: requantize_offset
    op: requantize
    shape: [1]
    dtype: qasymm8
    quantization: {input: {scale: 1, offset: 19}, output: {scale: 10, offset: 5}}
    fill: {constant: 19}

  # A half is added before truncating toward zero. The mean of −5 is −5.
  # output[0]: right -5, got -4
  - name: average_pool_negative
    op: pool2d
    function: avg
    shape: [1, 1, 1, 1]
    kernel: 1
    dtype: qasymm8_signed
    quantization: {scale: 1}
    fill: {constant: -5}

  # The mean is rounded to an input step before it is requantized. 16 × (0 + 1) / 2
  # output[0]: right 8, got 16
  - name: average_pool_rounds_twice
    op: pool2d
    function: avg
    shape: [1, 2, 1, 1]
    kernel: [2, 1]
    layout: nchw
    dtype: qasymm8
    quantization: {input: {scale: 1}, output: {scale: 1/16}}
    fill: {values: [0, 1]}

  # Vectors give the root of 1e-24 for that of 0. It may be by design.
  # output[0]: right 0, got 1e-12
  - name: sqrt_of_zero
    op: activation
    function: sqrt
    shape: [4]
    dtype: f32
    fill: {constant: 0}

  # In NCHW, 3×3 windows truncate. It may be by design. 8 / 9
  # output[0]: right 1, got 0
  - name: average_pool_truncates
    op: pool2d
    function: avg
    shape: [1, 3, 3, 1]
    kernel: 3
    layout: nchw
    dtype: qasymm8
    quantization: {scale: 1}
    fill: {values: [0, 1, 1, 1, 1, 1, 1, 1, 1]}

  # The mean is truncated. It may be by design. 9 / 10
  # output[0]: right 1, got 0
  - name: mean_truncates
    op: reduce_mean
    shape: [10]
    dtype: qasymm8
    quantization: {scale: 1}
    fill: {values: [0, 1, 1, 1, 1, 1, 1, 1, 1, 1]}

  # The result is truncated. It may be by design. 256 / 37 = 6.92
  # output[0]: right 7, got 6
  - name: softmax_truncates
    op: softmax
    shape: [1, 37]
    dtype: qasymm8
    quantization: {input: {scale: 1}}
    fill: {constant: 1}

  # The blend is truncated. It may be by design. The last but one of 11 aligned pixels lies at 0.9.
  # output[9]: right 1, got 0
  - name: resize_truncates
    op: resize
    shape: [1, 2, 2, 1]
    size: [2, 11]
    coordinates: align_corners
    dtype: u8
    fill: {values: [0, 1]}

  # The mean is truncated, as in ACL's own reference. It may be by design. 8 / 9
  # output[4]: right 1, got 0
  - name: box_truncates
    op: box
    shape: [3, 3]
    dtype: u8
    fill: {values: [0, 1, 1, 1, 1, 1, 1, 1, 1]}

  # The scalar tail rounds, where the vectors truncate. 2.75 → 2
  # output[0]: right 2, got 3
  - name: cast_tail_rounds
    op: cast
    shape: [1]
    dtype: {input: f32, output: u8}
    fill: {constant: 2.75}

  # The vectors' polynomial is 70 float32 steps off; the scalar tail is not. It may be by design. ln
  # 1.99
  # output[0]: right 0.6881347, got 0.68813896
  - name: log_inaccurate
    op: log
    shape: [4]
    dtype: f32
    fill: {constant: 1.99}

  # The same logarithm, inside a power. It may be by design. 3²
  # output[0]: right 9, got 8.999974
  - name: pow_inaccurate
    op: pow
    shape: [4]
    dtype: f32
    fill: {input: {constant: 3}, other: {constant: 2}}

  # A 3×3 kernel leaks rounding errors between neighbouring outputs, as Winograd's method does.
  # It may be by design. Every term of this output is 0.
  # output[0]: right 0, got -2.7474016e-07
  - name: winograd_leak
    op: transposed_conv2d
    shape: [1, 1, 1, 16]
    kernel: 3
    filters: 1
    bias: false
    dtype: f32
    fill: {input: {values: [1, 0, 0, 0, 0, 0, 0, 0, 0]}, weights: {values: [0, 0, 1, 0, 0, 0, 0, 0, 0]}}

  # The product is truncated. It may be by design. 3 × 5 / 16 = 0.94
  # output[0]: right 1, got 0
  - name: product_truncates
    op: reduce_prod
    shape: [1, 2, 1]
    axes: 1
    dtype: qasymm8
    quantization: {scale: 1/16}
    fill: {values: [3, 5]}

  # Vectors overflow from 88.7, though float32 holds results up to e^88.72. It may be by design.
  # output[0]: right 3.3889375e+38, got inf
  - name: exp_overflows_early
    op: exp
    shape: [4]
    dtype: f32
    fill: {constant: 88.71875}
