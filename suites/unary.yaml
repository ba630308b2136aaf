include: [datasets.yaml]

tests:
  - name: types
    matrix:
      op: [exp, log, rsqrt, neg, floor, round]
      shape: [[15], [5, 67], [5, 13]]  # the last has one element in its final vector
      types: common_types

  - name: lowest_code  # stands for real 0 in models, where inputs or results are never negative
    shape: [5, 67]
    dtype: qasymm8_signed
    dataset:
      - {op: exp, quantization: {input: {scale: 0.05, offset: 100}}}
      - {op: log, quantization: {input: {scale: 0.02, offset: -128}}}
      - op: rsqrt
        quantization: {input: {scale: 4, offset: -128}, output: {scale: 0.13, offset: -128}}

  - name: integers
    op: neg
    shape: [5, 35]
    matrix:
      dtype: [s8, s16, s32]

  - name: layers
    tier: nightly
    shape: [8, 197, 768]
    matrix:
      op: [exp, log, rsqrt, neg, floor, round]
      dtype: [qasymm8_signed, f32]
