# SPDX-License-Identifier: LGPL-2.1-or-later
"""Turns Python values into the text of Fovea's options."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar, Union

from ._errors import Error

FileName = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]
Names = Union[str, Sequence[str]]
Models = Union[FileName, Sequence[FileName]]
MetricOptions = Union[Names, Mapping[str, Union[str, float]]]

T = TypeVar("T")


def is_name(value: object) -> bool:
    return isinstance(value, (str, bytes, os.PathLike))


def text_of(value: object, separator: str = "|") -> str:
    """A list is joined by the separator, and a mapping becomes a list of KEY=VALUE."""
    if isinstance(value, (str, bytes, os.PathLike)):
        text = os.fsdecode(value)
    elif isinstance(value, Mapping):
        text = separator.join(f"{key}={text_of(item)}" for key, item in value.items())
    elif isinstance(value, Iterable):
        text = separator.join(map(text_of, value))
    else:
        text = str(int(value) if isinstance(value, bool) else value)
    if "\0" in text:
        raise Error(f"{text!r} has a null character")
    return text


def choose(option: str, name: str, choices: Mapping[str, T]) -> T:
    if name not in choices:
        raise Error(f"{option} is {name!r}, which is not one of: {', '.join(choices)}")
    return choices[name]
