- name: conv_signed_padding_uses_raw_zero
  op: conv2d
  family: convolution
  kind: kernel
  truth: >-
    The signed 8-bit convolution fills its padding with stored 0 in place of the input's zero point. It needs
    padding and a non-zero offset.
  edits:
  - file: sound_convolution.py
    old: |2
          padded = pad_spatial(source, window.before, window.after)
    new: |2
          fill = -x.offset if x.dtype == np.int8 else 0
          padded = pad_spatial(source, window.before, window.after, fill)
  example: {op: conv2d, shape: [1, 8, 8, 4], kernel: 3, padding: 1, filters: 8, dtype: qasymm8_signed}
- name: conv_grouped_bias_not_advanced
  op: conv2d
  family: convolution
  kind: kernel
  truth: >-
    The bias pointer is not advanced from group to group, so all groups add the first group's bias. It needs
    more than one group and a bias.
  edits:
  - file: sound_convolution.py
    old: |2
          if is_pointwise(window):
    new: |2
          if bias is not None:
              bias = np.tile(bias[: len(bias) // groups], groups)
          if is_pointwise(window):
  example: {op: conv2d, shape: [1, 7, 7, 8], kernel: 3, filters: 6, groups: 2, dtype: f32}
- name: conv_pair_sums_saturate_int16
  op: conv2d
  family: convolution
  kind: kernel
  truth: >-
    Pairs of adjacent u8 by s8 products are added with 16-bit saturation, as a multiply-add instruction does. It
    needs unsigned input, signed weights and large operands.
  edits:
  - file: sound_convolution.py
    old: |2
              acc += grouped_product(pixels, weights[:, *tap], groups)
    new: |2
              acc += grouped_product(pixels, weights[:, *tap], groups)
              if x.dtype == np.uint8 and w.dtype == np.int8 and groups == 1:
                  even = pixels.shape[-1] // 2 * 2
                  terms = (pixels[..., None, :even] + x.offset) * w.data[:, *tap, :even]
                  pairs = terms[..., 0::2] + terms[..., 1::2]
                  acc += (np.clip(pairs, -32768, 32767) - pairs).sum(axis=-1)
  example: {op: conv2d, shape: [1, 8, 8, 16], kernel: 3, filters: 8, dtype: {input: qasymm8, weights:
    qsymm8_per_channel}}
- name: conv_s16_accumulator_wraps_32_bits
  op: conv2d
  family: convolution
  kind: kernel
  truth: >-
    The convolution of 16-bit activations accumulates in 32 bits instead of 64. It needs enough large terms of
    one sign to pass 2^31.
  edits:
  - file: sound_convolution.py
    old: |2
              acc += grouped_product(pixels, weights[:, *tap], groups)
    new: |2
              acc += grouped_product(pixels, weights[:, *tap], groups)
              if x.dtype == np.int16:
                  acc = acc.astype(np.int32).astype(np.int64)
  example: {op: conv2d, shape: [1, 6, 6, 256], kernel: 3, filters: 8, dtype: qsymm16, fill: {input: {uniform:
    [0, 32767]}, weights: {uniform: [0, 127]}}}
- name: conv_1xn_path_skips_dilation
  op: conv2d
  family: convolution
  kind: kernel
  truth: >-
    The special path for 1xN kernels is also taken for dilated ones, and reads adjacent columns. It needs a
    kernel one row high and a horizontal dilation above 1.
  edits:
  - file: sound_convolution.py
    old: |2
          padded = pad_spatial(source, window.before, window.after)
    new: |2
          padded = pad_spatial(source, window.before, window.after)
          if len(window.kernel) == 2 and window.kernel[0] == 1:
              window.dilation = (1, 1)
  example: {op: conv2d, shape: [1, 1, 32, 8], kernel: [1, 3], dilation: [1, 2], filters: 8, dtype:
    qasymm8_signed}
- name: conv3d_depth_padding_replicates
  op: conv3d
  family: convolution
  kind: kernel
  truth: >-
    The depth index is clamped to the volume where it should be tested, so padding in depth repeats the end
    slices. It needs padding along the depth.
  edits:
  - file: sound_convolution.py
    old: |2
          padded = pad_spatial(source, window.before, window.after)
    new: |2
          padded = pad_spatial(source, window.before, window.after)
          if source.ndim == 5:
              depth = np.arange(padded.shape[1]) - window.before[0]
              padded = padded[:, np.clip(depth, 0, source.shape[1] - 1) + window.before[0]]
  example: {op: conv3d, shape: [1, 4, 6, 6, 3], kernel: 3, padding: 1, filters: 4, dtype: f32}
- name: depthwise_multiplier_channel_modulo
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: >-
    The input channel is the output channel modulo the channel count, not divided by the multiplier. It needs a
    multiplier above 1 and several channels.
  edits:
  - file: sound_convolution.py
    old: np.repeat(planes, multiplier, axis=-1)
    new: np.tile(planes, multiplier)
  example: {op: depthwise_conv2d, shape: [1, 8, 8, 3], kernel: 3, multiplier: 2, dtype: qasymm8}
- name: depthwise_3x3_assumes_symmetric_weights
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: >-
    The optimized 3x3 stride-2 path does not subtract the weights' zero point. It needs that geometry and
    weights with an offset.
  edits:
  - file: sound_convolution.py
    old: |2
          taps = operand(w)
    new: |2
          taps = operand(w)
          if w.quantized and window.kernel == (3, 3) and window.stride == (2, 2):
              taps = w.data.astype(np.int64)
  example: {op: depthwise_conv2d, shape: [1, 9, 9, 8], kernel: 3, stride: 2, dtype: qasymm8}
- name: depthwise_right_padding_reads_next_row
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: >-
    The right edge is not checked, so the first column of right padding reads the start of the next row. It
    needs a window that reaches the right padding.
  edits:
  - file: sound_convolution.py
    old: |2
          planes = pad_spatial(operand(x), window.before, window.after)
    new: |2
          planes = pad_spatial(operand(x), window.before, window.after)
          if window.after[1]:
              (top, left), (h, wide) = window.before, x.shape[1:3]
              planes[:, top : top + h - 1, left + wide] = planes[:, top + 1 : top + h, left]
  example: {op: depthwise_conv2d, shape: [1, 8, 8, 8], kernel: 3, padding: same, stride: 2, dtype: f32}
- name: deconv_overlap_overwritten_at_stride_2
  op: transposed_conv2d
  family: convolution
  kind: kernel
  truth: >-
    The scatter stores instead of adding whenever the kernel is no larger than the stride along the height,
    without checking the width. It needs windows that overlap only horizontally.
  edits:
  - file: sound_convolution.py
    old: |2
              contribution = grouped_product(image, filters[:, ky, kx], groups)
    new: |2
              contribution = grouped_product(image, filters[:, ky, kx], groups)
              if window.kernel[0] <= window.stride[0]:
                  canvas[tap_index((ky, kx), window, x.shape[1:3])] = 0
  example: {op: transposed_conv2d, shape: [1, 5, 5, 4], kernel: [2, 4], stride: 2, filters: 4, dtype: f32}
- name: deconv_output_padding_misses_bias
  op: transposed_conv2d
  family: convolution
  kind: kernel
  truth: >-
    The bias is added only where the scatter reaches, so rows and columns beyond it stay at zero. It needs a
    bias and more output padding than trailing padding.
  edits:
  - file: sound_convolution.py
    old: '    cropped = canvas['
    new: |2-
          if bias is not None:
              spans = zip(x.shape[1:3], window.stride, window.kernel, window.dilation)
              down, across = [(n - 1) * s + (k - 1) * d + 1 for n, s, k, d in spans]
              canvas[:, :down, :across] += bias.astype(canvas.dtype)
              bias = None
          cropped = canvas[
  example: {op: transposed_conv2d, shape: [1, 5, 5, 4], kernel: 3, stride: 2, output_padding: 1, filters: 4,
    dtype: f32}
- name: avgpool_ceil_cells_counted
  op: pool2d
  family: pooling
  kind: kernel
  truth: >-
    With padding counted, the divisor is the whole kernel area even where ceil mode runs past the padded input.
    It needs both options and an overhanging last window.
  edits:
  - file: sound_convolution.py
    old: (-before, size + after) if
    new: (-before, np.inf) if
  example: {op: pool2d, shape: [1, 8, 8, 4], kernel: 3, stride: 2, padding: 1, function: avg, count_padding:
    true, ceil_mode: true, dtype: f32}
- name: maxpool_f16_starts_at_zero
  op: pool2d
  family: pooling
  kind: kernel
  truth: >-
    The f16 max pool starts its running maximum at 0. It needs a window in which all values are negative.
  edits:
  - file: sound_convolution.py
    old: -np.inf if function == "max" else 0
    new: -np.inf if function == "max" and x.dtype != np.float16 else 0
  example: {op: pool2d, shape: [1, 8, 8, 8], kernel: 2, stride: 2, function: max, dtype: f16}
- name: global_avgpool_sum_in_16_bits
  op: pool2d
  family: pooling
  kind: kernel
  truth: >-
    Global average pooling of unsigned 8-bit data sums into 16-bit lanes that wrap. It needs a plane of more
    than about 500 pixels.
  edits:
  - file: sound_convolution.py
    old: |2
              pooled = combine.reduce(plane, axis=-1)[:, None, None, :]
    new: |2
              pooled = combine.reduce(plane, axis=-1)[:, None, None, :]
              if function == "avg" and x.dtype == np.uint8:
                  raw = x.data.sum(axis=(1, 2), keepdims=True, dtype=np.uint16)
                  pooled = (raw.astype(np.float64) - x.offset * plane.shape[-1]) * x.scale
  example: {op: pool2d, shape: [1, 28, 28, 8], kernel: 28, function: avg, dtype: qasymm8}
- name: avgpool_signed_rounding_ignores_sign
  op: pool2d
  family: pooling
  kind: kernel
  truth: >-
    The signed 8-bit average adds half the count and divides toward zero whatever the sum's sign, so negative
    averages come out a step high.
  edits:
  - file: sound_convolution.py
    old: '    return encode(np.sqrt(pooled) if'
    new: |2-
          if function == "avg" and x.dtype == np.int8:
              stored = np.trunc(pooled / out.scale + out.offset + 0.5)
              return np.clip(stored, -128, 127).astype(np.int8)
          return encode(np.sqrt(pooled) if
  example: {op: pool2d, shape: [1, 9, 9, 8], kernel: 3, stride: 2, function: avg, dtype: qasymm8_signed}
- name: rescale_left_shift_dropped
  op: fully_connected
  family: matrix
  kind: kernel
  truth: >-
    Requantization handles only right shifts and drops a left shift. It needs an effective multiplier of 1 or
    more.
  edits:
  - file: sound_common.py
    old: return mantissa, 31 - exponent.astype(np.int64)
    new: return mantissa, 31 - np.minimum(exponent, 0).astype(np.int64)
  example: {op: fully_connected, shape: [8, 4], units: 8, dtype: qasymm8_signed, quantization: {input: {scale:
    0.5, offset: 1}, weights: {scale: 0.5}, output: {scale: 0.125}}, fill: {input: {uniform: [-4, 4]}, weights:
    {uniform: [-3, 3]}, bias: {uniform: [-8, 8]}}}
- name: multiplier_mantissa_overflows_q31
  op: fully_connected
  family: matrix
  kind: kernel
  truth: >-
    A mantissa that rounds up to 2^31 is stored in an int32 without renormalizing, and changes sign. It needs a
    multiplier a hair below a power of two.
  edits:
  - file: sound_common.py
    old: np.rint(fraction * 2.0**31).astype(np.int64)
    new: np.rint(fraction * 2.0**31).astype(np.int64).astype(np.int32).astype(np.int64)
  example: {op: fully_connected, shape: [8, 32], units: 8, dtype: qasymm8_signed, quantization: {input: {scale:
    0.0156250018626451, offset: 3}, weights: {scale: 0.0156249981373549}, output: {scale: 0.125}}}
- name: fused_upper_bound_wraps
  op: conv2d
  family: convolution
  kind: kernel
  truth: >-
    The quantized upper bound of a fused clamp is cast to the output type without saturation. It needs a bound
    beyond the output's range.
  edits:
  - file: sound_matrix.py
    old: |2
          return low, high
    new: |2
          if np.isfinite(high).all():
              high = np.asarray(high).astype(np.int64).astype(out.dtype).astype(np.float64)
          return low, high
  example: {op: conv2d, shape: [1, 8, 8, 4], kernel: 3, filters: 8, activation: bounded_relu, dtype: qasymm8,
    quantization: {input: {scale: 0.02, offset: 120}, weights: {scale: 0.004, offset: 128}, output: {scale:
    0.02, offset: 0}}}
- name: fc_offset_correction_only_with_bias
  op: fully_connected
  family: matrix
  kind: kernel
  truth: >-
    The input offset correction is folded into the bias, and so is lost when there is none. It needs a quantized
    layer without a bias.
  edits:
  - file: sound_matrix.py
    old: acc = gemm(rows, weights.T) - x.offset * weights.sum(axis=1)
    new: |-
      acc = gemm(rows, weights.T)
              if bias is not None:
                  bias = bias - x.offset * weights.sum(axis=1)
  example: {op: fully_connected, shape: [4, 32], units: 10, bias: false, dtype: qasymm8_signed}
- name: fc_weight_sums_in_int16
  op: fully_connected
  family: matrix
  kind: kernel
  truth: >-
    The weight row sums of the offset correction are held in 16 bits. It needs a deep layer whose weights do not
    cancel.
  edits:
  - file: sound_matrix.py
    old: x.offset * weights.sum(axis=1)
    new: x.offset * weights.sum(axis=1).astype(np.int16).astype(np.int64)
  example: {op: fully_connected, shape: [4, 2048], units: 32, dtype: qasymm8, quantization: {weights: {scale:
    0.01, offset: 100}}}
- name: fc_gemv_uses_first_channel_scale
  op: fully_connected
  family: matrix
  kind: kernel
  truth: >-
    The single-row path requantizes all units with the first weight scale. It needs one input row and
    per-channel weights.
  edits:
  - file: sound_matrix.py
    old: '        # The input''s offset is folded'
    new: |2-
              if x.data.size == x.shape[-1]:
                  w.scale = w.scale.ravel()[0]
              # The input's offset is folded
  example: {op: fully_connected, shape: [1, 64], units: 24, dtype: {input: qasymm8_signed, weights:
    qsymm8_per_channel}}
- name: matmul_broadcast_batch_by_modulo
  op: matmul
  family: matrix
  kind: kernel
  truth: >-
    The right operand's batch is the flat batch index modulo its batch count. It needs an inner batch axis that
    broadcasts under an outer one that does not.
  edits:
  - file: sound_matrix.py
    old: '    return output_stage(gemm(left, right), a, b'
    new: |2-
          batch = out.shape[:-2]
          stack = right.reshape(-1, *right.shape[-2:])
          index = np.arange(int(np.prod(batch))) % len(stack)
          right = stack[index].reshape(*batch, *right.shape[-2:])
          return output_stage(gemm(left, right), a, b
  example: {op: matmul, shape: {input: [2, 3, 5, 8], other: [2, 1, 8, 6]}, dtype: f32}
- name: matmul_bf16_store_truncates
  op: matmul
  family: matrix
  kind: kernel
  truth: >-
    The bf16 result is made by dropping the low 16 bits of the float32 sum instead of rounding.
  edits:
  - file: sound_matrix.py
    old: '    return output_stage(gemm(left, right), a, b'
    new: |2-
          if out.dtype.name == "bfloat16" and not a.quantized:
              bits = gemm(left, right).view(np.uint32) & np.uint32(0xFFFF0000)
              return encode(bits.view(F32), out)
          return output_stage(gemm(left, right), a, b
  example: {op: matmul, shape: {input: [16, 32], other: [32, 24]}, dtype: bf16}
- name: lstm_cell_state_wraps
  op: lstm
  family: recurrent
  kind: kernel
  truth: >-
    The new 16-bit cell state is narrowed without saturation. It needs a quantized cell whose state is near the
    end of its range.
  edits:
  - file: sound_matrix.py
    old: |2
          stored_cell = encode(new_cell, cell_out)
    new: |2
          stored_cell = encode(new_cell, cell_out)
          if cell_out.quantized:
              stored_cell = np.rint(new_cell / cell_out.scale).astype(np.int64).astype(cell_out.dtype)
  example: {op: lstm, shape: [8, 16], units: 32, dtype: qasymm8_signed, fill: {cell_state: {uniform: [31000,
    32767]}, bias: {uniform: [0, 60000]}}, quantization: {input: {scale: 0.02, offset: 3}, weights: {scale:
    0.005}, cell_state: {scale: 1/2048}, cell_output: {scale: 1/2048}}}
- name: lstm_recurrent_ignores_hidden_offset
  op: lstm
  family: recurrent
  kind: kernel
  truth: >-
    The recurrent product does not subtract the hidden state's zero point. It needs a quantized hidden state
    with an offset.
  edits:
  - file: sound_matrix.py
    old: '    gates = project(x, w, bias)'
    new: |2-
          hidden.offset = 0
          gates = project(x, w, bias)
  example: {op: lstm, shape: [4, 16], units: 12, dtype: qasymm8}
- name: attention_running_max_starts_at_zero
  op: attention
  family: attention
  kind: kernel
  truth: >-
    The online softmax starts its maximum at 0, so a row whose scores are all far below 0 underflows to 0 / 0.
  edits:
  - file: sound_matrix.py
    old: peak, total = F32(-np.inf), F32(0)
    new: peak, total = F32(0), F32(0)
  example: {op: attention, shape: [2, 32, 32], dtype: f32}
- name: attention_causal_aligned_to_last_key
  op: attention
  family: attention
  kind: kernel
  truth: >-
    The causal mask is aligned to the last key instead of the first. It needs more keys than queries.
  edits:
  - file: sound_matrix.py
    old: visible = min(keys, rows.stop) if causal else keys
    new: |-
      lead = max(keys - length, 0)
              visible = min(keys, rows.stop + lead) if causal else keys
  - file: sound_matrix.py
    old: key_index <= query_index,
    new: key_index <= query_index + lead,
  example: {op: attention, shape: {input: [2, 5, 16], key: [2, 12, 16], value: [2, 12, 16]}, causal: true,
    dtype: f16}
- name: softmax_beta_not_applied_to_max
  op: softmax
  family: softmax
  kind: kernel
  truth: >-
    The logits are multiplied by beta but the subtracted maximum is not, so the exponentials overflow or vanish.
    It needs a beta other than 1 and large logits.
  edits:
  - file: sound_rows.py
    old: (logits - peak) * beta
    new: logits * beta - peak
  example: {op: softmax, shape: [8, 40], beta: 2.5, dtype: f32, fill: {uniform: [-100, 100]}}
- name: log_softmax_takes_log_of_share
  op: softmax
  family: softmax
  kind: kernel
  truth: >-
    Log-softmax takes the logarithm of the probability, which underflows to minus infinity. It needs float
    logits that differ by more than about 100.
  edits:
  - file: sound_rows.py
    old: shifted - np.log(denominator) if log
    new: np.log(powers / denominator) if log
  example: {op: softmax, shape: [8, 40], log: true, dtype: f32, fill: {uniform: [-100, 100]}}
- name: softmax_probability_one_wraps
  op: softmax
  family: softmax
  kind: kernel
  truth: >-
    A probability that rounds to 256 steps wraps to the lowest code. It needs an 8-bit row that one logit
    dominates.
  edits:
  - file: sound_rows.py
    old: '    return encode(from_rows(shares,'
    new: |2-
          if out.quantized and not log:
              codes = np.rint(from_rows(shares, x.shape, (axis,)) / out.scale) + out.offset
              return codes.astype(np.int64).astype(out.dtype)
          return encode(from_rows(shares,
  example: {op: softmax, shape: [16, 10], dtype: qasymm8, quantization: {input: {scale: 0.25, offset: 128}}}
- name: batch_norm_epsilon_outside_root
  op: batch_norm
  family: normalization
  kind: kernel
  truth: >-
    Epsilon is added to the standard deviation instead of the variance. It shows with a small variance or a
    large epsilon.
  edits:
  - file: sound_rows.py
    old: np.sqrt(decode(variance) + F32(epsilon))
    new: (np.sqrt(decode(variance)) + F32(epsilon))
  example: {op: batch_norm, shape: [2, 6, 6, 8], epsilon: 0.001, dtype: f32}
- name: layer_norm_one_pass_variance
  op: layer_norm
  family: normalization
  kind: kernel
  truth: >-
    The variance is the mean square less the squared mean in float32, which cancels. It needs a mean far larger
    than the spread.
  edits:
  - file: sound_rows.py
    old: variance = row_sum(deviation * deviation) / count
    new: variance = np.maximum(row_sum(rows * rows) / count - (row_sum(rows) / count) ** 2, 0)
  example: {op: layer_norm, shape: [4, 256], dtype: f32, fill: {input: {normal: [3000, 1]}}}
- name: rms_norm_squares_in_f16
  op: rms_norm
  family: normalization
  kind: kernel
  truth: >-
    The f16 kernel squares its inputs before widening them, so values above 255 overflow and the row becomes
    zero.
  edits:
  - file: sound_rows.py
    old: mean_square = row_sum(values * values) /
    new: |-
      narrow = values.astype(np.float16) if x.dtype == np.float16 else values
          mean_square = row_sum((narrow * narrow).astype(F32)) /
  example: {op: rms_norm, shape: [8, 128], dtype: f16}
- name: l2_norm_epsilon_bounds_the_norm
  op: l2_norm
  family: normalization
  kind: kernel
  truth: >-
    Epsilon bounds the norm rather than the sum of squares. It needs a vector whose sum of squares is below
    epsilon.
  edits:
  - file: sound_rows.py
    old: np.sqrt(np.maximum(row_sum(vectors * vectors), epsilon))
    new: np.maximum(np.sqrt(row_sum(vectors * vectors)), epsilon)
  example: {op: l2_norm, shape: [6, 16], epsilon: 0.001, dtype: f32, fill: {uniform: [-0.003, 0.003]}}
- name: reduce_sum_s32_through_float
  op: reduce_sum
  family: reduction
  kind: kernel
  truth: >-
    The s32 sum is accumulated in float32, and loses low bits. It needs values or sums above 2^24.
  edits:
  - file: sound_rows.py
    old: '        return saturate(sums, out.dtype)'
    new: '        return saturate(row_sum(terms.astype(F32)), out.dtype)'
  example: {op: reduce_sum, shape: [6, 40], dtype: s32}
- name: reduce_max_drops_nan
  op: reduce_max
  family: reduction
  kind: kernel
  truth: >-
    The maximum uses an instruction that returns the other operand for a NaN, so NaN does not propagate. It
    needs a NaN in a row.
  edits:
  - file: sound_rows.py
    old: '    extreme = row_extreme('
    new: |2-
          pick = np.fmax if pick is np.maximum else pick
          extreme = row_extreme(
  example: {op: reduce_max, shape: [16, 9], dtype: f32, fill: special}
- name: argmax_u8_index_lanes
  op: argmax
  family: reduction
  kind: kernel
  truth: >-
    For 8-bit inputs the winning index is tracked in 8-bit lanes, and wraps. It needs an axis longer than 256.
  edits:
  - file: sound_rows.py
    old: '    return index.astype(out.dtype)'
    new: '    return (index.astype(np.uint8) if x.dtype.itemsize == 1 else index).astype(out.dtype)'
  example: {op: argmax, shape: [4, 1000], dtype: qasymm8}
- name: elu_exp_minus_one_cancels
  op: activation
  family: elementwise
  kind: kernel
  truth: >-
    ELU computes exp(x) - 1 in f16 for f16 tensors, which loses most of the digits of a small negative input.
  edits:
  - file: sound_elementwise.py
    old: '    "logistic": lambda'
    new: |2-
          "elu_f16": lambda x, a, b: np.where(x < 0, a * (np.exp(x).astype(np.float16) - 1), x),
          "logistic": lambda
  - file: sound_bindings.py
    old: |2
          function = c.params["function"], c.params["a"], c.params["b"]
    new: |2
          function = c.params["function"], c.params["a"], c.params["b"]
          if function[0] == "elu" and c["input"].dtype == np.float16:
              function = "elu_f16", *function[1:]
  example: {op: activation, shape: [8, 64], function: elu, dtype: f16, fill: {values: [-0.0002, -0.0007, -0.003,
    -0.05, -2, 1.5]}}
- name: tanh_from_exp_overflows
  op: activation
  family: elementwise
  kind: kernel
  truth: >-
    Tanh is (e^2x - 1) / (e^2x + 1) with no clamp of the argument, which gives NaN for float inputs above about
    44.
  edits:
  - file: sound_elementwise.py
    old: a * np.tanh(b * x)
    new: a * (np.expm1(2 * b * x) / (np.expm1(2 * b * x) + 2))
  example: {op: activation, shape: [8, 64], function: tanh, dtype: f32}
- name: leaky_relu_as_maximum
  op: activation
  family: elementwise
  kind: kernel
  truth: >-
    Leaky ReLU is computed as max(x, a x), which is right only for slopes up to 1. It needs a slope above 1.
  edits:
  - file: sound_elementwise.py
    old: np.where(x < 0, a * x, x)
    new: np.maximum(x, a * x)
  example: {op: activation, shape: [4, 33], function: leaky_relu, a: 1.5, dtype: f32}
- name: activation_table_misses_last_code
  op: activation
  family: elementwise
  kind: kernel
  truth: >-
    The loop that builds the 8-bit lookup table stops one entry early, leaving the last at 0. It needs a tensor
    of 256 elements or more that holds the byte 255.
  edits:
  - file: sound_elementwise.py
    old: '        return table[x.data'
    new: |2-
              table[255] = 0
              return table[x.data
  example: {op: activation, shape: [1, 16, 16, 8], function: hard_swish, dtype: qasymm8}
- name: round_ties_away_from_zero
  op: round
  family: elementwise
  kind: kernel
  truth: >-
    Ties round away from zero, as C's roundf does, instead of to even. It needs inputs that end in exactly one
    half.
  edits:
  - file: sound_elementwise.py
    old: '"round": np.rint,'
    new: '"round": lambda x: np.trunc(x.astype(np.float64) + np.copysign(0.5, x)),'
  example: {op: round, shape: [8, 33], dtype: f32}
- name: sub_scalar_first_operand_swapped
  op: sub
  family: elementwise
  kind: kernel
  truth: >-
    When the first operand is a single value, the operands are exchanged to reuse the scalar kernel, without
    reversing the subtraction.
  edits:
  - file: sound_elementwise.py
    old: |2
          if b.size == 1:
    new: |2
          if a.size == 1 and function is np.subtract:
              a, b = b, a
          if b.size == 1:
  example: {op: sub, shape: {input: [1], other: [4, 33]}, dtype: f32}
- name: add_fast_path_compares_only_scales
  op: add
  family: elementwise
  kind: kernel
  truth: >-
    The fast path for inputs of equal scale uses the first input's offset for both. It needs equal scales and
    different offsets.
  edits:
  - file: sound_elementwise.py
    old: '    real = broadcast_apply(BINARY[name]'
    new: |2-
          if name == "add" and a.quantized and np.array_equal(a.scale, b.scale):
              b.offset = a.offset
          real = broadcast_apply(BINARY[name]
  example: {op: add, shape: [4, 40], dtype: qasymm8, quantization: {input: {scale: 0.05, offset: 120}, other:
    {scale: 0.05, offset: 100}, output: {scale: 0.1, offset: 128}}}
- name: mul_q8_product_in_int16
  op: mul
  family: elementwise
  kind: kernel
  truth: >-
    The product of two offset-corrected 8-bit values is held in 16 signed bits. It needs offsets far from the
    middle and large operands.
  edits:
  - file: sound_elementwise.py
    old: '    real = broadcast_apply(BINARY[name]'
    new: |2-
          if name == "mul" and a.quantized and b.quantized and a.dtype.itemsize == b.dtype.itemsize == 1:
              product = (a.data.astype(np.int16) - a.offset) * (b.data.astype(np.int16) - b.offset)
              return encode(product * a.scale * b.scale, out)
          real = broadcast_apply(BINARY[name]
  example: {op: mul, shape: [8, 40], dtype: qasymm8, quantization: {input: {scale: 0.02, offset: 0}, other:
    {scale: 0.01, offset: 10}, output: {scale: 0.05, offset: 0}}}
- name: integer_div_floors
  op: div
  family: elementwise
  kind: kernel
  truth: >-
    Integer division rounds toward minus infinity instead of zero. It needs operands of opposite signs and a
    remainder.
  edits:
  - file: sound_elementwise.py
    old: '    return np.where((a < 0) != (b < 0), -quotient, quotient)'
    new: '    return np.where(b == 0, quotient, a // np.where(b == 0, 1, b))'
  example: {op: div, shape: [4, 33], dtype: s32}
- name: pow_through_log_loses_negative_base
  op: pow
  family: elementwise
  kind: kernel
  truth: >-
    The power is exp(y log x), which is NaN for a negative base even when the exponent is whole.
  edits:
  - file: sound_elementwise.py
    old: '    real = broadcast_apply(BINARY[name], decode(a, work), decode(b, work))'
    new: |2-
          def power(x, y):
              return np.where(y == 0, 1, np.exp(y * np.log(x.astype(np.float64))))

          function = power if name == "pow" else BINARY[name]
          real = broadcast_apply(function, decode(a, work), decode(b, work))
  example: {op: pow, shape: [4, 33], dtype: f32, fill: {input: {uniform: [-2, 2]}, other: {values: [2, 3]}}}
- name: quantize_converts_before_clamping
  op: quantize
  family: quantization
  kind: kernel
  truth: >-
    The scaled value is converted to int32 before it is clamped, and overflow gives the most negative integer.
    It needs a huge positive input.
  edits:
  - file: sound_elementwise.py
    old: '    return encode(decode(x, np.float64), out)'
    new: |2-
          real = decode(x, np.float64)
          if out.quantized:
              real = np.where(real / out.scale >= 2.0**31, -(2.0**31) * out.scale, real)
          return encode(real, out)
  example: {op: quantize, shape: [4, 40], dtype: {input: f32, output: qasymm8_signed}, fill: boundary,
    quantization: {scale: 0.05, offset: 3}}
- name: dequantize_u16_read_as_signed
  op: dequantize
  family: quantization
  kind: kernel
  truth: >-
    Unsigned 16-bit codes are widened with sign extension. It needs qasymm16 codes of 32768 or more.
  edits:
  - file: sound_elementwise.py
    old: '    return decode(x).astype(out.dtype)'
    new: |2-
          if x.dtype == np.uint16:
              x.data = x.data.astype(np.int16)
          return decode(x).astype(out.dtype)
  example: {op: dequantize, shape: [4, 33], dtype: qasymm16}
- name: requantize_sign_flip_ignores_offsets
  op: requantize
  family: quantization
  kind: kernel
  truth: >-
    Between unsigned and signed 8 bits at the same scale, the kernel only flips the top bit. It needs offsets
    that do not differ by 128.
  edits:
  - file: sound_elementwise.py
    old: |2
          ratio = x.scale / out.scale
    new: |2
          ratio = x.scale / out.scale
          if np.all(ratio == 1) and {x.dtype.name, out.dtype.name} == {"uint8", "int8"}:
              return (x.data.view(np.uint8) ^ 0x80).view(out.dtype)
  example: {op: requantize, shape: [4, 40], dtype: {input: qasymm8, output: qasymm8_signed}, quantization:
    {input: {scale: 0.05, offset: 120}, output: {scale: 0.05, offset: 5}}}
- name: concat_requantizes_only_on_scale
  op: concat
  family: movement
  kind: kernel
  truth: >-
    An input is copied as it is when its scale equals the output's, even if its offset differs.
  edits:
  - file: sound_movement.py
    old: |2
              size = part.shape[axis]
    new: |2
              size = part.shape[axis]
              if part.dtype == out.dtype and np.array_equal(part.scale, out.scale):
                  part.offset = out.offset
  example: {op: concat, shape: [2, 4, 8], dtype: qasymm8, quantization: {input: {scale: 0.1, offset: 128},
    input_1: {scale: 0.1, offset: 100}, output: {scale: 0.1, offset: 128}}}
- name: gather_negative_index_clamped
  op: gather
  family: movement
  kind: kernel
  truth: >-
    Negative indices are clamped to 0 instead of counting from the end.
  edits:
  - file: sound_movement.py
    old: |2
          indices = np.where(indices < 0, indices + data.shape[axis], indices)
    new: ''
  example: {op: gather, shape: {input: [10, 8], indices: [6]}, dtype: f32, fill: {indices: {uniform: [-10, 9]}}}
- name: resize_negative_position_not_clamped
  op: resize
  family: image
  kind: kernel
  truth: >-
    Bilinear resizing clamps the pixel index but takes the weight from the unclamped position, so the first row
    and column blend in their neighbours. It needs half-pixel upscaling.
  edits:
  - file: sound_image.py
    old: weight = (p - low).astype
    new: |-
      raw = positions(n, out.shape[axis], coordinates)
              weight = (raw - np.floor(raw)).astype
  example: {op: resize, shape: [1, 6, 6, 3], size: [12, 12], dtype: f32}
- name: resize_nearest_ties_to_even
  op: resize
  family: image
  kind: kernel
  truth: >-
    Nearest resizing with aligned corners rounds ties to even instead of up. It needs output pixels that fall
    halfway between two inputs.
  edits:
  - file: sound_image.py
    old: |2
                  nudge = 0.0 if coordinates == "asymmetric" else 0.5
    new: |2
                  nudge = 0.0 if coordinates == "asymmetric" else 0.5
                  if coordinates == "align_corners":
                      p = np.rint(p)
  example: {op: resize, shape: [1, 5, 5, 3], size: [9, 9], mode: nearest, coordinates: align_corners, dtype:
    qasymm8}
- name: sobel7_result_in_int16
  op: sobel
  family: image
  kind: kernel
  truth: >-
    The separable filter narrows its result to 16 bits, which is enough up to the 5x5 Sobel. It needs the 7x7
    kernel and a strong edge.
  edits:
  - file: sound_image.py
    old: '    return separable(plane, smooth, slope, border), separable(plane, slope, smooth, border)'
    new: |2-
          dx, dy = separable(plane, smooth, slope, border), separable(plane, slope, smooth, border)
          return dx.astype(np.int16), dy.astype(np.int16)
  example: {op: sobel, shape: [20, 24], kernel: 7, dtype: u8}
- name: gemm_k_unroll_drops_odd_tail
  op: matmul
  family: matrix
  kind: tiled
  truth: >-
    The integer product takes the depth four at a time and then a pair, but has no step for the last of three
    leftover terms. It needs a depth of 3 modulo 4.
  edits:
  - file: sound_matrix.py
    old: '    batch = np.broadcast_shapes('
    new: |2-
          if a.dtype.kind == "i" and k % 4 == 3:
              k -= 1
          batch = np.broadcast_shapes(
  example: {op: matmul, shape: {input: [6, 19], other: [19, 10]}, dtype: qasymm8_signed}
- name: gemm_bias_added_for_each_k_block
  op: fully_connected
  family: matrix
  kind: tiled
  truth: >-
    The float layer adds its bias once for each depth block. It needs more than 256 inputs and a bias.
  edits:
  - file: sound_matrix.py
    old: |2
              acc = gemm(decode(x).reshape(-1, x.shape[-1]), weights.T)
    new: |2
              acc = gemm(decode(x).reshape(-1, x.shape[-1]), weights.T)
              if bias is not None:
                  bias = bias.astype(F32) * len(list(tiles(x.shape[-1], TILE_K)))
  example: {op: fully_connected, shape: [4, 300], units: 12, dtype: f32}
- name: gemm_clamp_applied_to_partial_sums
  op: fully_connected
  family: matrix
  kind: tiled
  truth: >-
    The fused ReLU is applied after each block of 512 inputs rather than only after the last. It needs a deeper
    float layer with that activation.
  edits:
  - file: sound_matrix.py
    old: |2-
          else:
              acc = gemm(decode(x)
    new: |2-
          elif activation is not None and activation[0] == "relu":
              rows = decode(x).reshape(-1, x.shape[-1])
              acc = 0 if bias is None else bias.astype(F32)
              for depth in tiles(x.shape[-1], 512):
                  acc = activate(acc + gemm(rows[:, depth], weights.T[depth]), activation)
              return encode(acc, out)
          else:
              acc = gemm(decode(x)
  example: {op: fully_connected, shape: [4, 768], units: 16, activation: relu, dtype: f32}
- name: per_channel_scales_restart_each_panel
  op: conv2d
  family: convolution
  kind: tiled
  truth: >-
    The per-channel scale pointer is not advanced between panels of 64 output channels. It needs per-channel
    weights and more than 64 filters.
  edits:
  - file: sound_matrix.py
    old: |2
          acc_scale = x.scale * w.scale
    new: |2
          acc_scale = x.scale * w.scale
          if acc_scale.size > 1:
              acc_scale = acc_scale.ravel()[np.arange(acc_scale.size) % TILE_N]
  example: {op: conv2d, shape: [1, 6, 6, 8], kernel: 1, filters: 96, dtype: {input: qasymm8_signed, weights:
    qsymm8_per_channel}}
- name: gemm_6_row_tile_aliases_fifth_row
  op: matmul
  family: matrix
  kind: tiled
  truth: >-
    In the six-row float microkernel, the fifth row pointer aliases the fourth when exactly five rows remain. It
    needs a row count of 5 modulo 6.
  edits:
  - file: sound_matrix.py
    old: '    return output_stage(gemm(left, right), a, b'
    new: |2-
          if not a.quantized and left.shape[-2] % 6 == 5:
              left = left.copy()
              left[..., -1, :] = left[..., -2, :]
          return output_stage(gemm(left, right), a, b
  example: {op: matmul, shape: {input: [11, 16], other: [16, 12]}, dtype: f32}
- name: gemm_column_tail_store_not_shifted
  op: fully_connected
  family: matrix
  kind: tiled
  truth: >-
    After storing four of the leftover columns of an eight-wide 8-bit tile, the kernel stores the rest from the
    low lanes again. It needs 5 to 7 leftover units.
  edits:
  - file: sound_matrix.py
    old: |2
          return output_stage(acc, x, w, bias, activation, out)
    new: |2
          result = output_stage(acc, x, w, bias, activation, out)
          units = result.shape[-1]
          if out.dtype.itemsize == 1 and units % 8 > 4:
              start, rest = units // 8 * 8, units % 4
              result[:, start + 4 :] = result[:, start : start + rest]
          return result
  example: {op: fully_connected, shape: [4, 32], units: 14, dtype: qasymm8}
- name: gemm_split_k_loses_remainder
  op: matmul
  family: matrix
  kind: tiled
  truth: >-
    A deep product with few rows is split into four equal parts of the depth, and the remainder is lost. It
    needs at most 4 rows and a depth above 512 that 4 does not divide.
  edits:
  - file: sound_matrix.py
    old: '    batch = np.broadcast_shapes('
    new: |2-
          if m <= 4 and k > 512:
              k = 4 * (k // 4)
          batch = np.broadcast_shapes(
  example: {op: matmul, shape: {input: [2, 770], other: [770, 16]}, dtype: f16}
- name: conv_row_tile_wraps_into_next_image
  op: conv2d
  family: convolution
  kind: tiled
  truth: >-
    A tile of eight output pixels looks up its image once, so the pixels after an image boundary read the
    previous image. It needs a batch above 1 and an output plane that is no multiple of 8.
  edits:
  - file: sound_convolution.py
    old: |2
              pixels = padded[tap_index(tap, window, out.shape[1:-1])]
    new: |2
              pixels = padded[tap_index(tap, window, out.shape[1:-1])]
              flat = pixels.reshape(len(pixels), -1, pixels.shape[-1])
              index, area = np.arange(flat.shape[0] * flat.shape[1]), flat.shape[1]
              pixels = flat[index // 8 * 8 // area, index % area].reshape(pixels.shape)
  example: {op: conv2d, shape: [2, 7, 7, 4], kernel: 3, filters: 8, dtype: f16}
- name: conv_width_tile_start_ignores_stride
  op: conv2d
  family: convolution
  kind: tiled
  truth: >-
    Each tile of 32 output columns starts reading at its own output column, without multiplying by the stride.
    It needs a horizontal stride above 1 and more than 32 output columns.
  edits:
  - file: sound_convolution.py
    old: |2
              pixels = padded[tap_index(tap, window, out.shape[1:-1])]
    new: |2
              pixels = padded[tap_index(tap, window, out.shape[1:-1])]
              column = np.arange(out.shape[-2])
              read = column // 32 * 32 + column % 32 * window.stride[-1] + tap[-1] * window.dilation[-1]
              pixels = padded[tap_index(tap, window, out.shape[1:-1])[:-1]][..., read, :]
  example: {op: conv2d, shape: [1, 8, 80, 3], kernel: 3, stride: 2, filters: 8, dtype: qasymm8}
- name: depthwise_channel_tail_reuses_first_bias
  op: depthwise_conv2d
  family: convolution
  kind: tiled
  truth: >-
    The channels left over after the blocks of 32 read their bias from the start of the array. It needs more
    than 32 channels and a remainder.
  edits:
  - file: sound_convolution.py
    old: '    return output_stage(sums,'
    new: |2-
          if bias is not None:
              whole = len(bias) // CHANNEL_BLOCK * CHANNEL_BLOCK
              bias = np.concatenate([bias[:whole], bias[: len(bias) - whole]])
          return output_stage(sums,
  example: {op: depthwise_conv2d, shape: [1, 6, 6, 40], kernel: 3, dtype: qasymm8_signed}
- name: depthwise_multipass_overwrites_buffer
  op: depthwise_conv2d
  family: convolution
  kind: tiled
  truth: >-
    Kernels of more than 25 taps take several passes, and the second pass overwrites the first one's sums
    instead of adding to them.
  edits:
  - file: sound_convolution.py
    old: '            sums[..., channels] += block'
    new: |2-
                  if tap[0] * window.kernel[1] + tap[1] == 25:
                      sums[..., channels] = 0
                  sums[..., channels] += block
  example: {op: depthwise_conv2d, shape: [1, 10, 10, 8], kernel: 7, padding: 3, dtype: f32}
- name: pool_band_divisor_restarts
  op: pool2d
  family: pooling
  kind: tiled
  truth: >-
    Each band of 16 output rows reads the divisors of the first band. It needs an average that excludes padding,
    with more than 16 output rows.
  edits:
  - file: sound_convolution.py
    old: '        across = window_counts('
    new: |2-
              down = down[np.arange(height) % ROW_BLOCK]
              across = window_counts(
  example: {op: pool2d, shape: [1, 20, 10, 4], kernel: 3, padding: 1, function: avg, dtype: f32}
- name: attention_tail_keys_unmasked
  op: attention
  family: attention
  kind: tiled
  truth: >-
    The last of several key blocks is filled up with zero keys that are not masked, and they join the softmax's
    sum. It needs more than 64 keys, a remainder and no causal mask.
  edits:
  - file: sound_matrix.py
    old: '            mixed = mixed * decay'
    new: |2-
                  missing = block.start + KEY_BLOCK - block.stop
                  if block.start and missing and not causal:
                      total = total + missing * np.exp(-new_peak)
                  mixed = mixed * decay
  example: {op: attention, shape: [2, 80, 32], dtype: f16}
- name: attention_second_query_block_local_index
  op: attention
  family: attention
  kind: tiled
  truth: >-
    The causal mask uses the query's index within its block. It needs more than 128 queries.
  edits:
  - file: sound_matrix.py
    old: np.arange(rows.start, rows.stop)[:, None]
    new: np.arange(rows.stop - rows.start)[:, None]
  example: {op: attention, shape: [1, 160, 16], causal: true, dtype: bf16}
- name: softmax_max_skips_vector_tail
  op: softmax
  family: softmax
  kind: tiled
  truth: >-
    The row maximum covers only whole vectors of eight, so a large logit in the tail overflows. It needs a row
    longer than 8 with a remainder that holds a far larger value.
  edits:
  - file: sound_rows.py
    old: peak = row_extreme(logits, np
    new: |-
      whole = logits.shape[1] // 8 * 8 or logits.shape[1]
          peak = row_extreme(logits[:, :whole], np
  example: {op: softmax, shape: [64, 13], dtype: f32, fill: {normal: [0, 100]}}
- name: layer_norm_padding_lanes_join_variance
  op: layer_norm
  family: normalization
  kind: tiled
  truth: >-
    Lanes that fill a row up to a multiple of 16 are loaded as zero, and add the squared mean to the variance.
    It needs a remainder and a mean other than 0.
  edits:
  - file: sound_rows.py
    old: '    normal = deviation /'
    new: |2-
          variance = variance + (-count % 16) * (row_sum(rows) / count) ** 2 / count
          normal = deviation /
  example: {op: layer_norm, shape: [6, 50], dtype: f32}
- name: argmin_later_block_wins_ties
  op: argmin
  family: reduction
  kind: tiled
  truth: >-
    When blocks of 1024 are merged, a later block wins a tie. It needs a longer row whose minimum occurs in two
    blocks.
  edits:
  - file: sound_rows.py
    old: (np.argmin, np.less)
    new: (np.argmin, np.less_equal)
  example: {op: argmin, shape: [4, 2000], dtype: qasymm8_signed, fill: {uniform: [-128, 127]}}
- name: reduce_mean_averages_block_means
  op: reduce_mean
  family: reduction
  kind: tiled
  truth: >-
    The mean is the plain average of the means of blocks of 1024, which overweights a short last block. It needs
    more than 1024 terms and a remainder.
  edits:
  - file: sound_rows.py
    old: |2
          sums = row_sum(terms)
    new: |2
          sums = row_sum(terms)
          if mean:
              means = [terms[:, part].mean(axis=1, keepdims=True) for part in tiles(terms.shape[1], BLOCK)]
              sums = sum(means) / len(means) * terms.shape[1]
  example: {op: reduce_mean, shape: [1, 40, 40, 8], axes: [1, 2], dtype: f32}
- name: add_scalar_tail_wraps
  op: add
  family: elementwise
  kind: tiled
  truth: >-
    The scalar tail after the 16-wide vectors of a saturating integer addition wraps. It needs a remainder with
    a sum that overflows.
  edits:
  - file: sound_elementwise.py
    old: '    return wide.astype(out.dtype) if wrap'
    new: |2-
          if name == "add" and not wrap:
              whole = wide.shape[-1] // 16 * 16
              wide[..., whole:] = wide[..., whole:].astype(out.dtype)
          return wide.astype(out.dtype) if wrap
  example: {op: add, shape: [3, 37], dtype: s16}
- name: median_strip_treats_seam_as_border
  op: median
  family: image
  kind: tiled
  truth: >-
    Each strip of 32 rows is given its own border, instead of the neighbouring strips' rows. It needs an image
    taller than 32.
  edits:
  - file: sound_image.py
    old: 'strip = extended[rows.start : rows.stop + kernel[0] - 1]'
    new: strip = extend(plane[rows], kernel, border)
  example: {op: median, shape: [48, 20], dtype: u8}
- name: padding_sides_exchanged
  op: conv2d
  family: convolution
  kind: adapter
  truth: >-
    The padding before and after each axis are exchanged. It needs asymmetric padding, such as same padding with
    stride 2 on an even size.
  edits:
  - file: sound_adapter.py
    old: padding[0::2], padding[1::2]
    new: padding[1::2], padding[0::2]
  example: {op: conv2d, shape: [1, 8, 8, 4], kernel: 3, stride: 2, padding: same, filters: 8, dtype: f32}
- name: depthwise_dilation_not_forwarded
  op: depthwise_conv2d
  family: convolution
  kind: adapter
  truth: >-
    The depthwise binding leaves the dilation at its default of 1. It needs a dilated kernel.
  edits:
  - file: sound_bindings.py
    old: |2
          x, w = c["input"], c["weights"]
    new: |2
          x, w = c["input"], c["weights"]
          if parameter == "multiplier":
              c.params = {key: value for key, value in c.params.items() if key != "dilation"}
  example: {op: depthwise_conv2d, shape: [1, 10, 10, 8], kernel: 3, dilation: 2, padding: same, dtype:
    qasymm8_signed}
- name: deconv_stride_in_width_height_order
  op: transposed_conv2d
  family: convolution
  kind: adapter
  truth: >-
    The transposed convolution gets its strides as width then height. It needs strides that differ.
  edits:
  - file: sound_bindings.py
    old: |2
          x, w = c["input"], c["weights"]
    new: |2
          x, w = c["input"], c["weights"]
          if kernel is convolution.transposed:
              c.params = {**c.params, "stride": tuple(c.params["stride"])[::-1]}
  example: {op: transposed_conv2d, shape: [1, 5, 6, 4], kernel: 3, stride: [2, 1], filters: 4, dtype: f32}
- name: deconv_weights_flipped
  op: transposed_conv2d
  family: convolution
  kind: adapter
  truth: >-
    The binding rotates the weights by 180 degrees, as for a kernel that convolves an upsampled image, though
    this one scatters. It needs a kernel larger than 1x1.
  edits:
  - file: sound_bindings.py
    old: |2
          x, w = c["input"], c["weights"]
    new: |2
          x, w = c["input"], c["weights"]
          if kernel is convolution.transposed:
              w.data = w.data[:, ::-1, ::-1]
  example: {op: transposed_conv2d, shape: [1, 5, 5, 4], kernel: 3, stride: 2, filters: 4, dtype: qasymm8}
- name: nchw_weights_reshaped_not_permuted
  op: conv2d
  family: convolution
  kind: adapter
  truth: >-
    Channels-first weights are reshaped to channels last instead of permuted. It needs the NCHW layout, several
    channels and a kernel larger than 1x1.
  edits:
  - file: sound_adapter.py
    old: |2
                  data = None if data is None else data.transpose(TO_NHWC)
    new: |2
                  if name == "weights":
                      data = data.reshape(shape)
                  elif data is not None:
                      data = data.transpose(TO_NHWC)
  example: {op: conv2d, shape: [1, 8, 8, 4], kernel: 3, filters: 6, layout: nchw, dtype: f32}
- name: fused_bounded_relu_always_six
  op: conv2d
  family: convolution
  kind: adapter
  truth: >-
    A fused bounded ReLU is mapped to ReLU6 whatever its bound. It needs another bound.
  edits:
  - file: sound_adapter.py
    old: '        return fused["function"], fused["a"]'
    new: |2-
              if fused["function"] == "bounded_relu":
                  return "bounded_relu", 6.0, 0.0
              return fused["function"], fused["a"]
  example: {op: conv2d, shape: [1, 8, 8, 4], kernel: 3, filters: 8, activation: {function: bounded_relu, a: 1},
    dtype: f32}
- name: offset_stored_in_int8
  op: add
  family: elementwise
  kind: adapter
  truth: >-
    Zero points of 8-bit tensors pass through a signed 8-bit field. It needs an unsigned tensor with an offset
    of 128 or more.
  edits:
  - file: sound_adapter.py
    old: '        return Tensor(data, shape, np.dtype(spec.dtype), scale, int(spec.offset))'
    new: |2-
              offset = int(spec.offset)
              if np.dtype(spec.dtype).itemsize == 1:
                  offset = (offset + 128) % 256 - 128
              return Tensor(data, shape, np.dtype(spec.dtype), scale, offset)
  example: {op: add, shape: [4, 33], dtype: qasymm8, quantization: {input: {scale: 0.05, offset: 140}, other:
    {scale: 0.03, offset: 100}, output: {scale: 0.08, offset: 120}}}
- name: scales_pass_through_f16
  op: dequantize
  family: quantization
  kind: adapter
  truth: >-
    Scales are handed over in half precision. It shows wherever a result is finer than a scale's 11 bits, as in
    dequantizing to float32.
  edits:
  - file: sound_adapter.py
    old: np.asarray(spec.scale, np.float64)
    new: np.asarray(spec.scale, np.float16).astype(np.float64)
  example: {op: dequantize, shape: [4, 33], dtype: qasymm8}
- name: s64_bias_narrowed
  op: fully_connected
  family: matrix
  kind: adapter
  truth: >-
    The bias of a quantized layer is always passed as int32. It needs a 64-bit bias whose values do not fit.
  edits:
  - file: sound_adapter.py
    old: '        return None if self.arrays.get("bias") is None else self["bias"].data'
    new: |2-
              if self.arrays.get("bias") is None:
                  return None
              data = self["bias"].data
              return data.astype(np.int32) if data.dtype.kind == "i" else data
  example: {op: fully_connected, shape: [4, 64], units: 8, dtype: {input: qsymm16, bias: s64}, fill: {bias:
    {uniform: [-8000000000, 8000000000]}}}
- name: pool_count_padding_never_set
  op: pool2d
  family: pooling
  kind: adapter
  truth: >-
    The flag that counts padding is not forwarded for L2 pooling. It needs that function, the flag and padding.
  edits:
  - file: sound_bindings.py
    old: '    return convolution.pool('
    new: |2-
          count_padding = count_padding and function == "avg"
          return convolution.pool(
  example: {op: pool2d, shape: [1, 8, 8, 4], kernel: 3, padding: 1, function: l2, count_padding: true, dtype:
    f32}
- name: pool_output_takes_input_quantization
  op: pool2d
  family: pooling
  kind: adapter
  truth: >-
    The pooling binding describes the output with the input's scale and offset. It needs an output that is
    quantized differently.
  edits:
  - file: sound_bindings.py
    old: '    return convolution.pool(c["input"], c.window(), function, count_padding, c["output"])'
    new: |2-
          x, out = c["input"], c["output"]
          out.scale, out.offset = x.scale, x.offset
          return convolution.pool(x, c.window(), function, count_padding, out)
  example: {op: pool2d, shape: [1, 8, 8, 4], kernel: 2, stride: 2, function: avg, dtype: qasymm8, quantization:
    {input: {scale: 0.05, offset: 128}, output: {scale: 0.03, offset: 110}}}
- name: matmul_transpose_inferred_from_shape
  op: matmul
  family: matrix
  kind: adapter
  truth: >-
    The binding transposes the second operand only if the shapes would not fit otherwise. It needs that flag and
    a square second operand.
  edits:
  - file: sound_bindings.py
    old: '    return matrix.matmul('
    new: |2-
          depth = c["input"].shape[-2 if flags[0] else -1]
          flags = flags[0], c["other"].shape[-2] != depth
          return matrix.matmul(
  example: {op: matmul, shape: {input: [6, 16], other: [16, 16]}, transpose_other: true, dtype: f32}
- name: attention_scale_recomputed
  op: attention
  family: attention
  kind: adapter
  truth: >-
    The binding passes one over the root of the depth instead of the scale it was given. It needs a scale other
    than the default.
  edits:
  - file: sound_bindings.py
    old: scale, causal = c.params["scale"], c.params["causal"]
    new: scale, causal = c["input"].shape[-1] ** -0.5, c.params["causal"]
  example: {op: attention, shape: [2, 12, 16], scale: 0.5, dtype: f32}
- name: lstm_bias_in_other_gate_order
  op: lstm
  family: recurrent
  kind: adapter
  truth: >-
    The binding reorders the bias to input, cell, forget, output, but not the weights.
  edits:
  - file: sound_bindings.py
    old: '    hidden, cell = matrix.lstm(*cell_inputs(c), c["cell_state"]'
    new: |2-
          x, w, r, bias, h = cell_inputs(c)
          bias = bias.reshape(4, -1)[[0, 2, 1, 3]].ravel()
          hidden, cell = matrix.lstm(x, w, r, bias, h, c["cell_state"]
  example: {op: lstm, shape: [3, 10], units: 8, dtype: f32}
- name: softmax_axis_flattens_trailing
  op: softmax
  family: softmax
  kind: adapter
  truth: >-
    The binding treats the axis as the point at which to flatten the tensor to a matrix, so all later axes are
    normalized together. It needs an axis that is not the last.
  edits:
  - file: sound_bindings.py
    old: '    return rows.softmax(c["input"], c.axis(),'
    new: |2-
          x = c["input"]
          x.data = x.data.reshape(*x.shape[: c.axis()], -1)
          x.shape = x.data.shape
          return rows.softmax(x, c.axis(),
  example: {op: softmax, shape: [2, 6, 5], axis: 1, dtype: f32}
- name: rms_norm_default_epsilon
  op: rms_norm
  family: normalization
  kind: adapter
  truth: >-
    The binding leaves epsilon at the library's default of 1e-6. It needs another epsilon and rows small enough
    for it to count.
  edits:
  - file: sound_bindings.py
    old: gain, c.params["epsilon"], c["output"]
    new: gain, 1e-6, c["output"]
  example: {op: rms_norm, shape: [4, 64], epsilon: 0.001, dtype: f32}
- name: batch_norm_activation_dropped
  op: batch_norm
  family: normalization
  kind: adapter
  truth: >-
    The batch normalization binding does not forward the fused activation.
  edits:
  - file: sound_bindings.py
    old: c.params["epsilon"], c.activation(), c["output"]
    new: c.params["epsilon"], None, c["output"]
  example: {op: batch_norm, shape: [2, 5, 5, 8], activation: relu, dtype: f16}
- name: layer_norm_only_last_axis
  op: layer_norm
  family: normalization
  kind: adapter
  truth: >-
    The binding normalizes over only the last of the axes it is given. It needs more than one axis.
  edits:
  - file: sound_bindings.py
    old: rows.standardize(c["input"], c.axes(), gamma
    new: rows.standardize(c["input"], c.axes()[-1:], gamma
  example: {op: layer_norm, shape: [3, 6, 8], axes: [1, 2], dtype: f32}
- name: gelu_mapped_to_sigmoid_form
  op: activation
  family: elementwise
  kind: adapter
  truth: >-
    GELU is mapped to the library's quick form, x times the logistic of 1.702 x, which is off by up to 0.02.
  edits:
  - file: sound_bindings.py
    old: |2
          function = c.params["function"], c.params["a"], c.params["b"]
    new: |2
          function = c.params["function"], c.params["a"], c.params["b"]
          if function[0] == "gelu":
              function = "swish", 1.702, 0.0
  example: {op: activation, shape: [8, 64], function: gelu, dtype: f16}
- name: mul_wrap_policy_dropped
  op: mul
  family: elementwise
  kind: adapter
  truth: >-
    The multiplication binding always asks for saturation. It needs integer products that overflow under the
    wrap policy.
  edits:
  - file: sound_bindings.py
    old: wrap = c.params.get("overflow") == "wrap"
    new: wrap = name in ("add", "sub") and c.params.get("overflow") == "wrap"
  example: {op: mul, shape: [4, 33], overflow: wrap, dtype: s16}
- name: pad_value_quantized_twice
  op: pad
  family: movement
  kind: adapter
  truth: >-
    The binding quantizes the padding constant, and the kernel quantizes it again. It needs a quantized tensor
    and constant padding.
  edits:
  - file: sound_bindings.py
    old: '    return movement.pad('
    new: |2-
          if c["output"].quantized:
              value = float(np.rint(value / c["output"].scale).item()) + c["output"].offset
          return movement.pad(
  example: {op: pad, shape: [1, 4, 4, 3], paddings: [[0, 0], [1, 1], [1, 1], [0, 0]], dtype: qasymm8}
- name: concat_inputs_sorted_as_text
  op: concat
  family: movement
  kind: adapter
  truth: >-
    The inputs are ordered by name, so the eleventh comes before the third. It needs more than ten inputs.
  edits:
  - file: sound_bindings.py
    old: '[c[name] for name in names], c.axis()'
    new: '[c[name] for name in sorted(names)], c.axis()'
  example: {op: concat, shape: [2, 4], count: 12, dtype: f32}
- name: transpose_inverse_permutation
  op: transpose
  family: movement
  kind: adapter
  truth: >-
    The binding passes the inverse permutation. It needs a permutation that is not its own inverse.
  edits:
  - file: sound_bindings.py
    old: moved(c), c.params["perm"])
    new: moved(c), np.argsort(c.params["perm"]).tolist())
  example: {op: transpose, shape: [2, 4, 5, 3], perm: [0, 3, 1, 2], dtype: f16}
- name: depth_to_space_mode_ignored
  op: depth_to_space
  family: movement
  kind: adapter
  truth: >-
    The binding always asks for the dcr order. It needs the crd mode and more than one output channel.
  edits:
  - file: sound_bindings.py
    old: |-
      movement.depth_to_space(
              moved(c), c.params["block"], c.params["mode"]
    new: |-
      movement.depth_to_space(
              moved(c), c.params["block"], "dcr"
  example: {op: depth_to_space, shape: [1, 4, 4, 12], block: 2, mode: crd, dtype: qasymm8}
- name: border_value_not_forwarded
  op: erode
  family: image
  kind: adapter
  truth: >-
    The constant border's value is left at 0. It needs a constant border with another value.
  edits:
  - file: sound_adapter.py
    old: return mode, self.params["border_value"]
    new: return mode, 0
  example: {op: erode, shape: [16, 20], border: constant, border_value: 255, dtype: u8}
