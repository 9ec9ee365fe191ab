# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs the real easyVmaf and ffmpeg-quality-metrics, which must be on the PATH, on our ffmpeg."""

import csv
import json
import os
from xml.etree import ElementTree

from harness import BUILD, FFMPEG, FootageTest, both, mean, series

ENV = {**os.environ, "PATH": f"{FFMPEG.parent}:{os.environ['PATH']}"}
FULL_HD = "scale=1920:1080:flags=bicubic"


class WrapperTest(FootageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        lossless = ("-c:v", "libx264", "-qp", "0", "-frames:v", "12")
        cls.ffmpeg("-r", "25", "-i", "ref.mkv", *lossless, "source.mp4")
        cls.ffmpeg("-r", "25", "-i", "dis.mkv", *lossless, "encode.mp4")

    def own(self, options, prefix=""):
        return self.score(options, prefix, dis="encode.mp4", ref="source.mp4")


class EasyVmaf(WrapperTest):
    def easyvmaf(self, *options, log="encode_vmaf.json"):
        self.call("easyvmaf", "-d", "encode.mp4", "-r", "source.mp4", *options, env=ENV)
        return (self.folder / log).read_text()

    def test_the_v0_models_in_each_format(self):
        own = self.own("model=vmaf_v0.6.1|vmaf_v0.6.1neg|vmaf_v0.6.1_phone", both(FULL_HD))
        log = json.loads(self.easyvmaf("--vmaf-version", "0.6"))
        for theirs, ours in (
            ("vmaf_hd", "vmaf"),
            ("vmaf_hd_neg", "vmaf_v0.6.1neg"),
            ("vmaf_hd_phone", "vmaf_v0.6.1_phone"),
        ):
            self.assertEqual(series(log, theirs), series(own, ours))
        summary = (self.folder / "encode_vmaf_summary.json").read_text()
        self.assertIn(f"{mean(own):.6f}"[:6], summary)

        options = ("--vmaf-version", "0.6", "--output-format")
        xml = ElementTree.fromstring(self.easyvmaf(*options, "xml", log="encode_vmaf.xml"))
        table = self.easyvmaf(*options, "csv", log="encode_vmaf.csv").splitlines()
        for frames in (xml.findall("frames/frame"), csv.DictReader(table)):
            self.assertEqual([float(frame.get("vmaf_hd")) for frame in frames], series(own, "vmaf"))

    def test_the_v1_models_with_heat_maps(self):
        models = "model=vmaf_v1.0.16_3d0h|vmaf_v1.0.16_5d0h"
        own = self.own(models, both(f"{FULL_HD},format=yuv420p10le"))
        log = json.loads(self.easyvmaf("--cambi-heatmap"))
        self.assertEqual(series(log, "vmaf_v1_hd"), series(own, "vmaf"))
        self.assertEqual(len(list(self.folder.rglob("cambi_heatmap_scale_*"))), 5)


class QualityMetrics(WrapperTest):
    def measure(self, *options):
        command = ("ffmpeg-quality-metrics", "encode.mp4", "source.mp4", *options)
        return json.loads(self.call(*command, env=ENV).stdout)

    def test_vmaf_beside_ffmpegs_own_metrics(self):
        result, own = self.measure("-m", "vmaf", "psnr", "ssim"), self.own("")
        self.assertEqual([frame["vmaf"] for frame in result["vmaf"]], series(own, "vmaf"))
        self.assertAlmostEqual(result["global"]["vmaf"]["vmaf"]["average"], mean(own), places=2)
        self.assertEqual((len(result["psnr"]), len(result["ssim"])), (12, 12))

    def test_a_model_file_with_keys_and_features(self):
        result = self.measure(
            *("-m", "vmaf", "--vmaf-model-path", f"{BUILD}/build/models/vmaf_v0.6.1.json"),
            *("--vmaf-model-params", "enable_transform=true", "--vmaf-features", "cambi"),
        )
        own = self.own("metrics=vmaf+cambi:model=vmaf_v0.6.1_phone")
        for name in ("vmaf", "cambi"):
            self.assertEqual([frame[name] for frame in result["vmaf"]], series(own, name))
