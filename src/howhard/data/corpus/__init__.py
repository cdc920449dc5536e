"""A folder of Parquet files as one table, worked through in batches: here, or on a Ray cluster."""

from howhard.data.corpus.files import is_corpus
from howhard.data.corpus.reading import Corpus, CorpusTable, open_corpus, refuse_unstreamed
from howhard.data.corpus.results import spooled
from howhard.data.corpus.workers import Workers, workers_for

__all__ = [
    "Corpus",
    "CorpusTable",
    "Workers",
    "is_corpus",
    "open_corpus",
    "refuse_unstreamed",
    "spooled",
    "workers_for",
]
