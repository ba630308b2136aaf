# Defects of LiteRT 2.4.1, each as a minimal case. docs/results/defects.md lists them.
# Above each is the calculation, and one element in row-major order with its right and wrong value.
name: litert_defects

defaults:
  allow_weak: true

tests:
  # A row of 512 equal values aborts the process. Each result is half a step above −128.
  # problem: signal 6
  - name: softmax_long_row
    exclude: &only_reference [{target: {any: ["litert:optimized", "litert:xnnpack"]}}]
    op: softmax
    shape: [1, 512]
    dtype: qasymm8_signed
    quantization: {scale: 1}
    fill: {constant: 0}

  # A scale of exactly 1 aborts the process, in every comparison. Larger scales give wrong answers
  # instead. 1 < 2
  # problem: signal 6
  - name: comparison_large_scale
    exclude: &only_kernels [{target: "litert:xnnpack"}]
    op: less
    shape: [1]
    dtype: qasymm8
    quantization: {scale: 1}
    fill: {input: {constant: 1}, other: {constant: 2}}

  # Operands are rounded to multiples of 1/256 before they are compared. 1 < 2
  # output[0]: right 1, got 0
  - name: comparison_small_scale
    exclude: *only_kernels
    op: less
    shape: [1]
    dtype: qasymm8
    quantization: {scale: 1/2048}
    fill: {input: {constant: 1}, other: {constant: 2}}

  # The scales are ignored. It is outside the stated limits, which have no quantized 16-bit
  # comparison. 50 > 25
  # output[0]: right 1, got 0
  - name: comparison_16_bit
    exclude: *only_kernels
    op: greater
    shape: [1]
    dtype: qsymm16
    quantization: {input: {scale: 1/2}, other: {scale: 1/4}}
    fill: {constant: 100}

  # A quotient near 0 can come out as any value, in int8 too. 128 + 1 / 64
  # output[0]: right 128, got 255
  - name: div_small_quotient
    exclude: *only_kernels
    op: div
    shape: [1]
    dtype: qasymm8
    quantization: {scale: 1, offset: 128}
    fill: {input: {constant: 129}, other: {constant: 192}}

  # The value overflows int32 before it is clamped. 2^32 saturates.
  # output[0]: right 255, got 0
  - name: quantize_huge_value
    exclude: *only_kernels
    op: quantize
    shape: [1]
    dtype: {input: f32, output: qasymm8}
    quantization: {scale: 1}
    fill: {constant: 4294967296}

  # The quantized square root truncates. √8 = 2.83
  # output[0]: right 3, got 2
  - name: sqrt_truncates
    exclude: *only_kernels
    op: activation
    function: sqrt
    shape: [1]
    dtype: qasymm8_signed
    quantization: {scale: 1}
    fill: {constant: 8}

  # The product of one factor is copied, not requantized. 48 / 16 × 32
  # output[0]: right 96, got 48
  - name: product_of_one
    exclude: &only_optimized [{target: {any: ["litert:reference", "litert:xnnpack"]}}]
    op: reduce_prod
    shape: [1]
    dtype: qasymm8_signed
    quantization: {input: {scale: 1/16}, output: {scale: 1/32}}
    fill: {constant: 48}

  # It rounds after each factor. It may be by design. 104 / 8
  # output[0]: right 13, got 26
  - name: product_rounds_each_factor
    exclude: *only_kernels
    op: reduce_prod
    shape: [3]
    dtype: qasymm8_signed
    quantization: {input: {scale: 1}, output: {scale: 8}}
    fill: {values: [1, 1, 104]}

  # The ratio of the sizes keeps only 10 fractional bits. It may be by design. 0.9 × 10000
  # output[3]: right 9000, got 9014
  - name: resize_positions
    exclude: *only_kernels
    op: resize
    shape: [1, 1, 2, 1]
    size: [1, 5]
    dtype: qsymm16
    quantization: {scale: 1}
    fill: {values: [0, 10000]}

  # The 16-bit softmax strays by several steps. It may be by design. 32768 e^−16 = 0.004
  # output[0]: right 0, got 2
  - name: softmax_16_bit
    exclude: *only_kernels
    op: softmax
    shape: [2]
    dtype: qsymm16
    quantization: {input: {scale: 1/1024}}
    fill: {values: [0, 16384]}

  # exp, log, rsqrt and gelu interpolate in a table of 512 segments that spans the whole type. It
  # may be by design. 256 / √(1/16)
  # output[0]: right 1024, got 12810
  - name: table_16_bit
    exclude: *only_kernels
    op: rsqrt
    shape: [1]
    dtype: qsymm16
    quantization: {input: {scale: 1/1024}, output: {scale: 1/256}}
    fill: {constant: 64}

  # The mean over height and width strays by more than a step. (6 + 11 − 6) / 3 × 0.75 = 2.75
  # output[0]: right 3, got 4
  - name: mean_of_an_image
    exclude: *only_optimized
    op: reduce_mean
    shape: [1, 1, 3, 1]
    axes: [1, 2]
    keep_dims: true
    dtype: qasymm8_signed
    quantization: {input: {scale: 0.75, offset: -2}, output: {scale: 1}}
    fill: {values: [4, 9, -8]}

  # Results stop at 2^−15 instead of reaching 0. It depends on the processor. e^−20 = 2e-9
  # output[0]: right 0, got 3.052e-05
  - name: exp_half_underflow
    exclude: &only_xnnpack [{target: {any: ["litert:reference", "litert:optimized"]}}]
    op: exp
    shape: [1]
    dtype: f16
    fill: {constant: -20}

  # The f16 gelu strays by 0.002 near 0. It may be by design. It depends on the processor. −3.248
  # Φ(−3.248)
  # output[0]: right -0.001887, got -0.003963
  - name: gelu_half
    exclude: *only_xnnpack
    op: activation
    function: gelu
    shape: [1]
    dtype: f16
    fill: {constant: -3.248046875}

  # The tanh in the f16 gelu_tanh stops short of −1. It depends on the processor.
  # output[0]: right 0, got -0.05399
  - name: gelu_tanh_half
    exclude: *only_xnnpack
    op: activation
    function: gelu_tanh
    shape: [1]
    dtype: f16
    fill: {constant: -100}

  # Values far below the row's largest get the lowest code too early. 255 − 16 × 63 / 4
  # output[1]: right 3, got 0
  - name: log_softmax_cut_off
    exclude: *only_reference
    op: softmax
    log: true
    shape: [2]
    dtype: qasymm8
    quantization: {input: {scale: 1/4}}
    fill: {values: [63, 0]}

  # Both bytes of the padding hold the offset's low byte. It is outside the stated limits, which
  # have no unsigned 16-bit type here. Real 0 is the offset, 1.
  # output[1]: right 1, got 257
  - name: space_to_batch_16_bit
    exclude: *only_kernels
    op: space_to_batch
    shape: [1, 1, 1, 1]
    block: 1
    padding: [0, 0, 0, 1]
    dtype: qasymm16
    quantization: {scale: 1, offset: 1}
    fill: {constant: 7}

  # Convolutions and average pools sum in f16, which `accumulator: f16` allows. It may be by design.
  # It depends on the processor. 1 + 8192 − 8192
  # output[0]: right 1, got 0
  - name: half_sums
    exclude: *only_xnnpack
    op: depthwise_conv2d
    shape: [1, 1, 3, 3]
    kernel: [1, 3]
    bias: false
    dtype: f16
    fill: {input: {constant: 1}, weights: {values: [1, 8192, 8192, 8192, 1, -8192, -8192, -8192, 1]}}

  # The f16 softmax strays by 3 representable values. It may be by design. It depends on the
  # processor. 1 / (1 + e^0.8754)
  # output[1]: right 0.2942, got 0.2935
  - name: softmax_half
    exclude: *only_xnnpack
    op: softmax
    shape: [2]
    dtype: f16
    fill: {values: [-0.01665, -0.892]}

  # A dynamic-range layer takes a weight of −128 for 128 where the input is negative. It is outside
  # the stated limits. It depends on the processor. 16 × −1 × −128
  # output[0]: right 2048, got -2048
  - name: dynamic_range_lowest_weight
    exclude: {target: "litert:xnnpack"}
    op: fully_connected
    shape: [1, 16]
    units: 1
    bias: false
    dtype: {input: f32, weights: qsymm8}
    dynamic: {dtype: qsymm8, block: row}
    quantization: {scale: 1}
    fill: {input: {constant: -1}, weights: {constant: -128}}

  # Beside a 32-bit bias, 16-bit layers sum in 32 bits, which wrap. It may be by design.
  # 517 × 32767 × 127 / 2^17 = 16414.2
  # output[0]: right 16414, got -16354
  - name: sums_wrap_16_bit
    exclude: *only_kernels
    op: fully_connected
    shape: [1, 517]
    units: 1
    dtype: qsymm16
    quantization: {input: {scale: 1}, weights: {scale: 1}, output: {scale: 131072}}
    fill: {input: {constant: 32767}, weights: {constant: 127}, bias: {constant: 0}}

  # From a width of 16, the output's offset is added in 16 bits that wrap; add wraps likewise. It
  # depends on the processor. 200 × 200 saturates.
  # output[0]: right 255, got 0
  - name: vector_offset_wraps
    exclude: *only_optimized
    op: mul
    shape: [16]
    dtype: qasymm8
    quantization: {input: {scale: 1}, other: {scale: 1}, output: {scale: 1, offset: 1}}
    fill: {constant: 200}

  # A fused bound of exactly 2^31 steps overflows, and every result becomes 0. 2 × 5 × 5
  # output[0]: right 50, got 0
  - name: bound_overflows
    exclude: [{target: "litert:xnnpack"}]
    op: depthwise_conv2d
    shape: [1, 1, 1, 1]
    kernel: 1
    bias: false
    activation: lu_bounded_relu
    dtype: qsymm16
    quantization: {input: {scale: 1/32768}, weights: {scale: 1/32768}, output: {scale: 1/2147483648}}
    fill: {constant: 5}

  # It overflows at 88.5, though float32 holds results up to e^88.72. It may be by design. It
  # depends on the processor.
  # output[0]: right 2.723088e+38, got inf
  - name: exp_overflows_soon
    exclude: *only_xnnpack
    op: exp
    shape: [1]
    dtype: f32
    fill: {constant: 88.5}

  # A long int8 sum or mean wraps in lanes of 16 bits. It depends on the processor.
  # 16,384 × 100 / 16,384
  # output[0]: right 100, got -28
  - name: long_sum_wraps
    exclude: *only_xnnpack
    op: reduce_sum
    shape: [16384]
    dtype: qasymm8_signed
    quantization: {input: {scale: 1}, output: {scale: 16384}}
    fill: {constant: 100}
