include: [datasets.yaml]

defaults:
  tolerance:
    - {when: {target: torch, op: reduce_prod, dtype: f16}, accumulator: f16}

datasets:
  rows:
    - {shape: [9, 4, 35]}
    - {shape: [2, 3, 5, 17], axes: [1, 2], keep_dims: true}

tests:
  - name: rows
    dataset: rows
    matrix:
      op: [reduce_sum, reduce_mean, reduce_prod, reduce_min, reduce_max]
      types: common_types

  - name: everything
    shape: [3, 7]
    axes: [0, 1]
    dtype: f32
    matrix:
      op: [reduce_sum, reduce_mean, reduce_prod, reduce_min, reduce_max]

  - name: integers
    shape: [19, 21]
    axes: 0
    dtype: s32
    matrix:
      op: [reduce_sum, reduce_min, reduce_max]

  - name: long_sums  # too large for 16 bits
    shape: [17, 1000]
    dtype: qasymm8
    matrix:
      op: [reduce_sum, reduce_mean]

  - name: multipliers
    dtype: qasymm8_signed
    dataset:
      - shape: [33, 3]  # above 1
        quantization: {input: {scale: 1/16, offset: -7}, output: {scale: 0.013, offset: 5}}
        fill: {uniform: [-20, 6]}
      - shape: [3, 4000]  # below 1e-5
        quantization: {input: {scale: 1/1024, offset: -100}, output: {scale: 110, offset: 5}}
        fill: {uniform: [100, 127]}
    matrix:
      op: [reduce_sum, reduce_mean]

  - name: mean_of_many  # the divisor alone takes the multiplier below 1e-5
    op: reduce_mean
    shape: [2, 120000]
    dtype: qasymm8
    quantization: {scale: 2/255, offset: 10}

  - name: signed_product
    op: reduce_prod
    shape: [40, 7, 2]
    matrix:
      dtype: [qasymm8, qasymm8_signed]

  - name: requantizing
    shape: [5, 27, 3]
    dtype: qasymm8_signed
    quantization: {input: {scale: 0.01, offset: -9}, output: {scale: 0.0043, offset: 14}}
    matrix:
      op: [reduce_min, reduce_max]

  - name: indices
    dataset:
      - {shape: [9, 4, 35]}
      - {shape: [2, 7, 17], axis: 1, keep_dims: true}
    matrix:
      op: [argmin, argmax]
      dtype: [qasymm8, qasymm8_signed, s32, f32, f16]

  - name: layers
    tier: nightly
    dataset:
      - {op: reduce_mean, shape: [8, 7, 7, 2048], axes: [1, 2]}  # global average pooling
      - {op: reduce_sum, shape: [8, 197, 768]}
      - {op: reduce_prod, shape: [4096, 16]}
      - {op: reduce_max, shape: [32, 1024, 64], axes: 1}
      - {op: reduce_min, shape: [32, 1024, 64], axes: 1}
      - {op: argmax, shape: [1, 257, 257, 21]}  # a segmentation's classes
      - {op: argmin, shape: [64, 32000]}
    matrix:
      dtype: [qasymm8_signed, f32, f16]
