# Model-labelled, by the rule of unseen/labels.
acl_average_pool_ceil:
  cause: 'terms_miscounted: Cells outside the input take part, and hold twice the input''s offset. A second
    fault comes with it: the result wraps in a uint8 before it is clamped'
  label: right
acl_average_pool_negative:
  cause: 'value_replaced: With its offset added, the result is given half a step and then cut toward zero,
    which is wrong below 0'
  label: right
acl_average_pool_rounds_twice:
  cause: 'precision_lost: The result is rounded to a step of `input` before it is requantized'
  label: right
acl_average_pool_truncates:
  cause: 'truncation: The result is rounded toward zero, or down, instead of to the nearest step'
  label: right
acl_box_truncates:
  cause: 'truncation: The result is rounded toward zero, or down, instead of to the nearest step'
  label: right
acl_cast_int8:
  cause: 'load_not_advanced: The loop keeps reading the first vector of each row'
  label: right
acl_cast_tail_rounds:
  cause: 'value_replaced: The result is given half a unit and then cut toward zero, which is wrong below
    0'
  label: right
acl_constant_border_one_row:
  cause: 'terms_miscounted: Cells outside the input along axis 0 take part, and hold the nearest edge
    cell'
  label: right
acl_depthwise_left_padding:
  cause: 'terms_miscounted: In flattened element 0 of 4, cells outside the input take part, and are not
    filled as the border should be'
  label: right
acl_depthwise_multiplier_one:
  cause: 'value_replaced: The output is 0'
  label: vague
acl_depthwise_one_row:
  cause: 'other_case: This is the right answer with input[:, :, 0, :] in place of input[:, :, i, :]'
  label: right
acl_exp_overflows_early:
  cause: 'value_replaced: Where `input` is above about 88.7, the output is infinite'
  label: right
acl_floor_overflow:
  cause: 'other_case: This is the right answer with `input` limited to the range of an int32'
  label: right
acl_fused_clamp_int8:
  cause: 'value_replaced: The output is the activation''s upper bound: 3'
  label: right
acl_fused_function_clamped:
  cause: 'value_replaced: The sum is clamped to the output''s range before the activation'
  label: right
acl_fused_tanh_dropped:
  cause: 'activation_dropped: The fused activation is not applied. Here it is tanh'
  label: right
acl_int8_pair_overflow:
  cause: 'value_replaced: The sum of two products wraps in an int16: 8 apart'
  label: right
acl_log_inaccurate:
  cause: 'precision_lost: The function is approximated too coarsely: it errs for `input` from 0.240498
    to 3.6487; 0.842471 gives -0.17141485, not -0.17141603, 79 ULP off. The error follows the value, not
    its place.'
  label: right
acl_log_softmax_int8:
  cause: 'other_case: This is the right answer with the scale and offset of the output ignored: 0 in place
    of 127, 1 in place of 0.0625'
  label: right
acl_lstm_weights_swapped:
  cause: 'other_case: This is the right answer with `recurrent_weights` and `weights` exchanged'
  label: right
acl_matmul_mixed_signs:
  cause: 'terms_miscounted: In each term of the sum, the value of `other` is read as unsigned'
  label: right
acl_max_pool_ceil:
  cause: 'terms_miscounted: In column 1 of 2, cells outside the input take part, and are not filled as
    the border should be'
  label: right
acl_max_pool_stride_3:
  cause: 'output_unwritten: In columns 1 to 2 of 3, the output is never written. The buffer''s poison
    is still in 2 of 3 outputs.'
  label: right
acl_mean_truncates:
  cause: 'truncation: The result is rounded toward zero, or down, instead of to the nearest step'
  label: right
acl_minimum_int8_truncates:
  cause: 'truncation: In elements 0 to 15 of 28 (whole vectors or tiles), the result is cast to an integer
    after its offset is added, instead of being rounded'
  label: right
acl_mixed_float_types:
  cause: 'other_case: This is the right answer with the bytes of `other` read as f32'
  label: right
acl_mul_broadcast:
  cause: 'terms_miscounted: In element 1 of 2, the output does not depend on `input` at all: output[1]
    should depend on input[0]. Two sets of probes show that.'
  label: vague
acl_mul_u8:
  cause: 'output_unwritten: In elements 16 to 31 of 32, the output is never written. The buffer''s poison
    is still in 16 of 32 outputs.'
  label: right
acl_norm_of_equal_values:
  cause: 'value_replaced: On some data, the output is NaN'
  label: vague
