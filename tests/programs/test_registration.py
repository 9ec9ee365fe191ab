# SPDX-License-Identifier: LGPL-2.1-or-later
"""Encodes as people make them score as the pair that is prepared by hand, with no option."""

import json

from harness import FOVEA, CommandTest, both, on_distorted, rows

RESTAMP = "setpts=N/FRAME_RATE/TB"
WOVEN = "interlace=lowpass=0"


def codes(log):
    return [diagnostic["code"] for diagnostic in log["fovea"]["diagnostics"]]


class Registration(CommandTest):
    def assert_as_prepared(self, given, prepared, code):
        """Each is a pair of filter chains, for the distorted video and for the reference."""
        log, expected = (
            self.score(options, f"[0]{own}[d];[1]{other}[r];[d][r]")
            for options, (own, other) in (("", given), ("sync=index:align=0", prepared))
        )
        self.assertEqual(rows(log), rows(expected))
        self.assertIn(code, codes(log))

    def test_crops_and_bars(self):
        for crop in ("crop=320:176:0:0", "crop=280:140:30:6"):
            self.assert_as_prepared((crop, "null"), (crop, crop), "cropped")
        crop = "crop=240:180"
        small = f"{crop},scale=160:120"
        self.assert_as_prepared((small, "null"), (small, crop), "cropped")
        self.assert_as_prepared(("pad=320:240:0:30", "null"), ("null", "null"), "cropped")

    def test_a_leader_of_ten_seconds(self):
        self.assert_as_prepared(("tpad=start=240", "null"), ("null", "null"), "aligned")

    def test_deinterlacing(self):
        for name in ("bwdif=0", "bwdif=1", "yadif=0"):
            with self.subTest(name):
                made = f"{WOVEN},{name}"
                logs = [
                    self.score(prefix=f"[0]{made}[d];[1]{other}[r];[d][r]", dis="ref.mkv")
                    for other in (WOVEN, made)
                ]
                self.assertEqual(*map(rows, logs))
                self.assertEqual(codes(logs[0]), ["deinterlaced"])

    def test_a_reference_that_is_deinterlaced_passes_on_as_it_came(self):
        listing = ("-fps_mode", "passthrough", "-f", "framemd5", "-")
        graph = f"[0]{WOVEN},bwdif[d];[0]{WOVEN}[r];[d][r]quality=output=reference"
        self.assertEqual(
            self.ffmpeg("-i", "ref.mkv", "-lavfi", graph, *listing).stdout,
            self.ffmpeg("-i", "ref.mkv", "-vf", WOVEN, *listing).stdout,
        )

    def test_the_command_finds_a_leader_or_a_cut_head_of_any_length(self):
        source = "testsrc2=size=96x54:rate=10:duration=40,scroll=h=0.0023,rotate=t/9"
        self.ffmpeg("-f", "lavfi", "-i", source, "-c:v", "ffv1", "long.mkv")
        self.derive("long.mkv", "cut.mkv", f"trim=start=25,{RESTAMP}")
        self.derive("long.mkv", "led.mkv", "tpad=start=300")
        for name, first, count in (("cut.mkv", 250, 150), ("led.mkv", 0, 400)):
            log = self.compare("long.mkv", name, "--metrics=psnr", "--report=long.html")
            self.assertEqual([row["psnr_y"] for row in rows(log)], [60] * count)
            self.assertEqual(log["frames"][0]["frameNum"], first)
            self.assertNotIn("could not be read", (self.folder / "long.html").read_text())

    def test_a_raw_source_takes_the_rate_that_fits_its_encode(self):
        self.ffmpeg("-i", "ref.mkv", "ref_320x180.yuv")
        half = self.derive("dis.mkv", "half.mkv", "framestep=2")
        self.assertEqual(*(rows(self.compare(s, half)) for s in ("ref_320x180.yuv", "ref.mkv")))

    def test_a_crop_that_a_black_start_hides(self):
        self.derive("ref.mkv", "black.mkv", "tpad=start=30")
        boxed = self.derive("black.mkv", "boxed.mkv", "scale=256:144,pad=320:180:32:18")
        expected = self.score(prefix=on_distorted("crop=256:144"), dis=boxed, ref="black.mkv")
        self.assertEqual(rows(self.compare("black.mkv", boxed)), rows(expected))
        done = self.run_graph("quality", boxed, "black.mkv", succeeds=False)
        self.assertIn("Put crop=256:144:32:18 before the distorted input", done.stderr)

    def test_another_video_fails_the_run_and_leaves_a_log(self):
        other = self.derive("ref.mkv", "other.mkv", "negate")
        self.assert_error("match nothing", "compare", "ref.mkv", other, "--json=other.json")
        for log in (self.load("other.json"), self.score(dis=other, succeeds=False)):
            self.assertIn("no_match", codes(log))
            self.assertEqual(len(log["frames"]), 48)
        self.assertEqual(codes(self.score(prefix=both("negate"))), [])

    def test_segments_give_the_one_pass_or_refuse(self):
        self.derive(
            "ref.mkv",
            "film.mkv",
            f"split[a][b];[b]hflip[c];[a][c]concat,split[a][b];[b]vflip[c];[a][c]concat,{RESTAMP}",
        )
        merged = []
        for edit in (
            "crop=320:160",
            "fps=12",
            "trim=start_frame=60",
            "tpad=start=9",
            "select='n-20'",
            "select='n-150'",
        ):
            with self.subTest(edit):
                self.derive("film.mkv", "edit.mkv", f"{edit},gblur,{RESTAMP}")
                job = ("compare", "film.mkv", "edit.mkv", "--metrics=psnr+motion")
                for number in (1, 2):
                    self.fovea(*job, f"--segment={number}/2", f"--json=p{number}.json")
                done = self.call("sh", "-c", f"'{FOVEA}' merge p1.json p2.json --json=- || true")
                if "Score it in one pass" in done.stderr:
                    continue
                log, whole = json.loads(done.stdout), self.compare(*job[1:])
                self.assertEqual(log["frames"], whole["frames"])
                for key in ("frames_missing", "frames_extra"):
                    self.assertEqual(log["fovea"][key], whole["fovea"][key])
                merged.append(edit)
        self.assertLessEqual({"crop=320:160", "fps=12", "select='n-150'"}, set(merged))

    def test_a_segment_refuses_to_deinterlace(self):
        self.derive("ref.mkv", "woven.mkv", WOVEN)
        self.derive("woven.mkv", "smooth.mkv", "bwdif")
        job = ("compare", "woven.mkv", "smooth.mkv", "--segment=1/2", "--json=-")
        self.assert_error("its source must be deinterlaced", *job)
