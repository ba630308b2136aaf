# How the shipped suites fail on Arm Compute Library 20.08. Each reason names its minimal case in
# examples/defects/acl.yaml. Entries are tied to their tests, so your own suites still show these.

- when:
    target: acl
    suite: activation
    test: {any: [functions, every_code, widths]}
    function: {any: [relu, bounded_relu, lu_bounded_relu]}
    dtype: {any: [qasymm8, qasymm8_signed]}
  reason: requantization truncates, and bounds are rounded to input steps (relu_truncates, relu_bound)

- when: {target: acl, suite: incidents, test: activation_tail}
  reason: requantization truncates, and bounds are rounded to input steps (relu_truncates, relu_bound)

- when: {target: acl, suite: activation, test: functions, function: soft_relu, dtype: f32}
  reason: soft_relu overflows from 89 (soft_relu_overflow)

- when: {target: acl, suite: convolution, test: large_sums}
  flaky: true
  reason: soft_relu overflows from 89 (soft_relu_overflow)

- when: {target: acl, suite: activation, test: functions, function: hard_swish, dtype: qsymm16}
  status: crashed
  reason: validate() accepts a function that has no kernel (hard_swish_int16)

- when: {target: acl, suite: arithmetic, test: widths, op: sub, dtype: qsymm16, shape: [1]}
  reason: the operands are swapped (sub_int16_swapped)

- when:
    target: acl
    suite: arithmetic
    test: broadcast
    op: sub
    dtype: {any: [qasymm8, qasymm8_signed]}
    shape: {any: [[3, 1], [1], [2, 4, 5, 17]]}
  reason: broadcast vectors truncate (sub_broadcast_truncates)

- when: {target: acl, suite: arithmetic, test: integers, op: mul, dtype: u8}
  reason: vectors are stored at the wrong place (mul_u8)

- when:
    target: acl
    suite: binary
    test: {any: [types, one_scale, prelu, squares_near_zero]}
    op: {any: [minimum, maximum, squared_difference, prelu]}
    dtype: qasymm8_signed
  reason: int8 vectors truncate (minimum_int8_truncates)

- when: {target: acl, suite: binary, test: types, op: pow, dtype: f32}
  reason: the vector logarithm is inaccurate (pow_inaccurate)

- when: {target: acl, suite: binary, test: negative_base}
  reason: vectors cannot take a negative base (pow_negative_base)

- when:
    target: acl
    suite: comparison
    test: select_one_scale
    dtype: {any: [qasymm8, qasymm8_signed]}
  status: crashed
  reason: validate() accepts a type that has no kernel (select_quantized)

- when: {target: acl, suite: conversion, test: quantize, dtype: f32}
  reason: the scalar tail overflows int32 (quantize_overflow)

- when: {target: acl, suite: conversion, test: requantize, dtype: {any: [qasymm8, qasymm8_signed]}}
  reason: the offsets are folded into one whole number (requantize_offset)

- when: {target: acl, suite: conversion, test: cast, dtype: {input: f32, output: u8}}
  reason: the scalar tail rounds (cast_tail_rounds)

- when: {target: acl, suite: conversion, test: cast_in_range, dtype: {input: s8, output: f32}}
  reason: each vector is loaded from the row's start (cast_int8)

- when:
    target: acl
    suite: convolution
    test: quantized
    layout: nchw
    dtype: {any: [qasymm8_signed, {input: qasymm8, weights: qsymm8_per_channel}]}
  flaky: true
  reason: two products of −128 × −128 overflow 16 bits (int8_pair_overflow)

- when:
    target: acl
    suite: convolution
    test: fused
    activation: tanh
    dtype: {any: [qasymm8, qasymm8_signed]}
  cause: activation_dropped
  reason: the activation is left out (fused_tanh_dropped)

- when:
    target: acl
    suite: {any: [convolution, dense, depthwise, matrix]}
    test: {any: [multipliers, matmul_multipliers, convolution_multipliers]}
  cause: tiny_multiplier_flushed
  reason: a multiplier below 1e-5 becomes 0 (tiny_multiplier)

- when: {target: acl, suite: dense, test: fused, activation: lu_bounded_relu, dtype: qasymm8_signed}
  reason: the clamp yields its upper bound (fused_clamp_int8)

