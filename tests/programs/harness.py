"""Runs the built programs on clips that the tests make."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FOVEA_BUILD", SOURCE)).resolve()
FFMPEG, FFPROBE, FOVEA = (BUILD / "build/bin" / name for name in ("ffmpeg", "ffprobe", "fovea"))
FRAMES = 12


class ProgramTest(unittest.TestCase):
    """Each class has a folder, with a reference ref.mkv and a blurred copy dis.mkv."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="fovea-test-"))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        source = f"testsrc2=size=176x100:rate=24000/1001,trim=end_frame={FRAMES}"
        cls.ffmpeg("-f", "lavfi", "-i", source, "-c:v", "ffv1", "ref.mkv")
        cls.derive("ref.mkv", "dis.mkv", "gblur=sigma=0.8")

    @classmethod
    def call(cls, *command, succeeds=True, **options):
        done = subprocess.run(
            command,
            cwd=cls.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
            **options,
        )
        if done.returncode < 0 or (done.returncode == 0) != succeeds:
            raise AssertionError(f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}")
        return done

    @classmethod
    def ffmpeg(cls, *arguments, **options):
        return cls.call(FFMPEG, "-hide_banner", "-nostats", "-y", *arguments, **options)

    @classmethod
    def derive(cls, source, name, filters, *options):
        codec = "rawvideo" if name.endswith(".nut") else "ffv1"
        cls.ffmpeg(
            "-i", source, "-vf", filters, "-fps_mode", "passthrough", "-c:v", codec, *options, name
        )
        return name

    def run_graph(self, graph, dis="dis.mkv", ref="ref.mkv", before=(), after=(), **options):
        inputs = ("-i", dis, "-i", ref)
        return self.ffmpeg(*before, *inputs, "-lavfi", graph, *after, "-f", "null", "-", **options)

    def score(self, options="", prefix="", **arguments):
        """The JSON log, with ffmpeg's messages under "stderr"."""
        done = self.run_graph(f"{prefix}quality=log_path=-:{options}".rstrip(":"), **arguments)
        return {**json.loads(done.stdout), "stderr": done.stderr}


def rows(log):
    return [frame["metrics"] for frame in log["frames"]]


def series(log, name):
    return [row[name] for row in rows(log)]
