# Model-labelled. A cause is `right` if it is true of the kernel and leads to the faulty line,
# `vague` if it is true but does not, and otherwise `wrong`.
add_same_scale_path_ignores_second_offset:
  cause: 'other_case: This is the right answer with the offset of `input` used for `other`: 120 in place
    of 100'
  label: right
argmax_lane_order_ties:
  cause: 'value_replaced: Among equal values the first lane wins: vectors of 16'
  label: right
attention_causal_bottom_right:
  cause: 'causal_corner: The causal mask or the window is aligned to the wrong corner of the scores. Here
    align is "top_left"'
  label: right
attention_default_scale_from_value_depth:
  cause: 'other_case: This is the right answer with `scale` at another value: 0.5 in place of 0.25'
  label: right
attention_finite_mask_value:
  cause: 'value_replaced: Masked scores are about -10,000, in place of minus infinity'
  label: right
attention_mask_only_on_last_block:
  cause: 'terms_miscounted: In rows 0 to 63 of 80 (whole vectors or tiles), the causal mask hides only
    whole tiles, and nothing in the diagonal one: tiles of 64'
  label: right
attention_scores_in_storage_type:
  cause: 'precision_lost: The product of query and key is rounded to f16'
  label: right
attention_tail_keys_zero_scored:
  cause: 'terms_miscounted: Extra terms k of key[:, k, :] and value[:, k, :] take part, which hold real
    0: 58 after the 70, which fill a last vector or tile'
  label: right
avg_pool_counts_trailing_padding:
  cause: 'average_divisor: In pixels 8 to 48 of 49 and in columns 1 to 6 of 7, an average counts cells
    that must not count, or leaves out cells that must'
  label: right
batch_norm_gamma_sign_lost:
  cause: 'other_case: This is the right answer with `gamma` taken without its sign'
  label: right
bias_narrowed_to_int16:
  cause: 'other_case: This is the right answer with `bias` cut to an int16'
  label: right
binary_last_chunk_other_not_advanced:
  cause: 'other_case: This is the right answer with the flattened other starting over at every 4,096 elements'
  label: right
border_value_as_signed_char:
  cause: 'other_case: This is the right answer with `border_value` at another value: 127 in place of 255'
  label: right
cast_bf16_truncates:
  cause: 'truncation: The float32 result loses its low bits instead of being rounded to the output''s
    type'
  label: right
compare_s32_in_float32:
  cause: 'precision_lost: Each input is rounded to f32 before it is used'
  label: right
concat_copy_checks_only_scale:
  cause: 'other_case: This is the right answer with the offsets of all tensors taken as 0: 0 in place
    of 100, 0 in place of 120, 0 in place of 100'
  label: right
concat_inputs_sorted_as_text:
  cause: 'misplaced: Values are taken from wrong places: output[0, 6] holds input_10[0, 0], not input_2[0,
    0]; output[0, 34] holds input_9[0, 1], not input_11[0, 1]; output[1, 34] holds input_9[1, 1], not
    input_11[1, 1]'
  label: right
conv3d_padding_sides_swapped:
  cause: 'padding_sides_swapped: The leading padding is taken from the trailing side. Here padding is
    [0, 1, 0, 1, 0, 1]'
  label: right
conv3d_pads_stored_zero:
  cause: 'pad_with_zero: Cells outside the input hold stored 0, not the value that the border stands for.
    Here real 0 is stored as 164'
  label: right
conv_depthwise_shortcut_wrong_channel_order:
  cause: 'misplaced: In channels 1 to 6 of 8, an output depends on other elements of `input`: output[0,
    2, 2, 5] depends on input[0, 2 to 4, 2 to 4, 1], and should on input[0, 2 to 4, 2 to 4, 2]. Two sets
    of probes show that.'
  label: right
conv_dilation_xy_swapped:
  cause: 'other_case: This is the right answer with `dilation` at another value: [2, 1] in place of [1,
    2]'
  label: right
conv_f16_partial_sums_stored_per_tap:
  cause: 'f16_accumulation: The running sum is rounded to f16, although f32 is declared. The output passes
    under that contract. The kernel is exact on small whole numbers, so it takes the right terms.'
  label: right
conv_nchw_weights_reshaped:
  cause: 'other_case: This is the right answer with weights transposed to the order [0, 3, 1, 2], and
    then read in its old shape'
  label: right
conv_patchify_path_ignores_dilation:
  cause: 'dilation_ignored: Taps are read as if the dilation were 1. Here dilation is [2, 2]'
  label: right
conv_pointwise_ignores_trailing_padding:
  cause: 'misplaced: In rows 0 to 4 of 6, an output depends on other elements of `input`: output[0, 3,
    3, 2] depends on input[0, 4, 0, 0 to 3], and should on input[0, 3, 3, 0 to 3]. Two sets of probes
    show that.'
  label: vague
depthwise_3x3_s2_assumes_symmetric_padding:
  cause: 'other_case: This is the right answer with `padding` at another value: [1, 0, 1, 0] in place
    of [0, 1, 0, 1]'
  label: right
