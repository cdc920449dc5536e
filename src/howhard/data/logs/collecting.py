"""Boil each log down to arrays, and keep each question once."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from howhard.data.logs.model import Log, Measure, Question
from howhard.errors import InputError


@dataclass(frozen=True)
class Scored:
    """A log without its samples. `ids`, `attempts` and each array of `scores` run in step."""

    log: Log
    ids: list[str]
    attempts: list[int]
    scores: dict[Measure, NDArray[np.float32]]


@dataclass
class Catalogue:
    """The questions of all logs, by task and id, each with the log that first held it."""

    questions: dict[tuple[str, str], tuple[Question, Path]] = field(default_factory=dict)

    def add(self, log: Log, item_id: str, question: Question) -> None:
        """Note a question, and refuse an id that stood for another one before."""
        earlier, path = self.questions.setdefault((log.task, item_id), (question, log.path))
        if not earlier.text:
            self.questions[log.task, item_id] = question, log.path
        elif question.text and not _same(earlier, question):
            raise InputError(
                f"Item {item_id!r} of {log.task} is a different question in {path} "
                f"({earlier.text[:60]!r}) and in {log.path} ({question.text[:60]!r}). "
                "The runs used different data, or another order of it. Measure them apart."
            )


def collect(path: Path, read: Callable[[Path], Log], catalogue: Catalogue) -> Scored:
    """Read one log, and add its questions to the catalogue."""
    try:
        return _collect(read(path), catalogue)
    except InputError:
        raise
    except (LookupError, TypeError, AttributeError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{path} looks like an evaluation log, but a part is missing or has another form "
            f"({error!r}). Use the file as the harness wrote it, or leave it out."
        ) from error


def _collect(log: Log, catalogue: Catalogue) -> Scored:
    rows: dict[tuple[str, int], int] = {}
    values: dict[Measure, dict[int, float]] = {}
    for sample in log.samples:
        catalogue.add(log, sample.id, sample.question)
        row = rows.setdefault((sys.intern(sample.id), int(sample.attempt)), len(rows))
        for measure, value in sample.scores.items():
            if value == value and values.setdefault(measure, {}).setdefault(row, value) != value:
                raise InputError(
                    f"{log.path} gives item {sample.id!r} two different scores for "
                    f"{measure.metric}. If it joins several runs, give each as a file of its own."
                )
    scores = {measure: np.full(len(rows), np.nan, np.float32) for measure in values}
    for measure, by_row in values.items():
        scores[measure][list(by_row)] = list(by_row.values())
    ids, attempts = [item_id for item_id, _ in rows], [attempt for _, attempt in rows]
    return Scored(replace(log, samples=()), ids, attempts, scores)


def _same(first: Question, second: Question) -> bool:
    """Spacing and the order of the choices do not make another question."""
    if first.text != second.text and first.text.split() != second.text.split():
        return False
    return not (first.choices and second.choices) or set(first.choices) == set(second.choices)
