"""`predict --from` on a folder of Parquet: fit once, then score each batch apart."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass

import polars as pl

from howhard.data.corpus import CorpusTable, Workers, spooled
from howhard.data.items import name_in_output
from howhard.data.runs import Run
from howhard.methods.predict.candidates import as_given, brings_judgements
from howhard.methods.predict.learning.prediction import learnt_summary
from howhard.methods.predict.learning.recipe import FeatureSet, judged_blocks
from howhard.methods.predict.learning.remarks import remark_notices, remarks
from howhard.methods.predict.learning.scorer import DOCUMENT, Scorer, check_models
from howhard.methods.predict.learning.training import Training, scorer_for
from howhard.models.encoders import EncoderSpec


@dataclass(frozen=True)
class _Scoring:
    """The job for a batch. Its column ``remarks`` is only counted."""

    scorer: Scorer
    encoder: EncoderSpec | None
    chance: Sequence[str]
    readings: Mapping[str, int]
    fitted: Set[str]

    def __call__(self, table: CorpusTable) -> pl.DataFrame:
        items = table.corpus.items(table)
        if any(self.readings.values()):
            items = items.as_part_of(self.readings)
        judged = judged_blocks(as_given(items)) if brings_judgements(items) else {}
        # Each text is met once, and a corpus's vectors would fill the disk.
        scores = self.scorer.score(
            items, chance=self.chance, encoder=self.encoder, judged=judged, cache=False
        )
        marks = remarks(self.scorer.recipe, items, self.fitted, judged, scores["basis"])
        return scores.with_columns(question=pl.Series(items.texts), remarks=marks.to_struct())


def predict_corpus(
    workers: Workers,
    run: Run,
    *,
    features: FeatureSet,
    encoder: EncoderSpec | None,
    chance: Sequence[str],
    seed: int,
) -> Run:
    """Score every row on the scale of a run of `explain`, or as a run of `predict` did."""
    corpus = workers.corpus
    training = None if run.command == "predict" else Training(run, features, encoder)
    scorer = training.fit(seed) if training else scorer_for(run, features=features)
    check_models(chance, scorer.abilities)
    corpus.check_items()
    readings: Counter[str] = Counter()
    if corpus.columns.answer:
        for frame in workers.map(_count_readings, "Reading answers"):
            readings.update(frame.row(0, named=True))
    fitted = training.fitted_questions if training else frozenset()
    frames = workers.map(_Scoring(scorer, encoder, chance, readings, fitted), "Scoring")
    bases: Counter[str] = Counter()
    totals: Counter[str] = Counter()
    rows = spooled(corpus, (_counted(frame, bases, totals) for frame in frames))
    results = rows.empty.columns[1 : rows.empty.columns.index("question")]
    answer = name_in_output(corpus.header, rows.empty.columns, corpus.columns.answer)
    summary = {
        "settings": {"model": None, "encoder": scorer.encoder, "chance": chance, "seed": seed},
        "notices": [
            *corpus.notices,
            *(training.notices if training else []),
            *remark_notices(scorer.recipe, totals, labelled=False),
        ],
        "corpus": corpus.summary,
        "units": dict.fromkeys(["difficulty", "low", "high"], scorer.unit),
        "columns": {"results": results, "answer": answer},
        "n_items": len(corpus),
        "n_missing": totals["missing"],
        "why_missing": None,
        "flags": {},
        "learnt": learnt_summary(scorer, bases, totals["unfamiliar"]),
    }
    return Run("predict", rows, summary, documents={DOCUMENT: scorer.to_json()})


def _count_readings(table: CorpusTable) -> pl.DataFrame:
    return pl.DataFrame(table.corpus.items(table).count_readings())


def _counted(frame: pl.DataFrame, bases: Counter[str], totals: Counter[str]) -> pl.DataFrame:
    bases.update(dict(frame["basis"].value_counts().iter_rows()))
    totals.update(frame.select("unfamiliar", "remarks").unnest("remarks").sum().row(0, named=True))
    totals["missing"] += frame["difficulty"].null_count()
    return frame.drop("remarks")
