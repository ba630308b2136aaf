# The low-bit suite on every runtime that has such kernels. Pick some with --target.
# qvalidate run --config configs/low-bit.yaml
suites: [../suites/low-bit.yaml]
tier: nightly
targets:
  onnxruntime: onnxruntime
  litert-reference: litert:reference
  litert-optimized: litert:optimized
  litert-xnnpack: litert:xnnpack
  torch: torch
  ggml: ggml:../build/llama  # your build, or: micromamba create --prefix build/llama llama.cpp
known_failures: runtimes-known-failures.yaml
