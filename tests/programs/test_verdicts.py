# SPDX-License-Identifier: LGPL-2.1-or-later
"""Gates, ranges, subsampling and the worst stretches; and every way that a run can end."""

import csv
import json
import resource
import signal
import statistics
import subprocess
import time

from harness import FFMPEG, FFPROBE, FRAMES, ProgramTest, numbered, rows, series

ENDLESS = "testsrc2=size=64x48,split[a][r];[a]gblur[d];[d][r]quality="


class Gates(ProgramTest):
    def test_ranges_of_time_join_too(self):
        parts = [self.score(options) for options in ("end_time=0.2", "start_time=0.2")]
        self.assertEqual([part["fovea"]["inputs"][1]["frames"] for part in parts], [5, FRAMES - 5])
        self.assertEqual(parts[0]["frames"] + parts[1]["frames"], self.score()["frames"])

    def test_a_gate_sets_the_exit_status_and_the_log_has_its_result(self):
        mean = self.score()["pooled_metrics"]["vmaf"]["mean"]
        log = self.score(f"gate=vmaf.mean>={mean - 0.001}|VMAF.P1 < 100")
        self.assertTrue(log["fovea"]["gate"]["passed"])

        log = self.score(f"gate=vmaf.mean>={mean + 1:.0f}|frames.scored=={FRAMES}", succeeds=False)
        failed = {"condition": f"vmaf.mean>={mean + 1:.0f}", "value": mean, "passed": False}
        passed = {"condition": f"frames.scored=={FRAMES}", "value": FRAMES, "passed": True}
        self.assertEqual(log["fovea"]["gate"], {"passed": False, "conditions": [failed, passed]})
        self.assertIn(f"Gate FAILED: {failed['condition']}, at {mean:.6f}", log["stderr"])
        self.assertEqual(len(log["frames"]), FRAMES)

    def test_a_failed_gate_leaves_the_outputs_whole(self):
        graph = ("-i", "dis.mkv", "-i", "ref.mkv", "-lavfi", "quality=gate=vmaf.min>100")
        done = self.ffmpeg(*graph, "-f", "framemd5", "-", succeeds=False)
        self.assertEqual(done.returncode, 1)
        self.assertEqual(done.stdout, self.ffmpeg("-i", "dis.mkv", "-f", "framemd5", "-").stdout)

    def test_ffprobe_fails_with_the_gate(self):
        for bound, passes in ((0, True), (100, False)):
            graph = f"movie=dis.mkv[d];movie=ref.mkv[r];[d][r]quality=gate=vmaf.min>{bound}"
            shown = self.call(FFPROBE, "-f", "lavfi", "-i", graph, "-show_frames", succeeds=passes)
            self.assertEqual(shown.stdout.count("[FRAME]"), FRAMES)

    def test_unequal_lengths_can_fail_a_gate(self):
        short = self.derive("dis.mkv", "short.mkv", "trim=end_frame=8")
        gate = "gate=frames.missing==0|frames.extra==0"
        self.score(gate)
        for inputs, expected in (({"dis": short}, [4, 0]), ({"ref": short}, [0, 4])):
            conditions = self.score(gate, succeeds=False, **inputs)["fovea"]["gate"]["conditions"]
            self.assertEqual([condition["value"] for condition in conditions], expected)


