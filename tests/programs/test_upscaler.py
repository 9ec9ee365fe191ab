# SPDX-License-Identifier: LGPL-2.1-or-later
"""libfovea upscales renditions with exactly the samples of FFmpeg's scale filter."""

import random

from harness import ProgramTest

OWN = "Scaling with libfovea"
# The rendition's format, and the one that it is scored in.
FORMATS = (
    ("yuv420p", "yuv420p"),
    ("nv12", "yuv420p"),
    ("yuva420p", "yuv420p"),
    ("yuv420p", "yuv420p10"),
    ("p010", "yuv420p10"),
    ("yuv422p10", "yuv422p10"),
    ("yuv444p", "yuv444p12"),
    ("yuv420p14", "yuv420p14"),
)


class Upscaler(ProgramTest):
    @classmethod
    def make_clips(cls):
        """Strong noise, so that any wrong weight or missing clip shows."""
        source = "testsrc2=size=400x300,format=yuv444p,noise=alls=100:allf=t,trim=end_frame=2"
        cls.ffmpeg("-f", "lavfi", "-i", source, "-c:v", "rawvideo", "noise.nut")

    def check(self, small, large, formats=FORMATS[0], method="bicubic", tags="limited"):
        """Returns whether libfovea did the scaling."""
        graph = (
            f"[0]setparams=range={tags},scale={small[0]}:{small[1]}:flags=neighbor,"
            f"format={formats[0]},setparams=range={tags},split[small][copy];"
            f"[copy]scale={large[0]}:{large[1]}:flags={method}+accurate_rnd+bitexact:interl=-1:"
            f"out_range={tags.split(':')[0]},format={formats[1]}[large];[small][large]"
        )
        options = f"metrics=psnr:align=0:scaler={method}:metric_options=psnr.enable_mse=1"
        log = self.score(options, graph, dis="noise.nut", ref="noise.nut", before=("-v", "verbose"))
        errors = [log["pooled_metrics"][f"mse_{plane}"]["max"] for plane in ("y", "cb", "cr")]
        self.assertEqual(errors, [0, 0, 0], graph)
        return OWN in log["stderr"]

    def test_sizes_and_formats(self):
        generator = random.Random(18)
        for i in range(3 * len(FORMATS)):
            large = [generator.randint(40, 500) for _ in range(2)]
            small = [generator.randint(16, side - 1) for side in large]
            if i % 5 == 4:
                small[i % 2] = large[i % 2]
            tags = ("limited", "full", "limited:chroma_location=topleft")[i // len(FORMATS)]
            self.assertTrue(self.check(small, large, FORMATS[i % len(FORMATS)], tags=tags))

    def test_methods(self):
        for method in ("bilinear", "lanczos", "area", "neighbor", "gauss"):
            self.assertTrue(self.check((192, 108), (320, 180), method=method), method)

    def test_all_else_is_left_to_libswscale(self):
        sizes = ((192, 108), (320, 180))
        self.assertFalse(self.check(*sizes, method="sinc"))
        self.assertFalse(self.check(*sizes, tags="limited:field_mode=tff"))
        self.assertFalse(self.check(*sizes, formats=("yuv420p16", "yuv420p16")))
        self.assertFalse(self.check(*sizes, formats=("yuv444p", "yuv420p")))
        self.assertFalse(self.check((400, 108), (320, 180)))
        self.check(*sizes, method="spline")
