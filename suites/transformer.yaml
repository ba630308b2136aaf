include: [datasets.yaml]

tests:
  - name: attention
    op: attention
    dataset:
      - {shape: {input: [2, 6, 9, 16], key: [2, 2, 21, 16]}, causal: true, align: bottom_right}  # grouped heads, a cache
      - {shape: {input: [4, 7, 8], key: [2, 19, 8]}, causal: true}
      - {shape: [2, 70, 8], causal: true, window: 17}
      - {shape: {input: [2, 33, 8], key: [2, 37, 8]}, window: 5, align: bottom_right}
      - {shape: [2, 2, 19, 8], softcap: 2.5, causal: true}
      - {shape: {input: [2, 3, 9, 8], key: [2, 3, 35, 8], mask: [2, 1, 1, 35]}, mask: bool}  # padded sequences
      - {shape: [2, 17, 8], mask: bool, causal: true, empty_rows: zero}
      - {shape: {input: [2, 4, 11, 8], key: [2, 2, 13, 8], mask: [4, 11, 13]}, mask: additive, softcap: 3}
    matrix:
      types: float_types

  - name: rotary
    op: rotary_embedding
    dataset:
      - {shape: [2, 3, 9, 16]}
      - {shape: [3, 5, 34], rotary_dim: 18, positions: true, base: 500000}
      - {shape: {input: [2, 3, 7, 36], positions: [2, 1, 7]}, positions: true, tables: true}
      - {shape: [2, 11, 21], rotary_dim: 12, tables: true}
    matrix:
      pairing: [halves, interleaved]
      types: float_types

  - name: gated
    op: gated_activation
    shape: [5, 70]
    dataset:
      - {function: swish}
      - {function: swish, gate: first_half}
      - {function: swish, a: 1.702, gate: even}
      - {function: gelu, gate: first_half}
      - {function: gelu_tanh}
      - {function: logistic, gate: second_half}
    matrix:
      dtype: [qasymm8_signed, f32, f16, bf16]

  - name: experts
    op: grouped_matmul
    tolerance:
      - when: {target: ggml}
        dynamic: {dtype: qsymm8, block: 32, scale_dtype: f16}
    dataset:
      - {shape: [37, 64], experts: 5, units: 24}
      - {shape: {input: [5, 1, 96], indices: [5, 3]}, experts: 8, units: 19, routing: indices}  # up
      - {shape: [5, 2, 32], experts: 3, units: 33, routing: indices}  # down
    matrix:
      dtype:
        - f32
        - f16
        - bf16
        - {input: f32, weights: q4_0}
        - {input: bf16, weights: mxfp4}
        - {input: f8_e4m3, output: bf16}
        - {input: qasymm8_signed, weights: qsymm8_per_channel}

  - name: experts_edges
    op: grouped_matmul
    experts: 3
    units: 19
    dataset:
      - {shape: [9, 37], dtype: f32}
      - {shape: [9, 64], dtype: {input: f32, weights: q8_0}, dynamic: {dtype: q8_0}}

  - name: activations
    op: activation
    shape: [3, 5, 35]
    dataset:
      - {function: gelu_tanh}
      - {function: hard_sigmoid}
      - {function: hard_sigmoid, a: 0.2, b: 0.4}
    matrix:
      types: common_types

  - name: functions
    shape: [5, 67]
    matrix:
      op: [erf, sin, cos]
      dtype: [qasymm8_signed, f32, f16, bf16]

  - name: top_k
    op: top_k
    dataset:
      - {shape: [13, 67], k: 5}
      - {shape: [9, 8], k: 2, sorted: false}  # a router
      - {shape: [2, 19, 7], k: 19, axis: 1, largest: false}
      - {shape: [4, 300], k: 33}
    matrix:
      dtype: [qasymm8_signed, s32, f32, f16, bf16]

  - name: cumsum
    op: cumsum
    tolerance: &scans  # on the GPU, PyTorch sums in the tensor's own type
      - {when: {target: "torch:cuda", op: cumsum, dtype: f16}, accumulator: f16}
      - {when: {target: "torch:cuda", op: cumsum, dtype: bf16}, accumulator: bf16}
    dataset:
      - {shape: [3, 67]}
      - {shape: [2, 1030], reverse: true}
      - {shape: [2, 17, 5], axis: 1, exclusive: true}
      - {shape: [19, 3], axis: 0, exclusive: true, reverse: true}
    matrix:
      dtype: [qasymm8_signed, s32, f32, f16, bf16]

  - name: group_norm
    op: group_norm
    dataset:
      - {shape: [2, 5, 7, 12], groups: 3}
      - {shape: [3, 9, 34], groups: 2, epsilon: 0.001}
      - {shape: [4, 66], groups: 2}
    matrix:
      dtype: [qasymm8, f32, f16, bf16]

  - name: layers
    tier: nightly
    tolerance: *scans
    dataset:
      - {op: attention, shape: {input: [1, 8, 300, 128], key: [1, 2, 1100, 128]}, causal: true, align: bottom_right, window: 512}
      - {op: rotary_embedding, shape: [1, 8, 1024, 128], positions: true}
      - {op: gated_activation, shape: [64, 28672], function: swish, gate: first_half}
      - {op: grouped_matmul, shape: [256, 2048], experts: 8, units: 768}
      - {op: top_k, shape: [4, 128256], k: 50}  # sampling from a vocabulary
      - {op: cumsum, shape: [4, 128256]}
      - {op: group_norm, shape: [1, 64, 64, 320], groups: 32}
    matrix:
      dtype: [f32, bf16]
