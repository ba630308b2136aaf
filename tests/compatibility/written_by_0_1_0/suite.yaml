name: sample
tests:
  - {name: pad, op: pad, shape: [3, 7], paddings: [[1, 0], [0, 2]], dtype: qasymm8}
  - {name: dense, op: fully_connected, shape: [3, 9], units: 7, dtype: qasymm8}
  - name: conv
    op: conv2d
    shape: [1, 4, 4, 2]
    kernel: 3
    filters: 3
    padding: 1
    layout: nchw
    dtype: {input: qasymm8_signed, weights: qsymm8_per_channel}
  - {name: add, op: add, shape: [4, 5], dtype: bf16, fill: {other: {constant: 0.25}}}
