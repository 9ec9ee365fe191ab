# SPDX-License-Identifier: LGPL-2.1-or-later
"""The package agrees with the C headers, the command and the manual, and loads quickly."""

import ctypes
import functools
import importlib
import os
import re
import shlex

from harness import FOVEA, SOURCE, needs_runtime
from python_harness import PythonTest, fovea

structs = importlib.import_module("fovea._structs")
library = importlib.import_module("fovea._library")

PRELUDE = """#include <stddef.h>
#include <fovea/fovea.h>
#define CHECK(...) _Static_assert(__VA_ARGS__, #__VA_ARGS__);
#define IS_DOUBLE(x) __builtin_types_compatible_p(__typeof__(x), double)
"""


class Package(PythonTest):
    @classmethod
    def make_clips(cls):
        pass

    def test_structs_and_constants_are_those_of_the_headers(self):
        checks = [f"{k} == {v}" for k, v in vars(structs).items() if k.startswith("FOVEA_")]
        for struct in structs.Struct.__subclasses__():
            checks.append(f"sizeof({struct.__name__}) == {ctypes.sizeof(struct)}")
            for name, kind in struct._fields_:
                member, field = f"(({struct.__name__} *)0)->{name}", getattr(struct, name)
                checks += [
                    f"offsetof({struct.__name__}, {name}) == {field.offset}",
                    f"sizeof({member}) == {field.size}",
                    f"IS_DOUBLE({member}) == {int(kind is ctypes.c_double)}",
                ]
        self.assertIn("offsetof(FoveaPicture, width) == 8", checks)
        (self.folder / "check.c").write_text(PRELUDE + "".join(f"CHECK({c})\n" for c in checks))
        cc = shlex.split(os.environ.get("CC", "cc"))
        self.call(*cc, f"-I{SOURCE}/src/include", "-fsyntax-only", "check.c")

    def test_prototypes_are_those_of_the_headers(self):
        headers = "".join(path.read_text() for path in (SOURCE / "src/include/fovea").iterdir())
        plain = {None: "void", ctypes.c_int: "int"}
        for name, kinds in library.PROTOTYPES.items():
            result, listed = re.search(
                rf"FOVEA_API ([^(]*)\b{name}\((.*?)\)", headers, re.S
            ).groups()
            declared = [result, *([] if listed == "void" else listed.split(","))]
            self.assertEqual(
                [plain.get(kind, "*") for kind in kinds],
                [
                    "*" if "*" in text or "Callback" in text else text.split()[0]
                    for text in declared
                ],
                name,
            )

    def test_compare_has_the_commands_options(self):
        usage = self.call(FOVEA, "compare", "--help").stdout
        options = {name.replace("-", "_") for name in re.findall(r"(?m)^  --([\w-]+)", usage)}
        known = importlib.import_module("fovea._compare").Options.__annotations__
        self.assertEqual(set(known), options - {"json", "csv", "segment", "help"})

    def test_the_programs_start_without_numpy_or_the_library(self):
        code = (
            "import sys, fovea.dask; print({'numpy', 'ctypes', 'distributed'} & set(sys.modules))"
        )
        self.assertEqual(self.output_of(self.start_python(code)), "set()\n")

    def test_the_programs_use_the_runtime_of_the_onnxruntime_package(self):
        package = self.folder / "onnxruntime"
        (package / "capi").mkdir(parents=True)
        (package / "__init__.py").write_text("raise ImportError")
        library = package / "capi/libonnxruntime.so.1.19.2"
        library.symlink_to(needs_runtime())
        code = "import sys, fovea._programs as p; sys.argv[1:] = ['doctor']; p.fovea()"
        said = self.start_python(code).communicate(timeout=300)[0]
        self.assertIn(f" in {library}\n", said)

    def test_names(self):
        for name in fovea.__all__:
            self.assertEqual(getattr(fovea, name).__name__, name)
            self.assertIn(name, dir(fovea))
        self.assertFalse(hasattr(fovea, "typo"))
        self.assertIn(f"fovea {fovea.__version__} ", self.call(FOVEA, "--version").stdout)

    def test_the_guides_examples_run(self):
        source = "testsrc2=size=320x180,noise=alls=20,trim=end_frame=5"
        self.ffmpeg("-f", "lavfi", "-i", source, "source.mp4")
        for name in ("encode", "360p", "720p"):
            self.ffmpeg("-i", "source.mp4", f"{name}.mp4")
        frames = self.planes("source.mp4")
        names = {
            "pairs": zip(frames, self.planes("encode.mp4"), strict=True),
            "left": frames[0][0][:, :-5],
            "right": frames[0][0][:, 5:],
            "print": functools.partial(print, file=self.enterContext(open(os.devnull, "w"))),
        }
        page = (SOURCE / "doc/guide/python.md").read_text()
        for code in re.findall(r"(?ms)^```python\n(.*?)^```", page):
            exec(code, names)
        self.assertEqual(len(names["results"]), 2)
        self.assertEqual(names["maps"].depth.shape, (180, 315))
