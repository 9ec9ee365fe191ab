# SPDX-License-Identifier: LGPL-2.1-or-later
"""fovea bench. Nothing here depends on how long anything takes."""

import json
import statistics
import sys

from harness import BUILD, FFMPEG, FOVEA, FRAMES, ProgramTest

QUICK = ("--sizes", "64x48", "--cpu", "c", "--metrics", "vif", "--frames", "3")

# Answers as libvmaf's program does, with the sum of the luma that it was given as the score.
STAND_IN = """
import json, sys, time
if "--version" in sys.argv:
    print("stand-in")
    sys.exit()
options = dict(word.split("=", 1) for word in sys.argv if "=" in word)
assert options["--cpumask"] == "63"
frames = int(options["--frame_cnt"])
pixels = int(options["--width"]) * int(options["--height"])
data = open(options["--distorted"], "rb").read()
assert len(data) == 3 * pixels * 3 // 2
if "--feature" in options:
    time.sleep(0.3 * (frames - 1))
log = {"pooled_metrics": {"integer_vif_scale0": {"mean": sum(data[:pixels])}}}
json.dump(log, open(options["--output"], "w"))
"""

# Answers as SSIMULACRA 2's tool does, with the second picture's first byte as the score.
TOOL_STAND_IN = """
import sys, time
if len(sys.argv) < 3:
    sys.exit("SSIMULACRA stand-in")
source, encode = (open(name, "rb").read().split(b"\\n", 3) for name in sys.argv[1:])
if source[1] != encode[1]:
    sys.exit("Image size mismatch")
assert encode[:3] == [b"P6", b"176 100", b"255"] and len(encode[3]) == 176 * 100 * 3
time.sleep(0.3)
print(encode[3][0])
"""


