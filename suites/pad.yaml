include: [datasets.yaml]

defaults:
  op: pad

datasets:
  shapes:
    - {shape: [19], paddings: [[2, 5]]}
    - {shape: [7, 9], paddings: [[3, 0], [0, 4]]}
    - {shape: [2, 5, 6, 3], paddings: [[0, 0], [1, 2], [2, 1], [0, 0]]}
    - {shape: [2, 4, 5, 3], paddings: [[1, 0], [0, 1], [2, 2], [1, 1]]}

tests:
  - name: modes
    dataset: shapes
    matrix:
      mode: [constant, reflect, symmetric]
      dtype: [qasymm8, qasymm8_signed, s32, f16, f32]

  - name: value  # a real value, whatever the type
    dataset: shapes
    value: 0.5
    matrix:
      dtype: [qasymm8, f32]

  - name: layouts
    shape: [1, 5, 6, 3]
    paddings: [[0, 0], [1, 2], [3, 0], [0, 1]]
    dtype: qasymm8
    matrix:
      layout: [nhwc, nchw]

  - name: layers
    tier: nightly
    shape: [1, 224, 224, 32]
    paddings: [[0, 0], [3, 3], [3, 3], [0, 0]]
    matrix:
      dtype: [qasymm8_signed, f32]
