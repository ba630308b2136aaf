include: [datasets.yaml]

defaults:
  op: activation

datasets:
  functions:
    - {function: identity}
    - {function: abs}
    - {function: square}
    - {function: sqrt}
    - {function: relu}
    - {function: bounded_relu}
    - {function: lu_bounded_relu}
    - {function: lu_bounded_relu, a: 6, b: -2.5}
    - {function: linear, a: 1.3, b: 0.7}
    - {function: leaky_relu, a: 0.2}
    - {function: elu}
    - {function: logistic}
    - {function: tanh}
    - {function: soft_relu}
    - {function: hard_swish}
    - {function: swish}
    - {function: gelu}

tests:
  - name: functions
    dataset: functions
    shape: [3, 5, 35]
    matrix:
      types: common_types

  - name: every_code
    dataset: functions
    shape: [7, 37]
    fill: exhaustive
    matrix:
      dtype: [qasymm8, qasymm8_signed]

  - name: widths
    dataset: widths
    matrix:
      function: [relu, logistic]
      dtype: [qasymm8, qasymm8_signed, f32]

  - name: in_place
    shape: [3, 33]
    function: leaky_relu
    in_place: true
    matrix:
      dtype: [qasymm8, f32]

  - name: layers
    tier: nightly
    dataset: large_tensors
    matrix:
      function: [relu, hard_swish, gelu]
      dtype: [qasymm8_signed, f16, f32]
