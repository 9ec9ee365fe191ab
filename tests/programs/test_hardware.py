# SPDX-License-Identifier: LGPL-2.1-or-later
"""Hardware frames through ffmpeg, on each back end that has a device here."""

import json
import os
import re
import unittest

import onnx_graphs as graphs
from harness import (
    FFMPEG,
    FOVEA,
    STAND_IN,
    FootageTest,
    ProgramTest,
    both,
    mean,
    needs_runtime,
    rows,
    with_stand_in,
)

FRAMES = 5
EXACT = "metrics=vmaf+psnr"


class HardwareTests:
    """The same for each back end."""

    backend = device = None
    environment = None
    formats = ("yuv420p", "nv12", "p010le", "yuv444p16le")

    @classmethod
    def make_clips(cls):
        super().make_clips()
        for name in ("ref", "dis"):
            cls.derive(f"{name}.mkv", "short.mkv", f"trim=end_frame={FRAMES}")
            (cls.folder / "short.mkv").replace(cls.folder / f"{name}.mkv")
        upload = ("-v", "error", "-i", "ref.mkv", "-vf", "hwupload", "-f", "null", "-")
        try:
            cls.ffmpeg(*cls.on_device(), *upload, env=cls.environment)
        except AssertionError as error:
            reason = str(error).splitlines()[1:2]
            raise unittest.SkipTest(f"FFmpeg cannot upload to {cls.backend}: {reason}") from None

    @classmethod
    def on_device(cls, options=""):
        return ("-init_hw_device", cls.device + options, "-filter_hw_device", "gpu")

    def run_graph(self, graph, before=(), device="", **options):
        options.setdefault("env", self.environment)
        done = super().run_graph(graph, before=(*self.on_device(device), *before), **options)
        self.assertNotRegex(done.stderr + done.stdout, "VUID-|SYNC-HAZARD")
        return done

    def test_frames_are_registered_on_the_device(self):
        edit = "trim=start_frame=3,setpts=PTS-STARTPTS,crop=320:160:0:12"
        expected = self.score("metrics=psnr", f"[0]{edit}[d];[d][1]")
        log = self.score("metrics=psnr", f"[0]{edit},hwupload[d];[1]hwupload[r];[d][r]")
        self.assertEqual(log["fovea"]["backend"], self.backend)
        self.assertEqual(log["frames"], expected["frames"])
        codes = [d["code"] for d in log["fovea"]["diagnostics"] if d["severity"] == "info"]
        self.assertEqual(codes, ["cropped", "aligned"])

    def assert_like_cpu(self, log, options=EXACT, prefix="", **arguments):
        self.assertEqual(log["fovea"]["backend"], self.backend)
        self.assertEqual(rows(log), rows(self.score(options, prefix, **arguments)))

    def test_frames_are_scored_where_they_are(self):
        for name in self.formats:
            with self.subTest(name):
                log = self.score(EXACT, both(f"scale,format={name},hwupload"))
                self.assert_like_cpu(log, prefix=both(f"scale,format={name}"))
                self.assertEqual(log["fovea"]["inputs"][0]["pixel_format"], name)
                self.assertNotRegex(log["stderr"], "copied to the host|hwupload.*converted")
                self.assertIn(f"({self.backend}:{log['fovea']['device']})", log["stderr"])

    def test_stereo_gives_the_cpus_maps(self):
        views = "[1]nullsink;[0]trim=end_frame=2,split[a][b];[a]crop=96:40:0:0[l];[b]crop=96:40:6:0"
        packed = f"{views}[r];[l][r]hstack,scale,format={self.formats[-1]},"
        found = set()
        for graph in (
            f"{views}[r];[l][r]stereodepth=backend=cpu",
            f"{views},hwupload[r];[l][r]stereodepth=layout=pair",
            f"{packed}hwupload,stereodepth=layout=sbs",
            f"{packed}stereodepth=layout=sbs:backend={self.backend}",
        ):
            inputs = ("-i", "dis.mkv", "-i", "ref.mkv")
            after = ("-lavfi", f"{graph}:disparities=16", "-f", "framemd5", "-")
            done = self.ffmpeg(*self.on_device(), *inputs, *after, env=self.environment)
            self.assertEqual(f"Matched 2 pairs ({self.backend}:" in done.stderr, bool(found))
            self.assertNotRegex(done.stderr + done.stdout, "copied to the host|VUID-|SYNC-HAZARD")
            self.assertAlmostEqual(
                float(re.search(r" mean mean:(\S+)", done.stderr)[1]), 6, delta=0.1
            )
            found.add(tuple(re.findall(r"\w{32}", done.stdout)))
        self.assertEqual(len(found), 1)

    def test_software_frames_are_uploaded(self):
        log = self.score(f"{EXACT}:backend={self.backend.upper()}:profile=1")
        self.assert_like_cpu(log)
        self.assertGreater(float(re.search(rf" vif +{FRAMES} +(\S+)", log["stderr"])[1]), 0)

    def test_either_input_may_be_software(self):
        for prefix in ("[0]hwupload[d];[d][1]", "[1]hwupload[r];[0][r]"):
            log = self.score(EXACT, prefix)
            self.assert_like_cpu(log)
            self.assert_notes(log, "conversions")

    def test_metrics_without_kernels_get_the_frames_on_the_host(self):
        metrics = "metrics=psnr+float_vif"
        log = self.score(metrics, both("hwupload"))
        self.assertEqual(log["fovea"]["backend"], "cpu")
        self.assertEqual(rows(log), rows(self.score(metrics)))

    def test_one_frame_twice(self):
        log = self.score(EXACT, "[0]nullsink;[1]hwupload,split[d][r];[d][r]")
        self.assert_like_cpu(log, dis="ref.mkv")
        self.assertEqual(log["fovea"]["frames_identical"], FRAMES)

    def test_frames_pass_on_with_their_scores(self):
        graph = both("hwupload") + "quality,hwdownload,format=yuv420p,metadata=print"
        inputs = ("-i", "dis.mkv", "-i", "ref.mkv")
        after = ("-f", "framemd5", "-")
        done = self.ffmpeg(
            *self.on_device(), *inputs, "-lavfi", graph, *after, env=self.environment
        )
        sums = [re.findall(r"\w{32}", d.stdout) for d in (done, self.ffmpeg(*inputs[:2], *after))]
        self.assertEqual(sums[0], sums[1])
        self.assertEqual(done.stderr.count("lavfi.quality.vmaf="), FRAMES)

    def test_a_smaller_rendition_gets_the_cpus_bits(self):
        for size, scaler in (("212:120", "bicubic"), ("160:90", "lanczos")):
            small, options = f"[0]scale={size}", f"{EXACT}:scaler={scaler}"
            log = self.score(options, f"{small},hwupload[d];[1]hwupload[r];[d][r]")
            self.assert_like_cpu(log, options, f"{small}[d];[d][1]")
            self.assert_notes(log, "conversions", rf"to 320x180 \({scaler}\)")

    def test_a_larger_rendition_is_scaled_on_the_device(self):
        large = "[0]scale=500:282"
        log = self.score(EXACT, f"{large},hwupload[d];[1]hwupload[r];[d][r]")
        expected = self.score(EXACT, f"{large}[d];[d][1]")
        self.assert_notes(log, "conversions", r"to 320x180 \(bicubic, on the device\)")
        for name in ("vmaf", "psnr_y", "psnr_cb"):
            self.assertAlmostEqual(mean(log, name), mean(expected, name), delta=0.1)

    def test_what_the_device_cannot_convert_goes_by_the_host(self):
        small = "[0]scale=160:90"
        log = self.score(f"{EXACT}:scaler=sinc", f"{small},hwupload[d];[1]hwupload[r];[d][r]")
        self.assert_like_cpu(log, f"{EXACT}:scaler=sinc", f"{small}[d];[d][1]")
        self.assert_notes(log, "conversions", "copied to the host to be converted", r"\(sinc\)")

    def test_held_and_aligned_frames(self):
        dropped = "[0]select='not(eq(n,2))',setpts=N*1001/24000/TB"
        log = self.score(f"{EXACT}:align=2", f"{dropped},hwupload[d];[1]hwupload[r];[d][r]")
        self.assert_like_cpu(log, f"{EXACT}:align=2", f"{dropped}[d];[d][1]")

    def test_a_ladder_whose_renditions_end_apart(self):
        logs = []
        for upload in (",hwupload", ""):
            graph = (
                f"[0]null{upload},split[a][b];[a]trim=end_frame=3[c];[1]null{upload}[r];"
                f"[c][b][r]quality={EXACT}:renditions=2:log_path=%d.json"
            )
            self.run_graph(graph)
            logs.append([rows(json.loads((self.folder / f"{r}.json").read_text())) for r in (0, 1)])
        self.assertEqual(logs[0], logs[1])
        self.assertEqual([len(log) for log in logs[0]], [3, FRAMES])

    def test_maps_and_regions_are_the_cpus(self):
        inputs = ("-i", "dis.mkv", "-i", "ref.mkv")
        outputs = "quality=map=vif:side_data=roi:output=reference[v][m];"
        outputs += "[v]showinfo=checksum=0,nullsink"
        found = []
        for upload in ("hwupload", "null"):
            after = ("-lavfi", both(upload) + outputs, "-map", "[m]", "-f", "framemd5", "-")
            done = self.ffmpeg(*self.on_device(), *inputs, *after, env=self.environment)
            self.assertEqual(f"({self.backend}:" in done.stderr, not found)
            self.assertNotIn("to the host", done.stderr)
            found.append((done.stdout, re.findall(r"region: .*", done.stderr)))
        self.assertTrue(found[0][1])
        self.assertEqual(found[0], found[1])

    def test_a_pending_crop_is_applied(self):
        for crop, backend in (
            ("crop=200:100:34:18", "cpu"),
            ("crop=200:100:34:18", self.backend),
            ("crop=200:100:34:18,null,crop=iw/2:ih-20", self.backend),
        ):
            expected = self.score(EXACT, both(crop))
            log = self.score(f"{EXACT}:backend={backend}", both(f"hwupload,{crop}"))
            self.assertEqual(rows(log), rows(expected))
            self.assertEqual(log["fovea"]["inputs"], expected["fovea"]["inputs"])

    def test_maps_have_the_size_of_a_pending_crop(self):
        needs_runtime()
        graphs.channel_model(("x", "depth"), (20, 30)).save(self.folder / "m.onnx")
        for graph in (
            "[0]UPLOAD,crop=200:100:34:18[l];[1]UPLOAD,crop=200:100:40:18,null[r];[l][r]stereodepth",
            "[0]UPLOAD,crop=200:100:34:18,stereodepth=layout=sbs:disparities=16",
            "[0]UPLOAD,crop=240:120:6:2,crop=200:100:90:4,monodepth=m.onnx:unit",
            "[0]scale,format=yuv444p,UPLOAD,crop=200:100:33:17,monodepth=m.onnx:unit",
        ):
            sums = []
            for upload in ("hwupload", "null"):
                after = (
                    "-lavfi",
                    graph.replace("UPLOAD", f"trim=end_frame=1,{upload}"),
                    "-f",
                    "framemd5",
                    "-",
                )
                inputs = (*self.on_device(), "-i", "dis.mkv", "-i", "ref.mkv")
                sums.append(self.ffmpeg(*inputs, *after, env=self.environment).stdout)
            self.assertRegex(sums[0], "dimensions 0: [12]00x100")
            self.assertEqual(sums[0], sums[1])

    def test_a_frame_that_has_shrunk_below_a_crop_is_refused(self):
        shrink = "scale='iw/(1+n)':ih:eval=frame"
        for upload in ("hwupload", "null"):
            graph = f"[1]nullsink;[0]{shrink},{upload},crop=200:100,stereodepth=layout=sbs"
            self.assertIn("does not fit in a frame", self.run_graph(graph, succeeds=False).stderr)

    def test_a_conversion_for_the_upload_is_reported_after_a_crop(self):
        log = self.score("metrics=psnr", both("scale,format=yuv422p14be,hwupload,crop=200:100"))
        self.assertIn("auto_converted_upstream", [d["code"] for d in log["fovea"]["diagnostics"]])

    def test_a_new_pool_of_frames_keeps_the_graph(self):
        """The first graph starts again when the size changes, as a hardware decoder does."""
        for name, edit in (("a", "trim=end_frame=2"), ("b", "trim=start_frame=2,scale=160:90")):
            self.ffmpeg("-y", "-i", "dis.mkv", "-vf", edit, "-c:v", "mpeg2video", f"{name}.m2v")
        parts = [(self.folder / f"{name}.m2v").read_bytes() for name in "ab"]
        (self.folder / "sizes.m2v").write_bytes(b"".join(parts))
        inputs = ("-i", "sizes.m2v", "-i", "ref.mkv")
        quality = f"quality={EXACT}:sync=index:log_fmt=csv:log_path=-"
        expected = self.ffmpeg("-reinit_filter", "0", *inputs, "-lavfi", quality, "-f", "null", "-")
        # ffmpeg can deadlock if a graph is fed by both another graph and a decoder.
        graphs = ("-lavfi", "[0]hwupload[d]", "-lavfi", f"movie=ref.mkv[r];[d][r]{quality}")
        job = (*self.on_device(), *inputs[:2], *graphs, "-f", "null", "-")
        done = self.ffmpeg(*job, env=self.environment)
        self.assertEqual(done.stdout, expected.stdout)

    def test_odd_sizes_are_scored_from_software_frames(self):
        odd = both("scale=127:71")
        self.assert_like_cpu(self.score(f"{EXACT}:backend={self.backend}", odd), prefix=odd)

    def test_a_missing_device_is_refused(self):
        self.assert_refused(f"quality=LOG:backend={self.backend}:device=99", "has no device 99")

    def test_bench(self):
        places = f"cpu,{self.backend},{self.backend}+upload"
        options = ("--sizes", "128x72", "--cpu", "c", "--metrics", "motion", "--frames", "3")
        done = self.call(
            FOVEA, "bench", "--backends", places, *options, "--json", "-", env=self.environment
        )
        cells = json.loads(done.stdout)["cells"]
        self.assertEqual([cell["cpu"] for cell in cells[1:]], places.split(",")[1:])
        self.assertEqual(len({cell["score"] for cell in cells}), 1)


