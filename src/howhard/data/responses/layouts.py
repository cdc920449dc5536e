"""Tell the layouts of a response table apart: long, wide, or wide with an item in each row."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from howhard.data import names
from howhard.data.formats import Table
from howhard.data.formats.grid import UNNAMED
from howhard.data.items import Items, find_columns, read_items
from howhard.data.responses.observed import Codes, Grid, Listed, Source, distinct, first_appearances
from howhard.data.responses.values import UNREADABLE, cell_scores, table_scores
from howhard.errors import InputError

_ROW_LABELS = ("id", "name", "subject", "index", f"{UNNAMED}1", "unnamed: 0")
_RESPONDENT = ("id", "subject", "name")
_MOST_REMARKS = 20
_TRIAL = re.compile(r"trial_?(num|number|index|id|no)")
_TOTAL = re.compile(r"(grand )?total|sum|mean|average|avg|overall|accuracy|score", re.IGNORECASE)
_LIKE_AN_ITEM = re.compile(r"(q|i|item|question|problem|doc)[\s_-]?\d+", re.IGNORECASE)
_LIKE_A_MODEL = re.compile(
    r"model|gpt|claude|llama|gemini|gemma|mistral|qwen|deepseek|^phi-?\d|[\W_]\d+b\b", re.IGNORECASE
)


def read_layout(table: Table, name: str, known: Items | None, metric: str | None) -> Source:
    """Read a table of responses, and the items that it describes, if it does.

    Parameters
    ----------
    name
        What to call the source.
    known
        The user's items, which show which way round a wide table is.
    metric
        The column of a long table that holds the scores.
    """
    score = table.column(metric) if metric else table.find(*names.SCORE)
    item = table.find(*names.ITEM_ID, *names.TEXT)
    model = table.find(*names.MODEL)
    if model is None and item != table.find("id"):
        model = table.find(*_RESPONDENT)
    if item and not score and _is_long(table, model, item):
        score = _score_by_another_name(table)
    if score and item:
        return _long(table, name, model, item, score)
    label = table.find(*names.MODEL) or table.find(*names.ITEM, *_ROW_LABELS, *names.TEXT)
    label = label or _first_column_if_names(table, known)
    if label and _has_items_in_rows(table, label, known):
        return _transposed(table, name, label)
    return _wide(table, name, label, known)


def _is_long(table: Table, model: str | None, item: str) -> bool:
    """Without a column of scores to go by, a model and an item in each row show a long table."""
    if model is None:
        return False
    if item == table.find(*names.ITEM) and model == table.find(*names.MODEL):
        return True
    repeats = all(table.frame[column].n_unique() < len(table) for column in (model, item))
    return repeats and not _attempt_columns(table)


def _score_by_another_name(table: Table) -> str:
    """A column such as ``answer`` or ``prediction`` may hold yes and no, and be no score."""
    found = [column for name in names.OTHER_SCORE if (column := table.find(name))]
    if len(found) != 1:
        raise InputError(
            f"{table.origin} has no column 'correct'. Name the column of scores with --metric; "
            f"its columns are {names.quoted(table.frame.columns, 20)}."
        )
    return found[0]


def _long(table: Table, name: str, model: str | None, item: str, score: str) -> Source:
    item_ids, item_codes = _item_labels(table, item)
    attempts, attempt_codes = _joint_labels(table, _attempt_columns(table))
    if model:
        models, model_codes = _labels(table, model)
    elif attempts or len(item_ids) == len(table):
        models, model_codes = [""], np.zeros(len(table), np.int32)
    else:
        raise InputError(
            f"{table.origin} has several responses to one item, but no column 'model'. Give the "
            f"column of models that name; its columns are {names.quoted(table.frame.columns, 20)}."
        )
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
    return Source(name, listed, _described_items(table, item, listed), unnamed=model is None)


def _item_labels(table: Table, item: str) -> tuple[list[str], Codes]:
    """Where several tasks use one id, as when each counts from 0, ids become ``TASK/ID``."""
    ids, codes = _labels(table, item)
    task = table.find(*names.TASK)
    if task and not table.take(first_appearances(table.frame[task])[0]).text(task).has_nulls():
        full_ids, full_codes = _joint_labels(table, [task, item])
        if full_codes is not None and len(full_ids) > len(ids):
            return full_ids, full_codes
    return ids, codes


def _places(table: Table) -> Callable[[int], str]:
    """Keep the means to name a row, and let the cells go."""
    return Table(pl.DataFrame(), table.origin, table.row_numbers, table.unit).place


def _described_items(table: Table, item: str, listed: Listed) -> Items | None:
    """Take each item's text and task from its first row, and refuse a row with another text."""
    parts = find_columns(table, {"id_column": item})
    # Beside a model's name, "answer" may as well be what the model said.
    answer = None if parts.answer == table.find("answer") else parts.answer
    described = [table.find(*names.TASK), table.find("item_family")]
    if parts.text:
        described += [parts.text, answer, *parts.choices]
    columns = [name for name in described if name]
    if not columns:
        return None
    firsts, _ = first_appearances(pl.Series(listed.item).cast(pl.UInt32))
    if parts.text:
        seen, written = first_appearances(table.frame[parts.text])
        texts, trimmed = distinct(table.take(seen).text(parts.text).fill_null(""))
        text = trimmed[written]
        has_text = np.array(list(map(bool, texts)))[text]
        rows = np.flatnonzero(has_text)[::-1]
        firsts[listed.item[rows]] = rows
        differs = has_text & (text != text[firsts][listed.item])
        if differs.any():
            row = int(differs.argmax())
            raise InputError(
                f"{table.place(row)}: item {listed.item_ids[listed.item[row]]!r} is a different "
                f"question in {table.row_name(firsts[listed.item[row]])}. Give each question an id "
                f"of its own, or delete the column {parts.text!r}."
            )
    own = table.take(firsts).only(columns)
    frame = pl.DataFrame({"item_id": listed.item_ids}).hstack(own.frame)
    return read_items(replace(own, frame=frame), need_text=False)


