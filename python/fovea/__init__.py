# SPDX-License-Identifier: LGPL-2.1-or-later
"""Video quality and stereo depth: compare() scores files, and Scorer and stereo() take arrays."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from ._errors import Error, QualityWarning

__all__ = [
    "Condition",
    "Diagnostic",
    "Error",
    "QualityWarning",
    "Result",
    "Results",
    "Scorer",
    "StereoResult",
    "compare",
    "stereo",
]

# The programs import this package too, so NumPy and the library are loaded on first use.
_MODULES = {
    "Condition": "_result",
    "Diagnostic": "_result",
    "Result": "_result",
    "Results": "_result",
    "Scorer": "_scorer",
    "StereoResult": "_stereo",
    "compare": "_compare",
    "stereo": "_stereo",
    "__version__": "_library",
}

if TYPE_CHECKING:
    from ._compare import compare
    from ._library import __version__ as __version__
    from ._result import Condition, Diagnostic, Result, Results
    from ._scorer import Scorer
    from ._stereo import StereoResult, stereo
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})
