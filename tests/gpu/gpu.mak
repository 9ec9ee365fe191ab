# SPDX-License-Identifier: LGPL-2.1-or-later
# The tests on GPUs. Included by tests.mak.

.PHONY: check-gpu check-stand-in gpu-check $(GPUS:%=check-%)

GPU_TESTS := $(call objects,tests/gpu/*.c)
$(GPU_TESTS): private INCLUDES += $(CMOCKA_CFLAGS) -Wno-unused-parameter

build/tests/gpu: $(GPU_TESTS) build/obj/tests/unit/helpers.o $(SUPPORT) build/lib/libfovea.a
	$(call STEP,LINK)
	$(Q)$(LINK) $^ $(CORE_LIBS) $(CMOCKA_LIBS)

# Each takes its first device, or says why there is none.
$(GPUS:%=check-%): check-%: build/tests/gpu
	$(call RUN_SUITE,$(EMULATOR) $< $*,--test=)

ifneq ($(CMOCKA_LIBS),)
check-gpu: $(GPUS:%=check-%) $(if $(filter cuda,$(GPUS)),check-stand-in)
endif

# ---- The stand-in CUDA driver. Its threads switch stacks, which sanitizers cannot follow. ----

STAND_IN := build/tests/stand-in/libcuda.so.1
STAND_IN_CC = $(CC) -std=gnu11 -O2 -g -fPIC -ffp-contract=off -fno-strict-aliasing -fno-semantic-interposition \
    -D_GNU_SOURCE -Wall $(filter -Werror,$(CONFIGURED_FLAGS)) -I$(SRC)/tests/gpu/stand_in

build/kernels/%.o: $(KERNEL_SOURCE)
	$(call STEP,CC)
	$(Q)$(CCACHE) $(STAND_IN_CC) $(KERNEL_FLAGS) -c -x c $< -o $@

# FFmpeg wants every function that its loader names. Those that are not written answer "not supported".
build/tests/stand-in/others.c: build/compiler
	$(call STEP,GEN)
	$(Q)$(CC) $(CPPFLAGS) -isystem build/headers $$($(PKG_CONFIG) --silence-errors --cflags ffnvcodec) -E -x c /dev/null \
	    $(if $(filter-out no,$(FFMPEG)),-include ffnvcodec/dynlink_loader.h) | grep -o '"cu[A-Z][A-Za-z0-9_]*"' | sort -u | \
	    sed 's/"\(.*\)"/__attribute__((weak)) int \1(void) { return 801; }/' >$@

$(STAND_IN): $(wildcard $(SRC)/tests/gpu/stand_in/*) build/tests/stand-in/others.c $(KERNELS:%=build/kernels/%.o)
	$(call STEP,LINK)
	$(Q)$(STAND_IN_CC) -I$(SRC) -I$(SRC)/src -shared -Wl,-soname,$(@F) $(filter %.c %.o,$^) -o $@ -lm -pthread

ifeq ($(ARCH),x86_64)
check-stand-in: build/tests/gpu $(STAND_IN)
	$(call RUN_SUITE,LD_LIBRARY_PATH=$(dir $(STAND_IN)) $< cuda,--test=)
check-programs: $(if $(filter cuda,$(GPUS)),$(STAND_IN))
else
check-stand-in:
	@echo "Skipped the tests on the stand-in CUDA driver, which is for x86-64."
endif

# ---- A folder for a machine with a real GPU ----

gpu-check: all build/tests/gpu
	$(SRC)/tests/gpu/pack.sh build/gpu-check $(GPUS)
