# The three paths with dense layers that round as LiteRT's do; see dense_like_litert.c.
# qvalidate run --config examples/cmsis-nn/litert.yaml
suites: [suite.yaml, pinned.yaml]
targets:
  host: {exec: build/host/runner-litert}
  dsp: {exec: sh ../cortex-m/qemu.sh dsp build/dsp/runner-litert}
  helium: {exec: sh ../cortex-m/qemu.sh helium build/helium/runner-litert}
rounding: tflite
known_failures: known-failures.yaml
