# SPDX-License-Identifier: LGPL-2.1-or-later
"""The stereodepth filter, on the rendered scene."""

import json
import math
import re
import statistics
import struct
import subprocess
import unittest
from array import array

from harness import (
    BUILD,
    FFMPEG,
    FFPROBE,
    FOVEA,
    SOURCE,
    StereoTest,
    both,
    mean,
    on_reference,
    rows,
    series,
)
from photographs import mpo_of, with_segment

ONE = ("sbs.mkv",)
RIG = "focal=216:baseline=0.277778"  # the scene's: the wall is 8 m away


def floats(log):
    return array("f", log["maps"])


class Inputs(StereoTest):
    def test_the_maps_are_the_scene(self):
        truth = array("f", self.render("grayf32"))
        for preset in ("fast", "Balanced", "accurate"):
            log = self.match(f"preset={preset}")
            right = [abs(a - b) <= 1 for a, b in zip(floats(log), truth, strict=True)]
            self.assertGreater(statistics.mean(right), 0.93)
            self.assert_notes(log, "warnings")

    def test_no_option_is_needed_behind_the_screen(self):
        truth = array("f", self.render("grayf32"))
        moved = on_reference("pad=iw+20:ih+3:20:3,crop=iw-20:ih-3:0:0,lutyuv=y=0.7*val")
        log = self.match("disparities=0", moved)
        right = [abs(a + 20 - b) <= 1 for a, b in zip(floats(log), truth, strict=True)]
        self.assertGreater(statistics.mean(right), 0.9)
        self.assert_notes(log, "warnings", r"(2\.9|3\.[01]) pixels lower")
        self.assertEqual(len(set(series(log, "search_min"))), 1)
        self.assertIn("outside the search, from 0 to 39", self.match("", moved)["stderr"])

    def test_every_packing_gives_the_same_maps(self):
        expected = self.match()
        for options, prefix, inputs in (
            ("layout=sbs", "", ONE),
            ("layout=sbs_half", "", ONE),
            ("layout=tb", "vstack,", ("left.mkv", "right.mkv")),
            ("layout=tb_half:swap=1", "vstack,", ("right.mkv", "left.mkv")),
            ("layout=sbs:swap=1", "hstack,", ("right.mkv", "left.mkv")),
            ("swap=1", "", ("right.mkv", "left.mkv")),
            ("threads=3", "", ("left.mkv", "right.mkv")),
        ):
            with self.subTest(options):
                self.assert_same_maps(self.match(options, prefix, inputs), expected)
        self.assert_same_maps(self.match(before=("-cpuflags", "0")), expected)

    def test_formats_with_the_same_luma_give_the_same_maps(self):
        expected = self.match()
        for name in ("yuv420p", "nv12", "yuyv422", "p010le", "yuv444p16be", "yuva420p"):
            with self.subTest(name):
                self.assert_same_maps(
                    self.match("", on_reference(f"scale,format={name}")), expected
                )

    def test_gray_and_rgb(self):
        expected = mean(self.match(), "mean")
        for name in ("gray", "gray16be", "grayf32le", "rgb24", "bgra", "gbrp10le", "rgb48be"):
            with self.subTest(name):
                log = self.match("", both(f"scale,format={name}"))
                self.assertAlmostEqual(mean(log, "mean"), expected, delta=0.1)

    def tagged(self, mode, filters="null"):
        if "libavfilter    10." in self.ffmpeg("-version").stdout:
            raise unittest.SkipTest("FFmpeg 7 does not show side data to a filter in time")
        return self.derive("sbs.mkv", "tagged.mkv", filters, "-metadata:s:v", f"stereo_mode={mode}")

    def test_auto_follows_the_side_data(self):
        expected = self.match()
        halves = "split[a][b];[a]crop=iw/2:ih:0:0[l];[b]crop=iw/2:ih:iw/2:0[r];"
        for mode, filters, note in (
            ("left_right", "null", "layout sbs, with the left"),
            ("right_left", f"{halves}[r][l]hstack", "layout sbs, with the right"),
            ("top_bottom", f"{halves}[l][r]vstack", "layout tb, with the left"),
        ):
            log = self.match("layout=auto", "", [self.tagged(mode, filters)])
            self.assert_same_maps(log, expected)
            self.assert_notes(log, "conversions", note)
        self.assert_refused(
            "[1]nullsink;[0]stereodepth=layout=auto",
            "says 'checkerboard'",
            dis=self.tagged("checkerboard_lr"),
        )

    def test_the_side_data_tells_of_swapped_views_if_the_pictures_cannot(self):
        flat = "crop=iw/2:ih:0:0,split[a][b];[a]crop=iw-8:ih:8:0[r];[b]crop=iw-8:ih:0:0[l];"
        inputs = [self.tagged("right_left", f"{flat}[r][l]hstack")]
        log = self.match("layout=sbs:disparities=0", "", inputs)
        self.assertEqual(set(series(log, "swapped")), {None})
        self.assert_notes(log, "warnings", "wrong way round: try swap=1")
        for options in ("layout=sbs:swap=1", "layout=auto"):
            self.assert_notes(self.match(options, "", inputs), "warnings")

    def test_only_a_source_keeps_the_stereo_tag(self):
        for output in ("color", "source"):
            self.derive(
                self.tagged("left_right"), "out.mkv", f"stereodepth=layout=auto:output={output}"
            )
            shown = self.call(FFPROBE, "-show_frames", "-show_streams", "out.mkv").stdout
            self.assertEqual("Stereo 3D" in shown, output == "source")

    def test_squeezed_views_keep_their_shape_and_depth(self):
        for layout, size, shape in (("sbs_half", "iw/2:ih", "2:1"), ("sbs", "iw:ih", "1:1")):
            options = f"layout={layout}:disparities=40:output=depth:{RIG}"
            graph = f"scale={size},setsar=1,stereodepth={options},showinfo"
            said = self.ffmpeg("-i", "sbs.mkv", "-vf", graph, "-f", "null", "-").stderr
            self.assertIn(f"sar:{shape.replace(':', '/')} ", said)
            self.assertAlmostEqual(float(re.search(r" p1 mean:(\S+)", said)[1]), 2.08, delta=0.1)

    def test_frames_are_paired_by_time(self):
        expected = self.match()
        late = self.match("", on_reference("setpts=PTS+3/TB"))
        self.assert_same_maps(late, expected)
        self.assert_notes(late, "conversions", "the right video's is at 3.000 s and the left's")
        for hold, numbers in ((1, [0, 1, 2, 3]), (0, [0, 1, 3])):
            log = self.match(f"hold={hold}", on_reference("select='not(eq(n,2))'"))
            self.assertEqual([frame["frameNum"] for frame in log["frames"]], numbers)
            self.assertEqual(len(floats(log)), len(numbers) * self.WIDTH * self.HEIGHT)
            self.assert_notes(
                log, "warnings", "1 of 4 left frames have no right frame", "lost 1 frame"
            )

    def test_a_source_outlasts_the_right_view(self):
        log = self.match("output=source", on_reference("trim=end_frame=2"))
        self.ffmpeg("-i", "left.mkv", "-f", "rawvideo", "left.raw")
        self.assert_same_maps(log, {"maps": (self.folder / "left.raw").read_bytes()})
        self.assertEqual(len(log["frames"]), 2)
        self.assert_notes(log, "warnings", "2 of 4 left frames lie past the right video's end")


