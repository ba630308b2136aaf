- name: pointwise_path_ignores_trailing_padding
  op: conv2d
  family: convolution
  kind: kernel
  truth: The 1x1 stride-1 fast path is chosen when only the leading padding is zero; with bottom or right padding it writes the unpadded result densely at the start of the output buffer, so pixels land in the wrong places.
  edits:
  - file: sound_convolution.py
    old: return unit and not any(window.before + window.after)
    new: return unit and not any(window.before)
  - file: sound_convolution.py
    old: 'weights.reshape(w.shape[0], -1), groups)

      '
    new: "weights.reshape(w.shape[0], -1), groups)\n        dense = np.zeros(out.shape, acc.dtype)\n        dense.reshape(-1)[: acc.size] = acc.ravel()\n        acc = dense\n"
  example: {op: conv2d, shape: [2, 5, 6, 4], kernel: 1, filters: 3, padding: [0, 1, 0, 1], dtype: f32}
- name: dilated_conv_pads_with_stored_zero
  op: conv2d
  family: convolution
  kind: kernel
  truth: The dilated path of quantized convolution fills padding with stored 0 rather than the zero point. Needs dilation > 1, padding and a nonzero input offset.
  edits:
  - file: sound_convolution.py
    old: '    padded = pad_spatial(source, window.before, window.after)'
    new: "    fill = -x.offset if max(window.dilation) > 1 else 0\n    padded = pad_spatial(source, window.before, window.after, fill)"
  example: {op: conv2d, shape: [1, 9, 9, 4], kernel: 3, dilation: 2, padding: 2, filters: 4, dtype: qasymm8}
- name: conv3x3_fast_path_ignores_dilation
  op: conv2d
  family: convolution
  kind: kernel
  truth: A specialised 3x3 stride-1 ungrouped float conv2d path does not check dilation and reads adjacent pixels for dilated kernels.
  edits:
  - file: sound_convolution.py
    old: '    acc = np.zeros(out.shape, source.dtype)

      '
    new: "    acc = np.zeros(out.shape, source.dtype)\n    if window.kernel == (3, 3) and window.stride == (1, 1) and groups == 1 and not x.quantized:\n        h, wd = out.shape[1:3]\n        for ky, kx in np.ndindex(3, 3):\n            acc += grouped_product(padded[:, ky : ky + h, kx : kx + wd], weights[:, ky, kx], 1)\n        return output_stage(acc, x, w, bias, activation, out)\n"
  example: {op: conv2d, shape: [1, 9, 9, 4], kernel: 3, dilation: 2, filters: 4, dtype: f32}
- name: grouped_conv_bias_not_advanced
  op: conv2d
  family: convolution
  kind: kernel
  truth: 'The bias pointer is not advanced between groups: every group of a grouped convolution gets the first group''s biases.'
  edits:
  - file: sound_convolution.py
    old: '    source, weights = operand(x), operand(w)

      '
    new: "    source, weights = operand(x), operand(w)\n    if bias is not None:\n        bias = np.tile(bias[: len(bias) // groups], groups)\n"
  example: {op: conv2d, shape: [1, 6, 6, 8], kernel: 3, filters: 6, groups: 2, dtype: f32}
- name: conv_f16_partial_sums_stored_in_half
  op: conv2d
  family: convolution
  kind: kernel
  truth: For f16 convolution the running sum is kept in the f16 output buffer between taps, so it is rounded to half precision after every tap despite an f32 accumulator.
  edits:
  - file: sound_convolution.py
    old: '        acc += grouped_product(pixels, weights[:, *tap], groups)

      '
    new: "        acc += grouped_product(pixels, weights[:, *tap], groups)\n        if out.dtype == np.float16:\n            acc = acc.astype(np.float16).astype(acc.dtype)\n"
  example: {op: conv2d, shape: [1, 12, 12, 8], kernel: 5, filters: 8, dtype: f16}
