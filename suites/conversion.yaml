include: [datasets.yaml]

tests:
  - name: quantize
    op: quantize
    dataset: widths
    matrix:
      dtype:
        - {input: f32, output: qasymm8}
        - {input: f32, output: qasymm8_signed}
        - {input: f32, output: qsymm8_per_channel}
        - {input: f32, output: qasymm16}
        - {input: f16, output: qasymm8}

  - name: dequantize
    op: dequantize
    dataset: widths
    matrix:
      dtype:
        - {input: qasymm8, output: f32}
        - {input: qasymm8_signed, output: f32}
        - {input: qsymm8_per_channel, output: f32}
        - {input: qsymm16, output: f32}
        - {input: qasymm8, output: f16}

  - name: requantize
    op: requantize
    matrix:
      shape: [[15], [5, 67]]
      dtype:
        - qasymm8
        - qasymm8_signed
        - {input: qasymm8, output: qasymm8_signed}
        - {input: qasymm8_signed, output: qasymm8}
        - {input: qasymm8_signed, output: qsymm16}
        - {input: qsymm16, output: qasymm8_signed}

  - name: requantize_tiny  # a multiplier of 9.5e-6 moves only the largest codes, by one step
    op: requantize
    shape: [5, 67]
    dtype: {input: qasymm16, output: qasymm8}
    quantization: {input: {scale: 9.5e-6}, output: {scale: 1, offset: 5}}
    rounding: double

  - name: cast
    op: cast
    shape: [5, 35]
    matrix:
      overflow: [saturate, wrap]
      dtype:
        - {input: f32, output: s32}
        - {input: f32, output: u8}
        - {input: f16, output: s8}
        - {input: s32, output: s8}
        - {input: s16, output: u8}
        - {input: s8, output: u16}

  - name: cast_in_range
    op: cast
    shape: [5, 35]
    matrix:
      dtype:
        - {input: u8, output: s32}
        - {input: s8, output: f32}
        - {input: s32, output: f32}
        - {input: f32, output: f16}
        - {input: f32, output: bf16}
        - {input: f16, output: f32}
        - {input: f32, output: bool}
        - {input: s32, output: bool}
        - {input: bool, output: f32}

  - name: cast_nearest
    op: cast
    shape: [5, 35]
    nearest: true
    matrix:
      dtype: [{input: f32, output: s32}, {input: f32, output: u8}]

  - name: layers
    tier: nightly
    shape: [1, 112, 112, 64]
    dataset:
      - {op: requantize, dtype: {input: qasymm8, output: qasymm8_signed}}
      - {op: cast, dtype: {input: u8, output: f32}}
      - {op: cast, dtype: {input: f32, output: f16}}
