# SPDX-License-Identifier: LGPL-2.1-or-later
# The VapourSynth plugin. Included by the Makefile.

.PHONY: install-vapoursynth uninstall-vapoursynth

ifneq ($(VAPOURSYNTH_INCLUDE),)
VAPOURSYNTH := $(call objects,src/vapoursynth/*.c)
$(VAPOURSYNTH): private INCLUDES += -isystem '$(VAPOURSYNTH_INCLUDE)'

all: build/lib/vapoursynth/fovea.so

# libfovea's symbols are hidden, so that they cannot meet those of another copy in the process.
build/lib/vapoursynth/fovea.so: $(VAPOURSYNTH) build/lib/libfovea.a
	$(call STEP,LINK)
	$(Q)$(LINK) -shared -Wl,--exclude-libs,ALL $^ $(CORE_LIBS)

install: install-vapoursynth
install-vapoursynth: all
	install -D -m 644 build/lib/vapoursynth/fovea.so '$(DESTDIR)$(LIBDIR)/vapoursynth/fovea.so'
endif

uninstall: uninstall-vapoursynth
uninstall-vapoursynth:
	rm -f '$(DESTDIR)$(LIBDIR)/vapoursynth/fovea.so'