- name: depthwise_scale_indexed_by_input_channel
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: With per-channel weight scales and multiplier > 1, depthwise convolution requantizes output channel o with scale[o // multiplier] rather than scale[o].
  edits:
  - file: sound_convolution.py
    old: '    taps = operand(w)

      '
    new: "    taps = operand(w)\n    if w.quantized and w.scale.size > 1:\n        w = type(w)(w.data, w.shape, w.dtype, w.scale[np.arange(w.scale.size) // multiplier], w.offset)\n"
  example: {op: depthwise_conv2d, shape: [1, 6, 6, 4], kernel: 3, multiplier: 2, dtype: {input: qasymm8_signed, weights: qsymm8_per_channel}}
- name: depthwise_centered_weights_narrowed_to_int8
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: Depthwise weights are packed as int8 after their zero point is subtracted, so weights further than 127 from the zero point wrap. Shows with asymmetric weights whose offset is off-centre.
  edits:
  - file: sound_convolution.py
    old: '    taps = operand(w)

      '
    new: "    taps = operand(w)\n    if w.quantized and w.dtype.itemsize == 1:\n        taps = taps.astype(np.int8).astype(np.int64)\n"
  example: {op: depthwise_conv2d, shape: [1, 6, 6, 8], kernel: 3, dtype: qasymm8, quantization: {weights: {scale: 0.01, offset: 90}}, fill: {weights: {uniform: [0, 255]}}}
- name: depthwise_3x3_stride2_assumes_symmetric_padding
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: The 3x3 stride-2 depthwise path uses the top padding for the left side too (the total stays the same), so columns are shifted whenever top and left padding differ, as with SAME on an odd height and even width.
  edits:
  - file: sound_convolution.py
    old: '    planes = pad_spatial(operand(x), window.before, window.after)

      '
    new: "    before, after = window.before, window.after\n    if window.kernel == (3, 3) and window.stride == (2, 2):\n        after = (after[0], max(before[1] + after[1] - before[0], 0))\n        before = (before[0], before[0])\n    planes = pad_spatial(operand(x), before, after)\n"
  example: {op: depthwise_conv2d, shape: [1, 7, 8, 4], kernel: 3, stride: 2, padding: same, dtype: f32}
- name: transposed_output_padding_misses_bias
  op: transposed_conv2d
  family: convolution
  kind: kernel
  truth: Transposed convolution applies the bias only within the scattered extent, so the trailing rows and columns which output_padding adds beyond it get no bias.
  edits:
  - file: sound_convolution.py
    old: '    cropped = canvas[:, top : top + height, left : left + width]

      '
    new: "    if bias is not None:\n        reach = [\n            (x.shape[1 + i] - 1) * window.stride[i] + (window.kernel[i] - 1) * window.dilation[i] + 1\n            for i in range(2)\n        ]\n        canvas[:, : reach[0], : reach[1]] += bias.astype(canvas.dtype)\n        bias = None\n    cropped = canvas[:, top : top + height, left : left + width]\n"
  example: {op: transposed_conv2d, shape: [1, 4, 4, 3], kernel: 3, stride: 2, output_padding: 1, filters: 4, dtype: f32}
- name: transposed_no_overlap_test_checks_height_only
  op: transposed_conv2d
  family: convolution
  kind: kernel
  truth: Transposed convolution stores rather than accumulates when it believes taps do not overlap, but tests only kernel height <= stride height. Wrong when taps overlap along the width only, as in a 1xK kernel.
  edits:
  - file: sound_convolution.py
    old: '        canvas[tap_index((ky, kx), window, x.shape[1:3])] += contribution

      '
    new: "        if window.kernel[0] <= window.stride[0]:\n            canvas[tap_index((ky, kx), window, x.shape[1:3])] = contribution\n        else:\n            canvas[tap_index((ky, kx), window, x.shape[1:3])] += contribution\n"
  example: {op: transposed_conv2d, shape: [1, 4, 5, 3], kernel: [1, 3], stride: [1, 2], filters: 4, dtype: f32}
- name: fused_relu6_upper_bound_lacks_offset
  op: conv2d
  family: convolution
  kind: kernel
  truth: The quantized output stage computes the upper clamp of bounded_relu as a / scale without the output zero point. Shows with a fused bounded_relu and a nonzero output offset.
  edits:
  - file: sound_matrix.py
    old: '    return low, high

      '
    new: "    if function == \"bounded_relu\":\n        high = np.rint(a / out.scale)\n    return low, high\n"
  example: {op: conv2d, shape: [1, 8, 8, 4], kernel: 3, filters: 8, activation: {function: bounded_relu, a: 1}, dtype: qasymm8_signed, quantization: {input: {scale: 0.02, offset: 0}, weights: {scale: 0.005, offset: 0}, output: {scale: 0.01, offset: -100}}}
- name: conv_16x8_accumulator_wraps_int32
  op: conv2d
  family: convolution
  kind: kernel
  truth: Convolution with 16-bit activations accumulates in int32 rather than int64; large sums (deep kernels with large same-signed products) wrap.
  edits:
  - file: sound_convolution.py
    old: '        acc += grouped_product(pixels, weights[:, *tap], groups)

      '
    new: "        acc += grouped_product(pixels, weights[:, *tap], groups)\n    if x.quantized:\n        acc = acc.astype(np.int32).astype(np.int64)\n"
  example: {op: conv2d, shape: [1, 4, 4, 128], kernel: 3, filters: 4, dtype: qsymm16, fill: {input: {uniform: [20000, 32767]}, weights: {uniform: [80, 127]}}}
- name: conv3d_depth_padding_swapped
  op: conv3d
  family: convolution
  kind: adapter
  truth: For conv3d the front and back padding are passed the wrong way round; wrong when they differ.
  edits:
  - file: sound_adapter.py
    old: '        padding = tuple(self.params["padding"])

      '
    new: "        padding = tuple(self.params[\"padding\"])\n        if len(kernel) == 3:\n            padding = (padding[1], padding[0], *padding[2:])\n"
  example: {op: conv3d, shape: [1, 4, 5, 5, 3], kernel: [2, 3, 3], padding: same, filters: 4, dtype: f32}
- name: nchw_weights_reshaped_not_transposed
  op: conv2d
  family: convolution
  kind: adapter
  truth: Under NCHW the OIHW weights are reinterpreted as OHWI rather than transposed. Wrong unless the kernel is 1x1 or there is one input channel per group.
  edits:
  - file: sound_adapter.py
    old: '            data = None if data is None else data.transpose(TO_NHWC)

      '
    new: "            if name == \"weights\":\n                data = data.reshape(shape)\n            else:\n                data = None if data is None else data.transpose(TO_NHWC)\n"
  example: {op: conv2d, shape: [1, 6, 6, 3], kernel: 3, filters: 4, layout: nchw, dtype: f32}
- name: transposed_conv_activation_dropped
  op: transposed_conv2d
  family: convolution
  kind: adapter
  truth: The transposed_conv2d binding does not forward the fused activation.
  edits:
  - file: sound_bindings.py
    old: partial(convolve, convolution.transposed, "groups"),
    new: "lambda c: convolution.transposed(\n        c[\"input\"], c[\"weights\"], c.bias(), c.window(), c.params[\"groups\"], None, c[\"output\"]\n    ),"
  example: {op: transposed_conv2d, shape: [1, 4, 4, 3], kernel: 2, stride: 2, filters: 4, activation: relu, dtype: f32}
- name: depthwise_tail_block_reuses_first_taps
  op: depthwise_conv2d
  family: convolution
  kind: tiled
  truth: In a short last block of channels the depthwise weight pointer is not advanced, so it uses the first block's weights. Needs more than 32 output channels, not a multiple of 32.
  edits:
  - file: sound_convolution.py
    old: '        block, block_taps = planes[..., channels], taps[..., channels]

      '
    new: "        block, block_taps = planes[..., channels], taps[..., channels]\n        if block.shape[-1] < CHANNEL_BLOCK:\n            block_taps = taps[..., : block.shape[-1]]\n"
  example: {op: depthwise_conv2d, shape: [1, 5, 5, 40], kernel: 3, dtype: f32}
- name: per_channel_multipliers_restart_each_tile
  op: conv2d
  family: convolution
  kind: tiled
  truth: The output stage indexes per-channel scales by the position within a tile of 64 output channels, so channels from 64 on use the first tile's scales.
  edits:
  - file: sound_matrix.py
    old: '    acc_scale = x.scale * w.scale

      '
    new: "    acc_scale = x.scale * w.scale\n    if acc_scale.size > 1:\n        acc_scale = acc_scale[np.arange(acc_scale.size) % TILE_N]\n"
  example: {op: conv2d, shape: [1, 4, 4, 8], kernel: 1, filters: 80, dtype: {input: qasymm8_signed, weights: qsymm8_per_channel}}
- name: conv_input_channel_remainder_dropped
  op: conv2d
  family: convolution
  kind: tiled
  truth: 'Quantized convolution consumes input channels four at a time, and its leftover loop handles at most two: the last channel is dropped when channels per group are 7, 11, 15...'
  edits:
  - file: sound_convolution.py
    old: '    product = gemm(left, right).transpose(1, 0, 2)

      '
    new: "    if left.dtype.kind == \"i\" and depth >= 4:\n        used = depth // 4 * 4 + min(depth % 4, 2)\n        left, right = left[..., :used], right[:, :used]\n    product = gemm(left, right).transpose(1, 0, 2)\n"
  example: {op: conv2d, shape: [1, 6, 6, 7], kernel: 3, filters: 4, dtype: qasymm8}
- name: max_pool_starts_from_flt_min
  op: pool2d
  family: pooling
  kind: kernel
  truth: Windowed float max pooling starts from FLT_MIN (the smallest positive) rather than -inf, so all-negative windows give about 0.
  edits:
  - file: sound_convolution.py
    old: '        pooled = np.full(out.shape, neutral, real.dtype)

      '
    new: "        first = np.finfo(np.float32).tiny if function == \"max\" and not x.quantized else neutral\n        pooled = np.full(out.shape, first, real.dtype)\n"
  example: {op: pool2d, function: max, shape: [1, 8, 8, 4], kernel: 2, stride: 2, dtype: f32, fill: {uniform: [-3, 1]}}
- name: avg_pool_counts_ceil_mode_cells
  op: pool2d
  family: pooling
  kind: kernel
  truth: With count_padding the divisor is always the whole kernel area, so cells that ceil_mode adds beyond the padded input are counted.
  edits:
  - file: sound_convolution.py
    old: '    low, high = (-before, size + after) if count_padding else (0, size)

      '
    new: "    if count_padding:\n        return np.full(outputs, window.kernel[axis])\n    low, high = 0, size\n"
  example: {op: pool2d, function: avg, shape: [1, 8, 8, 3], kernel: 3, stride: 2, padding: 1, ceil_mode: true, count_padding: true, dtype: f32}
- name: quantized_max_pool_skips_requantization
  op: pool2d
  family: pooling
  kind: kernel
  truth: Quantized max pooling copies the winning stored code, ignoring an output scale or offset that differs from the input's.
  edits:
  - file: sound_convolution.py
    old: '    if function != "max":

      '
    new: "    if function == \"max\" and x.quantized and x.dtype == out.dtype:\n        return encode(pooled, x)\n    if function != \"max\":\n"
  example: {op: pool2d, function: max, shape: [1, 6, 6, 4], kernel: 2, stride: 2, dtype: qasymm8, quantization: {input: {scale: 0.1, offset: 100}, output: {scale: 0.2, offset: 60}}}
- name: global_avg_pool_16_bit_sum
  op: pool2d
  family: pooling
  kind: kernel
  truth: Global average pooling of 8-bit data sums stored codes in 16 bits, which wraps on planes of more than 256 pixels once the sum leaves that range.
  edits:
  - file: sound_convolution.py
    old: '        pooled = combine.reduce(plane, axis=-1)[:, None, None, :]

      '
    new: "        pooled = combine.reduce(plane, axis=-1)[:, None, None, :]\n        if function == \"avg\" and x.quantized and x.dtype.itemsize == 1:\n            narrow = np.uint16 if x.dtype.kind == \"u\" else np.int16\n            codes = x.data.sum(axis=(1, 2), keepdims=True, dtype=narrow)\n            pooled = (codes.astype(np.float64) - x.offset * plane.shape[-1]) * x.scale\n"
  example: {op: pool2d, function: avg, shape: [1, 28, 28, 4], kernel: 28, dtype: qasymm8}
- name: pool_count_padding_lost_for_l2
  op: pool2d
  family: pooling
  kind: adapter
  truth: The pooling binding forwards count_padding only for avg; l2 pooling always excludes padding from its divisor.
  edits:
  - file: sound_bindings.py
    old: c.window(), function, count_padding, c["output"])
    new: c.window(), function, count_padding and function == "avg", c["output"])
  example: {op: pool2d, function: l2, shape: [1, 6, 6, 3], kernel: 3, padding: 1, count_padding: true, dtype: f32}
