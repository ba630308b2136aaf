# Model-labelled. A cause is `right` if it is true of the kernel and leads to the faulty line,
# `vague` if it is true but does not, and otherwise `wrong`.
arg_index_held_in_byte_lane:
  cause: 'value_replaced: The index counts from its tile''s start, or wraps: at 256'
  label: right
attention_key_value_swapped:
  cause: 'other_case: This is the right answer with `key` and `value` exchanged'
  label: right
attention_value_head_shared:
  cause: 'other_case: This is the right answer with value[0, :, :] in place of value[i, :, :]'
  label: right
avg_pool_counts_restart_each_band:
  cause: 'misplaced: The divisor, x, is taken from the wrong place, with x[i mod 16, :, :] in place of
    x[i, :, :]'
  label: right
axes_taken_as_range:
  cause: 'terms_miscounted: Extra terms k of input[:, :, k] take part, which hold what follows in memory:
    251 after the 5, which fill a last vector or tile. A second fault comes with it: some terms k of input[:,
    :, k] are left out: 240 to 255 of 256, the last tile'
  label: wrong
batch_norm_gamma_folded_under_root:
  cause: 'other_case: This is the right answer with `gamma` taken without its sign'
  label: right
batch_norm_variance_as_deviation:
  cause: 'other_case: This is the right answer with `variance` under a root'
  label: right
bias_narrowed_to_int16:
  cause: 'other_case: This is the right answer with `bias` cut to an int16'
  label: right
bilinear_weights_in_7_bits:
  cause: 'precision_lost: The weights of the blend are cut to too few bits: 7'
  label: right
broadcast_column_taken_as_row:
  cause: 'broadcast_ignored: A broadcast operand is walked as if it had the output''s shape'
  label: wrong
cast_nearest_only_when_saturating:
  cause: 'parameter_ignored: A parameter keeps its default value. Here overflow is "wrap"'
  label: wrong
cast_to_bool_truncates_first:
  cause: 'precision_lost: `input` is rounded toward zero to a whole number before it is used'
  label: right
causal_query_index_local:
  cause: 'terms_miscounted: The causal mask uses the query''s index within its tile: tiles of 128'
  label: right
compare_quantized_codes:
  cause: 'other_case: This is the right answer with the scale and offset of the inputs ignored: 1 in place
    of 0.1, 1 in place of 0.25'
  label: right
concat_position_not_accumulated:
  cause: 'misplaced: Values are taken from wrong places: output[0, 4] holds input_2[0, 0], not input_1[0,
    0]; output[1, 5] holds input_2[1, 1], not input_1[1, 1]; output[2, 7] holds input_2[2, 3], not input_1[2,
    3]; 12 others are 0'
  label: right
conv16_accumulator_wraps_int32:
  cause: 'accumulator_wraps: The sum is kept in too few bits: 16, or 32 for 16-bit inputs'
  label: right
conv3d_activation_dropped:
  cause: 'activation_dropped: The fused activation is not applied. Here it is relu'
  label: right
conv3d_depth_padding_clamps:
  cause: 'terms_miscounted: Cells outside the input along axis 1 take part, and hold the nearest edge
    cell'
  label: right
conv_dilated_steps_by_dilation:
  cause: 'other_case: This is the right answer with `stride` off by one: [2, 2] in place of [3, 3]'
  label: wrong
conv_filter_tail_unclamped:
  cause: 'activation_dropped: In channels 8 to 10 of 11 (a tail), the fused activation is not applied.
    Here it is relu'
  label: right
conv_padding_assumed_symmetric:
  cause: 'padding_sides_swapped: The leading padding is taken from the trailing side. Here padding is
    [0, 1, 0, 1]'
  label: right
conv_right_padding_reads_next_row:
  cause: 'terms_miscounted: In column 5 of 6, the kernel reads too many elements of `input`: output[0,
    4, 5, 0] depends on input[0, 3 to 5, 0 to 5, 0 to 2], and should on input[0, 3 to 5, 4 to 5, 0 to
    2]. Two sets of probes show that.'
  label: right
crops_before_after_swapped:
  cause: 'padding_sides_swapped: The leading padding is taken from the trailing side'
  label: right
deconv_band_seam_overwritten:
  cause: 'terms_miscounted: In rows 32 to 33 of 41, some terms k of weights[:, k, :], with axes 1 to 2
    flattened, are left out: (2, 0), (2, 1), (2, 2) of 9'
  label: right
deconv_canvas_not_cleared_per_image:
  cause: 'terms_miscounted: The accumulator is not cleared, and carries over to each index of axis 0'
  label: right
deconv_flips_kernel:
  cause: 'other_case: This is the right answer with weights mirrored along axes 1 and 2'
  label: right
