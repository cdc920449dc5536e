"""Read each kind of source: arrays, run folders, tables and evaluation logs."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from howhard.data import runs
from howhard.data.items import Items, read_items
from howhard.data.responses.layouts import read_layout
from howhard.data.responses.observed import Grid, Listed
from howhard.data.tables import ReadOptions, Table, read_table
from howhard.errors import InputError


class ResponseOptions(ReadOptions, total=False):
    """How to read responses. The column options of `ReadOptions` apply to the items."""

    metric: str | None
    filter: str | None
    threshold: float | None


@dataclass(frozen=True)
class Source:
    """What one source holds.

    Attributes
    ----------
    name
        For the report, so without folders.
    items
        The items, if the source describes them.
    logs, notes
        How the source was read, for `Responses.provenance`.
    """

    name: str
    responses: Grid | Listed
    items: Items | None = None
    logs: Sequence[dict[str, Any]] = ()
    notes: Sequence[str] = ()


def read_sources(
    sources: Sequence[Any], known: Items | None, options: ResponseOptions
) -> Iterator[Source]:
    """Read every source."""
    for source in sources:
        if isinstance(source, np.ndarray):
            yield Source("array", _from_array(source, known))
        elif runs.is_run(source):
            yield _from_run(runs.open_run(source), options)
        else:
            yield _from_table(source, known, options)


def _from_table(source: Any, known: Items | None, options: ResponseOptions) -> Source:
    table = read_table(source, options, compact=True)
    name = Path(source).name if isinstance(source, str | os.PathLike) else "table"
    return Source(name, *read_layout(table, known, options.get("metric")))


def _from_run(run: runs.Run, options: ResponseOptions) -> Source:
    origin = str(run.folder or f"the {run.command} result")
    if "responses" not in run.tables:
        raise InputError(
            f"{origin} comes from `howhard {run.command}`, which keeps no responses. "
            "Give a run of `howhard ask`, or the responses themselves."
        )
    table = Table(run.tables["responses"], f"the responses of {origin}")
    responses, _ = read_layout(table, None, None)
    name = run.folder.resolve().name if run.folder else f"{run.command} result"
    return Source(name, responses, read_items(run, options, need_text=False))


def _from_array(array: np.ndarray[Any, Any], known: Items | None) -> Grid:
    if array.ndim != 2 or not array.size or array.dtype.kind not in "biuf":
        raise InputError(
            "An array of responses holds numbers, in a row for each model and a column for each "
            f"item, with NaN for missing. This one has shape {array.shape} and type {array.dtype}."
        )
    if known is not None and len(known) != array.shape[1]:
        raise InputError(
            f"The array has {array.shape[1]:,} columns, but {known.table.origin} has "
            f"{len(known):,} items. Give a column for each item, in order"
            + (": transpose it." if len(known) == array.shape[0] else ".")
        )
    if isinstance(array, np.ma.MaskedArray):
        array = array.astype(np.float32).filled(np.nan)
    models, numbered = (list(map(str, range(count))) for count in array.shape)
    item_ids = numbered if known is None else known.ids
    return Grid(models, item_ids, np.asarray(array), lambda row, column: f"array[{row}, {column}]")
