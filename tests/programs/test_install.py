# SPDX-License-Identifier: LGPL-2.1-or-later
"""What `make install` leaves, used as a stranger would use it."""

import os
import re
import shlex

from harness import BUILD, SOURCE, ProgramTest, series


class Install(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.stage = cls.folder / "stage"
        cls.make("install", cls.stage)

    @classmethod
    def make(cls, target, stage):
        # Everything is built already, and the other tests are running it.
        cls.call("make", "-C", BUILD, "--assume-old=all", target, f"DESTDIR={stage}")

    def find(self, name):
        (path,) = self.stage.rglob(name)
        return path

    def pkg_config(self, *options):
        pc = self.find("fovea.pc")
        prefix = f"--define-variable=prefix={self.stage}{pc.read_text().splitlines()[0][7:]}"
        env = {**os.environ, "PKG_CONFIG_PATH": str(pc.parent)}
        return self.call("pkg-config", prefix, *options, "fovea", env=env).stdout.split()

    def compile(self, *arguments):
        self.call(*shlex.split(os.environ.get("CC", "cc")), "-Wall", "-Werror", *arguments)

    def test_nothing_shadows_the_systems_ffmpeg_or_points_outside(self):
        programs = {path.name for path in self.find("fovea-ffmpeg").parent.iterdir()}
        self.assertEqual(programs, {"fovea", "fovea-dask", "fovea-ffmpeg", "fovea-ffprobe"})
        for path in self.stage.rglob("*"):
            self.assertTrue(path.resolve(strict=True).is_relative_to(self.stage.resolve()), path)
        self.assertNotIn(str(self.stage), self.find("fovea.pc").read_text())
        self.assertIn("Netflix", self.find("LICENSE.vmaf-models").read_text())
        if (BUILD / "build/dygraphs/dygraph.js").stat().st_size:
            self.assertIn("Dan Vanderkam", self.find("LICENSE.dygraphs").read_text())
        for program in ("fovea-ffmpeg", "fovea-ffprobe", "bin/fovea", "libfovea.so"):
            dynamic = self.call("readelf", "--dynamic", self.find(program)).stdout
            self.assertNotRegex(dynamic, r"RPATH|RUNPATH|NEEDED.*lib(av|fovea)")

    def test_the_manual_keeps_its_folders(self):
        installed = self.find("getting-started.md").parent
        for path in (SOURCE / "doc").glob("*/*"):
            self.assertTrue((installed / path.relative_to(SOURCE / "doc")).is_file(), path)

    def test_the_installed_ffmpeg_scores(self):
        inputs = ("-i", "dis.mkv", "-i", "ref.mkv")
        done = self.call(self.find("fovea-ffmpeg"), *inputs, "-lavfi", "quality", "-f", "null", "-")
        self.assertIn(
            f"vmaf mean:{self.score()['pooled_metrics']['vmaf']['mean']:.6f}", done.stderr
        )

    def test_the_example_links_both_ways_and_agrees_with_the_filter(self):
        for name in ("ref", "dis"):
            self.ffmpeg(
                "-i", f"{name}.mkv", "-vf", "extractplanes=y", "-f", "rawvideo", f"{name}.gray"
            )
        expected = series(self.score(), "vmaf")
        shared = self.pkg_config("--cflags", "--libs")
        static = [
            "-l:libfovea.a" if word == "-lfovea" else word
            for word in self.pkg_config("--cflags", "--libs", "--static")
        ]
        library = {"LD_LIBRARY_PATH": str(self.find("libfovea.so").parent)}
        for flags, env in ((shared, library), (static, {})):
            self.compile(SOURCE / "examples/score.c", *flags, "-o", "score")
            done = self.call("./score", "176", "100", "ref.gray", "dis.gray", env=env)
            self.assertEqual(
                [float(x) for x in re.findall(r"frame \d+: (.*)", done.stdout)], expected
            )

    def test_each_header_compiles_alone_as_c_and_cxx(self):
        cxx = shlex.split(os.environ.get("CXX", "c++"))
        flags = ("-Wextra", "-pedantic", "-fsyntax-only", *self.pkg_config("--cflags"))
        for header in self.find("fovea.h").parent.glob("*.h"):
            with self.subTest(header.name):
                (self.folder / "alone.c").write_text(f"#include <fovea/{header.name}>\n")
                self.compile("-std=c99", *flags, "alone.c")
                self.call(*cxx, "-std=c++11", "-Wall", "-Werror", *flags, "-x", "c++", "alone.c")

    def test_the_version_numbers_agree_with_the_string(self):
        (self.folder / "version.c").write_text(
            "#include <stdio.h>\n"
            "#include <fovea/fovea.h>\n"
            "#if FOVEA_VERSION_INT < FOVEA_MAKE_VERSION(0, 0, 255)\n"
            "#error the version cannot be compared\n"
            "#endif\n"
            "int main(void) {\n"
            '    printf("%s %d.%d.%d %d", FOVEA_VERSION, FOVEA_VERSION_MAJOR,\n'
            "           FOVEA_VERSION_MINOR, FOVEA_VERSION_PATCH, FOVEA_VERSION_INT);\n"
            "}\n"
        )
        self.compile("version.c", *self.pkg_config("--cflags"), "-o", "version")
        string, numbers, integer = self.call("./version").stdout.split()
        self.assertEqual([numbers], self.pkg_config("--modversion"))
        self.assertEqual(numbers, string)
        self.assertEqual(int(integer), int.from_bytes(map(int, string.split(".")), "big"))

    def test_symbols(self):
        def defined(*arguments):
            listing = self.call("nm", "--defined-only", *arguments).stdout
            return set(re.findall(r"^\w+ [A-Z] (\S+)$", listing, re.MULTILINE))

        headers = "".join(path.read_text() for path in self.find("fovea.h").parent.glob("*.h"))
        declared = set(re.findall(r"^FOVEA_API [^(]*\b(\w+)\(", headers, re.MULTILINE))
        self.assertIn("fovea_quality_open", declared)
        self.assertEqual(defined("--dynamic", self.find("libfovea.so")), declared)
        strays = [
            name for name in defined(self.find("libfovea.a")) if not name.startswith("fovea_")
        ]
        self.assertEqual(strays, [])

    def test_uninstall(self):
        stage = self.folder / "with space"
        self.make("install", stage)
        self.make("uninstall", stage)
        self.assertEqual([path for path in stage.rglob("*") if not path.is_dir()], [])
