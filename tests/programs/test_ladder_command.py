# SPDX-License-Identifier: LGPL-2.1-or-later
"""fovea ladder and fovea bdrate."""

import itertools
import json
import os
import shutil
from unittest import mock

from harness import FFMPEG, ODD_NAME, CommandTest, mean


def points(pairs, height=90):
    return [{"width": 160, "height": height, "bit_rate": r, "means": {"vmaf": q}} for r, q in pairs]


class Ladder(CommandTest):
    def setUp(self):
        self.needs_x264()
        # x264's AVX-512 code reads memory that it has not set. This has glibc fill that with zeros.
        zeroing = mock.patch.dict(os.environ, MALLOC_PERTURB_="255")
        zeroing.start()
        self.addCleanup(zeroing.stop)

    def ladder(self, *arguments, **options):
        return json.loads(self.fovea("ladder", *arguments, "--json=-", **options).stdout)

    def test_rungs_are_evenly_spaced_and_their_commands_give_them(self):
        shutil.copy(self.folder / "ref.mkv", self.folder / f"-{ODD_NAME}")
        options = (
            "--sizes=180,120,160x90",
            "--preset=veryfast",
            "--rungs=4",
            "--floor=60",
            "--ceiling=90",
        )
        result = json.loads(self.fovea("ladder", *options, "--json=-", "--", f"-{ODD_NAME}").stdout)
        self.assertEqual(
            {(p["width"], p["height"]) for p in result["points"]},
            {(320, 180), (214, 120), (160, 90)},
        )
        hull = sorted((p["bit_rate"], p["vmaf"]) for p in result["points"] if p["on_hull"])
        for (r0, q0), (r1, q1) in itertools.pairwise(hull):
            for p in result["points"]:
                self.assertLessEqual(
                    p["vmaf"], q0 + (q1 - q0) * (p["bit_rate"] - r0) / (r1 - r0) + 0.01
                )
        path = {**os.environ, "PATH": f"{FFMPEG.parent}:{os.environ['PATH']}"}
        for rung, target in zip(result["rungs"], (60, 70, 80, 90), strict=True):
            self.assertAlmostEqual(rung["vmaf"], target, delta=1)
            self.call("sh", "-c", rung["command"], env=path)
            log = self.compare("ref.mkv", rung["command"].split()[-1])
            self.assertAlmostEqual(mean(log), rung["vmaf"], delta=0.3)
            self.assertAlmostEqual(
                log["fovea"]["inputs"][0]["bit_rate"] / rung["bit_rate"], 1, delta=0.02
            )

    def test_a_variable_rate_and_longer_sound(self):
        times = "setpts='if(lt(N,24),N,3*N-48)/FRAME_RATE/TB'"
        sound = ("-f", "lavfi", "-i", "anullsrc=r=8000:d=30", "-c:a", "pcm_s16le")
        self.ffmpeg(
            "-i",
            "ref.mkv",
            *sound,
            "-vf",
            times,
            "-fps_mode",
            "passthrough",
            "-c:v",
            "ffv1",
            "uneven.mkv",
        )
        options = ("uneven.mkv", "--sizes=180", "--crfs=30", "--rungs=1", "--preset=veryfast")
        (rung,) = self.ladder(*options)["rungs"]
        self.call("sh", "-c", f"'{FFMPEG.parent}'/{rung['command']}")
        self.assertAlmostEqual(
            mean(self.compare("uneven.mkv", rung["command"].split()[-1])), rung["vmaf"], delta=0.3
        )
        self.assertGreater(self.ladder(*options, "--samples=1", "--sample-seconds=1")["frames"], 6)

    def test_each_encoder_finds_a_target_in_six_trials(self):
        built = self.call(FFMPEG, "-encoders").stdout
        for encoder, preset in (("x264", "veryfast"), ("x265", "ultrafast"), ("svtav1", "12")):
            for target in (80, 93) if f"lib{encoder} " in built else ():
                with self.subTest(encoder=encoder, target=target):
                    result = self.ladder(
                        "ref.mkv",
                        f"--encoder={encoder}",
                        f"--preset={preset}",
                        f"--target={target}",
                    )
                    self.assertLessEqual(len(result["points"]), 6)
                    self.assertAlmostEqual(result["rungs"][0]["vmaf"], target, delta=0.5)
        said = self.fovea("ladder", "ref.mkv", "--sizes=36", "--target=99", status=1).stderr
        self.assertIn("no CRF was found for 99 at 64x36", said)

    def test_samples_are_scored_against_their_own_frames(self):
        done = self.fovea(
            "ladder",
            "lossy.mp4",
            "--samples=3",
            "--sample-seconds=0.3",
            "--sizes=180",
            "--crfs=1",
            "--json=-",
        )
        result = json.loads(done.stdout)
        self.assertIn(result["frames"], range(21, 25))
        self.assertGreater(result["points"][0]["vmaf_p1"], 95)
        self.assertIn("the rungs go only from", done.stderr)

    def test_bad_input_is_one_error(self):
        for message, *arguments in (
            ("has no encoder 'vp8'", "--encoder=vp8"),
            ("larger than the source", "--sizes=720"),
            ("even sides", "--sizes=161x90"),
            ("--crfs takes", "--crfs=20,99"),
            ("preset", "--preset=quick"),
            ("--metrics must include vmaf", "--metrics=psnr", "--crfs=30"),
        ):
            with self.subTest(message):
                self.assert_error(message, "ladder", "ref.mkv", *arguments)


