# SPDX-License-Identifier: LGPL-2.1-or-later
"""The filters that run learned models, with graphs whose results are known."""

import hashlib
import http.server
import json
import math
import os
import random
import re
import statistics
import struct
import threading
from array import array
from dataclasses import replace
from unittest import mock

import onnx_graphs as graphs
from harness import FFPROBE, FOVEA, ProgramTest, needs_runtime, rows, series
from photographs import with_exif
from scenes import row_of_views, sfm_of, write_sfm

WIDTH, HEIGHT = 96, 54
IMAGENET = ((0.485, 0.229), (0.456, 0.224), (0.406, 0.225))
U2NET = ("input.1", *"abcdefg")
BIREFNET = ("input_image", "output_image")


def pixels(width=WIDTH, height=HEIGHT):
    return [(x, y) for y in range(height) for x in range(width)]


def sigmoid(logit):
    return 1 / (1 + math.exp(-logit))


def resize(values, size, new_size, aligns_corners=False):
    """Bilinear."""

    def taps(old, new):
        for i in range(new):
            at = i * (old - 1) / (new - 1) if aligns_corners else (i + 0.5) * old / new - 0.5
            at = min(max(at, 0), old - 1)
            yield int(at), min(int(at) + 1, old - 1), at % 1

    def row(y, a, b, weight):
        return values[y * size[0] + a] * (1 - weight) + values[y * size[0] + b] * weight

    return [
        row(above, *column) * (1 - weight) + row(below, *column) * weight
        for above, below, weight in taps(size[1], new_size[1])
        for column in taps(size[0], new_size[0])
    ]


class ModelTest(ProgramTest):
    @classmethod
    def make_clips(cls):
        needs_runtime()
        super().make_clips()

    def model(self, graph, name="model.onnx"):
        graph.save(self.folder / name)
        return name

    def video(self, *frames, size=(WIDTH, HEIGHT)):
        """The arguments for an input whose frames are lists of R, G and B from 0 to 1."""
        samples = (round(65535 * value) for frame in frames for rgb in frame for value in rgb)
        (self.folder / "in.raw").write_bytes(array("H", samples).tobytes())
        return (
            "-f",
            "rawvideo",
            "-pixel_format",
            "rgb48le",
            "-s",
            "{}x{}".format(*size),
            "-i",
            "in.raw",
        )

    def process(self, inputs, graph, kind="f", **options):
        """The JSON log, with ffmpeg's messages under "stderr" and the raw samples under "maps"."""
        after = ("-fps_mode", "passthrough", "-f", "rawvideo", "out.raw")
        done = self.ffmpeg(*inputs, "-lavfi", f"{graph}:log_path=-", *after, **options)
        maps = array(kind, (self.folder / "out.raw").read_bytes())
        return {**json.loads(done.stdout), "stderr": done.stderr, "maps": maps}

    def assert_close(self, got, expected, tolerance, is_relative=False):
        """NaN equals only NaN."""
        self.assertEqual(len(got), len(expected))
        for i, (a, b) in enumerate(zip(got, expected, strict=True)):
            if not (math.isnan(a) and math.isnan(b)):
                self.assertLessEqual(
                    abs(a - b), tolerance * (abs(b) if is_relative else 1), (i, a, b)
                )

    def codes(self, log):
        return {diagnostic["code"] for diagnostic in log["fovea"]["diagnostics"]}


def planes_of(samples):
    """R, G and B of one gbrpf32 frame."""
    size = len(samples) // 3
    return samples[2 * size :], samples[:size], samples[size : 2 * size]


