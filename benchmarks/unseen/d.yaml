- name: deconv_flips_kernel
  op: transposed_conv2d
  family: convolution
  kind: kernel
  truth: transposed_conv2d scatters the spatially flipped kernel; wrong for any kernel larger than 1x1.
  edits:
  - {file: sound_convolution.py, old: 'filters[:, ky, kx]', new: 'filters[:, -1 - ky, -1 - kx]'}
  example:
    op: transposed_conv2d
    shape: [1, 4, 4, 3]
    kernel: 3
    stride: 2
    filters: 4
    dtype: f32
- name: conv_padding_assumed_symmetric
  op: conv2d
  family: convolution
  kind: kernel
  truth: conv2d/conv3d split the total padding of an axis with the larger half first; wrong for uneven padding, such as `same` with stride 2 or an even kernel.
  edits:
  - {file: sound_convolution.py, old: '    padded = pad_spatial(source, window.before, window.after)', new: "    totals = [b + a for b, a in zip(window.before, window.after)]\n    padded = pad_spatial(source,\
      \ [(t + 1) // 2 for t in totals], [t // 2 for t in totals])"}
  example:
    op: conv2d
    shape: [1, 8, 8, 3]
    kernel: 3
    stride: 2
    padding: same
    filters: 4
    dtype: f32
