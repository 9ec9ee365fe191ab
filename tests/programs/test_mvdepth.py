# SPDX-License-Identifier: LGPL-2.1-or-later
"""The mvdepth filter and command, on the rendered scene."""

import json
import math
import re
import shutil
import statistics
import struct
import subprocess
from array import array
from dataclasses import replace

import onnx_graphs as graphs
from harness import (
    BUILD,
    FFPROBE,
    FOVEA,
    STAND_IN,
    ProgramTest,
    needs_runtime,
    series,
    with_stand_in,
)
from scenes import (
    row_of_views,
    sfm_of,
    sparse_points,
    transforms_of,
    write_colmap,
    write_nerfstudio,
    write_sfm,
)

WIDTH, HEIGHT, COUNT = 320, 180, 5
BY_NAME = ("-export_path_metadata", "1", "-noautorotate", "-reinit_filter", "0")


def median_error(depths, view):
    """Of a portrait view, the others see only the middle."""
    errors = [abs(a / b - 1) if a > 0 else 1 for a, b in zip(depths, view.truth(), strict=True)]
    return statistics.median(
        errors[len(errors) // 3 : -len(errors) // 3] if view.height > view.width else errors
    )


class SceneTest(ProgramTest):
    """The folders images and sparse hold the scene."""

    @classmethod
    def make_clips(cls):
        cls.views = row_of_views(COUNT, WIDTH, HEIGHT)
        cls.photograph("images", cls.views)
        write_colmap(cls.folder / "sparse", cls.views)

    @classmethod
    def photograph(cls, folder, views):
        (cls.folder / folder).mkdir()
        for view in views:
            (cls.folder / "view.rgb").write_bytes(view.render("rgb24"))
            raw = ("-f", "rawvideo", "-pixel_format", "rgb24", "-s", f"{view.width}x{view.height}")
            cls.ffmpeg(*raw, "-i", "view.rgb", f"{folder}/{view.name}")

    def inputs(self, folder="images"):
        return (*BY_NAME, "-pattern_type", "glob", "-i", f"{folder}/*.png")

    def solve(self, options="scene=sparse", inputs=None, prefix="", **more):
        """The JSON log, with ffmpeg's messages under "stderr" and the raw maps under "maps"."""
        graph = f"{prefix}mvdepth=preset=fast:log_path=log.json:{options}"
        after = ("-noautoscale", "-f", "rawvideo", "maps.raw")
        done = self.ffmpeg(*(inputs or self.inputs()), "-vf", graph, *after, **more)
        log = json.loads((self.folder / "log.json").read_text())
        return {**log, "stderr": done.stderr, "maps": (self.folder / "maps.raw").read_bytes()}

    def maps(self, log):
        size = 4 * WIDTH * HEIGHT
        return [array("f", log["maps"][i : i + size]) for i in range(0, len(log["maps"]), size)]


class Filter(SceneTest):
    def test_a_rigs_calibration_is_a_scene(self):
        rig = {}
        for i, v in enumerate(self.views):
            origin = v.to_camera((0, 0, 0))
            axes = [v.to_camera(p) for p in ((1, 0, 0), (0, 1, 0), (0, 0, 1))]
            rig[f"cam{i}"] = {
                "intrinsics": [2 * v.focal, 2 * v.focal, WIDTH - 0.5, HEIGHT - 0.5],
                "resolution": [2 * WIDTH, 2 * HEIGHT],
                "distortion_model": "none",
                "T_cam_imu": [[*(a[n] - origin[n] for a in axes), origin[n]] for n in range(3)],
            }
        (self.folder / "rig.yaml").write_text(json.dumps(rig))
        log = self.solve("calib=rig.yaml:min_depth=1:max_depth=20")
        self.assertLess(median_error(self.maps(log)[2], self.views[2]), 0.01)
        (self.folder / "lens.yml").write_text(
            "K: [288, 0, 160, 0, 288, 90, 0, 0, 1]\nD: [1, 0, 0, 0, 0]"
        )
        lidar = "lidarcalib=calib=lens.yml:scans=0.bin"
        for graph, message in (
            ("mvdepth=scene=rig.yaml", "min_depth"),
            (f"mvdepth=calib=rig.yaml:min_depth=1:max_depth=20,{lidar}", "are undistorted"),
            ("trim=end_frame=3,mvdepth=calib=rig.yaml:min_depth=1:max_depth=20", "has 5 cameras"),
        ):
            done = self.ffmpeg(*self.inputs(), "-vf", graph, "-f", "null", "-", succeeds=False)
            self.assertIn(message, done.stderr)

    def test_the_median_error_is_under_a_fifth_of_a_percent(self):
        views = row_of_views(7, 480, 270)
        self.photograph("large", views)
        write_colmap(self.folder / "large/sparse", views)
        graph = "mvdepth=scene=large,trim=start_frame=3:end_frame=4"
        self.ffmpeg(
            *self.inputs("large"), "-vf", graph, "-frames:v", "1", "-f", "rawvideo", "map.raw"
        )
        self.assertLess(
            median_error(array("f", (self.folder / "map.raw").read_bytes()), views[3]), 0.002
        )

    def test_each_format_of_scene_gives_the_same_maps(self):
        write_colmap(self.folder / "binary/0", self.views, is_binary=True)
        write_sfm(self.folder / "scene.sfm", sfm_of(self.views))
        expected = self.solve()
        self.assert_notes(expected, "warnings")
        self.assertTrue(self.solve("scene=binary:threads=3")["maps"] == expected["maps"])
        for a, b, view in zip(
            self.maps(self.solve("scene=scene.sfm")), self.maps(expected), self.views, strict=True
        ):
            self.assertLess(
                statistics.median(abs(x / y - 1) for x, y in zip(a, b, strict=True)), 1e-5
            )
            self.assertLess(median_error(a, view), 0.01)

    def test_shrunken_frames_scale_the_cameras(self):
        large = [replace(v, width=3 * WIDTH + 1, height=3 * HEIGHT + 1) for v in self.views]
        write_colmap(self.folder / "calibrated", large)
        log = self.solve("scene=calibrated")
        self.assertIn("from 961x541 to 320x180", log["stderr"])
        self.assertLess(median_error(self.maps(log)[2], self.views[2]), 0.005)

    def test_frames_are_found_by_name_or_else_by_order(self):
        expected = self.maps(self.solve())
        backwards = self.solve(prefix="reverse,setpts=N,")
        self.assertTrue(self.maps(backwards) == expected[::-1])
        self.assertTrue(self.maps(self.solve(inputs=("-i", "images/%d.png"))) == expected)
        self.ffmpeg("-i", "images/%d.png", "-pix_fmt", "yuv420p", "-c:v", "ffv1", "video.mkv")
        self.assertLess(
            median_error(self.maps(self.solve(inputs=("-i", "video.mkv")))[2], self.views[2]), 0.01
        )

    def test_doubts_about_which_frame_is_which_are_warned_of(self):
        write_colmap(
            self.folder / "rig",
            [replace(v, name=f"cam{i % 2}/{v.name}") for i, v in enumerate(self.views)],
        )
        cameras = self.folder / "rig/cameras.txt"
        cameras.write_text(cameras.read_text().rstrip())
        flipped = ("-display_vflip", "-i", "images/%d.png")
        log = self.solve("scene=rig:downscale=8", flipped, prefix="vflip,")
        self.assert_notes(log, "warnings", "whatever their folders", "-noautorotate")
        self.assertIn("cameras.txt' has no line end", log["stderr"])

    def test_views_that_cannot_have_depth_get_empty_maps(self):
        away = replace(self.views[0], name="6.png", yaw=math.pi / 2)
        self.photograph(
            "more", [*self.views, replace(away, name="5.png"), away, replace(away, name="7.png")]
        )
        scene = sfm_of([*self.views, replace(away, name="5.png"), away])
        del scene["poses"][5]
        write_sfm(self.folder / "more.sfm", scene)
        options = "scene=more.sfm:min_depth=1.5:max_depth=10,showinfo@out"
        log = self.solve(options, self.inputs("more"), prefix="showinfo@in,")
        order = re.findall(r"showinfo@(in|out) .* n: ", log["stderr"])
        self.assertEqual(order.index("out"), COUNT)  # it waits for its neighbours and no longer
        self.assert_notes(
            log,
            "warnings",
            "5.png' is empty.* has no pose",
            "6.png' is empty.* has no neighbour",
            "no view named 'more/7.png'",
        )
        self.assertEqual(
            [all(map(math.isnan, m)) for m in self.maps(log)], [False] * 5 + [True] * 3
        )
        self.assertEqual(series(log, "valid")[5:], [0, 0, 0])

    def test_a_portrait_photograph_keeps_its_size(self):
        views = [replace(v, height=2 * WIDTH) if v.name == "1.png" else v for v in self.views]
        self.photograph("mixed", views)
        write_colmap(self.folder / "mixed/sparse", views)
        for extension, options in (("pfm", ""), ("exr", ""), ("png", ":scale=1000")):
            graph = f"mvdepth=scene=mixed:preset=fast{options}"
            self.ffmpeg(
                *self.inputs("mixed"),
                "-vf",
                graph,
                "-noautoscale",
                "-start_number",
                "0",
                f"depth%d.{extension}",
            )
            for number in (1, 2):
                self.ffmpeg(
                    "-i",
                    f"depth{number}.{extension}",
                    "-pix_fmt",
                    "gray16le" if options else "grayf32le",
                    "-f",
                    "rawvideo",
                    "back.raw",
                )
                back = (self.folder / "back.raw").read_bytes()
                depths = [word / 1000 for word in array("H", back)] if options else array("f", back)
                self.assertLess(median_error(depths, views[number]), 0.01)
        video = (*self.inputs("mixed"), "-vf", graph, "-c:v", "ffv1")
        refused = self.ffmpeg(*video, "maps.mkv", succeeds=False)
        self.assertIn("A map of 320x640 follows one of 320x180", refused.stderr)
        colors = (*self.inputs("mixed"), "-vf", "mvdepth=scene=mixed:preset=fast:output=color")
        self.assertIn("scales the map from 320x640", self.ffmpeg(*colors, "%d.jpg").stderr)

    def test_outputs(self):
        depth = self.maps(self.solve())[2]
        wall, view = 20 * WIDTH + 20, self.views[2]
        ranges = self.maps(self.solve("scene=sparse:output=range"))[2]
        self.assertAlmostEqual(
            ranges[wall], math.dist(view.position, view.to_world(20, 20, depth[wall])), places=4
        )
        _, z, _ = self.maps(self.solve("scene=sparse:output=normal"))[6:9]  # G, B, R
        self.assertLess(statistics.median(z[: 10 * WIDTH]), -0.9)
        self.assertGreater(
            statistics.median(self.maps(self.solve("scene=sparse:output=similarity"))[2]), 0.8
        )
        self.assertEqual(
            len(self.solve("scene=sparse:output=color:downscale=2")["maps"]),
            COUNT * WIDTH * HEIGHT * 3 // 4,
        )
        source = self.solve("scene=sparse:output=source")
        self.assertTrue(source["maps"] == b"".join(v.render("rgb24") for v in self.views))
        self.assertAlmostEqual(series(source, "p99")[2], 7.9, delta=0.3)

    def test_without_fill_only_confirmed_depths_stay(self):
        log = self.solve("scene=sparse:fill=0:profile=1")
        whole, confirmed = self.maps(self.solve())[2], self.maps(log)[2]
        kept = [a == b for a, b in zip(confirmed, whole, strict=True) if not math.isnan(a)]
        self.assertTrue(all(kept))
        self.assertAlmostEqual(len(kept) / len(whole), series(log, "valid")[2], places=5)
        self.assertTrue(0.5 < len(kept) / len(whole) < 0.95)
        for stage in (
            "load",
            "sweep",
            "paths",
            "smooth",
            "upscale",
            "refine",
            "optimise",
            "confirm",
            "draw",
        ):
            self.assertRegex(log["stderr"], rf"\] {stage} +{COUNT} ")

    def test_on_a_gpu(self):
        if not STAND_IN.exists():
            self.skipTest("this build has no stand-in CUDA driver")
        inputs = ("-init_hw_device", "cuda=gpu", "-filter_hw_device", "gpu", *self.inputs())
        options, gray = "scene=sparse:downscale=5:neighbours=2", "scale,format=yuv444p,"
        log = self.solve(options, inputs, f"{gray}hwupload,", env=with_stand_in())
        self.assertEqual(log["fovea"]["backend"], "cuda")
        self.assertTrue(log["maps"] == self.solve(options, prefix=gray)["maps"])

    def test_a_mismatch_is_one_error(self):
        write_colmap(self.folder / "cut", self.views, is_binary=True)
        with (self.folder / "cut/images.bin").open("r+b") as file:
            file.truncate(200)
        by_order = ("-i", "images/%d.png")
        for inputs, graph, message in (
            (
                by_order,
                "trim=end_frame=4,mvdepth=scene=sparse",
                "'sparse' has 5 views, and the video has 4 frames",
            ),
            (
                by_order,
                "loop=1:1:4,mvdepth=scene=sparse:preset=fast",
                "the video has at least 6 frames",
            ),
            (by_order, "loop=1:1,mvdepth=scene=sparse:preset=fast", "an extra frame may have"),
            (
                self.inputs(),
                "trim=end_frame=4,mvdepth=scene=sparse",
                "'4.png' is not among the 4 frames",
            ),
            (
                self.inputs(),
                "loop=1:1,mvdepth=scene=sparse",
                "one view for two frames named 'images/0.png'",
            ),
            (
                by_order,
                "scale=96:96,mvdepth=scene=sparse",
                "'0.png' is 96x96, and the scene has it as 320x180",
            ),
            (by_order, "transpose,mvdepth=scene=sparse", "pass -noautorotate"),
            (by_order, "mvdepth=scene=cut", "cut/images.bin', byte 200: the file is cut off"),
            (by_order, "mvdepth=scene=images", "has no COLMAP model"),
            (by_order, "mvdepth=scene=none", "Cannot read the scene 'none'"),
            (by_order, "mvdepth", "Set scene"),
            (by_order, "mvdepth=scene=sparse:min_depth=50", "has all its sparse points outside"),
        ):
            with self.subTest(message):
                said = self.ffmpeg(
                    "-v", "error", *inputs, "-vf", graph, "-f", "null", "-", succeeds=False
                ).stderr
                ours = re.findall(r"^\[Parsed_mvdepth.*", said, re.MULTILINE)
                self.assertEqual(len(ours), 1, said)
                self.assertIn(message, ours[0])


class Command(SceneTest):
    def command(self, out, *options, scene="sparse", images="images", **more):
        return self.call(
            FOVEA, "mvdepth", "--preset=fast", *options, scene, images, out, **more
        ).stderr

    def files(self, out):
        root = self.folder / out
        return {str(p.relative_to(root)): p for p in sorted(root.rglob("*")) if p.is_file()}

    def contents(self, out):
        return {name: path.read_bytes() for name, path in self.files(out).items()}

    def colmap_map(self, path):
        *head, body = (self.folder / path).read_bytes().split(b"&", 3)
        return [int(n) for n in head], array("f", body)

    def cloud(self, path):
        """Each point's position, normal and colour."""
        head, body = (self.folder / path).read_bytes().split(b"end_header\n")
        points = list(struct.iter_unpack("<3d3f3B" if b"double" in head else "<6f3B", body))
        self.assertEqual(int(re.search(rb"vertex (\d+)", head)[1]), len(points))
        return points

    def test_it_writes_a_workspace_with_the_filters_maps(self):
        self.assertIn("[5/5] 4.png: 4 neighbours", self.command("out"))
        for kind, options in (("photometric", "fill=1"), ("geometric", "fill=0")):
            head, depths = self.colmap_map(f"out/stereo/depth_maps/2.png.{kind}.bin")
            expected = self.maps(self.solve(f"scene=sparse:{options}"))[2]
            self.assertEqual(head, [WIDTH, HEIGHT, 1])
            self.assertTrue(depths.tolist() == [0 if math.isnan(d) else d for d in expected])
            self.assertEqual(
                self.colmap_map(f"out/stereo/normal_maps/2.png.{kind}.bin")[0], [WIDTH, HEIGHT, 3]
            )
        self.assertEqual(
            (self.folder / "out/stereo/fusion.cfg").read_text().split(),
            [v.name for v in self.views],
        )
        wall = [p for p in self.cloud("out/points.ply") if p[2] > 7.5]
        self.assertAlmostEqual(statistics.median(p[2] for p in wall), 8, delta=0.03)
        self.assertLess(statistics.median(p[5] for p in wall), -0.9)
        self.assertGreater(statistics.median(p[8] - p[6] for p in wall), 15)  # it is blue
        # Five views see the wall, and it has one point for each pixel's footprint.
        patch = [p for p in wall if -3 < p[0] < -2 and -2 < p[1] < -1]
        self.assertAlmostEqual(len(patch) / (self.views[0].focal / 8) ** 2, 1, delta=0.15)
        self.assertNotIn("origin.txt", self.files("out"))

    def test_a_scene_in_utm_coordinates_keeps_its_precision(self):
        origin = (512345.678, 5412345.678, 400)
        write_colmap(self.folder / "utm/sparse", self.views, origin=origin)
        shutil.copytree(self.folder / "images", self.folder / "utm/images")
        self.command("near")
        near = self.cloud("near/points.ply")
        for out, workspace in (("far", "far"), ("utm", "utm/local")):
            self.command(out, scene="utm/sparse", images="utm/images")
            far = self.cloud(f"{out}/points.ply")
            self.assertAlmostEqual(len(far) / len(near), 1, delta=0.01)
            self.assertGreater(len({p[1] for p in far}), len(far) / 2)
            for axis in range(3):
                centres = [statistics.mean(p[axis] for p in cloud) for cloud in (far, near)]
                self.assertAlmostEqual(centres[0] - origin[axis], centres[1], delta=0.005)
            offset = [
                float(n) for n in (self.folder / workspace / "origin.txt").read_text().split()
            ]
            self.assertLess(math.dist(offset, origin), 1)
            model = (self.folder / workspace / "sparse/points3D.bin").read_bytes()
            first = [
                a + b - c
                for a, b, c in zip(
                    struct.unpack_from("<3d", model, 16), offset, origin, strict=True
                )
            ]
            self.assertLess(math.dist(first, sparse_points(self.views)[0][0]), 1e-6)
        self.assertIn(
            "5 views are done", self.command("utm", scene="utm/sparse", images="utm/images")
        )
        self.assertEqual(len(self.files("utm/sparse")), 3)
        if not shutil.which("colmap"):
            self.skipTest("COLMAP is not installed")
        self.call("colmap", "stereo_fusion", "--workspace_path=utm/local", "--output_path=utm.ply")
        floor = [p[1] + offset[1] - origin[1] for p in self.cloud("utm.ply") if p[4] < -0.95]
        self.assertGreater(len(floor), 500)
        self.assertAlmostEqual(statistics.median(floor), 0.9, delta=0.01)

    def test_a_nerfstudio_scene_with_shrunken_photographs(self):
        views = [replace(v, radial=-0.1) for v in self.views]
        write_nerfstudio(
            self.folder / "nerf", [replace(v, width=2 * WIDTH, height=2 * HEIGHT) for v in views]
        )
        self.photograph("nerf/images", views)
        self.assertIn("calibrated at 640x360", self.command("splat", scene="nerf", images="nerf"))
        _, depths = self.colmap_map("splat/stereo/depth_maps/2.png.photometric.bin")
        self.assertLess(median_error(depths, self.views[2]), 0.005)
        said = self.command("splat", scene="nerf/transforms.json", images="nerf/images")
        self.assertIn("5 views are done", said)

    def test_nerfstudios_points_keep_their_precision_in_utm_coordinates(self):
        origin = (512345.678, 5412345.678, 400)
        frames = transforms_of(self.views)["frames"]
        for frame in frames:
            for row, offset in zip(frame["transform_matrix"], origin, strict=False):
                row[3] += offset
        write_nerfstudio(self.folder / "geo", self.views, frames=frames)
        places = [place for place, _ in sparse_points(self.views)]
        moved = [[a + b for a, b in zip(place, origin, strict=True)] for place in places]
        ply = self.folder / "geo/sparse_pc.ply"
        head = ply.read_text().split("end_header")[0].replace("float", "double") + "end_header\n"
        head = head.replace("ascii", "binary_little_endian")
        ply.write_bytes(head.encode() + b"".join(struct.pack("<3d", *p) for p in moved))
        self.command("geo/out", scene="geo")
        local = float((self.folder / "geo/out/origin.txt").read_text().split()[1])
        first = struct.unpack_from("<3d", self.contents("geo/out")["sparse/points3D.bin"], 16)
        self.assertAlmostEqual(first[1] + local, moved[0][1], delta=1e-4)

    def test_masks_from_a_learned_model(self):
        needs_runtime()
        graph = graphs.Graph()
        graph.input("input_image", (1, 3, 8, 8))
        graph.constant_output("output_image", (1, 1, 1, 4), [-5, -5, 5, 5]).save(
            self.folder / "m.onnx"
        )
        (self.folder / "mattes").mkdir()
        self.ffmpeg(
            "-i", "images/%d.png", "-vf", "matte=m.onnx", "-start_number", "0", "mattes/%d.png"
        )
        for out, option in (("by_filter", "--masks=mattes"), ("by_command", "--matte=m.onnx")):
            self.command(out, option, "--views=2")
            _, depths = self.colmap_map(f"{out}/stereo/depth_maps/2.png.photometric.bin")
            columns = {i % WIDTH for i, depth in enumerate(depths) if depth > 0}
            self.assertEqual(columns, set(range(WIDTH // 2, WIDTH)))
        self.assertIn("1 views are done already", self.command(out, option, "--views=2"))
        self.assertIn("[1/1] 2.png", self.command(out, "--views=2"))

    def test_masks(self):
        def draw(name, size="160x90"):
            left_half_black = "format=gray,geq=lum='gte(X,W/2)'"
            self.ffmpeg("-i", "images/0.png", "-vf", f"scale={size},{left_half_black}", name)

        def known_columns(out, view):
            _, depths = self.colmap_map(f"{out}/stereo/depth_maps/{view}.png.photometric.bin")
            return {i % WIDTH for i, depth in enumerate(depths) if depth > 0}

        (self.folder / "masks").mkdir()
        self.assertIn(
            "would be '4.png.png'", self.command("masked", "--masks=masks", succeeds=False)
        )
        for name in ("0.png.png", "1.png.png", "2.png", "3.png"):
            draw(f"masks/{name}")
        self.assertIn("1 of 5 views have no mask", self.command("masked", "--masks=masks"))
        for view in range(COUNT):
            self.assertEqual(
                known_columns("masked", view), set(range(WIDTH // 2 * (view < 4), WIDTH))
            )
        self.assertGreater(min(p[0] for p in self.cloud("masked/points.ply")), -0.5)
        draw("masks/4.png")
        self.assertIn("[1/1] 4.png", self.command("masked", "--masks=masks"))
        frames = [{**f, "mask_path": "../masks/2.png"} for f in transforms_of(self.views)["frames"]]
        write_nerfstudio(self.folder / "named", self.views, frames=frames)
        self.command("by_scene", "--views=0", scene="named")
        self.assertEqual(min(known_columns("by_scene", 0)), WIDTH // 2)
        graph = ("-vf", "mvdepth=scene=named", "-f", "null", "-")
        self.assertIn("has a mask_path", self.ffmpeg(*self.inputs(), *graph, succeeds=False).stderr)
        draw("masks/4.png", "90x160")
        self.assertIn("'4.png' is 90x160", self.command("masked", "--masks=masks", succeeds=False))

    def test_the_workspace_of_a_distorted_scene_is_a_scene_without_distortion(self):
        views = [
            replace(v, name=v.name.replace("png", "jpg"))
            for v in row_of_views(COUNT, 2 * WIDTH, 2 * HEIGHT, radial=-0.2)
        ]
        self.photograph("bent", views)
        write_sfm(self.folder / "bent.sfm", sfm_of(views))
        self.command("straight", "--downscale=2", scene="bent.sfm", images="bent")
        self.assertIn("mjpeg", self.call(FFPROBE, "straight/images/2.jpg").stderr)
        log = self.solve("scene=straight", ("-i", "straight/images/%d.jpg"))
        self.assertLess(median_error(self.maps(log)[2], self.views[2]), 0.01)

    def test_meshrooms_maps(self):
        if "HAVE_OPENEXR 1" not in (BUILD / "config.h").read_text():
            self.skipTest("this build lacks OpenEXR")
        self.command("exr", "--downscale=2")
        data, view = (self.folder / "exr/meshroom/90_depthMap.exr").read_bytes(), self.views[0]

        def attribute(name, kind, layout):
            return struct.unpack_from(
                layout, data.split(f"AliceVision:{name}\0{kind}\0".encode())[1], 4
            )

        self.ffmpeg("-i", "exr/meshroom/90_depthMap.exr", "-f", "rawvideo", "back.raw")
        ranges = array("f", (self.folder / "back.raw").read_bytes())
        self.assertTrue(
            self.solve("scene=sparse:downscale=2:output=range")["maps"].startswith(ranges.tobytes())
        )
        self.assertEqual(
            attribute("downscale", "int", "<i") + attribute("nbDepthValues", "int", "<i"),
            (2, len(ranges)),
        )
        self.assertEqual(attribute("maxDepth", "float", "<f"), (max(ranges),))
        centre, inverse, p = (
            attribute("CArr", "v3d", "<3d"),
            attribute("iCamArr", "m33d", "<9d"),
            attribute("P", "m44d", "<16d"),
        )
        point = [
            centre[i] + 3 * (inverse[3 * i] * 10 + inverse[3 * i + 1] * 20 + inverse[3 * i + 2])
            for i in range(3)
        ]
        self.assertAlmostEqual(math.dist(point, view.to_world(20.5, 40.5, 3)), 0)
        seen = [
            sum(a * b for a, b in zip(p[4 * i : 4 * i + 4], (*point, 1), strict=True))
            for i in range(3)
        ]
        self.assertAlmostEqual(math.dist(seen, (3 * 20, 3 * 40, 3)), 0)
        half = (self.folder / "exr/meshroom/90_simMap.exr").read_bytes()[-WIDTH:]
        self.assertLess(statistics.median(struct.unpack(f"<{WIDTH // 2}e", half)), -0.3)

    def test_a_guess_stays_the_worst_score_when_meshroom_confirms_it(self):
        if "HAVE_OPENEXR 1" not in (BUILD / "config.h").read_text():
            self.skipTest("this build lacks OpenEXR")
        (self.folder / "blank").mkdir()
        graph = "format=gray,geq=lum='if(lt(X,W/2),128,p(X,Y))'"
        self.ffmpeg("-i", "images/%d.png", "-vf", graph, "-start_number", "0", "blank/%d.png")
        self.command("guessed", "--views=0", images="blank")
        row = (self.folder / "guessed/meshroom/90_simMap.exr").read_bytes()[-2 * WIDTH :]
        written = struct.unpack(f"<{WIDTH}e", row)
        filtered = [s - 2 if s >= 1 else s for s in written]
        self.assertGreaterEqual(min(written[: WIDTH // 3]), 1)
        self.assertGreaterEqual(min(filtered[: WIDTH // 3]), -0.101)
        self.assertLess(statistics.median(filtered[WIDTH // 2 :]), -0.3)

    def test_the_manuals_examples(self):
        self.follow_page("doc/reference/fovea-mvdepth.md")
        self.follow_page("doc/reference/mvdepth.md")
        self.assertTrue(
            all((self.folder / name).exists() for name in ("dense/points.ply", "depth4.pfm"))
        )

    def test_ranges_of_views_add_up(self):
        self.command("whole")
        self.assertIn("2 views are not done yet", self.command("shared", "--views=2-"))
        self.assertNotIn("points.ply", self.files("shared"))
        self.command("shared", "--views=0-1")
        self.assertTrue(self.contents("shared") == self.contents("whole"))

    def test_it_resumes_and_trusts_no_part_of_a_file(self):
        self.command("sound")
        command = [FOVEA, "mvdepth", "--preset=fast", "sparse", "images", "broken"]
        with subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE) as process:
            process.stderr.readline()
            process.kill()
        first = self.folder / "broken/stereo/depth_maps/0.png.photometric.bin"
        written = first.stat().st_mtime_ns
        self.command("broken")
        for name in (
            "fovea/88.view",
            "stereo/normal_maps/3.png.photometric.bin",
            "stereo/depth_maps/0.png.geometric.bin",
        ):
            with (self.folder / "broken" / name).open("r+b") as file:
                file.truncate(1000)
        self.assertIn("3 views are done already", self.command("broken"))
        self.assertEqual(first.stat().st_mtime_ns, written)
        whole = {k: v for k, v in self.contents("broken").items() if not k.endswith(".part")}
        self.assertTrue(whole == self.contents("sound"))
        self.assertIn("[5/5]", self.command("broken", "--neighbours=2"))

    def test_a_photograph_that_has_changed_is_solved_again(self):
        shutil.copytree(self.folder / "images", self.folder / "retaken")
        self.command("stale", images="retaken")
        self.ffmpeg("-i", "images/0.png", "-vf", "hflip", "retaken/0.png")
        self.command("stale", images="retaken")
        self.command("fresh", images="retaken")
        self.assertTrue(self.contents("stale") == self.contents("fresh"))

    def test_a_users_own_workspace_is_left_alone(self):
        for name in ("images", "sparse"):
            shutil.copytree(self.folder / name, self.folder / "own" / name)
        before = self.contents("own")
        self.command("own", "--downscale=2", scene="own/sparse", images="own/images")
        self.assertLess(before.items(), self.contents("own").items())

    def test_no_file_of_the_users_is_replaced(self):
        theirs = self.folder / "theirs/stereo/depth_maps/3.png.geometric.bin"
        theirs.parent.mkdir(parents=True)
        theirs.write_text("hours of work")
        self.assertIn("geometric.bin' would be replaced", self.command("theirs", succeeds=False))
        self.assertEqual(list(self.contents("theirs").values()), [b"hours of work"])
        self.command("again", "--downscale=2")
        before = self.contents("again")
        self.command("again", "--downscale=2", scene="again/sparse", images="again/images")
        for name in ("images/0.png", "sparse/cameras.bin"):
            self.assertTrue(self.contents("again")[name] == before[name])
        shutil.copytree(self.folder / "images", self.folder / "project/images")
        self.assertIn("stereo_fusion needs both", self.command("project", "--views=0"))

    def test_colmap_fuses_a_scene_without_points_whose_names_have_spaces(self):
        if not shutil.which("colmap"):
            self.skipTest("COLMAP is not installed")
        views = [replace(v, name=f"shot {v.name}") for v in self.views]
        self.photograph("spaced", views)
        write_sfm(self.folder / "bare.sfm", {**sfm_of(views), "structure": []})
        self.command("bare", "--min-depth=1.5", "--max-depth=10", scene="bare.sfm", images="spaced")
        self.call("colmap", "stereo_fusion", "--workspace_path=bare", "--output_path=fused.ply")
        count = re.search(rb"vertex (\d+)", (self.folder / "fused.ply").read_bytes())[1]
        self.assertGreater(int(count), 1000)

    def test_a_photograph_that_is_cut_off_is_refused(self):
        for extension in ("jpg", "png"):
            views = [replace(v, name=v.name.replace("png", extension)) for v in self.views]
            self.photograph(extension, views)
            write_colmap(self.folder / extension / "sparse", views)
            photo = self.folder / extension / views[1].name
            photo.write_bytes(photo.read_bytes()[: photo.stat().st_size * 2 // 3])
            said = self.command("cut", scene=extension, images=extension, succeeds=False)
            self.assertIn(f"1.{extension}': it is cut off or damaged", said)

    def test_names_stay_inside_the_output(self):
        write_colmap(
            self.folder / "climbing", [replace(v, name=f"../../{v.name}") for v in self.views]
        )
        self.command("deep/er/out", scene="climbing")
        self.assertEqual(
            [name for name in self.files("deep") if not name.startswith("er/out/")], []
        )
        self.assertIn("images/0.png", self.files("deep/er/out"))

    def test_photographs_that_do_not_fit_their_poses_fail(self):
        (self.folder / "renamed").mkdir()
        for i in range(COUNT):
            shutil.copy(self.folder / f"images/{i}.png", self.folder / f"renamed/{4 - i}.png")
        graph = ("-vf", "mvdepth=scene=sparse:preset=fast", "-f", "null", "-")
        for said in (
            self.command("reversed", images="renamed", succeeds=False),
            self.ffmpeg(*self.inputs("renamed"), *graph, succeeds=False).stderr,
        ):
            self.assertIn("'0.png' agree with only", said)
            self.assertIn("most views contradict", said)
        self.command("reversed", "--views=2-3", images="renamed")
        resumed = self.command("reversed", images="renamed", succeeds=False)
        self.assertIn("most views contradict", resumed)

    def test_views_that_do_not_confirm_each_other_fail(self):
        scene = transforms_of(self.views)
        for frame in scene["frames"]:  # OpenCV's axes instead of OpenGL's
            for row in frame["transform_matrix"][:3]:
                row[1:3] = -row[1], -row[2]
        (self.folder / "axes.json").write_text(json.dumps(scene))
        depths = ("--min-depth=1", "--max-depth=20")
        said = self.command("axes", *depths, scene="axes.json", succeeds=False)
        self.assertIn("the views do not agree", said)
        self.assertIn("sparse/images.bin", self.files("axes"))
        graph = ("-vf", "mvdepth=axes.json:preset=fast:min_depth=1:max_depth=20", "-f", "null", "-")
        self.assertIn(
            "views do not agree", self.ffmpeg(*self.inputs(), *graph, succeeds=False).stderr
        )
        (self.folder / "black").mkdir()
        self.ffmpeg(
            "-i",
            "images/%d.png",
            "-vf",
            "format=gray,geq=lum=0",
            "-start_number",
            "0",
            "black/%d.png",
        )
        said = self.command("nothing", "--masks=black", succeeds=False)
        self.assertIn("no view has a measured depth", said)

    def test_bad_input_is_one_error(self):
        shutil.copytree(self.folder / "images", self.folder / "lacking")
        (self.folder / "lacking/3.png").unlink()
        for options, more, message in (
            ((), {"images": "lacking"}, "cannot read the photograph 'lacking/3.png'"),
            ((), {"scene": "images/0.png"}, "A scene is an .sfm file"),
            (("--views=9",), {}, "the scene's views are 0 to 4"),
            (("--views=3-1",), {}, "--views takes"),
            (("--preset=best",), {}, "unknown preset"),
            (("--min-depth=5", "--max-depth=2"), {}, "min_depth must be below"),
        ):
            said = self.command("never", *options, succeeds=False, **more)
            self.assertEqual(said.count("\n"), 1, said)
            self.assertIn(message, said)
        self.assertFalse((self.folder / "never").exists())
