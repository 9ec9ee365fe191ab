# SPDX-License-Identifier: LGPL-2.1-or-later
"""The source tree keeps its structure: includes lead one way, and nothing depends on itself."""

import graphlib
import os
import re
import subprocess
import unittest
from collections import Counter
from pathlib import Path

from harness import BUILD, SOURCE

FFMPEG = "FFmpeg"
API = "src/include"
BASE = {API, "src/base"}
KERNELS = {*BASE, "src/simd", "shaders/common"}
DEVICES = {*KERNELS, "src/image", "src/gpu"}
DROP_IN = {*BASE, "src/image", "src/metrics", "src/results", "src/quality", "src/compat/include"}
FILTERS = {API, FFMPEG, "libavfilter/api"}
COMMAND = {*FILTERS, "src/base", "src/cli/common"}

# Each folder, and the others that it may include from.
LAYERS = {
    API: set(),
    "src/base": {API},
    "src/simd": BASE,
    "shaders/common": {*BASE, "src/simd"},
    "shaders/quality": KERNELS,
    "shaders/depth": KERNELS,
    "src/image": KERNELS,
    "src/gpu": {*KERNELS, "src/image"},
    "src/results": BASE,
    "src/metrics": {*DEVICES, "shaders/quality"},
    "src/depth": {*DEVICES, "shaders/depth"},
    "src/infer": {*KERNELS, "src/image", "src/depth"},
    "src/sync": DEVICES,
    "src/quality": {*DEVICES, "src/metrics", "src/results"},
    "src/vapoursynth": BASE,
    "src/compat/include": set(),
    "src/compat": DROP_IN,
    "src/compat/vmaf": {*DROP_IN, "src/compat"},
    "libavfilter/api": {API, FFMPEG},
    "libavfilter/common": FILTERS,
    "libavfilter/hooks": {*FILTERS, "libavfilter/common"},
    "libavfilter/quality": {*FILTERS, "libavfilter/common"},
    "libavfilter/depth": {*FILTERS, "libavfilter/common"},
    "libavfilter/infer": {*FILTERS, "libavfilter/common", "libavfilter/depth"},
    "src/cli/common": COMMAND,
    "src/cli/synthetic": BASE,
    "src/cli/media": COMMAND,
    "src/cli/compare": {*COMMAND, "src/cli/media"},
    "src/cli/package": {*COMMAND, "src/cli/media", "src/cli/compare"},
    "src/cli/title": {*COMMAND, "src/cli/media", "src/cli/compare"},
    "src/cli/ladder": {
        *COMMAND,
        "src/cli/media",
        "src/cli/compare",
        "src/cli/package",
        "src/cli/title",
    },
    "src/cli/mvdepth": {*COMMAND, "src/cli/media"},
    "src/cli/models": {*COMMAND, "src/cli/media"},
    "src/cli/bench": {*COMMAND, "src/cli/media", "src/cli/synthetic"},
    "src/cli/doctor": {*COMMAND, "src/cli/synthetic"},
    "src/cli": COMMAND,
}
# Folders that belong to another's layer. A comparison writes the report, which runs comparisons.
PARTS = {"src/cli/report": "src/cli/compare"}


def sources(*folders):
    for folder in folders or ("src", "shaders", "libavfilter"):
        for path in sorted((SOURCE / folder).rglob("*")):
            if path.suffix in (".c", ".h", ".kernel"):
                yield path.relative_to(SOURCE)


def includes(path):
    """The project's files that this one includes, and FFMPEG for each of FFmpeg's."""
    for name in re.findall(r'(?m)^#\s*include ["<](.+?)[">]', (SOURCE / path).read_text()):
        name = name.replace("libavfilter/fovea/", "libavfilter/")
        places = (os.path.normpath(Path(start) / name) for start in (path.parent, "", "src", API))
        found = next((Path(p) for p in places if (SOURCE / p).is_file()), None)
        if found and len(found.parts) > 1:
            yield found
        elif re.match("libav|libsw|fftools", name):
            yield FFMPEG


def layer_of(path):
    if path == FFMPEG:
        return FFMPEG
    folders = (PARTS.get(str(folder), str(folder)) for folder in path.parents)
    return next(folder for folder in folders if folder in LAYERS)


def symbols(path, which):
    listed = subprocess.check_output(["nm", "-gP", which, path], text=True)
    return {line.split()[0] for line in listed.splitlines()}


def calls(files, object_of):
    """For each file, those whose functions or data it uses."""
    built = {path: object_of(path).with_suffix(".o") for path in files if path.suffix == ".c"}
    owners = {name: path for path, o in built.items() for name in symbols(o, "--defined-only")}
    return {
        path: {owners[name] for name in symbols(o, "--undefined-only") if name in owners}
        for path, o in built.items()
    }


class Layout(unittest.TestCase):
    def test_the_layers_have_an_order(self):
        graph = {layer: allowed - {layer} for layer, allowed in LAYERS.items()}
        self.assertEqual(set(graphlib.TopologicalSorter(graph).static_order()), {*LAYERS, FFMPEG})

    def test_includes_lead_one_way(self):
        wrong = [
            f"{path} includes {other}"
            for path in sources()
            for other in includes(path)
            if layer_of(other) not in {layer_of(path), *LAYERS[layer_of(path)]}
        ]
        self.assertEqual(wrong, [])

    def test_no_files_call_each_other_in_a_circle(self):
        for folder, object_of in (
            (
                "libavfilter",
                lambda p: BUILD.joinpath("build/ffmpeg/libavfilter/fovea", *p.parts[1:]),
            ),
            ("src/cli", lambda p: BUILD / "build/obj" / p),
            ("src/compat", lambda p: BUILD / "build/obj" / p),
        ):
            graph = calls(sources(folder), object_of)
            self.assertTrue(any(graph.values()))
            graphlib.TopologicalSorter(graph).prepare()

    def test_no_headers_include_each_other_in_a_circle(self):
        graphlib.TopologicalSorter({path: set(includes(path)) for path in sources()}).prepare()

    def test_no_folder_has_over_40_sources(self):
        counts = Counter(path.parent for path in sources())
        self.assertEqual([folder for folder, count in counts.items() if count > 40], [])

    def test_each_source_names_its_licence(self):
        unnamed = [
            path
            for path in sources("src", "shaders", "libavfilter", "tests", "examples", "tools")
            if "SPDX-License-Identifier: " not in (SOURCE / path).read_text()[:200]
        ]
        self.assertEqual(unnamed, [])
