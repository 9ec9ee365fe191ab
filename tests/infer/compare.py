#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks the learned-model filters with the shared trained models, against NumPy and OpenCV.

Usage: compare.py BUILD_FOLDER SHARED_FOLDER [LIBONNXRUNTIME_WITH_OPENVINO]
It needs python3-opencv and the onnxruntime package.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime  # noqa: E402

IMAGENET = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
BALL, MOTORCYCLE = 32, 3


def read_rgb(path):
    return cv2.imread(str(path))[..., ::-1].astype(np.float32) / 255


def read_truth(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED).astype(float)


def size_of(picture):
    return picture.shape[1::-1]


def to_tensor(picture, size, normalize="unit"):
    picture = cv2.resize(picture, size)
    if normalize == "imagenet":
        picture = (picture - IMAGENET[0]) / IMAGENET[1]
    return np.ascontiguousarray(picture.transpose(2, 0, 1)[None])


def sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


def rank_correlation(a, b):
    return np.corrcoef(a.argsort().argsort(), b.argsort().argsort())[0, 1]


class Runner:
    def __init__(self, build, shared, scratch):
        self.programs, self.data = Path(build, "bin").resolve(), Path(shared, "data").resolve()
        self.scratch, self.sessions = Path(scratch), {}

    def model(self, name):
        return self.data / f"onnx/{name}.onnx"

    def network(self, name, *tensors):
        if name not in self.sessions:
            self.sessions[name] = onnxruntime.InferenceSession(self.model(name))
        names = (given.name for given in self.sessions[name].get_inputs())
        return self.sessions[name].run(None, dict(zip(names, tensors, strict=True)))

    def call(self, program, *arguments, **options):
        command = [self.programs / program, *arguments]
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, check=True, **options
        )

    def filter(self, graph, *paths, kind=np.float32, **options):
        """The output's planes, and the messages."""
        inputs = (word for path in paths for word in ("-i", path))
        done = self.call("ffmpeg", *inputs, "-lavfi", graph, "-f", "rawvideo", "-", **options)
        return np.frombuffer(done.stdout, kind).reshape(
            -1, *read_rgb(paths[0]).shape[:2]
        ), done.stderr.decode()


def check_depth(run):
    def compare(name, normalize, size, path, truth):
        picture = read_rgb(path)
        (raw,) = run.network(name, to_tensor(picture, size, normalize))
        expected = cv2.resize(raw[0, 0], size_of(picture))
        (got,), _ = run.filter(f"monodepth={run.model(name)}:normalize={normalize}", path)
        known = truth > 0
        return np.abs(got / expected - 1).max(), rank_correlation(got[known], truth[known])

    street = run.data / "stereo/kitti07_169"
    disparities = read_truth(street / "disp.png")
    depths = (disparities > 0) / np.maximum(disparities, 1)
    for normalize, least, most in (("unit", 0.97, 0.99), ("imagenet", -0.1, 0.1)):
        apart, rho = compare("meter_kitti_xxs", normalize, (640, 192), street / "left.png", depths)
        print(
            f"METER on KITTI, {normalize}: within {apart:.1e} of NumPy, rank correlation {rho:.3f}"
        )
        yield apart < 1e-3 and least < rho < most
    sofa = run.data / "multiview/sofa"
    apart, rho = np.transpose(
        [
            compare("meter_nyu_xxs", "imagenet", (256, 192), p, read_truth(sofa / "depth" / p.name))
            for p in sorted((sofa / "images").iterdir())
        ]
    )
    print(
        f"METER on sofa: within {apart.max():.1e}, "
        f"rank correlation {rho.min():.3f} to {rho.max():.3f}"
    )
    yield apart.max() < 1e-3 and np.allclose([rho.min(), rho.max()], [0.73, 0.89], atol=0.01)


def check_matte(run):
    path = run.data / "multiview/temple/images/templeR0021.png"
    picture = read_rgb(path)
    raw = run.network("u2netp", to_tensor(picture, (320, 320), "imagenet"))[0]
    expected = cv2.resize(raw[0, 0], size_of(picture))
    (soft,), _ = run.filter(f"matte={run.model('u2netp')}:output=soft", path, kind=np.uint8)
    (mask,), _ = run.filter(f"matte={run.model('u2netp')}", path, kind=np.uint8)
    bright, apart = picture.max(2) * 255 > 40.5, np.abs(soft - 255 * expected).max()
    iou = (bright & (mask > 0)).sum() / (bright | (mask > 0)).sum()
    print(f"U2-Net: within {apart:.2f} of 255, IoU {iou:.3f}")
    yield apart < 0.6 and ((mask > 0) != (expected > 0.5)).sum() < 5 and abs(iou - 0.92) < 0.01


def detect_with_numpy(run, picture, label):
    """The best box of a class, as its corners and score."""
    gain = 640 / max(size_of(picture))
    width, height = (round(gain * side) for side in size_of(picture))
    left, top = (640 - width) // 2, (640 - height) // 2
    tensor = np.full((1, 3, 640, 640), 114 / 255, np.float32)
    tensor[..., top : top + height, left : left + width] = to_tensor(picture, (width, height))
    rows = run.network("yolov8n_int8", tensor)[0][0]
    best = rows[:, rows[4 + label].argmax()]
    centre = best[:2] - (left, top)
    return np.concatenate([centre - best[2:4] / 2, centre + best[2:4] / 2]) / gain, best[4 + label]


