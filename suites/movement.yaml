datasets:
  along_axes:
    - {op: slice, shape: [5, 37], begin: [1, 2], end: [4, -2]}
    - {op: slice, shape: [2, 9, 8, 5], begin: [0, -2, 1, 0], end: [2, 0, 8, 5], strides: [1, -2, 3, 1]}
    - {op: slice, shape: [3, 35], strides: [-1, 2]}
    - {op: transpose, shape: [19, 35]}
    - {op: transpose, shape: [2, 3, 5, 7], perm: [0, 3, 1, 2]}
    - {op: reshape, shape: [2, 3, 5, 7], new_shape: [6, -1]}
    - {op: tile, shape: [2, 3, 7], multiples: [2, 1, 3]}
    - {op: reverse, shape: [3, 35]}
    - {op: reverse, shape: [2, 3, 5, 7], axes: [1, 2]}
    - {op: channel_shuffle, shape: [2, 3, 5, 18], groups: 3}
    - {op: gather, shape: {input: [11, 19], indices: [2, 5]}}
    - {op: gather, shape: {input: [2, 3, 5, 7], indices: [19]}, axis: -1}
    - {op: split, shape: [2, 3, 57], count: 3}
    - {op: split, shape: [2, 9, 4, 5], axis: 1, sizes: [2, 6, 1]}
    - {op: concat, shape: {input: [2, 3, 5, 17], input_1: [2, 3, 5, 4], input_2: [2, 3, 5, 14]}}
    - {op: concat, shape: {input: [2, 3, 19], input_1: [2, 4, 19]}, axis: 1}

  blocks:
    - {op: space_to_depth, shape: [2, 6, 4, 5], block: 2}
    - {op: space_to_depth, shape: [1, 6, 9, 2], block: 3, mode: crd}
    - {op: space_to_depth, shape: [1, 4, 9, 3], block: [2, 3]}
    - {op: depth_to_space, shape: [2, 3, 4, 20], block: 2}
    - {op: depth_to_space, shape: [1, 2, 3, 18], block: 3, mode: crd}
    - {op: depth_to_space, shape: [1, 2, 3, 18], block: [2, 3]}
    - {op: space_to_batch, shape: [2, 4, 6, 3], block: 2}
    - {op: space_to_batch, shape: [2, 5, 6, 3], block: [2, 3], padding: [1, 2, 3, 0]}
    - {op: batch_to_space, shape: [8, 2, 3, 3], block: 2}
    - {op: batch_to_space, shape: [12, 4, 3, 3], block: [2, 3], crops: [1, 2, 3, 0]}

tests:
  - name: types
    dataset: [along_axes, blocks]
    matrix:
      dtype: [qasymm8, qasymm8_signed, s32, f16, f32]

  - name: channels_first
    dataset: [along_axes, blocks]
    dtype: f32
    layout: nchw

  - name: concat_one_scale  # a plain copy
    op: concat
    shape: [3, 19]
    count: 3
    quantization: {scale: 0.03, offset: 11}
    matrix:
      dtype: [qasymm8, qasymm8_signed]

  - name: concat_many  # input_10 comes before input_2 in the alphabet
    op: concat
    shape: [2, 3]
    count: 12
    dtype: f32

  - name: concat_requantized
    op: concat
    shape: [3, 35]
    quantization: {output: {scale: 0.005, offset: 21}}
    matrix:
      dtype: [qasymm8, qasymm8_signed]

  - name: requantized
    shape: [5, 35]
    dtype: qasymm8_signed
    quantization: {input: {scale: 0.011, offset: -25}, output: {scale: 0.0086, offset: 9}}
    dataset:
      - {op: tile, multiples: [2, 1]}
      - {op: top_k, k: 19}

  - name: layers
    tier: nightly
    dataset:
      - {op: concat, shape: [1, 56, 56, 64], count: 4}
      - {op: split, shape: [8, 197, 2304], count: 3}
      - {op: slice, shape: [1, 320, 320, 12], begin: [0, 1, 1, 0], strides: [1, 2, 2, 1]}
      - {op: transpose, shape: [8, 197, 12, 64], perm: [0, 2, 1, 3]}
      - {op: reshape, shape: [8, 197, 768], new_shape: [8, 197, 12, 64]}
      - {op: gather, shape: {input: [8000, 256], indices: [8, 128]}}
      - {op: tile, shape: [1, 197, 768], multiples: [8, 1, 1]}
      - {op: reverse, shape: [1, 224, 224, 3], axes: 2}
      - {op: channel_shuffle, shape: [1, 28, 28, 240], groups: 3}
      - {op: space_to_depth, shape: [1, 26, 26, 512], block: 2}
      - {op: depth_to_space, shape: [1, 180, 320, 27], block: 3}
      - {op: space_to_batch, shape: [1, 65, 65, 256], block: 2, padding: [2, 3, 2, 3]}
      - {op: batch_to_space, shape: [4, 33, 33, 256], block: 2, crops: [0, 1, 0, 1]}
    matrix:
      dtype: [qasymm8_signed, f32]
