# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the built programs on clips that the tests make."""

import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from unittest import mock

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FOVEA_BUILD", SOURCE)).resolve()
FFMPEG, FFPROBE, FOVEA = (BUILD / "build/bin" / name for name in ("ffmpeg", "ffprobe", "fovea"))
STAND_IN = BUILD / "build/tests/stand-in"
ENVIRONMENT = dict(os.environ)  # before any test changes it
FRAMES = 12
OLDER_LOG = '{"version": "0", "frames": []}'
FOOTAGE_FRAMES = 48
QUICK = ("--preset=veryfast", "--threads=1")
OWN_FILTERS = "quality|libvmaf|(stereo|mv|mono)depth|lidarcalib|matte|spheredetect|densematch"
ODD_NAME = 'it\'s <b>%d: [a], "b"\n\\ü.mp4'


class ProgramTest(unittest.TestCase):
    """Each class has a folder, with a reference ref.mkv and a blurred copy dis.mkv."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="fovea-test-"))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.make_clips()

    @classmethod
    def make_clips(cls):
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

    def assert_notes(self, log, kind, *patterns):
        """The log has just these warnings or conversions, and each was printed once."""
        notes = log["fovea"][kind]
        self.assertEqual(len(notes), len(patterns), notes)
        for note, pattern in zip(notes, patterns, strict=True):
            self.assertRegex(note, pattern)
            self.assertEqual(log["stderr"].count(note), 1)
        coded = [d for d in log["fovea"]["diagnostics"] if is_info(d) == (kind == "conversions")]
        self.assertEqual(len(coded), len(notes), coded)
        for note, diagnostic in zip(notes, coded, strict=True):
            self.assertTrue(note.startswith(diagnostic["message"]), diagnostic)

    def assert_refused(self, graph, message, **arguments):
        """One error of ours, and an older log is left alone."""
        (self.folder / "older.json").write_text(OLDER_LOG)
        graph = graph.replace("LOG", "log_path=older.json")
        done = self.run_graph(graph, before=("-v", "error"), succeeds=False, **arguments)
        ours = [
            line
            for line in done.stderr.splitlines()
            if re.match(rf"\[Parsed_({OWN_FILTERS})", line) and "Failed to configure" not in line
        ]
        self.assertEqual(len(ours), 1, done.stderr)
        self.assertIn(message, ours[0])
        self.assertEqual((self.folder / "older.json").read_text(), OLDER_LOG)

    def follow_page(self, page, leaving_out=()):
        """Runs a page's commands as they are written, and returns what they have printed."""
        text = (SOURCE / page).read_text().replace("\\\n    ", "").replace("build/bin/", "")
        commands = re.findall(r"(?m)^    ((?:ffmpeg|ffprobe|fovea) .*)", text)
        commands = [c for c in commands if not any(word in c for word in leaving_out)]
        self.assertTrue(commands, page)
        env = {**os.environ, "PATH": f"{FFMPEG.parent}:{os.environ['PATH']}"}
        done = self.call("sh", "-ec", "\n".join(commands), env=env)
        return done.stdout + done.stderr

    @classmethod
    def needs_model(cls, name):
        if not (BUILD / f"build/models/{name}.json").exists():
            raise unittest.SkipTest(f"this build lacks the model {name}")

    @classmethod
    def needs_x264(cls):
        if "libx264" not in cls.call(FFMPEG, "-encoders").stdout:
            raise unittest.SkipTest("this FFmpeg has no libx264")


class FootageTest(ProgramTest):
    """Here ref.mkv is a pan across a textured scene, and dis.mkv holds a lossy encode's frames."""

    @classmethod
    def make_clips(cls):
        source = (
            "testsrc2=size=432x240:rate=24000/1001,noise=alls=50,gblur=sigma=1,"
            f"eq=contrast=0.7:saturation=0.4,crop=320:180:2*n:n,trim=end_frame={FOOTAGE_FRAMES}"
        )
        cls.ffmpeg("-f", "lavfi", "-i", source, "-c:v", "ffv1", "ref.mkv")
        cls.ffmpeg("-i", "ref.mkv", "-c:v", "mpeg4", "-q:v", "6", "-bf", "2", "lossy.mp4")
        cls.derive("lossy.mp4", "dis.mkv", "null")


