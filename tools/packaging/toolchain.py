# SPDX-License-Identifier: LGPL-2.1-or-later
"""Installs the compiler and the libraries of toolchain.txt, from conda-forge into Fovea's cache."""

import asyncio
import fcntl
import hashlib
import os
from pathlib import Path

import rattler

GLIBC = "2.28"
# libxml2 is also built without ICU, which is 30 MB.
CONSTRAINTS = ["icu <0"]
# What the build keeps of the caller's environment. The rest could bring in the system's libraries.
KEPT = ("HOME", "TMPDIR", "_CACHE", "_CACHE_HOME", "_PROXY", "_proxy")
KEPT_PREFIXES = ("PIP_", "SSL_", "CURL_")


def cache_folder() -> Path:
    """The same folder as in tools/fetch.sh."""
    caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("FOVEA_CACHE") or Path(caches) / "fovea").absolute()


async def install(specs: list[str], prefix: Path) -> None:
    system = rattler.VirtualPackageOverrides(libc=rattler.Override.string(GLIBC))
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        constraints=CONSTRAINTS,
        virtual_packages=rattler.VirtualPackage.detect(system),
    )
    await rattler.install(records, prefix, cache_dir=prefix / "pkgs", show_progress=False)


class Toolchain:
    def __init__(self) -> None:
        lines = Path(__file__).with_name("toolchain.txt").read_text().splitlines()
        specs = [line for line in lines if line and not line.startswith("#")]
        digest = hashlib.sha256("\n".join(specs).encode()).hexdigest()[:12]
        self.prefix = cache_folder() / f"toolchain-{digest}"
        if len(str(self.prefix).split()) > 1:
            raise SystemExit(f"{self.prefix} has a space in it; set FOVEA_CACHE to another folder.")

        self.prefix.mkdir(parents=True, exist_ok=True)
        with open(self.prefix / "installed", "a") as stamp:
            fcntl.flock(stamp, fcntl.LOCK_EX)
            if stamp.seek(0, os.SEEK_END) == 0:
                print(f"Installing the toolchain in {self.prefix}", flush=True)
                asyncio.run(install(specs, self.prefix))
                stamp.write("\n".join(specs))

    def packages(self) -> list[rattler.PrefixRecord]:
        files = sorted(self.prefix.glob("conda-meta/*.json"))
        return [rattler.PrefixRecord.from_path(file) for file in files]

    def environment(self) -> dict[str, str]:
        lib = self.prefix / "lib"
        return {
            **{
                name: value
                for name, value in os.environ.items()
                if name.endswith(KEPT) or name.startswith(KEPT_PREFIXES)
            },
            "PATH": f"{self.prefix}/bin:/usr/bin:/bin",
            "PKG_CONFIG_LIBDIR": f"{lib}/pkgconfig",
            "C_INCLUDE_PATH": f"{self.prefix}/include",
            "LDFLAGS": f"-L{lib} -Wl,-rpath,{lib} -Wl,-rpath-link,{lib}",
        }
