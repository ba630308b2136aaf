# qvalidate run --config configs/nightly.yaml --seed "$(date +%F)"
suites: [../suites]
tier: nightly
seeds: 3
targets:
  model: builtin  # replace with your own kernels
known_failures: known-failures.yaml
json: ../reports/nightly.json
junit: ../reports/junit.xml
html: ../reports/index.html
markdown: ../reports/summary.md
save_failures: ../reports/failures
