tests:
  - name: to_small_floats
    shape: [5, 67]
    op: cast
    matrix:
      saturate: [true, false]
      dtype:
        - {input: f32, output: f8_e4m3}
        - {input: f32, output: f8_e5m2}
        - {input: f32, output: f8_e4m3fnuz}
        - {input: f32, output: f8_e5m2fnuz}
        - {input: f32, output: f6_e2m3}
        - {input: f32, output: f6_e3m2}
        - {input: f32, output: f4_e2m1}
        - {input: bf16, output: f8_e4m3}
        - {input: bf16, output: f8_e5m2}

  - name: from_small_floats
    op: cast
    shape: [7, 37]
    fill: exhaustive
    matrix:
      dtype: [f8_e4m3, f8_e5m2, f8_e4m3fnuz, f8_e5m2fnuz, f6_e2m3, f6_e3m2, f4_e2m1]

  - name: quantize
    op: quantize
    shape: [3, 256]
    matrix:
      dtype:
        - {input: f32, output: qsymm4}
        - {input: f32, output: qasymm4}
        - {input: f32, output: qasymm4_signed}
        - {input: f32, output: qsymm2}
        - {input: f32, output: qasymm2}
        - {input: f32, output: qsymm4_per_channel}
        - {input: f32, output: mxfp8}
        - {input: f32, output: mxfp6}
        - {input: f32, output: mxfp4}
        - {input: f32, output: mxint8}
        - {input: f32, output: nvfp4}
        - {input: f32, output: nf4}
        - {input: f32, output: q4_0}
        - {input: f32, output: q4_1}
        - {input: f32, output: q5_0}
        - {input: f32, output: q5_1}
        - {input: f32, output: q8_0}
        - {input: f32, output: q4_k}
        - {input: f32, output: q6_k}

  - name: quantize_blocks
    op: quantize
    shape: [5, 75]
    dataset:
      - {quantization: {output: {block: 32}}}  # the last block is partial
      - {quantization: {output: {block: [2, 1]}}}
      - {quantization: {output: {block: tensor}}}
    matrix:
      dtype:
        - {input: f32, output: qsymm4}
        - {input: f32, output: qasymm4}
        - {input: f32, output: qasymm8_signed}
        - {input: f32, output: f8_e4m3}
        - {input: f16, output: qasymm4}
        - {input: bf16, output: f8_e4m3}

  - name: dequantize
    op: dequantize
    shape: [3, 256]
    matrix:
      dtype: [qsymm4, qasymm4, qasymm4_signed, qsymm2, qasymm2, qsymm4_per_channel,
              mxfp8, mxfp6, mxfp4, mxint8, nvfp4, nf4, q4_0, q4_1, q5_0, q5_1, q8_0, q4_k, q6_k]

  - name: dequantize_blocks
    op: dequantize
    shape: [5, 75]
    dataset:
      - {quantization: {input: {block: 32, scale_dtype: f16}}}
      - {quantization: {input: {block: [2, 1]}}}
      - {quantization: {input: {block: [4, 16]}}}
    matrix:
      dtype: [qsymm4, {input: qasymm4, output: f16}, qasymm8, {input: f8_e4m3, output: bf16}]

  - name: dynamic
    op: dynamic_quantize
    shape: [17, 75]
    matrix:
      to: [qsymm8, qasymm8, qasymm8_signed, qsymm4, f8_e4m3]
      block: [32, row, tensor]
      dtype: [f32, bf16]

  - name: dynamic_schemes
    op: dynamic_quantize
    shape: [5, 512]
    dtype: f32
    matrix:
      to: [mxfp8, mxfp6, mxfp4, mxint8, nvfp4, nf4, q4_0, q4_1, q5_0, q5_1, q8_0, q4_k, q6_k]

  - name: layers
    tier: nightly
    op: dynamic_quantize
    shape: [256, 4096]
    dtype: bf16
    dataset:
      - {to: qsymm8}
      - {to: f8_e4m3, block: 128}
      - {to: f8_e4m3, block: [128, 128]}
      - {to: mxfp4}
