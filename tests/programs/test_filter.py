# SPDX-License-Identifier: LGPL-2.1-or-later
"""The quality filter's options, formats, results and errors."""

import csv
import json
import re
import statistics
from xml.etree import ElementTree

from harness import FFPROBE, FRAMES, ProgramTest, numbered, rows, series


class Results(ProgramTest):
    def test_identical_pictures_score_as_published(self):
        self.assertAlmostEqual(series(self.score(dis="ref.mkv"), "vmaf")[0], 97.43, places=2)

    def test_the_last_input_is_the_reference(self):
        log = self.score()
        self.assertEqual(
            series(log, "integer_motion2"), series(self.score(dis="ref.mkv"), "integer_motion2")
        )
        self.assertIn(f"Input 1 is the reference video: 176x100 yuv420p, {FRAMES}", log["stderr"])
        mean = log["pooled_metrics"]["vmaf"]["mean"]
        self.assertEqual(log["stderr"].count(f"vmaf mean:{mean:.6f}"), 1)

    def test_json_describes_the_run(self):
        log = self.score("model=vmaf_v0.6.1|VMAF_V0.6.1NEG")
        self.assertEqual([frame["frameNum"] for frame in log["frames"]], list(range(FRAMES)))
        self.assertAlmostEqual(log["frames"][6]["time"], 0.25, places=3)
        values, pools = series(log, "vmaf_v0.6.1neg"), log["pooled_metrics"]["vmaf_v0.6.1neg"]
        self.assertAlmostEqual(pools["mean"], statistics.mean(values), places=5)
        self.assertAlmostEqual(pools["median"], statistics.median(values), places=5)
        self.assertAlmostEqual(pools["stddev"], statistics.pstdev(values), places=5)
        own = log["fovea"]
        self.assertEqual((own["schema"], own["frames_scored"], own["warnings"]), (1, FRAMES, []))
        self.assertEqual(own["models"][0], {"series": "vmaf", "model": "vmaf_v0.6.1"})
        self.assertEqual([side["role"] for side in own["inputs"]], ["distorted", "reference"])

    def test_every_log_format_has_the_same_scores(self):
        expected = self.score()
        for name in ("a.xml", "a.csv", "a.sub", "a.jsonl"):
            self.run_graph(f"quality=log_path={name}")
        xml = ElementTree.parse(self.folder / "a.xml")
        lines = {
            k: (self.folder / f"a.{k}").read_text().splitlines() for k in ("csv", "sub", "jsonl")
        }
        for values in (
            [frame.get("vmaf") for frame in xml.findall("frames/frame")],
            [row["vmaf"] for row in csv.DictReader(lines["csv"])],
            [re.search(r"\|vmaf: (.*)\|$", line)[1] for line in lines["sub"]],
            [json.loads(line)["metrics"]["vmaf"] for line in lines["jsonl"]],
        ):
            self.assertEqual([float(value) for value in values], series(expected, "vmaf"))
        self.assertEqual(
            float(xml.find("pooled_metrics/metric[@name='vmaf']").get("harmonic_mean")),
            expected["pooled_metrics"]["vmaf"]["harmonic_mean"],
        )

    def test_metadata(self):
        graph = "movie=dis.mkv[d];movie=ref.mkv[r];[d][r]quality"
        shown = self.call(FFPROBE, "-f", "lavfi", "-i", graph, "-show_frames", "-of", "json")
        tags = [frame["tags"] for frame in json.loads(shown.stdout)["frames"]]
        for tag, row in zip(tags, rows(self.score()), strict=True):
            for name, value in row.items():
                self.assertAlmostEqual(float(tag[f"lavfi.quality.{name}"]), value, places=5)

    def test_the_distorted_video_passes_through(self):
        alone = self.ffmpeg("-i", "dis.mkv", "-f", "framemd5", "-")
        both = self.ffmpeg(
            "-i", "dis.mkv", "-i", "ref.mkv", "-lavfi", "quality", "-f", "framemd5", "-"
        )
        self.assertEqual(both.stdout, alone.stdout)

    def test_enable_leaves_frames_out_and_keeps_their_motion(self):
        whole, log = numbered(self.score()), self.score("enable='between(n,3,6)'")
        self.assertEqual(numbered(log), {number: whole[number] for number in range(3, 7)})

    def test_only_what_is_asked_for_is_computed(self):
        log = self.score("metrics=VIF:profile=1")
        self.assertEqual(list(rows(log)[0]), [f"integer_vif_scale{s}" for s in range(4)])
        stages = re.findall(rf"\] (\w+) +{FRAMES} +([\d.]+) .*%", log["stderr"])
        self.assertEqual({name for name, _ in stages}, {"read", "vif", "checks", "score"})
        totals = [float(total) for _, total in stages]
        self.assertEqual(totals, sorted(totals, reverse=True))
        self.assertNotIn("total ms", self.score()["stderr"])

    def test_threads_and_cpu_flags_are_obeyed_and_change_nothing(self):
        expected = rows(self.score())
        for before, options, shown in (
            (("-cpuflags", "0"), "", "cpu:c "),
            (("-filter_complex_threads", "1"), "", "threads:1)"),
            (("-filter_complex_threads", "7"), "", "threads:7)"),
            (("-cpucount", "20"), "", "threads:20)"),
            ((), "threads=5", "threads:5)"),
        ):
            log = self.score(options, before=before)
            self.assertIn(shown, log["stderr"])
            self.assertEqual(rows(log), expected)

    def test_a_run_that_is_cut_short_leaves_a_whole_log(self):
        whole = series(self.score(), "integer_vif_scale0")
        for after in (("-frames:v", "3"), ("-t", "0.1")):
            log = self.score(after=after)
            scored = series(log, "integer_vif_scale0")
            self.assertGreaterEqual(len(scored), 3)
            self.assertEqual(scored, whole[: len(scored)])
            self.assertIn("vmaf mean:", log["stderr"])
            self.assertEqual(log["fovea"]["warnings"], [])


