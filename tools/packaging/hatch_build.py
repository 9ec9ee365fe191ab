# SPDX-License-Identifier: LGPL-2.1-or-later
"""Hatchling's build hook, which puts the portable installation in the wheel as fovea/_prefix."""

import os
import platform
import shutil
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, os.path.dirname(__file__))
from portable import Portable
from toolchain import GLIBC


def lay_out(portable: Portable) -> Path:
    """Returns a folder with the native files, in their places under site-packages."""
    root = portable.folder / "site-packages"
    prefix = root / "fovea/_prefix"
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(portable.tree, prefix, symlinks=True)

    # A wheel cannot hold links. Each library takes its soname, and a script leads the linker there.
    for link in sorted(filter(Path.is_symlink, prefix.rglob("*"))):
        target = link.readlink()
        link.unlink()
        if link.suffix == ".so":
            link.write_text(f"INPUT({target})\n")
        elif ".so" in link.suffixes:
            (link.parent / target).rename(link)

    # VapourSynth loads the plugins in its own package.
    plugin = root / "vapoursynth/plugins/fovea.so"
    os.renames(prefix / "lib/vapoursynth/fovea.so", plugin)
    portable.set_run_path(plugin, os.path.relpath(prefix / "lib/fovea", plugin.parent))
    return root


class PortableHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
            raise SystemExit(
                "The wheel is for Linux on x86-64. See doc/dev/building.md for others."
            )
        if version == "editable":
            raise SystemExit("To work on the package, run make and set PYTHONPATH=build/python.")

        folder = Path(os.environ.get("FOVEA_BUILD", self.root), "build/portable")
        portable = Portable(Path(self.root), folder)
        portable.build()
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-manylinux_{GLIBC.replace('.', '_')}_x86_64"
        build_data["force_include"][str(lay_out(portable))] = "/"