class CommandTest(FootageTest):
    def setUp(self):
        """Each test has a cache of its own for the trials of ladders."""
        cache = self.enter(tempfile.TemporaryDirectory(prefix="fovea-test-"))
        self.enter(mock.patch.dict(os.environ, FOVEA_CACHE=cache))

    def enter(self, context):
        self.addCleanup(context.__exit__, None, None, None)
        return context.__enter__()

    def fovea(self, *arguments, status=0, **options):
        done = self.call(FOVEA, *arguments, succeeds=not status, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def load(self, name):
        return json.loads((self.folder / name).read_text())

    def compare(self, *arguments, **options):
        return json.loads(self.fovea("compare", *arguments, "--json=-", **options).stdout)

    def assert_error(self, message, *arguments):
        said = self.fovea(*arguments, status=2).stderr
        self.assertEqual(said.count("\n"), 1, said)
        self.assertIn(message, said)

    @classmethod
    def join(cls, name, *parts):
        (cls.folder / name).write_bytes(b"".join((cls.folder / p).read_bytes() for p in parts))


class LadderTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.needs_x264()
        # x264's AVX-512 code reads memory that it has not set. This has glibc fill that with zeros.
        self.enter(mock.patch.dict(os.environ, MALLOC_PERTURB_="255"))

    def ladder(self, *arguments, **options):
        return json.loads(self.fovea("ladder", *arguments, "--json=-", **options).stdout)

    def run_command(self, rung):
        """Runs a rung's ffmpeg command, and returns the name of its encode."""
        name = rung["command"].split()[-1]
        (self.folder / name).unlink(missing_ok=True)
        self.call("sh", "-c", f"'{FFMPEG.parent}'/{rung['command']}")
        return name

    def probe(self, name, entries, streams="v:0"):
        arguments = ("-of", "json", "-select_streams", streams, "-show_entries", entries)
        return json.loads(self.call(FFPROBE, *arguments, name).stdout)

    def key_frame_times(self, name):
        """In seconds from the first frame, to a tenth."""
        packets = self.probe(name, "packet=pts_time,flags")["packets"]
        start = float(packets[0]["pts_time"])
        return [round(float(p["pts_time"]) - start, 1) for p in packets if "K" in p["flags"]]


class TitleTest(LadderTest):
    """Here title.mkv is 16 s of four unlike shots, with a beep from 1 s to 2 s."""

    CUTS, FRAMES = (0, 130, 190, 285), 400

    @classmethod
    def make_clips(cls):
        texture = "testsrc2=size=640x360,noise=alls=50,gblur=sigma=1"
        shots = (
            f"{texture},eq=contrast=0.7,crop=192:108:n:n/2",
            f"{texture},crop=192:108:400-3*n:200,noise=alls=14:allf=t",
            f"{texture},gblur=sigma=2,eq=brightness=-0.2:contrast=0.5,crop=192:108:200:n",
            f"{texture},crop=192:108:440-2*n:60,negate",
        )
        ends = (*cls.CUTS[1:], cls.FRAMES)
        graph = "".join(
            f"{shot},trim=end_frame={end - first}[{first}];".replace("[", "[s")
            for shot, first, end in zip(shots, cls.CUTS, ends, strict=True)
        )
        graph += "".join(f"[s{first}]" for first in cls.CUTS) + "concat=n=4,format=yuv420p;"
        graph += "sine=duration=1,asetpts=PTS+1/TB"
        cls.ffmpeg("-lavfi", graph, "-c:v", "ffv1", "-c:a", "pcm_s16le", "title.mkv")


class StereoTest(ProgramTest):
    """Here the clips are of the rendered scene: left.mkv, right.mkv, and both in sbs.mkv."""

    WIDTH, HEIGHT, PAIRS, NEAREST = 240, 136, 4, 30

    @classmethod
    def render(cls, pixel_format):
        numbers = (cls.WIDTH, cls.HEIGHT, cls.PAIRS, cls.NEAREST)
        command = [BUILD / "build/tests/render", pixel_format, *map(str, numbers)]
        return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout

    @classmethod
    def make_clips(cls):
        (cls.folder / "sbs.rgb").write_bytes(cls.render("rgb24"))
        raw = ("-f", "rawvideo", "-pixel_format", "rgb24", "-s", f"{2 * cls.WIDTH}x{cls.HEIGHT}")
        cls.ffmpeg(*raw, "-i", "sbs.rgb", "-pix_fmt", "yuv444p", "-c:v", "ffv1", "sbs.mkv")
        cls.derive("sbs.mkv", "left.mkv", "crop=iw/2:ih:0:0")
        cls.derive("sbs.mkv", "right.mkv", "crop=iw/2:ih:iw/2:0")

    def run_graph(self, graph, dis="left.mkv", ref="right.mkv", **options):
        return super().run_graph(graph, dis, ref, **options)

    def match(self, options="", prefix="", inputs=("left.mkv", "right.mkv"), before=(), **more):
        """The JSON log, with ffmpeg's messages under "stderr" and the raw maps under "maps"."""
        graph = f"{prefix}stereodepth=disparities=40:log_path=log.json:{options}".rstrip(":")
        files = [word for name in inputs for word in ("-i", name)]
        after = ("-fps_mode", "passthrough", "-f", "rawvideo", "maps.raw")
        done = self.ffmpeg(*before, *files, "-lavfi", graph, *after, **more)
        log = json.loads((self.folder / "log.json").read_text())
        return {**log, "stderr": done.stderr, "maps": (self.folder / "maps.raw").read_bytes()}

    def assert_same_maps(self, log, other):
        self.assertTrue(log["maps"] and log["maps"] == other["maps"], "the maps differ")


@functools.cache
def needs_runtime():
    """The path of ONNX Runtime, as the programs find it."""
    env = {**ENVIRONMENT, "LD_DEBUG": "libs"}
    done = subprocess.run([FOVEA, "bench", "--model=."], env=env, capture_output=True, text=True)
    found = re.search(r"calling init: (.*/libonnxruntime\.so.*)", done.stderr)
    if not found and not os.environ.get("FOVEA_ONNXRUNTIME"):
        raise unittest.SkipTest("ONNX Runtime is not installed; see make deps")
    return found[1] if found else os.environ["FOVEA_ONNXRUNTIME"]


def is_info(diagnostic):
    return diagnostic["severity"] == "info"


def with_stand_in(**more):
    return {**os.environ, "LD_LIBRARY_PATH": str(STAND_IN), **more}


def both(filters):
    return f"[0]{filters}[d];[1]{filters}[r];[d][r]"


def on_distorted(filters):
    return f"[0]{filters}[d];[d][1]"


def on_reference(filters):
    return f"[1]{filters}[r];[0][r]"


def numbered(log):
    return {frame["frameNum"]: frame["metrics"] for frame in log["frames"]}


def mean(log, name="vmaf"):
    return log["pooled_metrics"][name]["mean"]


def rows(log):
    return [frame["metrics"] for frame in log["frames"]]


def series(log, name):
    return [row[name] for row in rows(log)]
