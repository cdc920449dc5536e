"""What a run of `predict` keeps."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from howhard.arrays import Floats
from howhard.data.items import Items
from howhard.data.runs import Run
from howhard.methods.predict.candidates import Judgement
from howhard.methods.predict.debiasing import Debiased
from howhard.methods.predict.learning import DOCUMENT, Prediction
from howhard.methods.predict.qdaps import default_difficulty
from howhard.methods.predict.signals import candidate_table, plain_signals

LOOKUP_FAILED = "look-up failed"
UNITS = {
    "difficulty": "0 to 1",
    "qdaps": "0 to 1",
    "mean_plausibility": "0 to 100",
    "direct_rating": "0 to 100",
    "uncertainty": "nats per token",
}


@dataclass(frozen=True)
class Scored:
    """All that was found of the items. There is a judgement for each of them, or for none."""

    items: Items
    judgements: Sequence[Judgement]
    debiased: Debiased
    prediction: Prediction | None

    @cached_property
    def signals(self) -> dict[str, Floats]:
        """The scores before debiasing, less those that no item has."""
        signals = plain_signals(self.judgements)
        listed = any(each.candidates or each.flag for each in self.judgements)
        return {
            name: values
            for name, values in signals.items()
            if np.isfinite(values).any() or (listed and name in ("qdaps", "mean_plausibility"))
        }

    @cached_property
    def difficulty(self) -> Floats:
        """On the run's scale, or else from 0 to 1."""
        if self.prediction:
            return self.prediction.scores["difficulty"].to_numpy()
        return default_difficulty(self._signal("direct_rating"), self._signal("mean_plausibility"))

    @property
    def n_missing(self) -> int:
        """How many items have no difficulty."""
        return int(np.isnan(self.difficulty).sum())

    def to_evaluate(self) -> dict[str, Floats]:
        """Our scores by name, without debiasing and with it."""
        return {"difficulty": self.difficulty, **self._with_debiased(self.debiased.held_out)}

    def as_run(self, summary: Mapping[str, Any], accuracy: Floats | None) -> Run:
        """Gather the run's files around the verb's own part of the summary."""
        prediction, debiased = self.prediction, self.debiased
        results = prediction.scores.to_dict() if prediction else self._default_columns()
        results |= self._judged_columns()
        if accuracy is not None:
            results["accuracy"] = pl.Series(accuracy)
        items = self.items.output({**results, "question": self.items.texts})
        units = {name: unit for name, unit in UNITS.items() if name in results}
        if prediction:
            units |= dict.fromkeys(["difficulty", "low", "high"], prediction.scorer.unit)
        figures = {
            "units": units,
            "columns": {"results": list(results), "answer": self.items.columns_in(items)["answer"]},
            "n_items": len(self.items),
            "n_missing": self.n_missing,
            "flags": Counter(filter(None, results.get("flags", ()))),
            "debiasing": debiased.summary,
            **({"learnt": prediction.summary} if prediction else {}),
        }
        tables = {}
        if "qdaps" in results:
            tables["candidates"] = candidate_table(
                self.items.ids, self.judgements, debiased.popularity, debiased.alpha
            )
        documents = {DOCUMENT: prediction.scorer.to_json()} if prediction else {}
        return Run("predict", items, {**summary, **figures}, tables, documents)

    def _signal(self, name: str) -> Floats:
        return self.signals.get(name, np.full(len(self.items), np.nan))

    def _with_debiased(self, debiased: Mapping[str, Floats]) -> dict[str, Floats]:
        if not debiased or "qdaps" not in self.signals:
            return self.signals
        return self.signals | {
            "qdaps": debiased["qdaps"],
            "qdaps_raw": self.signals["qdaps"],
            "mean_plausibility_debiased": debiased["mean_plausibility"],
        }

    def _default_columns(self) -> dict[str, pl.Series]:
        rated = np.isfinite(self._signal("direct_rating"))
        basis = pl.Series([None, "candidates", "rating"])
        chosen = np.isfinite(self.difficulty).astype(np.int64) + rated
        return {"difficulty": pl.Series(self.difficulty), "basis": basis.gather(chosen)}

    def _judged_columns(self) -> dict[str, pl.Series]:
        numbers = self._with_debiased(self.debiased.signals)
        columns = {name: pl.Series(values) for name, values in numbers.items()}
        for name, part in [("rating_reason", "reason"), ("best_answer", "best_answer")]:
            if any(texts := [getattr(each, part) for each in self.judgements]):
                columns[name] = pl.Series(texts, dtype=pl.String)
        if self.judgements:
            columns["flags"] = pl.Series(map(self._flag, self.judgements), dtype=pl.String)
        return columns

    def _flag(self, judgement: Judgement) -> str | None:
        fame = self.debiased.popularity.scaled
        failed = fame and any(np.isnan(fame[each.answer]) for each in judgement.candidates)
        return LOOKUP_FAILED if failed else judgement.flag