- name: pool_row_band_ignores_stride
  op: pool2d
  family: pooling
  kind: tiled
  truth: Each band of 16 output rows starts at input row rows.start rather than rows.start * stride. Needs more than 16 output rows and a vertical stride above 1.
  edits:
  - file: sound_convolution.py
    old: real[:, rows.start * window.stride[0] :]
    new: real[:, rows.start :]
  example: {op: pool2d, function: max, shape: [1, 40, 6, 3], kernel: 2, stride: 2, dtype: f32}
- name: fc_offset_correction_uses_raw_weights
  op: fully_connected
  family: matrix
  kind: kernel
  truth: Quantized fully_connected folds the input offset using sums of the stored weights, omitting the K * input offset * weight offset term. Needs both offsets nonzero.
  edits:
  - file: sound_matrix.py
    old: x.offset * weights.sum(axis=1)
    new: x.offset * w.data.astype(np.int64).sum(axis=1)
  example: {op: fully_connected, shape: [3, 20], units: 6, dtype: qasymm8}
- name: fc_gemv_path_omits_bias
  op: fully_connected
  family: matrix
  kind: kernel
  truth: A matrix-vector fast path for float fully_connected with a single row omits the bias.
  edits:
  - file: sound_matrix.py
    old: "    else:\n        acc = gemm(decode(x)"
    new: "    elif x.data.size == x.shape[-1]:\n        return output_stage(weights @ decode(x).ravel(), x, w, None, activation, out)\n    else:\n        acc = gemm(decode(x)"
  example: {op: fully_connected, shape: [1, 20], units: 6, dtype: f32}
- name: matmul_pairwise_products_saturate_int16
  op: matmul
  family: matrix
  kind: kernel
  truth: matmul of uint8 by int8 adds adjacent stored products with int16 saturation (as pmaddubsw does), so pairs of large operands clip.
  edits:
  - file: sound_matrix.py
    old: '    return output_stage(gemm(left, right), a, b, None, None, out)'
    new: "    acc = gemm(left, right)\n    if a.dtype == np.uint8 and b.dtype == np.int8:\n        u, s = left + a.offset, right + b.offset\n        for k in range(0, u.shape[-1] - 1, 2):\n            pair = u[..., k : k + 2] @ s[..., k : k + 2, :]\n            acc += np.clip(pair, -32768, 32767) - pair\n    return output_stage(acc, a, b, None, None, out)"
  example: {op: matmul, shape: {input: [6, 32], other: [32, 8]}, dtype: {input: qasymm8, other: qasymm8_signed, output: s32}, fill: {input: {uniform: [0, 255]}, other: {uniform: [-128, 127]}}}
- name: matmul_batch_broadcast_by_modulo
  op: matmul
  family: matrix
  kind: kernel
  truth: matmul broadcasts the batch of `other` by taking the flat batch index modulo its batch count. Wrong when an inner batch axis is broadcast while an outer one is not, as [B,H] by [B,1].
  edits:
  - file: sound_matrix.py
    old: '    if transpose_b:

      '
    new: "    batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])\n    if right.ndim > 2:\n        stack = right.reshape(-1, *right.shape[-2:])\n        right = stack[np.arange(int(np.prod(batch))) % len(stack)].reshape(*batch, *stack.shape[1:])\n    if transpose_b:\n"
  example: {op: matmul, shape: {input: [2, 3, 4, 8], other: [2, 1, 8, 5]}, dtype: f32}
- name: matmul_f32_operands_rounded_to_tf32
  op: matmul
  family: matrix
  kind: kernel
  truth: f32 matmul with M, N and K all at least 16 takes a tensor-core path that truncates operands to 10 mantissa bits.
  edits:
  - file: sound_matrix.py
    old: '    return output_stage(gemm(left, right), a, b, None, None, out)'
    new: "    if a.dtype == F32 and min(*left.shape[-2:], right.shape[-1]) >= 16:\n        left, right = (\n            (np.ascontiguousarray(m).view(np.uint32) & np.uint32(0xFFFFE000)).view(F32)\n            for m in (left, right)\n        )\n    return output_stage(gemm(left, right), a, b, None, None, out)"
  example: {op: matmul, shape: {input: [16, 32], other: [32, 16]}, dtype: f32}
- name: rescale_multiplier_above_one_loses_left_shift
  op: fully_connected
  family: matrix
  kind: kernel
  truth: The fixed-point multiplier drops a positive exponent (no left shift), so a requantization multiplier of 1 or more is treated as its mantissa in [0.5, 1).
  edits:
  - file: sound_common.py
    old: 31 - exponent.astype(np.int64)
    new: 31 - np.minimum(exponent.astype(np.int64), 0)
  example: {op: fully_connected, shape: [4, 8], units: 6, bias: false, dtype: qasymm8_signed, quantization: {input: {scale: 0.5, offset: 0}, weights: {scale: 0.5, offset: 0}, output: {scale: 0.1, offset: 0}}, fill: {input: {uniform: [-3, 3]}, weights: {uniform: [-3, 3]}}}
