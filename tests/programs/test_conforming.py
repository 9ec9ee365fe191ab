# SPDX-License-Identifier: LGPL-2.1-or-later
"""How the quality filter brings videos of other sizes, formats and colours to one form."""

from harness import (
    FOOTAGE_FRAMES,
    FootageTest,
    both,
    mean,
    on_distorted,
    on_reference,
    rows,
    series,
)

EXACT = "accurate_rnd+bitexact"
PQ = "format=yuv420p10le,setparams=colorspace=bt2020nc:color_trc=smpte2084"
LOSSLESS = ("-c:v", "libx264", "-qp", "0")  # which, unlike FFV1, keeps full range
V1 = "model=vmaf_v1.0.16_3d0h"


class Sizes(FootageTest):
    def test_a_smaller_rendition_is_scaled_up_as_by_hand(self):
        small = self.derive("dis.mkv", "small.mkv", "scale=192:108")
        means = set()
        for options, method in (("", "bicubic"), ("scaler=Lanczos", "lanczos")):
            log = self.score(options, dis=small)
            by_hand = on_distorted(f"scale=320:180:flags={method}+{EXACT}")
            self.assertEqual(rows(log), rows(self.score(prefix=by_hand, dis=small)))
            self.assert_notes(log, "conversions", rf"distorted .* 192x108 to 320x180 \({method}\)")
            self.assert_notes(log, "warnings")
            means.add(mean(log))
        self.assertEqual(len(means), 2)
        plain = self.score("scaler=lanczos", dis=small, before=("-cpuflags", "0"))
        self.assertEqual(rows(plain), rows(log))

    def test_what_passes_through_is_not_converted(self):
        small = self.derive("dis.mkv", "small.nut", "scale=192:108,format=rgb24")
        graph = ("-i", small, "-i", "ref.mkv", "-lavfi", "quality")
        self.assertEqual(
            self.ffmpeg(*graph, "-f", "framemd5", "-").stdout,
            self.ffmpeg("-i", small, "-f", "framemd5", "-").stdout,
        )

    def test_a_larger_or_reshaped_rendition_gives_a_warning(self):
        larger = self.score(prefix=on_reference("scale=192:108"))
        self.assertRegex(larger["fovea"]["warnings"][0], "larger than the reference.*swapped")
        self.assertIn(
            "another aspect ratio", self.score("align=0", on_distorted("crop=240:180"))["stderr"]
        )
        self.assert_notes(self.score(prefix=on_distorted("scale=240:180")), "warnings")

    def test_odd_and_tiny_sizes(self):
        self.assertGreater(mean(self.score(prefix=both("scale=319:179"))), 80)
        self.assert_refused(both("scale=16:16") + "quality=LOG", "at least 33x33")

    def test_a_size_that_changes_gives_one_result(self):
        parts = {"a.m4v": "trim=end_frame=24", "b.m4v": "trim=start_frame=24,scale=192:108"}
        for name, filters in parts.items():
            self.derive("dis.mkv", name, filters, "-c:v", "mpeg4", "-q:v", "2", "-f", "m4v")
        joined = b"".join((self.folder / name).read_bytes() for name in parts)
        (self.folder / "joined.m4v").write_bytes(joined)

        options = "sync=index:metrics=vif+cambi"
        log = self.score(options, dis="joined.m4v", before=("-reinit_filter", "0"))
        second = self.score(options, on_reference("trim=start_frame=24"), dis="b.m4v")
        self.assertEqual(rows(log), rows(self.score(options, dis="a.m4v")) + rows(second))
        self.assertEqual(len(rows(log)), FOOTAGE_FRAMES)
        refusal = self.run_graph("quality", dis="joined.m4v", succeeds=False)
        self.assertIn("-reinit_filter 0", refusal.stderr)


