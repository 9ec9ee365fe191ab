#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Installs the Debian packages that the build and the tests need, and any others that are named.
# On Fedora and Arch it prints the command that installs them, and elsewhere it lists Debian's.
set -eu

# Debian's name, Fedora's and Arch's. A dash means that none is needed, or that there is none.
table='build-essential gcc base-devel
make make -
diffutils diffutils diffutils
pkg-config pkgconf-pkg-config -
patch patch -
nasm nasm nasm
curl curl curl
ca-certificates ca-certificates ca-certificates
xz-utils xz xz
unzip unzip unzip
python3 python3 python
python3-pip python3-pip python-pip
libjansson-dev jansson-devel jansson
libyaml-dev libyaml-devel libyaml
libcmocka-dev libcmocka-devel cmocka
zlib1g-dev zlib-devel zlib
libx264-dev - x264
libx265-dev - x265
libsvtav1enc-dev svt-av1-devel svt-av1
libdav1d-dev libdav1d-devel dav1d
libopenexr-dev openexr-devel openexr
liblzf-dev liblzf-devel liblzf
libxml2-dev libxml2-devel libxml2
libzimg-dev zimg-devel zimg
libjs-dygraphs - -
libgnutls28-dev gnutls-devel gnutls
clang clang clang
glslang-tools glslang glslang
opencl-c-headers opencl-headers opencl-headers
- vulkan-headers vulkan-headers
- nv-codec-headers ffnvcodec-headers'

column() {
    echo "$table" | awk -v n="$1" '$n != "-" { printf " %s", $n }'
}

has() {
    command -v "$1" >/dev/null
}

packages="$(column 1) $*"
if ! has apt-get || ! has dpkg-query; then
    if has dnf; then
        echo "Install the packages with:"
        echo "  sudo dnf install$(column 2)"
        echo "The tests also need x264-devel and x265-devel, from RPM Fusion."
    elif has pacman; then
        echo "Install the packages with:"
        echo "  sudo pacman -S --needed$(column 3)"
    else
        echo "Install this system's equivalents of these Debian packages:"
        # shellcheck disable=SC2086 # one word each
        printf '  %s\n' $packages
    fi
    exit 0
fi

native=$(dpkg --print-architecture)
missing=
for package in $packages; do
    case $package in
    *:*) wanted=${package#*:} ;;
    *) wanted="($native|all)" ;;
    esac
    dpkg-query --show --showformat '${Architecture} ${db:Status-Status}\n' "$package" 2>/dev/null |
        grep -Eqx "$wanted installed" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing:$missing"
as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}
as_root apt-get update -qq
# shellcheck disable=SC2086 # one word each
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing
