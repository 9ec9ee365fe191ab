# SPDX-License-Identifier: LGPL-2.1-or-later
"""Packages, folders, and encodes that fail alone."""

import csv
import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

from harness import FFMPEG, FOVEA, CommandTest

GATE = ("--metrics=psnr", "--gate=psnr_y.mean>20")


class DeliveryTest(CommandTest):
    def table(self, *arguments, status=0):
        done = self.fovea("compare", *arguments, *GATE, "--csv=-", status=status)
        return list(csv.DictReader(done.stdout.splitlines()))

    def edit(self, name, pattern, replacement):
        path = self.folder / name
        path.write_text(re.sub(pattern, replacement, path.read_text(), count=1))


class Packages(DeliveryTest):
    def make(self, kind, gops=(12, 12, 12)):
        self.needs_x264()
        shutil.rmtree(self.folder / "p", ignore_errors=True)
        (self.folder / "p").mkdir()
        words = [
            "-i",
            "ref.mkv",
            "-f",
            "lavfi",
            "-i",
            "sine=d=2",
            "-c:v",
            "libx264",
            "-sc_threshold",
            "0",
        ]
        for number, (size, gop) in enumerate(
            zip(("320x180", "256x144", "160x90"), gops, strict=True)
        ):
            words += [
                "-map",
                "0",
                f"-s:v:{number}",
                size,
                f"-g:v:{number}",
                str(gop),
                f"-b:v:{number}",
                "400k",
            ]
        words += ["-map", "1", "-c:a", "aac"]
        if kind == "dash":
            self.ffmpeg(*words, "-seg_duration", "0.5", "p/all.mpd")
            return "p/all.mpd"
        streams = "v:0,agroup:a v:1,agroup:a v:2,agroup:a a:0,agroup:a"
        hls = ("-hls_time", "0.5", "-hls_playlist_type", "vod", "-master_pl_name", "all.m3u8")
        self.ffmpeg(
            *words,
            *hls,
            "-var_stream_map",
            streams,
            "-hls_segment_filename",
            "p/%v-%d.ts",
            "p/%v.m3u8",
        )
        return "p/all.m3u8"

    def assert_defect(self, manifest, code, expected):
        rows = self.table("ref.mkv", manifest, status=1)
        self.assertEqual([code in row["defects"] for row in rows], expected)
        self.assertEqual([row["verdict"] == "failed" for row in rows], expected)

    def test_each_video_variant_has_a_row(self):
        for kind in ("hls", "dash"):
            rows = self.table("ref.mkv", self.make(kind))
            self.assertEqual([row["width"] for row in rows], ["320", "256", "160"])
            self.assertEqual(len({row["encode"] for row in rows}), 3)
        self.assertEqual(len(self.table("ref.mkv", "p/all.mpd", "--encode-stream=v:1")), 1)

    def test_a_missing_segment(self):
        for kind, name, expected in (
            ("hls", "0-2.ts", [True, False, False]),
            ("hls", "1-0.ts", [False, True, False]),
            ("hls", "3-1.ts", [True, True, True]),
            ("dash", "chunk-stream1-00002.m4s", [False, True, False]),
            ("dash", "chunk-stream3-00002.m4s", [True, True, True]),
        ):
            with self.subTest(name):
                manifest = self.make(kind)
                (self.folder / "p" / name).unlink()
                self.assert_defect(manifest, "segments_missing", expected)

    def test_a_missing_segment_is_counted_once_and_has_its_time(self):
        manifest = self.make("hls")
        (self.folder / "p/3-2.ts").unlink()
        done = self.fovea("compare", "ref.mkv", manifest, *GATE, status=1)
        self.assertIn("segments_missing at 0:01.0: 1 segment is missing", done.stdout)

    def test_a_missing_variant(self):
        manifest = self.make("hls")
        (self.folder / "p/1.m3u8").unlink()
        rows = self.table("ref.mkv", manifest, status=2)
        self.assertEqual([row["verdict"] for row in rows], ["passed", "error", "passed"])

    def test_key_frames_that_do_not_line_up(self):
        for kind in ("hls", "dash"):
            self.assert_defect(
                self.make(kind, (13, 12, 12)), "key_frames_misaligned", [True, False, False]
            )
        self.table("ref.mkv", self.make("hls", (24, 12, 12)))

    def test_a_rate_above_the_declared(self):
        for kind, attribute in (("hls", ":BANDWIDTH="), ("dash", 'bandwidth="')):
            manifest = self.make(kind)
            self.edit(manifest, rf"{attribute}\d+", f"{attribute}50000")
            self.assert_defect(manifest, "bit_rate_exceeded", [True, False, False])

    def test_a_playlist_as_an_editor_saves_it(self):
        manifest = self.make("hls")
        expected = self.table("ref.mkv", manifest)
        path = self.folder / manifest
        path.write_bytes(
            path.read_bytes()
            .replace(b"\n", b" \r\n\r\n")
            .replace(b"#EXTM3U ", b"\xef\xbb\xbf#EXTM3U")
        )
        self.assertEqual(self.table("ref.mkv", manifest), expected)


