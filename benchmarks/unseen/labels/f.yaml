# Model-labelled. A cause is `right` if it is true of the kernel and leads to the faulty line,
# `vague` if it is true but does not, and otherwise `wrong`.
activation_overlapping_tail_applied_twice:
  cause: 'value_replaced: In row 2 of 3 and in columns 3 to 9 of 11, the operation is applied twice, as
    when it is done in place on overlapping vectors'
  label: right
activation_table_signed_index:
  cause: 'other_case: This is the right answer with `input` read with its top bit inverted'
  label: right
add_equal_scales_path_one_offset:
  cause: 'other_case: This is the right answer with the offset of `input` used for `other`: 120 in place
    of 131'
  label: right
add_scalar_tail_does_not_saturate:
  cause: 'narrow_before_clamp: In flattened elements 32 to 44 of 45 (a tail), the result is cut to the
    output''s width before it is clamped, so it wraps around'
  label: right
add_wrap_policy_not_passed:
  cause: 'parameter_ignored: The parameter `overflow` keeps its default. Here overflow is "wrap"'
  label: right
argmax_index_local_to_block:
  cause: 'value_replaced: The index counts from its tile''s start, or wraps: at 1024'
  label: right
argmin_last_of_ties:
  cause: 'value_replaced: Where the exact result is above 0, among equal values the last index wins, not
    the first'
  label: right
attention_causal_query_index_local:
  cause: 'terms_miscounted: The causal mask uses the query''s index within its tile: tiles of 128'
  label: right
attention_causal_sees_next_key:
  cause: 'mask_off_by_one: Each query sees the keys that the next query should see'
  label: right
attention_mask_before_scale_finite:
  cause: 'value_replaced: Masked scores are about -10,000 before they are scaled, in place of minus infinity'
  label: right
attention_output_not_rescaled:
  cause: 'value_replaced: The weighted sum of values is not rescaled when the maximum grows: in tiles
    of 64'
  label: right
attention_scale_from_value_depth:
  cause: 'other_case: This is the right answer with `scale` at another value: 0.353555 in place of 0.25'
  label: right
avgpool_counts_ceil_mode_cells:
  cause: 'average_divisor: An average counts cells that must not count, or leaves out cells that must'
  label: right
avgpool_quantized_truncates:
  cause: 'truncation: The result is rounded toward zero, or down, instead of to the nearest step'
  label: right
batch_norm_epsilon_outside_root:
  cause: 'value_replaced: Epsilon is added outside the square root'
  label: right
concat_copies_when_scales_match:
  cause: 'other_case: This is the right answer with the offsets of all tensors taken as 0: 0 in place
    of 128, 0 in place of 100, 0 in place of 128'
  label: right
conv3d_depth_tap_ignores_dilation:
  cause: 'other_case: This is the right answer with `dilation` at another value: [1, 2, 2] in place of
    [2, 2, 2]'
  label: right
conv_channel_tail_uses_stale_scales:
  cause: 'other_case: This is the right answer with scales[i mod 8] in place of scales[i], for `weights`'
  label: right
conv_group_filters_interleaved:
  cause: 'misplaced: The accumulator, x, is taken from the wrong place, with x[:, :, :, (i mod 2) × 3
    + i // 2] in place of x[:, :, :, i]'
  label: right
conv_pads_with_stored_zero:
  cause: 'pad_with_zero: Cells outside the input hold stored 0, not the value that the border stands for.
    Here real 0 is stored as 83'
  label: right
conv_partial_sums_stored_in_output_type:
  cause: 'precision_lost: The running sum is rounded to f16 after each tile: tiles of 8'
  label: right
conv_per_channel_scale_first_only:
  cause: 'first_channel_scale: Every channel uses the scale of channel 0. That is 0.005456; they run from
    0.005456 to 0.01487'
  label: right
conv_pixel_tail_skips_activation:
  cause: 'activation_dropped: In columns 4 to 6 of 7 (a tail), the fused activation is not applied. Here
    it is relu'
  label: right