class Formats(FootageTest):
    def test_layouts_are_read_as_they_are(self):
        """Each holds the same luma, since raising the depth of limited-range video is a shift."""
        expected = rows(self.score())
        for dis, ref in (
            ("format=nv12", "format=nv12"),
            ("format=nv12", "format=yuv444p"),
            ("format=yuv420p10le,format=p010le", "format=yuv422p10le"),
            ("format=yuv420p12le", "format=yuv444p12le"),
            ("extractplanes=y", "extractplanes=y"),
            ("extractplanes=y", "setparams=range=tv"),
            ("format=yuv420p10le,extractplanes=y", "format=yuv420p10le"),
            ("setparams=range=tv:colorspace=bt709", "setparams=colorspace=unknown"),
            ("setparams=colorspace=unknown", "setparams=range=tv:colorspace=bt709"),
            ("setparams=colorspace=smpte170m", "setparams=colorspace=bt470bg"),
        ):
            with self.subTest(dis=dis, ref=ref):
                log = self.score(prefix=f"[0:v]{dis}[d];[1:v]{ref}[r];[d][r]")
                self.assertEqual(rows(log), expected)
                self.assertNotIn("video is converted", log["stderr"])
                is_gray_alone = "extractplanes" in dis and "extractplanes" not in ref
                self.assert_notes(log, "warnings", *["lost their colour"] * is_gray_alone)

    def test_packed_formats_are_unpacked(self):
        packed = self.derive("dis.mkv", "packed.nut", "format=uyvy422")
        log = self.score(dis=packed)
        self.assertEqual(rows(log), rows(self.score()))
        self.assert_notes(log, "conversions", "distorted .* from uyvy422 .* to yuv422p")

    def test_the_shallower_side_is_raised(self):
        deep = self.derive("ref.mkv", "deep.mkv", "format=yuv420p10le,gblur=sigma=0.3")
        log = self.score(ref=deep)
        by_hand = self.score(prefix=on_distorted("format=yuv420p10le"), ref=deep)
        self.assertEqual(rows(log), rows(by_hand))
        self.assert_notes(log, "conversions", "distorted video is raised from 8 to 10")
        self.assert_notes(self.score(dis=deep), "conversions", "reference video is raised from 8")

    def test_full_range_is_raised_to_its_full_white(self):
        white = "lut=y=255,setparams=range=pc"
        graph = f"[0]{white}[d];[1]{white},scale,format=yuv420p10le[r];[d][r]"
        self.assertEqual(mean(self.score("metrics=psnr", graph), "psnr_y"), 72)

    def test_chroma_follows_the_reference(self):
        master = self.derive("ref.mkv", "master.mkv", "format=yuv422p10le")
        log = self.score("metrics=psnr", ref=master)
        by_hand = on_distorted(f"scale=flags=bicubic+{EXACT},format=yuv422p10le")
        self.assertEqual(rows(log), rows(self.score("metrics=psnr", by_hand, ref=master)))
        self.assert_notes(log, "conversions", "distorted .* from yuv420p .* to yuv422p10le")

    def test_cambi_knows_the_encodes_size_and_depth(self):
        ramp = "gradients=size=640x360:c0=0x202020:c1=0x404040:seed=1:d=0.1,format=yuv420p10le"
        self.ffmpeg("-f", "lavfi", "-i", ramp, "-c:v", "ffv1", "ramp.mkv")
        banded = self.derive("ramp.mkv", "banded.mkv", "scale=480:270,format=yuv420p")
        raised = self.derive(banded, "raised.mkv", f"scale=640:360:flags=bicubic+{EXACT}")
        raised = self.derive(raised, "raised10.mkv", "format=yuv420p10le")
        told = "metric_options=cambi.enc_width=480|cambi.enc_height=270|cambi.enc_bitdepth=8"

        def banding(options="", **arguments):
            log = self.score(f"metrics=cambi:{options}", ref="ramp.mkv", **arguments)
            return [value for row in rows(log) for value in row.values()]

        expected = banding(told, dis=raised)
        self.assertNotEqual(banding(dis=raised), expected)
        prefix = on_distorted(
            f"scale=640:360:flags=bicubic+{EXACT},format=yuv420p,format=yuv420p10le"
        )
        self.assertEqual(banding(dis=banded, prefix=prefix), expected)
        self.assertEqual(banding(dis=banded), banding(told, dis=banded))

    def test_v1_at_ten_bits_scores_as_at_eight(self):
        log = self.score(V1, both("format=yuv420p10le"))
        self.assertAlmostEqual(mean(log), mean(self.score(V1)), places=2)
        self.assertIn("as encoded at 320x180 and 8 bits", log["stderr"])

    def test_a_small_rung_under_v1(self):
        log = self.score(V1, both("scale=256:144"))
        self.assertTrue(all(50 < score <= 100 for score in series(log, "vmaf")))
        self.assert_notes(log, "warnings", "speed_chroma")
        self.assert_refused(both("scale=176:144") + f"quality=LOG:{V1}", "at least 216")


