# SPDX-License-Identifier: LGPL-2.1-or-later
"""core.fovea.Score gives the command's scores in any order of requests, or one clear error."""

import logging
import os
import random
import re
import shutil
import sys
from collections import Counter

import numpy as np
import vapoursynth as vs
from harness import BUILD, FOOTAGE_FRAMES, SOURCE, CommandTest, rows

PLUGIN = BUILD / "build/lib/vapoursynth/fovea.so"
FORMATS = {
    "gray": vs.GRAY8,
    "yuv420p": vs.YUV420P8,
    "yuv420p10le": vs.YUV420P10,
    "gbrp": vs.RGB24,
}
PQ = {"_Transfer": 16, "_Primaries": 9, "_Matrix": 9}
core = vs.core


def setUpModule():
    logging.getLogger("vapoursynth").addHandler(logging.NullHandler())
    core.std.LoadPlugin(str(PLUGIN))


def tagged(clip, **tags):
    return clip.std.SetFrameProps(**tags)


def counted(clip, counts):
    """Counts how often each frame has to be made."""

    def count(n, f):
        counts[n] += 1
        return f

    return clip.std.ModifyFrame(clip, count)


def scores_of(frame):
    return {key: round(value, 6) for key, value in frame.props.items() if key[0] != "_"}


def properties_of(log):
    return [{re.sub(r"\W", "_", key): round(row[key], 6) for key in row} for row in rows(log)]


def request(clip, numbers, at_once):
    """The scores of these frames, which are requested in this order."""
    clip.std.SetVideoCache(mode=0)
    waiting, scores = [], []
    for number in numbers:
        waiting.append(clip.get_frame_async(number))
        if len(waiting) == at_once:
            scores.append(scores_of(waiting.pop(0).result(60)))
    return scores + [scores_of(future.result(60)) for future in waiting]


def all_scores(clip):
    return [scores_of(frame) for frame in clip.frames()]