class Outputs(StereoTest):
    def save(self, options, name, *codec):
        graph = f"stereodepth=layout=sbs:disparities=40:{options}"
        return self.ffmpeg("-i", "sbs.mkv", "-vf", graph, "-frames:v", "1", *codec, name).stderr

    def test_files_keep_the_values(self):
        for options, name, codec, pixel_format in (
            ("fill=0", "map.pfm", (), "grayf32le"),
            (f"fill=0:output=depth:{RIG}", "map.exr", (), "grayf32le"),
            ("fill=0:scale=256", "map.png", (), "gray16le"),
            ("scale=256", "map.mkv", ("-c:v", "ffv1"), "gray16le"),
        ):
            with self.subTest(name):
                self.assertNotIn("converts the map", self.save(options, name, *codec))
                self.ffmpeg("-i", name, "-pix_fmt", pixel_format, "-f", "rawvideo", "back.raw")
                back = (self.folder / "back.raw").read_bytes()
                self.assertTrue(back and self.match(options)["maps"].startswith(back))

    def test_a_lossy_conversion_is_told(self):
        self.assertIn("which clips its values at 1", self.save("fill=1", "map.png"))
        self.assertIn("changes its values", self.save("scale=256", "map.mp4", "-c:v", "mpeg4"))
        self.assertIn("scales the map", self.save("fill=1", "map.pfm", "-s", "120x68"))
        self.assertIn(
            "scales the map", self.save("fill=1,split[a][b];[a]nullsink;[b]scale=60:34", "map.pfm")
        )
        self.assertNotIn("the map", self.save("output=confidence", "map.png"))
        self.assertNotIn("converts the map", self.save("output=color", "map.mp4", "-c:v", "mpeg4"))

    def test_words_are_the_floats_scaled(self):
        values, words = floats(self.match("fill=0")), self.match("fill=0:scale=4096")
        expected = [0 if not v < 16 else max(round(v * 4096), 1) for v in values]
        self.assertTrue(array("H", words["maps"]).tolist() == expected)
        self.assert_notes(
            words, "warnings", f"^{sum(v >= 16 for v in values)} pixels were written as 0"
        )

    def test_a_colour_stands_for_one_disparity_in_every_frame(self):
        near_half_hidden = both("drawbox=0:0:iw/2:ih:t=fill:enable='eq(n,2)'")
        colours = self.match("output=color", near_half_hidden)["maps"]
        pairs = {
            (v, colours[3 * i : 3 * i + 3])
            for i, v in enumerate(floats(self.match("", near_half_hidden)))
        }
        self.assertEqual(len(pairs), len(dict(pairs)))
        self.assertGreater(len({colour for _, colour in pairs}), 100)

    def test_either_end_of_the_colours_can_be_set(self):
        for one, other in (("color_min=5", "color_max=40"), ("color_max=30", "color_min=0")):
            alone = self.match(f"output=color:{one}")
            self.assert_same_maps(alone, self.match(f"output=color:{one}:{other}"))
            self.assertFalse(alone["maps"] == self.match("output=color")["maps"])

    def test_depth_and_its_metadata(self):
        disparity, depth = self.match(), self.match(f"output=depth:{RIG}:doffs=2")
        for a, b in list(zip(floats(disparity), floats(depth), strict=True))[::97]:
            self.assertAlmostEqual(60 / (a + 2), b, delta=1e-4)
        for a, b in zip(rows(disparity), rows(depth), strict=True):
            self.assertAlmostEqual(60 / (a["p99"] + 2), b["p1"], delta=1e-4)
            self.assertAlmostEqual(60 / (a["min"] + 2), b["max"], delta=1e-4)
            self.assertAlmostEqual(b["near_pct"], 100 * a["p99"] / self.WIDTH, delta=1e-5)
            self.assertAlmostEqual(b["far_pct"], 100 * 7.5 / self.WIDTH, delta=0.25)

    def test_a_calibration_is_scaled_to_the_views(self):
        text = (
            "cam0=[864 0 480; 0 864 272; 0 0 1]\r\n\r\ndoffs=8\r\nbaseline=277.778\r\nwidth=960\r\n"
        )
        (self.folder / "calib.txt").write_text(f"{text}height=544\r\nvmin=3\r\n")
        log = self.match("output=depth:calib=calib.txt")
        self.assert_same_maps(log, self.match(f"output=depth:{RIG}:doffs=2"))
        self.assert_notes(log, "conversions", "for views of 960x544.* scaled")
        (self.folder / "calib.txt").write_text(f"{text}height=700")
        self.assert_refused("stereodepth=calib=calib.txt:LOG", "they may be cropped or stretched")

    def test_the_choice_of_kittis_cameras(self):
        offsets = enumerate((0, -50, 10, -70))
        text = "".join(f"P{i}: 200 0 120 {offset} 0 200 68 0 0 0 1 0\n" for i, offset in offsets)
        (self.folder / "kitti.txt").write_text(text)
        for options, prefix, baseline in (
            ("", "", 0.4),
            ("", both("extractplanes=y"), 0.4),
            ("cameras=gray", "", 0.25),
        ):
            said = self.match(f"calib=kitti.txt:{options}", prefix)["stderr"]
            self.assertIn(f":baseline={baseline}:", said)
            self.assertEqual("Set cameras=gray" in said, bool(prefix))

    def test_half_size_views_of_kitti_keep_their_depths(self):
        for focal, succeeds in ((721.5377, True), (700, False)):
            text = "".join(
                f"P{i}: {focal} 0 609.6 {offset} 0 {focal} 172.9 0 0 0 1 0\n"
                for i, offset in ((2, 0), (3, -focal / 2))
            )
            (self.folder / "kitti.txt").write_text(text)
            graph = f"{both('scale=621:188')}stereodepth=calib=kitti.txt:output=depth"
            said = self.run_graph(graph, succeeds=succeeds).stderr
            self.assertIn("focal=360.769:baseline=0.5:" if succeeds else "principal point", said)

    def test_slightly_scaled_views_need_a_calibrated_size(self):
        camera = f"400 0 {(self.WIDTH - 1) / 2} {{}} 0 400 {(self.HEIGHT - 1) / 2} 0 0 0 1 0"
        text = f"P2: {camera.format(0)}\nP3: {camera.format(-200)}\n"
        (self.folder / "unsized.txt").write_text(text)
        options = "stereodepth=calib=unsized.txt:output=depth"
        self.assertIn("focal=400:", self.run_graph(f"{both('scale=iw:ih')}{options}").stderr)
        said = self.run_graph(f"{both('scale=iw*0.95:ih*0.95')}{options}", succeeds=False).stderr
        self.assertIn("The calibration gives no size", said)

    def test_the_manuals_examples(self):
        """All except those that need a calibration, or an MV-HEVC, MPO or JPS file."""
        for name in ("left", "right"):
            self.ffmpeg("-i", f"{name}.mkv", "-frames:v", "1", f"{name}.png")
        self.ffmpeg("-i", "sbs.mkv", "sbs.mp4")
        said = self.follow_page(
            "doc/reference/stereodepth.md", ["spatial.mov", "calib=", ".mpo", ".jps"]
        )
        self.assertEqual(said.count("Matched"), 2)

    def test_sei_outlasts_an_encode(self):
        self.needs_x264()
        graph = "stereodepth=layout=sbs:disparities=40:output=source:side_data=sei"
        self.ffmpeg("-i", "sbs.mkv", "-vf", graph, "-c:v", "libx264", "-udu_sei", "1", "sei.mp4")
        shown = self.call(
            FFPROBE, "-f", "lavfi", "movie=sei.mp4,foveameta", "-show_frames", "-of", "json"
        )
        for frame, row in zip(json.loads(shown.stdout)["frames"], rows(self.match()), strict=True):
            self.assertEqual(
                {k: float(v) for k, v in frame["tags"].items()},
                {f"lavfi.stereodepth.{k}": v for k, v in row.items()},
            )

    def test_bench_and_profile(self):
        done = self.call(
            FOVEA,
            "bench",
            "--json=-",
            "--cpu=c",
            "--sizes=96x54",
            "--frames=2",
            "--metrics=stereo,stereo_fast",
            "--disparities=32",
        )
        for cell in json.loads(done.stdout)["cells"]:
            self.assertAlmostEqual(cell["score"], 10, delta=2)
        said = self.match("profile=1:temporal=0.5")["stderr"]
        for stage in ("features", "probes", "paths", "clean", "blend", "steady", "measure", "draw"):
            self.assertRegex(said, rf"\] {stage} +{self.PAIRS} ")


