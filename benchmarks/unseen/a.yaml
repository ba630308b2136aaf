- name: conv_pads_with_stored_zero
  op: conv2d
  family: convolution
  kind: kernel
  truth: Quantized conv2d and conv3d pad with stored 0 instead of the input offset; wrong at the borders
    when there is padding and the offset is not 0.
  edits:
  - file: sound_convolution.py
    old: pad_spatial(source, window.before, window.after)
    new: pad_spatial(source, window.before, window.after, -x.offset)
  example: {op: conv2d, shape: [1, 9, 10, 8], filters: 8, kernel: 3, padding: 1, dtype: qasymm8}
- name: pointwise_path_ignores_stride
  op: conv2d
  family: convolution
  kind: kernel
  truth: The 1x1 unpadded fast path is also taken with a stride above 1, where it reads the top-left corner
    of the input densely instead of striding.
  edits:
  - file: sound_convolution.py
    old: ' and all(s == 1 for s in window.stride)'
    new: ''
  - file: sound_convolution.py
    old: '        acc = grouped_product(source,'
    new: "        source = source[(slice(None), *map(slice, out.shape[1:-1]))]\n        acc = grouped_product(source,"
  example: {op: conv2d, shape: [1, 9, 10, 8], filters: 8, kernel: 1, stride: 2, dtype: f32}
- name: grouped_conv_interleaves_input_channels
  op: conv2d
  family: convolution
  kind: kernel
  truth: Grouped convolutions give input channel c to group c % groups instead of using contiguous runs;
    wrong when groups > 1 and a group has more than one channel.
  edits:
  - file: sound_convolution.py
    old: pixels.reshape(-1, groups, depth).transpose(1, 0, 2)
    new: pixels.reshape(-1, depth, groups).transpose(2, 0, 1)
  example: {op: conv2d, shape: [1, 9, 10, 8], filters: 8, kernel: 3, groups: 2, dtype: f32}
- name: depthwise_multiplier_channel_order
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: With multiplier > 1 and several channels, output channel o reads input channel o % C instead
    of o // multiplier.
  edits:
  - file: sound_convolution.py
    old: np.repeat(planes, multiplier, axis=-1)
    new: np.tile(planes, multiplier)
  example: {op: depthwise_conv2d, shape: [1, 9, 10, 8], kernel: 3, multiplier: 2, dtype: qasymm8_signed}
- name: depthwise_drops_weight_offset
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: Quantized depthwise convolution assumes symmetric weights and does not subtract their offset.
  edits:
  - file: sound_convolution.py
    old: taps = operand(w)
    new: taps = w.data.astype(planes.dtype)
  example: {op: depthwise_conv2d, shape: [1, 9, 10, 8], kernel: 3, dtype: qasymm8}
- name: depthwise_pairs_summed_in_int16
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: For int8 input and weights, depthwise convolution adds the products of each two consecutive taps
    in int16, which wraps when both products are large and of the same sign.
  edits:
  - file: sound_convolution.py
    old: "        for tap in np.ndindex(*window.kernel):\n            sums["
    new: "        order = list(np.ndindex(*window.kernel))\n        while x.dtype == w.dtype == np.int8\
      \ and len(order) >= 2:\n            pair = [block[tap_index(t, window, out.shape[1:3])] * block_taps[t]\
      \ for t in order[:2]]\n            sums[..., channels] += (pair[0] + pair[1]).astype(np.int16)\n\
      \            order = order[2:]\n        for tap in order:\n            sums["
  example: {op: depthwise_conv2d, shape: [1, 9, 10, 8], kernel: 3, dtype: {input: qasymm8_signed, weights: qsymm8}, quantization: {input: {scale: 0.02, offset: -128}}}
- name: transposed_conv_overwrites_overlap
  op: transposed_conv2d
  family: convolution
  kind: kernel
  truth: For kernels no larger than the stride, transposed convolution stores instead of accumulating,
    forgetting that dilation can still make taps overlap.
  edits:
  - file: sound_convolution.py
    old: '        canvas[tap_index((ky, kx), window, x.shape[1:3])] += contribution'
    new: "        if all(k <= s for k, s in zip(window.kernel, window.stride, strict=True)):\n       \
      \     canvas[tap_index((ky, kx), window, x.shape[1:3])] = 0\n        canvas[tap_index((ky, kx),\
      \ window, x.shape[1:3])] += contribution"
  example: {op: transposed_conv2d, shape: [1, 5, 5, 4], filters: 4, kernel: 2, stride: 2, dilation: 2, dtype: f32}
- name: transposed_conv_flips_kernel
  op: transposed_conv2d
  family: convolution
  kind: kernel
  truth: Transposed convolution rotates the kernel by 180 degrees; wrong for any kernel larger than 1x1.
  edits:
  - file: sound_convolution.py
    old: filters[:, ky, kx]
    new: filters[:, -1 - ky, -1 - kx]
  example: {op: transposed_conv2d, shape: [1, 5, 5, 4], filters: 4, kernel: 3, stride: 2, dtype: f32}
- name: conv_accumulates_taps_in_half
  op: conv2d
  family: convolution
  kind: kernel
  truth: For f16 and bf16, conv2d and conv3d keep the running sum over taps in the output type instead
    of float32.
  edits:
  - file: sound_convolution.py
    old: acc += grouped_product(pixels, weights[:, *tap], groups)
    new: "acc += grouped_product(pixels, weights[:, *tap], groups)\n        if not x.quantized:\n    \
      \        acc = acc.astype(out.dtype).astype(acc.dtype)"
  example: {op: conv2d, shape: [1, 9, 10, 8], filters: 8, kernel: 5, padding: 2, dtype: f16}
- name: fused_relu_clamps_at_stored_zero
  op: conv2d
  family: convolution
  kind: kernel
  truth: The quantized fused relu and bounded_relu clamp below at stored 0 instead of at the output offset.
  edits:
  - file: sound_matrix.py
    old: '    return low, high'
    new: '    return (0 if function in ("relu", "bounded_relu") else low), high'
  example: {op: conv2d, shape: [1, 9, 10, 8], filters: 8, kernel: 3, activation: relu, dtype: qasymm8, quantization: {output: {scale: 0.1, offset: 100}}}
