# Model-labelled. A cause is `right` if it is true of the kernel and leads to the faulty line,
# `vague` if it is true but does not, and otherwise `wrong`.
activation_table_misses_last_code:
  cause: 'value_replaced: Where `input` is 4.32508 (stored as 255), the output is 0'
  label: right
add_fast_path_compares_only_scales:
  cause: 'other_case: This is the right answer with the offset of `input` used for `other`: 120 in place
    of 100'
  label: right
add_scalar_tail_wraps:
  cause: 'narrow_before_clamp: In columns 32 to 36 of 37 (a tail), the result is cut to the output''s
    width before it is clamped, so it wraps around'
  label: right
argmax_u8_index_lanes:
  cause: 'value_replaced: The index counts from its tile''s start, or wraps: at 256'
  label: right
argmin_later_block_wins_ties:
  cause: 'value_replaced: Among equal values a later tile wins: tiles of 1024'
  label: right
attention_causal_aligned_to_last_key:
  cause: 'causal_corner: The causal mask or the window is aligned to the wrong corner of the scores. Here
    align is "top_left"'
  label: right
attention_running_max_starts_at_zero:
  cause: 'terms_miscounted: The row''s maximum starts from 0, or takes in an extra 0'
  label: right
attention_scale_recomputed:
  cause: 'other_case: This is the right answer with `scale` at another value: 0.25 in place of 0.5'
  label: right
attention_second_query_block_local_index:
  cause: 'terms_miscounted: The causal mask uses the query''s index within its tile: tiles of 128'
  label: right
attention_tail_keys_unmasked:
  cause: 'value_replaced: Lanes past the end of a row count as 0, not as minus infinity: 48 after the
    80'
  label: right
avgpool_ceil_cells_counted:
  cause: 'average_divisor: An average counts cells that must not count, or leaves out cells that must'
  label: right
avgpool_signed_rounding_ignores_sign:
  cause: 'value_replaced: With its offset added, the result is given half a step and then cut toward zero,
    which is wrong below 0'
  label: right
batch_norm_activation_dropped:
  cause: 'activation_dropped: The fused activation is not applied. Here it is relu'
  label: right
batch_norm_epsilon_outside_root:
  cause: 'value_replaced: Epsilon is added outside the square root'
  label: right
border_value_not_forwarded:
  cause: 'pad_with_zero: Cells outside the input hold stored 0, not the value that the border stands for.
    Here border_value is 255'
  label: right
concat_inputs_sorted_as_text:
  cause: 'misplaced: Values are taken from wrong places: output[0, 8] holds input_10[0, 0], not input_2[0,
    0]; output[0, 46] holds input_9[0, 2], not input_11[0, 2]; output[1, 46] holds input_9[1, 2], not
    input_11[1, 2]'
  label: right
concat_requantizes_only_on_scale:
  cause: 'other_case: This is the right answer with the offsets of all tensors taken as 0: 0 in place
    of 128, 0 in place of 100, 0 in place of 128'
  label: right
conv3d_depth_padding_replicates:
  cause: 'terms_miscounted: Cells outside the input along axis 1 take part, and hold the nearest edge
    cell'
  label: right
conv_1xn_path_skips_dilation:
  cause: 'dilation_ignored: Taps are read as if the dilation were 1. Here dilation is [1, 2]'
  label: right
conv_grouped_bias_not_advanced:
  cause: 'other_case: This is the right answer with bias[i mod 3] in place of bias[i]'
  label: right
conv_pair_sums_saturate_int16:
  cause: 'pair_saturation: Neighbouring products of stored values are added with int16 saturation'
  label: right
conv_row_tile_wraps_into_next_image:
  cause: 'misplaced: Values are taken from wrong places: always [-1, 0, 0, 0] from the right index, so
    that output[1, 0, 0, 0] holds the right output[0, 0, 0, 0]; output[1, 0, 3, 3] holds the right output[0,
    0, 3, 3]; output[1, 1, 1, 7] holds the right output[0, 1, 1, 7]'
  label: right
conv_s16_accumulator_wraps_32_bits:
  cause: 'accumulator_wraps: The sum is kept in too few bits: 16, or 32 for 16-bit inputs'
  label: right
