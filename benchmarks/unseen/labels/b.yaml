# Model-labelled. A cause is `right` if it is true of the kernel and leads to the faulty line,
# `vague` if it is true but does not, and otherwise `wrong`.
argmax_index_local_to_block:
  cause: 'value_replaced: The index counts from its tile''s start, or wraps: at 1024'
  label: right
argmin_outer_axis_returns_last_tie:
  cause: 'value_replaced: Among equal values the last index wins, not the first'
  label: right
attention_default_scale_from_value_depth:
  cause: 'other_case: This is the right answer with `scale` under a root: 0.5 in place of 0.25'
  label: wrong
attention_denominator_not_rescaled:
  cause: 'value_replaced: The running sum is not rescaled when the maximum grows: in tiles of 64'
  label: right
avg_pool_counts_ceil_mode_cells:
  cause: 'average_divisor: An average counts cells that must not count, or leaves out cells that must'
  label: right
bilinear_half_pixel_not_clamped_below:
  cause: 'value_replaced: The position is not clamped to the image, so the blend extrapolates'
  label: right
border_value_read_as_signed_byte:
  cause: 'other_case: This is the right answer with `border_value` at another value: 127.04 in place of
    200'
  label: right
broadcast_skipped_when_sizes_match:
  cause: 'broadcast_ignored: A broadcast operand is walked as if it had the output''s shape'
  label: right
cast_to_bf16_truncates:
  cause: 'truncation: The float32 result loses its low bits instead of being rounded to the output''s
    type'
  label: right
causal_mask_aligned_bottom_right:
  cause: 'causal_corner: The causal mask or the window is aligned to the wrong corner of the scores. Here
    align is "top_left"'
  label: right
causal_mask_uses_block_local_query_index:
  cause: 'terms_miscounted: The causal mask uses the query''s index within its tile: tiles of 128'
  label: right
concat_copy_check_ignores_offset:
  cause: 'other_case: This is the right answer with the offset of `input` used for `input_1`: 100 in place
    of 130'
  label: right
conv3d_depth_padding_swapped:
  cause: 'padding_sides_swapped: The leading padding is taken from the trailing side. Here padding is
    [0, 1, 1, 1, 1, 1]'
  label: right
conv3x3_fast_path_ignores_dilation:
  cause: 'dilation_ignored: Taps are read as if the dilation were 1. Here dilation is [2, 2]'
  label: right
conv_16x8_accumulator_wraps_int32:
  cause: 'accumulator_wraps: The sum is kept in too few bits: 16, or 32 for 16-bit inputs'
  label: right
conv_f16_partial_sums_stored_in_half:
  cause: 'precision_lost: The running sum is rounded to f16 after each tile: tiles of 8'
  label: right
conv_input_channel_remainder_dropped:
  cause: 'last_term_dropped: The loop over channels stops one early, at every tap'
  label: right
depthwise_3x3_stride2_assumes_symmetric_padding:
  cause: 'padding_sides_swapped: The leading padding is taken from the trailing side. Here padding is
    [1, 1, 0, 1]'
  label: wrong
depthwise_centered_weights_narrowed_to_int8:
  cause: 'other_case: This is the right answer with `weights` less its offset held so that it wraps in
    an int8'
  label: right
depthwise_scale_indexed_by_input_channel:
  cause: 'other_case: This is the right answer with scales[i // 2] in place of scales[i], for `weights`'
  label: right
depthwise_tail_block_reuses_first_taps:
  cause: 'other_case: This is the right answer with weights[:, :, i mod 32] in place of weights[:, :,
    i]'
  label: right
dilated_conv_pads_with_stored_zero:
  cause: 'pad_with_zero: Cells outside the input hold stored 0, not the value that the border stands for.
    Here real 0 is stored as 181'
  label: right
fc_gemv_path_omits_bias:
  cause: 'bias_dropped: The bias is not added'
  label: right
