# SPDX-License-Identifier: LGPL-2.1-or-later
"""The wheel's commands. Each replaces the Python process with a native program."""

import os
import signal
import sys
from typing import NoReturn

from ._paths import PREFIX


def _execute(program: str) -> NoReturn:
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    path = str(PREFIX / program)
    os.execv(path, [path, *sys.argv[1:]])


def fovea() -> NoReturn:
    _execute("bin/fovea")


def ffmpeg() -> NoReturn:
    _execute("libexec/fovea/ffmpeg")


def ffprobe() -> NoReturn:
    _execute("libexec/fovea/ffprobe")
