# SPDX-License-Identifier: LGPL-2.1-or-later
"""fovea compare and fovea ladder see the pictures that ffmpeg sees."""

import functools
import http.server
import json
import os
import re
import shlex
import shutil
import threading

from harness import FFMPEG, FOOTAGE_FRAMES, FOVEA, CommandTest, mean, rows
from photographs import with_exif

RATE = "24000/1001"
PSNR = "--metrics=psnr"


class InputTest(CommandTest):
    def psnr(self, *arguments, **options):
        return self.compare(*arguments, PSNR, **options)

    def assert_identical(self, *arguments, frames=FOOTAGE_FRAMES):
        log = self.psnr(*arguments)
        self.assertEqual((mean(log, "psnr_y"), len(log["frames"])), (60, frames))
        return log

    def assert_like(self, log, expected):
        """The same scores, and the same bit rate of the encode."""
        self.assertEqual(rows(log), rows(expected))
        got, rate = (x["fovea"]["inputs"][0]["bit_rate"] for x in (log, expected))
        self.assertAlmostEqual(got, rate, delta=rate / 500)

    def assert_merges(self, *arguments):
        for number in (1, 2, 3):
            self.fovea("compare", *arguments, PSNR, f"--segment={number}/3", f"--json=p{number}")
        merged = self.fovea("merge", "p1", "p2", "p3", "--json=-", "--report=merged.html").stdout
        self.assert_like(json.loads(merged), self.psnr(*arguments))
        self.assertEqual(self.pictures("merged.html"), self.report(*arguments))

    def pictures(self, name):
        page = (self.folder / name).read_text()
        self.assertNotIn("could not be read", page)
        found = [hash(text) for text in re.findall(r"base64,[^\"]*", page)]
        self.assertTrue(found)
        return found

    def report(self, *arguments):
        self.fovea("compare", *arguments, PSNR, "--report=report.html")
        return self.pictures("report.html")

    def shell(self, script, **options):
        path = f"{FOVEA.parent}:{os.environ['PATH']}"
        return self.call("sh", "-c", script, env={**os.environ, "PATH": path}, **options)

    def needs(self, listing, name):
        if not re.search(rf"\s{name}\s", self.call(FFMPEG, listing).stdout):
            self.skipTest(f"this FFmpeg has no {name}")

    def make_sequence(self, pattern, start=1):
        self.ffmpeg("-i", "ref.mkv", "-q:v", "2", "-start_number", str(start), pattern)

    def mux(self, name, *inputs, options=()):
        files = [word for file in inputs for word in ("-i", file)]
        maps = [word for number in range(len(inputs)) for word in ("-map", str(number))]
        self.ffmpeg(*files, *maps, "-c", "copy", *options, name)
        return name

    def make_cover(self):
        self.ffmpeg("-i", "ref.mkv", "-frames:v", "1", "-s", "640x360", "-update", "1", "cover.jpg")
        return "cover.jpg"


class Geometry(InputTest):
    def test_a_left_crop_in_the_bitstream(self):
        self.needs_x264()
        crop = "h264_metadata=crop_left=6:crop_top=4"
        self.ffmpeg("-i", "ref.mkv", "-c:v", "libx264", "-bsf:v", crop, "cropped.mp4")
        log = self.assert_identical("cropped.mp4", self.derive("cropped.mp4", "seen.mkv", "null"))
        self.assertEqual(log["fovea"]["inputs"][1]["width"], 314)

    def test_exif_orientations(self):
        plain = (self.folder / self.make_cover()).read_bytes()
        for orientation in range(1, 9):
            with self.subTest(orientation):
                (self.folder / "exif.jpg").write_bytes(with_exif(plain, orientation))
                self.derive("exif.jpg", "seen.nut", "null")
                log = self.assert_identical("exif.jpg", "seen.nut", frames=1)
                self.assertEqual(log["fovea"]["inputs"][1]["width"], (640, 360)[orientation > 4])

    def test_each_frame_has_its_own_rotation(self):
        self.make_sequence("r%d.jpg")
        for number in range(5, FOOTAGE_FRAMES + 1):
            file = self.folder / f"r{number}.jpg"
            file.write_bytes(with_exif(file.read_bytes(), 3 if number < 12 else 2))
        self.assert_identical("r%d.jpg", self.derive("r%d.jpg", "seen.nut", "null"))

    def test_odd_angles(self):
        for degrees in ("30", "-100"):
            self.ffmpeg("-display_rotation", degrees, "-i", "lossy.mp4", "-c", "copy", "odd.mp4")
            self.assert_identical("odd.mp4", self.derive("odd.mp4", "seen.mkv", "null"))