fc_offset_correction_uses_raw_weights:
  cause: 'value_replaced: The correction K × input offset × weight offset is left out, or taken as 0'
  label: right
fc_weight_offset_assumed_zero_for_int8:
  cause: 'weight_offset_dropped: The weights'' offset is taken as 0. Here it is 12'
  label: right
fc_weight_sums_skip_vector_tail:
  cause: 'terms_miscounted: The kernel reads too few elements of `weights`: output[1, 5] depends on weights[5,
    0 to 38], and should on weights[5, 0 to 39]. Two sets of probes show that.'
  label: wrong
fused_relu6_upper_bound_lacks_offset:
  cause: 'output_offset_dropped: Where the exact result is above about 2, the output''s offset is not
    added. Here it is -100. A second fault comes with it: where the result is clamped, the parameter `a`
    keeps its default'
  label: wrong
gather_negative_index_wraps_by_first_axis:
  cause: 'other_case: In columns whose index mod 2 is 1 and on some data, this is the right answer with
    input[:, i mod 3] in place of input[:, i]'
  label: wrong
gaussian_blur_tail_columns_round:
  cause: 'precision_lost: In columns 16 to 20 of 21 (a tail), the result is rounded to nearest, where
    it should be rounded down'
  label: right
gelu_uses_tanh_approximation:
  cause: 'precision_lost: gelu uses the tanh approximation'
  label: right
gemm_last_column_tile_shifted_and_added_twice:
  cause: 'terms_miscounted: In columns 6 to 63 of 70, the accumulator is added twice'
  label: right
gemm_row_tiles_reread_first_rows:
  cause: 'misplaced: Right values lie in wrong places, with output[i mod 512, :] in place of output[i,
    :]'
  label: right
gemm_short_last_depth_tile_overwrites:
  cause: 'terms_miscounted: Some terms k of input[:, k] and other[k, :] are left out: 0 to 255 of 300,
    the first tile'
  label: right
grouped_conv_bias_not_advanced:
  cause: 'other_case: This is the right answer with bias[i mod 3] in place of bias[i]'
  label: right
instance_norm_epsilon_hardcoded:
  cause: 'parameter_ignored: A parameter keeps its default value. Here epsilon is 0.01'
  label: right
integer_add_scalar_tail_wraps:
  cause: 'narrow_before_clamp: In flattened elements 32 to 44 of 45 (a tail), the result is cut to the
    output''s width before it is clamped, so it wraps around'
  label: right
integer_div_floors:
  cause: 'value_replaced: The result is rounded down'
  label: right
l2_norm_epsilon_clamps_the_norm:
  cause: 'value_replaced: Epsilon limits the norm, not the sum of squares'
  label: right
layer_norm_one_pass_variance:
  cause: 'precision_lost: The variance is E[x²] − mean² in float32, which cancels to too few bits'
  label: right
leaky_relu_as_max:
  cause: 'value_replaced: leaky_relu is computed as max(x, a × x)'
  label: right
log_softmax_omits_beta_in_numerator:
  cause: 'value_replaced: The input less its maximum is multiplied by a constant: 2, which is about √4'
  label: right
lookup_table_last_entry_unset:
  cause: 'narrow_before_clamp: Where `input` is 5.24791, the result is cut to the output''s width before
    it is clamped, so it wraps around'
  label: wrong
lstm_cell_clipped_by_default:
  cause: 'terms_miscounted: The kernel reads too few elements of `weights`: output[0, 2] depends on weights[8
    to 20, 0 to 7], and should on weights[2 to 20, 0 to 7]. Two sets of probes show that.'
  label: wrong
lstm_hidden_state_gets_input_quantization:
  cause: 'other_case: This is the right answer with the offset of `input` used for `hidden_state`: 25
    in place of -47'
  label: right
matmul_batch_broadcast_by_modulo:
  cause: 'broadcast_ignored: A broadcast operand is walked as if it had the output''s shape'
  label: right