- when:
    target: acl
    suite: depthwise
    test: {any: [quantized, float]}
    shape: [1, 1, 19, 5]
    layout: nhwc
  reason: an image of height 1 is read at the wrong places (depthwise_one_row)

- when:
    target: acl
    suite: image
    test: laplacian_pyramid
    shape: [13, 27]
    levels: 4
    border: undefined
  failure: guard
  reason: a level lower than the blur is overrun (pyramid_overrun)

- when: {target: acl, suite: image, test: filters, op: box}
  cause: truncation
  reason: the mean is truncated (box_truncates)

- when:
    target: acl
    suite: matrix
    test: matmul
    dtype: {input: qasymm8, other: qasymm8_signed, output: s32}
  reason: int8 is read as uint8 (matmul_mixed_signs)

- when: {target: acl, suite: matrix, test: matmul, dtype: qasymm8_signed}
  flaky: true
  max_wrong: 0.05
  reason: two products of −128 × −128 overflow 16 bits (int8_pair_overflow)

- when:
    target: acl
    suite: pad
    test: modes
    mode: {any: [reflect, symmetric]}
    dtype: {any: [qasymm8, qasymm8_signed]}
  reason: mirroring on two axes yields the offset (pad_reflect)

- when:
    target: acl
    suite: pooling
    test: {any: [windows, global]}
    function: avg
    dtype: qasymm8_signed
  reason: negative means are rounded up (average_pool_negative)

- when:
    target: acl
    suite: pooling
    test: edges
    function: avg
    dtype: qasymm8
    layout: nchw
    ceil_mode: true
    count_padding: true
  reason: cells that ceil_mode adds bring their offset (average_pool_ceil)

- when: {target: acl, suite: pooling, test: edges, function: avg, dtype: qasymm8, layout: nchw}
  max_error: 1
  reason: the mean is truncated (average_pool_truncates)

- when: {target: acl, suite: pooling, test: requantizing}
  reason: the offsets are folded into one whole number (requantize_offset)

- when: {target: acl, suite: reduction, test: mean_of_many}
  flaky: true
  reason: the mean is truncated (mean_truncates)

- when: {target: acl, suite: resize, test: modes, mode: bilinear, dtype: u8}
  cause: truncation
  reason: the blend is truncated (resize_truncates)

- when: {target: acl, suite: softmax, test: rows, dtype: qasymm8}
  reason: the result is truncated (softmax_truncates)

- when: {target: acl, suite: softmax, test: rows, dtype: qasymm8_signed}
  reason: int8 softmax is wrong from a width of 16 (softmax_int8)

- when: {target: acl, suite: softmax, test: log, dtype: qasymm8_signed}
  reason: int8 log-softmax is wrong (log_softmax_int8)

- when: {target: acl, suite: unary, test: types, op: log, dtype: f32}
  reason: the vector logarithm is inaccurate (log_inaccurate)

- when: {target: acl, suite: unary, test: types, op: floor, dtype: f32}
  reason: vectors go through int32 (floor_overflow)

- when: {target: acl, suite: low-bit, test: convolution, dtype: {input: f32, weights: qsymm8_per_channel}}
  flaky: true
  reason: weights of another type are accepted beside f32, and misread (mixed_float_types)

# The cases of suites/covering.yaml are drawn, so these entries pick them by their traits. `flaky`
# says that a defect needs particular values too, and `max_error: 1` that it is one of rounding.

- when: {<<: &covering {target: acl, suite: covering}, op: &products {any: [conv2d, depthwise_conv2d, transposed_conv2d, fully_connected, matmul]}, traits: {scales: tiny}}
  reason: &tiny a multiplier below 1e-5 becomes 0 (tiny_multiplier)

- when: {<<: *covering, op: *products}
  cause: tiny_multiplier_flushed
  flaky: true
  reason: *tiny

# Long sums of one sign are fitted such a multiplier too.
- when: {<<: *covering, op: *products, traits: {scales: auto, last_axis: past_1024, values: [positive, negative]}, dtype: qasymm8}
  flaky: true
  reason: *tiny

- when: &int8_products {<<: *covering, op: {any: [conv2d, fully_connected, matmul]}, dtype: qasymm8_signed}
  flaky: true
  max_wrong: 0.05
  reason: &pairs two products of −128 × −128 overflow 16 bits (int8_pair_overflow)

