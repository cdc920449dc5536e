"""A person's ratings, from filled review sheets and from a column of the table."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from howhard.arrays import Bools, Ints
from howhard.data.formats import WORKBOOK_SUFFIXES, file_suffix
from howhard.data.items import find_columns
from howhard.data.names import quoted
from howhard.data.runs import Run, is_run, open_run
from howhard.data.tables import Table, TableSource, read_table
from howhard.errors import InputError
from howhard.methods.audit import sheet
from howhard.methods.audit.corpus_ratings import CorpusRatings
from howhard.methods.audit.rated import MISSING, levels_of
from howhard.methods.audit.ratings import Ratings
from howhard.methods.audit.stamps import Stamps

_ENTRY_NAMES = (sheet.ENTRY, "my_rating", "reviewer_rating")
_KEPT = dict.fromkeys(sheet.COLUMNS, pl.String) | {"drawn_at_random": pl.Boolean}


@dataclass(frozen=True)
class Reviews:
    """What a person said, for each row of the ratings.

    Attributes
    ----------
    levels
        Positions on the scale, `MISSING` where they gave none.
    random
        The row is rated, and known to have been drawn at random.
    entries
        The sheets' entries, a row for each item, in a form that can be read again.
    skipped
        How many random rows of the sheets were left empty.
    """

    levels: Ints
    random: Bools
    entries: pl.DataFrame
    skipped: int


def read_reviews(
    ratings: Ratings | CorpusRatings,
    sources: Sequence[TableSource],
    *,
    earlier: Run | None,
    human: str | None,
    human_is_random: bool,
    encoding: str | None,
) -> Reviews:
    """Gather the ratings. An entry carried from an earlier round yields to one in a given sheet."""
    fresh: list[Table] = []
    carried = list(_kept_entries(earlier)) if earlier else []
    for source in sources:
        for table, is_carried in _tables(source, encoding):
            (carried if is_carried else fresh).append(table)
    rows = None
    if isinstance(ratings, CorpusRatings):
        rows = _rows_meant(ratings, [*fresh, *carried], human)
        book = _Book(ratings.excerpt(rows))
    else:
        book = _Book(ratings)
    if human:
        book.enter_column(human, human_is_random)
    filled = [book.enter(table, yields=False) for table in fresh]
    filled += [book.enter(table, yields=True) for table in reversed(carried)]
    if sources and not any(filled):
        raise InputError(
            f"{fresh[0].origin if fresh else 'The run'} has no ratings in its column "
            f"{sheet.ENTRY!r}. Fill it in and save it, or leave out --review."
        )
    return book.close() if rows is None else _spread(book.close(), rows, ratings.firsts)


def _rows_meant(ratings: CorpusRatings, sheets: Sequence[Table], human: str | None) -> Ints:
    """The few rows of a corpus that a person's ratings can be about."""
    shown = [_shown(table) for table in sheets]
    ids = [each for own, _, _ in shown for each in own if each]
    texts = {_letters(each) for _, own, _ in shown for each in own if each}
    return ratings.find(ids, (lambda text: _letters(text) in texts) if texts else None, human)


def _spread(reviews: Reviews, rows: Ints, firsts: Ints) -> Reviews:
    """From the reviews of some rows to those of all."""
    levels: Ints = np.full(firsts.size, MISSING, dtype=np.int8)
    random = np.zeros(firsts.size, dtype=bool)
    levels[firsts[rows]], random[firsts[rows]] = reviews.levels, reviews.random
    return replace(reviews, levels=levels[firsts], random=random[firsts])


def _tables(source: TableSource, encoding: str | None) -> Iterator[tuple[Table, bool]]:
    """The tables of entries in a source, each with whether it was carried from earlier rounds."""
    if is_run(source):
        run = open_run(source, "audit")
        yield from ((table, True) for table in _kept_entries(run))
        for path in sorted(run.folder.glob("review*.xlsx")) if run.folder else ():
            yield from _tables(path, encoding)
        return
    names = _worksheets(source)
    main = sheet.REVIEW if sheet.REVIEW in names else None
    yield read_table(source, {"encoding": encoding, "sheet": main}), False
    if sheet.EARLIER in names and len(names) > 1:
        yield read_table(source, {"sheet": sheet.EARLIER}), True


def _worksheets(source: TableSource) -> list[str]:
    """Empty for anything but a readable workbook; the table reader says what is wrong."""
    import fastexcel

    if isinstance(source, str | os.PathLike) and file_suffix(Path(source)) in WORKBOOK_SUFFIXES:
        with suppress(fastexcel.FastExcelError):
            return fastexcel.read_excel(Path(source).expanduser()).sheet_names
    return []


def _kept_entries(run: Run) -> Iterator[Table]:
    if "reviews" in run.tables:
        yield Table(run.tables["reviews"], str((run.folder or Path()) / "reviews.csv"))