class Streams(InputTest):
    def test_a_thumbnail_is_never_the_video(self):
        cover = self.make_cover()
        self.ffmpeg("-i", "ref.mkv", "-vf", "fps=1,scale=640:360", "-c:v", "mjpeg", "slides.mkv")
        default = ("-disposition:v:0", "default", "-disposition:v:1", "0")
        for name, first, options in (
            ("still.mkv", cover, default),
            ("still.mp4", cover, default),
            ("slow.mkv", "slides.mkv", default),
            ("art.mp4", cover, ("-disposition:v:0", "attached_pic")),
        ):
            with self.subTest(name):
                self.mux(name, first, "lossy.mp4", options=options)
                self.assert_identical(name, "dis.mkv")
                self.assert_like(self.psnr("ref.mkv", name), self.psnr("ref.mkv", "lossy.mp4"))

    def test_the_default_stream_wins_and_then_the_largest(self):
        self.derive("ref.mkv", "small.mkv", "scale=160:90")
        for flags, expected in ((("0", "0"), "ref.mkv"), (("default", "0"), "small.mkv")):
            options = ("-disposition:v:0", flags[0], "-disposition:v:1", flags[1])
            self.assert_identical(
                self.mux("two.mkv", "small.mkv", "ref.mkv", options=options), expected
            )

    def test_a_stream_can_be_chosen(self):
        name = self.mux("two.mkv", "ref.mkv", "dis.mkv")
        arguments = (name, name, "--source-stream=0", "--encode-stream=v:1")
        self.assert_like(self.psnr(*arguments), self.psnr("ref.mkv", "dis.mkv"))
        self.assertEqual(self.report(*arguments), self.report("ref.mkv", "dis.mkv"))
        self.assert_merges(*arguments)
        self.fovea("compare", name, name, PSNR, "--source-stream=0", "--segment=2/3", "--json=p2")
        self.assert_error("differ in their input options", "merge", "p1", "p2", "p3")
        self.assert_error("that matches 'v:2'", "compare", name, name, "--source-stream=v:2")
        self.assert_error("takes a stream specifier", "compare", name, name, "--encode-stream=x!")

    def test_unlabelled_inputs_take_one_file_each(self):
        art = ("-disposition:v:1", "attached_pic")
        self.mux("art.mp4", "lossy.mp4", self.make_cover(), options=art)
        self.mux("two.mkv", "dis.mkv", "ref.mkv")
        self.mux("thumbnail.mkv", "cover.jpg", "ref.mkv")
        expected = rows(self.score(dis="lossy.mp4"))
        for prefix, dis, ref in (
            ("", "art.mp4", "ref.mkv"),
            ("", "two.mkv", "thumbnail.mkv"),
            ("null[d];null,null[r];[d][r]", "art.mp4", "thumbnail.mkv"),
            ("[0:v:0]", "art.mp4", "ref.mkv"),
        ):
            with self.subTest(prefix=prefix, dis=dis):
                self.assertEqual(rows(self.score(prefix=prefix, dis=dis, ref=ref)), expected)
        said = [self.run_graph("libvmaf", dis=name).stderr for name in ("art.mp4", "lossy.mp4")]
        self.assertEqual(*(re.search(r"VMAF score: \S+", text)[0] for text in said))

    def test_other_graphs_are_bound_as_before(self):
        options = ("-disposition:v:0", "0", "-disposition:v:1", "default")
        self.mux("two.mkv", "dis.mkv", "ref.mkv", options=options)
        done = self.ffmpeg("-i", "two.mkv", "-lavfi", "quality=log_path=-", "-f", "null", "-")
        self.assertEqual(rows(json.loads(done.stdout)), rows(self.score()))
        said = self.run_graph("psnr", dis="two.mkv").stderr
        self.assertRegex(said, r"Stream #0:1 \(ffv1\) -> psnr")


