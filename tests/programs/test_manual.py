# SPDX-License-Identifier: LGPL-2.1-or-later
"""The manual's links resolve, its reference pages have every option, and its code compiles."""

import os
import re
import shlex
import subprocess
import unittest

from harness import BUILD, FFMPEG, FOVEA, SOURCE

MANUAL = (SOURCE / "doc").resolve()
PAGES = [*SOURCE.resolve().glob("*.md"), *MANUAL.rglob("*.md")]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def links(page):
    """The file and the anchor of each relative link."""
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield (page.parent / target).resolve() if target else page, anchor


def anchors(page):
    """The anchors that GitHub makes from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=True).stdout


class Links(unittest.TestCase):
    def test_each_link_resolves(self):
        for page in PAGES:
            for target, anchor in links(page):
                with self.subTest(page=page.name, target=target, anchor=anchor):
                    self.assertTrue(target.is_file())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_index_has_each_page(self):
        index = MANUAL / "README.md"
        listed = {target for target, _ in links(index)}
        self.assertEqual(listed | {index}, set(MANUAL.rglob("*.md")))


class Options(unittest.TestCase):
    def assert_has_rows(self, name, options):
        text = (MANUAL / f"reference/{name}.md").read_text()
        table = text.partition("\n## Options\n")[2].split("\n## ")[0]
        rows = set(re.findall(r"(?m)^\| `([\w-]+)", table))
        with self.subTest(name):
            self.assertEqual(rows, set(options) - {"--help"})

    def test_filters(self):
        generic = {"quality": ["enable", "threads"]}
        for path in SOURCE.glob("libavfilter/*/vf_*.c"):
            name = path.stem.removeprefix("vf_")
            usage = output_of(FFMPEG, "-h", f"filter={name}")
            options = re.findall(r"(?m)^ +(\w+) +<\w+>", usage)
            self.assert_has_rows(name, options + generic.get(name, []))

    def test_commands(self):
        commands = re.findall(r"(?m)^  ([a-z]+)  ", output_of(FOVEA, "--help"))
        self.assertIn("compare", commands)
        for name in commands:
            usage = output_of(FOVEA, name, "--help")
            self.assert_has_rows(f"fovea-{name}", re.findall(r"(?m)^  (--[\w-]+)", usage))

    def test_fovea_dask(self):
        program = FOVEA.with_name("fovea-dask")
        usage = "".join(
            output_of(program, name, "--help") for name in ("compare", "ladder", "mvdepth")
        )
        self.assert_has_rows("fovea-dask", re.findall(r"(?m)^  (--[\w-]+)", usage))


class Tutorial(unittest.TestCase):
    def test_the_new_metric_compiles(self):
        text = (MANUAL / "dev/adding-a-metric.md").read_text()
        files = re.findall(r"(?ms)^`src/\S+\.c`:\n\n```c\n(.*?)^```", text)
        self.assertEqual(len(files), 2)
        command = [
            *shlex.split(os.environ.get("CC", "cc")),
            *(f"-I{folder}" for folder in (BUILD, SOURCE, SOURCE / "src", SOURCE / "src/include")),
            *("-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-xc", "-"),
        ]
        for code in files:
            done = subprocess.run(command, input=code, capture_output=True, text=True, check=False)
            self.assertEqual(done.returncode, 0, done.stderr)
