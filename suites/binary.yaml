include: [datasets.yaml]

datasets:
  operations:
    - {op: div}
    - {op: minimum}
    - {op: maximum}
    - {op: squared_difference}
    - {op: pow}

  shapes:
    - {shape: [3, 65]}
    - {shape: {input: [4, 5, 19], other: [4, 1, 19]}}
    - {shape: {input: [2, 35], other: [1]}}

tests:
  - name: types
    dataset: shapes
    matrix:
      operation: operations
      dtype: [qasymm8, qasymm8_signed, s32, f16, f32]

  - name: wide
    shape: [5, 35]
    matrix:
      operation: operations
      dtype: [qsymm16, s16, bf16]

  - name: one_scale  # all that some runtimes accept
    shape: [5, 35]
    quantization: {scale: 0.03, offset: 11}
    matrix:
      op: [minimum, maximum]
      dtype: [qasymm8, qasymm8_signed]

  - name: negative_base
    op: pow
    shape: [2, 35]
    dtype: f32
    fill: {input: {uniform: [-3, -0.25]}, other: {values: [-2, -1, 0, 1, 2, 3]}}

  - name: powers_near_zero
    op: pow
    shape: [5, 35]
    dtype: qasymm8_signed
    quantization: {input: {scale: 0.16, offset: -25}}

  - name: squares_near_zero  # the lowest code stands for 0
    op: squared_difference
    shape: [5, 35]
    dtype: qasymm8_signed
    quantization: {input: {scale: 0.01}, other: {scale: 0.01}, output: {scale: 0.2, offset: -128}}

  - name: prelu
    op: prelu
    dataset:
      - {shape: [2, 3, 5, 35]}
      - {shape: {input: [2, 4, 5, 3], alpha: [4, 1, 3]}}
      - {shape: {input: [3, 65], alpha: [1]}}
    matrix:
      types: common_types

  - name: layers
    tier: nightly
    dataset: large_tensors
    matrix:
      op: [div, minimum, maximum, squared_difference, pow, prelu]
      dtype: [qasymm8_signed, f32]
