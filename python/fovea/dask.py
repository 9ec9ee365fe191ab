#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
# mypy: allow-untyped-calls
"""Runs the fovea command on Dask: a list of titles, a ladder's encodes or a scene's views.

Every worker must see the files at the same paths. Options after -- go to fovea.
The exit status is 0 if everything passed, 1 if a gate failed, and 2 if a title could not be scored.
"""

from __future__ import annotations

import argparse
import csv
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from xml.sax.saxutils import quoteattr

if TYPE_CHECKING:
    from distributed import Client, Future

PASSED, GATE_FAILED, FAILED = 0, 1, 2
VERDICTS = ("passed", "gate FAILED", "FAILED")
MAX_LADDER_ROUNDS = 40  # more than the search, the shots and the delivery can take
RESULTS = ("junit.xml", "report.html", "table.txt")

# This file is both a module of the package and, on its own, the program that make installs.
if __package__:
    from ._paths import COMMAND
else:
    COMMAND = Path(__file__).resolve().with_name("fovea")

Reply = tuple[int, str, str]  # a RunResult, as a worker sends it


class BadInput(Exception):
    """An error whose message is shown to the user."""


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Title:
    name: str
    videos: list[str]  # the source, and then its encodes


class RunResult(NamedTuple):
    status: int
    output: str = ""
    errors: str = ""


def submit(
    client: Client, args: argparse.Namespace, words: list[str], *earlier: Future[Reply]
) -> Future[Reply]:
    # Workers need not have this package: Dask sends a nested function's code, not its name.
    def call(command: list[str], folder: str, *replies: Reply) -> Reply:
        """Runs fovea. Bad input is returned as a reply; a crash raises, so Dask retries it."""
        for reply in replies:
            if reply[0] == FAILED:
                return reply
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                check=False,
            )
        except (FileNotFoundError, PermissionError) as error:
            return FAILED, "", f"a worker cannot run fovea: {error}\n"
        if done.returncode not in (PASSED, GATE_FAILED, FAILED):
            raise RuntimeError(f"fovea ended with the status {done.returncode}. {done.stderr}")
        return done.returncode, done.stdout, done.stderr

    future: Future[Reply] = client.submit(
        call, [args.fovea, *words], str(Path.cwd()), *earlier, retries=args.retries, pure=False
    )
    return future


def result_of(future: Future[Reply]) -> RunResult:
    error = future.exception()
    return RunResult(FAILED, errors=f"{error}\n") if error else RunResult(*future.result())


def connect(args: argparse.Namespace) -> Client:
    try:
        from distributed import Client
    except ImportError as error:
        raise BadInput("Dask is missing: run 'pip install distributed'") from error
    if args.scheduler:
        return Client(args.scheduler)
    return Client(n_workers=args.workers, threads_per_worker=1, dashboard_address=None)


def read_rows(path: Path) -> list[Row]:
    """A spreadsheet separates cells by commas, semicolons or tabs, by its locale."""
    text = re.sub(r"\Asep=.", "", path.read_text(encoding="utf-8-sig"))
    lines = (line for line in text.splitlines() if line.strip(' \t,;"')[:1] not in ("", "#"))
    unquoted = re.sub(r'"[^"]*"', "", next(lines, ""))
    delimiter = max(",;\t", key=unquoted.count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    return [row for row in rows if any(row.cells) and not row.cells[0].startswith("#")]


def names_a_file(cell: str, folder: Path) -> bool:
    has_extension = re.search(r"[^\s.]\.(?=\d*[A-Za-z])[A-Za-z0-9]{2,4}$", cell)
    return bool(has_extension or (cell and os.path.isfile(folder / cell)))


def note_columns(head: list[str], rows: list[Row], folder: Path) -> set[int]:
    """Returns the columns that hold notes, by their header or because no cell names a file."""
    columns = set()
    for number in range(2, max(len(row.cells) for row in rows)):
        title = "".join(head[number : number + 1]).lower()
        cells = ["".join(row.cells[number : number + 1]) for row in rows]
        has_files = title.startswith("encode") or any(names_a_file(c, folder) for c in cells)
        if title.startswith(("note", "comment", "remark")) or not has_files:
            columns.add(number)
    return columns


def read_titles(path: Path) -> list[Title]:
    """Each row is a name, a source and its encodes, with paths relative to the list."""
    rows, head = read_rows(path), []
    if rows and "source" in (first := [cell.lower() for cell in rows[0].cells]):
        if first[1:2] != ["source"]:
            raise BadInput(f"{path}, line {rows[0].line}: the source must be the second column")
        head = rows.pop(0).cells
    if not rows:
        raise BadInput(f"{path} lists no title")
    notes = note_columns(head, rows, path.parent)
    titles: dict[str, Title] = {}
    for row in rows:
        name, *videos = [cell for number, cell in enumerate(row.cells) if number not in notes]
        place = f"{path}, line {row.line}"
        if len([video for video in videos if video]) < 2 or not videos[0]:
            raise BadInput(f"{place}: give a name, a source and encodes, separated by commas")
        if name in ("", ".", "..") or "/" in name or not name.isprintable():
            raise BadInput(f"{place}: {name!r} cannot be a folder's name")
        if name in titles:
            raise BadInput(f"{place}: {name!r} is listed twice")
        titles[name] = Title(name, [str((path.parent / v).absolute()) for v in videos if v])
    return list(titles.values())


def job_hash(title: Title, args: argparse.Namespace) -> str:
    """Hashes everything that the result depends on, including model files named in options."""
    words = [piece for option in args.options for piece in option.replace("=", "|").split("|")]
    files = [Path(name) for name in (*title.videos, *words)]
    states = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]
    job = json.dumps([title.videos, states, args.options, args.segments, args.allow_damage])
    return hashlib.sha256(job.encode()).hexdigest()[:16]