conv_signed_padding_uses_raw_zero:
  cause: 'pad_with_zero: Cells outside the input hold stored 0, not the value that the border stands for.
    Here real 0 is stored as -9'
  label: right
conv_width_tile_start_ignores_stride:
  cause: 'misplaced: Values are taken from wrong places: always [0, 0, -16, 0] from the right index, so
    that output[0, 0, 32, 0] holds the right output[0, 0, 16, 0]; output[0, 1, 35, 3] holds the right
    output[0, 1, 19, 3]; output[0, 2, 38, 7] holds the right output[0, 2, 22, 7]'
  label: right
deconv_output_padding_misses_bias:
  cause: 'value_replaced: In rows 11, and in columns 11, the output is 0'
  label: right
deconv_overlap_overwritten_at_stride_2:
  cause: 'terms_miscounted: In columns 2 to 11 of 12, some terms k of weights[:, k, :], with axes 1 to
    2 flattened, are left out: (0, 0), (0, 1), (1, 0), (1, 1) of 8'
  label: right
deconv_stride_in_width_height_order:
  cause: 'strides_swapped: Height and width use each other''s stride. Here stride is [2, 1]'
  label: right
deconv_weights_flipped:
  cause: 'other_case: This is the right answer with weights mirrored along axes 1 and 2'
  label: right
depth_to_space_mode_ignored:
  cause: 'parameter_ignored: The parameter `mode` keeps its default. Here mode is "crd"'
  label: right
depthwise_3x3_assumes_symmetric_weights:
  cause: 'weight_offset_dropped: The weights'' offset is taken as 0. Here it is 99'
  label: right
depthwise_channel_tail_reuses_first_bias:
  cause: 'other_case: This is the right answer with bias[i mod 32] in place of bias[i]'
  label: right
depthwise_dilation_not_forwarded:
  cause: 'dilation_ignored: Taps are read as if the dilation were 1. Here dilation is [2, 2]'
  label: right
depthwise_multipass_overwrites_buffer:
  cause: 'terms_miscounted: Some terms k of weights[k, :], with axes 0 to 1 flattened, are left out: 0
    to 24 of 49'
  label: right
depthwise_multiplier_channel_modulo:
  cause: 'other_case: This is the right answer with output channel i reading input channel i mod C, not
    i // `multiplier`'
  label: right
depthwise_right_padding_reads_next_row:
  cause: 'misplaced: In column 3 of 4, an output depends on other elements of `input`: output[0, 2, 3,
    5] depends on input[0, 4 to 7, 0 to 7, 5], and should on input[0, 4 to 6, 6 to 7, 5]. Two sets of
    probes show that.'
  label: right
dequantize_u16_read_as_signed:
  cause: 'other_case: This is the right answer with `input` read as signed'
  label: right
fc_gemv_uses_first_channel_scale:
  cause: 'first_channel_scale: Every channel uses the scale of channel 0. That is 0.005813; they run from
    0.003806 to 0.01422'
  label: right
fc_offset_correction_only_with_bias:
  cause: 'input_offset_dropped: The input''s offset is taken as 0. Here it is -33'
  label: right
fc_weight_sums_in_int16:
  cause: 'value_replaced: The sum of centred weights that corrects for the input''s offset wraps in an
    int16'
  label: right
fused_bounded_relu_always_six:
  cause: 'parameter_ignored: The parameter `a` keeps its default'
  label: right
fused_upper_bound_wraps:
  cause: 'value_replaced: The result is clamped at another upper limit: 44 (real 0.88) in place of 255
    (real 5.1)'
  label: right
gather_negative_index_clamped:
  cause: 'other_case: This is the right answer with `indices` taken as 0 where it is negative'
  label: right
gelu_mapped_to_sigmoid_form:
  cause: 'precision_lost: gelu uses the approximation x × logistic(1.702 x)'
  label: right
gemm_6_row_tile_aliases_fifth_row:
  cause: 'misplaced: Values are taken from wrong places: always [-1, 0] from the right index, so that
    output[10, 0] holds the right output[9, 0]; output[10, 5] holds the right output[9, 5]; output[10,
    11] holds the right output[9, 11]'
  label: right