deconv_weights_in_out_swapped:
  cause: 'other_case: This is the right answer with the memory of weights taken to have its axes in the
    order [3, 1, 2, 0]'
  label: right
depthwise_bias_by_input_channel:
  cause: 'other_case: This is the right answer with bias[i // 2] in place of bias[i]'
  label: right
depthwise_multipass_drops_taps:
  cause: 'terms_miscounted: Some terms k of weights[k, :], with axes 0 to 1 flattened, are left out: 18
    to 24 of 25'
  label: right
depthwise_products_in_int16:
  cause: 'value_replaced: Each product wraps in an int16'
  label: right
depthwise_stride_from_height:
  cause: 'other_case: This is the right answer with `stride` left at its default: [1, 1] in place of [1,
    2]'
  label: wrong
dequantize_subtracts_in_storage_type:
  cause: 'other_case: This is the right answer with `input` less its offset held so that it wraps in an
    int8'
  label: right
dequantize_thread_remainder_lost:
  cause: 'value_replaced: In flattened elements 1,152 to 1,154 of 1,155 (a tail), the output is 0'
  label: right
elu_alpha_misplaced:
  cause: 'value_replaced: elu''s a multiplies the exponent'
  label: right
fc_depth_padding_not_centered:
  cause: 'extra_lanes_summed: The reduction runs on to a multiple of 4 terms, padded with stored 0'
  label: right
fc_offset_correction_needs_bias:
  cause: 'input_offset_dropped: The input''s offset is taken as 0. Here it is 85'
  label: right
fc_weights_typed_like_input:
  cause: 'other_case: This is the right answer with `weights` read as unsigned'
  label: right
floor_negative_whole_numbers:
  cause: 'value_replaced: Where `input` is -2, the output is a constant: -3'
  label: vague
gemm_bias_added_per_depth_block:
  cause: 'other_case: This is the right answer with `bias` multiplied by a factor: 2'
  label: right
gemm_row_tile_reads_first_rows:
  cause: 'misplaced: Right values lie in wrong places, with the flattened the output starting over at
    every 2,048 elements'
  label: right
gemm_single_column_tail_skipped:
  cause: 'value_replaced: In column 64 of 65 (a tail), the output is 0'
  label: right
grouped_conv_reads_first_group:
  cause: 'other_case: This is the right answer with input[:, :, :, 0] in place of input[:, :, :, i]'
  label: right
hard_swish_no_upper_clip:
  cause: 'value_replaced: hard_swish does not limit x + 3 to 6'
  label: right
integer_tail_wraps:
  cause: 'narrow_before_clamp: In flattened elements 32 to 44 of 45 (a tail), the result is cut to the
    output''s width before it is clamped, so it wraps around'
  label: right
l2_norm_sum_ignores_offset:
  cause: 'value_replaced: Each output[i, :] is multiplied by a factor of its own: from 0.163182 to 0.366214'
  label: vague
l2_pool_divides_after_root:
  cause: 'value_replaced: The sum of squares is divided after its root is taken'
  label: right
layer_norm_mean_of_block_means:
  cause: 'terms_miscounted: In the sum for the mean, a short last tile weighs as much as a whole one:
    tiles of 256'
  label: right
linear_parameters_swapped:
  cause: 'other_case: This is the right answer with `a` and `b` exchanged: they are 2 and 0.5'
  label: right
lstm_cell_clipped:
  cause: 'value_replaced: The result is clamped at another lower and upper limit: -8 in place of none;
    8 in place of none'
  label: right
matmul_both_transposed_one_applied:
  cause: 'other_case: This is the right answer with the memory of other taken to have its axes in the
    order [1, 0]'
  label: right
matmul_s32_through_float:
  cause: 'precision_lost: The result is rounded to f32'
  label: right
matmul_transpose_inferred_from_shape:
  cause: 'other_case: This is the right answer with `transpose_other` left at its default: false in place
    of true'
  label: right
max_pool_padding_is_zero:
  cause: 'pad_with_zero: Cells outside the input, which a maximum must skip, take part as stored 0. Here
    padding is [1, 1, 1, 1]'
  label: right
max_pool_skips_requantization:
  cause: 'requantization_skipped: The result keeps the input''s scale and offset. The input has scale
    0.1 and offset 100, the output scale 0.2 and offset 60'
  label: right
norm_coefficients_in_half:
  cause: 'precision_lost: `gamma` is rounded to f16 before it is used'
  label: right
pool_kernel_axes_swapped:
  cause: 'other_case: This is the right answer with `kernel` in reverse order: [3, 2] in place of [2,
    3]'
  label: right
