#!/bin/sh
# Makes a short clip and an encode of it, and scores them. Usage: demo.sh FFMPEG FOLDER
set -eu

ffmpeg=$1
folder=$2
mkdir -p "$folder"

encoder="mpeg4 -q:v 12"
if "$ffmpeg" -hide_banner -encoders | grep -q ' libx264 '; then
    encoder="libx264 -preset veryfast -crf 34"
fi

# Shows the command, and of ffmpeg's messages only the filter's, unless it fails.
run() {
    echo "\$ $ffmpeg $*"
    "$ffmpeg" -nostdin -nostats -y "$@" 2>"$folder/ffmpeg.log" || {
        cat "$folder/ffmpeg.log" >&2
        exit 1
    }
    sed -n 's/^\[Parsed_quality_[^]]*\] //p' "$folder/ffmpeg.log"
}

run -f lavfi -i testsrc2=size=1280x720:rate=25:duration=2 -c:v ffv1 "$folder/source.mkv"
# shellcheck disable=SC2086 # the encoder and its options
run -i "$folder/source.mkv" -c:v $encoder "$folder/encode.mp4"
run -i "$folder/encode.mp4" -i "$folder/source.mkv" -lavfi "quality=log_path=$folder/scores.json" \
    -f null -
echo "Each frame's scores are in $folder/scores.json"
