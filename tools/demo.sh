#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Makes a short clip and a ladder of it, scores that, and writes a report. Usage: demo.sh PROGRAMS FOLDER
set -eu

programs=$(cd "$1" && pwd)
mkdir -p "$2"
cd "$2"

encoder="mpeg4 -qmax 69"
if "$programs/ffmpeg" -hide_banner -encoders | grep -q ' libx264 '; then
    encoder="libx264 -preset veryfast"
fi

# The grain in the third second is more than the small rungs can carry.
"$programs/ffmpeg" -v error -nostdin -y -f lavfi \
    -i "testsrc2=size=1280x720:rate=25:duration=5,noise=alls=40:allf=t:enable='between(t,2,3)',gblur=sigma=1" \
    -c:v ffv1 source.mkv
for rung in 720:2400 540:1000 360:400; do
    # shellcheck disable=SC2086 # the encoder and its options
    "$programs/ffmpeg" -v error -nostdin -y -i source.mkv -vf "scale=-2:${rung%:*}" -c:v $encoder \
        -b:v "${rung#*:}k" -maxrate "${rung#*:}k" -bufsize "${rung#*:}k" "${rung%:*}p.mp4"
done

echo "\$ fovea compare source.mkv 360p.mp4 540p.mp4 720p.mp4 --gate 'vmaf.mean>=40' --report report.html"
"$programs/fovea" compare source.mkv 360p.mp4 540p.mp4 720p.mp4 --gate 'vmaf.mean>=40' --report report.html
printf '\nOpen %s/report.html\n' "$2"