class Input(ModelTest):
    def test_any_size_is_resized_and_normalised_as_specified(self):
        chance = random.Random(1)
        for _ in range(8):
            size, own = ((chance.randint(1, 70), chance.randint(1, 40)) for _ in range(2))
            frame = [(chance.random(), chance.random(), chance.random()) for _ in pixels(*size)]
            channel = chance.randrange(3)
            name, (mean, deviation) = chance.choice(
                [("unit", (0, 1)), ("imagenet", IMAGENET[channel]), ("symmetric", (0.5, 0.5))]
            )
            model = self.model(graphs.channel_model(("image", "disparity"), own[::-1], channel))
            small = resize([(rgb[channel] - mean) / deviation for rgb in frame], size, own)
            with self.subTest(size=size, own=own, normalize=name):
                graph = f"monodepth={model}:normalize={name}:output=disparity"
                got = self.process(self.video(frame, size=size), graph)["maps"]
                self.assert_close(got, resize(small, own, size), 1e-4)

    def test_each_pixel_format_gives_the_same_colours(self):
        frame = [(0.2 + x / 160, 0.7 - y / 100, 0.3 + (x + y) / 400) for x, y in pixels()]
        formats = [
            *("format=" + name for name in ("bgra", "gbrp10be", "yuvj420p", "yuyv422", "nv12")),
            *("format=" + name for name in ("p010", "yuva444p16be", "gbrpf32", "x2rgb10le")),
            "scale=out_color_matrix=bt709,format=yuv420p",
            "scale=out_color_matrix=bt2020:out_range=full,format=yuv422p10",
        ]
        for channel, conversion in enumerate(formats):
            model = self.model(graphs.channel_model(("x", "depth"), (HEIGHT, WIDTH), channel % 3))
            with self.subTest(conversion):
                graph = f"{conversion},monodepth={model}:normalize=unit"
                got = self.process(self.video(frame), graph)["maps"]
                self.assert_close(got, [rgb[channel % 3] for rgb in frame], 0.015)

    def test_linear_light_gets_the_curve_of_srgb(self):
        model = self.model(graphs.channel_model(("x", "depth"), (1, 3)))
        video = self.video([(0.002,) * 3, (0.18,) * 3, (1,) * 3], size=(3, 1))
        graph = f"setparams=color_trc=linear,monodepth={model}:normalize=unit"
        self.assert_close(self.process(video, graph)["maps"], [0.02584, 0.46136, 1], 2e-4)

    def test_the_levels_and_thread_counts_agree(self):
        graph = f"matte={self.model(graphs.channel_model(BIREFNET, (40, 52), gain=3))}:output=soft"
        first = self.process(("-i", "ref.mkv"), graph + ":threads=1", "B")["maps"]
        self.assertGreater(len(set(first)), 100)
        for flags in ("0", "-avx512"):
            got = self.process(("-cpuflags", flags, "-i", "ref.mkv"), graph + ":threads=3", "B")
            self.assertEqual(got["maps"], first)

    def test_a_picture_with_alpha_gives_the_same_exr(self):
        model, files = self.model(graphs.channel_model(("x", "depth"), (8, 8), gain=9)), []
        for name in ("rgb24", "rgba"):
            self.ffmpeg(
                "-i", "ref.mkv", "-vf", f"format=rgb24,format={name}", "-frames:v", "1", "in.png"
            )
            self.ffmpeg("-i", "in.png", "-vf", f"monodepth={model}:unit", "depth.exr")
            files.append((self.folder / "depth.exr").read_bytes())
        self.assertTrue(files[0] == files[1])

    def test_one_graph_refuses_photographs_of_mixed_rotation(self):
        self.ffmpeg("-i", "ref.mkv", "-frames:v", "3", "turned%d.jpg")
        path = self.folder / "turned2.jpg"
        path.write_bytes(with_exif(path.read_bytes(), 6))
        graph = (
            "-vf",
            f"matte={self.model(graphs.channel_model(BIREFNET, (8, 8)))}",
            "-f",
            "null",
            "-",
        )
        said = self.ffmpeg(
            "-reinit_filter", "0", "-i", "turned%d.jpg", *graph, succeeds=False
        ).stderr
        self.assertIn("Put -noautorotate", said)
        for before in ((), ("-reinit_filter", "0", "-noautorotate")):
            self.ffmpeg(*before, "-i", "turned%d.jpg", *graph)

    def test_pictures_of_several_sizes_keep_them(self):
        model = self.model(graphs.channel_model(U2NET, (32, 32), activation="Sigmoid"))
        sizes = ("64x36", "36x64", "50x50")
        for i, size in enumerate(sizes):
            self.ffmpeg("-i", "ref.mkv", "-s", size, "-frames:v", "1", f"photo{i + 1}.png")
        for before in ((), ("-reinit_filter", "0")):
            self.ffmpeg(
                *before, "-i", "photo%d.png", "-vf", f"matte={model}", "-noautoscale", "m%d.png"
            )
            heads = ((self.folder / f"m{i}.png").read_bytes()[16:24] for i in (1, 2, 3))
            self.assertEqual(["{}x{}".format(*struct.unpack(">II", h)) for h in heads], list(sizes))


def room(x, y):
    """The depth of a slanted wall with a box in front of it. The top left corner is sky."""
    if x < 10 and y < 10:
        return math.nan
    return 1.5 if 30 < x < 50 and y > 20 else 2 + 1.5 * x / WIDTH


def point_map(depth_at, focal, shift, size=(WIDTH, HEIGHT)):
    """The picture from which graphs.moge() makes such points, with z less `shift`."""

    def colour(x, y):
        depth = depth_at(x, y)
        point = ((x + 0.5 - size[0] / 2) / focal * depth, (y + 0.5 - size[1] / 2) / focal * depth)
        return (0, 0, 0) if math.isnan(depth) else [v / 8 + 0.5 for v in (*point, depth - shift)]

    return [colour(x, y) for x, y in pixels(*size)]


