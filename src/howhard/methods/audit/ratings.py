"""The table to audit: texts, and the ratings that one or more judges gave them."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import polars as pl

from howhard.arrays import Floats, Ints
from howhard.data.formats.cells import as_numbers
from howhard.data.items import ItemColumns, Items, find_columns, read_items
from howhard.data.large_tables import LargeTable
from howhard.data.names import quoted
from howhard.data.scales import Scale
from howhard.data.tables import ReadOptions, Table
from howhard.errors import InputError
from howhard.features.reading_level import reading_level
from howhard.methods.audit.rated import MISSING, levels_of

MOST_LEVELS = 101
MOST_JUDGES = 200
_WIDEST_GAP = 10
_RATING_NAMES = ("rating", "llm_rating", "model_rating", "judge_rating", "predicted_level")
_CONFIDENCE_NAMES = ("logprob", "confidence", "entropy")
_DOUBT_WORDS = ("entropy", "uncertain", "perplex")
# How many levels past the judge's a person's number may lie before it is taken for a slip.
_FARTHEST_WIDENING = 3
_MOSTLY = 0.8


@dataclass(frozen=True)
class BaseRatings(ABC):
    """A row for each rating, wherever its text is kept.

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

    column: str
    scale: Scale
    levels: Ints
    judges: dict[str, Ints]
    firsts: Ints

    def __len__(self) -> int:
        return len(self.levels)

    @property
    @abstractmethod
    def columns(self) -> ItemColumns:
        """Which of the table's columns play which part."""

    @property
    @abstractmethod
    def spans(self) -> Sequence[range]:
        """The rows of each batch."""

    @abstractmethod
    def items_at(self, rows: Ints) -> Items:
        """The items in some different rows."""

    @abstractmethod
    def spaced_texts(self) -> list[str]:
        """All the texts, or those of them that `guess_language` would choose."""

    @abstractmethod
    def keys(self) -> Iterable[str]:
        """Each row's id or, in a table without ids, its text."""

    @abstractmethod
    def beside(self, results: Iterable[pl.DataFrame]) -> pl.DataFrame | LargeTable:
        """``items.csv``, from the results of each batch."""

    @cached_property
    def population(self) -> str:
        """A checksum of the items, which does not depend on their order."""
        keys = compress(self.keys(), (self.firsts == np.arange(len(self))).tobytes())
        return str(sum(map(zlib.crc32, map(str.encode, keys))))

    def excerpt(self, rows: Ints) -> "Ratings":
        """Some different rows, with their texts at hand and without their judges."""
        _, starts, item = np.unique(self.firsts[rows], return_index=True, return_inverse=True)
        levels, items = self.levels[rows], self.items_at(rows)
        return Ratings(self.column, self.scale, levels, {}, starts[item], items, whole=self)

    def check_levels(self, fewest: int, origin: str) -> None:
        """Refuse a judge that uses fewer different levels."""
        for name, rows in self.judges.items():
            used = np.count_nonzero(np.bincount(self.levels[rows] + 1)[1:])
            whose = f"the judge {name!r}" if name else f"column {self.column!r}"
            if not used:
                raise InputError(f"{origin}: {whose} has no ratings.")
            if used < fewest:
                raise InputError(
                    f"{origin}: {whose} gives one level throughout, and comparing "
                    "texts takes two different levels. Use another judge, or --method logprob."
                )


@dataclass(frozen=True)
class Ratings(BaseRatings):
    """Ratings whose items are in memory. An excerpt knows the `whole` that it comes from."""

    items: Items
    whole: BaseRatings | None = None

    @property
    def columns(self) -> ItemColumns:
        return self.items.columns

    @property
    def spans(self) -> Sequence[range]:
        return [range(len(self))]

    def items_at(self, rows: Ints) -> Items:
        return self.items.take(rows)

    def spaced_texts(self) -> list[str]:
        return self.items.texts

    def keys(self) -> Iterable[str]:
        return self.items.ids if self.columns.id else self.items.texts

    def beside(self, results: Iterable[pl.DataFrame]) -> pl.DataFrame:
        return self.items.output(pl.concat(results).to_dict())

    @cached_property
    def ids(self) -> pl.Series:
        """The rows' item ids."""
        return pl.Series("item_id", self.items.ids, dtype=pl.String)

    @cached_property
    def texts(self) -> pl.Series:
        """The rows' texts; empty where only vectors were given."""
        return pl.Series("text", self.items.texts, dtype=pl.String)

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
    column = rating_column(table, rating)
    on = read_scale(table, column, scale, human)
    levels = levels_of(on.encode(table, column), on)
    items = _items(table, options, judge, need_text)
    firsts = first_rows(items) if judge else np.arange(len(table))
    return Ratings(column, on, levels, judge_rows(table, judge), firsts, items)


