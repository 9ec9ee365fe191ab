# SPDX-License-Identifier: LGPL-2.1-or-later
"""Builds an installation that runs from any folder, and needs only glibc 2.28."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from toolchain import Toolchain

CONFIGURE = [
    "--prefix=/",
    "--disable-ccache",
    "--disable-gnutls",
    *(f"--enable-{name}" for name in "x264 x265 svtav1 aom vpx dav1d opus zimg xml2".split()),
    *(f"--enable-{name}" for name in "cuda vulkan opencl vapoursynth".split()),
    "--ffmpeg-flags=--enable-openssl --enable-version3 --disable-xlib",
    "CLANG=clang-18",
]
GLIBC_LIBRARIES = re.compile(r"lib(c|m|mvec|dl|rt|pthread)\.so\.\d|ld-linux.*")
# Where OpenSSL finds the system's certificates: most systems have the first, Red Hat's the second.
CERTIFICATES = {b"/ssl/certs": b"/etc/ssl/certs", b"/ssl/cert.pem": b"/etc/pki/tls/cert.pem"}
HEADER_PACKAGES = {"ffnvcodec-headers", "libvulkan-headers", "opencl-headers"}
FFMPEG_LICENCES = ("LICENSE.md", "COPYING.GPLv3")

NOTICE = """\
fovea, fovea-ffmpeg and fovea-ffprobe contain FFmpeg, and use x264, x265 and OpenSSL. Each is
therefore under the GPL, version 3 or later, as a whole. Whoever passes them on must also offer
their source. libfovea, the drop-in for libvmaf, the vmaf program and the VapourSynth plugin
use none of these, and are under the LGPL, version 2.1 or later.

Each folder here has the licence of one part. FFmpeg's release is pinned in Fovea's tools/pins, and
Fovea's changes to it are in libavfilter/patches. The charts of the HTML reports are drawn by
dygraphs 2.2, under the MIT licence. These parts are conda-forge's builds, whose recipes name
their sources:

"""


def is_elf(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with open(path, "rb") as file:
        return file.read(4) == b"\x7fELF"


def private_name(library: str) -> str:
    """A name that cannot clash with a library of the program that loads ours."""
    return library.replace(".so", "-fovea.so", 1)


class Portable:
    def __init__(self, source: Path, folder: Path) -> None:
        self.source = source
        self.folder = folder
        self.tree = folder / "tree"
        self.toolchain = Toolchain()
        self.bundled: set[str] = set()

    def run(self, *command: str | Path) -> None:
        subprocess.run(command, cwd=self.folder, env=self.toolchain.environment(), check=True)

    def compile(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.run(os.path.relpath(self.source / "configure", self.folder), *CONFIGURE)
        if not (self.folder / "build/models/vmaf_v0.6.1.json").exists():
            raise SystemExit("The VMAF models could not be fetched; see doc/dev/building.md.")
        shutil.rmtree(self.tree, ignore_errors=True)
        self.run("make", "install", f"DESTDIR={self.tree.name}")
        (self.tree / "lib/libfovea.a").unlink()  # it would need the toolchain's libraries
        self.make_pc_relocatable()

    def make_pc_relocatable(self) -> None:
        pc = self.tree / "lib/pkgconfig/fovea.pc"
        text = re.sub(r"(?m)^\w+\.private:.*\n", "", pc.read_text())
        pc.write_text(re.sub(r"^prefix=.*", "prefix=${pcfiledir}/../..", text))

    def copy_library(self, name: str) -> None:
        """Copies a library of the toolchain, without the paths in it that lead back there."""

        def replace(match: re.Match[bytes]) -> bytes:
            path = CERTIFICATES.get(match[1], match[0].replace(prefix, b"/nonexistent"))
            return path.ljust(len(match[0]), b"\0")

        prefix = os.fsencode(self.toolchain.prefix)
        content = (self.toolchain.prefix / "lib" / name).read_bytes()
        pattern = re.escape(prefix) + rb"([^\0]*)"
        copy = self.tree / "lib/fovea" / private_name(name)
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(re.sub(pattern, replace, content))
        self.bundled.add(name)
        self.bundle_needs(copy)
        self.run("patchelf", "--set-soname", copy.name, copy)

    def bundle_needs(self, binary: Path) -> None:
        """Puts the libraries that a binary needs in lib/fovea, and links it to those."""
        self.run("strip", "--strip-unneeded", binary)
        patchelf = self.toolchain.prefix / "bin/patchelf"
        for name in subprocess.check_output(
            [patchelf, "--print-needed", binary], text=True
        ).split():
            if not GLIBC_LIBRARIES.fullmatch(name):
                if name not in self.bundled:
                    self.copy_library(name)
                self.run(patchelf, "--replace-needed", name, private_name(name), binary)
        self.set_run_path(binary, os.path.relpath(self.tree / "lib/fovea", binary.parent))

    def set_run_path(self, binary: Path, libraries: str) -> None:
        self.run("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{libraries}", binary)

    def add_licences(self) -> None:
        licences = self.tree / "share/doc/fovea/licenses"
        ffmpeg = self.folder / "build/ffmpeg"
        parts = {"ffmpeg": [ffmpeg / name for name in FFMPEG_LICENCES]}
        parts["vapoursynth-headers"] = [self.folder / "build/headers/vapoursynth/COPYING.LESSER"]
        if (dygraphs := self.folder / "build/dygraphs/LICENSE").stat().st_size:
            parts["dygraphs"] = [dygraphs]
        notice = NOTICE
        files = {Path("lib", name) for name in self.bundled}
        for package in self.toolchain.packages():
            name = package.name.normalized
            owned = {Path(file) for file in package.files}
            if not owned & files and name not in HEADER_PACKAGES:
                continue
            files -= owned
            notice += f"{name} {package.version} ({package.build}): {package.license}\n"
            unpacked = Path(package.extracted_package_dir or "")
            parts[name] = [file for file in unpacked.glob("info/licenses/**/*") if file.is_file()]
            # GCC's run-time libraries have only their exception to the GPL, among their files.
            exceptions = [unpacked / file for file in owned if file.name.endswith("EXCEPTION")]
            parts[name] += exceptions + [ffmpeg / "COPYING.GPLv3"] * bool(exceptions)
        missing = [*map(str, files), *(name for name, texts in parts.items() if not texts)]
        if missing:
            raise SystemExit(f"No licence was found for {', '.join(missing)}.")

        for name, texts in parts.items():
            for text in texts:
                copy = licences / name / (str(text).partition("/info/licenses/")[2] or text.name)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(text, copy)
        (licences / "README").write_text(notice)

    def build(self) -> None:
        """Leaves the installation in self.tree."""
        self.compile()
        for binary in sorted(filter(is_elf, self.tree.rglob("*"))):
            self.bundle_needs(binary)
        self.add_licences()
