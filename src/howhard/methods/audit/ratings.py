"""The table to audit: texts, and the ratings that one or more judges gave them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from howhard.arrays import Floats, Ints
from howhard.data.items import Items, find_columns, read_items
from howhard.data.names import quoted
from howhard.data.scales import Scale
from howhard.data.tables import ReadOptions, Table
from howhard.errors import InputError
from howhard.features.reading_level import reading_level
from howhard.methods.audit.rated import MISSING, levels_of

MOST_LEVELS = 101
MOST_JUDGES = 200
_RATING_NAMES = ("rating", "llm_rating", "model_rating", "judge_rating", "predicted_level")
_CONFIDENCE_NAMES = ("logprob", "confidence", "entropy")
_DOUBT_WORDS = ("entropy", "uncertain", "perplex")
# How many levels past the judge's a person's number may lie before it is taken for a slip.
_FARTHEST_WIDENING = 3
_MOSTLY = 0.8


@dataclass(frozen=True)
class Ratings:
    """A row for each rating.

    Attributes
    ----------
    column
        The column of ratings.
    levels
        Positions on the scale, `MISSING` where the judge gave none.
    judges
        Each judge's rows. The only judge of a table without a judge column is named "".
    firsts
        For each row, the first row of the same item, which stands for the item.
    """

    items: Items
    column: str
    scale: Scale
    levels: Ints
    judges: dict[str, Ints]
    firsts: Ints

    def __len__(self) -> int:
        return len(self.levels)

    @cached_property
    def ids(self) -> pl.Series:
        """The rows' item ids."""
        return pl.Series("item_id", self.items.ids, dtype=pl.String)

    @cached_property
    def texts(self) -> pl.Series:
        """The rows' texts; empty where only vectors were given."""
        return pl.Series("text", self.items.texts, dtype=pl.String)

    def check_levels(self, fewest: int) -> None:
        """Refuse a judge that uses fewer different levels."""
        for name, rows in self.judges.items():
            used = np.count_nonzero(np.bincount(self.levels[rows] + 1)[1:])
            whose = f"the judge {name!r}" if name else f"column {self.column!r}"
            if not used:
                raise InputError(f"{self.items.table.origin}: {whose} has no ratings.")
            if used < fewest:
                raise InputError(
                    f"{self.items.table.origin}: {whose} gives one level throughout, and comparing "
                    "texts takes two different levels. Use another judge, or --method logprob."
                )

    def reading_level(self, language: str) -> Floats:
        """The rows' signs of reading level, measured once for each item."""
        items, item_of_row = np.unique(self.firsts, return_inverse=True)
        signs = reading_level(self.texts.gather(items), language)
        return signs if items.size == len(self) else signs[item_of_row]

    def person(self, column: str, scale: Scale) -> Ints:
        """A column of a person's ratings, each spread to all the rows of its item."""
        table = self.items.table
        if table.column(column) == self.column:
            raise InputError(f"{column!r} holds the judge's ratings. Name a person's column.")
        given = levels_of(scale.encode(table, column), scale)
        rows = np.flatnonzero(given != MISSING)
        if not rows.size:
            raise InputError(f"{table.origin}, column {column!r} holds no ratings.")
        by_item = np.full(len(self), MISSING)
        by_item[self.firsts[rows]] = given[rows]
        if (clashes := rows[by_item[self.firsts[rows]] != given[rows]]).size:
            raise InputError(
                f"{table.place(clashes[0], column)}: the same item has another rating in a later "
                "row. Give each item one human rating."
            )
        return by_item[self.firsts]


