include: [datasets.yaml]

defaults:
  tolerance:  # cuDNN may use TF32 by default
    - &tf32 {when: {target: "torch:cuda", op: {any: [conv2d, conv3d, transposed_conv2d]}, dtype: f32}, operands: tf32}

datasets:
  products:
    - {shape: {input: [1, 1], other: [1, 1]}}
    - {shape: {input: [3, 5, 67], other: [3, 67, 17]}}
    - {shape: {input: [2, 1, 4, 15], other: [3, 33, 15]}, transpose_other: true}
    - {shape: {input: [2, 129, 7], other: [129, 9]}, transpose_input: true}

  transposed:
    - {shape: [1, 5, 6, 3], kernel: 3, stride: 2, padding: same}
    - {shape: [2, 4, 3, 17], kernel: 2, stride: 2, bias: false}
    - {shape: [1, 4, 5, 4], kernel: [3, 4], stride: [1, 3], padding: [1, 0, 0, 2], output_padding: [0, 1]}

  volumes:
    - {shape: [1, 4, 5, 6, 3], kernel: 3, padding: 1}
    - {shape: [2, 5, 6, 7, 9], kernel: [1, 2, 3], stride: [2, 1, 3], padding: same}

tests:
  - name: matmul
    op: matmul
    dataset: products
    matrix:
      dtype:
        - qasymm8
        - qasymm8_signed
        - qsymm16
        - {input: qasymm8, other: qsymm8_per_channel}
        - {input: qasymm8_signed, output: s32}
        - {input: qasymm8, other: qasymm8_signed, output: s32}
        - f32
        - f16
        - bf16

  - name: matmul_multipliers
    op: matmul
    shape: {input: [12, 10], other: [10, 25]}
    dtype: qasymm8_signed
    dataset:
      - quantization: &pinned  # 1/8, which makes exact ties
          input: {scale: 1/16, offset: -7}
          other: {scale: 1/32}
          output: {scale: 1/64, offset: 5}
        fill: {input: {uniform: [-30, 16]}, other: {uniform: [-12, 12]}}
      - quantization: {<<: *pinned, output: {scale: 0.00075, offset: 5}}  # 2.6
        fill: {input: {uniform: [-12, -2]}, other: {uniform: [-3, 3]}}
      - quantization: {<<: *pinned, output: {scale: 250, offset: 5}}  # 8e-6
        shape: {input: [3, 512], other: [512, 4]}
        fill: {input: {uniform: [60, 127]}, other: {uniform: [60, 127]}}

  - name: transposed_conv2d
    op: transposed_conv2d
    filters: 5
    dataset: transposed
    tolerance:
      - {when: {target: torch, dtype: f16}, accumulator: f16}
      - *tf32
    matrix:
      types: [weight_types, float_types]

  - name: conv3d
    op: conv3d
    filters: 5
    dataset: volumes
    matrix:
      types: [weight_types, float_types]

  - name: dilated_and_fused
    filters: 6
    groups: 2
    kernel: 2
    dilation: 2
    dataset:
      - {op: transposed_conv2d, shape: [1, 4, 5, 6], activation: lu_bounded_relu}
      - {op: conv3d, shape: [1, 4, 5, 6, 6], activation: lu_bounded_relu}
    matrix:
      dtype: [qasymm8_signed, f32]

  - name: convolution_multipliers
    dataset: multipliers
    filters: 9
    kernel: 1
    matrix:
      layer:
        - {op: transposed_conv2d, shape: [1, 4, 5, 10]}
        - {op: conv3d, shape: [1, 2, 3, 4, 10]}

  - name: lstm
    op: lstm
    quantization: {cell_state: {scale: 1/2048}}  # as cell_output: kernels update it in place
    dataset:
      - {shape: [1, 7], units: 5}
      - {shape: [5, 33], units: 17}
    matrix:
      dtype: [qasymm8, qasymm8_signed, f32, f16, bf16]

  - name: lstm_large_sums  # e^x overflows float32 from 89
    op: lstm
    shape: [8, 33]
    units: 21
    dtype: f32
    fill: {weights: {uniform: [-40, 40]}}

  - name: lstm_saturating  # outputs past their range, from uint8 times int8 and offset weights
    op: lstm
    shape: [8, 33]
    units: 17
    quantization: {output: {scale: 1/512, offset: 20}}
    matrix:
      dtype:
        - {input: qasymm8, weights: qasymm8, recurrent_weights: qasymm8}
        - qasymm8_signed

  - name: attention
    op: attention
    dataset:
      - {shape: {input: [2, 1, 16], key: [2, 33, 16]}}  # one step of decoding
      - {shape: [2, 2, 17, 8], causal: true}
      - {shape: {input: [2, 3, 5, 13], key: [2, 1, 19, 13], value: [2, 1, 19, 7]}, scale: 0.5}  # multi-query
    matrix:
      types: float_types

  - name: layers
    tier: nightly
    dataset:
      - {op: matmul, shape: [12, 197, 64], transpose_other: true}  # ViT's scores
      - {op: matmul, shape: {input: [4, 128, 768], other: [768, 768]}}
      - {op: transposed_conv2d, shape: [1, 28, 28, 128], filters: 64, kernel: 2, stride: 2}  # U-Net
      - {op: conv3d, shape: [1, 8, 28, 28, 32], filters: 32, kernel: 3, padding: same}
      - {op: lstm, shape: [32, 512], units: 512}
    matrix:
      dtype: [qasymm8_signed, f32, f16]

  - name: attention_layers
    tier: nightly
    op: attention
    dataset:
      - {shape: [1, 12, 197, 64]}  # ViT
      - {shape: [1, 4, 1024, 64], causal: true}
    matrix:
      types: float_types