class BdRate(CommandTest):
    CURVE = ((100_000, 60), (200_000, 75), (400_000, 86), (800_000, 93))

    def save(self, name, *sets):
        (self.folder / name).write_text(json.dumps({"points": [p for own in sets for p in own]}))
        return name

    def bdrate(self, *arguments):
        return json.loads(self.fovea("bdrate", *arguments, "--json=-").stdout)

    def test_known_differences(self):
        anchor = self.save("a.json", points(self.CURVE))
        beaten = points(((150_000, 50), (500_000, 80)), height=72)
        cheaper = self.save("b.json", points((r * 0.7, q) for r, q in reversed(self.CURVE)), beaten)
        better = self.save("c.json", points((r, q + 2) for r, q in self.CURVE))
        self.assertAlmostEqual(self.bdrate(anchor, cheaper)["bd_rate_percent"], -30)
        self.assertAlmostEqual(self.bdrate(anchor, better)["bd_quality"], 2)

    def test_series_in_which_less_is_better(self):
        for series in ("cambi", "speed_chroma_uv", "mse_y"):
            for name, share in (("a.json", 1), ("b.json", 0.5)):
                own = points((r * share, 100 - q) for r, q in self.CURVE)
                self.save(name, [{**p, "means": {series: p["means"]["vmaf"]}} for p in own])
            found = self.bdrate("a.json", "b.json", f"--series={series}")
            self.assertAlmostEqual(found["bd_rate_percent"], -50)

    def test_it_takes_the_logs_of_compare(self):
        for name, options in (("a", ("-g", "1")), ("b", ("-g", "48"))):
            encodes = [f"{name}{q}.mp4" for q in (3, 5, 9, 17)]
            for encode in encodes:
                self.ffmpeg(
                    "-i", "ref.mkv", "-c:v", "mpeg4", *options, "-q:v", encode[1:-4], encode
                )
            self.fovea("compare", "ref.mkv", *encodes, "--metrics=psnr", f"--json={name}%d.json")
        self.assertLess(
            self.bdrate("a%d.json", "b%d.json", "--series=psnr_y")["bd_rate_percent"], -50
        )
        self.assert_error("no mean of the series 'vmaf'", "bdrate", "a%d.json", "b%d.json")
        self.assert_error(
            "one of the inputs",
            "bdrate",
            "a%d.json",
            "b%d.json",
            "--series=psnr_y",
            "--json=a1.json",
        )
        self.fovea("compare", "dis.mkv", "a3.mp4", "--metrics=psnr", "--json=a%d.json")
        self.assert_error(
            "'a1.json' has a different source", "bdrate", "a%d.json", "b%d.json", "--series=psnr_y"
        )
        self.assert_error("gives 1 point", "bdrate", "a0.json", "b0.json", "--series=psnr_y")

    def test_curves_that_cannot_be_compared_give_no_number(self):
        anchor = self.save("a.json", points(self.CURVE))
        for message, pairs in (
            ("the curves do not overlap", [(r, q / 2) for r, q in self.CURVE]),
            ("does not get better from 800 to 900", [*self.CURVE, (900_000, 90)]),
        ):
            self.assert_error(message, "bdrate", anchor, self.save("b.json", points(pairs)))