class Errors(ProgramTest):
    def test_sizes(self):
        both = "[0:v]scale={0}[d];[1:v]scale={0}[r];[d][r]quality=LOG"
        self.assert_refused(both.format("32:64"), "32x64 is too small")
        self.assert_refused(both.format("16:14") + ":metrics=vif", "at least 16x16")
        self.assert_refused(both.format("16386:34"), "the limit is 16384")

    def test_models(self):
        (self.folder / "broken.json").write_text('{"model_dict": {')
        self.assert_refused("quality=LOG:model=broken.json", "Broken model file 'broken.json'")
        self.assert_refused("quality=LOG:model=vmaf_v9", "built-in models are: vmaf_v0.6.1")

    def test_keywords(self):
        self.assert_refused("quality=LOG:metrics=vmaf+sharpness", "Unknown metric 'sharpness'")
        self.assert_refused("quality=LOG:log_fmt=yaml", "json, xml, csv, sub, jsonl")
        self.assert_refused("quality=log_fmt=csv", "log_path is not")
        for option in ("sync", "scaler", "output", "map"):
            self.assert_refused(f"quality=LOG:{option}=best", f"Unknown {option} 'best'. It can be")

    def test_logs(self):
        self.assert_refused("quality=log_path=no/folder.json", "'no/folder.json': No such file")
        self.assert_refused("quality=log_path=/dev/full", "No space left")
        self.assert_refused("quality=log_path=/dev/full:log_fmt=jsonl", "No space left")

    def test_a_path_can_come_from_a_file(self):
        name = "a:b,c[d]'e\\f \u00e9.json"
        (self.folder / "path.txt").write_text(name)
        done = self.run_graph("quality=/log_path=path.txt")
        self.assertEqual(len(json.loads((self.folder / name).read_text())["frames"]), FRAMES)
        self.assertIn(name, done.stderr)

    def test_an_empty_input(self):
        self.assert_refused("[0:v]select=0[d];[d][1:v]quality", "distorted video has no frames")
        self.assert_refused("[1:v]select=0[r];[0:v][r]quality", "reference video has no frames")
