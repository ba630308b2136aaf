# Most bugs need two traits at once, such as a 1×1 kernel and a stride. `cover` makes a few small
# cases that between them hold every pair; `qvalidate list traits` shows what there is to pair.
# These tests keep to what many libraries take, and `qvalidate cover` fits a suite to one library.
defaults:
  allow_weak: true  # some pairs can only give a constant result, as a softmax of one value does
  tolerance:
    - {when: {target: "litert:xnnpack", dtype: f16}, accumulator: f16}
    - {when: {target: torch, op: {any: [reduce_prod, transposed_conv2d]}, dtype: f16}, accumulator: f16}
    - {when: {target: "torch:cuda", op: {any: [conv2d, conv3d, transposed_conv2d]}, dtype: f32}, operands: tf32}
    - {when: {target: "torch:cuda", op: cumsum, dtype: f16}, accumulator: f16}
  exclude:  # it never returns from more than 4,832 output channels
    - target: "litert:optimized"
      op: depthwise_conv2d
      traits: {last_axis: [past_256, past_1024], multiplier: [2, 3, more]}

# Rare and mixed types are often declined, and long axes are slow, so they have tests of their own.
x-common: &common
  dtype: [qasymm8, qasymm8_signed, qsymm16, f32, f16, bf16, u8, s16, s32]
  operand_type: usual
  extra_type: usual
  output_type: usual
  long_axis: usual
  equal_sizes: once
  offsets: once
x-main-types: &main_types {dtype: [qasymm8, qasymm8_signed, f32, f16, s32]}
x-any-batch: &any_batch {inner_axis: once, outer_axis: once, first_axis: once}
x-any-size: &any_size {<<: *any_batch, rank: once, last_axis: once}
x-any-data: &any_data {scales: once, values: once}
x-clamps: &clamps [none, relu, bounded_relu, lu_bounded_relu]

