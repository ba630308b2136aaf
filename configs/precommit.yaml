# qvalidate run --config configs/precommit.yaml
suites: [../suites]
tier: precommit
targets:
  model: builtin  # replace with your own kernels
known_failures: known-failures.yaml
