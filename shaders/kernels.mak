# SPDX-License-Identifier: LGPL-2.1-or-later
# Compiles each row of table.h for each API. Included by the Makefile.

KERNEL_ROWS := $(shell sed -n 's/^ *ROW(\(.*\), \(.*\), \(.*\), \(.*\)).*/\1.\2.\3.\4/p' $(SRC)/shaders/common/table.h)
KERNELS := $(basename $(basename $(KERNEL_ROWS)))

# The stem is NAME.VARIANT.
kernel_row = $(subst ., ,$(filter $*.%,$(KERNEL_ROWS)))
KERNEL_FLAGS = -I$(SRC) -I$(SRC)/src -MMD -MP -MT $@ -MF $@.d -DKERNEL=$(subst .,_,$*) \
    $(join -DVARIANT= -DTHREADS= -DBUFFERS=,$(wordlist 2,4,$(kernel_row)))
PREPROCESS = $(CC) -E -P -undef -nostdinc -x c $(KERNEL_FLAGS) $<

.SECONDEXPANSION:
KERNEL_SOURCE = $$(wildcard $(SRC)/shaders/*/$$(basename $$*).kernel) $(SRC)/shaders/common/table.h build/compiler

build/kernels/%.ptx: $(KERNEL_SOURCE)
	$(call STEP,PTX)
	$(Q)$(CLANG) $(FLAGS_ptx) -O3 -ffp-contract=off -Wall $(filter -Werror,$(CONFIGURED_FLAGS)) \
	    -I$(SRC)/shaders/common/clang $(KERNEL_FLAGS) -S $< -o $@

# Machine code spares the driver from compiling the PTX. Without ptxas, the file is empty.
NO_SPILLS := --warn-on-spills --warning-as-error
build/kernels/%.fatbin: build/kernels/%.ptx
	$(call STEP,FATBIN)
ifeq ($(CUDA_ARCHS),)
	$(Q): >$@
else
	$(Q)$(foreach arch,$(CUDA_ARCHS),$(PTXAS) -arch=sm_$(arch) $< -o $@.$(arch) \
	    $(if $(and $(filter -Werror,$(CONFIGURED_FLAGS)),$(filter 75 90,$(arch))),$(NO_SPILLS)) &&) \
	    $(FATBINARY) --64 --compress-all --create=$@ \
	    $(foreach arch,$(CUDA_ARCHS),--image3=kind=elf,sm=$(arch),file=$@.$(arch)) && rm $(CUDA_ARCHS:%=$@.%)
endif

build/kernels/%.spv: $(KERNEL_SOURCE) $(SRC)/shaders/common/prologue.glsl
	$(call STEP,SPIRV)
	$(Q)$(PREPROCESS) -DFOR_vulkan -o $@.text && cat $(SRC)/shaders/common/prologue.glsl $@.text >$@.comp
	$(Q)$(GLSLANG) --quiet --target-env vulkan1.2 $@.comp -o $@ && rm $@.text

# OpenCL's drivers compile from text.
build/kernels/%.cl: $(KERNEL_SOURCE)
	$(call STEP,CL)
	$(Q)$(PREPROCESS) -DFOR_opencl -o $@

KERNEL_SUFFIXES := $(subst cuda,ptx fatbin,$(subst vulkan,spv,$(subst opencl,cl,$(GPUS))))
build/obj/src/gpu/kernels.o: $(foreach suffix,$(KERNEL_SUFFIXES),$(KERNELS:%=build/kernels/%.$(suffix)))
