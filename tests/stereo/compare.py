#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores stereodepth's presets, and can time them with the automatic range beside OpenCV's SGBM.

Usage: compare.py BUILD_FOLDER SHARED_FOLDER [--speed [CPU_LEVEL]]
It needs python3-opencv. Only the scores decide its exit status.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2

MOST_BAD2 = {"fast": 14.4, "balanced": 12.0, "accurate": 10.5}
CELLS = {"fast": "stereo_fast", "balanced": "stereo", "accurate": "stereo_accurate"}
ROUNDS = 5


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def info_of(pair):
    return dict(line.split("=") for line in (pair / "info.txt").read_text().split())


def score(programs, shared, pair, preset):
    graph = f"stereodepth=preset={preset}:disparities={info_of(pair)['ndisp']}"
    inputs = ("-i", pair / "left.png", "-i", pair / "right.png")
    with tempfile.TemporaryDirectory() as folder:
        found = Path(folder, "disparity.pfm")
        output_of(programs / "ffmpeg", "-v", "error", "-nostdin", *inputs, "-lavfi", graph, found)
        scorer = shared / "tools/score_disparity.py"
        return json.loads(output_of(sys.executable, scorer, found, pair / "disp.png"))


def opencv_ms(pair):
    """With the settings of the data's baseline, whose times include the padding."""
    count = int(info_of(pair)["ndisp"])
    views = [
        cv2.imread(str(pair / name), cv2.IMREAD_GRAYSCALE) for name in ("left.png", "right.png")
    ]
    matcher = cv2.StereoSGBM_create(
        numDisparities=count,
        blockSize=5,
        P1=50,
        P2=800,
        disp12MaxDiff=1,
        preFilterCap=31,
        uniquenessRatio=10,
        speckleWindowSize=100,
        speckleRange=1,
        mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )
    times = []
    for _ in range(4):
        start = time.perf_counter()
        matcher.compute(
            *(cv2.copyMakeBorder(v, 0, 0, count, 0, cv2.BORDER_REPLICATE) for v in views)
        )
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def fovea_ms(programs, pair, level):
    info = info_of(pair)
    done = subprocess.run(
        [
            programs / "fovea",
            "bench",
            "--json=-",
            "--frames=3",
            f"--cpu={level}",
            f"--metrics={','.join(CELLS.values())}",
            f"--sizes={info['width']}x{info['height']}",
            "--disparities=0",
            pair / "left.png",
            pair / "right.png",
        ],
        check=True,
        capture_output=True,
    )
    return [cell["ms_per_frame"] for cell in json.loads(done.stdout)["cells"]]


def print_speeds(programs, pairs, level):
    """The two take turns on each pair. A round gives one ratio of the total times."""
    cv2.setNumThreads(1)
    rounds = []
    for _ in range(ROUNDS):
        rows = [[opencv_ms(pair), *fovea_ms(programs, pair, level)] for pair in pairs]
        rounds.append([statistics.mean(column) for column in zip(*rows, strict=True)])
    print(f"OpenCV {cv2.__version__}: {statistics.median(r[0] for r in rounds):.1f} ms")
    for i, preset in enumerate(CELLS, 1):
        ratios = sorted(r[0] / r[i] for r in rounds)
        print(
            f"{preset:9}{statistics.median(r[i] for r in rounds):5.2f} ms, "
            f"{statistics.median(ratios):.1f}x ({ratios[0]:.1f} to {ratios[-1]:.1f})"
        )


def main(build, shared, speed=None, level="avx512"):
    programs, shared = Path(build, "bin").resolve(), Path(shared)
    pairs = sorted(path.parent for path in shared.glob("data/stereo/*/info.txt"))
    failed = 0
    print("bad-2 of", *(pair.name for pair in pairs))
    for preset, most in MOST_BAD2.items():
        scores = [score(programs, shared, pair, preset) for pair in pairs]
        means = {name: statistics.mean(s[name] for s in scores) for name in scores[0]}
        failed += means["bad2"] > most or means["density"] < 100
        print(
            f"{preset:9}",
            *(f"{s['bad2']:5.1f}" for s in scores),
            " means:",
            *(f"{name} {value:.2f}" for name, value in means.items()),
        )
    if speed:
        print_speeds(programs, pairs, level)
    print(f"{len(MOST_BAD2) - failed} passed, {failed} failed")
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