class PointMaps(ModelTest):
    DEPTHS = [2.5 * room(x, y) for x, y in pixels()]

    def moge(self, *frames, options="", graph=None, **more):
        model = self.model(graph or graphs.moge())
        return self.process(self.video(*frames), f"monodepth={model}{options}", **more)

    def test_focal_length_and_depth_are_recovered(self):
        for focal, shift, name in (
            (50, 0.7, "scale"),
            (90, -0.4, "metric_scale"),
            (300, 3, "scale"),
        ):
            with self.subTest(focal=focal, shift=shift):
                log = self.moge(point_map(room, focal, shift), graph=graphs.moge(scale_name=name))
                (values,) = rows(log)
                self.assertAlmostEqual(values["focal"] / focal, 1, delta=0.001)
                self.assertAlmostEqual(values["fov"], math.degrees(2 * math.atan(48 / focal)), 1)
                self.assert_close(log["maps"], self.DEPTHS, 0.001, is_relative=True)
                self.assertEqual(values["metric"], 1)
                self.assertAlmostEqual(values["valid"], 1 - 100 / WIDTH / HEIGHT, 5)
                self.assert_close([values["p1"], values["max"]], [3.75, self.DEPTHS[-1]], 0.01)
                self.assertIn("metric depth, in metres", log["stderr"])

    def test_a_large_frame_is_reduced_for_the_tokens(self):
        size = (640, 480)
        frame = point_map(lambda x, y: 1 / (0.3 + x / 3000 + y / 5000), 500, 0.5, size)
        log = self.process(
            self.video(frame, size=size), f"monodepth={self.model(graphs.moge())}:tokens=1200"
        )
        self.assertIn("runs at 560x420", log["stderr"])
        self.assertAlmostEqual(series(log, "focal")[0], 500, delta=0.5)
        self.assertAlmostEqual(log["maps"][200 * 640 + 300] * 0.44 / (2.5 / 3), 1, delta=0.001)

    def test_a_fixed_input_is_padded_and_not_stretched(self):
        log = self.moge(point_map(room, 70, 0.5), graph=graphs.moge((WIDTH, WIDTH)))
        self.assertAlmostEqual(series(log, "focal")[0], 70, delta=0.07)
        self.assert_close(log["maps"], self.DEPTHS, 0.001, is_relative=True)

    def test_without_a_scale_the_depth_is_relative(self):
        log = self.moge(point_map(room, 70, 0.5), graph=graphs.moge(scale_name=None))
        self.assertEqual(series(log, "metric"), [0])
        self.assert_close(log["maps"], [d / 2.5 for d in self.DEPTHS], 0.001, is_relative=True)

    def test_a_flat_wall_is_flat_and_claims_no_scale(self):
        chance = random.Random(2)
        for shift, noise in ((0.5, 0), (3, 0), (0.5, 0.001)):
            wall = point_map(lambda x, y: 2, 70, shift)
            wall = [(r, g, b + chance.uniform(-noise, noise)) for r, g, b in wall]
            log = self.moge(wall)
            self.assertGreater(min(log["maps"]), 0.98 * max(log["maps"]))
            self.assertEqual((rows(log)[0]["metric"], rows(log)[0].get("focal")), (0, None))
            self.assertIn("focal_undetermined", self.codes(log))
            for known in (":focal=70", f":fov={math.degrees(2 * math.atan(48 / 70))}"):
                log = self.moge(wall, options=known)
                self.assert_close(log["maps"], [5] * len(wall), 0.001 + 5 * noise, is_relative=True)
                self.assertEqual(series(log, "metric"), [1])

    def test_a_picture_of_the_sky_has_no_depth(self):
        log = self.moge(point_map(lambda x, y: math.nan, 70, 0))
        self.assertTrue(all(map(math.isnan, log["maps"])))
        self.assertEqual(series(log, "valid"), [0])

    def test_the_other_outputs(self):
        frame, graph = point_map(room, 70, 0.5), graphs.moge(has_normals=True)
        known = [not math.isnan(depth) for depth in self.DEPTHS]

        def draw(options, kind="f"):
            return self.moge(frame, options=options, graph=graph, kind=kind)["maps"]

        self.assert_close(draw(":output=confidence"), known, 1e-6)
        self.assert_close(draw(":output=disparity"), [1 / d for d in self.DEPTHS], 1e-3)
        self.assert_close(
            draw(":output=disparity:baseline=0.1"), [7 / d for d in self.DEPTHS], 3e-3
        )
        self.assert_close(
            draw(":scale=256", "H"), [d * 256 if d > 0 else 0 for d in self.DEPTHS], 2
        )
        for plane, value in zip(planes_of(draw(":output=normal")), (0.6, 0, -0.8), strict=True):
            self.assert_close(plane, [value if k else math.nan for k in known], 1e-6)
        colours = draw(":output=color", "B")
        sky, near, far = (list(colours[3 * i : 3 * i + 3]) for i in (0, 30 * WIDTH + 40, WIDTH - 1))
        self.assertEqual((sky, near, far), ([0, 0, 0], [150, 15, 15], [40, 20, 90]))
        self.assertIn("values_out_of_range", self.codes(self.moge(frame, options=":scale=10000")))

    def test_the_cloud_has_the_points(self):
        self.moge(point_map(room, 70, 0.5), options=":cloud=points.ply")
        body = (self.folder / "points.ply").read_bytes().partition(b"end_header\n")[2]
        got = [value for point in struct.iter_unpack("<3f3B", body) for value in point[:3]]
        rays = (((x - 47.5) / 70, (y - 26.5) / 70, 1) for x, y in pixels())
        expected = [d * v for d, ray in zip(self.DEPTHS, rays, strict=True) if d > 0 for v in ray]
        self.assert_close(got, expected, 0.005)

    def test_the_focal_length_is_smoothed_over_a_shot(self):
        frames = [point_map(room, 70 + 3 * (-1) ** i, 0.5) for i in range(20)]
        raw, smooth = (series(self.moge(*frames, options=o), "focal") for o in ("", ":temporal=1"))
        self.assertAlmostEqual(abs(raw[-1] - raw[-2]), 6, delta=0.1)
        self.assertLess(abs(smooth[-1] - smooth[-2]), 0.6)
        self.assertAlmostEqual(smooth[-1], 70, delta=0.6)


