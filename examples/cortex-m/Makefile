# Builds your kernels for a Cortex-M7 and a Cortex-M55: make SOURCES="mine.c more.c"
SOURCES ?= ../c/kernels.c
CFLAGS ?= -O2 -Wall -Wextra
BUILD ?= build
include cores.mk

all: $(BUILD)/dsp $(BUILD)/helium

$(BUILD)/%: $(SOURCES) ../c/qvalidate.h semihosting.h startup.c memory.ld
	mkdir -p $(BUILD)
	$(CC_$*) $(CFLAGS) -I../c -o $@ $(SOURCES) $(LINK_$*)
