# SPDX-License-Identifier: LGPL-2.1-or-later
"""The patches to FFmpeg, and the script and make rules that apply them."""

import os
import re
import shutil
import unittest

from harness import BUILD, SOURCE, ProgramTest

PATCHES = SOURCE / "libavfilter/patches"
BUILT_TREE = BUILD / "build/ffmpeg"


def option_names(source):
    """The options in a filter's table, with those of the shared macros that it uses."""
    headers = (path.read_text() for path in SOURCE.glob("libavfilter/*/*.h"))
    shared = "".join(headers).replace("\\\n", "")
    for macro, entries in re.findall(r"#define (\w+_OPTIONS?)\b(.*)", shared):
        source = source.replace(macro, entries)
    return set(re.findall(r'\{\s*"(\w+)",\s*"[^{}]*?AV_OPT_TYPE_(?!CONST)', source))


class Series(unittest.TestCase):
    def test_each_number_has_one_name(self):
        """A variant with another name would be applied as well as the patch that it replaces."""
        names = sorted({path.name for path in PATCHES.rglob("*.patch")})
        self.assertEqual([int(name[:4]) for name in names], list(range(1, len(names) + 1)))

    def test_filters_texi_has_the_options_of_each_filter(self):
        (patch,) = PATCHES.glob("*-doc-filters-*.patch")
        added = "".join(re.findall(r"(?m)^\+(.*\n)", patch.read_text()))
        # The values of an option are the items of an inner table.
        added = re.sub(r"(?s)@table @samp.*?@end table", "", added)
        documented = {
            section.split()[0]: set(re.findall(r"(?m)^@item (\w+)", section))
            for section in added.split("@section ")[1:]
        }
        options = {
            path.stem.removeprefix("vf_"): option_names(path.read_text())
            for path in SOURCE.glob("libavfilter/*/vf_*.c")
            if path.name != "vf_libvmaf.c"  # FFmpeg documents these options
        }
        self.assertIn("metrics", options["quality"])
        self.assertEqual(documented, options)


class AddFilters(ProgramTest):
    @classmethod
    def make_clips(cls):
        """Makes the folder "clean", with the files that the series changes, as FFmpeg has them."""
        branch = ".".join((BUILT_TREE / "RELEASE").read_text().split(".")[:2])
        series = {p.name: p for p in (*PATCHES.glob("*.patch"), *PATCHES.glob(f"{branch}/*.patch"))}
        text = "".join(path.read_text() for path in series.values())
        cls.patched = set(re.findall(r"(?m)^\+\+\+ b/(.*)", text))
        for name in (*cls.patched, "RELEASE"):
            (cls.folder / "clean" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(BUILT_TREE / name, cls.folder / "clean" / name)
        for name in sorted(series, reverse=True):
            cls.call("patch", "-dclean", "-Rfp1", "--no-backup-if-mismatch", "-i", series[name])

    def setUp(self):
        self.tree = self.folder / "a tree"
        shutil.rmtree(self.tree, ignore_errors=True)
        shutil.copytree(self.folder / "clean", self.tree)

    def add_filters(self, **options):
        return self.call(SOURCE / "tools/add-filters.sh", self.tree, **options)

    def snapshot(self):
        return {path: path.stat().st_mtime_ns for path in self.tree.rglob("*") if path.is_file()}

    def assert_unsupported(self, message):
        before = self.snapshot()
        done = self.add_filters(succeeds=False)
        self.assertEqual((done.stdout + done.stderr).count("\n"), 1, done.stderr)
        self.assertIn(message, done.stderr)
        self.assertEqual(self.snapshot(), before)

    def test_a_second_run_updates_only_the_sources_that_differ(self):
        self.add_filters()
        for name in self.patched:
            self.assertEqual((self.tree / name).read_bytes(), (BUILT_TREE / name).read_bytes())
        source = self.tree / "libavfilter/fovea/hooks/encoder.h"
        source.write_text("older")
        before = self.snapshot()
        self.add_filters()
        self.assertEqual(source.read_text(), (SOURCE / "libavfilter/hooks/encoder.h").read_text())
        self.assertEqual({**self.snapshot(), source: 0}, {**before, source: 0})

    def test_another_release(self):
        (self.tree / "RELEASE").write_text("6.1.2\n")
        self.assert_unsupported("is 6.1.2. The supported releases are")

    def test_a_tree_that_a_late_patch_does_not_fit(self):
        path = self.tree / "libavformat/dashdec.c"
        path.write_text(path.read_text().replace("cur_seg_offset", "position"))
        self.assert_unsupported("(libavformat/dashdec.c)")

    def test_a_tree_with_another_version_of_fovea(self):
        self.add_filters()
        record = self.tree / "libavfilter/fovea/patches.sha256"
        record.write_text("0" * 64 + "\n")
        self.assert_unsupported("another version of Fovea")
        record.unlink()
        self.assert_unsupported("another version of Fovea")

    def test_make_unpacks_again_when_the_series_changes(self):
        # Through a link, since a build in another folder cannot have a space in the source's path.
        (self.folder / "source").symlink_to(SOURCE)
        # configure must not download models.
        (self.folder / "stubs").mkdir()
        for name in ("curl", "apt-get", "python3"):
            (self.folder / "stubs" / name).symlink_to(shutil.which("false"))
        env = {**os.environ, "PATH": f"{self.folder}/stubs:{os.environ['PATH']}"}
        self.call("source/configure", "--ffmpeg-source=clean", "--disable-gpu", env=env)
        marker = self.folder / "build/ffmpeg/marker"

        def unpacks(*variables):
            self.call("make", "build/ffmpeg/.unpacked", *variables)
            is_fresh = not marker.exists()
            marker.touch()
            return is_fresh

        self.assertEqual([unpacks(), unpacks()], [True, False])
        self.assertEqual([unpacks("PATCHES="), unpacks(), unpacks()], [True, True, False])