- name: per_channel_shift_from_first_channel
  op: conv2d
  family: convolution
  kind: kernel
  truth: With per-channel weights, fixed-point requantization uses each channel's mantissa but the shift
    of channel 0, so channels with another exponent are off by a power of two.
  edits:
  - file: sound_common.py
    old: '    half = np.int64(1)'
    new: "    shift = shift.flat[0]\n    half = np.int64(1)"
  example: {op: conv2d, shape: [1, 9, 10, 8], filters: 8, kernel: 3, dtype: {input: qasymm8_signed, weights: qsymm8_per_channel}}
- name: requantization_shift_truncates
  op: conv2d
  family: convolution
  kind: kernel
  truth: Fixed-point requantization of convolutions and matrix products omits the rounding term, so results
    round toward minus infinity.
  edits:
  - file: sound_common.py
    old: (acc * mantissa + half) >> shift
    new: (acc * mantissa) >> shift
  example: {op: conv2d, shape: [1, 9, 10, 8], filters: 8, kernel: 3, dtype: qasymm8}
- name: same_padding_odd_cell_first
  op: conv2d
  family: convolution
  kind: adapter
  truth: The window adapter swaps the padding before and after each axis; wrong for convolutions and pooling
    with asymmetric padding.
  edits:
  - file: sound_adapter.py
    old: padding[0::2], padding[1::2]
    new: padding[1::2], padding[0::2]
  example: {op: conv2d, shape: [1, 9, 10, 8], filters: 8, kernel: 3, stride: 2, padding: same, dtype: f32}
- name: dilation_collapsed_to_one_number
  op: conv2d
  family: convolution
  kind: adapter
  truth: The adapter passes a single dilation, the smallest, for all axes; wrong when the dilations differ
    between axes.
  edits:
  - file: sound_adapter.py
    old: '        padding = tuple('
    new: "        dilation = (min(dilation),) * len(dilation)\n        padding = tuple("
  example: {op: conv2d, shape: [1, 9, 10, 8], filters: 8, kernel: 3, dilation: [1, 2], dtype: f32}
- name: depthwise_weights_read_as_chw
  op: depthwise_conv2d
  family: convolution
  kind: adapter
  truth: The binding reinterprets depthwise weights as [C, KH, KW] under NCHW, although they stay [KH,
    KW, C].
  edits:
  - file: sound_bindings.py
    old: '    x, w = c["input"], c["weights"]

      '
    new: "    x, w = c[\"input\"], c[\"weights\"]\n    if c.transposed and w.data.ndim == 3:\n       \
      \ w.data = w.data.reshape(-1, *w.shape[:2]).transpose(1, 2, 0)\n"
  example: {op: depthwise_conv2d, shape: [1, 9, 10, 8], kernel: 3, layout: nchw, dtype: f32}
- name: integer_bias_narrowed_to_int16
  op: conv2d
  family: convolution
  kind: adapter
  truth: The adapter converts an s32 bias to int16, so biases beyond 16 bits wrap in quantized convolutions
    and dense layers.
  edits:
  - file: sound_adapter.py
    old: '        return None if self.arrays.get("bias") is None else self["bias"].data'
    new: "        bias = self.arrays.get(\"bias\")\n        return bias.astype(np.int16) if bias is not\
      \ None and bias.dtype == np.int32 else bias"
  example: {op: conv2d, shape: [1, 9, 10, 8], filters: 8, kernel: 3, dtype: qasymm8, fill: {bias: {uniform: [-90000, 90000]}}}
- name: fused_bounded_relu_always_six
  op: conv2d
  family: convolution
  kind: adapter
  truth: The adapter maps every fused bounded_relu to ReLU6, ignoring its parameter a.
  edits:
  - file: sound_adapter.py
    old: '        return fused["function"], fused["a"]'
    new: "        if fused[\"function\"] == \"bounded_relu\":\n            return \"bounded_relu\", 6.0,\
      \ 0.0\n        return fused[\"function\"], fused[\"a\"]"
  example: {op: conv2d, shape: [1, 9, 10, 8], filters: 8, kernel: 3, activation: {function: bounded_relu, a: 1}, dtype: f32}
- name: depthwise_tail_block_uses_first_weights
  op: depthwise_conv2d
  family: convolution
  kind: tiled
  truth: In depthwise convolution, a short last block of 32 channels reads the weights of the first channels;
    wrong when there are more than 32 output channels and not a multiple of 32.
  edits:
  - file: sound_convolution.py
    old: 'taps[..., channels]

      '
    new: "taps[..., channels]\n        if block.shape[-1] < CHANNEL_BLOCK:\n            block_taps = taps[...,\
      \ : block.shape[-1]]\n"
  example: {op: depthwise_conv2d, shape: [1, 6, 6, 40], kernel: 3, dtype: f32}
- name: gemm_row_tail_skipped
  op: conv2d
  family: convolution
  kind: tiled
  truth: With more than 512 rows (output pixels, for a convolution), the GEMM skips the last partial tile
    of rows, whose sums stay 0.
  edits:
  - file: sound_matrix.py
    old: tiles(m, TILE_M)
    new: tiles(m if m < TILE_M else m - m % TILE_M, TILE_M)
  example: {op: conv2d, shape: [1, 28, 28, 4], filters: 4, kernel: 3, dtype: qasymm8}
- name: conv3d_back_padding_repeats_slice
  op: conv3d
  family: convolution
  kind: kernel
  truth: Conv3d fills its back depth padding by repeating the last slice instead of with zeros.
  edits:
  - file: sound_convolution.py
    old: '    acc = np.zeros(out.shape, source.dtype)'
    new: "    if padded.ndim == 5 and window.after[0]:\n        padded[:, -window.after[0] :] = padded[:,\
      \ -window.after[0] - 1, None]\n    acc = np.zeros(out.shape, source.dtype)"
  example: {op: conv3d, shape: [1, 4, 5, 5, 3], filters: 4, kernel: 3, padding: 1, dtype: f32}
