include: [datasets.yaml]

defaults:
  op: pool2d
  tolerance:
    - {when: {target: "litert:xnnpack", dtype: f16}, accumulator: f16}  # it sums in half precision

tests:
  - name: windows
    dataset: windows
    matrix:
      function: [max, avg]
      types: common_types

  - name: edges
    shape: [1, 10, 12, 17]
    kernel: 3
    stride: 2
    padding: 1
    matrix:
      function: [max, avg, l2]
      ceil_mode: [false, true]
      count_padding: [false, true]
      dtype: [qasymm8, f32]
      layout: [nhwc, nchw]
    exclude:
      - {function: max, count_padding: true}

  - name: requantizing
    shape: [2, 8, 9, 17]
    kernel: 2
    dtype: qasymm8_signed
    quantization: {input: {scale: 0.05, offset: -10}, output: {scale: 0.021, offset: 7}}
    matrix:
      function: [max, avg]

  - name: global  # sums too large for 16 bits
    shape: [1, 32, 32, 19]
    kernel: 32
    matrix:
      function: [max, avg]
      dtype: [qasymm8, qasymm8_signed, f16]

  - name: layers
    tier: nightly
    dataset:
      - {shape: [1, 112, 112, 64], function: max, kernel: 3, stride: 2, padding: 1}
      - {shape: [1, 35, 35, 288], function: avg, kernel: 3, padding: 1}
      - {shape: [8, 7, 7, 2048], function: avg, kernel: 7}
    matrix:
      types: common_types
