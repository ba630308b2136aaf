# The tests of five real incidents as their projects had them. They are poor on purpose: each is
# weak, blind or flaky. docs/results/incidents.md replays them; suites/incidents.yaml has the cures.
tests:
  # Every expected output is 255.
  - name: convolution_border
    op: conv2d
    shape: [1, 37, 32, 3]
    filters: 4
    dtype: qasymm8
    quantization: {scale: 2/255, offset: 127}
    fill: {input: {uniform: [0, 10]}, weights: {uniform: [0, 10]}, bias: {uniform: [-1000, 1000]}}
    matrix:
      window: [{kernel: 3, padding: 1}, {kernel: 5, padding: 2}, {kernel: 9, padding: 4}]

  # Demands exact results of every level.
  - name: pyramid_levels
    op: laplacian_pyramid
    shape: [72, 83]
    dtype: u8
    matrix:
      levels: [2, 3, 4]
      border: [replicate, undefined]

  # Input and output share their quantization, so nothing can overflow; 9 of 256 codes are tried.
  - name: activation_tail
    op: activation
    shape: [8, 33]
    dtype: qasymm8
    quantization: {scale: 0.1, offset: 128}
    fill: {values: [0, 1, 2, 126, 127, 128, 253, 254, 255]}
    matrix:
      function: [relu, bounded_relu, lu_bounded_relu]

  # Near zero, a relative tolerance allows next to nothing.
  - name: rnn_half
    op: rnn
    shape: [16, 128]
    units: 32
    dtype: f16
    tolerance: {rel: 0.1}

  # With offset 0, stored 0 happens to be right.
  - name: pad_offset
    op: pad
    shape: [1, 6, 7, 3]
    paddings: [[0, 0], [1, 1], [2, 2], [0, 0]]
    dtype: qasymm8
    quantization: {scale: 0.5, offset: 0}
