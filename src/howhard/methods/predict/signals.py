"""From judgements to numbers: the scores of each question, and the table of candidates."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from howhard.arrays import Floats
from howhard.methods.predict.candidates import Judgement
from howhard.methods.predict.popularity import Popularity
from howhard.methods.predict.qdaps import debias, qdaps


def plain_signals(judgements: Sequence[Judgement]) -> dict[str, Floats]:
    """The scores that need no popularity, NaN where a question has none."""
    return {
        **_shape(judgements, [each.plausibilities for each in judgements]),
        "direct_rating": np.array([each.rating for each in judgements]),
        "uncertainty": np.array([each.uncertainty for each in judgements]),
    }


def debiased_signals(
    judgements: Sequence[Judgement], popularity: Popularity, alpha: float
) -> dict[str, Floats]:
    """``qdaps`` and ``mean_plausibility`` once famous answers are discounted."""
    fame = (np.array([popularity.scaled[c.answer] for c in j.candidates]) for j in judgements)
    scores = [debias(j.plausibilities, f, alpha) for j, f in zip(judgements, fame, strict=True)]
    return _shape(judgements, scores)


def candidate_table(
    ids: Sequence[str], judgements: Sequence[Judgement], popularity: Popularity, alpha: float
) -> pl.DataFrame:
    """A row for each candidate. The columns about popularity are empty if debiasing did not run."""
    listed = [each for judgement in judgements for each in judgement.candidates]
    found = [popularity.lookups.get(each.answer) for each in listed]
    plausibility = np.array([each.plausibility for each in listed], dtype=np.float64)
    fame = np.array([popularity.scaled.get(each.answer, np.nan) for each in listed])
    owners = [id_ for id_, j in zip(ids, judgements, strict=True) for _ in j.candidates]
    return pl.DataFrame(
        {
            "item_id": pl.Series(owners, dtype=pl.String),
            "answer": pl.Series([each.answer for each in listed], dtype=pl.String),
            "plausibility": plausibility,
            "popularity": fame,
            "debiased": debias(plausibility, fame, alpha),
            "justification": pl.Series([each.justification for each in listed], dtype=pl.String),
            "page": pl.Series([each and each.page for each in found], dtype=pl.String),
            "views": pl.Series([each and each.views for each in found], dtype=pl.Float64),
            "lookup": pl.Series([each and each.status for each in found], dtype=pl.String),
        }
    )


def _shape(judgements: Sequence[Judgement], scores: Sequence[Floats]) -> dict[str, Floats]:
    means = [
        each.mean() if each.size and not judgement.relative else np.nan
        for judgement, each in zip(judgements, scores, strict=True)
    ]
    return {"qdaps": np.array(list(map(qdaps, scores))), "mean_plausibility": np.array(means)}
