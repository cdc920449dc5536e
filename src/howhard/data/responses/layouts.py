"""Tell the layouts of a response table apart: long, wide, or wide with an item in each row."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from howhard.data import names
from howhard.data.formats import Table
from howhard.data.formats.grid import UNNAMED
from howhard.data.items import Items, find_columns, read_items
from howhard.data.responses.observed import Codes, Grid, Listed, distinct
from howhard.data.responses.values import UNREADABLE, cell_scores, table_scores
from howhard.errors import InputError

_ROW_LABELS = ("id", "name", "subject", "index", f"{UNNAMED}1", "unnamed: 0")
_TOTAL = re.compile(r"(grand )?total|sum|mean|average|avg|overall|accuracy|score", re.IGNORECASE)
_LIKE_AN_ITEM = re.compile(r"(q|i|item|question|problem|doc)[\s_-]?\d+", re.IGNORECASE)
_LIKE_A_MODEL = re.compile(
    r"model|gpt|claude|llama|gemini|gemma|mistral|qwen|deepseek|^phi-?\d|[\W_]\d+b\b", re.IGNORECASE
)


def read_layout(
    table: Table, known: Items | None, metric: str | None
) -> tuple[Grid | Listed, Items | None]:
    """Read a table of responses, and the items that it describes, if it does.

    Parameters
    ----------
    known
        The user's items, which show which way round a wide table is.
    metric
        The column of a long table that holds the scores.
    """
    score = table.column(metric) if metric else table.find(*names.SCORE)
    item = table.find(*names.ITEM) or table.find("id", *names.TEXT)
    model = table.find(*names.MODEL)
    if model is None and item != table.find("id"):
        model = table.find("id")
    if item and model and not score and item == table.find(*names.ITEM):
        score = _only_other_column(table, model, item)
    if score and item:
        return _long(table, model, item, score)
    label = model or table.find(*names.ITEM, *_ROW_LABELS, *names.TEXT)
    label = label or _first_column_if_names(table, known)
    if label and _has_items_in_rows(table, label, known):
        return _transposed(table, label)
    return _wide(table, label, known), None


def _only_other_column(table: Table, model: str, item: str) -> str:
    taken = (model, item, table.find(*names.ATTEMPT), f"{UNNAMED}1")
    others = [name for name in table.frame.columns if name not in taken]
    if len(others) != 1:
        raise InputError(
            f"{table.origin} has no column 'correct'. Name the column of scores with --metric; "
            f"its columns are {names.quoted(table.frame.columns, 20)}."
        )
    return others[0]


def _long(table: Table, model: str | None, item: str, score: str) -> tuple[Listed, Items | None]:
    if model:
        models, model_codes = _labels(table, model)
    else:
        models, model_codes = [Path(table.origin).stem], np.zeros(len(table), np.int32)
    item_ids, item_codes = _labels(table, item)
    attempts, attempt_codes = _attempts(table)
    listed = Listed(
        models,
        item_ids,
        model_codes,
        item_codes,
        table_scores(table, [score])[:, 0],
        _places(table),
        attempt_codes,
        tuple(attempts),
    )
    return listed, _described_items(table, item)


def _places(table: Table) -> Callable[[int], str]:
    """Keep the means to name a row, and let the cells go."""
    return Table(pl.DataFrame(), table.origin, table.row_numbers, table.unit).place


def _described_items(table: Table, item: str) -> Items | None:
    columns = find_columns(table, {"id_column": item})
    if columns.text is None:
        return None
    kept = dict.fromkeys(name for name in (item, columns.text, columns.answer) if name)
    if table.find("model", "solver") and columns.answer == table.find("answer"):
        # Beside a model's name, "answer" may as well be what the model said.
        kept.pop(columns.answer or "", None)
    firsts = table.frame[list(kept)].to_struct().is_first_distinct().to_numpy()
    return read_items(table.take(firsts).only(list(kept)), {"id_column": item}, need_text=False)


def _labels(table: Table, column: str) -> tuple[list[str], Codes]:
    """Return a column's different labels and each row's position among them."""
    cells = table.frame[column]
    firsts = table.take(cells.is_first_distinct().to_numpy())
    labels, codes = distinct(firsts.filled(column))
    return labels, cells.replace_strict(firsts.frame[column], pl.Series(codes)).to_numpy()


def _attempts(table: Table) -> tuple[list[str], Codes | None]:
    """Number the attempts. Several columns, such as wave and rater, count together."""
    columns = [column for name in names.ATTEMPT if (column := table.find(name))]
    if not columns:
        return [], None
    parts = [
        pl.Series(labels).gather(codes) for labels, codes in map(partial(_labels, table), columns)
    ]
    return distinct(pl.select(pl.concat_str(parts, separator="/")).to_series())


def _first_column_if_names(table: Table, known: Items | None) -> str | None:
    first = table.cells(table.frame.columns[0])
    if known is not None and first.name in known.ids:
        return None
    scores = cell_scores(first)
    no_scores = (scores == UNREADABLE) | (scores > 1) & (first.n_unique() == len(first) > 5)
    return first.name if no_scores.mean() > 0.5 else None


def _has_items_in_rows(table: Table, label: str, known: Items | None) -> bool:
    rows = table.text(label).drop_nulls().to_list()
    columns = [name for name in table.frame.columns if name != label]
    if label == table.find(*names.ITEM, *names.TEXT):
        return True
    if known is not None and known.columns.id:
        ids = set(known.ids)
        return _most(ids.__contains__, rows) and not _most(ids.__contains__, columns)
    if _most(_LIKE_A_MODEL.search, rows) or _most(_LIKE_AN_ITEM.fullmatch, columns):
        return False
    suspect = _most(_LIKE_AN_ITEM.fullmatch, rows) or _most(_LIKE_A_MODEL.search, columns)
    if suspect and label != table.find(*names.MODEL):
        raise InputError(
            f"{table.origin} seems to have a row for each item, where a row for each model is "
            "usual. Head its first column 'item_id' if so, and 'model' if not."
        )
    return False


def _most(test: Callable[[str], object], labels: Sequence[str]) -> bool:
    return 2 * sum(bool(test(label)) for label in labels) > len(labels)


def _wide(table: Table, label: str | None, known: Items | None) -> Grid:
    attempt = table.find(*names.ATTEMPT)
    columns = _score_columns(table, (label, attempt), known)
    if label:
        models = table.filled(label).to_list()
        _refuse_totals(table, models)
    else:
        models = [str(row) for row in range(len(table))]
    place = _places(table)
    return Grid(
        models,
        columns,
        table_scores(table, columns),
        lambda row, column: f"{place(row)}, column {columns[column]!r}",
        table.filled(attempt) if attempt else None,
    )


def _transposed(table: Table, label: str) -> tuple[Grid, Items | None]:
    parts = find_columns(table, {"id_column": label})
    described = [name for name in dict.fromkeys((label, parts.text, parts.answer)) if name]
    described += parts.choices if parts.text else ()
    models = _score_columns(table, described, None)
    item_ids = table.filled(label).to_list()
    _refuse_totals(table, item_ids)
    place = _places(table)
    grid = Grid(
        models,
        item_ids,
        table_scores(table, models).T,
        lambda model, item: f"{place(item)}, column {models[model]!r}",
    )
    if parts.text is None:
        return grid, None
    return grid, read_items(table.only(described), {"id_column": label}, need_text=False)


def _score_columns(table: Table, others: Sequence[str | None], known: Items | None) -> list[str]:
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
    return columns


def _refuse_totals(table: Table, labels: Sequence[str]) -> None:
    for row, label in enumerate(labels):
        if _TOTAL.fullmatch(label):
            raise InputError(
                f"{table.place(row)}: {label!r} looks like a summary of the other rows. "
                "Delete or rename it."
            )