class DashSegments(DeliveryTest):
    """Each way in which a manifest can address segments. Runs are killed, in case they loop."""

    SINGLE_FILE = ("-single_file", "1")
    LIST = ("-use_template", "0")
    TEMPLATE = ("-use_timeline", "0")

    @classmethod
    def make_clips(cls):
        pass

    def make(self, kind, frames, gop=50, seconds=2):
        shutil.rmtree(self.folder / "p", ignore_errors=True)
        (self.folder / "p").mkdir()
        source = f"testsrc2=size=96x64:rate=25,trim=end_frame={frames}"
        codec = ("-c:v", "mpeg4", "-q:v", "3", "-g", str(gop), "-sc_threshold", "1000000000")
        self.ffmpeg("-f", "lavfi", "-i", source, *codec, "s.mp4")
        self.ffmpeg("-i", "s.mp4", "-c", "copy", "-seg_duration", str(seconds), *kind, "p/m.mpd")

    def run_briefly(self, *command, **options):
        return self.call("timeout", "-s", "KILL", "10", *command, **options)

    def assert_passes(self, frames):
        done = self.run_briefly(FOVEA, "compare", "s.mp4", "p/m.mpd", *GATE, "--json=-")
        log = json.loads(done.stdout)
        self.assertEqual([row["frameNum"] for row in log["frames"]], list(range(frames)))
        self.assertEqual(log["fovea"]["frames_identical"], frames)
        self.assertEqual(log["fovea"]["warnings"], [])

    def assert_fails(self):
        done = self.run_briefly(FOVEA, "compare", "s.mp4", "p/m.mpd", *GATE, succeeds=False)
        self.assertEqual(done.returncode, 1, done.stderr)

    def test_byte_ranges_of_a_local_file(self):
        self.make(self.SINGLE_FILE, 125)
        self.assert_passes(125)
        last = re.findall(r'mediaRange="(\d+)', (self.folder / "p/m.mpd").read_text())[-1]
        os.truncate(self.folder / "p/m-stream0.mp4", int(last))
        self.assert_fails()

    def test_a_list_starts_at_its_first_segment_whatever_its_number(self):
        self.make(self.LIST, 125)
        for number in (1, 0, 7):
            self.edit("p/m.mpd", r'startNumber="\d+"', f'startNumber="{number}"')
            self.assert_passes(125)

    def test_a_seek_lands_in_the_right_segment(self):
        for kind in (self.SINGLE_FILE, self.LIST, self.TEMPLATE):
            self.make(kind, 125)
            output = ("-frames:v", "1", "-f", "md5", "-")
            sums = {
                self.run_briefly(FFMPEG, "-ss", "2.4", "-i", name, *output).stdout
                for name in ("s.mp4", "p/m.mpd")
            }
            self.assertEqual(len(sums), 1, kind)

    def test_a_template_of_any_duration(self):
        # The manifest says 4.0 seconds for both 100 and 101 frames.
        cases = [(frames, 50, 2) for frames in (99, 100, 101, 110, 125)]
        # Segments shorter than a second, and fewer segments than the duration implies.
        cases += [(48, 5, 0.2), (120, 30, 1)]
        for frames, gop, seconds in cases:
            with self.subTest(frames=frames, seconds=seconds):
                self.make(self.TEMPLATE, frames, gop, seconds)
                self.assert_passes(frames)

    def test_a_package_that_probing_reads_to_its_end(self):
        for kind in ((), self.SINGLE_FILE, self.LIST, self.TEMPLATE):
            for seconds in (0.2, 2):
                with self.subTest(kind=kind, seconds=seconds):
                    self.make(kind, 20, 5, seconds)
                    self.assert_passes(20)

    def test_a_missing_last_segment_fails(self):
        for kind, frames in (
            (self.LIST, 125),
            (self.TEMPLATE, 100),
            (self.TEMPLATE, 103),
            (self.TEMPLATE, 125),
        ):
            with self.subTest(kind=kind, frames=frames):
                self.make(kind, frames)
                max(self.folder.glob("p/chunk-*")).unlink()
                self.assert_fails()


