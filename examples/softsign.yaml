# Needs its operator: qvalidate run examples/softsign.yaml --plugin examples/softsign.py
tests:
  - name: softsign
    op: softsign
    shape: [5, 35]
    matrix:
      knee: [1, 0.25]
      dtype: [qasymm8, qasymm8_signed, f16, f32]
