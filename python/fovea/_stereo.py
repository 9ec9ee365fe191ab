# SPDX-License-Identifier: LGPL-2.1-or-later
"""Matches a stereo pair of NumPy arrays."""

from __future__ import annotations

import os
import warnings
from ctypes import POINTER, c_void_p, pointer
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from . import _structs as c
from ._errors import Error, QualityWarning
from ._library import Log, device_of, lib
from ._options import choose
from ._pictures import Picture, Planes

if TYPE_CHECKING:
    from numpy.typing import NDArray

PRESETS = {
    "fast": c.FOVEA_PRESET_FAST,
    "balanced": c.FOVEA_PRESET_BALANCED,
    "accurate": c.FOVEA_PRESET_ACCURATE,
}
VIEWS = {"camera": c.FOVEA_STEREO_VIEW_CAMERA, "rectified": c.FOVEA_STEREO_VIEW_RECTIFIED}
KITTI_CAMERAS = {"color": 2, "gray": 0}


@dataclass(frozen=True, eq=False)
class StereoResult:
    """Maps of the left view, with NaN where a value is unknown, and measures of the pair."""

    disparity: NDArray[np.float32] = field(repr=False)
    confidence: NDArray[np.float32] = field(repr=False)
    depth: NDArray[np.float32] | None = field(repr=False)
    valid: float
    outside: float
    vertical_offset: float
    vertical_error: float
    swapped: bool
    roll: float
    zoom: float
    search: range


def read_rig(calib: str | os.PathLike[str], cameras: str, size: tuple[int, int]) -> c.FoveaRig:
    rig, log = c.FoveaRig(), Log()
    params = c.FoveaRigParams(
        paths=os.fsencode(calib),
        width=size[0],
        height=size[1],
        kitti_camera=choose("cameras", cameras, KITTI_CAMERAS),
        log=log.callback,
    )
    log.check(lib.fovea_rig_read(rig, params))
    log.check(lib.fovea_stereo_fit_rig(rig, *size, log.callback, None))
    return rig


def stereo(
    left: Planes,
    right: Planes,
    *,
    min_disparity: int | None = None,
    disparities: int = 0,
    preset: str = "balanced",
    fill: bool = True,
    calib: str | os.PathLike[str] | None = None,
    cameras: str = "color",
    view: str = "camera",
    focal: float | None = None,
    baseline: float | None = None,
    doffs: float = 0,
    bit_depth: int | None = None,
    max_memory: int = 4000,
    threads: int = 0,
    backend: str = "cpu",
    device: int = 0,
) -> StereoResult:
    """Computes the disparity of a pair, and its depth if given `calib`, or `focal` and `baseline`.

    The views are pictures as in Scorer.push(), and the options are the stereodepth filter's.
    """
    if calib is not None and (focal is not None or doffs):
        raise Error("Give either calib, or focal and baseline, but not both")
    if calib is None and (focal is None) != (baseline is None):
        raise Error("Depth needs both focal and baseline")
    if focal is not None and baseline is not None and not (focal > 0 and baseline > 0):
        raise Error(f"focal and baseline must be positive, not {focal} and {baseline}")
    rig = c.FoveaStereoRig(focal=focal or 0, baseline=baseline or 0, doffs=doffs)
    views = Picture(left, "left", bit_depth), Picture(right, "right", bit_depth)
    log, context, measures = Log(), c_void_p(), POINTER(c.FoveaStereoMeasures)()
    params = c.FoveaStereoParams(
        width=views[0].struct.width,
        height=views[0].struct.height,
        min_disparity=min_disparity or 0,
        has_min_disparity=min_disparity is not None,
        disparities=disparities,
        preset=choose("preset", preset, PRESETS),
        leaves_holes=not fill,
        max_memory=max_memory,
        threads=threads,
        device=pointer(device_of(backend, device)),
        log=log.callback,
        view=choose("view", view, VIEWS),
    )
    if calib is not None:
        params.rig = pointer(read_rig(calib, cameras, (params.width, params.height)))
        params.baseline = baseline or 0

    def draw(output: int) -> NDArray[np.float32]:
        values = np.empty((params.height, params.width), np.float32)
        drawing = c.FoveaStereoDrawing(
            output=output, rig=pointer(rig), data=values.ctypes.data, stride=values.strides[0]
        )
        log.check(lib.fovea_stereo_draw(context, drawing))
        return values

    try:
        log.check(lib.fovea_stereo_open(context, params))
        log.check(lib.fovea_stereo_match(context, views[0].struct, views[1].struct, measures))
        found = measures.contents
        if found.swapped == 1:
            warnings.warn("The views seem to be the wrong way round", QualityWarning, stacklevel=2)
        elif found.is_too_narrow:
            message = (
                f"{found.outside:.1%} of the scene lies outside the search, and has wrong values. "
                "Change disparities and min_disparity, or leave both out"
            )
            warnings.warn(message, QualityWarning, stacklevel=2)
        return StereoResult(
            disparity=draw(c.FOVEA_STEREO_DISPARITY),
            confidence=draw(c.FOVEA_STEREO_CONFIDENCE),
            depth=None if focal is None and calib is None else draw(c.FOVEA_STEREO_DEPTH),
            valid=found.valid,
            outside=found.outside,
            vertical_offset=found.vertical_offset,
            vertical_error=found.vertical_error,
            swapped=found.swapped == 1,
            roll=found.roll,
            zoom=found.zoom,
            search=range(found.min_disparity, found.min_disparity + found.disparities),
        )
    finally:
        lib.fovea_stereo_close(context)
