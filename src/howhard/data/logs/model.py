"""What every harness's log comes down to: one model's scores on one task."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from howhard.data.formats.json_text import json_values
from howhard.data.formats.text import open_text
from howhard.data.names import is_known
from howhard.errors import InputError

_LONGEST_DETAIL = 80


class Measure(NamedTuple):
    """A metric, under one of lm-evaluation-harness's filters or none."""

    metric: str
    filter: str | None = None


@dataclass(frozen=True)
class Question:
    """An item as a log describes it. `details` are short fields such as its subject."""

    text: str
    answers: Sequence[str] = ()
    choices: Sequence[str] = ()
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Sample:
    """One record of a log. Records with the same id and attempt add up. NaN is unscored."""

    id: str
    question: Question
    scores: Mapping[Measure, float]
    attempt: int = 1


@dataclass(frozen=True)
class Log:
    """One model's run on one task.

    Attributes
    ----------
    stamp
        Sorts reruns from old to new.
    preferred
        The metrics to take by default, best first. Others follow in the log's order.
    checkpoint
        What may tell two models of one name apart, such as the revision. None if unknown.
    setup
        What may tell two runs of one model on one task apart, such as the number of examples.
    """

    path: Path
    harness: str
    model: str
    task: str
    samples: Iterable[Sample]
    stamp: str = ""
    preferred: Sequence[str] = ()
    checkpoint: Mapping[str, Any] | None = None
    setup: Mapping[str, Any] = field(default_factory=dict)


def load_json(path: Path) -> Any:
    """Return the one JSON value in a file."""
    with open_text(path) as file:
        for _, value in json_values(file, path, unique_keys=False):
            return value
    raise InputError(f"{path} is empty. Delete it, or run the evaluation again.")


def number(value: Any) -> float:
    """Return a logged value as a number, NaN if it is none (null, a list, free text)."""
    try:
        score = float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return score if math.isfinite(score) else math.nan


def short_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the fields that could group items: numbers, truth values and short texts."""
    return {
        name: value
        for name, value in fields.items()
        if isinstance(value, str | int | float)
        and 0 < len(str(value)) <= _LONGEST_DETAIL
        and not is_known(name)
    }


def chosen(settings: Mapping[str, Any] | None, names: Iterable[str]) -> dict[str, Any]:
    """Take settings by name. Nothing else is copied from a log, since it may hold API keys."""
    return {name: settings[name] for name in names if settings and settings.get(name) is not None}
