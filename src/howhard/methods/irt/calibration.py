"""A fitted scale: item parameters that can be stored, and used to place other models and items."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from howhard.arrays import Floats, Ints
from howhard.data.runs import RunSource, open_run
from howhard.errors import InputError
from howhard.methods.irt.bands import Bands
from howhard.methods.irt.counts import Counts
from howhard.methods.irt.curves import Curves
from howhard.methods.irt.estimate import fit_curves
from howhard.methods.irt.posterior import posterior
from howhard.methods.irt.uncertainty import Coupling

DOCUMENT = "calibration"
"""The run's document that holds a calibration. Any run that carries it can be an anchor."""

_FLATTEST = 0.1
_FINE_BANDS = 100
# A model can come from outside the calibrating pool, whose prior would then drag it back.
_OUTSIDER_CHANCE, _OUTSIDER_SD = 0.01, 4.0


@dataclass(frozen=True)
class Measured:
    """Estimates and their standard errors, NaN where there is no evidence."""

    value: Floats
    se: Floats


@dataclass(frozen=True)
class Calibration:
    """Items on a scale.

    Attributes
    ----------
    irt
        ``"rasch"`` or ``"2pl"``.
    ability_sd
        The spread of the calibrating models on the reported scale: 1 for the 2PL.
    item_prior
        Whether the items have posteriors, which placing a model then averages over.
    """

    irt: str
    ability_sd: float
    item_prior: bool
    item_ids: Sequence[str]
    curves: Curves
    difficulty_se: Floats
    discrimination_se: Floats

    @classmethod
    def of(
        cls,
        item_ids: Sequence[str],
        curves: Curves,
        coupling: Coupling | None = None,
        *,
        item_prior: bool,
    ) -> Self:
        """From fitted curves."""

        def error(*direction: Floats) -> Floats:
            growth = coupling.items(np.array(direction)) if coupling else 1
            return np.asarray(np.sqrt(np.sum(np.square(direction), axis=0) * growth))

        if not curves.slope_sd.any():
            errors = error(curves.level_sd), np.zeros(len(item_ids))
            return cls("rasch", float(curves.slope[0]), item_prior, item_ids, curves, *errors)
        steepness = _steepness(curves)
        lever = -curves.intercept / np.copysign(steepness, curves.slope) - curves.pivot
        difficulty_se = error(curves.level_sd / steepness, lever * curves.slope_sd / steepness)
        slope_se = error(np.zeros(len(item_ids)), curves.slope_sd)
        return cls("2pl", 1.0, item_prior, item_ids, curves, difficulty_se, slope_se)

    @classmethod
    def from_run(cls, source: RunSource) -> Self:
        """The calibration of a run of `measure`, or of one that measured on its way."""
        run = open_run(source)
        if DOCUMENT not in run.documents:
            raise InputError(
                f"{run.folder or 'This result'} holds no measured items. Give a run of "
                "`howhard measure`, or of `howhard explain` on responses."
            )
        stored = run.documents[DOCUMENT]
        items, unit = stored["items"], stored["ability_sd"]

        def column(name: str) -> Floats:
            return np.full(len(items["item_id"]), items.get(name, unit * (name == "slope")), float)

        curves = Curves(*(column(field.name) for field in fields(Curves)))
        errors = column("difficulty_se"), column("discrimination_se")
        return cls(stored["irt"], unit, stored["item_prior"], items["item_id"], curves, *errors)

    def document(self) -> dict[str, Any]:
        """The calibration as JSON values."""
        columns = {**vars(self.curves), "difficulty_se": self.difficulty_se}
        if self.has_slopes:
            columns["discrimination_se"] = self.discrimination_se
        else:
            columns = {name: columns[name] for name in ("intercept", "level_sd", "difficulty_se")}
        items = {name: values.tolist() for name, values in columns.items()}
        return {
            "irt": self.irt,
            "ability_sd": self.ability_sd,
            "item_prior": self.item_prior,
            "items": {"item_id": list(self.item_ids), **items},
        }

    @property
    def has_slopes(self) -> bool:
        return self.irt == "2pl"

    @property
    def unit(self) -> str:
        return "standard deviations of ability" if self.has_slopes else "logits"

    @property
    def difficulty(self) -> Floats:
        """Higher is harder, even for an item whose curve is flat or falls."""
        return -self.curves.intercept / (_steepness(self.curves) if self.has_slopes else 1)

    @property
    def discrimination(self) -> Floats:
        return self.curves.slope / self.ability_sd

    def positions(self, item_ids: Sequence[str]) -> Ints:
        """Where each item is in this calibration, or -1."""
        known = {item_id: position for position, item_id in enumerate(self.item_ids)}
        return np.array([known.get(item_id, -1) for item_id in item_ids], dtype=np.int64)

    def take(self, positions: Ints) -> Self:
        return replace(
            self,
            item_ids=[self.item_ids[position] for position in positions.tolist()],
            curves=self.curves.take(positions),
            difficulty_se=self.difficulty_se[positions],
            discrimination_se=self.discrimination_se[positions],
        )

    def joined(self, other: Self) -> Self:
        return replace(
            self,
            item_ids=[*self.item_ids, *other.item_ids],
            curves=self.curves.joined(other.curves),
            difficulty_se=np.append(self.difficulty_se, other.difficulty_se),
            discrimination_se=np.append(self.discrimination_se, other.discrimination_se),
        )

    def place_models(self, item_ids: Sequence[str], counts: Counts) -> Measured:
        """Estimate abilities on this scale. Each model's depends on its own responses alone.

        `item_ids` name the columns of `counts`. Those that the calibration lacks are ignored.
        """
        positions = self.positions(item_ids)
        known = np.flatnonzero(positions >= 0)
        counts = counts.take(np.arange(counts.shape[0]), known)
        curves = self.curves.take(positions[known])
        curves = curves if self.item_prior else curves.without_uncertainty()
        wider = max(_OUTSIDER_SD / float(np.median(_steepness(curves))), 2.0)
        inside, outside = posterior(counts, curves), posterior(counts, curves.rescaled(0, wider))
        outsider = outside.log_evidence + math.log(_OUTSIDER_CHANCE) > inside.log_evidence
        mean = np.where(outsider, wider * outside.mean, inside.mean)
        variance = np.where(outsider, wider**2 * outside.variance, inside.variance)
        unit = np.where(counts.model_attempts > 0, self.ability_sd, np.nan)
        return Measured(unit * mean, unit * np.sqrt(variance))

    def calibrate(
        self, item_ids: Sequence[str], counts: Counts, abilities: Measured
    ) -> tuple[Self, bool]:
        """Put other items on this scale, and say whether their fit converged."""
        ability, sd = abilities.value / self.ability_sd, abilities.se / self.ability_sd
        bands = Bands.of(counts, ability, sd**2, _FINE_BANDS)
        curves, converged = fit_curves(
            bands, self.curves, slopes=self.has_slopes, item_prior=self.item_prior
        )
        new = self.of(item_ids, curves, item_prior=self.item_prior)
        # The error that all the abilities share moves every new item with it.
        shared = np.mean(abilities.se**2) / ability.size
        return replace(new, difficulty_se=np.sqrt(new.difficulty_se**2 + shared)), converged


def _steepness(curves: Curves) -> Floats:
    return np.maximum(np.abs(curves.slope), _FLATTEST)
