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
