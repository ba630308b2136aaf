defaults:
  op: resize

datasets:
  ratios:
    - {shape: [2, 4, 5, 3], size: [8, 10]}
    - {shape: [1, 5, 13, 19], size: [11, 7]}

tests:
  - name: modes
    dataset: ratios
    matrix:
      mode: [bilinear, nearest]
      coordinates: [half_pixel, align_corners, asymmetric]
      dtype: [qasymm8, qasymm8_signed, u8, f16, f32]

  - name: one_pixel
    dataset:
      - {shape: [2, 1, 1, 19], size: [3, 4]}
      - {shape: [2, 5, 4, 19], size: 1}
    dtype: f32
    matrix:
      mode: [bilinear, nearest]
      coordinates: [half_pixel, align_corners]

  - name: ties  # positions that lie exactly between two pixels
    mode: nearest
    dtype: f32
    dataset:
      - {shape: [1, 8, 8, 3], size: 4, coordinates: half_pixel}
      - {shape: [1, 5, 5, 3], size: 9, coordinates: align_corners}

  - name: requantized
    shape: [1, 5, 6, 19]
    size: [9, 8]
    quantization: {output: {scale: 0.004, offset: 21}}
    matrix:
      mode: [bilinear, nearest]
      dtype: [qasymm8, qasymm8_signed]

  - name: channels_first
    dataset: ratios
    dtype: f32
    layout: nchw
    matrix:
      mode: [bilinear, nearest]

  - name: layers
    tier: nightly
    dataset:
      - {shape: [1, 33, 33, 21], size: 257, coordinates: align_corners}
      - {shape: [1, 40, 40, 256], size: 80, mode: nearest, coordinates: asymmetric}
      - {shape: [1, 480, 640, 3], size: 224}
    matrix:
      dtype: [qasymm8_signed, f32]
