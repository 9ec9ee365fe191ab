# SPDX-License-Identifier: LGPL-2.1-or-later
"""The lidarcalib filter, on the rendered rig."""

import json
import math
import re
import shutil
import struct
import subprocess

import onnx_graphs as graphs
from harness import BUILD, FOVEA, STAND_IN, ProgramTest, needs_runtime, rows, series, with_stand_in

WIDTH, HEIGHT, FRAMES = 480, 160, 10
FILTER = "lidarcalib=calib=calib.txt:scans=%d.bin"


def words(pose):
    return "pose=" + "|".join(str(n) for row in pose for n in row)


def turned(pose, degrees):
    """About the camera's y."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    x, y, z = pose
    return [
        [cos * a + sin * b for a, b in zip(x, z, strict=True)],
        y,
        [cos * b - sin * a for a, b in zip(x, z, strict=True)],
    ]


def inverse(pose):
    return [[*(r[i] for r in pose), -sum(r[i] * r[3] for r in pose)] for i in range(3)]


class LidarCalib(ProgramTest):
    @classmethod
    def make_clips(cls):
        command = [BUILD / "build/tests/render", "rig", *map(str, (WIDTH, HEIGHT, FRAMES))]
        with (cls.folder / "depth.raw").open("wb") as file:
            subprocess.run(command, cwd=cls.folder, stdout=file, check=True)
        numbers = [float(n) for n in (cls.folder / "calib.txt").read_text().split()[-12:]]
        cls.pose = [numbers[i : i + 4] for i in (0, 4, 8)]

    def run_graph(self, graph, raw=("grayf32le", "depth.raw"), before=(), after=(), **options):
        source = (
            "-f",
            "rawvideo",
            "-s",
            f"{WIDTH}x{HEIGHT}",
            "-pixel_format",
            raw[0],
            "-i",
            raw[1],
        )
        return self.ffmpeg(
            *before, *source, "-vf", graph, *(after or ("-f", "null", "-")), **options
        )

    def log(self, options="", prefix="", **more):
        (self.folder / "log.json").unlink(missing_ok=True)
        done = self.run_graph(f"{prefix}{FILTER}:log_path=log.json:{options}".rstrip(":"), **more)
        return {**json.loads((self.folder / "log.json").read_text()), "stderr": done.stderr}

    def assert_pose(self, got, expected, tolerance):
        for a, b in zip(got, expected, strict=True):
            self.assertLess(math.dist(a[:3], b[:3]), tolerance)
            self.assertLess(abs(a[3] - b[3]), 15 * tolerance)

    def test_scores_are_metadata_and_the_depths_pass(self):
        graph = f"{FILTER}:profile=1,metadata=print"
        said = self.run_graph(graph, after=("-f", "rawvideo", "same.raw")).stderr
        self.assertTrue(
            (self.folder / "same.raw").read_bytes() == (self.folder / "depth.raw").read_bytes()
        )
        for key in ("mi", "nmi", "projected", "pairs"):
            self.assertEqual(said.count(f"lavfi.lidarcalib.{key}="), FRAMES)
        for stage in ("initialisation", "projection", "visibility", "histogram"):
            self.assertRegex(said, rf"\] {stage} +\d+ ")
        right, wrong = self.log(), self.log(words(turned(self.pose, 2)))
        self.assert_notes(right, "warnings")
        for a, b in zip(series(right, "mi"), series(wrong, "mi"), strict=True):
            self.assertGreater(a, b)

    def test_inverse_depth_from_monodepth(self):
        """The model passes on a gray picture of inverse depth, whose gain and offset flicker."""
        needs_runtime()
        depths = [d for (d,) in struct.iter_unpack("<f", (self.folder / "depth.raw").read_bytes())]
        gains = [60000 * (1 + i % 3) / 3 for i in range(FRAMES)]
        numbers = (i // (WIDTH * HEIGHT) for i in range(len(depths)))
        gray = [
            round(gains[n] / d + 500 * (n + 1)) if d > 0 else 0
            for n, d in zip(numbers, depths, strict=True)
        ]
        (self.folder / "gray.raw").write_bytes(struct.pack(f"<{len(gray)}H", *gray))
        options = f"mode=solve:{words(turned(self.pose, 5))}"

        def solve(size=(HEIGHT, WIDTH), before="", output="depth", **more):
            graphs.channel_model(("x", "disparity"), size).save(self.folder / "m.onnx")
            prefix = f"{before}monodepth=m.onnx:normalize=unit:output={output},"
            return self.log(options, prefix, raw=("gray16le", "gray.raw"), **more)

        for output in ("depth", "disparity"):
            fit = solve(output=output)
            self.assertEqual((fit["status"], fit["objective"]), ("improved", "relative"))
            self.assert_pose(fit["camera_from_lidar"], self.pose, 0.004)
        self.assertEqual(solve((10, 30), succeeds=False)["status"], "inconsistent")
        self.assertIn(
            "five distinct scenes", solve(before="trim=end_frame=3,", succeeds=False)["stderr"]
        )

    def test_words_and_other_files_give_the_same_scores(self):
        depths = [d for (d,) in struct.iter_unpack("<f", (self.folder / "depth.raw").read_bytes())]
        whole = [round(d * 1000) if d < 65 else 0 for d in depths]
        (self.folder / "words.raw").write_bytes(struct.pack(f">{len(whole)}H", *whole))
        for i in range(FRAMES):
            body = (self.folder / f"{i}.bin").read_bytes()
            head = "FIELDS x y z i\nSIZE 4 4 4 4\nTYPE F F F F\n"
            head += f"POINTS {len(body) // 16}\nDATA binary\n"
            (self.folder / f"100% {i + 7:03}.pcd").write_bytes(head.encode() + body)
        options = "depth_scale=1000:scans=100%% %03d.pcd:start_number=7"
        got = self.log(options, raw=("gray16be", "words.raw"))
        for a, b in zip(series(got, "mi"), series(self.log(), "mi"), strict=True):
            self.assertAlmostEqual(a, b, delta=0.03)

    def test_scans_come_from_a_folder_or_a_glob(self):
        folder = self.folder / "drive (1) {a}"
        (folder / "sub.bin").mkdir(parents=True)
        for name in ("times.txt", "._scan8.bin"):
            (folder / name).write_text("not a scan")
        for i in range(FRAMES):
            shutil.copy(self.folder / f"{i}.bin", folder / f"scan{i + 8}.bin")
        expected = series(self.log(), "mi")
        for scans in (folder.name, "drive*/scan*.bin", "?.bin"):
            log = self.log(f"scans={scans}")
            self.assertEqual(series(log, "mi"), expected)
            self.assertEqual("numeric order" in log["stderr"], scans != "?.bin")
        later = self.log(f"scans={folder.name}:start_number=3", prefix="trim=start_frame=3,")
        self.assertEqual(series(later, "mi"), expected[3:])
        self.assert_refused(f"{FILTER}:scans=?.bin:start_number=1", "Frame 9 has no scan")
        self.assert_refused(f"{FILTER}:scans=*.pts", "No scan matches")
        self.assert_refused(f"{FILTER}:scans={folder.name}/sub.bin", "has no readable")
        (folder / "scan8.pcd").touch()
        self.assert_refused(f"{FILTER}:scans={folder.name}", "files of several kinds")

    def test_scans_named_by_time_are_in_order_of_time(self):
        expected = series(self.log(), "mi")
        for folder, name_of in (
            ("floats", lambda i: round(1700000009.8 + i / 20, 2)),
            ("fixed", lambda i: f"{9.8 + i / 20:.3f}"),
            ("nanoseconds", lambda i: f"1700000000.{(i + 1) * 49999999}"),
            ("counted", lambda i: f"1.{i + 5}"),
        ):
            (self.folder / folder).mkdir()
            for i in range(FRAMES):
                shutil.copy(self.folder / f"{i}.bin", self.folder / f"{folder}/{name_of(i)}.bin")
            self.assertEqual(series(self.log(f"scans={folder}"), "mi"), expected, folder)

    def test_a_pose_in_millimetres_is_named_as_the_cause(self):
        rows = [[*row[:3], 300] for row in self.pose[:3]]
        rows[2][3] = -300
        pose = "|".join(str(n) for row in rows for n in row)
        self.assert_refused(f"{FILTER}:pose={pose}", "must be in metres, and is 520")

    def test_a_rigs_camera_takes_the_pose_from_another_file(self):
        p = [float(n) for n in (self.folder / "calib.txt").read_text().split()[1:13]]
        matrix = [n for i, n in enumerate(p) if i % 4 < 3]
        rig = f"K1: [90, 0, 240, 0, 90, 80, 0, 0, 1]\nD1: []\nK2: {matrix}\nD2: []\n"
        (self.folder / "rig.yml").write_text(rig)
        (self.folder / "mount.json").write_text(json.dumps({"camera_from_lidar": self.pose}))
        calib = "calib=rig.yml|mount.json"
        got = self.log(f"{calib}:rig_camera=1")
        for a, b in zip(series(got, "mi"), series(self.log(), "mi"), strict=True):
            self.assertAlmostEqual(a, b, delta=1e-3)
        self.assert_refused(f"{FILTER}:{calib}:camera=1", "camera does not apply")
        self.assert_refused(f"{FILTER}:{calib}:rig_camera=2", "no camera 2")
        self.assert_refused(f"{FILTER}:{calib}:log_path=mount.json", "would be lost")
        self.assert_refused(f"crop=240:80,{FILTER}", "not for pictures of 240x80")

    def test_the_overlay_is_drawn_on_each_frames_photograph(self):
        size = WIDTH * HEIGHT * 3
        (self.folder / "photos.raw").write_bytes(b"".join(bytes([i]) * size for i in range(1, 13)))

        def graph(on_photos="null"):
            photos = ("-f", "rawvideo", "-s", f"{WIDTH}x{HEIGHT}", "-pixel_format", "rgb24")
            depths = (*photos[:-1], "grayf32le", "-i", "depth.raw")
            text = f"[1]{on_photos}[p];[0][p]{FILTER}:photo=1"
            return (*depths, *photos, "-i", "photos.raw", "-lavfi", text, "-f", "rawvideo", "o.raw")

        self.ffmpeg(*graph())
        drawn = (self.folder / "o.raw").read_bytes()
        self.run_graph(f"{FILTER}:overlay=1", after=("-f", "rawvideo", "on_depths.raw"))
        on_depths = (self.folder / "on_depths.raw").read_bytes()
        self.assertEqual(len(drawn), FRAMES * size)
        for i in (0, FRAMES - 1):
            pixels = range(i * size, (i + 1) * size, 3)
            points = [at for at in pixels if drawn[at : at + 3] != bytes([i + 1]) * 3]
            self.assertTrue(1000 < len(points) < len(pixels) * 0.7, len(points))
            self.assertTrue(all(drawn[at : at + 3] == on_depths[at : at + 3] for at in points))
        for change, message in (("trim=end_frame=4", "the 4 photographs"), ("crop=64:64", "64x64")):
            self.assertIn(message, self.ffmpeg(*graph(change), succeeds=False).stderr)

    def test_a_fit_is_a_calibration(self):
        result = self.log(f"mode=solve:{words(turned(self.pose, 8))}")
        self.assertEqual(result["status"], "improved")
        self.assert_pose(result["camera_from_lidar"], self.pose, 0.003)
        self.assert_pose(result["lidar_from_camera"], inverse(result["camera_from_lidar"]), 1e-9)
        self.assertEqual([result[k]["after"]["frames"] for k in ("fitted", "held_out")], [8, 2])
        self.assertGreater(result["held_out"]["gain"], 0.3)
        self.assertGreater(result["uncertainty"]["tz_m"], 0)
        shutil.copy(self.folder / "log.json", self.folder / "pose.json")
        again = self.log("mode=solve:calib=pose.json:holdout=none:max_frames=4")
        self.assertEqual(again["status"], "unchanged")
        self.assertEqual(again["camera_from_lidar"], result["camera_from_lidar"])
        self.assert_refused(f"crop=400:160,{FILTER}:calib=pose.json", "is for 480x160 pixels")
        kept = sum(series(self.log("calib=pose.json"), "pairs")[::4])
        self.assertEqual(again["fitted"]["before"]["pairs"], kept)

    def test_a_failed_fit_fails_the_run_however_it_ends(self):
        early = ("-frames:v", "5", "-f", "null", "-")
        for more in ({"prefix": "trim=end_frame=5,"}, {"after": early}):
            result = self.log("mode=solve:start_number=1", succeeds=False, **more)
            self.assertIn(f"The fit FAILED, with the status {result['status']}", result["stderr"])
        self.assert_refused(f"{FILTER}:calib=log.json", "a fit that failed")

    def test_a_pose_outlasts_a_failed_fit_and_a_log(self):
        self.log("mode=solve")
        pose = (self.folder / "log.json").read_text()
        for options in ("mode=solve:start_number=1", "mode=monitor"):
            self.run_graph(f"trim=end_frame=5,{FILTER}:log_path=log.json:{options}", succeeds=False)
            self.assertEqual((self.folder / "log.json").read_text(), pose)

    def test_the_monitor_notices_when_the_rig_moves(self):
        for i in range(FRAMES):
            points = struct.iter_unpack("<4f", (self.folder / f"{i}.bin").read_bytes())
            lean = math.radians(1) if i >= 6 else 0
            moved = (struct.pack("<4f", x - lean * z, y, z + lean * x, w) for x, y, z, w in points)
            (self.folder / f"moved{i}.bin").write_bytes(b"".join(moved))
        options = "mode=monitor:window=2:gate=drift_deg.max<0.5"
        self.assert_notes(self.log(options), "warnings")
        log = self.log(f"{options}:scans=moved%d.bin", succeeds=False)
        self.assertEqual(series(log, "alarm")[:6] + series(log, "alarm")[7:], [0] * 6 + [1] * 3)
        self.assertAlmostEqual(series(log, "drift_deg")[-1], 1, delta=0.15)
        self.assert_notes(log, "warnings", "has drifted: at frame [67]")

    def test_a_monitor_that_measures_little_passes_no_gate(self):
        graph = f"{FILTER}:mode=monitor:gate=drift_deg.max<0.5"
        self.assert_refused(
            f"{graph}:min_depth=0.1:max_depth=1", "10 of 10 frames could not be measured"
        )
        depths = (self.folder / "depth.raw").read_bytes()
        (self.folder / "dead.raw").write_bytes(depths[: len(depths) // 5].ljust(len(depths), b"\0"))
        self.assert_refused(graph, "8 of 10 frames", raw=("grayf32le", "dead.raw"))
        result = self.log("mode=solve", raw=("grayf32le", "dead.raw"))
        self.assertEqual((result["status"], result["scenes"]), ("unchanged", 2))
        self.assertIn("only 2 scenes", result["stderr"])

    def test_maps_that_may_not_suit_the_calibration_are_warned_of(self):
        self.assert_notes(self.log(prefix="crop=470:160:10:0,"), "warnings", "scaled or cropped")

    def test_sei_outlasts_an_encode(self):
        self.needs_x264()
        self.run_graph(
            f"{FILTER}:overlay=1:side_data=sei",
            after=("-c:v", "libx264", "-udu_sei", "1", "sei.mp4"),
        )
        said = self.ffmpeg(
            "-i", "sei.mp4", "-vf", "foveameta,metadata=print", "-f", "null", "-"
        ).stderr
        self.assertEqual(
            [float(n) for n in re.findall(r"lidarcalib.mi=(.*)", said)], series(self.log(), "mi")
        )

    def test_the_overlays_points_are_white_where_the_depths_belie_them(self):
        def white_pixels(pose):
            after = ("-frames:v", "1", "-f", "rawvideo", "overlay.raw")
            self.run_graph(f"{FILTER}:overlay=1:{words(pose)}", after=after)
            pixels = list(struct.iter_unpack("3B", (self.folder / "overlay.raw").read_bytes()))
            return pixels.count((255, 255, 255))

        self.assertLess(3 * white_pixels(self.pose), white_pixels(turned(self.pose, 4)))

    def test_on_a_gpu(self):
        if not STAND_IN.exists():
            self.skipTest("this build has no stand-in CUDA driver")
        log = self.log("backend=cuda", env=with_stand_in())
        self.assertEqual(log["fovea"]["backend"], "cuda")
        self.assertEqual(rows(log), rows(self.log()))

    def test_the_benchmark_names_what_a_drive_lacks(self):
        self.assertIn(
            "calib.txt",
            self.call(FOVEA, "bench", "--metrics=lidar", "--drive=none", succeeds=False).stderr,
        )

    def test_bad_input_is_one_error(self):
        (self.folder / "cut0.bin").write_bytes((self.folder / "0.bin").read_bytes()[:1001])
        (self.folder / "short0.pcd").write_text(
            "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS 900\nDATA ascii\n1 2 3\n"
        )
        mirrored = [[-n for n in self.pose[0]], *self.pose[1:]]
        for prefix, options, message in (
            ("", "scans=none%d.bin:LOG", "Cannot read the scan 'none0.bin'"),
            ("", "mode=solve:start_number=1:log_path=never.json", "Cannot read the scan '10.bin'"),
            ("", "scans=cut%d.bin:LOG", "'cut0.bin': it is cut off"),
            ("", "scans=short%d.pcd:LOG", "declares 900 points"),
            ("", "scans=0.bin", "Give a pattern"),
            ("", "pose=1|0|0|0|0|1|0|0|0|0|2|0:LOG", "The pose is not a rotation"),
            ("", f"{words(mirrored)}:LOG", "a reflection"),
            ("", "pose=1|2|3", "twelve numbers"),
            ("", f"{words(turned(self.pose, 180))}:LOG", "No point of the scan is in the picture"),
            ("", "calib=none.txt:LOG", "none.txt"),
            ("", "camera=1:LOG", "P1"),
            ("", "log_path=./calib.txt", "would be lost"),
            ("", "mode=solve:log_path=none/pose.json", "Cannot write the pose"),
            ("", "holdout=1", "holdout takes"),
            ("", "mode=solve:gate=mi.min>1", "takes no gate"),
            ("", "gate=drift_deg.max<1", "drift_deg"),
            ("", "min_depth=90:LOG", "min_depth must be below"),
            ("scale,format=gray,", "LOG", "is not a depth map"),
            (
                "scale,format=gray,stereodepth=layout=tb:disparities=16,",
                "LOG",
                "needs output=depth",
            ),
        ):
            with self.subTest(message):
                self.assert_refused(f"{prefix}{FILTER}:{options}", message)

    def test_an_inverse_pose_is_told_of(self):
        said = self.run_graph(f"{FILTER}:{words(inverse(self.pose))}").stderr
        suggested = [float(n) for n in re.search(r"inverse.*pose='(.*)'", said)[1].split("|")]
        self.assert_pose([suggested[i : i + 4] for i in (0, 4, 8)], self.pose, 1e-5)
