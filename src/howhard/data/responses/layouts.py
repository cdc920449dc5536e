"""Tell the layouts of a response table apart: long, wide, or wide with an item in each row."""

import re
from collections.abc import Callable, Sequence

from howhard.data import names
from howhard.data.formats import Table
from howhard.data.formats.grid import UNNAMED
from howhard.data.items import Items
from howhard.data.responses.labels import attempt_columns
from howhard.data.responses.long import read_long
from howhard.data.responses.observed import Source
from howhard.data.responses.values import UNREADABLE, cell_scores
from howhard.data.responses.wide import read_turned, read_wide
from howhard.errors import InputError

_ROW_LABELS = ("id", "name", "subject", "index", f"{UNNAMED}1", "unnamed: 0")
_RESPONDENT = ("id", "subject", "name")
_LIKE_AN_ITEM = re.compile(r"(q|i|item|question|problem|doc)[\s_-]?\d+", re.IGNORECASE)
_LIKE_A_MODEL = re.compile(
    r"model|gpt|claude|llama|gemini|gemma|mistral|qwen|deepseek|^phi-?\d|[\W_]\d+b\b", re.IGNORECASE
)


def read_layout(
    table: Table,
    name: str,
    known: Items | None = None,
    metric: str | None = None,
    id_column: str | None = None,
) -> Source:
    """Read a table of responses, and the items that it describes, if it does.

    Parameters
    ----------
    name
        What to call the source.
    known
        The user's items, which show which way round a wide table is.
    metric
        The column of a long table that holds the scores.
    id_column
        What the user calls the column of item ids.
    """
    score = table.column(metric) if metric else table.find(*names.SCORE)
    own_id = (id_column,) if id_column else ()
    item = table.find(*names.ITEM, *own_id, *names.ITEM_ID, *names.TEXT)
    model = table.find(*names.MODEL)
    if model is None and item != table.find("id"):
        model = table.find(*_RESPONDENT)
        if model and item and score and _answers_each_once(table, model, item):
            model = None
    if item and not score and _is_long(table, model, item):
        score = _score_by_another_name(table)
    if score and item:
        return read_long(table, name, model, _unless_row_numbers(table, model, item), score)
    label = table.find(*names.MODEL) or table.find(*names.ITEM, *_ROW_LABELS, *names.TEXT)
    label = label or _first_column_if_names(table, known)
    if label and _has_items_in_rows(table, label, known):
        return read_turned(table, name, label)
    if label is None and known is None and _most(_LIKE_A_MODEL.search, table.frame.columns):
        raise InputError(
            f"{table.origin} seems to have a column for each model, and no ids. Add a first column "
            "'item_id' if its rows are items, and 'model' if they are models."
        )
    return read_wide(table, name, label, known)


def _answers_each_once(table: Table, column: str, item: str) -> bool:
    """In one model's file, a ``subject`` or ``id`` that varies describes the items."""
    return table.frame[item].n_unique() == len(table) and table.frame[column].n_unique() > 1


def _unless_row_numbers(table: Table, model: str | None, item: str) -> str:
    """An ``id`` that differs in each row, while the questions come round again, is no item's."""
    text = table.find(*names.TEXT)
    if not (model and text) or item == table.find(*names.ITEM):
        return item
    ids, texts, models = (table.frame[column].n_unique() for column in (item, text, model))
    return text if ids == len(table) > texts > 1 and models > 1 else item


def _is_long(table: Table, model: str | None, item: str) -> bool:
    """Without a column of scores to go by, a model and an item in each row show a long table."""
    if model is None:
        return False
    if item == table.find(*names.ITEM) and model == table.find(*names.MODEL):
        return True
    repeats = all(table.frame[column].n_unique() < len(table) for column in (model, item))
    return repeats and not attempt_columns(table)


def _score_by_another_name(table: Table) -> str:
    """A column such as ``answer`` or ``prediction`` may hold yes and no, and be no score."""
    found = [column for name in names.OTHER_SCORE if (column := table.find(name))]
    if len(found) != 1:
        raise InputError(
            f"{table.origin} has no column 'correct'. Name the column of scores with --metric; "
            f"its columns are {names.quoted(table.frame.columns, 20)}."
        )
    return found[0]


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