def escape_percent(path: Path) -> str:
    """Escapes percent signs, which --json would read as a pattern."""
    return str(path).replace("%", "%%")


def set_aside_results(folder: Path) -> None:
    """Moves an earlier job's results away, so that they cannot be mistaken for this job's."""
    if not (folder / "encode0.json").exists():
        return
    (folder / "earlier").mkdir(exist_ok=True)
    for file in list(folder.iterdir()):
        if file.name in RESULTS or re.fullmatch(r"encode\d+\.json", file.name):
            file.replace(folder / "earlier" / file.name)


def record_failure(title: Title, folder: Path, errors: str) -> None:
    message = "".join(letter if letter.isprintable() else " " for letter in errors)
    name = quoteattr(title.name)
    (folder / "junit.xml").write_text(
        '<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="fovea">\n'
        f'<testsuite name={name} tests="1" failures="0" errors="1">\n'
        f'<testcase classname={name} name="scored">'
        f"<error message={quoteattr(message)}/></testcase>\n"
        "</testsuite>\n</testsuites>\n",
        encoding="utf-8",
    )


def start_title(
    client: Client, args: argparse.Namespace, title: Title, work: Path
) -> Future[Reply]:
    """Submits the missing parts and the merge. Parts are written atomically."""
    folder = work.parent
    parts = [work / f"{number}.json" for number in range(1, args.segments + 1)]
    work.mkdir(parents=True, exist_ok=True)
    scoring = [
        submit(
            client,
            args,
            [
                "compare",
                *args.options,
                *(["--allow=decoding_errors"] if args.allow_damage else []),
                f"--segment={number}/{args.segments}",
                f"--json={escape_percent(part)}",
                "--",
                *title.videos,
            ],
        )
        for number, part in enumerate(parts, 1)
        if not part.exists()
    ]
    outputs = [
        f"--json={escape_percent(folder)}/encode%d.json",
        f"--junit={folder}/junit.xml",
        f"--report={folder}/report.html",
    ]
    strictness = [] if args.allow_damage else ["--strict"]
    set_aside_results(folder)
    return submit(client, args, ["merge", *outputs, *strictness, *map(str, parts)], *scoring)


def finish_title(title: Title, work: Path, result: RunResult) -> None:
    """Records a title's result. An earlier job's files are deleted only if this one finished."""
    if result.status != FAILED:
        for older in set(work.parent.glob("parts-" + "[0-9a-f]" * 16)) - {work}:
            shutil.rmtree(older)
        shutil.rmtree(work.parent / "earlier", ignore_errors=True)
        (work.parent / "table.txt").write_text(result.output + result.errors)
        (work / f"status-{result.status}").touch()
    else:
        record_failure(title, work.parent, result.errors)
    print(f"{title.name}: {VERDICTS[result.status]}", flush=True)
    for line in result.errors.splitlines():
        print(f"{title.name}: {line}", file=sys.stderr)


def earlier_status(title: Title, work: Path) -> int | None:
    results = [f"encode{number}.json" for number in range(len(title.videos) - 1)] + list(RESULTS)
    is_complete = all((work.parent / name).exists() for name in results)
    return next(
        (s for s in (PASSED, GATE_FAILED) if is_complete and (work / f"status-{s}").exists()), None
    )