conv_relu6_bound_lacks_offset:
  cause: 'value_replaced: The output is the activation''s upper bound, quantized without the output''s
    offset: 49'
  label: right
conv_weights_left_in_nchw:
  cause: 'other_case: This is the right answer with weights transposed to the order [0, 3, 1, 2], and
    then read in its old shape'
  label: right
deconv_bias_only_where_touched:
  cause: 'value_replaced: In rows 8, and in columns 8, the output is 0'
  label: vague
deconv_kernel_flipped:
  cause: 'other_case: This is the right answer with weights mirrored along axes 1 and 2'
  label: right
deconv_padding_order_misread:
  cause: 'other_case: This is the right answer with `padding` at another value: [1, 1, 1, 0] in place
    of [1, 1, 0, 0]'
  label: right
deconv_row_blocks_overwrite_overlap:
  cause: 'terms_miscounted: In rows 32 to 33 of 41, some terms k of weights[:, k, :], with axes 1 to 2
    flattened, are left out: (2, 0), (2, 1), (2, 2) of 9'
  label: vague
depthwise_3x3_path_ignores_dilation:
  cause: 'dilation_ignored: Taps are read as if the dilation were 1. Here dilation is [2, 2]'
  label: right
depthwise_multiplier_channel_order:
  cause: 'other_case: This is the right answer with output channel i reading input channel i mod C, not
    i // `multiplier`'
  label: right
depthwise_product_in_int16:
  cause: 'value_replaced: Each product wraps in an int16'
  label: right
depthwise_taps_not_advanced_per_block:
  cause: 'other_case: This is the right answer with weights[:, :, i mod 32] in place of weights[:, :,
    i]'
  label: right
depthwise_weight_offset_dropped:
  cause: 'weight_offset_dropped: The weights'' offset is taken as 0. Here it is -14'
  label: right
dequantize_zero_point_as_int8:
  cause: 'other_case: This is the right answer with the offset of `input` read as an int8: -128 in place
    of 128'
  label: right
div_integer_floors:
  cause: 'value_replaced: The result is rounded down'
  label: right
elu_alpha_not_forwarded:
  cause: 'parameter_ignored: The parameter `a` keeps its default. Here a is 0.5'
  label: right
erode_border_value_dropped:
  cause: 'pad_with_zero: Cells outside the input hold stored 0, not the value that the border stands for.
    Here border_value is 255'
  label: right
fc_activation_before_bias:
  cause: 'terms_miscounted: The bias is added after the activation'
  label: right
fc_clamp_bounds_swapped:
  cause: 'value_replaced: The output is the activation''s lower bound: -1'
  label: right
fc_missing_zero_point_cross_term:
  cause: 'value_replaced: The correction K × input offset × weight offset is left out, or taken as 0'
  label: right
fc_multiplier_above_one_loses_left_shift:
  cause: 'left_shift_lost: For a multiplier of 1 or more, the left shift is dropped. Here it is 1.25'
  label: right
fc_offset_correction_skips_depth_tail:
  cause: 'terms_miscounted: Some terms of the sum of weights that corrects for the input''s offset are
    left out: 24 to 26 of 27, the tail after whole tiles, less their own offset'
  label: right
fc_pairwise_int16_saturation:
  cause: 'pair_saturation: Neighbouring products of stored values are added with int16 saturation'
  label: right
fc_split_k_adds_bias_per_split:
  cause: 'other_case: This is the right answer with `bias` multiplied by a factor: 2'
  label: right
gather_negative_index_wrong_axis:
  cause: 'other_case: This is the right answer with negative `indices` counted from another end: 4 is
    added to them'
  label: right
gelu_uses_tanh_approximation:
  cause: 'precision_lost: gelu uses the tanh approximation'
  label: right
greater_compares_stored_codes:
  cause: 'other_case: This is the right answer with the scale of `other` used for `input`: 0.0119322 in
    place of 0.0157879'
  label: vague
instance_norm_block_merge_omits_mean_shift:
  cause: 'value_replaced: The variances of tiles are merged without the differences between their means:
    tiles of 1024'
  label: right
