# What CMSIS-NN takes only with several choices at once, so that `qvalidate cover` does not find it.
tests:
  - name: tables
    op: activation
    shape: [256, 256]
    dtype: qsymm16
    fill: exhaustive
    matrix:
      function: [logistic, tanh]
      quantization: [{input: {scale: 1/2048}}, {input: {scale: 1/4096}}, {input: {scale: 1/16384}}]

  - name: relu
    op: activation
    function: relu
    quantization: {scale: 0.01}
    matrix:
      shape: [[3], [67]]
      dtype: [qsymm8, qsymm16]

  - name: svdf_int8_state
    op: svdf
    dtype: {input: qasymm8_signed, state: qsymm8, state_output: qsymm8, time_weights: qsymm8}
    dataset:
      - {shape: [1, 19], units: 9, memory: 8}
      - {shape: [3, 40], units: 17, rank: 2, memory: 5, activation: relu}
      - {shape: [2, 7], units: 4, rank: 3, memory: 19, bias: false}

  - name: extremes
    dtype: qasymm8_signed
    quantization: {scale: 0.05, offset: 3}
    matrix:
      op: [minimum, maximum]
      shape:
        - {input: [2, 4, 5, 19], other: [2, 1, 1, 19]}
        - {input: [2, 4, 5, 19], other: [1, 4, 1, 19]}
        - {input: [2, 4, 5, 19], other: [1, 1, 5, 1]}
        - {input: [2, 4, 5, 19], other: [2, 1, 1, 1]}

  - name: extremes_by_row
    dtype: qasymm8_signed
    quantization: {scale: 0.05, offset: 3}
    matrix:
      op: [minimum, maximum]
      shape: [{input: [2, 4, 5, 19], other: [1, 4, 1, 1]}, {input: [2, 4, 1, 1], other: [2, 4, 5, 19]}]
