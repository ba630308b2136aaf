# Defects of LiteRT 2.4.1, one minimal case each. The reference and optimized kernels share them
# unless a comment names one. Values are stored ones.
# qvalidate run examples/defects/litert.yaml --target litert:reference

tests:
  # Reference. Right: -127, or -128, as 1/512 is half a step. The process aborts.
  - name: softmax_long_row
    op: softmax
    shape: [1, 512]
    dtype: qasymm8_signed
    quantization: {scale: 1}
    fill: {constant: 0}
    allow_weak: true

  # Right: [1]. A scale of 1 or more aborts the process.
  - name: comparison_large_scale
    op: less
    shape: [1]
    dtype: qasymm8
    quantization: {scale: 1}
    fill: {input: {constant: 1}, other: {constant: 2}}

  # Right: [1]. Got [0]: operands are rounded to multiples of 1/256 before they are compared.
  - name: comparison_small_scale
    op: less
    shape: [1]
    dtype: qasymm8
    quantization: {scale: 1/2048}
    fill: {input: {constant: 1}, other: {constant: 2}}

  # Right: [1], as 50 > 25. Got [0]: the scales are ignored.
  - name: comparison_16_bit
    op: greater
    shape: [1]
    dtype: qsymm16
    quantization: {input: {scale: 1/2}, other: {scale: 1/4}}
    fill: {constant: 100}

  # Right: [0], as 1/64 is nearly 0. Got [127].
  - name: div_small_quotient
    op: div
    shape: [1]
    dtype: qasymm8_signed
    quantization: {scale: 1}
    fill: {input: {constant: 1}, other: {constant: 64}}

  # Right: [255]. Got [0]: the value overflows int32 before it is clamped.
  - name: quantize_huge_value
    op: quantize
    shape: [1]
    dtype: {input: f32, output: qasymm8}
    quantization: {scale: 1}
    fill: {constant: 4294967296}

  # Right: [3], as √8 is 2.83. Got [2]: it truncates.
  - name: sqrt_truncates
    op: activation
    function: sqrt
    shape: [1]
    dtype: qasymm8_signed
    quantization: {scale: 1}
    fill: {constant: 8}

  # Optimized. Right: [96]. Got [48]: the product of one factor is copied, not requantized.
  - name: product_of_one
    op: reduce_prod
    shape: [1]
    dtype: qasymm8_signed
    quantization: {input: {scale: 1/16}, output: {scale: 1/32}}
    fill: {constant: 48}

  # Right: [13], as 104 / 8 is 13. Got [26]: it rounds after each factor.
  - name: product_rounds_each_factor
    op: reduce_prod
    shape: [3]
    dtype: qasymm8_signed
    quantization: {input: {scale: 1}, output: {scale: 8}}
    fill: {values: [1, 1, 104]}

  # Right: [0, 1000, 5000, 9000, 10000]. Got [0, 1006, 5010, 9014, 10000]: the ratio of the sizes
  # keeps only 10 fractional bits.
  - name: resize_positions
    op: resize
    shape: [1, 1, 2, 1]
    size: [1, 5]
    dtype: qsymm16
    quantization: {scale: 1}
    fill: {values: [0, 10000]}

  # Right: [0, 32767], as e^-16 is 0.004 steps. Got [2, 32766].
  - name: softmax_16_bit
    op: softmax
    shape: [2]
    dtype: qsymm16
    quantization: {input: {scale: 1/1024}}
    fill: {values: [0, 16384]}

  # Right: [1024], as 1 / √(1/16) is 4. Got [12810]: exp, log, rsqrt and gelu interpolate in a
  # table of 512 segments that spans the whole type.
  - name: table_16_bit
    op: rsqrt
    shape: [1]
    dtype: qsymm16
    quantization: {input: {scale: 1/1024}, output: {scale: 1/256}}
    fill: {constant: 64}

  # Optimized. Right: [3], as (6 + 11 − 6) / 3 × 0.75 is 2.75. Got [4].
  - name: mean_of_an_image
    op: reduce_mean
    shape: [1, 1, 3, 1]
    axes: [1, 2]
    keep_dims: true
    dtype: qasymm8_signed
    quantization: {input: {scale: 0.75, offset: -2}, output: {scale: 1}}
    fill: {values: [4, 9, -8]}

  # XNNPACK. Right: [0], as e^-20 is 2e-9. Got [3.05e-5].
  - name: exp_half_underflow
    op: exp
    shape: [1]
    dtype: f16
    fill: {constant: -20}

  # XNNPACK. Right: [-0.001887], as Φ(-3.248) is 0.000581. Got [-0.003963].
  - name: gelu_half
    op: activation
    function: gelu
    shape: [1]
    dtype: f16
    fill: {constant: -3.248046875}