instance_norm_default_epsilon:
  cause: 'parameter_ignored: The parameter `epsilon` keeps its default. Here epsilon is 0.001'
  label: right
instance_norm_one_pass_variance:
  cause: 'precision_lost: The variance errs as E[x²] − mean² does in float32, which cancels: with epsilon,
    the variance is 0.732031 to 2.15747 times what it should be'
  label: right
l2_norm_epsilon_clamps_norm:
  cause: 'value_replaced: Epsilon limits the norm, not the sum of squares'
  label: right
l2pool_divides_after_root:
  cause: 'value_replaced: The sum of squares is divided after its root is taken'
  label: right
layer_norm_masked_lanes_enter_variance:
  cause: 'value_replaced: Lanes of zeros past the row''s end each add mean² to the variance''s sum: 11'
  label: right
layer_norm_statistics_last_axis_only:
  cause: 'value_replaced: The statistics are taken over other axes: [2] in place of [1, 2]'
  label: right
layer_norm_unbiased_variance:
  cause: 'value_replaced: The variance divides by one less than the count'
  label: right
leaky_relu_as_maximum:
  cause: 'value_replaced: leaky_relu is computed as max(x, a × x)'
  label: right
log_softmax_as_log_of_share:
  cause: 'value_replaced: The logarithm is taken of the shares, which underflow in float32'
  label: right
lstm_cell_state_wraps:
  cause: 'narrow_before_clamp: The result is cut to the output''s width before it is clamped, so it wraps
    around'
  label: right
lstm_forget_bias_added:
  cause: 'value_replaced: The sum of the forget gate is off by a constant: 1'
  label: right
lstm_recurrent_weights_use_input_weight_scale:
  cause: 'other_case: This is the right answer with the scale of `weights` used for `recurrent_weights`:
    0.00665717 in place of 0.00732441'
  label: right
matmul_accumulator_not_reset_between_column_tiles:
  cause: 'terms_miscounted: The accumulator is not cleared, and carries over to each tile of 64 of axis
    1'
  label: right
matmul_batch_broadcast_modulo:
  cause: 'broadcast_ignored: A broadcast operand is read in memory order, over and over, whatever its
    axes are'
  label: right
matmul_bf16_store_truncates:
  cause: 'truncation: The float32 result loses its low bits instead of being rounded to the output''s
    type'
  label: right
matmul_k_tail_dropped:
  cause: 'terms_miscounted: Some terms k of input[:, k] and other[k, :] are left out: 256 to 299 of 300,
    the tail after whole tiles'
  label: right
matmul_other_gets_input_offset:
  cause: 'other_case: This is the right answer with the offset of `input` used for `other`: 126 in place
    of 179'
  label: right
maximum_drops_nan:
  cause: 'value_replaced: The result ignores NaN'
  label: right
maxpool_starts_at_zero:
  cause: 'value_replaced: The search for the extreme starts from another lower limit: 0 in place of none'
  label: right
median_strips_lack_halo:
  cause: 'terms_miscounted: An output depends on too few elements of `input`: output[32, 6] depends on
    input[32 to 33, 5 to 7], and should on input[31 to 33, 5 to 7]. Two sets of probes show that.'
  label: right
mul_s32_wraps_before_saturating:
  cause: 'narrow_before_clamp: The result is cut to the output''s width before it is clamped, so it wraps
    around'
  label: right
mul_second_operand_not_advanced:
  cause: 'other_case: This is the right answer with the flattened other starting over at every 4,096 elements'
  label: right
pad_fill_not_quantized:
  cause: 'pad_with_zero: Cells outside the input hold stored 0, not the value that the border stands for.
    Here real 0 is stored as 157'
  label: right
pool_band_start_ignores_stride:
  cause: 'misplaced: Values are taken from wrong places: always [0, -8, 0, 0] from the right index, so
    that output[0, 16, 0, 0] holds the right output[0, 8, 0, 0]; output[0, 17, 2, 2] holds the right output[0,
    9, 2, 2]; output[0, 19, 2, 2] holds the right output[0, 11, 2, 2]'
  label: right
