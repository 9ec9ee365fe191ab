# SPDX-License-Identifier: LGPL-2.1-or-later
"""Videos whose scores mislead, and videos that must not be taken for such."""

from harness import FOOTAGE_FRAMES, FootageTest, both, mean, on_distorted, rows

ALL = f"{FOOTAGE_FRAMES} of {FOOTAGE_FRAMES}"


class Warnings(FootageTest):
    def test_ordinary_damage_gives_none(self):
        for quantiser in ("2", "12", "31"):
            self.ffmpeg("-i", "ref.mkv", "-c:v", "mpeg4", "-q:v", quantiser, "-bf", "2", "q.mp4")
            self.assert_notes(self.score(dis="q.mp4"), "warnings")
        for filters in ("gblur=sigma=6", "scale=64:36", "eq=contrast=1.03"):
            self.assert_notes(self.score(prefix=on_distorted(filters)), "warnings")

    def test_a_still_scene_and_a_freeze_are_no_slip(self):
        self.assert_notes(self.score(prefix=both("loop=40:1:5")), "warnings")
        frozen = "[0]split[a][b];[a][b]freezeframes=10:30:10[d];[d][1]"
        self.assertNotIn("out of step", self.score(prefix=frozen)["stderr"])

    def test_the_checks_change_no_score_and_can_be_turned_off(self):
        slipped = on_distorted("trim=start_frame=1")
        checked, unchecked = self.score("align=0", slipped), self.score("align=0:checks=0", slipped)
        self.assertEqual(rows(checked), rows(unchecked))
        self.assertEqual(["out of step" in log["stderr"] for log in (checked, unchecked)], [1, 0])

    def test_a_slip_is_found_in_a_sample_too(self):
        log = self.score("subsample=4:align=0", on_distorted("trim=start_frame=2"))
        self.assertIn("by an offset of +2:", log["stderr"])

    def test_swapped_inputs(self):
        log = self.score(dis="ref.mkv", ref="dis.mkv")
        self.assert_notes(log, "warnings", "^The inputs are swapped")

    def test_sharpening_is_reported_and_neg_does_not_reward_it(self):
        models = "model=vmaf_v0.6.1|vmaf_v0.6.1neg"
        plain, log = self.score(models), self.score(models, on_distorted("unsharp=5:5:0.8"))
        self.assertGreater(mean(log), mean(plain) + 3)
        self.assertLess(mean(log, "vmaf_v0.6.1neg"), mean(plain, "vmaf_v0.6.1neg") + 0.5)
        self.assert_notes(log, "warnings", "sharpened")

    def test_a_rotation_tag_on_one_side(self):
        for degrees in ("180", "90"):
            self.ffmpeg("-display_rotation", degrees, "-i", "lossy.mp4", "-c", "copy", "turned.mp4")
            self.assertRegex(
                self.score(dis="turned.mp4", succeeds=False)["stderr"], "match nothing.*rotation"
            )
        self.assert_notes(self.score(dis="turned.mp4", before=("-noautorotate",)), "warnings")

    def test_interlacing_on_one_side(self):
        woven = "interlace=lowpass=0"
        log = self.score("align=0", f"[0]{woven},bwdif=0[d];[1]{woven}[r];[d][r]")
        self.assertRegex(log["fovea"]["warnings"][0], "^Only the reference video is interlaced")
        self.assert_notes(self.score(prefix=both(woven)), "warnings")

    def test_wrong_levels(self):
        for change, contrast in (
            ("out_range=pc", r"1\.1[56]"),
            ("in_range=pc:out_range=tv", r"0\.8[56]"),
        ):
            log = self.score(prefix=on_distorted(f"scale={change},setparams=range=tv"))
            self.assert_notes(log, "warnings", f"^The levels differ: .* {contrast} times")

    def test_lost_colour(self):
        log = self.score(prefix=on_distorted("hue=s=0"))
        self.assertEqual(rows(log), rows(self.score()))
        self.assert_notes(log, "warnings", f"^{ALL} distorted frames have lost their colour")
        self.assert_notes(self.score(prefix=both("hue=s=0")), "warnings")

    def test_identical_frames_are_counted(self):
        log = self.score(dis="ref.mkv")
        self.assertIn(f"{ALL} frames identical", log["stderr"])
        self.assert_notes(log, "warnings")
        one_dot = on_distorted("drawbox=319:0:1:1:white:enable='lt(n,5)'")
        log = self.score(prefix=one_dot, dis="ref.mkv")
        self.assertEqual(log["fovea"]["frames_identical"], FOOTAGE_FRAMES - 5)
        self.assertNotIn("identical to", self.score()["stderr"])

    def test_flat_reference_frames(self):
        log = self.score(prefix=both("lut=16:128:128:enable='lt(n,7)'"))
        self.assert_notes(log, "warnings", f"^7 of {FOOTAGE_FRAMES} reference frames are flat")
