#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks lidarcalib on the shared KITTI frames, against NumPy and against KITTI's calibration.

Usage: compare.py BUILD_FOLDER SHARED_FOLDER [STARTS [--speed]]
It needs python3-opencv. It can print times, but only the results decide its exit status.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

FOCAL, CENTRE = 721.5377, (609.5593, 172.854)
TRUE_POSE = np.array(
    [
        [0.000234774, -0.999944155, -0.010563478, 0.057052448],
        [0.010449407, 0.010565354, -0.999889574, -0.075466719],
        [0.999945389, 0.000124365, 0.010451303, -0.269386912],
    ]
)
MOST_TURN, MOST_SHIFT = 0.3, 0.15
CLOUDS = {
    "lamppost-ascii.pcd": (1771, -10.1042, 0.0740, -2.1447),
    "street-ascii.pcd": (9311, 69.1420, -19.3770, 0.6694),
    "outdoor-binary.pcd": (69088, 0.3231, -0.9780, -0.6287),
    "outdoor-binary.ply": (69088, 0.3231, -0.9780, -0.6287),
    "room-compressed.pcd": (112586, 0.2314, 0.1339, 0.4124),
    "milk-rgba-compressed.pcd": (12575, 0.2496, -0.0966, -0.6968),
    "nuscenes.pcd.bin": (34688, 0.9833, -0.9822, -0.5034),
}


def offset(turns, shift=(0, 0, 0)):
    rotation = TRUE_POSE[:, :3]
    for axis, degrees in zip(np.eye(3), turns, strict=True):
        rotation = cv2.Rodrigues(axis * np.radians(degrees))[0] @ rotation
    return np.column_stack([rotation, TRUE_POSE[:, 3] + shift])


def directions(count):
    """Evenly over a sphere."""
    height = 1 - (2 * np.arange(count) + 1) / count
    radius, angle = np.sqrt(1 - height**2), np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), height])


def evaluate(depths, points, pose, is_classic=False):
    """The projected points, the pairs and the mutual information of one frame."""
    seen = points @ pose[:, :3].T + pose[:, 3]
    ahead = np.flatnonzero(seen[:, 2] > 1e-9)
    u, v = np.rint(FOCAL * seen[ahead, :2] / seen[ahead, 2:] + CENTRE).T
    inside = (u >= 0) & (u < depths.shape[1]) & (v >= 0) & (v < depths.shape[0])
    landed, pixels = ahead[inside], (v * depths.shape[1] + u)[inside].astype(int)
    order = np.lexsort((np.linalg.norm(seen[landed], axis=1), pixels))
    winners = order[np.unique(pixels[order], return_index=True)[1]]
    winners = winners[depths.flat[pixels[winners]] > 0]
    own, theirs = depths.flat[pixels[winners]], landed[winners]
    if is_classic:
        features, bins, span = (own, np.linalg.norm(points[theirs], axis=1)), 32, (0, 80)
    else:
        features, bins, span = (1 / own, 1 / seen[theirs, 2]), 64, (1 / 80, 1 / 4)
    joint = np.histogram2d(*features, bins, (span, span))[0]
    shares = (p[p > 0] / joint.sum() for p in (joint.sum(0), joint.sum(1), joint))
    first, second, both = (-np.sum(p * np.log(p)) for p in shares)
    return len(landed), len(winners), first + second - both


class Drive:
    def __init__(self, build, shared, scratch):
        self.programs, self.folder = Path(build, "bin").resolve(), Path(shared, "data/lidar")
        self.frames = [
            (
                cv2.imread(str(self.folder / f"depth/{i:06}.png"), cv2.IMREAD_UNCHANGED) / 256,
                np.fromfile(self.folder / f"velodyne/{i:06}.bin", "<f4")
                .reshape(-1, 4)[:, :3]
                .astype(float),
            )
            for i in range(8)
        ]
        self.own_depths = f"{scratch}/%d.pfm"
        views = ("-i", "image_02/%06d.png", "-i", "image_03/%06d.png")
        self.ffmpeg(
            *views, "-lavfi", "stereodepth=calib=calib.txt:output=depth", self.own_depths
        ).check_returncode()

    def ffmpeg(self, *arguments):
        command = [self.programs / "ffmpeg", "-v", "fatal", "-nostdin", *arguments]
        return subprocess.run(command, cwd=self.folder, stdout=subprocess.PIPE, check=False)

    def run(self, options, pose=None, depths=None, prefix=""):
        """The log, with the exit status."""
        words = "" if pose is None else "pose=" + "|".join(map(str, pose.flat)) + ":"
        graph = f"lidarcalib=calib=calib.txt:scans=velodyne/%06d.bin:log_path=-:{words}{options}"
        done = self.ffmpeg(
            "-i", depths or self.own_depths, "-vf", prefix + graph, "-f", "null", "-"
        )
        return {**json.loads(done.stdout or '{"status": "refused"}'), "exit": done.returncode}

    def series(self, name, *arguments):
        return np.array([frame["metrics"][name] for frame in self.run(*arguments)["frames"]])


