# SPDX-License-Identifier: LGPL-2.1-or-later
"""The libvmaf filter: FFmpeg's options and habits, and the command lines of its users."""

import csv
import json
import re
import subprocess
from xml.etree import ElementTree

from harness import (
    BUILD,
    FFMPEG,
    FOOTAGE_FRAMES,
    FootageTest,
    both,
    mean,
    numbered,
    on_distorted,
    rows,
    series,
)

V0_KEYS = [
    *("integer_adm2", "integer_aim", "integer_adm3"),
    *(f"integer_adm_scale{scale}" for scale in range(4)),
    *("VMAF_integer_feature_motion_sad_score", "integer_motion2", "integer_motion3"),
    *(f"integer_vif_scale{scale}" for scale in range(4)),
    "vmaf",
]


def printed(messages):
    """As ab-av1 reads them: all the rest of the line."""
    return [float(rest) for rest in re.findall(r"VMAF score: (.*)", messages)]


class LibvmafTest(FootageTest):
    def compat(self, options="", prefix="", **arguments):
        graph = f"{prefix}libvmaf=log_path=-:log_fmt=json:{options}".rstrip(":")
        done = self.run_graph(graph, **arguments)
        return {**json.loads(done.stdout), "stderr": done.stderr}


class DropIn(LibvmafTest):
    def test_the_defaults(self):
        done = self.run_graph("libvmaf=a.json,metadata=print:file=-")
        frames = ElementTree.parse(self.folder / "a.json").findall("frames/frame")
        log = self.score()
        self.assertCountEqual(frames[0].attrib, ["frameNum", *V0_KEYS])
        self.assertEqual([float(frame.get("vmaf")) for frame in frames], series(log, "vmaf"))
        self.assertEqual(printed(done.stderr), [mean(log)])
        self.assertEqual(done.stdout, "")

    def test_the_distorted_video_passes_through(self):
        graph = ("-i", "dis.mkv", "-i", "ref.mkv", "-lavfi", "libvmaf")
        self.assertEqual(
            self.ffmpeg(*graph, "-f", "framemd5", "-").stdout,
            self.ffmpeg("-i", "dis.mkv", "-f", "framemd5", "-").stdout,
        )

    def test_pools(self):
        pools = self.score()["pooled_metrics"]["vmaf"]
        for word, name in (
            ("Mean", "mean"),
            ("min", "min"),
            ("Min", "min"),
            ("harmonic_mean", "harmonic_mean"),
            ("perc5", "p5"),
        ):
            self.assertEqual(printed(self.run_graph(f"libvmaf=pool={word}").stderr), [pools[name]])

    def test_models_without_names_get_their_own(self):
        log = self.compat("model=version=vmaf_v0.6.1|version=vmaf_v0.6.1neg")
        own = self.score("model=vmaf_v0.6.1|vmaf_v0.6.1neg")
        self.assertEqual(printed(log["stderr"]), [mean(own), mean(own, "vmaf_v0.6.1neg")])
        self.assertEqual(series(log, "vmaf_v0.6.1neg"), series(own, "vmaf_v0.6.1neg"))

    def test_a_models_keys(self):
        phone = series(self.score("model=vmaf_v0.6.1_phone"), "vmaf")
        for flag in ("true", "1"):
            log = self.compat(rf"model=version=vmaf_v0.6.1\\:name=a\\:enable_transform={flag}")
            self.assertEqual(series(log, "a"), phone)
        boosted = on_distorted("eq=contrast=1.3")
        self.assertEqual(mean(self.compat(prefix=boosted)), 100)
        self.assertGreater(
            mean(self.compat(r"model=version=vmaf_v0.6.1\\:disable_clip=true", boosted)), 100
        )

    def test_features(self):
        log = self.compat(r"feature=name=psnr\\:enable_mse=true|name=float_ssim|name=ciede")
        own = self.score("metrics=psnr+ssim+ciede2000:metric_options=psnr.enable_mse=1")
        for row, expected in zip(rows(log), rows(own), strict=True):
            self.assertEqual({key: row[key] for key in row.keys() - V0_KEYS}, expected)

    def test_subsampling_takes_every_nth_frame(self):
        whole = numbered(self.compat())
        self.assertEqual(
            numbered(self.compat("n_subsample=5:n_threads=3")),
            {number: whole[number] for number in range(0, FOOTAGE_FRAMES, 5)},
        )
        self.assertEqual(numbered(self.compat("enable='eq(n,7)'")), {7: whole[7]})

    def test_rounded_time_stamps_mislead_only_a_synchroniser_that_was_asked_for(self):
        expected = rows(self.compat())
        exact = on_distorted("settb=1001/24000,setpts=N")
        for options in ("", "ts_sync_mode=nearest"):
            log = self.compat(options, exact)
            self.assertEqual(rows(log), expected)
            self.assert_notes(log, "warnings")
        log = self.compat("ts_sync_mode=default", exact)
        self.assertLess(mean(log), mean(self.compat()) - 5)
        self.assertRegex(log["stderr"], "different times.*Leave out ts_sync_mode")

    def test_the_last_frame_is_repeated_only_on_request(self):
        short = on_distorted("trim=end_frame=10")
        for options, count in (("", 10), ("shortest=1", 10), ("repeatlast=1", FOOTAGE_FRAMES)):
            self.assertEqual(len(rows(self.compat(options, short))), count, options)

    def test_it_registers_and_converts_as_the_quality_filter_does(self):
        for prefix in (
            on_distorted("trim=start_frame=2,setpts=PTS-STARTPTS"),
            on_distorted("crop=320:160"),
            on_distorted("scale=160:90"),
            "[1]format=yuv422p10le[r];[0][r]",
        ):
            got, expected = self.compat(prefix=prefix), self.score(prefix=prefix)
            self.assertEqual(series(got, "vmaf"), series(expected, "vmaf"), prefix)

    def test_what_crashed_or_printed_nonsense_is_refused(self):
        for graph, message in (
            ("libvmaf=LOG:model=name=x", "could not load libvmaf model"),
            ("libvmaf=LOG:model=version=v9", "could not load libvmaf model"),
            (r"libvmaf=LOG:model=version=vmaf_v0.6.1\\:colour=1", "Unknown key 'colour'"),
            ("libvmaf=LOG:pool=best", "Unknown pool"),
            ("libvmaf=LOG:log_fmt=yaml", "json, xml"),
            ("libvmaf=LOG:feature=name=sharpness", "Unknown feature"),
            ("libvmaf=log_path=no/folder.xml", "No such file"),
            ("libvmaf=log_path=/dev/full", "No space left"),
            (on_distorted("select=0") + "libvmaf=LOG", "Nothing was scored"),
            (both("scale=16:16") + "libvmaf=LOG", "at least 33x33"),
            (both("scale=176:144") + "libvmaf=LOG:feature=name=float_ms_ssim", "176x176"),
        ):
            with self.subTest(graph):
                self.assert_refused(graph, message)

    def test_a_path_is_taken_as_it_is(self):
        self.run_graph("libvmaf=log_path=100%d%%.csv:log_fmt=CSV")
        table = list(csv.DictReader((self.folder / "100%d%%.csv").read_text().splitlines()))
        self.assertEqual([float(row["vmaf"]) for row in table], series(self.score(), "vmaf"))

    def test_heat_maps(self):
        self.compat(r"feature=name=cambi\\:heatmaps_path=maps/new")
        largest = self.folder / "maps/new/cambi_heatmap_scale_0_320x180_16b.gray"
        self.assertEqual(largest.stat().st_size, 2 * 320 * 180 * FOOTAGE_FRAMES)
        self.assertEqual(len(list(largest.parent.iterdir())), 5)


