"""Multiple choice: where an item's options are written, and which one is the reference."""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import count, takewhile
from string import ascii_uppercase
from typing import Any

from howhard.data import names
from howhard.data.formats import Table
from howhard.data.formats.records import value_text
from howhard.errors import InputError

Options = list[str] | None

_PREFIXES = ("option", "choice", "answer", "ending", "sol")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_PRINTED = re.compile(r"""[\[{]\s*['"\d][^|;]*[\]}]|[\[{]\s*['"].*[\]}]""", re.DOTALL)
_NUMPY_ARRAY = re.compile(r"array\((\[.*?\]),\s*dtype=object\)", re.DOTALL)
_LETTERED = (
    re.compile(r"^[ \t]*\(?([A-Z])[.):][ \t]+", re.MULTILINE),
    re.compile(r"(?<!\S)\(([A-Z])\)\s+"),
    re.compile(r"(?<!\S)([A-Z])\)\s+"),
)
_MAY_HAVE_OPTIONS = re.compile(r"B[.):]|Options:|Choices:")
_BULLETED = re.compile(r"\b(?:Options|Choices):[ \t]*((?:\r?\n[-*] .+){2,})\s*\Z")
_LETTER = re.compile(r"\(?([A-Za-z])(?:[.):](?:\s+(.+))?)?", re.DOTALL)


def choice_columns(table: Table, named: str | None) -> list[str]:
    """Return the one column that lists the choices, or the columns that hold one choice each."""
    if named:
        return [table.column(name) for name in ([named] if table.find(named) else named.split(","))]
    if listed := table.find(*names.CHOICES):
        return [listed]
    return spread_choices(table.find)


def spread_choices(find: Callable[[str], str | None]) -> list[str]:
    """Return columns such as option1, option2 or A, B, C, given a way to look one up."""
    series = [(prefix, ascii_uppercase) for prefix in (*_PREFIXES, "")]
    numbered = [(prefix, count(start)) for prefix in _PREFIXES for start in (0, 1)]
    for prefix, labels in (*numbered, *series):
        found = takewhile(bool, (find(f"{prefix}{label}") for label in labels))
        if len(columns := [name for name in found if name]) > 1:
            return columns
    return []


def read_choices(table: Table, columns: Sequence[str]) -> list[Options]:
    """Return each row's choices, None for a row without any."""
    if not columns:
        return [None] * len(table)
    if len(columns) == 1:
        rows = [
            _listed(value, table, row, columns[0])
            for row, value in enumerate(table.values(columns[0]))
        ]
    else:
        rows = list(map(list, zip(*map(table.strings, columns), strict=True)))
    return list(map(_without_unused, rows))


def as_list(value: Any) -> list[str | None] | None:
    """Read a cell that holds several texts: a list, a mapping, or a printed Python list."""
    if isinstance(value, str):
        value = _printed(value)
    if isinstance(value, dict):
        if isinstance(value.get("aliases"), list):
            value = [value.get("value"), *value["aliases"]]
        else:
            value = value.get("text", value.get("choices", list(value.values())))
    if not isinstance(value, list):
        return None
    return [
        value_text(part.get("text", part) if isinstance(part, dict) else part) for part in value
    ]


def split_question(text: str) -> tuple[str, Options]:
    """Part a question from options written inside it, as ``(A) ...`` or under ``Options:``."""
    if not _MAY_HAVE_OPTIONS.search(text):  # Many times quicker than the patterns that follow.
        return text, None
    if bulleted := _BULLETED.search(text):
        lines = bulleted[1].strip().split("\n")
        return text[: bulleted.start()].rstrip(), [line[2:].strip() for line in lines]
    for pattern in _LETTERED:
        marks = _last_run_from_a(list(pattern.finditer(text)))
        if len(marks) > 1:
            ends = [mark.start() for mark in marks[1:]] + [len(text)]
            options = [
                text[mark.end() : end].strip() for mark, end in zip(marks, ends, strict=True)
            ]
            options[-1] = options[-1].split("\n")[0].strip()
            stem = text[: marks[0].start()].rstrip().removesuffix("Options:").rstrip()
            return stem, options
    return text, None