class Endings(ProgramTest):
    EARLY = (
        ("-frames:v", "3"),
        ("-t", "0.1"),
        ("-filter_complex", "color=size=16x16:duration=0.1", "-shortest"),
    )

    def test_a_gate_counts_however_the_run_ends(self):
        for after in self.EARLY:
            for gate, passes in (("vmaf.min>0", True), ("vmaf.min>100", False)):
                with self.subTest(after=after, gate=gate):
                    graph = f"{ENDLESS}log_path=-:gate={gate}"
                    done = self.ffmpeg("-lavfi", graph, *after, "-f", "null", "-", succeeds=passes)
                    self.assertEqual(json.loads(done.stdout)["fovea"]["gate"]["passed"], passes)

    def test_a_write_that_fails_at_the_very_end_fails_the_run(self):
        """The limit leaves room for every row, but not for the pools."""

        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        for after in self.EARLY[:2]:
            with self.subTest(after=after):
                command = (
                    "-lavfi",
                    f"{ENDLESS}threads=1:log_path=l.json",
                    *after,
                    "-f",
                    "null",
                    "-",
                )
                self.ffmpeg(*command)
                size = (self.folder / "l.json").stat().st_size - 1000
                done = self.ffmpeg(*command, preexec_fn=limit, succeeds=False)
                self.assertIn("Cannot write the log 'l.json'", done.stderr)

    def stop(self, name, how, options=""):
        """Stops an endless run once it has logged some frames. Returns its status and its log."""
        log = self.folder / name
        graph = f"{ENDLESS}log_path={name}{options}"
        command = [FFMPEG, "-v", "quiet", "-nostdin", "-lavfi", graph, "-f", "null", "-"]

        def has_rows():
            return any(
                f.stat().st_size > 5000 for f in (*self.folder.glob(".fovea*"), log) if f.exists()
            )

        with subprocess.Popen(command, cwd=self.folder) as process:
            while process.poll() is None and not has_rows():
                time.sleep(0.01)
            process.send_signal(how)
        return process.returncode, log.read_text()

    def test_an_interrupt_leaves_a_whole_log(self):
        for how in (signal.SIGINT, signal.SIGTERM):
            status, text = self.stop(f"{how.name}.json", how, ":gate=vmaf.min>100")
            log = json.loads(text)
            self.assertNotEqual(status, 0)
            self.assertEqual(log["fovea"]["frames_scored"], len(log["frames"]))
            self.assertFalse(log["fovea"]["gate"]["passed"])

    def test_rows_survive_a_kill(self):
        lines = self.stop("killed.jsonl", signal.SIGKILL)[1].splitlines()
        self.assertEqual([json.loads(line)["frameNum"] for line in lines], list(range(len(lines))))
        table = list(csv.DictReader(self.stop("killed.csv", signal.SIGKILL)[1].splitlines()))
        self.assertEqual([int(row["Frame"]) for row in table], list(range(len(table))))
        self.assertGreater(float(table[-1]["vmaf"]), 0)

    def test_a_change_of_size_never_overwrites_part_one(self):
        parts = []
        for filters in ("trim=end_frame=8", "trim=start_frame=8,scale=88:50"):
            self.ffmpeg("-i", "dis.mkv", "-vf", filters, "-c:v", "mjpeg", "-f", "rawvideo", "part")
            parts.append((self.folder / "part").read_bytes())
        (self.folder / "joined.mjpeg").write_bytes(b"".join(parts))
        # With one input, the graph is sure to be built before the change arrives.
        prefix = "[0]scale=176:100:out_range=tv,format=yuv420p[d];movie=ref.mkv[r];[d][r]"
        options = {"dis": "joined.mjpeg", "prefix": prefix}
        reading = ("-f", "mjpeg", "-framerate", "24000/1001")

        whole = self.score(before=("-reinit_filter", "0", *reading), **options)
        self.assertEqual(len(whole["frames"]), FRAMES)
        given_up = self.score("gate=vmaf.min>0", before=reading, succeeds=False, **options)
        self.assertIn("-reinit_filter 0", given_up["stderr"])
        self.assertNotIn("vmaf mean:", given_up["stderr"])
        self.assertIn("aborted", given_up["fovea"]["warnings"][-1])
        self.assertFalse(given_up["fovea"]["gate"]["passed"])
        kept = given_up["frames"][:-1]  # the last has no frame after it, for its motion
        self.assertEqual(kept, whole["frames"][: len(kept)])


class Selections(ProgramTest):
    def test_ranges_join_exactly(self):
        first, second = self.score("end_frame=5"), self.score("start_frame=5")
        self.assertEqual(first["frames"] + second["frames"], self.score()["frames"])
        self.assertEqual(first["fovea"]["frames_scored"], 5)
        self.assertIn("before end_frame 99", self.score("end_frame=99")["fovea"]["warnings"][0])

    def test_an_empty_range_is_an_error(self):
        for options, message in (
            ("start_frame=5:end_frame=5", "no frames from start_frame 5"),
            ("end_frame=0", "no frames before end_frame 0"),
            (f"start_frame={FRAMES}", "Nothing was scored"),
        ):
            self.assertIn(message, self.run_graph(f"quality={options}", succeeds=False).stderr)

    def test_subsampled_frames_keep_their_numbers_and_scores(self):
        whole, log = numbered(self.score()), self.score("subsample=3")
        self.assertEqual([number // 3 for number in numbered(log)], list(range(FRAMES // 3)))
        self.assertEqual(numbered(log), {number: whole[number] for number in numbered(log)})
        self.assertIn(f"standard error of {log['fovea']['mean_error']:.6f}", log["stderr"])

    def test_frames_that_are_not_scored_lose_older_scores(self):
        graph = "[1]split[a][b];[0][a]quality[d];[d][b]quality=end_frame=2"
        shown = self.run_graph(f"{graph},metadata=print:key=lavfi.quality.vmaf:file=-").stdout
        self.assertEqual(shown.count("lavfi.quality.vmaf="), 2)

    def test_the_worst_stretch_is_found(self):
        graph = (
            "testsrc2=size=64x48:rate=10:duration=6,split[a][r];"
            "[a]gblur=sigma=2:enable='between(n,23,32)'[d];[d][r]quality=log_path=-"
        )
        done = self.ffmpeg("-lavfi", graph, "-f", "null", "-")
        log = json.loads(done.stdout)
        worst = log["fovea"]["worst_stretches"][0]
        self.assertAlmostEqual(worst.pop("mean"), statistics.mean(series(log, "vmaf")[23:33]), 5)
        self.assertEqual(
            worst, {"first_frame": 23, "last_frame": 32, "first_time": 2.3, "last_time": 3.2}
        )
        self.assertIn("frames 23 to 32 (2.300 to 3.200 s)", done.stderr)

    def test_the_metadata_has_a_rolling_mean(self):
        graph = "movie=dis.mkv[d];movie=ref.mkv[r];[d][r]quality=rolling=0.125"
        key = "frame_tags=lavfi.quality.vmaf_rolling_mean"
        shown = self.call(FFPROBE, "-f", "lavfi", "-i", graph, "-show_entries", key, "-of", "json")
        scores = [row["vmaf"] for row in rows(self.score())]
        for n, frame in enumerate(json.loads(shown.stdout)["frames"]):
            (mean,) = frame["tags"].values()
            self.assertAlmostEqual(float(mean), statistics.mean(scores[max(n - 2, 0) : n + 1]), 5)
