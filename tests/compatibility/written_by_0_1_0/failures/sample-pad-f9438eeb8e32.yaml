# sample/pad
# failed on builtin, seed 0: 15 of 36 elements are wrong
# Replay it with --target recorded, or try a fix with your own target.
tests:
  - name: pad
    op: pad
    shape: [3, 7]
    dtype: qasymm8
    paddings: [[1, 0], [0, 2]]
    quantization:
      input: {scale: 0.010765536, offset: 99}
      output: {scale: 0.010765536, offset: 99}
    tolerance: auto
    data: sample-pad-f9438eeb8e32.npz
