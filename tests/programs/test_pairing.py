# SPDX-License-Identifier: LGPL-2.1-or-later
"""Which frames the quality filter compares."""

import random

from harness import (
    FOOTAGE_FRAMES,
    FRAMES,
    FootageTest,
    ProgramTest,
    both,
    numbered,
    on_distorted,
    on_reference,
    rows,
    series,
)

CLOSE_UP = "setpts=N/FRAME_RATE/TB"


class Pairing(ProgramTest):
    def fidelity(self, options="", **arguments):
        log = self.score(f"metrics=vif:{options}", **arguments)
        return series(log, "integer_vif_scale0"), log["fovea"]["warnings"]

    def frames_out(self, dis, ref):
        done = self.ffmpeg(
            *("-i", dis, "-i", ref, "-lavfi", "quality", "-fps_mode", "passthrough"),
            *("-f", "framemd5", "-"),
        )
        return sum(not line.startswith("#") for line in done.stdout.splitlines())

    def test_an_input_from_another_graph_keeps_its_last_frames(self):
        log = self.score(prefix="[a][1]", after=("-filter_complex", "[0]null[a]"))
        self.assertEqual(log["frames"], self.score()["frames"])
        self.assertRegex(log["stderr"], f"frame= *{len(log['frames'])} ")

    def test_time_bases_and_start_times_do_not_matter(self):
        expected = rows(self.score())
        for filters in ("settb=1001/24000,setpts=N", "settb=1/90000,setpts=PTS+1.4/TB"):
            for prefix in (f"[0:v]{filters}[d];[d][1:v]", f"[1:v]{filters}[r];[0:v][r]"):
                log = self.score(prefix=prefix)
                self.assertEqual((rows(log), log["fovea"]["warnings"]), (expected, []))

    def test_a_missing_frame_is_scored_against_the_one_before(self):
        whole, _ = self.fidelity()
        gap = self.derive("dis.mkv", "gap.mkv", "select='n-5'")
        scored, warnings = self.fidelity(dis=gap)
        self.assertEqual(scored[:5] + scored[6:], whole[:5] + whole[6:])
        held, _ = self.fidelity(
            "align=0", prefix="[0:v]trim=start_frame=4[d];[1:v]trim=start_frame=5[r];[d][r]"
        )
        self.assertEqual(scored[5], held[0])
        self.assertRegex(warnings[0], f"^1 of {FRAMES} reference frames have no distorted")
        self.assertEqual(self.frames_out(gap, "ref.mkv"), FRAMES - 1)

    def test_half_the_frame_rate(self):
        whole, _ = self.fidelity()
        half = self.derive("dis.mkv", "half.mkv", "framestep=2")
        log = self.score(dis=half)
        self.assertEqual(rows(log), rows(self.score(prefix=both("framestep=2"))))
        self.assert_notes(log, "warnings")
        self.assert_notes(log, "conversions", "11.988 frames a second and the reference 23.976")

        scored, warnings = self.fidelity("hold=1", dis=half)
        self.assertEqual((len(scored), scored[::2]), (FRAMES, whole[::2]))
        self.assertRegex(warnings[0], f"^{FRAMES // 2} of {FRAMES} reference frames")

        half = self.derive("ref.mkv", "half_ref.mkv", "framestep=2")
        scored, warnings = self.fidelity(ref=half)
        self.assertEqual(scored, whole[::2])
        self.assertRegex(warnings[0], f"^{FRAMES // 2} of {FRAMES} distorted frames")
        self.assertEqual(self.frames_out("dis.mkv", half), FRAMES)

    def test_unequal_lengths_score_the_overlap(self):
        whole, _ = self.fidelity()
        for count in (1, 5):
            short = self.derive("dis.mkv", "short.mkv", f"trim=end_frame={count}")
            scored, warnings = self.fidelity(dis=short)
            self.assertEqual(scored, whole[:count])
            self.assertRegex(
                warnings[0], f"^{FRAMES - count} of {FRAMES} reference frames lie past"
            )

            short = self.derive("ref.mkv", "short.mkv", f"trim=end_frame={count}")
            scored, warnings = self.fidelity(ref=short)
            self.assertEqual(scored, whole[:count])
            self.assertRegex(warnings[0], f"^{FRAMES - count} of {FRAMES} distorted frames")
            self.assertEqual(self.frames_out("dis.mkv", short), FRAMES)

    def test_irregular_and_equal_time_stamps(self):
        """Matroska gives each frame the nominal duration, whatever the gap to the next."""
        expected = rows(self.score())
        for stamps in ("(floor(N/3)*0.1+mod(N\\,3)*0.01)/TB", "floor(N/4)/TB"):
            with self.subTest(stamps=stamps):
                retime = (f"setpts={stamps}", "-enc_time_base", "1/1000")
                dis = self.derive("dis.mkv", "vfr_dis.mkv", *retime)
                log = self.score(dis=dis, ref=self.derive("ref.mkv", "vfr_ref.mkv", *retime))
                self.assertEqual((rows(log), log["fovea"]["warnings"]), (expected, []))

    def test_frames_do_not_pile_up_across_a_gap_in_the_reference(self):
        source = "testsrc2=size=48x48:rate=100:duration=4"
        self.ffmpeg("-f", "lavfi", "-i", source, "-c:v", "ffv1", "long.mkv")
        sparse = self.derive("long.mkv", "sparse.mkv", "select='not(mod(n,300))'")
        log = self.score(dis="long.mkv", ref=sparse)
        self.assertEqual(rows(log), rows(self.score(dis=sparse, ref=sparse)))
        self.assertRegex(log["fovea"]["warnings"][-1], "^1 frames left without their scores")
        self.assertEqual(self.frames_out("long.mkv", sparse), 400)

    def test_an_endless_reference_ends_with_the_distorted_video(self):
        log = self.score(prefix="testsrc2=size=176x100:rate=24000/1001[r];[0:v][r]")
        self.assertEqual(len(log["frames"]), FRAMES)
        self.assertRegex(log["fovea"]["warnings"][0], "^More than 1000 reference frames lie past")

    def test_without_hold_a_video_scores_as_if_the_reference_lacked_the_same_frames(self):
        for kept in ("select='n-5'", "framestep=2"):
            log = self.score("hold=0", on_distorted(kept))
            self.assertEqual(
                rows(log), rows(self.score(prefix=f"[0]{kept}[d];[1]{kept}[r];[d][r]"))
            )
            self.assertIn("were not scored", log["fovea"]["warnings"][0])
        self.assertEqual(list(numbered(log)), list(range(0, FRAMES, 2)))
        self.assertIn("11.988 frames a second and the reference 23.976", log["stderr"])

    def test_time_stamps_as_they_are(self):
        cut = on_distorted("trim=start_frame=3")
        log = self.score("sync=time", cut)
        self.assertEqual(list(numbered(log)), list(range(3, FRAMES)))
        self.assertEqual(rows(log), rows(self.score(prefix=both("trim=start_frame=3"))))
        self.assert_notes(
            log, "warnings", f"^3 of {FRAMES} reference frames lie before", "has lost 3 frames"
        )
        self.assert_refused(
            on_distorted("setpts=PTS+9/TB") + "quality=sync=time", "no time in common"
        )