def read_ratings(
    table: Table,
    options: ReadOptions,
    *,
    rating: str | None,
    scale: str | Sequence[str | float] | None,
    judge: str | None,
    human: str | None,
    need_text: bool,
) -> Ratings:
    """Read the ratings. A scale that was not declared also makes room for the `human` ones."""
    column = table.column(rating) if rating else table.find(*_RATING_NAMES)
    if column is None:
        raise InputError(
            f"{table.origin} has no 'rating' column. Name the judge's ratings with --rating; "
            f"its columns are {quoted(table.frame.columns, 20)}."
        )
    on = Scale.parse(scale) if scale else widened(Scale.infer(table, column), table, human)
    if len(on) > MOST_LEVELS:
        raise InputError(
            f"{table.origin}, column {column!r} has {len(on):,} levels, past the limit of "
            f"{MOST_LEVELS}. Round the ratings to the levels that a person would choose from."
        )
    levels = levels_of(on.encode(table, column), on)
    items = _items(table, options, judge, need_text)
    ratings = Ratings(items, column, on, levels, _judges(table, judge), np.arange(len(table)))
    return replace(ratings, firsts=_firsts(ratings)) if judge else ratings


def widened(scale: Scale, table: Table, column: str | None) -> Scale:
    """Stretch a scale of whole numbers over nearby ones in a person's column."""
    low, high = int(scale.values[0]), int(scale.values[-1])
    if column is None or scale.levels != tuple(map(str, range(low, high + 1))):
        return scale
    numbers = table.numbers(column)
    near = numbers[abs(numbers - numbers.clip(low, high)) <= _FARTHEST_WIDENING]
    return Scale.parse(range(int(near.min(initial=low)), int(near.max(initial=high)) + 1))


def read_confidence(table: Table, column: str | None) -> tuple[str, Floats]:
    """The name and values of a confidence column. One named for entropy or the like is negated."""
    found = table.column(column) if column else table.find(*_CONFIDENCE_NAMES)
    if found is None:
        raise InputError(
            f"{table.origin} has no 'logprob' column. Name the judge's confidence with "
            "--confidence, or leave out --method."
        )
    values = table.numbers(found)
    if np.isnan(values).all():
        raise InputError(
            f"{table.origin}, column {found!r} is empty: the judge gave no log-probabilities. "
            "Leave out --method, since the default needs none."
        )
    return found, -values if any(word in found.casefold() for word in _DOUBT_WORDS) else values


def _items(table: Table, options: ReadOptions, judge: str | None, need_text: bool) -> Items:
    unnamed = None if judge else table.find("judge", "model")
    if unnamed and table.text(unnamed).n_unique() > 1:
        columns = find_columns(table, options)
        key = columns.id or columns.text
        if key and table.text(key).n_unique() < _MOSTLY * len(table):
            raise InputError(
                f"{table.origin} holds several judges' ratings of the same items. "
                f"Add --judge {unnamed}."
            )
    return read_items(table, options, need_text=need_text, repeats_within=judge)


def _judges(table: Table, judge: str | None) -> dict[str, Ints]:
    if judge is None:
        return {"": np.arange(len(table))}
    rows = table.filled(judge).to_frame("judge").with_row_index("row")
    groups = rows.group_by("judge", maintain_order=True).agg(pl.col("row").cast(pl.Int64))
    if groups.height > MOST_JUDGES:
        raise InputError(
            f"{table.origin}, column {judge!r} names {groups.height:,} judges, past the limit of "
            f"{MOST_JUDGES}. Name the column that says which model gave each rating."
        )
    return {name: own.to_numpy() for name, own in zip(*groups, strict=True)}


def _firsts(ratings: Ratings) -> Ints:
    """Rows are of one item if they share an id or, in a table without ids, a text."""
    columns, table = ratings.items.columns, ratings.items.table
    keys = ratings.texts if columns.text and not columns.id else ratings.ids
    rows = keys.to_frame("key").with_row_index("row")
    firsts = rows.select(pl.col("row").min().over("key").cast(pl.Int64)).to_series().to_numpy()
    if (others := (ratings.texts.gather(firsts) != ratings.texts).arg_true()).len():
        raise InputError(
            f"{table.place(others[0])}: the id {ratings.ids[others[0]]!r} has another text in "
            f"{table.row_name(firsts[others[0]])}. Give each text an id of its own."
        )
    return firsts
