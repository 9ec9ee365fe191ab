# SPDX-License-Identifier: LGPL-2.1-or-later
"""fovea.Scorer."""

import gc
import linecache
import signal
import sys
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
from python_harness import PythonTest, fovea, score

METRICS = "vmaf+psnr+xpsnr+ssimulacra2+speed_temporal"


def each_plane(change, frames):
    return [tuple(change(plane) for plane in frame) for frame in frames]


def padded(plane):
    return np.pad(plane, 3)[3:-3, 3:-3]


def bottom_up(plane):
    return plane[::-1].copy()[::-1]


def unaligned(plane):
    return np.frombuffer(b"\0" + plane.tobytes(), plane.dtype, offset=1).reshape(plane.shape)


class Scorer(PythonTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.ref, cls.dis = cls.planes("ref.mkv")[:12], cls.planes("dis.mkv")[:12]

    def clips(self, name, filters):
        return [
            self.derive(f"{clip}.mkv", f"{clip}-{name}.mkv", f"trim=end_frame=4,{filters}")
            for clip in ("ref", "dis")
        ]

    def test_it_agrees_with_the_command(self):
        log = self.compare("ref.mkv", "dis.mkv", f"--metrics={METRICS}")
        frames = self.planes("ref.mkv"), self.planes("dis.mkv")
        for threads in (1, 3):
            rate = Fraction(24000, 1001)
            result = score(*frames, metrics=METRICS.split("+"), threads=threads, frame_rate=rate)
            self.assert_matches_log(result, log)
        self.assertEqual(result.times[24], 1.001)

    def test_options(self):
        result = score(
            self.planes("ref.mkv"),
            self.planes("dis.mkv"),
            model=["vmaf_v1.0.16_3d0h", "vmaf_v0.6.1"],
            metric_options={"vif.vif_enhn_gain_limit": 1.5},
            subsample=5,
            gate=["vmaf.mean>1", "vmaf.min>99.9"],
        )
        options = (
            "--model=vmaf_v1.0.16_3d0h|vmaf_v0.6.1 --metric-options=vif.vif_enhn_gain_limit=1.5"
        )
        log = self.compare("ref.mkv", "dis.mkv", "--subsample=5", *options.split())
        self.assert_matches_log(result, log)
        self.assertEqual([c.passed for c in result.conditions], [True, False])
        self.assertFalse(result.passed)
        self.assertIn("too_small_for_speed_chroma", [d.code for d in result.diagnostics])

    def test_hdr(self):
        tags = "color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc"
        names = self.clips("pq", f"format=yuv420p10le,setparams={tags}")
        frames = [self.planes(name, "yuv420p10le", np.uint16) for name in names]
        result = score(*frames, bit_depth=10, transfer="smpte2084")
        self.assert_matches_log(result, self.compare(*names))
        with self.assertWarnsRegex(fovea.QualityWarning, "fitted to SDR"):
            result = score(
                *frames, bit_depth=10, transfer=16, model="vmaf_v0.6.1", gate="vmaf.min>0"
            )
        self.assertFalse(result.passed)

    def test_rgb_in_any_order_and_against_yuv(self):
        names = self.clips("rgb", "format=bgr0")
        ref, dis = (self.samples(name, "rgb24").reshape(-1, 180, 320, 3) for name in names)
        log = self.compare(*names, "--metrics=ssimulacra2")
        for view in (
            dis,
            dis[..., ::-1].copy()[..., ::-1],
            dis.transpose(0, 3, 1, 2).copy().transpose(0, 2, 3, 1),
            np.pad(dis, [(0, 0)] * 3 + [(0, 1)])[..., :3],
            dis[:, :, ::-1].copy()[:, :, ::-1],
        ):
            self.assert_matches_log(score(ref, view, metrics="ssimulacra2"), log)
        yuv = self.clips("yuv", "null")[1]
        log = self.compare(names[0], yuv, "--metrics=ssimulacra2", "--align=0")
        self.assert_matches_log(score(ref, self.dis[:4], metrics="ssimulacra2"), log)

    def test_any_strides_give_the_same_scores(self):
        def raised(plane):
            return plane.astype(np.uint16) << 2

        ref, dis = each_plane(raised, self.ref[:3]), each_plane(raised, self.dis[:3])
        options = {"metrics": "vmaf+psnr", "bit_depth": 10}
        expected = score(ref, dis, **options).pooled
        for change in (
            padded,
            bottom_up,
            unaligned,
            np.asfortranarray,
            lambda plane: plane.repeat(2, axis=1)[:, ::2],
            lambda plane: plane[:, ::-1].copy()[:, ::-1],
            lambda plane: plane.astype(">u2"),
            memoryview,
        ):
            changed = each_plane(change, ref), each_plane(change, dis)
            self.assertEqual(score(*changed, **options).pooled, expected)
        nv12 = [(y, np.dstack((u, v))) for y, u, v in dis]
        nv21 = [(y, np.dstack((v, u))[..., ::-1]) for y, u, v in dis]
        for frames in (nv12, nv21, self.dis[:3]):
            self.assertEqual(score(ref, frames, **options).pooled, expected)
        luma = score([y for y, _, _ in ref], [y for y, _, _ in dis], **options).pooled
        self.assertEqual((luma["vmaf"], "psnr_cb" in luma), (expected["vmaf"], False))
        rows = np.broadcast_to(self.ref[0][0][0], (180, 320))
        self.assertEqual(score([rows], [rows.copy()], metrics="psnr").frames["psnr_y"], [60])

    def test_odd_sizes(self):
        frame = (np.zeros((35, 37), np.uint8), *np.zeros((2, 18, 10), np.uint8))
        self.assertEqual(score([frame], [frame], metrics="psnr").frames["psnr_cr"], [60])

    def test_planes_are_not_copied(self):
        plane = np.tile(self.ref[0][0], (6, 6))
        for view, options, copies in (
            (plane, {}, 0),
            (padded(plane), {}, 0),
            (bottom_up(plane), {}, 0),
            (np.dstack([plane] * 3)[..., ::-1], {"metrics": "ssimulacra2"}, 0),
            (plane, {"copy": True}, 2),
        ):
            with fovea.Scorer(**options) as scorer:
                tracemalloc.start()
                scorer.push(view, view)
                peak = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
            self.assertEqual(peak // plane.nbytes, copies)

    def test_dropped_arrays_live_until_they_are_scored_and_no_longer(self):
        scorer, alive, most = fovea.Scorer(threads=2), weakref.WeakValueDictionary(), 0
        for number, (ref, dis) in enumerate(zip(self.ref, self.dis, strict=True)):
            alive[number] = own = ref[0].copy()
            scorer.push(own, dis[0].copy())
            del own
            self.assertIn(number, alive)
            most = max(most, len(alive))
        self.assertLessEqual(most, 5)
        self.assertEqual(scorer.finish().pooled, score(self.ref, self.dis).pooled)
        self.assertEqual(len(alive), 0)

    def test_a_dropped_scorer_frees_its_arrays(self):
        scorer, plane = fovea.Scorer(threads=2), self.ref[0][0].copy()
        scorer.push(plane, plane)
        alive = weakref.ref(plane)
        gc.disable()
        self.addCleanup(gc.enable)
        del scorer, plane
        self.assertIsNone(alive())

    def test_a_reused_array_is_an_error_unless_it_is_copied(self):
        def through_one_array(frames):
            array = np.empty_like(frames[0])
            for frame in frames:
                array[:] = frame
                yield array

        first = self.ref[0][0]
        one_sample = first.copy()
        one_sample[77, 123] ^= 1
        for frames in (
            [y for y, _, _ in self.ref],
            [first, one_sample],
            [first, np.roll(first, 8, axis=0)],
            [first, np.roll(first, 8, axis=1)],
        ):
            still = [first] * len(frames)
            for threads in (1, 2):
                with self.assertRaisesRegex(fovea.Error, "frame 0 were changed.*copy=True"):
                    score(through_one_array(frames), still, threads=threads)
            copied = score(through_one_array(frames), still, copy=True)
            self.assertEqual(copied.pooled, score(frames, still).pooled)

    def test_a_wrong_picture_is_refused_and_the_scorer_goes_on(self):
        y, u, v = self.dis[0]
        scorer = fovea.Scorer(metrics="vmaf+psnr")
        for number, pair in enumerate(zip(self.ref, self.dis, strict=True)):
            scorer.push(*pair)
            for picture, message in (
                (y / 255, "is float64. It must be uint8 or uint16"),
                (y.astype(np.int8), "is int8"),
                ((y, u, v.astype(np.uint16)), "is uint16 and uint8"),
                (y.astype(np.uint16), "bit_depth must be given"),
                (y.ravel(), r"has the shape \(57600,\)"),
                (y[:0], r"has the shape \(0, 320\)"),
                (np.stack((y, y, y)), r"has the shape \(3, 180, 320\)"),
                (None, "is NoneType"),
                ((), r"has the shape \(\)"),
                ((y, u), "has the shape"),
                ((y, u, v[1:]), "has the shape"),
                ((y, u[1:], v[1:]), r"chroma has the shape \(89, 160\)"),
                ((y, y, y), f"Frame {number + 1}: .* not subsampled as the video's is"),
                (y, "chroma is missing"),
                (y[2:], "is 320x178, not 320x180"),
                (np.dstack((y, y, y)), "is RGB, and these metrics need YUV"),
            ):
                with self.assertRaisesRegex(fovea.Error, message):
                    scorer.push(pair[0], picture)
        expected = score(self.ref, self.dis, metrics="vmaf+psnr")
        self.assertEqual(scorer.finish().pooled, expected.pooled)

    def test_a_wrong_depth_and_stacked_planes_are_refused(self):
        y, u, v = self.ref[0]
        stacked = np.concatenate([plane.ravel() for plane in (y, u, v)]).reshape(-1, y.shape[1])
        with self.assertRaisesRegex(fovea.Error, "chroma in its lower third"):
            score([stacked], [stacked])
        self.assertEqual(len(score([(stacked,)], [(stacked,)]).frames["vmaf"]), 1)
        for depth in (10, 16):
            words = each_plane(lambda plane: plane.astype(np.uint16), self.ref[:1])
            with self.assertRaisesRegex(fovea.Error, f"too small for {depth} bits"):
                score(words, words, bit_depth=depth)

    def test_rgb_planes_are_not_taken_for_yuv(self):
        y, u, v = self.ref[0]
        photograph = (y, y // 4 * 3, y // 2)
        with self.assertRaisesRegex(fovea.Error, "seem to be R, G and B"):
            score([photograph], [photograph])
        full_chroma = (y, *(plane.repeat(2, 0).repeat(2, 1) for plane in (u, v)))
        lit = (y > np.median(y)).astype(np.uint8)
        magenta_on_black = (16 + lit * 90, 128 + lit * 74, 128 + lit * 94)
        for picture in (full_chroma, magenta_on_black, (y, np.dstack(photograph[1:]))):
            self.assertEqual(len(score([picture], [picture]).frames["vmaf"]), 1)

    def test_a_guessed_matrix_gives_a_warning(self):
        with self.assertWarnsRegex(fovea.QualityWarning, "guess the YUV matrix"):
            score(self.ref[:1], self.dis[:1], metrics="ssimulacra2")

    def test_bad_options(self):
        plane = self.ref[0][0]
        deep = plane.astype(np.uint16) << 8
        for options, picture, message in (
            ({"metrics": "typo"}, plane, "Unknown metric"),
            ({"model": "typo"}, plane, "typo"),
            ({"gate": "vmaf.min>0\0|x"}, plane, "null character"),
            ({"subsample": 1000}, plane, "Nothing was scored"),
            ({"threads": 2**32}, plane, "threads is out of range"),
            ({"frame_rate": float("nan")}, plane, "frame_rate must be positive"),
            ({"transfer": "pq"}, plane, "transfer is 'pq', which is not one of: .*smpte2084"),
            ({"backend": "metal"}, plane, "not one of: cpu, cuda"),
            ({"bit_depth": 10}, deep, "exceeds 10 bits"),
            ({"bit_depth": 16, "full_range": True}, deep, "the same bit depth"),
        ):
            with self.assertRaisesRegex(fovea.Error, message):
                score([picture], [plane], **options)

    def test_calls_out_of_order(self):
        with self.assertRaisesRegex(fovea.Error, "No frame was pushed"):
            fovea.Scorer().finish()
        for end in (fovea.Scorer.finish, fovea.Scorer.close):
            scorer = fovea.Scorer()
            scorer.push(self.ref[0], self.dis[0])
            end(scorer)
            with self.assertRaisesRegex(fovea.Error, "is closed"):
                scorer.push(self.ref[0], self.dis[0])
            with self.assertRaisesRegex(fovea.Error, "is closed"):
                scorer.finish()

    def test_the_checks_find_defects(self):
        gray = [(y, np.full_like(u, 128), np.full_like(v, 128)) for y, u, v in self.dis]
        self.assertFalse(score(self.ref, gray, gate="vmaf.min>0").passed)
        result = score(self.ref, gray, gate="vmaf.min>0", allow="color_lost")
        self.assertEqual(
            ([d.code for d in result.diagnostics], result.passed), (["color_lost"], True)
        )

    def test_threads_can_share_a_scorer(self):
        scorer = fovea.Scorer()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(scorer.push, [self.ref[0]] * 40, [self.dis[0]] * 40))
        expected = score(self.ref[:1], self.dis[:1]).frames["vmaf"].tolist()
        self.assertEqual(scorer.finish().frames["vmaf"].tolist(), expected * 40)

    def test_the_gil_is_released(self):
        """With no forced switches, this thread sees the other only where that gave the GIL up."""
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        plane, scorer = np.tile(self.ref[0][0], (3, 3)), fovea.Scorer(threads=1, metrics="ssim")
        for work, call in (
            (lambda: scorer.push(plane, plane), "fovea_quality_push("),
            (lambda: fovea.stereo(plane, plane, threads=1), "fovea_stereo_match("),
        ):
            self.assertTrue(any(is_seen_in(call, work) for _ in range(1000)), call)

    def test_ctrl_c_stops_the_threads(self):
        code = """if True:
            import fovea, numpy, os
            ref, dis = numpy.random.randint(0, 255, (2, 360, 640), "uint8")
            before = os.listdir("/proc/self/task")
            try:
                with fovea.Scorer(threads=2) as scorer:
                    scorer.push(ref, dis)
                    print(len(os.listdir("/proc/self/task")) > len(before), flush=True)
                    while True:
                        scorer.push(dis, ref)
                        scorer.push(ref, dis)
            except KeyboardInterrupt:
                while os.listdir("/proc/self/task") != before:
                    pass
                print("stopped")
        """
        python = self.start_python(code)
        self.assertEqual(python.stdout.readline(), "True\n")
        python.send_signal(signal.SIGINT)
        self.assertEqual(self.output_of(python), "stopped\n")

    def test_an_open_scorer_survives_a_fork_and_the_exit(self):
        code = """if True:
            import fovea, numpy, os
            scorer, plane = fovea.Scorer(threads=2), numpy.ones((720, 1280), "uint8")
            scorer.push(plane.copy(), plane.copy())
            if os.fork():
                print(os.wait()[1])
                scorer.push(plane.copy(), plane.copy())
            else:
                try:
                    scorer.finish()
                except fovea.Error as error:
                    print(error)
        """
        said = self.output_of(self.start_python(code, PYTHONWARNINGS="ignore"))
        self.assertEqual(said, "A scorer works only in the process that created it\n0\n")


def is_seen_in(call, work):
    thread, lines = threading.Thread(target=work), set()
    thread.start()
    while frame := sys._current_frames().get(thread.ident):
        lines.add(linecache.getline(frame.f_code.co_filename, frame.f_lineno))
        thread.join(0.0001)
    return any(call in line for line in lines)
