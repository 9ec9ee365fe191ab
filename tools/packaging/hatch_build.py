# SPDX-License-Identifier: LGPL-2.1-or-later
"""Hatchling's build hook, which puts the portable installation in the wheel as fovea/_prefix."""

import os
import platform
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, os.path.dirname(__file__))
import portable
from toolchain import GLIBC

PLUGIN = Path("lib/vapoursynth/fovea.so")


class PortableHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
            raise SystemExit(
                "The wheel is for Linux on x86-64. See doc/dev/building.md for others."
            )
        if version == "editable":
            raise SystemExit("To work on the package, run make and set PYTHONPATH=build/python.")

        source = Path(self.root)
        tree = portable.build(source, Path(os.environ.get("FOVEA_BUILD", source), "build/portable"))
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-manylinux_{GLIBC.replace('.', '_')}_x86_64"

        # A wheel cannot hold links, so each library has the name that it is loaded by.
        for path in tree.rglob("*"):
            is_soname = path.suffix[1:].isdigit() and path.stem.endswith(".so")
            if path.is_file() and (is_soname or not path.is_symlink()):
                name = f"fovea/_prefix/{path.relative_to(tree)}"
                build_data["force_include"][str(path)] = name
