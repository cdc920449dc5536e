"""What a run of `audit` keeps."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from howhard.data.runs import Run
from howhard.methods.audit import sheet
from howhard.methods.audit.judging import BaseStudy, Judged, judge_figures
from howhard.methods.audit.queue import Queue, make_queue
from howhard.methods.audit.rated import MISSING, level_names
from howhard.methods.audit.ratings import BaseRatings
from howhard.methods.audit.similar import similar_rows

COLUMNS = (
    "risk",
    "rank",
    "suggested",
    "leans",
    "flagged",
    "similar",
    "suggested_risk",
    "reviewer_rating",
)
_RISK_UNITS = {
    "default": "a score from 0 to 1, not a probability",
    "exactw": "minus the sum of the item's slacks",
    "most2": "minus the sum of the item's slacks",
    "logprob": "minus the judge's confidence",
}


def as_run(
    study: BaseStudy,
    judges: list[Judged],
    settings: dict[str, Any],
    riskiest: int | None,
    random: int | None,
) -> Run:
    """Draw the next sheet, and gather the run's files."""
    ratings, reviews = study.ratings, study.reviews
    reviewed = np.unique(ratings.firsts[reviews.levels != MISSING]).size
    # Each round draws afresh, though the seed stays the same.
    rng = np.random.default_rng([study.seed, reviewed, 1])
    queue = make_queue(ratings, judges, riskiest, random, rng)
    similar = _similar_table(study, judges, queue)
    figures = [{"judge": judged.name, **judge_figures(study, judged)} for judged in judges]
    calibrated = any(judged.scorer.is_calibrated for judged in judges)
    summary = {
        "settings": settings,
        "units": {
            "risk": "the probability that this reviewer's rating differs from the judge's"
            if calibrated
            else _RISK_UNITS[study.method],
            "consistency": "the mean slack of a pair of texts",
        },
        "n_rows": len(ratings),
        "n_missing": int((ratings.levels == MISSING).sum()),
        "calibrated": calibrated,
        "n_human": reviewed,
        "n_random_skipped": reviews.skipped,
        "sheet": {"riskiest": queue.riskiest.size, "random": queue.random.size},
        **({"judges": figures} if settings["judge"] else figures[0]),
    }
    tables = {
        "judges": pl.DataFrame(figures, infer_schema_length=None),
        "similar": similar.drop("row"),
        **({"reviews": reviews.entries} if reviews.entries.height else {}),
    }
    sheets = {}
    if queue.riskiest.size or queue.random.size:
        content = sheet.review_sheet(ratings, queue.riskiest, queue.random, reviews.entries, rng)
        sheets[sheet.FILE] = content
    documents = {"scorers": {judged.name: judged.scorer.to_json() for judged in judges}}
    items = ratings.beside(_item_results(study, judges, queue, similar))
    return Run("audit", items, summary, tables, documents, sheets)


def _similar_table(study: BaseStudy, judges: Sequence[Judged], queue: Queue) -> pl.DataFrame:
    """A row for each text that is like a flagged one. ``row`` is the flagged one's position."""
    ratings = study.ratings
    pairs = []
    for judged in judges:
        flagged = np.flatnonzero(queue.flagged[judged.rows])
        if not flagged.size:
            continue
        pool, too_high = judged.rated.take(judged.sample), judged.scores.too_high[flagged]
        found = similar_rows(judged.scorer, judged.rated.take(flagged), too_high, pool)
        pairs += [
            (judged.name, judged.rows[at], judged.rows[judged.sample[other]])
            for at, others in zip(flagged, found, strict=True)
            for other in others
        ]
    schema = {"judge": pl.String, "row": pl.Int64, "other": pl.Int64}
    names, rows, others = pl.DataFrame(pairs, schema=schema, orient="row")
    needed = np.union1d(rows, others)
    shown = ratings.excerpt(needed)
    own, like = (np.searchsorted(needed, each) for each in (rows, others))
    return pl.DataFrame(
        {
            "row": rows,
            "judge": names,
            "item_id": shown.ids.gather(own),
            "similar_id": shown.ids.gather(like),
            "similar_text": shown.texts.gather(like),
            "similar_rating": level_names(shown.levels[like], ratings.scale),
        }
    )


def _item_results(
    study: BaseStudy, judges: Sequence[Judged], queue: Queue, similar: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    """Our columns of ``items.csv``, for each batch."""
    ratings, scale = study.ratings, study.ratings.scale
    other = pl.format("{} ({})", "similar_id", "similar_rating")
    listed = similar.group_by("row").agg(other.str.join("; ").alias("similar")).sort("row")
    columns = COLUMNS if (study.reviews.levels != MISSING).any() else COLUMNS[:-2]
    for span, scored in zip(ratings.spans, _scores(ratings, judges), strict=True):
        rows = slice(span.start, span.stop)
        own = listed.filter(pl.col("row").is_between(span[0], span[-1]))
        nothing = pl.repeat(None, len(span), dtype=pl.String, eager=True)
        whole = scored.with_columns(
            rating=level_names(ratings.levels[rows], scale),
            rank=pl.Series(queue.rank[rows], nan_to_null=True).cast(pl.Int64),
            flagged=queue.flagged[rows],
            similar=nothing.scatter(own["row"] - span.start, own["similar"]),
            reviewer_rating=level_names(study.reviews.levels[rows], scale),
        )
        yield _reviewed(whole).select("rating", *columns)


def _scores(ratings: BaseRatings, judges: Sequence[Judged]) -> Iterator[pl.DataFrame]:
    """The judges' scores for each batch, in the table's order."""
    edges = [0, *(span.stop for span in ratings.spans)]
    for bounds in zip(*(pairwise(np.searchsorted(j.rows, edges)) for j in judges), strict=True):
        parts = [(judged, slice(*own)) for judged, own in zip(judges, bounds, strict=True)]
        in_order = np.argsort(np.concatenate([j.rows[own] for j, own in parts]), kind="stable")
        frames = (pl.DataFrame(j.scores.take(own).columns(ratings.scale)) for j, own in parts)
        yield pl.concat(frames)[in_order]


def _reviewed(scored: pl.DataFrame) -> pl.DataFrame:
    """A reviewed row takes the person's rating, and needs no further check."""
    person, risk = pl.col("reviewer_rating"), pl.col("risk")
    return scored.with_columns(
        suggested=person.fill_null(pl.col("suggested")),
        risk=pl.when(person.is_not_null() & risk.is_not_null()).then(0.0).otherwise(risk),
        suggested_risk=pl.when(person.is_not_null()).then(0.0).otherwise("suggested_risk"),
        leans=pl.when(person.is_null()).then("leans"),
    )


def as_given(run: Run) -> pl.DataFrame:
    """The table that an earlier audit read: its items, less what it added."""
    settings, items = run.summary["settings"], run.items
    ours = {"item_id", "rating", *COLUMNS}
    moved = {
        name: name.removeprefix("input_")
        for name in items.columns
        if name.startswith("input_") and name.removeprefix("input_").casefold() in ours
    }
    given = items.drop(ours, strict=False).rename(moved)
    # An input column that only repeated one of ours was not kept apart.
    lost = {settings["id_column"]: "item_id", settings["rating"]: "rating"}
    return given.with_columns(
        items[own].alias(name) for name, own in lost.items() if name and name not in given
    )
