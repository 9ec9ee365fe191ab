# SPDX-License-Identifier: LGPL-2.1-or-later
"""The package's exception and warning."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._result import Result


class Error(Exception):
    """Bad input, or work that failed. `results` has the encodes that compare() did score."""

    __module__ = "fovea"

    def __init__(self, message: str, results: Sequence[Result] = ()) -> None:
        super().__init__(message)
        self.results = results


class QualityWarning(UserWarning):
    """A diagnostic that is a warning or a defect: the scores may mislead."""

    __module__ = "fovea"
