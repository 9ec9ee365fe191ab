# Fuzzing. Included by tests.mak. Only the parsers and what they feed are instrumented.

.PHONY: check-fuzz fuzz

FUZZ_FLAGS := -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow -fno-sanitize-recover=all
FUZZED := $(patsubst %.c,build/fuzz/%.o,$(call sources,tests/fuzz/*.c libavfilter/sei.c src/base/arena.c src/io/*.c \
    src/quality/ledger.c src/quality/verdict.c src/quality/report*.c src/depth/lidar/lidar.c src/depth/lidar/lidar_files.c \
    src/depth/multiview/multiview.c src/depth/multiview/multiview_plan.c \
    src/cli/merge.c src/cli/comparison_*.c src/cli/report_*.c))

build/fuzz/%.o: $(SRC)/%.c build/compiler | build/ffmpeg/.built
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
