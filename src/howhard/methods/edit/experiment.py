"""Run the solvers on originals, edits and paraphrases, and lay out what came of it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from howhard.arrays import Bools, Floats
from howhard.methods.ask import Answers, Panel
from howhard.methods.edit import effects
from howhard.methods.edit.attempts import Attempt, drafts_frame
from howhard.methods.edit.claims import Claim
from howhard.methods.edit.effects import Trials, known_mean
from howhard.methods.edit.logits import logit_effect, place_solvers
from howhard.methods.edit.originals import Originals
from howhard.methods.edit.planning import DIRECTIONS, Flip
from howhard.methods.edit.rewriting import draft_of

Row = dict[str, Any]


@dataclass(frozen=True)
class Experiment:
    """Every attempt, with the panel's answers.

    Attributes
    ----------
    ids
        What `answers` answers: the sampled originals, then the accepted rewrites.
    flips, trials
        One entry for each accepted edit.
    ability
        Each solver's place on the run's scale; NaN if it has none.
    """

    attempts: Sequence[Attempt]
    originals: Originals
    ids: list[str]
    answers: Answers
    flips: list[Flip]
    trials: Trials
    ability: Floats
    seed: int

    @classmethod
    def run(
        cls, attempts: Sequence[Attempt], originals: Originals, panel: Panel, seed: int
    ) -> Self:
        """Ask the panel. With no accepted edit, nothing is asked."""
        edits = [(each, each.flip) for each in attempts if each.accepted and each.flip]
        rows = list(dict.fromkeys(attempt.row for attempt in attempts)) if edits else []
        edited = {attempt.row for attempt, _ in edits}
        rewrites = {
            each.item_id: each.question
            for each in attempts
            if each.accepted and each.question and each.row in edited
        }
        answers = panel.answer([*(originals.questions[row] for row in rows), *rewrites.values()])
        # The last column stands for a control that is lacking.
        scores = np.column_stack([answers.scores, np.full(len(answers.solvers), np.nan)]).T
        place = {name: at for at, name in enumerate([*rows, *rewrites])}
        controls = {each.row: each for each in attempts if each.accepted and not each.flip}

        def control_of(edit: Attempt, flip: Flip) -> int:
            control = controls.get(edit.row)
            neutral = control is not None and flip.claim.sentence not in control.changed
            return place[control.item_id] if control and neutral else -1

        source = np.array([edit.row for edit, _ in edits], dtype=np.int64)
        trials = Trials(
            source,
            np.array([flip.direction == "harder" for _, flip in edits], dtype=bool),
            originals.difficulty[source],
            scores[[place[edit.row] for edit, _ in edits]],
            scores[[place[edit.item_id] for edit, _ in edits]],
            scores[[control_of(*edit) for edit in edits]],
        )
        ability = place_solvers(scores[: len(rows)].T, originals.difficulty[rows])
        ids = [*(originals.items.ids[row] for row in rows), *rewrites]
        flips = [flip for _, flip in edits]
        return cls(attempts, originals, ids, answers, flips, trials, ability, seed)

    def evidence(self, claim: Claim | None = None) -> Row:
        """The effect of one hypothesis's edits, or of all, in the predicted direction."""
        trials = self.trials.where(self._edits(claim))
        effect, verdict = effects.weigh(trials, self.seed)
        return {
            "verdict": verdict,
            "accepted": len(trials),
            "controlled": int(np.sum(~np.isnan(trials.effect))),
            **effect.named("effect"),
            **logit_effect(trials, self.ability, self.seed).named("logits"),
        }

    def by_direction(self, claim: Claim | None = None) -> dict[str, Row]:
        """The paper's figures for each direction that has edits."""
        groups = {way: self.trials.where(self._edits(claim, way)) for way in DIRECTIONS}
        return {way: effects.direction_figures(t, self.seed) for way, t in groups.items() if t}

    def by_solver(self, claim: Claim | None = None) -> list[Row]:
        """Each solver's change in accuracy, for each direction that has edits."""
        rows = []
        for direction in DIRECTIONS:
            trials = self.trials.where(self._edits(claim, direction))
            changes = known_mean(trials.edited - trials.original, axis=0).tolist()
            controlled = known_mean(trials.edited - trials.control, axis=0).tolist()
            rows += [
                {"model": name, "direction": direction, "change": change, "effect": effect}
                for name, change, effect in zip(self.answers.solvers, changes, controlled, strict=True)
                if trials
            ]
        return rows

    def attempts_frame(self) -> pl.DataFrame:
        """``edits.csv``: every edit and paraphrase, accepted or not."""
        figures = self._accuracies()
        rows = [self._describe(each) | figures.get(each.item_id, {}) for each in self.attempts]
        texts = ["item_id", "source_id", "kind", "hypothesis", "made", "direction", "verdict", "note"]
        numbers = ["accuracy_before", "accuracy_after", "accuracy_paraphrase", "change", "effect"]
        schema = dict.fromkeys(texts, pl.String()) | dict.fromkeys(numbers, pl.Float64())
        described = pl.DataFrame(rows, schema=schema | {"also_changed": pl.String()})
        old = drafts_frame([draft_of(self.originals, each.row) for each in self.attempts])
        new = drafts_frame([attempt.draft for attempt in self.attempts])
        sources = _flat(old).drop("aliases").rename(lambda name: f"source_{name}")
        return described.hstack(_flat(new)).hstack(sources)

    def _edits(self, claim: Claim | None, direction: str | None = None) -> Bools:
        wanted = [claim in (None, f.claim) and direction in (None, f.direction) for f in self.flips]
        return np.array(wanted, dtype=bool)

    def _accuracies(self) -> Mapping[str, Row]:
        trials = self.trials
        columns = {
            "accuracy_before": known_mean(trials.original),
            "accuracy_after": known_mean(trials.edited),
            "accuracy_paraphrase": known_mean(trials.control),
            "change": trials.change,
            "effect": trials.effect,
        }
        ids = [each.item_id for each in self.attempts if each.accepted and each.flip]
        return dict(zip(ids, pl.DataFrame(columns).iter_rows(named=True), strict=True))

    def _describe(self, attempt: Attempt) -> Row:
        flip = attempt.flip
        sentence = flip.claim.sentence if flip else None
        return {
            "item_id": attempt.item_id,
            "source_id": self.originals.items.ids[attempt.row],
            "kind": "edit" if flip else "paraphrase",
            "hypothesis": sentence,
            "made": str(flip.satisfy).lower() if flip else None,
            "direction": flip.direction if flip else None,
            "verdict": attempt.outcome.value,
            "note": attempt.note,
            "also_changed": "\n".join(s for s in attempt.changed if s != sentence) or None,
        }


def _flat(drafts: pl.DataFrame) -> pl.DataFrame:
    """Lists as JSON text, which is how a run folder would bring them back."""
    return drafts.with_columns(
        pl.Series(
            name,
            [cell and json.dumps(cell, ensure_ascii=False) for cell in drafts[name].to_list()],
            pl.String,
        )
        for name in ("choices", "aliases")
    )
