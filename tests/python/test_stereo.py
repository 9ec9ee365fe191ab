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
        with self.assertWarnsRegex(fovea.QualityWarning, "outside the search"):
            fovea.stereo(left, right, min_disparity=20, disparities=16)

    def test_the_range_and_the_order_of_the_views_are_found(self):
        rng = np.random.default_rng(2)
        wall = rng.integers(0, 100, (90, 200), np.uint8)
        left, right = wall[:, 20:180].copy(), wall[:, 2:162].copy()
        left[10:80, 50:90] = right[10:80, 58:98] = rng.integers(155, 256, (70, 40), np.uint8)
        maps = fovea.stereo(left, right)
        self.assertEqual(
            (maps.disparity[45, 20].round(), maps.disparity[45, 70].round()), (-18, -8)
        )
        self.assertTrue(-18 in maps.search and not maps.swapped)
        with self.assertWarnsRegex(fovea.QualityWarning, "wrong way round"):
            self.assertTrue(fovea.stereo(right, left).swapped)

    def test_a_raw_rig_gives_the_filters_depths(self):
        camera = (
            "  camera_model: pinhole\n  intrinsics: [150, 150, 80, 45]\n  resolution: [160, 90]\n"
        )
        camera += "  distortion_model: radtan\n  distortion_coeffs: [-0.02, 0, 0, 0]\n"
        pose = "  T_cn_cnm1: [[1, 0, 0, -0.1], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]\n"
        (self.folder / "rig.yaml").write_text(f"cam0:\n{camera}cam1:\n{camera}{pose}")
        for view in ("camera", "rectified"):
            maps = fovea.stereo(self.left, self.right, calib=self.folder / "rig.yaml", view=view)
            graph = f"stereodepth=calib=rig.yaml:output=depth:view={view}"
            self.ffmpeg(
                "-i", "left.ppm", "-i", "right.ppm", "-lavfi", graph, "-f", "rawvideo", "map"
            )
            np.testing.assert_array_equal(maps.depth.ravel(), np.fromfile("map", np.float32))
            self.assertAlmostEqual(maps.depth[45, 80], 1.5, delta=0.03)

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