- name: max_pool_starts_from_zero
  op: pool2d
  family: pooling
  kind: kernel
  truth: Windowed max pooling starts from real 0, so windows whose values are all negative give 0.
  edits:
  - file: sound_convolution.py
    old: np.full(out.shape, neutral, real.dtype)
    new: np.zeros(out.shape, real.dtype)
  example: {op: pool2d, shape: [1, 8, 8, 4], function: max, kernel: 2, stride: 2, dtype: f32, fill: {uniform: [-3, 1]}}
- name: avg_pool_counts_ceil_cells
  op: pool2d
  family: pooling
  kind: kernel
  truth: With count_padding, the divisor is always the whole kernel, including the cells that ceil_mode
    adds.
  edits:
  - file: sound_convolution.py
    old: (-before, size + after) if
    new: (-before, np.inf) if
  example: {op: pool2d, shape: [1, 8, 8, 4], function: avg, kernel: 3, stride: 2, padding: 1, count_padding: true, ceil_mode: true, dtype: f32}
- name: global_pool_assumes_square
  op: pool2d
  family: pooling
  kind: kernel
  truth: The divisor of unpadded global avg and l2 pooling is height squared; wrong for planes that are
    not square.
  edits:
  - file: sound_convolution.py
    old: '        pooled = pooled / np.outer'
    new: "        if window.kernel == x.shape[1:3] and not any(window.before + window.after):\n      \
      \      across = down\n        pooled = pooled / np.outer"
  example: {op: pool2d, shape: [1, 5, 7, 4], function: avg, kernel: [5, 7], dtype: qasymm8}
- name: pool_count_padding_not_passed
  op: pool2d
  family: pooling
  kind: adapter
  truth: The binding reads count_padding under a wrong key and so always passes false; wrong for padded
    avg and l2 pooling with count_padding.
  edits:
  - file: sound_bindings.py
    old: c.params["count_padding"]
    new: c.params.get("count_include_pad", False)
  example: {op: pool2d, shape: [1, 8, 8, 4], function: avg, kernel: 3, padding: 1, count_padding: true, dtype: f32}
- name: pool_band_start_ignores_stride
  op: pool2d
  family: pooling
  kind: tiled
  truth: Each band of 16 output rows starts at input row rows.start rather than rows.start x stride; wrong
    with a vertical stride above 1 and more than 16 output rows.
  edits:
  - file: sound_convolution.py
    old: 'rows.start * window.stride[0] :'
    new: 'rows.start :'
  example: {op: pool2d, shape: [1, 40, 8, 3], function: max, kernel: 2, stride: 2, dtype: qasymm8}
- name: fc_offset_correction_uses_raw_weights
  op: fully_connected
  family: matrix
  kind: kernel
  truth: The input-offset correction sums the stored weights rather than the centered ones, dropping the
    K x z_input x z_weights term; wrong when both offsets are not 0.
  edits:
  - file: sound_matrix.py
    old: x.offset * weights.sum(axis=1)
    new: x.offset * w.data.astype(np.int64).sum(axis=1)
  example: {op: fully_connected, shape: [4, 24], units: 8, dtype: qasymm8}
- name: output_stage_wraps_without_activation
  op: fully_connected
  family: matrix
  kind: kernel
  truth: Without a fused activation, quantized convolutions and matrix products narrow the result without
    saturating, so out-of-range results wrap.
  edits:
  - file: sound_matrix.py
    old: '    return saturate(np.clip(stored'
    new: "    if activation is None:\n        return stored.astype(out.dtype)\n    return saturate(np.clip(stored"
  example: {op: fully_connected, shape: [4, 24], units: 8, dtype: qasymm8_signed, quantization: {output: {scale: 0.02, offset: 0}, input: {scale: 0.01}, weights: {scale: 0.01}}}
- name: multiplier_above_one_not_shifted_left
  op: fully_connected
  family: matrix
  kind: kernel
  truth: The fixed-point multiplier assumes a real multiplier below 1 and clamps its exponent to 0; wrong
    when input scale x weight scale / output scale is 1 or more.
  edits:
  - file: sound_common.py
    old: 31 - exponent.astype(np.int64)
    new: 31 - np.minimum(exponent, 0).astype(np.int64)
  example: {op: fully_connected, shape: [4, 8], units: 8, dtype: qasymm8_signed, quantization: {input: {scale: 0.5}, weights: {scale: 0.5}, output: {scale: 0.1}}, fill: {uniform: [-3, 3]}}
- name: sixteen_bit_accumulator_is_int32
  op: fully_connected
  family: matrix
  kind: kernel
  truth: The output stage narrows integer accumulators to int32, which wraps for 16-bit inputs with long
    or same-signed sums.
  edits:
  - file: sound_matrix.py
    old: '    acc_scale = x.scale'
    new: "    acc = acc.astype(np.int32).astype(np.int64)\n    acc_scale = x.scale"
  example: {op: fully_connected, shape: [2, 2048], units: 8, dtype: qsymm16, fill: {input: {uniform: [10000, 32767]}, weights: {uniform: [40, 127]}}}
- name: matmul_broadcast_batch_by_modulo
  op: matmul
  family: matrix
  kind: kernel
  truth: Matmul picks the batch of `other` as the flat batch index modulo its batch count; wrong when
    `other` broadcasts along an inner batch axis but not an outer one.
  edits:
  - file: sound_matrix.py
    old: '    return output_stage(gemm(left, right)'
    new: "    right = np.resize(right, (*out.shape[:-2], *right.shape[-2:]))\n    return output_stage(gemm(left,\
      \ right)"
  example: {op: matmul, shape: {input: [2, 3, 4, 8], other: [2, 1, 8, 5]}, dtype: f32}