def find_references(
    answers: Sequence[str | None],
    options: Sequence[Options],
    *,
    from_one: bool = False,
    fits: Mapping[str, int] | None = None,
) -> list[int | None]:
    """Say which option each answer names, counted from 0, or None where that is not certain.

    An answer may be an option's text, its letter, or its number from 0 or from 1. The whole file
    settles cases such as ``2`` among the options 4, 2, 1: the reading that fits most items wins.
    `from_one` says that the options' own columns are numbered from 1. For a part of a file,
    `fits` is the whole file's `count_readings`.
    """
    readings = _all_readings(answers, options)
    fits = _count(readings) if fits is None else dict(fits)
    if fits["from 0"] > fits["from 1"]:
        del fits["from 1"]
    elif fits["from 1"] > fits["from 0"] or from_one:
        del fits["from 0"]
    return [_best(reading, fits) if reading else None for reading in readings]


def count_readings(answers: Sequence[str | None], options: Sequence[Options]) -> dict[str, int]:
    """Count the answers that fit each way of naming an option."""
    return _count(_all_readings(answers, options))


def _all_readings(
    answers: Sequence[str | None], options: Sequence[Options]
) -> list[dict[str, int]]:
    return [
        _readings(answer, choices) if answer and choices else {}
        for answer, choices in zip(answers, options, strict=True)
    ]


def _count(readings: Sequence[dict[str, int]]) -> dict[str, int]:
    ways = ("text", "letter", "from 0", "from 1")
    return {way: sum(way in reading for reading in readings) for way in ways}


def _listed(value: Any, table: Table, row: int, column: str) -> list[str | None]:
    if value is None:
        return []
    listed = as_list(value)
    if listed is not None:
        return listed
    text = str(value)
    if lettered := split_question(text)[1]:
        return list(lettered)
    for separator in "\n|;":
        if separator in text and not _PRINTED.fullmatch(text):
            return list(text.split(separator))
    raise InputError(
        f"{table.place(row, column)}: {text[:60]!r} is not a list of choices. "
        'Write ["first", "second"] or first | second.'
    )


def _without_unused(choices: list[str | None]) -> Options:
    """Drop empty choices at the end. One in the middle stays, so that letters keep their places."""
    texts = [(choice or "").strip() for choice in choices]
    while texts and not texts[-1]:
        texts.pop()
    return texts or None


def _printed(text: str) -> Any:
    """Read a list or mapping as pandas writes it to CSV, where NumPy leaves out the commas."""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    try:
        if text[0] == "{":
            return ast.literal_eval(_NUMPY_ARRAY.sub(r"\1", text))
        if not _QUOTED.sub("", text[1:-1]).strip(", \r\n"):
            return [ast.literal_eval(part) for part in _QUOTED.findall(text)]
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        pass
    return None


def _last_run_from_a(marks: list[re.Match[str]]) -> list[re.Match[str]]:
    run: list[re.Match[str]] = []
    for mark in marks:
        if mark[1] == "A":
            run = [mark]
        elif run and ord(mark[1]) == ord("A") + len(run):
            run.append(mark)
    return run


def _readings(answer: str, options: list[str]) -> dict[str, int]:
    readings = {}
    folded = [option.casefold() for option in options]
    if answer in options:
        readings["text"] = options.index(answer)
    elif answer.casefold() in folded:
        readings["text"] = folded.index(answer.casefold())
    if letter := _LETTER.fullmatch(answer):
        index = ord(letter[1].upper()) - ord("A")
        if index < len(options) and (letter[2] or options[index]).casefold() == folded[index]:
            readings["letter"] = index
    if number := re.fullmatch(r"([0-9]{1,3})(\.0)?", answer):
        readings |= {"from 0": int(number[1]), "from 1": int(number[1]) - 1}
    return {way: index for way, index in readings.items() if 0 <= index < len(options)}


def _best(reading: dict[str, int], fits: dict[str, int]) -> int | None:
    most = max(fits.get(way, 0) for way in reading)
    indexes = {index for way, index in reading.items() if fits.get(way) == most}
    return indexes.pop() if len(indexes) == 1 else None
