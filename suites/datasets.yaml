# Shapes that several suites share. A file of only datasets adds no cases.
datasets:
  # Either side of each common vector width, where a loop hands over to its scalar tail.
  widths:
    - {shape: [1]}
    - {shape: [15]}
    - {shape: [33]}
    - {shape: [5, 16]}
    - {shape: [3, 65]}
    - {shape: [2, 3, 5, 17]}

  windows:
    - {shape: [1, 9, 11, 3], kernel: 3, padding: 1}
    - {shape: [2, 8, 7, 17], kernel: 1}
    - {shape: [1, 12, 10, 8], kernel: 3, stride: 2, padding: same}
    - {shape: [1, 11, 13, 4], kernel: [2, 3], stride: [1, 3], padding: [0, 1, 2, 0]}
    - {shape: [1, 1, 19, 5], kernel: [1, 5], padding: [0, 2]}
    - {shape: [3, 7, 7, 2], kernel: 5}

  quantized_types:
    - {dtype: qasymm8}
    - {dtype: qasymm8_signed}
    - {dtype: qsymm16}

  float_types:
    - {dtype: f32}
    - {dtype: f16}
    - {dtype: bf16}

  common_types: [quantized_types, float_types]

  # The pairings of input and weights that runtimes offer.
  weight_types:
    - {dtype: qasymm8}
    - {dtype: qasymm8_signed}
    - {dtype: {input: qasymm8_signed, weights: qsymm8_per_channel}}
    - {dtype: {input: qasymm8, weights: qsymm8_per_channel}}
    - {dtype: {input: qsymm16, weights: qsymm8_per_channel}}

  # Fitted multipliers stay between about 1e-4 and 0.06, so these pin the rest. Power-of-two
  # scales also make exact ties, which tell the rounding rules apart.
  multipliers:
    - dtype: qasymm8_signed  # 1/8
      quantization: &pinned
        input: {scale: 1/16, offset: -7}
        weights: {scale: 1/32}
        output: {scale: 1/64, offset: 5}
      fill: &small {input: {uniform: [-14, 0]}, weights: {uniform: [-5, 5]}, bias: {uniform: [-300, 300]}}
    - dtype: qasymm8_signed  # 1
      quantization: {<<: *pinned, output: {scale: 1/512, offset: 5}}
      fill: {<<: *small, bias: {uniform: [-20, 20]}}
    - dtype: qasymm8_signed  # 2.6
      quantization: {<<: *pinned, output: {scale: 0.00075, offset: 5}}
      fill: {<<: *small, bias: {uniform: [-20, 20]}}
    - dtype: qasymm8_signed  # 8e-6
      quantization: {<<: *pinned, output: {scale: 250, offset: 5}}
      fill: {bias: {uniform: [-15000000, 15000000]}}

  large_tensors:
    - {shape: [1, 112, 112, 64]}
    - {shape: [8, 197, 768]}