class Containers(FootageTest):
    def test_the_same_stream_scores_the_same_in_each(self):
        expected = rows(self.score())
        for name in ("copy.mkv", "copy.ts", "copy.mp4", "copy.nut"):
            with self.subTest(name):
                self.ffmpeg("-i", "lossy.mp4", "-c", "copy", "-bsf:v", "dump_extra", name)
                log = self.score(dis=name)
                self.assertEqual(rows(log), expected)
                self.assert_notes(log, "warnings")

    def test_video_that_starts_after_its_audio(self):
        sound = ("-f", "lavfi", "-i", "anullsrc=d=2", "-itsoffset", "0.1", "-i", "lossy.mp4")
        self.ffmpeg(*sound, "-c:v", "copy", "-c:a", "pcm_s16le", "late.mkv")
        log = self.score(dis="late.mkv", after=("-an",))
        self.assertEqual(rows(log), rows(self.score()))
        self.assert_notes(log, "conversions", r"^The starts differ: .* at 0\.1\d+ s and .* 0\.000")

    def test_a_wrong_frame_rate(self):
        self.ffmpeg("-r", "25", "-i", "dis.mkv", "-c:v", "ffv1", "fast.mkv")
        for options in ("", "sync=index"):
            log = self.score(options, dis="fast.mkv")
            self.assertEqual(rows(log), rows(self.score()))
            self.assert_notes(log, "warnings")