class Failures(DeliveryTest):
    def test_a_signal_leaves_no_passing_result(self):
        results = (*GATE, "--json=stopped.json", "--csv=stopped.csv")
        self.fovea("compare", "ref.mkv", "dis.mkv", *results)
        self.derive("dis.mkv", "dis.nut", "null")
        command = (FOVEA, "compare", "ref.mkv", "-", *results)
        with subprocess.Popen(
            command, cwd=self.folder, stdin=subprocess.PIPE, stderr=subprocess.PIPE
        ) as run:
            run.stdin.write((self.folder / "dis.nut").read_bytes()[:2000000])
            run.terminate()
            self.assertIn(b"the run was interrupted", run.communicate()[1])
        self.assertEqual(run.returncode, 2)
        self.assertFalse(self.load("stopped.json")["fovea"]["gate"]["passed"])
        self.assertIn(",error,", (self.folder / "stopped.csv").read_text())
        self.assertEqual(list(self.folder.glob(".*")), [])

    def test_an_encode_fails_alone_and_leaves_no_passing_result(self):
        results = (*GATE, "--json=log%d.json", "--junit=junit.xml", "--report=report.html")
        self.fovea("compare", "ref.mkv", "dis.mkv", "dis.mkv", "dis.mkv", *results)
        (self.folder / "text.mp4").write_text("no video")
        self.derive("ref.mkv", "hdr.mkv", "lutyuv=y=val/2,setparams=color_trc=smpte2084")
        for name in ("text.mp4", "none.mp4", "hdr.mkv"):
            done = self.fovea(
                "compare", "ref.mkv", "dis.mkv", name, "lossy.mp4", *results, status=2
            )
            self.assertEqual(done.stderr.count("\n"), 1, done.stderr)
            passed = [self.load(f"log{n}.json")["fovea"]["gate"]["passed"] for n in range(3)]
            self.assertEqual(passed, [True, False, True])
            suites = ElementTree.parse(self.folder / "junit.xml").getroot()
            self.assertEqual([s.get("errors") for s in suites], ["0", "1", "0"])
            self.assertIn(name, suites.find("*/testcase/error").get("message"))
            self.assertIn(name, (self.folder / "report.html").read_text())
        for videos in (("none.mp4", "dis.mkv"), ("ref.mkv", "hdr.mkv")):
            self.fovea("compare", "ref.mkv", "dis.mkv", *results)
            self.fovea("compare", *videos, *results, status=2)
            self.assertFalse(self.load("log0.json")["fovea"]["gate"]["passed"])
            self.assertIn('errors="1"', (self.folder / "junit.xml").read_text())
            self.assertNotIn('class="passed"', (self.folder / "report.html").read_text())