- name: matmul_square_other_transpose_inferred
  op: matmul
  family: matrix
  kind: adapter
  truth: The binding infers transpose_other from the shapes rather than reading the flag, so a square `other` is never transposed.
  edits:
  - file: sound_bindings.py
    old: '    flags = c.params["transpose_input"], c.params["transpose_other"]

      '
    new: "    depth = c[\"input\"].shape[-2 if c.params[\"transpose_input\"] else -1]\n    flags = c.params[\"transpose_input\"], c[\"other\"].shape[-2] != depth\n"
  example: {op: matmul, shape: {input: [5, 8], other: [8, 8]}, transpose_other: true, dtype: f32}
- name: fc_weight_offset_assumed_zero_for_int8
  op: fully_connected
  family: matrix
  kind: adapter
  truth: The fully_connected binding assumes int8 weights are symmetric and passes offset 0, which is wrong for qasymm8_signed weights with a nonzero offset.
  edits:
  - file: sound_bindings.py
    old: '    return matrix.fully_connected(c["input"], c["weights"],'
    new: "    weights = c[\"weights\"]\n    if weights.dtype == np.int8:\n        weights.offset = 0\n    return matrix.fully_connected(c[\"input\"], weights,"
  example: {op: fully_connected, shape: [3, 20], units: 6, dtype: qasymm8_signed, quantization: {weights: {scale: 0.01, offset: 12}}}
- name: gemm_short_last_depth_tile_overwrites
  op: matmul
  family: matrix
  kind: tiled
  truth: The K-remainder tile stores rather than accumulates, discarding the full tiles before it. Needs K above 256 and not a multiple of 256.
  edits:
  - file: sound_matrix.py
    old: '                acc += dot('
    new: "                if depth.stop - depth.start < TILE_K:\n                    acc[...] = 0\n                acc += dot("
  example: {op: matmul, shape: {input: [4, 300], other: [300, 5]}, dtype: f32}
- name: gemm_last_column_tile_shifted_and_added_twice
  op: fully_connected
  family: matrix
  kind: tiled
  truth: A short last column tile is moved back to be 64 wide and results are added into C, so the overlapping columns are doubled. Needs N above 64 and not a multiple of 64.
  edits:
  - file: sound_matrix.py
    old: '            acc = np.zeros_like(c[..., rows, columns])

      '
    new: "            columns = slice(max(columns.stop - TILE_N, 0), columns.stop)\n            acc = np.zeros_like(c[..., rows, columns])\n"
  - file: sound_matrix.py
    old: c[..., rows, columns] = acc
    new: c[..., rows, columns] += acc
  example: {op: fully_connected, shape: [3, 16], units: 70, dtype: f32}
- name: gemm_row_tiles_reread_first_rows
  op: matmul
  family: matrix
  kind: tiled
  truth: 'The left operand''s pointer is not advanced between row tiles: rows from 512 on are computed from the first tile''s rows. Shows for M (or convolution output pixels) above 512.'
  edits:
  - file: sound_matrix.py
    old: dot(a[..., rows, depth],
    new: 'dot(a[..., : rows.stop - rows.start, depth],'
  example: {op: matmul, shape: {input: [520, 8], other: [8, 4]}, dtype: f32}
- name: fc_weight_sums_skip_vector_tail
  op: fully_connected
  family: matrix
  kind: tiled
  truth: The per-unit weight sums for the input-offset correction cover only whole vectors of 16 once the depth reaches 16. Wrong for quantized fully_connected with a nonzero input offset and a depth above 16 that is not a multiple of 16.
  edits:
  - file: sound_matrix.py
    old: x.offset * weights.sum(axis=1)
    new: 'x.offset * weights[:, : weights.shape[1] // 16 * 16 or None].sum(axis=1)'
  example: {op: fully_connected, shape: [3, 40], units: 6, dtype: qasymm8}
- name: lstm_cell_clipped_by_default
  op: lstm
  family: recurrent
  kind: kernel
  truth: The LSTM always clips the new cell state to [-3, 3], a leftover cell_clip default. Shows only when the state is larger than that.
  edits:
  - file: sound_matrix.py
    old: '    stored_cell = encode(new_cell, cell_out)

      '
    new: "    new_cell = np.clip(new_cell, -3, 3)\n    stored_cell = encode(new_cell, cell_out)\n"
  example: {op: lstm, shape: [3, 8], units: 6, dtype: f32, fill: {cell_state: {uniform: [-8, 8]}}}
- name: lstm_hidden_state_gets_input_quantization
  op: lstm
  family: recurrent
  kind: adapter
  truth: The binding gives the quantized hidden state the input's zero point rather than its own.
  edits:
  - file: sound_bindings.py
    old: '    return c["input"], c["weights"], c["recurrent_weights"], c.bias(), c["hidden_state"]'
    new: "    hidden = c[\"hidden_state\"]\n    hidden.offset = c[\"input\"].offset\n    return c[\"input\"], c[\"weights\"], c[\"recurrent_weights\"], c.bias(), hidden"
  example: {op: lstm, shape: [3, 8], units: 6, dtype: qasymm8_signed, quantization: {input: {scale: 0.02, offset: 25}}}
- name: rnn_recurrent_weights_untransposed
  op: rnn
  family: recurrent
  kind: kernel
  truth: rnn multiplies the hidden state by recurrent_weights rather than its transpose; wrong for more than one unit.
  edits:
  - file: sound_matrix.py
    old: '    state = project(x, w, bias) + project(hidden, recurrent)'
    new: '    state = project(x, w, bias) + gemm(operand(hidden), operand(recurrent))'
  example: {op: rnn, shape: [3, 8], units: 6, dtype: f32}
- name: causal_mask_aligned_bottom_right
  op: attention
  family: attention
  kind: kernel
  truth: When there are more keys than queries, the causal mask is aligned to the last key (query i sees keys up to i + S - L) rather than the first.
  edits:
  - file: sound_matrix.py
    old: min(keys, rows.stop) if causal
    new: min(keys, rows.stop + max(keys - length, 0)) if causal
  - file: sound_matrix.py
    old: key_index <= query_index,
    new: key_index <= query_index + max(keys - length, 0),
  example: {op: attention, shape: {input: [2, 4, 8], key: [2, 9, 8], value: [2, 9, 8]}, causal: true, dtype: f32}
- name: attention_default_scale_from_value_depth
  op: attention
  family: attention
  kind: adapter
  truth: When the scale is the default, the binding recomputes it from the value's depth rather than the query's. Wrong when V differs from E.
  edits:
  - file: sound_bindings.py
    old: '    return matrix.attention('
    new: "    if np.isclose(scale, c[\"input\"].shape[-1] ** -0.5):\n        scale = c[\"value\"].shape[-1] ** -0.5\n    return matrix.attention("
  example: {op: attention, shape: {input: [2, 5, 16], key: [2, 7, 16], value: [2, 7, 4]}, dtype: f32}
- name: attention_denominator_not_rescaled
  op: attention
  family: attention
  kind: tiled
  truth: The online softmax does not rescale the running denominator when a later key block raises the maximum. Needs more than 64 keys.
  edits:
  - file: sound_matrix.py
    old: total = total * decay + weights
    new: total = total + weights
  example: {op: attention, shape: {input: [1, 6, 8], key: [1, 100, 8], value: [1, 100, 8]}, dtype: f32}
- name: causal_mask_uses_block_local_query_index
  op: attention
  family: attention
  kind: tiled
  truth: The causal mask uses the query's index within its block of 128, so queries from 128 on see too few keys.
  edits:
  - file: sound_matrix.py
    old: np.arange(rows.start, rows.stop)[:, None]
    new: np.arange(rows.stop - rows.start)[:, None]
  example: {op: attention, shape: [1, 140, 8], causal: true, dtype: f32}
- name: gelu_uses_tanh_approximation
  op: activation
  family: activation
  kind: kernel
  truth: gelu uses the tanh approximation rather than the erf form, an absolute error of up to about 5e-4.
  edits:
  - file: sound_elementwise.py
    old: 'lambda x, a, b: gelu(x),'
    new: 'lambda x, a, b: 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x))),'
  example: {op: activation, function: gelu, shape: [8, 33], dtype: f32}
- name: soft_relu_overflows
  op: activation
  family: activation
  kind: kernel
  truth: soft_relu is computed as log1p(exp(x)) with no threshold, which gives infinity for float inputs above about 88.7.
  edits:
  - file: sound_elementwise.py
    old: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))
    new: np.log1p(np.exp(x))
  example: {op: activation, function: soft_relu, shape: [8, 33], dtype: f32, fill: {uniform: [-20, 120]}}