class Colors(FootageTest):
    def test_range_and_matrix_follow_the_reference(self):
        self.needs_x264()
        tags = "setparams=range=tv:colorspace=bt709"
        ref = self.derive("ref.mkv", "tagged.mkv", tags)
        for change, back, note in (
            ("out_range=pc", "out_range=tv", r"range pc\) to .*range tv"),
            ("out_color_matrix=5", "out_color_matrix=bt709", "bt470bg.* to .*bt709"),
        ):
            with self.subTest(change):
                dis = self.derive(
                    "dis.mkv", "other.mkv", f"{tags},scale={change}:flags={EXACT}", *LOSSLESS
                )
                log = self.score("metrics=psnr", dis=dis, ref=ref)
                by_hand = on_distorted(f"scale={back}:flags=bicubic+{EXACT}")
                self.assertEqual(
                    rows(log), rows(self.score("metrics=psnr", by_hand, dis=dis, ref=ref))
                )
                unconverted = self.score("metrics=psnr", on_distorted(tags), dis=dis, ref=ref)
                self.assertGreater(mean(log, "psnr_y"), mean(unconverted, "psnr_y") + 1)
                self.assert_notes(log, "conversions", f"^The distorted video is converted .*{note}")
                self.assert_notes(log, "warnings")

    def test_jpegs_full_range_beside_an_untagged_reference(self):
        full = self.derive("dis.mkv", "full.mkv", "format=yuvj420p", "-c:v", "mjpeg", "-q:v", "1")
        log = self.score(prefix=on_reference("setparams=range=unknown"), dis=full)
        self.assertAlmostEqual(mean(log), mean(self.score()), delta=1.5)
        self.assert_notes(log, "warnings")

    def test_an_untagged_encode_takes_the_range_that_its_pictures_have(self):
        graph = "[0]setparams=range=unknown[d];[1]setparams=range=pc[r];[d][r]"
        log = self.score(prefix=graph)
        self.assertEqual(rows(log), rows(self.score()))
        self.assert_notes(log, "warnings", "has lost the range tag")
        self.assert_notes(log, "conversions", "no range tag, and its pictures show that it is full")
        blind = self.score("align=0", graph)
        self.assert_notes(blind, "warnings", "no range tag, and is taken as full range")

    def test_rgb_is_converted_by_a_matrix_that_is_named(self):
        self.needs_x264()
        inputs = {s: self.derive(f"{s}.mkv", f"{s}.nut", "format=bgr0") for s in ("dis", "ref")}
        log = self.score(**inputs)
        self.assertAlmostEqual(mean(log), mean(self.score()), delta=1)
        self.assert_notes(log, "conversions", *[r"from bgr0 to .*\(matrix bt470bg, range tv\)"] * 2)

        for out_range in ("tv", "pc"):
            to_hd = (
                f"scale=out_color_matrix=bt709:out_range={out_range}:flags={EXACT},format=yuv444p"
            )
            copy = self.derive("ref.nut", "copy.mkv", to_hd, *LOSSLESS)
            log = self.score("metrics=psnr", dis=copy, ref="ref.nut")
            self.assertEqual(mean(log, "psnr_y"), 60)
            self.assert_notes(log, "conversions", rf"reference .*matrix bt709, range {out_range}")

    def test_an_sdr_model_on_hdr_is_a_defect_and_mixed_curves_are_refused(self):
        sdr = "model=vmaf_v0.6.1"
        log = self.score(sdr, both(PQ))
        self.assertEqual(rows(log), rows(self.score()))
        self.assert_notes(log, "warnings", "HDR .* fitted to SDR")
        self.assertIn(
            "defect hdr", self.score(f"{sdr}:gate=vmaf.min>0", both(PQ), succeeds=False)["stderr"]
        )
        self.assert_notes(self.score("metrics=psnr", both(PQ)), "warnings")
        hlg = "setparams=color_trc=arib-std-b67"
        self.assertIn("pictures show that it is PQ", self.score(sdr, on_reference(PQ))["stderr"])
        graded = f"lutyuv=y=val/2,{PQ}"
        for prefix in (
            on_reference(graded),
            on_distorted(graded),
            f"[0]{hlg}[d];[1]{PQ}[r];[d][r]",
        ):
            self.assert_refused(f"{prefix}quality=LOG:{sdr}", "transfer curve")

    def test_video_that_turns_hdr_is_not_given_to_the_default_model(self):
        parts = "split[a{0}][b{0}];[b{0}]setparams=color_trc=smpte2084[c{0}];[a{0}][c{0}]concat"
        graph = f"[0]{parts.format(0)}[d];[1]{parts.format(1)}[r];[d][r]quality"
        self.assertIn("began as SDR", self.run_graph(graph, succeeds=False).stderr)

    def test_dolby_vision_5_is_refused_unless_only_code_values_are_compared(self):
        ipt = "setparams=colorspace=ipt-c2"
        self.assert_refused(f"{both(ipt)}quality=LOG", "reference video is Dolby Vision profile 5")
        self.assert_refused(
            f"{on_distorted(ipt)}quality=LOG:metrics=psnr", "distorted video is Dolby Vision"
        )
        self.assertEqual(
            rows(self.score("metrics=psnr", both(ipt))), rows(self.score("metrics=psnr"))
        )

    def test_an_output_that_changes_the_users_scaling_is_not_silent(self):
        prefix = "[0:v]setparams=range=unknown,scale[d];[1:v]setparams=range=unknown[r];[d][r]"
        for after in (("-color_range", "pc"), ("-colorspace", "bt709"), ("-pix_fmt", "gray")):
            with self.subTest(after=after):
                log = self.score(prefix=prefix, after=after)
                self.assertIn(
                    "FFmpeg converted the distorted", " ".join(log["fovea"]["conversions"])
                )
