include: [datasets.yaml]

defaults:
  op: conv2d
  filters: 5
  tolerance:  # cuDNN may use TF32 by default
    - {when: {target: "torch:cuda", dtype: f32}, operands: tf32}

datasets:
  shapes:
    - windows
    - {shape: [1, 12, 13, 3], kernel: 3, dilation: [2, 3], padding: 2}
    - {shape: [1, 6, 7, 6], kernel: 3, groups: 2, filters: 18, padding: 1}
    - {shape: [1, 6, 5, 33], kernel: 3, bias: false}

  resnet50:
    - {shape: [1, 224, 224, 3], kernel: 7, stride: 2, padding: 3, filters: 64}
    - {shape: [1, 56, 56, 64], kernel: 3, padding: 1, filters: 64}
    - {shape: [1, 56, 56, 256], kernel: 1, filters: 64}
    - {shape: [1, 28, 28, 128], kernel: 3, padding: 1, filters: 128}
    - {shape: [1, 14, 14, 256], kernel: 3, padding: 1, filters: 256}
    - {shape: [1, 7, 7, 512], kernel: 3, padding: 1, filters: 512}

tests:
  - name: quantized
    dataset: shapes
    matrix:
      types: weight_types
      layout: [nhwc, nchw]

  - name: float
    dataset: shapes
    matrix:
      types: float_types
      layout: [nhwc, nchw]

  - name: fused
    shape: [1, 7, 9, 8]
    kernel: 3
    padding: same
    filters: 17
    matrix:
      dtype: [qasymm8, qasymm8_signed, f32]
      activation: [relu, bounded_relu, lu_bounded_relu, tanh]

  - name: large_sums  # e^x overflows float32 from 89
    shape: [1, 5, 5, 8]
    kernel: 3
    dtype: f32
    activation: soft_relu
    fill: {weights: {uniform: [-20, 20]}}

  - name: multipliers
    dataset: multipliers
    shape: [1, 8, 9, 3]
    kernel: 2
    filters: 17

  - name: layers
    tier: nightly
    dataset: resnet50
    activation: relu
    matrix:
      types: [weight_types, float_types]