- when: {<<: *int8_products, traits: {values: [limits, negative]}}
  flaky: true
  reason: *pairs

- when: &mixed_signs {<<: *covering, op: *products, traits: {dtype: qasymm8, operand_type: qasymm8_signed}}
  flaky: true
  reason: int8 is read as uint8 (matmul_mixed_signs)

- when: *mixed_signs
  status: crashed
  flaky: true
  reason: int8 is read as uint8, and memory may be damaged (matmul_mixed_signs)

- when: {<<: *covering, test: fused, op: *products, dtype: qasymm8_signed}
  reason: a function outside the relu family is left out, or follows the clamp (fused_tanh_dropped, fused_function_clamped)

- when: {<<: *covering, op: fully_connected, dtype: qasymm8_signed, traits: {activation: lu_bounded_relu}}
  reason: the clamp yields its upper bound (fused_clamp_int8)

- when: {<<: *covering, op: depthwise_conv2d, dtype: qasymm8, traits: {scales: one, kernel: [3, more]}}
  flaky: true
  reason: a multiplier of exactly 1 becomes 0 (depthwise_multiplier_one)

- when: {<<: *covering, op: depthwise_conv2d, layout: nhwc, traits: {outer_axis: 1}}
  reason: an image of height 1 is read at the wrong places (depthwise_one_row)

- when: {<<: *covering, op: depthwise_conv2d, traits: {padding: [before, by_side]}}
  flaky: true
  max_wrong: 0.5
  reason: padding on the left alone is read from unfilled memory (depthwise_left_padding)

- when: {<<: *covering, op: transposed_conv2d, traits: {kernel: [1, 2, wide, tall], padding: [even, by_axis, by_side, before, after]}}
  failure: [values, guard, reported]
  flaky: true
  reason: padding as wide as the kernel crops at the wrong place (transposed_convolution_crop)

- when: {<<: *covering, op: sub, dtype: &plain {any: [qsymm16, s16, u8]}, traits: {last_axis: 1}}
  reason: &swapped the operands are swapped (sub_int16_swapped)

- when:
    <<: *covering
    op: sub
    dtype: *plain
    traits: &along_rows {broadcast: [input_scalar, other_scalar, input_last_axis, other_last_axis, both]}
  reason: *swapped

- when: {<<: *covering, op: sub, dtype: *plain, layout: nchw}
  flaky: true
  reason: *swapped

- when: {<<: *covering, op: sub, dtype: &bytes {any: [qasymm8, qasymm8_signed]}}
  max_error: 1
  reason: broadcast vectors truncate (sub_broadcast_truncates)

- when: {<<: *covering, op: mul, dtype: *plain, traits: *along_rows}
  reason: &row_padding a broadcast reads on into row padding (mul_broadcast)

- when: {<<: *covering, op: mul, dtype: *plain, layout: nchw}
  flaky: true
  reason: *row_padding

- when: {<<: *covering, op: mul, dtype: u8}
  flaky: true
  reason: vectors are stored at the wrong place (mul_u8)

- when: {<<: *covering, op: {any: [minimum, maximum, squared_difference, prelu]}, dtype: qasymm8_signed}
  max_error: 1
  reason: int8 vectors truncate (minimum_int8_truncates)

- when: {<<: *covering, op: activation, function: {any: [relu, bounded_relu, lu_bounded_relu]}, dtype: *bytes}
  reason: requantization truncates, and bounds are rounded to input steps (relu_truncates, relu_bound)

- when: {<<: *covering, op: activation, function: hard_swish, dtype: qsymm16}
  status: crashed
  reason: validate() accepts a function that has no kernel (hard_swish_int16)

- when: {<<: *covering, op: activation, function: soft_relu, dtype: f32}
  flaky: true
  reason: soft_relu overflows from 89, and its logarithm is inaccurate (soft_relu_overflow, log_inaccurate)

- when: {<<: *covering, test: fused_overflow, activation: soft_relu}
  reason: soft_relu overflows from 89 (soft_relu_overflow)

- when: {<<: *covering, op: transposed_conv2d, dtype: f32, kernel: 3}
  flaky: true
  max_error: 1.0e-4
  reason: rounding errors leak between neighbouring outputs (winograd_leak)

