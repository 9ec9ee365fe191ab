# SPDX-License-Identifier: LGPL-2.1-or-later
"""fovea.compare() and its results."""

import dataclasses
import os
import pickle
import shutil
import signal
import tempfile
import warnings
from fractions import Fraction
from html.parser import HTMLParser
from pathlib import Path
from unittest import mock

import numpy as np
from harness import FOOTAGE_FRAMES, ODD_NAME
from python_harness import PythonTest, fovea


class Page(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.text, self.lines = set(), "", []
        self.feed(result._repr_html_().encode().decode())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "polyline":
            points = dict(attributes)["points"].split()
            self.lines.append([tuple(map(float, point.split(","))) for point in points])

    def handle_data(self, text):
        self.text += text


class Compare(PythonTest):
    def test_the_result_is_the_commands(self):
        result = fovea.compare("ref.mkv", "dis.mkv", metrics=["vmaf", "psnr"], gate="vmaf.mean>=50")
        self.assert_matches_log(result, self.compare("ref.mkv", "dis.mkv", "--metrics=vmaf+psnr"))
        mean = result.pooled["vmaf"]["mean"]
        self.assertIs(result.passed, True)
        self.assertEqual(result.conditions, [fovea.Condition("vmaf.mean>=50", mean, True)])
        self.assertEqual(result.frames["vmaf"].dtype, np.float64)
        self.assertEqual(
            repr(result), f"<fovea.Result of 'dis.mkv': 48 frames, vmaf {mean:.4g}, passed>"
        )
        self.assertEqual(pickle.loads(pickle.dumps(result)).pooled, result.pooled)

    def test_a_list_gives_a_list_and_a_failed_gate_is_no_error(self):
        small = self.derive("dis.mkv", "small.mkv", "scale=80:46")
        results = fovea.compare("ref.mkv", iter([small, "dis.mkv"]), gate=["vmaf.mean>=70"])
        self.assertIsInstance(results, list)
        self.assertEqual(
            [(r.encode, r.passed) for r in results], [(small, False), ("dis.mkv", True)]
        )
        (scaled,) = (d for d in results[0].diagnostics if d.code == "scaled")
        self.assertEqual((scaled.severity, scaled.values["from_width"]), ("info", 80))
        self.assertEqual((scaled.first_frame, scaled.last_frame), (0, FOOTAGE_FRAMES - 1))
        self.assertEqual(len(Page(results).lines), 2)
        self.assertIn(f"{results[1].pooled['vmaf']['mean']:.4g}", Page(results).text)
        self.assertEqual(len(fovea.compare("ref.mkv", ["dis.mkv"])), 1)

    def test_options_of_each_type(self):
        self.ffmpeg("-i", "ref.mkv", "raw.yuv")
        result = fovea.compare(
            "raw.yuv",
            "dis.mkv",
            metrics=("vmaf", "psnr"),
            model=["vmaf_v0.6.1", "vmaf_v0.6.1neg"],
            metric_options={"psnr.enable_chroma": False},
            size=(320, 180),
            frame_rate=Fraction(24000, 1001),
            encode_filter=["hflip", "hflip"],
            subsample=np.int64(4),
            align=0,
            hold=False,
            strict=True,
            gate=None,
            allow=[],
            report=Path("-"),
        )
        words = (
            "raw.yuv dis.mkv --metrics=vmaf+psnr --model=vmaf_v0.6.1|vmaf_v0.6.1neg --subsample=4 "
            "--metric-options=psnr.enable_chroma=0 --size=320x180 --frame-rate=24000/1001"
        )
        self.assert_matches_log(result, self.compare(*words.split()))
        self.assertTrue(Path("-").read_text().startswith("<!DOCTYPE html>"))
        Path("-").unlink()

        table = result.to_pandas()
        self.assertEqual(list(table), ["time", *result.frames])
        self.assertEqual(table.index.tolist(), result.frame_numbers.tolist())
        self.assertEqual(table["psnr_y"].tolist(), result.frames["psnr_y"].tolist())
        np.testing.assert_allclose(table["time"], table.index * 1001 / 24000, atol=1e-3)

    def test_odd_names(self):
        names = ["-x.mkv", "--gate=a.mkv", "a:b.mkv", b"\xff\xfe.mkv", Path("p %d.mkv"), ODD_NAME]
        for name in names:
            shutil.copy("dis.mkv", os.fsdecode(name))
        shutil.copy("ref.mkv", "-source.mkv")
        os.mkdir("100%d")
        with mock.patch.object(tempfile, "tempdir", os.path.abspath("100%d")):
            results = fovea.compare(Path("-source.mkv"), names, metrics="psnr")
        self.assertEqual([r.encode for r in results], list(map(os.fsdecode, names)))
        expected = fovea.compare(b"ref.mkv", Path("dis.mkv"), metrics="psnr").pooled
        self.assertEqual([r.pooled for r in results], [expected] * len(names))
        self.assertEqual(os.listdir("100%d"), [])
        self.assertIn("??.mkv", Page(results).text)

    def test_errors_have_the_commands_message(self):
        for encode, options, words in (
            ("missing.mp4", {}, ()),
            ("dis.mkv", {"metrics": "typo"}, ("--metrics=typo",)),
            ("dis.mkv", {"gate": "vmaf.mean"}, ("--gate=vmaf.mean",)),
            ("dis.mkv", {"threads": -1}, ("--threads=-1",)),
            (self.derive("dis.mkv", "other.mkv", "vflip,negate"), {}, ()),
        ):
            with self.assertRaises(fovea.Error) as caught:
                fovea.compare("ref.mkv", encode, **options)
            said = self.fovea("compare", "ref.mkv", encode, *words, status=2).stderr
            self.assertEqual(f"fovea: {caught.exception}\n", said)
            self.assertEqual(caught.exception.results, [])

    def test_bad_arguments(self):
        for kind, message, arguments, options in (
            (TypeError, "keyword argument 'metric'", ("ref.mkv", "dis.mkv"), {"metric": "psnr"}),
            (TypeError, "not NoneType", ("ref.mkv", [None]), {}),
            (fovea.Error, "null character", ("ref.mkv", "dis.mkv\0"), {}),
            (fovea.Error, "from 1 to 64 encodes", ("ref.mkv", []), {}),
            (fovea.Error, "is a folder", (".", "."), {}),
        ):
            with self.assertRaisesRegex(kind, message):
                fovea.compare(*arguments, **options)

    def test_one_bad_encode_does_not_lose_the_others(self):
        with self.assertRaisesRegex(fovea.Error, "missing.mp4") as caught:
            fovea.compare("ref.mkv", ["missing.mp4", "dis.mkv"], metrics="psnr")
        (result,) = pickle.loads(pickle.dumps(caught.exception)).results
        self.assertEqual((result.encode, len(result.times)), ("dis.mkv", FOOTAGE_FRAMES))

    def test_a_package_gives_a_result_for_each_variant(self):
        streams = "-map 0 -map 0 -c:v mpeg2video -q:v 5 -s:v:1 160x90 -master_pl_name all.m3u8"
        self.ffmpeg("-i", "ref.mkv", *streams.split(), "-var_stream_map", "v:0 v:1", "v%v.m3u8")
        results = fovea.compare("ref.mkv", ["all.m3u8", "dis.mkv"], metrics="psnr")
        self.assertEqual([r.encode for r in results], ["v0.m3u8", "v1.m3u8", "dis.mkv"])
        with self.assertRaisesRegex(fovea.Error, "has 2 variants: pass it in a list"):
            fovea.compare("ref.mkv", "all.m3u8", metrics="psnr")

    def test_defects_are_warnings_at_the_callers_line(self):
        gray = self.derive("dis.mkv", "gray.mkv", "hue=s=0")
        with warnings.catch_warnings(record=True, action="always") as issued:
            result = fovea.compare("ref.mkv", gray, gate="vmaf.mean>0")
        (defect,) = result.diagnostics
        self.assertEqual((defect.code, result.passed), ("color_lost", False))
        self.assertEqual(
            [(w.category, str(w.message), w.filename) for w in issued],
            [(fovea.QualityWarning, f"'gray.mkv': {defect.message}", __file__)],
        )

    def test_ctrl_c_ends_the_command_and_leaves_no_files(self):
        os.mkdir("interrupted")
        os.mkfifo("stalled.y4m")
        code = """if True:
            import fovea, os
            try:
                fovea.compare("ref.mkv", "stalled.y4m")
            except KeyboardInterrupt:
                try:
                    os.wait()
                except ChildProcessError:
                    print("stopped")
        """
        python = self.start_python(code, TMPDIR="interrupted")
        with open("stalled.y4m", "wb"):  # returns once the command has opened it
            python.send_signal(signal.SIGINT)
            self.assertEqual(self.output_of(python), "stopped\n")
        self.assertEqual(os.listdir("interrupted"), [])

    def test_text_stays_text_in_a_notebook(self):
        plain = fovea.compare("ref.mkv", "dis.mkv", metrics="psnr", gate="psnr_y.mean>99")
        text = "<script>alert('&amp;')</script><img src=\"x\">"
        marked = dataclasses.replace(
            plain,
            encode=text,
            lead_series=text,
            frames={text: plain.frames["psnr_y"]},
            pooled={text: plain.pooled["psnr_y"]},
            conditions=[fovea.Condition(text, 1, False)],
            diagnostics=[fovea.Diagnostic("code", "warning", text, {}, None, None)],
        )
        self.assertEqual(Page(marked).tags, Page(plain).tags)
        self.assertEqual(Page(marked).text.count(text), 7)

    def test_the_chart_of_a_long_video_is_small_and_keeps_a_dip(self):
        result = fovea.compare("ref.mkv", "dis.mkv", metrics="psnr")
        values = np.full(200_000, 40.0)
        values[150_001] = 10
        long = dataclasses.replace(result, frames={"psnr_y": values}, times=np.arange(200_000) / 25)
        (line,) = Page(long).lines
        self.assertLess(len(line), 2000)
        self.assertEqual([point for point in line if point[1]], [(480, 200)])
        one = dataclasses.replace(result, frames={"psnr_y": values[:1]}, times=np.zeros(1))
        self.assertEqual(Page(one).lines, [[(0, 100)] * 2])