class Names(InputTest):
    def test_image_sequences(self):
        for pattern, start in (("a%04d.png", 1), ("b:%d.jpg", 0), ("c%02d.png", 4)):
            self.make_sequence(f"file:{pattern}", start)
            self.ffmpeg("-framerate", RATE, "-i", f"file:{pattern}", "-c:v", "rawvideo", "seen.nut")
            self.assert_identical(pattern, "seen.nut")
        self.assert_merges("b:%d.jpg", "lossy.mp4")
        self.assert_error("no image of that pattern", "compare", "none%d.png", "ref.mkv")

    def test_a_file_of_that_name_is_that_file(self):
        self.make_sequence("n%d.jpg")
        shutil.copy(self.folder / "n7.jpg", self.folder / "n%d.jpg")
        self.assert_identical("n%d.jpg", "n7.jpg", frames=1)
        for name in ("-", "http:a.mkv", "file:ref.mkv", "pipe:0"):
            shutil.copy(self.folder / "dis.mkv", self.folder / name)
            self.addCleanup((self.folder / name).unlink)
            self.assert_identical(name, "dis.mkv")

    def test_raw_video(self):
        for name, pixel_format, *options in (
            ("a_320x180.yuv", "yuv420p"),
            ("b_16x9_320x180_23.976_10bit.yuv", "yuv420p10le"),
            ("c.320x180p23.98.422.yuv", "yuv422p"),
            ("d-320x180-23.976fps-yuv444p12le.yuv", "yuv444p12le"),
            ("e_320x180_420p10le.yuv", "yuv420p10le"),
            ("f_64x64.yuv", "yuv422p", "--size=320x180", "--raw-pix-fmt=yuv422p"),
            ("g.raw", "yuv420p", "--size=320x180", f"--frame-rate={RATE}"),
        ):
            with self.subTest(name):
                self.derive("ref.mkv", "seen.mkv", f"format={pixel_format}")
                self.ffmpeg("-i", "seen.mkv", "-f", "rawvideo", name)
                source = self.psnr(name, "seen.mkv", *options)["fovea"]["inputs"][1]
                self.assertEqual(source["pixel_format"], pixel_format)
                bits = 8 * (self.folder / name).stat().st_size / FOOTAGE_FRAMES
                self.assertAlmostEqual(source["bit_rate"], bits * 24000 / 1001, delta=1)
                log = self.psnr("seen.mkv", name, *options)
                self.assertEqual(rows(log), rows(self.psnr("seen.mkv", "seen.mkv")))
        self.assert_merges("a_320x180.yuv", "lossy.mp4")

    def test_bad_raw_video_is_one_error(self):
        self.ffmpeg("-i", "ref.mkv", "plain.yuv")
        for message, *options in (
            ("raw video needs a size",),
            ("not a whole number of 322x180 yuv420p frames", "--size=322x180"),
            ("--size takes", "--size=720"),
            ("--raw-pix-fmt takes", "--raw-pix-fmt=best"),
            ("--frame-rate takes", "--frame-rate=0"),
        ):
            with self.subTest(message):
                self.assert_error(message, "compare", "plain.yuv", "dis.mkv", *options)
        script = "head -c 1000000 plain.yuv | fovea compare - dis.mkv --size 320x180"
        said = self.shell(script, succeeds=False).stderr
        self.assertRegex(said, r"^fovea: .* not a whole number of frames.*\n$")

    def test_standard_input(self):
        self.ffmpeg("-i", "ref.mkv", "in_320x180.yuv")
        self.ffmpeg("-i", "dis.mkv", "-f", "rawvideo", "dis.bin")
        expected = rows(self.psnr("ref.mkv", "dis.mkv"))
        for script in (
            "cat dis.mkv | fovea compare ref.mkv -",
            "<lossy.mp4 fovea compare ref.mkv -",
            "cat dis.bin | fovea compare ref.mkv - --size 320x180",
            "cat dis.mkv | fovea compare in_320x180.yuv - --size 320x180",
        ):
            with self.subTest(script):
                done = self.shell(f"{script} {PSNR} --json - --report pipe.html")
                self.assertEqual(rows(json.loads(done.stdout)), expected)
                self.assertIn("could not be read again", (self.folder / "pipe.html").read_text())
        self.assert_error("only one input", "compare", "-", "-")
        self.assert_error("more than once", "compare", "ref.mkv", "-", "--segment=1/2", "--json=-")
        self.assert_error("more than once", "ladder", "-")


