# SPDX-License-Identifier: LGPL-2.1-or-later
# Targets: all (the default), check, gpu-check, fuzz, demo, deps, install, uninstall, dist, deb, wheel,
# portable, clean, distclean. V=1 shows the commands, and T=PATTERN picks tests by name. See doc/dev/building.md.

SRC ?= .
.DELETE_ON_ERROR:
.SUFFIXES:
MAKEFLAGS += --no-print-directory

# A -j on the command line takes precedence.
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc 2>/dev/null || echo 1)
endif

GOALS := $(or $(MAKECMDGOALS),all)
FIRST := $(filter deps clean distclean,$(GOALS))
REST := $(filter-out $(FIRST),$(GOALS))

ifneq ($(FIRST),)
# These need no configuration, and must end before a second make starts on the other goals.
.PHONY: $(GOALS) rest

deps:
	@$(SRC)/tools/deps.sh
	@$(SRC)/tools/fetch.sh onnxruntime || echo "Without ONNX Runtime, all but the learned models will work." >&2

# What configure left in build/ stays.
clean:
	rm -rf $(filter-out $(addprefix build/,compiler dygraphs headers models ffmpeg-source ffmpeg-flags ffmpeg-lean-flags),$(wildcard build/*))

distclean:
	rm -rf build config.h config.log config.mak $(if $(filter-out .,$(SRC)),Makefile)

ifneq ($(REST),)
$(REST): rest ; @:
rest: $(FIRST)
	@$(MAKE) $(REST)
endif

else

-include config.mak
config.mak: $(SRC)/configure $(SRC)/tools/pins $(SRC)/tools/ffmpeg-lean.txt $(if $(wildcard build/compiler),,build/compiler)
	$(SRC)/configure $(CONFIGURE_ARGUMENTS)
build/compiler: ;

.DEFAULT_GOAL := all
.PHONY: all deb demo dist install portable uninstall wheel FORCE

ifeq ($(ARCH),)
.PHONY: $(GOALS)
$(GOALS):
	@echo "Nothing was built, since configure failed." >&2; false
else

# ---- Compiling ----

VERSION := $(shell sed -n 's/.*FOVEA_VERSION "\(.*\)"/\1/p' $(SRC)/src/include/fovea/common.h)
SONAME := libfovea.so.0

Q := $(if $(V),,@)
STEP = @mkdir -p $(@D)$(if $(V),,; printf '%-8s%s\n' $(1) $@)

# Fused multiply-adds would change results from one processor to the next.
OWN_CFLAGS := -std=c11 -O3 -g1 -pthread -fPIC -fvisibility=hidden -ffp-contract=off -D_GNU_SOURCE \
    -Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes $(CONFIGURED_FLAGS)
INCLUDES := -I. -I$(SRC) -I$(SRC)/src -I$(SRC)/src/include -isystem build/headers \
    $(JANSSON_CFLAGS) $(YAML_CFLAGS) $(XML_CFLAGS) $(LZF_CFLAGS)
CORE_PACKAGES := jansson yaml-0.1 libxml-2.0
CORE_LIBS := $(JANSSON_LIBS) $(YAML_LIBS) $(XML_LIBS) $(LZF_LIBS) -ldl -lm -pthread
COMPILE = $(CCACHE) $(CC) $(OWN_CFLAGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@
LINK = $(CC) $(CONFIGURED_FLAGS) $(CFLAGS) $(LDFLAGS) -o $@

sources = $(patsubst $(SRC)/%,%,$(wildcard $(addprefix $(SRC)/,$(1))))
objects = $(patsubst %.c,build/obj/%.o,$(call sources,$(1)))

build/obj/%.o: $(SRC)/%.c build/compiler
	$(call STEP,CC)
	$(Q)$(COMPILE)

define isa_rule
build/obj/%.$(1).o: $$(SRC)/%.c build/compiler
	$$(call STEP,CC)
	$$(Q)$$(COMPILE) $$(FLAGS_$(1)) $$(FLAGS_schedule) -DSIMD_$(1)
endef
$(foreach isa,$(ISAS) $(VNNI_ISAS),$(eval $(call isa_rule,$(isa))))

# ccache does not see the files that the assembler takes in. The variable also stops a CC that is ccache.
EMBEDDING := $(patsubst $(SRC)/%.c,build/obj/%.o,$(shell grep -rlF --include='*.c' base/embed.h $(SRC)/src))
$(EMBEDDING): private override CCACHE := CCACHE_DISABLE=1

# VIF is bound by its multiplies, and is slower when reordered.
build/obj/src/metrics/vif/%: FLAGS_schedule :=

-include $(shell find build/obj build/kernels -name '*.d' 2>/dev/null)

# Moves $@.new into place only if that changes the file.
UPDATE = if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

# ---- libfovea ----

include $(SRC)/shaders/kernels.mak

CORE_DIRS := base depth/* gpu image image/* infer metrics metrics/* quality results sync
UNBUILT_DRIVERS := $(patsubst %,build/obj/src/gpu/%%,$(filter-out $(GPUS),cuda vulkan opencl))
CORE_ALL := $(filter-out $(UNBUILT_DRIVERS),$(call objects,$(CORE_DIRS:%=src/%/*.c)))
CORE_SIMD := $(filter %_simd.o,$(CORE_ALL))
# These use VNNI_DSP_FOR_LEVEL().
CORE_VNNI := $(filter %/vif_simd.o %/adm_simd.o %/motion_simd.o %/scaler_simd.o %/resampler_simd.o \
    %/xpsnr_simd.o,$(CORE_SIMD))
CORE_PER_ISA := $(foreach isa,$(ISAS),$(CORE_SIMD:.o=.$(isa).o)) $(foreach isa,$(VNNI_ISAS),$(CORE_VNNI:.o=.$(isa).o))
CORE := $(filter-out $(CORE_SIMD),$(CORE_ALL)) $(CORE_PER_ISA) build/obj/models.o
HEADERS := $(wildcard $(SRC)/src/include/fovea/*.h)

# FFmpeg's configure is long and uses one core, so it starts before the vector code takes them all.
ifneq ($(FFMPEG),no)
all: build/ffmpeg/.configured
$(CORE_PER_ISA): | build/ffmpeg/.unpacked
endif

all: build/lib/libfovea.a build/lib/libfovea.so build/lib/pkgconfig/fovea.pc

build/models.c: $(SRC)/tools/embed-models.sh config.mak
	$(call STEP,GEN)
	$(Q)$< $(MODELS:%=build/models/%.json) >$@

build/obj/models.o: build/models.c build/compiler
	$(call STEP,CC)
	$(Q)$(COMPILE)

build/lib/libfovea.a: $(CORE)
	$(call STEP,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

build/lib/libfovea.so.$(VERSION): $(CORE)
	$(call STEP,LINK)
	$(Q)$(LINK) -shared -Wl,-soname,$(SONAME) $^ $(CORE_LIBS)

build/lib/libfovea.so: build/lib/libfovea.so.$(VERSION)
	$(Q)ln -sf $(<F) $(@D)/$(SONAME) && ln -sf $(SONAME) $@

PC_HEAD = 'Name: fovea' 'Description: Video quality metrics and depth' 'Version: $(VERSION)'
PRINT_PC = printf '%s\n' 'prefix=$(PREFIX)' 'libdir=$(LIBDIR:$(PREFIX)/%=$${prefix}/%)' \
    'includedir=$(INCLUDEDIR:$(PREFIX)/%=$${prefix}/%)' '' $(PC_HEAD) 'Requires.private: $(CORE_PACKAGES)' \
    'Cflags: -I$${includedir}' 'Libs: -L$${libdir} -lfovea' 'Libs.private: $(LZF_LIBS) -ldl -lm -pthread'

build/lib/pkgconfig/fovea.pc: config.mak
	$(call STEP,GEN)
	$(Q)$(PRINT_PC) >$@

# ---- FFmpeg, built inside a private copy of its source ----

build/ffmpeg/.unpacked: build/ffmpeg-source
	$(call STEP,UNPACK)
	$(Q)eval "$(SRC)/tools/fetch.sh ffmpeg $$(cat $<)" && touch $@

ifneq ($(FFMPEG),no)
PROGRAMS := build/bin/ffmpeg build/bin/ffprobe build/bin/fovea build/bin/fovea-dask
FILTER_SOURCES := $(wildcard $(SRC)/libavfilter/Makefile $(SRC)/libavfilter/*/*.[ch])
all: $(PROGRAMS)

# Other patches need fresh source. The stamp is named by their checksum, so that removing one counts too.
PATCHES := $(sort $(wildcard $(SRC)/libavfilter/patches/*.patch $(SRC)/libavfilter/patches/*/*.patch))
PATCHES_STAMP := build/ffmpeg-patches.$(firstword $(shell cat $(PATCHES) </dev/null | cksum))
build/ffmpeg/.unpacked: $(PATCHES_STAMP)
$(PATCHES_STAMP):
	$(Q)rm -f build/ffmpeg-patches.* && touch $@

# Its paths are relative to FFmpeg's folder, so the checkout may have a space in its path.
build/for-ffmpeg/fovea.pc: config.mak
	$(call STEP,GEN)
	$(Q)ln -sfnr $(SRC)/src/include $(@D)/include
	$(Q)printf '%s\n' $(PC_HEAD) 'Requires: $(CORE_PACKAGES)' 'Cflags: -I../for-ffmpeg/include' \
	    'Libs: -L../for-ffmpeg -lfovea $(LZF_LIBS) -ldl -lm -pthread' >$@

build/for-ffmpeg/OpenCL.pc: $(SRC)/tools/opencl-shim.h
	$(call STEP,GEN)
	$(Q)mkdir -p $(@D)/CL && { cat $< && $(CC) $(CPPFLAGS) -DCL_TARGET_OPENCL_VERSION=120 -include CL/cl.h -E -x c /dev/null | \
	    grep -o '\<cl[A-Z][A-Za-z0-9]*' | sort -u | \
	    sed 's/.*/#define & ((__typeof__(&) *)fovea_opencl_function("&"))/'; } >$(@D)/CL/cl.h
	$(Q)printf '%s\n' 'Name: OpenCL' 'Description: a shim' 'Version: 1.2' 'Cflags: -I../for-ffmpeg' 'Libs: -ldl' >$@

# A first `make demo` builds the lean FFmpeg, to save time. Any other goal replaces it with the configured one.
LAST_FFMPEG_FLAGS := $(file <build/ffmpeg/.configured)
FFMPEG_FLAGS := $(if $(filter-out demo,$(GOALS)),build/ffmpeg-flags,$(or $(LAST_FFMPEG_FLAGS),build/ffmpeg-lean-flags))

# FFmpeg's configure links one function of libfovea. A stub lets it run before the library is built.
# nasm 2.16 leaves includes out of its dependency files, so its objects would keep the earlier configuration.
build/ffmpeg/.configured: build/ffmpeg/.unpacked $(FFMPEG_FLAGS) $(SRC)/tools/add-filters.sh \
    $(if $(filter-out $(FFMPEG_FLAGS),$(LAST_FFMPEG_FLAGS)),FORCE) \
    $(if $(filter opencl,$(GPUS)),build/for-ffmpeg/OpenCL.pc) \
    | build/for-ffmpeg/fovea.pc
	$(call STEP,CONFIG)
	$(Q)echo 'void fovea_quality_open(void) {}' | $(CC) $(CFLAGS) -w -c -x c - -o build/for-ffmpeg/stub.o
	$(Q)rm -f build/for-ffmpeg/libfovea.a && $(AR) rcs build/for-ffmpeg/libfovea.a build/for-ffmpeg/stub.o
	$(Q)$(SRC)/tools/add-filters.sh $(@D)
	$(Q)cd $(@D) && export PKG_CONFIG_PATH="../for-ffmpeg:../headers:$${PKG_CONFIG_PATH:-}" && \
	    eval "./configure $$(cat ../../$(FFMPEG_FLAGS))" >configure.out || { cat configure.out; false; }
	$(Q)grep -qx 'CONFIG_QUALITY_FILTER=yes' $(@D)/ffbuild/config.mak || \
	    { echo "FFmpeg's flags leave out the quality filter." >&2; false; }
	$(Q)find $(@D) -name '*.asm' | sed 's/asm$$/o/' | xargs rm -f
	$(Q)echo $(FFMPEG_FLAGS) >$@

# FFmpeg's make must not see our variables. ccache is given here, since a change of FFmpeg's flags rebuilds it all.
# So are libfovea's libraries, which may have changed since FFmpeg was configured.
MAKEOVERRIDES :=
FFMPEG_MAKE_FLAGS = -C build/ffmpeg $(if $(V),V=1) \
    EXTRALIBS="$$(sed -n 's/^EXTRALIBS=//p' build/ffmpeg/ffbuild/config.mak) $(CORE_LIBS)" \
    $(if $(CCACHE),CC="$(CCACHE) $$(sed -n 's/^CC=//p' build/ffmpeg/ffbuild/config.mak)")
FFMPEG_LIBS := avfilter avformat avcodec swresample swscale avutil

# The bulk of FFmpeg, which need not wait for libfovea. The next rule handles later edits of the filters.
build/ffmpeg/.compiled: build/ffmpeg/.configured
	$(call STEP,MAKE)
	$(Q)$(SRC)/tools/add-filters.sh $(@D)
	$(Q)$(MAKE) $(FFMPEG_MAKE_FLAGS) $(foreach name,$(FFMPEG_LIBS),lib$(name)/lib$(name).a)
	$(Q)touch $@

# FFmpeg's make does not know that the programs depend on libfovea.
build/ffmpeg/.built: build/ffmpeg/.compiled build/lib/libfovea.a $(FILTER_SOURCES) $(HEADERS)
	$(call STEP,MAKE)
	$(Q)$(SRC)/tools/add-filters.sh $(@D) && rm -f $(@D)/ffmpeg_g $(@D)/ffprobe_g
	$(Q)ln -sf ../lib/libfovea.a build/for-ffmpeg
	$(Q)$(MAKE) $(FFMPEG_MAKE_FLAGS)
	$(Q)touch $@

# These keep their symbols, for profilers.
build/bin/ffmpeg build/bin/ffprobe: build/ffmpeg/.built
	$(call STEP,COPY)
	$(Q)cp -f build/ffmpeg/$(@F)_g $@

# ---- The fovea command ----

CLI := $(call objects,src/cli/*.c src/cli/*/*.c) build/obj/commit.o
$(CLI): private INCLUDES += -isystem build/ffmpeg $(OPENEXR_CFLAGS)
# The compiler lists no dependency that is reached through FFmpeg's folder, since that is a system folder.
CLI_HEADERS := $(HEADERS) $(wildcard $(SRC)/libavfilter/api/*.h)
$(CLI): $(CLI_HEADERS) build/ffmpeg/.configured | build/ffmpeg/.built

build/obj/src/cli/report/report.o: $(wildcard $(addprefix $(SRC)/src/cli/report/,*.css *.js)) build/dygraphs/dygraph.js
build/obj/src/cli/report/report.o: private INCLUDES += -Wa,-I$(SRC)

build/commit.c: FORCE
	$(Q)echo "const char fovea_commit[] = \"$$(git -C $(SRC) describe --always --dirty --abbrev=12 \
	    2>/dev/null || echo unknown)\";" >$@.new && $(UPDATE)

build/obj/commit.o: build/commit.c
	$(Q)mkdir -p $(@D) && $(COMPILE)

# Linked from FFmpeg's folder, where its list of libraries holds.
LINK_WITH_FFMPEG = cd build/ffmpeg && $(1) $(CFLAGS) $(LDFLAGS) -o ../../$@ $(patsubst %,../../%,$(filter %.o,$^)) \
    -Wl,--start-group lib*/lib*.a -Wl,--end-group -Wl,--as-needed $(OPENEXR_LIBS) \
    $$(sed -n $(FFMPEG_LIBS:%=-e 's/^EXTRALIBS-%=//p') ffbuild/config.mak) $(CORE_LIBS)

build/bin/fovea: $(CLI) build/ffmpeg/.built
	$(call STEP,LINK)
	$(Q)$(call LINK_WITH_FFMPEG,$(CC))

demo: all
	$(if $(filter vmaf_v0.6.1,$(MODELS)),,$(error The demo needs the VMAF models, which configure could not fetch. \
	    Copy their .json files and LICENSE from Netflix/vmaf v3.2.0 into one folder, and run ./configure --models-dir=FOLDER))
	@$(SRC)/tools/demo.sh build/bin build/demo
	@cmp -s $(FFMPEG_FLAGS) build/ffmpeg-flags || echo "This FFmpeg has only the commonest formats, and lacks VP9 and most audio codecs. Run make for all of it."
endif

include $(SRC)/python/python.mak
include $(SRC)/src/vapoursynth/vapoursynth.mak
include $(SRC)/src/compat/compat.mak
include $(SRC)/tests/tests.mak

# ---- Installing. Our FFmpeg lives in a folder of its own, so it never shadows the system's. ----

PRIVATE := $(PREFIX)/libexec/fovea
DOCS := $(PREFIX)/share/doc/fovea
MAN := $(PREFIX)/share/man/man1
COMPLETION := $(PREFIX)/share/bash-completion/completions/fovea

install: all
	install -d '$(DESTDIR)$(LIBDIR)/pkgconfig' '$(DESTDIR)$(INCLUDEDIR)/fovea' '$(DESTDIR)$(DOCS)'
	install -m 644 build/lib/libfovea.a build/lib/libfovea.so.$(VERSION) '$(DESTDIR)$(LIBDIR)'
	cp -Pf build/lib/$(SONAME) build/lib/libfovea.so '$(DESTDIR)$(LIBDIR)'
	$(if $(DESTDIR),,[ "$$(id -u)" != 0 ] || PATH="$$PATH:/sbin" ldconfig)
	$(PRINT_PC) | install -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/fovea.pc'
	install -m 644 $(HEADERS) '$(DESTDIR)$(INCLUDEDIR)/fovea'
	install -m 644 $(SRC)/LICENSE $(wildcard $(SRC)/doc/*.md) '$(DESTDIR)$(DOCS)'
	for folder in $(patsubst $(SRC)/doc/%/.,%,$(wildcard $(SRC)/doc/*/.)); do \
	    install -D -m 644 -t '$(DESTDIR)$(DOCS)'/$$folder $(SRC)/doc/$$folder/* || exit; \
	done
ifneq ($(strip $(MODELS)),)
	install -m 644 build/models/LICENSE '$(DESTDIR)$(DOCS)/LICENSE.vmaf-models'
endif
ifneq ($(FFMPEG),no)
	install -d '$(DESTDIR)$(BINDIR)' '$(DESTDIR)$(PRIVATE)' '$(DESTDIR)$(MAN)'
	install build/bin/fovea build/bin/fovea-dask '$(DESTDIR)$(BINDIR)'
	install -D -m 644 $(SRC)/tools/fovea-completion.bash '$(DESTDIR)$(COMPLETION)'
	install build/bin/ffmpeg build/bin/ffprobe '$(DESTDIR)$(PRIVATE)'
	ln -srf '$(DESTDIR)$(PRIVATE)/ffmpeg' '$(DESTDIR)$(BINDIR)/fovea-ffmpeg'
	ln -srf '$(DESTDIR)$(PRIVATE)/ffprobe' '$(DESTDIR)$(BINDIR)/fovea-ffprobe'
	install -m 644 $(SRC)/doc/fovea.1 '$(DESTDIR)$(MAN)'
	install -m 644 build/ffmpeg/LICENSE.md '$(DESTDIR)$(DOCS)/LICENSE.ffmpeg'
	[ ! -s build/dygraphs/LICENSE ] || install -m 644 build/dygraphs/LICENSE '$(DESTDIR)$(DOCS)/LICENSE.dygraphs'
endif

uninstall:
	rm -rf '$(DESTDIR)$(INCLUDEDIR)/fovea' '$(DESTDIR)$(PRIVATE)' '$(DESTDIR)$(DOCS)'
	rm -f $(foreach file,libfovea.a libfovea.so $(SONAME) libfovea.so.$(VERSION) pkgconfig/fovea.pc, \
	    '$(DESTDIR)$(LIBDIR)/$(file)') '$(DESTDIR)$(MAN)/fovea.1' '$(DESTDIR)$(COMPLETION)' \
	    $(foreach file,fovea fovea-dask fovea-ffmpeg fovea-ffprobe,'$(DESTDIR)$(BINDIR)/$(file)')

# ---- Packages ----

# Of the last commit. FFmpeg and the models are not in it: see doc/dev/building.md.
dist:
	git -C $(SRC) archive --format=tar.gz --prefix=fovea-$(VERSION)/ HEAD >build/fovea-$(VERSION).tar.gz.new
	mv build/fovea-$(VERSION).tar.gz.new build/fovea-$(VERSION).tar.gz

# These have a toolchain and a build of their own, in build/portable.
wheel:
	rm -rf build/wheel
	FOVEA_BUILD="$$PWD" python3 -m pip wheel --verbose --no-deps --wheel-dir build/wheel "$$(realpath $(SRC))"

PORTABLE := fovea-$(VERSION)-linux-x86_64
portable: wheel
	tar -C build/portable --owner=0 --group=0 --transform='flags=r;s/^tree/$(PORTABLE)/' -czf build/$(PORTABLE).tar.gz tree

deb: all
	rm -rf build/deb
	$(MAKE) --assume-old=all install DESTDIR=build/deb/debian/fovea PREFIX=/usr BINDIR=/usr/bin INCLUDEDIR=/usr/include \
	    LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	$(SRC)/tools/packaging/make-deb.sh build/deb $(VERSION)

endif # configured
endif # deps, clean or distclean
