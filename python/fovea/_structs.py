# SPDX-License-Identifier: LGPL-2.1-or-later
"""The structs and constants of libfovea's headers that the package uses, under their C names."""

from __future__ import annotations

import operator
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_ssize_t,
    c_void_p,
    sizeof,
)
from typing import Any

from ._errors import Error

FOVEA_OK, FOVEA_ERROR_INVALID, FOVEA_ERROR_UNSUPPORTED = 0, -1, -5
FOVEA_LOG_ERROR = 0
FOVEA_LAYOUT_GRAY, FOVEA_LAYOUT_PLANAR, FOVEA_LAYOUT_SEMIPLANAR, FOVEA_LAYOUT_RGB = range(4)
FOVEA_BACKEND_CPU, FOVEA_BACKEND_CUDA, FOVEA_BACKEND_VULKAN, FOVEA_BACKEND_OPENCL = range(4)
FOVEA_PRESET_BALANCED, FOVEA_PRESET_FAST, FOVEA_PRESET_ACCURATE = range(3)
FOVEA_STEREO_DISPARITY, FOVEA_STEREO_DEPTH, FOVEA_STEREO_CONFIDENCE = range(3)
FOVEA_STEREO_VIEW_CAMERA, FOVEA_STEREO_VIEW_RECTIFIED = range(2)
FOVEA_MAX_RIG_CAMERAS = 16

LogCallback = CFUNCTYPE(None, c_void_p, c_int, c_char_p)


def members(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Struct(Structure):
    """Sets struct_size, and refuses the integers that ctypes would silently wrap around."""

    def __init__(self, **values: Any) -> None:
        kinds = {field[0]: field[1] for field in self._fields_}
        if "struct_size" in kinds:
            values["struct_size"] = sizeof(self)
        for name, value in values.items():
            if kinds[name] is c_int and not -(2**31) <= operator.index(value) < 2**31:
                raise Error(f"{name} is out of range: {value}")
        super().__init__(**values)


class FoveaColor(Struct):
    _fields_ = members(c_int, "matrix transfer primaries full_range")


class FoveaPicture(Struct):
    _fields_ = [
        ("struct_size", c_size_t),
        *members(c_int, "width height depth shift layout log2_chroma_width log2_chroma_height"),
        ("data", c_void_p * 4),
        ("stride", c_ssize_t * 4),
        ("step", c_int),
        ("color", FoveaColor),
        ("original", c_void_p),
        *members(c_int, "encoded_width encoded_height encoded_depth is_on_device left top"),
        ("decoded", c_void_p),
    ]


class FoveaDevice(Struct):
    _fields_ = [
        ("struct_size", c_size_t),
        *members(c_int, "backend index"),
        *members(c_void_p, "context physical stream vulkan"),
    ]


class FoveaQualityParams(Struct):
    _fields_ = [
        ("struct_size", c_size_t),
        *members(c_int, "width height depth"),
        ("metrics", c_char_p),
        ("models", POINTER(c_char_p)),
        *members(c_int, "renditions threads cpu profile"),
        ("log", LogCallback),
        ("log_opaque", c_void_p),
        *members(c_int, "layout log2_chroma_width log2_chroma_height"),
        ("metric_options", c_char_p),
        *members(c_int64, "start_frame end_frame"),
        ("subsample", c_int),
        ("gate", c_char_p),
        ("requests", c_void_p),
        *members(c_int, "like_libvmaf is_sparse with_checks"),
        ("map", c_char_p),
        ("device", POINTER(FoveaDevice)),
        ("diagnostics", c_void_p),
        ("allow", c_char_p),
        *members(c_int, "disable_skipping transfer"),
        ("frame_rate", c_double),
    ]


class FoveaQualityFrame(Struct):
    _fields_ = [
        ("struct_size", c_size_t),
        ("reference", POINTER(FoveaPicture)),
        ("distorted", POINTER(POINTER(FoveaPicture))),
        ("time", c_double),
        ("opaque", c_void_p),
        ("skipped", c_int64),
        ("is_unscored", c_int),
        ("scalers", c_void_p),
    ]


class FoveaQualityScores(Struct):
    _fields_ = [
        ("frame", c_int64),
        ("time", c_double),
        ("opaque", c_void_p),
        ("values", POINTER(POINTER(c_double))),
        ("maps", c_void_p),
    ]


class FoveaRow(Struct):
    _fields_ = [
        ("frame", c_int64),
        ("time", c_double),
        ("values", POINTER(c_double)),
        ("count", c_int64),
        ("position", c_void_p),
    ]


class FoveaReportParams(Struct):
    _fields_ = [
        ("struct_size", c_size_t),
        *members(c_char_p, "path format"),
        *members(c_int, "rendition rendition_offset"),
        ("file", c_void_p),
        ("run_size", c_int),
    ]


class FoveaCamera(Struct):
    _fields_ = [
        *members(c_int, "width height"),
        *members(c_double, "fx fy cx cy"),
        ("rotation", c_double * 9),
        ("translation", c_double * 3),
    ]


class FoveaLens(Struct):
    _fields_ = [("is_fisheye", c_int), ("radial", c_double * 6), ("tangential", c_double * 2)]


class FoveaRig(Struct):
    _fields_ = [
        ("struct_size", c_size_t),
        ("camera_count", c_int),
        ("cameras", FoveaCamera * FOVEA_MAX_RIG_CAMERAS),
        ("lenses", FoveaLens * FOVEA_MAX_RIG_CAMERAS),
        *members(c_int, "has_poses lacks_unit is_rectified kitti_camera"),
    ]


class FoveaRigParams(Struct):
    _fields_ = [
        ("struct_size", c_size_t),
        ("paths", c_char_p),
        *members(c_int, "width height kitti_camera"),
        ("log", LogCallback),
        ("log_opaque", c_void_p),
    ]


class FoveaStereoParams(Struct):
    _fields_ = [
        ("struct_size", c_size_t),
        *members(c_int, "width height packing min_disparity disparities preset leaves_holes"),
        ("temporal", c_double),
        *members(c_int, "max_memory threads cpu"),
        ("device", POINTER(FoveaDevice)),
        ("profile", c_int),
        ("log", LogCallback),
        ("log_opaque", c_void_p),
        ("has_min_disparity", c_int),
        ("pixel_aspect", c_double),
        ("rig", POINTER(FoveaRig)),
        ("baseline", c_double),
        ("view", c_int),
    ]


class FoveaRange(Struct):
    _fields_ = members(c_double, "min max mean p1 p99")


class FoveaStereoMeasures(Struct):
    _fields_ = [
        ("valid", c_double),
        ("disparity", FoveaRange),
        *members(c_double, "vertical_offset swapped outside vertical_error"),
        ("is_blank", c_int),
        *members(c_double, "roll zoom"),
        *members(c_int, "min_disparity disparities is_too_narrow"),
    ]


class FoveaStereoRig(Struct):
    _fields_ = [
        ("struct_size", c_size_t),
        *members(c_double, "focal doffs baseline"),
        *members(c_int, "width height first_camera"),
    ]


class FoveaStereoDrawing(Struct):
    _fields_ = [
        ("struct_size", c_size_t),
        ("output", c_int),
        ("scale", c_double),
        ("rig", POINTER(FoveaStereoRig)),
        *members(c_double, "color_min color_max"),
        ("data", c_void_p),
        ("stride", c_ssize_t),
    ]