def draw_sphere(path, x, y, radius):
    """A lit, gray sphere on a dark ground."""
    u, v = (np.mgrid[:720, :1280][::-1] + 0.5 - np.reshape([x, y], (2, 1, 1))) / radius
    facing = np.sqrt(np.maximum(1 - u * u - v * v, 0))
    light = 0.25 + 0.7 * np.maximum(-0.4 * u - 0.5 * v + 0.77 * facing, 0)
    cv2.imwrite(str(path), 255 * np.where(facing > 0, light, 0.1))


def detect(run, path, label):
    classes = "" if label == BALL else ":classes=motorcycle"
    graph = f"spheredetect={run.model('yolov8n_int8')}{classes},showinfo,format=gray"
    _, said = run.filter(graph, path, kind=np.uint8)
    (found,) = re.findall(r"region: \((\d+), (\d+)\) -> \((\d+), (\d+)\).*confidence: (\d+)", said)
    return np.array(found[:4], float), int(found[4]) / 1e4


def check_detection(run):
    """The model quantises its input, so rounding in the resize moves NumPy's own box by 3 pixels.

    The exact comparison therefore has a picture of 640 columns, which needs no resizing.
    """
    draw_sphere(run.scratch / "sphere.png", 500, 330, 110)
    for path, label, figure in (
        (run.data / "stereo/motorcycle/left.png", MOTORCYCLE, (98, 60, 681, 444)),
        (run.scratch / "sphere.png", BALL, (390, 220, 610, 440)),
    ):
        box, score = detect(run, path, label)
        yield np.allclose(box, figure, atol=3) and (label == BALL or abs(score - 0.91) < 0.01)
        picture, small = cv2.imread(str(path)), run.scratch / "small.png"
        height = picture.shape[0] * 640 // picture.shape[1]
        cv2.imwrite(str(small), cv2.resize(picture, (640, height)))
        got, expected = detect(run, small, label), detect_with_numpy(run, read_rgb(small), label)
        apart = [np.abs(a - b).max() for a, b in zip(got, expected, strict=True)]
        print(
            f"YOLOv8, class {label}: {box} at {score:.3f}; "
            f"within {apart[0]:.2f} pixels and {apart[1]:.1e} of NumPy"
        )
        yield apart[0] <= 0.5 and apart[1] < 1e-4


def check_matching(run):
    name, figures = "xfeat_roma_shaped", []
    for pair in sorted(path.parent for path in run.data.glob("stereo/*/disp.png")):
        paths = pair / "left.png", pair / "right.png"
        size = size_of(read_rgb(paths[0]))
        flow, logits = run.network(name, *(to_tensor(read_rgb(p), (640, 480)) for p in paths))[2:]
        expected = [(cv2.resize(f, size) + 1) * s / 2 for f, s in zip(flow[0], size, strict=True)]
        (y, certainty, x), said = run.filter(f"densematch={run.model(name)}", *paths)
        same = np.hypot(x - expected[0], y - expected[1]) < 0.01
        same &= np.abs(certainty - sigmoid(cv2.resize(logits[0, 0], size))) < 1e-3
        truth = read_truth(pair / "disp.png") / 256
        rows, columns = np.mgrid[: size[1], : size[0]] + 0.5
        errors = np.hypot(columns - truth - x, rows - y)[(truth > 0) & (certainty > 0.5)]
        figures.append(
            (same.mean(), float(re.search(r"valid mean:(\S+)", said)[1]), np.median(errors))
        )
    least, most = np.min(figures, 0), np.max(figures, 0)
    print(
        f"XFeat: at least {least[0]:.2%} of pixels as NumPy's, {least[1]:.0%} to {most[1]:.0%} "
        f"certain, median error {least[2]:.2f} to {most[2]:.2f} pixels"
    )
    yield least[0] > 0.999 and np.allclose([least[1], most[1]], [0.62, 0.84], atol=0.01)
    yield np.allclose([least[2], most[2]], [0.9, 2.3], atol=0.15)


def check_providers(run, library):
    """Which one wins depends on the machine, but it is timed once, and its results are right."""
    env = {**os.environ, "FOVEA_ONNXRUNTIME": library, "FOVEA_CACHE": str(run.scratch)}
    graph = f"monodepth={run.model('meter_nyu_xxs')}:normalize=imagenet:provider="
    path = run.data / "multiview/sofa/images/00209.png"
    (cpu, _), (first, timed), (_, recalled) = (
        run.filter(graph + provider, path, env=env) for provider in ("cpu", "auto", "auto")
    )
    (entry,) = run.scratch.glob("providers/*")
    choice = json.loads(entry.read_text())
    print(f"provider=auto: {choice['provider']}, of {choice['ms']}")
    yield choice["ms"][choice["provider"]] == min(ms for ms in choice["ms"].values() if ms)
    yield "Timed" in timed and "Timed" not in recalled and np.abs(first / cpu - 1).mean() < 0.01
    entry.write_text(json.dumps({**choice, "provider": "openvino"}))
    yield "provider:openvino" in run.filter(graph + "auto", path, env=env)[1]
    no_gpus = {"VK_ICD_FILENAMES": "/none", "OCL_ICD_VENDORS": "/none"}
    said = run.call("fovea", "doctor", env={**env, **no_gpus}).stdout.decode()
    yield "provider openvino: passed" in said and "openvino was chosen" in said


def main(build, shared, library=None):
    with tempfile.TemporaryDirectory() as scratch:
        run = Runner(build, shared, scratch)
        results = [
            *check_depth(run),
            *check_matte(run),
            *check_detection(run),
            *check_matching(run),
        ]
        results += check_providers(run, library) if library else []
    print(f"{sum(results)} passed, {len(results) - sum(results)} failed")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if 3 <= len(sys.argv) <= 4 else __doc__)
