# SPDX-License-Identifier: LGPL-2.1-or-later
"""Memory does not grow with the length of a run."""

import os
import subprocess
import threading
import time

from harness import FFMPEG, ProgramTest

WIDTH, HEIGHT = 256, 144  # 9000 such frames would take 500 MB
ALLOWED_KB = 20_000
RAW = ("-f", "rawvideo", "-video_size", f"{WIDTH}x{HEIGHT}", "-framerate", "25")


class Memory(ProgramTest):
    def peak_kb(self, graph, frames, stalling):
        """Input `stalling`, if any, comes by a pipe that rests half way."""
        fast = (
            "-f",
            "lavfi",
            "-i",
            f"color=size={WIDTH}x{HEIGHT}:d={frames / 25},drawgrid=w=9:h=9",
        )
        inputs = [(*RAW, "-i", "-") if number == stalling else fast for number in range(2)]
        command = [
            FFMPEG,
            "-v",
            "error",
            *inputs[0],
            *inputs[1],
            "-lavfi",
            graph,
            "-f",
            "null",
            "-",
        ]

        def feed():
            picture = os.urandom(WIDTH * HEIGHT * 3 // 2)
            for number in range(frames * (stalling is not None)):
                if number == 500:
                    time.sleep(frames / 10_000)
                process.stdin.write(picture)
            process.stdin.close()

        with subprocess.Popen(command, cwd=self.folder, stdin=subprocess.PIPE) as process:
            feeder = threading.Thread(target=feed)
            feeder.start()
            _, status, usage = os.wait4(process.pid, 0)
            feeder.join()
        # Noise as the reference matches nothing, so the pairing searches all the time.
        self.assertEqual(os.waitstatus_to_exitcode(status), stalling == 1)
        self.assertEqual(len((self.folder / "log.csv").read_text().splitlines()), frames + 1)
        return usage.ru_maxrss

    def test_ten_times_the_frames_take_no_more(self):
        for name in ("quality", "libvmaf"):
            for stalling in (None, 0, 1):
                with self.subTest(name=name, stalling=stalling):
                    graph = f"{name}=log_path=log.csv:log_fmt=csv"
                    short, long = (self.peak_kb(graph, n, stalling) for n in (1000, 10_000))
                    self.assertLess(long - short, ALLOWED_KB)
