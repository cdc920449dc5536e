"""The tables and figures of a run, from a placement and its diagnostics."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from howhard.arrays import Bools, Floats, Ints
from howhard.data.responses import Responses
from howhard.methods.irt import model_checks
from howhard.methods.irt.calibration import Calibration
from howhard.methods.irt.copies import Copies
from howhard.methods.irt.counts import Counts
from howhard.methods.irt.estimate import STEEPEST_SLOPE
from howhard.methods.irt.guessing import Guessing
from howhard.methods.irt.item_checks import ItemChecks
from howhard.methods.irt.placing import Placement
from howhard.methods.irt.short_form import ShortForm, short_form

_FEWEST_FOR_KEYS = 3


@dataclass(frozen=True)
class Measurement:
    """Everything that `measure` finds.

    Attributes
    ----------
    counts
        All the responses, unweighted.
    groups
        The linked group of each model and each item; None under an anchor.
    chance
        For each item with responses, the chance of a lucky guess, or NaN.
    """

    responses: Responses
    counts: Counts
    placement: Placement
    groups: tuple[Ints, Ints] | None
    chance: Floats
    short_form_size: int

    @cached_property
    def calibration(self) -> Calibration:
        """The placement's, with standard errors that allow for copies among the models."""
        fitted = self.placement.calibration
        return replace(
            fitted,
            difficulty_se=fitted.difficulty_se * self._widening,
            discrimination_se=fitted.discrimination_se * self._widening,
        )

    def items(self) -> pl.DataFrame:
        """The item table, with a row for every item."""
        fitted, checks, counts = self.calibration, self._checks, self.counts
        spread, answered = self._on_item_rows, self.responses.spread
        columns: dict[str, Any] = {
            "difficulty": spread(fitted.difficulty),
            "difficulty_se": spread(fitted.difficulty_se),
        }
        if fitted.has_slopes:
            columns["discrimination"] = spread(fitted.discrimination)
            columns["discrimination_se"] = spread(fitted.discrimination_se)
            columns["intercept"] = spread(fitted.curves.intercept)
        bands, chosen = self.placement.bands, self._short_form.items
        information = (bands.size / bands.size.sum()).astype(np.float32) @ checks.information
        suspicion = checks.columns["suspicion"]
        ranks = _places(np.argsort(-suspicion, kind="stable"), suspicion.size)
        columns |= {
            "accuracy": answered(counts.item_correct / counts.item_attempts),
            "n": _whole(np.nan_to_num(answered(counts.item_attempts))),
            "flags": _joined(self._flags),
            "suspicion": spread(suspicion),
            "suspicion_rank": _whole(spread(np.where(np.isnan(suspicion), np.nan, ranks))),
            **{name: spread(values) for name, values in checks.columns.items()},
            "information": spread(information / fitted.ability_sd**2),
            "short_form": _whole(spread(_places(chosen, suspicion.size))),
        }
        if self.groups and self._group_count != 1:
            columns["linked_group"] = _whole(answered(self.groups[1]))
        return self.responses.items.output(columns)

    def models(self) -> pl.DataFrame:
        """The model table, in input order."""
        placement, counts, standing = self.placement, self.counts, self._standing
        names = pl.Series(self.responses.models, dtype=pl.String)

        def spread(values: Any) -> Floats:
            return _scatter(values, placement.models, len(names))

        def first_names(firsts: Ints) -> pl.Series:
            others = np.where(firsts == np.arange(firsts.size), np.nan, placement.models[firsts])
            return names.gather(_whole(spread(others)))

        columns: dict[str, Any] = {
            "model": names,
            "ability": spread(placement.ability.value),
            "ability_se": spread(placement.ability.se),
            "accuracy": counts.model_correct / counts.model_attempts,
            "n": _whole(counts.model_attempts),
            "tier": _whole(spread(standing.tier)),
            "best_rank": _whole(spread(standing.better + 1)),
            "worst_rank": _whole(spread(placement.models.size - standing.worse)),
            "copy_of": first_names(self._copies.original),
            "family": first_names(self._copies.family),
        }
        if guessing := self._guessing:
            above = spread(np.where(guessing.tested, guessing.above, np.nan))
            columns["above_chance"] = _whole(above).cast(pl.Boolean)
        if self.groups and self._group_count != 1:
            columns["linked_group"] = self.groups[0]
        return pl.DataFrame(columns)

    def short_form(self) -> pl.DataFrame:
        """The short form's items in the order chosen, with its reliability up to each."""
        ids = pl.Series(self.calibration.item_ids, dtype=pl.String).gather(self._short_form.items)
        return pl.DataFrame({"item_id": ids, "reliability": self._short_form.reliability})

    def figures(self) -> dict[str, Any]:
        """The summary's figures."""
        placement, copies, form = self.placement, self._copies, self._short_form
        effective = np.unique(copies.family).size
        item_reliability = self._item_reliability()
        accuracy = placement.counts.model_correct / placement.counts.model_attempts
        ability, unit = placement.ability, self.calibration.ability_sd
        return {
            "n_models": self.counts.shape[0],
            "n_items": len(self.responses.items),
            "n_measured_models": placement.models.size,
            "n_measured": placement.items.size,
            "linked_groups": self._group_count,
            "loglik": placement.loglik,
            "converged": placement.converged,
            "iterations": placement.iterations,
            "ability_sd": unit,
            "median_difficulty_se": np.median(self.calibration.difficulty_se),
            "median_ability_se": np.median(ability.se),
            "item_reliability": item_reliability,
            "model_reliability": self._model_reliability,
            "discrimination": self._slope_figures(),
            "models_disagree": placement.counts.has_disagreement,
            "all_wrong_models": np.sum(accuracy == 0),
            "all_right_models": np.sum(accuracy >= 1),
            "duplicates": copies.duplicates,
            "copies": placement.models.size - np.unique(copies.original).size,
            "effective_models": effective,
            "se_widening": self._widening,
            "more_models_needed": model_checks.models_needed(item_reliability, effective),
            "repeat_correlation": placement.repeat_correlation,
            "models_differ": self._standing.better.any(),
            "keys_checked": self._keys_checked,
            "tiers": self._standing.tier.max(),
            "pairs_that_differ": self._standing.share_of_pairs_that_differ,
            "chance": self._guessing and self._guessing.figures(),
            "flags": {name: flagged.sum() for name, flagged in self._flags.items()},
            "short_form": {
                "items": form.items.size,
                "reliability": form.reliability[-1] if form.items.size else None,
                "reliability_of_all": form.reliability_of_all,
            },
        }

    @cached_property
    def _checks(self) -> ItemChecks:
        partial_credit = self.responses.provenance["partial_credit"]
        curves = self.placement.calibration.curves
        bands, keys = self.placement.bands, self._keys_checked
        return ItemChecks.of(bands, curves, partial_credit=partial_credit, check_keys=keys)

    @cached_property
    def _flags(self) -> dict[str, Bools]:
        flags = {name: self._on_item_rows(some) == 1 for name, some in self._checks.flags.items()}
        unanswered = np.isnan(self.responses.spread(0))
        unplaced = np.isnan(self._on_item_rows(0))
        return flags | {"unlinked": unplaced & ~unanswered, "no_responses": unanswered}

    @cached_property
    def _short_form(self) -> ShortForm:
        flags = self._checks.flags
        unsound = flags["suspect_key"] | flags["low_discrimination"]
        eligible = ~unsound & (self.calibration.curves.slope > 0)
        sizes = self.placement.bands.size
        return short_form(self._checks.information, sizes, eligible, self.short_form_size)

    @cached_property
    def _copies(self) -> Copies:
        placement, member = self.placement, self.placement.bands.member
        by_band = placement.counts.over_items(self._checks.variance.T.astype(np.float64))
        variance = np.broadcast_to(by_band, (member.size, by_band.shape[1]))
        counts = self.counts.take(placement.models, placement.items)
        return Copies.find(counts, variance[np.arange(member.size), member])

    @property
    def _widening(self) -> float:
        return self._copies.design_effect**0.5 if self.groups else 1.0

    @cached_property
    def _standing(self) -> model_checks.Standing:
        return model_checks.Standing.of(self.placement.ability, self._model_reliability)

    @cached_property
    def _model_reliability(self) -> float | None:
        ability = self.placement.ability
        prior_variance = self.placement.calibration.ability_sd**2
        found = model_checks.reliability(ability.value, ability.se**2, prior_variance)
        own_slopes = self.groups and self.placement.calibration.has_slopes
        return model_checks.unless_luck(found, self.placement.counts) if own_slopes else found

    @cached_property
    def _guessing(self) -> Guessing | None:
        return Guessing.find(self.placement.counts, self.chance[self.placement.items])

    @property
    def _keys_checked(self) -> bool:
        """Guessers agree on wrong options by habit, which would look like wrong keys."""
        guessed = self._guessing and self._guessing.dominates
        return self.placement.models.size >= _FEWEST_FOR_KEYS and not guessed

    @property
    def _group_count(self) -> int | None:
        return int(self.groups[0].max()) if self.groups else None

    def _item_reliability(self) -> float | None:
        placement, fitted = self.placement, self.calibration
        if placement.prior is None or not placement.counts.has_disagreement:
            return None
        curves, flags = fitted.curves, self._checks.flags
        # Without a prior, an item that all or none get right has an arbitrary estimate.
        kept = fitted.item_prior | ~(flags["all_right"] | flags["all_wrong"])
        variance = (curves.level_sd**2 + (curves.pivot * curves.slope_sd) ** 2)[kept]
        prior_variance = placement.prior.covariance[0, 0]
        alone = model_checks.reliability(curves.intercept[kept], variance, prior_variance)
        return None if alone is None else max(1 - (1 - alone) * self._widening**2, 0)

    def _slope_figures(self) -> dict[str, Any] | None:
        prior, curves = self.placement.prior, self.calibration.curves
        if prior is None or not prior.has_slopes:
            return None
        variance = self.calibration.discrimination_se**2
        return {
            "reliability": model_checks.reliability(curves.slope, variance, prior.covariance[1, 1]),
            "negative": np.sum(curves.slope < 0),
            "at_limit": np.sum(np.abs(curves.slope) > 0.99 * STEEPEST_SLOPE),
        }

    def _on_item_rows(self, values: Any) -> Floats:
        rows = self.responses.item_rows[self.placement.items]
        return _scatter(values, rows, len(self.responses.items))


def _scatter(values: Any, positions: Ints, size: int) -> Floats:
    spread = np.full(size, np.nan)
    spread[positions] = values
    return spread


def _places(order: Ints, size: int) -> Floats:
    """Each position's place in `order`, from 1, or NaN."""
    return _scatter(np.arange(1, order.size + 1), order, size)


def _whole(values: Floats) -> pl.Series:
    return pl.Series(values, nan_to_null=True).cast(pl.Int64)


def _joined(flags: Mapping[str, Bools]) -> pl.Series:
    codes = sum(flagged.astype(np.int64) << bit for bit, flagged in enumerate(flags.values()))
    distinct, which = np.unique(codes, return_inverse=True)
    texts = [";".join(n for bit, n in enumerate(flags) if code >> bit & 1) for code in distinct]
    return pl.Series(texts, dtype=pl.String).gather(which)
