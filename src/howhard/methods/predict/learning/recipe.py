"""What is measured of each item, in named blocks of columns. No row depends on another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import polars as pl

from howhard.arrays import Bools, Floats, Ints
from howhard.data import names
from howhard.data.items import Items, read_items
from howhard.data.tables import ReadOptions
from howhard.errors import InputError
from howhard.features import PROPERTIES, item_features
from howhard.methods.explain import Category, Explanation, Hypothesis, Threshold, label_by_rule
from howhard.methods.predict.candidates import Judgement
from howhard.methods.predict.signals import plain_signals
from howhard.models.encoders import EncoderSpec, encode

FeatureSet = Literal["all", "counts"]
Blocks = Mapping[str, Floats]
"""Matrices with a row for each item. A row of NaN means that the item lacks that block."""

OPTIONAL_BLOCKS = ("rating", "group", "hypotheses", "columns", "candidates")
"""Those that an item may lack besides its answer, the most useful first."""


@dataclass(frozen=True)
class Count:
    """A built-in property that varies among the training items.

    Attributes
    ----------
    low, high
        Its range there. A new value is held to it.
    cuts
        The thresholds of the run's hypotheses about it.
    stated_at
        The threshold at which a reason states it.
    """

    name: str
    low: float
    high: float
    cuts: Sequence[float]
    stated_at: float

    @property
    def block(self) -> str:
        """The block that it belongs to: "question" or "answer"."""
        return PROPERTIES[self.name].about


@dataclass(frozen=True)
class Evidence:
    """What was measured of some items, with each `Count` as it was before it was held."""

    blocks: Blocks
    counts: Mapping[str, Floats]

    def has(self, block: str) -> Bools:
        """Which items have a block."""
        if block not in self.blocks:
            return np.zeros(len(self.blocks["question"]), dtype=bool)
        values = self.blocks[block]
        return np.asarray(~np.isnan(values).all(axis=1) | (block == "question"))

    def adding(self, blocks: Blocks) -> Self:
        """With more blocks."""
        return replace(self, blocks={**self.blocks, **blocks})

    def take(self, rows: Ints) -> Self:
        """That of some of the items."""
        parts = (self.blocks, self.counts)
        return type(self)(*({name: each[rows] for name, each in part.items()} for part in parts))


@dataclass(frozen=True)
class Recipe:
    """How to measure an item.

    Attributes
    ----------
    columns, hypotheses
        The run's selected hypotheses that a column decides, and those that a model must.
    answer_lengths
        The lengths, in characters, of answers like the training items'. None if they had none.
    """

    language: str
    counts: Sequence[Count]
    columns: Sequence[Hypothesis]
    hypotheses: Sequence[Hypothesis]
    group_column: str | None
    groups: Sequence[str]
    answer_lengths: Sequence[float] | None

    @classmethod
    def of(cls, items: Items, explanation: Explanation, groups: Sequence[str]) -> Self:
        """The recipe that suits the training items."""
        features = item_features(items, language=explanation.language)
        rules = [each.rule for each in explanation.hypotheses if isinstance(each.rule, Threshold)]
        counts = []
        for name in features.names:
            values = features.column(name)
            values = values[~np.isnan(values)]
            if values.size and (low := values.min()) < (high := values.max()):
                cuts = [rule.at_least for rule in rules if rule.name == name]
                above_usual = values[values > min(np.median(values), values.mean())].min()
                stated_at = cuts[0] if cuts else float(f"{above_usual:.2g}")
                counts.append(Count(name, float(low), float(high), cuts, stated_at))
        lengths = [len(answer) for answer in items.answers if answer]
        usual = np.quantile(lengths, [0.01, 0.99]) if 2 * len(lengths) >= len(items) else None
        return cls(
            explanation.language,
            counts,
            [each for each in explanation.hypotheses if isinstance(each.rule, Category)],
            [each for each in explanation.hypotheses if each.rule is None],
            explanation.group_column,
            groups,
            None if usual is None else (usual * [0.5, 4]).tolist(),
        )

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """The recipe that `dataclasses.asdict` turned into JSON values."""
        counts = [Count(**each) for each in stored["counts"]]
        if unknown := [each.name for each in counts if each.name not in PROPERTIES]:
            raise InputError(
                f"The run uses the property {unknown[0]!r}, which this howhard does not have. "
                "Predict from the run of `explain` again."
            )
        listed = {k: [*map(Hypothesis.from_json, stored[k])] for k in ("columns", "hypotheses")}
        return cls(**{**stored, "counts": counts, **listed})

    def usable_answers(self, items: Items) -> Bools:
        """Which items have an answer of the training items' kind: "18" is no worked solution."""
        shortest, longest = self.answer_lengths or (np.inf, 0)
        lengths = np.array([len(answer or "") for answer in items.answers])
        return np.asarray((lengths >= shortest) & (lengths <= longest))

    def groups_of(self, items: Items) -> pl.Series:
        """Each item's group, null where it has none."""
        column = self.group_column and items.table.find(self.group_column)
        blank = pl.repeat(None, len(items), dtype=pl.String, eager=True)
        return items.table.text(column) if column else blank

    def measure(self, items: Items, encoder: EncoderSpec | None, *, cache: bool = True) -> Evidence:
        """Measure all that needs no language model. Without an encoder, there is no "meaning"."""
        answered = self.usable_answers(items)
        wanted = [each for each in self.counts if each.block == "question" or answered.any()]
        features = item_features(items, language=self.language, names=[c.name for c in wanted])
        values = np.nan_to_num(np.asfortranarray(features.values))
        counts = dict(zip(features.names, values.T, strict=True))
        blocks = {"question": self._columns("question", counts, len(items))}
        if answered.any():
            columns = self._columns("answer", counts, len(items))
            blocks["answer"] = np.where(answered[:, None], columns, np.nan)
        if self.columns:
            blocks["columns"] = label_by_rule(self.columns, items)
        if self.groups:
            group = self.groups_of(items).cast(pl.Enum(self.groups), strict=False).to_physical()
            number = group.cast(pl.Float64).to_numpy()[:, None]
            marks = number == np.arange(len(self.groups))
            blocks["group"] = np.where(np.isnan(number), np.nan, marks)
        if encoder is not None:
            texts = items.whole_texts()
            blocks["meaning"] = encode(texts, encoder, cache=cache).astype(np.float64)
        return Evidence(blocks, counts)

    def _columns(self, block: str, counts: Mapping[str, Floats], size: int) -> Floats:
        """For each count of the block, its logarithm and then its hypotheses."""
        columns: list[Floats | Bools] = []
        for each in self.counts:
            if each.block == block:
                held = np.clip(counts[each.name], each.low, each.high)
                columns += [signed_log(held), *(held >= cut for cut in each.cuts)]
        return np.array(columns, dtype=np.float64).reshape(len(columns), size).T


