# SPDX-License-Identifier: LGPL-2.1-or-later
"""The result of scoring one encode, as read from Fovea's JSON log."""

from __future__ import annotations

import json
import math
import warnings
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _notebook
from ._errors import QualityWarning

if TYPE_CHECKING:
    import pandas  # type: ignore[import-untyped, import-not-found, unused-ignore]
    from numpy.typing import NDArray


@dataclass(frozen=True)
class Diagnostic:
    """A conversion, a warning or a defect. The frames are None if it concerns the whole video."""

    code: str
    severity: str
    message: str
    values: dict[str, Any]
    first_frame: int | None
    last_frame: int | None


@dataclass(frozen=True)
class Condition:
    """One condition of a gate, with the value that it tested."""

    text: str
    value: float
    passed: bool


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The scores of one encode."""

    source: str | None
    encode: str | None
    frames: dict[str, NDArray[np.float64]]
    frame_numbers: NDArray[np.int64]
    times: NDArray[np.float64]
    pooled: dict[str, dict[str, float]]
    aggregates: dict[str, float]
    diagnostics: list[Diagnostic]
    conditions: list[Condition]
    passed: bool
    lead_series: str
    info: dict[str, Any]

    def to_pandas(self) -> pandas.DataFrame:
        """Returns a row for each scored frame, with its time and a column for each series."""
        import pandas

        index = pandas.Index(self.frame_numbers, name="frame")
        return pandas.DataFrame({"time": self.times, **self.frames}, index=index)

    def __repr__(self) -> str:
        name = "" if self.encode is None else f" of {self.encode!r}"
        mean = self.pooled[self.lead_series]["mean"]
        verdict = (", passed" if self.passed else ", FAILED") if self.conditions else ""
        frames = f"{len(self.times)} frame{'' if len(self.times) == 1 else 's'}"
        return f"<fovea.Result{name}: {frames}, {self.lead_series} {mean:.4g}{verdict}>"

    def _repr_html_(self) -> str:
        return _notebook.html_of([self])


class Results(list[Result]):
    """A list of results, which a notebook shows in one chart."""

    def _repr_html_(self) -> str:
        return _notebook.html_of(self)


def number(value: float | None) -> float:
    return math.nan if value is None else value


def read_log(path: Path, source: str | None = None, encode: str | None = None) -> Result:
    numbers, times = array("q"), array("d")
    series: dict[str, array[float]] = defaultdict(lambda: array("d"))

    def take_frame(item: dict[str, Any]) -> dict[str, Any] | None:
        """Keeps a long video from needing two dictionaries for each frame."""
        if not isinstance(item.get("frameNum"), int):
            return item
        numbers.append(item["frameNum"])
        times.append(number(item["time"]))
        for name, value in item["metrics"].items():
            series[name].append(number(value))
        return None

    log = json.loads(path.read_text(encoding="utf-8"), object_hook=take_frame)
    info = log["fovea"]
    gate = info.get("gate", {"passed": True, "conditions": []})
    return Result(
        source=source,
        encode=encode,
        frames={name: np.array(values) for name, values in series.items()},
        frame_numbers=np.array(numbers, np.int64),
        times=np.array(times),
        pooled=log["pooled_metrics"],
        aggregates=log["aggregate_metrics"],
        diagnostics=[
            Diagnostic(*(item.get(key) for key in Diagnostic.__annotations__))
            for item in info["diagnostics"]
        ],
        conditions=[
            Condition(item["condition"], number(item["value"]), item["passed"])
            for item in gate["conditions"]
        ],
        passed=gate["passed"],
        lead_series=info["lead_series"],
        info=info,
    )


def warn_of(results: Iterable[Result]) -> None:
    """Issues the warnings that the command would print, at the line that called our caller."""
    for result in results:
        name = "" if result.encode is None else f"{result.encode!r}: "
        for diagnostic in result.diagnostics:
            if diagnostic.severity != "info":
                warnings.warn(name + diagnostic.message, QualityWarning, stacklevel=3)
