# Kernels on two emulated cores. Build them with: make -C examples/cortex-m
# qvalidate run --config examples/cortex-m/config.yaml
suites: [../../suites/dense.yaml]
targets:
  dsp: {exec: sh qemu.sh dsp build/dsp}
  helium: {exec: sh qemu.sh helium build/helium}
