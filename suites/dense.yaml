include: [datasets.yaml]

defaults:
  op: fully_connected

datasets:
  shapes:
    - {shape: [1, 1], units: 1}
    - {shape: [1, 512], units: 33}
    - {shape: [4, 15], units: 16}
    - {shape: [7, 67], units: 17}
    - {shape: [2, 3, 33], units: 5}
    - {shape: [5, 129], units: 9, bias: false}

  layers:
    - {shape: [1, 2048], units: 1000}  # ResNet-50's classifier
    - {shape: [128, 768], units: 3072}  # BERT's feed-forward block
    - {shape: [128, 3072], units: 768}

tests:
  - name: fully_connected
    dataset: shapes
    matrix:
      types: [weight_types, float_types]

  - name: fused
    shape: [6, 40]
    units: 17
    matrix:
      dtype: [qasymm8, qasymm8_signed, f32]
      activation: [relu, bounded_relu, lu_bounded_relu, logistic]

  - name: fused_deep  # a sum in several blocks is clamped only once
    shape: [6, 1100]
    units: 17
    activation: relu
    matrix:
      dtype: [qasymm8, f32]

  - name: multiplier_below_power_of_two  # its mantissa rounds up to 2^31
    shape: [8, 32]
    units: 8
    dtype: qasymm8_signed
    quantization:
      input: {scale: 0.0156250018626451, offset: 3}
      weights: {scale: 0.0156249981373549}
      output: {scale: 0.125}

  - name: multipliers
    dataset: multipliers
    shape: [12, 10]
    units: 25

  - name: rnn
    op: rnn
    dataset:
      - {shape: [1, 7], units: 5}
      - {shape: [3, 33], units: 17}
      - {shape: [16, 128], units: 32}
    matrix:
      types: float_types
      activation: [relu, tanh, logistic, identity]

  - name: rnn_large_sums  # e^x overflows float32 from 89
    op: rnn
    shape: [8, 33]
    units: 17
    dtype: f32
    activation: tanh
    fill: {weights: {uniform: [-80, 80]}}

  - name: layers
    tier: nightly
    dataset: layers
    matrix:
      types: [weight_types, float_types]
