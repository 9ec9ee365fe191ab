#!/bin/sh
# SPDX-License-Identifier: LGPL-2.1-or-later
# Makes doc/images/stereo.png from the project's own scene. Run it in the build folder, after `make check`.
set -eu

build/tests/render rgb24 480 270 1 60 |
    build/bin/ffmpeg -v error -y -f rawvideo -pixel_format rgb24 -video_size 960x270 -i - -lavfi "
        split=5[views][a][b][c][d];
        [a]stereodepth=layout=sbs:disparities=64:output=color:color_min=10[color];
        [b]stereodepth=layout=sbs:disparities=64:output=color:color_min=10:preset=accurate[accurate];
        [c]stereodepth=layout=sbs:disparities=64:output=color:color_min=10:fill=0[holes];
        [d]stereodepth=layout=sbs:disparities=64:output=confidence,scale,format=rgb24[confidence];
        [color][accurate]hstack[maps];[holes][confidence]hstack[doubts];
        [views][maps][doubts]vstack=3" -pred mixed -update 1 "$(dirname "$0")/../doc/images/stereo.png"