- name: conv_dilated_steps_by_dilation
  op: conv2d
  family: convolution
  kind: kernel
  truth: In conv2d/conv3d, a dilated axis advances from output to output by the dilation instead of the stride (clamped to the input); wrong when an axis has both stride and dilation above 1 and they differ.
  edits:
  - {file: sound_convolution.py, old: '        pixels = padded[tap_index(tap, window, out.shape[1:-1])]

      ', new: "        pixels = padded\n        for axis, (k, s, d) in enumerate(zip(tap, window.stride, window.dilation), 1):\n            step = d if s > 1 and d > 1 else s\n            pixels = np.take(pixels,\
      \ np.arange(out.shape[axis]) * step + k * d, axis, mode=\"clip\")\n"}
  example:
    op: conv2d
    shape: [1, 14, 14, 3]
    kernel: 3
    stride: 3
    dilation: 2
    filters: 4
    dtype: f32
- name: grouped_conv_reads_first_group
  op: conv2d
  family: convolution
  kind: kernel
  truth: When each group has one input channel and several filters, grouped convolutions take a path that feeds every group the first input channel.
  edits:
  - {file: sound_convolution.py, old: '    right = weights.reshape(groups,', new: "    if depth == 1 and filters > groups:\n        left = left[:1]\n    right = weights.reshape(groups,"}
  example:
    op: conv2d
    shape: [1, 6, 6, 3]
    kernel: 3
    groups: 3
    filters: 6
    dtype: f32
- name: depthwise_products_in_int16
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: 8-bit depthwise convolution holds each product of centred values in int16, which wraps when it exceeds 32767 (asymmetric input and weights with off-centre zero points).
  edits:
  - {file: sound_convolution.py, old: '            sums[..., channels] += block[tap_index(tap, window, out.shape[1:3])] * block_taps[tap]', new: "            product = block[tap_index(tap, window, out.shape[1:3])]\
      \ * block_taps[tap]\n            sums[..., channels] += product.astype(np.int16) if x.quantized and x.dtype.itemsize == 1 else product"}
  example:
    op: depthwise_conv2d
    shape: [1, 8, 8, 8]
    kernel: 3
    dtype: qasymm8
    quantization:
      input: {scale: 0.02, offset: 0}
      weights: {scale: 0.01, offset: 20}
      output: {scale: 0.3, offset: 10}
- name: depthwise_bias_by_input_channel
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: Depthwise convolution indexes the bias by input channel instead of output channel; wrong with a bias and a multiplier above 1.
  edits:
  - {file: sound_convolution.py, old: '    return output_stage(sums,', new: "    if bias is not None:\n        bias = bias[np.arange(len(bias)) // multiplier]\n    return output_stage(sums,"}
  example:
    op: depthwise_conv2d
    shape: [1, 6, 6, 3]
    kernel: 3
    multiplier: 2
    dtype: f32
- name: conv_right_padding_reads_next_row
  op: conv2d
  family: convolution
  kind: kernel
  truth: conv2d checks columns only against 0, so right padding cells read the first pixels of the next input row instead of zeros.
  edits:
  - {file: sound_convolution.py, old: '    acc = np.zeros(out.shape, source.dtype)

      ', new: "    acc = np.zeros(out.shape, source.dtype)\n    if source.ndim == 4 and window.after[1]:\n        (top, left), (h, wd) = window.before, source.shape[1:3]\n        spill = min(window.after[1],\
      \ wd)\n        padded[:, top : top + h - 1, left + wd : left + wd + spill] = source[:, 1:, :spill]\n"}
  example:
    op: conv2d
    shape: [1, 6, 6, 3]
    kernel: 3
    padding: 1
    filters: 4
    dtype: f32
- name: deconv_canvas_not_cleared_per_image
  op: transposed_conv2d
  family: convolution
  kind: kernel
  truth: Transposed convolution does not clear its scratch accumulator between images, so each image includes the sums of the earlier ones; wrong for batches above 1.
  edits:
  - {file: sound_convolution.py, old: '    cropped = canvas[', new: "    canvas = np.cumsum(canvas, axis=0)\n    cropped = canvas["}
  example:
    op: transposed_conv2d
    shape: [2, 4, 4, 3]
    kernel: 2
    stride: 2
    filters: 4
    dtype: qasymm8
- name: conv3d_depth_padding_clamps
  op: conv3d
  family: convolution
  kind: kernel
  truth: conv3d clamps the depth index into the volume instead of skipping padded slices, so front and back padding repeat the edge slices.
  edits:
  - {file: sound_convolution.py, old: '    acc = np.zeros(out.shape, source.dtype)

      ', new: "    acc = np.zeros(out.shape, source.dtype)\n    if source.ndim == 5:\n        front = window.before[0]\n        padded = padded[:, np.clip(np.arange(padded.shape[1]), front, front + source.shape[1]\
      \ - 1)]\n"}
  example:
    op: conv3d
    shape: [1, 4, 5, 5, 2]
    kernel: 3
    padding: 1
    filters: 3
    dtype: f32
- name: conv16_accumulator_wraps_int32
  op: conv2d
  family: convolution
  kind: kernel
  truth: The output stage narrows 64-bit accumulators to int32, which wraps for 16-bit inputs with deep sums of large same-sign products.
  edits:
  - {file: sound_matrix.py, old: '    acc_scale = x.scale * w.scale

      ', new: "    acc = acc.astype(np.int32).astype(np.int64)\n    acc_scale = x.scale * w.scale\n"}
  example:
    op: conv2d
    shape: [1, 4, 4, 128]
    kernel: 3
    filters: 4
    bias: false
    dtype: qsymm16
    fill:
      input:
        uniform: [20000, 32767]
      weights:
        uniform: [60, 127]
- name: max_pool_padding_is_zero
  op: pool2d
  family: pooling
  kind: kernel
  truth: Max pooling lets explicit padding take part as real 0; wrong for border windows whose values are all negative.
  edits:
  - {file: sound_convolution.py, old: '        real = pad_spatial(real, window.before, after, neutral)', new: "        real = pad_spatial(real, window.before, window.after)\n        real = pad_spatial(real,\
      \ (0, 0), window.stride, neutral)"}
  example:
    op: pool2d
    shape: [1, 6, 6, 8]
    kernel: 2
    padding: 1
    function: max
    dtype: f32
- name: l2_pool_divides_after_root
  op: pool2d
  family: pooling
  kind: kernel
  truth: l2 pooling takes the root of the sum and then divides by the count, rather than the root of the mean; wrong for windows above one cell.
  edits:
  - {file: sound_convolution.py, old: '        pooled = pooled / np.outer(down, across)[..., None].astype(pooled.dtype)', new: "        count = np.outer(down, across)[..., None].astype(pooled.dtype)\n \
      \       pooled = pooled / (count * count if function == \"l2\" else count)"}
  example:
    op: pool2d
    shape: [1, 6, 6, 3]
    kernel: 2
    function: l2
    dtype: f32
- name: max_pool_skips_requantization
  op: pool2d
  family: pooling
  kind: kernel
  truth: Quantized max pooling stores the winning code as it is, ignoring an output scale or offset that differs from the input.
  edits:
  - {file: sound_convolution.py, old: '    if function != "max":

      ', new: "    if function == \"max\" and x.quantized and x.dtype == out.dtype:\n        return encode(pooled, x)\n    if function != \"max\":\n"}
  example:
    op: pool2d
    shape: [1, 6, 6, 3]
    kernel: 2
    function: max
    dtype: qasymm8
    quantization:
      input: {scale: 0.1, offset: 100}
      output: {scale: 0.2, offset: 60}
- name: rescale_shift_truncates
  op: fully_connected
  family: matrix
  kind: kernel
  truth: The fixed-point rescale of quantized matrix products and convolutions omits the rounding term, so results are floored (up to one step low).
  edits:
  - {file: sound_common.py, old: (acc * mantissa + half) >> shift, new: (acc * mantissa) >> shift}
  example:
    op: fully_connected
    shape: [8, 24]
    units: 16
    dtype: qasymm8_signed
- name: fc_offset_correction_needs_bias
  op: fully_connected
  family: matrix
  kind: kernel
  truth: Quantized fully_connected folds the input-offset correction into the bias, and loses it when there is no bias and the input offset is nonzero.
  edits:
  - {file: sound_matrix.py, old: '        acc = gemm(rows, weights.T) - x.offset * weights.sum(axis=1)', new: "        acc = gemm(rows, weights.T)\n        if bias is not None:\n            bias = bias\
      \ - x.offset * weights.sum(axis=1)"}
  example:
    op: fully_connected
    shape: [4, 20]
    units: 7
    bias: false
    dtype: qasymm8
- name: matmul_both_transposed_one_applied
  op: matmul
  family: matrix
  kind: kernel
  truth: When both transpose flags are set, matmul reinterprets the memory of `other` with swapped sizes instead of transposing it.
  edits:
  - {file: sound_matrix.py, old: '    if transpose_b:

      ', new: "    if transpose_a and transpose_b:\n        right = right.reshape(*right.shape[:-2], right.shape[-1], right.shape[-2])\n    elif transpose_b:\n"}
  example:
    op: matmul
    shape:
      input: [6, 4]
      other: [5, 6]
    transpose_input: true
    transpose_other: true
    dtype: f32
- name: matmul_s32_through_float
  op: matmul
  family: matrix
  kind: kernel
  truth: Raw s32 results of quantized matmul pass through float32, so sums above 2^24 lose their low bits.
  edits:
  - {file: sound_matrix.py, old: 'return saturate(acc, out.dtype)', new: 'return saturate(acc.astype(F32), out.dtype)'}
  example:
    op: matmul
    shape:
      input: [4, 1200]
      other: [1200, 6]
    dtype: {input: qasymm8, other: qasymm8, output: s32}
    quantization: {scale: 0.1, offset: 0}
- name: quantized_fused_activation_only_clamps
  op: fully_connected
  family: matrix
  kind: kernel
  truth: Quantized convolutions and fully_connected treat fused leaky_relu as a plain relu clamp, so negative results become 0.
  edits:
  - {file: sound_matrix.py, old: '        "relu": (0.0, np.inf),

      ', new: "        \"relu\": (0.0, np.inf),\n        \"leaky_relu\": (0.0, np.inf),\n"}
  example:
    op: fully_connected
    shape: [6, 20]
    units: 10
    activation: {function: leaky_relu, a: 0.3}
    dtype: qasymm8
- name: matmul_int8_negates_minus_128
  op: matmul
  family: matrix
  kind: kernel
  truth: Signed 8-bit matmul uses the abs/sign trick, in which -128 in `other` cannot be negated; a product of a negative input code with -128 gets the wrong sign.
  edits:
  - {file: sound_matrix.py, old: '    return output_stage(gemm(left, right), a, b, None, None, out)', new: "    acc = gemm(left, right)\n    if a.dtype == b.dtype == np.int8:\n        acc += gemm(np.minimum(left\
      \ + a.offset, 0), (right + b.offset == -128) * np.int64(256))\n    return output_stage(acc, a, b, None, None, out)"}
  example:
    op: matmul
    shape:
      input: [6, 16]
      other: [16, 6]
    dtype: {input: qasymm8_signed, other: qasymm8_signed, output: s32}
    fill: {other: boundary}
- name: lstm_cell_clipped
  op: lstm
  family: recurrent
  kind: kernel
  truth: The LSTM clips its new cell state to [-8, 8] although no clip is asked for; wrong only for large cell states.
  edits:
  - {file: sound_matrix.py, old: '    stored_cell = encode(', new: "    new_cell = np.clip(new_cell, -8, 8)\n    stored_cell = encode("}
  example:
    op: lstm
    shape: [4, 6]
    units: 8
    dtype: f32
    fill:
      cell_state:
        uniform: [-30, 30]
- name: rnn_bias_added_twice
  op: rnn
  family: recurrent
  kind: kernel
  truth: rnn adds the bias in both the input and the recurrent projection. Wrong for any nonzero bias.
  edits:
  - {file: sound_matrix.py, old: 'state = project(x, w, bias) + project(hidden, recurrent)', new: 'state = project(x, w, bias) + project(hidden, recurrent, bias)'}
  example:
    op: rnn
    shape: [3, 6]
    units: 5
    dtype: f32
- name: attention_mask_finite_penalty
  op: attention
  family: attention
  kind: kernel
  truth: The causal mask subtracts 100 from future scores instead of setting them to minus infinity, so future keys leak in when scores span more than about 90.
  edits:
  - {file: sound_matrix.py, old: 'scores, F32(-np.inf))', new: 'scores, scores - F32(100))'}
  example:
    op: attention
    shape: [2, 12, 16]
    causal: true
    dtype: f32
    fill:
      normal: [0, 10]
- name: attention_value_head_shared
  op: attention
  family: attention
  kind: kernel
  truth: In the single-query (decode) path, attention does not advance the value pointer across leading axes, so all heads use the first head's values.
  edits:
  - {file: sound_matrix.py, old: '    result = np.zeros(out.shape, F32)

      ', new: "    result = np.zeros(out.shape, F32)\n    if length == 1:\n        v = v[(slice(1),) * (v.ndim - 2)]\n"}
  example:
    op: attention
    shape:
      input: [3, 1, 8]
      key: [3, 9, 8]
      value: [3, 9, 8]
    dtype: f32
- name: log_softmax_takes_log_of_shares
  op: softmax
  family: softmax
  kind: kernel
  truth: Log-softmax is computed as log(softmax), which gives minus infinity once a float logit is about 100 below its row maximum.
  edits:
  - {file: sound_rows.py, old: shifted - np.log(denominator) if log, new: np.log(powers / denominator) if log}
  example:
    op: softmax
    shape: [3, 20]
    log: true
    dtype: f32
    fill:
      uniform: [-100, 100]
- name: quantized_softmax_full_share_wraps
  op: softmax
  family: softmax
  kind: kernel
  truth: Quantized softmax does not saturate a share that rounds to one step above the top code, so a dominant class wraps to the lowest code.
  edits:
  - {file: sound_rows.py, old: '    return encode(from_rows(shares,', new: "    if out.quantized and not log:\n        steps = np.rint(from_rows(shares, x.shape, (axis,)) / out.scale) + out.offset\n   \
      \     return steps.astype(np.int64).astype(out.dtype)\n    return encode(from_rows(shares,"}
  example:
    op: softmax
    shape: [8, 4]
    dtype: qasymm8
    quantization: {scale: 0.5, offset: 128}
- name: standardize_unbiased_variance
  op: instance_norm
  family: normalization
  kind: kernel
  truth: Layer and instance norm divide the variance by count - 1; the error shrinks with the row length.
  edits:
  - {file: sound_rows.py, old: row_sum(deviation * deviation) / count, new: 'row_sum(deviation * deviation) / max(count - 1, 1)'}
  example:
    op: instance_norm
    shape: [1, 5, 5, 4]
    dtype: f32
- name: batch_norm_gamma_folded_under_root
  op: batch_norm
  family: normalization
  kind: kernel
  truth: batch_norm computes its gain as sqrt(gamma^2 / (variance + epsilon)), losing the sign of negative gammas.
  edits:
  - {file: sound_rows.py, old: gain = decode(gamma) /, new: gain = np.abs(decode(gamma)) /}
  example:
    op: batch_norm
    shape: [2, 3, 3, 8]
    dtype: f32
    fill:
      gamma:
        uniform: [-2, 2]
- name: rms_norm_count_last_axis_only
  op: rms_norm
  family: normalization
  kind: kernel
  truth: rms_norm divides the sum of squares by the size of the last normalized axis only; wrong when it normalizes over several axes.
  edits:
  - {file: sound_rows.py, old: '/ values.shape[1]', new: '/ x.shape[axes[-1]]'}
  example:
    op: rms_norm
    shape: [3, 4, 6]
    axes: [1, 2]
    dtype: f32
- name: l2_norm_sum_ignores_offset
  op: l2_norm
  family: normalization
  kind: kernel
  truth: Quantized l2_norm sums the squares of stored values without subtracting the zero point; wrong when the input offset is not 0.
  edits:
  - {file: sound_rows.py, old: '    norm = np.sqrt(np.maximum(row_sum(vectors * vectors), epsilon))', new: "    raw = to_rows(decode(replace(x, offset=0)), (axis,))\n    norm = np.sqrt(np.maximum(row_sum(raw\
      \ * raw), epsilon))"}
  example:
    op: l2_norm
    shape: [4, 12]
    dtype: qasymm8
- name: reduce_bf16_running_sum
  op: reduce_mean
  family: reduction
  kind: kernel
  truth: bf16 reduce_sum and reduce_mean keep their running sum in bf16, which loses accuracy and stalls on long rows.
  edits:
  - {file: sound_rows.py, old: '    sums = row_sum(terms)

      ', new: "    sums = row_sum(terms)\n    if x.dtype.name == \"bfloat16\":\n        sums = np.add.accumulate(terms.astype(x.dtype), axis=1)[:, -1:].astype(F32)\n"}
  example:
    op: reduce_mean
    shape: [3, 600]
    dtype: bf16
    fill:
      uniform: [0.5, 1.5]
- name: reduce_min_unsigned_as_signed
  op: reduce_min
  family: reduction
  kind: kernel
  truth: reduce_min and reduce_max compare plain unsigned integers as signed; wrong when a row mixes values with and without the top bit.
  edits:
  - {file: sound_rows.py, old: '    extreme = row_extreme(to_rows(ordered(x), axes), pick)', new: "    values = ordered(x)\n    if x.integer and x.dtype.kind == \"u\":\n        values = values.astype(f\"\
      i{x.dtype.itemsize}\")\n    extreme = row_extreme(to_rows(values, axes), pick)"}
  example:
    op: reduce_min
    shape: [4, 20]
    dtype: u8
- name: arg_index_held_in_byte_lane
  op: argmax
  family: reduction
  kind: kernel
  truth: For 8-bit inputs, argmax and argmin keep the winning index in an 8-bit lane, so indices of 256 and above wrap.
  edits:
  - {file: sound_rows.py, old: '    return index.astype(out.dtype)', new: "    if x.dtype.itemsize == 1:\n        index = index.astype(np.uint8)\n    return index.astype(out.dtype)"}
  example:
    op: argmax
    shape: [16, 700]
    dtype: qasymm8
- name: reduce_prod_scale_applied_once
  op: reduce_prod
  family: reduction
  kind: kernel
  truth: Quantized reduce_prod multiplies centred codes and applies the input scale once rather than once per factor.
  edits:
  - {file: sound_rows.py, old: '    return encode(product, out)', new: "    if x.quantized:\n        product = product / x.scale ** (factors.shape[1] - 1)\n    return encode(product, out)"}
  example:
    op: reduce_prod
    shape: [12, 2]
    dtype: qasymm8_signed
- name: tanh_ratio_overflows
  op: activation
  family: activation
  kind: kernel
  truth: The tanh activation is computed as (e^2x - 1) / (e^2x + 1), which gives NaN for float inputs with b x above about 44.
  edits:
  - {file: sound_elementwise.py, old: a * np.tanh(b * x), new: a * (np.expm1(2 * b * x) / (np.expm1(2 * b * x) + 2))}
  example:
    op: activation
    function: tanh
    shape: [64]
    dtype: f32
    fill:
      uniform: [-80, 80]
- name: hard_swish_no_upper_clip
  op: activation
  family: activation
  kind: kernel
  truth: hard_swish clips x + 3 only from below, so results are too large for x above 3.
  edits:
  - {file: sound_elementwise.py, old: 'np.clip(x + 3, 0, 6)', new: 'np.maximum(x + 3, 0)'}
  example:
    op: activation
    function: hard_swish
    shape: [64]
    dtype: f32
    fill:
      uniform: [-6, 6]
- name: elu_alpha_misplaced
  op: activation
  family: activation
  kind: kernel
  truth: elu computes e^(a x) - 1 instead of a (e^x - 1); wrong for negative inputs when a is not 1.
  edits:
  - {file: sound_elementwise.py, old: a * np.expm1(x), new: np.expm1(a * x)}
  example:
    op: activation
    function: elu
    a: 0.5
    shape: [40]
    dtype: f32
- name: table_last_entry_unset
  op: activation
  family: activation
  kind: kernel
  truth: The lookup table for 8-bit unary operators (256 elements or more) is filled with an exclusive upper bound, so the largest input code gives stored 0.
  edits:
  - {file: sound_elementwise.py, old: '        return table[x.data', new: "        table[np.iinfo(x.dtype).max] = 0\n        return table[x.data"}
  example:
    op: activation
    function: logistic
    shape: [512]
    dtype: qasymm8
    fill: exhaustive
- name: broadcast_column_taken_as_row
  op: add
  family: elementwise
  kind: kernel
  truth: When the second operand has shape [..., n, 1] and the first ends in [n, n], the binary kernels take the row-vector path because the lengths match, broadcasting along the wrong axis.
  edits:
  - {file: sound_elementwise.py, old: '    return function(a, b)

      ', new: "    if a.ndim > 1 and b.ndim > 1 and b.shape[-1] == 1 and b.shape[-2] == a.shape[-1] == a.shape[-2]:\n        b = b.swapaxes(-1, -2)\n    return function(a, b)\n"}
  example:
    op: add
    shape:
      input: [6, 6]
      other: [6, 1]
    dtype: f32
- name: s32_add_saturates_after_wrap
  op: add
  family: elementwise
  kind: kernel
  truth: Saturating add and sub of 32-bit integers compute in 32 bits, so overflow wraps before it can be clamped.
  edits:
  - {file: sound_elementwise.py, old: '    return wide.astype(out.dtype) if wrap', new: "    if name in (\"add\", \"sub\") and out.dtype.itemsize == 4:\n        wide = wide.astype(out.dtype).astype(np.int64)\n\
      \    return wide.astype(out.dtype) if wrap"}
  example:
    op: add
    shape: [64]
    dtype: s32
    fill:
      uniform: [-400000000, 1700000000]
- name: rsqrt_one_newton_step_short
  op: rsqrt
  family: elementwise
  kind: kernel
  truth: Float rsqrt refines a 7-bit estimate with a single Newton step, leaving a relative error of up to about 2e-5 (visible in f32).
  edits:
  - {file: sound_elementwise.py, old: 'lambda x: 1 / np.sqrt(x),', new: 'lambda x: rsqrt(x),'}
  - {file: sound_elementwise.py, old: 'def logistic(x):', new: "def rsqrt(x):\n    exact = 1 / np.sqrt(x)\n    if x.dtype != F32:\n        return exact\n    fraction, exponent = np.frexp(exact)\n    guess\
      \ = np.ldexp(np.rint(fraction * 256) / 256, exponent)\n    refined = guess * (1.5 - 0.5 * (x * guess) * guess)\n    return np.where(np.isfinite(refined), refined, exact)\n\n\ndef logistic(x):"}
  example:
    op: rsqrt
    shape: [256]
    dtype: f32
- name: compare_quantized_codes
  op: greater
  family: elementwise
  kind: kernel
  truth: Quantized comparisons of equal type and offset compare stored codes directly, without checking that the scales agree.
  edits:
  - {file: sound_elementwise.py, old: 'def compare(name, a, b):

      ', new: "def compare(name, a, b):\n    if a.quantized and b.quantized and a.dtype == b.dtype and a.offset == b.offset:\n        return COMPARISONS[name](a.data, b.data)\n"}
  example:
    op: greater
    shape: [128]
    dtype: qasymm8_signed
    quantization:
      input: {scale: 0.1}
      other: {scale: 0.25}
- name: floor_negative_whole_numbers
  op: floor
  family: elementwise
  kind: kernel
  truth: floor truncates and then subtracts 1 from every negative input, including those already whole.
  edits:
  - {file: sound_elementwise.py, old: '"floor": np.floor,', new: '"floor": lambda x: np.trunc(x) - (x < 0).astype(x.dtype),'}
  example:
    op: floor
    shape: [12]
    dtype: f32
    fill:
      values: [-2, -1.5, 3, 0.5]
- name: select_blends_arithmetically
  op: select
  family: elementwise
  kind: kernel
  truth: Float select computes c*a + (1-c)*b, so an infinity or NaN in the unselected operand turns the result to NaN.
  edits:
  - {file: sound_elementwise.py, old: '    return np.where(condition.data,', new: "    if not out.quantized and not out.integer:\n        mask = condition.data.astype(F32)\n        return encode(mask *\
      \ decode(a) + (1 - mask) * decode(b), out)\n    return np.where(condition.data,"}
  example:
    op: select
    shape: [32]
    dtype: f32
    fill:
      other:
        values: [1, -.inf, 2]
- name: dequantize_subtracts_in_storage_type
  op: dequantize
  family: quantization
  kind: kernel
  truth: dequantize of signed types subtracts the offset in the storage type, which wraps when code - offset leaves its range.
  edits:
  - {file: sound_elementwise.py, old: '    return decode(x).astype(out.dtype)', new: "    if x.dtype.kind == \"i\":\n        steps = (x.data.astype(np.int32) - x.offset).astype(x.dtype)\n        return\
      \ (steps.astype(F32) * x.scale.astype(F32)).astype(out.dtype)\n    return decode(x).astype(out.dtype)"}
  example:
    op: dequantize
    shape: [128]
    dtype: qasymm8_signed
    quantization: {scale: 0.1, offset: -40}
- name: requantize_ratio_in_q8
  op: requantize
  family: quantization
  kind: kernel
  truth: requantize holds the scale ratio with only 8 fractional bits; the error reaches whole steps for 16-bit inputs or small ratios.
  edits:
  - {file: sound_elementwise.py, old: ratio = x.scale / out.scale, new: ratio = np.rint(x.scale / out.scale * 256) / 256}
  example:
    op: requantize
    shape: [128]
    dtype: {input: qsymm16, output: qasymm8_signed}
    quantization:
      input: {scale: 0.001}
      output: {scale: 0.19}
- name: cast_to_bool_truncates_first
  op: cast
  family: quantization
  kind: kernel
  truth: cast to bool converts floats to integers first, so nonzero magnitudes below 1 become false.
  edits:
  - {file: sound_elementwise.py, old: return values != 0, new: return np.trunc(values) != 0}
  example:
    op: cast
    shape: [32]
    dtype: {input: f32, output: bool}
    fill:
      values: [0, 0.5, 2, 0, -0.25]
- name: slice_negative_stride_anchored_at_end
  op: slice
  family: movement
  kind: kernel
  truth: slice with a stride below -1 walks forward from end + 1 and reverses the result, picking the wrong elements unless the span lines up with the stride.
  edits:
  - {file: sound_movement.py, old: '    return data[tuple(slice(*span) for span in zip(begin, end, strides, strict=True))]', new: "    for axis, span in enumerate(zip(begin, end, strides, strict=True)):\n\
      \        first, stop, step = slice(*span).indices(data.shape[axis])\n        index = np.arange(first, stop, step) if step > 0 else np.arange(stop + 1, first + 1, -step)[::-1]\n        data = np.take(data,\
      \ index, axis)\n    return data"}
  example:
    op: slice
    shape: [10]
    begin: [9]
    end: [1]
    strides: [-3]
    dtype: f32
- name: tile_innermost_repeats_elements
  op: tile
  family: movement
  kind: kernel
  truth: tile repeats each element along the last axis instead of repeating the whole row; wrong when that multiple and that size are above 1.
  edits:
  - {file: sound_movement.py, old: 'data = np.concatenate([data] * count, axis)', new: 'data = np.repeat(data, count, axis) if axis == data.ndim - 1 else np.concatenate([data] * count, axis)'}
  example:
    op: tile
    shape: [2, 3]
    multiples: [2, 2]
    dtype: f32
- name: space_to_batch_image_major
  op: space_to_batch
  family: movement
  kind: kernel
  truth: space_to_batch orders output batches by (image, row, column) instead of (row, column, image); wrong for batches above 1.
  edits:
  - {file: sound_movement.py, old: '.transpose(2, 4, 0, 1, 3, 5)', new: '.transpose(0, 2, 4, 1, 3, 5)'}
  example:
    op: space_to_batch
    shape: [2, 4, 4, 3]
    block: 2
    dtype: f32
- name: concat_position_not_accumulated
  op: concat
  family: movement
  kind: kernel
  truth: concat sets the write position to the size of the previous input rather than adding it; wrong with three or more inputs.
  edits:
  - {file: sound_movement.py, old: position += size, new: position = size}
  example:
    op: concat
    shape: [3, 4]
    count: 3
    dtype: f32
- name: bilinear_weights_in_7_bits
  op: resize
  family: resize
  kind: kernel
  truth: Bilinear resize of quantized and integer images truncates its weights to 7 fractional bits, which is off by a step or more at strong edges for ratios that are not powers of two.
  edits:
  - {file: sound_image.py, old: '        image = np.take(image, low, axis) *', new: "        if x.quantized or x.integer:\n            weight = np.floor(weight * 128) / 128\n        image = np.take(image,\
      \ low, axis) *"}
  example:
    op: resize
    shape: [1, 7, 7, 4]
    size: [11, 13]
    dtype: qasymm8
- name: resize_2x_path_ignores_coordinates
  op: resize
  family: resize
  kind: kernel
  truth: When an axis is exactly doubled, bilinear resize takes a fixed half-pixel path even for asymmetric or align_corners coordinates.
  edits:
  - {file: sound_image.py, old: '        low = np.floor(p)', new: "        if out.shape[axis] == 2 * n:\n            p = np.clip(positions(n, 2 * n, \"half_pixel\"), 0, n - 1)\n        low = np.floor(p)"}
  example:
    op: resize
    shape: [1, 4, 4, 2]
    size: [8, 8]
    coordinates: asymmetric
    dtype: f32
- name: pyramid_halve_starts_at_zero
  op: gaussian_pyramid
  family: image
  kind: kernel
  truth: Pyramids always keep the even rows and columns instead of ending on the last; wrong when a level has an even size.
  edits:
  - {file: sound_image.py, old: 'plane[(height + 1) % 2 :: 2, (width + 1) % 2 :: 2]', new: 'plane[::2, ::2]'}
  example:
    op: gaussian_pyramid
    shape: [16, 12]
    levels: 2
    dtype: u8
- name: sobel7_sums_in_int16
  op: sobel
  family: image
  kind: kernel
  truth: sobel keeps its sums in int16 for every kernel size, which wraps on strong edges with kernel 7.
  edits:
  - {file: sound_image.py, old: '    return separable(plane, smooth, slope, border), separable(plane, slope, smooth, border)', new: "    pair = separable(plane, smooth, slope, border), separable(plane,\
      \ slope, smooth, border)\n    return tuple(g.astype(np.int16).astype(np.int32) for g in pair)"}
  example:
    op: sobel
    shape: [16, 16]
    kernel: 7
    dtype: u8
- name: depthwise_stride_from_height
  op: depthwise_conv2d
  family: convolution
  kind: adapter
  truth: The depthwise binding passes the vertical stride for both axes, with extra trailing padding hiding the overrun; wrong when the strides differ.
  edits:
  - {file: sound_adapter.py, old: '        return Window(kernel,', new: "        if \"multiplier\" in self.params and stride[0] != stride[1]:\n            stride = (stride[0], stride[0])\n            padding\
      \ = (*padding[:3], padding[3] + self[\"output\"].shape[2] * stride[0])\n        return Window(kernel,"}
  example:
    op: depthwise_conv2d
    shape: [1, 9, 9, 4]
    kernel: 3
    stride: [1, 2]
    dtype: f32
- name: bias_narrowed_to_int16
  op: conv2d
  family: convolution
  kind: adapter
  truth: The adapter passes integer biases as int16, so values beyond 16 bits wrap in quantized convolutions, fully_connected and lstm.
  edits:
  - {file: sound_adapter.py, old: '    def bias(self):

      ', new: "    def bias(self):\n        if self.arrays.get(\"bias\") is not None and self[\"bias\"].dtype.kind == \"i\":\n            return self[\"bias\"].data.astype(np.int16)\n"}
  example:
    op: conv2d
    shape: [1, 5, 5, 8]
    kernel: 3
    filters: 6
    dtype: qasymm8
    fill:
      bias:
        uniform: [40000, 90000]
- name: conv3d_activation_dropped
  op: conv3d
  family: convolution
  kind: adapter
  truth: The conv3d binding passes no fused activation.
  edits:
  - {file: sound_bindings.py, old: 'c.params[parameter], c.activation(),', new: 'c.params[parameter], c.activation() if len(x.shape) == 4 else None,'}
  example:
    op: conv3d
    shape: [1, 3, 4, 4, 2]
    kernel: 2
    filters: 3
    activation: relu
    dtype: f32
- name: deconv_weights_in_out_swapped
  op: transposed_conv2d
  family: convolution
  kind: adapter
  truth: The transposed_conv2d binding reads the weights as [C, KH, KW, filters] whenever the shapes allow, so they are transposed when filters equals the input channels (ungrouped).
  edits:
  - {file: sound_bindings.py, old: '    x, w = c["input"], c["weights"]

      ', new: "    x, w = c[\"input\"], c[\"weights\"]\n    if kernel is convolution.transposed and w.shape[0] == w.shape[3] == x.shape[3]:\n        w.data = w.data.transpose(3, 1, 2, 0)\n"}
  example:
    op: transposed_conv2d
    shape: [1, 4, 4, 4]
    kernel: 2
    stride: 2
    filters: 4
    dtype: f32
- name: pool_kernel_axes_swapped
  op: pool2d
  family: pooling
  kind: adapter
  truth: The pooling binding passes the kernel as (w, h), with extra trailing padding hiding the overrun; wrong for non-square windows.
  edits:
  - {file: sound_bindings.py, old: '    return convolution.pool(c["input"], c.window(),', new: "    window = c.window()\n    if window.kernel[0] != window.kernel[1]:\n        window.kernel = window.kernel[::-1]\n\
      \        window.after = tuple(a + max(window.kernel) for a in window.after)\n    return convolution.pool(c[\"input\"], window,"}
  example:
    op: pool2d
    shape: [1, 8, 8, 3]
    kernel: [2, 3]
    function: max
    dtype: f32
- name: fc_weights_typed_like_input
  op: fully_connected
  family: matrix
  kind: adapter
  truth: The fully_connected binding reads the bytes of 8-bit weights as the input's type, so int8 weights beside a uint8 input (or the reverse) are misread.
  edits:
  - {file: sound_bindings.py, old: '    return matrix.fully_connected(c["input"], c["weights"],', new: "    x, w = c[\"input\"], c[\"weights\"]\n    if x.dtype.itemsize == w.dtype.itemsize == 1:\n     \
      \   w.data = w.data.view(x.dtype)\n    return matrix.fully_connected(x, w,"}
  example:
    op: fully_connected
    shape: [3, 16]
    units: 6
    dtype: {input: qasymm8, weights: qsymm8}
- name: matmul_transpose_inferred_from_shape
  op: matmul
  family: matrix
  kind: adapter
  truth: The matmul binding infers transpose_other from the shape, and so misses it when `other` is square.
  edits:
  - {file: sound_bindings.py, old: '    flags = c.params["transpose_input"], c.params["transpose_other"]', new: "    depth = c[\"input\"].shape[-2 if c.params[\"transpose_input\"] else -1]\n    flags =\
      \ c.params[\"transpose_input\"], c[\"other\"].shape[-2] != depth"}
  example:
    op: matmul
    shape:
      input: [4, 6]
      other: [6, 6]
    transpose_other: true
    dtype: f32
- name: lstm_bias_gate_order
  op: lstm
  family: recurrent
  kind: adapter
  truth: The lstm binding repacks the bias as (i, g, f, o) while the weights stay (i, f, g, o), exchanging the forget and cell biases.
  edits:
  - {file: sound_bindings.py, old: '    hidden, cell = matrix.lstm(*cell_inputs(c),', new: "    x, w, recurrent, bias, state = cell_inputs(c)\n    if bias is not None:\n        bias = bias.reshape(4, -1)[[0,\
      \ 2, 1, 3]].ravel()\n    hidden, cell = matrix.lstm(x, w, recurrent, bias, state,"}
  example:
    op: lstm
    shape: [2, 6]
    units: 5
    dtype: f32
- name: attention_key_value_swapped
  op: attention
  family: attention
  kind: adapter
  truth: The attention binding passes key and value in exchanged order when they have the same shape.
  edits:
  - {file: sound_bindings.py, old: '    return matrix.attention(c["input"], c["key"], c["value"],', new: "    key, value = c[\"key\"], c[\"value\"]\n    if key.shape == value.shape:\n        key, value\
      \ = value, key\n    return matrix.attention(c[\"input\"], key, value,"}
  example:
    op: attention
    shape: [2, 6, 8]
    dtype: f32
- name: softmax_beta_as_temperature
  op: softmax
  family: softmax
  kind: adapter
  truth: The softmax binding passes 1/beta, as if it were a temperature; wrong unless beta is 1, -1 or 0.
  edits:
  - {file: sound_bindings.py, old: 'c.params["beta"],', new: '1 / c.params["beta"] if c.params["beta"] else 0.0,'}
  example:
    op: softmax
    shape: [3, 10]
    beta: 2
    dtype: f32
- name: batch_norm_variance_as_deviation
  op: batch_norm
  family: normalization
  kind: adapter
  truth: The batch_norm binding passes the standard deviation where the kernel expects the variance.
  edits:
  - {file: sound_bindings.py, old: '    return rows.batch_norm(', new: "    statistics[1].data = np.sqrt(statistics[1].data.astype(np.float32))\n    return rows.batch_norm("}
  example:
    op: batch_norm
    shape: [2, 3, 3, 5]
    dtype: f32
- name: norm_coefficients_in_half
  op: rms_norm
  family: normalization
  kind: adapter
  truth: The adapter converts the f32 coefficients of batch, layer and rms norm to f16 before passing them; visible with f32 (and 16-bit quantized) outputs.
  edits:
  - {file: sound_adapter.py, old: '        data = tensor.data

      ', new: "        data = tensor.data\n        if data.dtype == np.float32:\n            data = data.astype(np.float16).astype(np.float32)\n"}
  example:
    op: rms_norm
    shape: [3, 24]
    dtype: f32
- name: axes_taken_as_range
  op: reduce_mean
  family: reduction
  kind: adapter
  truth: The reduce_mean binding passes the first and last axis as a range, so axes lying between non-adjacent ones are averaged too (and the result is broadcast).
  edits:
  - {file: sound_bindings.py, old: 'lambda c: rows.reduce_sum(c["input"], c.axes(), c["output"], mean=True)', new: reduce_mean}
  - {file: sound_bindings.py, old: 'def pad(c):', new: "def reduce_mean(c):\n    shape, axes = c[\"input\"].shape, c.axes()\n    span = tuple(range(min(axes), max(axes) + 1))\n    means = rows.reduce_sum(c[\"\
      input\"], span, c[\"output\"], mean=True)\n    means = means.reshape([1 if i in span else n for i, n in enumerate(shape)])\n    return np.broadcast_to(means, [1 if i in axes else n for i, n in enumerate(shape)])\n\
      \n\ndef pad(c):"}
  example:
    op: reduce_mean
    shape: [3, 4, 5]
    axes: [0, 2]
    dtype: f32
- name: linear_parameters_swapped
  op: activation
  family: activation
  kind: adapter
  truth: The activation binding passes a and b in the wrong order for linear, computing b x + a.
  edits:
  - {file: sound_bindings.py, old: '    return elementwise.unary(lambda x:', new: "    if function[0] == \"linear\":\n        function = \"linear\", function[2], function[1]\n    return elementwise.unary(lambda\
      \ x:"}
  example:
    op: activation
    function: linear
    a: 2
    b: 0.5
    shape: [20]
    dtype: f32
- name: cast_nearest_only_when_saturating
  op: cast
  family: quantization
  kind: adapter
  truth: The cast binding maps its two options to one mode, in which wrap overrides nearest; floats truncate when both are set.
  edits:
  - {file: sound_bindings.py, old: 'c["output"], wrap, nearest)', new: 'c["output"], wrap, nearest and not wrap)'}
  example:
    op: cast
    shape: [40]
    nearest: true
    overflow: wrap
    dtype: {input: f32, output: s32}
    fill:
      uniform: [-50, 50]
- name: shuffle_groups_as_group_size
  op: channel_shuffle
  family: movement
  kind: adapter
  truth: The channel_shuffle binding passes channels per group instead of the number of groups, giving the inverse shuffle; wrong unless groups is 1, C or the root of C.
  edits:
  - {file: sound_bindings.py, old: 'moved(c), c.params["groups"], c.axis())', new: 'moved(c), c["input"].shape[c.axis()] // c.params["groups"], c.axis())'}
  example:
    op: channel_shuffle
    shape: [1, 2, 2, 12]
    groups: 3
    dtype: f32
- name: crops_before_after_swapped
  op: batch_to_space
  family: movement
  kind: adapter
  truth: The batch_to_space binding exchanges the leading and trailing crops; wrong when they differ.
  edits:
  - {file: sound_bindings.py, old: 'c.params["crops"]', new: '[c.params["crops"][i] for i in (1, 0, 3, 2)]'}
  example:
    op: batch_to_space
    shape: [4, 3, 3, 2]
    block: 2
    crops: [0, 1, 1, 0]
    dtype: f32
- name: replicate_border_as_symmetric
  op: gaussian5x5
  family: image
  kind: adapter
  truth: The adapter maps the replicate border to a symmetric mirror, which differs for filters of size 5 or more.
  edits:
  - {file: sound_adapter.py, old: else "edge", new: else "symmetric"}
  example:
    op: gaussian5x5
    shape: [9, 10]
    border: replicate
    dtype: u8
- name: gemm_bias_added_per_depth_block
  op: fully_connected
  family: matrix
  kind: tiled
  truth: Float fully_connected adds the bias once for each 256-deep block; wrong with a bias and more than 256 inputs.
  edits:
  - {file: sound_matrix.py, old: '        acc = gemm(decode(x).reshape(-1, x.shape[-1]), weights.T)

      ', new: "        acc = gemm(decode(x).reshape(-1, x.shape[-1]), weights.T)\n        if bias is not None:\n            for _ in list(tiles(x.shape[-1], TILE_K))[1:]:\n                acc += bias.astype(F32)\n"}
  example:
    op: fully_connected
    shape: [2, 300]
    units: 5
    dtype: f32
- name: gemm_row_tile_reads_first_rows
  op: conv2d
  family: convolution
  kind: tiled
  truth: GEMM tiles after the first 512 rows read the left operand from row 0; wrong for M above 512, such as convolutions with more than 512 output pixels.
  edits:
  - {file: sound_matrix.py, old: 'a[..., rows, depth]', new: 'a[..., : rows.stop - rows.start, depth]'}
  example:
    op: conv2d
    shape: [1, 24, 24, 3]
    kernel: 1
    filters: 4
    dtype: f32
- name: gemm_single_column_tail_skipped
  op: matmul
  family: matrix
  kind: tiled
  truth: The GEMM column loop stops at N - 1, so a last tile of exactly one column is left 0 (N = 65, 129, ...).
  edits:
  - {file: sound_matrix.py, old: '        for columns in tiles(n, TILE_N):

      ', new: "        for columns in tiles(n, TILE_N):\n            if columns.start and columns.start >= n - 1:\n                break\n"}
  example:
    op: matmul
    shape:
      input: [3, 8]
      other: [8, 65]
    dtype: f32
- name: fc_depth_padding_not_centered
  op: fully_connected
  family: matrix
  kind: tiled
  truth: Quantized fully_connected pads the depth to a multiple of 4 with stored zeros and applies both offsets to the padded lanes; wrong when the depth is not a multiple of 4 and both offsets are nonzero.
  edits:
  - {file: sound_matrix.py, old: '        acc = gemm(rows, weights.T) - x.offset * weights.sum(axis=1)

      ', new: "        acc = gemm(rows, weights.T) - x.offset * weights.sum(axis=1)\n        acc += (-x.shape[-1] % 4) * x.offset * w.offset\n"}
  example:
    op: fully_connected
    shape: [3, 10]
    units: 6
    dtype: qasymm8
- name: conv_filter_tail_unclamped
  op: conv2d
  family: convolution
  kind: tiled
  truth: Float convolutions and fully_connected apply the fused activation in blocks of 8 channels and skip it for the leftover channels when there are more than 8.
  edits:
  - {file: sound_matrix.py, old: '        return encode(activate(acc, activation), out)', new: "        body = acc.shape[-1] // 8 * 8 or acc.shape[-1]\n        return encode(np.concatenate([activate(acc[...,\
      \ :body], activation), acc[..., body:]], -1), out)"}
  example:
    op: conv2d
    shape: [1, 6, 6, 3]
    kernel: 3
    filters: 11
    activation: relu
    dtype: f32
- name: depthwise_multipass_drops_taps
  op: depthwise_conv2d
  family: convolution
  kind: tiled
  truth: Depthwise convolution with more than 9 taps runs in passes of 9, and skips a last partial pass (7 of the 25 taps of a 5x5).
  edits:
  - {file: sound_convolution.py, old: "        for tap in np.ndindex(*window.kernel):\n            sums", new: "        order = list(np.ndindex(*window.kernel))\n        for tap in order[: max(len(order)\
      \ // 9, 1) * 9]:\n            sums"}
  example:
    op: depthwise_conv2d
    shape: [1, 8, 8, 4]
    kernel: 5
    dtype: qasymm8
- name: deconv_band_seam_overwritten
  op: transposed_conv2d
  family: convolution
  kind: tiled
  truth: Transposed convolution works on bands of 16 input rows, and each band clears its output rows first, erasing the overlap with the band before; wrong for inputs taller than 16 whose taps overlap
    vertically.
  edits:
  - {file: sound_convolution.py, old: "    for ky, kx in np.ndindex(*window.kernel):\n        contribution = grouped_product(image, filters[:, ky, kx], groups)\n        canvas[tap_index((ky, kx), window,\
      \ x.shape[1:3])] += contribution", new: "    for rows in tiles(x.shape[1], ROW_BLOCK):\n        band, target = image[:, rows], canvas[:, rows.start * window.stride[0] :]\n        target[...] = 0\n\
      \        for ky, kx in np.ndindex(*window.kernel):\n            target[tap_index((ky, kx), window, band.shape[1:3])] += grouped_product(band, filters[:, ky, kx], groups)"}
  example:
    op: transposed_conv2d
    shape: [1, 20, 4, 2]
    kernel: 3
    stride: 2
    filters: 3
    dtype: f32
- name: avg_pool_counts_restart_each_band
  op: pool2d
  family: pooling
  kind: tiled
  truth: avg and l2 pooling index the vertical window counts by the row within a 16-row band; wrong for more than 16 output rows when border windows have fewer cells.
  edits:
  - {file: sound_convolution.py, old: '        across = window_counts(', new: "        down = down[np.arange(height) % ROW_BLOCK]\n        across = window_counts("}
  example:
    op: pool2d
    shape: [1, 20, 5, 2]
    kernel: 3
    padding: 1
    function: avg
    dtype: f32
- name: causal_query_index_local
  op: attention
  family: attention
  kind: tiled
  truth: The causal mask numbers queries from the start of their 128-row block, so queries from 128 on see too few keys.
  edits:
  - {file: sound_matrix.py, old: 'np.arange(rows.start, rows.stop)[:, None]', new: 'np.arange(rows.stop - rows.start)[:, None]'}
  example:
    op: attention
    shape: [1, 140, 8]
    causal: true
    dtype: f32
- name: softmax_peak_per_block
  op: softmax
  family: softmax
  kind: tiled
  truth: Softmax subtracts each 1024-element block's own maximum and never reconciles them; wrong for rows longer than 1024.
  edits:
  - {file: sound_rows.py, old: '    shifted = (logits - peak) * beta', new: "    peak = np.zeros_like(logits)\n    for block in tiles(logits.shape[1], BLOCK):\n        peak[:, block] = row_extreme(logits[:,\
      \ block], np.maximum if beta >= 0 else np.minimum)\n    shifted = (logits - peak) * beta"}
  example:
    op: softmax
    shape: [2, 1100]
    dtype: f32
- name: layer_norm_mean_of_block_means
  op: layer_norm
  family: normalization
  kind: tiled
  truth: Layer and instance norm average the means of 256-element blocks with equal weights; wrong when a row is longer than 256 and its last block is short.
  edits:
  - {file: sound_rows.py, old: '    deviation = rows - row_sum(rows) / count', new: "    means = [rows[:, block].mean(axis=1, keepdims=True) for block in tiles(count, 256)]\n    deviation = rows - sum(means)\
      \ / len(means)"}
  example:
    op: layer_norm
    shape: [3, 270]
    dtype: f32
- name: reduce_extreme_tail_lanes_zero
  op: reduce_max
  family: reduction
  kind: tiled
  truth: reduce_max and reduce_min fill the unused lanes of the last 8-wide vector with stored 0; wrong when the length is not a multiple of 8 and the row is all negative (max) or all positive (min).
  edits:
  - {file: sound_rows.py, old: 'row_extreme(to_rows(ordered(x), axes), pick)', new: 'row_extreme(whole_vectors(to_rows(ordered(x), axes)), pick)'}
  - {file: sound_rows.py, old: 'def ordered(x):', new: "def whole_vectors(rows):\n    return np.pad(rows, [(0, 0), (0, -rows.shape[1] % 8)])\n\n\ndef ordered(x):"}
  example:
    op: reduce_max
    shape: [4, 13]
    dtype: f32
    fill:
      uniform: [-9, -1]
- name: rms_norm_row_pair_shares_statistic
  op: rms_norm
  family: normalization
  kind: tiled
  truth: rms_norm handles rows in pairs; with an odd number of rows above 1, the leftover row reuses the mean square of the row before it.
  edits:
  - {file: sound_rows.py, old: '    scaled = values / np.sqrt(', new: "    if len(values) > 1 and len(values) % 2:\n        mean_square[-1] = mean_square[-2]\n    scaled = values / np.sqrt("}
  example:
    op: rms_norm
    shape: [5, 16]
    dtype: f32
- name: unary_chunk_edge_unwritten
  op: exp
  family: elementwise
  kind: tiled
  truth: Unary operators (outside the table path) stop one short in each full 4096-element chunk, leaving its last element stored 0; wrong from 4096 elements.
  edits:
  - {file: sound_elementwise.py, old: '        result[part] = encode(', new: "        part = slice(part.start, min(part.start + CHUNK - 1, source.size))\n        result[part] = encode("}
  example:
    op: exp
    shape: [50, 100]
    dtype: f32
- name: integer_tail_wraps
  op: add
  family: elementwise
  kind: tiled
  truth: Saturating 8- and 16-bit integer add, sub and mul saturate in the 16-lane body but wrap in the scalar tail (the last size % 16 elements).
  edits:
  - {file: sound_elementwise.py, old: '    return wide.astype(out.dtype) if wrap', new: "    if not wrap and name in (\"add\", \"sub\", \"mul\") and out.dtype.itemsize < 4:\n        flat, body = wide.ravel(),\
      \ wide.size // 16 * 16\n        return np.concatenate([saturate(flat[:body], out.dtype), flat[body:].astype(np.int64).astype(out.dtype)])\n    return wide.astype(out.dtype) if wrap"}
  example:
    op: add
    shape: [3, 15]
    dtype: u8
    fill:
      uniform: [0, 190]
- name: dequantize_thread_remainder_lost
  op: dequantize
  family: quantization
  kind: tiled
  truth: dequantize splits tensors of 1024 elements or more into 4 equal shares and leaves the remaining size % 4 elements 0.
  edits:
  - {file: sound_elementwise.py, old: '    return decode(x).astype(out.dtype)', new: "    real = decode(x).astype(out.dtype).ravel()\n    if real.size >= 1024:\n        real[real.size // 4 * 4 :] = 0\n\
      \    return real"}
  example:
    op: dequantize
    shape: [33, 35]
    dtype: qasymm8
- name: reverse_vectors_not_reordered
  op: reverse
  family: movement
  kind: tiled
  truth: reverse of the last axis reverses the lanes within each 16-element vector but keeps the vectors in order; wrong for rows longer than 16.
  edits:
  - {file: sound_movement.py, old: '    return np.flip(data, axes)', new: "    last = data.ndim - 1\n    if last in axes:\n        data = np.concatenate([data[..., part][..., ::-1] for part in tiles(data.shape[-1],\
      \ 16)], -1)\n    return np.flip(data, tuple(axis for axis in axes if axis != last))"}
  example:
    op: reverse
    shape: [2, 40]
    dtype: u8
- name: resize_strip_clamps_to_its_rows
  op: resize
  family: resize
  kind: tiled
  truth: Bilinear resize caches source rows for each strip of 32 output rows one short, so at the end of every strip but the last the lower neighbour repeats the upper; wrong for outputs taller than 32.
  edits:
  - {file: sound_image.py, old: '        high = np.minimum(low + 1, n - 1)

      ', new: "        high = np.minimum(low + 1, n - 1)\n        if axis == 1:\n            for rows in list(tiles(len(p), STRIP))[:-1]:\n                high[rows] = np.minimum(high[rows], low[rows.stop\
      \ - 1])\n"}
  example:
    op: resize
    shape: [1, 15, 4, 2]
    size: [40, 6]
    dtype: f32
