# SPDX-License-Identifier: LGPL-2.1-or-later
"""Input past a stated limit is refused, with little memory and little work."""

import json
import resource

from harness import FOVEA, SOURCE, ProgramTest
from scenes import row_of_views, write_colmap

MOST_BYTES, MOST_CPU_SECONDS = 400 << 20, 10
MIB = 1 << 20
SAMPLES = SOURCE / "tests/samples"
LIDAR = f"format=gray16le,lidarcalib=calib={SAMPLES}/pose-1.json"


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))


class Limits(ProgramTest):
    def hollow(self, name, size, start=b""):
        """A file of zeros that takes no room."""
        with (self.folder / name).open("wb") as file:
            file.write(start)
            file.truncate(size)

    def assert_graph_refused(self, graph, message, size="480x160"):
        graph = f"color=gray:size={size}:d=1,format=gray,{graph}"
        threads = ("-filter_complex_threads", "2")  # each has a stack, which counts
        done = self.ffmpeg(
            *threads, "-lavfi", graph, "-f", "null", "-", succeeds=False, preexec_fn=cap
        )
        self.assertIn(message, done.stderr)

    def assert_command_refused(self, message, *arguments):
        done = self.call(FOVEA, *arguments, succeeds=False, preexec_fn=cap)
        self.assertEqual((done.returncode, done.stderr.count("\n")), (2, 1), done.stderr)
        self.assertIn(message, done.stderr)

    def test_picture_size(self):
        for name in ("quality", "libvmaf", "stereodepth"):
            with self.subTest(name):
                self.assert_graph_refused(f"split,{name}", "16384", size="16386x2000")

    def test_renditions(self):
        self.assert_graph_refused("split=66,quality=renditions=65", "[1 - 64]")
        self.assert_command_refused("64", "compare", "ref.mkv", *["dis.mkv"] * 65)

    def test_models_and_conditions(self):
        gate = "|".join(["vmaf.mean>1"] * 65)
        self.assert_graph_refused(f"split,quality=gate={gate}", "more than 64 conditions")
        models = "|".join(["vmaf_v0.6.1"] * 17)
        self.assert_graph_refused(f"split,quality=model={models}", "16 models")

    def test_points(self):
        header = b"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS 20000001\nDATA binary\n"
        self.hollow("many0.bin", 16 * 20_000_001)
        self.hollow("more0.bin", 1600 * MIB)
        self.hollow("many0.pcd", 1600 * MIB, header)
        for scans in ("many%d.bin", "more%d.bin", "many%d.pcd"):
            self.assert_graph_refused(f"{LIDAR}:scans={scans}", "more than 20000000 points")

    def test_views(self):
        write_colmap(self.folder / "sparse", row_of_views(2, 480, 160))
        (self.folder / "sparse/images.txt").write_text(
            "".join(f"{n} 1 0 0 0 {n} 0 0 7 {n}.png\n\n" for n in range(20_001))
        )
        self.assert_graph_refused("mvdepth=scene=sparse", "20000 views")

    def test_file_sizes(self):
        for mib in (1, 16, 2000):
            self.hollow(f"{mib}-0", mib * MIB + 1)
        for graph, mib in (
            ("split,stereodepth=calib=1-0", 1),
            ("format=gray16le,lidarcalib=calib=1-0:scans=%d", 1),
            ("split,quality=model=16-0", 16),
            (f"{LIDAR}:scans=2000-%d", 2000),
            ("mvdepth=scene=2000-0", 2000),
        ):
            with self.subTest(graph):
                self.assert_graph_refused(graph, f"-0': it is larger than {mib} MiB")
        for arguments in (("merge",), ("bdrate", "2000-0"), ("bench", "--compare")):
            with self.subTest(arguments):
                self.assert_command_refused("larger than 2000 MiB", *arguments, "2000-0")

    def test_a_pipe_takes_only_the_memory_that_it_needs(self):
        command = 'cat "$1" | "$0" bdrate /dev/stdin "$1"'
        done = self.call("sh", "-c", command, FOVEA, SAMPLES / "ladder-1.json", preexec_fn=cap)
        self.assertIn("BD-rate: +0.00%", done.stdout)

    def test_a_stream_without_end(self):
        self.assert_graph_refused("split,quality=model=/dev/zero", "larger than 16 MiB")

    def test_every_reader_names_utf_16(self):
        write_colmap(self.folder / "wide", row_of_views(2, 480, 160))
        for graph, name, text in (
            ("split,quality=/gate=gate.txt", "gate.txt", "vmaf.mean>=80"),
            ("split,quality=model=model.json", "model.json", '{"model_dict": {}}'),
            ("split,stereodepth=calib=calib.txt", "calib.txt", "baseline=100"),
            ("mvdepth=scene=scene.sfm", "scene.sfm", '{"version": ["1", "2", "4"]}'),
            ("mvdepth=scene=wide", "wide/cameras.txt", "7 PINHOLE 480 160 9 9 240 80"),
        ):
            for encoding in ("utf-16-le", "utf-16-be"):
                with self.subTest(name, encoding=encoding):
                    (self.folder / name).write_text(f"\ufeff{text}\r\n", encoding=encoding)
                    self.assert_graph_refused(graph, "UTF-16. Save it as UTF-8")


class SavedResults(ProgramTest):
    """A result that has been through an editor, or git on Windows."""

    @classmethod
    def make_clips(cls):
        pass

    def printed(self, save, **options):
        for name in ("segment-1-a.json", "segment-1-b.json", "ladder-1.json"):
            text = json.dumps(json.loads((SAMPLES / name).read_text()), indent=1)
            (self.folder / name).write_bytes(save(text))
        runs = (
            self.call(FOVEA, "merge", "segment-1-a.json", "segment-1-b.json", **options),
            self.call(FOVEA, "bdrate", "ladder-1.json", "ladder-1.json", **options),
        )
        return [done.stdout + done.stderr for done in runs]

    def test_a_byte_order_mark_and_loose_line_ends_change_nothing(self):
        self.assertEqual(
            self.printed(lambda text: text.replace("\n", " \r\n\r\n").encode("utf-8-sig")),
            self.printed(str.encode),
        )

    def test_utf_16_is_named(self):
        for said in self.printed(lambda text: text.encode("utf-16"), succeeds=False):
            self.assertIn("UTF-16. Save it as UTF-8", said)
