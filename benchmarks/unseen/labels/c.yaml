# Model-labelled. A cause is `right` if it is true of the kernel and leads to the faulty line,
# `vague` if it is true but does not, and otherwise `wrong`.
arg_index_local_to_block:
  cause: 'value_replaced: The index counts from its tile''s start, or wraps: at 1024'
  label: right
argmax_last_of_ties:
  cause: 'value_replaced: Where the exact result is above 0, among equal values the last index wins, not
    the first'
  label: right
attention_scale_not_forwarded:
  cause: 'parameter_ignored: A parameter keeps its default value'
  label: right
attention_scores_stored_in_half:
  cause: 'precision_lost: The product of query and key is rounded to f16'
  label: right
attention_total_not_decayed:
  cause: 'value_replaced: The running sum is not rescaled when the maximum grows: in tiles of 64'
  label: right
avg_pool_counts_ceil_cells:
  cause: 'average_divisor: An average counts cells that must not count, or leaves out cells that must'
  label: right
batch_norm_epsilon_outside_root:
  cause: 'value_replaced: Epsilon is added outside the square root'
  label: right
bilinear_negative_position_unclamped:
  cause: 'value_replaced: The position is not clamped to the image, so the blend extrapolates'
  label: right
binary_second_operand_not_advanced:
  cause: 'other_case: This is the right answer with the flattened other starting over at every 4,096 elements'
  label: right
blur_truncates_between_passes:
  cause: 'precision_lost: The result of the first pass is cut to 8 bits: rows first'
  label: right
border_value_dropped:
  cause: 'pad_with_zero: Cells outside the input hold stored 0, not the value that the border stands for.
    Here border_value is 200'
  label: right
cast_bf16_truncates:
  cause: 'truncation: The float32 result loses its low bits instead of being rounded to the output''s
    type'
  label: right
causal_mask_bottom_right:
  cause: 'causal_corner: The causal mask or the window is aligned to the wrong corner of the scores. Here
    align is "top_left"'
  label: right
compare_integers_in_float32:
  cause: 'precision_lost: Each input is rounded to bf16 before it is used'
  label: wrong
concat_copy_check_ignores_offset:
  cause: 'other_case: This is the right answer with the offset of `input` used for `input_1`: 100 in place
    of 120'
  label: right
conv_1x1_path_ignores_stride:
  cause: 'other_case: This is the right answer with `stride` left at its default: [1, 1] in place of [2,
    2]'
  label: right
conv_channel_tail_unpacked:
  cause: 'terms_miscounted: Some terms k of input[:, :, :, k] and weights[:, :, :, k] are left out: 8
    to 10 of 11, the tail after whole tiles'
  label: right
conv_f16_accumulates_taps_in_half:
  cause: 'precision_lost: The running sum is rounded to f16 after each tile: tiles of 8'
  label: right
conv_pads_with_stored_zero:
  cause: 'pad_with_zero: Cells outside the input hold stored 0, not the value that the border stands for.
    Here real 0 is stored as 79'
  label: right
deconv_output_padding_lacks_bias:
  cause: 'value_replaced: In rows 9, and in columns 9, the output is 0'
  label: right
deconv_overlap_test_only_rows:
  cause: 'terms_miscounted: In columns 1 to 10 of 11, some terms k of weights[:, k, :], with axes 1 to
    2 flattened, are left out: (0, 0), (1, 0) of 6'
  label: right
depth_to_space_mode_dropped:
  cause: 'parameter_ignored: A parameter keeps its default value. Here mode is "crd"'
  label: right
depthwise_3x3_path_ignores_dilation:
  cause: 'dilation_ignored: Taps are read as if the dilation were 1. Here dilation is [2, 2]'
  label: right
depthwise_first_channel_scale:
  cause: 'first_channel_scale: Every channel uses the scale of channel 0. That is 0.04792; they run from
    0.01728 to 0.05228'
  label: right
depthwise_multiplier_channel_order:
  cause: 'misplaced: In channels 1 to 4 of 6, the kernel reads other elements of `input`: output[0, 2,
    2, 3] depends on input[0, 2 to 4, 2 to 4, 0], and should on input[0, 2 to 4, 2 to 4, 1]. Two sets
    of probes show that.'
  label: right
depthwise_tail_block_first_taps:
  cause: 'other_case: This is the right answer with weights[:, :, i mod 32] in place of weights[:, :,
    i]'
  label: right
dilation_axes_swapped:
  cause: 'misplaced: The kernel reads other elements of `input`: output[0, 5, 2, 0] depends on input[0,
    5 to 9, 2 to 4, 0 to 2], and should on input[0, 5 to 7, 2 to 6, 0 to 2]. Two sets of probes show that.'
  label: right
fc_correction_uses_raw_weights:
  cause: 'value_replaced: Each tile''s partial sum of stored values wraps in an int16: tiles of 16'
  label: wrong
fc_u8s8_pairs_saturate:
  cause: 'pair_saturation: Neighbouring products of stored values are added with int16 saturation'
  label: right
