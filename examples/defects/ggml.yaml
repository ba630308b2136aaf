# Defects of ggml 0.12.0, each as a minimal case. docs/results/defects.md lists them.
# Above each is the calculation, and one element in row-major order with its right and wrong value.
name: ggml_defects

defaults:
  allow_weak: true

tests:
  # The sum of a block's inputs, by which its minimum is multiplied, overflows f16. It is the same
  # for q5_1. 32 × 2159 × (1 + 1)
  # output[0]: right 138176, got inf
  - name: block_sum_overflow
    op: fully_connected
    shape: [1, 32]
    units: 1
    bias: false
    dtype: {input: f32, weights: q4_1}
    dynamic: {dtype: q8_0}
    quantization: {scale: 1, offset: -1}
    fill: {input: {constant: 2159}, weights: {constant: 1}}