- when: {<<: *covering, op: activation, function: sqrt, dtype: f32}
  flaky: true
  max_error: 1.0e-6
  reason: vectors give the root of 1e-24 for that of 0 (sqrt_of_zero)

- when: {<<: *covering, op: {any: [log, pow]}, dtype: f32}
  max_error: 1.0e-3
  reason: the vector logarithm is inaccurate (log_inaccurate, pow_inaccurate)

- when: {<<: *covering, op: floor, dtype: f32, traits: {values: auto}}
  reason: vectors go through int32 (floor_overflow)

- when: {<<: *covering, op: select, dtype: {any: [qasymm8, qasymm8_signed, qsymm8, qsymm16, qasymm16, bf16]}}
  status: crashed
  flaky: true
  reason: validate() accepts a type that has no kernel (select_quantized)

- when: {<<: *covering, op: quantize, dtype: f32, traits: {values: auto}}
  reason: the scalar tail overflows int32 (quantize_overflow)

- when: {<<: *covering, op: {any: [requantize, pool2d]}, dtype: *bytes}
  max_error: 1
  reason: offsets are folded into one whole number, and means are truncated (requantize_offset, average_pool_negative, average_pool_truncates)

- when: {<<: *covering, op: pool2d, function: avg, dtype: *bytes, traits: {scales: [above_one, huge]}}
  flaky: true
  reason: the mean is rounded to an input step first (average_pool_rounds_twice)

- when: {<<: *covering, op: cast, dtype: s8}
  flaky: true
  reason: each vector is loaded from the row's start (cast_int8)

- when: {<<: *covering, op: cast, dtype: f32}
  flaky: true
  max_error: 1
  reason: the scalar tail rounds (cast_tail_rounds)

- when: {<<: *covering, op: softmax, dtype: qasymm8_signed}
  reason: int8 softmax is wrong from a width of 16, and its logarithm at any (softmax_int8, log_softmax_int8)

- when: {<<: *covering, op: {any: [softmax, reduce_mean, reduce_prod]}, dtype: qasymm8}
  max_error: 1
  reason: the result is truncated (softmax_truncates, mean_truncates, product_truncates)

- when: {<<: *covering, op: {any: [layer_norm, instance_norm]}, dtype: f32}
  flaky: true
  max_wrong: 0.2
  reason: in short rows, the variance of nearly equal values is lost to cancellation (norm_of_equal_values)

- when: {<<: *covering, op: layer_norm, dtype: f32, traits: {last_axis: 1}}
  flaky: true
  reason: the variance of equal values comes out negative (norm_of_equal_values)

- when: {<<: *covering, op: pool2d, ceil_mode: true, layout: nchw}
  flaky: true
  max_wrong: 0.5
  reason: the cells that ceil_mode adds are read from unfilled memory (max_pool_ceil, average_pool_ceil)

- when: {<<: *covering, op: exp, dtype: f32, traits: {values: large}}
  flaky: true
  max_wrong: 0.01
  reason: vectors overflow just before float32 does (exp_overflows_early)

- when: {<<: *covering, op: pad, mode: {any: [reflect, symmetric]}, dtype: *bytes}
  reason: mirroring on two axes yields the offset (pad_reflect)

- when: {<<: *covering, op: {any: [resize, box]}, dtype: {any: [u8, s16]}}
  max_error: 1
  reason: the blend or the mean is truncated (resize_truncates, box_truncates)

- when: {<<: *covering, border: constant, traits: {first_axis: 1}}
  flaky: true
  reason: &one_row an image of height 1 gets no border above or below it (constant_border_one_row)

- when: {<<: *covering, op: {any: [gaussian_pyramid, laplacian_pyramid]}, border: constant, traits: {levels: [2, 3, more]}}
  flaky: true
  reason: *one_row

- when: &low_levels {<<: *covering, op: laplacian_pyramid, border: undefined}
  failure: guard
  flaky: true
  reason: &overrun a level lower than the blur is overrun (pyramid_overrun)

- when: *low_levels
  status: crashed
  flaky: true
  reason: *overrun

- when: {target: acl, suite: nonfinite, test: {any: [functions, quantize]}, dtype: f32}
  flaky: true
  reason: its vector functions make no promise for NaN and infinity
