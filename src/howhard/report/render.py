"""From a run to its findings, its report and its display in a notebook."""

import json
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, cast

import numpy as np
import polars as pl

from howhard.data.runs import Run, plain
from howhard.report import calls, wording
from howhard.report.parts import ItemTable, Page

if TYPE_CHECKING:
    from jinja2 import Environment

MOST_ROWS = 100_000
MOST_CHARACTERS = 40_000_000
_SAMPLE_ROWS = 50


class _Writer(Protocol):
    """The module ``howhard.report.COMMAND``."""

    def findings(self, run: Run) -> list[str]: ...
    def page(self, run: Run) -> Page: ...


def findings(run: Run) -> list[str]:
    """What the run found, in sentences."""
    if "dry_run" in run.summary:
        return calls.plan(run.summary["dry_run"])
    notices = run.summary.get("notices", [])
    return [*notices, *_writer(run).findings(run), *calls.usage(run.summary.get("usage"))]


def report(run: Run) -> str:
    """The whole report, as one HTML page that loads nothing."""
    page = Page("Dry run", [], []) if "dry_run" in run.summary else _writer(run).page(run)
    template = _templates().get_template("report.html")
    return template.render(run=run, page=page, findings=findings(run), plotly=_plotly)


def notebook(run: Run) -> str:
    """The findings and the first items, as an HTML fragment."""
    return _templates().get_template("notebook.html").render(run=run, findings=findings(run))


def _writer(run: Run) -> _Writer:
    return cast(_Writer, import_module(f"howhard.report.{run.command}"))


def _plotly() -> str:
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("howhard.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.do"],
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "cell": _cell,
        "plain": plain,
        "table_data": _table_data,
    }
    return environment


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return wording.number(value, 0 if isinstance(value, int) else 2)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None else str(value)


def _table_data(table: ItemTable) -> dict[str, Any]:
    frame = table.frame.fill_nan(None)
    if table.sort_by:
        frame = frame.sort(table.sort_by, descending=True, nulls_last=True, maintain_order=True)
    frame = frame.head(MOST_ROWS)
    frame = frame.head(_rows_that_fit(frame))
    return {
        "total": table.frame.height,
        "shown": list(table.columns),
        "sortBy": table.sort_by,
        "bars": plain(frame[table.bars].to_list()) if table.bars else None,
        "columns": [_column_data(column) for column in frame if column.name != table.bars],
    }


def _rows_that_fit(frame: pl.DataFrame) -> int:
    """Texts are counted. Numbers and lists, such as embeddings, are judged by the first rows."""
    first = frame.head(_SAMPLE_ROWS)
    others = [column.to_list() for column in first if column.dtype != pl.String]
    lengths = np.full(frame.height, len(json.dumps(others, default=str)) / max(first.height, 1))
    for column in frame:
        if column.dtype == pl.String:
            lengths += column.str.len_chars().fill_null(0).to_numpy()
    return int((lengths.cumsum() <= MOST_CHARACTERS).sum())


def _column_data(column: pl.Series) -> dict[str, Any]:
    if column.dtype.is_float():
        finite = column.set(~column.is_finite().fill_null(True), None)
        values = finite.cast(pl.Float64).round(6).to_list()
    elif column.dtype.is_integer() or column.dtype == pl.String:
        values = column.to_list()
    else:
        values = [_cell(value) for value in column.to_list()]
    kind = (
        "decimal" if column.dtype.is_float() else "whole" if column.dtype.is_integer() else "text"
    )
    return {"name": column.name, "kind": kind, "values": values}