class Handler(http.server.SimpleHTTPRequestHandler):
    """It serves no ranges, so nothing can seek."""

    def log_message(self, *_):
        self.server.requests.append(self.path)


class Playlists(InputTest):
    @classmethod
    def make_clips(cls):
        super().make_clips()
        cls.needs_x264()
        x264 = ("-c:v", "libx264", "-g", "12", "-sc_threshold", "0", "-movflags", "+faststart")
        cls.ffmpeg("-i", "ref.mkv", *x264, "e.mp4")
        cls.ffmpeg("-i", "ref.mkv", *x264, "-s", "160x90", "small.mp4")
        (cls.folder / "d").mkdir()

    def serve(self):
        self.needs("-protocols", "http")
        handler = functools.partial(Handler, directory=self.folder)
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        server.requests = []
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}", server.requests

    def make_hls(self, name, kind="mpegts"):
        options = ("-hls_time", "0.5", "-hls_playlist_type", "vod", "-hls_segment_type", kind)
        return self.mux(name, "e.mp4", options=options)

    def test_dash(self):
        self.needs("-demuxers", "dash")
        name = self.mux("d/e.mpd", "e.mp4", options=("-seg_duration", "0.5"))
        self.assert_like(self.psnr("ref.mkv", name), self.psnr("ref.mkv", "e.mp4"))
        self.assert_merges("ref.mkv", name)
        self.assert_merges(name, "lossy.mp4")
        both = self.mux("d/both.mpd", "small.mp4", "e.mp4", options=("-seg_duration", "0.5"))
        self.assert_like(self.psnr(both, "ref.mkv"), self.psnr("e.mp4", "ref.mkv"))
        self.assert_like(
            self.psnr("ref.mkv", both, "--encode-stream=v:0"), self.psnr("ref.mkv", "small.mp4")
        )

    def test_hls(self):
        for kind in ("mpegts", "fmp4"):
            with self.subTest(kind):
                name = self.make_hls(f"d/{kind}.m3u8", kind)
                same = self.mux("e.ts", "e.mp4") if kind == "mpegts" else "e.mp4"
                self.assert_like(self.psnr("ref.mkv", name), self.psnr("ref.mkv", same))
                self.assert_merges("ref.mkv", name)
                self.assert_merges(name, "lossy.mp4")

    def test_http(self):
        address, _ = self.serve()
        direct = {"env": {**os.environ, "no_proxy": "127.0.0.1"}}
        expected = self.psnr("ref.mkv", "e.mp4")
        for name in ("e.mp4", self.make_hls("d/web.m3u8", "fmp4")):
            arguments = (f"{address}/ref.mkv", f"{address}/{name}", "--report=web.html")
            self.assert_like(self.psnr(*arguments, **direct), expected)
            self.assertEqual(self.pictures("web.html"), self.report("ref.mkv", "e.mp4"))
        said = self.fovea("compare", "ref.mkv", f"{address}/none.mp4", status=2, **direct).stderr
        self.assertRegex(said, r"^fovea: .*404 Not Found\n$")
        segment = ("--segment=1/2", "--json=-")
        self.assert_error("cannot take the URL", "compare", "ref.mkv", f"{address}/e.mp4", *segment)

    def test_a_local_playlist_opens_only_files(self):
        address, requests = self.serve()
        text = (self.folder / self.make_hls("d/local.m3u8")).read_text()
        (self.folder / "remote.m3u8").write_text(text.replace("local", f"{address}/d/local"))
        self.assert_error("not on whitelist", "compare", "ref.mkv", "remote.m3u8")
        self.assertEqual(requests, [])


