include: [datasets.yaml]

defaults:
  op: softmax
  tolerance:
    - {when: {target: "litert:xnnpack", dtype: f16}, accumulator: f16}  # it sums in half precision

tests:
  - name: rows
    matrix:
      shape: [[4, 2], [5, 13], [4, 16], [2, 3, 33], [3, 200]]
      types: common_types
      beta: [1, 2.5]

  - name: axes
    shape: [2, 5, 7, 9]
    matrix:
      axis: [0, 1, 2]
      dtype: [qasymm8, f32]

  - name: log
    shape: [6, 19]
    log: true
    matrix:
      dtype: [qasymm8, qasymm8_signed, f16, f32]

  - name: wide_rows  # a maximum that misses any one value lets e^x overflow
    shape: [64, 13]
    dtype: f32
    fill: {normal: [0, 100]}

  - name: saturating  # one value takes all, which is a step above the highest code
    shape: [32, 3]
    dtype: qasymm8_signed
    quantization: {input: {scale: 0.1, offset: 9}}

  - name: layers
    tier: nightly
    matrix:
      shape: [[32, 1000], [12, 197, 197]]
      types: common_types
