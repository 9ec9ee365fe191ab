# SPDX-License-Identifier: LGPL-2.1-or-later
"""Several renditions in one pass."""

import json

from harness import FootageTest

RUNGS = {
    "same.mkv": "null",
    "small.mkv": "scale=256:144",
    "half.mkv": "scale=224:126,framestep=2",
    "deep.mkv": "format=yuv420p10le,gblur=sigma=0.5",
    "short.mkv": "trim=end_frame=20",
    "full.nut": "format=yuvj420p",
    "dropped.mkv": "select='n-20',setpts=N/FRAME_RATE/TB",
    "long.mkv": "tpad=stop=5",
}


class Ladders(FootageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        for name, filters in RUNGS.items():
            cls.derive("dis.mkv", name, filters)

    def ladder(self, options, names=tuple(RUNGS), after=("-f", "null", "-"), **arguments):
        inputs = [word for name in (*names, "ref.mkv") for word in ("-i", name)]
        graph = f"quality=renditions={len(names)}:{options}"
        return self.ffmpeg(*inputs, "-lavfi", graph, *after, **arguments)

    def log(self, rendition):
        return json.loads((self.folder / f"rung{rendition}.json").read_text())

    def test_each_log_equals_that_of_a_run_of_its_own(self):
        for options in (
            "metrics=vmaf+psnr+ssim+cambi:model=vmaf_v0.6.1|vmaf_v1.0.16_hfr_3d0h:threads=3",
            "hold=0",
            "align=3:threads=1",
            "metrics=vmaf+ssimulacra2:subsample=5:start_frame=3",
        ):
            self.ladder(f"{options}:log_path=rung%d.json")
            for rendition, name in enumerate(RUNGS):
                with self.subTest(options=options, name=name):
                    log, alone = self.log(rendition), self.score(options, dis=name)
                    for key in ("frames", "pooled_metrics", "aggregate_metrics"):
                        self.assertEqual(log[key], alone[key])
                    for notes in ("conversions", "warnings"):
                        self.assertCountEqual(log["fovea"].pop(notes), alone["fovea"].pop(notes))
                    self.assertCountEqual(*(x["fovea"].pop("diagnostics") for x in (log, alone)))
                    self.assertEqual(log["fovea"], alone["fovea"])

    def test_the_references_work_is_done_once(self):
        names = ("same.mkv", "small.mkv", "dropped.mkv")
        messages = self.ladder("profile=1", names).stderr
        self.assertEqual(messages.count("] motion "), 1)
        places = [messages.index(f"Rendition {rendition}: vmaf mean:") for rendition in range(3)]
        self.assertEqual(places, sorted(places))

    def test_each_rendition_passes_to_its_own_output(self):
        names = ("half.mkv", "short.mkv", "long.mkv")
        listing = ("-fps_mode", "passthrough", "-f", "framemd5")
        after = [word for n in range(3) for word in ("-map", f"[o{n}]", *listing, f"{n}.md5")]
        self.ladder("threads=2[o0][o1][o2]", names, after)
        for number, name in enumerate(names):
            expected = self.ffmpeg("-i", name, *listing, "-").stdout
            self.assertEqual((self.folder / f"{number}.md5").read_text(), expected)

    def test_one_rung_fails_the_gate_and_all_are_logged(self):
        options = "gate=frames.missing==0:log_path=rung%d.json"
        done = self.ladder(options, ("same.mkv", "short.mkv", "small.mkv"), succeeds=False)
        self.assertIn("Rendition 1: Gate FAILED", done.stderr)
        self.assertEqual([self.log(n)["fovea"]["gate"]["passed"] for n in range(3)], [1, 0, 1])

    def test_the_logs_need_names_of_their_own(self):
        for path in ("all.json", "-", "100%%d.json"):
            done = self.ladder(f"log_path={path}", ("same.mkv", "small.mkv"), succeeds=False)
            self.assertIn("log_path needs a %d", done.stderr)
