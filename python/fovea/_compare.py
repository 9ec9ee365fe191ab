# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores files by running `fovea compare`."""

from __future__ import annotations

import csv
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, cast, overload

from ._errors import Error
from ._options import FileName, MetricOptions, Models, Names, is_name, text_of
from ._paths import COMMAND
from ._result import Result, Results, read_log, warn_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

PASSED, GATE_FAILED = 0, 1
SECONDS_TO_STOP = 2


class Options(TypedDict, total=False):
    """The options of `fovea compare`. None gives the default."""

    metrics: Names | None
    metric_options: MetricOptions | None
    model: Models | None
    gate: Names | None
    allow: Names | None
    strict: bool | None
    report: FileName | None
    junit: FileName | None
    align: int | str | None
    sync: str | None
    hold: bool | str | None
    scaler: str | None
    subsample: int | None
    threads: int | None
    backend: str | None
    hwaccel: str | None
    jobs: int | None
    source_filter: Names | None
    encode_filter: Names | None
    source_stream: int | str | None
    encode_stream: int | str | None
    size: tuple[int, int] | str | None
    raw_pix_fmt: str | None
    frame_rate: float | Fraction | str | None


SEPARATORS = {"metrics": "+", "size": "x", "source_filter": ",", "encode_filter": ","}


def arguments_of(options: Options) -> Iterator[str]:
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(f"compare() got an unexpected keyword argument {name!r}")
        if name == "strict":
            yield from ["--strict"] if value else []
        elif value is not None and (text := text_of(value, SEPARATORS.get(name, "|"))):
            is_output = name in ("report", "junit")  # where "-" would be standard output
            yield f"--{name.replace('_', '-')}={os.path.join('.', text) if is_output else text}"


def run(arguments: list[str]) -> str | None:
    """Returns the command's errors, or None if it scored everything."""
    with subprocess.Popen(
        [COMMAND, "compare", *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:
        try:
            said = process.communicate()[1].decode(errors="replace")
        except BaseException:
            # SIGTERM lets it remove the files that it has begun.
            process.terminate()
            try:
                process.wait(SECONDS_TO_STOP)
            except subprocess.TimeoutExpired:
                pass
            finally:
                process.kill()
                process.wait()
            raise
    if process.returncode in (PASSED, GATE_FAILED):
        return None
    errors = re.findall(r"(?m)^(?!fovea: (?:note|warning): )(?:fovea: )?(.+)", said)
    if process.returncode < 0:
        errors.append(f"fovea was ended by signal {-process.returncode}")
    return "\n".join(errors)


def read_results(folder: Path, source: str, encodes: list[str]) -> Results:
    """The summary has a row for each encode, or for each variant of an HLS or DASH package."""
    if not (folder / "summary.csv").exists():
        return Results()
    with open(folder / "summary.csv", encoding="utf-8", errors="replace", newline="") as file:
        rows = list(csv.DictReader(file))
    if len(rows) != len(encodes):
        encodes = [re.sub(r"^'(?=[-=+@\t\r])", "", row["encode"]) for row in rows]
    return Results(
        read_log(folder / f"{number}.json", source, encodes[number])
        for number, row in enumerate(rows)
        if row["verdict"] != "error" and (folder / f"{number}.json").exists()
    )


# A str is also an iterable of names.
@overload
def compare(  # type: ignore[overload-overlap]
    source: FileName, encodes: FileName, **options: Unpack[Options]
) -> Result: ...


@overload
def compare(
    source: FileName, encodes: Iterable[FileName], **options: Unpack[Options]
) -> Results: ...


def compare(
    source: FileName, encodes: FileName | Iterable[FileName], **options: Unpack[Options]
) -> Result | Results:
    """Scores an encode against its source. A list of encodes gives a list of results.

    The options are those of `fovea compare`, as in metrics=["vmaf", "psnr"] or
    gate="vmaf.mean>=80". A gate that fails is not an error: see Result.passed.
    """
    is_single = is_name(encodes)
    given = cast("Iterable[FileName]", [encodes] if is_single else encodes)
    source, *names = (text_of(os.fspath(name)) for name in (source, *given))
    if os.path.isdir(source):
        raise Error(f"the source {source!r} is a folder: call compare() for each video in it")
    with tempfile.TemporaryDirectory(prefix="fovea-") as folder:
        outputs = [f"--json={folder.replace('%', '%%')}/%d.json", f"--csv={folder}/summary.csv"]
        errors = run([*arguments_of(options), *outputs, "--", source, *names])
        results = read_results(Path(folder), source, names)
    if errors is not None:
        raise Error(errors, results)
    if is_single and len(results) > 1:
        raise Error(
            f"{names[0]!r} has {len(results)} variants: pass it in a list to get a result for "
            "each, or choose one with encode_stream",
            results,
        )
    warn_of(results)
    return results[0] if is_single else results
