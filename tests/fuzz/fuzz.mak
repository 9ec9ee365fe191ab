# SPDX-License-Identifier: LGPL-2.1-or-later
# Fuzzing. Included by tests.mak. Only the parsers and what they feed are instrumented.

.PHONY: check-fuzz fuzz

FUZZ_FLAGS := -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow -fno-sanitize-recover=all
FUZZED := $(patsubst %.c,build/fuzz/%.o,$(call sources,tests/fuzz/*.c libavfilter/common/sei.c \
    $(addprefix src/base/,arena.c file.c text.c) $(addprefix src/results/,gate.c ledger.c verdict.c report*.c) \
    src/metrics/vmaf/model_*.c src/depth/common/*.c src/depth/rig/*.c src/depth/stereo/rig_file.c \
    $(addprefix src/depth/lidar/,cloud*.c lidar.c lidar_calibration.c lidar_files.c) \
    $(addprefix src/depth/multiview/,colmap_records.c scene*.c multiview.c multiview_plan.c) \
    $(addprefix src/cli/compare/,merge.c segment_diagnostics.c encode.c results.c json_log.c table.c) \
    $(addprefix src/cli/report/,*chart*.c scene*.c) \
    src/quality/rows.c))

build/fuzz/%.o: $(SRC)/%.c $(CLI_HEADERS) build/compiler | build/ffmpeg/.built
	$(call STEP,CC)
	$(Q)$(CLANG) -std=c11 -O1 -g -D_GNU_SOURCE $(FUZZ_FLAGS) $(INCLUDES) -isystem build/ffmpeg -MMD -MP -c $< -o $@

-include $(FUZZED:.o=.d)

build/tests/fuzz: $(FUZZED) $(filter-out %/main.o $(FUZZED:build/fuzz/%=build/obj/%),$(CLI)) build/ffmpeg/.built
	$(call STEP,LINK)
	$(Q)$(call LINK_WITH_FFMPEG,$(CLANG) $(subst -no-link,,$(FUZZ_FLAGS)))

# A short pass that is the same each time.
check-fuzz: build/tests/fuzz build/tests/render
	FOVEA_BUILD=. PYTHONPATH=$(SRC)/tests/programs python3 -B $(SRC)/tests/fuzz/run.py build -runs=5000 -seed=1

fuzz: build/tests/fuzz build/tests/render
	FOVEA_BUILD=. PYTHONPATH=$(SRC)/tests/programs python3 -B $(SRC)/tests/fuzz/run.py build --keep -max_total_time=$(or $(SECONDS),600) $(TARGETS)