class Cuda(HardwareTests, FootageTest):
    """On the stand-in driver."""

    backend, device, environment = "cuda", "cuda=gpu", with_stand_in()

    def test_two_contexts(self):
        log = self.score(EXACT, both("hwupload_cuda"))
        self.assert_like_cpu(log)
        self.assert_notes(log, "conversions", "distorted video is copied .* another device")

    def test_a_lost_device_fails_the_run_and_its_gate(self):
        graph = both("hwupload") + "quality=log_path=lost.json:gate='vmaf.mean>0'"
        lost = with_stand_in(STAND_IN_FAIL="cuEventQuery:3")
        done = self.run_graph(graph, succeeds=False, env=lost)
        self.assertEqual(done.stderr.count("The CUDA device stand-in has failed"), 1)
        self.assertNotIn("vmaf mean", done.stderr)
        self.assertFalse(
            json.loads((self.folder / "lost.json").read_text())["fovea"]["gate"]["passed"]
        )

    def test_a_failed_allocation_is_refused(self):
        full = with_stand_in(STAND_IN_FAIL="cuMemAlloc_v2:3")
        self.assert_refused("quality=LOG:backend=cuda", "is out of memory", env=full)

    def test_a_frame_that_outgrows_its_pool_is_refused(self):
        growing = "[0]scale=w='if(lt(n,2),160,320)':h='if(lt(n,2),90,180)':eval=frame"
        done = self.run_graph(f"{growing},hwupload[d];[d][1]quality", succeeds=False)
        self.assertIn("has grown to 320x180, and its hardware frames hold only 160x90", done.stderr)

    def test_an_odd_height_is_refused(self):
        self.assert_refused(both("scale=320:179,hwupload") + "quality=LOG", "frames of odd height")

    def test_libvmaf_cuda_answers_as_libvmaf(self):
        options = "=log_fmt=csv:log_path=-:feature=name=psnr"
        expected = self.run_graph(f"libvmaf{options}")
        for upload in ("hwupload", "hwupload_cuda"):
            graph = f"[0]format=nv12,{upload}[d];[1]{upload}[r];[d][r]libvmaf_cuda{options}"
            done = self.run_graph(graph)
            self.assertEqual(done.stdout, expected.stdout)
            self.assertIn(re.search("VMAF score: .*", expected.stderr)[0], done.stderr)

    def test_libvmaf_cuda_takes_unlike_formats(self):
        graph = "[0]format=p010,hwupload[d];[1]hwupload[r];[d][r]libvmaf_cuda"
        score = float(self.run_graph(graph).stderr.split("VMAF score: ")[1].split()[0])
        self.assertAlmostEqual(score, mean(self.score()), places=5)