acl_pad_reflect:
  cause: 'value_replaced: The output is the output''s offset, which is real 0: 10'
  label: right
acl_pow_inaccurate:
  cause: 'precision_lost: The function is approximated too coarsely: it errs for `input` from 0.431325
    to 7.92754; it errs for `other` from -1.98335 to 5.31675; 1.85881, 2.91891 gives 6.1076326, not 6.1076736,
    86 ULP off. The error follows the value, not its place.'
  label: right
acl_pow_negative_base:
  cause: 'value_replaced: Where `input` is below 0, the output is infinite'
  label: right
acl_product_truncates:
  cause: 'truncation: The result is rounded toward zero, or down, instead of to the nearest step'
  label: right
acl_product_unused_lanes:
  cause: 'value_replaced: The product takes in unused lanes, which hold the code nearest to 1: 15 that
    are 0.75'
  label: right
acl_quantize_overflow:
  cause: 'float_to_int_overflow: A float keeps only the low 32 bits of its integer value before it is
    clamped'
  label: right
acl_relu_bound:
  cause: 'other_case: This is the right answer with `a` at another value: 1 in place of 1.4'
  label: right
acl_relu_truncates:
  cause: 'truncation: The result is rounded toward zero, or down, instead of to the nearest step'
  label: right
acl_requantize_offset:
  cause: 'precision_lost: The input''s and the output''s offsets are folded into one whole number'
  label: right
acl_resize_truncates:
  cause: 'truncation: The result is rounded toward zero, or down, instead of to the nearest step'
  label: right
acl_soft_relu_overflow:
  cause: 'exp_overflow: e^x overflows inside tanh, soft_relu or softmax'
  label: right
acl_softmax_int8:
  cause: 'difference_narrowed: Softmax''s x − max is held in 8 bits'
  label: right
acl_softmax_truncates:
  cause: 'truncation: In columns 0 to 31 of 37 (whole vectors or tiles), the result is rounded toward
    zero, or down, instead of to the nearest step'
  label: right
acl_sqrt_of_zero:
  cause: 'value_replaced: The result is clamped at another lower limit: 1e-12 in place of none'
  label: right
acl_sub_broadcast_truncates:
  cause: 'truncation: The result is rounded down instead of to the nearest step'
  label: right
acl_sub_int16_swapped:
  cause: 'other_case: This is the right answer with `input` and `other` exchanged'
  label: right
acl_tiny_multiplier:
  cause: 'tiny_multiplier_flushed: A multiplier below 1e-5 becomes 0. Here it is 8e-06'
  label: right
acl_transposed_convolution_crop:
  cause: 'other_case: This is the right answer with `padding` at another value: [0, 0, 2, 0] in place
    of [0, 0, 1, 1]'
  label: right
acl_winograd_leak:
  cause: 'precision_lost: The errors are of the size that a convolution by Winograd''s method makes. The
    output passes under that contract. The errors have no direction.'
  label: right
litert_bound_overflows:
  cause: 'value_replaced: The output is 0'
  label: vague
litert_comparison_16_bit:
  cause: 'other_case: This is the right answer with the scale and offset of the inputs ignored: 1 in place
    of 0.5, 1 in place of 0.25'
  label: right
litert_comparison_small_scale:
  cause: 'precision_lost: Each input is rounded to fixed point: multiples of 1/256 before it is used'
  label: right
litert_div_small_quotient:
  cause: 'value_replaced: The function is wrong: it errs for `input` from -8 to 15; it errs for `other`
    from -88 to 127; 1, 64 gives 255, not 128, 127 steps off. The error follows the value, not its place.'
  label: vague
litert_dynamic_range_lowest_weight:
  cause: 'value_replaced: The lowest code of `weights` keeps its sign where `input` is negative, as when
    -128 is negated'
  label: right
litert_exp_half_underflow:
  cause: 'value_replaced: The result is clamped at another lower limit: 3.05176e-05 in place of none'
  label: right
litert_exp_overflows_soon:
  cause: 'value_replaced: Where `input` is above about 88.4, the output is infinite'
  label: right
litert_gelu_half:
  cause: 'value_replaced: The function is wrong: it errs for `input` from -3.45117 to -2.77148; -3.24805
    gives -0.0039634705, not -0.0018873215, 2,177 ULP off. The error follows the value, not its place.'
  label: vague