matmul_f32_operands_rounded_to_tf32:
  cause: 'reduced_precision_operands: float32 operands are cut to the 10 mantissa bits of TF32 or the
    7 of bf16'
  label: right
matmul_pairwise_products_saturate_int16:
  cause: 'pair_saturation: Neighbouring products of stored values are added with int16 saturation'
  label: right
matmul_square_other_transpose_inferred:
  cause: 'other_case: This is the right answer with `transpose_other` left at its default: false in place
    of true'
  label: right
max_pool_starts_from_flt_min:
  cause: 'value_replaced: The search for the extreme starts from another lower limit: 1.17549e-38 in place
    of none'
  label: right
maximum_drops_nan:
  cause: 'value_replaced: The result ignores NaN'
  label: right
mul_overflow_policy_not_forwarded:
  cause: 'parameter_ignored: The parameter `overflow` keeps its default. Here overflow is "wrap"'
  label: right
nchw_weights_reshaped_not_transposed:
  cause: 'other_case: This is the right answer with the memory of weights taken to have its axes in the
    order [0, 2, 3, 1]'
  label: right
nearest_align_corners_floors:
  cause: 'value_replaced: The source position takes off half a pixel that was not added'
  label: right
pad_reflect_trailing_edge_repeats:
  cause: 'misplaced: Values are taken from wrong places: the index is wrong on axes 0 to 1, so that output[0,
    9] holds input[1, 6], not input[1, 5]; output[6, 4] holds input[4, 2], not input[3, 2]; output[7,
    10] holds input[3, 5], not input[2, 4]'
  label: right
per_channel_multipliers_restart_each_tile:
  cause: 'other_case: This is the right answer with scales[i mod 64] in place of scales[i], for `weights`'
  label: right
pointwise_path_ignores_trailing_padding:
  cause: 'misplaced: Values are taken from wrong places: the index is wrong on axes 0 to 2, so that output[0,
    0, 6, 0] holds the right output[0, 1, 0, 0]; output[0, 5, 4, 2] holds the right output[1, 1, 3, 2];
    output[1, 4, 5, 2] holds the right output[0, 0, 6, 2]'
  label: vague
pool_count_padding_lost_for_l2:
  cause: 'average_divisor: An average counts cells that must not count, or leaves out cells that must'
  label: right
pool_row_band_ignores_stride:
  cause: 'misplaced: Values are taken from wrong places: always [0, -8, 0, 0] from the right index, so
    that output[0, 16, 0, 0] holds the right output[0, 8, 0, 0]; output[0, 17, 2, 2] holds the right output[0,
    9, 2, 2]; output[0, 19, 2, 2] holds the right output[0, 11, 2, 2]'
  label: right
prelu_alpha_offset_negated:
  cause: 'other_case: This is the right answer with the offset of `alpha` negated: -81 in place of 81'
  label: right
quantize_converts_to_int32_before_clamp:
  cause: 'float_to_int_overflow: A float is converted to int32 before it is clamped'
  label: right
quantized_add_saturates_rescaled_operands:
  cause: 'value_replaced: The function is wrong: it errs for `input` from -12.8 to 12.7; it errs for `other`
    from -12.8 to 12.7; 10.9, -5.1 gives 25, not 116, 91 steps off. The error follows the value, not its
    place.'
  label: vague
quantized_max_pool_skips_requantization:
  cause: 'requantization_skipped: The result keeps the input''s scale and offset. The input has scale
    0.1 and offset 100, the output scale 0.2 and offset 60'
  label: right
quantized_mean_integer_division_truncates:
  cause: 'precision_lost: The result is rounded toward zero to a step of `input` before it is requantized'
  label: right
quantized_sum_subtracts_offset_once:
  cause: 'value_replaced: The offset is taken off once, not for each term'
  label: right
