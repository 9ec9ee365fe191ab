# SPDX-License-Identifier: LGPL-2.1-or-later
"""Shows results in a notebook: a table, a chart of the lead series, and the warnings."""

from __future__ import annotations

import html
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from ._result import Result

WIDTH, HEIGHT, LEFT, MARGIN = 640, 200, 64, 24
POOLS = ("mean", "min", "p1", "median", "max")


def escape(text: str) -> str:
    """Bytes of a file name that are not UTF-8 could not be saved in a notebook."""
    return html.escape("".join(letter if letter.isprintable() else "?" for letter in text))


def color(index: int) -> str:
    return f"hsl({(215 + 137 * index) % 360},72%,50%)"


def label(result: Result, index: int) -> str:
    return f'<span style="color:{color(index)}">&#9679;</span> {escape(result.encode or "")}'


def table(results: Sequence[Result]) -> Iterator[str]:
    titles = ("encode", "frames", "series", *POOLS, "gate")
    yield "<table><tr>" + "".join(f"<th>{title}</th>" for title in titles) + "</tr>"
    for index, result in enumerate(results):
        pools = result.pooled[result.lead_series]
        cells = (
            label(result, index),
            len(result.times),
            escape(result.lead_series),
            *(f"{pools[pool]:.4g}" for pool in POOLS),
            ("passed" if result.passed else "<b>FAILED</b>") if result.conditions else "none",
        )
        yield "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"
    yield "</table>"


def extremes(result: Result) -> list[tuple[float, float]]:
    """The lowest and highest frame at each pixel of the chart, so that no dip is lost."""
    values = result.frames[result.lead_series]
    frames = {0, len(values) - 1}
    for part in np.array_split(np.arange(len(values)), min(len(values), WIDTH)):
        frames |= {part[values[part].argmin()], part[values[part].argmax()]}
    return [(float(result.times[frame]), float(values[frame])) for frame in sorted(frames)]


def chart(results: Sequence[Result]) -> Iterator[str]:
    lines = {index: extremes(result) for index, result in enumerate(results)}
    if not lines:
        return
    times, values = zip(*(point for line in lines.values() for point in line))
    end, low, high = max(times) or 1, min(values), max(values)
    if low == high:
        low, high = low - 0.5, high + 0.5
    box = f"{-LEFT} {-MARGIN} {WIDTH + LEFT + 2 * MARGIN} {HEIGHT + 2 * MARGIN}"
    yield f'<svg viewBox="{box}" style="width:100%;max-width:{WIDTH + LEFT + 2 * MARGIN}px"'
    yield ' font-size="12" fill="currentColor" role="img">'
    yield f'<text y="-10">{escape(results[0].lead_series)} over time</text>'
    for share in (0, 0.25, 0.5, 0.75, 1):
        x, y = share * WIDTH, (1 - share) * HEIGHT
        yield f'<path d="M0 {y}H{WIDTH}M{x} 0V{HEIGHT}" fill="none" stroke="#8884"/>'
        yield f'<text x="-6" y="{y + 4}" text-anchor="end">{low + share * (high - low):.5g}</text>'
        yield f'<text x="{x}" y="{HEIGHT + 18}" text-anchor="middle">{share * end:.5g} s</text>'
    for index, line in lines.items():
        points = " ".join(
            f"{WIDTH * time / end:.1f},{HEIGHT * (high - value) / (high - low):.1f}"
            for time, value in (*line, line[-1])  # a line needs two points
        )
        yield f'<polyline points="{points}" fill="none" stroke="{color(index)}"'
        yield ' stroke-width="1.5" stroke-linecap="round" stroke-linejoin="round"/>'
    yield "</svg>"


def notes(results: Sequence[Result]) -> Iterator[str]:
    for index, result in enumerate(results):
        failed = (f"{c.text} failed, with {c.value:.6g}" for c in result.conditions if not c.passed)
        found = (f"{d.severity}: {d.message}" for d in result.diagnostics if d.severity != "info")
        for text in (*failed, *found):
            yield f"<div>{label(result, index)} &ndash; {escape(text)}</div>"


def html_of(results: Sequence[Result]) -> str:
    """The classes keep MathJax from reading dollar signs in a name as a formula."""
    body = "".join((*table(results), *chart(results), *notes(results)))
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'
