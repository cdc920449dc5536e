"""Tables with a row for each model and a column for each item, or the other way round."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from howhard.data import names
from howhard.data.formats import Table
from howhard.data.formats.grid import UNNAMED
from howhard.data.items import Items, find_columns, read_items
from howhard.data.responses.labels import attempt_columns, joint_labels, row_places
from howhard.data.responses.observed import Grid, Source
from howhard.data.responses.values import UNREADABLE, cell_scores, table_scores
from howhard.errors import InputError

_MOST_REMARKS = 20
_TOTAL = re.compile(
    r"all|((grand|total|sum|mean|average|avg|overall|accuracy|acc|score|correct)[\s_()%-]*){1,3}",
    re.IGNORECASE,
)
# Facts about a row, which look like responses where they are yes and no, or between 0 and 1.
_DESCRIPTION = re.compile(
    r"(is|has)[\s_-]\D+|difficulty(_se)?|discrimination|level|temperature|top[\s_-]?p|cost|price"
    r"|(n_|num_)?param(eter)?s([\s_(]+b\)?)?|size|open[\s_-]?(weights?|source)",
    re.IGNORECASE,
)


def read_wide(table: Table, name: str, label: str | None, known: Items | None) -> Source:
    """Read a table with a row for each model, named in the column `label` if there is one."""
    repeats = attempt_columns(table)
    columns, texts = _score_columns(table, (label, *repeats), known)
    if label:
        models = table.filled(label).to_list()
        _refuse_totals(table, models)
    else:
        models = [str(row) for row in range(len(table))]
    attempts, attempt = joint_labels(table, repeats)
    place = row_places(table)
    grid = Grid(
        models,
        columns,
        table_scores(table, columns),
        lambda row, column: f"{place(row)}, column {columns[column]!r}",
        None if attempt is None else pl.Series(attempts).gather(attempt),
    )
    notes = [f"These columns of {name} are not items: {names.quoted(texts)}."] if texts else []
    return Source(name, grid, notes=notes, unnamed=label is None)


def read_turned(table: Table, name: str, label: str) -> Source:
    """Read a table with a row for each item, named in the column `label`."""
    item_ids = table.filled(label).to_list()
    if repeated := [item_id for item_id, times in Counter(item_ids).items() if times > 1]:
        raise InputError(
            f"{table.origin} has several rows for the item {repeated[0]!r}. Give each item one "
            "row, or else use the columns model, item_id and correct; its columns are "
            f"{names.quoted(table.frame.columns, 20)}."
        )
    parts = find_columns(table, {"id_column": label})
    described = [name for name in dict.fromkeys((label, parts.text, parts.answer)) if name]
    described += parts.choices if parts.text else ()
    models, texts = _score_columns(table, described, None)
    _refuse_totals(table, item_ids)
    place = row_places(table)
    grid = Grid(
        models,
        item_ids,
        table_scores(table, models).T,
        lambda model, item: f"{place(item)}, column {models[model]!r}",
    )
    if parts.text is None and not texts:
        return Source(name, grid)
    items = read_items(table.only(described + texts), {"id_column": label}, need_text=False)
    notes = [f"These columns of {name} are not models: {names.quoted(texts)}."] if texts else []
    return Source(name, grid, items, notes=notes)


def _score_columns(
    table: Table, others: Sequence[str | None], known: Items | None
) -> tuple[list[str], list[str]]:
    """Return the columns of responses, and those that describe a row, such as remarks."""
    skipped = {*others, table.find(f"{UNNAMED}1", "unnamed: 0")}
    columns = [name for name in table.frame.columns if name not in skipped]
    ids = set(known.ids if known else ())
    for name in columns:
        if name.startswith(UNNAMED):
            number = name.removeprefix(UNNAMED)
            raise InputError(f"{table.origin}: column {number} has no name. Name or delete it.")
        if _TOTAL.fullmatch(name) and name not in ids:
            raise InputError(
                f"{table.origin}: the column {name!r} looks like a summary of the others. Delete "
                "or rename it. (A long table needs the columns model, item_id and correct.)"
            )
    if not columns:
        raise InputError(
            f"{table.origin} holds no responses. Give a row for each model and a column for each "
            "item, or the columns model, item_id and correct."
        )
    # A name with a digit, or among the ids, is an item's: text under it is a mistake to report.
    unlike = [name for name in columns if name not in ids and not re.search(r"\d", name)]
    at_the_edges = dict.fromkeys(unlike[:_MOST_REMARKS] + unlike[-_MOST_REMARKS:])
    texts = [n for n in at_the_edges if _DESCRIPTION.fullmatch(n) or _is_text(table.cells(n))]
    if 2 * len(texts) > len(columns):
        texts = []
    return [name for name in columns if name not in texts], texts


def _is_text(cells: pl.Series) -> bool:
    scores = cell_scores(cells)
    unreadable = scores == UNREADABLE
    return bool(unreadable.any() and (unreadable | np.isnan(scores)).all())


def _refuse_totals(table: Table, labels: Sequence[str]) -> None:
    for row, label in enumerate(labels):
        if _TOTAL.fullmatch(label):
            raise InputError(
                f"{table.place(row)}: {label!r} looks like a summary of the other rows. "
                "Delete or rename it."
            )
