#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Installs the Debian packages that the build and the tests need, and any others that are named.
# On a system without apt it lists them.
set -eu

packages="build-essential pkg-config nasm curl ca-certificates xz-utils unzip patch python3 python3-pip
    libjansson-dev libcmocka-dev zlib1g-dev libx264-dev libx265-dev libsvtav1enc-dev libdav1d-dev libopenexr-dev
    liblzf-dev libxml2-dev libzimg-dev libgnutls28-dev clang glslang-tools opencl-c-headers $*"

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This system has no apt. Install its equivalents of these Debian packages:"
    # shellcheck disable=SC2086 # one word each
    printf '  %s\n' $packages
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
