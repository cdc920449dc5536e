"""The audit of a folder of Parquet, whose batches workers encode and score."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import polars as pl

from howhard.arrays import Ints
from howhard.data.corpus import CorpusTable, Workers
from howhard.data.scales import Scale
from howhard.methods.audit.corpus_ratings import CorpusRatings
from howhard.methods.audit.geometry import LevelSums
from howhard.methods.audit.judging import BaseStudy
from howhard.methods.audit.rated import Rated, levels_of
from howhard.methods.audit.ratings import confidence_in
from howhard.methods.audit.scorer import Scorer, Scores
from howhard.models.encoders import EncoderSpec, encode_rows


@dataclass(frozen=True)
class CorpusStudy(BaseStudy):
    """A study of a corpus, with the encoder and the column of confidence that its method uses."""

    ratings: CorpusRatings
    encoder: EncoderSpec | None
    confidence: str | None

    def rows_of(self, name: str) -> "_OnDisk":
        read, rows = self.ratings, self.ratings.judges[name]
        reader = _Reader(read.column, read.scale, read.judge, name, self.encoder, self.confidence)
        return _OnDisk(read.levels[rows], rows, reader, read.workers)


@dataclass(frozen=True)
class _Reader:
    """All that a worker needs to find one judge's ratings in a batch."""

    column: str
    scale: Scale
    judge: str | None
    name: str
    encoder: EncoderSpec | None
    confidence: str | None

    def rated(self, table: CorpusTable) -> Rated:
        if self.judge:
            table = table.take((table.text(self.judge) == self.name).to_numpy())
        texts = table.text(table.corpus.columns.text or "")
        return Rated(
            texts,
            levels_of(self.scale.encode(table, self.column), self.scale),
            None if self.encoder is None else encode_rows(texts.to_list(), self.encoder),
            None if self.confidence is None else confidence_in(table, self.confidence),
        )

    def sums(self, table: CorpusTable) -> pl.DataFrame:
        rated = self.rated(table)
        assert rated.vectors is not None
        return pl.DataFrame(vars(LevelSums.of(rated.vectors, rated.levels, len(self.scale))))

    def scores(self, scorer: Scorer, table: CorpusTable) -> pl.DataFrame:
        return pl.DataFrame(vars(scorer.score(self.rated(table))))


@dataclass(frozen=True)
class _OnDisk:
    """One judge's `rows` of a corpus."""

    levels: Ints
    rows: Ints
    reader: _Reader
    workers: Workers

    def take(self, rows: Ints) -> Rated:
        return self.reader.rated(self.workers.corpus.take(self.rows[rows]))

    def sums(self, level_count: int) -> LevelSums | None:
        if self.reader.encoder is None:
            return None
        frames = self.workers.map(self.reader.sums, "Encoding", self._spans())
        return reduce(operator.add, (LevelSums(*(c.to_numpy() for c in each)) for each in frames))

    def scores(self, scorer: Scorer) -> Scores:
        kinds = (np.float64, np.int8, np.bool_, np.float64)
        scores = Scores(*(np.empty(self.rows.size, dtype=kind) for kind in kinds))  # type: ignore[arg-type]
        start = 0
        for frame in self.workers.map(
            partial(self.reader.scores, scorer), "Scoring", self._spans()
        ):
            for name, values in vars(scores).items():
                values[start : start + frame.height] = frame[name]
            start += frame.height
        return scores

    def _spans(self) -> Sequence[range]:
        """The batches that hold any of the rows."""
        spans = self.workers.corpus.spans
        counts = np.diff(np.searchsorted(self.rows, [0, *(span.stop for span in spans)]))
        return [span for span, count in zip(spans, counts, strict=True) if count]
