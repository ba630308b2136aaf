# How to compile and link for each core. Needs gcc-arm-none-eabi and libnewlib-arm-none-eabi.
CORTEX_M := $(dir $(lastword $(MAKEFILE_LIST)))
ARM_CC ?= arm-none-eabi-gcc

CC_dsp = $(ARM_CC) -mcpu=cortex-m7 -mfloat-abi=hard -include $(CORTEX_M)semihosting.h
CC_helium = $(ARM_CC) -mcpu=cortex-m55 -mfloat-abi=hard -include $(CORTEX_M)semihosting.h
LINK_dsp = $(CORTEX_M)startup.c -T $(CORTEX_M)memory.ld --specs=rdimon.specs -nostartfiles \
	-Wl,--gc-sections
LINK_helium = $(LINK_dsp)