class DepthMaps(ModelTest):
    def red_is_depth(self, name="depth"):
        return (
            self.model(graphs.channel_model(("image", name), (HEIGHT, WIDTH))) + ":normalize=unit"
        )

    def test_the_type_of_depth(self):
        frame = [(x / WIDTH, 0, 0) for x, _ in pixels()]
        for name, options, is_metric, depth_of in (
            ("depth", "", 0, lambda v: v),
            ("depth", ":depth_unit=10", 1, lambda v: 10 * v),
            ("out", ":depth_type=metric", 1, lambda v: v),
            ("disp", "", 0, lambda v: 1 / v),
            ("depth", ":depth_type=inverse", 0, lambda v: 1 / v),
        ):
            log = self.process(self.video(frame), f"monodepth={self.red_is_depth(name)}{options}")
            expected = [depth_of(red) if red else math.nan for red, _, _ in frame]
            self.assert_close(log["maps"], expected, 0.001, is_relative=True)
            self.assertEqual(series(log, "metric"), [is_metric])

    def test_depth_anything(self):
        frame = [(0.6 + x / 300, 0, 0) for x, _ in pixels()]
        model = self.model(graphs.channel_model(("pixel_values", "predicted_depth"), rank=3))
        log = self.process(self.video(frame), f"monodepth={model}:output=disparity")
        self.assertIn("Depth Anything V2, and runs at 924x518", log["stderr"])
        self.assertIn("inverse depth, with an unknown scale and offset", log["stderr"])
        self.assert_close(log["maps"], [(red - 0.485) / 0.229 for red, _, _ in frame], 0.01)
        self.model(graphs.channel_model(("image", "depth"), rank=3, activation="Sigmoid"))
        self.assert_refused(f"[0]monodepth={model}:LOG", "Set depth_type")

    def test_normals_come_from_the_depth(self):
        normal = (0.36, -0.48, -0.8)
        rays = [((x - 47.5) / 80, (y - 26.5) / 80, 1) for x, y in pixels()]
        frame = [(-0.4 / sum(map(math.prod, zip(r, normal, strict=True))), 0, 0) for r in rays]
        log = self.process(
            self.video(frame), f"monodepth={self.red_is_depth()}:focal=80:output=normal"
        )
        for plane, value in zip(planes_of(log["maps"]), normal, strict=True):
            self.assert_close(plane, [value] * len(rays), 0.005)

    def test_smoothing_removes_flicker_but_follows_motion_and_cuts(self):
        """Green is the picture, and red the depth, whose scale flickers by a fifth."""
        chance = random.Random(3)
        textures = [[chance.random() for _ in pixels()] for _ in range(2)]

        def frame(number):
            for (x, y), green in zip(pixels(), textures[number == 29], strict=True):
                is_mover = y < 10 and 3 * number <= x < 3 * number + 3
                depth = 0.2 if is_mover else (0.4 + y / 200) * chance.uniform(0.98, 1.02)
                yield depth * (1 + 0.1 * (-1) ** number), 1 - green if is_mover else green, 0

        video, size = self.video(*map(frame, range(30))), WIDTH * HEIGHT
        for kind in ("relative", "inverse"):
            output = "depth" if kind == "relative" else "disparity"
            graph = f"monodepth={self.red_is_depth()}:depth_type={kind}:output={output}:temporal="
            raw, smooth = (self.process(video, graph + strength)["maps"] for strength in "01")
            flicker = [
                statistics.mean(abs(m[i] - m[i + size]) for i in range(28 * size - 999, 28 * size))
                for m in (raw, smooth)
            ]
            self.assertLess(flicker[1], flicker[0] / 8)
            self.assertAlmostEqual(smooth[28 * size + 85], 0.2, delta=0.03)
            self.assertAlmostEqual(smooth[28 * size + 82], 0.4, delta=0.03)
            self.assertEqual(smooth[29 * size :], raw[29 * size :])


