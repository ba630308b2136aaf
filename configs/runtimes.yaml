# Every runtime that runs on a CPU. Pick some with --target.
# qvalidate run --config configs/runtimes.yaml
suites: [../suites]
targets:
  litert-reference: litert:reference
  litert-optimized: litert:optimized
  litert-xnnpack: litert:xnnpack
  onnxruntime: onnxruntime
  torch-x86: torch:x86
  torch-fbgemm: torch:fbgemm
  torch-onednn: torch:onednn
  torch-qnnpack: torch:qnnpack
  opencv: opencv
known_failures: runtimes-known-failures.yaml