- name: matmul_transposed_input_reshaped
  op: matmul
  family: matrix
  kind: kernel
  truth: With transpose_input, matmul swaps the dimensions of the input but not its strides, reading it
    as if reshaped.
  edits:
  - file: sound_matrix.py
    old: left = left.swapaxes(-1, -2)
    new: left = left.reshape(left.swapaxes(-1, -2).shape)
  example: {op: matmul, shape: {input: [8, 5], other: [8, 6]}, transpose_input: true, dtype: f32}
- name: matmul_other_takes_input_offset
  op: matmul
  family: matrix
  kind: adapter
  truth: The binding passes the input's offset for both operands of a quantized matmul; wrong when the
    offsets differ.
  edits:
  - file: sound_bindings.py
    old: '    return matrix.matmul(c["input"], c["other"],'
    new: "    other = c[\"other\"]\n    other.offset = c[\"input\"].offset\n    return matrix.matmul(c[\"\
      input\"], other,"
  example: {op: matmul, shape: {input: [5, 16], other: [16, 6]}, dtype: qasymm8}
- name: gemm_depth_tiles_overwrite
  op: matmul
  family: matrix
  kind: tiled
  truth: Each K tile of 256 overwrites the accumulator instead of adding to it; wrong when K > 256.
  edits:
  - file: sound_matrix.py
    old: acc += dot(
    new: acc = dot(
  example: {op: matmul, shape: {input: [4, 300], other: [300, 5]}, dtype: f32}
- name: gemm_depth_remainder_dropped
  op: matmul
  family: matrix
  kind: tiled
  truth: The integer GEMM unrolls K by 4 and has no remainder loop, so the last K % 4 products are dropped
    when K > 4.
  edits:
  - file: sound_matrix.py
    old: tiles(k, TILE_K)
    new: tiles(k - k % 4 if a.dtype.kind == "i" and k > 4 else k, TILE_K)
  example: {op: matmul, shape: {input: [4, 19], other: [19, 5]}, dtype: qasymm8_signed}
- name: gemm_column_tail_added_twice
  op: fully_connected
  family: matrix
  kind: tiled
  truth: The last partial tile of 64 columns is moved back to overlap the previous tile but accumulates
    into the result, so overlapped columns are doubled; wrong when N > 64 and N % 64 != 0.
  edits:
  - file: sound_matrix.py
    old: '            acc = np.zeros_like(c[..., rows, columns])'
    new: "            columns = slice(max(columns.stop - TILE_N, 0), columns.stop)\n            acc =\
      \ c[..., rows, columns].copy()"
  example: {op: fully_connected, shape: [3, 16], units: 100, dtype: f32}
- name: lstm_gate_order_ifog
  op: lstm
  family: recurrent
  kind: adapter
  truth: The LSTM unpacks its gates as i, f, o, g instead of i, f, g, o.
  edits:
  - file: sound_matrix.py
    old: 'i, f, g, o = '
    new: 'i, f, o, g = '
  example: {op: lstm, shape: [2, 8], units: 6, dtype: f32}
- name: lstm_cell_read_at_output_scale
  op: lstm
  family: recurrent
  kind: kernel
  truth: The quantized LSTM decodes the incoming cell state with the cell output's scale; wrong when the
    two scales differ.
  edits:
  - file: sound_matrix.py
    old: logistic(f) * decode(cell)
    new: logistic(f) * (cell.data * cell_out.scale if cell.quantized else decode(cell))
  example: {op: lstm, shape: [2, 8], units: 6, dtype: qasymm8}
- name: rnn_recurrent_weights_transposed
  op: rnn
  family: recurrent
  kind: kernel
  truth: The RNN multiplies the hidden state by the recurrent weights without transposing them.
  edits:
  - file: sound_matrix.py
    old: state = project(x, w, bias) + project(hidden, recurrent)
    new: state = project(x, w, bias) + gemm(operand(hidden), operand(recurrent))
  example: {op: rnn, shape: [3, 8], units: 6, dtype: f32}
- name: causal_mask_aligned_to_last_key
  op: attention
  family: attention
  kind: kernel
  truth: With more keys than queries, the causal mask is aligned to the bottom right, so query i sees
    keys up to i + S - L.
  edits:
  - file: sound_matrix.py
    old: key_index <= query_index,
    new: key_index <= query_index + max(keys - length, 0),
  - file: sound_matrix.py
    old: min(keys, rows.stop) if causal
    new: min(keys, rows.stop + max(keys - length, 0)) if causal
  example: {op: attention, shape: {input: [2, 4, 8], key: [2, 9, 8], value: [2, 9, 8]}, causal: true, dtype: f32}
- name: attention_scale_parameter_ignored
  op: attention
  family: attention
  kind: adapter
  truth: The binding always passes 1 / sqrt(depth), ignoring a given scale.
  edits:
  - file: sound_bindings.py
    old: scale, causal = c.params["scale"],
    new: scale, causal = c["input"].shape[-1] ** -0.5,
  example: {op: attention, shape: [2, 6, 8], scale: 0.1, dtype: f32}
- name: online_softmax_total_not_rescaled
  op: attention
  family: attention
  kind: tiled
  truth: The running denominator is not rescaled when a later block of 64 keys raises the maximum; wrong
    with more than 64 keys.
  edits:
  - file: sound_matrix.py
    old: 'total * decay + '
    new: 'total + '
  example: {op: attention, shape: [1, 100, 8], dtype: f32}
- name: causal_mask_uses_local_query_index
  op: attention
  family: attention
  kind: tiled
  truth: The causal mask numbers queries from 0 within each block of 128; wrong for causal attention with
    more than 128 queries.
  edits:
  - file: sound_matrix.py
    old: np.arange(rows.start, rows.stop)
    new: np.arange(rows.stop - rows.start)
  example: {op: attention, shape: [1, 150, 8], causal: true, dtype: f32}
- name: attention_tail_keys_not_masked
  op: attention
  family: attention
  kind: tiled
  truth: Without causal, the keys that pad the last block of 64 are loaded as zeros and not masked, so
    each adds a score of 0 to the denominator.
  edits:
  - file: sound_matrix.py
    old: '    result = np.zeros(out.shape, F32)'
    new: "    if not causal:\n        k, v = (np.pad(t, [(0, 0)] * (t.ndim - 2) + [(0, -keys % KEY_BLOCK),\
      \ (0, 0)]) for t in (k, v))\n        keys = k.shape[-2]\n    result = np.zeros(out.shape, F32)"
  example: {op: attention, shape: [1, 70, 8], dtype: f16}
- name: softmax_without_max_subtraction
  op: softmax
  family: softmax
  kind: kernel
  truth: Float softmax does not subtract the row maximum, so it overflows or underflows for large logits.
  edits:
  - file: sound_rows.py
    old: (logits - peak) * beta
    new: (logits - peak if x.quantized else logits) * beta
  example: {op: softmax, shape: [4, 20], dtype: f32, fill: {uniform: [80, 120]}}
- name: log_softmax_drops_beta
  op: softmax
  family: softmax
  kind: kernel
  truth: Log-softmax applies beta in the sum but not in the leading term; wrong when beta is not 1.
  edits:
  - file: sound_rows.py
    old: shares = shifted - np.log
    new: shares = logits - peak - np.log
  example: {op: softmax, shape: [4, 20], log: true, beta: 2, dtype: f32}
- name: softmax_axis_always_last
  op: softmax
  family: softmax
  kind: adapter
  truth: The softmax binding ignores axis and always passes the last one.
  edits:
  - file: sound_bindings.py
    old: rows.softmax(c["input"], c.axis(),
    new: rows.softmax(c["input"], len(c["input"].shape) - 1,
  example: {op: softmax, shape: [4, 6, 10], axis: 1, dtype: f32}
- name: softmax_sum_covers_first_block
  op: softmax
  family: softmax
  kind: tiled
  truth: The softmax denominator sums only the first block of 1024 values; wrong for longer rows.
  edits:
  - file: sound_rows.py
    old: row_sum(powers)
    new: row_sum(powers[:, :BLOCK])
  example: {op: softmax, shape: [2, 1500], dtype: f32}
- name: layer_norm_unbiased_variance
  op: layer_norm
  family: normalization
  kind: kernel
  truth: Layer and instance normalization divide the variance by count - 1.
  edits:
  - file: sound_rows.py
    old: row_sum(deviation * deviation) / count
    new: row_sum(deviation * deviation) / max(count - 1, 1)
  example: {op: layer_norm, shape: [4, 32], dtype: f32}
- name: batch_norm_epsilon_outside_root
  op: batch_norm
  family: normalization
  kind: kernel
  truth: Batch normalization adds epsilon after the square root; visible with a small variance or a large
    epsilon.
  edits:
  - file: sound_rows.py
    old: np.sqrt(decode(variance) + F32(epsilon))
    new: (np.sqrt(decode(variance)) + F32(epsilon))
  example: {op: batch_norm, shape: [2, 4, 4, 8], epsilon: 0.01, dtype: f32}
- name: rms_norm_squares_in_half
  op: rms_norm
  family: normalization
  kind: kernel
  truth: For f16, rms_norm squares in f16, which overflows for magnitudes of 256 or more and underflows
    for tiny ones.
  edits:
  - file: sound_rows.py
    old: row_sum(values * values)
    new: row_sum((values * values).astype(np.float16 if x.dtype == np.float16 else F32).astype(F32))
  example: {op: rms_norm, shape: [4, 32], dtype: f16, fill: {input: {uniform: [-500, 500]}}}
- name: l2_norm_epsilon_bounds_the_norm
  op: l2_norm
  family: normalization
  kind: kernel
  truth: l2_norm takes max(norm, epsilon) instead of the root of max(sum of squares, epsilon); wrong when
    the sum of squares is below epsilon.
  edits:
  - file: sound_rows.py
    old: np.sqrt(np.maximum(row_sum(vectors * vectors), epsilon))
    new: np.maximum(np.sqrt(row_sum(vectors * vectors)), epsilon)
  example: {op: l2_norm, shape: [4, 8], epsilon: 0.01, dtype: f32, fill: {uniform: [-0.02, 0.02]}}
- name: instance_norm_statistics_over_batch
  op: instance_norm
  family: normalization
  kind: adapter
  truth: The instance_norm binding includes the batch axis among those reduced; wrong for batches above
    1.
  edits:
  - file: sound_bindings.py
    old: tuple(range(1, len(c["input"].shape) - 1))
    new: tuple(range(len(c["input"].shape) - 1))
  example: {op: instance_norm, shape: [2, 5, 5, 4], dtype: f32}
- name: layer_norm_epsilon_hardcoded
  op: layer_norm
  family: normalization
  kind: adapter
  truth: The layer_norm binding passes 1e-5 instead of the given epsilon.
  edits:
  - file: sound_bindings.py
    old: gamma, beta, c.params["epsilon"]
    new: gamma, beta, 1e-5
  example: {op: layer_norm, shape: [4, 32], epsilon: 0.01, dtype: f32}
- name: layer_norm_padding_lanes_in_variance
  op: layer_norm
  family: normalization
  kind: tiled
  truth: Rows are padded to a multiple of 8 lanes, and the padding lanes each add mean squared to the
    variance sum of layer and instance normalization; wrong when the count is not a multiple of 8 and
    the mean is not 0.
  edits:
  - file: sound_rows.py
    old: '    normal = deviation /'
    new: "    variance = variance + (-count % 8) * (row_sum(rows) / count) ** 2 / count\n    normal =\
      \ deviation /"
  example: {op: layer_norm, shape: [4, 13], dtype: f32, fill: {input: {normal: [2, 1]}}}
- name: quantized_sum_subtracts_offset_once
  op: reduce_sum
  family: reduction
  kind: kernel
  truth: Quantized reduce_sum subtracts the input offset once instead of once for each term.
  edits:
  - file: sound_rows.py
    old: '        sums = sums * x.scale'
    new: '        sums = (sums if mean else sums + (terms.shape[1] - 1) * x.offset) * x.scale'
  example: {op: reduce_sum, shape: [4, 10], dtype: qasymm8}
- name: quantized_mean_integer_division
  op: reduce_mean
  family: reduction
  kind: kernel
  truth: Quantized reduce_mean divides the integer sum by the count with truncation before rescaling.
  edits:
  - file: sound_rows.py
    old: "    if x.quantized:\n        sums"
    new: "    if x.quantized:\n        if mean:\n            sums = np.trunc(sums / terms.shape[1]) *\
      \ terms.shape[1]\n        sums"
  example: {op: reduce_mean, shape: [2, 7, 7, 16], axes: [1, 2], dtype: qasymm8}
- name: reduce_max_starts_from_smallest_positive
  op: reduce_max
  family: reduction
  kind: kernel
  truth: Float reduce_max starts from FLT_MIN, the smallest positive number, so a row that is all negative
    gives about 0.
  edits:
  - file: sound_rows.py
    old: '    return convert(replace('
    new: "    if pick is np.maximum and not (x.quantized or x.integer):\n        extreme = np.maximum(extreme,\
      \ np.finfo(F32).tiny)\n    return convert(replace("
  example: {op: reduce_max, shape: [16, 3], dtype: f32}
- name: argmax_later_block_wins_ties
  op: argmax
  family: reduction
  kind: tiled
  truth: Blocks of 1024 are merged with >= (<= for argmin), so a tie in a later block replaces the first
    index.
  edits:
  - file: sound_rows.py
    old: (np.argmax, np.greater) if largest else (np.argmin, np.less)
    new: (np.argmax, np.greater_equal) if largest else (np.argmin, np.less_equal)
  example: {op: argmax, shape: [4, 3000], dtype: qasymm8, fill: {uniform: [0, 255]}}
- name: mean_of_block_means
  op: reduce_mean
  family: reduction
  kind: tiled
  truth: Float reduce_mean averages the means of blocks of 1024 without weighting the short last block;
    wrong when the count is above 1024 and not a multiple of it.
  edits:
  - file: sound_rows.py
    old: "    if x.integer:\n        return saturate(sums"
    new: "    if mean and not x.quantized:\n        means = [terms[:, block].mean(axis=1) for block in\
      \ tiles(terms.shape[1], BLOCK)]\n        return encode(np.mean(means, axis=0), out)\n    if x.integer:\n\
      \        return saturate(sums"
  example: {op: reduce_mean, shape: [3, 1100], dtype: f32}
- name: extreme_pair_loop_drops_last
  op: reduce_min
  family: reduction
  kind: tiled
  truth: In reduce_max and reduce_min, the last element of the final block is not read when the row length
    is even, as the loop takes pairs after the first element.
  edits:
  - file: sound_rows.py
    old: row_extreme(to_rows(ordered(x), axes), pick)
    new: "to_rows(ordered(x), axes)\n    extreme = row_extreme(extreme[:, : 1 + (extreme.shape[1] - 1)\
      \ // 2 * 2], pick)"
  example: {op: reduce_min, shape: [32, 6], dtype: s32}
- name: gelu_tanh_approximation
  op: activation
  family: activation
  kind: kernel
  truth: GELU uses the tanh approximation instead of the error function, an error of up to about 5e-4.
  edits:
  - file: sound_elementwise.py
    old: 'lambda x, a, b: gelu(x)'
    new: 'lambda x, a, b: 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x**3)))'
  example: {op: activation, function: gelu, shape: [500], dtype: f32}
- name: leaky_relu_as_maximum
  op: activation
  family: activation
  kind: kernel
  truth: leaky_relu is computed as max(x, a x), which is wrong for slopes above 1.
  edits:
  - file: sound_elementwise.py
    old: np.where(x < 0, a * x, x)
    new: np.maximum(x, a * x)
  example: {op: activation, function: leaky_relu, a: 2, shape: [100], dtype: f32}
- name: soft_relu_overflows
  op: activation
  family: activation
  kind: kernel
  truth: soft_relu is computed as log1p(exp(x)), which is infinite in float32 for x above about 88.
  edits:
  - file: sound_elementwise.py
    old: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))
    new: np.log1p(np.exp(x))
  example: {op: activation, function: soft_relu, shape: [100], dtype: f32, fill: {uniform: [-120, 120]}}
- name: lookup_table_built_for_unsigned_codes
  op: activation
  family: activation
  kind: kernel
  truth: The lookup table for 8-bit tensors of 256 or more elements is built for codes 0 to 255, so negative
    int8 codes read the entry of code + 256.
  edits:
  - file: sound_elementwise.py
    old: np.arange(256, dtype=np.uint8).view(x.dtype)
    new: np.arange(256, dtype=np.uint8)
  example: {op: activation, function: tanh, shape: [512], dtype: qasymm8_signed}
- name: tanh_parameters_swapped
  op: activation
  family: activation
  kind: adapter
  truth: The activation binding swaps a and b for tanh, computing b tanh(a x).
  edits:
  - file: sound_bindings.py
    old: '    return elementwise.unary(lambda'
    new: "    if function[0] == \"tanh\":\n        function = \"tanh\", c.params[\"b\"], c.params[\"a\"\
      ]\n    return elementwise.unary(lambda"
  example: {op: activation, function: tanh, a: 1.7, b: 0.67, shape: [100], dtype: f32}
- name: unary_vector_tail_unwritten
  op: activation
  family: activation
  kind: tiled
  truth: The streamed unary loop handles only whole vectors of 16 once the tensor has at least 16 elements,
    leaving the remainder 0.
  edits:
  - file: sound_elementwise.py
    old: tiles(source.size, CHUNK)
    new: tiles(source.size // 16 * 16 or source.size, CHUNK)
  example: {op: activation, function: logistic, shape: [3, 23], dtype: f16}
- name: scalar_first_operand_swapped
  op: sub
  family: elementwise
  kind: kernel
  truth: When the first operand has one element and the shapes differ, the scalar fast path swaps the
    operands, which is wrong for sub, div and pow.
  edits:
  - file: sound_elementwise.py
    old: '    if b.size == 1:'
    new: "    if a.size == 1:\n        a, b = b, a\n    if b.size == 1:"
  example: {op: sub, shape: {input: [1], other: [4, 9]}, dtype: f32}
- name: integer_div_floors
  op: div
  family: elementwise
  kind: kernel
  truth: Plain integer division rounds toward minus infinity instead of toward zero; wrong for inexact
    negative quotients.
  edits:
  - file: sound_elementwise.py
    old: np.where((a < 0) != (b < 0), -quotient, quotient)
    new: np.where(b == 0, quotient, a // b)
  example: {op: div, shape: [100], dtype: s32}
- name: compare_stored_when_scales_match
  op: greater
  family: elementwise
  kind: kernel
  truth: Quantized comparisons compare stored values when the scales match, without checking the offsets.
  edits:
  - file: sound_elementwise.py
    old: 'def compare(name, a, b):

      '
    new: "def compare(name, a, b):\n    if a.quantized and b.quantized and a.scale == b.scale:\n     \
      \   return COMPARISONS[name](a.data, b.data)\n"
  example: {op: greater, shape: [200], dtype: qasymm8, quantization: {input: {scale: 0.1, offset: 100}, other: {scale: 0.1, offset: 130}}}
- name: round_ties_away_from_zero
  op: round
  family: elementwise
  kind: kernel
  truth: round sends ties away from zero instead of to even.
  edits:
  - file: sound_elementwise.py
    old: '"round": np.rint'
    new: '"round": lambda x: np.trunc(x.astype(np.float64) + np.copysign(0.5, x))'
  example: {op: round, shape: [8], dtype: f32, fill: {values: [0.5, 1.5, 2.5, -0.5, -2.5, 3.2, 4.5, -7.7]}}
- name: integer_add_through_float32
  op: add
  family: elementwise
  kind: kernel
  truth: Saturating integer add and sub pass through float32, losing the low bits of 32-bit values above
    2^24.
  edits:
  - file: sound_elementwise.py
    old: '    wide = broadcast_apply('
    new: "    if name in (\"add\", \"sub\") and not wrap:\n        left, right = left.astype(F32), right.astype(F32)\n\
      \    wide = broadcast_apply("
  example: {op: add, shape: [100], dtype: s32, fill: {uniform: [-1000000000, 1000000000]}}
- name: select_other_not_requantized
  op: select
  family: elementwise
  kind: kernel
  truth: select copies the stored values of `other` without converting them to the output's quantization.
  edits:
  - file: sound_elementwise.py
    old: convert(b, out))
    new: b.data.astype(out.dtype))
  example: {op: select, shape: [100], dtype: qasymm8, quantization: {input: {scale: 0.1, offset: 100}, other: {scale: 0.05, offset: 120}, output: {scale: 0.1, offset: 100}}}
- name: overflow_policy_not_passed_to_mul
  op: mul
  family: elementwise
  kind: adapter
  truth: The binding passes the wrap policy only for add and sub, so integer mul saturates when it should
    wrap.
  edits:
  - file: sound_bindings.py
    old: wrap = c.params.get("overflow") == "wrap"
    new: wrap = name in ("add", "sub") and c.params["overflow"] == "wrap"
  example: {op: mul, shape: [100], overflow: wrap, dtype: s16, fill: {uniform: [-1000, 1000]}}
- name: binary_second_pointer_not_advanced
  op: add
  family: elementwise
  kind: tiled
  truth: In the same-shape path, the second operand restarts at element 0 for each chunk of 4096; wrong
    for larger tensors.
  edits:
  - file: sound_elementwise.py
    old: right[part])
    new: 'right[: part.stop - part.start])'
  example: {op: add, shape: [50, 100], dtype: qasymm8}
- name: requantize_difference_in_int16
  op: requantize
  family: quantization
  kind: kernel
  truth: requantize holds stored - offset in int16, which wraps for qasymm16 values more than 32767 from
    the offset.
  edits:
  - file: sound_elementwise.py
    old: (x.data.astype(np.int32) - x.offset) * ratio
    new: (x.data.astype(np.int32) - x.offset).astype(np.int16) * ratio
  example: {op: requantize, shape: [200], dtype: {input: qasymm16, output: qasymm8}, quantization: {input: {scale: 0.001, offset: 0}, output: {scale: 0.26, offset: 0}}}
- name: quantize_rounds_by_adding_half
  op: quantize
  family: quantization
  kind: kernel
  truth: quantize rounds by adding 0.5 and truncating toward zero before adding the offset, so negative
    values come out one step high.
  edits:
  - file: sound_elementwise.py
    old: '    return encode(decode(x, np.float64), out)'
    new: '    return saturate(np.trunc(decode(x, np.float64) / out.scale + 0.5) + out.offset, out.dtype)'
  example: {op: quantize, shape: [200], dtype: {input: f32, output: qasymm8_signed}}
- name: dequantize_takes_first_scale
  op: dequantize
  family: quantization
  kind: adapter
  truth: The dequantize binding passes only the first scale of a per-channel input.
  edits:
  - file: sound_bindings.py
    old: 'lambda c: elementwise.dequantize(c["input"], c["output"])'
    new: "lambda c: elementwise.dequantize(\n        replace(c[\"input\"], scale=c[\"input\"].scale.ravel()[:1]),\
      \ c[\"output\"]\n    )"
  - file: sound_bindings.py
    old: from functools
    new: 'from dataclasses import replace

      from functools'
  example: {op: dequantize, shape: [6, 8], dtype: qsymm8_per_channel}
- name: cast_clamps_in_float32
  op: cast
  family: quantization
  kind: kernel
  truth: A saturating cast from floats clamps in float32, where the upper limit of a 32-bit integer rounds
    up, so large positive values wrap.
  edits:
  - file: sound_elementwise.py
    old: '    return saturate(whole, out.dtype)'
    new: "    if not x.integer:\n        limits = np.iinfo(out.dtype)\n        return np.clip(whole, F32(limits.min),\
      \ F32(limits.max)).astype(np.int64).astype(out.dtype)\n    return saturate(whole, out.dtype)"
  example: {op: cast, shape: [50], dtype: {input: f32, output: s32}, fill: {uniform: [-4000000000, 4000000000]}}
- name: copy_path_ignores_offsets
  op: concat
  family: movement
  kind: kernel
  truth: The test for a plain copy compares types and scales but not offsets, so tensors that differ only
    in offset are not requantized.
  edits:
  - file: sound_common.py
    old: ' and a.offset == b.offset'
    new: ''
  example: {op: concat, shape: [4, 9], dtype: qasymm8, quantization: {input: {scale: 0.1, offset: 100}, input_1: {scale: 0.1, offset: 120}, output: {scale: 0.1, offset: 100}}}
- name: concat_position_not_accumulated
  op: concat
  family: movement
  kind: kernel
  truth: concat sets the write position to the last input's size instead of adding it; wrong with three
    or more inputs.
  edits:
  - file: sound_movement.py
    old: position += size
    new: position = size
  example: {op: concat, shape: [4, 9], count: 3, dtype: f32}
- name: gather_negative_index_clamped
  op: gather
  family: movement
  kind: kernel
  truth: gather clamps a negative index to 0 instead of counting from the end.
  edits:
  - file: sound_movement.py
    old: '    indices = np.where(indices < 0, indices + data.shape[axis], indices)

      '
    new: ''
  example: {op: gather, shape: [6, 5], dtype: f32, fill: {indices: {uniform: [-6, -1]}}}
- name: split_start_assumes_equal_parts
  op: split
  family: movement
  kind: kernel
  truth: split starts part i at i times that part's own size (indices clipped to the axis); wrong for
    unequal sizes.
  edits:
  - file: sound_movement.py
    old: "        pieces.append(np.take(convert(x, out), np.arange(start, start + size), axis))\n    \
      \    start += size"
    new: "        start = len(pieces) * size\n        pieces.append(np.take(convert(x, out), np.arange(start,\
      \ start + size), axis, mode=\"clip\"))"
  example: {op: split, shape: [4, 9], sizes: [6, 3], dtype: f32}
- name: reflect_padding_mapped_to_symmetric
  op: pad
  family: movement
  kind: adapter
  truth: The pad binding maps both mirror modes to symmetric, so reflect repeats the edge.
  edits:
  - file: sound_bindings.py
    old: '    return movement.pad('
    new: "    mode = \"constant\" if mode == \"constant\" else \"symmetric\"\n    return movement.pad("
  example: {op: pad, shape: [5, 6], paddings: [[1, 2], [2, 1]], mode: reflect, dtype: f32}
- name: space_to_batch_pads_with_stored_zero
  op: space_to_batch
  family: movement
  kind: adapter
  truth: The space_to_batch binding passes 0 instead of the offset as the padding value.
  edits:
  - file: sound_bindings.py
    old: zero = c["output"].offset
    new: zero = 0
  example: {op: space_to_batch, shape: [1, 5, 5, 3], block: 2, padding: same, dtype: qasymm8}
- name: transpose_corner_tile_skipped
  op: transpose
  family: movement
  kind: tiled
  truth: The tiled matrix transpose handles the right and bottom edges but not the corner tile, which
    stays 0 when both sides exceed 64 and neither is a multiple of 64.
  edits:
  - file: sound_movement.py
    old: '            flipped[columns, rows] ='
    new: "            if rows.start and columns.start and max(data[rows, columns].shape) < TRANSPOSE_TILE:\n\
      \                continue\n            flipped[columns, rows] ="
  example: {op: transpose, shape: [70, 75], dtype: f32}
- name: bilinear_extrapolates_at_top_left
  op: resize
  family: resize
  kind: kernel
  truth: Bilinear resize clamps the lower index but not the position, so half_pixel upscaling extrapolates
    at the top and left edges.
  edits:
  - file: sound_image.py
    old: out.shape[axis], coordinates), 0, n - 1)
    new: out.shape[axis], coordinates), -0.5, n - 1)
  - file: sound_image.py
    old: low = np.floor(p).astype(np.int64)
    new: low = p.astype(np.int64)
  example: {op: resize, shape: [1, 4, 5, 3], size: [8, 10], dtype: f32}