class Matte(ModelTest):
    FRAME = [(x / WIDTH, y / HEIGHT, 0.5) for x, y in pixels()]
    LOGITS = [(red - 0.485) / 0.229 * 3 for red, _, _ in FRAME]

    def matte(self, graph, options="", prefix="", kind="B"):
        return self.process(
            self.video(self.FRAME), f"{prefix}matte={self.model(graph)}{options}", kind
        )

    def test_logits_and_probabilities_give_the_same_mask(self):
        small = [sigmoid(logit) for logit in resize(self.LOGITS, (WIDTH, HEIGHT), (20, 20))]
        expected = resize(small, (20, 20), (WIDTH, HEIGHT))
        for names, activation, options in (
            (BIREFNET, "Identity", ""),
            (BIREFNET, "Sigmoid", ""),
            (U2NET, "Sigmoid", ""),
            (("x", "y"), "Identity", ":normalize=imagenet:activation=sigmoid"),
        ):
            graph = graphs.channel_model(names, (20, 20), gain=3, activation=activation)
            soft = self.matte(graph, options + ":output=soft")["maps"]
            self.assert_close(soft, [255 * value for value in expected], 0.52)
            log = self.matte(graph, options + ":threshold=0.8")
            self.assertEqual(list(log["maps"]), [255 * (value > 0.8) for value in expected])
            self.assertEqual(series(log, "coverage"), [0.4])

    def test_alpha_is_added_to_the_picture(self):
        graph, size = graphs.channel_model(BIREFNET, (HEIGHT, WIDTH), gain=3), WIDTH * HEIGHT
        samples = self.matte(graph, ":output=alpha", kind="H")["maps"]
        self.assert_close(planes_of(samples[: 3 * size])[0], [65535 * p[0] for p in self.FRAME], 1)
        self.assert_close(samples[3 * size :], [65535 * sigmoid(logit) for logit in self.LOGITS], 3)
        prefix = "format=gbrap,lut=a=100,"
        alpha = self.matte(graph, ":output=alpha", prefix)["maps"][-size:]
        self.assert_close(alpha, [min(255 * sigmoid(logit), 100) for logit in self.LOGITS], 3)

    def test_alpha_is_never_dropped(self):
        graph = f"matte={self.model(graphs.channel_model(BIREFNET, (8, 8)))}:output=alpha"
        said = self.ffmpeg("-i", "ref.mkv", "-vf", graph, "out.mp4", succeeds=False).stderr
        self.assertIn("which loses the alpha", said)

    def test_the_gate(self):
        graph = f"[0]matte={self.model(graphs.channel_model(BIREFNET, (8, 8), gain=3))}:gate="
        self.assertIn("Gate passed", self.run_graph(graph + "coverage.min>0.1").stderr)
        self.assertIn(
            "Gate FAILED", self.run_graph(graph + "coverage.min>0.9", succeeds=False).stderr
        )


