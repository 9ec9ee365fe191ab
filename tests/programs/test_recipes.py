# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the commands of the README, the tutorial and the guides as they are written there."""

import json
import os
import re

from harness import FFMPEG, FOOTAGE_FRAMES, SOURCE, FootageTest, ProgramTest, mean, rows, series


class GettingStarted(ProgramTest):
    def test_in_an_empty_folder(self):
        self.needs_x264()
        said = self.follow_page("doc/getting-started.md")
        self.assertRegex(said, r"360p.mp4 .* FAILED\n720p.mp4 .* passed\n")
        self.assertIn("exit status 1", said)
        for name in ("log0.json", "log1.json", "report.html", "scores.json"):
            self.assertTrue((self.folder / name).exists(), name)


class Recipes(FootageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.needs_x264()
        cls.encode("source", "null", 0)
        cls.encode("encode", "null", 22)

    @classmethod
    def encode(cls, name, filters, crf):
        cls.ffmpeg(
            "-i", "ref.mkv", "-vf", filters, "-c:v", "libx264", "-crf", str(crf), f"{name}.mp4"
        )

    def follow(self, page, heading, **options):
        """Runs the commands in one section of a guide."""
        text = (SOURCE / f"doc/guide/{page}.md").read_text()
        section = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
        commands = "\n".join(re.findall(r"(?m)^    (.*)", section))
        env = {**os.environ, "PATH": f"{FFMPEG.parent}:{os.environ['PATH']}"}
        return self.call("sh", "-ec", commands, env=env, **options)

    def alone(self, name, options=""):
        return self.score(options, dis=f"{name}.mp4", ref="source.mp4")

    def log(self, name):
        return json.loads((self.folder / f"{name}.json").read_text())

    def test_the_readme_and_the_other_pages(self):
        self.encode("360p", "scale=256:144", 10)
        self.encode("720p", "null", 22)
        self.ffmpeg("-i", "encode.mp4", "-c", "copy", "capture.ts")
        for page in ("README", "doc/guide/cluster", "doc/guide/qa-gate"):
            self.assertIn("passed", self.follow_page(f"{page}.md"))
        for page in ("guide/choosing-a-metric", "guide/alignment", "reference/quality"):
            self.assertIn("vmaf mean:", self.follow_page(f"doc/{page}.md"))
        self.assertIn("VMAF score:", self.follow_page("doc/guide/from-libvmaf.md"))
        self.assertIn("BD-rate: +", self.follow_page("doc/guide/ladders.md", ["renditions="]))

    def test_the_guide_to_packages(self):
        if not re.search(r" dash ", self.call(FFMPEG, "-demuxers").stdout):
            self.skipTest("this FFmpeg cannot read DASH")
        variants = ("-map", "0", "-map", "0", "-c:v", "libx264", "-b:v", "2M", "-s:v:1", "256x144")
        packaging = ("-adaptation_sets", "id=0,streams=v", "-hls_playlist", "1", "title.mpd")
        self.ffmpeg("-i", "source.mp4", *variants, *packaging)
        self.assertEqual(self.follow_page("doc/guide/hls-dash.md").count("passed"), 5)

    def test_recipe_gate(self):
        self.addCleanup(self.encode, "encode", "null", 22)
        for filters, crf, passes in (
            ("null", 22, 1),
            ("null", 45, 0),
            ("trim=end_frame=40", 22, 0),
        ):
            self.encode("encode", filters, crf)
            self.follow("qa-gate", "Gate inside an ffmpeg command", succeeds=passes)
            self.assertEqual(self.log("qa")["fovea"]["gate"]["passed"], passes)

    def test_recipe_ladder(self):
        rungs = {"low": "scale=160:90,framestep=2", "middle": "scale=256:144", "high": "null"}
        for name, filters in rungs.items():
            self.encode(name, filters, 24)
        self.follow("ladders", "Score a ladder in ffmpeg")
        for number, name in enumerate(rungs):
            self.assertEqual(rows(self.log(f"rung{number}")), rows(self.alone(name)))

    def test_recipe_encoding_and_scoring(self):
        self.follow("ffmpeg-recipes", "Encode and score in one command")
        self.assertEqual(rows(self.log("new")), rows(self.alone("new")))
        self.assertEqual(len(rows(self.log("new"))), FOOTAGE_FRAMES)
        self.assertEqual(self.log("new")["fovea"]["warnings"], [])

    def test_recipe_ffprobe(self):
        lines = self.follow(
            "ffmpeg-recipes", "Print each frame's score with ffprobe"
        ).stdout.split()
        scores = [float(line.split(",")[1]) for line in lines]
        self.assertEqual(scores, series(self.alone("encode"), "vmaf"))

    def test_recipe_range(self):
        self.follow("ffmpeg-recipes", "Score part of a video")
        self.assertEqual(self.log("part")["frames"], self.alone("encode")["frames"][10:40])

    def test_recipe_sei(self):
        lines = self.follow("ffmpeg-recipes", "Keep the scores inside a stream").stdout.split()
        scores = [float(line.split(",")[0]) for line in lines]
        self.assertEqual(scores, series(self.alone("encode"), "vmaf"))

    def test_recipe_map(self):
        self.follow("damage-maps", "View a map beside the encode")
        left = "[0]crop=320:180:0:0[d];[d][1]"
        log = self.score(prefix=left, dis="damage.mp4", ref="encode.mp4")
        self.assertEqual((log["fovea"]["warnings"], len(rows(log))), ([], FOOTAGE_FRAMES))
        self.assertGreater(mean(log), 80)

    def test_recipe_second_encode(self):
        self.follow("damage-maps", "Spend more bits on the worst blocks")
        self.encode("plain", "null", 26)
        self.assertGreater(mean(self.alone("second")), mean(self.alone("plain")))
