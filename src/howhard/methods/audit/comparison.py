"""Every method beside a person's ratings, which change no score."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from howhard.arrays import Floats, Ints
from howhard.data.runs import Run
from howhard.errors import InputError, MissingExtraError
from howhard.methods.audit.evaluation import found_after, measures
from howhard.methods.audit.geometry import GEOMETRIC_METHODS
from howhard.methods.audit.judging import Judged, Study, audit_judge
from howhard.methods.audit.rated import MISSING
from howhard.methods.audit.ratings import read_confidence, widened
from howhard.methods.audit.scorer import fewest_levels
from howhard.models.encoders import EncoderSpec, EncoderUnavailable, encode_rows

CALIBRATED = "calibrated"
_SHARES = np.linspace(0, 1, 101)


def evaluated(
    run: Run, study: Study, judges: list[Judged], against: str, encoder: EncoderSpec
) -> Run:
    """Add the evaluation. A method that lacks its encoder or its column is left out, and named."""
    ratings, settings = study.ratings, run.summary["settings"]
    table = ratings.items.table
    scale = ratings.scale
    if not run.summary["scale_declared"]:
        scale = widened(scale, table, against)
    person = ratings.person(against, scale)
    rivals, left_out = {}, {}
    try:
        ratings.check_levels(fewest_levels("default"), table.origin)
    except InputError:
        left_out["default, exactw and most2"] = "A judge gives one level throughout."
    else:
        rivals["default"] = study if study.method == "default" else replace(study, vectors=None)
        try:
            vectors = (
                encode_rows(ratings.items.texts, encoder)
                if study.vectors is None
                else study.vectors
            )
            rivals |= dict.fromkeys(GEOMETRIC_METHODS, replace(study, vectors=vectors))
        except (EncoderUnavailable, MissingExtraError) as error:
            left_out["exactw and most2"] = str(error)
    column = None
    try:
        column, sureness = read_confidence(table, settings["confidence"])
        rivals["logprob"] = replace(study, vectors=None, confidence=sureness)
    except InputError:
        if settings["confidence"]:
            raise
        left_out["logprob"] = "There is no confidence column; name one with --confidence."
    tables = _compare(judges, rivals, person, scale.levels.index(ratings.scale.levels[0]))
    means = tables["evaluation"].drop("judge").fill_nan(None)
    means = means.group_by("method", maintain_order=True).mean()
    if len(judges) > 1:
        means = means.drop("roc_auc_low", "roc_auc_high")
    evaluation = {
        "methods": {row.pop("method"): row for row in means.to_dicts()},
        "encoder": encoder,
        "confidence": column,
        "left_out": left_out,
    }
    summary = {**run.summary, "evaluation": evaluation}
    return replace(run, summary=summary, tables={**run.tables, **tables})


def _compare(
    judges: list[Judged], rivals: Mapping[str, Study], against: Ints, shift: int
) -> dict[str, pl.DataFrame]:
    """The tables ``evaluation`` and ``found``, over the rows that the run did not learn from.

    Parameters
    ----------
    rivals
        For each method, the study that it scores.
    against
        The person's ratings, on a scale with `shift` more levels below the judge's.
    """
    rows: list[dict[str, Any]] = []
    curves = []
    for judged in judges:
        person = against[judged.rows]
        for method, risk, suggested in _methods(judged, rivals):
            used = judged.unchecked & (person != MISSING) & ~np.isnan(risk)
            if not used.any():
                continue
            differs = (judged.rated.levels + shift != person)[used]
            agreement = (suggested + shift == person)[used].mean()
            figures = measures(risk[used], differs) | {"agreement": agreement}
            rows.append({"judge": judged.name, "method": method, **figures})
            found = found_after(risk[used], differs, _SHARES)
            curve = {"method": method, "share": _SHARES, "reviewed": _SHARES * used.sum()}
            curves.append(pl.DataFrame({**curve, "found": found}))
    if not rows:
        raise InputError(
            "No rated item is left to evaluate: --against needs ratings of items that "
            "--human and --review do not cover."
        )
    found_by_all = pl.concat(curves).group_by("method", "share", maintain_order=True).sum()
    return {"evaluation": pl.DataFrame(rows), "found": found_by_all.drop("share")}


def _methods(judged: Judged, rivals: Mapping[str, Study]) -> Iterator[tuple[str, Floats, Ints]]:
    own = CALIBRATED if judged.scorer.is_calibrated else judged.scorer.method
    yield own, judged.scores.risk, judged.scores.suggested
    for method, study in rivals.items():
        if method != own:
            alone = replace(study, method=method).without_reviews()
            yield method, audit_judge(alone, judged.name).scores.risk, judged.rated.levels