litert_gelu_tanh_half:
  cause: 'value_replaced: Gelu''s tanh is clamped: to ±0.998943'
  label: right
litert_half_sums:
  cause: 'f16_accumulation: The running sum is rounded to half precision, although f32 is declared'
  label: right
litert_log_softmax_cut_off:
  cause: 'value_replaced: Where the exact result is below about -15.5, the output is 0'
  label: right
litert_long_sum_wraps:
  cause: 'value_replaced: In the sum, each lane of a vector wraps in an int16: 32 lanes'
  label: right
litert_product_of_one:
  cause: 'requantization_skipped: The result keeps the input''s scale and offset. The input has scale
    0.0625 and offset 0, the output scale 0.03125 and offset 0'
  label: right
litert_product_rounds_each_factor:
  cause: 'precision_lost: The product is rescaled and rounded to a whole number after each factor'
  label: right
litert_quantize_huge_value:
  cause: 'float_to_int_overflow: A float is converted to int32 before it is clamped'
  label: right
litert_resize_positions:
  cause: 'precision_lost: The source position uses a ratio that is rounded to too few fractional bits:
    10'
  label: right
litert_softmax_16_bit:
  cause: 'tflite: The kernel equals TFLite''s reference kernel bit for bit, approximations included'
  label: right
litert_softmax_half:
  cause: 'f16_accumulation: The running sum is rounded to f16, although f32 is declared. The output passes
    under that contract. The kernel is exact on small whole numbers, so it takes the right terms.'
  label: right
litert_space_to_batch_16_bit:
  cause: 'value_replaced: In column 5 of 6, the output is a constant: 257, which is real 256'
  label: right
litert_sqrt_truncates:
  cause: 'truncation: The result is rounded toward zero, or down, instead of to the nearest step'
  label: right
litert_sums_wrap_16_bit:
  cause: 'accumulator_wraps: The sum is kept in too few bits: 16, or 32 for 16-bit inputs'
  label: right
litert_table_16_bit:
  cause: 'precision_lost: The function is interpolated between entries of a table that lie too far apart:
    128 codes. It is a straight line for `input` from 0 to 0.125.'
  label: right
litert_vector_offset_wraps:
  cause: 'value_replaced: The result wraps in an int16 before it is clamped'
  label: right
onnxruntime_average_pool_ceil_mode:
  cause: 'average_divisor: An average counts cells that must not count, or leaves out cells that must'
  label: right
onnxruntime_e4m3_overflow:
  cause: 'other_case: Where the size of `input` is below about 500 and where the size of `input` is above
    about 480, this is the right answer with `saturate` at another value: true in place of false'
  label: right
onnxruntime_e5m2_overflow:
  cause: 'value_replaced: Where the size of `input` is above about 61,400 and where the size of `input`
    is below about 65,000, the output is NaN'
  label: right
onnxruntime_pair_saturation:
  cause: 'pair_saturation: Neighbouring products of stored values are added with int16 saturation'
  label: right
onnxruntime_resize_32_bit:
  cause: 'value_replaced: Where the exact result is above about 2,140,000,000, the output is the type''s
    lowest value: -2,147,483,648'
  label: right
onnxruntime_resize_truncates:
  cause: 'truncation: The result is rounded down instead of to the nearest step'
  label: right
onnxruntime_sums_in_floats:
  cause: 'precision_lost: The running sum is rounded to f32 after each tile: tiles of 4'
  label: right
torch_average_pool_padding:
  cause: 'average_divisor: An average counts cells that must not count, or leaves out cells that must'
  label: right
torch_clamp_channels_last:
  cause: 'misplaced: Right values lie in wrong places, with the memory of the output taken to have its
    axes in the order [0, 1, 3, 2]'
  label: right
torch_instance_norm_batch:
  cause: 'unstable: In batch 2 of 3, the output changes from one call to the next, although the inputs
    are the same.'
  label: vague
torch_prelu_positive_values:
  cause: 'value_replaced: The result is multiplied by a constant: 0.25'
  label: right
torch_product_bf16:
  cause: 'f16_accumulation: The running sum is rounded to bf16, although f32 is declared'
  label: right
torch_resize_rounds_twice:
  cause: 'precision_lost: The blend between columns is rounded to a whole number'
  label: right
torch_transposed_convolution_bf16:
  cause: 'precision_lost: The running sum is rounded to bf16, although f32 is declared. The output passes
    under that contract. The kernel is exact on small whole numbers, so it takes the right terms.'
  label: right