class Spheres(ModelTest):
    # In a 64x64 input, ref.mkv's 176x100 has a gain of 4/11, and 14 rows of padding above it.
    BOXES = (
        (20, 30, 8, 12, 1, 0.9),
        (21, 30, 8, 12, 1, 0.8),
        (44, 34, 8, 8, 1, 0.6),
        (60, 20, 16, 8, 0, 0.95),
        (8, 40, 4, 4, 1, 0.4),
        (30, 4, 6, 6, 1, 0.7),
    )

    def detect(self, options="", graph=None, inputs=("-i", "ref.mkv"), **more):
        model = self.model(graph or graphs.yolo(self.BOXES))
        return self.process(inputs, f"spheredetect={model}{options}", "B", **more)

    def boxes(self, options=""):
        model = self.model(graphs.yolo(self.BOXES))
        said = self.ffmpeg(
            "-i",
            "ref.mkv",
            "-vf",
            f"trim=end_frame=1,spheredetect={model}{options},showinfo",
            "-f",
            "null",
            "-",
        )
        return re.findall(r"region: (.*), label: (.*), confidence: (\d+)/", said.stderr)

    def test_the_side_data_has_the_boxes_that_survive(self):
        first, second = (
            ("(44, 28) -> (66, 60)", "ball", "9000"),
            ("(110, 44) -> (132, 66)", "ball", "6000"),
        )
        cube = ("(143, 6) -> (176, 28)", "cube", "9500")
        self.assertEqual(self.boxes(), [first, second])
        self.assertEqual(self.boxes(":classes=all"), [cube, first, second])
        self.assertEqual(self.boxes(":classes=0|ball:max_detections=2"), [cube, first])
        self.assertEqual(len(self.boxes(":iou=0.9:threshold=0.3")), 4)
        self.assertEqual(self.boxes(":threshold=0.99"), [])
        names = ("baseball bat", "chrome_ball", "Matte Sphere", "balloon")
        said = self.detect(graph=graphs.yolo([], names))["stderr"]
        self.assertIn("are detected: chrome_ball, Matte Sphere\n", said)

    def test_drawbox_draws_them(self):
        graph = (
            f"color=black:176x100,format=gray,spheredetect={self.model(graphs.yolo(self.BOXES))}"
        )
        for options, expected in (("", 22 * 32 + 22 * 22), (":threshold=0.99", 0)):
            drawing = ",format=yuv444p,drawbox=box_source=side_data_detection_bboxes:t=fill:c=white"
            self.ffmpeg(
                "-lavfi", graph + options + drawing, "-frames:v", "1", "-f", "rawvideo", "drawn"
            )
            luma = (self.folder / "drawn").read_bytes()[: 176 * 100]
            self.assertEqual(sum(value > 128 for value in luma), expected)

    def test_mask_rcnn_takes_the_best_box_at_the_frames_size(self):
        graph = graphs.mask_rcnn([(10, 20, 40, 60), (100, 10, 120, 30)], [0.3, 0.2])
        log = self.detect(graph=graph)
        self.assertEqual(rows(log)[0], {"count": 1, "score": 0.3, "x": 25, "y": 35, "radius": 15})
        self.assertEqual(series(self.detect(":threshold=0.1", graph), "count")[0], 2)
        self.assertEqual(series(self.detect(graph=graphs.mask_rcnn([], [])), "count")[0], 0)

    def test_alicevisions_json(self):
        views = row_of_views(3, 176, 100)
        write_sfm(self.folder / "scene.sfm", sfm_of(views))
        ids = ("90", "89", "88")
        for view in views:
            self.ffmpeg("-i", "ref.mkv", "-frames:v", "1", view.name)
        named = ("-f", "image2", "-export_path_metadata", "1", "-i", views[1].name)
        every = ("-pattern_type", "glob", "-i", "[0-9]*.png")
        sphere = {"x": 55 - 88, "y": 38.5 - 50, "r": 11, "score": 0.89999998, "type": "matte"}

        def written(options, inputs, **more):
            self.detect(":json=spheres.json" + options, inputs=inputs, **more)
            return json.loads((self.folder / "spheres.json").read_text())

        self.assertEqual(written("", every), dict.fromkeys("012", [sphere]))
        self.assertEqual(written(":scene=scene.sfm", every), dict.fromkeys(ids, [sphere]))
        (shape,) = written(":scene=scene.sfm:json_format=shapes", named)["shapes"]
        self.assertEqual(shape["observations"][ids[1]]["center"], {"x": 55, "y": 38.5})
        earlier = (self.folder / "spheres.json").read_text()
        for graph, message in (
            ("spheredetect=model.onnx:threshold=0.99", "No sphere was detected"),
            ("spheredetect=model.onnx:scene=scene.sfm", "more frames than the scene's 3 views"),
            (
                "trim=end_frame=2,spheredetect=model.onnx:scene=scene.sfm",
                "2 frames for the scene's 3",
            ),
            ("scale=88:50,spheredetect=model.onnx:scene=scene.sfm", "its frame is 88x50"),
        ):
            self.assert_refused(f"[0]{graph}:json=spheres.json", message)
        self.assertEqual((self.folder / "spheres.json").read_text(), earlier)
        self.assert_refused(
            "[0]spheredetect=model.onnx:json=scene.sfm", "not an earlier sphere file"
        )


class Matching(ModelTest):
    def match(self, options="", kind="f"):
        graph = (
            f"[0]trim=end_frame=1,scale={WIDTH}:{HEIGHT}[a];[1]trim=end_frame=1,scale=192:108[b];"
        )
        graph += f"[a][b]densematch={self.model(graphs.roma(1 / 16))}{options}"
        return self.process(("-i", "ref.mkv", "-i", "dis.mkv"), graph, kind)

    def inner(self, samples):
        """Without the border, in which the coarse map is repeated."""
        return [samples[y * WIDTH + x] for x, y in self.INNER]

    INNER = [(x, y) for x, y in pixels() if 3 <= x < WIDTH - 3 and 4 <= y < HEIGHT - 4]

    def test_positions_are_in_the_second_picture(self):
        logits = resize([4] * 4 + [-4] * 4, (1, 8), (1, HEIGHT))
        log = self.match()
        x, y, certainty = planes_of(log["maps"])
        self.assert_close(self.inner(x), [2 * x + 1 - 12 for x, _ in self.INNER], 1e-3)
        self.assert_close(self.inner(y), [2 * y + 1 for _, y in self.INNER], 1e-3)
        self.assert_close(certainty, [sigmoid(logits[y]) for _, y in pixels()], 1e-5)
        self.assertEqual(self.match(":output=certainty")["maps"], certainty)
        self.assertEqual(
            rows(log), [{"valid": 0.5, "certainty": 0.5, "flow_x": 36, "flow_y": 13.5}]
        )
        x, y, _ = planes_of(self.match(":output=flow")["maps"])
        self.assert_close(self.inner(x), [x + 0.5 - 12 for x, _ in self.INNER], 1e-3)
        self.assert_close(self.inner(y), [y + 0.5 for _, y in self.INNER], 1e-3)
        disparities = [11.5 - x if y < HEIGHT / 2 else math.nan for x, y in self.INNER]
        self.assert_close(self.inner(self.match(":output=disparity")["maps"]), disparities, 1e-3)

    def test_a_shorter_second_video(self):
        graph = f"[1]trim=end_frame=5[b];[0][b]densematch={self.model(graphs.roma(0))}"
        for options, frames in ((":output=certainty:scale=255", 5), (":output=source", 12)):
            self.ffmpeg(
                "-i",
                "ref.mkv",
                "-i",
                "dis.mkv",
                "-lavfi",
                graph + options,
                "-c:v",
                "ffv1",
                "out.mkv",
            )
            counted = self.call(FFPROBE, "-show_entries", "packet=pts", "-of", "csv", "out.mkv")
            self.assertEqual(len(counted.stdout.split()), frames)