class Alignment(FootageTest):
    def test_a_slip_is_followed_or_else_reported(self):
        whole = numbered(self.score("metrics=vif"))
        for edit, frame, offset, lost in (
            ("trim=start_frame=3", 0, "+3", {0, 1, 2}),
            ("select='n-20'", 20, "+1", {20}),
            ("loop=1:1:20", 20, "-1", set()),
            ("select='not(between(n,10,14))'", 10, "+5", set(range(10, 15))),
        ):
            with self.subTest(edit):
                prefix = on_distorted(f"{edit},{CLOSE_UP}")
                self.assertIn(
                    f"out of step from frame {frame}, by an offset of {offset}:",
                    self.score("align=0", prefix)["fovea"]["warnings"][0],
                )
                log = self.score("metrics=vif:hold=0", prefix)
                self.assertEqual(rows(log), rows(self.score("metrics=vif:align=5:hold=0", prefix)))
                self.assertEqual(numbered(log), {n: whole[n] for n in whole.keys() - lost})
                self.assert_notes(
                    log, "conversions", f"from frame {frame} on: .* lost {len(lost)} "
                )
                self.assertNotIn("out of step", log["stderr"])

    def test_a_lost_frame_is_held_but_a_cut_head_gets_no_row(self):
        edit = "select='gte(n,2)*(n-20)'"
        log = self.score("align=3", on_distorted(f"{edit},{CLOSE_UP}"))
        self.assertEqual(list(numbered(log)), list(range(2, FOOTAGE_FRAMES)))
        self.assertEqual(log["frames"], self.score("sync=time", on_distorted(edit))["frames"])

    def test_a_reference_that_starts_late(self):
        cut = "trim=start_frame=4"
        log = self.score("align=4", on_reference(cut))
        self.assertEqual(rows(log), rows(self.score(prefix=f"[0]{cut}[d];[1]{cut}[r];[d][r]")))

    def test_a_video_in_step_is_left_alone(self):
        for filters in ("null", "framestep=2", "scale=80:45", "format=rgb565le"):
            with self.subTest(filters):
                prefix = on_distorted(filters)
                expected = self.score("align=0", prefix)["frames"]
                for options in ("", "align=8"):
                    self.assertEqual(self.score(options, prefix)["frames"], expected)

    def test_random_drops_are_found(self):
        whole, chance = numbered(self.score("metrics=psnr")), random.Random(1)
        for _ in range(6):
            lost = chance.sample(range(FOOTAGE_FRAMES - 4), 4)
            kept = "*".join(f"(n-{number})" for number in lost)
            prefix = on_distorted(f"select='{kept}',{CLOSE_UP}")
            log = self.score("metrics=psnr:align=4:hold=0", prefix)
            self.assertEqual(numbered(log), {n: whole[n] for n in whole.keys() - lost}, lost)

    def test_an_offset_beyond_the_reach_is_still_reported(self):
        log = self.score("align=2", on_distorted("trim=start_frame=20"), succeeds=False)
        self.assertIn("Leave out align", log["stderr"])