def _labels(table: Table, column: str) -> tuple[list[str], Codes]:
    """Return a column's different labels and each row's position among them."""
    firsts, codes = first_appearances(table.frame[column])
    labels, trimmed = distinct(table.take(firsts).filled(column))
    return labels, codes if len(labels) == len(firsts) else trimmed[codes]


def _joint_labels(table: Table, columns: Sequence[str]) -> tuple[list[str], Codes | None]:
    """Label rows by several columns together, such as wave and rater."""
    if not columns:
        return [], None
    labels, codes = _labels(table, columns[0])
    for column in columns[1:]:
        more, more_codes = _labels(table, column)
        pairs = pl.Series(codes.astype(np.int64) * len(more) + more_codes).cast(pl.UInt64)
        firsts, joint = first_appearances(pairs)
        labels = [f"{labels[codes[row]]}/{more[more_codes[row]]}" for row in firsts]
        codes = joint
    return labels, codes


def _attempt_columns(table: Table) -> list[str]:
    named = [column for name in names.ATTEMPT if (column := table.find(name))]
    return named + [name for name in table.frame.columns if _TRIAL.fullmatch(name)]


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


def _wide(table: Table, name: str, label: str | None, known: Items | None) -> Source:
    repeats = _attempt_columns(table)
    columns, texts = _score_columns(table, (label, *repeats), known)
    if label:
        models = table.filled(label).to_list()
        _refuse_totals(table, models)
    else:
        models = [str(row) for row in range(len(table))]
    attempts, attempt = _joint_labels(table, repeats)
    place = _places(table)
    grid = Grid(
        models,
        columns,
        table_scores(table, columns),
        lambda row, column: f"{place(row)}, column {columns[column]!r}",
        None if attempt is None else pl.Series(attempts).gather(attempt),
    )
    notes = [f"Columns of text in {name} are not items: {names.quoted(texts)}."] if texts else []
    return Source(name, grid, notes=notes, unnamed=label is None)


def _transposed(table: Table, name: str, label: str) -> Source:
    parts = find_columns(table, {"id_column": label})
    described = [name for name in dict.fromkeys((label, parts.text, parts.answer)) if name]
    described += parts.choices if parts.text else ()
    models, texts = _score_columns(table, described, None)
    item_ids = table.filled(label).to_list()
    _refuse_totals(table, item_ids)
    place = _places(table)
    grid = Grid(
        models,
        item_ids,
        table_scores(table, models).T,
        lambda model, item: f"{place(item)}, column {models[model]!r}",
    )
    if parts.text is None and not texts:
        return Source(name, grid)
    items = read_items(table.only(described + texts), {"id_column": label}, need_text=False)
    notes = [f"Columns of text in {name} are not models: {names.quoted(texts)}."] if texts else []
    return Source(name, grid, items, notes=notes)


def _score_columns(
    table: Table, others: Sequence[str | None], known: Items | None
) -> tuple[list[str], list[str]]:
    """Return the columns of responses, and those that hold only text, such as remarks."""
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
    texts = [
        name
        for name in unlike[:_MOST_REMARKS] + unlike[_MOST_REMARKS:][-_MOST_REMARKS:]
        if _is_text(table.cells(name))
    ]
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
