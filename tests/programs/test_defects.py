# SPDX-License-Identifier: LGPL-2.1-or-later
"""A gate that passes means a good encode."""

import json
import signal
import subprocess
from xml.etree import ElementTree

from harness import FFMPEG, CommandTest, StereoTest, both, on_distorted, on_reference

GATE = "gate=psnr_y.mean>0:metrics=psnr"
RESTAMP = "setpts=N/FRAME_RATE/TB"
BLACK = "lut=16:128:128"
FREEZE = "split[a][b];[a][b]freezeframes=10:33:10"
PQ = "format=yuv420p10le,setparams=color_trc=smpte2084"


def defects(log):
    return [defect["code"] for defect in log["fovea"]["defects"]]


class Defects(CommandTest):
    def assert_fails(self, code, prefix, frame=None, gate=GATE, **inputs):
        log = self.score(gate, prefix, succeeds=False, **inputs)
        self.assertEqual(defects(log), [code])
        self.assertFalse(log["fovea"]["gate"]["passed"])
        self.assertRegex(log["stderr"], rf"Gate FAILED: the defect {code} at \d")
        if frame is not None:
            defect = log["fovea"]["defects"][0]
            self.assertAlmostEqual(defect["frame"], frame, delta=1)
            self.assertAlmostEqual(defect["time"], defect["frame"] * 1001 / 24000, delta=0.002)
        waived = self.score(f"{gate}:allow=tag_lost|{code}", prefix, **inputs)
        self.assertEqual([d["allowed"] for d in waived["fovea"]["defects"]], [True])

    def test_broken_pictures(self):
        for code, filters, frame in (
            ("color_lost", "hue=s=0", 0),
            ("color_lost", "extractplanes=y", 0),
            ("chroma_swapped", "swapuv=enable='gte(n,30)'", 30),
            ("colors_differ", "hue=h=90", 0),
            ("levels_differ", "scale=out_range=pc,setparams=range=tv", 0),
            ("levels_differ", "lutyuv=y=val+7:enable='gte(n,22)'", 22),
            ("blank_frames", f"{BLACK}:enable='between(n,12,30)'", 12),
            ("frozen_frames", FREEZE, 11),
            ("picture_lost", "crop=280:180", 0),
            ("picture_shifted", "crop=318:180:0:0,pad=320:180:2:0", 0),
            ("shape_differs", "scale=240:180,setsar=1", 0),
        ):
            with self.subTest(filters):
                self.assert_fails(code, on_distorted(filters), frame)

    def test_broken_timing(self):
        for code, filters, frame in (
            ("ends_early", "trim=end_frame=1", None),
            ("ends_early", "trim=end_frame=45", 45),
            ("frames_lost", f"trim=start_frame=1,{RESTAMP}", 0),
            ("frames_lost", f"select='n-20',{RESTAMP}", 20),
            ("frames_lost", "framestep=2,select='n-10'", 21),
            ("frames_inserted", f"loop=24:1:20,{RESTAMP}", 20),
        ):
            with self.subTest(filters):
                self.assert_fails(code, on_distorted(filters), frame)
        self.assert_fails("ends_early", on_reference("trim=end_frame=24"), 24)

    def test_a_freeze_of_colourful_video_is_only_a_freeze(self):
        self.ffmpeg("-f", "lavfi", "-i", "testsrc2=320x180:d=2", "-c:v", "ffv1", "bars.mkv")
        self.assert_fails("frozen_frames", on_distorted(FREEZE), dis="bars.mkv", ref="bars.mkv")

    def test_a_black_source(self):
        self.assert_fails("blank_reference", on_reference(BLACK))
        self.assert_fails("blank_reference", both(BLACK))

    def test_a_fine_pattern_is_not_a_blank_source(self):
        log = self.score("align=0", on_reference("geq=lum='255*mod(X+Y,2)':cb=128:cr=128"))
        self.assertNotIn("blank_reference", [d["code"] for d in log["fovea"]["diagnostics"]])

    def test_lost_tags(self):
        lost = "format=yuv420p10le,setparams=color_trc=unknown"
        psnr = "metrics=psnr:gate=psnr_y.mean>1"
        self.assert_fails("tag_lost", f"[0]{lost}[d];[1]{PQ}[r];[d][r]", gate=psnr)
        self.derive("dis.mkv", "full.nut", "scale=out_range=pc,setparams=range=unknown")
        self.assert_fails("tag_lost", "", dis="full.nut")

    def test_swapped_inputs(self):
        self.assert_fails("inputs_swapped", "", dis="ref.mkv", ref="dis.mkv")

    def test_what_is_no_defect(self):
        for options, prefix in (
            *(
                ("", on_distorted(filters))
                for filters in (
                    "null",
                    "unsharp=5:5:1",
                    "scale=128:72",
                    "scale=240:180",
                    "pad=320:240:0:30",
                    "crop=320:176",
                    "tpad=start=30:stop=30",
                    "fps=12",
                    "fps=12000/1001",
                    "fps=20",
                    "fps=60",
                    "drawbox=280:10:30:16:red:fill",
                    "drawbox=60:150:200:20:white:fill:enable='between(n,12,30)'",
                    "trim=end_frame=46",
                    f"loop=1:1:20,{RESTAMP}",
                )
            ),
            ("", on_reference("pad=320:240:0:30")),
            ("", on_reference("tpad=start=12:stop=12")),
            ("", both(FREEZE).replace("split[a][b];[a][b]", "split[e][f];[e][f]", 1)),
            ("", both(f"{BLACK}:enable='between(n,12,30)'")),
            ("", both("hue=s=0")),
            (
                "",
                f"[0]loop=20:1:20,{RESTAMP},select='not(between(n,20,39))'[d];[1]loop=20:1:20,{RESTAMP}[r];[d][r]",
            ),
            ("end_frame=12", on_distorted("trim=end_frame=12")),
            ("start_time=0.5:end_time=1", on_distorted("trim=end_frame=26")),
            ("start_frame=10", on_distorted(f"trim=start_frame=10,{RESTAMP}")),
        ):
            with self.subTest(options=options, prefix=prefix):
                self.assertEqual(defects(self.score(f"{GATE}:{options}", prefix)), [])
        self.assertEqual(defects(self.score(GATE, after=("-frames:v", "10"))), [])

    def test_a_slightly_lower_rate_from_ffmpegs_r_option(self):
        self.ffmpeg("-i", "dis.mkv", "-r", "22", "-fps_mode", "cfr", "-c:v", "ffv1", "r22.mkv")
        self.assertEqual(defects(self.score(GATE, dis="r22.mkv")), [])

    def test_the_bands_of_a_slow_gradient(self):
        self.needs_x264()
        # The bands of the second fit better if they are shifted.
        for colours in ("c0=SkyBlue:c1=Navy", "c0=0x006758:c1=0x989008"):
            source = f"gradients=384x216:d=4:speed=0.002:seed=1:{colours},format=yuv420p10le"
            self.ffmpeg("-f", "lavfi", "-i", source, "-c:v", "ffv1", "sky.mkv")
            self.ffmpeg(
                "-i", "sky.mkv", "-s", "192x108", "-pix_fmt", "yuv420p", "-crf", "38", "sky.mp4"
            )
            self.assertEqual(defects(self.score(GATE, dis="sky.mp4", ref="sky.mkv")), [])

    def test_without_a_gate_a_defect_is_only_reported(self):
        self.assertEqual(defects(self.score(prefix=on_distorted("swapuv"))), ["chroma_swapped"])
        self.assert_refused("quality=LOG:allow=colour_lost", "unknown code 'colour_lost'")

    def test_the_command_names_a_defect_everywhere(self):
        broken = self.derive("dis.mkv", "broken.mkv", "swapuv=enable='gte(n,24)'")
        job = ("compare", "ref.mkv", broken, "dis.mkv", "--gate=vmaf.mean>80")
        done = self.fovea(*job, "--junit=j.xml", "--report=r.html", "--json=l%d.json", status=1)
        self.assertRegex(done.stdout, r"FAILED, chroma_swapped\n.* passed\n")
        for text in (done.stdout, (self.folder / "r.html").read_text()):
            self.assertIn("chroma_swapped at 0:01.0", text)
        (case,) = ElementTree.parse(self.folder / "j.xml").iterfind("*/testcase[failure]")
        self.assertEqual(case.get("name"), "chroma_swapped")
        self.assertIn("at 0:01.0", case[0].get("message"))
        self.assertEqual(defects(self.load("l0.json")), ["chroma_swapped"])
        for allow in ("all", "chroma_swapped"):
            self.fovea(*job, f"--allow={allow}", "--allow=color_lost")

    def test_a_merge_has_the_defects_of_one_pass(self):
        for code, filters in (("ends_early", "trim=end_frame=24"), ("color_lost", "hue=s=0")):
            job = (
                "compare",
                "ref.mkv",
                self.derive("dis.mkv", "e.mkv", filters),
                "--gate=vmaf.mean>1",
            )
            for number in (1, 2):
                self.fovea(*job, f"--segment={number}/2", f"--json=p{number}.json")
            merged = self.fovea("merge", "p1.json", "p2.json", "--json=-", status=1).stdout
            self.assertEqual(
                json.loads(merged)["fovea"]["defects"],
                self.compare(*job[1:], status=1)["fovea"]["defects"],
            )
            self.fovea("merge", "p1.json", "p2.json", f"--allow={code}")

    def test_damage_fails_at_any_thread_count(self):
        self.needs_x264()
        self.ffmpeg("-i", "ref.mkv", "-c:v", "libx264", "whole.mp4")
        data = bytearray((self.folder / "whole.mp4").read_bytes())
        data[len(data) // 2 : len(data) // 2 + 100] = bytes(100)
        (self.folder / "damaged.mp4").write_bytes(data)
        for threads in ("1", "2", "8"):
            log = self.compare(
                "ref.mkv", "damaged.mp4", "--gate=vmaf.mean>1", f"--threads={threads}", status=1
            )
            self.assertIn("decoding_errors", defects(log))
            log = self.score(GATE, dis="damaged.mp4", before=("-threads", threads), succeeds=False)
            self.assertIn("decoding_errors", defects(log))

    def test_an_interrupted_run(self):
        graph = f"testsrc2=size=96x64,split,quality={GATE}:log_path=stopped.json"
        command = [FFMPEG, "-lavfi", graph, "-f", "null", "-"]
        for key in (b"q", None):
            with subprocess.Popen(
                command, cwd=self.folder, stdin=subprocess.PIPE, stderr=subprocess.PIPE
            ) as process:
                while b"Writing the log" not in process.stderr.readline():
                    self.assertIsNone(process.poll())
                if not key:
                    process.send_signal(signal.SIGTERM)
                process.communicate(key, timeout=60)
            self.assertNotEqual(process.returncode, 0)
            self.assertEqual(defects(self.load("stopped.json")), ["interrupted"])
            self.assertFalse(self.load("stopped.json")["fovea"]["gate"]["passed"])

    def test_a_repeated_gate_adds_to_the_earlier(self):
        first, second = "vmaf.mean>99", "vmaf.min>1"
        for log in (
            self.score(f"gate={first}:gate={second}", succeeds=False),
            self.compare("ref.mkv", "dis.mkv", f"--gate={first}", f"--gate={second}", status=1),
        ):
            conditions = log["fovea"]["gate"]["conditions"]
            self.assertEqual([c["condition"] for c in conditions], [first, second])
        log = self.compare("ref.mkv", "dis.mkv", "--metrics=psnr", "--metrics=ssim")
        self.assertLessEqual({"psnr_y", "float_ssim"}, set(log["pooled_metrics"]))


class StereoDefects(StereoTest):
    def test_frames_that_were_not_measured_fail_a_gate(self):
        gate, late = "gate=near_pct.max<50", f"{BLACK}:enable='gte(n,1)'"
        log = self.match(gate, f"[1]{late}[r];[0][r]", succeeds=False)
        self.assertIn("no_matches", defects(log))
        self.match(f"{gate}:allow=all", f"[1]{late}[r];[0][r]")
        self.assertEqual(defects(self.match(gate, both(late))), [])

    def test_a_repeated_gate_adds_to_the_earlier(self):
        log = self.match("gate=valid.min>2:gate=valid.min>0", succeeds=False)
        self.assertEqual([c["passed"] for c in log["fovea"]["gate"]["conditions"]], [False, True])
