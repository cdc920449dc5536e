"""Do a job on each batch of a corpus. The job is the same code here and on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

import polars as pl

from howhard.data.corpus import cluster
from howhard.data.corpus.reading import Corpus, CorpusTable
from howhard.progress import progress

Job = Callable[[CorpusTable], pl.DataFrame]
"""From a batch to a frame. A job changes nothing, since a lost worker's batch is done again."""


@dataclass(frozen=True)
class Workers:
    """This process, or the Ray cluster that it is connected to until `connection` closes."""

    corpus: Corpus
    connection: ExitStack | None

    def map(
        self, job: Job, description: str, spans: Sequence[range] | None = None
    ) -> Iterator[pl.DataFrame]:
        """The job's frame for each batch in order, or for those in `spans`."""
        corpus, chosen = self.corpus, self.corpus.spans if spans is None else spans

        def work(number: int) -> pl.DataFrame:
            return job(corpus.read(chosen[number]))

        frames: Iterator[pl.DataFrame] = map(work, range(len(chosen)))
        if self.connection:
            frames = self.connection.enter_context(closing(cluster.map_in_order(work, len(chosen))))
        with progress(description, sum(map(len, chosen))) as advance:
            for frame, span in zip(frames, chosen, strict=True):
                yield frame
                advance(len(span))


@contextmanager
def workers_for(corpus: Corpus, ray: str | None) -> Iterator[Workers]:
    """Work in this process, or with `ray` on the cluster at that address."""
    if ray is None:
        yield Workers(corpus, None)
        return
    with cluster.connected(ray), ExitStack() as connection:
        yield Workers(corpus, connection)
