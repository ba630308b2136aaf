# Model-labelled. A cause is `right` if it is true of the kernel and leads to the faulty line,
# `vague` if it is true but does not, and otherwise `wrong`.
attention_scale_parameter_ignored:
  cause: 'parameter_ignored: A parameter keeps its default value'
  label: right
attention_tail_keys_not_masked:
  cause: 'terms_miscounted: Extra terms k of key[:, k, :] and value[:, k, :] take part, which hold real
    0: 58 after the 70, up to a multiple of 64'
  label: right
avg_pool_counts_ceil_cells:
  cause: 'average_divisor: An average counts cells that must not count, or leaves out cells that must'
  label: right
batch_norm_epsilon_outside_root:
  cause: 'value_replaced: Epsilon is added outside the square root'
  label: right
bilinear_extrapolates_at_top_left:
  cause: 'value_replaced: The position is not clamped to the image, so the blend extrapolates'
  label: right
border_value_not_passed:
  cause: 'pad_with_zero: Cells outside the input hold stored 0, not the value that the border stands for.
    Here border_value is 200'
  label: right
cast_clamps_in_float32:
  cause: 'float_to_int_overflow: A float is converted to int32 before it is clamped'
  label: wrong
causal_mask_aligned_to_last_key:
  cause: 'causal_corner: The causal mask or the window is aligned to the wrong corner of the scores. Here
    align is "top_left"'
  label: right
causal_mask_uses_local_query_index:
  cause: 'terms_miscounted: The causal mask uses the query''s index within its tile: tiles of 128'
  label: right
compare_stored_when_scales_match:
  cause: 'input_offset_dropped: The input''s offset is taken as 0. Here it is 100'
  label: right
concat_position_not_accumulated:
  cause: 'value_replaced: In columns 18 to 26 of 27, the result is multiplied by a constant: 0. A second
    fault comes with it: where the size of the exact result is above 0, this is the right answer with
    `input_1` and `input_2` exchanged'
  label: wrong
conv3d_back_padding_repeats_slice:
  cause: 'terms_miscounted: In axis-1 slices 1 to 3 of 4, cells outside the input along axis 1 take part,
    and hold the nearest edge cell'
  label: right
conv_accumulates_taps_in_half:
  cause: 'precision_lost: The running sum is rounded to f16 after each tile: tiles of 8'
  label: right
conv_pads_with_stored_zero:
  cause: 'pad_with_zero: Cells outside the input hold stored 0, not the value that the border stands for.
    Here real 0 is stored as 154'
  label: right
copy_path_ignores_offsets:
  cause: 'other_case: This is the right answer with the scale and offset of `input` used for `input_1`:
    100 in place of 120'
  label: right
depthwise_drops_weight_offset:
  cause: 'weight_offset_dropped: The weights'' offset is taken as 0. Here it is 140'
  label: right
depthwise_multiplier_channel_order:
  cause: 'other_case: This is the right answer with input[:, :, :, (i mod 4) × 2 + i // 4] in place of
    input[:, :, :, i]. A second fault comes with it: in channels 1, 3, 7 to 8 ... 14 of 16, this is the
    right answer with input[:, :, :, i − 4] in place of input[:, :, :, i]'
  label: wrong
depthwise_pairs_summed_in_int16:
  cause: 'value_replaced: Each tile''s partial sum wraps in an int16: tiles of 2'
  label: right
depthwise_tail_block_uses_first_weights:
  cause: 'other_case: This is the right answer with weights[:, :, i mod 32] in place of weights[:, :,
    i]'
  label: right
depthwise_weights_read_as_chw:
  cause: 'other_case: This is the right answer with the memory of weights taken to have its axes in the
    order [2, 0, 1]'
  label: right
dequantize_takes_first_scale:
  cause: 'first_channel_scale: Every channel uses the scale of channel 0. That is 0.01073; they run from
    0.004173 to 0.01252'
  label: right
dilation_collapsed_to_one_number:
  cause: 'dilation_ignored: Taps are read as if the dilation were 1. Here dilation is [1, 2]'
  label: right
extreme_pair_loop_drops_last:
  cause: 'last_term_dropped: The reduction stops one term early'
  label: right
fc_offset_correction_uses_raw_weights:
  cause: 'value_replaced: The output is 0'
  label: vague
fused_bounded_relu_always_six:
  cause: 'parameter_ignored: The parameter `a` keeps its default'
  label: right
