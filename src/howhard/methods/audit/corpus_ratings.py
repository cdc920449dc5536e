"""Ratings in a folder of Parquet: a few numbers for each row in memory, and the texts on disk."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from howhard.arrays import Ints
from howhard.data import limits
from howhard.data.corpus import Corpus, Workers, spooled
from howhard.data.formats.cells import is_blank
from howhard.data.items import ItemColumns, Items
from howhard.data.large_tables import LargeTable
from howhard.features.words import SAMPLE_TEXTS
from howhard.methods.audit import ratings
from howhard.methods.audit.rated import levels_of

MOST_HUMAN = 100_000
_MOST_SPELLINGS = 1000


@dataclass(frozen=True)
class CorpusRatings(ratings.BaseRatings):
    """The ratings of a corpus, with its column of judges if it has one."""

    workers: Workers
    judge: str | None

    @property
    def corpus(self) -> Corpus:
        """The files."""
        return self.workers.corpus

    @property
    def columns(self) -> ItemColumns:
        return self.corpus.columns

    @property
    def spans(self) -> Sequence[range]:
        return self.corpus.spans

    def items_at(self, rows: Ints) -> Items:
        return self.corpus.items(self.corpus.take(rows), self.judge)

    def keys(self) -> Iterator[str]:
        key = _key(self.corpus)
        return (each for table in self.corpus.batches([key]) for each in table.text(key).to_list())

    def beside(self, results: Iterable[pl.DataFrame]) -> LargeTable:
        return spooled(self.corpus, results)

    def spaced_texts(self) -> list[str]:
        return self.items_at(np.arange(0, len(self), max(1, len(self) // SAMPLE_TEXTS))).texts

    def find(
        self, ids: Sequence[str], suits: Callable[[str], bool] | None, human: str | None
    ) -> Ints:
        """The rows with one of some ids, a text that `suits`, or a rating in the column `human`."""
        corpus, text = self.corpus, self.columns.text or ""
        human = human and corpus.header.column(human)
        columns = [name for name in (self.columns.id, text, human) if name]
        rows, rated = [np.empty(0, dtype=np.int64)], 0
        for table in corpus.batches(columns) if ids or suits or human else ():
            rows.append(table.rows[corpus.ids(table).is_in(ids).to_numpy()])
            if suits:
                rows.append(table.rows[list(map(suits, table.text(text).to_list()))])
            if human:
                rows.append(table.rows[~is_blank(table.cells(human))])
                rated += rows[-1].size
                limits.check(rated, MOST_HUMAN, "human ratings in a folder", corpus.origin)
        return np.unique(np.concatenate(rows))


def read_corpus_ratings(
    workers: Workers,
    *,
    rating: str | None,
    scale: str | Sequence[str | float] | None,
    judge: str | None,
    human: str | None,
) -> CorpusRatings:
    """Check every row as `read_ratings` would."""
    corpus, header = workers.corpus, workers.corpus.header
    column = ratings.rating_column(header, rating)
    judge, human = judge and header.column(judge), human and header.column(human)
    shaping = [] if scale else [name for name in (column, human) if name]
    spellings = [corpus.distinct(name, _MOST_SPELLINGS).rows for name in shaping]
    examples = corpus.take(np.unique(np.concatenate([[0], *spellings])))
    on = ratings.read_scale(examples, column, scale, human)
    levels: Ints = np.empty(len(corpus), dtype=np.int8)
    for table in corpus.batches([column]):
        levels[table.rows] = levels_of(on.encode(table, column), on)
    _check_items(corpus, judge)
    firsts: Ints = np.arange(len(corpus), dtype=np.int32)
    judges = {"": firsts}
    if judge:
        judges, firsts = _judges(corpus, judge), _firsts(corpus, judge)
    return CorpusRatings(column, on, levels, judges, firsts, workers, judge)


def _key(corpus: Corpus) -> str:
    """Rows are of one item if they share an id or, without ids, a text."""
    return corpus.columns.id or corpus.columns.text or ""


def _check_items(corpus: Corpus, judge: str | None) -> None:
    unnamed = None if judge else ratings.judge_column(corpus.header)
    if unnamed and _key(corpus) and len(corpus.distinct(unnamed, 1)) > 1:
        ratings.check_one_judge(corpus.origin, unnamed, pl.Series(corpus.hashes([_key(corpus)])))
    corpus.check_items(judge)


def _judges(corpus: Corpus, judge: str) -> dict[str, Ints]:
    names = pl.Enum(list(ratings.judge_rows(corpus.distinct(judge, ratings.MOST_JUDGES), judge)))
    codes = np.empty(len(corpus), dtype=np.uint8)
    for table in corpus.batches([judge]):
        codes[table.rows] = table.text(judge).cast(names).to_physical()
    return {name: np.flatnonzero(codes == code) for code, name in enumerate(names.categories)}


def _firsts(corpus: Corpus, judge: str) -> Ints:
    _, starts, item = np.unique(corpus.hashes([_key(corpus)]), True, True)
    firsts, texts = starts[item], corpus.hashes([corpus.columns.text or ""])
    others = np.flatnonzero(texts != texts[firsts])
    # The rows themselves say whether an id has two texts, or two ids only share a hash.
    if others.size:
        suspects = np.union1d(others[:1000], firsts[others[:1000]])
        ratings.first_rows(corpus.items(corpus.take(suspects), judge))
        firsts[others] = others
    return firsts
