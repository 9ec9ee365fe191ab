# SPDX-License-Identifier: LGPL-2.1-or-later
"""fovea.stereo()."""

import numpy as np
from python_harness import PythonTest, fovea


class Stereo(PythonTest):
    @classmethod
    def make_clips(cls):
        scene = np.random.default_rng(1).integers(0, 256, (90, 170, 3), np.uint8)
        cls.left, cls.right = scene[:, :160], scene[:, 7:167].copy()
        cls.right[30:60] = scene[30:60, 10:]
        for name, view in (("left", cls.left), ("right", cls.right)):
            (cls.folder / f"{name}.ppm").write_bytes(b"P6 160 90 255\n" + view.tobytes())

    def test_the_maps_are_the_filters(self):
        options = {"min_disparity": 2, "disparities": 24, "preset": "fast", "fill": 0}
        options |= {"focal": 500, "baseline": 0.2, "doffs": 1.5}
        maps = fovea.stereo(self.left, self.right, **options)
        for output in ("disparity", "confidence", "depth"):
            settings = ":".join(f"{key}={value}" for key, value in options.items())
            graph = f"stereodepth={settings}:output={output}"
            self.ffmpeg(
                "-i", "left.ppm", "-i", "right.ppm", "-lavfi", graph, "-f", "rawvideo", "map"
            )
            expected = np.fromfile("map", np.float32).reshape(90, 160)
            np.testing.assert_array_equal(getattr(maps, output), expected, strict=True)
        self.assertAlmostEqual(maps.valid, np.isfinite(maps.disparity).mean())

    def test_gray_views_of_any_depth_and_strides(self):
        left, right = self.left[..., 1], self.right[..., 1]
        maps = fovea.stereo(left, right, disparities=32)
        self.assertAlmostEqual(np.median(maps.disparity[:25]), 7, delta=0.1)
        self.assertAlmostEqual(np.median(maps.disparity[35:55]), 10, delta=0.1)
        self.assertEqual((maps.depth, maps.swapped), (None, False))
        deep = fovea.stereo(left.astype("u2") << 4, right.copy(), disparities=32, bit_depth=12)
        np.testing.assert_array_equal(deep.disparity, maps.disparity)
        with self.assertWarnsRegex(fovea.QualityWarning, "wrong way round"):
            self.assertTrue(fovea.stereo(right, left, disparities=32).swapped)
        with self.assertWarnsRegex(fovea.QualityWarning, "outside the search"):
            fovea.stereo(left, right, min_disparity=20, disparities=16)

    def test_errors(self):
        for right, options, message in (
            (self.right[1:], {}, "160x89"),
            (self.right / 255, {}, "The right picture is float64"),
            (self.right, {"disparities": 200}, "wider than a view"),
            (self.right, {"preset": "best"}, "not one of: fast, balanced, accurate"),
            (self.right, {"focal": 500}, "both focal and baseline"),
            (self.right, {"focal": 500, "baseline": -1}, "baseline"),
            (self.right, {"focal": float("nan"), "baseline": 1}, "focal"),
        ):
            with self.assertRaisesRegex(fovea.Error, message):
                fovea.stereo(self.left, right, **options)