fused_relu_clamps_at_stored_zero:
  cause: 'activation_dropped: The fused activation is not applied. Here it is relu'
  label: right
gather_negative_index_clamped:
  cause: 'other_case: This is the right answer with `indices` left out, or taken as 0'
  label: wrong
gaussian_truncates_after_each_pass:
  cause: 'precision_lost: The result of the first pass is cut to 8 bits: rows first'
  label: right
gelu_tanh_approximation:
  cause: 'precision_lost: gelu uses the tanh approximation'
  label: right
gemm_column_tail_added_twice:
  cause: 'terms_miscounted: In columns 36 to 63 of 100, extra terms k of input[:, k] and weights[:, k]
    take part, which hold the previous tile''s: 16 after the 16, up to a multiple of 32'
  label: wrong
gemm_depth_remainder_dropped:
  cause: 'terms_miscounted: Some terms k of input[:, k] and other[k, :] are left out: 16 to 18 of 19,
    the tail after whole tiles'
  label: right
gemm_depth_tiles_overwrite:
  cause: 'terms_miscounted: Some terms k of input[:, k] and other[k, :] are left out: 0 to 255 of 300,
    the first tile'
  label: right
gemm_row_tail_skipped:
  cause: 'other_case: In pixels 512 to 675 of 676 (the tail after whole vectors or tiles), this is the
    right answer with `input` left out, or taken as 0'
  label: right
global_pool_assumes_square:
  cause: 'value_replaced: The divisor is the window''s height squared'
  label: right
grouped_conv_interleaves_input_channels:
  cause: 'other_case: This is the right answer with input[:, :, :, (i mod 4) × 2 + i // 4] in place of
    input[:, :, :, i]'
  label: right
integer_add_through_float32:
  cause: 'precision_lost: Each input is rounded to f32 before it is used. A second fault comes with it:
    the result is rounded to f32'
  label: right
integer_bias_narrowed_to_int16:
  cause: 'other_case: This is the right answer with `bias` cut to an int16'
  label: right
integer_div_floors:
  cause: 'value_replaced: The result is rounded down'
  label: right
l2_norm_epsilon_bounds_the_norm:
  cause: 'parameter_ignored: A parameter keeps its default value. Here epsilon is 0.01'
  label: wrong
layer_norm_epsilon_hardcoded:
  cause: 'parameter_ignored: A parameter keeps its default value. Here epsilon is 0.01'
  label: right
layer_norm_unbiased_variance:
  cause: 'value_replaced: The variance divides by one less than the count'
  label: right
leaky_relu_as_maximum:
  cause: 'value_replaced: leaky_relu is computed as max(x, a × x)'
  label: right
log_softmax_drops_beta:
  cause: 'value_replaced: The input less its maximum is multiplied by a constant: 0.5'
  label: right
lookup_table_built_for_unsigned_codes:
  cause: 'signed_as_unsigned: An int8 input is read as uint8'
  label: right
lstm_cell_read_at_output_scale:
  cause: 'other_case: This is the right answer with `cell_state` multiplied by a factor: 5'
  label: right
lstm_gate_order_ifog:
  cause: 'value_replaced: The gates are taken in another order: i, f, o, g in place of i, f, g, o'
  label: right
matmul_broadcast_batch_by_modulo:
  cause: 'broadcast_ignored: A broadcast operand is walked as if it had the output''s shape'
  label: right
matmul_other_takes_input_offset:
  cause: 'other_case: This is the right answer with the scale and offset of `input` used for `other`:
    0.00975703 in place of 0.00973307, 132 in place of 108'
  label: wrong
matmul_transposed_input_reshaped:
  cause: 'other_case: This is the right answer with the memory of input taken to have its axes in the
    order [1, 0]'
  label: right
max_pool_starts_from_zero:
  cause: 'extra_lanes_summed: The reduction runs on to a multiple of 16 terms, padded with stored 0'
  label: wrong
multiplier_above_one_not_shifted_left:
  cause: 'left_shift_lost: For a multiplier of 1 or more, the left shift is dropped. Here it is 2.5'
  label: right
nearest_align_corners_floors:
  cause: 'value_replaced: The source position takes off half a pixel that was not added'
  label: right
online_softmax_total_not_rescaled:
  cause: 'value_replaced: The running sum is not rescaled when the maximum grows: in tiles of 64'
  label: right
output_stage_wraps_without_activation:
  cause: 'narrow_before_clamp: The result is cut to the output''s width before it is clamped, so it wraps
    around'
  label: right
