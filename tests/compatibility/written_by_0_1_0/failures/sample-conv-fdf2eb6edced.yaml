# sample/conv
# failed on builtin, seed 0: 33 of 48 elements are wrong
# Replay it with --target recorded, or try a fix with your own target.
tests:
  - name: conv
    op: conv2d
    shape: [1, 4, 4, 2]
    dtype: {input: qasymm8_signed, weights: qsymm8_per_channel}
    kernel: [3, 3]
    padding: [1, 1, 1, 1]
    filters: 3
    layout: nchw
    quantization:
      input: {scale: 0.011215725, offset: -27}
      weights: {scale: [0.0081839105, 0.011733028, 0.014376709]}
      output: {scale: 0.048387274, offset: -35}
    tolerance: auto
    data: sample-conv-fdf2eb6edced.npz