class Folders(DeliveryTest):
    def test_videos_are_matched_by_name(self):
        for folder, names in (
            ("src", ("a.mkv", "a_b.mkv", "=1+1.mkv", "lone.mkv", "notes.txt")),
            ("=enc", ("a.mp4", "a_720p.mp4", "a_b.mp4", "=1+1.mp4", "stray.mp4", "a.srt")),
        ):
            (self.folder / folder).mkdir()
            for name in names:
                shutil.copy(
                    self.folder / ("ref.mkv" if folder == "src" else "lossy.mp4"),
                    self.folder / folder / name,
                )
        (self.folder / "=enc/a_720p.mp4").write_text("no video")
        rows = self.table("src", "=enc", "--json=all.json", "--junit=all.xml", status=2)
        self.assertEqual(
            [(row["source"], row["encode"], row["verdict"]) for row in rows],
            [
                ("src/=1+1.mkv", "'=enc/=1+1.mp4", "passed"),
                ("src/a.mkv", "'=enc/a.mp4", "passed"),
                ("src/a.mkv", "'=enc/a_720p.mp4", "error"),
                ("src/a_b.mkv", "'=enc/a_b.mp4", "passed"),
                ("src/lone.mkv", "", "error"),
                ("", "'=enc/stray.mp4", "error"),
            ],
        )
        alone = self.compare("ref.mkv", "lossy.mp4", *GATE)["pooled_metrics"]["psnr_y"]["mean"]
        self.assertEqual(float(rows[0]["psnr_y"]), alone)
        self.assertAlmostEqual(self.load("all.json")["encodes"][0]["means"]["psnr_y"], alone, 5)
        self.assertEqual(len(ElementTree.parse(self.folder / "all.xml").getroot()), len(rows))
        self.assert_error("Unknown metric", "compare", "src", "=enc", "--metrics=best")


class Numbers(CommandTest):
    def parts(self, *arguments, numbers=(1, 2, 3)):
        for number in numbers:
            self.fovea(
                "compare",
                *arguments,
                "--metrics=psnr",
                f"--segment={number}/3",
                f"--json=p{number}.json",
            )
        return "p1.json", "p2.json", "p3.json"

    def test_a_merge_has_the_bit_rate_of_one_pass(self):
        for name, codec in (("b.avi", "mpeg4"), ("b.mpg", "mpeg2video")):
            self.ffmpeg("-i", "ref.mkv", "-c:v", codec, "-bf", "2", "-g", "6", "-q:v", "8", name)
            merged = json.loads(
                self.fovea("merge", *self.parts("ref.mkv", name), "--json=-").stdout
            )
            self.assertEqual(
                merged["fovea"]["inputs"], self.compare("ref.mkv", name)["fovea"]["inputs"]
            )

    def test_parts_of_two_files_of_one_size_are_refused(self):
        self.ffmpeg("-i", "ref.mkv", "-vf", "scale=640:360", "big.y4m")
        self.parts("ref.mkv", "big.y4m")
        with (self.folder / "big.y4m").open("r+b") as file:
            file.seek(100_000)
            file.write(bytes(1000))
        self.assert_error(
            "differ in their encodes", "merge", *self.parts("ref.mkv", "big.y4m", numbers=(2,))
        )

    def test_bdrate_passes_over_the_logs_of_an_earlier_run(self):
        for quantiser in (2, 3, 6, 12, 24):
            self.ffmpeg(
                "-i", "ref.mkv", "-c:v", "mpeg4", "-q:v", str(quantiser), f"q{quantiser}.mp4"
            )
        names = [f"q{quantiser}.mp4" for quantiser in (3, 6, 12, 24)]
        self.fovea("compare", "ref.mkv", *names, "q2.mp4", "--json=A%d.json")
        for pattern in ("A%d.json", "B%d.json"):
            self.fovea("compare", "ref.mkv", *names, f"--json={pattern}")
        self.assertIn("from 4 and 4 points", self.fovea("bdrate", "A%d.json", "B%d.json").stdout)