def signed_log(values: Floats) -> Floats:
    """A logarithm that suits counts, which may be 0, and grades, which may be negative."""
    return np.asarray(np.copysign(np.log1p(np.abs(values)), values))


def judged_blocks(judgements: Sequence[Judgement], labels: Floats | None = None) -> Blocks:
    """The blocks that come from a language model, given its labels for `Recipe.hypotheses`."""
    signals = plain_signals(judgements)
    shape = np.column_stack([signals["mean_plausibility"], signals["qdaps"]])
    shape[np.isnan(shape).any(axis=1)] = np.nan
    blocks = {"rating": signals["direct_rating"][:, None], "candidates": shape}
    return blocks if labels is None else blocks | {"hypotheses": labels}


def without_answers(items: Items, hidden: Bools) -> Items:
    """The items, with no reference answer in the rows that are `hidden`."""
    table, parts = items.table, items.columns
    answers = [name for name in (parts.answer, table.find(*names.ALIASES)) if name]
    if not answers or not hidden.any():
        return items
    frame = table.frame.with_columns(pl.when(pl.Series(~hidden)).then(pl.col(answers)).name.keep())
    options = ReadOptions(
        id_column=parts.id,
        text_column=parts.text,
        answer_column=parts.answer,
        choices_column=",".join(parts.choices),
    )
    return read_items(replace(table, frame=frame), options)
