# SPDX-License-Identifier: LGPL-2.1-or-later
"""Describes NumPy arrays to the library as pictures."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Union

import numpy as np

from . import _structs as c
from ._errors import Error

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    Samples = NDArray[Any]

Planes = Union["ArrayLike", Sequence["ArrayLike"]]

FORMS = "a 2-D array, a tuple (y, u, v) or (y, uv), or an RGB array of shape (height, width, 3)"
MAX_LOG2_CHROMA = 2


def layout_of(arrays: list[Samples], role: str) -> int:
    forms = [array.shape[2:] if array.ndim >= 2 and array.size else None for array in arrays]
    if forms == [()]:
        return c.FOVEA_LAYOUT_GRAY
    if forms == [(), (), ()] and arrays[1].shape == arrays[2].shape:
        return c.FOVEA_LAYOUT_PLANAR
    if forms == [(), (2,)]:
        return c.FOVEA_LAYOUT_SEMIPLANAR
    if forms == [(3,)]:
        return c.FOVEA_LAYOUT_RGB
    shapes = ", ".join(str(array.shape) for array in arrays[:4]) or "()"
    raise Error(f"The {role} picture has the shape {shapes}. It must be {FORMS}")


def depth_of(arrays: list[Samples], role: str, bit_depth: int | None) -> int:
    types = sorted({array.dtype.name for array in arrays})
    if types == ["uint8"]:
        return 8
    if types != ["uint16"]:
        raise Error(f"The {role} picture is {' and '.join(types)}. It must be uint8 or uint16")
    if bit_depth is None or not 8 < bit_depth <= 16:
        raise Error(f"The {role} picture is uint16, so bit_depth must be given, from 9 to 16")
    if bit_depth < 16 and (peak := max(int(array.max()) for array in arrays)) >> bit_depth:
        raise Error(f"The {role} picture has the value {peak}, which exceeds {bit_depth} bits")
    return bit_depth


def log2_subsampling(arrays: list[Samples], axis: int, role: str) -> int:
    luma, chroma = arrays[0].shape, arrays[-1].shape
    for shift in range(MAX_LOG2_CHROMA + 1):
        if -(-luma[axis] >> shift) == chroma[axis]:
            return shift
    raise Error(
        f"The {role} picture's chroma has the shape {chroma}, which is not that of its luma, "
        f"{luma}, divided by 1, 2 or 4 and rounded up"
    )


def has_stacked_planes(array: Samples, depth: int) -> bool:
    """Whether a 2-D array seems to have 4:2:0 chroma below its luma, as from PyAV or OpenCV."""
    luma_rows, rest = divmod(2 * len(array), 3)
    if rest or luma_rows < 4:
        return False
    levels = array[:, :: 1 + array.shape[1] // 64] / (1 << (depth - 8))
    steps = np.abs(np.diff(levels, axis=0)).mean(axis=1)
    is_centred = abs(levels[luma_rows:].mean() - 128) < 32
    return bool(is_centred and steps[luma_rows - 1] > 4 * np.median(steps[luma_rows:]) + 4)


def has_rgb_planes(arrays: list[Samples], depth: int) -> bool:
    """Whether three planes rise and fall together, and as YUV would be far out of gamut."""
    if len(arrays) != 3 or arrays[0].shape != arrays[1].shape:
        return False
    step = 1 + max(arrays[0].shape) // 128
    samples = np.array([array[::step, ::step].ravel() for array in arrays]) / (1 << (depth - 8))
    centred = samples - samples.mean(axis=1, keepdims=True)
    variance, *covariances = centred @ centred[0]
    blue_and_red = samples[0] + [[1.772], [1.402]] * (samples[1:] - 128)
    out_of_gamut = (np.abs(blue_and_red - 128) > 128 + 32).any(axis=0).mean()
    return bool(min(covariances) > variance / 4 and out_of_gamut > 0.05)


def is_readable_in_place(array: Samples) -> bool:
    """Rows can have any stride. Only RGB can have gaps between its samples."""
    row, pixel = array.strides[:2]
    if not (array.flags.aligned and array.dtype.isnative) or abs(row) < pixel * array.shape[1]:
        return False
    if array.shape[2:] == (3,):
        return bool(pixel > 0)
    return bool(array[0].flags.c_contiguous)


def checksum(array: Samples) -> bytes:
    """The sums of the columns, and a few columns themselves, in case only the rows' order changes.

    This runs at the speed of memory, which a CRC does not.
    """
    sums = np.add.reduce(array, axis=0, dtype=array.dtype)
    return bytes(sums.tobytes() + array[:, :: 1 + array.shape[1] // 4].tobytes())


class Picture:
    """A FoveaPicture, and the arrays that it points into."""

    def __init__(
        self, planes: Planes, role: str, bit_depth: int | None, copy: bool = False
    ) -> None:
        given = planes if isinstance(planes, (tuple, list)) else [planes]
        arrays = [np.asarray(plane) for plane in given]
        if arrays and arrays[0].dtype == object:
            raise Error(f"The {role} picture is {type(given[0]).__name__}. It must be {FORMS}")
        layout = layout_of(arrays, role)
        self.struct = c.FoveaPicture(
            width=arrays[0].shape[1],
            height=arrays[0].shape[0],
            depth=depth_of(arrays, role, bit_depth),
            layout=layout,
            log2_chroma_width=log2_subsampling(arrays, 1, role),
            log2_chroma_height=log2_subsampling(arrays, 0, role),
        )
        self.arrays: list[Samples] = []
        self.borrowed: list[Samples] = []
        for array in arrays:
            if copy or not is_readable_in_place(array):
                self.arrays.append(np.array(array, array.dtype.name, order="C"))
            else:
                self.arrays.append(array.view())  # the caller can reshape its own
                self.borrowed.append(self.arrays[-1])
        components = self.arrays
        if layout == c.FOVEA_LAYOUT_RGB:
            components = [self.arrays[0][..., channel] for channel in range(3)]
            self.struct.step = components[0].strides[1]
        for index, array in enumerate(components):
            self.struct.data[index] = array.ctypes.data
            self.struct.stride[index] = array.strides[0]

    def checksums(self) -> list[bytes]:
        """Of the pixels that the caller could change."""
        return [checksum(array) for array in self.borrowed]
