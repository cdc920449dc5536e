"""Every method beside a person's ratings, which change no score."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from howhard.arrays import Floats, Ints
from howhard.errors import InputError
from howhard.methods.audit.evaluation import found_after, measures
from howhard.methods.audit.judging import Judged, Study, audit_judge
from howhard.methods.audit.rated import MISSING

CALIBRATED = "calibrated"
_SHARES = np.linspace(0, 1, 101)


def compare(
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
