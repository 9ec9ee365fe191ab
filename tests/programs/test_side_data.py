# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores as SEI, through a real encoder and back."""

import json
import struct

from harness import FFPROBE, FRAMES, ProgramTest, rows

UUID = bytes.fromhex("3c898a7d74354a72b33e65422411313f")


def record(key, value):
    return key + b"\0" + struct.pack(">d", value)


def sei_unit(payload):
    """An H.264 NAL unit with one unregistered message."""
    size = b"\xff" * (len(payload) // 255) + bytes([len(payload) % 255])
    escaped = bytearray()
    for byte in b"\x05" + size + payload + b"\x80":
        if byte <= 3 and escaped.endswith(b"\0\0"):
            escaped.append(3)
        escaped.append(byte)
    return b"\0\0\0\1\x06" + escaped


class Sei(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.needs_x264()

    def encode(self, name, options, dis="dis.mkv"):
        inputs = ("-i", dis, "-i", "ref.mkv", "-lavfi", f"quality={options}")
        self.ffmpeg(*inputs, "-c:v", "libx264", "-udu_sei", "1", name)
        return name

    def read_back(self, name):
        graph = f"movie={name},foveameta"
        shown = self.call(FFPROBE, "-f", "lavfi", "-i", graph, "-show_frames", "-of", "json")
        return [frame.get("tags", {}) for frame in json.loads(shown.stdout)["frames"]], shown.stderr

    def test_scores_survive_an_encode_with_b_frames(self):
        tags, _ = self.read_back(self.encode("scored.mp4", "side_data=SEI"))
        for tag, row in zip(tags, rows(self.score()), strict=True):
            self.assertEqual(tag, {f"lavfi.quality.{k}": f"{v:.6f}" for k, v in row.items()})
        self.assertEqual(self.read_back(self.encode("plain.mp4", "threads=1"))[0], [{}] * FRAMES)

    def test_older_scores_are_replaced(self):
        first = self.encode("first.mp4", "side_data=sei")
        tags, _ = self.read_back(
            self.encode("second.mp4", "side_data=sei:metrics=ssim:end_frame=2", first)
        )
        expected = [["lavfi.quality.float_ssim"]] * 2 + [[]] * (FRAMES - 2)
        self.assertEqual([list(tag) for tag in tags], expected)

    def test_messages_written_from_the_manual(self):
        self.ffmpeg("-i", "dis.mkv", "-frames:v", "1", "-c:v", "libx264", "one.h264")
        stream = (self.folder / "one.h264").read_bytes()
        good = record(b"quality.a", 1.5) + record(b"quality.b\nc", -2)
        read = {"lavfi.quality.a": "1.500000", "lavfi.quality.b?c": "-2.000000"}
        for payload, expected, warning in (
            (UUID + b"\1" + good, read, None),
            (b"x" * 16 + UUID + b"\1" + good, read, None),
            (b"x" * 16 + b"\1" + good, {}, None),
            (UUID + b"\2" + good, {}, "a later release"),
            (UUID + b"\1" + good[:-1], {}, "damaged"),
            (UUID + b"\1" + good + b"key without an end", {}, "damaged"),
            (UUID + b"\1" + record(b"k" * 1024, 0), {}, "damaged"),
        ):
            with self.subTest(payload=payload[:60]):
                (self.folder / "made.h264").write_bytes(sei_unit(payload) + stream)
                tags, messages = self.read_back("made.h264")
                self.assertEqual(tags, [expected])
                self.assertEqual("Ignoring Fovea SEI" in messages, bool(warning))
                self.assertIn(warning or "", messages)

    def test_an_unknown_kind_is_refused(self):
        done = self.run_graph("quality=side_data=srt", succeeds=False)
        self.assertIn("Unknown side_data 'srt'. It can be: none,sei,roi", done.stderr)
