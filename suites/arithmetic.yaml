include: [datasets.yaml]

datasets:
  operations:
    - {op: add}
    - {op: sub}
    - {op: mul}

  broadcasts:
    - {shape: {input: [4, 9, 19], other: [4, 1, 19]}}
    - {shape: {input: [3, 1], other: [3, 33]}}
    - {shape: {input: [2, 3, 5, 17], other: [17]}}
    - {shape: {input: [1], other: [2, 35]}}
    - {shape: {input: [2, 3, 5, 17], other: [2, 1, 1, 17]}}
    - {shape: {input: [2, 4, 5, 17], other: [1, 4, 1, 1]}}

tests:
  - name: widths
    dataset: widths
    matrix:
      operation: operations
      types: common_types

  - name: broadcast
    dataset: broadcasts
    matrix:
      operation: operations
      dtype: [qasymm8, qasymm8_signed, f32]

  - name: integers
    shape: [5, 35]
    matrix:
      operation: operations
      dtype: [u8, s16, s32, {input: u8, output: s16}]
      overflow: [saturate, wrap]

  - name: layers
    tier: nightly
    dataset: large_tensors
    matrix:
      operation: operations
      dtype: [qasymm8_signed, f32]
