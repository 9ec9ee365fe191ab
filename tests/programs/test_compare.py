# SPDX-License-Identifier: LGPL-2.1-or-later
"""fovea compare and fovea merge."""

import json
import os
import pty
import shutil
import subprocess
from xml.etree import ElementTree

from harness import (
    FOOTAGE_FRAMES,
    FOVEA,
    ODD_NAME,
    OLDER_LOG,
    SOURCE,
    STAND_IN,
    CommandTest,
    mean,
    with_stand_in,
)


class Compare(CommandTest):
    def test_it_gives_the_filters_logs(self):
        self.derive("lossy.mp4", "small.mkv", "scale=160:90,framestep=2")
        done = self.fovea(
            "compare",
            "ref.mkv",
            "lossy.mp4",
            "small.mkv",
            "--metrics=vmaf+psnr",
            "--json=log%d.json",
        )
        for number, name in enumerate(("lossy.mp4", "small.mkv")):
            got, expected = (
                self.load(f"log{number}.json"),
                self.score("metrics=vmaf+psnr", dis=name),
            )
            for key in ("frames", "pooled_metrics", "aggregate_metrics"):
                self.assertEqual(got[key], expected[key])
            self.assertEqual(got["fovea"]["warnings"][:1], expected["fovea"]["warnings"][:1])
            self.assertRegex(
                done.stdout, rf"(?m)^{name} +\d+x\d+ +\w+ +\d+ +{mean(got):.2f} .* no gate$"
            )
        self.assertEqual(len(self.load("log1.json")["frames"]), FOOTAGE_FRAMES // 2)
        self.assertEqual(
            len(self.compare("ref.mkv", "small.mkv", "--hold=1")["frames"]), FOOTAGE_FRAMES
        )
        self.assertNotIn("\r", done.stderr)
        self.ffmpeg("-i", "lossy.mp4", "-c", "copy", "-f", "rawvideo", "packets")
        bits = 8 * (self.folder / "packets").stat().st_size
        rate = self.load("log0.json")["fovea"]["inputs"][0]["bit_rate"]
        self.assertAlmostEqual(rate, bits / (FOOTAGE_FRAMES * 1001 / 24000), delta=rate / 1000)

    def test_gates_and_any_name(self):
        shutil.copy(self.folder / "lossy.mp4", self.folder / ODD_NAME)
        gate = "--gate=vmaf.mean>97|frames.missing==0"
        done = self.fovea(
            "compare",
            "ref.mkv",
            ODD_NAME,
            "ref.mkv",
            gate,
            "--junit=junit.xml",
            "--report=report.html",
            status=1,
        )
        self.assertRegex(done.stdout, r"ü\.mp4 .* FAILED\nref\.mkv .* passed\n")
        suites = ElementTree.parse(self.folder / "junit.xml").getroot()
        self.assertEqual(
            [(s.get("name"), s.get("failures")) for s in suites],
            [(ODD_NAME.replace("\n", "?"), "1"), ("ref.mkv", "0")],
        )
        self.assertEqual(
            [case.get("name") for case in suites.iterfind("*/testcase[failure]")], ["vmaf.mean>97"]
        )
        page = (self.folder / "report.html").read_text()
        self.assertNotIn("<b>%d", page)
        self.assertEqual(page.count("<img"), 4 * page.count("<h3>"))
        self.assertEqual(self.compare("ref.mkv", ODD_NAME)["fovea"]["inputs"][0]["name"], ODD_NAME)

    def test_a_change_of_size_gives_one_score(self):
        self.needs_x264()
        for name, filters in (
            ("a.h264", "trim=end_frame=24"),
            ("b.h264", "trim=start_frame=24,scale=160:90"),
        ):
            self.ffmpeg("-i", "ref.mkv", "-vf", filters, "-fps_mode", "passthrough", name)
        self.join("both.h264", "a.h264", "b.h264")
        expected = self.score("sync=index", dis="both.h264", before=("-reinit_filter", "0"))
        self.assertEqual(self.compare("ref.mkv", "both.h264")["frames"], expected["frames"])

    def test_videos_are_turned_as_ffmpeg_turns_them(self):
        for degrees, flip in (
            (90, ()),
            (180, ()),
            (270, ()),
            (90, ("-display_hflip",)),
            (0, ("-display_vflip",)),
        ):
            self.ffmpeg(
                "-display_rotation",
                str(degrees),
                *flip,
                "-i",
                "lossy.mp4",
                "-c",
                "copy",
                "-t",
                "0.3",
                "tagged.mp4",
            )
            self.derive("tagged.mp4", "upright.mkv", "null")
            self.assertEqual(
                mean(self.compare("tagged.mp4", "upright.mkv", "--metrics=psnr"), "psnr_y"), 60
            )

    def test_decoding_errors_are_counted(self):
        data = bytearray((self.folder / "lossy.mp4").read_bytes())
        data[len(data) // 2 : len(data) // 2 + 300] = bytes(300)
        (self.folder / "damaged.mp4").write_bytes(data)
        whole = (self.folder / "dis.mkv").read_bytes()
        (self.folder / "cut.mkv").write_bytes(whole[: len(whole) // 2])
        for name in ("damaged.mp4", "cut.mkv"):
            done = self.fovea("compare", "ref.mkv", name, "--json=log.json")
            self.assertRegex(done.stdout, r"no gate, .*\d+ decoding error")
            self.assertGreater(self.load("log.json")["fovea"]["inputs"][0]["decoding_errors"], 0)
            self.assert_error(f"'{name}' is damaged", "compare", "ref.mkv", name, "--strict")

    def test_a_terminal_gets_a_bar(self):
        ours, theirs = pty.openpty()
        subprocess.run(
            [FOVEA, "compare", "ref.mkv", "dis.mkv"],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            stderr=theirs,
            check=True,
        )
        self.assertRegex(os.read(ours, 65536), rb"(?s)^\rScoring \[[# ]{30}\] +\d+%.*\r\x1b\[K$")
        os.close(ours)
        os.close(theirs)

    def test_what_a_gpu_cannot_decode_is_uploaded(self):
        if not STAND_IN.exists():
            self.skipTest("this build has no stand-in CUDA driver")
        log = self.compare(
            "ref.mkv", "dis.mkv", "--hwaccel=cuda", "--metrics=psnr", env=with_stand_in()
        )
        self.assertEqual(log["fovea"]["backend"], "cuda")
        self.assertIn(
            "The source is decoded on the host, and uploaded", log["fovea"]["conversions"]
        )
        self.assertEqual(log["frames"], self.score("metrics=psnr")["frames"])

    def test_a_hwaccel_that_cannot_start_is_no_damage(self):
        if not STAND_IN.exists():
            self.skipTest("this build has no stand-in CUDA driver")
        self.ffmpeg("-i", "ref.mkv", "-frames:v", "3", "-c:v", "mpeg2video", "mpeg2.mkv")
        options = ("--hwaccel=cuda", "--metrics=psnr", "--strict")
        log = self.compare("mpeg2.mkv", "mpeg2.mkv", *options, env=with_stand_in())
        self.assertEqual(len(log["frames"]), 3)

    def test_bad_input_is_one_error_and_loses_nothing(self):
        (self.folder / "older.json").write_text(OLDER_LOG)
        (self.folder / "text.mp4").write_text("no video")
        self.assert_error(
            "cannot read the encode 'none.mp4': No such file", "compare", "ref.mkv", "none.mp4"
        )
        self.assert_error(
            "'text.mp4': it is damaged, or of a format", "compare", "ref.mkv", "text.mp4"
        )
        before = sorted(self.folder.iterdir())
        for message, *arguments in (
            ("Unknown metric", "dis.mkv", "--metrics=best"),
            ("unknown pool 'avg'", "dis.mkv", "--gate=vmaf.avg>1"),
            ("needs a %d", "dis.mkv", "lossy.mp4"),
            ("it is one of the inputs", "dis.mkv", "--report=./dis.mkv"),
            ("cannot write the JUnit file 'none/junit.xml'", "dis.mkv", "--junit=none/junit.xml"),
            ("older.json", "dis.mkv", "--model=older.json"),
            ("another output of this run", "dis.mkv", "--report=older.json"),
            ("--align takes an integer", "dis.mkv", "--align=some"),
            ("must be a plain file", "/dev/stdin", "--segment=1/2"),
            (
                "cannot be used with --subsample or --sync",
                "dis.mkv",
                "--segment=1/2",
                "--sync=time",
            ),
            ("K from 1 to N", "dis.mkv", "--segment=0/2"),
            ("--hold takes auto, 1 or 0", "dis.mkv", "--hold=some"),
            ("takes cuda or vulkan", "dis.mkv", "--hwaccel=magic"),
            ("give a source and",),
        ):
            with self.subTest(message):
                self.assert_error(message, "compare", "--json=older.json", "ref.mkv", *arguments)
        self.assertEqual(sorted(self.folder.iterdir()), before)
        self.assertEqual((self.folder / "older.json").read_text(), OLDER_LOG)
        self.assertIn(
            "No space left",
            self.fovea("compare", "ref.mkv", "dis.mkv", "--json=/dev/full", status=2).stderr,
        )

    def test_help_completion_and_the_man_page_have_the_same_words(self):
        def complete(*words):
            script = f'. "$0"; COMP_WORDS=("$@"); COMP_CWORD={len(words)}; _fovea "$1"; '
            script += 'echo "${COMPREPLY[@]}"'
            return self.call(
                "bash", "-c", script, SOURCE / "tools/fovea-completion.bash", FOVEA, *words
            ).stdout.split()

        manual = (SOURCE / "doc/fovea.1").read_text().replace("\\-", "-")
        self.assertEqual(complete("compare", "--ju"), ["--junit"])
        self.assertIn("bdrate", complete(""))
        for command in set(complete("")) - {"--version"}:
            self.assertIn(f"fovea {command}", manual)
            for option in complete(command, "--"):
                self.assertIn(option, manual)


class Segments(CommandTest):
    def make_parts(self, count, *arguments):
        parts = [f"part{number}.json" for number in range(count, 0, -1)]
        for number in range(1, count + 1):
            self.fovea(
                "compare", *arguments, f"--segment={number}/{count}", f"--json=part{number}.json"
            )
        return parts

    def assert_merges(self, source, *encodes, counts=(3, 7)):
        arguments = (
            source,
            *encodes,
            "--metrics=vmaf+psnr",
            "--gate=frames.extra<99",
            "--allow=all",
        )
        table = self.fovea("compare", *arguments, "--json=whole%d.json").stdout
        for count in counts:
            merged = self.fovea(
                "merge", *self.make_parts(count, *arguments), "--json=merged%d.json"
            )
            # These segments are shorter than the shortest freeze that counts.
            frozen = ", frozen_frames allowed"
            self.assertEqual(merged.stdout.replace(frozen, ""), table.replace(frozen, ""))
            for number in range(len(encodes)):
                logs = [self.load(f"{name}{number}.json") for name in ("merged", "whole")]
                for log in logs:
                    del log["fps"], log["fovea"]["warnings"]
                    log["fovea"].pop("frames_identical", None)
                    log["fovea"]["defects"] = [
                        d for d in log["fovea"]["defects"] if d["code"] != "frozen_frames"
                    ]
                    log["fovea"]["diagnostics"] = [
                        d for d in log["fovea"]["diagnostics"] if d["severity"] == "info"
                    ]
                self.assertEqual(*logs)

    def test_jobs_give_the_result_of_one_pass(self):
        videos = ("ref.mkv", "dis.mkv", "lossy.mp4")
        whole = self.fovea("compare", *videos, "--json=whole%d.json")
        split = self.fovea("compare", *videos, "--jobs=3", "--json=split%d.json")
        self.assertEqual(split.stdout, whole.stdout)
        for number in range(2):
            logs = [self.load(f"{name}{number}.json") for name in ("split", "whole")]
            self.assertEqual(logs[0]["frames"], logs[1]["frames"])

    def test_jobs_that_fail_give_one_error(self):
        job = ("compare", "ref.mkv", "dis.mkv", "--jobs=3")
        self.assert_error("nothing", *job, "--metrics=nothing")
        self.assert_error("--jobs cannot be used with --subsample", *job, "--subsample=2")
        self.assert_error("--jobs cannot be used with --segment", *job, "--segment=1/2")

    def test_open_gops_in_any_container(self):
        self.needs_x264()
        x264 = ("-c:v", "libx264", "-g", "6", "-x264-params", "open-gop=1:scenecut=0:b-adapt=0")
        for name in ("open.mp4", "open.ts", "open.h264"):
            self.ffmpeg("-i", "ref.mkv", *x264, name)
        self.ffmpeg(
            "-i",
            "ref.mkv",
            "-c:v",
            "libx264",
            "-g",
            "8",
            "-x264-params",
            "intra-refresh=1",
            "refresh.mkv",
        )
        self.assert_merges(
            "ref.mkv", "open.mp4", "open.ts", "open.h264", "refresh.mkv", "lossy.mp4"
        )
        self.assert_merges("open.ts", "lossy.mp4", counts=(5,))
        self.assert_merges("open.h264", "lossy.mp4", counts=(1, 5))

    def test_other_rates_lengths_and_gaps(self):
        self.derive("dis.mkv", "half.mkv", "framestep=2,scale=160:90")
        self.derive("dis.mkv", "short.mkv", "trim=end_frame=10")
        self.derive("dis.mkv", "gap.mkv", "select='not(between(n,12,33))'")
        self.assert_merges("ref.mkv", "half.mkv", "short.mkv", "gap.mkv")
        self.assert_merges("gap.mkv", "dis.mkv", "half.mkv")
        self.assert_merges("short.mkv", "dis.mkv", counts=(13,))

    def test_a_segment_reads_only_its_part(self):
        self.derive("dis.mkv", "long.mkv", "loop=3:48,setpts=N/FRAME_RATE/TB")
        data = bytearray((self.folder / "long.mkv").read_bytes())
        data[len(data) // 8 : len(data) // 4] = bytes(len(data) // 4 - len(data) // 8)
        (self.folder / "holed.mkv").write_bytes(data)
        self.ffmpeg("-i", "long.mkv", "-c:v", "mpeg4", "-q:v", "2", "-g", "4", "keyed.mkv")
        parts = [
            self.compare("keyed.mkv", name, "--segment=4/4") for name in ("holed.mkv", "long.mkv")
        ]
        self.assertEqual(*(part["encodes"][0]["rows"] for part in parts))
        self.assertEqual(parts[0]["encodes"][0]["video"]["decoding_errors"], 0)

    def test_an_encode_that_ends_at_a_joint_is_warned_of(self):
        self.derive("dis.mkv", "early.mkv", "trim=end_frame=24")
        said = self.fovea("merge", *self.make_parts(2, "ref.mkv", "early.mkv")).stderr
        self.assertIn("In all, 24 of the source's 48 frames", said)

    def test_time_stamps_that_jump_are_followed_only_in_one_pass(self):
        for name, part in (("a.ts", "end_frame=24"), ("b.ts", "start_frame=24")):
            self.ffmpeg(
                "-i",
                "ref.mkv",
                "-vf",
                f"trim={part},setpts=PTS-STARTPTS",
                "-c:v",
                "mpeg4",
                "-q:v",
                "3",
                name,
            )
        self.join("both.ts", "a.ts", "b.ts")
        self.assertEqual(
            len(self.compare("ref.mkv", "both.ts", "--report=both.html")["frames"]), FOOTAGE_FRAMES
        )
        self.assertNotIn("could not be read", (self.folder / "both.html").read_text())
        self.assert_error(
            "time stamps jump", "compare", "ref.mkv", "both.ts", "--segment=1/1", "--json=-"
        )

    def test_a_merge_has_its_own_gate_and_report(self):
        shutil.copy(self.folder / "lossy.mp4", self.folder / "moved.mp4")
        parts = self.make_parts(2, "ref.mkv", "moved.mp4")
        self.fovea("merge", *parts, "--gate=vmaf.min>99", "--report=with.html", status=1)
        (self.folder / "moved.mp4").unlink()
        self.fovea("merge", *parts, "--report=without.html")
        self.assertIn("<img", (self.folder / "with.html").read_text())
        self.assertIn("could not be read again", (self.folder / "without.html").read_text())

    def test_parts_that_are_not_one_job_are_refused(self):
        for name, *arguments in (
            ("encode", "lossy.mp4", "--segment=2/3"),
            ("options", "dis.mkv", "--segment=2/3", "--metrics=psnr"),
            ("count", "dis.mkv", "--segment=2/4"),
            ("log", "dis.mkv"),
        ):
            self.fovea("compare", "ref.mkv", *arguments, f"--json={name}.json")
        last, middle, first = self.make_parts(3, "ref.mkv", "dis.mkv")
        (self.folder / "cut.json").write_bytes((self.folder / middle).read_bytes()[:2000])
        shifted, holed = self.load(middle), self.load(middle)
        shifted["source"]["entry"][1] += 1
        holed["encodes"][0]["rows"][1].pop()
        for name, part in (("shifted", shifted), ("holed", holed)):
            (self.folder / f"{name}.json").write_text(json.dumps(part))
        for message, *others in (
            ("segment 2/3 is missing",),
            ("segment 2/3 was given twice", middle, middle),
            ("differ in their encodes", "encode.json"),
            ("differ in their options", "options.json"),
            ("differ in their count of segments", "count.json"),
            ("'log.json' is not a valid result", "log.json"),
            ("'cut.json' is not a Fovea result", "cut.json"),
            ("do not join", "shifted.json"),
            ("a row lacks a number", "holed.json"),
            ("it is one of the inputs", middle, f"--json={first}"),
        ):
            with self.subTest(message):
                self.assert_error(message, "merge", "--json=never.json", first, last, *others)
        self.assertFalse((self.folder / "never.json").exists())
