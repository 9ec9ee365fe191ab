# SPDX-License-Identifier: LGPL-2.1-or-later
"""The metrics beside VMAF v0, through the filter: formats, tags, logs and refusals."""

import json
import re
from xml.etree import ElementTree

from harness import ProgramTest, both, numbered, rows, series

YUV_METRICS = "psnr+ssim+psnr_hvs+ciede2000"


class Metrics(ProgramTest):
    def as_format(self, pixel_format, sources=("dis.mkv", "ref.mkv"), frames=2):
        """The arguments of score() for copies of both videos."""
        filters = f"trim=end_frame={frames},format={pixel_format}"
        return {
            side: self.derive(source, f"{side}-{pixel_format}.nut", filters)
            for side, source in zip(("dis", "ref"), sources, strict=True)
        }

    def test_bartens_weights_give_adm_the_score_of_float_adm(self):
        options = ("adm_csf_mode=1", "adm_csf_scale=0.002893", "adm_csf_diag_scale=0.001586")
        means = []
        for metric in ("adm", "float_adm"):
            settings = "|".join(f"{metric}.{option}" for option in options)
            pooled = self.score(f"metrics={metric}:metric_options={settings}")["pooled_metrics"]
            means += [pools["mean"] for name, pools in pooled.items() if "adm2" in name]
        self.assertAlmostEqual(*means, delta=0.0002)

    def test_psnr_agrees_with_ffmpegs_filter(self):
        theirs = re.search(r"PSNR y:(\S+) u:(\S+) v:(\S+)", self.run_graph("psnr").stderr)
        expected = dict(zip(("apsnr_y", "apsnr_cb", "apsnr_cr"), theirs.groups(), strict=True))
        log = self.score("metrics=psnr")
        self.assertEqual(log["aggregate_metrics"], {k: float(v) for k, v in expected.items()})
        self.assertIn(f"apsnr_y:{expected['apsnr_y']}", log["stderr"])
        xml = self.run_graph("quality=metrics=psnr:log_path=-:log_fmt=xml").stdout
        self.assertEqual(ElementTree.fromstring(xml).find("aggregate_metrics").attrib, expected)

    def test_xpsnr_agrees_with_ffmpegs_filter(self):
        """FFmpeg's misreads padded rows above 8 bits, so those widths are multiples of 128."""
        for filters in (
            "null",
            "scale=641:481,format=yuv420p",
            "scale=130:50,format=yuv410p",
            "scale=256:144,format=yuv422p10le,settb=1/50,setpts=N,fps=50",
            "scale=2168:1094,format=gray",
            "scale=2304:1088,format=yuv420p12le,settb=1/60,setpts=N,fps=60",
        ):
            with self.subTest(filters):
                prefix = both(f"trim=end_frame=3,{filters}")
                graph = prefix.replace("[d][r]", "[r][d]xpsnr,metadata=print")
                said = self.run_graph(graph).stderr
                log = self.score("metrics=xpsnr", prefix)
                ours = [value for row in rows(log) for value in row.values()]
                ours += log["aggregate_metrics"].values()
                theirs = re.findall(r"(?:xpsnr\.[yuv]=| [yuv]: )(\S+)", said)
                for value, expected in zip(ours, theirs, strict=True):
                    self.assertAlmostEqual(value, float(expected), delta=1e-4)

    def test_features_of_earlier_frames_do_not_depend_on_what_is_scored(self):
        features = "speed_temporal+float_motion+xpsnr"
        prefix = "[0]scale=240:160[d];[1]scale=320:240[r];[d][r]"
        whole = numbered(self.score(f"metrics={features}", prefix))
        self.assertGreater(whole[5]["speed_temporal"], 0)
        for options in ("subsample=4", "start_frame=5:end_frame=7"):
            part = numbered(self.score(f"metrics={features}:{options}", prefix))
            self.assertEqual(part, {number: whole[number] for number in part})
        graph = "libvmaf=model=:feature=name=null|name=speed_temporal:n_subsample=5:log_fmt=json"
        log = json.loads(self.run_graph(f"{prefix}{graph}:log_path=-").stdout)
        self.assertEqual(series(log, "speed_temporal")[1], whole[5]["speed_temporal"])

    def test_semi_planar_scores_as_planar(self):
        metrics = f"metrics={YUV_METRICS}+ssimulacra2"
        for planar, semi_planar in (("yuv420p", "nv12"), ("yuv420p10le", "p010le")):
            with self.subTest(semi_planar):
                expected = rows(self.score(metrics, both(f"format={planar}")))
                graph = (
                    f"[0]format={planar},scale,format={semi_planar}[d];[1]format={planar}[r];[d][r]"
                )
                log = self.score(metrics, graph)
                self.assertEqual(log["fovea"]["inputs"][0]["pixel_format"], semi_planar)
                self.assertEqual(rows(log), expected)

    def test_ssimulacra2_takes_rgb_as_it_is(self):
        first = self.as_format("rgb24")
        expected = rows(self.score("metrics=ssimulacra2", **first))
        self.assertLess(expected[0]["ssimulacra2"], 95)
        for pixel_format in ("bgr0", "argb", "gbrp"):
            with self.subTest(pixel_format):
                log = self.score(
                    "metrics=ssimulacra2", **self.as_format(pixel_format, first.values())
                )
                self.assertEqual(rows(log), expected)
                self.assertEqual(log["fovea"]["conversions"] + log["fovea"]["warnings"], [])

    def test_rgb_scores_do_not_depend_on_the_other_metrics(self):
        yuv = "metrics=vmaf+psnr+ciede2000"
        for pixel_format in ("rgb24", "rgba", "gbrp10le", "rgb48be"):
            with self.subTest(pixel_format):
                inputs = self.as_format(pixel_format, frames=9)
                together = self.score(f"{yuv}+ssimulacra2:threads=3", **inputs)
                of_yuv = rows(self.score(yuv, **inputs))
                of_rgb = rows(self.score("metrics=ssimulacra2", **inputs))
                self.assertEqual(
                    rows(together), [a | b for a, b in zip(of_yuv, of_rgb, strict=True)]
                )
                self.assertIn(f"is converted from {pixel_format} to yuv444p", together["stderr"])

    def test_ssimulacra2_follows_each_inputs_tags(self):
        def score(dis, ref, options=""):
            graph = f"[0]setparams={dis}[d];[1]setparams={ref}[r];[d][r]"
            return self.score(f"metrics=ssimulacra2:{options}", graph)

        hd, untagged = "colorspace=bt709:color_trc=bt709", "range=auto"
        srgb = "colorspace=bt709:color_trc=iec61966-2-1"
        tagged = score(hd, hd)
        self.assertEqual(tagged["fovea"]["warnings"], [])
        inherited = score(untagged, hd)
        self.assertEqual(rows(inherited), rows(tagged))
        self.assertIn("takes the other's, bt709", inherited["fovea"]["conversions"][0])
        self.assertEqual(rows(score(hd, untagged)), rows(tagged))
        guessed = score(untagged, untagged)
        self.assertNotEqual(rows(guessed), rows(tagged))
        self.assertIn("No YUV matrix is tagged", guessed["fovea"]["warnings"][0])
        self.assertNotEqual(rows(score(srgb, srgb)), rows(tagged))
        forced = score(hd, hd, "metric_options=ssimulacra2.transfer=srgb")
        self.assertEqual(rows(forced), rows(score(srgb, srgb)))
        self.assertEqual(forced["fovea"]["metric_options"], ["ssimulacra2.transfer=srgb"])
        self.assertIn("transfer curve", score(hd, srgb)["fovea"]["warnings"][0])

    def test_gray_beside_limited_range_gives_a_warning(self):
        log = self.score(
            "metrics=ssimulacra2", "[0]extractplanes=y,setparams=range=unknown[d];[d][1]"
        )
        self.assertIn("gray, and is taken as full range", log["stderr"])

    def test_a_yuv_copy_of_an_rgb_source_scores_high(self):
        source = self.as_format("rgb24")["ref"]
        for out_range in ("tv", "pc"):
            convert = f"scale=out_color_matrix=bt709:out_range={out_range},format=yuv444p10le"
            log = self.score(
                "metrics=ssimulacra2", f"[0]{convert}[d];[d][1]", dis=source, ref=source
            )
            self.assertGreater(min(series(log, "ssimulacra2")), 90)

    def test_every_log_is_finite(self):
        options = f"metrics=vmaf+{YUV_METRICS}+ms_ssim+cambi+ssimulacra2:model=vmaf_v1.0.16_3d0h"
        options += ":align=0"
        shrink = "trim=end_frame=2,scale=256:180"
        black, invert = "lut=16:128:128", "lut=255-val:255-val:255-val"
        for dis, ref in (("null", "null"), (black, black), (black, "null"), (invert, "null")):
            for log_format in ("json", "xml", "csv", "sub", "jsonl"):
                with self.subTest(dis=dis, ref=ref, log_format=log_format):
                    graph = f"[0]{shrink},{dis}[d];[1]{shrink},{ref}[r];[d][r]quality={options}"
                    done = self.run_graph(f"{graph}:log_path=-:log_fmt={log_format}", dis="ref.mkv")
                    self.assertIn("ssimulacra2", done.stdout)
                    self.assertNotRegex(done.stdout, r"(?i)\b(nan|inf|null)\b")
                    self.assertNotRegex(done.stderr, r":-?(nan|inf)\b")

    def test_gray_gets_the_lumas_psnr(self):
        log = self.score("metrics=psnr", "[0]extractplanes=y[d];[d][1]")
        expected = series(self.score("metrics=psnr"), "psnr_y")
        self.assertEqual(rows(log), [{"psnr_y": value} for value in expected])
        self.assertIn("chroma that is not compared", log["fovea"]["warnings"][0])

    def test_refusals_leave_an_older_log_whole(self):
        old = self.folder / "old.json"
        old.write_text(json.dumps("older"))
        for filters, options, message in (
            ("null", "metrics=ms_ssim", "at least 176x176"),
            ("null", "model=vmaf_v1.0.16_3d0h", "a side of at least 216"),
            ("format=yuv420p16le", "metrics=psnr_hvs", "at most 12"),
            ("extractplanes=y", "metrics=ciede2000", "needs chroma"),
            ("null", "metrics=psnr:metric_options=psnr.mse=1", "enable_mse"),
        ):
            with self.subTest(options):
                graph = f"{both(filters)}quality={options}:log_path=old.json"
                self.assertIn(message, self.run_graph(graph, succeeds=False).stderr)
                self.assertEqual(json.loads(old.read_text()), "older")