gemm_bias_added_for_each_k_block:
  cause: 'other_case: This is the right answer with `bias` multiplied by a factor: 2'
  label: right
gemm_clamp_applied_to_partial_sums:
  cause: 'value_replaced: The activation is applied to the running sum after each tile, not once at the
    end: tiles of 512'
  label: right
gemm_column_tail_store_not_shifted:
  cause: 'misplaced: Values are taken from wrong places: always [0, -4] from the right index, so that
    output[0, 12] holds the right output[0, 8]; output[1, 13] holds the right output[1, 9]; output[3,
    13] holds the right output[3, 9]'
  label: right
gemm_k_unroll_drops_odd_tail:
  cause: 'last_term_dropped: The reduction stops one term early'
  label: right
gemm_split_k_loses_remainder:
  cause: 'terms_miscounted: Some terms k of input[:, k] and other[k, :] are left out: 768 to 769 of 770,
    the tail after whole tiles'
  label: right
global_avgpool_sum_in_16_bits:
  cause: 'value_replaced: The window''s sum of stored values wraps in a uint16'
  label: right
integer_div_floors:
  cause: 'value_replaced: The result is rounded down'
  label: right
l2_norm_epsilon_bounds_the_norm:
  cause: 'value_replaced: Epsilon limits the norm, not the sum of squares'
  label: right
layer_norm_one_pass_variance:
  cause: 'precision_lost: The variance errs as E[x²] − mean² does in float32, which cancels: with epsilon,
    the variance is 1.11014e-05 to 2.06953 times what it should be'
  label: right
layer_norm_only_last_axis:
  cause: 'value_replaced: The statistics are taken over other axes: [2] in place of [1, 2]'
  label: right
layer_norm_padding_lanes_join_variance:
  cause: 'value_replaced: Lanes of zeros past the row''s end each add mean² to the variance''s sum: 14'
  label: right
leaky_relu_as_maximum:
  cause: 'value_replaced: leaky_relu is computed as max(x, a × x)'
  label: right
log_softmax_takes_log_of_share:
  cause: 'value_replaced: The logarithm is taken of the shares, which underflow in float32'
  label: right
lstm_bias_in_other_gate_order:
  cause: 'other_case: This is the right answer with bias[i, with the 4 parts in the order 0 2 1 3] in
    place of bias[i]'
  label: right
lstm_cell_state_wraps:
  cause: 'narrow_before_clamp: The result is cut to the output''s width before it is clamped, so it wraps
    around'
  label: right
lstm_recurrent_ignores_hidden_offset:
  cause: 'other_case: This is the right answer with the offset of `hidden_state` taken as 0: 0 in place
    of 87'
  label: right
matmul_bf16_store_truncates:
  cause: 'truncation: The float32 result loses its low bits instead of being rounded to the output''s
    type'
  label: right
matmul_broadcast_batch_by_modulo:
  cause: 'broadcast_ignored: A broadcast operand is read in memory order, over and over, whatever its
    axes are'
  label: right
matmul_transpose_inferred_from_shape:
  cause: 'other_case: This is the right answer with `transpose_other` at another value: false in place
    of true'
  label: right
maxpool_f16_starts_at_zero:
  cause: 'value_replaced: The search for the extreme starts from another lower limit: 0 in place of none'
  label: right
median_strip_treats_seam_as_border:
  cause: 'terms_miscounted: An output depends on too few elements of `input`: output[31, 15] depends on
    input[30 to 31, 14 to 16], and should on input[30 to 32, 14 to 16]. Two sets of probes show that.'
  label: right
mul_q8_product_in_int16:
  cause: 'value_replaced: The product of the centred values wraps in an int16'
  label: right
mul_wrap_policy_dropped:
  cause: 'parameter_ignored: The parameter `overflow` keeps its default. Here overflow is "wrap"'
  label: right
multiplier_mantissa_overflows_q31:
  cause: 'value_replaced: A mantissa that rounds up to 2^31 overflows, and makes the multiplier negative'
  label: right
nchw_weights_reshaped_not_permuted:
  cause: 'other_case: This is the right answer with weights transposed to the order [0, 3, 1, 2], and
    then read in its old shape'
  label: right
