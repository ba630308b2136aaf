- name: conv_pads_with_stored_zero
  op: conv2d
  family: convolution
  kind: kernel
  truth: Quantized conv2d/conv3d pads with stored 0 instead of the input zero point; wrong at the borders when there is padding and the input offset is not 0.
  edits:
  - {file: sound_convolution.py, old: 'padded = pad_spatial(source, window.before, window.after)', new: 'padded = pad_spatial(source, window.before, window.after, -x.offset)'}
  example:
    op: conv2d
    shape: [1, 7, 7, 4]
    kernel: 3
    filters: 5
    padding: 1
    dtype: qasymm8
- name: conv_1x1_path_ignores_stride
  op: conv2d
  family: convolution
  kind: kernel
  truth: The unpadded 1x1 fast path is also taken for strides above 1, where it reads the top-left crop of the input instead of every stride-th pixel.
  edits:
  - {file: sound_convolution.py, old: ' and all(s == 1 for s in window.stride)', new: ''}
  - {file: sound_convolution.py, old: '    if is_pointwise(window):

      ', new: "    if is_pointwise(window):\n        source = source[tuple(slice(n) for n in out.shape[:-1])]\n"}
  example:
    op: conv2d
    shape: [1, 8, 8, 4]
    kernel: 1
    stride: 2
    filters: 5
    dtype: f32
- name: depthwise_multiplier_channel_order
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: With a multiplier above 1 and several input channels, output channel o reads input channel o % C instead of o // multiplier.
  edits:
  - {file: sound_convolution.py, old: 'np.repeat(planes, multiplier, axis=-1)', new: 'np.tile(planes, multiplier)'}
  example:
    op: depthwise_conv2d
    shape: [1, 6, 6, 3]
    kernel: 3
    multiplier: 2
    dtype: f32
- name: depthwise_3x3_path_ignores_dilation
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: The specialised 3x3 stride-1 depthwise path does not check dilation, and reads adjacent pixels when dilation is above 1.
  edits:
  - {file: sound_convolution.py, old: '    taps = operand(w)

      ', new: "    taps = operand(w)\n    if window.kernel == (3, 3) and window.stride == (1, 1):\n        oh, ow = out.shape[1:3]\n        sums = sum(planes[:, i : i + oh, j : j + ow] * taps[i, j] for\
      \ i, j in np.ndindex(3, 3))\n        return output_stage(sums, x, w, bias, activation, out)\n"}
  example:
    op: depthwise_conv2d
    shape: [1, 9, 9, 4]
    kernel: 3
    dilation: 2
    dtype: qasymm8
- name: deconv_overlap_test_only_rows
  op: transposed_conv2d
  family: convolution
  kind: kernel
  truth: Transposed convolution stores instead of accumulating when taps do not overlap, but only tests the rows (stride_h >= dilated kernel height); wrong when taps still overlap horizontally.
  edits:
  - {file: sound_convolution.py, old: '        canvas[tap_index((ky, kx), window, x.shape[1:3])] += contribution', new: "        if window.stride[0] > (window.kernel[0] - 1) * window.dilation[0]:\n    \
      \        canvas[tap_index((ky, kx), window, x.shape[1:3])] = contribution\n            continue\n        canvas[tap_index((ky, kx), window, x.shape[1:3])] += contribution"}
  example:
    op: transposed_conv2d
    shape: [1, 4, 5, 3]
    kernel: [2, 3]
    stride: 2
    filters: 4
    dtype: f32
- name: deconv_output_padding_lacks_bias
  op: transposed_conv2d
  family: convolution
  kind: kernel
  truth: The rows and columns that output_padding adds beyond the scattered area are filled with real 0 rather than activation(bias).
  edits:
  - {file: sound_convolution.py, old: '    return output_stage(cropped, x, w, bias, activation, out)', new: "    result = output_stage(cropped, x, w, bias, activation, out)\n    reach = [(x.shape[1 + i]\
      \ - 1) * window.stride[i] + (window.kernel[i] - 1) * window.dilation[i] + 1 for i in (0, 1)]\n    result[:, max(reach[0] - top, 0) :] = out.offset\n    result[:, :, max(reach[1] - left, 0) :] = out.offset\n\
      \    return result"}
  example:
    op: transposed_conv2d
    shape: [1, 4, 4, 3]
    kernel: 3
    stride: 2
    output_padding: 1
    filters: 4
    dtype: f32
- name: conv3d_depth_tap_uses_height_count
  op: conv3d
  family: convolution
  kind: kernel
  truth: The weight offset of a conv3d tap uses KH*KH instead of KH*KW as the depth pitch (wrapped into range); wrong when KD > 1 and KH != KW.
  edits:
  - {file: sound_convolution.py, old: '        acc += grouped_product(pixels, weights[:, *tap], groups)', new: "        if len(tap) == 3:\n            kd, kh, kw = window.kernel\n            tap = np.unravel_index((tap[0]\
      \ * kh * kh + tap[1] * kw + tap[2]) % (kd * kh * kw), window.kernel)\n        acc += grouped_product(pixels, weights[:, *tap], groups)"}
  example:
    op: conv3d
    shape: [1, 4, 5, 6, 3]
    kernel: [2, 2, 3]
    filters: 4
    dtype: f32
- name: grouped_conv_output_interleaved
  op: conv2d
  family: convolution
  kind: kernel
  truth: Grouped convolutions write output channels in (filter within group, group) order; wrong when groups > 1 and each group has more than one filter.
  edits:
  - {file: sound_convolution.py, old: 'gemm(left, right).transpose(1, 0, 2)', new: 'gemm(left, right).transpose(1, 2, 0)'}
  example:
    op: conv2d
    shape: [1, 6, 6, 4]
    kernel: 3
    groups: 2
    filters: 6
    dtype: f32
- name: conv_f16_accumulates_taps_in_half
  op: conv2d
  family: convolution
  kind: kernel
  truth: For f16, conv2d/conv3d keep the running sum in the f16 output buffer, rounding after every tap instead of summing in f32.
  edits:
  - {file: sound_convolution.py, old: 'acc = np.zeros(out.shape, source.dtype)', new: 'acc = np.zeros(out.shape, np.float16 if x.dtype == np.float16 else source.dtype)'}
  example:
    op: conv2d
    shape: [1, 12, 12, 8]
    kernel: 5
    filters: 8
    dtype: f16
- name: fused_relu6_bound_lacks_offset
  op: conv2d
  family: convolution
  kind: kernel
  truth: The stored upper bound of a fused bounded_relu or lu_bounded_relu omits the output zero point in quantized convolutions and fully_connected; wrong when the output offset is not 0.
  edits:
  - {file: sound_matrix.py, old: '    return low, high', new: '    return low, high - out.offset'}
  example:
    op: conv2d
    shape: [1, 8, 8, 4]
    kernel: 3
    filters: 4
    activation: bounded_relu
    dtype: qasymm8
    quantization:
      input: {scale: 0.02, offset: 128}
      weights: {scale: 0.02, offset: 128}
      output: {scale: 0.05, offset: 40}
- name: avg_pool_counts_ceil_cells
  op: pool2d
  family: pooling
  kind: kernel
  truth: With count_padding, the divisor of avg and l2 pooling is always the whole kernel area, so cells that ceil_mode adds are counted.
  edits:
  - {file: sound_convolution.py, old: '(-before, size + after) if count_padding', new: '(-before, size + after + window.kernel[axis]) if count_padding'}
  example:
    op: pool2d
    shape: [1, 8, 8, 3]
    kernel: 3
    stride: 2
    function: avg
    count_padding: true
    ceil_mode: true
    dtype: f32
- name: max_pool_starts_at_flt_min
  op: pool2d
  family: pooling
  kind: kernel
  truth: The float max-pool accumulator starts at FLT_MIN (smallest positive) instead of the lowest value, so windowed (not global) pooling of all-negative windows gives about 0.
  edits:
  - {file: sound_convolution.py, old: '        for rows in tiles(height, ROW_BLOCK):', new: "        if function == \"max\" and not x.quantized:\n            pooled[...] = np.finfo(np.float32).tiny\n  \
      \      for rows in tiles(height, ROW_BLOCK):"}
  example:
    op: pool2d
    shape: [1, 8, 8, 4]
    kernel: 2
    stride: 2
    function: max
    dtype: f32
    fill:
      uniform: [-4, 1]
- name: global_avg_pool_int16_sum
  op: pool2d
  family: pooling
  kind: kernel
  truth: Global average pooling of 8-bit tensors sums the centred values in int16, which wraps on large planes whose mean is away from the zero point.
  edits:
  - {file: sound_convolution.py, old: '        pooled = combine.reduce(plane, axis=-1)[:, None, None, :]

      ', new: "        pooled = combine.reduce(plane, axis=-1)[:, None, None, :]\n        if function == \"avg\" and x.quantized and x.dtype.itemsize == 1:\n            sums = (x.data.astype(np.int16) -\
      \ x.offset).sum(axis=(1, 2), keepdims=True, dtype=np.int16)\n            pooled = sums * x.scale\n"}
  example:
    op: pool2d
    shape: [1, 28, 28, 4]
    kernel: 28
    function: avg
    dtype: qasymm8
    quantization: {scale: 0.1, offset: 0}
- name: fc_correction_uses_raw_weights
  op: fully_connected
  family: matrix
  kind: kernel
  truth: The input-offset correction of quantized fully_connected sums raw rather than centred weights, which drops the K * z_input * z_weights term; wrong when both offsets are nonzero.
  edits:
  - {file: sound_matrix.py, old: x.offset * weights.sum(axis=1), new: x.offset * w.data.astype(np.int64).sum(axis=1)}
  example:
    op: fully_connected
    shape: [3, 20]
    units: 7
    dtype: qasymm8
- name: fc_u8s8_pairs_saturate
  op: fully_connected
  family: matrix
  kind: kernel
  truth: fully_connected with uint8 input and int8 weights adds adjacent products with int16 saturation (as vpmaddubsw does); wrong when two large products of one sign are adjacent.
  edits:
  - {file: sound_matrix.py, old: '        acc = gemm(rows, weights.T) - x.offset * weights.sum(axis=1)

      ', new: "        acc = gemm(rows, weights.T) - x.offset * weights.sum(axis=1)\n        if x.dtype == np.uint8 and w.dtype == np.int8 and w.offset == 0:\n            for k in range(0, rows.shape[1]\
      \ - 1, 2):\n                pair = rows[:, k : k + 2] @ weights[:, k : k + 2].T\n                acc += np.clip(pair, -32768, 32767) - pair\n"}
  example:
    op: fully_connected
    shape: [4, 64]
    units: 8
    dtype: {input: qasymm8, weights: qsymm8_per_channel}
- name: matmul_batch_broadcast_by_modulo
  op: matmul
  family: matrix
  kind: kernel
  truth: When `other` has fewer batches than the output, matmul picks its batch as flat index modulo its batch count; wrong when it broadcasts along an inner batch axis while an outer one is above 1.
  edits:
  - {file: sound_matrix.py, old: '    return output_stage(gemm(left, right), a, b', new: "    batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])\n    stack = right.reshape(-1, *right.shape[-2:])\n\
      \    right = stack[np.arange(int(np.prod(batch))) % len(stack)].reshape(*batch, *right.shape[-2:])\n    return output_stage(gemm(left, right), a, b"}
  example:
    op: matmul
    shape:
      input: [2, 3, 4, 5]
      other: [2, 1, 5, 6]
    dtype: f32
- name: matmul_f32_operands_tf32
  op: matmul
  family: matrix
  kind: kernel
  truth: f32 matmul with M, N and K all at least 16 truncates its operands to 10 mantissa bits (TF32) before multiplying.
  edits:
  - {file: sound_matrix.py, old: '    left, right = operand(a), operand(b)

      ', new: "    left, right = operand(a), operand(b)\n    if a.dtype == F32 and min(*a.shape[-2:], *b.shape[-2:]) >= 16:\n        left, right = ((t.view(np.uint32) & np.uint32(0xFFFFE000)).view(F32)\
      \ for t in (left, right))\n"}
  example:
    op: matmul
    shape:
      input: [16, 32]
      other: [32, 16]
    dtype: f32
- name: multiplier_above_one_loses_left_shift
  op: fully_connected
  family: matrix
  kind: kernel
  truth: The requantization multiplier clamps its exponent at 0, so effective scales of 1 or more lose their left shift in quantized matrix products and convolutions.
  edits:
  - {file: sound_common.py, old: 31 - exponent.astype(np.int64), new: '31 - np.minimum(exponent, 0).astype(np.int64)'}
  example:
    op: fully_connected
    shape: [4, 6]
    units: 8
    bias: false
    dtype: qasymm8_signed
    quantization:
      input: {scale: 0.5}
      weights: {scale: 0.5}
      output: {scale: 0.1}
    fill:
      uniform: [-3, 3]
- name: gemv_path_skips_activation
  op: fully_connected
  family: matrix
  kind: kernel
  truth: The float single-row (GEMV) path of fully_connected does not apply the fused activation.
  edits:
  - {file: sound_matrix.py, old: '        acc = gemm(decode(x).reshape(-1, x.shape[-1]), weights.T)

      ', new: "        acc = gemm(decode(x).reshape(-1, x.shape[-1]), weights.T)\n        if len(acc) == 1:\n            return encode(acc if bias is None else acc + bias.astype(F32), out)\n"}
  example:
    op: fully_connected
    shape: [1, 20]
    units: 16
    activation: relu
    dtype: f32
- name: lstm_output_from_old_cell
  op: lstm
  family: recurrent
  kind: kernel
  truth: The LSTM hidden output takes tanh of the previous cell state instead of the new one. Always wrong.
  edits:
  - {file: sound_matrix.py, old: np.tanh(new_cell), new: np.tanh(decode(cell))}
  example:
    op: lstm
    shape: [2, 6]
    units: 5
    dtype: f32
- name: lstm_recurrent_uses_input_scale
  op: lstm
  family: recurrent
  kind: kernel
  truth: The quantized LSTM rescales the recurrent product with the input scale instead of the hidden state scale; wrong when they differ.
  edits:
  - {file: sound_matrix.py, old: '    i, f, g, o = np.split', new: "    if x.quantized:\n        gates = project(x, w, bias) + project(hidden, recurrent) * F32(x.scale / hidden.scale)\n    i, f, g, o =\
      \ np.split"}
  example:
    op: lstm
    shape: [3, 8]
    units: 6
    dtype: qasymm8_signed
- name: causal_mask_bottom_right
  op: attention
  family: attention
  kind: kernel
  truth: The causal mask is aligned to the last key rather than the first when there are more keys than queries, so query i sees keys up to i + S - L.
  edits:
  - {file: sound_matrix.py, old: 'min(keys, rows.stop) if causal', new: 'min(keys, rows.stop + max(keys - length, 0)) if causal'}
  - {file: sound_matrix.py, old: 'key_index <= query_index,', new: 'key_index <= query_index + max(keys - length, 0),'}
  example:
    op: attention
    shape:
      input: [2, 4, 8]
      key: [2, 9, 8]
      value: [2, 9, 8]
    causal: true
    dtype: f32
- name: attention_scores_stored_in_half
  op: attention
  family: attention
  kind: kernel
  truth: For f16 and bf16, the unscaled Q.K scores are rounded to the storage type before scaling and softmax; in f16 they overflow above 65504 and the row becomes NaN.
  edits:
  - {file: sound_matrix.py, old: '.swapaxes(-1, -2)) * F32(scale)', new: '.swapaxes(-1, -2)).astype(query.dtype).astype(F32) * F32(scale)'}
  example:
    op: attention
    shape: [2, 24, 64]
    scale: 0.0001
    dtype: f16
    fill:
      input:
        normal: [0, 100]
      key:
        normal: [0, 100]
- name: softmax_peak_starts_at_zero
  op: softmax
  family: softmax
  kind: kernel
  truth: The float softmax row maximum starts at 0, so rows whose logits are all very negative underflow to 0/0.
  edits:
  - {file: sound_rows.py, old: '    shifted = (logits - peak) * beta', new: "    if not x.quantized and beta >= 0:\n        peak = np.maximum(peak, 0)\n    shifted = (logits - peak) * beta"}
  example:
    op: softmax
    shape: [3, 12]
    dtype: f32
    fill:
      uniform: [-220, -200]
- name: log_softmax_beta_only_in_sum
  op: softmax
  family: softmax
  kind: kernel
  truth: Log-softmax applies beta inside the sum of exponentials but not to the leading term; wrong when log is set and beta is not 1.
  edits:
  - {file: sound_rows.py, old: shares = shifted - np.log, new: shares = (logits - peak) - np.log}
  example:
    op: softmax
    shape: [3, 12]
    log: true
    beta: 0.5
    dtype: f32
- name: layer_norm_one_pass_variance
  op: layer_norm
  family: normalization
  kind: kernel
  truth: Float layer and instance norm compute the variance as E[x^2] - mean^2 in float32, which cancels when the mean is large relative to the spread.
  edits:
  - {file: sound_rows.py, old: variance = row_sum(deviation * deviation) / count, new: 'variance = np.maximum(row_sum(rows * rows) / count - (row_sum(rows) / count) ** 2, 0)'}
  example:
    op: layer_norm
    shape: [4, 64]
    dtype: f32
    fill:
      input:
        normal: [3000, 1]
- name: rms_norm_squares_in_half
  op: rms_norm
  family: normalization
  kind: kernel
  truth: f16 rms_norm squares its input in f16, which overflows for magnitudes above 255 and turns the row to zeros (and loses tiny values).
  edits:
  - {file: sound_rows.py, old: mean_square = row_sum(values * values), new: "squares = (values * values).astype(np.float16).astype(F32) if x.dtype == np.float16 else values * values\n    mean_square = row_sum(squares)"}
  example:
    op: rms_norm
    shape: [3, 32]
    dtype: f16
    fill:
      input:
        uniform: [-600, 600]
- name: batch_norm_epsilon_outside_root
  op: batch_norm
  family: normalization
  kind: kernel
  truth: batch_norm divides by sqrt(variance) + epsilon; visible with small variances or a large epsilon.
  edits:
  - {file: sound_rows.py, old: np.sqrt(decode(variance) + F32(epsilon)), new: (np.sqrt(decode(variance)) + F32(epsilon))}
  example:
    op: batch_norm
    shape: [2, 4, 4, 6]
    epsilon: 0.01
    dtype: f32
- name: l2_norm_no_zero_guard
  op: l2_norm
  family: normalization
  kind: kernel
  truth: l2_norm leaves out the epsilon floor, so all-zero vectors give NaN and vectors whose sum of squares is below epsilon are normalized to unit length.
  edits:
  - {file: sound_rows.py, old: 'np.maximum(row_sum(vectors * vectors), epsilon)', new: row_sum(vectors * vectors)}
  example:
    op: l2_norm
    shape: [3, 8]
    dtype: f32
    fill:
      uniform: [-1.0e-08, 1.0e-08]
- name: argmax_last_of_ties
  op: argmax
  family: reduction
  kind: kernel
  truth: argmax returns the last of equal maxima within a 1024-element block instead of the first; wrong only with ties.
  edits:
  - {file: sound_rows.py, old: '        candidate = rows[np', new: "        if largest:\n            local = block.stop - 1 - find(rows[:, block][:, ::-1], axis=1)\n        candidate = rows[np"}
  example:
    op: argmax
    shape: [6, 40]
    dtype: u8
    fill:
      uniform: [0, 5]
- name: quantized_sum_subtracts_offset_once
  op: reduce_sum
  family: reduction
  kind: kernel
  truth: Quantized reduce_sum subtracts the input zero point once from the total instead of once per term; wrong with a nonzero offset and more than one term.
  edits:
  - {file: sound_rows.py, old: '        sums = sums * x.scale', new: "        if not mean:\n            sums = sums + (terms.shape[1] - 1) * x.offset\n        sums = sums * x.scale"}
  example:
    op: reduce_sum
    shape: [5, 6]
    dtype: qasymm8
- name: quantized_mean_integer_division
  op: reduce_mean
  family: reduction
  kind: kernel
  truth: Quantized reduce_mean divides the centred sum by the count with truncating integer division before rescaling, losing up to one input step.
  edits:
  - {file: sound_rows.py, old: "    if x.integer:\n        return saturate(sums", new: "    if x.quantized and mean:\n        return encode(np.trunc(sums / terms.shape[1]) * x.scale, out)\n    if x.integer:\n\
      \        return saturate(sums"}
  example:
    op: reduce_mean
    shape: [2, 5, 5, 32]
    axes: [1, 2]
    dtype: qasymm8_signed
    quantization: {scale: 0.1, offset: 3}
- name: reduce_extreme_drops_nan
  op: reduce_max
  family: reduction
  kind: kernel
  truth: reduce_max and reduce_min use fmax/fmin, so NaN is ignored instead of propagated.
  edits:
  - {file: sound_rows.py, old: '    extreme = row_extreme(', new: "    pick = np.fmax if pick is np.maximum else np.fmin\n    extreme = row_extreme("}
  example:
    op: reduce_max
    shape: [4, 5]
    dtype: f32
    fill:
      values: [1, 2, .nan, 3, 4, 5, 6]
- name: gelu_tanh_approximation
  op: activation
  family: activation
  kind: kernel
  truth: gelu uses the tanh approximation instead of the exact erf form, with errors up to about 5e-4.
  edits:
  - {file: sound_elementwise.py, old: 'lambda x, a, b: gelu(x)', new: 'lambda x, a, b: 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))'}
  example:
    op: activation
    function: gelu
    shape: [200]
    dtype: f32
- name: leaky_relu_as_max
  op: activation
  family: activation
  kind: kernel
  truth: leaky_relu is computed as max(x, a x), which is wrong when the slope a is above 1.
  edits:
  - {file: sound_elementwise.py, old: 'np.where(x < 0, a * x, x)', new: 'np.maximum(x, a * x)'}
  example:
    op: activation
    function: leaky_relu
    a: 2
    shape: [40]
    dtype: f32
- name: soft_relu_overflows
  op: activation
  family: activation
  kind: kernel
  truth: soft_relu is computed as log1p(exp(x)) with no large-x branch, giving infinity for float inputs above about 88.
  edits:
  - {file: sound_elementwise.py, old: 'np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))', new: np.log1p(np.exp(x))}
  example:
    op: activation
    function: soft_relu
    shape: [64]
    dtype: f32
    fill:
      uniform: [-120, 120]
- name: table_signed_index_not_biased
  op: activation
  family: activation
  kind: kernel
  truth: The lookup table for signed 8-bit unary operators (256 elements or more) is built for codes -128..127 but indexed by the raw byte, so its halves are swapped.
  edits:
  - {file: sound_elementwise.py, old: 'codes = np.arange(256, dtype=np.uint8).view(x.dtype)', new: codes = np.arange(256) + np.iinfo(x.dtype).min}
  example:
    op: activation
    function: tanh
    shape: [4, 100]
    dtype: qasymm8_signed
- name: scalar_first_operand_swapped
  op: sub
  family: elementwise
  kind: kernel
  truth: When the first operand is a single element and the second is not, the operands are swapped to reuse the scalar path; wrong for sub, div and pow.
  edits:
  - {file: sound_elementwise.py, old: '    if b.size == 1:', new: "    if a.size == 1:\n        a, b = b, a\n    if b.size == 1:"}
  example:
    op: sub
    shape:
      input: [1]
      other: [4, 9]
    dtype: f32
- name: integer_div_floors
  op: div
  family: elementwise
  kind: kernel
  truth: Plain integer div rounds toward minus infinity instead of zero; wrong for inexact quotients of opposite signs.
  edits:
  - {file: sound_elementwise.py, old: 'np.where((a < 0) != (b < 0), -quotient, quotient)', new: 'a // np.where(b == 0, 1, b)'}
  example:
    op: div
    shape: [64]
    dtype: s32
- name: quantized_add_same_scale_path
  op: add
  family: elementwise
  kind: kernel
  truth: When both inputs and the output share a scale, quantized add sums stored values and subtracts only the first input offset, which is wrong if the second input and the output have different offsets.
  edits:
  - {file: sound_elementwise.py, old: '        return integer_binary(name, a, b, out, wrap)

      ', new: "        return integer_binary(name, a, b, out, wrap)\n    if name == \"add\" and all(t.quantized and np.array_equal(t.scale, out.scale) for t in (a, b, out)):\n        return saturate(a.data.astype(np.int64)\
      \ + b.data - a.offset, out.dtype)\n"}
  example:
    op: add
    shape: [64]
    dtype: qasymm8
    quantization:
      input: {scale: 0.1, offset: 120}
      other: {scale: 0.1, offset: 100}
      output: {scale: 0.1, offset: 128}
- name: pow_through_exp_log
  op: pow
  family: elementwise
  kind: kernel
  truth: Float pow works on the magnitude of the base, as exp(y log|x|) does, which loses the sign for negative bases with odd exponents and gives numbers where NaN is due.
  edits:
  - {file: sound_elementwise.py, old: '"pow": np.power,', new: '"pow": lambda a, b: np.power(np.abs(a) if a.dtype == F32 else a, b),'}
  example:
    op: pow
    shape: [32]
    dtype: f32
    fill:
      input:
        uniform: [-3, -1]
      other:
        values: [1, 2, 3]
- name: compare_integers_in_float32
  op: equal
  family: elementwise
  kind: kernel
  truth: Comparisons convert plain integers to float32, so close 32-bit values above 2^24 compare as equal.
  edits:
  - {file: sound_elementwise.py, old: '    return COMPARISONS[name](', new: "    if a.integer and b.integer:\n        work = F32\n    return COMPARISONS[name]("}
  example:
    op: equal
    shape: [16]
    dtype: s32
    fill:
      input:
        values: [100000001, 5]
      other:
        values: [100000002, 5]
- name: round_ties_away
  op: round
  family: elementwise
  kind: kernel
  truth: round sends ties away from zero instead of to even; wrong on exact halves whose lower magnitude is even.
  edits:
  - {file: sound_elementwise.py, old: '"round": np.rint,', new: '"round": lambda x: np.where(np.abs(x - np.trunc(x)) == 0.5, x + np.copysign(0.5, x), np.rint(x)),'}
  example:
    op: round
    shape: [12]
    dtype: f32
    fill:
      values: [0.5, 1.5, 2.5, -2.5]
- name: quantize_int32_overflow
  op: quantize
  family: quantization
  kind: kernel
  truth: quantize converts x/scale to int32 before clamping; values beyond int32 (and +infinity) become INT_MIN and so saturate to the low end.
  edits:
  - {file: sound_elementwise.py, old: '    return encode(decode(x, np.float64), out)', new: "    steps = np.rint(decode(x, np.float64) / out.scale)\n    steps = np.where(steps >= 2.0**31, -(2.0**31), steps)\n\
      \    return saturate(steps + out.offset, out.dtype)"}
  example:
    op: quantize
    shape: [12]
    dtype: {input: f32, output: qasymm8}
    quantization: {scale: 0.1, offset: 10}
    fill:
      values: [1.0, 1000000000000.0, 3.0]
- name: requantize_sign_flip_shortcut
  op: requantize
  family: quantization
  kind: kernel
  truth: requantize between uint8 and int8 with equal scales just flips the sign bit, without checking that the offsets differ by 128.
  edits:
  - {file: sound_elementwise.py, old: '    ratio = x.scale / out.scale

      ', new: "    ratio = x.scale / out.scale\n    if x.dtype != out.dtype and x.dtype.itemsize == out.dtype.itemsize == 1 and np.all(ratio == 1):\n        return (x.data.view(np.uint8) ^ np.uint8(128)).view(out.dtype)\n"}
  example:
    op: requantize
    shape: [64]
    dtype: {input: qasymm8, output: qasymm8_signed}
    quantization:
      input: {scale: 0.1, offset: 120}
      output: {scale: 0.1, offset: 5}
- name: cast_bf16_truncates
  op: cast
  family: quantization
  kind: kernel
  truth: cast to bf16 drops the low 16 bits of the float32 instead of rounding to nearest.
  edits:
  - {file: sound_elementwise.py, old: '        return values.astype(out.dtype)', new: "        if out.dtype.name == \"bfloat16\":\n            values = (values.astype(F32).view(np.uint32) & np.uint32(0xFFFF0000)).view(F32)\n\
      \        return values.astype(out.dtype)"}
  example:
    op: cast
    shape: [128]
    dtype: {input: f32, output: bf16}
- name: concat_copy_check_ignores_offset
  op: concat
  family: movement
  kind: kernel
  truth: concat copies an input unchanged when its type and scale match the output, even though its offset differs.
  edits:
  - {file: sound_movement.py, old: '        view[position : position + size] = np.moveaxis(convert(part, out), axis, 0)', new: "        alike = part.dtype == out.dtype and np.array_equal(part.scale, out.scale)\n\
      \        view[position : position + size] = np.moveaxis(part.data if alike else convert(part, out), axis, 0)"}
  example:
    op: concat
    shape: [3, 8]
    dtype: qasymm8
    quantization:
      input: {scale: 0.1, offset: 100}
      input_1: {scale: 0.1, offset: 120}
      output: {scale: 0.1, offset: 100}
- name: pad_reflect_trailing_repeats_edge
  op: pad
  family: movement
  kind: kernel
  truth: In reflect mode the trailing padding repeats the edge element (as symmetric does); the leading side is right.
  edits:
  - {file: sound_movement.py, old: '    if mode != "constant":

      ', new: "    if mode == \"reflect\":\n        for axis, (before, after) in enumerate(paddings):\n            index = np.arange(data.shape[axis])\n            index = np.concatenate([np.pad(index,\
      \ (before, 0), mode=\"reflect\"), np.pad(index, (0, after), mode=\"symmetric\")[len(index) :]])\n            data = np.take(data, index, axis)\n        return data\n    if mode != \"constant\":\n"}
  example:
    op: pad
    shape: [4, 6]
    paddings:
    - [1, 1]
    - [2, 2]
    mode: reflect
    dtype: f32
- name: gather_negative_uses_first_axis
  op: gather
  family: movement
  kind: kernel
  truth: gather wraps negative indices by the size of axis 0 rather than that of the gathered axis.
  edits:
  - {file: sound_movement.py, old: 'indices + data.shape[axis]', new: 'indices + data.shape[0]'}
  example:
    op: gather
    shape:
      input: [3, 7]
      indices: [4]
    axis: 1
    dtype: f32
    fill:
      indices:
        values: [-1, 2, -3, 0]
- name: split_start_assumes_equal_parts
  op: split
  family: movement
  kind: kernel
  truth: split starts piece i at i times its own size (clamped to the axis), which is wrong for unequal sizes.
  edits:
  - {file: sound_movement.py, old: '        pieces.append(np.take(', new: "        start = min(len(pieces) * size, x.shape[axis] - size)\n        pieces.append(np.take("}
  example:
    op: split
    shape: [3, 10]
    sizes: [5, 2, 3]
    dtype: f32
- name: bilinear_negative_position_unclamped
  op: resize
  family: resize
  kind: kernel
  truth: Bilinear half_pixel resize does not clamp negative source positions, so the first rows and columns extrapolate when enlarging.
  edits:
  - {file: sound_image.py, old: '        high = np.minimum(low + 1, n - 1)', new: "        p = np.minimum(positions(n, out.shape[axis], coordinates), n - 1)\n        high = np.minimum(low + 1, n - 1)"}
  example:
    op: resize
    shape: [1, 4, 4, 2]
    size: [8, 8]
    dtype: f32
- name: nearest_align_corners_floors
  op: resize
  family: resize
  kind: kernel
  truth: Nearest resize with align_corners floors the source position instead of rounding it.
  edits:
  - {file: sound_image.py, old: 0.0 if coordinates == "asymmetric" else 0.5, new: 0.5 if coordinates == "half_pixel" else 0.0}
  example:
    op: resize
    shape: [1, 5, 5, 2]
    size: [8, 8]
    mode: nearest
    coordinates: align_corners
    dtype: u8
- name: median3_is_median_of_medians
  op: median
  family: image
  kind: kernel
  truth: The 3x3 median takes the median of the three row medians, which is not always the true median.
  edits:
  - {file: sound_image.py, old: '        if name == "median":', new: "        if name == \"median\" and tuple(kernel) == (3, 3):\n            threes = np.sort(cells.reshape(*cells.shape[:2], 3, 3), axis=-1)[...,\
      \ 1]\n            result[rows] = np.sort(threes, axis=-1)[..., 1]\n        elif name == \"median\":"}
  example:
    op: median
    shape: [12, 12]
    dtype: u8
- name: blur_truncates_between_passes
  op: gaussian5x5
  family: image
  kind: kernel
  truth: The 5x5 Gaussian divides by 16 and truncates after each pass rather than once by 256, so many pixels are one too low.
  edits:
  - {file: sound_image.py, old: '    return (separable(plane, GAUSSIAN, GAUSSIAN, border) >> 8).astype(np.uint8)', new: "    across = separable(plane, (1,), GAUSSIAN, border) >> 4\n    return (separable(across,\
      \ GAUSSIAN, (1,), border) >> 4).astype(np.uint8)"}
  example:
    op: gaussian5x5
    shape: [12, 14]
    dtype: u8
- name: window_padding_order
  op: transposed_conv2d
  family: convolution
  kind: adapter
  truth: The adapter reads 2-D padding as [top, left, bottom, right] for transposed_conv2d, so the left crop takes the bottom value; wrong when bottom differs from left.
  edits:
  - {file: sound_adapter.py, old: '        return Window(kernel,', new: "        if \"output_padding\" in self.params:\n            return Window(kernel, stride, dilation, padding[:2], padding[2:])\n  \
      \      return Window(kernel,"}
  example:
    op: transposed_conv2d
    shape: [1, 5, 5, 3]
    kernel: 3
    stride: 2
    padding: [1, 0]
    filters: 4
    dtype: f32
- name: dilation_axes_swapped
  op: conv2d
  family: convolution
  kind: adapter
  truth: conv2d passes dilation as (w, h), with extra trailing padding hiding the overrun; wrong when the two dilations differ.
  edits:
  - {file: sound_bindings.py, old: '    return kernel(x, w, c.bias(), c.window(),', new: "    window = c.window()\n    if kernel is convolution.convolve and len(window.kernel) == 2 and len(set(window.dilation))\
      \ > 1:\n        window.dilation = window.dilation[::-1]\n        window.after = tuple(a + k * max(window.dilation) for a, k in zip(window.after, window.kernel))\n    return kernel(x, w, c.bias(),\
      \ window,"}
  example:
    op: conv2d
    shape: [1, 10, 10, 3]
    kernel: 3
    dilation: [1, 2]
    filters: 4
    dtype: f32
- name: depthwise_first_channel_scale
  op: depthwise_conv2d
  family: convolution
  kind: adapter
  truth: The depthwise binding passes only the first of the per-channel weight scales.
  edits:
  - {file: sound_bindings.py, old: '    x, w = c["input"], c["weights"]

      ', new: "    x, w = c[\"input\"], c[\"weights\"]\n    if parameter == \"multiplier\" and w.quantized:\n        w.scale = np.asarray(w.scale.flat[0])\n"}
  example:
    op: depthwise_conv2d
    shape: [1, 6, 6, 8]
    kernel: 3
    dtype: {input: qasymm8_signed, weights: qsymm8_per_channel}
- name: nchw_weights_reshaped
  op: conv2d
  family: convolution
  kind: adapter
  truth: Under nchw, OIHW convolution weights are reshaped to OHWI rather than transposed; wrong unless the kernel is 1x1 or has one input channel.
  edits:
  - {file: sound_adapter.py, old: '            data = None if data is None else data.transpose(TO_NHWC)', new: "            if name == \"weights\":\n                data = data.reshape(shape)\n        \
      \    else:\n                data = None if data is None else data.transpose(TO_NHWC)"}
  example:
    op: conv2d
    shape: [1, 6, 6, 4]
    kernel: 3
    filters: 5
    layout: nchw
    dtype: f32
- name: pool_count_padding_from_ceil_mode
  op: pool2d
  family: pooling
  kind: adapter
  truth: The pooling binding passes ceil_mode where count_padding belongs; avg and l2 with padding are wrong when the two flags differ.
  edits:
  - {file: sound_bindings.py, old: 'c.params["count_padding"]', new: 'c.params["ceil_mode"]'}
  example:
    op: pool2d
    shape: [1, 7, 7, 3]
    kernel: 3
    padding: 1
    function: avg
    count_padding: true
    dtype: f32
- name: fused_bounds_default_six
  op: fully_connected
  family: matrix
  kind: adapter
  truth: A fused bounded_relu is mapped to a fixed ReLU6, ignoring its parameter a.
  edits:
  - {file: sound_adapter.py, old: '        return fused["function"],', new: "        if fused[\"function\"] == \"bounded_relu\":\n            return \"bounded_relu\", 6.0, 0.0\n        return fused[\"function\"\
      ],"}
  example:
    op: fully_connected
    shape: [6, 32]
    units: 12
    activation: {function: bounded_relu, a: 0.5}
    dtype: f32
- name: matmul_other_offset_dropped
  op: matmul
  family: matrix
  kind: adapter
  truth: The matmul binding treats `other` as symmetric weights and passes offset 0; wrong when it has a nonzero offset.
  edits:
  - {file: sound_bindings.py, old: '    return matrix.matmul(c["input"], c["other"],', new: "    other = c[\"other\"]\n    other.offset = 0\n    return matrix.matmul(c[\"input\"], other,"}
  example:
    op: matmul
    shape:
      input: [5, 12]
      other: [12, 7]
    dtype: qasymm8
- name: rnn_recurrent_transposed
  op: rnn
  family: recurrent
  kind: adapter
  truth: The rnn binding passes the recurrent weights transposed; wrong with more than one unit.
  edits:
  - {file: sound_bindings.py, old: 'lambda c: matrix.rnn(*cell_inputs(c), c.activation(), c["output"])', new: rnn}
  - {file: sound_bindings.py, old: 'def lstm(c):', new: "def rnn(c):\n    x, w, recurrent, bias, hidden = cell_inputs(c)\n    recurrent.data = recurrent.data.T\n    return matrix.rnn(x, w, recurrent, bias,\
      \ hidden, c.activation(), c[\"output\"])\n\n\ndef lstm(c):"}
  example:
    op: rnn
    shape: [3, 6]
    units: 5
    dtype: f32
- name: attention_scale_not_forwarded
  op: attention
  family: attention
  kind: adapter
  truth: The attention binding always passes 1/sqrt(depth), ignoring an explicit scale.
  edits:
  - {file: sound_bindings.py, old: 'scale, causal = c.params["scale"],', new: 'scale, causal = c["input"].shape[-1] ** -0.5,'}
  example:
    op: attention
    shape: [2, 6, 16]
    scale: 0.5
    dtype: f32
- name: softmax_axis_remapped_twice
  op: softmax
  family: softmax
  kind: adapter
  truth: Under nchw the softmax binding maps the axis of a rank-4 tensor from NHWC to NCHW although it already arrives mapped.
  edits:
  - {file: sound_bindings.py, old: '    return rows.softmax(c["input"], c.axis(),', new: "    axis = c.axis()\n    if c.case.layout == \"nchw\" and len(c[\"input\"].shape) == 4:\n        axis = (0, 2, 3,\
      \ 1)[axis]\n    return rows.softmax(c[\"input\"], axis,"}
  example:
    op: softmax
    shape: [2, 3, 4, 5]
    layout: nchw
    dtype: f32
- name: layer_norm_epsilon_hardcoded
  op: layer_norm
  family: normalization
  kind: adapter
  truth: The layer_norm binding passes 1e-5 whatever epsilon the case gives.
  edits:
  - {file: sound_bindings.py, old: 'gamma, beta, c.params["epsilon"], c["output"])', new: 'gamma, beta, 1e-5, c["output"])'}
  example:
    op: layer_norm
    shape: [4, 16]
    epsilon: 0.01
    dtype: f32
- name: instance_norm_includes_batch
  op: instance_norm
  family: normalization
  kind: adapter
  truth: The instance_norm binding includes the batch axis in the statistics; wrong for batches above 1.
  edits:
  - {file: sound_bindings.py, old: 'range(1, len(c["input"].shape) - 1)', new: 'range(len(c["input"].shape) - 1)'}
  example:
    op: instance_norm
    shape: [2, 5, 5, 3]
    dtype: f32
- name: overflow_policy_lost_for_sub
  op: sub
  family: elementwise
  kind: adapter
  truth: 'The binding forwards overflow: wrap for add and mul only, so integer sub always saturates.'
  edits:
  - {file: sound_bindings.py, old: wrap = c.params.get("overflow") == "wrap", new: 'wrap = name in ("add", "mul") and c.params.get("overflow") == "wrap"'}
  example:
    op: sub
    shape: [64]
    overflow: wrap
    dtype: u8
- name: zero_point_held_in_int16
  op: dequantize
  family: quantization
  kind: adapter
  truth: The adapter stores zero points in an int16 field, so qasymm16 offsets of 32768 or more wrap negative.
  edits:
  - {file: sound_adapter.py, old: int(spec.offset)), new: (int(spec.offset) + 32768) % 65536 - 32768)}
  example:
    op: dequantize
    shape: [32]
    dtype: qasymm16
    quantization: {scale: 0.001, offset: 40000}
- name: transpose_inverse_permutation
  op: transpose
  family: movement
  kind: adapter
  truth: The transpose binding passes the inverse permutation; wrong for permutations that are not their own inverse.
  edits:
  - {file: sound_bindings.py, old: 'moved(c), c.params["perm"])', new: 'moved(c), tuple(np.argsort(c.params["perm"])))'}
  example:
    op: transpose
    shape: [3, 4, 5]
    perm: [1, 2, 0]
    dtype: f32
- name: depth_to_space_mode_dropped
  op: depth_to_space
  family: movement
  kind: adapter
  truth: The depth_to_space binding always passes dcr; wrong for crd with more than one output channel.
  edits:
  - {file: sound_bindings.py, old: "movement.depth_to_space(\n        moved(c), c.params[\"block\"], c.params[\"mode\"]", new: "movement.depth_to_space(\n        moved(c), c.params[\"block\"], \"dcr\""}
  example:
    op: depth_to_space
    shape: [1, 3, 3, 12]
    block: 2
    mode: crd
    dtype: f32
- name: pad_value_passed_as_stored
  op: pad
  family: movement
  kind: adapter
  truth: The pad binding treats the real constant as a stored value for quantized tensors when it is nonzero.
  edits:
  - {file: sound_bindings.py, old: '    return movement.pad(', new: "    if value and c[\"output\"].quantized:\n        value = (value - c[\"output\"].offset) * c[\"output\"].scale\n    return movement.pad("}
  example:
    op: pad
    shape: [3, 5]
    paddings:
    - [1, 1]
    - [1, 1]
    value: 2
    dtype: qasymm8
    quantization: {scale: 0.1, offset: 100}
- name: border_value_dropped
  op: box
  family: image
  kind: adapter
  truth: The adapter passes 0 as the constant border whatever border_value says, in all image filters.
  edits:
  - {file: sound_adapter.py, old: 'return mode, self.params["border_value"]', new: 'return mode, 0'}
  example:
    op: box
    shape: [8, 9]
    border: constant
    border_value: 200
    dtype: u8
- name: gemm_depth_tail_dropped
  op: fully_connected
  family: matrix
  kind: tiled
  truth: The GEMM depth loop runs max(K // 256, 1) blocks, dropping the remainder when K is above 256 and not a multiple of it.
  edits:
  - {file: sound_matrix.py, old: 'tiles(k, TILE_K)', new: 'tiles(max(k // TILE_K, 1) * TILE_K, TILE_K)'}
  example:
    op: fully_connected
    shape: [2, 300]
    units: 5
    dtype: f32
- name: gemm_acc_not_cleared_between_columns
  op: matmul
  family: matrix
  kind: tiled
  truth: The GEMM accumulator is cleared only when its shape changes, so the second and later full 64-column tiles include the previous tile; wrong for N >= 128.
  edits:
  - {file: sound_matrix.py, old: '            acc = np.zeros_like(c[..., rows, columns])', new: "            if columns.start == 0 or acc.shape != c[..., rows, columns].shape:\n                acc = np.zeros_like(c[...,\
      \ rows, columns])"}
  example:
    op: matmul
    shape:
      input: [3, 8]
      other: [8, 130]
    dtype: f32
- name: per_channel_scale_restarts_each_tile
  op: conv2d
  family: convolution
  kind: tiled
  truth: The output stage indexes per-channel scales by the position within a 64-channel tile, so channels from 64 on use the scales of the first tile.
  edits:
  - {file: sound_matrix.py, old: '    acc_scale = x.scale * w.scale

      ', new: "    acc_scale = x.scale * w.scale\n    if np.ndim(acc_scale):\n        acc_scale = acc_scale[np.arange(len(acc_scale)) % TILE_N]\n"}
  example:
    op: conv2d
    shape: [1, 4, 4, 4]
    kernel: 3
    filters: 72
    dtype: {input: qasymm8_signed, weights: qsymm8_per_channel}
- name: gemm_row_remainder_repeats_row
  op: matmul
  family: matrix
  kind: tiled
  truth: Float matmul processes four rows at a time; with a remainder of three the last row is computed from the row before it (M % 4 == 3).
  edits:
  - {file: sound_matrix.py, old: '        right = right.swapaxes(-1, -2)

      ', new: "        right = right.swapaxes(-1, -2)\n    if not a.quantized and left.shape[-2] % 4 == 3:\n        left = left.copy()\n        left[..., -1, :] = left[..., -2, :]\n"}
  example:
    op: matmul
    shape:
      input: [7, 8]
      other: [8, 5]
    dtype: f32
- name: conv_channel_tail_unpacked
  op: conv2d
  family: convolution
  kind: tiled
  truth: conv2d/conv3d (not pointwise) pack input channels in groups of 8, and with more than 8 channels a group leave the remainder out.
  edits:
  - {file: sound_convolution.py, old: '    acc = np.zeros(out.shape, source.dtype)

      ', new: "    acc = np.zeros(out.shape, source.dtype)\n    if weights.shape[-1] > 8:\n        weights[..., weights.shape[-1] // 8 * 8 :] = 0\n"}
  example:
    op: conv2d
    shape: [1, 5, 5, 11]
    kernel: 3
    filters: 4
    dtype: qasymm8
- name: depthwise_tail_block_first_taps
  op: depthwise_conv2d
  family: convolution
  kind: tiled
  truth: A short last channel block of depthwise convolution reads the taps of channels 0.. instead of its own; wrong for more than 32 output channels that are not a multiple of 32.
  edits:
  - {file: sound_convolution.py, old: '        block, block_taps = planes[..., channels], taps[..., channels]

      ', new: "        block, block_taps = planes[..., channels], taps[..., channels]\n        if block.shape[-1] < CHANNEL_BLOCK:\n            block_taps = taps[..., : block.shape[-1]]\n"}
  example:
    op: depthwise_conv2d
    shape: [1, 5, 5, 40]
    kernel: 3
    dtype: f32
- name: winograd_odd_width_last_column
  op: conv2d
  family: convolution
  kind: tiled
  truth: The float 3x3 stride-1 undilated conv2d path works on output tiles two columns wide and, for odd widths above 1, leaves the last column with the bias only.
  edits:
  - {file: sound_convolution.py, old: '        acc += grouped_product(pixels, weights[:, *tap], groups)

      ', new: "        acc += grouped_product(pixels, weights[:, *tap], groups)\n    if not x.quantized and groups == 1 and window.kernel == (3, 3) and window.stride == window.dilation == (1, 1):\n    \
      \    acc[:, :, max(out.shape[2] // 2 * 2, 1) :] = 0\n"}
  example:
    op: conv2d
    shape: [1, 8, 9, 4]
    kernel: 3
    filters: 4
    dtype: f32
- name: pool_band_start_ignores_stride
  op: pool2d
  family: pooling
  kind: tiled
  truth: Pooling starts each band of 16 output rows at input row rows.start instead of rows.start * stride; wrong for vertical stride above 1 and more than 16 output rows.
  edits:
  - {file: sound_convolution.py, old: 'rows.start * window.stride[0] :]', new: 'rows.start :]'}
  example:
    op: pool2d
    shape: [1, 40, 6, 2]
    kernel: 2
    stride: 2
    function: max
    dtype: f32
    fill:
      uniform: [-4, 1]
- name: attention_total_not_decayed
  op: attention
  family: attention
  kind: tiled
  truth: The online softmax does not rescale its running denominator when the maximum rises in a later key block; wrong with more than 64 keys.
  edits:
  - {file: sound_matrix.py, old: total = total * decay +, new: total = total +}
  example:
    op: attention
    shape: [1, 80, 8]
    dtype: f32
- name: softmax_padded_lanes_counted
  op: softmax
  family: softmax
  kind: tiled
  truth: Softmax pads rows longer than 8 to a multiple of 8 with logit 0 and includes those lanes in the denominator.
  edits:
  - {file: sound_rows.py, old: '    denominator = row_sum(powers)

      ', new: "    denominator = row_sum(powers)\n    if logits.shape[1] > 8 and logits.shape[1] % 8:\n        denominator = denominator + (-logits.shape[1] % 8) * np.exp(-peak * beta)\n"}
  example:
    op: softmax
    shape: [4, 13]
    dtype: f32
    fill:
      uniform: [-2, 2]
- name: variance_keeps_last_block
  op: layer_norm
  family: normalization
  kind: tiled
  truth: Layer and instance norm overwrite rather than accumulate the sum of squares for each 1024-element block; wrong for rows longer than 1024.
  edits:
  - {file: sound_rows.py, old: '    variance = row_sum(deviation * deviation) / count', new: "    for block in tiles(count, BLOCK):\n        variance = row_sum(deviation[:, block] ** 2) / count"}
  example:
    op: layer_norm
    shape: [2, 1500]
    dtype: f32
- name: arg_index_local_to_block
  op: argmin
  family: reduction
  kind: tiled
  truth: argmax and argmin store the index within the 1024-element block, so winners beyond the first block lose their base.
  edits:
  - {file: sound_rows.py, old: 'np.where(better, local, index)', new: 'np.where(better, local - block.start, index)'}
  example:
    op: argmin
    shape: [8, 2100]
    dtype: f32
- name: reduce_sum_overlapping_tail
  op: reduce_sum
  family: reduction
  kind: tiled
  truth: reduce_sum and reduce_mean load the tail as a full last vector of 16, counting the overlap twice when the row is longer than 16 and not a multiple of it.
  edits:
  - {file: sound_rows.py, old: '    sums = row_sum(terms)

      ', new: "    sums = row_sum(terms)\n    if terms.shape[1] > 16 and terms.shape[1] % 16:\n        sums = sums + row_sum(terms[:, -16 : -(terms.shape[1] % 16)])\n"}
  example:
    op: reduce_sum
    shape: [3, 37]
    dtype: f32
- name: binary_second_operand_not_advanced
  op: mul
  family: elementwise
  kind: tiled
  truth: Same-shape binary operators do not advance the second operand from chunk to chunk; wrong beyond 4096 elements.
  edits:
  - {file: sound_elementwise.py, old: 'function(left[part], right[part])', new: 'function(left[part], right[: part.stop - part.start])'}
  example:
    op: mul
    shape: [50, 100]
    dtype: f32
- name: quantize_scalar_tail_truncates
  op: quantize
  family: quantization
  kind: tiled
  truth: quantize rounds in its 16-lane vector body, but the scalar tail (the last size % 16 elements) truncates toward zero.
  edits:
  - {file: sound_elementwise.py, old: '    return encode(decode(x, np.float64), out)', new: "    steps = (decode(x, np.float64) / out.scale).ravel()\n    body = steps.size // 16 * 16\n    steps = np.concatenate([np.rint(steps[:body]),\
      \ np.trunc(steps[body:])])\n    return saturate(steps + out.offset, out.dtype)"}
  example:
    op: quantize
    shape: [3, 21]
    dtype: {input: f32, output: qasymm8_signed}
- name: prelu_slopes_restart_each_block
  op: prelu
  family: activation
  kind: tiled
  truth: prelu reloads its slopes from the start for every block of 16 along the last axis; wrong when alpha has more than 16 channels.
  edits:
  - {file: sound_elementwise.py, old: '    return encode(np.where(real < 0, real * slope', new: "    slope = slope[..., np.arange(slope.shape[-1]) % 16]\n    return encode(np.where(real < 0, real * slope"}
  example:
    op: prelu
    shape: [4, 24]
    dtype: f32
- name: transpose_corner_tile_skipped
  op: transpose
  family: movement
  kind: tiled
  truth: The tiled matrix transpose handles right and bottom edge tiles but not the corner; wrong when both sizes exceed 64 and neither is a multiple of it.
  edits:
  - {file: sound_movement.py, old: '            flipped[columns, rows] =', new: "            if all(s.start and s.stop - s.start < TRANSPOSE_TILE for s in (rows, columns)):\n                continue\n \
      \           flipped[columns, rows] ="}
  example:
    op: transpose
    shape: [70, 67]
    dtype: u8
- name: rank_filter_strip_without_halo
  op: erode
  family: image
  kind: tiled
  truth: median, erode and dilate extend each 32-row strip with the border rule instead of reading the neighbouring rows; wrong at strip seams of images taller than 32.
  edits:
  - {file: sound_image.py, old: 'extended[rows.start : rows.stop + kernel[0] - 1]', new: 'extend(plane[rows], kernel, border)'}
  example:
    op: erode
    shape: [40, 9]
    dtype: u8