class Photographs(StereoTest):
    def jpeg(self, name, source, filters="null"):
        self.ffmpeg("-i", source, "-vf", filters, "-frames:v", "1", "-q:v", "2", name)
        return (self.folder / name).read_bytes()

    def test_an_mpo_file_is_its_two_views(self):
        left, right = (self.jpeg(f"{side}.jpg", f"{side}.mkv") for side in ("left", "right"))
        small = self.jpeg("small.jpg", "left.mkv", "scale=64:36")
        expected = self.match(inputs=("left.jpg", "right.jpg"))
        for photograph in (
            mpo_of([(left, 1), (right, 2)], ">"),
            mpo_of([(left, 1), (small, 0), (right, 2), (small, 0)]),
            mpo_of([(right, 2), (left, 1)]),
        ):
            (self.folder / "a.MPO").write_bytes(photograph)
            self.assert_same_maps(self.match(inputs=["a.MPO"]), expected)
        (self.folder / "cut.mpo").write_bytes(photograph[:-100])
        done = self.ffmpeg("-i", "cut.mpo", "-lavfi", "stereodepth", "a.pfm", succeeds=False)
        self.assertIn("damaged or cut off", done.stderr)

    def test_a_jps_file_has_its_right_view_first_unless_it_says_otherwise(self):
        if "libavfilter    10." in self.ffmpeg("-version").stdout:
            raise unittest.SkipTest("FFmpeg 7 does not show side data to a filter in time")
        jpeg = self.jpeg("tall.jpg", "sbs.mkv", "pad=iw:320")
        for photograph, swap in (
            (jpeg, 1),
            (with_segment(jpeg, 3, b"_JPSJPS_\0\4\0\0\2\1"), 1),
            (with_segment(jpeg, 3, b"_JPSJPS_\0\4\0\4\2\1"), 0),
        ):
            (self.folder / "a.jps").write_bytes(photograph)
            log = self.match("layout=auto", inputs=["a.jps"])
            self.assert_same_maps(log, self.match(f"layout=sbs:swap={swap}", inputs=["tall.jpg"]))
            self.assert_notes(log, "conversions", "layout sbs, with")


