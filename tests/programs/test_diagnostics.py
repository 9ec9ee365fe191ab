# SPDX-License-Identifier: LGPL-2.1-or-later
"""The codes, values and frames of warnings and conversions, and each front end's advice."""

import json
import re
import unittest

from harness import FOOTAGE_FRAMES, SOURCE, CommandTest, both, on_distorted

LAST = FOOTAGE_FRAMES - 1


def with_code(log, code):
    """The values, first frame and last frame of each diagnostic with this code."""
    return [
        (d["values"], d.get("first_frame"), d.get("last_frame"))
        for d in log["fovea"]["diagnostics"]
        if d["code"] == code
    ]


class Tables(unittest.TestCase):
    def setUp(self):
        rows = re.findall(
            r'\[FOVEA_DIAGNOSTIC_(\w+)\] = \{\s*"(\w+)", (\w+),\s*\{([^}]*)\}',
            (SOURCE / "src/results/diagnostic_table.c").read_text(),
        )
        self.assertEqual([row[0].lower() for row in rows], [row[1] for row in rows])
        self.table = {
            name: (kind.lower(), re.findall(r'"(\w+)"', values)) for _, name, kind, values in rows
        }

    def test_each_code_has_a_row(self):
        header = (SOURCE / "src/include/fovea/diagnostics.h").read_text()
        codes = re.findall(r"(?m)^    FOVEA_DIAGNOSTIC_(\w+),", header)
        self.assertEqual({code.lower() for code in codes}, set(self.table))

    def test_the_manual_has_each_code(self):
        rows = re.findall(
            r"(?m)^\| `(\w+)` \| (info|warning|defect) \|([^|]*)\|",
            (SOURCE / "doc/reference/diagnostics.md").read_text(),
        )
        listed = {name: (kind, re.findall(r"`(\w+)`", values)) for name, kind, values in rows}
        self.assertEqual(listed, self.table)

    def test_advice_uses_only_the_values_of_its_code(self):
        for path in ("libavfilter/common/advice.c", "src/cli/compare/advice.c"):
            rows = re.findall(
                r'FOVEA_DIAGNOSTIC_(\w+)(?:\] =|\)\s+return)((?:\s*"[^"]*")+)',
                (SOURCE / path).read_text(),
            )
            self.assertGreater(len(rows), 10)
            for code, text in rows:
                names = set(re.findall(r"\{(\w*)", text))
                self.assertLessEqual(names, set(self.table[code.lower()][1]), code)


class Logs(CommandTest):
    @classmethod
    def make_clips(cls):
        super().make_clips()
        cls.derive("ref.mkv", "small.mkv", "scale=160:90")
        cls.derive("ref.mkv", "dropped.mkv", "select='n-30',setpts=N/FRAME_RATE/TB")
        cls.derive("ref.mkv", "pale.mkv", "hue=s=0:enable='between(n,4,6)+between(n,40,42)'")

    def merged(self, *encode):
        for number in (1, 2):
            self.fovea(
                "compare", "ref.mkv", *encode, f"--segment={number}/2", f"--json=part{number}.json"
            )
        return json.loads(self.fovea("merge", "part1.json", "part2.json", "--json=-").stdout)

    def test_a_conversion_has_the_frames_that_had_it(self):
        log = self.score("start_frame=5:end_frame=20", dis="small.mkv")
        values = {"role": "distorted", "from_width": 160, "from_height": 90}
        values |= {"to_width": 320, "to_height": 180, "scaler": "bicubic", "on_device": 0}
        expected = {"code": "scaled", "severity": "info", "values": values}
        expected |= {"message": log["fovea"]["conversions"][0], "first_frame": 5, "last_frame": 19}
        self.assertEqual(log["fovea"]["diagnostics"], [expected])

    def test_findings_have_their_frames(self):
        log = self.score(prefix=both("lut=16:128:128:enable='between(n,3,9)'"))
        self.assertEqual(
            with_code(log, "flat_reference"), [({"count": 7, "total": FOOTAGE_FRAMES}, 3, 9)]
        )
        log = self.score(prefix=on_distorted("negate=enable='between(n,10,14)'"))
        self.assertEqual(
            with_code(log, "unrelated_pictures"), [({"count": 5, "total": FOOTAGE_FRAMES}, 10, 14)]
        )

    def test_each_front_end_adds_its_own_advice(self):
        slip = {"frame": 30, "offset": 1, "distance": 1, "direction": "ahead"}
        graph = "libvmaf=log_path=-:log_fmt=json:shortest=1:ts_sync_mode=nearest"
        libvmaf = self.run_graph(graph, dis="dropped.mkv")
        for log, advice in (
            (self.score("align=0", dis="dropped.mkv"), ". Leave out align and sync"),
            (self.compare("ref.mkv", "dropped.mkv", "--align=0"), ". Leave out --align and --sync"),
            (json.loads(libvmaf.stdout), ". Leave out ts_sync_mode"),
        ):
            self.assertEqual(with_code(log, "out_of_step"), [(slip, 30, LAST - 1)])
            (message,) = (
                d["message"] for d in log["fovea"]["diagnostics"] if d["code"] == "out_of_step"
            )
            self.assertNotIn("align", message)
            self.assertIn(message + advice, "\n".join(log["fovea"]["warnings"]))

    def test_a_warning_of_the_plan_is_printed_and_logged_once(self):
        options = "cambi.cambi_high_res_speedup=720"
        log = self.score(f"metrics=cambi:metric_options={options}")
        self.assert_notes(log, "warnings", "^cambi ignores")
        for each in (
            log,
            self.compare("ref.mkv", "dis.mkv", "--metrics=cambi", f"--metric-options={options}"),
        ):
            self.assertEqual(with_code(each, "cambi_speedup_ignored"), [({}, None, None)])

    def test_merge_numbers_the_frames_of_the_whole_video(self):
        whole = self.compare("ref.mkv", "small.mkv")
        self.assertEqual(with_code(whole, "scaled")[0][1:], (0, LAST))
        self.assertEqual(with_code(self.merged("small.mkv"), "scaled"), with_code(whole, "scaled"))
        ((values, first, _),) = with_code(self.merged("dropped.mkv", "--align=0"), "out_of_step")
        self.assertEqual((values["frame"], first), (30, 30))

    def test_merge_keeps_the_counts_of_segments_apart(self):
        found = with_code(self.merged("pale.mkv"), "color_lost")
        self.assertEqual([(v["count"], *frames) for v, *frames in found], [(3, 4, 6), (3, 40, 42)])

    def test_merge_refuses_a_malformed_diagnostic_and_skips_an_unknown_one(self):
        self.merged("small.mkv")
        part = self.load("part1.json")
        stored = part["encodes"][0]["diagnostics"]
        stored.append({"code": "of_a_later_release", "values": {}})
        (self.folder / "part1.json").write_text(json.dumps(part))
        self.fovea("merge", "part1.json", "part2.json")
        del stored[0]["values"]["role"]
        (self.folder / "part1.json").write_text(json.dumps(part))
        self.assert_error("a diagnostic is malformed", "merge", "part1.json", "part2.json")
