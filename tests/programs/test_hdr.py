# SPDX-License-Identifier: LGPL-2.1-or-later
"""HDR video through the filters and the command: the model, the tags and the refusals."""

import base64
import json
import re
import shlex
import unittest

from harness import (
    BUILD,
    FFMPEG,
    CommandTest,
    both,
    mean,
    on_distorted,
    on_reference,
    rows,
    series,
)

MODEL = "hdr_vmaf_v1.1.8_3d0h"
FRAMES = 4
TO_PQ = (
    "setparams=color_trc=bt709:color_primaries=bt709:colorspace=bt709:range=tv,"
    "zscale=t=linear:npl=203,format=gbrpf32le,"
    "zscale=p=bt2020:t=smpte2084:m=2020_ncl:r=tv:npl=203,format=yuv420p10le"
)


def codes(log):
    return [d["code"] for d in log["fovea"]["diagnostics"]]


def model_of(log):
    return log["fovea"]["models"][0]["model"]


class Hdr(CommandTest):
    """The clips are square, which keeps them small after conversion. sdr.mkv is the original."""

    @classmethod
    def make_clips(cls):
        cls.needs_model(MODEL)
        if "zscale" not in cls.call(FFMPEG, "-filters").stdout:
            raise unittest.SkipTest("this FFmpeg has no zscale")
        super().make_clips()
        square = f"trim=end_frame={FRAMES},crop=180:180"
        cls.derive("ref.mkv", "sdr.mkv", square)
        cls.derive("sdr.mkv", "ref.mkv", TO_PQ)
        cls.derive("ref.mkv", "dis.mkv", "gblur=sigma=0.5")

    def test_the_hdr_model_is_the_default_and_says_so(self):
        log = self.score()
        self.assertEqual(model_of(log), MODEL)
        self.assert_notes(log, "conversions", rf"{MODEL} .* HDR \(PQ\)", "ICtCp at 1080x1080")
        self.assert_notes(log, "warnings")
        self.assertEqual(rows(log), rows(self.score(f"model={BUILD}/build/models/{MODEL}.json")))
        self.assertIn(f"VMAF score: {mean(log):f}", self.run_graph("libvmaf").stderr)
        self.assertIn(
            f"The model {MODEL} is used", self.fovea("compare", "ref.mkv", "dis.mkv").stdout
        )

    def test_the_published_score_of_a_ramp(self):
        """PixVQA's figure is the mean of eight frames, each within 0.005 of it."""
        ramp = (
            "color=s=3840x2160,format=yuv420p10le,trim=end_frame=2,"
            "geq=lum='64+mod(floor((X+Y+17*N)*877/3840),877)':cb=512:cr=512,"
            "setparams=color_trc=smpte2084,split,quality=log_path=-:model=hdr_vmaf_v1.1.8_3d0h_2160"
        )
        log = json.loads(self.ffmpeg("-lavfi", ramp, "-f", "null", "-").stdout)
        self.assertAlmostEqual(mean(log), 107.440841, delta=0.02)

    def test_auto_goes_by_transfer_size_and_rate(self):
        for filters, model in (
            ("settb=1/50,setpts=N,fps=50", "hdr_vmaf_v1.1.8_hfr_3d0h"),
            ("setparams=color_trc=arib-std-b67", MODEL),
            ("setparams=color_trc=bt709,scale=2720:64", "vmaf_v1.0.16_1d5h_2160"),
        ):
            log = self.score("model=auto:end_frame=1", both(filters))
            self.assertEqual(model_of(log), model)
            self.assertIn(f"The model {model} is used", log["stderr"])

    def test_the_same_colours_in_other_forms_score_alike(self):
        expected = mean(self.score(prefix=both("zscale,format=yuv444p16le")))
        for filters in (
            "zscale=r=pc",
            "zscale=p=smpte432",
            "zscale=m=gbr:r=pc,format=gbrp16le,format=gbrp16be",
        ):
            with self.subTest(filters):
                prefix = (
                    "[0]zscale,format=yuv444p16le[d];"
                    f"[1]zscale,format=yuv444p16le,{filters}[r];[d][r]"
                )
                log = self.score("gate=vmaf.mean>0", prefix)
                self.assertAlmostEqual(mean(log), expected, delta=0.1)

    def test_a_rendition_is_scaled_once_and_other_metrics_stay_as_they_were(self):
        small = on_distorted("scale=120:120")
        alone = self.score(prefix=small)
        self.assertNotIn("scaled", codes(alone))
        log = self.score("metrics=vmaf+psnr", small)
        self.assertEqual(series(log, "vmaf"), series(alone, "vmaf"))
        self.assertEqual(series(log, "psnr_y"), series(self.score("metrics=psnr", small), "psnr_y"))

    def test_missing_tags_come_from_the_other_video_or_from_bt2100(self):
        expected = rows(self.score())
        lost = "setparams=color_primaries=unknown:colorspace=unknown:range=unknown"
        for prefix in (both(lost), on_reference(f"{lost}:color_trc=unknown")):
            log = self.score(prefix=prefix)
            self.assertEqual(rows(log), expected)
            self.assert_notes(log, "warnings")

    def test_what_cannot_be_scored_is_refused(self):
        self.assert_refused("quality=LOG", "transfer curve", dis="sdr.mkv")
        self.assert_refused("libvmaf=LOG", "transfer curve", dis="sdr.mkv")
        self.assert_refused(
            f"quality=LOG:model={MODEL}", "no tag for its transfer", dis="sdr.mkv", ref="sdr.mkv"
        )
        self.assert_refused(f"quality=LOG:model={MODEL}|vmaf_v0.6.1", "only one of them is for HDR")

    def test_black_at_the_start_does_not_hide_an_sdr_rendition(self):
        black = "tpad=start=30:color=black"
        self.derive("sdr.mkv", "late.mkv", f"{black},{TO_PQ}")
        self.derive("sdr.mkv", "late-sdr.mkv", black)
        self.assert_refused("quality", "transfer curve", dis="late-sdr.mkv", ref="late.mkv")

    def test_an_untagged_source_is_not_hdr_for_one_encode_and_sdr_for_another(self):
        for name in ("ref", "dis"):
            self.derive(f"{name}.mkv", f"bare-{name}.nut", "setparams=color_trc=unknown")
        arguments = ("compare", "bare-ref.nut", "bare-dis.nut", "dis.mkv")
        self.assert_error("only some of its renditions show that it is HDR", *arguments)

    def test_each_encode_is_listed_with_its_own_model(self):
        self.ffmpeg("-f", "lavfi", "-i", "testsrc2=320x240:r=60:d=0.2", "-c:v", "ffv1", "60.mkv")
        self.derive("60.mkv", "30.mkv", "fps=30")
        said = self.fovea("compare", "60.mkv", "60.mkv", "30.mkv", "--model=auto").stdout
        self.assertIn("60.mkv: The model vmaf_v1.0.16_hfr_3d0h is used", said)
        self.assertIn("30.mkv: The model vmaf_v1.0.16_3d0h is used", said)

    def test_other_primaries_are_reported(self):
        log = self.score(prefix=on_distorted("setparams=color_primaries=bt709"))
        self.assertIn("primaries_differ", codes(log))

    def test_code_values_in_ictcp_can_be_scaled(self):
        scaled = "[0]scale=120:120{0}[d];[1]null{0}[r];[d][r]"
        ictcp = self.score("metrics=psnr", scaled.format(",setparams=colorspace=ictcp"))
        self.assertEqual(rows(ictcp), rows(self.score("metrics=psnr", scaled.format(""))))

    def test_cambi_assumes_a_pq_display(self):
        ramp = both("scale=256:256,geq=lum='200+X/32':cb=512:cr=512")
        default, pq, sdr = (
            [row.popitem()[1] for row in rows(self.score(f"metrics=cambi{options}", ramp))]
            for options in ("", *(f":metric_options=cambi.eotf={e}" for e in ("pq", "bt1886")))
        )
        self.assertEqual(default, pq)
        self.assertNotEqual(default, sdr)

    def test_a_ladder_has_10_bits_and_the_right_matrix(self):
        self.derive("ref.mkv", "rgb.mkv", "zscale=m=gbr:r=pc,format=gbrp12le")
        arguments = ("--sizes=180", "--crfs=20", "--rungs=1", "--preset=ultrafast", "--json=-")
        ladder = json.loads(self.fovea("ladder", "rgb.mkv", *arguments).stdout)
        (rung,) = ladder["rungs"]
        self.assertIn("-colorspace bt2020nc -pix_fmt yuv420p10le -c:v libx265", rung["command"])
        *command, encode = shlex.split(rung["command"])[1:]
        self.ffmpeg(*command, encode)
        self.assertAlmostEqual(mean(self.compare("rgb.mkv", encode)), rung["vmaf"], delta=0.5)

    def test_segments_merge_and_a_ladder_names_its_model(self):
        for part in (1, 2):
            self.fovea(
                "compare", "ref.mkv", "dis.mkv", f"--segment={part}/2", f"--json={part}.json"
            )
        merged = json.loads(self.fovea("merge", "1.json", "2.json", "--json=-").stdout)
        self.assertEqual(rows(merged), rows(self.score()))
        self.assertEqual(model_of(merged), MODEL)
        self.needs_x264()
        done = self.fovea("ladder", "ref.mkv", "--sizes=90", "--crfs=20", "--floor=0", "--json=-")
        self.assertEqual(json.loads(done.stdout)["model"], MODEL)

    def test_the_report_shows_what_an_sdr_screen_can(self):
        """Shown as it is, PQ has less than half the original's colour."""
        self.fovea("compare", "ref.mkv", "dis.mkv", "--report=report.html")
        page = (self.folder / "report.html").read_text()
        self.assertIn("tone-mapped, lossless", page)
        picture = re.search(r'alt="source" src="[^,]*,([^"]*)', page)[1]
        (self.folder / "shown.png").write_bytes(base64.b64decode(picture))
        shown, original, untouched = map(self.colorfulness, ("shown.png", "sdr.mkv", "ref.mkv"))
        self.assertLess(untouched, 0.5 * original)
        self.assertGreater(shown, 0.7 * original)

    def colorfulness(self, name):
        self.ffmpeg("-i", name, "-frames:v", "1", "-pix_fmt", "rgb24", "-f", "rawvideo", "rgb")
        rgb = (self.folder / "rgb").read_bytes()
        return sum(max(rgb[i : i + 3]) - min(rgb[i : i + 3]) for i in range(0, len(rgb), 3))
