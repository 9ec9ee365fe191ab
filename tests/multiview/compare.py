#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores mvdepth on the shared scenes: sofa against its sensor, and temple after fusion.

Usage: compare.py BUILD_FOLDER SHARED_FOLDER
It needs python3-opencv and colmap. It prints times, but only the scores decide its exit status.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

MIDDLE_VIEWS = (3, 4, 5)
BOX = np.array([[-0.023121, -0.038009, -0.091940], [0.078626, 0.121636, -0.017395]])
MARGIN = 0.002
NEAR_THE_OBJECT = 0.02  # a point farther from the box than this is of the cloth under it


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def score_sofa(programs, scene, options):
    """The share of the pixels with sensor depth that are within 5%."""
    truths = [
        cv2.imread(str(p), cv2.IMREAD_UNCHANGED) / 1000 for p in sorted(scene.glob("depth/*"))
    ]
    inputs = ("-export_path_metadata", "1", "-pattern_type", "glob", "-i", "images/*.png")
    graph = f"mvdepth=scene=sparse:threads=1:{options}"
    command = [programs / "ffmpeg", "-v", "error", "-nostdin", *inputs, "-vf", graph]
    before = cpu_seconds()
    done = subprocess.run(
        [*command, "-f", "rawvideo", "-"], cwd=scene, stdout=subprocess.PIPE, check=True
    )
    seconds = (cpu_seconds() - before) / len(truths)
    maps = np.frombuffer(done.stdout, np.float32).reshape(np.shape(truths))
    errors = [abs(maps[i][truths[i] > 0] / truths[i][truths[i] > 0] - 1) for i in MIDDLE_VIEWS]
    within = {limit: 100 * np.mean([np.mean(e < limit) for e in errors]) for limit in (0.02, 0.05)}
    known = 100 * np.mean(np.isfinite(np.concatenate(errors)))
    print(
        f"{options:24} within 5%: {within[0.05]:.1f}  within 2%: {within[0.02]:.1f}  "
        f"known: {known:.0f}  CPU s a view: {seconds:.2f}"
    )
    return within[0.05]


def fuse_temple(programs, scene):
    """The files of our own fusion, and of COLMAP's."""
    with tempfile.TemporaryDirectory() as out:
        fused = Path(out, "fused.ply")
        for command in (
            [programs / "fovea", "mvdepth", "--quiet", scene / "sparse", scene / "images", out],
            ["colmap", "stereo_fusion", "--workspace_path", out, "--output_path", fused],
        ):
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return {"Fovea": Path(out, "points.ply").read_bytes(), "COLMAP": fused.read_bytes()}


def score_temple(program, ply):
    """The share of the object's fused points that lie in its box."""
    body = ply.split(b"end_header\n", 1)[1]
    points = np.frombuffer(body, [("at", "<f4", 3), ("normal", "<f4", 3), ("rgb", "u1", 3)])
    outside = np.maximum(BOX[0] - points["at"], points["at"] - BOX[1]).max(axis=1)
    shares = {
        "all": outside,
        "brighter than 40": outside[points["rgb"].mean(axis=1) > 40],
        "within 2 cm of the box": outside[outside < NEAR_THE_OBJECT],
    }
    for name, distances in shares.items():
        print(
            f"temple by {program}, {name}: "
            f"{np.mean(distances <= MARGIN):.1%} of {len(distances)} points inside"
        )
    return 100 * np.mean(shares["brighter than 40"] <= MARGIN), len(points)


def main(build, shared):
    programs, scenes = Path(build, "bin").resolve(), Path(shared, "data/multiview").resolve()
    _, balanced, accurate, _ = (
        score_sofa(programs, scenes / "sofa", options)
        for options in ("preset=fast", "preset=balanced", "preset=accurate", "fill=0")
    )
    results = [balanced >= 84, accurate > balanced]
    for program, ply in fuse_temple(programs, scenes / "temple").items():
        inside, count = score_temple(program, ply)
        results.append(inside >= 95 and count > 10_000)
    print(f"{sum(results)} passed, {results.count(False)} failed")
    return results.count(False)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
