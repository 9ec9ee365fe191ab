# SPDX-License-Identifier: LGPL-2.1-or-later
"""The wheel and the tarball, on Debian systems that have only Python. This must run as root."""

import json
import os
import re
import shutil
import subprocess
import tarfile
import unittest
import zipfile
from pathlib import Path

from harness import BUILD, SOURCE, ProgramTest

CACHE = Path(os.environ.get("FOVEA_CACHE", Path.home() / ".cache/fovea"))
# What a system needs of this one to reach the same package indexes.
NETWORK = ("etc/resolv.conf", "etc/hosts", "etc/pip.conf", "etc/ssl/certs/ca-certificates.crt")
SCORE = "import fovea; print(fovea.compare('ref.mkv', 'dis.mkv').frames['vmaf'].mean())"
SCORE_PLANES = """
import fovea, numpy
plane, scorer = numpy.zeros((64, 64), numpy.uint8), fovea.Scorer(metrics="psnr")
scorer.push(plane, plane + 1)
print(scorer.finish().frames["psnr_y"][0])
"""
SCORE_CLIPS = """
import vapoursynth as vs
clips = [vs.core.std.BlankClip(format=vs.GRAY8, color=level) for level in (0, 1)]
print(vs.core.fovea.Score(*clips, metrics="psnr").get_frame(0).props["psnr_y"])
"""
PSNR_OF_ONE_STEP = 48.1308


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        raise AssertionError(f"{command}:\n{done.stdout[-3000:]}{done.stderr[-6000:]}")
    return done.stdout


def wheel():
    (path,) = BUILD.glob("build/wheel/fovea_video-*-py3-none-manylinux_2_28_x86_64.whl")
    return path


def tarball():
    (path,) = BUILD.glob("build/fovea-*-linux-x86_64.tar.gz")
    return path


def setUpModule():
    run("make", "-C", BUILD, "portable")


class Contents(ProgramTest):
    def test_it_needs_only_glibc_2_28(self):
        """auditwheel's own tag is higher, since it counts the wheel's libstdc++ as the system's."""
        report = " ".join(run("auditwheel", "-v", "show", wheel()).split())
        self.assertIn("requires no external shared libraries", report)
        self.assertEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", report))), 28)

    def test_no_file_names_a_folder_of_the_build(self):
        with zipfile.ZipFile(wheel()) as archive:
            for name in archive.namelist():
                content = archive.read(name)
                self.assertFalse(bytes(CACHE) in content or bytes(BUILD) in content, name)

    def test_each_library_has_a_licence(self):
        with tarfile.open(tarball()) as archive:
            names = archive.getnames()
        for part in "ffmpeg x264 x265 svt-av1 openssl libstdcxx jansson yaml libxml2-16".split():
            self.assertTrue([name for name in names if f"/licenses/{part}/" in name], part)
        for licence in ("LICENSE.vmaf-models", "licenses/dygraphs/LICENSE"):
            self.assertTrue([name for name in names if name.endswith(licence)], licence)


class System(ProgramTest):
    """A fresh Debian with Python, and with the clips in /root."""

    suite = ""
    packages = "python3,python3-venv"

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.root = cls.folder / "system"
        run("debootstrap", "--variant=minbase", f"--include={cls.packages}", cls.suite, cls.root)
        for name in NETWORK:
            if Path("/", name).exists():
                (cls.root / name).unlink(missing_ok=True)
                shutil.copyfile(Path("/", name), cls.root / name)
        for path in (cls.folder / "ref.mkv", cls.folder / "dis.mkv", wheel(), tarball()):
            shutil.copy(path, cls.root / "root")

    def inside(self, *command):
        passed = ("PIP_", "SSL_")
        env = {k: v for k, v in os.environ.items() if k.startswith(passed) or k.endswith("_proxy")}
        enter = ("unshare", "--fork", "--pid", "--mount-proc", f"--root={self.root}", "--wd=/root")
        return run(*enter, *command, env={**env, "HOME": "/root", "PATH": "/usr/bin:/bin"})

    def assert_programs_work(self, programs):
        """The scores are those of the ordinary build, and each encoder's output can be scored."""
        arguments = ("compare", "ref.mkv", "dis.mkv", "--json", "-")
        result = json.loads(self.inside(f"{programs}/fovea", *arguments))
        expected = json.loads(self.call(BUILD / "build/bin/fovea", *arguments).stdout)
        self.assertEqual(result["frames"], expected["frames"])
        for encoder in ("libx264", "libx265", "libsvtav1", "libaom-av1", "libvpx-vp9"):
            self.inside(f"{programs}/fovea-ffmpeg", "-y", "-i", "ref.mkv", "-c:v", encoder, "e.mkv")
            self.inside(f"{programs}/fovea", "compare", "ref.mkv", "e.mkv", "--gate=vmaf.mean>60")
        self.assertIn("vp9", self.inside(f"{programs}/fovea-ffprobe", "-show_streams", "e.mkv"))

    def assert_installs(self, requirement):
        self.inside("python3", "-m", "venv", "venv")
        self.inside("venv/bin/pip", "install", requirement)
        self.assert_programs_work("venv/bin")
        self.assert_prints(SCORE, self.score()["pooled_metrics"]["vmaf"]["mean"])
        self.assert_prints(SCORE_PLANES, PSNR_OF_ONE_STEP)

    def assert_prints(self, program, number):
        self.assertAlmostEqual(float(self.inside("venv/bin/python", "-c", program)), number, 3)


class Binaries:
    def test_the_wheel(self):
        self.assert_installs(wheel().name)

    def test_the_tarball(self):
        self.inside("tar", "-xf", tarball().name)
        self.assert_programs_work(tarball().name.removesuffix(".tar.gz") + "/bin")


class Debian11(Binaries, System):
    suite = "bullseye"

    @classmethod
    def setUpClass(cls):
        try:
            super().setUpClass()
        except AssertionError as error:
            raise unittest.SkipTest(f"Debian's mirror lacks Debian 11: {error}") from None


class Debian12(Binaries, System):
    suite = "bookworm"


class Debian13(Binaries, System):
    suite = "trixie"

    def test_vapoursynth_loads_the_plugin(self):
        self.inside("python3", "-m", "venv", "venv")
        self.inside("venv/bin/pip", "install", f"{wheel().name}[vapoursynth]")
        self.assert_prints(SCORE_CLIPS, PSNR_OF_ONE_STEP)


class FromGit(System):
    suite = "trixie"
    packages = System.packages + ",git"

    def test_pip_builds_the_last_commit(self):
        run("git", "clone", "--bare", "--no-local", SOURCE, self.root / "root/fovea.git")
        # FFmpeg's source and the models, but not the toolchain.
        cache = self.root / "root/.cache/fovea"
        shutil.copytree(CACHE, cache, ignore=shutil.ignore_patterns("toolchain-*"))
        self.assert_installs("git+file:///root/fovea.git")
