#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks stereodepth with no option but the calibration, on imperfect pairs and on a raw rig.

Usage: real_cameras.py BUILD_FOLDER SHARED_FOLDER
It needs python3-opencv.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

CALIBRATIONS = (
    "intrinsics.yml|extrinsics.yml",
    "stereo.xml",
    "ros_left.yaml|ros_right.yaml",
    "camchain.yaml",
)
Check = tuple[str, bool]


class Matcher:
    def __init__(self, build: str, scratch: Path) -> None:
        self.ffmpeg, self.log = Path(build, "bin/ffmpeg").resolve(), scratch / "log.json"
        self.scratch = scratch
        self.values: dict[str, float] = {}
        self.warnings: list[str] = []

    def match_files(self, *files: Path, options: str = "") -> NDArray[np.float32]:
        """Relative paths in the options start at the first file's folder."""
        inputs = [word for file in files for word in ("-i", file.resolve())]
        graph = f"stereodepth=log_path={self.log}:{options}".rstrip(":")
        command = [self.ffmpeg, "-v", "error", "-nostdin", *inputs, "-lavfi", graph]
        done = subprocess.run(
            [*command, "-f", "rawvideo", "-"],
            check=True,
            stdout=subprocess.PIPE,
            cwd=files[0].parent,
        )
        log = json.loads(self.log.read_text())
        self.values, self.warnings = log["frames"][0]["metrics"], log["fovea"]["warnings"]
        return np.frombuffer(done.stdout, np.float32)

    def match(self, left: NDArray, right: NDArray, options: str = "") -> NDArray[np.float32]:
        files = self.scratch / "left.pgm", self.scratch / "right.pgm"
        for file, view in zip(files, (left, right), strict=True):
            cv2.imwrite(str(file), view)
        return self.match_files(*files, options=options).reshape(left.shape)


def moved(view: NDArray, right: int = 0, down: int = 0, degrees: float = 0) -> NDArray:
    height, width = view.shape
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    matrix[:, 2] += right, down
    return cv2.warpAffine(
        view, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )


def check_pairs(matcher: Matcher, data: Path) -> Iterator[Check]:
    errors: dict[str, list[float]] = {}
    wrong_order = 0
    for info in sorted(data.glob("stereo/*/info.txt")):
        left, right = (cv2.imread(str(info.parent / f"{n}.png"), 0) for n in ("left", "right"))
        truth = cv2.imread(str(info.parent / "disp.png"), cv2.IMREAD_UNCHANGED) / 256
        count = dict(line.split("=") for line in info.read_text().split())["ndisp"]
        median = round(np.median(truth[truth > 0]))
        darker = cv2.convertScaleAbs(moved(right, down=3, degrees=0.3), alpha=0.7)
        for name, view, options, shift in (
            ("given range", right, f"disparities={count}", 0),
            ("automatic range", right, "", 0),
            ("lower, rolled and darker", darker, "", 0),
            ("half behind the screen", moved(right, right=median), "", median),
        ):
            is_right = abs(matcher.match(left, view, options) + shift - truth) <= 2
            errors.setdefault(name, []).append(100 - 100 * is_right[truth > 0].mean())
            wrong_order += matcher.values["swapped"] != 0
        matcher.match(right, left)
        wrong_order += matcher.values["swapped"] != 1
    means = {name: np.mean(values) for name, values in errors.items()}
    for name, mean in means.items():
        limit = means["given range"] + 0.3 if "range" in name else means["automatic range"] + 3
        yield f"bad-2, {name}: {mean:.2f}%", mean <= limit
    yield f"pairs whose order was misjudged: {wrong_order}", not wrong_order


def check_chessboard(matcher: Matcher, folder: Path) -> Iterator[Check]:
    found: dict[str, list[float]] = {calibration: [] for calibration in CALIBRATIONS}
    truth, warnings = [], 0
    for corners in sorted(folder.glob("corners*.txt")):
        x, y, depths = np.loadtxt(corners).T
        truth.extend(depths)
        views = [folder / f"{side}{corners.stem[-2:]}.jpg" for side in ("left", "right")]
        for calibration, values in found.items():
            depth = matcher.match_files(*views, options=f"output=depth:calib={calibration}")
            values.extend(depth.reshape(480, 640)[y.round().astype(int), x.round().astype(int)])
            warnings += len(matcher.warnings)
    for calibration, values in found.items():
        near = 100 * np.mean(abs(np.divide(values, truth) - 1) <= 0.02)
        spread = np.max(abs(np.divide(values, found[CALIBRATIONS[0]]) - 1))
        text = f"corners within 2%, {calibration}: {near:.1f}%, at most {spread:.0e} from the first"
        yield text, near >= 94 and spread < 1e-3
    yield f"warnings about the rig: {warnings}", not warnings


def check_photograph(matcher: Matcher, file: Path) -> Check:
    """The snow at the photographer's feet is nearer than the far bank."""
    disparity = matcher.match_files(file).reshape(480, 640)
    bank, snow = np.median(disparity[20:150, 200:500]), np.median(disparity[400:, 200:500])
    text = f"{file.name}: the far bank is at {bank:.0f} and the foreground at {snow:.0f}"
    return text, -110 < bank < snow - 3 < -85 and matcher.values["swapped"] == 0


def main(build: str, shared: str) -> bool:
    data = Path(shared, "data")
    with tempfile.TemporaryDirectory() as scratch:
        matcher = Matcher(build, Path(scratch))
        checks = [*check_pairs(matcher, data), *check_chessboard(matcher, data / "rigs/chessboard")]
        checks.append(check_photograph(matcher, data / "rigs/others/frozenpond.mpo"))
    for text, passed in checks:
        print("ok    " if passed else "FAILED", text)
    failed = sum(not passed for _, passed in checks)
    print(f"{len(checks) - failed} passed, {failed} failed")
    return failed > 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