- name: nearest_align_corners_floors
  op: resize
  family: resize
  kind: kernel
  truth: Nearest resize with align_corners floors the position instead of rounding it.
  edits:
  - file: sound_image.py
    old: 0.0 if coordinates == "asymmetric" else 0.5
    new: 0.5 if coordinates == "half_pixel" else 0.0
  example: {op: resize, shape: [1, 4, 5, 3], size: [9, 12], mode: nearest, coordinates: align_corners, dtype: u8}
- name: gaussian_truncates_after_each_pass
  op: gaussian5x5
  family: image
  kind: kernel
  truth: The Gaussian blur divides by 16 and truncates after each of its two passes, so some pixels are
    1 too low.
  edits:
  - file: sound_image.py
    old: (separable(plane, GAUSSIAN, GAUSSIAN, border) >> 8)
    new: (separable(separable(plane, (1,), GAUSSIAN, border) >> 4, GAUSSIAN, (1,), border) >> 4)
  example: {op: gaussian5x5, shape: [12, 13], dtype: u8}
- name: border_value_not_passed
  op: box
  family: image
  kind: adapter
  truth: The adapter passes 0 as the constant border of all image filters, ignoring border_value.
  edits:
  - file: sound_adapter.py
    old: return mode, self.params["border_value"]
    new: return mode, 0
  example: {op: box, shape: [8, 9], border: constant, border_value: 200, dtype: u8}
- name: rank_filter_strips_lack_halo
  op: median
  family: image
  kind: tiled
  truth: Median, erode and dilate extend each strip of 32 rows with the border rule instead of its real
    neighbours, leaving seams in images taller than 32.
  edits:
  - file: sound_image.py
    old: 'extended[rows.start : rows.stop + kernel[0] - 1]'
    new: extend(plane[rows], kernel, border)
  example: {op: median, shape: [40, 12], dtype: u8}