overflow_policy_not_passed_to_mul:
  cause: 'parameter_ignored: The parameter `overflow` keeps its default. Here overflow is "wrap"'
  label: right
per_channel_shift_from_first_channel:
  cause: 'value_replaced: Every channel uses the shift of channel 0'
  label: right
pointwise_path_ignores_stride:
  cause: 'other_case: This is the right answer with `stride` left at its default: [1, 1] in place of [2,
    2]'
  label: right
pool_band_start_ignores_stride:
  cause: 'misplaced: In rows 16 to 19 of 20 (the tail after whole vectors or tiles), right values lie
    in wrong places, with output[:, i − 8, :, :] in place of output[:, i, :, :]'
  label: right
pool_count_padding_not_passed:
  cause: 'average_divisor: An average counts cells that must not count, or leaves out cells that must'
  label: right
quantize_rounds_by_adding_half:
  cause: 'value_replaced: The result is given half a step and then cut toward zero, which is wrong below
    0'
  label: right
quantized_mean_integer_division:
  cause: 'precision_lost: The result is rounded toward zero to a step of `input` before it is requantized'
  label: right
quantized_sum_subtracts_offset_once:
  cause: 'value_replaced: The output is the type''s highest value: 255'
  label: vague
reduce_max_starts_from_smallest_positive:
  cause: 'extra_lanes_summed: The reduction runs on to a multiple of 16 terms, padded with stored 0'
  label: wrong
reflect_padding_mapped_to_symmetric:
  cause: 'other_case: This is the right answer with `mode` mistaken: symmetric in place of reflect'
  label: right
requantization_shift_truncates:
  cause: 'truncation: The result is rounded down instead of to the nearest step'
  label: right
requantize_difference_in_int16:
  cause: 'other_case: This is the right answer with `input` read as signed'
  label: right
rms_norm_squares_in_half:
  cause: 'value_replaced: The output is 0'
  label: vague
rnn_recurrent_weights_transposed:
  cause: 'other_case: This is the right answer with the memory of recurrent_weights taken to have its
    axes in the order [1, 0]'
  label: right
round_ties_away_from_zero:
  cause: 'value_replaced: The result is rounded with ties away from zero'
  label: right
same_padding_odd_cell_first:
  cause: 'padding_sides_swapped: The leading padding is taken from the trailing side. Here padding is
    [1, 1, 0, 1]'
  label: right
scalar_first_operand_swapped:
  cause: 'other_case: This is the right answer with `input` and `other` exchanged'
  label: right
select_other_not_requantized:
  cause: 'other_case: This is the right answer with the scale and offset of `input` used for `other`:
    0.1 in place of 0.05, 100 in place of 120'
  label: right
sixteen_bit_accumulator_is_int32:
  cause: 'tflite: The kernel equals TFLite''s reference kernel bit for bit, approximations included'
  label: wrong
soft_relu_overflows:
  cause: 'exp_overflow: e^x overflows inside tanh, soft_relu or softmax'
  label: right
softmax_axis_always_last:
  cause: 'parameter_ignored: The parameter `axis` keeps its default. Here axis is 1'
  label: right
softmax_sum_covers_first_block:
  cause: 'terms_miscounted: Some terms of the sum of exponentials are left out: 1,024 to 1,499 of 1,500,
    the tail after whole tiles'
  label: right
space_to_batch_pads_with_stored_zero:
  cause: 'pad_with_zero: Cells outside the input hold stored 0, not the value that the border stands for.
    Here real 0 is stored as 135'
  label: right
split_start_assumes_equal_parts:
  cause: 'other_case: This is the right answer with `sizes` in reverse order: [3, 6] in place of [6, 3]'
  label: wrong
tanh_parameters_swapped:
  cause: 'other_case: This is the right answer with `a` and `b` exchanged: they are 1.7 and 0.67'
  label: right
transpose_corner_tile_skipped:
  cause: 'value_replaced: In flattened elements 4,544 to 4,549, 4,614 to 4,619, 4,684 to 4,689 ... 5,244
    to 5,249 of 5,250, the output is 0'
  label: right
transposed_conv_flips_kernel:
  cause: 'other_case: This is the right answer with weights mirrored along axes 1 and 2'
  label: right
unary_vector_tail_unwritten:
  cause: 'value_replaced: In flattened elements 64 to 68 of 69 (the tail after whole vectors or tiles),
    the output is 0'
  label: right
