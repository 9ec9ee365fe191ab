# SPDX-License-Identifier: LGPL-2.1-or-later
"""No result ever destroys a file."""

import json
import resource
import signal
import subprocess

from harness import FFMPEG, CommandTest

FORMATS = ("json", "xml", "csv", "sub", "jsonl")
ENDLESS = "testsrc2=size=96x64,split,quality=metrics=psnr:log_path="


class ResultFiles(CommandTest):
    def start(self, path):
        command = [FFMPEG, "-nostdin", "-lavfi", ENDLESS + path, "-f", "null", "-"]
        process = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        while b"Writing the log" not in process.stderr.readline():
            self.assertIsNone(process.poll())
        return process

    def test_another_file_is_never_replaced(self):
        for name, text in (
            ("model.json", '{"param_dict": {}, "model_dict": {}}'),
            ("package.json", '{"version": "1.0", "name": "x"}'),
            ("notes.csv", "Frame,Note\n1,odd\n"),
            ("page.html", "<!DOCTYPE html>\n<title>Mine</title>"),
            ("source.mp4", None),
        ):
            with self.subTest(name):
                content = text.encode() if text else (self.folder / "lossy.mp4").read_bytes()
                (self.folder / name).write_bytes(content)
                for graph in (
                    f"quality=log_path={name}",
                    f"libvmaf={name}",
                    f"stereodepth=log_path={name}",
                ):
                    self.assertIn(
                        "is not an earlier log", self.run_graph(graph, succeeds=False).stderr
                    )
                for option in ("json", "csv", "junit", "report"):
                    self.assert_error(
                        "is not an earlier", "compare", "ref.mkv", "dis.mkv", f"--{option}={name}"
                    )
                self.assert_error("is not an earlier", "ladder", "ref.mkv", f"--json={name}")
                self.assertEqual((self.folder / name).read_bytes(), content)
        self.assertEqual(list(self.folder.glob(".fovea*")), [])

    def test_an_earlier_result_is_replaced_and_keeps_its_mode(self):
        path = self.folder / "log"
        libvmaf = (
            '{\n  "version": "3.0.0",\n  "fps": 9.1,\n  "frames": [\n    {\n      "frameNum": 0'
        )
        for earlier in ("", libvmaf):
            path.write_text(earlier)
            path.chmod(0o640)
            for log_format in (*FORMATS, "json"):
                self.run_graph(f"quality=metrics=psnr:log_path=log:log_fmt={log_format}")
                self.assertIn("psnr_y", path.read_text())
                self.assertEqual(path.stat().st_mode & 0o777, 0o640)
        path.chmod(0o444)
        self.assertIn("read-only", self.run_graph("quality=log_path=log", succeeds=False).stderr)

    def test_a_link_stays_one(self):
        (self.folder / "link.json").symlink_to("target.json")
        for _ in range(2):
            self.run_graph("quality=log_path=link.json")
            self.assertTrue((self.folder / "link.json").is_symlink())
            self.assertIn("frames", self.load("target.json"))

    def test_a_kill_or_a_full_disk_leaves_the_earlier_log(self):
        def limit_file_size():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

        for name in ("kept.json", "kept.xml"):
            self.run_graph(f"quality=log_path={name}")
            earlier = (self.folder / name).read_text()
            process = self.start(name)
            process.kill()
            process.wait()
            self.run_graph(f"quality=log_path={name}", succeeds=False, preexec_fn=limit_file_size)
            self.assertEqual((self.folder / name).read_text(), earlier)
        self.assertEqual(list(self.folder.glob(".fovea*")), [])

    def test_two_writers_are_an_error(self):
        (self.folder / "here").symlink_to(".")
        for name in ("busy.json", "busy.csv"):
            process = self.start(name)
            done = self.run_graph(f"quality=log_path=here/./{name}", succeeds=False)
            self.assertIn("another run", done.stderr)
            self.assert_error(
                "another run", "compare", "ref.mkv", "dis.mkv", f"--json={self.folder}/{name}"
            )
            process.terminate()
            process.wait()
        twice = "[0][1]quality=log_path=two.json[a];[a][1]quality=log_path=./two.json"
        self.assertIn("another output", self.run_graph(twice, succeeds=False).stderr)
        self.assert_error(
            "another output", "compare", "ref.mkv", "dis.mkv", "--json=x", "--junit=here/x"
        )

    def test_ffmpegs_own_output_is_not_replaced(self):
        inputs = ("-i", "dis.mkv", "-i", "ref.mkv")
        self.ffmpeg(
            *inputs, "-lavfi", "quality=log_path=out.nut", "-c:v", "ffv1", "out.nut", succeeds=False
        )
        self.assertEqual(self.compare("dis.mkv", "out.nut")["fovea"]["frames_identical"], 48)

    def test_pipes_and_devices_are_written_as_they_are(self):
        done = self.run_graph("quality=log_path=/dev/stdout")
        self.assertEqual(len(json.loads(done.stdout)["frames"]), 48)
        self.fovea("compare", "ref.mkv", "dis.mkv", "--json=/dev/null", "--junit=/dev/null")