class _Book:
    """Collects entries by item, and refuses any that it cannot place for certain."""

    def __init__(self, ratings: Ratings) -> None:
        self._ratings, self._stamps = ratings, Stamps(ratings)
        self._levels = np.full(len(ratings), MISSING)
        self._random = np.zeros(len(ratings), dtype=bool)
        self._left_empty = np.zeros(len(ratings), dtype=bool)
        self._in_sheet: dict[int, str] = {}
        self._column = ""

    def enter_column(self, column: str, is_random: bool) -> None:
        """Take the ratings in a column of the audited table."""
        self._column = f"the column {column!r}"
        self._levels = self._ratings.person(column, self._ratings.scale)
        self._random = (self._levels != MISSING) & is_random

    def enter(self, table: Table, *, yields: bool) -> bool:
        """Take a sheet's entries, and say whether it had any."""
        scale = self._ratings.scale
        levels = levels_of(scale.encode(table, _entry_column(table)), scale).tolist()
        ids, texts, stamps = _shown(table)
        for at, level in enumerate(levels):
            row = self._find(ids[at], texts[at], stamps[at] or "")
            is_random = row is not None and self._stamps.is_random(stamps[at] or "", row)
            if level == MISSING:
                # Should a later sheet get it rated for being risky, it must not count as random.
                if row is not None:
                    self._left_empty[row] |= is_random
                continue
            if row is None:
                raise InputError(
                    f"{table.place(at)}: {self._ratings.items.table.origin} has no item with the "
                    f"id and text {quoted([cell for cell in (ids[at], texts[at]) if cell])}. Give "
                    "the table that this sheet was made from, or delete the row."
                )
            known = self._levels[row]
            if known not in (MISSING, level) and not yields:
                raise InputError(
                    f"{table.place(at)}: this item is {scale.levels[level]!r} here, but "
                    f"{scale.levels[known]!r} in {self._in_sheet.get(row, self._column)}. "
                    "Keep one reviewer's rating, and empty the other cell."
                )
            self._levels[row] = level if known == MISSING else known
            self._random[row] |= is_random
            self._in_sheet.setdefault(row, table.place(at))
        return any(level != MISSING for level in levels)

    def close(self) -> Reviews:
        """The reviews, spread over all the rows of each item."""
        ratings, levels, random = self._ratings, self._levels, self._random
        entries = [
            (
                ratings.items.ids[row],
                ratings.items.texts[row],
                ratings.scale.levels[levels[row]],
                self._stamps.make(row, random=random[row]),
                bool(random[row]),
            )
            for row in sorted(self._in_sheet)
        ]
        return Reviews(
            levels[ratings.firsts],
            random[ratings.firsts],
            pl.DataFrame(entries, schema=_KEPT, orient="row"),
            int((self._left_empty & (levels == MISSING)).sum()),
        )

    def _find(self, item_id: str | None, text: str | None, stamp: str) -> int | None:
        """The item that a sheet's row shows.

        A spreadsheet turns the id 007 into 7 and may spoil a text's letters, and row numbers move
        when a table is sorted. So any two of the id, the text and the stamp are enough.
        """
        by_id = self._rows_by_id.get(item_id or "")
        if by_id is not None and (
            text is None
            or _letters(text) == _letters(self._ratings.items.texts[by_id])
            or (self._stamps.names(stamp, by_id) and _letters(text) not in self._rows_by_text)
        ):
            return by_id
        by_text = self._rows_by_text.get(_letters(text), []) if text else []
        if not self._ratings.items.columns.id or by_id is None:
            by_text = [row for row in by_text if self._stamps.names(stamp, row)] or by_text
            # Copies of a text without ids are alike in all that a reviewer sees.
            alike = len(by_text) == 1 or not self._ratings.items.columns.id
            return by_text[0] if by_text and alike else None
        lost_zeros = [row for row in by_text if self._ratings.items.ids[row].lstrip("0") == item_id]
        return lost_zeros[0] if len(lost_zeros) == 1 else None

    @cached_property
    def _rows_by_id(self) -> dict[str, int]:
        return dict(zip(self._ratings.items.ids, self._ratings.firsts.tolist(), strict=True))

    @cached_property
    def _rows_by_text(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row in np.unique(self._ratings.firsts).tolist():
            rows.setdefault(_letters(self._ratings.items.texts[row]), []).append(row)
        return rows


def _shown(table: Table) -> list[Sequence[str | None]]:
    """A sheet's ids, texts and stamps; None where it lacks the column."""
    columns = find_columns(table, {})
    if not (columns.id or columns.text):
        raise InputError(f"{table.origin} has no {sheet.ID!r} column. Keep a sheet's columns.")
    return [
        table.text(name).fill_null("").to_list() if name else [None] * len(table)
        for name in (columns.id, columns.text, table.find(sheet.STAMP))
    ]


def _entry_column(table: Table) -> str:
    column = table.find(*_ENTRY_NAMES)
    if column is None:
        raise InputError(
            f"{table.origin} has no column {sheet.ENTRY!r}; its columns are "
            f"{quoted(table.frame.columns, 20)}. Give the person's ratings that heading."
        )
    return column


def _letters(text: str) -> str:
    """What stays of a text when a spreadsheet has changed its spaces and quotation marks."""
    return re.sub(r"[\s\"'‘’“”]+", "", text.casefold())
