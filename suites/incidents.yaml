# Five real incidents, each as a test that catches it. docs/results/incidents.md replays them, and
# examples/upstream.yaml holds the tests that did not.
tests:
  # The border of a uint8 convolution held stored 0, not the input's offset.
  - name: convolution_border
    op: conv2d
    shape: [1, 37, 32, 3]
    filters: 4
    dtype: qasymm8
    matrix:
      window: [{kernel: 3, padding: 1}, {kernel: 5, padding: 2}, {kernel: 9, padding: 4}]

  # A GPU's pyramid rounded its blur, so the levels above 0 were off by one.
  - name: pyramid_levels
    op: laplacian_pyramid
    shape: [72, 83]
    dtype: u8
    matrix:
      levels: [2, 3, 4]
      border: [replicate, undefined]
    tolerance:
      - {when: {output: level_0}, abs: 0}
      - {abs: 2}

  # The scalar loop after a 16-lane body narrowed its result before clamping it.
  - name: activation_tail
    op: activation
    fill: exhaustive
    matrix:
      function: [relu, bounded_relu, lu_bounded_relu]
      dtype: [qasymm8, qasymm8_signed]
      shape: [[18, 15], [16, 17], [9, 31], [8, 33]]

  # The same, with an output range that ends below the activation's upper bound.
  - name: activation_tail_overflow
    op: activation
    shape: [9, 31]
    fill: exhaustive
    dtype: qasymm8
    quantization: {input: {scale: 0.1, offset: 128}, output: {scale: 0.02, offset: 5}}
    matrix:
      clamp: [{function: relu}, {function: bounded_relu}, {function: lu_bounded_relu, a: 6}]

  # A relative tolerance flaked near zero against a kernel that sums in half precision.
  - name: rnn_half
    op: rnn
    shape: [16, 128]
    units: 32
    dtype: f16
    accumulator: f16

  # Quantized padding was written as stored 0, not as the offset.
  - name: pad_offset
    op: pad
    shape: [1, 6, 7, 3]
    paddings: [[0, 0], [1, 1], [2, 2], [0, 0]]
    matrix:
      dtype: [qasymm8, qasymm8_signed, f32]
