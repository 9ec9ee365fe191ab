#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Tests and times Fovea on this machine's GPU. `make gpu-check` packs it with all that it needs.
# Usage: run.sh [RESULTS.tar.gz [STEP]...]
# The steps are, in their usual order: doctor headline nvdec frames equality bench sanitizer.
# BACKENDS names the back ends, each of which must work [cuda vulkan opencl].
# TIME_LIMIT is in seconds [600], and BENCH_OPTIONS adds to the options of `fovea bench`.
set -u
backends=${BACKENDS:-cuda vulkan opencl}

# ---- The checks. Each runs in a process of its own, which a time limit can end. ----

check_doctor() {
    fovea doctor >"$WORK/doctor"
    status=$?
    cat "$WORK/doctor"
    for backend in $backends; do
        grep -q "^$backend  *device 0, .*: passed" "$WORK/doctor" || return 1
    done
    return $status
}

check_equality() { # BACKEND
    gpu "$1" >"$WORK/equality-$1" 2>&1
    status=$?
    cat "$WORK/equality-$1"
    [ $status = 0 ] && grep -q "^Testing $1" "$WORK/equality-$1"
}

# Runs ffmpeg, whose graph must end in "quality=". The log goes to NAME.csv.
score() { # NAME GRAPH OPTION...
    name=$WORK/$1 graph=$2
    shift 2
    ffmpeg -hide_banner -nostats -nostdin "$@" -lavfi "${graph}metrics=vif+adm+motion+psnr:log_path=$name.csv" \
        -f null - 2>&1 | tee "$name.said"
}

# The frames stayed on the device, and the log has the CPU's bytes.
is_like_cpu() { # NAME BACKEND
    grep -q "Scored [0-9]* frames ($2:" "$WORK/$1.said" && ! grep -q 'to the host' "$WORK/$1.said" &&
        cmp "$WORK/$1.csv" "$WORK/$1-cpu.csv"
}

check_nvdec() { # FORMAT
    clips=$WORK/clips/$1
    [ -f "$clips-source.mkv" ] || { echo "Skipped, as the build had no encoder for it" && return; }
    nvdec='-hwaccel cuda -hwaccel_output_format cuda'
    score "nvdec-$1-cpu" quality= -i "$clips-encode.mkv" -i "$clips-source.mkv"
    # shellcheck disable=SC2086 # a list of words
    score "nvdec-$1" quality= $nvdec -i "$clips-encode.mkv" $nvdec -i "$clips-source.mkv"
    is_like_cpu "nvdec-$1" cuda
}

