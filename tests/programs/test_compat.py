# SPDX-License-Identifier: LGPL-2.1-or-later
"""The drop-in for libvmaf as programs link to it, and the vmaf program."""

import json
import os
import re
import shlex
import shutil
from xml.etree import ElementTree

from harness import BUILD, FRAMES, SOURCE, ProgramTest

VMAF = BUILD / "build/bin/vmaf"
LIBRARY = BUILD / "build/lib/compat"
PAIR = ("-r", "ref.y4m", "-d", "dis.y4m")
RAW = ("-w", "176", "-h", "100", "-p", "420", "-b", "8")
PQ = {"range": "limited", "primaries": "bt2020", "trc": "smpte2084", "matrix": "bt2020nc"}


def tags(video, **changes):
    return [f"--color_{name}_{video}={value}" for name, value in {**PQ, **changes}.items()]


def rows(log):
    return [(frame["frameNum"], list(frame["metrics"].items())) for frame in log["frames"]]


class CompatTest(ProgramTest):
    @classmethod
    def make_clips(cls):
        super().make_clips()
        cls.convert("", "y4m", "null")

    @classmethod
    def convert(cls, suffix, extension, filters):
        """Returns the options for a pair that is made from ref.mkv and dis.mkv."""
        for name in ("ref", "dis"):
            output = f"{name}{suffix}.{extension}"
            cls.ffmpeg("-i", f"{name}.mkv", "-vf", filters, "-strict", "-1", output)
        return ("-r", f"ref{suffix}.{extension}", "-d", f"dis{suffix}.{extension}")

    def log(self, *arguments):
        done = self.call(VMAF, *arguments, "--json", "-o", "/dev/stdout")
        return {**json.loads(done.stdout), "stderr": done.stderr}

    def filter_log(self, options="", pair=PAIR, prefix=""):
        graph = f"{prefix}libvmaf=log_fmt=json:log_path=-:ts_sync_mode=default:{options}"
        return json.loads(self.run_graph(graph.rstrip(":"), dis=pair[3], ref=pair[1]).stdout)


class Library(CompatTest):
    def test_it_exports_what_its_headers_declare_and_nothing_else(self):
        headers = "".join(p.read_text() for p in (SOURCE / "src/compat/include").rglob("*.h"))
        declared = set(re.findall(r"(?m)^\w[\w *]*\b(vmaf_\w+)\(", headers))
        listed = self.call("nm", "-DP", "--defined-only", LIBRARY / "libvmaf.so.3").stdout
        self.assertEqual({line.split()[0] for line in listed.splitlines()}, declared)
        self.assertEqual(len(declared), 29)
        dynamic = self.call("readelf", "-d", LIBRARY / "libvmaf.so").stdout
        self.assertRegex(dynamic, r"soname: \[libvmaf.so.3\]")
        self.assertNotIn("libfovea", dynamic)

    def assert_example_runs(self, library):
        page = (SOURCE / "doc/reference/drop-in.md").read_text()
        (self.folder / "example.c").write_text(re.search(r"(?s)```c\n(.*?)```", page)[1])
        env = {**os.environ, "PKG_CONFIG_PATH": str(library / "pkgconfig")}
        flags = self.call("pkg-config", "--cflags", "--libs", "libvmaf >= 3.2", env=env).stdout
        compiler = shlex.split(os.environ.get("CC", "cc"))
        strict = ("-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-include", "libvmaf.h")
        self.call(*compiler, *strict, "example.c", *shlex.split(flags), "-o", "example")
        self.assertRegex(self.call("./example").stdout, r"^VMAF 97\.4\d+\n$")

    def test_the_manuals_example_links_through_pkg_config(self):
        self.assert_example_runs(LIBRARY)

    def test_an_installed_tree_can_be_moved(self):
        layout = ("PREFIX=/opt/f", "LIBDIR=/opt/f/lib/arch", "INCLUDEDIR=/opt/f/include")
        stage = self.folder / "stage"
        make = ("make", "-C", BUILD, "--assume-old=compat", f"DESTDIR={stage}", *layout)
        self.call(*make, "install-compat")
        moved = shutil.copytree(stage / "opt/f", self.folder / "moved", symlinks=True)
        self.call(*make, "uninstall")
        self.assertEqual([path for path in stage.rglob("*") if not path.is_dir()], [])
        self.assertEqual(os.listdir(moved / "lib/arch"), ["fovea"])
        self.assertEqual(os.listdir(moved / "include"), ["fovea"])
        self.assert_example_runs(moved / "lib/arch/fovea/compat")
        self.assertIn("3.2.0+fovea.", self.call(moved / "libexec/fovea/vmaf", "-v").stderr)