- name: leaky_relu_as_max
  op: activation
  family: activation
  kind: kernel
  truth: leaky_relu is computed as max(x, a * x), which is wrong for a slope above 1.
  edits:
  - file: sound_elementwise.py
    old: np.where(x < 0, a * x, x)
    new: np.maximum(x, a * x)
  example: {op: activation, function: leaky_relu, a: 1.5, shape: [8, 33], dtype: f32}
- name: lookup_table_last_entry_unset
  op: activation
  family: activation
  kind: kernel
  truth: The 8-bit lookup table (tensors of 256 elements or more) is built by a loop with `< max`, so the entry for the largest code (255 or 127) stays 0.
  edits:
  - file: sound_elementwise.py
    old: '        return table[x.data.view(np.uint8)]'
    new: "        table[np.iinfo(x.dtype).max] = 0\n        return table[x.data.view(np.uint8)]"
  example: {op: activation, function: tanh, shape: [16, 32], dtype: qasymm8, fill: exhaustive}
- name: swish_beta_not_forwarded
  op: activation
  family: activation
  kind: adapter
  truth: The activation binding passes a = 1 for swish whatever the case says.
  edits:
  - file: sound_bindings.py
    old: '    function = c.params["function"], c.params["a"], c.params["b"]

      '
    new: "    function = c.params[\"function\"], c.params[\"a\"], c.params[\"b\"]\n    if function[0] == \"swish\":\n        function = \"swish\", 1.0, 0.0\n"
  example: {op: activation, function: swish, a: 1.702, shape: [8, 33], dtype: f32}
- name: unary_last_partial_chunk_skipped
  op: activation
  family: activation
  kind: tiled
  truth: The chunk loop of unary operators runs floor(size / 4096) times (at least once), so the remainder after the last whole chunk stays 0. Affects tensors above 4096 elements that do not take the 8-bit table.
  edits:
  - file: sound_elementwise.py
    old: '    for part in tiles(source.size, CHUNK):'
    new: '    for part in tiles(source.size // CHUNK * CHUNK or source.size, CHUNK):'
  example: {op: activation, function: logistic, shape: [50, 100], dtype: f32}
- name: scalar_first_operand_swapped
  op: sub
  family: elementwise
  kind: kernel
  truth: When the first operand is a single element and the second is not, the operands are swapped to reuse the vector-by-scalar path, which is wrong for sub, div and pow.
  edits:
  - file: sound_elementwise.py
    old: '    if b.size == 1:

      '
    new: "    if a.size == 1 and b.size > 1:\n        return function(b, a.ravel())\n    if b.size == 1:\n"
  example: {op: sub, shape: {input: [1], other: [4, 9]}, dtype: f32}
- name: broadcast_skipped_when_sizes_match
  op: add
  family: elementwise
  kind: kernel
  truth: The flat path is chosen when the operands have the same number of elements rather than the same shape, so [N,1] with [1,N] is combined pairwise and repeated instead of broadcast.
  edits:
  - file: sound_elementwise.py
    old: '    if a.shape == b.shape:

      '
    new: '    if a.size == b.size:

      '
  - file: sound_elementwise.py
    old: '        return flat.reshape(a.shape)'
    new: '        return np.resize(flat, np.broadcast_shapes(a.shape, b.shape))'
  example: {op: add, shape: {input: [6, 1], other: [1, 6]}, dtype: f32}
- name: integer_div_floors
  op: div
  family: elementwise
  kind: kernel
  truth: Integer division rounds toward minus infinity rather than zero; wrong for inexact quotients of operands with opposite signs.
  edits:
  - file: sound_elementwise.py
    old: '    return np.where((a < 0) != (b < 0), -quotient, quotient)'
    new: '    return np.where(b == 0, quotient, a // np.where(b == 0, 1, b))'
  example: {op: div, shape: [8, 33], dtype: s32}
- name: quantized_add_saturates_rescaled_operands
  op: add
  family: elementwise
  kind: kernel
  truth: Quantized add first requantizes each operand into the output's range with saturation and then adds, so operands outside that range that should cancel are clipped.
  edits:
  - file: sound_elementwise.py
    old: '    real = broadcast_apply(BINARY[name], decode(a, work), decode(b, work))

      '
    new: "    left, right = decode(a, work), decode(b, work)\n    if name == \"add\" and out.quantized:\n        limits = np.iinfo(out.dtype)\n        low, high = ((end - out.offset) * out.scale for end in (limits.min, limits.max))\n        left, right = np.clip(left, low, high), np.clip(right, low, high)\n    real = broadcast_apply(BINARY[name], left, right)\n"
  example: {op: add, shape: [8, 33], dtype: qasymm8_signed, quantization: {input: {scale: 0.1, offset: 0}, other: {scale: 0.1, offset: 0}, output: {scale: 0.05, offset: 0}}, fill: {uniform: [-128, 127]}}
- name: maximum_drops_nan
  op: maximum
  family: elementwise
  kind: kernel
  truth: maximum uses fmax, returning the other operand when one is NaN.
  edits:
  - file: sound_elementwise.py
    old: '"maximum": np.maximum,'
    new: '"maximum": np.fmax,'
  example: {op: maximum, shape: [8, 33], dtype: f32, fill: special}
- name: s32_comparison_through_float32
  op: greater
  family: elementwise
  kind: kernel
  truth: Comparisons convert plain integers to float32, so close 32-bit values above 2^24 compare as equal.
  edits:
  - file: sound_elementwise.py
    old: "    work = working_type(a, b)\n    return COMPARISONS"
    new: "    work = np.float64 if a.quantized or b.quantized else F32\n    return COMPARISONS"
  example: {op: greater, shape: [8, 33], dtype: s32, fill: {uniform: [1000000000, 1000000040]}}
