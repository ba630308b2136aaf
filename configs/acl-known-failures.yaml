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
    shape: {any: [[3, 1], [1]]}
  reason: broadcast vectors truncate (sub_broadcast_truncates)

- when: {target: acl, suite: arithmetic, test: integers, op: mul, dtype: u8}
  reason: vectors are stored at the wrong place (mul_u8)

- when:
    target: acl
    suite: binary
    test: {any: [types, one_scale, prelu]}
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
  cause: truncation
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