# The second case has a rendition of half the size.
check_frames() { # BACKEND
    device=$1=gpu
    [ "$1" != opencl ] || device=opencl=gpu:,device_type=gpu
    for case in 1280x714:nv12:1 3840x2160:p010:2 3840x2160:yuv420p:1; do
        size=${case%%:*} rest=${case#*:}
        pair="testsrc2=size=$size,trim=end_frame=12,noise=alls=12:allf=t,split[a][b];
              [a]scale=iw/3:ih/3,scale=${size%x*}/${rest#*:}:${size#*x}/${rest#*:},format=${rest%:*},UPLOAD[d];
              [b]scale,format=${rest%:*},UPLOAD[r];[d][r]quality="
        score "frames-$1-cpu" "$(echo "$pair" | sed s/UPLOAD/null/)"
        score "frames-$1" "$(echo "$pair" | sed s/UPLOAD/hwupload/)" -init_hw_device "$device"
        is_like_cpu "frames-$1" "$1" || return 1
    done
}

check_sanitizer() { # TOOL
    command -v compute-sanitizer || { echo "Skipped, as there is no compute-sanitizer" && return; }
    compute-sanitizer --tool "$1" --error-exitcode 1 gpu cuda brief | tee "$WORK/$1"
    grep -q '^Testing cuda' "$WORK/$1" && grep -Eq 'SUMMARY: 0 (errors|hazards)' "$WORK/$1" && ! grep -q FAILED "$WORK/$1"
}

# The benchmark goes on past a cell that fails, and marks it as skipped.
check_bench() { # NAME OPTION...
    name=$1
    shift
    # shellcheck disable=SC2086 # a list of words
    fovea bench --threads 8 --frames 6 --json "$WORK/results/$name.json" "$@" ${BENCH_OPTIONS:-} >"$WORK/$name"
    status=$?
    cat "$WORK/$name"
    [ $status = 0 ] && ! grep -q '  skipped: ' "$WORK/$name"
}

if [ "${1:-}" = --check ]; then
    check=check_$2
    shift 2
    "$check" "$@"
    exit
fi

# ---- The steps ----

archive=${1:-results.tar.gz}
[ $# = 0 ] || shift
deadline=$(($(date +%s) + ${TIME_LIMIT:-600}))
WORK=$(mktemp -d)
results=$WORK/results
mkdir "$results" && : >"$results/summary.txt" && tar -xJf "$(dirname "$0")/payload.tar.xz" -C "$WORK" || exit 2
trap 'tar -czf "$archive" -C "$WORK" results; rm -rf "$WORK"' EXIT
trap 'exit 1' HUP INT TERM
export WORK PATH="$WORK/bin:$WORK/sanitizer:$PATH" LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$WORK/lib"

run() { # NAME SECONDS CHECK [ARGUMENT]...
    name=$1 limit=$2 log=$results/$1.log start=$(date +%s)
    shift 2
    [ $((start + limit)) -le $deadline ] || limit=$((deadline - start))
    if [ "$limit" -le 0 ]; then
        verdict="FAILED   $name: no time was left" && : >"$log"
    elif timeout --kill-after=5 "$limit" sh "$0" --check "$@" >"$log" 2>&1; then
        verdict="ok       $name ($(($(date +%s) - start)) s)"
        ! grep -q '^Skipped' "$log" || verdict="skipped  $name: $(grep '^Skipped' "$log")"
    elif [ $? -ge 124 ] && [ $(($(date +%s) - start)) -ge "$limit" ]; then
        verdict="FAILED   $name: stopped after $limit s"
    else
        verdict="FAILED   $name"
    fi
    echo "$verdict" | tee -a "$results/summary.txt"
    case $verdict:$1 in
    FAILED*) tail -n 20 "$log" ;;
    *:doctor | *:bench) cat "$log" ;;
    esac
}

has_cuda() {
    case " $backends " in *" cuda "*) ;; *) false ;; esac
}

# Checks that measure no time run side by side.
[ $# != 0 ] || set -- doctor headline nvdec frames equality bench sanitizer
for step; do
    case $step in
    doctor) run doctor 90 doctor ;;
    headline)
        peer=
        [ ! -f "$WORK/bin/vmaf" ] || peer=--libvmaf-cuda=$WORK/bin/vmaf
        for b in $backends; do
            run "headline-$b" 30 bench "headline-$b" --backends "$b,$b+upload" --sizes 2160p --metrics vmaf ${peer:+"$peer"}
        done
        ;;
    nvdec) if has_cuda; then for f in yuv420p yuv420p10; do run "nvdec-$f" 30 nvdec $f & done; fi ;;
    frames) for b in $backends; do run "frames-$b" 60 frames "$b" & done ;;
    equality) for b in $backends; do run "equality-$b" 120 equality "$b" & done ;;
    bench)
        for b in $backends; do
            run "quality-$b" 60 bench "quality-$b" --backends "$b" --sizes 2160p \
                --metrics ladder,vmaf_v1,psnr,ssim,ms_ssim,psnr_hvs,ciede2000,cambi,ssimulacra2
            run "depth-$b" 30 bench "depth-$b" --backends "$b" --sizes 1024x440 --metrics stereo_fast,stereo,stereo_accurate,lidar
        done
        ;;
    sanitizer) if has_cuda; then for t in memcheck racecheck initcheck synccheck; do run $t 90 sanitizer $t & done; fi ;;
    *) echo "There is no step '$step'." >&2 && exit 2 ;;
    esac
    wait
done
count() { grep -c "^$1" "$results/summary.txt"; }
echo "$(count ok) passed, $(count FAILED) failed, $(count skipped) skipped. The logs are in $archive."
[ "$(count FAILED)" = 0 ] && [ "$(count ok)" != 0 ]