class Filters(InputTest):
    def test_they_give_the_prepared_pairs_result(self):
        for chain in (
            "crop=300:160:8:4",
            "trim=start_frame=7:end_frame=40,settb=1/90000",
            "fps=12,setpts=3*PTS+100",
            "[in]split[a][b];[a][b]hstack[out]",
            "null," * 300 + "hflip",
        ):
            with self.subTest(chain[:40]):
                for name in ("ref", "dis"):
                    self.derive(f"{name}.mkv", f"{name}2.mkv", chain)
                filters = (f"--source-filter={chain}", f"--encode-filter={chain}")
                log = self.psnr("ref.mkv", "lossy.mp4", *filters)
                self.assertEqual(rows(log), rows(self.psnr("ref2.mkv", "dis2.mkv")))
                self.assertEqual(
                    log["fovea"]["inputs"][0]["bit_rate"],
                    self.psnr("ref.mkv", "lossy.mp4")["fovea"]["inputs"][0]["bit_rate"],
                )
                self.assertEqual(
                    self.report("ref.mkv", "lossy.mp4", *filters),
                    self.report("ref2.mkv", "dis2.mkv"),
                )

    def test_they_follow_rotation(self):
        self.ffmpeg("-display_rotation", "90", "-i", "lossy.mp4", "-c", "copy", "tagged.mp4")
        self.derive("tagged.mp4", "seen.mkv", "crop=160:300:0:0")
        self.assert_identical("tagged.mp4", "seen.mkv", "--source-filter=crop=160:300:0:0")

    def test_a_bad_one_is_one_error(self):
        for chain, cause in (
            ("best", "No such filter"),
            ("crop=best=1", "best"),
            ("crop=999:999", "too big"),
            ("split", "one video input and one video output"),
            ("anull", "one video input and one video output"),
        ):
            with self.subTest(chain):
                arguments = ("compare", "ref.mkv", "dis.mkv", f"--encode-filter={chain}")
                self.assert_error("cannot apply --encode-filter to 'dis.mkv'", *arguments)
                self.assert_error(cause, *arguments)
        arguments = ("compare", "ref.mkv", "dis.mkv", "--json=-")
        self.assert_error(
            "cannot be used with", *arguments, "--source-filter=null", "--segment=1/2"
        )
        self.assert_error("", *arguments, "--source-filter=select=0")


class Ladders(InputTest):
    def assert_rung(self, *arguments, frames=FOOTAGE_FRAMES):
        """The printed command's encode has the trial's score and bit rate."""
        self.needs_x264()
        quick = ("--preset=ultrafast", "--sizes=90", "--crfs=24", "--rungs=1", "--threads=1")
        result = json.loads(self.fovea("ladder", *arguments, *quick, "--json=-").stdout)
        rung = result["rungs"][0]
        name = shlex.split(rung["command"])[-1]
        self.shell(rung["command"])
        log = self.compare(arguments[0], name, *(a for a in arguments[1:] if "sample" not in a))
        (self.folder / name).unlink()
        self.assertEqual((result["frames"], len(log["frames"])), (frames, frames))
        self.assertAlmostEqual(mean(log), rung["vmaf"], delta=1)
        rate = log["fovea"]["inputs"][0]["bit_rate"]
        self.assertAlmostEqual(rung["bit_rate"], rate, delta=rate / 30)

    def test_raw_video_and_pictures(self):
        self.ffmpeg("-i", "ref.mkv", "-pix_fmt", "yuv422p", "it's_320x180_50_422.yuv")
        self.assert_rung("it's_320x180_50_422.yuv")
        self.make_sequence("s%03d.jpg")
        self.assert_rung("s%03d.jpg", "--frame-rate=10")
        shutil.copy(self.folder / "s009.jpg", self.folder / "s%03d.jpg")
        self.assert_rung("s%03d.jpg", frames=1)
        self.assert_error("--sizes", "ladder", "ref.mkv", "--size=160x90")

    def test_a_stream_and_a_filter(self):
        self.derive("ref.mkv", "other.mkv", "vflip")
        self.mux("two.mkv", "other.mkv", "ref.mkv")
        chain = "--source-filter=crop='min(iw,300)':160,fps=12,settb=1/600[out]"
        self.assert_rung("two.mkv", "--source-stream=v:1", chain, frames=24)
        samples = ("--samples=2", "--sample-seconds=0.2")
        self.assert_rung("ref.mkv", "--source-filter=trim=end_frame=30", *samples, frames=30)
