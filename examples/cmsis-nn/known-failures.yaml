# How CMSIS-NN 99f736a6 fails. A name in brackets is a minimal case in examples/defects/cmsis-nn.yaml.
# `flaky` marks a selector that also holds cases which pass.

- when: {op: transposed_conv2d, traits: {stride: [2, 3, more, tall, wide]}}
  failure: guard
  flaky: true
  reason: it overruns its scratch buffer or its output (transposed_scratch_size, transposed_short_output)

- when: {op: transposed_conv2d, traits: {outer_axis: 1, padding: [same, even, by_side, by_axis]}}
  flaky: true
  reason: a single padded row meets the wrong weights (transposed_one_row)

- when: {op: conv2d, dtype: qsymm16}
  cause: accumulator_wraps
  flaky: true
  reason: a long sum wraps at 32 bits (sum_wraps_16_bit)

- when: &groups {op: conv2d, bias: false, traits: {groups: [2, more, channels]}}
  status: crashed
  flaky: true
  reason: &null the second group reads a bias through a null pointer (groups_without_bias)

# A Cortex-M has memory at address 0, so there the result is wrong instead.
- {when: *groups, flaky: true, reason: *null}

- when: {op: depthwise_conv2d, traits: {operand_type: &int4 [qsymm4, qsymm4_per_channel], multiplier: [2, 3, more]}}
  flaky: true
  reason: with an odd number of channels, the taps take wrong weights (int4_depthwise_one_channel)

- when: {op: depthwise_conv2d, traits: {operand_type: *int4, padding: [same, even, by_side, by_axis, before, after]}}
  flaky: true
  reason: with an odd number of channels, padding shifts the weights (int4_depthwise_padding)

- when: {op: softmax, dtype: qsymm16, traits: {last_axis: 1}}
  reason: a share of 1 wraps (softmax_16_bit_width_1)

- when: {op: softmax, dtype: {any: [qasymm8, qasymm8_signed, qsymm8]}, traits: {last_axis: [past_256, past_1024]}}
  flaky: true
  reason: a large sum takes a shift of over 31 bits (softmax_long_even_row)

- when: {op: transpose, traits: {perm: identity}}
  flaky: true
  reason: a matrix, and on Helium the last two of four axes, are always transposed (transpose_identity)

- when:
    op: {any: [minimum, maximum]}
    traits: {broadcast: [input_last_axis, other_last_axis, both]}
  flaky: true
  reason: an operand with one value for each row is advanced twice (maximum_by_row)

- when: {target: dsp, op: conv2d, dtype: qsymm16, traits: {last_axis: [past_64, past_256, past_1024]}}
  flaky: true
  reason: the last of an odd number of filters is wrong, if its terms are over 512 and no multiple of 4

- when: {target: helium, op: depthwise_conv2d, traits: {operand_type: *int4, multiplier: 1, first_axis: 1}}
  flaky: true
  reason: every odd channel is wrong, with GCC 12 under qemu 7.2, either of which may be at fault

# The rest are no defects. They are where CMSIS-NN is within `auto`, but differs from a runtime.

- when: {op: lstm_sequence, rounding: tflite_micro, traits: {values: [negative, positive, limits]}}
  flaky: true
  reason: &parts TFLite Micro saturates the recurrent part of a gate's sum by itself, and CMSIS-NN does not

- {when: {op: lstm_sequence, rounding: tflite_micro, traits: {scales: coarse}}, flaky: true, reason: *parts}

- when: {op: lstm_sequence, rounding: tflite_micro, output: cell_output}
  max_error: 1
  flaky: true
  reason: its cell state stops at −32767, and TFLite Micro's at −32768

- when: {op: fully_connected, rounding: tflite}
  cause: tflite_micro
  flaky: true
  reason: it follows TFLite Micro, which rescales in fixed point where LiteRT uses float64

- when: {op: fully_connected, rounding: tflite}
  cause: single
  flaky: true
  reason: built to round once, it takes an exact tie below 0 upward, and LiteRT away from 0

- when: {op: lstm_sequence, rounding: tflite, dtype: qasymm8_signed}
  cause: tflite_micro
  flaky: true
  reason: it follows TFLite Micro, whose gates go through a table

# On other data like theirs it saturates unlike TFLite Micro, so these cases get no cause.
- when: {op: lstm_sequence, rounding: tflite, dtype: qasymm8_signed, traits: {last_axis: 1}}
  max_error: 8
  flaky: true
  reason: it follows TFLite Micro, whose gates go through a table
