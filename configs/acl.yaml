# Arm Compute Library 20.08 under qemu. Build it with: make -C examples/acl
# qvalidate run --config configs/acl.yaml
suites: [../suites]
targets:
  acl: {exec: qemu-aarch64 -cpu cortex-a72 ../examples/acl/build/runner, jobs: 8}
known_failures: acl-known-failures.yaml
