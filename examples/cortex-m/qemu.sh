#!/bin/sh
# Runs a program on an emulated core, with this script's standard streams as its own.
case $1 in
    dsp) machine=mps2-an500 ;;
    helium) machine=mps3-an547 ;;
    *) echo "usage: $0 dsp|helium PROGRAM" >&2; exit 2 ;;
esac
exec qemu-system-arm -machine $machine -display none -serial none -monitor none -nic none \
    -semihosting-config enable=on,target=native -kernel "$2"