class Bench(ProgramTest):
    def bench(self, *arguments):
        done = self.call(FOVEA, "bench", *arguments, "--json", "-")
        return json.loads(done.stdout), done.stderr

    def test_cells_cover_the_lists_and_skip_with_a_reason(self):
        result, table = self.bench("--sizes", "64x48,20x20", "--frames", "2", "--threads", "1,2")
        cells = result["cells"]
        self.assertEqual(len(cells), (2 * 25 + 2) * 6 * 2)
        self.assertTrue(result["commit"] and result["cpu"])
        timed = [cell for cell in cells if "skipped" not in cell]
        for cell in timed:
            self.assertEqual(cell["ms_per_frame"], statistics.median(cell["runs"]))
        scores = {(cell["width"], cell["metric"], cell["score"]) for cell in timed}
        has = {path.stem for path in (BUILD / "build/models").iterdir()}
        optional = len(has & {"vmaf_float_v0.6.1", "hdr_vmaf_v1.1.8_3d0h"})
        self.assertEqual(len(scores), 17 + 8 + 2 + 2 * optional)  # the metrics that take each size
        self.assertIn("skipped: A picture of 20x20 is too small for adm", table)
        self.assertIn("skipped: This processor or build lacks", table)

    def test_a_given_clip_scores_as_in_the_filter(self):
        odd = "it's [a]: name, too.mkv"
        (self.folder / odd).write_bytes((self.folder / "dis.mkv").read_bytes())
        options = ("--sizes", "176x100", "--cpu", "c", "--metrics", "vmaf", "--frames", str(FRAMES))
        result, _ = self.bench("ref.mkv", f"./{odd}", *options)
        expected = self.score()["pooled_metrics"]["vmaf"]["mean"]
        self.assertAlmostEqual(result["cells"][0]["score"], expected, places=5)

    def test_compare(self):
        self.call(FOVEA, "bench", *QUICK, "--json", "old.json")
        old = json.loads((self.folder / "old.json").read_text())
        old["cells"][0].update(ms_per_frame=1e9, score=0.125)
        (self.folder / "old.json").write_text(json.dumps(old))
        _, table = self.bench(*QUICK, "--threads", "1,2", "--compare", "old.json")
        self.assertRegex(table, r"-100\.0%  SCORE WAS 0\.125000\n.* new\n")

    def test_the_peer_gets_the_same_frames(self):
        peer = self.folder / "peer"
        peer.write_text(f"#!{sys.executable}\n{STAND_IN}")
        peer.chmod(0o755)
        self.ffmpeg("-i", "dis.mkv", "-frames:v", "1", "-f", "rawvideo", "first.yuv")
        result, _ = self.bench(
            "ref.mkv", "dis.mkv", *QUICK, "--sizes", "176x100", "--libvmaf", peer
        )
        cell = result["cells"][0]
        luma = (self.folder / "first.yuv").read_bytes()[: 176 * 100]
        self.assertEqual((result["libvmaf"], cell["libvmaf"]["score"]), ("stand-in", sum(luma)))
        ratio = cell["libvmaf"]["ms_per_frame"] / cell["ms_per_frame"]
        self.assertAlmostEqual(cell["ratio"] / ratio, 1, places=6)

    def test_clips_for_skipping_score_as_in_the_filter(self):
        options = ("--sizes", "176x100", "--cpu", "c", "--frames", str(FRAMES))
        names = "vmaf,no_skipping,letterbox,held"
        result, _ = self.bench("ref.mkv", "dis.mkv", *options, "--metrics", names)
        edits = (
            "null",
            "null",
            "crop=176:74,pad=176:100:0:-1",
            "trim=end_frame=1,tpad=stop=11:stop_mode=clone",
        )
        for cell, edit in zip(result["cells"], edits, strict=True):
            log = self.score("align=0", f"[0]{edit}[a];[1]{edit}[b];[a][b]")
            self.assertAlmostEqual(cell["score"], log["pooled_metrics"]["vmaf"]["mean"], places=5)

    def test_commands_are_timed_on_the_same_files(self):
        """This FFmpeg's own libvmaf filter stands in for the real one."""
        self.needs_x264()
        options = ("--sizes", "176x100", "--metrics", "compare,compare_ladder", "--frames", "6")
        result, table = self.bench("ref.mkv", "dis.mkv", *options, "--ffmpeg", FFMPEG)
        timed = [cell for cell in result["cells"] if "skipped" not in cell]
        self.assertEqual([cell["metric"] for cell in timed], ["compare", "compare_ladder"])
        for cell in timed:
            self.assertGreater(cell["score"], 80)
            self.assertAlmostEqual(cell["ffmpeg_libvmaf"]["score"], cell["score"], places=5)
        self.assertIn("only at the best CPU level", table)
        _, table = self.bench(*options, "--ffmpeg", "false")
        self.assertIn("(false failed: no message)", table)

    def test_psnr_is_timed_against_ffmpegs_filter(self):
        result, _ = self.bench("ref.mkv", "dis.mkv", *QUICK, "--metrics", "psnr")
        cell = result["cells"][0]
        self.assertAlmostEqual(cell[cell["peer"]]["score"], cell["score"], places=4)

    def test_the_ssimulacra2_tool_gets_the_same_frames(self):
        tool = self.folder / "tool"
        tool.write_text(f"#!{sys.executable}\n{TOOL_STAND_IN}")
        tool.chmod(0o755)
        self.ffmpeg("-i", "dis.mkv", "-frames:v", "2", "-pix_fmt", "rgb24", "-f", "rawvideo", "rgb")
        options = ("--sizes", "176x100", "--metrics", "ssimulacra2", "--frames", "2")
        result, _ = self.bench("ref.mkv", "dis.mkv", *options, "--ssimulacra2", tool)
        peers = [cell["ssimulacra2"] for cell in result["cells"] if "peer" in cell]
        first_bytes = (self.folder / "rgb").read_bytes()[:: 176 * 100 * 3]
        self.assertEqual(
            [p["score"] for p in peers if "score" in p], [statistics.mean(first_bytes)]
        )

    def test_slow_cells_of_plain_c_must_be_asked_for(self):
        _, table = self.bench("--sizes", "800x300", "--metrics", "ms_ssim", "--frames", "2")
        self.assertRegex(table, r" c +ms_ssim +1  skipped: .* --cpu c")

    def test_bad_usage(self):
        (self.folder / "other.json").write_text("{}")
        for arguments, message in (
            (("--sizes", "huge"), "bad size 'huge'"),
            (("--cpu", "mmx"), "avx2, avx512, neon"),
            (("--metrics", "vif,"), "unknown metric ''"),
            (("--frames", "3x"), "--frames takes"),
            (("--depth", "9"), "8, 10, 12 or 16"),
            (("--json",), "needs a value"),
            (("--fast",), "unknown option '--fast'"),
            (("ref.mkv",), "two videos"),
            (("ref.mkv", "missing.mkv"), "'missing.mkv': No such file"),
            (("--json", "no/folder.json"), "cannot write"),
            (("--compare", "other.json"), "not a result of fovea bench"),
            (("--libvmaf", "./missing"), "cannot run"),
            (("--ssimulacra2", "true"), "is not the ssimulacra2 tool"),
        ):
            with self.subTest(arguments=arguments):
                done = self.call(FOVEA, "bench", *QUICK, *arguments, succeeds=False)
                self.assertEqual(
                    (done.returncode, done.stdout, done.stderr.count("\n")), (2, "", 1)
                )
                self.assertIn(message, done.stderr)