class Plugin(CommandTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.ref, cls.dis = cls.clip("ref.mkv"), cls.clip("dis.mkv")

    @classmethod
    def tearDownClass(cls):
        del cls.ref, cls.dis

    def setUp(self):
        core.num_threads = 3
        self.messages = messages = []
        handler = core.add_log_handler(lambda kind, text: messages.append((kind, text)))
        self.addCleanup(core.remove_log_handler, handler)
        messages.clear()

    @classmethod
    def clip(cls, name, pixel_format="yuv420p", size=(320, 180)):
        cls.ffmpeg("-i", name, "-pix_fmt", pixel_format, "-f", "rawvideo", "clip.raw")
        blank = core.std.BlankClip(None, *size, FORMATS[pixel_format], 1000, 24000, 1001)
        planes = [np.asarray(plane) for plane in blank.get_frame(0)]
        ends = np.cumsum([plane.size for plane in planes])
        frames = np.fromfile(cls.folder / "clip.raw", planes[0].dtype).reshape(-1, ends[-1])
        order = (1, 2, 0) if pixel_format == "gbrp" else range(len(planes))

        def fill(n, f):
            frame = f.copy()
            for index, samples in zip(order, np.split(frames[n], ends[:-1]), strict=True):
                np.asarray(frame[index]).flat = samples
            return frame

        blank = blank[: len(frames)]
        return blank.std.ModifyFrame(blank, fill)

    def short_files(self, filters, frames=4, options=()):
        filters = f"trim=end_frame={frames},{filters}"
        return [
            self.derive(f"{name}.mkv", f"short-{name}.mkv", filters, *options)
            for name in ("ref", "dis")
        ]

    def expected(self, *arguments):
        return properties_of(self.compare(*arguments, "--align=0"))

    def assert_any_order(self, expected, *clips, **options):
        frames = list(range(len(expected)))
        half = len(frames) // 2
        jitter = random.Random(1)
        for threads, at_once, numbers in (
            (1, 1, frames),
            (3, 3, frames + frames),
            (8, 100, frames),
            (4, 4, sorted(frames, key=lambda n: n + 4 * jitter.random())),
            (2, 2, frames[half:] + frames[:half]),
            (2, 1, frames[::-1]),
            (4, 8, jitter.sample(frames, len(frames)) + frames[::3]),
        ):
            with self.subTest(threads=threads, numbers=numbers):
                core.num_threads = threads
                got = request(core.fovea.Score(*clips, **options), numbers, at_once)
                self.assertEqual(got, [expected[number] for number in numbers])

    def test_temporal_metrics_in_any_order(self):
        metrics = "vmaf+xpsnr+speed_temporal+float_motion+psnr"
        expected = self.expected("ref.mkv", "dis.mkv", f"--metrics={metrics}")
        self.assertEqual(len(expected), FOOTAGE_FRAMES)
        self.assert_any_order(expected, self.ref, self.dis, metrics=metrics.split("+"))

    def test_a_five_frame_window_in_any_order_with_repeated_frames(self):
        files = self.short_files("fps=60", 14)
        models = ["vmaf_v1.0.16_hfr_3d0h", "vmaf_v0.6.1neg"]
        clips = [self.clip(name).std.AssumeFPS(fpsnum=60) for name in files]
        expected = self.expected(*files, f"--model={'|'.join(models)}")
        self.assertIn("vmaf_v0_6_1neg", expected[0])
        self.assert_any_order(expected, *clips, model=models)
        self.assert_any_order(self.expected(*files, "--metrics=xpsnr"), *clips, metrics="xpsnr")

    def test_clips_shorter_than_the_window(self):
        for frames in (1, 2, 3):
            expected = self.expected(*self.short_files("null", frames), "--model=auto")
            self.assert_any_order(expected, self.ref[:frames], self.dis[:frames], model="auto")

    def test_hdr_by_the_frames_properties(self):
        tags = "setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc"
        ref, dis = self.short_files(f"format=yuv420p10le,{tags}", 6)
        small = self.derive(dis, "small.mkv", "scale=160:90")
        clips = self.clip(ref, "yuv420p10le"), self.clip(small, "yuv420p10le", (160, 90))
        expected = self.expected(ref, small)
        for numbers in (range(6), (5, 4, 1)):
            scored = core.fovea.Score(*(tagged(clip, **PQ) for clip in clips))
            self.assertEqual(request(scored, numbers, 2), [expected[n] for n in numbers])
        self.assertRegex(self.messages[0][1], "hdr_vmaf_v1.1.8_3d0h is used")

        self.messages.clear()
        all_scores(core.fovea.Score(*[tagged(clips[0], **PQ)] * 2, model="vmaf_v0.6.1"))
        ((kind, text),) = self.messages
        self.assertEqual(kind, vs.MESSAGE_TYPE_WARNING)
        self.assertIn("the model was fitted to SDR", text)

    def test_colour_tags_and_rgb(self):
        def scores(ref, dis):
            return all_scores(core.fovea.Score(ref[:4], dis[:4], "ssimulacra2"))

        tags = "setparams=colorspace=bt709:range=pc:color_primaries=bt2020"
        files = self.short_files(tags, options=("-color_range", "pc"))
        expected = self.expected(*files, "--metrics=ssimulacra2")
        ref = tagged(self.ref, _Matrix=1, _Range=vs.RANGE_FULL, _Primaries=9)
        self.assertEqual(scores(ref, self.dis), expected)
        self.assertNotEqual(scores(self.ref, self.dis), expected)

        rgb = self.derive("ref.mkv", "rgb.nut", "trim=end_frame=4,format=gbrp")
        expected = self.expected(rgb, self.short_files("null")[1], "--metrics=ssimulacra2")
        self.assertEqual(scores(self.clip(rgb, "gbrp"), self.dis), expected)

    def test_unequal_depths_and_gray(self):
        ref, dis = self.short_files("null")
        deep = self.derive(ref, "deep.mkv", "format=yuv420p10le,gblur=sigma=0.3")
        scored = core.fovea.Score(self.clip(deep, "yuv420p10le"), self.dis[:4], "vmaf+psnr+cambi")
        self.assertEqual(all_scores(scored), self.expected(deep, dis, "--metrics=vmaf+psnr+cambi"))

        gray = self.dis[:4].std.ShufflePlanes(0, vs.GRAY)
        option = "psnr.enable_chroma=0"
        expected = self.expected(ref, dis, "--metrics=vmaf+psnr", f"--metric-options={option}")
        for clip, options in ((gray, []), (self.dis[:4], [option])):
            scored = core.fovea.Score(self.ref[:4], clip, "vmaf+psnr", metric_options=options)
            self.assertEqual(all_scores(scored), expected)

    def test_the_output_is_the_distorted_clip(self):
        dis = tagged(self.dis, Note="kept")
        frame, original = core.fovea.Score(self.ref, dis).get_frame(7), dis.get_frame(7)
        self.assertEqual(frame.props["Note"], "kept")
        self.assertNotIn("vmaf", original.props)
        self.assertEqual(list(map(bytes, frame)), list(map(bytes, original)))

    def test_reading_in_order_makes_each_frame_once_and_a_jump_only_its_neighbours(self):
        counts = Counter()
        ref = counted(self.ref, counts)
        ref.std.SetVideoCache(mode=0)
        scored = core.fovea.Score(ref, self.dis)
        counts.clear()
        request(scored, range(FOOTAGE_FRAMES), 1)
        self.assertEqual(counts, Counter(range(FOOTAGE_FRAMES)))
        counts.clear()
        request(scored, [20], 1)
        self.assertEqual(counts, Counter([18, 19, 20, 21]))

    def test_a_freed_filter_leaves_no_thread_or_frame(self):
        def usage():
            core.clear_cache()
            return len(os.listdir("/proc/self/task")), core.used_cache_size

        blank = core.std.BlankClip(format=vs.YUV420P8, keep=False)
        request(core.fovea.Score(blank, blank), range(20), 3)
        before = usage()
        for _ in range(20):
            request(core.fovea.Score(blank, blank), [*range(10), 100], 3)
        after = usage()
        self.assertLess(after[0], before[0] + 20)
        self.assertLess(after[1], before[1] + 20 * 640 * 480)

    def test_bad_arguments_fail_at_the_call(self):
        ref, dis = self.ref, self.dis
        bt709 = tagged(ref, _Matrix=1)
        rgb = bt709.resize.Point(format=vs.RGB24)
        full = tagged(ref, _Range=vs.RANGE_FULL)
        mixed = core.std.Splice([dis[:1], dis[1:].std.Crop(2)], mismatch=True)
        for clips, options, message in (
            ((ref, dis[1:]), {}, "has 48 frames, and the distorted clip has 47"),
            ((ref, dis.std.Crop(2)), {}, "is 318x180, not 320x180"),
            ((ref, mixed), {}, "distorted clip has a variable size"),
            ((rgb, rgb), {}, "is RGB, and these metrics need YUV"),
            ((rgb.resize.Point(format=vs.RGBS), rgb), {}, "reference clip has 32-bit float"),
            ((ref, dis.resize.Point(format=vs.YUV420PH)), {}, "16-bit float"),
            ((ref, dis.resize.Point(format=vs.YUV444P8)), {"metrics": "psnr"}, "not subsampled"),
            ((bt709, tagged(dis, _Matrix=6)), {}, "differ in their matrix"),
            ((ref, full), {}, "differ in their range"),
            ((full, full.resize.Point(format=vs.YUV420P10)), {}, "bit depth, in full range"),
            ((tagged(ref, **PQ), dis), {}, "differ in their transfer function"),
            ((tagged(ref, **PQ),) * 2, {"metrics": "ssimulacra2"}, "not fitted to HDR"),
            ((ref, dis), {"metrics": "typo"}, "Unknown metric"),
            ((ref, dis), {"model": "typo"}, "typo"),
            ((ref, dis), {"model": ["vmaf_v0.6.1"] * 40}, "16"),
            ((ref, dis), {"metric_options": "vif.typo=1"}, "typo"),
        ):
            with (
                self.subTest(message),
                self.assertRaisesRegex(vs.Error, f"^fovea.Score: .*{message}"),
            ):
                core.fovea.Score(*clips, **options)

    def test_a_bad_frame_fails_only_itself_and_its_neighbours(self):
        dis = self.dis[:20] + tagged(self.dis[20], _Range=vs.RANGE_FULL) + self.dis[21:]
        scored, expected = core.fovea.Score(self.ref, dis), self.expected("ref.mkv", "dis.mkv")
        for number in range(FOOTAGE_FRAMES):
            if 19 <= number <= 22:
                with self.assertRaisesRegex(vs.Error, "Frame 20: the clips differ in their range"):
                    scored.get_frame(number)
            else:
                self.assertEqual(scores_of(scored.get_frame(number)), expected[number])

    def test_an_error_of_a_source_is_passed_on(self):
        def fail(n, f):
            raise ValueError("unreadable")

        broken = self.dis.std.ModifyFrame(self.dis, fail)
        with self.assertRaisesRegex(vs.Error, "(?s)frame 0 of the distorted clip: .*unreadable"):
            core.fovea.Score(self.ref, broken)
        with self.assertRaisesRegex(vs.Error, "unreadable"):
            all_scores(core.fovea.Score(self.ref, self.dis[:20] + broken[20:]))

    def test_model_files(self):
        paths = [self.folder / name for name in ("_a.b.json", "_a-b.json")]
        for path in paths:
            shutil.copy(BUILD / "build/models/vmaf_v0.6.1.json", path)
        with self.assertRaisesRegex(vs.Error, "would both be the property vmaf__a_b"):
            core.fovea.Score(self.ref, self.dis, model=["vmaf_v0.6.1", *map(str, paths)])
        scored = core.fovea.Score(self.ref, self.dis, model=["vmaf_v0.6.1", str(paths[0])])
        scores = scores_of(scored.get_frame(30))
        self.assertEqual(scores["vmaf__a_b"], scores["vmaf"])
        shutil.copy(BUILD / "build/models/vmaf_b_v0.6.3.json", paths[0])
        with self.assertRaisesRegex(vs.Error, "A model file has changed"):
            scored.get_frame(10)

    def test_the_guides_example_runs_with_the_plugin_autoloaded(self):
        page = (SOURCE / "doc/guide/vapoursynth.md").read_text()
        code = re.findall(r"(?ms)^```python\n(.*?)^```", page)[0]
        code = re.sub(
            r"core\.\w+\.VideoSource\(.*\)", "core.std.BlankClip(format=vs.GRAY8)[:3]", code
        )
        env = {**os.environ, "VAPOURSYNTH_EXTRA_PLUGIN_PATH": str(PLUGIN.parent)}
        self.assertRegex(self.call(sys.executable, "-c", code, env=env).stdout, r"^9\d\.\d+\n$")

    def test_only_the_entry_point_is_exported(self):
        listed = self.call("nm", "--dynamic", "--defined-only", PLUGIN).stdout
        self.assertEqual(re.findall(r" T (\w+)", listed), ["VapourSynthPluginInit2"])
