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

  - name: full_hd
    tier: nightly
    shape: [1080, 1920]
    dataset:
      - {op: gaussian5x5}
      - {op: laplacian_pyramid, levels: 4}
    matrix:
      edge: borders