def rating_column(table: Table, rating: str | None) -> str:
    """The column of the judge's ratings."""
    column = table.column(rating) if rating else table.find(*_RATING_NAMES)
    if column is None:
        raise InputError(
            f"{table.origin} has no 'rating' column. Name the judge's ratings with --rating; "
            f"its columns are {quoted(table.frame.columns, 20)}."
        )
    return column


def read_scale(
    table: Table, column: str, scale: str | Sequence[str | float] | None, human: str | None
) -> Scale:
    """The declared scale, or else the one that the ratings show."""
    on = Scale.parse(scale) if scale else widened(_inferred(table, column), table, human)
    if len(on) > MOST_LEVELS:
        raise InputError(
            f"{table.origin}, column {column!r} has {len(on):,} levels, past the limit of "
            f"{MOST_LEVELS}. Round the ratings to the levels that a person would choose from."
        )
    return on


def _inferred(table: Table, column: str) -> Scale:
    """A code for "no rating", such as -1 or 99, would bend the scale and every risk with it."""
    scale = Scale.infer(table, column)
    used = np.unique(as_numbers(table.cells(column)))
    used = used[~np.isnan(used)]
    if used.size > 2:
        too_high = used[-1] - used[-2] > max(2 * (used[-2] - used[0]), _WIDEST_GAP)
        if too_high or (used[0] < 0 < used[1] and -used[0] != used[-1]):
            stray, rest = (used[-1], used[:-1]) if too_high else (used[0], used[1:])
            raise InputError(
                f"{table.origin}, column {column!r} holds {stray:g}, where the other ratings run "
                f"from {rest[0]:g} to {rest[-1]:g}. Correct or empty those cells, or give --scale."
            )
    return scale


def widened(scale: Scale, table: Table, column: str | None) -> Scale:
    """Stretch a scale of whole numbers over nearby ones in a person's column."""
    low, high = int(scale.values[0]), int(scale.values[-1])
    if column is None or scale.levels != tuple(map(str, range(low, high + 1))):
        return scale
    numbers = table.numbers(column)
    near = numbers[abs(numbers - numbers.clip(low, high)) <= _FARTHEST_WIDENING]
    return Scale.parse(range(int(near.min(initial=low)), int(near.max(initial=high)) + 1))


def read_confidence(table: Table, column: str | None) -> tuple[str, Floats]:
    """The name and values of a confidence column."""
    found = confidence_column(table, column)
    values = confidence_in(table, found)
    if np.isnan(values).all():
        raise InputError(
            f"{table.origin}, column {found!r} is empty: the judge gave no log-probabilities. "
            "Leave out --method, since the default needs none."
        )
    return found, values


def confidence_column(table: Table, column: str | None) -> str:
    """The column of the judge's confidence."""
    found = table.column(column) if column else table.find(*_CONFIDENCE_NAMES)
    if found is None:
        raise InputError(
            f"{table.origin} has no 'logprob' column. Name the judge's confidence with "
            "--confidence, or leave out --method."
        )
    return found


def confidence_in(table: Table, column: str) -> Floats:
    """A column's values, higher where the judge was surer. Entropy and the like are negated."""
    values = table.numbers(column)
    return -values if any(word in column.casefold() for word in _DOUBT_WORDS) else values


def judge_column(table: Table) -> str | None:
    """A column that may name judges, though no option said so."""
    return table.find("judge", "model")


def check_one_judge(origin: str, unnamed: str, keys: pl.Series) -> None:
    """Refuse a table with several names in its `judge_column`, if its items repeat."""
    if keys.n_unique() < _MOSTLY * len(keys):
        raise InputError(
            f"{origin} holds several judges' ratings of the same items. Add --judge {unnamed}."
        )


def _items(table: Table, options: ReadOptions, judge: str | None, need_text: bool) -> Items:
    unnamed = None if judge else judge_column(table)
    if unnamed and table.text(unnamed).n_unique() > 1:
        columns = find_columns(table, options)
        if key := columns.id or columns.text:
            check_one_judge(table.origin, unnamed, table.text(key))
    return read_items(table, options, need_text=need_text, repeats_within=judge)


def judge_rows(table: Table, judge: str | None) -> dict[str, Ints]:
    """Each judge's rows, by name."""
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


def first_rows(items: Items) -> Ints:
    """Rows are of one item if they share an id or, in a table without ids, a text."""
    columns, table = items.columns, items.table
    ids, texts = (pl.Series(each, dtype=pl.String) for each in (items.ids, items.texts))
    keys = texts if columns.text and not columns.id else ids
    rows = keys.to_frame("key").with_row_index("row")
    firsts = rows.select(pl.col("row").min().over("key").cast(pl.Int64)).to_series().to_numpy()
    if (others := (texts.gather(firsts) != texts).arg_true()).len():
        raise InputError(
            f"{table.place(others[0])}: the id {ids[others[0]]!r} has another text in "
            f"{table.row_name(firsts[others[0]])}. Give each text an id of its own."
        )
    return firsts
