"""The difficulty to explain: measured from responses, taken from a run, or read from a column."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from howhard.arrays import Bools, Floats
from howhard.data.formats import Table
from howhard.data.formats.cells import as_numbers, is_blank
from howhard.data.items import Items, read_items
from howhard.data.responses import ResponseOptions, ResponseSource, read_responses
from howhard.data.runs import Run, is_run, open_run
from howhard.data.scales import Scale
from howhard.data.tables import TableSource
from howhard.errors import InputError

_MEASURED = ("difficulty_se", "discrimination", "discrimination_se", "accuracy", "n", "flags")
_PASSED_ON = ("loglik", "notices", "unfinished")


@dataclass(frozen=True)
class Target:
    """Items and their difficulty, NaN where there is none.

    Attributes
    ----------
    column
        The input's column that held it, if one did.
    results, summary, tables, documents
        What measuring adds to the run.
    remeasure
        Measures some items again from their own responses alone.
    """

    items: Items
    difficulty: Floats
    unit: str
    column: str | None = None
    standard_errors: Floats | None = None
    results: Mapping[str, pl.Series] = field(default_factory=dict)
    summary: Mapping[str, Any] = field(default_factory=dict)
    tables: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    documents: Mapping[str, Any] = field(default_factory=dict)
    remeasure: Callable[[Bools], Floats] | None = None

    def known_from(self, rows: Bools) -> Floats:
        """The difficulty of `rows`, untouched by other items: a joint fit lets every item in."""
        return np.where(rows, self.remeasure(rows) if self.remeasure else self.difficulty, np.nan)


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
    if len(sources) == 1 and is_run(sources[0]) and "responses" not in open_run(sources[0]).tables:
        target = _from_column(sources[0], column, scale, options, need_text=items is None)
        return target if items is None else _moved(target, read_items(items, options))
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
        standard_errors=run.items["difficulty_se"].to_numpy(),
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
    errors = table.find(f"{column}_se")
    target = Target(
        items,
        table.numbers(column),
        f"units of {column}",
        column,
        table.numbers(errors) if errors else None,
    )
    if not is_run(source):
        return target
    run = open_run(source)  # type: ignore[arg-type]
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

    def moved(values: Floats) -> Floats:
        return pl.Series(values).gather(rows).to_numpy()

    return replace(
        target,
        items=items,
        difficulty=moved(target.difficulty),
        column=None,
        standard_errors=None if target.standard_errors is None else moved(target.standard_errors),
        results={name: values.gather(rows) for name, values in target.results.items()},
    )
