# SPDX-License-Identifier: LGPL-2.1-or-later
# The tests. Included by the Makefile.

.PHONY: check check-core check-kernels check-programs

SUPPORT := $(call objects,tests/support/*.c src/cli/synthetic/*.c)
$(call objects,tests/*.c tests/*/*.c): private INCLUDES += -I$(SRC)/tests

# ---- T=PATTERN picks tests by name. A T in the environment is not meant for us. ----

PATTERN := $(if $(filter command,$(origin T)),$(T))

# RUN_SUITE takes a command, and the start of its argument for a pattern.
ifeq ($(PATTERN),)
RUN_SUITE = $(1)
else
MATCHED := build/tests/matched
RUN_SUITE = @log=build/tests/$@.log; $(1) $(2)'*$(PATTERN)*' >$$log 2>&1; status=$$?; \
    grep -v '^\[.* 0 test(s)' $$log; \
    if grep -Eq '^(\[ RUN|checkasm: all|Ran [1-9]|Skipped .*[(]test_)' $$log; then touch $(MATCHED); fi; exit $$status

.PHONY: forget-matches
check-core check-kernels check-programs check-stand-in $(GPUS:%=check-%): forget-matches
forget-matches:
	@rm -f $(MATCHED)

check:
	@[ -f $(MATCHED) ] || { echo "No test has '$(PATTERN)' in its name." >&2; false; }
endif

# ---- Unit tests. Allocations pass through tests/unit/memory.c, which counts and fails them. ----

UNIT := $(call objects,tests/unit/*.c)
WRAPPED := malloc calloc reallocarray posix_memalign
$(UNIT): private INCLUDES += $(CMOCKA_CFLAGS) -Wno-unused-parameter

build/tests/unit: $(UNIT) $(SUPPORT) $(COMPAT) build/lib/libfovea.a
	$(call STEP,LINK)
	$(Q)$(LINK) $^ $(CORE_LIBS) $(CMOCKA_LIBS) $(WRAPPED:%=-Wl,--wrap=%)

build/tests/score_raw build/tests/render build/tests/cloud_mean: build/tests/%: build/obj/tests/%.o $(SUPPORT) build/lib/libfovea.a
	$(call STEP,LINK)
	$(Q)$(LINK) $^ $(CORE_LIBS)

ifneq ($(CMOCKA_LIBS),)
check-core: build/tests/unit
	$(call RUN_SUITE,$(EMULATOR) $<)
else
check-core:
	@echo "The unit tests need cmocka: run 'make deps', and then configure again." >&2; false
endif

# ---- Kernel tests. The checkasm library is compiled from FFmpeg 9's tree, where it lives. ----

CHECKASM_DIR := build/ffmpeg/tests/checkasm/ext
CHECKASM := $(call objects,tests/checkasm/*.c)
CHECKASM_ASM_x86_64 := x86/checkasm.asm
CHECKASM_ASM_aarch64 := arm/checkasm_64.S
$(CHECKASM): private INCLUDES += -isystem $(CHECKASM_DIR)/include
$(CHECKASM): build/ffmpeg/.unpacked

build/checkasm/library.a: build/ffmpeg/.unpacked build/compiler
	$(call STEP,CC)
	$(Q)cd $(@D) && rm -f *.o *.a && from=../../$(CHECKASM_DIR) && \
	for file in $$from/src/*.c $$from/src/*/*.c $(CHECKASM_ASM_$(ARCH):%=$$from/src/%); do \
	    object=$$(echo "$${file#$$from/src/}" | tr / -).o; \
	    case $$file in \
	    *.asm) nasm -f elf64 -I$$from/src/ -o $$object $$file ;; \
	    *) $(CCACHE) $(CC) $(CFLAGS) -w -O2 -D_GNU_SOURCE -I$$from/include -I$$from/src -c $$file -o $$object ;; \
	    esac || exit; \
	done && $(AR) rcs $(@F) *.o

build/tests/checkasm: $(CHECKASM) $(SUPPORT) build/checkasm/library.a build/lib/libfovea.a
	$(call STEP,LINK)
	$(Q)$(LINK) $^ $(CORE_LIBS)

ifeq ($(HAVE_CHECKASM),yes)
check-kernels: build/tests/checkasm
	$(call RUN_SUITE,$(EMULATOR) $< $(or $(SEED),1),--test=)
else
check-kernels:
	@echo "Skipped the kernel tests: checkasm comes with FFmpeg 9, and this build has another."
endif

# ---- The filter, the fovea command, installing and the build's scripts ----

ifneq ($(FFMPEG),no)
check: check-programs
check-programs: all build/tests/render build/tests/cloud_mean
	$(call RUN_SUITE,MAKEFLAGS= FOVEA_BUILD=. CC='$(CC)' python3 -B $(SRC)/tests/run_parallel.py $(SRC)/tests/programs,--test=)

include $(SRC)/tests/fuzz/fuzz.mak
endif

include $(SRC)/tests/gpu/gpu.mak

check: check-core check-kernels check-gpu
