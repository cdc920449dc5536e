"""Tables with a row for each response."""

from dataclasses import replace

import numpy as np
import polars as pl

from howhard.data import names
from howhard.data.formats import Table
from howhard.data.items import Items, find_columns, read_items
from howhard.data.responses.labels import attempt_columns, joint_labels, labels_in, row_places
from howhard.data.responses.observed import Codes, Listed, Source, distinct, first_appearances
from howhard.data.responses.values import table_scores
from howhard.errors import InputError


def read_long(table: Table, name: str, model: str | None, item: str, score: str) -> Source:
    """Read a table, given its columns of models (if any), items and scores."""
    item_ids, item_codes = _item_labels(table, item)
    attempts, attempt_codes = joint_labels(table, attempt_columns(table))
    if model:
        models, model_codes = labels_in(table, model)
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
        row_places(table),
        attempt_codes,
        tuple(attempts),
    )
    return Source(name, listed, _described_items(table, item, listed), unnamed=model is None)


def _item_labels(table: Table, item: str) -> tuple[list[str], Codes]:
    """Where several tasks use one id, as when each counts from 0, ids become ``TASK/ID``."""
    ids, codes = labels_in(table, item)
    task = table.find(*names.TASK)
    if task and not table.take(first_appearances(table.frame[task])[0]).text(task).has_nulls():
        full_ids, full_codes = joint_labels(table, [task, item])
        if full_codes is not None and len(full_ids) > len(ids):
            return full_ids, full_codes
    return ids, codes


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
