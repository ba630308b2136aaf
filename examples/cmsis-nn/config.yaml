# CMSIS-NN's three paths. Build them with: make -C examples/cmsis-nn CMSIS_NN=/path/to/CMSIS-NN
# qvalidate run --config examples/cmsis-nn/config.yaml
suites: [suite.yaml, pinned.yaml]
targets:
  host: {exec: build/host/runner}
  dsp: {exec: sh ../cortex-m/qemu.sh dsp build/dsp/runner}
  helium: {exec: sh ../cortex-m/qemu.sh helium build/helium/runner}
rounding: tflite_micro
known_failures: known-failures.yaml
