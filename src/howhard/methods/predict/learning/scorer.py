"""A frozen predictor: plain JSON that scores any batch of items, each apart from the others."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl

from howhard.arrays import Floats, Ints
from howhard.data.items import Items
from howhard.data.names import quoted
from howhard.data.runs import plain
from howhard.errors import InputError
from howhard.methods.irt import probability
from howhard.methods.predict.candidates import as_given
from howhard.methods.predict.learning.familiarity import Familiarity
from howhard.methods.predict.learning.fit import Fit
from howhard.methods.predict.learning.reasons import reasons
from howhard.methods.predict.learning.recipe import Blocks, Evidence, Recipe, judged_blocks
from howhard.models.encoders import DEFAULT_ENCODER, EncoderSpec, encoder_name

DOCUMENT = "scorer"
"""The document of a run of `predict` that holds its scorer."""

_BATCH_ROWS = 10_000


@dataclass(frozen=True)
class Scorer:
    """What was learnt from measured items.

    Attributes
    ----------
    fits
        One for each set of blocks that an item may have, the best first. The last suits any item.
    encoder
        The name of the encoder, if the fits use one.
    judge
        The language model and how it was asked, if one judged the training items.
    abilities, discrimination
        The run's models, and the slope of a typical item's curve.
    """

    unit: str
    recipe: Recipe
    fits: Sequence[Fit]
    familiarity: Familiarity
    encoder: str | None = None
    judge: Mapping[str, Any] | None = None
    abilities: Mapping[str, float] = field(default_factory=dict)
    discrimination: float = 1.0

    def to_json(self) -> dict[str, Any]:
        """The scorer as JSON values."""
        return dict(plain(asdict(self)))

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """The scorer that `to_json` stored."""
        parts = {
            "recipe": Recipe.from_json(stored["recipe"]),
            "fits": [Fit.from_json(fit) for fit in stored["fits"]],
            "familiarity": Familiarity.from_json(stored["familiarity"]),
        }
        return cls(**{**stored, **parts})

    def uses(self, block: str) -> bool:
        """Whether any fit has a block, such as "rating"."""
        return any(block in fit.blocks for fit in self.fits)

    def score(
        self,
        items: Items,
        *,
        chance: Sequence[str] = (),
        encoder: EncoderSpec | None = None,
        judged: Blocks | None = None,
        cache: bool = True,
    ) -> pl.DataFrame:
        """Predict each item's difficulty from that item alone.

        Parameters
        ----------
        chance
            Models of the run, each of which gets a column ``chance_MODEL``.
        encoder
            Needed again only if the scorer's is a service, a file or an object.
        judged
            A language model's blocks. By default, from the items' own candidates and ratings.
        cache
            Keep the encoder's vectors on disk.

        Returns
        -------
        ``difficulty``, ``low``, ``high``, the chances, ``unfamiliar``, ``reasons`` and ``basis``.
        """
        check_models(chance, self.abilities)
        encoder = self._encoder(encoder)
        if judged is None:
            given = self.uses("rating") or self.uses("candidates")
            judged = judged_blocks(as_given(items)) if given else {}
        frames = []
        for start in range(0, len(items), _BATCH_ROWS):
            rows = np.arange(start, min(start + _BATCH_ROWS, len(items)))
            batch = items if len(rows) == len(items) else items.take(rows)
            evidence = self.recipe.measure(batch, encoder, cache=cache)
            evidence = evidence.adding({name: values[rows] for name, values in judged.items()})
            frames.append(self._scores(batch, evidence, chance))
        return pl.concat(frames)

    def _scores(self, items: Items, evidence: Evidence, chance: Sequence[str]) -> pl.DataFrame:
        self._check_width(evidence)
        groups = self.recipe.groups_of(items)
        new_group = (~groups.is_in(list(self.recipe.groups))).fill_null(False).to_numpy()
        unfamiliar = self.familiarity.unfamiliar(evidence) | new_group
        has = {name: evidence.has(name) for fit in self.fits for name in fit.blocks}
        suits = [np.all([has[name] for name in fit.blocks], axis=0) for fit in self.fits]
        chosen: Ints = np.argmax(suits, axis=0)
        frames = []
        for number in np.unique(chosen):
            fit, rows = self.fits[number], np.flatnonzero(chosen == number)
            own = evidence if len(rows) == len(items) else evidence.take(rows)
            parts = {name: fit.contributions(name, own.blocks[name]) for name in fit.blocks}
            difficulty = fit.intercept + np.sum([p.sum(axis=1) for p in parts.values()], axis=0)
            columns = {
                "row": rows,
                "difficulty": difficulty,
                "low": difficulty - fit.radius,
                "high": difficulty + fit.radius,
                **{f"chance_{model}": self._chance(model, difficulty, fit) for model in chance},
                "unfamiliar": unfamiliar[rows],
                "reasons": reasons(self.recipe, own, parts),
                "basis": fit.basis,
            }
            frames.append(pl.DataFrame(columns))
        return pl.concat(frames).sort("row").drop("row").fill_nan(None)

    def _chance(self, model: str, difficulty: Floats, fit: Fit) -> Floats:
        """Averaged over the fit's errors, since a curve at the prediction would be too sure."""
        likely = difficulty[:, None] + fit.errors
        return np.asarray(probability(self.abilities[model], likely, self.discrimination).mean(1))

    def _encoder(self, given: EncoderSpec | None) -> EncoderSpec | None:
        stored = self.encoder
        # A run folder is not the user's word that texts may be sent to a service.
        runs_here = stored in (None, DEFAULT_ENCODER) or re.fullmatch(r"hf/[^@]+", stored or "")
        if given is None and runs_here:
            return stored
        if given is None or encoder_name(given) != stored:
            raise InputError(
                f"This scorer was fitted with the encoder {stored}. Name that one with --encoder."
                if stored
                else "This scorer was fitted with no encoder. Leave --encoder out."
            )
        return given

    def _check_width(self, evidence: Evidence) -> None:
        width = len(self.fits[-1].weights.get("meaning", ()))
        if width and evidence.blocks["meaning"].shape[1] != width:
            raise InputError(
                f"The encoder {self.encoder} no longer gives vectors of {width} numbers. "
                "Predict from the run of `explain` again."
            )


def check_models(models: Sequence[str], abilities: Mapping[str, float]) -> None:
    """Refuse a model whose ability the run did not measure."""
    if models and not abilities:
        raise InputError(
            "--chance needs models' abilities, and this run has none. "
            "Give a run of `howhard explain` on responses."
        )
    for model in models:
        if model not in abilities:
            nearest = difflib.get_close_matches(model, abilities, 5, 0)
            raise InputError(f"The run has no model {model!r}. The nearest are {quoted(nearest)}.")
