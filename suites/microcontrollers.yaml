# What TFLite models for microcontrollers use beyond the other suites.
tests:
  - name: fused_arithmetic
    shape: [3, 67]
    matrix:
      op: [add, sub, mul]
      activation: [relu, bounded_relu]
      dtype: [qasymm8_signed, qsymm16, f32]

  - name: fused_pooling
    op: pool2d
    shape: [2, 9, 8, 19]
    kernel: [3, 2]
    stride: 2
    padding: same
    matrix:
      function: [max, avg]
      activation: [relu, lu_bounded_relu]
      dtype: [qasymm8_signed, qsymm16, f32]

  - name: layers_16x8
    dtype: {input: qsymm16, weights: qsymm8_per_channel, bias: s64}
    dataset:
      - {op: conv2d, shape: [1, 7, 9, 5], filters: 11, kernel: 3, padding: same, activation: relu}
      - {op: depthwise_conv2d, shape: [1, 7, 9, 19], kernel: 3, stride: 2, padding: same}
      - {op: transposed_conv2d, shape: [1, 4, 5, 7], filters: 5, kernel: 3, stride: 2}
      - {op: fully_connected, shape: [3, 67], units: 19, dtype: {input: qsymm16, bias: s64}}

  - name: bias_past_32_bits
    op: fully_connected
    shape: [4, 64]
    units: 16
    dtype: {input: qsymm16, bias: s64}
    fill: {bias: {uniform: [-8000000000, 8000000000]}}

  - name: svdf
    op: svdf
    dataset:
      - {shape: [3, 19], units: 9, memory: 8}
      - {shape: [2, 40], units: 17, rank: 2, memory: 5, activation: relu}
    matrix:
      dtype:
        - qasymm8_signed
        - {input: qasymm8_signed, state: qsymm8, state_output: qsymm8, time_weights: qsymm8}
        - f32

  - name: lstm_sequence
    op: lstm_sequence
    dataset:
      - {shape: [3, 7, 19], units: 11}
      - {shape: [6, 2, 5], units: 17, time_major: true, cell_clip: 1.5}
    matrix:
      dtype: [qasymm8_signed, qsymm16, f32]
