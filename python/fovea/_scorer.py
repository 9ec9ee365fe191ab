# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores frames that are NumPy arrays."""

from __future__ import annotations

import math
import os
import warnings
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from ctypes import c_char_p, pointer
from fractions import Fraction

from . import _structs as c
from ._context import Context
from ._errors import Error, QualityWarning
from ._library import device_of
from ._options import MetricOptions, Models, Names, choose, text_of
from ._pictures import Picture, Planes, has_rgb_planes, has_stacked_planes
from ._result import Result, warn_of

# FFmpeg's names for the codes of ITU-T H.273.
MATRICES = {"bt709": 1, "bt470bg": 5, "smpte170m": 6, "bt2020nc": 9, "ictcp": 14}
TRANSFERS = {"bt709": 1, "linear": 8, "iec61966-2-1": 13, "smpte2084": 16, "arib-std-b67": 18}
PRIMARIES = {"bt709": 1, "bt470bg": 5, "smpte170m": 6, "bt2020": 9, "smpte432": 12}

NO_MATRIX = "ssimulacra2 has to guess the YUV matrix from the size. Set Scorer's matrix"


def tag_of(option: str, value: int | str, names: Mapping[str, int]) -> int:
    return choose(option, value, names) if isinstance(value, str) else value


def c_text(value: object, separator: str = "|") -> bytes | None:
    return None if value is None else os.fsencode(text_of(value, separator)) or None


class Scorer:
    """Scores pairs of frames: push() each pair in order, and then finish().

    The arrays are read in place by other threads, for a few calls after the push(). To reuse them
    sooner, set `copy`. The first frame sets the size. uint16 arrays need `bit_depth`. The other
    options are those of compare(), and the colour tags of both videos.
    """

    def __init__(
        self,
        *,
        metrics: Names | None = None,
        model: Models | None = None,
        metric_options: MetricOptions | None = None,
        gate: Names | None = None,
        allow: Names | None = None,
        bit_depth: int | None = None,
        frame_rate: float | Fraction = 25,
        matrix: int | str = 0,
        transfer: int | str = 0,
        primaries: int | str = 0,
        full_range: bool | None = None,
        subsample: int = 1,
        threads: int = 0,
        backend: str = "cpu",
        device: int = 0,
        copy: bool = False,
    ) -> None:
        if not 0 < frame_rate < math.inf:
            raise Error(f"frame_rate must be positive, not {frame_rate}")
        self._bit_depth, self._full_range, self._copy = bit_depth, full_range, copy
        self._color = c.FoveaColor(
            matrix=tag_of("matrix", matrix, MATRICES),
            transfer=tag_of("transfer", transfer, TRANSFERS),
            primaries=tag_of("primaries", primaries, PRIMARIES),
        )
        self._params = c.FoveaQualityParams(
            metrics=c_text(metrics, "+"),
            metric_options=c_text(metric_options),
            gate=c_text(gate),
            allow=c_text(allow),
            depth=bit_depth or 8,
            frame_rate=float(frame_rate),
            transfer=self._color.transfer,
            subsample=subsample,
            threads=threads,
            device=pointer(device_of(backend, device)),
            with_checks=True,
        )
        if models := c_text(model):
            names = models.split(b"|")
            self._params.models = (c_char_p * (len(names) + 1))(*names)
        self._context = Context()
        weakref.finalize(self, self._context.close)

    def push(self, reference: Planes, distorted: Planes) -> None:
        """Adds the next frame.

        A picture is a 2-D array of luma, a tuple (y, u, v), a tuple (y, uv) with interleaved
        chroma, or an RGB array of shape (height, width, 3).
        """
        with self._locked() as context:
            pair = self._picture(reference, "reference"), self._picture(distorted, "distorted")
            first, second = (picture.struct for picture in pair)
            if self._full_range and first.depth != second.depth:
                raise Error("In full range, both pictures must have the same bit depth")
            if not self._color.transfer and c.FOVEA_LAYOUT_RGB in (first.layout, second.layout):
                # Two different defaults would count as distortion.
                first.color.transfer = second.color.transfer = TRANSFERS["iec61966-2-1"]
            if not context.quality:
                for name in ("width", "height", "log2_chroma_width", "log2_chroma_height"):
                    setattr(self._params, name, getattr(first, name))
                self._params.layout = first.layout
                context.open(self._params)
                if self._guesses_matrix(first) or self._guesses_matrix(second):
                    warnings.warn(NO_MATRIX, QualityWarning, stacklevel=2)
            context.push(*pair, context.pushed / self._params.frame_rate)

    def finish(self) -> Result:
        """Scores the last frames, closes the scorer, and returns the result."""
        with self._locked() as context:
            if not context.pushed:
                raise Error("No frame was pushed")
            with self:
                result = context.finish()
        if not result.frames:
            raise Error(f"Nothing was scored: subsample selects none of {context.pushed} frames")
        warn_of([result])
        return result

    def close(self) -> None:
        """Stops the work, and lets go of all arrays."""
        self._context.close()

    def __enter__(self) -> Scorer:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _picture(self, planes: Planes, role: str) -> Picture:
        picture = Picture(planes, role, self._bit_depth, self._copy)
        is_gray = picture.struct.layout == c.FOVEA_LAYOUT_GRAY
        is_bare = is_gray and not isinstance(planes, (tuple, list))
        is_first = not self._context.pushed
        if is_bare and is_first and has_stacked_planes(picture.arrays[0], picture.struct.depth):
            raise Error(
                f"The {role} picture seems to have chroma in its lower third. Pass its planes as "
                "(y, u, v), or as (y,) if it is all luma"
            )
        if is_first and has_rgb_planes(picture.arrays, picture.struct.depth):
            raise Error(
                f"The {role} picture's planes seem to be R, G and B. Pass RGB as one array of "
                "shape (height, width, 3), or YUV as (y, numpy.dstack((u, v)))"
            )
        picture.struct.color = self._color
        picture.struct.color.full_range = is_gray if self._full_range is None else self._full_range
        return picture

    def _guesses_matrix(self, picture: c.FoveaPicture) -> bool:
        is_yuv = picture.layout in (c.FOVEA_LAYOUT_PLANAR, c.FOVEA_LAYOUT_SEMIPLANAR)
        needs_rgb = b"ssimulacra2" in (self._params.metrics or b"").lower()
        return is_yuv and needs_rgb and not self._color.matrix

    @contextmanager
    def _locked(self) -> Iterator[Context]:
        if self._context.is_inherited():
            raise Error("A scorer works only in the process that created it")
        with self._context.lock:
            if self._context.is_closed:
                raise Error("The scorer is closed, by finish(), close() or an earlier failure")
            yield self._context