tests:
  - name: layers
    matrix:
      op: [conv2d, depthwise_conv2d, fully_connected]
    cover: {<<: *common, activation: *clamps, blocks: usual}

  - name: other_layers
    matrix:
      op: [transposed_conv2d, conv3d]
    cover: {<<: [*any_size, *any_data, *common], activation: {once: *clamps}, filters: once}

  - name: per_channel  # as in the int8 models of TFLite, which is all that many libraries take
    matrix:
      op: [conv2d, depthwise_conv2d, transposed_conv2d, fully_connected]
    layout: nhwc
    cover:
      <<: [*any_size, *any_data, *common]
      dtype: [qasymm8_signed, qsymm16]
      operand_type: [qsymm8_per_channel]
      activation: *clamps
      filters: once

  - name: plain_per_channel  # the same with nothing else unusual, for the smallest libraries
    matrix:
      op: [conv2d, depthwise_conv2d, transposed_conv2d, fully_connected]
    dtype: {input: qasymm8_signed, weights: qsymm8_per_channel}
    cover: {activation: *clamps, first_axis: [1, few], others: usual}

  - name: fast_paths  # the commonest windows have code of their own, and few other parameters
    matrix:
      op: [conv2d, depthwise_conv2d]
      kernel: [1, 3]
      stride: [1, 2]
    cover: {dtype: {once: [qasymm8_signed, f32]}, padding: all, first_axis: {once: [1, few]}, others: usual}

  - name: long_sums  # of one sign, which overflow a narrow accumulator
    matrix:
      op: [conv2d, fully_connected, matmul, reduce_sum, reduce_mean]
    cover:
      dtype: [qasymm8, qasymm8_signed, qsymm16]
      last_axis: [past_1024]
      values: [positive, negative]
      filters: [few]
      others: usual

  - name: squares
    matrix:
      op: [add, sub, prelu, select, less, conv2d, depthwise_conv2d, transposed_conv2d,
           fully_connected, matmul, attention, rnn, batch_norm, layer_norm, transpose]
    cover:
      equal_sizes: [true]
      dtype: {once: [qasymm8_signed, f32]}
      broadcast: once
      layout: once
      axis: once
      transpose_input: all
      transpose_other: all
      others: usual

  - name: fused
    matrix:
      op: [conv2d, depthwise_conv2d, transposed_conv2d, conv3d, fully_connected, batch_norm, rnn]
    cover:
      dtype: {once: [qasymm8_signed, f32]}
      activation: {once: [leaky_relu, elu, logistic, tanh, soft_relu, hard_swish, swish, gelu, linear, abs]}
      constants: [smaller, larger]
      others: usual

  - name: fused_overflow  # e^x overflows float32 from 89
    matrix:
      op: [depthwise_conv2d, transposed_conv2d, conv3d, fully_connected, batch_norm]
    dtype: f32
    fill: {uniform: [1, 40]}
    cover: {activation: [soft_relu, tanh], others: usual}

  - name: fused_clamps
    matrix:
      op: [add, sub, mul, pool2d]
    cover:
      dtype: [qasymm8, qasymm8_signed, f32]
      activation: [relu, bounded_relu, lu_bounded_relu]
      constants: once
      others: usual

  - name: pooling
    op: pool2d
    cover: {<<: *common, activation: usual, scales: once}

  - name: matmul
    op: matmul
    cover: {<<: [*any_data, *common], inner_axis: once, outer_axis: once, blocks: usual}

  - name: raw_sums
    op: matmul
    cover:
      dtype: [qasymm8, qasymm8_signed]
      output_type: [s32]
      last_axis: [tail, past_256, past_1024]
      values: all
      others: usual

  - name: long_raw_sums  # past 2^24, where float32 no longer holds every integer
    op: matmul
    shape: {input: [3, 16387], other: [16387, 5]}
    cover: {dtype: [qasymm8, qasymm8_signed], output_type: [s32], values: [positive], others: usual}

  - name: attention
    op: attention
    cover:
      <<: *common
      last_axis: [tail, vectors, few, past_64]
      outer_axis: once
      extra_length: once
      mask: usual
      window: usual
      softcap: usual
      align: usual
      empty_rows: usual
      heads: usual

  - name: masked_attention
    op: attention
    cover: {<<: [*any_size, *common], operand_length: once, extra_length: usual, broadcast: usual, values: usual}

  - name: recurrent
    matrix:
      op: [rnn, lstm]
    cover: {<<: [*any_data, *common], activation: [relu, tanh]}

  - name: activation
    op: activation
    cover: {<<: [*any_size, *common]}

  - name: unary
    matrix:
      op: [exp, log, rsqrt, neg, floor, round]
    cover: {<<: [*any_size, *common], scales: once}

  - name: arithmetic
    matrix:
      op: [add, sub, mul]
    cover: {<<: [*any_size, *common], activation: usual, values: once}

  - name: binary
    matrix:
      op: [div, minimum, maximum, squared_difference, pow, prelu, select,
           equal, not_equal, less, less_equal, greater, greater_equal]
    cover: {<<: [*main_types, *any_size, *any_data, *common]}

  - name: conversion
    matrix:
      op: [quantize, dequantize, requantize, cast]
    cover:
      <<: *any_size
      dtype: [qasymm8, qasymm8_signed, qsymm8, qsymm16, qasymm16, qsymm8_per_channel,
              f32, f16, bf16, u8, s8, u16, s16, u32, s32, bool]
      output_type: [usual, qasymm8, qasymm8_signed, qsymm8, qsymm16, qasymm16, qsymm8_per_channel,
                    f32, f16, bf16, u8, s8, u16, s16, u32, s32, bool]
      long_axis: usual
      equal_sizes: usual
      values: once
      saturate: usual

  - name: softmax
    op: softmax
    cover: *common

  - name: normalization
    matrix:
      op: [batch_norm, layer_norm, rms_norm, instance_norm, l2_norm]
    cover: {<<: [*any_batch, *common], scales: once, activation: {once: *clamps}, constants: once}

  - name: reduction
    matrix:
      op: [reduce_sum, reduce_mean, reduce_prod, reduce_min, reduce_max, argmin, argmax]
    cover: {<<: [*main_types, *any_batch, *common], scales: once}

  - name: sampling
    matrix:
      op: [pad, resize]
    cover: {<<: [*any_size, *common], dtype: [qasymm8, qasymm8_signed, f32, f16, u8], values: once}

  - name: movement
    matrix:
      op: [slice, transpose, reshape, tile, reverse, channel_shuffle, gather, concat, split,
           space_to_depth, depth_to_space, space_to_batch, batch_to_space]
    cover:
      <<: [*main_types, *any_size, *common]
      rank: all
      operand_length: once
      extra_length: once
      scales: once
      values: usual

  - name: image
    matrix:
      op: [gaussian5x5, gaussian_pyramid, laplacian_pyramid, laplacian_reconstruct,
           box, median, sobel, erode, dilate]
    cover: {long_axis: usual, equal_sizes: once, last_axis: once, values: once}

  - name: models  # operators of transformers and of speech models
    matrix:
      op: [erf, sin, cos, cumsum, gated_activation, group_norm, rotary_embedding, top_k, svdf, lstm_sequence]
    cover: {<<: [*main_types, *common], activation: {once: *clamps}, others: once}

  - name: rare_types
    matrix:
      op: &most [activation, exp, log, rsqrt, neg, floor, round, add, sub, mul, div, minimum, maximum,
        squared_difference, pow, prelu, select, equal, not_equal, less, less_equal, greater,
        greater_equal, conv2d, depthwise_conv2d, transposed_conv2d, conv3d, fully_connected, matmul,
        pool2d, softmax, batch_norm, layer_norm, rms_norm, instance_norm, l2_norm, reduce_sum,
        reduce_mean, reduce_prod, reduce_min, reduce_max, argmin, argmax, pad, resize, concat, slice,
        transpose, reshape, tile, reverse, channel_shuffle, gather, split, space_to_depth,
        depth_to_space, space_to_batch, batch_to_space]
    cover:
      dtype: {once: [qasymm8, qsymm8, qsymm16, qasymm16, s8, u16, s16, u32, bool, bf16]}
      operand_type: {once: [usual, qasymm8_signed, u8]}
      output_type: {once: [usual, qasymm8_signed, s16]}
      others: usual
    exclude:  # suites/low-bit.yaml has the mixed products
      - {dtype: bf16, traits: {operand_type: qasymm8_signed}}

  - name: long_axis  # past 2^16
    matrix:
      op: *most
    cover:
      dtype: {once: [qasymm8_signed, f32]}
      long_axis: {once: [last, other]}
      others: usual
    exclude:  # as above
      - {target: "litert:optimized", op: depthwise_conv2d, traits: {long_axis: last}}

  - name: tiles  # two axes that both span several tiles, and end in a partial one
    matrix:
      op: [activation, add, sub, select, quantize, dequantize, conv2d, depthwise_conv2d,
           transposed_conv2d, fully_connected, matmul, attention, rnn, pool2d, softmax,
           batch_norm, layer_norm, rms_norm, instance_norm, l2_norm, reduce_sum, reduce_mean,
           reduce_min, reduce_max, argmin, argmax, pad, resize, concat, slice, transpose, tile,
           reverse, gather, space_to_depth, gaussian5x5, gaussian_pyramid, laplacian_pyramid, box,
           median, sobel, erode, dilate]
    cover:
      long_axis: [two]
      dtype: {once: [qasymm8_signed, f32, u8]}
      causal: once
      axis: once
      axes: once
      perm: once
      transpose_other: once
      padding: {once: [none, same]}
      units: [past_64]
      operand_length: [past_64, same]
      others: usual

  - name: whole_range
    op: top_k
    shape: [4, 67]
    k: 67
    dtype: qasymm8_signed

  - name: negative_indices
    op: gather
    dataset:
      - {shape: {input: [7, 19], indices: [12]}}
      - {shape: {input: [3, 7, 5], indices: [2, 6]}, axis: 1}
    fill: {indices: {uniform: [-7, 6]}}
    matrix:
      dtype: [qasymm8_signed, f32]
