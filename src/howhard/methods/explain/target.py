"""The difficulty to explain: measured from responses, taken from a run, or read from a column."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from howhard.arrays import Bools, Floats
from howhard.data.formats import Table
from howhard.data.formats.cells import as_numbers, is_blank
from howhard.data.items import Items, read_items
from howhard.data.names import fold
from howhard.data.responses import ResponseOptions, ResponseSource, read_responses
from howhard.data.runs import Run, is_run, open_run
from howhard.data.scales import Scale
from howhard.data.tables import TableSource
from howhard.errors import InputError

_MEASURED = ("difficulty_se", "discrimination", "discrimination_se", "accuracy", "n", "flags")
_PASSED_ON = ("loglik", "notices", "unfinished")
_EASE = re.compile(
    r"(mean|avg)?(acc|accuracy|(pass|solve|success)rate|(p|pct|percent|proportion)correct)"
    r"|easiness|facility|(flesch)?readingease"
)
_FARTHEST_SPANS = 2


@dataclass(frozen=True)
class Target:
    """Items and their difficulty, NaN where there is none.

    Attributes
    ----------
    column
        The input's column that held it, if one did.
    ceiling
        The highest R² that the noise in the difficulties allows, if that is known.
    results, summary, tables, documents
        What measuring adds to the run.
    remeasure
        Measures some items again from their own responses alone.
    """

    items: Items
    difficulty: Floats
    unit: str
    column: str | None = None
    ceiling: float | None = None
    results: Mapping[str, pl.Series] = field(default_factory=dict)
    summary: Mapping[str, Any] = field(default_factory=dict)
    tables: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    documents: Mapping[str, Any] = field(default_factory=dict)
    remeasure: Callable[[Bools], Floats] | None = None

    def known_from(self, rows: Bools) -> Floats:
        """The difficulty of `rows`, untouched by other items: a joint fit lets every item in."""
        known = self.remeasure(rows) if self.remeasure else self.difficulty.clip(*self.bounds(rows))
        return np.where(rows, known, np.nan)

    def bounds(self, rows: Bools) -> tuple[float, float]:
        """Where given difficulties are cut off for learning, going by those of `rows`.

        One slip such as 9999, or a long tail, would otherwise hide every real effect.
        """
        ordered = np.sort(self.difficulty[rows])
        tail = max(ordered.size // 20, 1)
        low, high = ordered[tail], ordered[-1 - tail]
        if self.remeasure or low >= high:
            return -np.inf, np.inf
        return low - _FARTHEST_SPANS * (high - low), high + _FARTHEST_SPANS * (high - low)


def noise_ceiling(difficulty: Floats, standard_errors: Floats, *, shrunk: bool = False) -> float:
    """The R² that the true difficulties would reach: the share of variance that is not error.

    Errors add to the variance of plain estimates, but a prior has taken them out of `shrunk` ones.
    """
    known = ~np.isnan(difficulty + standard_errors)
    if known.sum() < 2 or np.ptp(difficulty[known]) == 0:
        return np.nan
    error, variance = np.mean(standard_errors[known] ** 2), difficulty[known].var(ddof=1)
    return float(max(1 - error / (variance + error if shrunk else variance), 0))


def read_target(
    responses: "ResponseSource | Sequence[ResponseSource] | None",
    items: "TableSource | None",
    column: str | None,
    scale: str | Sequence[str] | None,
    options: ResponseOptions,
) -> Target:
    """Find the difficulty that the arguments of `explain` name."""
    sources: Any = [] if responses is None else responses
    sources = list(sources) if isinstance(sources, list | tuple) else [sources]
    if len(sources) == 1 and is_run(sources[0]):
        sources = [run := open_run(sources[0])]
        if "responses" not in run.tables:
            target = _from_column(run, column, scale, options, need_text=items is None)
            return target if items is None else _moved(target, read_items(items, options))
    elif len(sources) == 1 and column and items is None:
        return _from_column(sources[0], column, scale, options)
    if sources and (column or scale):
        raise InputError(
            "Give responses or --difficulty, not both: with responses, difficulty is measured."
        )
    if sources:
        return _from_responses(sources, items, options)
    if items is None:
        raise InputError(
            "There is nothing to explain. Give responses with --items FILE, "
            "or --items FILE with --difficulty COLUMN."
        )
    return _from_column(items, column, scale, options)


def _from_responses(
    sources: list[Any], items: "TableSource | None", options: ResponseOptions
) -> Target:
    from howhard.methods.irt import difficulties, measure_responses

    responses = read_responses(
        sources, None if items is None else read_items(items, options), options
    )
    read = responses.items
    if not all(read.texts):
        raise InputError("These responses do not hold the questions. Give them with --items FILE.")
    run = measure_responses(responses)
    return replace(
        _from_measure(read, run),
        remeasure=lambda rows: responses.spread(difficulties(responses, rows[responses.item_rows])),
    )


def _from_measure(items: Items, run: Run) -> Target:
    """What a run of `measure` found, for items in its order."""
    passed_on = {name: run.summary[name] for name in _PASSED_ON if name in run.summary}
    return Target(
        items,
        run.items["difficulty"].to_numpy(),
        run.summary["units"]["difficulty"],
        ceiling=run.summary["item_reliability"],
        results={name: run.items[name] for name in _MEASURED if name in run.items.columns},
        summary={"measure": run.summary, **passed_on},
        tables={"models": run.tables["models"]},
        documents={"calibration": run.documents["calibration"]},
    )


def _from_column(
    source: TableSource,
    column: str | None,
    scale: str | Sequence[str] | None,
    options: ResponseOptions,
    *,
    need_text: bool = True,
) -> Target:
    items = read_items(source, options, need_text=need_text)
    table = items.table
    if column is None and table.find("difficulty") is None:
        raise InputError(
            f"{table.origin} has no difficulty column. Give the models' responses as well, "
            "or name a numeric or ordered column with --difficulty."
        )
    column = table.column(column or "difficulty")
    if levels := _scale_of(table, column, scale):
        unit = f"levels of {column}"
        summary = {"scale": dict(zip(levels.levels, levels.values, strict=True))}
        return Target(items, levels.encode(table, column), unit, column, summary=summary)
    values, ceiling = table.numbers(column), None
    if errors := table.find(f"{column}_se"):
        from_measure = column == "difficulty" and all(map(table.find, ("accuracy", "n", "flags")))
        ceiling = noise_ceiling(values, table.numbers(errors), shrunk=from_measure)
    if _EASE.fullmatch(fold(column)):
        unit = f"units of minus {column}"
        return Target(items, 0 - values, unit, column, ceiling, summary={"negated": True})
    target = Target(items, values, f"units of {column}", column, ceiling)
    if not is_run(source):
        return target
    run = open_run(source)
    if column != "difficulty" or "calibration" not in run.documents:
        return replace(target, unit=run.summary.get("units", {}).get(column, target.unit))
    measured = _from_measure(items, replace(run, summary=run.summary.get("measure", run.summary)))
    rest = table.frame.drop(column, *measured.results)
    return replace(measured, items=replace(items, table=replace(table, frame=rest)))


def _scale_of(table: Table, column: str, named: str | Sequence[str] | None) -> Scale | None:
    """The column's ordered levels, or None for plain numbers."""
    if named:
        return Scale.parse(named)
    cells = table.frame[column]
    numbers = np.isfinite(as_numbers(cells)).sum()
    return None if 2 * numbers > (~is_blank(cells)).sum() else Scale.infer(table, column)


def _moved(target: Target, items: Items) -> Target:
    """A run's difficulties, joined by id to the items of another table."""
    known = set(items.ids)
    if unknown := [item_id for item_id in target.items.ids if item_id not in known]:
        raise InputError(
            f"{target.items.table.origin} has the item {unknown[0]!r}, which is not in "
            f"{items.table.origin}. Give the items that the run measured."
        )

    place = {item_id: row for row, item_id in enumerate(target.items.ids)}
    rows = pl.Series([place.get(item_id) for item_id in items.ids], dtype=pl.Int64)
    return replace(
        target,
        items=items,
        difficulty=pl.Series(target.difficulty).gather(rows).to_numpy(),
        column=None,
        results={name: values.gather(rows) for name, values in target.results.items()},
    )
