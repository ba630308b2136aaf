# What the shipped suites find in LiteRT 2.4.1, ONNX Runtime 1.32.0 and PyTorch 2.13.0. Each reason
# ends with the name of a minimal case in examples/defects. `flaky` marks what depends on the seed
# or the processor.

- when: {target: &kernels {any: ["litert:reference", "litert:optimized"]}, op: quantize}
  reason: a huge value overflows int32 before it is clamped (quantize_huge_value)

- when: {target: *kernels, op: activation, function: sqrt, dtype: &signed {any: [qasymm8_signed, qsymm16]}}
  cause: truncation
  reason: the quantized sqrt truncates (sqrt_truncates)

- when: {target: *kernels, op: activation, function: {any: [gelu, gelu_tanh]}, dtype: qsymm16}
  reason: &table its 16-bit table is too coarse (table_16_bit)

- when: {target: *kernels, op: {any: [exp, log, rsqrt]}, dtype: qsymm16}
  reason: *table

- when: {target: *kernels, op: softmax, dtype: qsymm16}
  reason: the 16-bit softmax strays tens of steps (softmax_16_bit)

- when: {target: *kernels, op: div, dtype: &any_bytes {any: [qasymm8, qasymm8_signed, qsymm8]}}
  flaky: true
  reason: a quotient near 0 can come out as any value (div_small_quotient)

- when:
    target: *kernels
    op: &comparisons {any: [equal, not_equal, less, less_equal, greater, greater_equal]}
    dtype: *any_bytes
  flaky: true
  reason: operands are rounded to multiples of 1/256 first (comparison_small_scale)

- when: {target: *kernels, op: reduce_prod, dtype: {any: [qasymm8_signed, qsymm8, qsymm16]}}
  reason: it rounds after each factor (product_rounds_each_factor)

- when: {target: *kernels, op: resize, mode: bilinear, dtype: {any: [qasymm8_signed, qsymm8, qsymm16, s8, s16]}}
  reason: the ratio of the sizes keeps only 10 fractional bits (resize_positions)

- when: {target: "litert:optimized", op: reduce_mean, axes: [1, 2], keep_dims: true, dtype: &bytes {any: [qasymm8, qasymm8_signed]}}
  flaky: true
  reason: the mean of an image strays over a step (mean_of_an_image)

- when: {target: "litert:xnnpack", op: exp, dtype: f16}
  flaky: true
  reason: results stop at 2^-15 instead of reaching 0 (exp_half_underflow)

- when: {target: "litert:xnnpack", op: activation, function: gelu, dtype: f16}
  flaky: true
  reason: the f16 gelu strays by 0.002 near 0 (gelu_half)

- when: {target: "litert:xnnpack", op: activation, function: gelu_tanh, dtype: f16}
  flaky: true
  reason: its tanh stops short of -1 (gelu_tanh_half)

- when: {target: onnxruntime, op: {any: [cast, quantize]}, saturate: false}
  flaky: true
  reason: values just past an 8-bit float's range overflow wrongly (e4m3_overflow, e5m2_overflow)

- when: {target: onnxruntime, op: transposed_conv2d, traits: {output_padding: [1, wide, tall], dilation: [2, 3, more, wide, tall]}}
  status: crashed
  reason: it fails while running if the output padding reaches the stride (output_padding_dilated)

- when: {target: onnxruntime, op: pool2d, function: avg, ceil_mode: true, count_padding: true, dtype: *bytes}
  cause: average_divisor
  reason: cells past the padding are counted (average_pool_ceil_mode)

- when: {target: onnxruntime, op: resize, mode: bilinear, dtype: {any: [qasymm8, qasymm8_signed, qsymm8, u8, s8]}}
  cause: truncation
  reason: the integer blend truncates (resize_truncates)

- when:
    target: {any: [onnxruntime, "torch:x86", "torch:fbgemm", "torch:onednn"]}
    op: &products {any: [conv2d, conv3d, depthwise_conv2d, transposed_conv2d, fully_connected, matmul]}
  cause: pair_saturation
  flaky: true
  reason: on x86 without VNNI, pairs of uint8 × int8 products saturate (pair_saturation)