- name: round_ties_away_from_zero
  op: round
  family: elementwise
  kind: kernel
  truth: round uses C's roundf, taking ties away from zero rather than to even.
  edits:
  - file: sound_elementwise.py
    old: '"round": np.rint,'
    new: '"round": lambda x: np.where(np.abs(x - np.trunc(x)) == 0.5, x + np.copysign(0.5, x), np.rint(x)),'
  example: {op: round, shape: [4, 8], dtype: f32, fill: {values: [0.5, 1.5, 2.5, -0.5, -2.5, 3.2, 4.5, -1.7]}}
- name: mul_overflow_policy_not_forwarded
  op: mul
  family: elementwise
  kind: adapter
  truth: 'The binding forwards overflow: wrap for add and sub only; mul always saturates.'
  edits:
  - file: sound_bindings.py
    old: '    wrap = c.params.get("overflow") == "wrap"

      '
    new: '    wrap = name in ("add", "sub") and c.params["overflow"] == "wrap"

      '
  example: {op: mul, shape: [8, 33], overflow: wrap, dtype: s16, fill: {uniform: [-3000, 3000]}}
- name: prelu_alpha_offset_negated
  op: prelu
  family: elementwise
  kind: adapter
  truth: The prelu binding passes alpha's zero point negated (the TFLite offset convention) to a kernel that subtracts it. Wrong for a quantized alpha with a nonzero offset.
  edits:
  - file: sound_bindings.py
    old: 'def cast(c):'
    new: "def prelu(c):\n    alpha = c[\"alpha\"]\n    alpha.offset = -alpha.offset\n    return elementwise.prelu(c[\"input\"], alpha, c[\"output\"])\n\n\ndef cast(c):"
  - file: sound_bindings.py
    old: 'lambda c: elementwise.prelu(c["input"], c["alpha"], c["output"]),'
    new: prelu,
  example: {op: prelu, shape: [2, 5, 8], dtype: qasymm8}
- name: integer_add_scalar_tail_wraps
  op: add
  family: elementwise
  kind: tiled
  truth: Saturating integer add and sub saturate in the 16-lane vector body, but the scalar tail (the last size % 16 elements) wraps on overflow.
  edits:
  - file: sound_elementwise.py
    old: '    return wide.astype(out.dtype) if wrap else saturate(wide, out.dtype)'
    new: "    if wrap:\n        return wide.astype(out.dtype)\n    result = saturate(wide, out.dtype).ravel()\n    if name in (\"add\", \"sub\"):\n        body = result.size // 16 * 16\n        result[body:] = wide.ravel()[body:].astype(out.dtype)\n    return result"
  example: {op: add, shape: [3, 15], dtype: u8, fill: {uniform: [0, 200]}}
- name: quantize_converts_to_int32_before_clamp
  op: quantize
  family: quantization
  kind: kernel
  truth: quantize converts x / scale to int32 before clamping; positive values beyond int32 (and +inf) become INT_MIN and saturate to the lowest code rather than the highest.
  edits:
  - file: sound_elementwise.py
    old: '    return encode(decode(x, np.float64), out)'
    new: "    steps = np.rint(decode(x, np.float64) / out.scale)\n    steps = np.where(np.abs(steps) < 2.0**31, steps, -(2.0**31))\n    return saturate(steps + out.offset, out.dtype)"
  example: {op: quantize, shape: [4, 8], dtype: {input: f32, output: qasymm8}, quantization: {output: {scale: 0.01, offset: 128}}, fill: {values: [0.1, -0.7, 1000000000.0, 0.9, -1000000000.0, 0.3, -0.2, 1.1]}}
- name: requantize_sign_flip_shortcut_ignores_offsets
  op: requantize
  family: quantization
  kind: kernel
  truth: requantize between uint8 and int8 with equal scales just flips the top bit, without checking that the offsets differ by 128.
  edits:
  - file: sound_elementwise.py
    old: '    ratio = x.scale / out.scale

      '
    new: "    ratio = x.scale / out.scale\n    if x.dtype != out.dtype and x.dtype.itemsize == out.dtype.itemsize == 1 and np.all(ratio == 1):\n        return (x.data.view(np.uint8) ^ np.uint8(0x80)).view(out.dtype)\n"
  example: {op: requantize, shape: [8, 33], dtype: {input: qasymm8, output: qasymm8_signed}, quantization: {input: {scale: 0.1, offset: 120}, output: {scale: 0.1, offset: 5}}}
- name: cast_to_bf16_truncates
  op: cast
  family: quantization
  kind: kernel
  truth: Casting to bf16 drops the low 16 bits of the float32 rather than rounding to nearest even.
  edits:
  - file: sound_elementwise.py
    old: '    if not out.integer:

      '
    new: "    if out.dtype.name == \"bfloat16\":\n        bits = values.astype(F32).view(np.uint32) & np.uint32(0xFFFF0000)\n        return bits.view(F32).astype(out.dtype)\n    if not out.integer:\n"
  example: {op: cast, shape: [8, 33], dtype: {input: f32, output: bf16}}
- name: zero_point_passed_as_int16
  op: dequantize
  family: quantization
  kind: adapter
  truth: The adapter stores zero points in an int16 field, so a qasymm16 offset of 32768 or more turns negative.
  edits:
  - file: sound_adapter.py
    old: scale, int(spec.offset))
    new: scale, int(np.int64(spec.offset).astype(np.int16)))
  example: {op: dequantize, shape: [8, 33], dtype: qasymm16, quantization: {input: {scale: 0.001, offset: 32768}}}
- name: softmax_peak_starts_at_zero
  op: softmax
  family: softmax
  kind: kernel
  truth: The running maximum of softmax starts at 0, so rows whose logits are all very negative (below about -88 / beta in float) underflow and give NaN or wrong shares.
  edits:
  - file: sound_rows.py
    old: '    shifted = (logits - peak) * beta

      '
    new: "    if beta >= 0:\n        peak = np.maximum(peak, 0)\n    shifted = (logits - peak) * beta\n"
  example: {op: softmax, shape: [4, 17], dtype: f32, fill: {uniform: [-210, -200]}}
- name: log_softmax_omits_beta_in_numerator
  op: softmax
  family: softmax
  kind: kernel
  truth: log-softmax subtracts the log of the sum from x - max without multiplying that by beta; wrong when log is set and beta is not 1.
  edits:
  - file: sound_rows.py
    old: shares = shifted - np.log(denominator) if log
    new: shares = (logits - peak) - np.log(denominator) if log
  example: {op: softmax, shape: [4, 17], log: true, beta: 0.5, dtype: f32}
- name: softmax_padded_lanes_join_sum
  op: softmax
  family: softmax
  kind: tiled
  truth: Float softmax pads rows to a multiple of 8 lanes with 0 rather than -inf, so each padded lane adds exp(-max * beta) to the denominator. Applies to rows longer than 8 that are not a multiple of 8.
  edits:
  - file: sound_rows.py
    old: '    denominator = row_sum(powers)

      '
    new: "    denominator = row_sum(powers)\n    spare = -logits.shape[1] % 8\n    if spare and logits.shape[1] > 8 and not x.quantized:\n        denominator = denominator + spare * np.exp(-peak * beta)\n"
  example: {op: softmax, shape: [4, 13], dtype: f32, fill: {uniform: [-2, 2]}}