rank_filter_strips_lack_halo:
  cause: 'terms_miscounted: The kernel reads too few elements of `input`: output[32, 6] depends on input[32
    to 33, 5 to 7], and should on input[31 to 33, 5 to 7]. Two sets of probes show that.'
  label: right
reduce_axes_assumed_contiguous:
  cause: 'other_case: This is the right answer with `axes` mistaken: [1, 2] in place of [0, 2]'
  label: right
requantize_sign_flip_shortcut_ignores_offsets:
  cause: 'value_replaced: The result is off by a constant: -13 steps'
  label: right
rescale_multiplier_above_one_loses_left_shift:
  cause: 'left_shift_lost: For a multiplier of 1 or more, the left shift is dropped. Here it is 2.5'
  label: right
rms_norm_squares_in_half:
  cause: 'f16_accumulation: The running sum is rounded to half precision, although f32 is declared'
  label: wrong
rnn_recurrent_weights_untransposed:
  cause: 'other_case: This is the right answer with the memory of recurrent_weights taken to have its
    axes in the order [1, 0]'
  label: right
round_ties_away_from_zero:
  cause: 'value_replaced: The result is rounded with ties away from zero'
  label: right
s32_comparison_through_float32:
  cause: 'precision_lost: Each input is rounded to f32 before it is used'
  label: right
scalar_first_operand_swapped:
  cause: 'other_case: This is the right answer with `input` and `other` exchanged'
  label: right
soft_relu_overflows:
  cause: 'exp_overflow: e^x overflows inside tanh, soft_relu or softmax'
  label: right
softmax_axis_always_last_for_rank4:
  cause: 'parameter_ignored: The parameter `axis` keeps its default. Here axis is 1'
  label: right
softmax_padded_lanes_join_sum:
  cause: 'extra_lanes_summed: The reduction runs on to a multiple of 16 terms, padded with stored 0'
  label: right
softmax_peak_starts_at_zero:
  cause: 'terms_miscounted: The row''s maximum starts from 0, or takes in one term that is'
  label: right
space_to_batch_pads_with_stored_zero:
  cause: 'pad_with_zero: Cells outside the input hold stored 0, not the value that the border stands for.
    Here real 0 is stored as 80'
  label: right
split_offset_assumes_equal_parts:
  cause: 'misplaced: Values are taken from wrong places: the index is wrong on axes 0 to 1, so that output[0,
    0] holds input[0, 5], not input[0, 2]; output[1, 4] holds input[0, 8], not input[1, 6]; output[3,
    4] holds input[3, 9], not input[3, 6]'
  label: right
swish_beta_not_forwarded:
  cause: 'parameter_ignored: A parameter keeps its default value. Here a is 1.702'
  label: right
transpose_corner_tile_skipped:
  cause: 'value_replaced: In rows 64 to 66 of 67 (a tail) and in columns 64 to 69 of 70 (a tail), the
    output is 0'
  label: right
transpose_inverse_permutation:
  cause: 'other_case: This is the right answer with `perm` inverted: [2, 0, 1] in place of [1, 2, 0]'
  label: right
transposed_conv_activation_dropped:
  cause: 'activation_dropped: The fused activation is not applied. Here it is relu'
  label: right
transposed_no_overlap_test_checks_height_only:
  cause: 'terms_miscounted: In columns 1 to 10 of 11, some terms k of weights[:, k, :], with axes 1 to
    2 flattened, are left out: (0, 0) of 3'
  label: right
transposed_output_padding_misses_bias:
  cause: 'bias_dropped: In rows 9, and in columns 9, the bias is not added'
  label: right
unary_last_partial_chunk_skipped:
  cause: 'value_replaced: In flattened elements 4,096 to 4,999 of 5,000 (a tail), the output is 0'
  label: right
zero_point_passed_as_int16:
  cause: 'other_case: This is the right answer with the offset of `input` negated: -32,768 in place of
    32,768'
  label: wrong
