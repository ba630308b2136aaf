- name: conv_pointwise_ignores_trailing_padding
  op: conv2d
  family: convolution
  kind: kernel
  truth: The 1x1 fast path checks only leading padding; with only bottom/right padding it writes its rows densely into the larger output and leaves the rest at the bias.
  edits:
  - {file: sound_convolution.py, old: return unit and not any(window.before + window.after), new: return unit and not any(window.before)}
  - {file: sound_convolution.py, old: 'weights.reshape(w.shape[0], -1), groups)

      ', new: "weights.reshape(w.shape[0], -1), groups)\n        acc = np.pad(acc.ravel(), (0, int(np.prod(out.shape)) - acc.size)).reshape(out.shape)\n"}
  example:
    op: conv2d
    shape: [1, 5, 6, 4]
    kernel: 1
    filters: 4
    padding: [0, 1, 0, 1]
    dtype: f32
- name: conv3d_pads_stored_zero
  op: conv3d
  family: convolution
  kind: kernel
  truth: Quantized conv3d pads with stored 0 instead of the input offset; needs padding and a nonzero offset.
  edits:
  - {file: sound_convolution.py, old: 'padded = pad_spatial(source, window.before, window.after)', new: 'padded = pad_spatial(source, window.before, window.after, -x.offset if source.ndim == 5 else 0)'}
  example:
    op: conv3d
    shape: [1, 4, 5, 5, 3]
    kernel: 3
    filters: 4
    padding: 1
    dtype: qasymm8
- name: conv_f16_partial_sums_stored_per_tap
  op: conv2d
  family: convolution
  kind: kernel
  truth: With 16-bit float outputs, convolution keeps the running sum in the output buffer, rounding to 16 bits after every tap.
  edits:
  - {file: sound_convolution.py, old: 'weights[:, *tap], groups)

      ', new: "weights[:, *tap], groups)\n        if not x.quantized:\n            acc = acc.astype(out.dtype).astype(acc.dtype)\n"}
  example:
    op: conv2d
    shape: [1, 12, 12, 8]
    kernel: 7
    filters: 8
    dtype: bf16
- name: conv_patchify_path_ignores_dilation
  op: conv2d
  family: convolution
  kind: kernel
  truth: A path for kernel == stride without padding treats windows as dense patches and ignores dilation.
  edits:
  - {file: sound_convolution.py, old: '    acc = np.zeros(out.shape, source.dtype)

      ', new: "    if window.kernel == window.stride and not any(window.before + window.after):\n        window.dilation = (1,) * len(window.kernel)\n    acc = np.zeros(out.shape, source.dtype)\n"}
  example:
    op: conv2d
    shape: [1, 10, 10, 3]
    kernel: 2
    stride: 2
    dilation: 2
    filters: 4
    dtype: f32
- name: conv_depthwise_shortcut_wrong_channel_order
  op: conv2d
  family: convolution
  kind: kernel
  truth: A shortcut for one input channel per group maps filter f to channel f % groups rather than f // multiplier; wrong when groups == channels > 1 and filters > groups.
  edits:
  - {file: sound_convolution.py, old: '    filters, depth = weights.shape

      ', new: "    filters, depth = weights.shape\n    if depth == 1:\n        return pixels[..., np.arange(filters) % groups] * weights[:, 0]\n"}
  example:
    op: conv2d
    shape: [1, 6, 6, 4]
    kernel: 3
    filters: 8
    groups: 4
    dtype: f32
- name: depthwise_products_in_int16
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: Quantized depthwise forms each centered product in int16, which wraps when its magnitude exceeds 32767 (offsets far from the middle, or 16-bit inputs).
  edits:
  - {file: sound_convolution.py, old: 'sums[..., channels] += block[tap_index(tap, window, out.shape[1:3])] * block_taps[tap]', new: "term = block[tap_index(tap, window, out.shape[1:3])] * block_taps[tap]\n\
      \            sums[..., channels] += term.astype(np.int16) if x.quantized else term"}
  example:
    op: depthwise_conv2d
    shape: [1, 8, 8, 8]
    kernel: 3
    dtype: qasymm8
    quantization:
      input: {scale: 0.02, offset: 0}
      weights: {scale: 0.01, offset: 10}
- name: depthwise_3x3_s2_assumes_symmetric_padding
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: The 3x3 stride-2 depthwise path uses the larger of the two paddings on both sides, so the window shifts when trailing padding exceeds leading (SAME on even sizes).
  edits:
  - {file: sound_convolution.py, old: '    planes = pad_spatial(operand(x)', new: "    if window.kernel == (3, 3) and window.stride == (2, 2):\n        window.before = window.after = tuple(map(max, window.before,\
      \ window.after))\n    planes = pad_spatial(operand(x)"}
  example:
    op: depthwise_conv2d
    shape: [1, 8, 8, 8]
    kernel: 3
    stride: 2
    padding: same
    dtype: qasymm8
- name: transposed_output_padding_lacks_bias
  op: transposed_conv2d
  family: convolution
  kind: kernel
  truth: Transposed convolution adds its bias only within the scattered extent; rows and columns beyond it (from output_padding) get none.
  edits:
  - {file: sound_convolution.py, old: '    cropped = canvas[:, top', new: "    if bias is not None:\n        h, v = ((n - 1) * s + (k - 1) * d + 1 for n, s, k, d in zip(x.shape[1:3], window.stride, window.kernel,\
      \ window.dilation))\n        canvas[:, :h, :v] += bias.astype(canvas.dtype)\n        bias = None\n    cropped = canvas[:, top"}
  example:
    op: transposed_conv2d
    shape: [1, 4, 4, 3]
    kernel: 3
    stride: 2
    output_padding: 1
    filters: 4
    dtype: f32
- name: transposed_no_overlap_test_uses_any
  op: transposed_conv2d
  family: convolution
  kind: kernel
  truth: Transposed convolution stores instead of accumulating if stride >= kernel on either axis, although taps still overlap on the other.
  edits:
  - {file: sound_convolution.py, old: '        canvas[tap_index((ky, kx), window, x.shape[1:3])] += contribution', new: "        cells = tap_index((ky, kx), window, x.shape[1:3])\n        if any(s >= k\
      \ for s, k in zip(window.stride, window.kernel)):\n            canvas[cells] = contribution\n        else:\n            canvas[cells] += contribution"}
  example:
    op: transposed_conv2d
    shape: [1, 4, 5, 3]
    kernel: [2, 3]
    stride: 2
    filters: 4
    dtype: f32
- name: fused_upper_bound_wraps
  op: conv2d
  family: convolution
  kind: kernel
  truth: The quantized upper bound of a fused clamp is cast to the output type without saturation; it wraps when the bound lies beyond the output range.
  edits:
  - {file: sound_matrix.py, old: '    return low, high', new: "    if np.isfinite(high):\n        high = np.asarray(high).astype(np.int64).astype(out.dtype).astype(np.int64)\n    return low, high"}
  example:
    op: conv2d
    shape: [1, 6, 6, 4]
    kernel: 3
    filters: 4
    activation: bounded_relu
    dtype: qasymm8
    quantization:
      input: {scale: 0.02, offset: 128}
      weights: {scale: 0.004, offset: 128}
      output: {scale: 0.02, offset: 10}
- name: per_channel_shares_one_shift
  op: conv2d
  family: convolution
  kind: kernel
  truth: Per-channel requantization uses each channel's mantissa but channel 0's shift; wrong when channel multipliers lie in different binades.
  edits:
  - {file: sound_common.py, old: '    half = np.int64(1) << (shift - 1)', new: "    shift = np.ravel(shift)[0]\n    half = np.int64(1) << (shift - 1)"}
  example:
    op: conv2d
    shape: [1, 6, 6, 4]
    kernel: 3
    filters: 8
    dtype: {input: qasymm8_signed, weights: qsymm8_per_channel}
- name: avg_pool_counts_trailing_padding
  op: pool2d
  family: pooling
  kind: kernel
  truth: The pooling divisor without count_padding clips the window end at size + trailing padding, so bottom/right padding is counted while top/left is not.
  edits:
  - {file: sound_convolution.py, old: 'if count_padding else (0, size)', new: 'if count_padding else (0, size + after)'}
  example:
    op: pool2d
    shape: [1, 7, 7, 4]
    kernel: 3
    padding: 1
    function: avg
    dtype: f32
- name: max_pool_init_flt_min
  op: pool2d
  family: pooling
  kind: kernel
  truth: Windowed float max pooling starts from FLT_MIN (smallest positive) instead of the lowest float; wrong for all-negative windows.
  edits:
  - {file: sound_convolution.py, old: 'pooled = np.full(out.shape, neutral, real.dtype)', new: "first = np.finfo(np.float32).tiny if function == \"max\" and not x.quantized else neutral\n        pooled\
      \ = np.full(out.shape, first, real.dtype)"}
  example:
    op: pool2d
    shape: [1, 8, 8, 4]
    kernel: 2
    stride: 2
    function: max
    dtype: f32
    fill:
      uniform: [-3, 1]
- name: global_avg_pool_int16_sum
  op: pool2d
  family: pooling
  kind: kernel
  truth: Global average pooling of 8-bit data sums the centered values in int16, which wraps on large planes with a mean away from the offset.
  edits:
  - {file: sound_convolution.py, old: 'axis=-1)[:, None, None, :]

      ', new: "axis=-1)[:, None, None, :]\n        if function == \"avg\" and x.quantized and x.dtype.itemsize == 1:\n            pooled = operand(x).sum(axis=(1, 2), keepdims=True).astype(np.int16) * x.scale\n"}
  example:
    op: pool2d
    shape: [1, 28, 28, 4]
    kernel: 28
    function: avg
    dtype: qasymm8
    quantization: {scale: 0.05, offset: 0}
- name: max_pool_skips_requantization
  op: pool2d
  family: pooling
  kind: kernel
  truth: Quantized max pooling copies the stored maximum, ignoring a different output scale or offset.
  edits:
  - {file: sound_convolution.py, old: '    if function != "max":

      ', new: "    if function == \"max\" and x.quantized and x.dtype == out.dtype:\n        return encode(pooled, x)\n    if function != \"max\":\n"}
  example:
    op: pool2d
    shape: [1, 6, 6, 4]
    kernel: 2
    function: max
    dtype: qasymm8
    quantization:
      input: {scale: 0.05, offset: 100}
      output: {scale: 0.08, offset: 60}
- name: fc_offset_correction_uses_raw_weights
  op: fully_connected
  family: matrix
  kind: kernel
  truth: The input-offset correction sums stored weights instead of centered ones, dropping the K*zx*zw term; needs both offsets nonzero.
  edits:
  - {file: sound_matrix.py, old: x.offset * weights.sum(axis=1), new: x.offset * w.data.astype(np.int64).sum(axis=1)}
  example:
    op: fully_connected
    shape: [3, 20]
    units: 6
    dtype: qasymm8
- name: fc_pairwise_saturation_like_vpmaddubsw
  op: fully_connected
  family: matrix
  kind: kernel
  truth: With uint8 inputs and int8 weights, adjacent product pairs are summed with int16 saturation, as by vpmaddubsw.
  edits:
  - {file: sound_matrix.py, old: "    else:\n        acc = gemm(decode(x)", new: "        if x.dtype == np.uint8 and w.dtype == np.int8 and w.offset == 0:\n            for k in range(0, rows.shape[1], 2):\n\
      \                pair = rows[:, k : k + 2] @ weights[:, k : k + 2].T\n                acc += np.clip(pair, -32768, 32767) - pair\n    else:\n        acc = gemm(decode(x)"}
  example:
    op: fully_connected
    shape: [4, 32]
    units: 8
    dtype: {input: qasymm8, weights: qsymm8}
- name: fc_gemv_path_skips_activation
  op: fully_connected
  family: matrix
  kind: kernel
  truth: The single-row float path of fully_connected omits the fused activation.
  edits:
  - {file: sound_matrix.py, old: 'x.shape[-1]), weights.T)

      ', new: "x.shape[-1]), weights.T)\n        if len(acc) == 1:\n            return output_stage(acc, x, w, bias, None, out)\n"}
  example:
    op: fully_connected
    shape: [1, 24]
    units: 16
    activation: relu
    dtype: f32
- name: matmul_f32_runs_in_tf32
  op: matmul
  family: matrix
  kind: kernel
  truth: Float matmul with M, N and K all at least 16 cuts its operands to 10 mantissa bits (TF32); visible for f32.
  edits:
  - {file: sound_matrix.py, old: '    return output_stage(gemm(left, right)', new: "    if not a.quantized and min(*left.shape[-2:], right.shape[-1]) >= 16:\n        left, right = ((np.ascontiguousarray(t).view(np.int32)\
      \ & ~0x1FFF).view(F32) for t in (left, right))\n    return output_stage(gemm(left, right)"}
  example:
    op: matmul
    shape:
      input: [16, 32]
      other: [32, 16]
    dtype: f32
- name: matmul_broadcast_by_modulo
  op: matmul
  family: matrix
  kind: kernel
  truth: The batch index of other is the flat output batch modulo its batch count; wrong when it broadcasts along an inner batch axis but not an outer one.
  edits:
  - {file: sound_matrix.py, old: '    return output_stage(gemm(left, right)', new: "    batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])\n    right = np.resize(right, (*batch, *right.shape[-2:]))\n\
      \    return output_stage(gemm(left, right)"}
  example:
    op: matmul
    shape:
      input: [2, 3, 4, 8]
      other: [2, 1, 8, 5]
    dtype: f32
- name: rescale_drops_left_shift
  op: fully_connected
  family: matrix
  kind: kernel
  truth: 'The fixed-point multiplier supports only right shifts: a positive exponent is dropped, so effective multipliers of 1 or more are wrong.'
  edits:
  - {file: sound_common.py, old: 31 - exponent.astype(np.int64), new: '31 - np.minimum(exponent, 0).astype(np.int64)'}
  example:
    op: fully_connected
    shape: [4, 8]
    units: 6
    bias: false
    dtype: qasymm8_signed
    fill:
      uniform: [-3, 3]
    quantization:
      input: {scale: 0.5}
      weights: {scale: 0.5}
      output: {scale: 0.1}
- name: fc_16bit_accumulator_wraps_int32
  op: fully_connected
  family: matrix
  kind: kernel
  truth: Quantized fully_connected accumulates in int32 even for 16-bit inputs, wrapping on long rows of large same-sign products.
  edits:
  - {file: sound_matrix.py, old: "    else:\n        acc = gemm(decode(x)", new: "        acc = acc.astype(np.int32).astype(np.int64)\n    else:\n        acc = gemm(decode(x)"}
  example:
    op: fully_connected
    shape: [2, 2048]
    units: 4
    dtype: qsymm16
    fill:
      input:
        uniform: [10000, 32767]
      weights:
        uniform: [50, 127]
- name: lstm_default_cell_clip
  op: lstm
  family: recurrent
  kind: kernel
  truth: The LSTM clips the new cell state to +-10 although no clip was asked for; shows only for large states.
  edits:
  - {file: sound_matrix.py, old: '    stored_cell = encode', new: "    new_cell = np.clip(new_cell, -10, 10)\n    stored_cell = encode"}
  example:
    op: lstm
    shape: [2, 8]
    units: 8
    dtype: f32
    fill:
      cell_state:
        uniform: [-30, 30]
- name: lstm_recurrent_uses_input_weight_scale
  op: lstm
  family: recurrent
  kind: kernel
  truth: The quantized LSTM rescales the recurrent product with the input weights' scale; wrong when the two weight scales differ.
  edits:
  - {file: sound_matrix.py, old: '    gates = project(x, w, bias)', new: "    recurrent.scale = w.scale\n    gates = project(x, w, bias)"}
  example:
    op: lstm
    shape: [2, 8]
    units: 8
    dtype: qasymm8_signed
    quantization:
      weights: {scale: 0.004}
      recurrent_weights: {scale: 0.01}
- name: attention_causal_bottom_right
  op: attention
  family: attention
  kind: kernel
  truth: The causal mask is aligned to the last key when there are more keys than queries, so queries see S - L extra keys.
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
- name: attention_finite_mask_value
  op: attention
  family: attention
  kind: kernel
  truth: The causal mask replaces scores by -1e4 instead of -inf, so masked keys win when all visible scores are below -1e4.
  edits:
  - {file: sound_matrix.py, old: 'scores, F32(-np.inf))', new: 'scores, F32(-1e4))'}
  example:
    op: attention
    shape: [1, 6, 16]
    causal: true
    dtype: f32
    fill:
      input:
        uniform: [60, 70]
      key:
        uniform: [-70, -60]
- name: attention_scores_in_storage_type
  op: attention
  family: attention
  kind: kernel
  truth: Unscaled QK products are stored in the 16-bit input type before scaling, losing precision or overflowing for large scores.
  edits:
  - {file: sound_matrix.py, old: '.swapaxes(-1, -2)) * F32(scale)', new: '.swapaxes(-1, -2)).astype(query.dtype).astype(F32) * F32(scale)'}
  example:
    op: attention
    shape: [2, 16, 64]
    dtype: f16
    fill:
      input:
        normal: [40, 1]
      key:
        normal: [40, 1]
- name: softmax_max_starts_at_zero
  op: softmax
  family: softmax
  kind: kernel
  truth: The softmax row maximum starts at 0, so rows of very negative logits underflow to 0/0.
  edits:
  - {file: sound_rows.py, old: '    shifted = (logits - peak)', new: "    if beta >= 0:\n        peak = np.maximum(peak, 0)\n    shifted = (logits - peak)"}
  example:
    op: softmax
    shape: [3, 10]
    dtype: f32
    fill:
      uniform: [-210, -200]
- name: log_softmax_as_log_of_softmax
  op: softmax
  family: softmax
  kind: kernel
  truth: Log-softmax takes the log of the probabilities, giving -inf where exp underflows (logits over about 100 below the maximum).
  edits:
  - {file: sound_rows.py, old: shifted - np.log(denominator) if log, new: np.log(powers / denominator) if log}
  example:
    op: softmax
    shape: [3, 10]
    log: true
    dtype: f32
    fill:
      uniform: [-100, 100]
- name: softmax_quantized_cutoff_ignores_beta
  op: softmax
  family: softmax
  kind: kernel
  truth: Quantized softmax drops terms more than 16 below the maximum, testing before beta is applied; wrong for small beta and a wide input range.
  edits:
  - {file: sound_rows.py, old: '    powers = np.exp(shifted)

      ', new: "    powers = np.exp(shifted)\n    if x.quantized:\n        powers = np.where(logits - peak < -16, 0, powers)\n"}
  example:
    op: softmax
    shape: [4, 12]
    beta: 0.1
    dtype: qasymm8
    quantization:
      input: {scale: 0.2, offset: 128}
- name: layer_norm_one_pass_variance
  op: layer_norm
  family: normalization
  kind: kernel
  truth: Layer and instance norm compute variance as E[x^2] - mean^2 in float32, which cancels when the mean is large against the spread.
  edits:
  - {file: sound_rows.py, old: variance = row_sum(deviation * deviation) / count, new: 'variance = np.maximum(row_sum(rows * rows) / count - (row_sum(rows) / count) ** 2, 0)'}
  example:
    op: layer_norm
    shape: [4, 64]
    dtype: f32
    fill:
      input:
        normal: [3000, 1]
- name: rms_norm_squares_in_f16
  op: rms_norm
  family: normalization
  kind: kernel
  truth: RMS norm squares f16 inputs in f16, which overflows for magnitudes of 256 or more.
  edits:
  - {file: sound_rows.py, old: row_sum(values * values), new: row_sum((values * values).astype(x.dtype if x.dtype == np.float16 else F32).astype(F32))}
  example:
    op: rms_norm
    shape: [4, 32]
    dtype: f16
    fill:
      input:
        normal: [0, 200]
- name: l2_norm_epsilon_on_norm
  op: l2_norm
  family: normalization
  kind: kernel
  truth: L2 norm clamps the norm, not the sum of squares, to epsilon; wrong when the sum of squares is below epsilon.
  edits:
  - {file: sound_rows.py, old: 'np.sqrt(np.maximum(row_sum(vectors * vectors), epsilon))', new: 'np.maximum(np.sqrt(row_sum(vectors * vectors)), epsilon)'}
  example:
    op: l2_norm
    shape: [4, 8]
    epsilon: 0.001
    dtype: f32
    fill:
      uniform: [-0.005, 0.005]
- name: batch_norm_gamma_sign_lost
  op: batch_norm
  family: normalization
  kind: kernel
  truth: Batch norm folds its gain as sqrt(gamma^2 / (variance + epsilon)), losing the sign of a negative gamma.
  edits:
  - {file: sound_rows.py, old: decode(gamma) / np.sqrt(decode(variance) + F32(epsilon)), new: np.sqrt(decode(gamma) ** 2 / (decode(variance) + F32(epsilon)))}
  example:
    op: batch_norm
    shape: [2, 4, 4, 8]
    dtype: f32
    fill:
      gamma:
        uniform: [-2, 2]
- name: reduce_mean_integer_division
  op: reduce_mean
  family: reduction
  kind: kernel
  truth: Quantized mean divides the integer sum by the count with truncation before rescaling.
  edits:
  - {file: sound_rows.py, old: '        sums = sums * x.scale', new: "        if mean:\n            sums = np.trunc(sums / terms.shape[1]) * terms.shape[1]\n        sums = sums * x.scale"}
  example:
    op: reduce_mean
    shape: [16, 5, 5, 8]
    axes: [1, 2]
    dtype: qasymm8
- name: reduce_sum_s32_through_float
  op: reduce_sum
  family: reduction
  kind: kernel
  truth: s32 sums pass through float32, losing low bits above 2^24.
  edits:
  - {file: sound_rows.py, old: 'return saturate(sums, out.dtype)', new: 'return saturate(sums.astype(F32), out.dtype)'}
  example:
    op: reduce_sum
    shape: [8, 16]
    dtype: s32
    fill:
      uniform: [0, 50000000]
- name: reduce_extreme_drops_nan
  op: reduce_max
  family: reduction
  kind: kernel
  truth: reduce_max and reduce_min use fmax/fmin, so NaN is ignored instead of winning.
  edits:
  - {file: sound_rows.py, old: '    extreme = row_extreme(', new: "    pick = np.fmax if pick is np.maximum else np.fmin\n    extreme = row_extreme("}
  example:
    op: reduce_max
    shape: [8, 16]
    dtype: f32
    fill: special
- name: argmax_lane_order_ties
  op: argmax
  family: reduction
  kind: kernel
  truth: Vectorized argmax of 8-bit rows of 16 or more resolves ties by the lowest of 16 lanes, not the lowest index.
  edits:
  - {file: sound_rows.py, old: '    leader, index = rows[:, 0]', new: "    if largest and rows.dtype.itemsize == 1 and rows.shape[1] >= 16:\n        order = np.argsort(np.arange(rows.shape[1]) % 16, kind=\"\
      stable\")\n        return order[find(rows[:, order], axis=1)].astype(out.dtype)\n    leader, index = rows[:, 0]"}
  example:
    op: argmax
    shape: [16, 64]
    dtype: qasymm8
    fill:
      uniform: [0, 7]
- name: scalar_left_operand_swapped
  op: sub
  family: elementwise
  kind: kernel
  truth: A single-element first operand is swapped into the scalar slot without reversing the operation; wrong for sub, div and pow.
  edits:
  - {file: sound_elementwise.py, old: '    if b.size == 1:

      ', new: "    if a.size == 1 and b.size > 1:\n        return function(b, a.ravel())\n    if b.size == 1:\n"}
  example:
    op: sub
    shape:
      input: [1]
      other: [4, 9]
    dtype: f32
- name: add_same_scale_path_ignores_second_offset
  op: add
  family: elementwise
  kind: kernel
  truth: A quantized add path for equal input scales subtracts the first offset twice; wrong when scales agree but offsets differ.
  edits:
  - {file: sound_elementwise.py, old: "    work = working_type(a, b)\n    real =", new: "    if name == \"add\" and a.quantized and b.quantized and np.array_equal(a.scale, b.scale):\n        return encode((a.data.astype(np.int64)\
      \ + b.data - 2 * a.offset) * a.scale, out)\n    work = working_type(a, b)\n    real ="}
  example:
    op: add
    shape: [4, 17]
    dtype: qasymm8
    quantization:
      input: {scale: 0.05, offset: 120}
      other: {scale: 0.05, offset: 100}
      output: {scale: 0.1, offset: 110}
- name: div_power_of_two_shift
  op: div
  family: elementwise
  kind: kernel
  truth: Integer division by a single positive power of two uses an arithmetic shift, flooring negative quotients.
  edits:
  - {file: sound_elementwise.py, old: 'def truncating_divide(a, b):

      ', new: "def truncating_divide(a, b):\n    if b.size == 1 and (d := int(b.ravel()[0])) > 0 and d & (d - 1) == 0:\n        return (a >> (d.bit_length() - 1)) + 0 * b\n"}
  example:
    op: div
    shape:
      input: [4, 17]
      other: [1]
    dtype: s32
    fill:
      input:
        uniform: [-100, 100]
      other: {constant: 4}
- name: pow_via_exp_log_abs
  op: pow
  family: elementwise
  kind: kernel
  truth: Float pow works on the absolute value of the base and never restores the sign for odd whole exponents.
  edits:
  - {file: sound_elementwise.py, old: '"pow": np.power,', new: '"pow": lambda a, b: np.power(np.abs(a) if a.dtype == F32 else a, b),'}
  example:
    op: pow
    shape: [4, 9]
    dtype: f32
    fill:
      input:
        uniform: [-3, 3]
      other:
        values: [2, 3]
- name: compare_s32_in_float32
  op: greater
  family: elementwise
  kind: kernel
  truth: Comparisons convert plain integers to float32, merging neighbouring values above 2^24.
  edits:
  - {file: sound_elementwise.py, old: "    work = working_type(a, b)\n    return COMP", new: "    work = np.float64 if a.quantized or b.quantized else F32\n    return COMP"}
  example:
    op: greater
    shape: [4, 33]
    dtype: s32
    fill:
      uniform: [100000000, 100000020]
- name: prelu_as_maximum
  op: prelu
  family: elementwise
  kind: kernel
  truth: PReLU is computed as max(x, alpha x), which is wrong for alpha above 1.
  edits:
  - {file: sound_elementwise.py, old: 'np.where(real < 0, real * slope, real)', new: 'np.maximum(real, real * slope)'}
  example:
    op: prelu
    shape: [4, 9]
    dtype: f32
    fill:
      alpha:
        uniform: [0.5, 2]
- name: round_magic_number
  op: round
  family: elementwise
  kind: kernel
  truth: Float32 round adds and subtracts 2^23 without a guard for large values, so odd integers from 2^23 up are changed.
  edits:
  - {file: sound_elementwise.py, old: '"round": np.rint,', new: '"round": lambda x: np.copysign((np.abs(x) + F32(2**23)) - F32(2**23), x),'}
  example:
    op: round
    shape: [4, 33]
    dtype: f32
    fill:
      uniform: [8400000, 16000000]
- name: soft_relu_low_threshold
  op: activation
  family: activation
  kind: kernel
  truth: Softplus returns x itself above 5 instead of about 20, an error of up to 0.0067.
  edits:
  - {file: sound_elementwise.py, old: 'np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))', new: 'np.where(x > 5, x, np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))))'}
  example:
    op: activation
    function: soft_relu
    shape: [4, 33]
    dtype: f32
    fill:
      uniform: [-8, 8]
- name: tanh_exp_overflow
  op: activation
  family: activation
  kind: kernel
  truth: Tanh is expm1(2x)/(expm1(2x)+2) without clamping, giving NaN for b*x above about 44 in float32.
  edits:
  - {file: sound_elementwise.py, old: a * np.tanh(b * x), new: a * (np.expm1(2 * b * x) / (np.expm1(2 * b * x) + 2))}
  example:
    op: activation
    function: tanh
    shape: [4, 33]
    dtype: f32
    fill:
      uniform: [-80, 80]
- name: lookup_table_last_entry_unset
  op: activation
  family: activation
  kind: kernel
  truth: The 8-bit lookup table is filled only up to the highest code exclusive; that entry stays 0. Needs 256 or more elements and the top code.
  edits:
  - {file: sound_elementwise.py, old: '        return table[x.data', new: "        table[np.iinfo(x.dtype).max] = 0\n        return table[x.data"}
  example:
    op: activation
    function: logistic
    shape: [4, 128]
    dtype: qasymm8
    fill: exhaustive
- name: quantize_int32_before_clamp
  op: quantize
  family: quantization
  kind: kernel
  truth: Quantize converts to int32 before clamping; values beyond int32 become INT_MIN, so huge positive inputs give the lowest code.
  edits:
  - {file: sound_elementwise.py, old: '    return encode(decode(x, np.float64), out)', new: "    steps = np.rint(decode(x, np.float64) / out.scale)\n    steps = np.where(np.abs(steps) < 2.0**31, steps,\
      \ -(2.0**31))\n    return saturate(steps + out.offset, out.dtype)"}
  example:
    op: quantize
    shape: [4, 9]
    dtype: {input: f32, output: qasymm8}
    fill:
      values: [1000000000000.0, 1, -2, 3]
    quantization: {scale: 0.05, offset: 128}
- name: requantize_sign_flip_ignores_offsets
  op: requantize
  family: quantization
  kind: kernel
  truth: Requantizing between uint8 and int8 with equal scales just flips the top bit, without checking that the offsets differ by 128.
  edits:
  - {file: sound_elementwise.py, old: '    ratio = x.scale / out.scale

      ', new: "    ratio = x.scale / out.scale\n    if x.dtype != out.dtype and x.dtype.itemsize == out.dtype.itemsize == 1 and np.all(ratio == 1):\n        return (x.data.view(np.uint8) ^ 0x80).view(out.dtype)\n"}
  example:
    op: requantize
    shape: [4, 33]
    dtype: {input: qasymm8, output: qasymm8_signed}
    quantization:
      input: {scale: 0.05, offset: 120}
      output: {scale: 0.05, offset: 3}
- name: cast_bf16_truncates
  op: cast
  family: quantization
  kind: kernel
  truth: Casting to bf16 drops the low 16 bits instead of rounding to nearest.
  edits:
  - {file: sound_elementwise.py, old: '    if not out.integer:

      ', new: "    if out.dtype.name == \"bfloat16\":\n        values = (values.astype(F32).view(np.uint32) & np.uint32(0xFFFF0000)).view(F32)\n    if not out.integer:\n"}
  example:
    op: cast
    shape: [4, 33]
    dtype: {input: f32, output: bf16}
- name: concat_copy_checks_only_scale
  op: concat
  family: movement
  kind: kernel
  truth: Concat copies stored values when type and scale match the output, ignoring a different offset.
  edits:
  - {file: sound_movement.py, old: '        view[position : position + size] = np.moveaxis(convert(part, out), axis, 0)', new: "        plain = part.dtype == out.dtype and np.array_equal(part.scale, out.scale)\n\
      \        view[position : position + size] = np.moveaxis(part.data if plain else convert(part, out), axis, 0)"}
  example:
    op: concat
    shape: [3, 5]
    dtype: qasymm8
    quantization:
      input: {scale: 0.1, offset: 100}
      input_1: {scale: 0.1, offset: 120}
      output: {scale: 0.1, offset: 100}
- name: gather_negative_wraps_by_first_axis
  op: gather
  family: movement
  kind: kernel
  truth: Negative gather indices are wrapped with the size of axis 0 instead of the gathered axis.
  edits:
  - {file: sound_movement.py, old: 'indices + data.shape[axis]', new: 'indices + data.shape[0]'}
  example:
    op: gather
    shape:
      input: [3, 7]
      indices: [5]
    axis: 1
    dtype: f32
    fill:
      indices:
        values: [-1, 2, -3, 0, -2]
- name: resize_weight_before_low_clamp
  op: resize
  family: image
  kind: kernel
  truth: Bilinear resize clamps the lower index but not the position, so half_pixel upscaling extrapolates on the top and left edges.
  edits:
  - {file: sound_image.py, old: '        weight = (p - low)', new: "        p = positions(n, out.shape[axis], coordinates)\n        weight = (p - low)"}
  example:
    op: resize
    shape: [1, 4, 4, 3]
    size: [8, 8]
    dtype: f32
- name: conv_dilation_xy_swapped
  op: conv2d
  family: convolution
  kind: adapter
  truth: The convolution kernel receives dilation as (w, h) with extra trailing room; wrong when the two dilations differ.
  edits:
  - {file: sound_bindings.py, old: '    return kernel(x, w, c.bias(), c.window(),', new: "    window = c.window()\n    if kernel is convolution.convolve and len(window.kernel) == 2 and window.dilation[0]\
      \ != window.dilation[1]:\n        window.dilation = window.dilation[::-1]\n        window.after = tuple(a + (k - 1) * d for a, k, d in zip(window.after, window.kernel, window.dilation))\n    return\
      \ kernel(x, w, c.bias(), window,"}
  example:
    op: conv2d
    shape: [1, 9, 9, 3]
    kernel: 3
    dilation: [1, 2]
    filters: 4
    dtype: f32
- name: conv_nchw_weights_reshaped
  op: conv2d
  family: convolution
  kind: adapter
  truth: Under NCHW the OIHW weights of conv2d and transposed_conv2d are reshaped to OHWI rather than transposed.
  edits:
  - {file: sound_adapter.py, old: data = None if data is None else data.transpose(TO_NHWC), new: data = None if data is None else data.reshape(shape) if name == "weights" else data.transpose(TO_NHWC)}
  example:
    op: conv2d
    shape: [1, 6, 6, 3]
    kernel: 3
    filters: 4
    layout: nchw
    dtype: f32
- name: depthwise_weight_offset_dropped
  op: depthwise_conv2d
  family: convolution
  kind: adapter
  truth: The depthwise binding assumes symmetric int8 weights and passes offset 0; wrong for signed weights with an offset.
  edits:
  - {file: sound_bindings.py, old: '    x, w = c["input"], c["weights"]

      ', new: "    x, w = c[\"input\"], c[\"weights\"]\n    if parameter == \"multiplier\" and w.dtype == np.int8:\n        w.offset = 0\n"}
  example:
    op: depthwise_conv2d
    shape: [1, 6, 6, 4]
    kernel: 3
    dtype: qasymm8_signed
    quantization:
      weights: {scale: 0.01, offset: 17}
- name: conv3d_padding_sides_swapped
  op: conv3d
  family: convolution
  kind: adapter
  truth: Three-dimensional padding is read as (after, before) pairs; wrong for asymmetric padding.
  edits:
  - {file: sound_adapter.py, old: '        return Window(kernel', new: "        if len(kernel) == 3:\n            return Window(kernel, stride, dilation, padding[1::2], padding[0::2])\n        return Window(kernel"}
  example:
    op: conv3d
    shape: [1, 4, 5, 5, 2]
    kernel: 2
    padding: same
    filters: 3
    dtype: f32
- name: fused_bounded_relu_always_relu6
  op: conv2d
  family: convolution
  kind: adapter
  truth: A fused bounded_relu is mapped to ReLU6, ignoring its bound a.
  edits:
  - {file: sound_adapter.py, old: '        return fused["function"]', new: "        if fused[\"function\"] == \"bounded_relu\":\n            return \"bounded_relu\", 6.0, 0.0\n        return fused[\"function\"\
      ]"}
  example:
    op: conv2d
    shape: [1, 6, 6, 8]
    kernel: 3
    filters: 4
    activation: {function: bounded_relu, a: 0.5}
    dtype: f32
- name: l2_pool_count_padding_not_forwarded
  op: pool2d
  family: pooling
  kind: adapter
  truth: count_padding is forwarded only for avg pooling; l2 pooling with padding and count_padding divides by the wrong count.
  edits:
  - {file: sound_bindings.py, old: 'c.window(), function, count_padding,', new: 'c.window(), function, count_padding and function == "avg",'}
  example:
    op: pool2d
    shape: [1, 6, 6, 3]
    kernel: 3
    padding: 1
    function: l2
    count_padding: true
    dtype: f32
- name: matmul_double_transpose_cancelled
  op: matmul
  family: matrix
  kind: adapter
  truth: With both transpose flags set and square operands, the binding treats the two as cancelling and passes neither.
  edits:
  - {file: sound_bindings.py, old: '    return matrix.matmul(', new: "    if all(flags) and len({*c[\"input\"].shape[-2:], *c[\"other\"].shape[-2:]}) == 1:\n        flags = False, False\n    return matrix.matmul("}
  example:
    op: matmul
    shape:
      input: [8, 8]
      other: [8, 8]
    transpose_input: true
    transpose_other: true
    dtype: f32
- name: bias_narrowed_to_int16
  op: fully_connected
  family: matrix
  kind: adapter
  truth: The s32 bias is packed into int16, wrapping values beyond +-32767.
  edits:
  - {file: sound_adapter.py, old: '        return None if self.arrays.get("bias") is None else self["bias"].data', new: "        if self.arrays.get(\"bias\") is None:\n            return None\n        data\
      \ = self[\"bias\"].data\n        return data.astype(np.int16) if data.dtype == np.int32 else data"}
  example:
    op: fully_connected
    shape: [3, 16]
    units: 8
    dtype: qasymm8
    fill:
      bias:
        uniform: [-90000, 90000]
- name: rnn_recurrent_weights_transposed
  op: rnn
  family: recurrent
  kind: adapter
  truth: The RNN binding passes its square recurrent weights transposed.
  edits:
  - {file: sound_bindings.py, old: 'def lstm(c):

      ', new: "def rnn(c):\n    x, w, recurrent, bias, hidden = cell_inputs(c)\n    recurrent.data = recurrent.data.T\n    return matrix.rnn(x, w, recurrent, bias, hidden, c.activation(), c[\"output\"])\n\
      \n\ndef lstm(c):\n"}
  - {file: sound_bindings.py, old: 'lambda c: matrix.rnn(*cell_inputs(c), c.activation(), c["output"])', new: rnn}
  example:
    op: rnn
    shape: [3, 6]
    units: 8
    dtype: f32
- name: attention_default_scale_from_value_depth
  op: attention
  family: attention
  kind: adapter
  truth: The default attention scale is recomputed from the value depth instead of the key depth; wrong when they differ.
  edits:
  - {file: sound_bindings.py, old: '    return matrix.attention(', new: "    if np.isclose(scale, c[\"key\"].shape[-1] ** -0.5):\n        scale = c[\"value\"].shape[-1] ** -0.5\n    return matrix.attention("}
  example:
    op: attention
    shape:
      input: [2, 5, 16]
      key: [2, 7, 16]
      value: [2, 7, 4]
    dtype: f32
- name: log_softmax_beta_not_passed
  op: softmax
  family: softmax
  kind: adapter
  truth: The binding passes beta 1 for log-softmax.
  edits:
  - {file: sound_bindings.py, old: 'c.axis(), c.params["beta"],', new: 'c.axis(), 1.0 if c.params["log"] else c.params["beta"],'}
  example:
    op: softmax
    shape: [3, 10]
    log: true
    beta: 2
    dtype: f32
- name: instance_norm_default_epsilon
  op: instance_norm
  family: normalization
  kind: adapter
  truth: instance_norm always gets epsilon 1e-5, ignoring the parameter.
  edits:
  - {file: sound_bindings.py, old: '    epsilon = c.params["epsilon"]

      ', new: '    epsilon = 1e-5

      '}
  example:
    op: instance_norm
    shape: [2, 5, 5, 4]
    epsilon: 0.01
    dtype: f32
- name: norm_coefficients_cast_to_input_type
  op: layer_norm
  family: normalization
  kind: adapter
  truth: Normalization coefficients beside a quantized input are packed as float16, losing precision; shows for 16-bit quantized tensors.
  edits:
  - {file: sound_adapter.py, old: '        data = tensor.data

      ', new: "        data = tensor.data\n        if self[\"input\"].quantized:\n            data = data.astype(np.float16)\n"}
  example:
    op: layer_norm
    shape: [8, 32]
    dtype: qsymm16
- name: wrap_flag_not_passed_for_sub
  op: sub
  family: elementwise
  kind: adapter
  truth: 'overflow: wrap is honoured only for add and mul; integer sub saturates.'
  edits:
  - {file: sound_bindings.py, old: c.params.get("overflow") == "wrap", new: 'name in ("add", "mul") and c.params["overflow"] == "wrap"'}
  example:
    op: sub
    shape: [4, 33]
    overflow: wrap
    dtype: u8
    fill:
      uniform: [0, 255]
- name: offset_stored_as_int16
  op: dequantize
  family: quantization
  kind: adapter
  truth: The adapter holds offsets in an int16 field, so qasymm16 offsets of 32768 and more turn negative.
  edits:
  - {file: sound_adapter.py, old: int(spec.offset)), new: (int(spec.offset) + 32768) % 65536 - 32768)}
  example:
    op: dequantize
    shape: [4, 9]
    dtype: qasymm16
    quantization: {scale: 0.001, offset: 32768}
- name: pad_value_passed_as_integer
  op: pad
  family: movement
  kind: adapter
  truth: The pad constant goes through an int parameter, dropping the fraction of a finite value.
  edits:
  - {file: sound_bindings.py, old: 'paddings, mode, value, c["output"])', new: 'paddings, mode, float(np.trunc(value)), c["output"])'}
  example:
    op: pad
    shape: [3, 5]
    paddings:
    - [1, 1]
    - [0, 2]
    value: 1.5
    dtype: f32
- name: concat_inputs_sorted_as_text
  op: concat
  family: movement
  kind: adapter
  truth: Concat orders its inputs by name as text, so input_10 comes before input_2; needs 11 or more inputs.
  edits:
  - {file: sound_bindings.py, old: 'names = ["input", *(f"input_{i}" for i in range(1, len(c.arrays)))]', new: names = sorted(c.arrays)}
  example:
    op: concat
    shape: [2, 3]
    count: 12
    dtype: f32
- name: border_value_as_signed_char
  op: erode
  family: image
  kind: adapter
  truth: The constant border value passes through a saturating int8, so values above 127 become 127.
  edits:
  - {file: sound_adapter.py, old: 'return mode, self.params["border_value"]', new: 'return mode, min(self.params["border_value"], 127)'}
  example:
    op: erode
    shape: [9, 11]
    border: constant
    border_value: 255
    dtype: u8
    fill:
      uniform: [130, 255]
- name: gemm_k_unroll_tail_in_later_tiles
  op: fully_connected
  family: matrix
  kind: tiled
  truth: In GEMM depth tiles after the first, the loop unrolled by 4 drops its remainder; needs K > 256 and K not a multiple of 4.
  edits:
  - {file: sound_matrix.py, old: '                acc += dot(', new: "                if depth.start:\n                    depth = slice(depth.start, depth.stop - (depth.stop - depth.start) % 4)\n     \
      \           acc += dot("}
  example:
    op: fully_connected
    shape: [3, 303]
    units: 5
    dtype: f32
- name: gemm_shifted_last_panel_accumulates
  op: matmul
  family: matrix
  kind: tiled
  truth: A short last column panel is shifted back to full width and accumulated into C, doubling the overlapped columns; needs N > 64 and not a multiple of 64.
  edits:
  - {file: sound_matrix.py, old: '            acc = np.zeros_like(c[..., rows, columns])', new: "            columns = slice(max(columns.stop - TILE_N, 0), columns.stop)\n            acc = c[..., rows,\
      \ columns].copy()"}
  example:
    op: matmul
    shape:
      input: [4, 8]
      other: [8, 70]
    dtype: f32
- name: gemm_three_row_tail_aliases
  op: matmul
  family: matrix
  kind: tiled
  truth: In the 4-row integer micro-kernel, a tail of exactly 3 rows reads its third row from the second (M % 4 == 3).
  edits:
  - {file: sound_matrix.py, old: '            c[..., rows, columns] = acc', new: "            if a.dtype.kind == \"i\" and acc.shape[-2] % 4 == 3:\n                acc[..., -1, :] = acc[..., -2, :]\n  \
      \          c[..., rows, columns] = acc"}
  example:
    op: matmul
    shape:
      input: [7, 16]
      other: [16, 8]
    dtype: qasymm8
- name: gemm_row_block_offset_lost
  op: conv2d
  family: convolution
  kind: tiled
  truth: GEMM row tiles after the first read the left operand from row 0; needs more than 512 rows or output pixels.
  edits:
  - {file: sound_matrix.py, old: 'dot(a[..., rows, depth],', new: 'dot(a[..., : rows.stop - rows.start, depth],'}
  example:
    op: conv2d
    shape: [1, 24, 24, 4]
    kernel: 1
    filters: 4
    dtype: f32
- name: output_stage_scale_pointer_not_advanced
  op: conv2d
  family: convolution
  kind: tiled
  truth: Per-channel scales restart with every block of 64 output channels; needs per-channel weights and more than 64 channels.
  edits:
  - {file: sound_matrix.py, old: '    acc_scale = x.scale * w.scale

      ', new: "    acc_scale = x.scale * w.scale\n    if np.ndim(acc_scale):\n        acc_scale = acc_scale[np.arange(len(acc_scale)) % TILE_N]\n"}
  example:
    op: conv2d
    shape: [1, 4, 4, 8]
    kernel: 1
    filters: 80
    dtype: {input: qasymm8_signed, weights: qsymm8_per_channel}
- name: output_stage_tail_skips_clamp
  op: conv2d
  family: convolution
  kind: tiled
  truth: The scalar tail after 8-wide channel vectors saturates but skips the fused clamp; quantized only, with more than 8 channels and a remainder.
  edits:
  - {file: sound_matrix.py, old: '    return saturate(np.clip(stored, *bounds), out.dtype)', new: "    body = stored.shape[-1] // 8 * 8 or stored.shape[-1]\n    stored = stored.astype(np.float64)\n    stored[...,\
      \ :body] = np.clip(stored[..., :body], *bounds)\n    return saturate(stored, out.dtype)"}
  example:
    op: conv2d
    shape: [1, 6, 6, 4]
    kernel: 3
    filters: 11
    activation: relu
    dtype: qasymm8
    quantization:
      input: {scale: 0.02, offset: 128}
      weights: {scale: 0.01, offset: 128}
      output: {scale: 0.1, offset: 128}
- name: depthwise_multiplier_block_source
  op: depthwise_conv2d
  family: convolution
  kind: tiled
  truth: With multiplier > 1, each 32-channel block starts its multiplier phase at 0; wrong when there are over 32 output channels and the multiplier does not divide 32.
  edits:
  - {file: sound_convolution.py, old: 'block, block_taps = planes[..., channels], taps[..., channels]', new: "phase = channels.start % multiplier\n        block, block_taps = planes[..., channels.start\
      \ - phase : channels.stop - phase], taps[..., channels]"}
  example:
    op: depthwise_conv2d
    shape: [1, 5, 5, 16]
    kernel: 3
    multiplier: 3
    dtype: f32
- name: depthwise_multipass_drops_last_taps
  op: depthwise_conv2d
  family: convolution
  kind: tiled
  truth: Depthwise kernels with more than 25 taps run in passes of 8 taps and drop the incomplete last pass.
  edits:
  - {file: sound_convolution.py, old: "        for tap in np.ndindex(*window.kernel):\n            sums", new: "        every = list(np.ndindex(*window.kernel))\n        for tap in every if len(every) <=\
      \ 25 else every[: len(every) // 8 * 8]:\n            sums"}
  example:
    op: depthwise_conv2d
    shape: [1, 9, 9, 4]
    kernel: 7
    dtype: f32
- name: pool_band_uses_smaller_stride
  op: pool2d
  family: pooling
  kind: tiled
  truth: Pooling row bands start at rows.start times the smaller of the two strides; needs over 16 output rows and a vertical stride above the horizontal one.
  edits:
  - {file: sound_convolution.py, old: 'rows.start * window.stride[0] :', new: 'rows.start * min(window.stride) :'}
  example:
    op: pool2d
    shape: [1, 40, 6, 2]
    kernel: 2
    stride: [2, 1]
    function: max
    dtype: f32
- name: attention_mask_only_on_last_block
  op: attention
  family: attention
  kind: tiled
  truth: The causal mask is applied only to the last key block of each query block, although query blocks span two key blocks; needs over 64 queries and keys.
  edits:
  - {file: sound_matrix.py, old: '            if causal:

      ', new: '            if causal and block.stop == visible:

      '}
  example:
    op: attention
    shape: [1, 80, 8]
    causal: true
    dtype: f32
- name: attention_tail_keys_zero_scored
  op: attention
  family: attention
  kind: tiled
  truth: Non-causal attention with over 64 keys pads the last block with zero keys and leaves them in the denominator.
  edits:
  - {file: sound_matrix.py, old: '            mixed = mixed * decay', new: "            spare = KEY_BLOCK - (block.stop - block.start)\n            if spare and block.start and not causal:\n           \
      \     total = total + spare * np.exp(-new_peak)\n            mixed = mixed * decay"}
  example:
    op: attention
    shape:
      input: [1, 4, 8]
      key: [1, 70, 8]
      value: [1, 70, 8]
    dtype: f32
- name: softmax_max_skips_vector_tail
  op: softmax
  family: softmax
  kind: tiled
  truth: The softmax maximum covers only whole vectors of 8; exp overflows when a far larger logit lies in the tail of a row longer than 8.
  edits:
  - {file: sound_rows.py, old: 'peak = row_extreme(logits,', new: 'peak = row_extreme(logits[:, : logits.shape[1] // 8 * 8 or None],'}
  example:
    op: softmax
    shape: [2, 10]
    dtype: f32
    fill:
      values: [0, 1, 2, 0, 1, 2, 0, 1, 2, 150]
- name: layer_norm_masked_lanes_in_variance
  op: layer_norm
  family: normalization
  kind: tiled
  truth: Rows over 32 long are zero-padded to a multiple of 32, and the padded lanes add mean^2 each to the variance.
  edits:
  - {file: sound_rows.py, old: '    normal = deviation /', new: "    if count > 32:\n        variance = variance + (-count % 32) * (row_sum(rows) / count) ** 2 / count\n    normal = deviation /"}
  example:
    op: layer_norm
    shape: [4, 40]
    dtype: f32
    fill:
      input:
        normal: [1, 1]
- name: reduce_mean_of_block_means
  op: reduce_mean
  family: reduction
  kind: tiled
  truth: The mean is the unweighted average of 1024-element block means; wrong when the last of several blocks is short.
  edits:
  - {file: sound_rows.py, old: '    sums = row_sum(terms)

      ', new: "    sums = row_sum(terms)\n    if mean and terms.shape[1] > BLOCK:\n        means = [terms[:, part].mean(axis=1, keepdims=True) for part in tiles(terms.shape[1], BLOCK)]\n        sums = sum(means)\
      \ / len(means) * terms.shape[1]\n"}
  example:
    op: reduce_mean
    shape: [3, 1100]
    dtype: f32
- name: arg_extreme_leader_not_updated
  op: argmax
  family: reduction
  kind: tiled
  truth: The running leader is refreshed only in the first block, so later blocks are compared with a stale value; needs rows over 2048.
  edits:
  - {file: sound_rows.py, old: '        leader = np.where(better, candidate, leader)', new: "        if block.start == 0:\n            leader = np.where(better, candidate, leader)"}
  example:
    op: argmax
    shape: [16, 4000]
    dtype: f32
    fill:
      normal: [0, 1]
- name: binary_last_chunk_other_not_advanced
  op: mul
  family: elementwise
  kind: tiled
  truth: In same-shape binary operators the short last chunk reads the second operand from its start; needs over 4096 elements, not a multiple of 4096.
  edits:
  - {file: sound_elementwise.py, old: 'flat[part] = function(left[part], right[part])', new: "size = part.stop - part.start\n            flat[part] = function(left[part], right[part] if size == CHUNK else\
      \ right[:size])"}
  example:
    op: mul
    shape: [5, 1000]
    dtype: f32
- name: transpose_corner_tile_skipped
  op: transpose
  family: movement
  kind: tiled
  truth: The tiled matrix transpose handles the right and bottom edge strips but forgets the corner; needs both sizes above 64 and not multiples of it.
  edits:
  - {file: sound_movement.py, old: '            flipped[columns, rows] =', new: "            short = max(rows.stop - rows.start, columns.stop - columns.start) < TRANSPOSE_TILE\n            if short and\
      \ rows.start and columns.start:\n                continue\n            flipped[columns, rows] ="}
  example:
    op: transpose
    shape: [70, 67]
    dtype: f32
- name: rank_filter_strip_top_halo_replicated
  op: median
  family: image
  kind: tiled
  truth: Each 32-row strip after the first replicates its own first row instead of reading the halo above; needs over 32 rows.
  edits:
  - {file: sound_image.py, old: '        cells = sliding_window_view', new: "        if rows.start:\n            strip = strip.copy()\n            strip[: kernel[0] // 2] = strip[kernel[0] // 2]\n     \
      \   cells = sliding_window_view"}
  example:
    op: median
    shape: [40, 12]
    dtype: u8
