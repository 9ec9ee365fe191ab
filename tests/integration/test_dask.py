# SPDX-License-Identifier: LGPL-2.1-or-later
"""fovea-dask, with a scheduler and two workers that are processes of their own, on loopback."""

import csv
import io
import json
import os
import runpy
import signal
import subprocess
import sys
import time

from harness import BUILD, FOVEA, QUICK, CommandTest
from scenes import row_of_views, write_colmap

DASK = FOVEA.with_name("fovea-dask")
SEGMENTS = 3

# Notes each call. The third stalls, with its worker's process id in a file.
WRAPPER = f"""#!/bin/sh
echo "$*" >>calls
if [ "$(wc -l <calls)" -ge 3 ] && mkdir stalled 2>/dev/null; then
    echo $PPID $$ >stalled/new && mv stalled/new stalled/ids
    exec sleep 100
fi
exec '{FOVEA}' "$@"
"""


class Dask(CommandTest):
    def start(self, *command, **options):
        process = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def wait_for(self, name):
        path, deadline = self.folder / name, time.monotonic() + 100
        while not (path.exists() and path.read_text().endswith(("}", "\n"))):
            self.assertLess(time.monotonic(), deadline, name)
            time.sleep(0.05)
        return path.read_text()

    def start_cluster(self):
        quiet = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")
        (self.folder / "scheduler.json").unlink(missing_ok=True)
        self.start("dask", "scheduler", *quiet, "--port=0", "--scheduler-file=scheduler.json")
        address = json.loads(self.wait_for("scheduler.json"))["address"]
        for _ in range(2):
            self.start(
                "dask",
                "worker",
                address,
                *quiet,
                "--nthreads=1",
                "--no-nanny",
                f"--local-directory={self.folder}",
            )
        return address

    def test_a_batch_outlasts_a_worker_and_a_corrupt_title(self):
        data = bytearray((self.folder / "lossy.mp4").read_bytes())
        data[len(data) // 2 : len(data) // 2 + 300] = bytes(300)
        (self.folder / "damaged.mp4").write_bytes(data)
        self.derive("dis.mkv", "a, b.mkv", "scale=160:90")
        rows = (
            "name,source,encodes,,notes",
            'one,ref.mkv,lossy.mp4,"a, b.mkv",from ref.mkv',
            "bad,ref.mkv,damaged.mp4,",
            "",
            "100%d, dis.mkv, ref.mkv",
        )
        (self.folder / "titles.csv").write_text("\ufeff" + "\r\n".join(rows))
        (self.folder / "wrapper").write_text(WRAPPER)
        (self.folder / "wrapper").chmod(0o755)
        command = (
            DASK,
            "compare",
            "titles.csv",
            "out",
            f"--scheduler={self.start_cluster()}",
            f"--segments={SEGMENTS}",
            "--fovea=./wrapper",
            "--",
            "--metrics=vmaf+psnr",
        )

        batch = self.start(*command, stdout=subprocess.PIPE, text=True)
        for process in self.wait_for("stalled/ids").split():
            os.kill(int(process), signal.SIGKILL)
        self.assertEqual(batch.wait(100), 2)
        self.assertIn("2 passed\n1 FAILED: bad\n", batch.stdout.read())
        for name, *videos in (
            ("one/encode0", "ref.mkv", "lossy.mp4"),
            ("one/encode1", "ref.mkv", "a, b.mkv"),
            ("100%d/encode0", "dis.mkv", "ref.mkv"),
        ):
            got, expected = (
                self.load(f"out/{name}.json"),
                self.compare(*videos, "--metrics=vmaf+psnr"),
            )
            for key in ("frames", "pooled_metrics", "aggregate_metrics"):
                self.assertEqual(got[key], expected[key])

        (self.folder / "calls").unlink()
        times = {path: path.stat().st_mtime_ns for path in (self.folder / "out/one").rglob("*.*")}
        again = self.call(*command, succeeds=False)
        self.assertRegex(again.stderr, r"bad: fovea: '.*damaged.mp4' is damaged")
        self.assertEqual(again.stdout.count("done already"), 2)
        self.assertRegex(self.wait_for("calls"), r"\Amerge .*/bad/.*\n\Z")
        self.assertEqual(times, {path: path.stat().st_mtime_ns for path in times})

        self.assertIn(
            "Unknown metric", self.call(*command, "--metrics=typo", succeeds=False).stderr
        )
        self.assertFalse((self.folder / "out/one/encode0.json").exists())
        self.assertIn('errors="1"', (self.folder / "out/one/junit.xml").read_text())
        self.assertIn("frames", self.load("out/one/earlier/encode0.json"))

        (self.folder / "damaged.mp4").write_bytes((self.folder / "lossy.mp4").read_bytes())
        self.assertIn("3 passed", self.call(*command).stdout)

    def test_the_packages_module_needs_no_package_on_the_workers(self):
        (self.folder / "one.csv").write_text("one,ref.mkv,dis.mkv\n")
        program = "import sys, fovea.dask; sys.exit(fovea.dask.main())"
        self.call(
            *(sys.executable, "-B", "-c", program, "compare", "one.csv", "module"),
            f"--scheduler={self.start_cluster()}",
            env={**os.environ, "PYTHONPATH": str(BUILD / "build/python")},
        )
        expected = self.compare("ref.mkv", "dis.mkv")["frames"]
        self.assertEqual(self.load("module/one/encode0.json")["frames"], expected)

    def test_lists_as_spreadsheets_save_them(self):
        read_titles = runpy.run_path(str(DASK))["read_titles"]
        rows = (
            ("one", "ref.mkv", "dis.mkv", "a, b.mp4", "approved"),
            ("two", "ref.mkv", "c.mp4", "", ""),
        )
        expected = [(name, [str(self.folder / v) for v in rest[:3] if v]) for name, *rest in rows]
        for delimiter in ",;\t":
            for head in ((), (("Name", "Source", "720p", "360p", "Status"),)):
                for start in ("", "\ufeff", f"sep={delimiter}\r\n", "# a list, of titles\n\n"):
                    text = io.StringIO()
                    csv.writer(text, delimiter=delimiter).writerows((*head, *rows, ("",) * 5))
                    (self.folder / "list.csv").write_bytes((start + text.getvalue()).encode())
                    titles = read_titles(self.folder / "list.csv")
                    self.assertEqual(
                        [(t.name, t.videos) for t in titles], expected, text.getvalue()
                    )

    def test_a_scene_on_a_local_cluster(self):
        views = row_of_views(5, 160, 90)
        (self.folder / "images").mkdir()
        for view in views:
            (self.folder / "view.rgb").write_bytes(view.render("rgb24"))
            self.ffmpeg(
                "-f",
                "rawvideo",
                "-pixel_format",
                "rgb24",
                "-s",
                "160x90",
                "-i",
                "view.rgb",
                f"images/{view.name}",
            )
        write_colmap(self.folder / "sparse", views)
        self.fovea("mvdepth", "--preset=fast", "sparse", "images", "alone")
        self.call(
            DASK, "mvdepth", "sparse", "images", "shared", "--segments=7", "--", "--preset=fast"
        )
        clouds = [(self.folder / name / "points.ply").read_bytes() for name in ("alone", "shared")]
        self.assertTrue(clouds[0] == clouds[1] and len(clouds[0]) > 100_000)

    def test_a_ladder_is_that_of_one_process(self):
        cut = "loop=11:48,setpts=N/FRAME_RATE/TB,scale=160:90,negate=enable='between(n,260,420)'"
        self.derive("ref.mkv", "shots.mkv", cut)
        options = (*QUICK, "--per-shot", "--rungs=2", "--ceiling=90")
        alone = json.loads(self.fovea("ladder", "shots.mkv", *options, "--json=-").stdout)
        done = self.call(
            DASK, "ladder", "shots.mkv", "--segments=3", "--", *options, "--package=rungs"
        )
        trials = [line for line in done.stderr.splitlines() if " kbit/s, " in line]
        self.assertEqual([line for line in trials if not line.endswith("(kept)")], [])
        self.assertGreater(len(trials), 4)
        for ours, theirs in zip(
            self.load("rungs/ladder.json")["rungs"], alone["rungs"], strict=True
        ):
            self.assertAlmostEqual(ours["delivered"]["vmaf"], theirs["vmaf"], delta=1)
        said = self.call(DASK, "ladder", "missing.mkv", succeeds=False).stderr
        self.assertIn("cannot read the source", said)

    def test_a_bad_list_is_one_error(self):
        for text, message in (
            (b"one ref.mkv dis.mkv\n", "line 1: give a name, a source and encodes"),
            (b"a,ref.mkv,dis.mkv\n" * 2, "line 2: 'a' is listed twice"),
            (b"../up,ref.mkv,dis.mkv\n", "cannot be a folder's name"),
            ("a,b,c\n".encode("utf-16"), "is not CSV in UTF-8"),
            (b"name,encode,source\n", "the source must be the second column"),
            (b"\n", "lists no title"),
        ):
            (self.folder / "bad.csv").write_bytes(text)
            said = self.call(DASK, "compare", "bad.csv", "never", succeeds=False).stderr
            self.assertEqual(said.count("\n"), 1, said)
            self.assertIn(message, said)