- name: softmax_axis_always_last_for_rank4
  op: softmax
  family: softmax
  kind: adapter
  truth: The softmax binding ignores axis for rank-4 tensors and always normalizes the innermost one.
  edits:
  - file: sound_bindings.py
    old: '    return rows.softmax(c["input"], c.axis(),'
    new: "    axis = 3 if len(c[\"input\"].shape) == 4 else c.axis()\n    return rows.softmax(c[\"input\"], axis,"
  example: {op: softmax, shape: [2, 3, 4, 5], axis: 1, dtype: f32}
- name: layer_norm_one_pass_variance
  op: layer_norm
  family: normalization
  kind: kernel
  truth: Layer and instance norm compute the variance as E[x^2] - mean^2 in float32, which cancels when the mean is large compared with the spread.
  edits:
  - file: sound_rows.py
    old: '    variance = row_sum(deviation * deviation) / count

      '
    new: '    variance = np.maximum(row_sum(rows * rows) / count - (row_sum(rows) / count) ** 2, 0)

      '
  example: {op: layer_norm, shape: [4, 64], dtype: f32, fill: {input: {normal: [3000, 1]}}}
- name: rms_norm_squares_in_half
  op: rms_norm
  family: normalization
  kind: kernel
  truth: rms_norm squares f16 inputs in f16 before the float32 sum, so values of magnitude 256 or more overflow (the row becomes 0) and tiny ones underflow.
  edits:
  - file: sound_rows.py
    old: '    mean_square = row_sum(values * values) / values.shape[1]

      '
    new: "    squares = values * values\n    if x.dtype == np.float16:\n        squares = squares.astype(np.float16).astype(F32)\n    mean_square = row_sum(squares) / values.shape[1]\n"
  example: {op: rms_norm, shape: [4, 64], dtype: f16, fill: {input: {uniform: [-400, 400]}}}
- name: l2_norm_epsilon_clamps_the_norm
  op: l2_norm
  family: normalization
  kind: kernel
  truth: 'l2_norm applies epsilon to the norm rather than to the sum of squares: max(sqrt(sum), eps). Wrong when the sum of squares is below epsilon, or the norm is below an epsilon above 1.'
  edits:
  - file: sound_rows.py
    old: np.sqrt(np.maximum(row_sum(vectors * vectors), epsilon))
    new: np.maximum(np.sqrt(row_sum(vectors * vectors)), epsilon)
  example: {op: l2_norm, shape: [4, 16], epsilon: 0.01, dtype: f32, fill: {uniform: [-0.01, 0.01]}}
- name: batch_norm_activation_before_beta
  op: batch_norm
  family: normalization
  kind: kernel
  truth: batch_norm applies its fused activation before adding beta; wrong whenever there is an activation.
  edits:
  - file: sound_rows.py
    old: "* gain + decode(beta)\n    return encode(activate(y, activation), out)"
    new: "* gain\n    return encode(activate(y, activation) + decode(beta), out)"
  example: {op: batch_norm, shape: [2, 4, 4, 6], activation: relu, dtype: f32}
- name: instance_norm_epsilon_hardcoded
  op: instance_norm
  family: normalization
  kind: adapter
  truth: The instance_norm binding always passes epsilon 1e-5.
  edits:
  - file: sound_bindings.py
    old: '    epsilon = c.params["epsilon"]

      '
    new: '    epsilon = 1e-5

      '
  example: {op: instance_norm, shape: [2, 5, 5, 4], epsilon: 0.01, dtype: f32}
- name: layer_norm_variance_averages_block_means
  op: layer_norm
  family: normalization
  kind: tiled
  truth: The variance is the unweighted mean of per-block mean squares (blocks of 1024), which overweights a short last block. Needs rows above 1024 that are not a multiple of it.
  edits:
  - file: sound_rows.py
    old: '    variance = row_sum(deviation * deviation) / count

      '
    new: "    partial = [(deviation[:, b] ** 2).mean(axis=1, keepdims=True) for b in tiles(count, BLOCK)]\n    variance = sum(partial) / len(partial)\n"
  example: {op: layer_norm, shape: [3, 1100], dtype: f32}
- name: quantized_sum_subtracts_offset_once
  op: reduce_sum
  family: reduction
  kind: kernel
  truth: Quantized reduce_sum subtracts the input zero point once rather than once for each element; the mean is right.
  edits:
  - file: sound_rows.py
    old: '        sums = sums * x.scale

      '
    new: "        if not mean:\n            sums = sums + (terms.shape[1] - 1) * x.offset\n        sums = sums * x.scale\n"
  example: {op: reduce_sum, shape: [6, 9], dtype: qasymm8}
- name: quantized_mean_integer_division_truncates
  op: reduce_mean
  family: reduction
  kind: kernel
  truth: Quantized reduce_mean divides the centered integer sum by the count with C's truncating division before rescaling, an error of up to one input step toward the zero point.
  edits:
  - file: sound_rows.py
    old: "    if x.quantized:\n        sums = sums * x.scale"
    new: "    if x.quantized and mean:\n        return encode(np.trunc(sums / terms.shape[1]) * x.scale, out)\n    if x.quantized:\n        sums = sums * x.scale"
  example: {op: reduce_mean, shape: [2, 7, 7, 32], axes: [1, 2], dtype: qasymm8}
- name: argmin_outer_axis_returns_last_tie
  op: argmin
  family: reduction
  kind: kernel
  truth: Along any axis but the last, argmin updates on <= and so returns the last of equal minima.
  edits:
  - file: sound_rows.py
    old: '    find, beats = '
    new: "    if not largest and axis != len(x.shape) - 1:\n        return (rows.shape[1] - 1 - np.argmin(rows[:, ::-1], axis=1)).astype(out.dtype)\n    find, beats = "
  example: {op: argmin, shape: [20, 12], axis: 0, dtype: u8, fill: {uniform: [0, 5]}}
- name: reduce_axes_assumed_contiguous
  op: reduce_max
  family: reduction
  kind: adapter
  truth: The reduce_max binding turns the list of axes into a run that ends at the largest axis, so non-adjacent axes such as [0, 2] reduce the wrong dimensions.
  edits:
  - file: sound_bindings.py
    old: 'def pad(c):'
    new: "def reduce_max(c):\n    x, axes, out = c[\"input\"], c.axes(), c[\"output\"]\n    run = tuple(range(max(axes) - len(axes) + 1, max(axes) + 1))\n    return np.resize(rows.reduce_extreme(x, run, np.maximum, out), out.shape)\n\n\ndef pad(c):"
  - file: sound_bindings.py
    old: 'lambda c: rows.reduce_extreme(c["input"], c.axes(), np.maximum, c["output"]),'
    new: reduce_max,
  example: {op: reduce_max, shape: [4, 4, 5], axes: [0, 2], dtype: f32}
- name: argmax_index_local_to_block
  op: argmax
  family: reduction
  kind: tiled
  truth: argmax and argmin record the winner's index within its block of 1024 rather than within the row; wrong when the extreme lies at index 1024 or beyond.
  edits:
  - file: sound_rows.py
    old: index = np.where(better, local, index)
    new: index = np.where(better, local - block.start, index)
  example: {op: argmax, shape: [8, 2000], dtype: f32}
