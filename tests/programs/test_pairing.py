"""Which frames the quality filter compares."""

from harness import FRAMES, ProgramTest, rows, series


class Pairing(ProgramTest):
    def fidelity(self, **arguments):
        log = self.score("metrics=vif", **arguments)
        return series(log, "integer_vif_scale0"), log["fovea"]["warnings"]

    def frames_out(self, dis, ref):
        done = self.ffmpeg(
            *("-i", dis, "-i", ref, "-lavfi", "quality", "-fps_mode", "passthrough"),
            *("-f", "framemd5", "-"),
        )
        return sum(not line.startswith("#") for line in done.stdout.splitlines())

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
            prefix="[0:v]trim=start_frame=4[d];[1:v]trim=start_frame=5[r];[d][r]"
        )
        self.assertEqual(scored[5], held[0])
        self.assertRegex(warnings[0], f"^1 of {FRAMES} reference frames have no distorted")
        self.assertEqual(self.frames_out(gap, "ref.mkv"), FRAMES - 1)

    def test_half_the_frame_rate(self):
        whole, _ = self.fidelity()
        scored, warnings = self.fidelity(dis=self.derive("dis.mkv", "half.mkv", "framestep=2"))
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
