#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Tests and times Fovea on this machine's GPU. `make gpu-check` packs it with all that it needs.
# Usage: run.sh [RESULTS_FOLDER [STEP]...]    The steps are doctor equality nvdec sanitizer bench.
# BACKENDS limits the back ends, and BENCH_OPTIONS adds to those of `fovea bench`.
set -u

results=${1:-results}
[ $# = 0 ] || shift
backends=${BACKENDS:-cuda vulkan opencl}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$results" && tar -xzf "$(dirname "$0")/payload.tar.gz" -C "$work" || exit 2
PATH=$work/bin:$work/sanitizer:$PATH
export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$work/lib"
passed=0 failed=0 skipped=0 has_used_gpu=false

check() { # NAME COMMAND...
    name=$1
    shift
    # The benchmark goes on past a cell that fails, and marks it skipped.
    if ! "$@" >"$results/$name.log" 2>&1 || grep '  skipped: ' "$results/$name.log" | grep -qv 'no device'; then
        failed=$((failed + 1))
        echo "FAILED   $name"
        tail -n 30 "$results/$name.log"
    elif grep -i '^Skipped\|  skipped: ' "$results/$name.log" >"$work/reasons"; then
        skipped=$((skipped + 1))
        echo "skipped  $name: $(head -n 1 "$work/reasons")"
    else
        passed=$((passed + 1))
        [ "$name" = doctor ] || has_used_gpu=true
        echo "ok       $name"
    fi
}

has_cuda() {
    case " $backends " in *" cuda "*) ;; *) echo "Skipped, as BACKENDS leaves out cuda" && return 1 ;; esac
    ! gpu cuda brief | grep ^Skipped
}

score() { # FORMAT LOG [OPTIONS OF EACH INPUT]...
    clips=$work/clips/$1 log=$2
    shift 2
    ffmpeg -hide_banner -nostats -nostdin "$@" -i "$clips-encode.mkv" "$@" -i "$clips-source.mkv" \
        -lavfi "quality=metrics=vif+adm+motion+psnr:log_path=$log" -f null - 2>&1
}

# Decoders give the same pixels, so the logs must be the same bytes.
decode_and_score() { # FORMAT
    has_cuda || return 0
    [ -f "$work/clips/$1-source.mkv" ] || { echo "Skipped, as the build had no encoder for it" && return; }
    score "$1" "$work/cpu.csv" &&
        score "$1" "$work/gpu.csv" -hwaccel cuda -hwaccel_output_format cuda | tee "$work/said" &&
        grep -q 'Scored 24 frames (cuda:' "$work/said" && ! grep -q 'copied to the host' "$work/said" &&
        cmp "$work/cpu.csv" "$work/gpu.csv"
}

sanitize() { # TOOL
    has_cuda || return 0
    command -v compute-sanitizer || { echo "Skipped, as there is no compute-sanitizer" && return; }
    compute-sanitizer --tool "$1" --error-exitcode 1 gpu cuda brief
}

bench() { # BACKEND
    peer=
    [ ! -f "$work/bin/vmaf" ] || peer=--libvmaf-cuda=$work/bin/vmaf
    # shellcheck disable=SC2086 # lists of words
    fovea bench --backends "$1,$1+upload" --sizes 2160p --threads 4 --frames 24 $peer \
        --metrics vmaf,vmaf_v1,ladder,psnr,ssim,ms_ssim,psnr_hvs,ciede2000,cambi,ssimulacra2 \
        --json "$results/bench-$1.json" ${BENCH_OPTIONS:-} &&
        fovea bench --backends "$1,$1+upload" --sizes 1024x440 --threads 4 \
            --metrics stereo_fast,stereo,stereo_accurate,lidar,lidar_fit --json "$results/stereo-$1.json" ${BENCH_OPTIONS:-}
}

[ $# != 0 ] || set -- doctor equality nvdec sanitizer bench
for step; do
    case $step in
    doctor) check doctor fovea doctor && cat "$results/doctor.log" ;;
    equality) for backend in $backends; do check "equality-$backend" gpu "$backend"; done ;;
    nvdec) for format in yuv420p yuv420p10; do check "nvdec-$format" decode_and_score $format; done ;;
    sanitizer) for tool in memcheck racecheck initcheck synccheck; do check $tool sanitize $tool; done ;;
    bench) for backend in $backends; do check "bench-$backend" bench "$backend" && cat "$results/bench-$backend.log"; done ;;
    *) echo "There is no step '$step'." >&2 && exit 2 ;;
    esac
done
echo "$passed passed, $failed failed, $skipped skipped. The logs are in $results."
$has_used_gpu || echo "Nothing but the doctor has passed on a GPU."
[ $failed = 0 ] && $has_used_gpu