pool_stride_height_for_both:
  cause: 'other_case: This is the right answer with `stride` at another value: [1, 1] in place of [1,
    2]. That value equals its default'
  label: right
pow_through_log_of_magnitude:
  cause: 'other_case: This is the right answer with `input` taken without its sign'
  label: right
prelu_sign_test_on_stored_value:
  cause: 'value_replaced: Where `input` is below about 0.08, the result has the slope on both sides of
    0'
  label: vague
quantize_clamps_before_offset:
  cause: 'value_replaced: The result saturates in a uint8 before its offset is added'
  label: right
reduce_max_starts_at_flt_min:
  cause: 'value_replaced: The search for the extreme starts from another lower limit: 1.17549e-38 in place
    of none'
  label: right
reduce_mean_divides_by_last_axis:
  cause: 'value_replaced: The sum is divided by the size of only one reduced axis: axis 2'
  label: right
reduce_mean_int16_block_overflows:
  cause: 'accumulator_wraps: The sum is kept in too few bits: 16, or 32 for 16-bit inputs'
  label: right
reduce_min_tail_lanes_zero_filled:
  cause: 'value_replaced: The output is 0'
  label: vague
reduce_sum_offset_removed_once:
  cause: 'value_replaced: The offset is taken off once, not for each term'
  label: right
requantize_centers_in_int16:
  cause: 'other_case: This is the right answer with `input` less its offset held so that it wraps in an
    int16'
  label: right
resize_half_pixel_edge_extrapolates:
  cause: 'value_replaced: The position is not clamped to the image, so the blend extrapolates'
  label: right
rms_norm_keeps_last_block_sum:
  cause: 'terms_miscounted: Some terms of the sum of squares are left out: 0 to 1,023 of 2,048, the first
    tile'
  label: right
rms_norm_squares_in_half:
  cause: 'precision_lost: Each square is rounded to f16'
  label: right
rnn_recurrent_weights_transposed:
  cause: 'other_case: This is the right answer with the memory of recurrent_weights taken to have its
    axes in the order [1, 0]'
  label: right
round_ties_away:
  cause: 'value_replaced: The result is rounded with ties away from zero'
  label: right
select_other_uses_input_scale:
  cause: 'other_case: This is the right answer with the scale and offset of `input` used for `other`:
    0.1 in place of 0.05, 120 in place of 100'
  label: right
softmax_beta_lost_when_quantized:
  cause: 'parameter_ignored: The parameter `beta` keeps its default. Here beta is 0.5'
  label: right
softmax_max_over_whole_tensor:
  cause: 'terms_miscounted: Where `input` is below about 2.3, the row''s maximum is taken over the whole
    tensor, not over each row'
  label: right
softmax_one_wraps_to_zero:
  cause: 'narrow_before_clamp: The result is cut to the output''s width before it is clamped, so it wraps
    around'
  label: right
softmax_online_sum_not_rescaled:
  cause: 'value_replaced: The running sum is not rescaled when the maximum grows: in tiles of 1024'
  label: right
softplus_overflows:
  cause: 'exp_overflow: e^x overflows inside tanh, soft_relu or softmax'
  label: right
space_to_batch_pads_with_zero:
  cause: 'pad_with_zero: Cells outside the input hold stored 0, not the value that the border stands for.
    Here real 0 is stored as -44'
  label: right
sub_scalar_first_operand_swapped:
  cause: 'other_case: This is the right answer with `input` and `other` exchanged'
  label: right
transpose_corner_tile_skipped:
  cause: 'output_unwritten: In rows 64 to 66 of 67 (a tail) and in columns 64 to 69 of 70 (a tail), the
    output is 0, as if it were never written'
  label: right
transpose_inverse_permutation:
  cause: 'other_case: This is the right answer with `perm` at another value: [2, 0, 1] in place of [1,
    2, 0]'
  label: right
