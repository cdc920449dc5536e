"""Items: the questions or texts whose difficulty is asked about."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from howhard.data import limits, names
from howhard.data.choices import (
    Options,
    as_list,
    choice_columns,
    count_readings,
    find_references,
    read_choices,
    split_question,
)
from howhard.data.formats.cells import as_text
from howhard.data.formats.grid import UNNAMED
from howhard.data.names import quoted
from howhard.data.nested_text import plain_texts
from howhard.data.tables import ReadOptions, Table, TableSource, read_table
from howhard.errors import InputError


@dataclass(frozen=True)
class ItemColumns:
    """Which of a table's columns play which part; None or empty where there is none."""

    id: str | None = None
    text: str | None = None
    answer: str | None = None
    choices: tuple[str, ...] = ()

    @property
    def choices_from_one(self) -> bool:
        """Whether the choices have a column each, numbered from 1."""
        return len(self.choices) > 1 and self.choices[0].endswith("1")


@dataclass(frozen=True)
class Items:
    """Items in input order. Every list has one entry for each.

    Attributes
    ----------
    table
        The input, with all its columns.
    ids
        Without an id column, row numbers counted from 0.
    texts
        Empty only where texts were not required.
    answers
        The reference answer, or the first of several; None where there is none.
    choices
        Choices given apart from the text; None where there are none.
    """

    table: Table
    columns: ItemColumns
    ids: list[str]
    texts: list[str]
    answers: list[str | None]
    choices: list[Options]
    _references: list[int | None]

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def options(self) -> list[Options]:
        """Each item's choices, or else the options written inside its text; None without any."""
        return _options(self.texts, self.choices)

    @cached_property
    def aliases(self) -> list[list[str]]:
        """Each item's accepted answers: those in its answer cell, then in an ``aliases`` column."""
        own = _accepted_answers(self.table, self.columns.answer)
        more = _accepted_answers(self.table, self.table.find(*names.ALIASES))
        return [list(dict.fromkeys(first + rest)) for first, rest in zip(own, more, strict=True)]

    def whole_texts(self) -> list[str]:
        """Return each item's text, with any choices that are given apart from it."""
        pairs = zip(self.texts, self.choices, strict=True)
        return ["\n- ".join([text, *choices]) if choices else text for text, choices in pairs]

    def option_counts(self) -> list[int | None]:
        """Return how many options each item has, None for an open question."""
        return [len(options) if options else None for options in self.options]

    def reference_choices(self) -> list[int | None]:
        """Return each reference answer's position among `options`, None where not certain."""
        return self._references

    def take(self, rows: ArrayLike) -> Self:
        """Return the items at some positions, or under a mask."""
        positions = self.table.positions(rows).tolist()
        lists: list[list[Any]] = [self.ids, self.texts, self.answers, self.choices]
        taken = ([values[row] for row in positions] for values in (*lists, self._references))
        return type(self)(self.table.take(rows), self.columns, *taken)

    def output(self, results: Mapping[str, Any]) -> pl.DataFrame:
        """Return ``item_id``, the results, then the input's columns.

        NaN becomes an empty cell. An input column whose name is taken gets the prefix ``input_``,
        unless it only repeats the text of the column that took the name.
        """
        frame = pl.DataFrame({"item_id": pl.Series(self.ids, dtype=pl.String), **results})
        frame, repeats = beside_input(frame.fill_nan(None), self.table.frame)
        return frame.drop(repeats)

    def columns_in(self, output: pl.DataFrame) -> dict[str, Any]:
        """Return what an `output` calls the input's columns of texts, answers and choices."""
        renamed, parts = partial(name_in_output, self.table, output.columns), self.columns
        choices = list(map(renamed, parts.choices))
        return {"text": renamed(parts.text), "answer": renamed(parts.answer), "choices": choices}

    def count_readings(self) -> dict[str, int]:
        """Return how many answers fit each way of naming an option."""
        return count_readings(self.answers, self.options)

    def as_part_of(self, readings: Mapping[str, int]) -> Self:
        """Return the items with their answers read as in a whole that has those counts."""
        from_one = self.columns.choices_from_one
        references = find_references(self.answers, self.options, from_one=from_one, fits=readings)
        return replace(self, _references=references)


