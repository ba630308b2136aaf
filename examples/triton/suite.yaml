# Sizes on, below and past the tiles of kernels.py.
name: triton
defaults:
  matrix: {dtype: [f32, f16, bf16]}
tests:
  - name: softmax
    op: softmax
    dataset: [{shape: [8, 64]}, {shape: [5, 1000], beta: 0.5}, {shape: [2, 3, 4097]}]
  - name: matmul
    op: matmul
    dataset:
      - {shape: {input: [64, 64], other: [64, 64]}}
      - {shape: {input: [33, 200], other: [200, 129]}}
      - {shape: {input: [130, 4100], other: [4100, 70]}}
