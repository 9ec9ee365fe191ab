# SPDX-License-Identifier: LGPL-2.1-or-later
# The drop-in for libvmaf, and its vmaf program. Included by the Makefile.

.PHONY: compat install-compat uninstall-compat

COMPAT := $(call objects,src/compat/*.c)
COMPAT_HEADERS := $(wildcard $(SRC)/src/compat/include/libvmaf/*.h)
COMPAT_SONAME := libvmaf.so.3
COMPAT_LIBDIR := $(LIBDIR)/fovea/compat
COMPAT_INCLUDEDIR := $(INCLUDEDIR)/fovea/compat

all: compat
compat: build/lib/compat/libvmaf.so build/lib/compat/pkgconfig/libvmaf.pc build/bin/vmaf

# libfovea is linked in and hidden, so that the library can be copied anywhere on its own.
build/lib/compat/$(COMPAT_SONAME): $(COMPAT) build/lib/libfovea.a
	$(call STEP,LINK)
	$(Q)$(LINK) -shared -Wl,-soname,$(COMPAT_SONAME) -Wl,--exclude-libs,ALL -Wl,-Bsymbolic $^ -Wl,--as-needed $(CORE_LIBS)

build/lib/compat/libvmaf.so: build/lib/compat/$(COMPAT_SONAME)
	$(Q)ln -sf $(<F) $@

build/bin/vmaf: $(call objects,src/compat/vmaf/*.c) $(COMPAT) build/lib/libfovea.a
	$(call STEP,LINK)
	$(Q)$(LINK) $^ -Wl,--as-needed $(CORE_LIBS)

# Takes the folders of the library and the headers. The paths start at the .pc file, so the tree can be moved.
# The run path lets a program find this library, although it is outside the loader's folders.
PRINT_COMPAT_PC = printf '%s\n' 'libdir=$${pcfiledir}/..' \
    "includedir=\$${libdir}/$$(realpath -m --relative-to='$(1)' '$(2)')" '' \
    'Name: libvmaf' "Description: Fovea's drop-in for libvmaf" 'Version: 3.2.0' \
    'Cflags: -I$${includedir} -I$${includedir}/libvmaf' 'Libs: -L$${libdir} -Wl,-rpath,$${libdir} -lvmaf'

build/lib/compat/pkgconfig/libvmaf.pc: config.mak $(SRC)/src/compat/compat.mak
	$(call STEP,GEN)
	$(Q)$(call PRINT_COMPAT_PC,build/lib/compat,$(SRC)/src/compat/include) >$@

install: install-compat
install-compat: compat
	install -D -m 644 -t '$(DESTDIR)$(COMPAT_LIBDIR)' build/lib/compat/$(COMPAT_SONAME)
	ln -sf $(COMPAT_SONAME) '$(DESTDIR)$(COMPAT_LIBDIR)/libvmaf.so'
	install -D -m 644 -t '$(DESTDIR)$(COMPAT_INCLUDEDIR)/libvmaf' $(COMPAT_HEADERS)
	$(call PRINT_COMPAT_PC,$(DESTDIR)$(COMPAT_LIBDIR),$(DESTDIR)$(COMPAT_INCLUDEDIR)) | \
	    install -D -m 644 /dev/stdin '$(DESTDIR)$(COMPAT_LIBDIR)/pkgconfig/libvmaf.pc'
	install -D -t '$(DESTDIR)$(PRIVATE)' build/bin/vmaf

# The headers and the program go with the folders that they are in.
uninstall: uninstall-compat
uninstall-compat:
	rm -rf '$(DESTDIR)$(COMPAT_LIBDIR)'
	[ ! -d '$(DESTDIR)$(LIBDIR)/fovea' ] || rmdir --ignore-fail-on-non-empty '$(DESTDIR)$(LIBDIR)/fovea'
