# Builds the adapter against your checkout: make -j CMSIS_NN=/path/to/CMSIS-NN [host dsp helium]
BUILD ?= build
CFLAGS ?= -O2
CC_host = $(CC)
include ../cortex-m/cores.mk

CORES := host dsp helium
LIBRARY := $(filter-out %_f16.c %_f32.c %_flt.c,$(wildcard $(CMSIS_NN)/Source/*/*.c))
ADAPTER := $(filter-out dense_like_litert.c,$(wildcard *.c))
# The objects whose place dense_like_litert.c takes.
DENSE := %/arm_fully_connected_s8.o %/arm_nn_vec_mat_mult_t_per_ch_s8.o %/arm_nn_vec_mat_mult_t_s4.o
FLAGS = $(CFLAGS) -ffunction-sections -fdata-sections -isystem $(CMSIS_NN)/Include

ifeq ($(LIBRARY),)
$(error set CMSIS_NN to the absolute path of a checkout of CMSIS-NN)
endif

.PHONY: all $(CORES)
all: $(CORES)

define core
$(1): $(BUILD)/$(1)/runner $(BUILD)/$(1)/runner-litert
OBJECTS_$(1) := $(LIBRARY:$(CMSIS_NN)/Source/%.c=$(BUILD)/$(1)/%.o)

$(BUILD)/$(1)/runner: $$(OBJECTS_$(1))
$(BUILD)/$(1)/runner-litert: $$(filter-out $(DENSE),$$(OBJECTS_$(1))) $(BUILD)/$(1)/dense.o
$(BUILD)/$(1)/runner $(BUILD)/$(1)/runner-litert: $(ADAPTER) adapter.h ../c/qvalidate.h
	@$(CC_$(1)) $(FLAGS) -Wall -Wextra -I../c -o $$@ $$(filter %.c %.o,$$^) $(LINK_$(1)) -lm

$(BUILD)/$(1)/dense.o: dense_like_litert.c $$(OBJECTS_$(1))
	@$(CC_$(1)) $(FLAGS) -isystem $(CMSIS_NN)/Source -c -o $$@ $$<

$(BUILD)/$(1)/%.o: $(CMSIS_NN)/Source/%.c $(wildcard $(CMSIS_NN)/Include/*.h $(CMSIS_NN)/Include/*/*.h)
	@mkdir -p $$(@D)
	@$(CC_$(1)) $(FLAGS) -c -o $$@ $$<
endef
$(foreach name,$(CORES),$(eval $(call core,$(name))))
