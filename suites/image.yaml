defaults:
  dtype: u8
  border_value: 93

datasets:
  images:
    - {shape: [13, 27]}
    - {shape: [32, 48]}
    - {shape: [45, 51]}

  borders:
    - {border: replicate}
    - {border: constant}
    - {border: undefined}

tests:
  - name: gaussian5x5
    op: gaussian5x5
    dataset: images
    matrix:
      edge: borders

  - name: laplacian_pyramid
    op: laplacian_pyramid
    dataset: images
    matrix:
      edge: borders
      levels: [1, 2, 4]

  - name: gaussian_pyramid
    op: gaussian_pyramid
    dataset: images
    levels: 2
    matrix:
      edge: borders

  - name: deep_gaussian_pyramid
    op: gaussian_pyramid
    shape: [45, 51]
    levels: 4
    matrix:
      edge: borders

  - name: laplacian_reconstruct
    op: laplacian_reconstruct
    dtype: s16
    dataset: images
    matrix:
      levels: [1, 4]

  - name: reconstruction_saturates
    op: laplacian_reconstruct
    dtype: s16
    shape: [13, 27]
    levels: 3
    fill: {input: {uniform: [-32768, -32500]}, level_1: {uniform: [0, 32767]}, lowres: {constant: 30000}}

  - name: filters
    shape: [13, 27]
    matrix:
      op: [box, median, sobel, erode, dilate]
      edge: borders

  - name: bright_border  # which a dilation shows
    op: dilate
    shape: [13, 27]
    border: constant
    border_value: 240

  - name: larger_windows
    shape: [21, 35]
    matrix:
      op: [box, median, sobel, erode, dilate]
      kernel: [5, 7]

  - name: full_hd
    tier: nightly
    shape: [1080, 1920]
    dataset:
      - {op: gaussian5x5}
      - {op: laplacian_pyramid, levels: 4}
      - {op: gaussian_pyramid, levels: 4}
      - {op: box}
      - {op: median}
      - {op: sobel}
      - {op: erode}
      - {op: dilate}
    matrix:
      edge: borders

  - name: full_hd_reconstruction
    tier: nightly
    op: laplacian_reconstruct
    dtype: s16
    shape: [1080, 1920]
    levels: 4