def beside_input(results: pl.DataFrame, given: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Put the input's columns after the results, and name those that only repeat a result."""
    ours = {name.casefold(): results[name] for name in results.columns}
    taken = set(ours) | {name.casefold() for name in given.columns}
    kept, repeats = [], []
    for cells in given:
        name = cells.name
        if (twin := ours.get(name.casefold())) is not None:
            name = _prefixed(name, taken)
            taken.add(name.casefold())
            if twin.dtype == pl.String and as_text(twin).equals(as_text(cells)):
                repeats.append(name)
        kept.append(cells.alias(name))
    return results.hstack(kept), repeats


def name_in_output(given: Table, output: Container[str], name: str | None) -> str | None:
    """Return what `beside_input` called one of a table's columns, given the output's."""
    if name is None:
        return None
    prefixed = _prefixed(name, {each.casefold() for each in given.frame.columns})
    return prefixed if prefixed in output else name


def _prefixed(name: str, taken: Container[str]) -> str:
    while name.casefold() in taken:
        name = f"input_{name}"
    return name


def read_items(
    source: "TableSource | Table | Items",
    options: ReadOptions | None = None,
    *,
    need_text: bool = True,
    need_answer: bool = False,
    repeats_within: str | None = None,
) -> Items:
    """Read items from a file, a frame or a run.

    Parameters
    ----------
    need_text, need_answer
        Refuse a table in which any item lacks one.
    repeats_within
        A column, such as the judge, under whose different values one id may appear again.
    """
    if isinstance(source, Items):
        table, columns = source.table, source.columns
    else:
        table = source if isinstance(source, Table) else read_table(source, options)
        columns = find_columns(table, options or {})
    if need_text:
        _require(table, columns.text, "question or text", "--text-column")
    if need_answer:
        _require(table, columns.answer, "answer", "--answer-column")
    return source if isinstance(source, Items) else _items(table, columns, repeats_within)


def _items(table: Table, columns: ItemColumns, repeats_within: str | None) -> Items:
    limits.check_items(len(table), table.origin)
    ids = _ids(table, columns.id, repeats_within)
    texts = plain_texts(table.text(columns.text).fill_null("")) if columns.text else [""] * len(ids)
    if max(map(len, texts), default=0) > limits.CELL_CHARACTERS:
        row = max(range(len(texts)), key=lambda row: len(texts[row]))
        limits.check(len(texts[row]), limits.CELL_CHARACTERS, "characters", table.place(row))
    choices = read_choices(table, columns.choices)
    answers: list[str | None] = [None] * len(ids)
    references: list[int | None] = [None] * len(ids)
    if columns.answer:
        answers = [next(iter(each), None) for each in _accepted_answers(table, columns.answer)]
        from_one = columns.choices_from_one
        references = find_references(answers, _options(texts, choices), from_one=from_one)
    return Items(table, columns, ids, texts, answers, choices, references)


def items_from_ids(ids: Sequence[str], origin: str) -> Items:
    """Return items of which nothing is known but their ids."""
    table = Table(pl.DataFrame({"item_id": pl.Series(ids, dtype=pl.String)}), origin)
    return read_items(table, need_text=False)


def find_columns(table: Table, options: ReadOptions) -> ItemColumns:
    """Find the columns that the options name, and the rest by their usual names."""

    def find(named: str | None, synonyms: Sequence[str]) -> str | None:
        return table.column(named) if named else table.find(*synonyms)

    return ItemColumns(
        find(options.get("id_column"), (*names.ITEM_ID, f"{UNNAMED}1")),
        find(options.get("text_column"), names.TEXT),
        find(options.get("answer_column"), names.ANSWER),
        tuple(choice_columns(table, options.get("choices_column"))),
    )


def _require(table: Table, column: str | None, part: str, option: str) -> None:
    if column is None:
        raise InputError(
            f"{table.origin} has no {part} column. Name one with {option}; "
            f"its columns are {quoted(table.frame.columns, 20)}."
        )
    table.filled(column)


def _ids(table: Table, column: str | None, repeats_within: str | None) -> list[str]:
    if column is None:
        return [str(row) for row in range(len(table))]
    ids = table.filled(column)
    keys = ids
    if repeats_within:
        keys = pl.DataFrame({"id": ids, "within": table.text(repeats_within)}).to_struct()
    repeated = ~keys.is_first_distinct().to_numpy()
    if repeated.any():
        row = int(repeated.argmax())
        first = int(np.argmax(keys.eq_missing(keys[row : row + 1]).to_numpy()))
        raise InputError(
            f"{table.place(row)}: the id {ids[row]!r} is also in {table.row_name(first)}. "
            "Give each item an id of its own, or name another column with --id-column."
        )
    return ids.to_list()


def _options(texts: Sequence[str], choices: Sequence[Options]) -> list[Options]:
    return [own or split_question(text)[1] for text, own in zip(texts, choices, strict=True)]


def _accepted_answers(table: Table, column: str | None) -> list[list[str]]:
    """A text cell such as ``[1, 2]`` is one answer; only a list of texts is several."""
    if column is None:
        return [[] for _ in range(len(table))]
    nested = table.frame[column].dtype.is_nested()
    accepted = []
    for text, value in zip(table.strings(column), table.values(column), strict=True):
        several = nested or '"' in (text or "") or "'" in (text or "")
        listed = as_list(value) if several else None
        answers = ((each or "").strip() for each in ([text] if listed is None else listed))
        accepted.append(list(filter(None, answers)))
    return accepted
