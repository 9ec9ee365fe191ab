# SPDX-License-Identifier: LGPL-2.1-or-later
"""configure, and the scripts that find the build's inputs. No test here reaches a network."""

import os
import shutil

from harness import BUILD, SOURCE, ProgramTest


class Setup(ProgramTest):
    def setUp(self):
        """Every way of downloading fails, and the cache is empty."""
        stubs = self.folder / "stubs"
        stubs.mkdir(exist_ok=True)
        for name in ("curl", "apt-get", "python3"):
            (stubs / name).write_text("#!/bin/sh\nexit 6\n")
            (stubs / name).chmod(0o755)
        self.cache = self.folder / "cache"
        for folder in (self.cache, self.folder / "build"):
            shutil.rmtree(folder, ignore_errors=True)
        path = f"{stubs}:{os.environ['PATH']}"
        self.env = {**os.environ, "PATH": path, "FOVEA_CACHE": str(self.cache)}
        self.env["XDG_DATA_DIRS"] = str(self.folder / "share")

    def configure(self, *arguments, **options):
        # Through a link, since a build in another folder cannot have a space in the source's path.
        if not (self.folder / "source").exists():
            (self.folder / "source").symlink_to(SOURCE)
        return self.call("source/configure", *arguments, env=self.env, **options)

    def test_without_ffmpegs_source_the_message_says_what_to_supply(self):
        self.cache.mkdir()
        (self.cache / "ffmpeg-9.0.2.tar.xz").write_text("not the release")
        fetch = (SOURCE / "tools/fetch.sh", "ffmpeg", "9.0.2", "tree")
        done = self.call(*fetch, env=self.env, succeeds=False)
        self.assertIn("--ffmpeg-source=/path/to/ffmpeg-9.0.2.tar.xz", done.stderr)
        self.assertFalse((self.folder / "tree").exists())

    def test_models_come_from_a_folder_by_their_sums_and_then_from_the_cache(self):
        self.assertRegex(
            self.configure().stdout, r"VMAF models +none\nmodels left out +vmaf_v0.6.1 "
        )

        given = self.folder / "given"
        given.mkdir()
        for name in ("LICENSE", "vmaf_v0.6.1.json"):
            shutil.copy(BUILD / "build/models" / name, given)
        (given / "vmaf_v0.6.1neg.json").write_text("{}")
        done = self.configure(f"--models-dir={given}")
        self.assertRegex(done.stdout, r"VMAF models +vmaf_v0.6.1\n")
        self.assertIn("vmaf_v0.6.1neg.json: its SHA-256 is not the pinned one", done.stderr)

        shutil.rmtree(self.folder / "build")
        self.assertRegex(self.configure().stdout, r"VMAF models +vmaf_v0.6.1\n")

    def test_dygraphs_comes_from_the_system_or_a_folder_or_is_left_out(self):
        def place(version, script, licence):
            header = f"/*! @license blob/v{version}/LICENSE.txt (MIT) */"
            code = f"{header}\nfrom('{script}');\n//# sourceMappingURL=dygraph.min.js.map"
            for name, text in ((script, code), (licence, "Its licence\n")):
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).write_text(text)
            return f"/*\nIts licence\n*/\n{header}\nfrom('{script}');\n"

        embedded = self.folder / "build/dygraphs/dygraph.js"
        system = ("share/javascript/dygraphs/dygraph.min.js", "share/doc/libjs-dygraphs/copyright")
        place("1.1.1", *system)
        self.assertIn("report's charts  no: dygraphs", self.configure().stdout)
        self.assertEqual(embedded.read_text(), "")

        expected = place("2.2.1", *system)
        self.assertIn("report's charts  yes", self.configure().stdout)
        self.assertEqual(embedded.read_text(), expected)

        expected = place("2.2.2", "release/dist/dygraph.min.js", "release/LICENSE.txt")
        self.configure("--dygraphs-dir=release")
        self.assertEqual(embedded.read_text(), expected)

    def test_the_prefix_reaches_the_pc_file(self):
        self.configure("--prefix=/opt/x", "--libdir=/opt/x/lib64", "--disable-ffmpeg")
        self.call("make", "build/lib/pkgconfig/fovea.pc", env=self.env)
        text = (self.folder / "build/lib/pkgconfig/fovea.pc").read_text()
        self.assertTrue(text.startswith("prefix=/opt/x\nlibdir=${prefix}/lib64\n"), text)

    def test_deps_names_the_packages_of_other_systems(self):
        for manager, package in (("dnf", "jansson-devel"), ("pacman", "base-devel")):
            programs = self.folder / manager
            programs.mkdir()
            (programs / "awk").symlink_to(shutil.which("awk"))
            (programs / manager).symlink_to(shutil.which("false"))
            said = self.call(SOURCE / "tools/deps.sh", env={"PATH": str(programs)}).stdout
            self.assertRegex(said, rf"sudo {manager} .* {package} .*nasm|nasm .*{package}")
            self.assertNotRegex(said, r"-dev\b| - ")

    def test_bad_options(self):
        (self.folder / "other.tar.xz").write_text("not a release")
        for option, message in (
            ("--enable-everything", "unknown option"),
            ("--ffmpeg-version=6.0", "not pinned"),
            ("--ffmpeg-source=missing", "neither a tarball nor"),
            ("--ffmpeg-source=other.tar.xz", "none of the SHA-256 sums"),
            ("--models-dir=missing", "not a folder"),
            ("--dygraphs-dir=missing", "not a release of dygraphs"),
            ("CC=false", "cannot build a C11 program"),
        ):
            self.assertIn(message, self.configure(option, succeeds=False).stderr)
