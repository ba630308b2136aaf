include: [datasets.yaml]

datasets:
  comparisons:
    - {op: equal}
    - {op: not_equal}
    - {op: less}
    - {op: less_equal}
    - {op: greater}
    - {op: greater_equal}

  shapes:
    - {shape: [3, 65]}
    - {shape: {input: [4, 5, 19], other: [4, 1, 19]}}

tests:
  - name: types
    dataset: shapes
    matrix:
      operation: comparisons
      dtype: [qasymm8, qasymm8_signed, s32, f16, f32]

  - name: one_scale
    shape: [5, 35]
    dtype: qasymm8_signed
    quantization: {scale: 0.03, offset: 11}
    matrix:
      operation: comparisons

  - name: booleans
    shape: [5, 35]
    dtype: bool
    matrix:
      op: [equal, not_equal, select]

  - name: select
    op: select
    dataset:
      - {shape: [3, 65]}
      - {shape: {condition: [4, 5, 1], input: [4, 5, 19], other: [19]}}
    matrix:
      dtype: [qasymm8, qasymm8_signed, s32, f16, f32]

  - name: select_one_scale  # all that some runtimes accept
    op: select
    shape: [5, 35]
    quantization: {scale: 0.03, offset: 11}
    matrix:
      dtype: [qasymm8, qasymm8_signed]

  - name: layers
    tier: nightly
    shape: [1, 112, 112, 64]
    matrix:
      op: [equal, less, greater_equal, select]
      dtype: [qasymm8_signed, f32]
