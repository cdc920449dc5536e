"""Choose one metric and filter for each task, and one name for each model."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from howhard.data.logs.collecting import Scored
from howhard.data.logs.lm_eval import UNNAMED_FILTER
from howhard.data.logs.model import Measure
from howhard.data.names import quoted
from howhard.errors import InputError

_LOWER_IS_BETTER = re.compile(r"perplexity|brier|bits_per|loss|error|toxic|^(wer|cer|ter|ppl)$")
_LONGEST_SETTING = 24


def filters_of(logs: Iterable[Scored]) -> list[str]:
    """List the filters of some logs, in the order in which they were run."""
    return list(dict.fromkeys(m.filter for log in logs for m in log.scores if m.filter))


def metrics_of(logs: Iterable[Scored]) -> list[str]:
    """List the metrics of some logs, in the logs' order."""
    return list(dict.fromkeys(measure.metric for log in logs for measure in log.scores))


def with_named_filters(logs: Sequence[Scored]) -> list[Scored]:
    """Name the filters in a task's old logs after those of a newer log with as many."""
    lists = [filters_of([log]) for log in logs]
    named = {len(own): own for own in lists if own and not own[0].startswith(UNNAMED_FILTER)}
    renamed = []
    for log, own in zip(logs, lists, strict=True):
        if own and own[0].startswith(UNNAMED_FILTER):
            new: dict[Any, str] = dict(zip(own, named.get(len(own), own), strict=True))
            scores = {Measure(m.metric, new[m.filter]): array for m, array in log.scores.items()}
            log = replace(log, scores=scores)
        renamed.append(log)
    return renamed


def wanted_names(
    option: str, value: str | None, offered: Sequence[str], also: Sequence[str] = ()
) -> list[str]:
    """Split an option's comma-separated names, and refuse one that no log has."""
    if not value:
        return []
    names = [value] if value in offered else [name.strip() for name in value.split(",")]
    for name in names:
        if name not in (*offered, *also):
            has = quoted(offered, 20) if offered else "none"
            raise InputError(f"No log has the {option} {name!r}. For --{option} they offer {has}.")
    return names


def choose_measure(logs: Sequence[Scored], wanted: Sequence[str]) -> Measure | None:
    """Choose among one task's measures; None if none of them says how right an answer was.

    The user's names come first. Then comes the measure that most samples were run with, so that
    scores are alike, and then the harness's usual one.
    """
    reach: Counter[Measure] = Counter()
    unfit = set()
    for log in logs:
        for measure, scores in log.scores.items():
            reach[measure] += len(scores)
            outside = np.nanmin(scores) < 0 or np.nanmax(scores) > 1
            if outside or _LOWER_IS_BETTER.search(measure.metric):
                unfit.add(measure)
    preferred = logs[0].log.preferred

    def rank(measure: Measure) -> tuple[int, ...]:
        named = _position(measure.metric, wanted), _position(measure.filter, wanted)
        return *named, -reach[measure], _position(measure.metric, preferred)

    usable = [measure for measure in reach if measure not in unfit or measure.metric in wanted]
    return min(usable, key=rank, default=None)


def model_names(logs: Sequence[Scored]) -> list[str]:
    """Name each log's model. Runs of one name that differ in a setting become ``NAME#setting``."""
    by_model = defaultdict(list)
    for scored in logs:
        by_model[scored.log.model].append(scored)
    telling = {model: _telling_settings(own) for model, own in by_model.items()}
    names = []
    for log in (scored.log for scored in logs):
        settings = {**log.setup, **(log.checkpoint or {})}
        shown = [f"{key}={_short(settings[key])}" for key in telling[log.model] if key in settings]
        names.append(f"{log.model}#{','.join(shown)}" if shown else log.model)
    return names


def _position(name: str | None, names: Sequence[str]) -> int:
    return names.index(name) if name in names else len(names)


def _telling_settings(logs: Sequence[Scored]) -> list[str]:
    """A setup tells runs apart only where they share items: else it may just select the items."""
    keys = _differing([log.log.checkpoint for log in logs if log.log.checkpoint is not None])
    by_task = defaultdict(list)
    for log in logs:
        by_task[log.log.task, json.dumps(log.log.checkpoint, sort_keys=True)].append(log)
    for runs in by_task.values():
        for first, second in combinations(runs, 2):
            differing = _differing([first.log.setup, second.log.setup]) - keys
            if differing and not set(first.ids).isdisjoint(second.ids):
                keys |= differing
    return sorted(keys)


def _differing(settings: Sequence[Mapping[str, Any]]) -> set[str]:
    keys = {key for own in settings for key in own}
    return {key for key in keys if any(own.get(key) != settings[0].get(key) for own in settings)}


def _short(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    plain = len(text) <= _LONGEST_SETTING or re.fullmatch(r"[\dT.:-]+", text)
    return text if plain else hashlib.sha256(text.encode()).hexdigest()[:8]