def check_scores(drive):
    for is_classic, options in enumerate(("objective=metric", "objective=classic:max_depth=80")):
        for pose in (None, offset((0, 1, 0))):
            got = [
                drive.series(name, options, pose, "depth/%06d.png")
                for name in ("projected", "pairs", "mi")
            ]
            expected = [
                evaluate(*f, TRUE_POSE if pose is None else pose, is_classic) for f in drive.frames
            ]
            apart = np.transpose(got) - expected
            counts, mi = abs(apart[:, :2].sum(0)).max(), abs(apart[:, 2]).max()
            print(
                f"{options:31} mi {np.mean(got[2]):.6f}; "
                f"from NumPy's: counts {counts:.0f}, a frame's mi {mi:.1e}"
            )
            yield counts <= 2 and mi <= 5e-4


def error_of(result):
    pose = np.array(result["camera_from_lidar"])
    turn = np.degrees(np.linalg.norm(cv2.Rodrigues(pose[:, :3] @ TRUE_POSE[:, :3].T)[0]))
    return turn, np.linalg.norm(pose[:, 3] - TRUE_POSE[:, 3])


def check_recovery(drive, degrees, starts, least):
    errors, flagged, silent = [], 0, 0
    for direction in directions(starts):
        result = drive.run("mode=solve", offset(degrees * direction, 0.25 * direction))
        if result["exit"]:
            flagged += 1
            continue
        errors.append(error_of(result))
        silent += errors[-1][0] >= MOST_TURN or errors[-1][1] >= MOST_SHIFT
    hits = starts - flagged - silent
    print(
        f"from {degrees} degrees: {hits} hits, {flagged} flagged, {silent} missed in silence; "
        f"median error {np.median(errors, 0).round(3)}, worst {np.max(errors, 0).round(3)}"
    )
    return hits >= least * starts and not silent


def check_relative(drive, scratch, starts):
    """From 5 degrees off, a fit must end near KITTI's pose or fail."""
    chance, own = np.random.default_rng(1), drive.own_depths
    for i in range(len(drive.frames)):
        inverse = 1 / cv2.imread(own % (i + 1), cv2.IMREAD_UNCHANGED)
        unknown = chance.uniform(1, 100) * (inverse + chance.uniform(0, 0.1))
        cv2.imwrite(f"{scratch}/inverse{i}.pfm", unknown)
    model = f"monodepth={drive.folder.resolve().parent}/onnx/meter_kitti_xxs.onnx:normalize=unit,"
    for name, depths, prefix, options, least in (
        ("inverse stereo depth", f"{scratch}/inverse%d.pfm", "", ":objective=relative", starts),
        ("METER", "image_02/%06d.png", model, "", 0),
    ):
        poses = (offset(5 * direction, 0.1 * direction) for direction in directions(starts))
        results = [drive.run("mode=solve" + options, pose, depths, prefix) for pose in poses]
        errors = np.array([error_of(result) for result in results])
        succeeded = np.array([not result["exit"] for result in results])
        print(
            f"{name}: {succeeded.sum()} of {starts} succeed; errors from "
            f"{errors.min(0).round(2)} to {errors.max(0).round(2)}, "
            f"median {np.median(errors, 0).round(2)}"
        )
        yield succeeded.sum() >= least and (errors[succeeded] < (MOST_TURN, MOST_SHIFT)).all()


def check_lenses(drive, scratch):
    """OpenCV warps the depth maps into the picture of a lens, which a ROS file then describes."""
    matrix = np.array([[FOCAL, 0, CENTRE[0]], [0, FOCAL, CENTRE[1]], [0, 0, 1]])
    height, width = drive.frames[0][0].shape
    pixels = np.mgrid[:width, :height].T.reshape(-1, 1, 2).astype(float)
    for model, terms, undistort in (
        ("plumb_bob", [-0.2, 0.07, 0.002, -0.001, 0], cv2.undistortPoints),
        ("rational_polynomial", [0.3, 0.1, 0.002, -0.001, 0.01, 0.5, 0.1, 0], cv2.undistortPoints),
        ("equidistant", [0.05, -0.02, 0.01, 0], cv2.fisheye.undistortPoints),
    ):
        places = undistort(pixels, matrix, np.array(terms), P=matrix).astype(np.float32)
        for i, (depths, _) in enumerate(drive.frames):
            warped = cv2.remap(depths, places.reshape(height, width, 2), None, cv2.INTER_NEAREST)
            cv2.imwrite(f"{scratch}/{i}.png", (warped * 256).astype(np.uint16))
        camera = f"K: {matrix.tolist()}\nD: {terms}\ndistortion_model: {model}\n"
        Path(scratch, "camera.yaml").write_text(camera)
        options = f"mode=solve:calib={scratch}/camera.yaml"
        result = drive.run(options, offset((3, -4, 2), (0.1, 0, -0.1)), f"{scratch}/%d.png")
        turn, shift = (np.inf, np.inf) if result["exit"] else error_of(result)
        print(f"{model}: {turn:.2f} degrees and {shift:.3f} m from KITTI's pose")
        yield turn < MOST_TURN and shift < MOST_SHIFT
        status = drive.run("mode=solve", None, f"{scratch}/%d.png")["status"]
        print(f"{model}, declared as undistorted: {status}")
        yield status == "distorted"


