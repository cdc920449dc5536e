"""The tables of an audit's run folder."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from howhard.data.runs import Run
from howhard.methods.audit.judging import Judged, Study
from howhard.methods.audit.queue import Queue
from howhard.methods.audit.rated import MISSING, level_names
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


def similar_table(study: Study, judges: Sequence[Judged], queue: Queue) -> pl.DataFrame:
    """A row for each text that is like a flagged one. ``row`` is the flagged one's position."""
    ratings = study.ratings
    pairs = []
    for judged in judges:
        flagged = np.flatnonzero(queue.flagged[judged.rows])
        pool, too_high = judged.rated.take(judged.sample), judged.scores.too_high[flagged]
        found = similar_rows(judged.scorer, judged.rated.take(flagged), too_high, pool)
        pairs += [
            (judged.name, judged.rows[at], judged.rows[judged.sample[other]])
            for at, others in zip(flagged, found, strict=True)
            for other in others
        ]
    schema = {"judge": pl.String, "row": pl.Int64, "other": pl.Int64}
    names, rows, others = pl.DataFrame(pairs, schema=schema, orient="row")
    return pl.DataFrame(
        {
            "row": rows,
            "judge": names,
            "item_id": ratings.ids.gather(rows),
            "similar_id": ratings.ids.gather(others),
            "similar_text": ratings.texts.gather(others),
            "similar_rating": level_names(ratings.levels[others.to_numpy()], ratings.scale),
        }
    )


def items_table(
    study: Study, judges: Sequence[Judged], queue: Queue, similar: pl.DataFrame
) -> pl.DataFrame:
    """``items.csv``. A reviewed row takes the person's rating, and needs no further check."""
    ratings, scale = study.ratings, study.ratings.scale
    in_order = np.argsort(np.concatenate([judged.rows for judged in judges]), kind="stable")
    scored = pl.concat([pl.DataFrame(judged.scores.columns(scale)) for judged in judges])[in_order]
    person, risk = pl.col("reviewer_rating"), pl.col("risk")
    other = pl.format("{} ({})", "similar_id", "similar_rating")
    listed = similar.group_by("row").agg(other.str.join("; ").alias("similar")).sort("row")
    nothing = pl.repeat(None, len(ratings), dtype=pl.String, eager=True)
    scored = scored.with_columns(
        rating=level_names(ratings.levels, scale),
        rank=pl.Series(queue.rank, nan_to_null=True).cast(pl.Int64),
        flagged=queue.flagged,
        similar=nothing.scatter(listed["row"], listed["similar"]),
        reviewer_rating=level_names(study.reviews.levels, scale),
    ).with_columns(
        suggested=person.fill_null(pl.col("suggested")),
        risk=pl.when(person.is_not_null() & risk.is_not_null()).then(0.0).otherwise(risk),
        suggested_risk=pl.when(person.is_not_null()).then(0.0).otherwise("suggested_risk"),
        leans=pl.when(person.is_null()).then("leans"),
    )
    columns = COLUMNS if (study.reviews.levels != MISSING).any() else COLUMNS[:-2]
    return ratings.items.output(scored.select("rating", *columns).to_dict())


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