class Refusals(ModelTest):
    def test_a_missing_runtime(self):
        (self.folder / "text.so").write_text("no library")
        for path in ("absent.so", "./text.so", "libm.so.6"):
            env = {**os.environ, "FOVEA_ONNXRUNTIME": path}
            self.assert_refused("[0]matte=LOG", "FOVEA_ONNXRUNTIME", env=env)
        self.run_graph("quality=metrics=psnr", env=env)

    def test_files_that_are_no_model(self):
        whole = (self.folder / self.model(graphs.yolo([]))).read_bytes()
        for content, message in (
            (whole[: len(whole) // 2], "it is truncated, or is not an ONNX file"),
            (b"version https://git-lfs.example/spec/v1\n", "is not an ONNX file"),
            (b"", "it is empty"),
        ):
            (self.folder / "bad.onnx").write_bytes(content)
            self.assert_refused("[0]spheredetect=bad.onnx:LOG", message)
        self.assert_refused("[0]matte=absent.onnx:LOG", "No such file")
        self.assert_refused("[0]matte=birefnet:LOG", "The known names are: birefnet-lite, u2netp")
        self.assert_refused("[0]matte=.:LOG", "it is not a file")
        self.assert_refused("densematch=LOG", "Set model")

    def test_models_of_another_contract(self):
        halves = graphs.Graph()
        halves.output(
            "y", (1, 3, 8, 8), halves.input("x", (1, 3, 8, 8), graphs.FLOAT16), graphs.FLOAT16
        )
        rows_of_boxes = graphs.Graph()
        rows_of_boxes.input("images", (1, 3, 64, 64))
        rows_of_boxes.constant_output("output0", (1, 300, 6), [0] * 1800)
        plain, depth = graphs.channel_model(("x", "y")), graphs.channel_model(("x", "depth"))
        for graph, options, message in (
            (graphs.moge(), "matte", "It is MoGe-2, for depth. Expected"),
            (
                graphs.yolo([]),
                "monodepth",
                "Found: images float32[1,3,64,64] -> output0 float32[1,6,84]",
            ),
            (halves, "matte", "float32[1,3,H,W] -> float32[1,1,H,W]. Found: x float16[1,3,8,8]"),
            (plain, "[1]densematch", "fine_flow float32[1,2,H,W]"),
            (rows_of_boxes, "spheredetect", "[1,300,6]"),
            (graphs.yolo([], ("cat", "dog")), "spheredetect", "Set classes to some of: cat, dog"),
            (graphs.yolo([]), "spheredetect:classes=2", "has no class '2'"),
            (graphs.yolo([(9, 9, 4, 4, 1, 7)], side=32), "spheredetect", "a score above 1"),
            (plain, "matte", "Set normalize"),
            (plain, "monodepth:normalize=unit", "Set depth_type"),
            (plain, "matte:normalize=imagenet:activation=none", "values outside 0 to 1"),
            (graphs.channel_model(U2NET, activation="Log"), "matte", "NaN or infinity"),
            (depth, "monodepth:normalize=unit:output=confidence", "only MoGe-2"),
            (depth, "monodepth:normalize=unit:cloud=c.ply", "focal or fov"),
            (depth, "monodepth:normalize=unit:tokens=1200", "no input num_tokens"),
            (depth, "monodepth:normalize=unit:provider=abacus", "no execution provider 'abacus'"),
            (graphs.moge(), "monodepth:output=color:scale=2", "scale applies only"),
            (graphs.moge((8, 8)), "monodepth:size=16x16", "takes only 8x8"),
        ):
            with self.subTest(message):
                name, _, rest = options.partition(":")
                self.assert_refused(
                    f"[0]{name}={self.model(graph)}:LOG:{rest}".rstrip(":"), message
                )

    def test_pictures_past_the_limits(self):
        model = self.model(graphs.channel_model(BIREFNET))
        for graph, message in (
            (f"scale=16386:2,setsar=1,matte={model}", "is 16386x2, and the limit is 16384"),
            (f"matte={model}:size=4100x32", "from 1 to 4096"),
            (f"setparams=color_trc=smpte2084,matte={model}", "Tone-map it first"),
            (f"setparams=colorspace=ycgco,matte={model}", "H.273 code 8"),
        ):
            self.assert_refused(f"[0]{graph}:LOG", message)


class Command(ModelTest):
    def setUp(self):
        self.cache = self.folder / self.id()
        runtime = needs_runtime()
        self.env = {**os.environ, "FOVEA_CACHE": str(self.cache), "FOVEA_ONNXRUNTIME": runtime}
        self.env["no_proxy"] = "127.0.0.1"

    def fovea(self, *arguments, **options):
        done = self.call(FOVEA, *arguments, env=self.env, **options)
        return done.stdout + done.stderr

    def serve(self, content, length):
        """The URL of a server on this machine, which redirects to the content."""

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                is_moved = self.path != "/moved"
                self.send_response(302 if is_moved else 200)
                self.send_header("Location", "/moved")
                self.send_header("Content-Length", str(0 if is_moved else length))
                self.end_headers()
                self.wfile.write(b"" if is_moved else content)

            def log_message(self, *arguments):
                pass

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"--from=http://127.0.0.1:{server.server_port}/model.onnx"

    def test_a_model_is_fetched_only_on_request_and_only_whole(self):
        content = (self.folder / self.model(graphs.mask_rcnn([(0, 0, 8, 8)], [0.5]))).read_bytes()
        fetch, installed = ("models", "fetch", "alicevision-spheres"), self.cache / "models"
        self.assert_refused(
            "[0]spheredetect", "Run 'fovea models fetch alicevision-spheres'", env=self.env
        )
        self.assertIn(
            "cannot download", self.fovea(*fetch, self.serve(content, 9999), succeeds=False)
        )
        said = self.fovea("models", "fetch", "u2netp", "--from=model.onnx", succeeds=False)
        self.assertIn("is not the published u2netp", said)
        self.assertIn("not an ONNX file", self.fovea(*fetch, "--from=ref.mkv", succeeds=False))
        self.assertEqual(list(installed.iterdir()), [])
        said = self.fovea(*fetch, self.serve(content, len(content)))
        self.assertRegex(said, f"(?s)Licence: .*{hashlib.sha256(content).hexdigest()}")
        self.assertIn(f"in {installed}/alicevision-spheres.onnx", self.fovea("models"))
        self.assertIn("radius mean:4.0", self.run_graph("[0]spheredetect", env=self.env).stderr)

    def test_the_manuals_commands(self):
        (self.cache / "models").mkdir(parents=True)
        for name, graph in (
            ("moge-2-vits", graphs.moge()),
            ("depth-anything-v2-small", graphs.channel_model(("image", "depth"), (28, 28), rank=3)),
            ("birefnet-lite", graphs.channel_model(BIREFNET, (8, 8))),
            ("u2netp", graphs.channel_model(U2NET)),
            ("alicevision-spheres", graphs.mask_rcnn([(0, 0, 8, 8)], [0.5])),
        ):
            graph.save(self.cache / f"models/{name}.onnx")
        self.model(graphs.yolo([]), "yolov8n.onnx")
        self.model(graphs.roma(0), "tiny_roma.onnx")
        view = replace(row_of_views(1, 176, 100)[0], name="a.jpg")
        write_sfm(self.folder / "cameraInit.sfm", sfm_of([view]))
        (self.folder / "images").mkdir()
        for name in ("photo.jpg", "a.jpg", "b.jpg", "images/a.jpg", "video.mp4", "background.mp4"):
            self.ffmpeg("-i", "ref.mkv", "-frames:v", "1", name)
        with mock.patch.dict(os.environ, self.env):
            for name in ("monodepth", "matte", "spheredetect", "densematch"):
                self.assertIn("Processed 1 frames", self.follow_page(f"doc/reference/{name}.md"))

    def test_the_runtime_leaves_no_telemetry(self):
        home = self.folder / "home"
        home.mkdir()
        env = {"HOME": str(home), "FOVEA_ONNXRUNTIME": self.env["FOVEA_ONNXRUNTIME"]}
        self.run_graph(f"[0]spheredetect={self.model(graphs.yolo([]))}:provider=cpu", env=env)
        self.assertEqual(list(home.iterdir()), [])

    def test_bench(self):
        for graph, name in ((graphs.roma(0), "densematch"), (graphs.moge(), "monodepth")):
            arguments = ("--model", self.model(graph), "--sizes=64x36", "--frames=2", "--json=-")
            cell = json.loads(self.call(FOVEA, "bench", *arguments, env=self.env).stdout)["cells"][
                0
            ]
            self.assertEqual((cell["cpu"], cell["metric"]), ("cpu", name))
            self.assertTrue(0 < cell["score"] < 100)
