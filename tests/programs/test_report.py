# SPDX-License-Identifier: LGPL-2.1-or-later
"""The data and the pictures in the HTML report. tests/integration shows it in a browser."""

import base64
import json
import math
import re

from harness import BUILD, FFPROBE, CommandTest, rows

TEXTURE = "testsrc2=size={}:rate={}:duration={},noise=alls=40,gblur=sigma=1,eq=saturation=0.4"


class Report(CommandTest):
    def report(self, *arguments, command="compare"):
        self.fovea(command, *arguments, "--report=report.html")
        return (self.folder / "report.html").read_text()

    def charts(self, page):
        if not (BUILD / "build/dygraphs/dygraph.js").stat().st_size:
            self.assertIn("has no charts", page)
            self.skipTest("this build has no dygraphs")
        found = re.findall('<script type="application/json">(.*?)</script>', page)
        return {chart["y"]: chart for chart in map(json.loads, found)}

    def scene_frames(self, page):
        return [int(number) for number in re.findall(r"<h3>.*, frame (\d+)", page)]

    def region(self, page):
        found = re.search(r"(\d+)x(\d+) source pixels at (\d+),(\d+)", page)
        return [int(number) for number in found.groups()]

    def decode(self, name, filters="null", pixel_format="rgb24"):
        output = ("-frames:v", "1", "-pix_fmt", pixel_format, "-f", "rawvideo", "raw")
        self.ffmpeg("-i", name, "-vf", filters, *output)
        return (self.folder / "raw").read_bytes()

    def picture(self, page, kind, *conversion):
        suffix, text = re.search(f'class="{kind}"[^>]*image/(\\w+);base64,([^"]*)', page).groups()
        (self.folder / f"shown.{suffix}").write_bytes(base64.b64decode(text))
        return self.decode(f"shown.{suffix}", *conversion)

    def synthesize(self, name, graph):
        self.ffmpeg("-f", "lavfi", "-i", graph, "-c:v", "ffv1", name)
        return name

    def test_scenes_come_from_different_shots(self):
        """The first shot has the three worst seconds, and the last shot is the best."""
        shots = "lut=y=negval:enable='between(n,40,49)+gte(n,65)'"
        self.synthesize("shots.mkv", f"{TEXTURE.format('384x216', 10, 8)},{shots}")
        blurs = ((3, 0, 39), (2, 53, 62), (1, 40, 49))
        chain = ",".join(f"gblur={s}:enable='between(n,{a},{b})'" for s, a, b in blurs)
        self.derive("shots.mkv", "soft.mkv", chain)
        for model in ("vmaf_v0.6.1", "vmaf_v1.0.16_hfr_3d0h"):
            page = self.report("shots.mkv", "soft.mkv", "--model", model, "--align=0")
            self.assertEqual(re.findall(r"shot (\d) of 4", page), ["1", "3", "2"])
            for frame, (_, first, last) in zip(self.scene_frames(page), blurs, strict=True):
                self.assertTrue(first <= frame <= last, frame)

        # PSNR shows no cuts, so the scenes are a fifth of the video apart.
        frames = sorted(self.scene_frames(self.report("shots.mkv", "soft.mkv", "--metrics=psnr")))
        self.assertEqual(len(frames), 3)
        self.assertGreaterEqual(min(frames[1] - frames[0], frames[2] - frames[1]), 16)

    def test_the_region_is_the_damaged_one_in_source_pixels(self):
        self.synthesize("large.mkv", f"{TEXTURE.format('1600x900', 10, 0.1)},format=bgr0")
        patch = "split[a][b];[b]crop=120:80:1000:560,gblur=4[b];[a][b]overlay=1000:560:format=gbrp"
        self.derive("large.mkv", "patched.mkv", patch, "-pix_fmt", "bgr0")
        page = self.report("large.mkv", "patched.mkv", "--metrics=psnr")
        width, height, x, y = self.region(page)
        self.assertEqual((width, height), (640, 360))
        self.assertLess(math.dist((x + width / 2, y + height / 2), (1060, 600)), 40)
        crop = f"crop={width}:{height}:{x}:{y}"
        self.assertTrue(self.picture(page, "source") == self.decode("large.mkv", crop))
        self.assertTrue(self.picture(page, "encode") == self.decode("patched.mkv", crop))
        opacity = self.picture(page, "damage", "null", "rgba")[3::4]
        self.assertGreater(opacity[(600 - y) * width + 1060 - x], 64)
        self.assertEqual(opacity[0], 0)

    def test_the_encode_is_cropped_and_scaled_as_it_was_scored(self):
        self.derive("dis.mkv", "small.mkv", "scale=256:144")
        self.derive("small.mkv", "boxed.mkv", "pad=320:180:32:18")
        small, boxed, blocky = (
            self.picture(self.report("ref.mkv", *arguments, "--metrics=psnr"), "encode")
            for arguments in (["small.mkv"], ["boxed.mkv"], ["small.mkv", "--scaler=neighbor"])
        )
        self.assertEqual(len(small), 320 * 180 * 3)
        self.assertTrue(boxed == small != blocky)

    def test_many_encodes_get_smaller_regions_that_are_as_sharp(self):
        self.synthesize("one.mkv", f"{TEXTURE.format('640x360', 10, 0.1)},format=bgr0")
        self.derive("one.mkv", "blurred.mkv", "gblur=0.7", "-pix_fmt", "bgr0")
        page = self.report("one.mkv", *["blurred.mkv"] * 64, "--metrics=psnr")
        self.assertLess(len(page), 4_500_000)
        self.assertEqual(page.count("visually lossless"), 64)
        exact = self.decode("one.mkv", "crop={}:{}:{}:{}".format(*self.region(page)))
        errors = [(a - b) ** 2 for a, b in zip(self.picture(page, "source"), exact, strict=True)]
        self.assertLess(math.sqrt(sum(errors) / len(errors)), 1.5)

    def test_the_report_shows_the_picture_that_was_scored(self):
        def first_scene(*arguments):
            return re.findall(r"base64,[^\"]*", self.report("ref.mkv", *arguments))[:4]

        self.derive("dis.mkv", "gap.mkv", "select='not(between(n,10,13))'")
        self.derive("gap.mkv", "closed.mkv", "setpts=N/FRAME_RATE/TB")
        self.derive("gap.mkv", "late.mkv", "trim=start_frame=3")
        expected = first_scene("gap.mkv")
        self.assertEqual(len(expected), 4)
        self.assertTrue(first_scene("closed.mkv") == expected)
        self.assertTrue(first_scene("late.mkv", "--sync=time") == expected)

    def test_the_charts_have_each_score_and_the_packets_of_each_second(self):
        self.synthesize("three.mkv", TEXTURE.format("160x90", 10, 3))
        self.ffmpeg("-i", "three.mkv", "-c:v", "mpeg4", "-q:v", "4", "-bf", "2", "three.mp4")
        charts = self.charts(self.report("three.mkv", "three.mp4", "--json=log.json"))
        scores = [float(f"{row['vmaf']:.5g}") for row in rows(self.load("log.json"))]
        self.assertEqual(charts["vmaf"]["series"][0]["values"], scores)
        self.assertEqual(charts["vmaf"]["times"], [n / 10 for n in range(30)])

        entries = ("-show_entries", "packet=pts_time,size", "-of", "json")
        packets = json.loads(self.call(FFPROBE, *entries, "three.mp4").stdout)["packets"]
        for second, rate in zip(range(3), charts["kbit/s"]["series"][0]["values"], strict=True):
            size = sum(int(p["size"]) for p in packets if int(float(p["pts_time"])) == second)
            self.assertAlmostEqual(rate, size * 8e-3, delta=0.01)

    def test_without_the_encode_a_merge_has_no_bit_rates(self):
        self.derive("dis.mkv", "gone.mkv", "null")
        self.fovea("compare", "ref.mkv", "gone.mkv", "--segment=1/1", "--json=part.json")
        self.assertIn("kbit/s", self.charts(self.report("part.json", command="merge")))
        (self.folder / "gone.mkv").unlink()
        self.assertEqual(list(self.charts(self.report("part.json", command="merge"))), ["vmaf"])

    def test_decoding_errors_are_marked(self):
        data = bytearray((self.folder / "lossy.mp4").read_bytes())
        data[len(data) // 2 : len(data) // 2 + 300] = bytes(300)
        (self.folder / "damaged.mp4").write_bytes(data)
        chart = self.charts(self.report("ref.mkv", "damaged.mp4", "--metrics=psnr"))["psnr_y"]
        (mark,) = (mark for mark in chart["marks"] if mark["label"] == "decoding_errors")
        self.assertTrue(0.5 < mark["time"] < 1.5, mark)

    def test_the_report_of_a_long_film_is_small_and_has_each_dip(self):
        frames, dips = 2 * 3600 * 24, (7, 50_000, 172_799)
        part = self.compare("ref.mkv", *["lossy.mp4"] * 3, "--metrics=psnr", "--segment=1/1")
        for encode in part["encodes"]:
            others = encode["rows"][0][3:]
            encode["rows"] = [
                [n, n / 24, 12.5 if n in dips else 40 + n % 7 / 7, *others] for n in range(frames)
            ]
        part["source"].update(frames=frames, seconds=frames / 24)
        (self.folder / "film.json").write_text(json.dumps(part))
        page = self.report("film.json", command="merge")
        self.assertLess(len(page), 3_000_000)
        chart = self.charts(page)["psnr_y"]
        self.assertEqual(len(chart["series"]), 3)
        for series in chart["series"]:
            points = zip(chart["times"], series["values"], strict=True)
            found = [round(time * 24) for time, value in points if value == 12.5]
            self.assertEqual(found, [dip - dip % 4 for dip in dips])
