"""Evaluation logs as responses and items, with an account of how they were read."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from howhard.data.formats import Table
from howhard.data.formats.records import table_from_records
from howhard.data.items import Items, read_items
from howhard.data.logs import Logs, Question, Task
from howhard.data.names import quoted
from howhard.data.responses.observed import Listed, Source, distinct
from howhard.errors import InputError

_Key = tuple[str, str]


def logs_source(logs: Logs, known: Items | None) -> Source:
    """Return logs as one source. An item's id is ``TASK/ID``, or else its id among `known`."""
    runs = [(task.name, run) for task in logs.tasks for run in task.runs]
    used = {(task, item_id) for task, run in runs for item_id in run.ids}
    questions = {key: question for key, question in logs.questions.items() if key in used}
    position = {key: at for at, key in enumerate(questions)}
    ids = _known_ids(questions, known) if known else ["/".join(key) for key in questions]
    item_ids, item = distinct(pl.Series(ids))
    models, model = distinct(pl.Series([run.model for _, run in runs]))
    sizes = [len(run.ids) for _, run in runs]
    attempts, attempt = np.unique(
        np.concatenate([run.attempts for _, run in runs]), return_inverse=True
    )
    listed = Listed(
        models,
        item_ids,
        np.repeat(model, sizes),
        item[[position[task, item_id] for task, run in runs for item_id in run.ids]],
        np.concatenate([run.scores for _, run in runs]),
        lambda at: str(runs[int(np.searchsorted(np.cumsum(sizes), at, side="right"))][1].path),
        attempt.astype(np.int32),
        tuple(map(str, attempts)),
    )
    name = runs[0][1].path.name if len(runs) == 1 else f"{len(runs):,} logs"
    items = None if known else _items(questions)
    return Source(name, listed, items, list(map(_facts, logs.tasks)), list(_notes(logs)))


def _items(questions: Mapping[_Key, Question]) -> Items:
    records = []
    for (task, item_id), question in questions.items():
        record = {
            "item_id": f"{task}/{item_id}",
            "task": task,
            "question": question.text or None,
            "answer": next(iter(question.answers), None),
            "aliases": list(question.answers[1:]) or None,
            "choices": list(question.choices) or None,
        }
        details = {name: at for name, at in question.details.items() if name.lower() not in record}
        records.append(record | details)
    frame = table_from_records(records, "the logs").frame
    frame = frame.select(cells for cells in frame if cells.count())
    return read_items(Table(frame, "the logs", unit="item"), need_text=False)


def _known_ids(questions: Mapping[_Key, Question], known: Items) -> list[str]:
    """Find each logged item among the user's: by ``TASK/ID``, by a bare id, or by its text.

    A harness's bare ids are mostly positions, so one counts only if the texts agree too.
    """
    text_of = dict(zip(known.ids, map(_squeezed, known.texts), strict=True))
    repeats = Counter(text_of.values())
    by_text = {text: item_id for item_id, text in text_of.items() if text and repeats[text] == 1}
    logged = Counter((task, _squeezed(question.text)) for (task, _), question in questions.items())
    one_task = len({task for task, _ in questions}) == 1
    ids = []
    for (task, item_id), question in questions.items():
        full, text = f"{task}/{item_id}", _squeezed(question.text)
        named = full if full in text_of or not one_task else item_id
        own = text_of.get(named)
        if own is not None and (own == text or (text not in by_text and _overlap(own, text))):
            ids.append(named)
        elif text in by_text and logged[task, text] == 1:
            ids.append(by_text[text])
        elif own is None:
            ids.append(full)
        else:
            raise InputError(
                f"Item {named!r} is a different question in {known.table.origin} ({own[:60]!r}) "
                f"and in the logs ({text[:60]!r}). Leave out --items to use the logs' questions."
            )
    return ids


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _overlap(first: str, second: str) -> bool:
    """A harness may wrap a question in instructions, and a table may append its choices."""
    return first in second or second in first


def _facts(task: Task) -> dict[str, Any]:
    return {
        "task": task.name,
        "harness": task.harness,
        "metric": task.measure.metric,
        "filter": task.measure.filter,
        "metrics": task.metrics,
        "filters": task.filters,
        "logs": len(task.runs),
        "unscored": sum(int(np.isnan(run.scores).sum()) for run in task.runs),
        "replaced": task.replaced,
    }


def _notes(logs: Logs) -> Iterator[str]:
    alike = defaultdict(list)
    for task in logs.tasks:
        alike[task.harness, task.measure].append(task)
    yield from map(_measure_note, alike.values())
    if unscored := sum(_facts(task)["unscored"] for task in logs.tasks):
        yield f"Samples with an error or no score count as missing ({unscored:,} of them)."
    if replaced := sum(task.replaced for task in logs.tasks):
        yield f"Of repeated runs the newest counts (older responses set aside: {replaced:,})."
    if logs.unused:
        names = quoted(list(dict.fromkeys(logs.unused)), 3)
        yield f"Logs without the task's metric, or without any score, are left out: {names}."


def _measure_note(tasks: Sequence[Task]) -> str:
    metric, filter = tasks[0].measure
    metrics = dict.fromkeys(chain.from_iterable(task.metrics for task in tasks))
    filters = dict.fromkeys(chain.from_iterable(task.filters for task in tasks))
    note = f"{tasks[0].harness} logs of {quoted([task.name for task in tasks], 3)} "
    note += f"are scored by the metric {metric!r}"
    if filter and (len(filters) > 1 or filter not in ("none", "unnamed-1")):
        note += f" under the filter {filter!r}"
    offers = [
        f"--{option} also takes {quoted(others, 4)}"
        for option, offered, taken in (("metric", metrics, metric), ("filter", filters, filter))
        if (others := [name for name in offered if name != taken])
    ]
    return f"{note} ({'; '.join(offers)})." if offers else f"{note}."
