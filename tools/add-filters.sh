#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Adds Fovea's filters to an FFmpeg source tree: applies the series in libavfilter/patches, and copies
# the sources to libavfilter/fovea. Running it again updates the sources that have changed.
# Usage: add-filters.sh FFMPEG_TREE     Then configure that tree with --enable-libfovea,
# and with --enable-libvmaf-compat for the filters called libvmaf and libvmaf_cuda.
set -eu
export LC_ALL=C

[ -f "${1:-}/libavfilter/allfilters.c" ] || {
    echo "Usage: $0 FFMPEG_TREE" >&2
    exit 2
}
tree=$1
filters=$(dirname "$0")/../libavfilter
applied=$tree/libavfilter/fovea/patches.sha256
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

die() {
    echo "$*" >&2
    exit 1
}

# Prints the series. A patch in the branch's own folder replaces the one of the same name, if any.
print_series() ( # BRANCH
    cd "$filters/patches"
    for patch in *.patch "$1"/*.patch; do
        [ ! -f "$patch" ] || echo "${patch##*/}"
    done | sort -u | while read -r name; do
        if [ -f "$1/$name" ]; then cat "$1/$name"; else cat "$name"; fi
    done
)

# Patches copies of the files first, so that a failure leaves the tree unchanged.
apply_series() {
    command -v patch >/dev/null || die "The program 'patch' is missing. Install it, or run 'make deps'."
    files=$(sed -n 's|^+++ b/||p' "$scratch/series" | sort -u)
    for file in $files; do
        [ -f "$tree/$file" ] || die "$tree is not a complete FFmpeg source tree: it lacks $file."
        install -D -m 644 "$tree/$file" "$scratch/tree/$file"
    done
    if ! patch -d "$scratch/tree" -p1 --fuzz=0 --force <"$scratch/series" >/dev/null 2>&1; then
        rejected=$(cd "$scratch/tree" && find . -name '*.rej' | sed 's|^\./||; s|\.rej$||' | sort | xargs)
        die "Fovea's patches do not apply to $tree (${rejected:-patch failed}). $supported"
    fi
    for file in $files; do
        cat "$scratch/tree/$file" >"$tree/$file"
    done
    mkdir -p "${applied%/*}"
    echo "$sum" >"$applied"
}

releases=$(awk '$1 == "ffmpeg" { printf "%s%s", comma, $2; comma = ", " }' "$(dirname "$0")/pins")
supported="The supported releases are $releases."
release=$(cat "$tree/RELEASE" 2>/dev/null) || release=unknown
branch=$(echo "$release" | cut -d. -f1,2)
case " $releases" in
*" $branch."*) ;;
*) die "The FFmpeg version in $tree is $release. $supported" ;;
esac

print_series "$branch" >"$scratch/series"
sum=$(sha256sum <"$scratch/series" | cut -c1-64)
if ! grep -qs libfovea "$tree/configure"; then
    apply_series
elif ! grep -qsx "$sum" "$applied"; then
    die "$tree has the changes of another version of Fovea. Start again from unmodified FFmpeg source."
fi

(cd "$filters" && ls Makefile ./*/*.[ch]) | while read -r file; do
    cmp -s "$filters/$file" "$tree/libavfilter/fovea/$file" ||
        install -D -m 644 "$filters/$file" "$tree/libavfilter/fovea/$file"
done
