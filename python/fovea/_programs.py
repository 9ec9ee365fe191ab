# SPDX-License-Identifier: LGPL-2.1-or-later
"""The wheel's commands. Each replaces the Python process with a native program."""

import importlib.util
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from ._paths import PREFIX


def _offer_onnx_runtime() -> None:
    """Points the programs to the library in the onnxruntime package, without importing that."""
    package = importlib.util.find_spec("onnxruntime")
    if package and package.origin:
        for library in Path(package.origin).parent.glob("capi/libonnxruntime.so*"):
            os.environ.setdefault("FOVEA_ONNXRUNTIME", str(library))


def _execute(program: str) -> NoReturn:
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    _offer_onnx_runtime()
    path = str(PREFIX / program)
    os.execv(path, [path, *sys.argv[1:]])


def fovea() -> NoReturn:
    _execute("bin/fovea")


def ffmpeg() -> NoReturn:
    _execute("libexec/fovea/ffmpeg")


def ffprobe() -> NoReturn:
    _execute("libexec/fovea/ffprobe")
