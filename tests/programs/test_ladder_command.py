# SPDX-License-Identifier: LGPL-2.1-or-later
"""fovea ladder and fovea bdrate."""

import itertools
import json
import os
import shutil

from harness import FFMPEG, ODD_NAME, QUICK, CommandTest, LadderTest, TitleTest, mean


def points(pairs, height=90):
    return [{"width": 160, "height": height, "bit_rate": r, "means": {"vmaf": q}} for r, q in pairs]


class Ladder(LadderTest):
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
        self.assertEqual(self.key_frame_times(rung["command"].split()[-1]), [0, 2])
        sampled = self.ladder(*options, "--samples=1", "--gop=1")
        self.assertIn(sampled["frames"], range(7, 33))

    def test_each_encoder_finds_a_target_in_six_trials(self):
        built = self.call(FFMPEG, "-encoders").stdout
        presets = {"libx264": "veryfast", "libx265": "ultrafast", "libsvtav1": "12"}
        for encoder, preset in {**presets, "libvpx-vp9": "5", "libaom-av1": "8"}.items():
            targets = (80, 93) if encoder in presets else (93,)
            for target in targets if f"{encoder} " in built else ():
                with self.subTest(encoder=encoder, target=target):
                    result = self.ladder(
                        "ref.mkv",
                        f"--encoder={encoder}",
                        f"--preset={preset}",
                        f"--target={target}",
                        "--threads=17",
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
            "--gop=0.3",
            "--max-bit-rate=50M",
            "--sizes=180",
            "--crfs=1",
            "--json=-",
        )
        result = json.loads(done.stdout)
        self.assertIn(result["frames"], range(20, 22))
        self.assertGreater(result["points"][0]["vmaf_p1"], 95)
        self.assertIn("the rungs go only from", done.stderr)

    def test_the_search_finds_the_rungs_of_a_grid(self):
        options = ("ref.mkv", "--preset=veryfast", "--sizes=180,120,90", "--rungs=3")
        found = self.ladder(*options)
        grid = self.ladder(*options, "--crfs=16,19,22,25,28,31,34,37")
        self.assertLess(len(found["points"]), len(grid["points"]) / 2)
        for rung, best in zip(found["rungs"], grid["rungs"], strict=True):
            self.assertEqual(rung["height"], best["height"])
            self.assertAlmostEqual(rung["vmaf"], best["vmaf"], delta=1)

    def test_commands_have_the_settings_of_the_delivery(self):
        options = ("--gop=0.5", "--encoder-options=bf=0|x264-params=ref=2:cabac=0", "--target=85")
        (rung,) = self.ladder("ref.mkv", *QUICK, *options, "--cap-ratio=1.5")["rungs"]
        name = self.run_command(rung)
        self.assertEqual(self.key_frame_times(name), [0, 0.5, 1, 1.5])
        self.assertLessEqual(rung["max_bit_rate"], 1.5 * rung["bit_rate"])
        settings = (self.folder / name).read_bytes()
        for setting in (
            "cabac=0 ref=2",
            "bframes=0",
            f"vbv_maxrate={rung['max_bit_rate'] // 1000} ",
        ):
            self.assertIn(setting.encode(), settings)
        self.assertAlmostEqual(mean(self.compare("ref.mkv", name)), rung["vmaf"], delta=0.5)

    def test_other_scores(self):
        for series, pool, target, tolerance in (
            ("vmaf", "p5", 80, 0.5),
            ("psnr_y", "mean", 36, 0.1),
        ):
            options = (f"--score={series}.{pool}", f"--target={target}")
            (rung,) = self.ladder("ref.mkv", *QUICK, *options)["rungs"]
            log = self.compare("ref.mkv", self.run_command(rung), "--metrics=vmaf+psnr")
            self.assertAlmostEqual(rung["score"], target, delta=tolerance)
            self.assertAlmostEqual(
                log["pooled_metrics"][series][pool], rung["score"], delta=tolerance
            )

    def test_an_encoder_that_has_only_a_quantiser(self):
        (rung,) = self.ladder("ref.mkv", "--encoder=mpeg4", "--rungs=1", "--sizes=180")["rungs"]
        log = self.compare("ref.mkv", self.run_command(rung))
        self.assertAlmostEqual(mean(log), rung["vmaf"], delta=0.3)
        self.assertAlmostEqual(rung["vmaf"], 94, delta=2.5)

    def test_limits_on_rate_and_size(self):
        free = self.ladder("ref.mkv", *QUICK, "--rungs=3")["rungs"]
        limit = free[-1]["bit_rate"] * 2 // 3
        options = ("--rungs=3", f"--max-bit-rate={limit}", "--require-sizes=108")
        rungs = self.ladder("ref.mkv", *QUICK, *options)["rungs"]
        self.assertEqual(len(rungs), 3)
        self.assertIn(108, [rung["height"] for rung in rungs])
        self.assertLessEqual(max(rungs[-1]["bit_rate"], rungs[-1]["max_bit_rate"]), limit)
        self.assertGreater(rungs[-1]["bit_rate"], 0.75 * limit)

        options = ("--rungs=2", f"--max-bit-rate={limit // 4}", "--require-sizes=180", "--floor=40")
        top = self.ladder("ref.mkv", *QUICK, *options, "--sizes=90")["rungs"][-1]
        self.assertEqual(top["height"], 180)
        self.assertLessEqual(top["bit_rate"], limit // 4)

    def test_interlaced_and_telecined_sources_become_progressive(self):
        unflagged = "setparams=field_mode=prog"
        for filters, expected, frames in (
            ("interlace=scan=bff", "bwdif=mode=send_field:parity=bff", 48),
            (f"interlace=scan=tff,{unflagged}", "bwdif=mode=send_field:parity=tff", 48),
            (f"interlace=scan=bff,{unflagged}", "bwdif=mode=send_field:parity=bff", 48),
            ("telecine", "fieldmatch=order=tff,decimate", 48),
            ("setparams=field_mode=tff", None, 48),
        ):
            with self.subTest(filters):
                self.derive("ref.mkv", "fields.mkv", filters)
                result = self.ladder("fields.mkv", *QUICK, "--crfs=24", "--sizes=180", "--rungs=1")
                self.assertEqual((result["added_filters"], result["frames"]), (expected, frames))
                (rung,) = result["rungs"]
                log = self.compare("fields.mkv", self.run_command(rung))
                self.assertAlmostEqual(mean(log), rung["vmaf"], delta=0.5)

    def test_a_changed_source_is_not_taken_from_the_cache(self):
        options = ("edited.y4m", *QUICK, "--target=90", "--json=-")
        self.ffmpeg("-i", "ref.mkv", "edited.y4m")
        first, again = self.fovea("ladder", *options), self.fovea("ladder", *options)
        self.assertNotIn("(kept)", first.stderr)
        self.assertEqual(again.stderr.count("(kept)"), len(json.loads(first.stdout)["points"]))
        self.assertEqual(again.stdout, first.stdout)
        self.assertNotIn("(kept)", self.fovea("ladder", *options, "--gop=1").stderr)
        self.ffmpeg("-i", "ref.mkv", "-vf", "drawbox=w=9:h=9:enable='eq(n,20)'", "edited.y4m")
        self.assertNotIn("(kept)", self.fovea("ladder", *options).stderr)

    def test_bad_input_is_one_error(self):
        for message, *arguments in (
            ("has no encoder 'vp8'", "--encoder=vp8"),
            ("has no quality setting", "--encoder=ffv1"),
            ("does not take yuv410p", "--pix-fmt=yuv410p"),
            ("has no option 'tunes'", "--encoder-options=tunes=film"),
            ("no-such = 1", "--encoder-options=x264-params=no-such=1"),
            ("takes KEY=VALUE", "--encoder-options=-tune film"),
            ("cannot set 'keyint'", "--encoder-options=x264-params=ref=2:keyint=9"),
            ("cannot set 'b'", "--encoder-options=tune=film:b=1M"),
            ("The series are: vmaf,", "--score=cambi"),
            ("such as p5", "--score=vmaf.p101"),
            ("give --floor and --ceiling", "--score=psnr_y"),
            ("as in 4500k", "--max-bit-rate=4500"),
            ("need as many --rungs", "--require-sizes=180,90", "--rungs=1"),
            ("cannot keep trials in", "--cache=ref.mkv/cache"),
            ("one of the inputs", "--log=ref.mkv"),
            ("larger than the source", "--sizes=720"),
            ("even sides", "--sizes=161x90"),
            ("--crfs takes", "--crfs=20,99"),
            ("preset", "--preset=quick"),
            ("--metrics must include vmaf", "--metrics=psnr", "--crfs=30"),
        ):
            with self.subTest(message):
                self.assert_error(message, "ladder", "ref.mkv", *arguments)


class Shots(TitleTest):
    def test_samples_predict_a_title_of_unlike_shots(self):
        options = ("title.mkv", *QUICK, "--gop=0.4", "--sizes=108", "--crfs=28", "--rungs=1")
        (whole,) = self.ladder(*options, "--samples=0")["rungs"]
        results = [
            self.ladder(*options, "--samples=10", "--sample-seconds=0.4", "--no-cache", *more)
            for more in ((), ("--memory=0",))
        ]
        self.assertEqual([shot["frame"] for shot in results[0]["shots"]], list(self.CUTS))
        for result in results:
            (rung,) = result["rungs"]
            self.assertEqual(result["frames"], 100)
            self.assertLess(abs(rung["vmaf"] - whole["vmaf"]), min(rung["score_error"], 1))
            self.assertLess(rung["score_error"], 4)
            self.assertLess(abs(rung["bit_rate"] / whole["bit_rate"] - 1), 0.1)
            self.assertGreater(rung["bit_rate_error"], 0)
        self.assertEqual((whole["score_error"], whole["bit_rate_error"]), (0, 0))

    def test_per_shot_lifts_the_worst_shot(self):
        options = ("title.mkv", *QUICK, "--target=80")
        (plain,) = self.ladder(*options)["rungs"]
        (rung,) = self.ladder(*options, "--per-shot")["rungs"]
        self.assertLess(plain["worst_shot"], 76)
        self.assertAlmostEqual(rung["vmaf"], 80, delta=0.5)
        self.assertGreater(min(rung["shot_scores"]), 78.5)
        self.assertEqual(len(rung["shot_crfs"]), len(self.CUTS))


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

    def test_a_ladders_close_trials_need_not_be_in_order(self):
        trials = points((*self.CURVE, (401_000, 85.9)))
        (self.folder / "l.json").write_text(json.dumps({"fovea_ladder": 1, "points": trials}))
        anchor = self.save("a.json", points(self.CURVE))
        self.assertAlmostEqual(self.bdrate(anchor, "l.json")["bd_rate_percent"], 0)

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