class Vulkan(HardwareTests, FootageTest):
    backend, device = "vulkan", "vulkan=gpu"

    @classmethod
    def make_clips(cls):
        if re.search(r"libavfilter +10\.", cls.ffmpeg("-version").stdout):
            raise unittest.SkipTest("the filters refuse FFmpeg 7's Vulkan frames")
        super().make_clips()

    def test_the_manuals_example(self):
        """The other needs NVDEC, and is in make gpu-check."""
        self.ffmpeg("-i", "ref.mkv", "source.mp4")
        self.ffmpeg("-i", "dis.mkv", "encode.mp4")
        said = self.follow_page("doc/guide/gpu.md", ["-hwaccel"])
        self.assertRegex(said, r"Scored \d+ .*[Vv]ulkan")

    def test_odd_sizes_need_an_image_for_each_plane(self):
        odd = "scale=127:71,format=nv12"
        log = self.score(EXACT, both(f"{odd},hwupload"), device=",disable_multiplane=1")
        self.assert_like_cpu(log, prefix=both(odd))
        # The validation layers rightly object to the image that FFmpeg makes.
        env = {name: value for name, value in os.environ.items() if name != "VK_INSTANCE_LAYERS"}
        self.assert_refused(both(f"{odd},hwupload") + "quality=LOG", "frames of odd size", env=env)

    def test_a_process_has_one_instance(self):
        graph = "[0]split[a][b];[1]split[c][d];[a][c]QUALITY,nullsink;[b][d]QUALITY"
        graph = graph.replace("QUALITY", "quality=metrics=psnr:backend=vulkan")
        inputs = ("-i", "dis.mkv", "-i", "ref.mkv")
        env = {**os.environ, "VK_LOADER_DEBUG": "layer"}
        said = self.ffmpeg(*inputs, "-lavfi", graph, "-f", "null", "-", env=env).stderr
        self.assertEqual(said.count("vkCreateDevice layer callstack"), 2)
        self.assertEqual(said.count("vkCreateInstance layer callstack"), 1)

    def test_an_image_for_each_plane(self):
        log = self.score(EXACT, both("format=nv12,hwupload"), device=",disable_multiplane=1")
        self.assert_like_cpu(log)