def compare(args: argparse.Namespace) -> int:
    statuses: dict[str, int] = {}
    waiting: list[tuple[Title, Path]] = []
    for title in read_titles(args.titles):
        work = args.out.absolute() / title.name / f"parts-{job_hash(title, args)}"
        status = earlier_status(title, work)
        if status is None:
            waiting.append((title, work))
        else:
            statuses[title.name] = status
            print(f"{title.name}: {VERDICTS[status]} (done already)")
    if waiting:
        with connect(args) as client:
            from distributed import as_completed

            futures = {start_title(client, args, *job): job for job in waiting}
            for future in as_completed(futures):
                (title, work), result = futures[future], result_of(future)
                finish_title(title, work, result)
                statuses[title.name] = result.status
    for status, verdict in enumerate(VERDICTS):
        names = [name for name, own in statuses.items() if own == status]
        if names:
            print(f"{len(names)} {verdict}" + (f": {', '.join(names)}" if status else ""))
    return max(statuses.values())


def mvdepth(args: argparse.Namespace) -> int:
    """Fovea itself skips the views that are done."""
    first, last = ["mvdepth", *args.options], ["--", args.scene, args.images, args.out]
    with connect(args) as client:
        shares = [
            submit(client, args, [*first, f"--segment={number}/{args.segments}", *last])
            for number in range(1, args.segments + 1)
        ]
        result = result_of(submit(client, args, first + last, *shares))
    sys.stderr.write(result.errors)
    return result.status


def ladder(args: argparse.Namespace) -> int:
    """Each round makes the encodes that the search needs next. They meet in a shared cache."""
    has_cache = any(option.split("=")[0] == "--cache" for option in args.options)
    first = ["ladder", *([] if has_cache else ["--cache=fovea-cache"]), *args.options]
    last = ["--", args.source]
    with connect(args) as client:
        for number in range(1, MAX_LADDER_ROUNDS + 1):
            futures = [
                submit(client, args, [*first, f"--segment={share}/{args.segments}", *last])
                for share in range(1, args.segments + 1)
            ]
            results = [result_of(future) for future in futures]
            failure = next((result for result in results if result.status), None)
            if failure or any(result.output.strip() == "finished" for result in results):
                break
            print(f"Round {number} of the encodes is done", file=sys.stderr, flush=True)
        else:
            raise BadInput("the encodes do not advance. Do all workers see the same --cache?")
        result = failure or result_of(submit(client, args, first + last))
    sys.stderr.write(result.errors)
    sys.stdout.write(result.output)
    return result.status


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse(words: list[str]) -> argparse.Namespace:
    end = words.index("--") if "--" in words else len(words)
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument(
        "--scheduler", metavar="ADDRESS", help="Dask scheduler [start a local cluster]"
    )
    common.add_argument("--workers", type=count, default=2, help="workers in the local cluster [2]")
    common.add_argument(
        "--segments", type=count, default=4, help="shares of each title, round or scene [4]"
    )
    common.add_argument(
        "--retries", type=int, default=2, help="retries after fovea is killed or crashes [2]"
    )
    common.add_argument(
        "--fovea",
        default=str(COMMAND),
        help="path of fovea on the workers [as on this machine]",
    )
    parser = argparse.ArgumentParser(prog="fovea-dask", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    titles = commands.add_parser("compare", parents=[common], help="score a list of titles")
    titles.add_argument(
        "titles", type=Path, help="CSV: a name, a source and its encodes in each row"
    )
    titles.add_argument("out", type=Path, help="receives a folder for each title")
    titles.add_argument(
        "--allow-damage", action="store_true", help="count decoding errors instead of failing"
    )
    titles.set_defaults(run=compare)
    rungs = commands.add_parser("ladder", parents=[common], help="make a title's ladder")
    rungs.add_argument("source")
    rungs.set_defaults(run=ladder)
    scene = commands.add_parser("mvdepth", parents=[common], help="make a scene's depth maps")
    for name in ("scene", "images", "out"):
        scene.add_argument(name)
    scene.set_defaults(run=mvdepth)
    return parser.parse_args(words[:end], argparse.Namespace(options=words[end + 1 :]))


def main() -> int:
    args = parse(sys.argv[1:])
    try:
        status: int = args.run(args)
    except (UnicodeDecodeError, csv.Error) as error:
        print(f"fovea-dask: {args.titles} is not CSV in UTF-8: {error}", file=sys.stderr)
        return FAILED
    except (BadInput, OSError, ValueError) as error:
        print(f"fovea-dask: {error}", file=sys.stderr)
        return FAILED
    return status


if __name__ == "__main__":
    sys.exit(main())
