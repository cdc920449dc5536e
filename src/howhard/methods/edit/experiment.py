"""Run the solvers on originals, edits and paraphrases, and weigh what came of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from howhard.arrays import Bools, Floats
from howhard.methods.ask import Answers, Panel
from howhard.methods.edit import effects
from howhard.methods.edit.attempts import Attempt
from howhard.methods.edit.claims import Claim
from howhard.methods.edit.effects import Trials, known_mean
from howhard.methods.edit.logits import expected_effect, logit_effect, place_solvers
from howhard.methods.edit.originals import Originals
from howhard.methods.edit.planning import DIRECTIONS, Flip
from howhard.stats.resample import UNKNOWN, Estimate

Row = dict[str, Any]

_NOMINAL_LOGITS = 0.5
"""What a hypothesis is taken to predict when the run gives it no coefficient in logits."""


@dataclass(frozen=True)
class Experiment:
    """Every attempt, with the panel's answers.

    Attributes
    ----------
    ids
        What `answers` answers: the sampled originals, then the accepted rewrites.
    edits, trials
        One entry for each accepted edit.
    ability
        Each solver's place among the originals; NaN if it has none.
    """

    attempts: Sequence[Attempt]
    originals: Originals
    ids: list[str]
    answers: Answers
    edits: list[tuple[Attempt, Flip]]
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
            each.item_id: each.question for each in attempts if each.question and each.row in edited
        }
        answers = panel.answer([*(originals.questions[row] for row in rows), *rewrites.values()])
        # The last row stands for a control that is lacking.
        scores = np.vstack([answers.scores.T, np.full(len(answers.solvers), np.nan)])
        place = {name: at for at, name in enumerate([*rows, *rewrites])}
        controls = {each.row: each for each in attempts if each.accepted and not each.flip}

        def control_of(edit: Attempt, flip: Flip) -> int:
            control = controls.get(edit.row)
            if control is None or any(each.claim == flip.claim for each in control.flipped):
                return -1
            return place[control.item_id]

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
        return cls(attempts, originals, ids, answers, edits, trials, ability, seed)

    def effect(self, claim: Claim | None = None) -> Row:
        """The effect of one hypothesis's edits, or of all, in the predicted direction."""
        trials = self.trials.where(self._chosen(claim))
        in_logits = self.originals.in_logits
        return {
            "accepted": len(trials),
            "controlled": trials.controlled,
            **effects.effect_as_predicted(trials, self.seed).named("effect"),
            **(logit_effect(trials, self.ability, self.seed) if in_logits else UNKNOWN).named(
                "logits"
            ),
        }

    def evidence(self, claim: Claim) -> Row:
        """A hypothesis's verdict, its effect, and how far that may belong to another."""
        trials = self.trials.where(self._chosen(claim))
        others = [edit.side_effects for edit, flip in self.edits if flip.claim == claim]
        alone = trials.where(np.array([not flips for flips in others], dtype=bool))
        commonest = Counter(each.claim.sentence for flips in others for each in flips).most_common(
            1
        )
        predicted = claim.coefficient if self.originals.in_logits else None

        def weighed(some: Trials) -> tuple[str, Estimate, float]:
            effect = effects.effect_as_predicted(some, self.seed)
            expected = expected_effect(some, self.ability, abs(predicted or _NOMINAL_LOGITS))
            return effects.verdict(effect, expected), effect, expected

        (verdict, _, expected), (verdict_alone, effect_alone, _) = weighed(trials), weighed(alone)
        return {
            "verdict": verdict,
            **self.effect(claim),
            "expected": expected,
            "alone": alone.controlled,
            "verdict_alone": verdict_alone,
            **effect_alone.named("effect_alone"),
            "tangled_with": commonest[0][0] if commonest else None,
        }

    def by_direction(self, claim: Claim | None = None) -> dict[str, Row]:
        """The paper's figures for each direction that has edits."""
        groups = self._directions(claim).items()
        return {way: effects.direction_figures(trials, self.seed) for way, trials in groups}

    def by_solver(self, claim: Claim | None = None) -> list[Row]:
        """Each solver's change in accuracy, for each direction that has edits."""
        return [
            {"direction": direction, "model": name, "change": change, "effect": effect}
            for direction, trials in self._directions(claim).items()
            for name, change, effect in zip(
                self.answers.solvers,
                known_mean(trials.edited - trials.original, axis=0).tolist(),
                known_mean(trials.edited - trials.control, axis=0).tolist(),
                strict=True,
            )
        ]

    def _directions(self, claim: Claim | None) -> dict[str, Trials]:
        own = self.trials.where(self._chosen(claim))
        groups = zip(DIRECTIONS, (own.where(own.harder), own.where(~own.harder)), strict=True)
        return {direction: trials for direction, trials in groups if trials}

    def _chosen(self, claim: Claim | None) -> Bools:
        return np.array([claim in (None, flip.claim) for _, flip in self.edits], dtype=bool)
