# Products with narrow weights, block scales and small floats, as transformers have them.
# docs/reference/low-bit.md explains the fields.

defaults:
  op: fully_connected
  bias: false
  # What each runtime does to a float input, whether or not a test asks for it.
  tolerance:
    - when: {target: ggml, test: k_quants}
      dynamic: {dtype: qsymm8, block: 256}
    - when: {target: ggml}
      dynamic: {dtype: q8_0}
    - when: {target: "litert:xnnpack", test: {any: [weight_only, long_sums]}}
      dynamic: {dtype: qasymm8_signed, block: row}
      operands: bf16
    - when:
        target: "litert:optimized"
        dtype: {input: f32, weights: qsymm4_per_channel}
      dynamic: {dtype: qsymm8, block: row}
    - when: {target: litert, test: {any: [weight_only, long_sums, by_channel]}}
      dynamic: {dtype: qasymm8_signed, block: row}
    - when: {target: torch, dtype: bf16, test: {any: [weight_only, long_sums, addends]}}
      operands: bf16

datasets:
  # One row takes a kernel of its own, and 33 rows or 80 units leave a partial tile.
  layers:
    - {shape: [1, 256], units: 48}
    - {shape: [33, 512], units: 80}
  ragged:
    - {shape: [3, 75], units: 19}
  long:
    - {shape: [8, 4096], units: 64}

tests:
  - name: weight_only
    dataset: [layers, ragged]
    matrix:
      types:
        - {dtype: {input: f32, weights: qsymm4}, quantization: {block: 32, scale_dtype: f16}}
        - {dtype: {input: f16, weights: qasymm4}, quantization: {block: 64, scale_dtype: f16}}
        - {dtype: {input: bf16, weights: qsymm4}, quantization: {block: 128, scale_dtype: bf16}}
        - {dtype: {input: f32, weights: qasymm2}, quantization: {block: 32}}
        - {dtype: {input: f32, weights: qasymm8}, quantization: {block: 16}}

  - name: by_channel
    dataset: [layers, ragged]
    bias: true
    matrix:
      types:
        - {dtype: {input: f32, weights: qsymm8_per_channel}}
        - {dtype: {input: f32, weights: qsymm4_per_channel}}
        - {dtype: {input: bf16, weights: qsymm8}, quantization: {block: row, scale_dtype: bf16}}

  # Each block adds a float, and has no zero point.
  - name: addends
    dataset: layers
    matrix:
      types:
        - {dtype: {input: f32, weights: qasymm4}, quantization: {block: 32, addend_dtype: f32}}
        - dtype: {input: bf16, weights: qasymm4_signed}
          quantization: {block: 32, scale_dtype: bf16, addend_dtype: bf16}

  - name: dynamic_by_block
    dataset: [layers, ragged]
    quantization: {block: 32}
    dynamic: {dtype: qsymm8, block: 32}
    matrix:
      dtype: [{input: f32, weights: qasymm4}, {input: f32, weights: qasymm8}]

  - name: dynamic_by_row
    dataset: layers
    dynamic: {dtype: qasymm8_signed, block: row}
    matrix:
      dtype: [{input: f32, weights: qsymm4_per_channel}, {input: f32, weights: qsymm2}]

  - name: dynamic_by_tensor
    dataset: [layers, ragged]
    dtype: {input: f32, weights: qsymm8_per_channel}
    dynamic: {dtype: qasymm8, block: tensor}
    exclude: {target: litert}  # it always quantizes by row

  - name: rounded_operands
    dataset: layers
    dtype: {input: f32, weights: qasymm4}
    quantization: {block: 32}
    matrix:
      operands: [tf32, f16, bf16]

  - name: integers
    dataset: [layers, ragged]
    bias: true
    matrix:
      dtype:
        - {input: qasymm8_signed, weights: qsymm4_per_channel}
        - {input: qasymm8, weights: qsymm8_per_channel, output: f32}
        - {input: qsymm8, output: s32}

  - name: schemes
    dataset: layers
    matrix:
      dtype:
        - {input: f32, weights: q4_0}
        - {input: f32, weights: q4_1}
        - {input: f32, weights: q5_0}
        - {input: f32, weights: q5_1}
        - {input: f32, weights: q8_0}
        - {input: f32, weights: mxfp4}
        - {input: f32, weights: nvfp4}
        - {input: f32, weights: nf4}

  - name: k_quants
    dataset: layers
    matrix:
      dtype: [{input: f32, weights: q4_k}, {input: f32, weights: q6_k}]

  - name: microscaling
    dataset: ragged
    matrix:
      dtype: [mxfp8, mxfp6, mxfp4, mxint8, nvfp4]

  - name: fp8
    dataset: layers
    accumulator: f22
    matrix:
      dtype: [f8_e4m3, {input: f8_e5m2, weights: f8_e4m3, output: bf16}]
      quantization: [{block: tensor}, {block: row}]

  - name: fp8_tiles
    shape: [32, 512]
    units: 256
    dtype: f8_e4m3
    accumulator: f22
    quantization: {input: {block: 128}, weights: {block: [128, 128]}}

  - name: fp8_outputs
    dataset: layers
    dtype: {input: f8_e4m3, output: f8_e4m3}
    accumulator: f22
    matrix:
      quantization: [auto, {input: {block: row}, weights: {block: row}, output: {scale: 0.03}}]

  - name: matmul
    op: matmul
    shape: {input: [2, 5, 80], other: [80, 24]}
    quantization: {block: 32}
    matrix:
      types:
        - {dtype: {input: f32, other: qasymm4}}
        - {dtype: {input: f32, other: qsymm8}, dynamic: {dtype: qsymm8, block: 32}}

  - name: convolution
    op: conv2d
    shape: [2, 6, 7, 16]
    filters: 8
    kernel: 3
    padding: same
    bias: true
    matrix:
      types:
        - {dtype: {input: qasymm8_signed, weights: qsymm4_per_channel}}
        - dtype: {input: f32, weights: qsymm8_per_channel}
          dynamic: {dtype: qasymm8_signed, block: row}

  - name: long_sums
    tier: nightly
    dataset: long
    matrix:
      fill: [auto, {input: {uniform: [0, 1]}}, {input: {normal: [0, 3]}}]
      types:
        - {dtype: {input: f32, weights: qsymm4}, quantization: {block: 32, scale_dtype: f16}}
        - {dtype: {input: f16, weights: qasymm4}, quantization: {block: 128, scale_dtype: f16}}
        - {dtype: {input: bf16, weights: qsymm4}, quantization: {block: 64, scale_dtype: bf16}}
        - {dtype: {input: f32, weights: q4_0}}
        - {dtype: {input: f32, weights: q4_1}}
        - {dtype: {input: f32, weights: q8_0}}
        - {dtype: f8_e4m3, accumulator: f22}