class RawRigs(StereoTest):
    """Two cameras with barrel distortion, 0.4 m apart. The right one is turned by 0.05 radians."""

    CALIB = "calib=rig.yaml:disparities=0"

    @classmethod
    def view(cls, pixel_format, x, yaw):
        command = [BUILD / "build/tests/render", pixel_format, str(cls.WIDTH), str(cls.HEIGHT)]
        camera = f"{x} 0 0 {yaw} -0.2".encode()
        return subprocess.run(command, input=camera, stdout=subprocess.PIPE, check=True).stdout

    @classmethod
    def make_clips(cls):
        raw = ("-f", "rawvideo", "-pixel_format", "rgb24", "-s", f"{cls.WIDTH}x{cls.HEIGHT}")
        for name, x, yaw in (("left", 0, 0), ("right", 0.4, -0.05)):
            (cls.folder / "view.rgb").write_bytes(2 * cls.view("rgb24", x, yaw))
            cls.ffmpeg(*raw, "-i", "view.rgb", "-c:v", "ffv1", f"{name}.mkv")
        c, s = math.cos(0.05), math.sin(0.05)
        camera = (
            "  camera_model: pinhole\n  intrinsics: [432, 432, 239.5, 135.5]\n"
            "  distortion_model: radtan\n  distortion_coeffs: [-0.2, 0, 0, 0]\n"
            "  resolution: [480, 272]\n"
        )
        pose = [[c, 0, s, -0.4 * c], [0, 1, 0, 0], [-s, 0, c, 0.4 * s], [0, 0, 0, 1]]
        (cls.folder / "rig.yaml").write_text(f"cam0:\n{camera}cam1:\n{camera}  T_cn_cnm1: {pose}\n")

    def test_depths_are_in_the_left_cameras_picture(self):
        truth = 2 * array("f", self.view("grayf32", 0, 0))
        log = self.match(f"{self.CALIB}:output=depth")
        right = [abs(a / b - 1) < 0.05 for a, b in zip(floats(log), truth, strict=True)]
        self.assertGreater(statistics.mean(right), 0.85)
        self.assert_notes(log, "warnings")
        self.assert_notes(log, "conversions", "for views of 480x272.* scaled")
        packed = self.match(f"{self.CALIB}:output=depth:layout=sbs", "hstack,")
        self.assert_same_maps(packed, log)
        doubled = self.match(f"{self.CALIB}:output=depth:baseline=0.8")
        self.assertAlmostEqual(mean(doubled, "mean"), 2 * mean(log, "mean"), delta=1e-4)
        rectified = self.match(f"{self.CALIB}:output=depth:view=rectified")
        self.assertTrue(math.isnan(floats(rectified)[self.WIDTH // 2]))

    def test_a_cloud_has_the_matched_pixels_depths_and_colours(self):
        depths = floats(self.match(f"{self.CALIB}:output=depth:fill=0:cloud=first.ply"))
        colours = struct.iter_unpack("3B", self.view("rgb24", 0, 0))
        expected = [(z, *rgb) for z, rgb in zip(depths, colours, strict=False) if z > 0]
        cloud = (self.folder / "first.ply").read_bytes()
        header, body = cloud.split(b"end_header\n")
        self.assertEqual(int(re.search(rb"element vertex +(\d+)", header)[1]), len(expected))
        for point, wanted in zip(struct.iter_unpack("<3f3B", body), expected, strict=True):
            self.assertTrue(abs(point[2] / wanted[0] - 1) < 1e-5 and point[3:] == wanted[1:])
        options = f"{self.CALIB}:view=rectified:layout=tb:swap=1:cloud=%02d.ply"
        self.match(options, "vstack,", ("right.mkv", "left.mkv"))
        for name in ("00.ply", "01.ply"):
            self.assertTrue((self.folder / name).read_bytes() == cloud)

    def test_a_cloud_replaces_no_other_file(self):
        self.assert_refused("stereodepth=calib=rig.yaml:cloud=rig.yaml:LOG", "rig.yaml")
        self.assertIn("cam0", (self.folder / "rig.yaml").read_text())


class Verdicts(StereoTest):
    def test_unsound_pairs_are_warned_of(self):
        for options, prefix, *warnings in (
            ("swap=1", "", "wrong way round: try swap=0"),
            (
                "",
                on_reference("pad=iw:ih+4:0:4,crop=iw:ih-4:0:0"),
                r"[34]\.\d pixels lower than the left",
            ),
            ("swap=1:min_disparity=-2", "", "wrong way round"),
            ("", on_reference("scale=iw:ih+8,crop=iw:ih-8"), "as if one were rotated or zoomed"),
            ("min_disparity=12", "", "outside the search, from 12 to 51"),
        ):
            with self.subTest(warnings[0]):
                self.assertRegex(self.match(options, prefix)["fovea"]["warnings"][0], warnings[0])

    def test_a_blank_frame_has_no_values_and_stays_out_of_the_pools(self):
        blank = both("drawbox=t=fill:color=gray:enable='eq(n,1)'")
        log = self.match("gate='p1.min>7'", blank)
        self.assertEqual({k for k, v in rows(log)[1].items() if v is not None}, {"valid"})
        self.assertEqual(series(log, "valid")[1], 0)
        self.assertEqual(sum(map(math.isnan, floats(log))), self.WIDTH * self.HEIGHT)
        self.assert_notes(log, "warnings")

    def test_a_gate_fails_on_what_was_never_measured(self):
        log = self.match(
            "output=confidence:gate='near_pct.max<2'", both("drawbox=t=fill"), succeeds=False
        )
        self.assertEqual(set(floats(log)), {0})
        self.assertFalse(log["fovea"]["gate"]["passed"])

    def test_a_gate_reaches_the_exit_status(self):
        for after in ((), ("-frames:v", "1")):
            for limit in (13, 11):
                graph = f"stereodepth=disparities=40:gate='near_pct.max<={limit}|swapped.mean<0.5'"
                done = self.run_graph(graph, after=after, succeeds=limit == 13)
                self.assertEqual("Gate FAILED: near_pct.max" in done.stderr, limit == 11)

    def test_the_manuals_check_of_3d_video(self):
        page = (SOURCE / "doc/guide/3d-video.md").read_text()
        command = re.search(r"^    ffmpeg (-i sbs.mp4 -vf \".*\\\n.*)", page, re.MULTILINE)[1]
        self.ffmpeg("-i", "sbs.mkv", "-q:v", "2", "-c:v", "mpeg4", "sbs.mp4")
        said = self.call(
            "sh", "-c", f'"$0" {command}'.replace("\n    ", "\n"), FFMPEG, succeeds=False
        ).stderr
        self.assertEqual(re.findall(r"Gate (\w+)", said), ["FAILED"] + 3 * ["passed"])

    def test_a_change_of_size_ends_only_a_run_with_a_result(self):
        for name, size in (("a.m4v", "iw:ih"), ("b.m4v", "320:96")):
            self.ffmpeg("-i", "sbs.mkv", "-vf", f"scale={size}", "-q:v", "2", "-f", "m4v", name)
        (self.folder / "ab.m4v").write_bytes(
            b"".join((self.folder / n).read_bytes() for n in ("a.m4v", "b.m4v"))
        )
        self.derive("ab.m4v", "out.mkv", "stereodepth=layout=sbs:output=color")
        log = self.match("layout=sbs:gate='valid.min>0'", "", ["ab.m4v"], succeeds=False)
        self.assertIn("-reinit_filter 0", log["stderr"])
        self.assertFalse(log["fovea"]["gate"]["passed"])
        kept = {"inputs": ["ab.m4v"], "before": ("-reinit_filter", "0")}
        self.assertIn(
            "Put a scale filter", self.match("layout=sbs", succeeds=False, **kept)["stderr"]
        )
        self.assertEqual(len(self.match("layout=sbs", "scale=480:136,", **kept)["frames"]), 8)

    def test_bad_input_is_one_error(self):
        (self.folder / "broken.txt").write_text("P2: 1 2 3\n")
        alone = "[1]nullsink;[0]"
        for prefix, options, message in (
            (on_reference("crop=200:100"), "", "the left is 240x136 and the right 200x100"),
            ("", "disparities=300", "from 0 to 299 is wider than a view, which has 240"),
            ("", "output=depth", "output=depth needs a calibration"),
            ("", "cloud=points.ply", "cloud needs a calibration"),
            ("", "focal=700", "needs both focal"),
            ("", "calib=broken.txt", "P2 has 3 numbers, not 12"),
            ("", "calib=none.txt", "Cannot read the calibration file 'none.txt'"),
            ("", "max_memory=1", " MB, and max_memory is 1 MB"),
            ("", "preset=best", "It can be: balanced,fast,accurate"),
            ("", "gate='vmaf.mean>1'", "vmaf"),
            ("", "output=color:scale=256", "scale does not apply"),
            (on_reference("trim=end_frame=0:start_frame=9"), "", "the right video has no frames"),
            (on_reference("setpts=PTS+9/TB"), "sync=time", "no time in common"),
            (alone, "layout=auto", "needs Stereo3D side data"),
            (f"{alone}crop=239:136,", "layout=sbs", "its width is odd"),
        ):
            with self.subTest(message):
                self.assert_refused(f"{prefix}stereodepth=LOG:{options}".rstrip(":"), message)