fused_bounds_default_six:
  cause: 'parameter_ignored: The parameter `a` keeps its default'
  label: right
fused_relu6_bound_lacks_offset:
  cause: 'value_replaced: The result is clamped at another upper limit: 120 (real 4) in place of 160 (real
    6)'
  label: right
gather_negative_uses_first_axis:
  cause: 'other_case: This is the right answer with negative `indices` counted from another end: 3 is
    added to them'
  label: right
gelu_tanh_approximation:
  cause: 'precision_lost: gelu uses the tanh approximation'
  label: right
gemm_acc_not_cleared_between_columns:
  cause: 'terms_miscounted: In columns 0 to 127 of 130 (whole vectors or tiles), the accumulator is not
    cleared, and carries over to each tile of 64 of axis 1'
  label: right
gemm_depth_tail_dropped:
  cause: 'terms_miscounted: Some terms k of input[:, k] and weights[:, k] are left out: 256 to 299 of
    300, the tail after whole tiles'
  label: right
gemm_row_remainder_repeats_row:
  cause: 'misplaced: Values are taken from wrong places: always [-1, 0] from the right index, so that
    output[6, 0] holds the right output[5, 0]; output[6, 2] holds the right output[5, 2]; output[6, 4]
    holds the right output[5, 4]'
  label: right
gemv_path_skips_activation:
  cause: 'activation_dropped: The fused activation is not applied. Here it is relu'
  label: right
global_avg_pool_int16_sum:
  cause: 'accumulator_wraps: The sum is kept in too few bits: 16, or 32 for 16-bit inputs'
  label: right
grouped_conv_output_interleaved:
  cause: 'misplaced: In channels 1 to 4 of 6, the kernel reads other elements of `weights`: output[0,
    2, 2, 3] depends on weights[4, 0 to 2, 0 to 2, 0 to 1], and should on weights[3, 0 to 2, 0 to 2, 0
    to 1]. Two sets of probes show that.'
  label: right
instance_norm_includes_batch:
  cause: 'value_replaced: The statistics are taken over other axes: [0, 1, 2] in place of [1, 2]'
  label: right
integer_div_floors:
  cause: 'value_replaced: The result is rounded down'
  label: right
l2_norm_no_zero_guard:
  cause: 'other_case: This is the right answer with `epsilon` taken as 0: 0 in place of 1e-12'
  label: right
layer_norm_epsilon_hardcoded:
  cause: 'parameter_ignored: A parameter keeps its default value. Here epsilon is 0.01'
  label: right
layer_norm_one_pass_variance:
  cause: 'precision_lost: The variance is E[x²] − mean² in float32, which cancels to too few bits'
  label: right
leaky_relu_as_max:
  cause: 'value_replaced: leaky_relu is computed as max(x, a × x)'
  label: right
log_softmax_beta_only_in_sum:
  cause: 'value_replaced: The input less its maximum is multiplied by a constant: 2'
  label: right
lstm_output_from_old_cell:
  cause: 'value_replaced: The output is computed from the old cell state'
  label: right
lstm_recurrent_uses_input_scale:
  cause: 'other_case: This is the right answer with the scale of `input` used for `hidden_state`: 0.00913842
    in place of 0.00820394'
  label: right
matmul_batch_broadcast_by_modulo:
  cause: 'broadcast_ignored: A broadcast operand is walked as if it had the output''s shape'
  label: right
matmul_f32_operands_tf32:
  cause: 'reduced_precision_operands: float32 operands are cut to the 10 mantissa bits of TF32 or the
    7 of bf16'
  label: right
matmul_other_offset_dropped:
  cause: 'weight_offset_dropped: The weights'' offset is taken as 0. Here it is 108'
  label: right
max_pool_starts_at_flt_min:
  cause: 'value_replaced: The search for the extreme starts from another lower limit: 1.17549e-38 in place
    of none'
  label: right
median3_is_median_of_medians:
  cause: 'value_replaced: Each row of the window is reduced first, and then the results'
  label: right
multiplier_above_one_loses_left_shift:
  cause: 'left_shift_lost: For a multiplier of 1 or more, the left shift is dropped. Here it is 2.5'
  label: right
nchw_weights_reshaped:
  cause: 'other_case: This is the right answer with weights transposed to the order [0, 3, 1, 2], and
    then read in its old shape'
  label: right
nearest_align_corners_floors:
  cause: 'value_replaced: The source position takes off half a pixel that was not added'
  label: right
overflow_policy_lost_for_sub:
  cause: 'parameter_ignored: The parameter `overflow` keeps its default. Here overflow is "wrap"'
  label: right
pad_reflect_trailing_repeats_edge:
  cause: 'misplaced: Values are taken from wrong places: the index is wrong on axes 0 to 1, so that output[0,
    8] holds input[1, 5], not input[1, 4]; output[4, 9] holds input[3, 4], not input[3, 3]; output[5,
    9] holds input[3, 4], not input[2, 3]'
  label: right