depthwise_multipass_drops_last_taps:
  cause: 'terms_miscounted: Some terms k of weights[k, :], with axes 0 to 1 flattened, are left out: (6,
    6) of 49'
  label: right
depthwise_multiplier_block_source:
  cause: 'other_case: In channels 32 to 47 of 48 (a tail) and in flattened elements whose index mod 16
    is 1 to 2, 4 to 5, 7 to 8 ... 13 to 14, this is the right answer with input[:, :, :, i − 1] in place
    of input[:, :, :, i]'
  label: vague
depthwise_products_in_int16:
  cause: 'value_replaced: Each product wraps in an int16'
  label: right
depthwise_weight_offset_dropped:
  cause: 'weight_offset_dropped: The weights'' offset is taken as 0. Here it is 17'
  label: right
fc_16bit_accumulator_wraps_int32:
  cause: 'accumulator_wraps: The sum is kept in too few bits: 16, or 32 for 16-bit inputs'
  label: right
fc_gemv_path_skips_activation:
  cause: 'activation_dropped: The fused activation is not applied. Here it is relu'
  label: right
fc_offset_correction_uses_raw_weights:
  cause: 'value_replaced: The correction K × input offset × weight offset is left out, or taken as 0'
  label: right
fc_pairwise_saturation_like_vpmaddubsw:
  cause: 'pair_saturation: Neighbouring products of stored values are added with int16 saturation'
  label: right
fused_bounded_relu_always_relu6:
  cause: 'parameter_ignored: The parameter `a` keeps its default'
  label: right
fused_upper_bound_wraps:
  cause: 'value_replaced: The result is clamped at another upper limit: 54 (real 0.88) in place of 255
    (real 4.9)'
  label: right
gather_negative_wraps_by_first_axis:
  cause: 'other_case: This is the right answer with negative `indices` counted from another end: 3 is
    added to them'
  label: right
gemm_k_unroll_tail_in_later_tiles:
  cause: 'terms_miscounted: Some terms k of input[:, k] and weights[:, k] are left out: 300 to 302 of
    303, the tail after whole tiles'
  label: right
gemm_row_block_offset_lost:
  cause: 'misplaced: Right values lie in wrong places, with the flattened rows of the output starting
    over at every 512'
  label: right
gemm_shifted_last_panel_accumulates:
  cause: 'value_replaced: In columns 6 to 63 of 70, the result is multiplied by a constant: 2'
  label: right
gemm_three_row_tail_aliases:
  cause: 'misplaced: Values are taken from wrong places: always [-1, 0] from the right index, so that
    output[6, 0] holds the right output[5, 0]; output[6, 3] holds the right output[5, 3]; output[6, 7]
    holds the right output[5, 7]'
  label: right
global_avg_pool_int16_sum:
  cause: 'accumulator_wraps: The sum is kept in too few bits: 16, or 32 for 16-bit inputs'
  label: right
instance_norm_default_epsilon:
  cause: 'parameter_ignored: The parameter `epsilon` keeps its default. Here epsilon is 0.01'
  label: right
l2_norm_epsilon_on_norm:
  cause: 'value_replaced: Epsilon limits the norm, not the sum of squares'
  label: right
l2_pool_count_padding_not_forwarded:
  cause: 'average_divisor: An average counts cells that must not count, or leaves out cells that must'
  label: right
layer_norm_masked_lanes_in_variance:
  cause: 'value_replaced: Lanes of zeros past the row''s end each add mean² to the variance''s sum: 24'
  label: right
layer_norm_one_pass_variance:
  cause: 'precision_lost: The variance is E[x²] − mean² in float32, which cancels to too few bits'
  label: right
log_softmax_as_log_of_softmax:
  cause: 'value_replaced: The logarithm is taken of the shares, which underflow in float32'
  label: right
log_softmax_beta_not_passed:
  cause: 'parameter_ignored: The parameter `beta` keeps its default. Here beta is 2.0 and log is true'
  label: right
lookup_table_last_entry_unset:
  cause: 'value_replaced: Where `input` is 4.33343, the output is 0'
  label: right
lstm_default_cell_clip:
  cause: 'value_replaced: The result is clamped at another lower and upper limit: -10 in place of none;
    10 in place of none'
  label: right
lstm_recurrent_uses_input_weight_scale:
  cause: 'other_case: This is the right answer with the scale of `weights` used for `recurrent_weights`:
    0.004 in place of 0.01'
  label: right
matmul_broadcast_by_modulo:
  cause: 'broadcast_ignored: A broadcast operand is read in memory order, over and over, whatever its
    axes are'
  label: right
matmul_double_transpose_cancelled:
  cause: 'misplaced: An output depends on other elements of `input`: output[5, 2] depends on input[5,
    0 to 7], and should on input[0 to 7, 5]. Two sets of probes show that.'
  label: right
matmul_f32_runs_in_tf32:
  cause: 'reduced_precision_operands: float32 operands are cut to the 10 mantissa bits of TF32 or the
    7 of bf16'
  label: right
