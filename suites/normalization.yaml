include: [datasets.yaml]

datasets:
  types:
    - {dtype: qasymm8}
    - {dtype: qasymm8_signed}
    - {dtype: f32}
    - {dtype: f16}
    - {dtype: bf16}

tests:
  - name: batch_norm
    op: batch_norm
    dataset:
      - {shape: [2, 3, 5, 35]}
      - {shape: [2, 7, 19], axis: 1, epsilon: 0.001}
      - {shape: [1, 4, 5, 17], activation: bounded_relu}
    matrix:
      types: types

  - name: rows
    dataset:
      - {shape: [9, 5]}
      - {shape: [2, 3, 67], epsilon: 0.001}
    matrix:
      op: [layer_norm, rms_norm, l2_norm]
      types: types

  - name: other_axes
    shape: [4, 5, 3, 7]
    dataset:
      - {op: layer_norm, axes: [1, 2, 3]}
      - {op: rms_norm, axes: [2, 3]}
      - {op: l2_norm, axis: 1}
    matrix:
      dtype: [qasymm8, f32]

  - name: l2_norm_saturating  # results reach ±1, and rows fall short of epsilon
    op: l2_norm
    shape: [400, 2]
    epsilon: 0.05
    matrix:
      dtype: [qasymm8_signed, f32]

  - name: instance_norm
    op: instance_norm
    dataset:
      - {shape: [2, 5, 7, 3]}
      - {shape: [1, 19, 17], epsilon: 0.001}
    matrix:
      types: types

  - name: layers
    tier: nightly
    dataset:
      - {op: batch_norm, shape: [1, 112, 112, 64], activation: relu}
      - {op: layer_norm, shape: [8, 197, 768]}
      - {op: rms_norm, shape: [128, 4096]}
      - {op: instance_norm, shape: [2, 64, 64, 128]}
      - {op: l2_norm, shape: [256, 512]}
    matrix:
      types: types