pad_value_passed_as_stored:
  cause: 'value_replaced: Where the exact result is 2, the output is a constant: 2, which is real -9.8'
  label: right
per_channel_scale_restarts_each_tile:
  cause: 'other_case: This is the right answer with scales[i mod 64] in place of scales[i], for `weights`'
  label: right
pool_band_start_ignores_stride:
  cause: 'misplaced: Values are taken from wrong places: always [0, -8, 0, 0] from the right index, so
    that output[0, 16, 0, 0] holds the right output[0, 8, 0, 0]; output[0, 17, 2, 1] holds the right output[0,
    9, 2, 1]; output[0, 19, 2, 1] holds the right output[0, 11, 2, 1]'
  label: right
pool_count_padding_from_ceil_mode:
  cause: 'average_divisor: An average counts cells that must not count, or leaves out cells that must'
  label: right
pow_through_exp_log:
  cause: 'other_case: This is the right answer with `input` taken without its sign'
  label: right
prelu_slopes_restart_each_block:
  cause: 'other_case: This is the right answer with alpha[i mod 16] in place of alpha[i]'
  label: right
quantize_int32_overflow:
  cause: 'float_to_int_overflow: A float is converted to int32 before it is clamped'
  label: right
quantize_scalar_tail_truncates:
  cause: 'truncation: In flattened elements 48 to 62 of 63 (a tail), the result is rounded toward zero,
    or down, instead of to the nearest step'
  label: right
quantized_add_same_scale_path:
  cause: 'other_case: This is the right answer with the offset of `output` used for `other`: 128 in place
    of 100'
  label: right
quantized_mean_integer_division:
  cause: 'truncation: The result is rounded toward zero, or down, instead of to the nearest step'
  label: right
quantized_sum_subtracts_offset_once:
  cause: 'value_replaced: The offset is taken off once, not for each term'
  label: right
rank_filter_strip_without_halo:
  cause: 'misplaced: The kernel reads other elements of `input`: output[31, 8] depends on input[30 to
    31, 7 to 8], and should on input[32, 7]. Two sets of probes show that.'
  label: right
reduce_extreme_drops_nan:
  cause: 'other_case: This is the right answer with `input` passed through an int32, in which it overflows'
  label: wrong
reduce_sum_overlapping_tail:
  cause: 'terms_miscounted: Some terms k of input[:, k] are counted twice: 21 to 31 of 37, where a last
    vector of 16 overlaps'
  label: right
requantize_sign_flip_shortcut:
  cause: 'value_replaced: The result is off by a constant: -13 steps'
  label: right
rms_norm_squares_in_half:
  cause: 'precision_lost: Each square is rounded to f16'
  label: right
rnn_recurrent_transposed:
  cause: 'other_case: This is the right answer with the memory of recurrent_weights taken to have its
    axes in the order [1, 0]'
  label: right
round_ties_away:
  cause: 'value_replaced: The result is rounded with ties away from zero'
  label: right
scalar_first_operand_swapped:
  cause: 'other_case: This is the right answer with `input` and `other` exchanged'
  label: right
soft_relu_overflows:
  cause: 'exp_overflow: e^x overflows inside tanh, soft_relu or softmax'
  label: right
softmax_axis_remapped_twice:
  cause: 'other_case: This is the right answer with `axis` mistaken: 1 in place of -1'
  label: right
softmax_padded_lanes_counted:
  cause: 'extra_lanes_summed: The reduction runs on to a multiple of 16 terms, padded with stored 0'
  label: right
softmax_peak_starts_at_zero:
  cause: 'terms_miscounted: The row''s maximum starts from 0, or takes in one term that is'
  label: right
split_start_assumes_equal_parts:
  cause: 'other_case: This is the right answer with input[:, i // 2] in place of input[:, i]'
  label: wrong
table_signed_index_not_biased:
  cause: 'other_case: This is the right answer with the offset of `input` moved up by 128, as for uint8:
    137 in place of 9'
  label: wrong
transpose_corner_tile_skipped:
  cause: 'value_replaced: In rows 64 to 66 of 67 (a tail) and in columns 64 to 69 of 70 (a tail), the
    output is 0'
  label: right
transpose_inverse_permutation:
  cause: 'other_case: This is the right answer with `perm` inverted: [2, 0, 1] in place of [1, 2, 0]'
  label: right
variance_keeps_last_block:
  cause: 'terms_miscounted: Some terms of the sum of squares are left out: 0 to 1,023 of 1,500, the first
    tile'
  label: right
window_padding_order:
  cause: 'other_case: This is the right answer with `padding` all taken from item 0: [1, 1, 1, 1] in place
    of [1, 1, 0, 0]. A second fault comes with it: the reduction runs on to a multiple of 16 terms, padded
    with stored 0'
  label: wrong
winograd_odd_width_last_column:
  cause: 'other_case: In column 6 of 7, this is the right answer with `input` left out, or taken as 0'
  label: right
zero_point_held_in_int16:
  cause: 'other_case: This is the right answer with the offset of `input` read as an int16: -25,536 in
    place of 40,000'
  label: right