pyramid_halve_starts_at_zero:
  cause: 'misplaced: The kernel reads other elements of `input`: output[5, 3] depends on input[8 to 12,
    4 to 8], and should on input[9 to 13, 5 to 9]. Two sets of probes show that.'
  label: right
quantized_fused_activation_only_clamps:
  cause: 'value_replaced: The result saturates in a uint8 before its offset is added'
  label: wrong
quantized_softmax_full_share_wraps:
  cause: 'narrow_before_clamp: The result is cut to the output''s width before it is clamped, so it wraps
    around'
  label: right
reduce_bf16_running_sum:
  cause: 'f16_accumulation: The running sum is rounded to bf16, although f32 is declared'
  label: right
reduce_extreme_tail_lanes_zero:
  cause: 'value_replaced: The search for the extreme starts from another lower limit: 0 in place of none'
  label: right
reduce_prod_scale_applied_once:
  cause: 'value_replaced: The result is multiplied by a constant: 42.6, which is about 1 / (the scale
    of `input`)'
  label: right
replicate_border_as_symmetric:
  cause: 'terms_miscounted: Cells outside the input take part, and hold a mirror image with the edge cell'
  label: right
requantize_ratio_in_q8:
  cause: 'value_replaced: The result is multiplied by a constant: 0.7423'
  label: right
rescale_shift_truncates:
  cause: 'truncation: The result is rounded down instead of to the nearest step'
  label: right
resize_2x_path_ignores_coordinates:
  cause: 'parameter_ignored: A parameter keeps its default value'
  label: vague
resize_strip_clamps_to_its_rows:
  cause: 'value_replaced: In row 31 of 40, the weight of the next row is left out, or taken as 0'
  label: right
reverse_vectors_not_reordered:
  cause: 'misplaced: Values are taken from wrong places: output[0, 0] holds input[0, 15]; output[0, 39]
    holds input[0, 32]; output[1, 39] holds input[1, 32]'
  label: right
rms_norm_count_last_axis_only:
  cause: 'value_replaced: The sum of squares is multiplied by a constant: 3.99993'
  label: right
rms_norm_row_pair_shares_statistic:
  cause: 'misplaced: In row 4 of 5 (a tail), each square, x, is taken from the wrong place, with x[i −
    1, :] in place of x[i, :]'
  label: right
rnn_bias_added_twice:
  cause: 'other_case: This is the right answer with `bias` multiplied by a factor: 2'
  label: right
rsqrt_one_newton_step_short:
  cause: 'precision_lost: The function is approximated too coarsely: it errs for `input` from 1.60491e-18
    to 1.13097e+18; 0.722806 gives 1.176206, not 1.1762214, 129 ULP off. The error follows the value,
    not its place.'
  label: right
s32_add_saturates_after_wrap:
  cause: 'narrow_before_clamp: The result is cut to the output''s width before it is clamped, so it wraps
    around'
  label: right
select_blends_arithmetically:
  cause: 'value_replaced: Where `other` is not finite and where the size of the exact result is below
    about 5.6, the output is NaN'
  label: wrong
shuffle_groups_as_group_size:
  cause: 'other_case: This is the right answer with `groups` off by one: 4 in place of 3'
  label: wrong
slice_negative_stride_anchored_at_end:
  cause: 'other_case: This is the right answer with `begin` wrong in one item: [8] in place of [9]'
  label: right
sobel7_sums_in_int16:
  cause: 'value_replaced: The window''s sum wraps in an int16'
  label: right
softmax_beta_as_temperature:
  cause: 'other_case: This is the right answer with `beta` at another value: 0.5 in place of 2, as if
    it were inverted'
  label: right
softmax_peak_per_block:
  cause: 'terms_miscounted: The row''s maximum is taken over each tile of 1024 by itself, not over the
    whole row'
  label: right
space_to_batch_image_major:
  cause: 'misplaced: Right values lie in wrong places, with output[(i mod 4) × 2 + i // 4, :, :, :] in
    place of output[i, :, :, :]'
  label: right
standardize_unbiased_variance:
  cause: 'value_replaced: The variance divides by one less than the count'
  label: right
table_last_entry_unset:
  cause: 'value_replaced: Where `input` is 5.42626, the output is 0'
  label: right
tanh_ratio_overflows:
  cause: 'exp_overflow: e^x overflows inside tanh, soft_relu or softmax'
  label: right
tile_innermost_repeats_elements:
  cause: 'misplaced: Right values lie in wrong places, with output[:, i // 2] in place of output[:, i]'
  label: right
unary_chunk_edge_unwritten:
  cause: 'value_replaced: In flattened element 4,095 of 5,000, the output is 0'
  label: right