class Program(CompatTest):
    def assert_fails(self, status, message, *arguments):
        """One error, and an older log is left alone."""
        (self.folder / "older.xml").write_text("older")
        done = self.call(VMAF, "-o", "older.xml", *arguments, succeeds=False)
        self.assertEqual((done.returncode, len(done.stderr.splitlines())), (status, 1), done.stderr)
        self.assertIn(message, done.stderr)
        self.assertEqual((self.folder / "older.xml").read_text(), "older")

    def test_the_log_has_libvmafs_keys_and_the_filters_scores(self):
        log = self.log(*PAIR, "--feature", "psnr=enable_apsnr=true", "--feature", "float_ssim")
        wanted = self.filter_log(r"feature='name=psnr\:enable_apsnr=true|name=float_ssim'")
        keys = ["version", "fps", "frames", "pooled_metrics", "aggregate_metrics"]
        self.assertEqual((list(log), log["stderr"]), ([*keys, "stderr"], ""))
        self.assertEqual(list(log["frames"][0]), ["frameNum", "metrics"])
        self.assertEqual(rows(log), rows(wanted))
        self.assertEqual(log["aggregate_metrics"], wanted["aggregate_metrics"])
        pools = list(wanted["pooled_metrics"]["vmaf"].items())[:4]
        self.assertEqual(list(log["pooled_metrics"]["vmaf"].items()), pools)
        said = self.call(VMAF, *PAIR).stderr
        self.assertEqual(said, f"vmaf_v0.6.1: {dict(pools)['mean']:.6f}\n")

    def test_formats_of_logs(self):
        score = f"{self.log(*PAIR)['frames'][1]['metrics']['vmaf']:.6f}"
        self.call(VMAF, *PAIR, "-o", "log")
        root = ElementTree.parse(self.folder / "log").getroot()
        parts = ["params", "fyi", "frames", "pooled_metrics", "aggregate_metrics"]
        self.assertEqual([part.tag for part in root], parts)
        self.assertEqual(root.find("frames")[1].get("vmaf"), score)
        for option, line, end in (("--csv", 2, f",{score},"), ("--sub", 1, f"|vmaf: {score}|")):
            self.call(VMAF, *PAIR, option, "-o", "log")
            self.assertTrue((self.folder / "log").read_text().splitlines()[line].endswith(end))

    def test_formats_of_pictures(self):
        features = ("--feature", "psnr", "--feature", "ciede")
        both = "feature='name=psnr|name=ciede'"
        for name, layout, depth in (
            ("yuv420p", 420, 8),
            ("yuv422p10", 422, 10),
            ("yuv444p16", 444, 16),
        ):
            with self.subTest(name):
                filters = f"trim=end_frame=2,scale=67:49,format={name}"
                raw = self.convert("2", "yuv", filters)
                size = ("-w67", "-h49", f"-p{layout}", f"-b{depth}")
                for video in ("ref", "dis"):
                    self.derive(f"{video}.mkv", f"{video}2.nut", filters)
                wanted = self.filter_log(both, ("-r", "ref2.nut", "-d", "dis2.nut"))
                self.assertEqual(rows(self.log(*raw, *size, *features)), rows(wanted))
                pair = self.convert("2", "y4m", filters.replace("67:49", "68:49"))
                wanted = self.filter_log(both, pair)
                self.assertEqual(rows(self.log(*pair, *features)), rows(wanted))

    def test_pipes_gray_and_options_that_repeat_the_header(self):
        wanted = rows(self.log(*PAIR))
        self.assertEqual(rows(self.log(*PAIR, *RAW)), wanted)
        self.assertEqual(rows(self.log(*self.convert("g", "y4m", "extractplanes=y"))), wanted)
        self.convert("", "yuv", "null")
        command = f"'{VMAF}' -r <(cat ref.yuv) -d <(cat dis.y4m) {' '.join(RAW)} --json -o >(cat)"
        self.assertEqual(rows(json.loads(self.call("bash", "-c", command).stdout)), wanted)

    def test_models_and_their_options(self):
        self.needs_model("vmaf_b_v0.6.3")
        model = "version=vmaf_v0.6.1:name=a:enable_transform:vif.vif_enhn_gain_limit=1.5"
        log = self.log(*PAIR, "-m", model, "-m", "version=vmaf_b_v0.6.3", "--cpumask", "-1")
        named = model.replace(":enable_transform", ":enable_transform=true").replace(":", r"\:")
        self.assertEqual(rows(log), rows(self.filter_log(f"model='{named}|version=vmaf_b_v0.6.3'")))
        unpredicted = self.log(*PAIR, "-n", "-m", model)["pooled_metrics"]
        self.assertIn("integer_vif_scale0_egl_1.5", unpredicted)
        self.assertNotIn("a", unpredicted)

    def test_debug_series_have_libvmafs_names(self):
        features = ("float_adm=debug=true:adm_min_val=0.5", "float_motion=debug=false")
        names = list(self.log(*PAIR, "-n", *(f"--feature={f}" for f in features))["pooled_metrics"])
        self.assertEqual(names[7:9], ["adm", "adm_num_min_0.5"])
        self.assertEqual(names[18:], ["motion2", "motion3"])

    def test_ranges_of_frames(self):
        whole = rows(self.log(*PAIR))
        self.assertEqual(rows(self.log(*PAIR, "--subsample", "5", "--threads", "3")), whole[::5])
        psnr = ("-n", "--feature", "psnr")
        skips = ("--frame_skip_ref", "2", "--frame_skip_dist", "2", "--frame_cnt", "3")
        wanted = [values for _, values in rows(self.log(*PAIR, *psnr))[2:5]]
        self.assertEqual(rows(self.log(*PAIR, *psnr, *skips)), list(enumerate(wanted)))
        shorter = self.log(*PAIR, *psnr, "--frame_skip_dist", "1")
        self.assertEqual(len(shorter["frames"]), FRAMES - 1)
        self.assertIn("'dis.y4m' ended before 'ref.y4m'", shorter["stderr"])

    def test_common_test_conditions(self):
        self.needs_model("vmaf_4k_v0.6.1neg")
        pair = self.convert("c", "y4m", "trim=end_frame=2,scale=400:400")
        first = self.log(*pair, "--aom_ctc", "v1.0")
        last = self.log(*pair, "--aom_ctc", "v7.0")
        names = [name for name in last["pooled_metrics"] if "integer" not in name]
        self.assertEqual(
            " ".join(names),
            "psnr_y psnr_cb psnr_cr ciede2000 float_ssim float_ms_ssim "
            "psnr_hvs_y psnr_hvs_cb psnr_hvs_cr psnr_hvs cambi vmaf vmaf_neg",
        )
        order = list(last["pooled_metrics"])
        self.assertLess(order.index("integer_vif_scale3_egl_1"), order.index("psnr_y"))
        changed = [n for n in order if first["pooled_metrics"].get(n) != last["pooled_metrics"][n]]
        self.assertEqual(changed, ["float_ssim", "cambi"])
        self.assertEqual(list(last["aggregate_metrics"]), ["apsnr_y", "apsnr_cb", "apsnr_cr"])
        netflix = self.log(*pair, "--nflx_ctc", "v1.0")["pooled_metrics"]
        uhd = self.log(*pair, "-m", "version=vmaf_4k_v0.6.1neg")["pooled_metrics"]
        self.assertEqual(netflix["vmaf_neg"], uhd["vmaf"])

        deep = self.convert(
            "d", "y4m", "trim=end_frame=2,scale=400:400,format=yuv420p,format=yuv420p10"
        )
        mixed = (*pair[:2], *deep[2:])
        self.assert_fails(255, "of 8 bits, but the distorted video is", *mixed, "--aom_ctc", "v5.0")
        wanted = rows(self.log(*deep, "--aom_ctc", "v6.0"))
        self.assertEqual(rows(self.log(*mixed, "--aom_ctc", "v6.0")), wanted)

    def test_two_pq_videos_get_the_hdr_model(self):
        self.needs_model("hdr_vmaf_v1.1.8_3d0h")
        pair = self.convert("h", "y4m", "trim=end_frame=1,format=yuv420p10")
        tagged = "setparams=range=tv:color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc"
        both = (*tags("ref"), *tags("dist", trc="pq"))
        wanted = self.filter_log(pair=pair, prefix=f"[0]{tagged}[d];[1]{tagged}[r];[d][r]")
        self.assertIn("cambi_ceot_pq_hrs_1080_cmxv_17_vlt_0.06", wanted["pooled_metrics"])
        self.assertEqual(rows(self.log(*pair, *both)), rows(wanted))
        larger = self.convert("l", "y4m", "trim=end_frame=1,scale=352:200")
        self.assertEqual(len(self.log(*pair[:2], *larger[2:], *both)["frames"]), 1)
        square = self.convert("s", "y4m", "trim=end_frame=1,scale=100:100")
        self.assert_fails(255, "distorted video is 100x100", *pair[:2], *square[2:], *both)

        one = self.log(*pair, *tags("ref"))
        self.assertEqual(rows(one), rows(self.log(*pair)))
        self.assertIn("is for SDR", one["stderr"])
        hdr = ("-m", "version=hdr_vmaf_v1.1.8_3d0h")
        self.assert_fails(255, "the colour tags of 'dish.y4m'", *pair, *hdr, *tags("ref"))
        sdr = ("-m", "version=vmaf_v0.6.1:name=sdr")
        self.assert_fails(
            255, "cannot share a run", *pair, *sdr, *hdr, *tags("ref", trc="bt709"), *tags("dist")
        )
        self.assert_fails(1, "needs --color_trc_ref too", *pair, *tags("ref", trc="unknown"))

    def test_heat_maps_are_the_filters(self):
        pair = self.convert("m", "y4m", "trim=end_frame=3,scale=320:180")
        self.call(VMAF, *pair, "-n", "--feature", "cambi=heatmaps_path=ours")
        self.filter_log(r"feature='name=cambi\:heatmaps_path=theirs'", pair)
        ours, theirs = (
            {path.name: path.read_bytes() for path in (self.folder / name).iterdir()}
            for name in ("ours", "theirs")
        )
        self.assertEqual((len(ours), ours), (5, theirs))

    def test_mistakes_in_the_options(self):
        for status, message, *arguments in (
            (1, "unrecognized option", "--bogus"),
            (1, "'extra' belongs to no option", "extra"),
            (1, "--threads is '-1'", "--threads", "-1"),
            (1, "one of: 420, 422", "-p", "yuv420p"),
            (1, "Raw YUV needs all of", "-w", "176"),
            (1, "--aom_ctc is 'v9.0'", "--aom_ctc", "v9.0"),
            (255, "no built-in model 'x'", "-m", "version=x"),
            (255, "'x.json': there is no such file", "-m", "path=x.json"),
            (255, "--model has 'vmaf_v0.6.1'", "-m", "vmaf_v0.6.1"),
            (255, "Two models are called 'vmaf'", *["-m", "version=vmaf_v0.6.1"] * 2),
            (255, "Bad value '0'", "-m", "version=vmaf_v0.6.1:adm.adm_enhn_gain_limit=0"),
            (255, "Unknown feature 'ssim'", "--feature", "ssim"),
            (255, "not of the form OPTION=VALUE", "--feature", "psnr=enable_mse"),
            (255, "too small for ms_ssim", "--feature", "float_ms_ssim"),
            (255, "would replace an input", "-o", "./ref.y4m"),
            (255, "No such file", "-o", "no/folder.xml"),
            (255, "No space left", "-o", "/dev/full"),
        ):
            with self.subTest(arguments):
                self.assert_fails(status, message, *PAIR, *arguments)
        self.assert_fails(1, "Name both videos", "-r", "ref.y4m")
        self.assertIn("no option 'typo'", self.log(*PAIR, "--feature", "psnr=typo=1")["stderr"])

    def test_broken_videos(self):
        whole = (self.folder / "dis.y4m").read_bytes()
        header = whole[: whole.index(b"\n") + 1]
        for message, content, *arguments in (
            (f"ends inside frame {FRAMES - 1}", whole[:-1]),
            (f"ends inside frame {FRAMES}", whole + b"FRA"),
            ("frame 0 does not start with a line FRAME", header + b"x\n" * 99),
            ("has no frames", header),
            ("no frames after those that are skipped", whole, "--frame_skip_dist", "99"),
            ("header has no end", header[:-1]),
            ("a width and a height", b"YUV4MPEG2 W99999 H100\n"),
            ("C411, is not", b"YUV4MPEG2 W176 H100 C411\n"),
            ("is 88x100 4:2:0", whole.replace(b"W176", b"W88", 1)),
            ("the options say 176x100 4:2:0", whole.replace(b"W176", b"W88", 1), *RAW),
            ("not a Y4M file", b""),
            ("Check that it is 176x100 4:2:0 of 8 bits", bytes(30000), *RAW),
        ):
            with self.subTest(message):
                (self.folder / "bad").write_bytes(content)
                self.assert_fails(255, message, "-r", "ref.y4m", "-d", "bad", *arguments)
        self.assert_fails(255, "Is a directory", "-r", ".", "-d", "dis.y4m")

    def test_raw_video_of_another_depth_is_refused(self):
        for pixel_format, depth, cause in (("yuv420p", 10, "exceed"), ("yuv420p10", 16, "small")):
            self.ffmpeg("-i", "ref.mkv", "-pix_fmt", pixel_format, "depth.yuv")
            raw = ("-w", "176", "-h", "100", "-p", "420", "-b", str(depth))
            self.assert_fails(255, cause, "-r", "depth.yuv", "-d", "depth.yuv", *raw)

    def test_a_failed_write_keeps_the_earlier_log(self):
        (self.folder / "kept.xml").write_text("earlier")
        limited = ("sh", "-c", 'ulimit -f 1; trap "" XFSZ; exec "$@"', "sh")
        self.call(*limited, VMAF, *PAIR, "-o", "kept.xml", succeeds=False)
        self.assertEqual((self.folder / "kept.xml").read_text(), "earlier")

    def test_the_manual_has_each_option(self):
        page = (SOURCE / "doc/reference/vmaf.md").read_text().partition("\n## Options\n")[2]
        documented = re.findall(r"`(--\w+)", page.split("\n## ")[0])
        offered = re.findall(r"--\w+", self.call(VMAF, "--help").stdout)
        self.assertEqual(set(documented), set(offered))