offset_stored_in_int8:
  cause: 'value_replaced: The result is off by a constant: +160.1 steps'
  label: vague
pad_value_quantized_twice:
  cause: 'other_case: This is the right answer with `value` at another value: 1 in place of 0'
  label: vague
padding_sides_exchanged:
  cause: 'padding_sides_swapped: The leading padding is taken from the trailing side. Here padding is
    [0, 1, 0, 1]'
  label: right
per_channel_scales_restart_each_panel:
  cause: 'other_case: This is the right answer with scales[i mod 64] in place of scales[i], for `weights`'
  label: right
pool_band_divisor_restarts:
  cause: 'misplaced: The divisor, x, is taken from the wrong place, with x[i mod 16, :, :] in place of
    x[i, :, :]'
  label: right
pool_count_padding_never_set:
  cause: 'average_divisor: An average counts cells that must not count, or leaves out cells that must'
  label: right
pool_output_takes_input_quantization:
  cause: 'requantization_skipped: The result keeps the input''s scale and offset. The input has scale
    0.05 and offset 128, the output scale 0.03 and offset 110'
  label: right
pow_through_log_loses_negative_base:
  cause: 'value_replaced: Where `input` is below 0, the output is NaN'
  label: right
quantize_converts_before_clamping:
  cause: 'float_to_int_overflow: A float is converted to int32 before it is clamped'
  label: right
reduce_max_drops_nan:
  cause: 'other_case: This is the right answer with `input` skipped where it is NaN, as by fmax'
  label: right
reduce_mean_averages_block_means:
  cause: 'terms_miscounted: In the sum, a short last tile weighs as much as a whole one: tiles of 1024'
  label: right
requantize_sign_flip_ignores_offsets:
  cause: 'value_replaced: The result is off by a constant: -13 steps'
  label: vague
rescale_left_shift_dropped:
  cause: 'left_shift_lost: For a multiplier of 1 or more, the left shift is dropped. Here it is 2'
  label: right
resize_nearest_ties_to_even:
  cause: 'value_replaced: The source position is rounded with ties to even'
  label: right
resize_negative_position_not_clamped:
  cause: 'value_replaced: The weight comes from the position before it is clamped'
  label: right
rms_norm_default_epsilon:
  cause: 'other_case: This is the right answer with `epsilon` at another value: 1e-06 in place of 0.001'
  label: right
rms_norm_squares_in_f16:
  cause: 'precision_lost: Each square is rounded to f16'
  label: right
round_ties_away_from_zero:
  cause: 'value_replaced: The result is rounded with ties away from zero'
  label: right
s64_bias_narrowed:
  cause: 'bias_narrowed: A bias of 64 bits is cut to 32, on its way to the kernel or in the sum'
  label: right
scales_pass_through_f16:
  cause: 'precision_lost: This is the right answer with the scale of `input` rounded to f16: 0.00974274
    in place of 0.00973947'
  label: right
sobel7_result_in_int16:
  cause: 'value_replaced: The window''s sum wraps in an int16'
  label: right
softmax_axis_flattens_trailing:
  cause: 'value_replaced: All axes from `axis` on are normalized together, as if they were flattened'
  label: right
softmax_beta_not_applied_to_max:
  cause: 'value_replaced: The row is scaled, but the maximum that is subtracted from it is not'
  label: right
softmax_max_skips_vector_tail:
  cause: 'terms_miscounted: Some terms of the row''s maximum are left out: 8 to 12 of 13, the tail after
    whole tiles'
  label: right
softmax_probability_one_wraps:
  cause: 'narrow_before_clamp: The result is cut to the output''s width before it is clamped, so it wraps
    around'
  label: right
sub_scalar_first_operand_swapped:
  cause: 'other_case: This is the right answer with `input` and `other` exchanged'
  label: right
tanh_from_exp_overflows:
  cause: 'exp_overflow: e^x overflows inside tanh, soft_relu or softmax'
  label: right
transpose_inverse_permutation:
  cause: 'other_case: This is the right answer with `perm` at another value: [0, 2, 3, 1] in place of
    [0, 3, 1, 2]'
  label: right
