- name: conv_pads_with_stored_zero
  op: conv2d
  family: convolution
  kind: kernel
  truth: The quantized input is padded with stored 0 instead of its zero point. Needs padding and a non-zero input offset.
  edits:
  - {file: sound_convolution.py, old: 'padded = pad_spatial(source, window.before, window.after)', new: 'padded = pad_spatial(source,
      window.before, window.after, -x.offset)'}
  example:
    op: conv2d
    shape: [1, 6, 7, 4]
    kernel: 3
    filters: 5
    padding: 1
    dtype: qasymm8
- name: conv_group_filters_interleaved
  op: conv2d
  family: convolution
  kind: kernel
  truth: Grouped results are stored with the group as the fastest index, so output channels are interleaved across groups.
    Needs groups > 1 and more than one filter per group.
  edits:
  - {file: sound_convolution.py, old: 'gemm(left, right).transpose(1, 0, 2)', new: 'gemm(left, right).transpose(1, 2, 0)'}
  example:
    op: conv2d
    shape: [1, 5, 5, 6]
    kernel: 3
    filters: 6
    groups: 2
    dtype: f32
- name: conv_relu6_bound_lacks_offset
  op: conv2d
  family: convolution
  kind: kernel
  truth: The upper bound of a fused clamp is quantized without the output zero point. Needs a quantized output with a non-zero
    offset and bounded_relu or lu_bounded_relu whose bound is reached.
  edits:
  - {file: sound_matrix.py, old: '    return low, high

      ', new: '    return low, np.rint(bounds[1] / out.scale)

      '}
  example:
    op: conv2d
    shape: [1, 6, 6, 8]
    kernel: 3
    filters: 8
    activation: bounded_relu
    dtype: qasymm8
- name: conv3d_depth_tap_ignores_dilation
  op: conv3d
  family: convolution
  kind: kernel
  truth: The depth coordinate of a 3-D tap is not multiplied by the dilation. Needs conv3d with depth dilation > 1 and kernel
    depth > 1.
  edits:
  - {file: sound_convolution.py, old: '        first = k * dilation

      ', new: '        first = k if len(tap) == 3 and not spans else k * dilation

      '}
  example:
    op: conv3d
    shape: [1, 6, 6, 6, 3]
    kernel: 2
    dilation: 2
    filters: 4
    dtype: f32
- name: depthwise_multiplier_channel_order
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: Output channel o reads input channel o % C instead of o // multiplier. Needs multiplier > 1 and more than one channel.
  edits:
  - {file: sound_convolution.py, old: 'np.repeat(planes, multiplier, axis=-1)', new: 'np.tile(planes, multiplier)'}
  example:
    op: depthwise_conv2d
    shape: [1, 6, 6, 3]
    kernel: 3
    multiplier: 2
    dtype: f16
- name: depthwise_3x3_path_ignores_dilation
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: The specialised 3x3 stride-1 path is selected without checking the dilation and reads adjacent pixels. Needs a 3x3
    kernel, stride 1 and dilation > 1.
  edits:
  - {file: sound_convolution.py, old: '    sums = np.zeros(out.shape, planes.dtype)

      ', new: "    sums = np.zeros(out.shape, planes.dtype)\n    if window.kernel == (3, 3) and window.stride == (1, 1):\n\
      \        height, width = out.shape[1:3]\n        for ky, kx in np.ndindex(3, 3):\n            sums += planes[:, ky :\
      \ ky + height, kx : kx + width] * taps[ky, kx]\n        return output_stage(sums, x, w, bias, activation, out)\n"}
  example:
    op: depthwise_conv2d
    shape: [1, 9, 9, 8]
    kernel: 3
    dilation: 2
    padding: same
    dtype: qasymm8_signed
- name: depthwise_product_in_int16
  op: depthwise_conv2d
  family: convolution
  kind: kernel
  truth: Each product of centered 8-bit values is held in int16 and wraps. Needs asymmetric 8-bit input and weights whose
    centered product exceeds 32767 in magnitude.
  edits:
  - {file: sound_convolution.py, old: '            sums[..., channels] += block[tap_index(tap, window, out.shape[1:3])] *
      block_taps[tap]', new: "            product = block[tap_index(tap, window, out.shape[1:3])] * block_taps[tap]\n    \
      \        if x.quantized and x.dtype.itemsize == 1:\n                product = product.astype(np.int16)\n           \
      \ sums[..., channels] += product"}
  example:
    op: depthwise_conv2d
    shape: [1, 8, 8, 16]
    kernel: 3
    dtype: qasymm8
    quantization:
      input: {scale: 0.02, offset: 0}
      weights: {scale: 0.01, offset: 110}
- name: deconv_kernel_flipped
  op: transposed_conv2d
  family: convolution
  kind: kernel
  truth: The scatter form uses the spatially flipped kernel that belongs to the gather form. Needs a kernel larger than 1x1.
  edits:
  - {file: sound_convolution.py, old: 'filters[:, ky, kx]', new: 'filters[:, -1 - ky, -1 - kx]'}
  example:
    op: transposed_conv2d
    shape: [1, 4, 4, 3]
    kernel: 3
    stride: 2
    filters: 4
    dtype: f32
- name: deconv_bias_only_where_touched
  op: transposed_conv2d
  family: convolution
  kind: kernel
  truth: 'The bias is added only to output pixels that some tap writes, so the others stay at real 0. Needs a bias and untouched
    pixels: stride above the kernel size, dilation gaps, or output_padding beyond the last tap.'
  edits:
  - {file: sound_convolution.py, old: '    cropped = canvas[:, top', new: "    if bias is not None:\n        touched = np.zeros(canvas.shape,\
      \ bool)\n        for tap in np.ndindex(*window.kernel):\n            touched[tap_index(tap, window, x.shape[1:3])] =\
      \ True\n        canvas, bias = canvas + touched * bias.astype(canvas.dtype), None\n    cropped = canvas[:, top"}
  example:
    op: transposed_conv2d
    shape: [1, 4, 4, 3]
    kernel: 2
    stride: 2
    output_padding: 1
    filters: 4
    dtype: f32
- name: fc_missing_zero_point_cross_term
  op: fully_connected
  family: matrix
  kind: kernel
  truth: The input-offset correction sums the raw weights instead of the centered ones, losing K * input offset * weight offset.
    Needs both offsets to be non-zero.
  edits:
  - {file: sound_matrix.py, old: x.offset * weights.sum(axis=1), new: x.offset * w.data.astype(np.int64).sum(axis=1)}
  example:
    op: fully_connected
    shape: [4, 24]
    units: 10
    dtype: qasymm8
- name: fc_pairwise_int16_saturation
  op: fully_connected
  family: matrix
  kind: kernel
  truth: The u8 x s8 path adds adjacent products with int16 saturation, as pmaddubsw does. Needs a uint8 input, int8 symmetric
    weights and a pair of large products of one sign.
  edits:
  - {file: sound_matrix.py, old: '        acc = gemm(rows, weights.T) - x.offset * weights.sum(axis=1)

      ', new: "        if x.dtype == np.uint8 and w.dtype == np.int8 and w.offset == 0:\n            acc = np.zeros((len(rows),\
      \ len(weights)), np.int64)\n            for pair in tiles(rows.shape[1], 2):\n                acc += np.clip(rows[:,\
      \ pair] @ weights[:, pair].T, -32768, 32767)\n        else:\n            acc = gemm(rows, weights.T)\n        acc =\
      \ acc - x.offset * weights.sum(axis=1)\n"}
  example:
    op: fully_connected
    shape: [4, 32]
    units: 12
    dtype: {input: qasymm8, weights: qsymm8_per_channel}
- name: fc_multiplier_above_one_loses_left_shift
  op: fully_connected
  family: matrix
  kind: kernel
  truth: The requantization supports only right shifts, so a positive exponent of the multiplier is dropped. Needs input scale
    * weight scale / output scale >= 1.
  edits:
  - {file: sound_common.py, old: 31 - exponent.astype(np.int64), new: '31 - np.minimum(exponent, 0).astype(np.int64)'}
  example:
    op: fully_connected
    shape: [4, 8]
    units: 8
    dtype: qasymm8_signed
    fill:
      input:
        uniform: [-4, 4]
      weights:
        uniform: [-4, 4]
      bias:
        uniform: [-8, 8]
    quantization:
      input: {scale: 0.5}
      weights: {scale: 0.5}
      output: {scale: 0.2}
- name: fc_activation_before_bias
  op: fully_connected
  family: matrix
  kind: kernel
  truth: The float epilogue applies the fused activation before adding the bias. Needs floats, a bias and a fused activation.
  edits:
  - {file: sound_matrix.py, old: '        acc = gemm(decode(x).reshape(-1, x.shape[-1]), weights.T)

      ', new: "        acc = gemm(decode(x).reshape(-1, x.shape[-1]), weights.T)\n        acc, activation = activate(acc,\
      \ activation), None\n"}
  example:
    op: fully_connected
    shape: [3, 20]
    units: 9
    activation: relu
    dtype: f32
- name: matmul_batch_broadcast_modulo
  op: matmul
  family: matrix
  kind: kernel
  truth: The batch of the second operand is picked as flat batch index modulo its batch count, which is only right when it
    broadcasts along outer axes. Needs other to have size 1 on an inner batch axis and more than 1 on an outer one.
  edits:
  - {file: sound_matrix.py, old: '    return output_stage(gemm(left, right), a, b,', new: "    batch = np.broadcast_shapes(left.shape[:-2],\
      \ right.shape[:-2])\n    if batch:\n        stack = right.reshape(-1, *right.shape[-2:])\n        right = stack[np.arange(np.prod(batch)).reshape(batch)\
      \ % len(stack)]\n    return output_stage(gemm(left, right), a, b,"}
  example:
    op: matmul
    shape:
      input: [2, 3, 5, 8]
      other: [2, 1, 8, 6]
    dtype: f32
- name: matmul_bf16_store_truncates
  op: matmul
  family: matrix
  kind: kernel
  truth: The float32 result is stored as bf16 by dropping its low 16 bits instead of rounding to nearest. Needs a bf16 output.
  edits:
  - {file: sound_matrix.py, old: '    return output_stage(gemm(left, right), a, b, None, None, out)', new: "    acc = gemm(left,\
      \ right)\n    if out.dtype.name == \"bfloat16\" and acc.dtype == F32:\n        acc = (acc.view(np.uint32) & np.uint32(0xFFFF0000)).view(F32)\n\
      \    return output_stage(acc, a, b, None, None, out)"}
  example:
    op: matmul
    shape:
      input: [9, 16]
      other: [16, 12]
    dtype: bf16
- name: maxpool_starts_at_zero
  op: pool2d
  family: pooling
  kind: kernel
  truth: The running maximum of windowed max pooling starts at 0 instead of -inf. Needs a non-global window whose real values
    are all negative.
  edits:
  - {file: sound_convolution.py, old: 'np.full(out.shape, neutral, real.dtype)', new: 'np.zeros(out.shape, real.dtype)'}
  example:
    op: pool2d
    shape: [1, 8, 8, 4]
    function: max
    kernel: 2
    stride: 2
    dtype: f32
- name: avgpool_counts_ceil_mode_cells
  op: pool2d
  family: pooling
  kind: kernel
  truth: With count_padding the divisor is always the full kernel area, so it includes the cells that ceil_mode adds. Needs
    avg or l2, count_padding, ceil_mode and an overhanging last window.
  edits:
  - {file: sound_convolution.py, old: '    low, high = (-before, size + after) if count_padding else (0, size)

      ', new: "    if count_padding:\n        return np.full(outputs, window.kernel[axis])\n    low, high = 0, size\n"}
  example:
    op: pool2d
    shape: [1, 8, 8, 3]
    function: avg
    kernel: 3
    stride: 2
    padding: 1
    ceil_mode: true
    count_padding: true
    dtype: f32
- name: avgpool_quantized_truncates
  op: pool2d
  family: pooling
  kind: kernel
  truth: The quantized average is computed by an integer division that truncates toward the zero point instead of rounding.
    Needs quantized avg pooling with a window of five or more cells, so that a fraction exceeds 0.75.
  edits:
  - {file: sound_convolution.py, old: '    return encode(np.sqrt(pooled) if', new: "    if function == \"avg\" and out.quantized:\n\
      \        pooled = np.trunc(np.round(pooled / out.scale, 3)) * out.scale\n    return encode(np.sqrt(pooled) if"}
  example:
    op: pool2d
    shape: [1, 8, 8, 4]
    function: avg
    kernel: 3
    dtype: qasymm8_signed
- name: l2pool_divides_after_root
  op: pool2d
  family: pooling
  kind: kernel
  truth: L2 pooling divides by the cell count after the square root instead of before it. Needs function l2 and a window of
    more than one cell.
  edits:
  - {file: sound_convolution.py, old: '        pooled = pooled / np.outer', new: "        pooled = np.sqrt(pooled) if function\
      \ == \"l2\" else pooled\n        pooled = pooled / np.outer"}
  - {file: sound_convolution.py, old: 'encode(np.sqrt(pooled) if function == "l2" else pooled, out)', new: 'encode(pooled,
      out)'}
  example:
    op: pool2d
    shape: [1, 6, 6, 4]
    function: l2
    kernel: 2
    stride: 2
    dtype: f16
- name: sub_scalar_first_operand_swapped
  op: sub
  family: elementwise
  kind: kernel
  truth: When the first operand is a single value, the operands are swapped to reuse the vector-scalar kernel, without reversing
    the operation. Needs a non-commutative operator with a one-element input and a larger other.
  edits:
  - {file: sound_elementwise.py, old: '    if b.size == 1:

      ', new: "    if a.size == 1:\n        a, b = b, a\n    if b.size == 1:\n"}
  example:
    op: sub
    shape:
      input: [1]
      other: [4, 9]
    dtype: f32
- name: div_integer_floors
  op: div
  family: elementwise
  kind: kernel
  truth: Integer division rounds toward minus infinity instead of toward zero. Needs signed plain integers of opposite signs
    with a remainder.
  edits:
  - {file: sound_elementwise.py, old: "    quotient = np.abs(a) // np.maximum(np.abs(b), 1)\n    return np.where((a < 0) !=\
      \ (b < 0), -quotient, quotient)", new: '    return a // np.where(b == 0, 1, b)'}
  example:
    op: div
    shape: [5, 13]
    dtype: s32
- name: add_equal_scales_path_one_offset
  op: add
  family: elementwise
  kind: kernel
  truth: The fast path for inputs of equal scale subtracts the first input's zero point twice, assuming that the offsets agree
    too. Needs quantized add with equal input scales and different offsets.
  edits:
  - {file: sound_elementwise.py, old: "    work = working_type(a, b)\n    real =", new: "    if name == \"add\" and a.quantized\
      \ and b.quantized and np.array_equal(a.scale, b.scale):\n        total = a.data.astype(np.int64) + b.data.astype(np.int64)\
      \ - 2 * a.offset\n        return encode(total * a.scale, out)\n    work = working_type(a, b)\n    real ="}
  example:
    op: add
    shape: [4, 17]
    dtype: qasymm8
    quantization:
      input: {scale: 0.05, offset: 120}
      other: {scale: 0.05, offset: 131}
      output: {scale: 0.1, offset: 128}
- name: mul_s32_wraps_before_saturating
  op: mul
  family: elementwise
  kind: kernel
  truth: The saturating integer product is formed in 32 bits, so it wraps before the clamp. Needs plain integers with overflow
    saturate and a product outside int32.
  edits:
  - {file: sound_elementwise.py, old: "        # The product of two u32 values can exceed int64.\n        left, right = left.astype(np.float64),\
      \ right.astype(np.float64)", new: '        left, right = left.astype(np.int32), right.astype(np.int32)'}
  example:
    op: mul
    shape: [4, 16]
    dtype: s32
    fill:
      uniform: [-100000, 100000]
- name: maximum_drops_nan
  op: maximum
  family: elementwise
  kind: kernel
  truth: maximum uses fmax, which returns the other operand when one is NaN. Needs a float NaN in just one operand.
  edits:
  - {file: sound_elementwise.py, old: '"maximum": np.maximum', new: '"maximum": np.fmax'}
  example:
    op: maximum
    shape: [8, 33]
    dtype: f32
    fill: special
- name: round_ties_away
  op: round
  family: elementwise
  kind: kernel
  truth: round sends ties away from zero, as C's roundf does, instead of to even. Needs an input exactly half way above an
    even magnitude, such as 0.5 or 2.5.
  edits:
  - {file: sound_elementwise.py, old: '"round": np.rint', new: '"round": lambda x: np.trunc(x.astype(np.float64) + np.copysign(0.5,
      x))'}
  example:
    op: round
    shape: [8, 64]
    dtype: f16
- name: greater_compares_stored_codes
  op: greater
  family: elementwise
  kind: kernel
  truth: Quantized comparisons subtract the zero points but ignore the scales. Needs quantized operands with different scales.
  edits:
  - {file: sound_elementwise.py, old: 'def compare(name, a, b):

      ', new: "def compare(name, a, b):\n    if a.quantized and b.quantized:\n        return COMPARISONS[name](a.data.astype(np.int32)\
      \ - a.offset, b.data.astype(np.int32) - b.offset)\n"}
  example:
    op: greater
    shape: [6, 21]
    dtype: qasymm8
- name: pow_through_log_of_magnitude
  op: pow
  family: elementwise
  kind: kernel
  truth: pow takes the magnitude of the base, as exp(y * log|x|) does, and never restores the sign. Needs a negative base
    with an odd (or fractional) exponent.
  edits:
  - {file: sound_elementwise.py, old: '"pow": np.power', new: '"pow": lambda a, b: np.power(np.abs(a), b)'}
  example:
    op: pow
    shape: [4, 11]
    dtype: f32
    fill:
      input:
        uniform: [-2, 2]
      other: {constant: 3}
- name: activation_table_signed_index
  op: activation
  family: activation
  kind: kernel
  truth: The lookup table of a signed 8-bit input is built for codes -128..127 in order but indexed by the raw byte. Needs
    a signed 8-bit quantized input of at least 256 elements.
  edits:
  - {file: sound_elementwise.py, old: 'codes = np.arange(256, dtype=np.uint8).view(x.dtype)', new: codes = np.arange(256)
      + np.iinfo(x.dtype).min}
  example:
    op: activation
    function: tanh
    shape: [8, 40]
    dtype: qasymm8_signed
- name: softplus_overflows
  op: activation
  family: activation
  kind: kernel
  truth: soft_relu is computed as log1p(exp(x)) with no guard, and gives infinity where exp overflows. Needs a float input
    above about 88.7.
  edits:
  - {file: sound_elementwise.py, old: 'np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x)))', new: np.log1p(np.exp(x))}
  example:
    op: activation
    function: soft_relu
    shape: [8, 33]
    dtype: f32
- name: gelu_uses_tanh_approximation
  op: activation
  family: activation
  kind: kernel
  truth: The exact GELU is replaced by its tanh approximation, which is off by up to 5e-4. Needs function gelu in a type precise
    enough to show it, with |x| around 1 to 4.
  edits:
  - {file: sound_elementwise.py, old: '"gelu": lambda x, a, b: gelu(x)', new: '"gelu": lambda x, a, b: 0.5 * x * (1 + np.tanh(0.7978845608
      * (x + 0.044715 * x**3)))'}
  example:
    op: activation
    function: gelu
    shape: [4, 33]
    dtype: f32
- name: leaky_relu_as_maximum
  op: activation
  family: activation
  kind: kernel
  truth: leaky_relu is computed as max(x, a * x), which is only right for a slope of at most 1. Needs a > 1.
  edits:
  - {file: sound_elementwise.py, old: 'np.where(x < 0, a * x, x)', new: 'np.maximum(x, a * x)'}
  example:
    op: activation
    function: leaky_relu
    a: 1.5
    shape: [4, 19]
    dtype: f16
- name: prelu_sign_test_on_stored_value
  op: prelu
  family: activation
  kind: kernel
  truth: PReLU tests the stored value against 0 instead of against the zero point. Needs a quantized input with a non-zero
    offset.
  edits:
  - {file: sound_elementwise.py, old: 'np.where(real < 0, real * slope, real)', new: 'np.where((x.data if x.quantized else
      real) < 0, real * slope, real)'}
  example:
    op: prelu
    shape: [1, 4, 5, 6]
    dtype: qasymm8_signed
- name: batch_norm_epsilon_outside_root
  op: batch_norm
  family: normalization
  kind: kernel
  truth: Epsilon is added to the standard deviation instead of to the variance. Needs an epsilon that is not negligible beside
    the variance at the type's precision.
  edits:
  - {file: sound_rows.py, old: np.sqrt(decode(variance) + F32(epsilon)), new: (np.sqrt(decode(variance)) + F32(epsilon))}
  example:
    op: batch_norm
    shape: [2, 4, 4, 6]
    epsilon: 0.001
    dtype: f32
- name: layer_norm_unbiased_variance
  op: layer_norm
  family: normalization
  kind: kernel
  truth: The variance divides by count - 1 instead of count. Shows on rows short enough for 1 / (2 count) to exceed the type's
    precision.
  edits:
  - {file: sound_rows.py, old: row_sum(deviation * deviation) / count, new: 'row_sum(deviation * deviation) / max(count -
      1, 1)'}
  example:
    op: layer_norm
    shape: [4, 48]
    dtype: f32
- name: instance_norm_one_pass_variance
  op: instance_norm
  family: normalization
  kind: kernel
  truth: The variance is computed in one float32 pass as E[x^2] - mean^2, which cancels. Needs float data whose mean is large
    beside its spread.
  edits:
  - {file: sound_rows.py, old: variance = row_sum(deviation * deviation) / count, new: 'variance = np.maximum(row_sum(rows
      * rows) / count - (row_sum(rows) / count) ** 2, 0)'}
  example:
    op: instance_norm
    shape: [1, 8, 8, 4]
    dtype: f32
    fill:
      input:
        normal: [3000, 1]
- name: rms_norm_squares_in_half
  op: rms_norm
  family: normalization
  kind: kernel
  truth: The squares are formed in the input's f16 before being widened, and overflow. Needs an f16 input with a magnitude
    of 256 or more.
  edits:
  - {file: sound_rows.py, old: '    mean_square = row_sum(values * values)', new: "    narrow = values.astype(np.float16)\
      \ if x.dtype == np.float16 else values\n    mean_square = row_sum((narrow * narrow).astype(F32))"}
  example:
    op: rms_norm
    shape: [8, 64]
    dtype: f16
- name: l2_norm_epsilon_clamps_norm
  op: l2_norm
  family: normalization
  kind: kernel
  truth: Epsilon bounds the norm, as in PyTorch, instead of the sum of squares. Needs a vector whose sum of squares is below
    epsilon (or below epsilon squared, for epsilon > 1).
  edits:
  - {file: sound_rows.py, old: 'np.sqrt(np.maximum(row_sum(vectors * vectors), epsilon))', new: 'np.maximum(np.sqrt(row_sum(vectors
      * vectors)), epsilon)'}
  example:
    op: l2_norm
    shape: [6, 8]
    epsilon: 0.001
    dtype: f32
    fill:
      uniform: [-0.01, 0.01]
- name: reduce_sum_offset_removed_once
  op: reduce_sum
  family: reduction
  kind: kernel
  truth: The quantized sum subtracts the zero point once from the total instead of once per term. Needs a non-zero input offset
    and more than one term.
  edits:
  - {file: sound_rows.py, old: '        sums = sums * x.scale', new: "        raw = row_sum(to_rows(x.data.astype(np.int64),\
      \ axes))\n        sums = (raw - x.offset) * x.scale"}
  example:
    op: reduce_sum
    shape: [12, 9]
    dtype: qasymm8_signed
- name: reduce_mean_divides_by_last_axis
  op: reduce_mean
  family: reduction
  kind: kernel
  truth: The mean divides by the size of the last reduced axis rather than by the product of all reduced axes. Needs several
    reduced axes.
  edits:
  - {file: sound_rows.py, old: 'sums / terms.shape[1] if mean', new: 'sums / x.shape[axes[-1]] if mean'}
  example:
    op: reduce_mean
    shape: [2, 5, 5, 8]
    axes: [1, 2]
    dtype: f16
- name: reduce_max_starts_at_flt_min
  op: reduce_max
  family: reduction
  kind: kernel
  truth: The float maximum starts at FLT_MIN, the smallest positive normal, instead of the lowest value. Needs a float row
    with no positive value.
  edits:
  - {file: sound_rows.py, old: '    return convert(replace(x, data=extreme', new: "    if pick is np.maximum and extreme.dtype.kind\
      \ == \"f\":\n        extreme = np.maximum(extreme, np.finfo(F32).tiny)\n    return convert(replace(x, data=extreme"}
  example:
    op: reduce_max
    shape: [32, 3]
    dtype: f32
- name: argmin_last_of_ties
  op: argmin
  family: reduction
  kind: kernel
  truth: Within a block the scan keeps the last of equal extremes, as a <= comparison does. Needs a row whose extreme occurs
    more than once.
  edits:
  - {file: sound_rows.py, old: 'find(rows[:, block], axis=1) + block.start', new: 'block.stop - 1 - find(rows[:, block][:,
      ::-1], axis=1)'}
  example:
    op: argmin
    shape: [16, 200]
    dtype: u8
- name: softmax_max_over_whole_tensor
  op: softmax
  family: softmax
  kind: kernel
  truth: The stabilising maximum is taken over the whole tensor instead of per row, so low rows underflow to 0/0. Needs several
    float rows whose maxima differ by about 90 / beta or more.
  edits:
  - {file: sound_rows.py, old: 'peak = row_extreme(logits, np.maximum', new: 'peak = row_extreme(logits.reshape(1, -1), np.maximum'}
  example:
    op: softmax
    shape: [16, 10]
    dtype: f32
- name: log_softmax_as_log_of_share
  op: softmax
  family: softmax
  kind: kernel
  truth: 'Log-softmax takes the logarithm of the normalised share, which underflows to -inf. Needs log: true and a float logit
    about 90 or more below its row''s maximum.'
  edits:
  - {file: sound_rows.py, old: shifted - np.log(denominator) if log, new: np.log(powers / denominator) if log}
  example:
    op: softmax
    log: true
    shape: [8, 20]
    dtype: f32
    fill:
      uniform: [-80, 80]
- name: softmax_one_wraps_to_zero
  op: softmax
  family: softmax
  kind: kernel
  truth: The quantized output is narrowed without saturation, so a share that rounds to 256/256 wraps to the lowest code.
    Needs a quantized softmax with one dominant logit in a row.
  edits:
  - {file: sound_rows.py, old: '    return encode(from_rows(shares, x.shape, (axis,)), out)', new: "    if out.quantized and\
      \ not log:\n        steps = np.rint(from_rows(shares, x.shape, (axis,)) / out.scale).astype(np.int64)\n        return\
      \ (steps + out.offset).astype(out.dtype)\n    return encode(from_rows(shares, x.shape, (axis,)), out)"}
  example:
    op: softmax
    shape: [16, 4]
    dtype: qasymm8
    quantization:
      input: {scale: 0.2, offset: 128}
- name: attention_mask_before_scale_finite
  op: attention
  family: attention
  kind: kernel
  truth: Masked scores are set to the finite -10000 before the scale is applied, rather than to -inf, so future keys win when
    the visible scores are very low. Needs causal attention with a query whose visible unscaled scores are near or below -10000.
  edits:
  - {file: sound_matrix.py, old: 'scores, F32(-np.inf))', new: 'scores, F32(-10000 * scale))'}
  example:
    op: attention
    shape: [2, 12, 64]
    causal: true
    dtype: f32
    fill:
      input:
        normal: [0, 40]
      key:
        normal: [0, 40]
- name: attention_causal_sees_next_key
  op: attention
  family: attention
  kind: kernel
  truth: The causal mask is off by one and lets each query see the key after its own position. Needs causal with at least
    two queries and keys.
  edits:
  - {file: sound_matrix.py, old: key_index <= query_index, new: key_index <= query_index + 1}
  example:
    op: attention
    shape: [2, 9, 16]
    causal: true
    dtype: bf16
- name: lstm_forget_bias_added
  op: lstm
  family: recurrent
  kind: kernel
  truth: A constant forget bias of 1, as in TensorFlow's BasicLSTMCell, is added on top of the given bias. Shows whenever
    the cell state is non-zero and the forget gate is not saturated.
  edits:
  - {file: sound_matrix.py, old: logistic(f) * decode(cell), new: logistic(f + 1) * decode(cell)}
  example:
    op: lstm
    shape: [3, 10]
    units: 6
    dtype: f32
- name: lstm_cell_state_wraps
  op: lstm
  family: recurrent
  kind: kernel
  truth: The new quantized cell state is narrowed to int16 without saturation. Needs a quantized LSTM whose new cell value
    leaves the state's range.
  edits:
  - {file: sound_matrix.py, old: '    stored_cell = encode(new_cell, cell_out)

      ', new: "    if cell_out.quantized:\n        stored_cell = np.rint(new_cell / cell_out.scale).astype(np.int32).astype(cell_out.dtype)\n\
      \    else:\n        stored_cell = encode(new_cell, cell_out)\n"}
  example:
    op: lstm
    shape: [8, 16]
    units: 32
    dtype: qasymm8_signed
    fill:
      cell_state:
        uniform: [32000, 32767]
      bias:
        uniform: [20000, 40000]
    quantization:
      input: {scale: 0.02}
      weights: {scale: 0.005}
      cell_state: {scale: 0.00048828125}
- name: pad_fill_not_quantized
  op: pad
  family: movement
  kind: kernel
  truth: The pad constant is written as a stored value without being quantized. Needs constant mode on a quantized tensor
    with a non-zero offset or value.
  edits:
  - {file: sound_movement.py, old: 'fill = encode(np.float64(value), out)', new: 'fill = np.float64(value).astype(out.dtype)
      if out.quantized else encode(np.float64(value), out)'}
  example:
    op: pad
    shape: [3, 5]
    paddings:
    - [1, 1]
    - [2, 0]
    dtype: qasymm8
- name: concat_copies_when_scales_match
  op: concat
  family: movement
  kind: kernel
  truth: Concat copies an input's bytes when its scale equals the output's, without comparing the zero points. Needs a quantized
    input with the output's scale and another offset.
  edits:
  - {file: sound_movement.py, old: '        view[position : position + size] = np.moveaxis(convert(part, out), axis, 0)',
    new: "        plain = part.dtype == out.dtype and np.array_equal(part.scale, out.scale)\n        view[position : position\
      \ + size] = np.moveaxis(part.data if plain else convert(part, out), axis, 0)"}
  example:
    op: concat
    shape:
      input: [3, 4]
      input_1: [3, 6]
    dtype: qasymm8
    quantization:
      input: {scale: 0.1, offset: 128}
      input_1: {scale: 0.1, offset: 100}
      output: {scale: 0.1, offset: 128}
- name: gather_negative_index_wrong_axis
  op: gather
  family: movement
  kind: kernel
  truth: Negative indices are wrapped by the size of axis 0 instead of the gathered axis. Needs a negative index and an axis
    whose size differs from the first.
  edits:
  - {file: sound_movement.py, old: 'indices + data.shape[axis]', new: indices + len(data)}
  example:
    op: gather
    shape:
      input: [4, 7]
      indices: [3]
    axis: 1
    dtype: f32
    fill:
      indices:
        values: [0, -1, 2]
- name: resize_half_pixel_edge_extrapolates
  op: resize
  family: image
  kind: kernel
  truth: Bilinear resize clamps the low index but takes the weight from the unclamped negative position, so the first rows
    and columns extrapolate. Needs half_pixel bilinear upscaling.
  edits:
  - {file: sound_image.py, old: weight = (p - low).astype, new: 'weight = (np.minimum(positions(n, out.shape[axis], coordinates),
      n - 1) - low).astype'}
  example:
    op: resize
    shape: [1, 4, 5, 3]
    size: [8, 10]
    dtype: f32
- name: box_reciprocal_too_coarse
  op: box
  family: image
  kind: kernel
  truth: The division by the area is replaced by a multiplication with a truncated 16-bit reciprocal, so some means come out
    1 too low. Needs sums that lie just at a rounding boundary; any window larger than 1x1 can show it.
  edits:
  - {file: sound_image.py, old: ((total + area // 2) // area), new: (((total + area // 2) * (65536 // area)) >> 16)}
  example:
    op: box
    shape: [12, 17]
    kernel: 3
    dtype: u8
- name: requantize_centers_in_int16
  op: requantize
  family: conversion
  kind: kernel
  truth: The stored value less its offset is held in int16, which wraps. Needs a qasymm16 input with |stored - offset| above
    32767.
  edits:
  - {file: sound_elementwise.py, old: (x.data.astype(np.int32) - x.offset) * ratio, new: (x.data.astype(np.int32) - x.offset).astype(np.int16)
      * ratio}
  example:
    op: requantize
    shape: [6, 33]
    dtype: {input: qasymm16, output: qasymm8}
- name: quantize_clamps_before_offset
  op: quantize
  family: conversion
  kind: kernel
  truth: Steps are saturated to the output type before the zero point is added. Needs a non-zero output offset and values
    whose step count lies outside the type's range, such as negative values for uint8.
  edits:
  - {file: sound_elementwise.py, old: '    return encode(decode(x, np.float64), out)', new: "    if not out.quantized:\n \
      \       return encode(decode(x, np.float64), out)\n    steps = saturate(np.rint(decode(x, np.float64) / out.scale),\
      \ out.dtype)\n    return saturate(steps.astype(np.int64) + out.offset, out.dtype)"}
  example:
    op: quantize
    shape: [6, 33]
    dtype: {input: f32, output: qasymm8}
- name: deconv_padding_order_misread
  op: transposed_conv2d
  family: convolution
  kind: adapter
  truth: Padding [top, bottom, left, right] reaches the transposed convolution as (top, bottom) for the leading edges, as
    if it were in ONNX order. Needs bottom padding different from left padding.
  edits:
  - {file: sound_bindings.py, old: '    return kernel(x, w, c.bias(), c.window(),', new: "    window = c.window()\n    if\
      \ kernel is convolution.transposed:\n        padding = tuple(c.params[\"padding\"])\n        window.before, window.after\
      \ = padding[:2], padding[2:]\n    return kernel(x, w, c.bias(), window,"}
  example:
    op: transposed_conv2d
    shape: [1, 4, 5, 3]
    kernel: 3
    stride: 2
    padding: [1, 1, 0, 0]
    filters: 4
    dtype: f32
- name: conv_per_channel_scale_first_only
  op: conv2d
  family: convolution
  kind: adapter
  truth: Only the first of the per-channel weight scales is passed to the kernel. Needs per-channel weights with differing
    scales.
  edits:
  - {file: sound_bindings.py, old: '    x, w = c["input"], c["weights"]

      ', new: "    x, w = c[\"input\"], c[\"weights\"]\n    if w.quantized:\n        w.scale = w.scale.ravel()[:1]\n"}
  example:
    op: conv2d
    shape: [1, 5, 5, 4]
    kernel: 3
    filters: 6
    dtype: {input: qasymm8_signed, weights: qsymm8_per_channel}
- name: conv_weights_left_in_nchw
  op: conv2d
  family: convolution
  kind: adapter
  truth: Under NCHW the weights are reshaped to OHWI instead of transposed. Needs layout nchw, a kernel larger than 1x1 and
    more than one channel per group.
  edits:
  - {file: sound_adapter.py, old: '            data = None if data is None else data.transpose(TO_NHWC)

      ', new: "            if data is not None:\n                data = data.reshape(shape) if name == \"weights\" else data.transpose(TO_NHWC)\n"}
  example:
    op: conv2d
    shape: [1, 6, 6, 4]
    kernel: 3
    filters: 5
    layout: nchw
    dtype: f16
- name: depthwise_weight_offset_dropped
  op: depthwise_conv2d
  family: convolution
  kind: adapter
  truth: The depthwise binding assumes symmetric weights and passes a weight zero point of 0. Needs asymmetric quantized weights
    with a non-zero offset.
  edits:
  - {file: sound_bindings.py, old: '    x, w = c["input"], c["weights"]

      ', new: "    x, w = c[\"input\"], c[\"weights\"]\n    if kernel is convolution.depthwise:\n        w.offset = 0\n"}
  example:
    op: depthwise_conv2d
    shape: [1, 6, 6, 8]
    kernel: 3
    dtype: qasymm8_signed
- name: fc_clamp_bounds_swapped
  op: fully_connected
  family: matrix
  kind: adapter
  truth: The fused lu_bounded_relu receives (a, b) as (lower, upper), although a is the upper bound. Needs a fused lu_bounded_relu.
  edits:
  - {file: sound_adapter.py, old: '        return fused["function"], fused["a"]', new: "        if fused[\"function\"] ==\
      \ \"lu_bounded_relu\":\n            return fused[\"function\"], fused[\"b\"], fused[\"a\"]\n        return fused[\"\
      function\"], fused[\"a\"]"}
  example:
    op: fully_connected
    shape: [4, 16]
    units: 8
    activation: lu_bounded_relu
    dtype: f32
- name: matmul_other_gets_input_offset
  op: matmul
  family: matrix
  kind: adapter
  truth: The second operand is given the first operand's zero point, by a copy-and-paste slip. Needs quantized operands with
    different offsets.
  edits:
  - {file: sound_bindings.py, old: '    return matrix.matmul(c["input"], c["other"], *flags,', new: "    left, right = c[\"\
      input\"], c[\"other\"]\n    right.offset = c[\"input\"].offset\n    return matrix.matmul(left, right, *flags,"}
  example:
    op: matmul
    shape:
      input: [6, 12]
      other: [12, 7]
    dtype: qasymm8
- name: pool_stride_height_for_both
  op: pool2d
  family: pooling
  kind: adapter
  truth: The pooling binding passes the vertical stride for both axes. Needs different strides; a vertical stride below the
    horizontal one gives wrong values.
  edits:
  - {file: sound_bindings.py, old: '    return convolution.pool(c["input"], c.window(),', new: "    window = c.window()\n\
      \    window.stride = (window.stride[0], window.stride[0])\n    return convolution.pool(c[\"input\"], window,"}
  example:
    op: pool2d
    shape: [1, 7, 9, 3]
    function: max
    kernel: 2
    stride: [1, 2]
    dtype: qasymm8
- name: add_wrap_policy_not_passed
  op: add
  family: elementwise
  kind: adapter
  truth: 'The overflow policy is looked up under the wrong key, so integer arithmetic always saturates. Needs plain integers,
    overflow: wrap and a result that overflows.'
  edits:
  - {file: sound_bindings.py, old: c.params.get("overflow") == "wrap", new: c.params.get("policy") == "wrap"}
  example:
    op: add
    shape: [5, 17]
    overflow: wrap
    dtype: u8
- name: select_other_uses_input_scale
  op: select
  family: elementwise
  kind: adapter
  truth: The binding describes other with the quantization of input. Needs quantized branches with different scales or offsets.
  edits:
  - {file: sound_bindings.py, old: 'def cast(c):

      ', new: "def select(c):\n    first, second = c[\"input\"], c[\"other\"]\n    second.scale, second.offset = first.scale,\
      \ first.offset\n    return elementwise.select(c[\"condition\"], first, second, c[\"output\"])\n\n\ndef cast(c):\n"}
  - {file: sound_bindings.py, old: 'lambda c: elementwise.select(c["condition"], c["input"], c["other"], c["output"])', new: select}
  example:
    op: select
    shape: [5, 12]
    dtype: qasymm8
    quantization:
      input: {scale: 0.1, offset: 120}
      other: {scale: 0.05, offset: 100}
      output: {scale: 0.1, offset: 120}
- name: elu_alpha_not_forwarded
  op: activation
  family: activation
  kind: adapter
  truth: The binding maps elu to the kernel with a fixed alpha of 1 and drops the parameter a. Needs elu with a other than
    1 and negative inputs.
  edits:
  - {file: sound_bindings.py, old: '    return elementwise.unary(lambda x:', new: "    if function[0] == \"elu\":\n      \
      \  function = \"elu\", 1.0, 0.0\n    return elementwise.unary(lambda x:"}
  example:
    op: activation
    function: elu
    a: 0.5
    shape: [4, 21]
    dtype: bf16
- name: instance_norm_default_epsilon
  op: instance_norm
  family: normalization
  kind: adapter
  truth: The binding passes a fixed epsilon of 1e-5 instead of the case's. Needs another epsilon that matters beside the variance.
  edits:
  - {file: sound_bindings.py, old: '    epsilon = c.params["epsilon"]

      ', new: '    epsilon = c.params.get("eps", 1e-5)

      '}
  example:
    op: instance_norm
    shape: [2, 5, 5, 4]
    epsilon: 0.001
    dtype: f32
- name: layer_norm_statistics_last_axis_only
  op: layer_norm
  family: normalization
  kind: adapter
  truth: Only the last of the normalized axes is passed to the kernel, while gamma and beta still span them all. Needs more
    than one axis.
  edits:
  - {file: sound_bindings.py, old: 'rows.standardize(c["input"], c.axes(), gamma', new: 'rows.standardize(c["input"], c.axes()[-1:],
      gamma'}
  example:
    op: layer_norm
    shape: [3, 4, 10]
    axes: [1, 2]
    dtype: f16
- name: softmax_beta_lost_when_quantized
  op: softmax
  family: softmax
  kind: adapter
  truth: The quantized route passes beta = 1, assuming that beta was folded into the input scale. Needs a quantized input
    and beta other than 1.
  edits:
  - {file: sound_bindings.py, old: '    return rows.softmax(c["input"], c.axis(), c.params["beta"],', new: "    beta = 1.0\
      \ if c[\"input\"].quantized else c.params[\"beta\"]\n    return rows.softmax(c[\"input\"], c.axis(), beta,"}
  example:
    op: softmax
    shape: [6, 12]
    beta: 0.5
    dtype: qasymm8_signed
- name: attention_scale_from_value_depth
  op: attention
  family: attention
  kind: adapter
  truth: The binding recomputes the scale as 1 / sqrt(value depth) instead of passing the case's. Needs an explicit scale,
    or a value depth that differs from the query depth.
  edits:
  - {file: sound_bindings.py, old: 'scale, causal = c.params["scale"],', new: 'scale, causal = c["value"].shape[-1] ** -0.5,'}
  example:
    op: attention
    shape:
      input: [2, 6, 16]
      key: [2, 9, 16]
      value: [2, 9, 8]
    dtype: f16
- name: lstm_recurrent_weights_use_input_weight_scale
  op: lstm
  family: recurrent
  kind: adapter
  truth: The recurrent weights are given the scale of the input weights. Needs a quantized LSTM whose two weight tensors have
    different scales.
  edits:
  - {file: sound_bindings.py, old: '    return c["input"], c["weights"], c["recurrent_weights"],', new: "    recurrent = c[\"\
      recurrent_weights\"]\n    recurrent.scale = c[\"weights\"].scale\n    return c[\"input\"], c[\"weights\"], recurrent,"}
  example:
    op: lstm
    shape: [3, 12]
    units: 8
    dtype: qasymm8
- name: rnn_recurrent_weights_transposed
  op: rnn
  family: recurrent
  kind: adapter
  truth: The square recurrent matrix is passed as [in, out] instead of [out, in]. Needs more than one unit and a non-zero
    hidden state.
  edits:
  - {file: sound_bindings.py, old: 'def lstm(c):

      ', new: "def rnn(c):\n    x, w, recurrent, bias, hidden = cell_inputs(c)\n    recurrent.data = recurrent.data.T\n  \
      \  return matrix.rnn(x, w, recurrent, bias, hidden, c.activation(), c[\"output\"])\n\n\ndef lstm(c):\n"}
  - {file: sound_bindings.py, old: 'lambda c: matrix.rnn(*cell_inputs(c), c.activation(), c["output"])', new: rnn}
  example:
    op: rnn
    shape: [3, 10]
    units: 6
    dtype: f32
- name: transpose_inverse_permutation
  op: transpose
  family: movement
  kind: adapter
  truth: The binding passes the inverse permutation, reading perm as where each input axis goes. Needs a perm that is not
    its own inverse, so rank 3 or more.
  edits:
  - {file: sound_bindings.py, old: 'movement.transpose(moved(c), c.params["perm"])', new: 'movement.transpose(moved(c), np.argsort(c.params["perm"]))'}
  example:
    op: transpose
    shape: [3, 4, 5]
    perm: [1, 2, 0]
    dtype: f32
- name: space_to_batch_pads_with_zero
  op: space_to_batch
  family: movement
  kind: adapter
  truth: The binding passes stored 0 as the padding value instead of the zero point. Needs padding and a quantized type with
    a non-zero offset.
  edits:
  - {file: sound_bindings.py, old: '    zero = c["output"].offset

      ', new: '    zero = 0

      '}
  example:
    op: space_to_batch
    shape: [1, 4, 6, 3]
    block: 2
    padding: 1
    dtype: qasymm8_signed
- name: erode_border_value_dropped
  op: erode
  family: image
  kind: adapter
  truth: 'The rank filters receive the border mode but a border value of 0. Needs border: constant with a non-zero border_value.'
  edits:
  - {file: sound_bindings.py, old: 'image.rank_filter(name, c["input"].data, c.params["kernel"], c.border())', new: 'image.rank_filter(name,
      c["input"].data, c.params["kernel"], (c.border()[0], 0))'}
  example:
    op: erode
    shape: [9, 12]
    border: constant
    border_value: 255
    dtype: u8
- name: dequantize_zero_point_as_int8
  op: dequantize
  family: conversion
  kind: adapter
  truth: The binding passes an 8-bit zero point through a signed 8-bit field, so 128 and above become negative. Needs a qasymm8
    input with an offset of at least 128.
  edits:
  - {file: sound_bindings.py, old: 'def cast(c):

      ', new: "def dequantize(c):\n    x, out = c[\"input\"], c[\"output\"]\n    if x.dtype.itemsize == 1:\n        x.offset\
      \ = int(np.array(x.offset).astype(np.int8))\n    return elementwise.dequantize(x, out)\n\n\ndef cast(c):\n"}
  - {file: sound_bindings.py, old: 'lambda c: elementwise.dequantize(c["input"], c["output"])', new: dequantize}
  example:
    op: dequantize
    shape: [8, 40]
    dtype: {input: qasymm8, output: f32}
    quantization: {scale: 0.05, offset: 128}
- name: matmul_k_tail_dropped
  op: matmul
  family: matrix
  kind: tiled
  truth: The depth loop runs K // TILE_K whole tiles (at least one) and loses the remainder. Needs K above 256 and not a multiple
    of 256.
  edits:
  - {file: sound_matrix.py, old: 'for depth in tiles(k, TILE_K):', new: 'for depth in tiles(k if k < TILE_K else k // TILE_K
      * TILE_K, TILE_K):'}
  example:
    op: matmul
    shape:
      input: [4, 300]
      other: [300, 6]
    dtype: f32
- name: matmul_accumulator_not_reset_between_column_tiles
  op: matmul
  family: matrix
  kind: tiled
  truth: The accumulator tile is cleared once per row tile, so each column tile starts from the previous one's sums. Needs
    N above 64.
  edits:
  - {file: sound_matrix.py, old: "        for columns in tiles(n, TILE_N):\n            acc = np.zeros_like(c[..., rows, columns])\n",
    new: "        scratch = np.zeros_like(c[..., rows, :TILE_N])\n        for columns in tiles(n, TILE_N):\n            acc\
      \ = scratch[..., : columns.stop - columns.start]\n"}
  example:
    op: matmul
    shape:
      input: [5, 12]
      other: [12, 80]
    dtype: f16
- name: fc_split_k_adds_bias_per_split
  op: fully_connected
  family: matrix
  kind: tiled
  truth: The float split-K path starts every partial sum from the bias, so it is added once per 256 inputs. Needs floats,
    a bias and more than 256 inputs.
  edits:
  - {file: sound_matrix.py, old: '        acc = gemm(decode(x).reshape(-1, x.shape[-1]), weights.T)

      ', new: "        rows = decode(x).reshape(-1, x.shape[-1])\n        start = F32(0) if bias is None else bias.astype(F32)\n\
      \        acc = sum(start + gemm(rows[:, d], weights[:, d].T) for d in tiles(rows.shape[1], TILE_K))\n        bias =\
      \ None\n"}
  example:
    op: fully_connected
    shape: [2, 384]
    units: 10
    dtype: f32
- name: fc_offset_correction_skips_depth_tail
  op: fully_connected
  family: matrix
  kind: tiled
  truth: The weight sums for the input-offset correction are taken over whole groups of 4 and omit the last K % 4 weights.
    Needs a quantized input with a non-zero offset and K not a multiple of 4.
  edits:
  - {file: sound_matrix.py, old: 'weights.sum(axis=1)

      ', new: 'weights[:, : weights.shape[1] // 4 * 4].sum(axis=1)

      '}
  example:
    op: fully_connected
    shape: [4, 27]
    units: 8
    dtype: qasymm8_signed
- name: conv_channel_tail_uses_stale_scales
  op: conv2d
  family: convolution
  kind: tiled
  truth: Per-channel multipliers are loaded 8 at a time and the channel tail reuses those of the last full vector. Needs per-channel
    weights and more than 8 filters, not a multiple of 8.
  edits:
  - {file: sound_matrix.py, old: '    acc_scale = x.scale * w.scale

      ', new: "    acc_scale = x.scale * w.scale\n    if acc_scale.size > 8 and acc_scale.size % 8:\n        lanes, full =\
      \ acc_scale.reshape(-1), acc_scale.size // 8 * 8\n        lanes[full:] = lanes[full - 8 : lanes.size - 8]\n"}
  example:
    op: conv2d
    shape: [1, 5, 5, 4]
    kernel: 3
    filters: 11
    dtype: {input: qasymm8_signed, weights: qsymm8_per_channel}
- name: conv_pixel_tail_skips_activation
  op: conv2d
  family: convolution
  kind: tiled
  truth: The float epilogue activates output pixels in groups of 4 along the width, and the leftover columns are stored without
    the fused activation. Needs floats, a fused activation and an output width that is not a multiple of 4.
  edits:
  - {file: sound_convolution.py, old: '        acc += grouped_product(pixels, weights[:, *tap], groups)

      ', new: "        acc += grouped_product(pixels, weights[:, *tap], groups)\n    if not x.quantized:\n        full = acc.shape[-2]\
      \ // 4 * 4\n        body = output_stage(acc[..., :full, :], x, w, bias, activation, out)\n        tail = output_stage(acc[...,\
      \ full:, :], x, w, bias, None, out)\n        return np.concatenate([body, tail], axis=-2)\n"}
  example:
    op: conv2d
    shape: [1, 7, 7, 4]
    kernel: 3
    padding: 1
    filters: 8
    activation: relu
    dtype: f32
- name: conv_partial_sums_stored_in_output_type
  op: conv2d
  family: convolution
  kind: tiled
  truth: The sum is split by tap and the running total is kept in the 16-bit output buffer between taps. Needs an f16 or bf16
    output and a kernel with several taps.
  edits:
  - {file: sound_convolution.py, old: '        acc += grouped_product(pixels, weights[:, *tap], groups)

      ', new: "        acc += grouped_product(pixels, weights[:, *tap], groups)\n        if not x.quantized:\n           \
      \ acc = acc.astype(out.dtype).astype(acc.dtype)\n"}
  example:
    op: conv2d
    shape: [1, 8, 8, 8]
    kernel: 5
    filters: 8
    dtype: f16
- name: depthwise_taps_not_advanced_per_block
  op: depthwise_conv2d
  family: convolution
  kind: tiled
  truth: The weight pointer is not advanced between channel blocks, so every block uses the taps of the first 32 channels.
    Needs more than 32 output channels.
  edits:
  - {file: sound_convolution.py, old: 'taps[..., channels]

      ', new: 'taps[..., : channels.stop - channels.start]

      '}
  example:
    op: depthwise_conv2d
    shape: [1, 5, 5, 48]
    kernel: 3
    dtype: qasymm8
- name: deconv_row_blocks_overwrite_overlap
  op: transposed_conv2d
  family: convolution
  kind: tiled
  truth: Input rows are scattered in blocks of 16 into a scratch canvas that is copied, not added, to the output, losing the
    previous block's overlap. Needs more than 16 input rows and a dilated kernel height above the stride.
  edits:
  - {file: sound_convolution.py, old: "    for ky, kx in np.ndindex(*window.kernel):\n        contribution = grouped_product(image,\
      \ filters[:, ky, kx], groups)\n        canvas[tap_index((ky, kx), window, x.shape[1:3])] += contribution\n", new: " \
      \   for rows in tiles(x.shape[1], ROW_BLOCK):\n        band, first = image[:, rows], rows.start * window.stride[0]\n\
      \        scratch = np.zeros_like(canvas[:, first:])\n        for ky, kx in np.ndindex(*window.kernel):\n           \
      \ contribution = grouped_product(band, filters[:, ky, kx], groups)\n            scratch[tap_index((ky, kx), window,\
      \ band.shape[1:3])] += contribution\n        canvas[:, first:] = scratch\n"}
  example:
    op: transposed_conv2d
    shape: [1, 20, 4, 3]
    kernel: 3
    stride: 2
    filters: 2
    dtype: f32
- name: pool_band_start_ignores_stride
  op: pool2d
  family: pooling
  kind: tiled
  truth: Each band of 16 output rows starts at the input row of the same number, without the stride. Needs more than 16 output
    rows and a vertical stride above 1.
  edits:
  - {file: sound_convolution.py, old: 'real[:, rows.start * window.stride[0] :]', new: 'real[:, rows.start :]'}
  example:
    op: pool2d
    shape: [1, 40, 6, 3]
    function: max
    kernel: 2
    stride: 2
    dtype: f16
- name: global_avgpool_mean_of_pass_means
  op: pool2d
  family: pooling
  kind: tiled
  truth: Global average pooling averages the means of passes of 7 pixels, giving the short last pass the weight of a full
    one. Needs global avg pooling over more than 7 pixels, not a multiple of 7.
  edits:
  - {file: sound_convolution.py, old: '        pooled = combine.reduce(plane, axis=-1)[:, None, None, :]

      ', new: "        if function == \"avg\":\n            means = [plane[..., part].mean(axis=-1) for part in tiles(plane.shape[-1],\
      \ 7)]\n            return encode(np.mean(means, axis=0, dtype=np.float64)[:, None, None, :], out)\n        pooled =\
      \ combine.reduce(plane, axis=-1)[:, None, None, :]\n"}
  example:
    op: pool2d
    shape: [1, 5, 5, 8]
    function: avg
    kernel: 5
    dtype: f32
- name: mul_second_operand_not_advanced
  op: mul
  family: elementwise
  kind: tiled
  truth: In the flat streaming loop the second operand is always read from its start. Needs operands of one shape with more
    than 4096 elements.
  edits:
  - {file: sound_elementwise.py, old: 'function(left[part], right[part])', new: 'function(left[part], right[: part.stop -
      part.start])'}
  example:
    op: mul
    shape: [1, 16, 16, 20]
    dtype: f32
- name: add_scalar_tail_does_not_saturate
  op: add
  family: elementwise
  kind: tiled
  truth: The vector body of the quantized binary kernel saturates, but the scalar tail of size % 16 elements just narrows
    and wraps. Needs a quantized output whose size is not a multiple of 16, with an out-of-range result in the tail.
  edits:
  - {file: sound_elementwise.py, old: "decode(b, work))\n    return encode(real, out)", new: "decode(b, work))\n    stored\
      \ = encode(real, out).reshape(-1)\n    if out.quantized:\n        full = stored.size // 16 * 16\n        tail = np.rint(real.reshape(-1)[full:]\
      \ / out.scale) + out.offset\n        stored[full:] = tail.astype(np.int64).astype(out.dtype)\n    return stored"}
  example:
    op: add
    shape: [3, 15]
    dtype: qasymm8_signed
    quantization: {scale: 0.05, offset: 10}
- name: activation_overlapping_tail_applied_twice
  op: activation
  family: activation
  kind: tiled
  truth: The float kernel works in place on a scratch copy and handles the tail by backing up to a full vector of 8, so the
    overlap is activated twice. Needs floats, more than 8 elements and not a multiple of 8, and a function that is not idempotent.
  edits:
  - {file: sound_elementwise.py, old: '    result = np.zeros(source.size, out.dtype)

      ', new: "    if not x.quantized and source.size > 8 and source.size % 8:\n        full = source.size // 8 * 8\n    \
      \    source[:full] = function(source[:full])\n        source[-8:] = function(source[-8:])\n        return encode(source,\
      \ out)\n    result = np.zeros(source.size, out.dtype)\n"}
  example:
    op: activation
    function: logistic
    shape: [3, 11]
    dtype: f32
- name: layer_norm_masked_lanes_enter_variance
  op: layer_norm
  family: normalization
  kind: tiled
  truth: Rows are zero-padded to a multiple of 16 lanes and the padding is not masked after the mean is subtracted, so each
    padded lane adds mean^2 to the variance. Needs a row length that is not a multiple of 16 and a non-zero mean.
  edits:
  - {file: sound_rows.py, old: '    variance = row_sum(deviation * deviation) / count

      ', new: "    lanes = np.pad(rows, [(0, 0), (0, -count % 16)]) - row_sum(rows) / count\n    variance = row_sum(lanes\
      \ * lanes) / count\n"}
  example:
    op: layer_norm
    shape: [6, 37]
    dtype: f32
- name: instance_norm_block_merge_omits_mean_shift
  op: instance_norm
  family: normalization
  kind: tiled
  truth: Per-block variances are merged without the term for the difference between block means. Needs more than 1024 elements
    per normalized row, with blocks whose means differ.
  edits:
  - {file: sound_rows.py, old: '    variance = row_sum(deviation * deviation) / count

      ', new: "    variance = 0\n    for block in tiles(count, BLOCK):\n        local = rows[:, block] - rows[:, block].mean(axis=1,\
      \ keepdims=True)\n        variance = variance + row_sum(local * local) / count\n"}
  example:
    op: instance_norm
    shape: [1, 33, 33, 3]
    dtype: f32
- name: rms_norm_keeps_last_block_sum
  op: rms_norm
  family: normalization
  kind: tiled
  truth: The blocked sum of squares assigns instead of accumulating, so only the last block of 1024 counts. Needs rows longer
    than 1024.
  edits:
  - {file: sound_rows.py, old: '    mean_square = row_sum(values * values) / values.shape[1]

      ', new: "    for block in tiles(values.shape[1], BLOCK):\n        squares = np.square(values[:, block]).sum(axis=1,\
      \ keepdims=True)\n    mean_square = squares / values.shape[1]\n"}
  example:
    op: rms_norm
    shape: [2, 2048]
    dtype: bf16
- name: argmax_index_local_to_block
  op: argmax
  family: reduction
  kind: tiled
  truth: The winning index is recorded relative to its block, without the block's start. Needs an axis longer than 1024 with
    the extreme beyond the first block.
  edits:
  - {file: sound_rows.py, old: 'np.where(better, local, index)', new: 'np.where(better, local - block.start, index)'}
  example:
    op: argmax
    shape: [8, 2000]
    dtype: f32
- name: reduce_mean_int16_block_overflows
  op: reduce_mean
  family: reduction
  kind: tiled
  truth: 8-bit values are summed in int16 partial sums that are flushed only every 1024 terms, so they wrap. Needs an 8-bit
    quantized input with a block whose centered sum exceeds 32767 in magnitude, so at least 129 terms.
  edits:
  - {file: sound_rows.py, old: '    sums = row_sum(terms)

      ', new: "    sums = row_sum(terms)\n    if x.quantized and x.dtype.itemsize == 1:\n        sums = np.zeros_like(sums)\n\
      \        for block in tiles(terms.shape[1], BLOCK):\n            sums += terms[:, block].sum(axis=1, keepdims=True).astype(np.int16)\n"}
  example:
    op: reduce_mean
    shape: [1, 28, 28, 8]
    axes: [1, 2]
    dtype: qasymm8
    quantization: {scale: 0.02, offset: 0}
- name: reduce_min_tail_lanes_zero_filled
  op: reduce_min
  family: reduction
  kind: tiled
  truth: The last partial vector of 8 is loaded with zeros in its unused lanes, which take part in the minimum. Needs a row
    length that is not a multiple of 8 and a row whose stored values are all positive.
  edits:
  - {file: sound_rows.py, old: '    extreme = row_extreme(to_rows(ordered(x), axes), pick)

      ', new: "    values = to_rows(ordered(x), axes)\n    if pick is np.minimum:\n        values = np.pad(values, [(0, 0),\
      \ (0, -values.shape[1] % 8)])\n    extreme = row_extreme(values, pick)\n"}
  example:
    op: reduce_min
    shape: [6, 13]
    dtype: qasymm8
- name: softmax_online_sum_not_rescaled
  op: softmax
  family: softmax
  kind: tiled
  truth: The online denominator is not rescaled when a later block raises the running maximum. Needs rows longer than 1024
    with the maximum beyond the first block.
  edits:
  - {file: sound_rows.py, old: '    denominator = row_sum(powers)

      ', new: "    running, denominator = -np.inf, 0\n    for block in tiles(shifted.shape[1], BLOCK):\n        running =\
      \ np.maximum(running, shifted[:, block].max(axis=1, keepdims=True))\n        denominator = denominator + row_sum(np.exp(shifted[:,\
      \ block] - running))\n"}
  example:
    op: softmax
    shape: [4, 1500]
    dtype: f32
- name: attention_output_not_rescaled
  op: attention
  family: attention
  kind: tiled
  truth: The online softmax rescales the running total but not the accumulated output when the maximum grows. Needs more than
    64 keys, with a larger score in a later block.
  edits:
  - {file: sound_matrix.py, old: mixed = mixed * decay + weights, new: mixed = mixed + weights}
  example:
    op: attention
    shape:
      input: [2, 5, 16]
      key: [2, 100, 16]
      value: [2, 100, 16]
    dtype: f16
- name: attention_causal_query_index_local
  op: attention
  family: attention
  kind: tiled
  truth: The causal mask numbers queries from the start of their block instead of the start of the sequence. Needs causal
    with more than 128 queries.
  edits:
  - {file: sound_matrix.py, old: 'np.arange(rows.start, rows.stop)[:, None]', new: 'np.arange(rows.stop - rows.start)[:, None]'}
  example:
    op: attention
    shape: [1, 140, 8]
    causal: true
    dtype: f32
- name: transpose_corner_tile_skipped
  op: transpose
  family: movement
  kind: tiled
  truth: The tiled matrix transpose handles the right and bottom edge strips but not the corner where both tiles are partial,
    which stays 0. Needs a 2-D transpose with both sizes above 64 and not multiples of 64.
  edits:
  - {file: sound_movement.py, old: '            flipped[columns, rows] = data[rows, columns].T

      ', new: "            tile = data[rows, columns]\n            if rows.start and columns.start and max(tile.shape) < TRANSPOSE_TILE:\n\
      \                continue\n            flipped[columns, rows] = tile.T\n"}
  example:
    op: transpose
    shape: [70, 67]
    dtype: f16
- name: median_strips_lack_halo
  op: median
  family: image
  kind: tiled
  truth: Each strip of 32 rows is extended with the border rule by itself, instead of reading its neighbours' rows. Needs
    more than 32 rows and a kernel height above 1.
  edits:
  - {file: sound_image.py, old: '    extended = extend(plane, kernel, border)

      ', new: ''}
  - {file: sound_image.py, old: 'extended[rows.start : rows.stop + kernel[0] - 1]', new: 'extend(plane[rows], kernel, border)'}
  example:
    op: median
    shape: [40, 12]
    dtype: u8