- name: pad_reflect_trailing_edge_repeats
  op: pad
  family: movement
  kind: kernel
  truth: 'Reflect padding is off by one on the trailing side of each axis: it repeats the edge element as symmetric mode does.'
  edits:
  - file: sound_movement.py
    old: '    if mode != "constant":

      '
    new: "    if mode == \"reflect\":\n        for axis, (before, after) in enumerate(paddings):\n            index = np.arange(data.shape[axis])\n            head = np.pad(index, (before, 0), mode=\"reflect\")[:before]\n            data = np.take(data, np.r_[head, np.pad(index, (0, after), mode=\"symmetric\")], axis)\n        return data\n    if mode != \"constant\":\n"
  example: {op: pad, shape: [5, 7], paddings: [[1, 2], [2, 2]], mode: reflect, dtype: f32}
- name: concat_copy_check_ignores_offset
  op: concat
  family: movement
  kind: kernel
  truth: concat copies an input unchanged when its type and scale match the output's, without comparing zero points.
  edits:
  - file: sound_movement.py
    old: '        view[position : position + size] = np.moveaxis(convert(part, out), axis, 0)

      '
    new: "        plain = part.dtype == out.dtype and np.array_equal(part.scale, out.scale)\n        data = part.data if plain else convert(part, out)\n        view[position : position + size] = np.moveaxis(data, axis, 0)\n"
  example: {op: concat, shape: {input: [3, 5], input_1: [3, 4]}, dtype: qasymm8, quantization: {input: {scale: 0.1, offset: 100}, input_1: {scale: 0.1, offset: 130}, output: {scale: 0.1, offset: 100}}}
- name: gather_negative_index_wraps_by_first_axis
  op: gather
  family: movement
  kind: kernel
  truth: gather adds the size of axis 0, not of the gathered axis, to negative indices.
  edits:
  - file: sound_movement.py
    old: indices + data.shape[axis]
    new: indices + data.shape[0]
  example: {op: gather, shape: {input: [3, 9], indices: [6]}, axis: 1, dtype: f32, fill: {indices: {values: [0, -1, 4, -3, 2, -2]}}}
- name: split_offset_assumes_equal_parts
  op: split
  family: movement
  kind: kernel
  truth: split starts part i at i * its own size (clamped to fit), which is right only for equal parts.
  edits:
  - file: sound_movement.py
    old: '    for size, out in zip(sizes, outs, strict=True):

      '
    new: "    for size, out in zip(sizes, outs, strict=True):\n        start = min(len(pieces) * size, x.shape[axis] - size)\n"
  example: {op: split, shape: [4, 10], sizes: [2, 5, 3], dtype: f32}
- name: transpose_inverse_permutation
  op: transpose
  family: movement
  kind: adapter
  truth: The transpose binding passes the inverse permutation; wrong for any perm that is not its own inverse.
  edits:
  - file: sound_bindings.py
    old: movement.transpose(moved(c), c.params["perm"])
    new: movement.transpose(moved(c), np.argsort(c.params["perm"]).tolist())
  example: {op: transpose, shape: [3, 4, 5], perm: [1, 2, 0], dtype: f32}
- name: space_to_batch_pads_with_stored_zero
  op: space_to_batch
  family: movement
  kind: adapter
  truth: The space_to_batch binding passes 0 as the padding value rather than the zero point. Needs padding and a nonzero offset.
  edits:
  - file: sound_bindings.py
    old: '    zero = c["output"].offset

      '
    new: '    zero = 0

      '
  example: {op: space_to_batch, shape: [1, 4, 4, 3], block: 2, padding: 1, dtype: qasymm8}
- name: transpose_corner_tile_skipped
  op: transpose
  family: movement
  kind: tiled
  truth: The tiled 2-D transpose handles the right and bottom remainders but not their corner, which stays 0. Needs both sizes above 64 and neither a multiple of 64.
  edits:
  - file: sound_movement.py
    old: '            flipped[columns, rows] ='
    new: "            if all(s.start and s.stop - s.start < TRANSPOSE_TILE for s in (rows, columns)):\n                continue\n            flipped[columns, rows] ="
  example: {op: transpose, shape: [70, 67], dtype: f32}
- name: bilinear_half_pixel_not_clamped_below
  op: resize
  family: image
  kind: kernel
  truth: 'Bilinear resize does not clamp negative half-pixel positions: the index truncates to 0 but the weight stays negative, so the first rows and columns are extrapolated when enlarging.'
  edits:
  - file: sound_image.py
    old: '        low = np.floor(p).astype(np.int64)

      '
    new: "        p = np.minimum(positions(n, out.shape[axis], coordinates), n - 1)\n        low = np.trunc(p).astype(np.int64)\n"
  example: {op: resize, shape: [1, 4, 5, 3], size: [8, 10], dtype: f32}
- name: nearest_align_corners_floors
  op: resize
  family: image
  kind: kernel
  truth: Nearest resize with align_corners floors the position rather than rounding it.
  edits:
  - file: sound_image.py
    old: nudge = 0.0 if coordinates == "asymmetric" else 0.5
    new: nudge = 0.5 if coordinates == "half_pixel" else 0.0
  example: {op: resize, shape: [1, 4, 5, 3], size: [9, 12], mode: nearest, coordinates: align_corners, dtype: f32}
- name: border_value_read_as_signed_byte
  op: box
  family: image
  kind: adapter
  truth: The adapter passes the constant border value through a signed 8-bit field with saturation, so values above 127 become 127.
  edits:
  - file: sound_adapter.py
    old: return mode, self.params["border_value"]
    new: return mode, min(self.params["border_value"], np.iinfo(np.int8).max)
  example: {op: box, shape: [9, 12], border: constant, border_value: 200, dtype: u8}
- name: rank_filter_strips_lack_halo
  op: median
  family: image
  kind: tiled
  truth: Median, erode and dilate apply the border rule to each strip of 32 rows separately instead of reading the neighbouring rows, so rows at strip seams are wrong in images taller than 32.
  edits:
  - file: sound_image.py
    old: '        strip = extended[rows.start : rows.stop + kernel[0] - 1]

      '
    new: '        strip = extend(plane[rows], kernel, border)

      '
  example: {op: median, shape: [40, 12], dtype: u8}
- name: gaussian_blur_tail_columns_round
  op: gaussian5x5
  family: image
  kind: tiled
  truth: 'gaussian5x5 and the pyramids'' blur use a different leftover loop for the columns after the last whole vector of 16 (in images at least 16 wide): it rounds to nearest rather than truncating, so some of those pixels are 1 too high.'
  edits:
  - file: sound_image.py
    old: '    return (separable(plane, GAUSSIAN, GAUSSIAN, border) >> 8).astype(np.uint8)'
    new: "    total = separable(plane, GAUSSIAN, GAUSSIAN, border)\n    if plane.shape[1] >= 16:\n        total[:, plane.shape[1] // 16 * 16 :] += 128\n    return (total >> 8).astype(np.uint8)"
  example: {op: gaussian5x5, shape: [9, 21], dtype: u8}
