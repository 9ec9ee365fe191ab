# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs a folder's unittest classes on all cores. The tests of one class stay in one process."""

import argparse
import os
import sys
import unittest
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass


@dataclass(frozen=True)
class Outcome:
    name: str
    count: int
    failures: list[str]
    skips: list[str]


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten(test)
        else:
            yield test


def find_classes(folder: str, pattern: str) -> dict[str, list[unittest.TestCase]]:
    """A module that cannot be imported comes as a test that fails, whatever the pattern."""
    loader = unittest.TestLoader()
    loader.testNamePatterns = [pattern]
    classes: dict[str, list[unittest.TestCase]] = {}
    for test in flatten(loader.discover(folder)):
        classes.setdefault(test.id().rpartition(".")[0], []).append(test)
    return classes


def run_class(folder: str, pattern: str, name: str) -> Outcome:
    result = unittest.TestResult()
    unittest.TestSuite(find_classes(folder, pattern)[name]).run(result)
    failures = [f"FAIL: {test}\n{trace}" for test, trace in result.errors + result.failures]
    failures += [f"FAIL: {test} was expected to fail\n" for test in result.unexpectedSuccesses]
    skips = [f"Skipped {test}: {reason}" for test, reason in result.skipped]
    return Outcome(name, result.testsRun, failures, skips)


def say(*lines: str) -> None:
    """In one write, since other suites share the output."""
    sys.stdout.write("".join(f"{line}\n" for line in lines))
    sys.stdout.flush()


def run_classes(folder: str, pattern: str) -> list[Outcome]:
    classes = find_classes(folder, pattern)
    largest_first = sorted(classes, key=lambda name: -len(classes[name]))
    outcomes = []
    pool = ProcessPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        for future in as_completed(
            [pool.submit(run_class, folder, pattern, name) for name in largest_first]
        ):
            outcome = future.result()
            say(f"{outcome.name} ... {'FAIL' if outcome.failures else 'ok'}", *outcome.skips)
            outcomes.append(outcome)
    finally:
        pool.shutdown(cancel_futures=True)
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--test", metavar="PATTERN", help="for module.Class.method, with * and ?")
    arguments = parser.parse_args()

    outcomes = run_classes(arguments.folder, arguments.test or "*")
    if not outcomes and not arguments.test:
        parser.error(f"{arguments.folder} has no tests")
    failures = [text for outcome in outcomes for text in outcome.failures]
    skipped = sum(len(outcome.skips) for outcome in outcomes)
    verdict = f"FAILED (failures={len(failures)})" if failures else "OK"
    say(
        *(f"{'=' * 70}\n{text}" for text in failures),
        f"Ran {sum(outcome.count for outcome in outcomes)} tests",
        verdict + (f" (skipped={skipped})" if skipped else ""),
    )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
