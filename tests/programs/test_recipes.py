# SPDX-License-Identifier: LGPL-2.1-or-later
"""The commands of doc/recipes.md, as they are written there."""

import json
import os
import re

from harness import FFMPEG, FOOTAGE_FRAMES, SOURCE, FootageTest, mean, rows, series


class Recipes(FootageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.needs_x264()
        cls.encode("source", "null", 0)
        cls.encode("encode", "null", 22)
        sections = (SOURCE / "doc/recipes.md").read_text().split("\n## ")[1:]
        cls.recipes = {
            section.splitlines()[0]: "\n".join(re.findall(r"^    (.*)", section, re.MULTILINE))
            for section in sections
        }

    @classmethod
    def encode(cls, name, filters, crf):
        cls.ffmpeg(
            "-i", "ref.mkv", "-vf", filters, "-c:v", "libx264", "-crf", str(crf), f"{name}.mp4"
        )

    def follow(self, title, **options):
        env = {**os.environ, "PATH": f"{FFMPEG.parent}:{os.environ['PATH']}"}
        return self.call("sh", "-c", self.recipes[title], env=env, **options)

    def alone(self, name, options=""):
        return self.score(options, dis=f"{name}.mp4", ref="source.mp4")

    def log(self, name):
        return json.loads((self.folder / f"{name}.json").read_text())

    def test_each_has_a_test(self):
        tests = [name for name in dir(self) if name.startswith("test_recipe_")]
        self.assertEqual(len(tests), len(self.recipes))

    def test_the_other_pages(self):
        self.encode("360p", "scale=256:144", 10)
        self.encode("720p", "null", 22)
        self.ffmpeg("-i", "encode.mp4", "-c", "copy", "capture.ts")
        for page in ("command", "cluster", "verdicts", "../README"):
            self.assertIn("passed", self.follow_page(f"doc/{page}.md"))
        for page in ("choosing", "pairing", "quality", "side-data"):
            self.assertIn("vmaf mean:", self.follow_page(f"doc/{page}.md"))
        self.assertIn("VMAF score:", self.follow_page("doc/libvmaf.md"))

    def test_recipe_gate(self):
        self.addCleanup(self.encode, "encode", "null", 22)
        for filters, crf, passes in (
            ("null", 22, 1),
            ("null", 45, 0),
            ("trim=end_frame=40", 22, 0),
        ):
            self.encode("encode", filters, crf)
            self.follow("A QA gate", succeeds=passes)
            self.assertEqual(self.log("qa")["fovea"]["gate"]["passed"], passes)

    def test_recipe_ladder(self):
        rungs = {"low": "scale=160:90,framestep=2", "middle": "scale=256:144", "high": "null"}
        for name, filters in rungs.items():
            self.encode(name, filters, 24)
        self.follow("A ladder")
        for number, name in enumerate(rungs):
            self.assertEqual(
                rows(self.log(f"rung{number}")), rows(self.alone(name, "metrics=vmaf+psnr"))
            )

    def test_recipe_encoding_and_scoring(self):
        self.follow("Encoding and scoring in one command")
        self.assertEqual(rows(self.log("new")), rows(self.alone("new")))
        self.assertEqual(len(rows(self.log("new"))), FOOTAGE_FRAMES)
        self.assertEqual(self.log("new")["fovea"]["warnings"], [])

    def test_recipe_ffprobe(self):
        lines = self.follow("Each frame's score, through ffprobe").stdout.split()
        scores = [float(line.split(",")[1]) for line in lines]
        self.assertEqual(scores, series(self.alone("encode"), "vmaf"))

    def test_recipe_map(self):
        self.follow("Seeing the damage")
        left = "[0]crop=320:180:0:0[d];[d][1]"
        log = self.score(prefix=left, dis="damage.mp4", ref="encode.mp4")
        self.assertEqual((log["fovea"]["warnings"], len(rows(log))), ([], FOOTAGE_FRAMES))
        self.assertGreater(mean(log), 80)

    def test_recipe_second_encode(self):
        self.follow("A second encode that spends more on the worst blocks")
        self.encode("plain", "null", 26)
        self.assertGreater(mean(self.alone("second")), mean(self.alone("plain")))