class Opencl(HardwareTests, FootageTest):
    backend, device = "opencl", "opencl=gpu:0.0"
    formats = ("yuv420p", "yuv444p16le")  # Debian's PoCL has no planes of two channels


class Doctor(ProgramTest):
    NO_DRIVERS = {
        "VK_ICD_FILENAMES": "/none",
        "VK_DRIVER_FILES": "/none",
        "OCL_ICD_VENDORS": "/none",
    }

    def doctor(self, succeeds=True, **more):
        if not STAND_IN.exists():
            self.skipTest("this build has no stand-in CUDA driver")
        env = with_stand_in(**self.NO_DRIVERS, **more)
        return self.call(FOVEA, "doctor", env=env, succeeds=succeeds).stdout

    def test_devices_are_listed_and_tested(self):
        text = self.doctor()
        self.assertIn("cuda    device 0, stand-in: passed", text)
        self.assertRegex(text, "vulkan  no device: .+\nopencl  no device: .+")
        self.assertNotIn("FAILED", text)

    def test_wrong_results_are_found(self):
        text = self.doctor(succeeds=False, STAND_IN_SKIP="adm_1")
        self.assertRegex(text, "stand-in: FAILED: integer_adm2.* plain C gives")
        self.assertIn("scales a picture wrongly", self.doctor(False, STAND_IN_SKIP="scale_0"))
        self.assertIn("multi-view depths", self.doctor(False, STAND_IN_SKIP="multiview_search_1"))
        self.assertIn("LiDAR scores differ", self.doctor(False, STAND_IN_SKIP="lidar_0"))
        self.assertIn("checks misread", self.doctor(False, STAND_IN_SKIP="signature_0"))
        self.assertIn(
            "stereo disparities differ", self.doctor(False, STAND_IN_SKIP="stereo_blend_1")
        )

    def test_a_back_end_with_no_driver_is_an_error(self):
        env = {**os.environ, **self.NO_DRIVERS}
        for backend in ("vulkan", "opencl"):
            message = f"The {backend} back end has no device"
            self.assert_refused(f"quality=LOG:backend={backend}", message, env=env)
        self.assert_refused("quality=LOG:backend=metal", "auto,cpu,cuda,vulkan,opencl")
        self.assert_refused("quality=LOG:device=0", "backend does not name")

    def test_no_driver_is_linked(self):
        for program in (FFMPEG, FOVEA):
            self.assertNotRegex(self.call("ldd", program).stdout, "libcuda|libvulkan|libOpenCL")
