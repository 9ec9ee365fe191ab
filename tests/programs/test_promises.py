# SPDX-License-Identifier: LGPL-2.1-or-later
"""What users rely on from one release to the next."""

import json
import os
import re
import shutil

import onnx_graphs as graphs
from harness import BUILD, FFMPEG, FOVEA, SOURCE, CommandTest, mean, needs_runtime, series

SAMPLES = SOURCE / "tests/samples"
FILTERS = ("quality", "libvmaf", "stereodepth", "mvdepth", "lidarcalib", "foveameta")
FILTERS += ("monodepth", "matte", "spheredetect", "densematch")


def declarations():
    """Functions, the members of structs and enums in their order, and limits."""
    for header in sorted((SOURCE / "src/include/fovea").iterdir()):
        text = re.sub(r"(?s)/\*.*?\*/", "", header.read_text())
        yield from re.findall(r"(?m)^#define (FOVEA_(?:MAX|MIN|LIDAR_SLOTS)\w* +\d+)", text)
        text = re.sub(r"(?m)^#.*", "", text)
        yield from re.findall(r"FOVEA_API ([^;]*);", text)
        yield from re.findall(r"typedef ((?:struct|enum) \w+ \{[^}]*\})", text)
        yield from re.findall(r"(?m)^(enum \{[^}]*\})", text)


class Interface(CommandTest):
    def options(self):
        for name in FILTERS:
            text = self.call(FFMPEG, "-h", f"filter={name}").stdout.split("framesync AVOptions")[0]
            for option, kind, rest in re.findall(r"(?m)^ +(\w+) +<(\w+)>(.*)", text):
                yield " ".join(
                    [name, option, kind, *re.findall(r"\(default (?!vmaf)[^:)]*\)$", rest)]
                )
        for command in re.findall(r"(?m)^  (\w+) ", self.call(FOVEA, "--help").stdout):
            flags = re.findall(r"(?m)^  (--[\w-]+)", self.call(FOVEA, command, "--help").stdout)
            yield f"fovea {command}"
            yield from (f"fovea {command} {flag}" for flag in flags)

    def keys(self):
        render = BUILD / "build/tests/render"
        self.call(
            "sh", "-c", f"'{render}' rig 480 160 1 >depth && '{render}' rgb24 240 136 1 30 >pair"
        )
        metrics = "vmaf+psnr+ssim+ms_ssim+psnr_hvs+ciede2000+cambi+ssimulacra2+xpsnr"
        raw = ("-f", "rawvideo", "-pixel_format")
        env = {**os.environ, "FOVEA_ONNXRUNTIME": needs_runtime()}
        for name, graph in (
            ("depth", graphs.channel_model(("x", "depth"), (8, 8))),
            ("matte", graphs.channel_model(("x", "y"), (8, 8))),
            ("spheres", graphs.mask_rcnn([(0, 0, 8, 8)], [1])),
            ("match", graphs.roma(0)),
        ):
            graph.save(self.folder / f"{name}.onnx")
        models = "spheredetect=spheres.onnx,monodepth=depth.onnx:unit:fov=60:output=source,"
        models += "matte=matte.onnx:unit:output=source,split,densematch=match.onnx"
        for inputs, graph in (
            (("-i", "ref.mkv"), f"trim=end_frame=1,scale=384:216,split,quality=metrics={metrics}"),
            (
                (*raw, "rgb24", "-s", "480x136", "-i", "pair"),
                "stereodepth=layout=sbs:disparities=40",
            ),
            (
                (*raw, "grayf32le", "-s", "480x160", "-i", "depth"),
                "lidarcalib=calib=calib.txt:scans=0.bin:mode=monitor",
            ),
            (("-i", "ref.mkv"), f"trim=end_frame=1,{models}"),
        ):
            said = self.ffmpeg(
                *inputs, "-lavfi", f"{graph},metadata=print", "-f", "null", "-", env=env
            ).stderr
            yield from sorted(re.findall(r"(lavfi\.[\w.]+)=", said))

    def test_nothing_has_gone_or_changed(self):
        """interface.txt only gains lines, and its structs and enums only members at their ends."""
        found = [
            " ".join(line.split()) for line in (*declarations(), *self.options(), *self.keys())
        ]
        (BUILD / "build/interface.txt").write_text("\n".join(found) + "\n")
        pinned = (SAMPLES / "interface.txt").read_text().splitlines()
        self.assertEqual(sorted(set(pinned) - set(found)), [], "these have changed or gone")
        self.assertEqual(sorted(set(found) - set(pinned)), [], "add these from build/interface.txt")


class Samples(CommandTest):
    """A sample stays as its release wrote it. A new version of a format gets one more."""

    def keys_of(self, value, path=""):
        items = (
            value.items()
            if isinstance(value, dict)
            else (("[]", v) for v in value)
            if isinstance(value, list)
            else ()
        )
        return {path}.union(*(self.keys_of(v, f"{path}/{k}") for k, v in items))

    def test_a_log_has_all_that_it_had(self):
        log = self.compare("ref.mkv", "lossy.mp4", "--metrics=vmaf+psnr", "--gate=vmaf.mean>1")
        self.assertLessEqual(
            self.keys_of(json.loads((SAMPLES / "log-1.json").read_text())), self.keys_of(log)
        )

    def test_segments(self):
        merged = json.loads(
            self.fovea("merge", *SAMPLES.glob("segment-1-*.json"), "--json=-").stdout
        )
        stored = json.loads((SAMPLES / "log-1.json").read_text())
        self.assertEqual(merged["frames"], stored["frames"])
        self.assertEqual(mean(merged), mean(stored))

    def test_sei(self):
        said = self.ffmpeg(
            "-i", SAMPLES / "sei-1.h264", "-vf", "foveameta,metadata=print", "-f", "null", "-"
        ).stderr
        stored = json.loads((SAMPLES / "log-1.json").read_text())
        self.assertEqual(
            [float(n) for n in re.findall(r"quality\.vmaf=(.*)", said)], series(stored, "vmaf")
        )

    def test_pose(self):
        shutil.copy(SAMPLES / "pose-1.json", self.folder)
        self.call("sh", "-c", f"'{BUILD}/build/tests/render' rig 480 160 5 >depth")
        raw = ("-f", "rawvideo", "-pixel_format", "grayf32le", "-s", "480x160", "-i", "depth")
        graph = "lidarcalib=calib=pose-1.json:scans=%d.bin:mode=solve:log_path=-"
        result = json.loads(self.ffmpeg(*raw, "-vf", graph, "-f", "null", "-").stdout)
        self.assertEqual(result["camera_from_lidar"], self.load("pose-1.json")["camera_from_lidar"])
        self.assertLessEqual(self.keys_of(self.load("pose-1.json")), self.keys_of(result))

    def test_ladder(self):
        self.assertIn(
            "BD-rate: +0.00%", self.fovea("bdrate", *[SAMPLES / "ladder-1.json"] * 2).stdout
        )