# With padding, oneDNN's saturation is not one that a replay reproduces. Weights of 7 bits pass.
- when:
    target: "torch:onednn"
    op: {any: [conv2d, conv3d]}
    dtype: {input: qasymm8, weights: qsymm8_per_channel}
    padding: {any: [1, 2, [0, 2]]}
  flaky: true
  reason: on x86 without VNNI, pairs of uint8 × int8 products saturate (pair_saturation)

- when: {target: "torch:qnnpack", op: pool2d, function: avg, count_padding: false, dtype: qasymm8}
  cause: average_divisor
  reason: padding is always counted (average_pool_padding)

- when: {target: "torch:qnnpack", op: pool2d, kernel: 1, dtype: qasymm8}
  status: crashed
  reason: an internal assertion fails (pool_of_one)

- when: {target: &engines {any: ["torch:x86", "torch:fbgemm", "torch:onednn", "torch:qnnpack"]}, op: prelu, dtype: *any_bytes}
  flaky: true
  reason: positive values are scaled by the nearest slope to 1 that alpha can hold (prelu_positive_values)

- when: {target: *engines, op: resize, mode: bilinear, dtype: u8}
  reason: it rounds to u8 after each axis (resize_rounds_twice)

- when: {target: *engines, op: transposed_conv2d, dtype: bf16}
  flaky: true
  reason: partial sums are rounded to bf16 (transposed_convolution_bf16)

- when: {target: *engines, op: reduce_prod, dtype: bf16}
  reason: it rounds to bf16 after each factor (product_bf16)

- when:
    target: *engines
    dtype: bf16
    traits: {operand_type: [qsymm8, qsymm8_per_channel, qasymm8_signed, mxint8, q8_0]}
  status: crashed
  flaky: true
  reason: its int8 kernel needs rows of a multiple of 16 (int8_weights_ragged_row)

- when: {target: *kernels, op: *comparisons, dtype: qsymm16}
  reason: the scales are ignored (comparison_16_bit)

- when:
    target: *kernels
    op: {any: [conv2d, transposed_conv2d, conv3d, fully_connected]}
    suite: covering
    dtype: qsymm16
    traits: {last_axis: [past_64, past_256, past_1024]}
  flaky: true
  reason: long 16-bit sums wrap in 32 bits (sums_wrap_16_bit)

- when: {target: "litert:optimized", op: {any: [add, sub, mul, activation]}, traits: {scales: huge}}
  flaky: true
  reason: &wraps vectors wrap far past saturation (vector_offset_wraps)

- when: {target: "litert:optimized", op: mul, dtype: u8, traits: {values: [positive, limits, ties]}}
  flaky: true
  reason: *wraps

- when: {target: onnxruntime, op: *products, suite: covering, dtype: qsymm16}
  flaky: true
  max_error: 32
  reason: 16-bit layers run in f32, which rounds sums past 2^24 (sums_in_floats)

- when: {target: *engines, op: instance_norm, dtype: *any_bytes, traits: {rank: [4, 5], first_axis: [few, several, past_64]}}
  flaky: true
  reason: images past the number of pixels are left unwritten (instance_norm_batch)

- when: {target: *engines, op: conv3d, dtype: f32, traits: {inner_axis: 1, padding: [even, by_axis, by_side, before, after]}}
  status: crashed
  flaky: true
  reason: windows that all lie in the padding end the process (convolution_of_padding)

- when: {target: "torch:qnnpack", op: batch_norm, dtype: qasymm8, traits: {activation: [bounded_relu, lu_bounded_relu]}}
  flaky: true
  reason: a clamp mislabels channels-last memory (clamp_channels_last)

- when: {target: {any: [litert, onnxruntime]}, suite: nonfinite, tier: nightly}
  flaky: true
  reason: it has other conventions for NaN and infinity

- when: {target: "torch:qnnpack", op: add, dtype: qasymm8, traits: {scales: huge}}
  status: crashed
  flaky: true
  reason: an internal assertion fails (add_scale_ratio)

- when: {target: "litert:xnnpack", op: exp, dtype: f32, traits: {values: large}}
  flaky: true
  max_wrong: 0.02
  reason: it overflows just before float32 does (exp_overflows_soon)

- when: {target: "litert:xnnpack", op: {any: [reduce_sum, reduce_mean]}, dtype: qasymm8_signed, test: {any: [tiles, long_axis]}}
  flaky: true
  reason: long sums wrap in lanes of 16 bits (long_sum_wraps)