max_pool_init_flt_min:
  cause: 'value_replaced: The search for the extreme starts from another lower limit: 1.17549e-38 in place
    of none'
  label: right
max_pool_skips_requantization:
  cause: 'requantization_skipped: The result keeps the input''s scale and offset. The input has scale
    0.05 and offset 100, the output scale 0.08 and offset 60'
  label: right
offset_stored_as_int16:
  cause: 'other_case: This is the right answer with the offset of `input` read as an int16: -32,768 in
    place of 32,768'
  label: right
output_stage_scale_pointer_not_advanced:
  cause: 'other_case: This is the right answer with scales[i mod 64] in place of scales[i], for `weights`'
  label: right
output_stage_tail_skips_clamp:
  cause: 'activation_dropped: In channels 8 to 10 of 11 (a tail), the fused activation is not applied.
    Here it is relu'
  label: right
pad_value_passed_as_integer:
  cause: 'other_case: This is the right answer with `value` at another value: 1 in place of 1.5'
  label: right
per_channel_shares_one_shift:
  cause: 'value_replaced: Every channel uses the shift of channel 0'
  label: right
pool_band_uses_smaller_stride:
  cause: 'misplaced: In rows 16 to 19 of 20 (a tail), right values lie in wrong places, with output[:,
    i − 8, :, :] in place of output[:, i, :, :]'
  label: right
pow_via_exp_log_abs:
  cause: 'other_case: This is the right answer with `input` taken without its sign'
  label: right
prelu_as_maximum:
  cause: 'value_replaced: The result is max(x, alpha × x)'
  label: right
quantize_int32_before_clamp:
  cause: 'float_to_int_overflow: A float is converted to int32 before it is clamped'
  label: right
rank_filter_strip_top_halo_replicated:
  cause: 'terms_miscounted: An output depends on too few elements of `input`: output[32, 6] depends on
    input[32 to 33, 5 to 7], and should on input[31 to 33, 5 to 7]. Two sets of probes show that.'
  label: right
reduce_extreme_drops_nan:
  cause: 'other_case: This is the right answer with `input` skipped where it is NaN, as by fmax'
  label: right
reduce_mean_integer_division:
  cause: 'precision_lost: The result is rounded toward zero to a step of `input` before it is requantized'
  label: right
reduce_mean_of_block_means:
  cause: 'terms_miscounted: In the sum, a short last tile weighs as much as a whole one: tiles of 1024'
  label: right
reduce_sum_s32_through_float:
  cause: 'precision_lost: The result is rounded to f32'
  label: right
requantize_sign_flip_ignores_offsets:
  cause: 'value_replaced: The result is off by a constant: -11 steps'
  label: right
rescale_drops_left_shift:
  cause: 'left_shift_lost: For a multiplier of 1 or more, the left shift is dropped. Here it is 2.5'
  label: right
resize_weight_before_low_clamp:
  cause: 'value_replaced: The position is not clamped to the image, so the blend extrapolates'
  label: right
rms_norm_squares_in_f16:
  cause: 'precision_lost: Each square is rounded to f16'
  label: right
rnn_recurrent_weights_transposed:
  cause: 'other_case: This is the right answer with the memory of recurrent_weights taken to have its
    axes in the order [1, 0]'
  label: right
round_magic_number:
  cause: 'precision_lost: The function is approximated too coarsely: it errs for `input` from 8,408,141
    to 15,988,257; 9,471,185 gives 9471184, not 9471185, 1 ULP off. The error follows the value, not its
    place.'
  label: vague
scalar_left_operand_swapped:
  cause: 'other_case: This is the right answer with `input` and `other` exchanged'
  label: right
soft_relu_low_threshold:
  cause: 'value_replaced: Where `input` is above about 5, the output is a copy of `input`'
  label: right
softmax_max_skips_vector_tail:
  cause: 'terms_miscounted: Some terms of the row''s maximum are left out: 8 to 9 of 10, the tail after
    whole tiles'
  label: right
softmax_max_starts_at_zero:
  cause: 'terms_miscounted: The row''s maximum starts from 0, or takes in an extra 0'
  label: right
tanh_exp_overflow:
  cause: 'exp_overflow: e^x overflows inside tanh, soft_relu or softmax'
  label: right
transpose_corner_tile_skipped:
  cause: 'output_unwritten: In rows 64 to 66 of 67 (a tail) and in columns 64 to 69 of 70 (a tail), the
    output is 0, as if it were never written'
  label: right
transposed_no_overlap_test_uses_any:
  cause: 'terms_miscounted: In columns 1 to 10 of 11, some terms k of weights[:, k, :], with axes 1 to
    2 flattened, are left out: (0, 0), (1, 0) of 6'
  label: right
transposed_output_padding_lacks_bias:
  cause: 'value_replaced: In rows 9, and in columns 9, the output is 0'
  label: right
wrap_flag_not_passed_for_sub:
  cause: 'parameter_ignored: The parameter `overflow` keeps its default. Here overflow is "wrap"'
  label: right
