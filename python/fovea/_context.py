# SPDX-License-Identifier: LGPL-2.1-or-later
"""Owns a FoveaQuality, and the pictures that it is reading."""

from __future__ import annotations

import os
import tempfile
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import POINTER, c_void_p, pointer
from pathlib import Path

from . import _structs as c
from ._errors import Error
from ._library import Log, lib
from ._pictures import Picture
from ._result import Result, read_log


class Context:
    """The library has no lock of its own, so callers hold `lock`."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.process = os.getpid()
        self.log = Log()
        self.quality, self.diagnostics = c_void_p(), c_void_p()
        self.queued: deque[list[tuple[Picture, list[bytes]]]] = deque()
        self.pushed = 0
        self.is_closed = False

    def open(self, params: c.FoveaQualityParams) -> None:
        lib.fovea_diagnostics_close(self.diagnostics)  # of an attempt that failed
        self.log.check(lib.fovea_diagnostics_open(self.diagnostics, None))
        params.log, params.diagnostics = self.log.callback, self.diagnostics
        self.log.check(lib.fovea_quality_open(self.quality, params))

    def push(self, reference: Picture, distorted: Picture, time: float) -> None:
        frame = c.FoveaQualityFrame(
            reference=pointer(reference.struct),
            distorted=pointer(pointer(distorted.struct)),
            time=time,
        )
        with self.closing_on_exception():
            self.queued.append([(each, each.checksums()) for each in (reference, distorted)])
            status = lib.fovea_quality_push(self.quality, frame)
            if status in (c.FOVEA_ERROR_INVALID, c.FOVEA_ERROR_UNSUPPORTED):
                self.queued.pop()  # a rejected frame leaves the context usable
            else:
                self.log.check(status)
                self.pushed += 1
                self.pull()
        self.log.check(status)

    @contextmanager
    def closing_on_exception(self) -> Iterator[None]:
        """After Ctrl-C, for one, it is not known which frames the library holds."""
        try:
            yield
        except BaseException:
            self.close()
            raise

    def pull(self) -> None:
        """Lets go of the frames that are done, which leaves room for the next."""
        scores = POINTER(c.FoveaQualityScores)()
        while self.log.check(lib.fovea_quality_pull(self.quality, scores)) == c.FOVEA_OK:
            if any(picture.checksums() != before for picture, before in self.queued.popleft()):
                raise Error(
                    f"The arrays of frame {scores.contents.frame} were changed while they were "
                    "being scored. Push new arrays for each frame, or use Scorer(copy=True)"
                )

    def finish(self) -> Result:
        lib.fovea_quality_finish(self.quality)
        self.pull()
        self.log.check(lib.fovea_quality_diagnose(self.quality, 0, 1, self.diagnostics, 0))
        with tempfile.TemporaryDirectory(prefix="fovea-") as folder:
            path = Path(folder, "log.json")
            self.write_log(path)
            return read_log(path)

    def write_log(self, path: Path) -> None:
        params = c.FoveaReportParams(path=bytes(path).replace(b"%", b"%%"))
        report, row, diagnostic = c_void_p(), c.FoveaRow(), None
        try:
            self.log.check(lib.fovea_report_open(report, self.quality, params))
            while lib.fovea_quality_next_row(self.quality, 0, row) == c.FOVEA_OK:
                scores = c.FoveaQualityScores(
                    frame=row.frame, time=row.time, values=pointer(row.values)
                )
                self.log.check(lib.fovea_report_write(report, scores))
            while diagnostic := lib.fovea_diagnostics_next(self.diagnostics, diagnostic):
                self.log.check(lib.fovea_report_add_diagnostic(report, diagnostic))
        finally:
            status = lib.fovea_report_close(report)
        self.log.check(status)

    def is_inherited(self) -> bool:
        """A forked process has the context, but not its threads."""
        return self.process != os.getpid()

    def close(self) -> None:
        if self.is_inherited():
            return
        with self.lock:
            self.is_closed = True
            lib.fovea_quality_close(self.quality)
            lib.fovea_diagnostics_close(self.diagnostics)
            self.queued.clear()
