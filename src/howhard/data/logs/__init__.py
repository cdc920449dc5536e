"""Evaluation logs as they lie on disk: lm-evaluation-harness, Inspect, HELM and lighteval.

A reader for each harness turns one log into a `model.Log`. To add a harness, write such a reader
and let `finding` recognise its files.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from howhard.data.logs.choosing import (
    choose_measure,
    filters_of,
    metrics_of,
    model_names,
    wanted_names,
    with_named_filters,
)
from howhard.data.logs.collecting import Catalogue, Scored, collect
from howhard.data.logs.finding import Reader, find_logs
from howhard.data.logs.model import Measure, Question
from howhard.data.names import quoted
from howhard.errors import InputError

__all__ = ["Logs", "ModelScores", "Question", "Reader", "Task", "find_logs", "read_logs"]


@dataclass(frozen=True)
class ModelScores:
    """What counts from one log. `ids`, `attempts` and `scores` run in step; NaN is unscored."""

    path: Path
    model: str
    ids: list[str]
    attempts: NDArray[np.int32]
    scores: NDArray[np.float32]


@dataclass(frozen=True)
class Task:
    """One task's responses under one metric and filter.

    Attributes
    ----------
    metrics, filters
        All that the logs offer.
    replaced
        How many responses gave way to a later run.
    """

    name: str
    harness: str
    measure: Measure
    metrics: list[str]
    filters: list[str]
    runs: list[ModelScores]
    replaced: int


@dataclass(frozen=True)
class Logs:
    """The tasks, their questions by task and id, and the logs that had no score to give."""

    tasks: list[Task]
    questions: dict[tuple[str, str], Question]
    unused: list[str]


def read_logs(files: Mapping[Path, Reader], metric: str | None, filter: str | None) -> Logs:
    """Read logs under the named metric and filter, and else under each task's usual ones."""
    catalogue = Catalogue()
    read = [collect(path, reader, catalogue) for path, reader in files.items()]
    scored = [log for log in read if log.scores]
    filters = filters_of(scored)
    wanted = wanted_names("metric", metric, metrics_of(scored), filters) if scored else []
    wanted += wanted_names("filter", filter, filters) if scored else []
    by_task: dict[str, list[tuple[str, Scored]]] = defaultdict(list)
    for model, log in zip(model_names(scored), scored, strict=True):
        by_task[log.log.task].append((model, log))
    tasks = [task for named in by_task.values() if (task := _task(named, wanted))]
    if not tasks:
        raise _nothing_scored(list(files), metrics_of(scored))
    used = {run.path for task in tasks for run in task.runs}
    questions = {key: question for key, (question, _) in catalogue.questions.items()}
    unused = [f"{log.log.model} on {log.log.task}" for log in read if log.log.path not in used]
    return Logs(tasks, questions, unused)


def _task(named: Sequence[tuple[str, Scored]], wanted: Sequence[str]) -> Task | None:
    logs = with_named_filters([log for _, log in named])
    measure = choose_measure(logs, wanted)
    if measure is None:
        return None
    usable = [(named[at][0], log) for at, log in enumerate(logs) if measure in log.scores]
    runs, replaced = _newest(usable, measure)
    first = logs[0].log
    return Task(
        first.task, first.harness, measure, metrics_of(logs), filters_of(logs), runs, replaced
    )


def _newest(named: Sequence[tuple[str, Scored]], measure: Measure) -> tuple[list[ModelScores], int]:
    """Of a model's reruns, the newest that scored an item counts for that item."""
    done: dict[str, set[str]] = defaultdict(set)
    runs = {}
    replaced = 0
    for at in sorted(range(len(named)), key=lambda at: named[at][1].log.stamp)[::-1]:
        model, log = named[at]
        ids, scores = np.array(log.ids, dtype=object), log.scores[measure]
        kept = np.array([item_id not in done[model] for item_id in log.ids])
        replaced += int((~kept & ~np.isnan(scores)).sum())
        done[model].update(ids[~np.isnan(scores)])
        attempts = np.array(log.attempts, np.int32)[kept]
        runs[at] = ModelScores(log.log.path, model, ids[kept].tolist(), attempts, scores[kept])
    return [runs[at] for at in sorted(runs)], replaced


def _nothing_scored(paths: Sequence[Path], metrics: Sequence[str]) -> InputError:
    where = str(paths[0]) + (f" and {len(paths) - 1:,} more logs" if paths[1:] else "")
    if metrics:
        return InputError(
            f"{where}: no metric runs from 0 (wrong) to 1 (right). Choose among "
            f"{quoted(metrics, 20)} with --metric, and cut it with --threshold."
        )
    return InputError(
        f"{where}: no sample has a score. Run the evaluation with its samples logged and scored."
    )
