#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Packs what run.sh needs on a machine with a GPU and nothing installed. Usage: pack.sh FOLDER BACKEND...
# SANITIZER names the folder of NVIDIA's compute-sanitizer, and LIBVMAF_CUDA libvmaf's vmaf program
# built with CUDA. Without them, run.sh looks for the first on that machine and does without the second.
set -eu

folder=$1
shift
limit_kb=58593 # 60 MB
payload=$(mktemp -d)
trap 'rm -rf "$payload"' EXIT
mkdir "$payload/bin" "$payload/lib" "$payload/clips"

cp build/bin/ffmpeg build/bin/fovea build/tests/gpu "$payload/bin"
strip "$payload/bin/ffmpeg" "$payload/bin/gpu"
strip --strip-debug "$payload/bin/fovea" # its symbols stay, for profilers
[ -z "${LIBVMAF_CUDA:-}" ] || cp "$LIBVMAF_CUDA" "$payload/bin/vmaf"

# A driver comes without the loaders. NVIDIA's for Vulkan also needs GLVND's EGL, and Xext.
for backend; do
    case $backend in
    vulkan) loaders='libvulkan.so.1 libEGL.so.1 libXext.so.6' ;;
    opencl) loaders=libOpenCL.so.1 ;;
    *) loaders= ;;
    esac
    for loader in $loaders; do
        library=$(PATH=$PATH:/sbin ldconfig -p | awk -v name="$loader" '$1 == name && /x86-64|AArch64/ { print $NF; exit }')
        [ -n "$library" ] || {
            echo "The $backend back end needs $loader. On Debian, install libvulkan1 libegl1 libxext6 ocl-icd-libopencl1." >&2
            exit 1
        }
        cp "$library" "$payload/lib"
    done
done

# The C library must be that machine's, since the driver is built against it.
find "$payload/bin" "$payload/lib" -type f -exec ldd {} + |
    awk '$3 ~ /^\// && $1 !~ /^lib(c|m|dl|rt|pthread|stdc\+\+|gcc_s|cuda)\.so/ { print $3 }' |
    sort -u | while read -r library; do cp "$library" "$payload/lib"; done
if [ -n "${SANITIZER:-}" ]; then
    mkdir "$payload/sanitizer"
    cp "$SANITIZER"/compute-sanitizer "$SANITIZER"/Tree* "$SANITIZER"/*.so "$payload/sanitizer"
fi

# NVDEC gives NV12 for the first pair of clips, and P010 for the second. They are coded larger than they show.
encode() { # NAME ENCODER FORMAT QUALITY
    build/bin/ffmpeg -v error -nostdin -f lavfi -i 'testsrc2=size=1280x714,noise=alls=12:allf=t,gblur,trim=end_frame=24' \
        -pix_fmt "$3" -c:v "$2" -preset veryfast -crf "$4" "$payload/clips/$1.mkv" 2>"$payload/log" ||
        { cat "$payload/log" >&2 && false; }
}
for clip in libx264:yuv420p libx265:yuv420p10; do
    build/bin/ffmpeg -v error -encoders | grep -q " ${clip%:*} " || continue
    encode "${clip#*:}-source" "${clip%:*}" "${clip#*:}" 20
    encode "${clip#*:}-encode" "${clip%:*}" "${clip#*:}" 34
done

rm -rf "$folder"
mkdir -p "$folder"
# The programs share most of their code, which a large dictionary finds.
tar --use-compress-program="xz --lzma2=preset=1,dict=128MiB,depth=8" -cf "$folder/payload.tar.xz" -C "$payload" .
cp "$(dirname "$0")/run.sh" "$folder"
size_kb=$(du -sk "$folder" | cut -f1)
[ "$size_kb" -lt $limit_kb ] || {
    echo "$folder has $size_kb KiB, more than 60 MB. Configure with --ffmpeg=lean." >&2
    exit 1
}
echo "Copy $folder ($size_kb KiB) to the machine with the GPU, and start its run.sh there."
