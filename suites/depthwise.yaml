include: [datasets.yaml]

defaults:
  op: depthwise_conv2d
  tolerance:
    - {when: {target: "litert:xnnpack", dtype: f16}, accumulator: f16}  # it sums in half precision

datasets:
  shapes:
    - windows
    - {shape: [1, 12, 13, 9], kernel: 3, dilation: [2, 3], padding: 2}
    - {shape: [1, 6, 7, 3], kernel: 3, multiplier: 2, padding: 1}
    - {shape: [1, 6, 5, 33], kernel: 3, bias: false}

  mobilenet_v2:
    - {shape: [1, 112, 112, 32], stride: 1}
    - {shape: [1, 112, 112, 96], stride: 2}
    - {shape: [1, 56, 56, 144], stride: 1}
    - {shape: [1, 14, 14, 576], stride: 1}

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
    shape: [1, 7, 9, 17]
    kernel: 3
    padding: same
    matrix:
      dtype: [qasymm8, qasymm8_signed, f32]
      activation: [relu, bounded_relu, lu_bounded_relu]

  - name: multipliers
    dataset: multipliers
    shape: [1, 8, 9, 17]
    kernel: 3

  - name: layers
    tier: nightly
    dataset: mobilenet_v2
    kernel: 3
    padding: same
    activation: bounded_relu
    matrix:
      types: [weight_types, float_types]
