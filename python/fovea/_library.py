# SPDX-License-Identifier: LGPL-2.1-or-later
"""Loads libfovea, and turns its errors into exceptions. ctypes releases the GIL in each call."""

from __future__ import annotations

from ctypes import CDLL, POINTER, c_char_p, c_int, c_void_p
from typing import Any

from . import _structs as c
from ._errors import Error
from ._options import choose
from ._paths import LIBRARY

Handle, HandleOut = c_void_p, POINTER(c_void_p)

# The type of each function's result, and then those of its arguments.
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "fovea_version": (c_char_p,),
    "fovea_status_string": (c_char_p, c_int),
    "fovea_diagnostics_open": (c_int, HandleOut, c_void_p),
    "fovea_diagnostics_next": (c_void_p, Handle, c_void_p),
    "fovea_diagnostics_close": (None, HandleOut),
    "fovea_quality_open": (c_int, HandleOut, POINTER(c.FoveaQualityParams)),
    "fovea_quality_push": (c_int, Handle, POINTER(c.FoveaQualityFrame)),
    "fovea_quality_pull": (c_int, Handle, POINTER(POINTER(c.FoveaQualityScores))),
    "fovea_quality_finish": (None, Handle),
    "fovea_quality_diagnose": (c_int, Handle, c_int, c_int, Handle, c_int),
    "fovea_quality_next_row": (c_int, Handle, c_int, POINTER(c.FoveaRow)),
    "fovea_quality_close": (None, HandleOut),
    "fovea_report_open": (c_int, HandleOut, Handle, POINTER(c.FoveaReportParams)),
    "fovea_report_write": (c_int, Handle, POINTER(c.FoveaQualityScores)),
    "fovea_report_add_diagnostic": (c_int, Handle, c_void_p),
    "fovea_report_close": (c_int, HandleOut),
    "fovea_rig_read": (c_int, POINTER(c.FoveaRig), POINTER(c.FoveaRigParams)),
    "fovea_stereo_fit_rig": (c_int, POINTER(c.FoveaRig), c_int, c_int, c.LogCallback, c_void_p),
    "fovea_stereo_open": (c_int, HandleOut, POINTER(c.FoveaStereoParams)),
    "fovea_stereo_match": (
        c_int,
        Handle,
        POINTER(c.FoveaPicture),
        POINTER(c.FoveaPicture),
        POINTER(POINTER(c.FoveaStereoMeasures)),
    ),
    "fovea_stereo_draw": (c_int, Handle, POINTER(c.FoveaStereoDrawing)),
    "fovea_stereo_close": (None, HandleOut),
}
BACKENDS = {
    "cpu": c.FOVEA_BACKEND_CPU,
    "cuda": c.FOVEA_BACKEND_CUDA,
    "vulkan": c.FOVEA_BACKEND_VULKAN,
    "opencl": c.FOVEA_BACKEND_OPENCL,
}


def load() -> CDLL:
    library = CDLL(str(LIBRARY))
    for name, (result, *arguments) in PROTOTYPES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


lib = load()
__version__: str = lib.fovea_version().decode()


class Log:
    """Keeps an object's last error message. It must live as long as the object."""

    def __init__(self) -> None:
        errors: list[bytes] = []

        def receive(_opaque: int, level: int, message: bytes) -> None:
            if level == c.FOVEA_LOG_ERROR:
                errors[:] = [message]

        self.errors = errors
        self.callback = c.LogCallback(receive)

    def check(self, status: int) -> int:
        if status < 0:
            message = self.errors.pop() if self.errors else lib.fovea_status_string(status)
            raise Error(message.decode(errors="replace"))
        return status


def device_of(backend: str, index: int) -> c.FoveaDevice:
    return c.FoveaDevice(backend=choose("backend", backend, BACKENDS), index=index)