class Wrappers(LibvmafTest):
    def test_ab_av1(self):
        """It kills ffmpeg on seeing the score."""
        small = self.derive("dis.mkv", "small.mkv", "scale=160:90")
        chain = "format=yuv420p,scale=320:-1:flags=bicubic,setpts=PTS-STARTPTS,settb=AVTB"
        for model, own in (("", ""), (":model=version=vmaf_4k_v0.6.1", "model=vmaf_4k_v0.6.1")):
            graph = (
                f"[0:v]{chain}[dis];[1:v]{chain}[ref];[dis][ref]libvmaf=shortest=true:"
                f"ts_sync_mode=nearest:n_threads=4{model}:log_path=ab.json:log_fmt=json"
            )
            command = [FFMPEG, "-nostdin", "-r", "25", "-i", small, "-r", "25", "-i", "ref.mkv"]
            command += ["-filter_complex", graph, "-an", "-sn", "-dn", "-f", "null", "-"]
            with subprocess.Popen(
                command, cwd=self.folder, stderr=subprocess.PIPE, text=True
            ) as run:
                line = next(line for line in run.stderr if "VMAF score: " in line)
                run.kill()
            expected = mean(self.score(own, both(chain), dis=small))
            self.assertEqual(printed(line), [expected])
            self.assertEqual(mean(json.loads((self.folder / "ab.json").read_text())), expected)

    def av1an(self, graph):
        """It pipes the reference."""
        self.ffmpeg("-i", "ref.mkv", "ref.y4m")
        command = [FFMPEG, "-loglevel", "error", "-hide_banner", "-y", "-thread_queue_size", "1024"]
        command += ["-r", "60", "-i", "lossy.mp4", "-r", "60", "-i", "-", "-filter_complex", graph]
        reference = (self.folder / "ref.y4m").read_bytes()
        subprocess.run([*command, "-f", "null", "-"], cwd=self.folder, input=reference, check=True)

    def test_av1an(self):
        self.assertIn("--enable-libvmaf", self.call(FFMPEG, "-h").stderr)
        fit = "scale=320:180:flags=bicubic:force_original_aspect_ratio=decrease"
        fit += ",setpts=PTS-STARTPTS,setsar=1"
        start = "libvmaf=log_fmt='json':eof_action=endall:n_threads=2:log_path="
        still = "metric_options=motion.motion_force_zero=1"
        for model, own in (
            ("", ""),
            (
                r":model='version=vmaf_v0.6.1neg\:motion.motion_force_zero=true'",
                f"model=vmaf_v0.6.1neg:{still}",
            ),
            (f":model='path={BUILD}/build/models/vmaf_4k_v0.6.1.json'", "model=vmaf_4k_v0.6.1"),
        ):
            self.av1an(
                f"[0:v]{fit}[distorted];[1:v]{fit}[ref];[distorted][ref]{start}av1an.json{model}"
            )
            log = json.loads((self.folder / "av1an.json").read_text())
            self.assertEqual(series(log, "vmaf"), series(self.score(own), "vmaf"))

    def test_av1ans_weighted_mode(self):
        """Its gray planes are squeezed to limited range, as they are for FFmpeg's own filter."""
        graph = "[0:v]extractplanes=y+u+v[d0][d1][d2];[1:v]extractplanes=y+u+v[r0][r1][r2]"
        for n in range(3):
            graph += f";[d{n}][r{n}]libvmaf=log_fmt='json':eof_action=endall:log_path=plane{n}.json"
        self.av1an(graph)
        for n, plane in enumerate("yuv"):
            log = json.loads((self.folder / f"plane{n}.json").read_text())
            self.assertAlmostEqual(
                mean(log), mean(self.score(prefix=both(f"extractplanes={plane}"))), delta=2
            )
            self.assertEqual(len(rows(log)), FOOTAGE_FRAMES)
