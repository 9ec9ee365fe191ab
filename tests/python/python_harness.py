# SPDX-License-Identifier: LGPL-2.1-or-later
"""Gives the tests the package of the build tree, and clips as arrays."""

import os
import signal
import subprocess
import sys
import warnings

import numpy as np
from harness import BUILD, CommandTest, series

PACKAGES = BUILD / "build/python"
sys.path.insert(0, str(PACKAGES))

import fovea  # noqa: E402


class PythonTest(CommandTest):
    WIDTH, HEIGHT = 320, 180

    def setUp(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("ignore", fovea.QualityWarning)

    @classmethod
    def samples(cls, name, pixel_format, dtype=np.uint8):
        cls.ffmpeg("-i", name, "-pix_fmt", pixel_format, "-f", "rawvideo", "samples.raw")
        return np.fromfile(cls.folder / "samples.raw", dtype)

    @classmethod
    def planes(cls, name, pixel_format="yuv420p", dtype=np.uint8):
        """Each frame of a 4:2:0 clip as (y, u, v)."""
        area = cls.WIDTH * cls.HEIGHT
        return [
            (
                frame[:area].reshape(cls.HEIGHT, -1),
                *frame[area:].reshape(2, cls.HEIGHT // 2, -1),
            )
            for frame in cls.samples(name, pixel_format, dtype).reshape(-1, area * 3 // 2)
        ]

    def assert_matches_log(self, result, log):
        self.assertEqual(list(result.frames), list(log["pooled_metrics"]))
        for name, values in result.frames.items():
            self.assertEqual(values.tolist(), series(log, name), name)
        self.assertEqual(result.frame_numbers.tolist(), [f["frameNum"] for f in log["frames"]])
        self.assertEqual(result.pooled, log["pooled_metrics"])
        self.assertEqual(result.aggregates, log["aggregate_metrics"])

    def start_python(self, code, **env):
        process = subprocess.Popen(
            [sys.executable, "-B", "-c", code],
            env={**os.environ, "PYTHONPATH": str(PACKAGES), **env},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            # A shell's background job would ignore it.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def output_of(self, process):
        said = process.communicate(timeout=60)[0]
        self.assertEqual(process.returncode, 0, said)
        return said


def score(references, distorted, **options):
    with fovea.Scorer(**options) as scorer:
        for pair in zip(references, distorted, strict=True):
            scorer.push(*pair)
        return scorer.finish()
