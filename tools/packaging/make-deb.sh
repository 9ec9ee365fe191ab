#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Packs what is installed in FOLDER/debian/fovea, and leaves the package beside FOLDER.
# Usage: make-deb.sh FOLDER VERSION
set -eu

cd "$1"
root=debian/fovea
mkdir $root/DEBIAN
printf 'Source: fovea\n\nPackage: fovea\nArchitecture: any\n' >debian/control

binaries=$(find $root/usr/bin $root/usr/lib* -type f \( -name '*.so*' -o -name fovea -o -name vmaf -o -name 'ff*' \))
# shellcheck disable=SC2086 # one word each
strip --strip-unneeded $binaries
strip --strip-debug $root/usr/lib/*/libfovea.a
# shellcheck disable=SC2086 # one word each
libraries=$(dpkg-shlibdeps -O $binaries | sed 's/^shlibs:Depends=//')

# pkg-config wants the files of what the library requires, even for a shared link.
cat >$root/DEBIAN/control <<END
Package: fovea
Version: $2
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBEMAIL:-Fovea maintainers}
Installed-Size: $(du -sk $root | cut -f1)
Depends: $libraries, libjansson-dev, libyaml-dev, libxml2-dev
Recommends: liblzf-dev
Suggests: python3-distributed
Section: video
Priority: optional
Description: video quality metrics and depth, as FFmpeg filters
 It has the fovea command, an FFmpeg of its own as fovea-ffmpeg, and libfovea
 with its headers.
END
echo 'activate-noawait ldconfig' >$root/DEBIAN/triggers
dpkg-deb --root-owner-group -Zgzip --build $root ..