def check_monitor(drive, starts):
    for window in (1, 4):
        options = f"mode=monitor:window={window}"
        sound = drive.series("drift_deg", options).max()
        drifted = min(
            drive.series("drift_deg", options, offset(d)).min() for d in directions(starts)
        )
        print(
            f"window of {window}: at most {sound:.2f} degrees without drift, "
            f"at least {drifted:.2f} with 1"
        )
        yield sound < 0.5 < drifted


def check_clouds(build, shared):
    for name, expected in CLOUDS.items():
        command = [Path(build, "tests/cloud_mean"), Path(shared, "data/lidar-formats", name)]
        got = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()
        yield np.allclose([float(word) for word in got], expected, rtol=0, atol=1e-4)


def print_speed(drive):
    """The two take turns."""
    millions = sum(len(points) for _, points in drive.frames) / 1e6
    command = [
        drive.programs / "fovea",
        "bench",
        "--metrics=lidar,lidar_fit",
        "--cpu=avx2,avx512,neon",
        "--json=-",
    ]
    rounds = {}
    for _ in range(5):
        times = []
        for _ in range(3):
            start = time.process_time()
            for frame in drive.frames:
                evaluate(*frame, TRUE_POSE)
            times.append((time.process_time() - start) * 1e3 / millions)
        done = subprocess.run([*command, "--drive", drive.folder], capture_output=True, check=True)
        for cell in json.loads(done.stdout)["cells"]:
            if "skipped" not in cell:
                ms = cell["ms_per_frame"]
                rounds.setdefault((cell["cpu"], cell["metric"]), []).append(
                    (ms, np.median(times) / ms)
                )
    for (cpu, metric), pairs in rounds.items():
        ms, ratio = np.median(pairs, 0)
        print(
            f"{metric} with {cpu}: {ms:.2f} ms"
            + (f", {ratio:.0f} times as fast as NumPy" if metric == "lidar" else "")
        )


def check_manual(drive):
    """The two commands that open doc/reference/lidarcalib.md, as they are written."""
    page = Path(__file__).resolve().parents[2] / "doc/reference/lidarcalib.md"
    commands = re.findall(r"(?m)^    (ffmpeg .*)", page.read_text().replace("\\\n", ""))
    links = {"left": "image_02", "right": "image_03"}
    with tempfile.TemporaryDirectory() as folder:
        for name in ("left", "right", "depth", "velodyne", "calib.txt"):
            Path(folder, name).symlink_to(drive.folder.resolve() / links.get(name, name))
        done = subprocess.run(
            ["/bin/sh", "-ec", "\n".join(commands)],
            cwd=folder,
            env={"PATH": str(drive.programs)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
    print(f"The manual's commands exit with {done.returncode}")
    return not done.returncode and "Gate passed" in done.stderr


def main(build, shared, starts="100", speed=None):
    with tempfile.TemporaryDirectory() as scratch:
        drive = Drive(build, shared, scratch)
        right, shifted = (
            drive.run("mode=solve"),
            drive.run("mode=solve:start_number=1", prefix="trim=end_frame=7,"),
        )
        print(f"KITTI's pose: {right['status']}. With each frame's next scan: {shifted['status']}")
        results = [
            right["status"] == "unchanged" and not right["exit"],
            shifted["exit"] != 0 and "fitted" in shifted,
            check_manual(drive),
            *check_scores(drive),
            *check_lenses(drive, scratch),
            *check_relative(drive, scratch, int(starts) // 5),
            *check_clouds(build, shared),
            *check_monitor(drive, min(int(starts), 12)),
            check_recovery(drive, 10, int(starts), 0.95),
            check_recovery(drive, 20, int(starts), 0.85),
        ]
        if speed:
            print_speed(drive)
    print(f"{sum(results)} passed, {len(results) - sum(results)} failed")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if 3 <= len(sys.argv) <= 5 else __doc__)
