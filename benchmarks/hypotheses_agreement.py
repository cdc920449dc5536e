"""Whether a model labels several hypotheses in one call as it labels them one at a time."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import DATA
from howhard.data.items import read_items
from howhard.methods.explain.llm.consistency import consistency
from howhard.methods.explain.llm.labelling import Labeller, Sheet

SENTENCES = Path(__file__).with_name("hypotheses_sentences.tsv")
ITEMS, ITEMS_REPEATED = 40, 20
SIZES = (15, 30, 60)
PROBES = slice(1, None, 5)
"""The sentences that are also asked singly, spread over the places in a call."""


def collect(model, caller):
    """A row for each item, probe and way of asking, with its label."""
    everything = read_items(DATA / "gsm8k" / "items.csv")
    items = everything.take(np.random.default_rng(0).choice(len(everything), ITEMS, replace=False))
    sentences = pl.read_csv(SENTENCES, separator="\t")["sentence"].to_list()
    probes = sentences[PROBES]
    labeller = Labeller(model, caller, per_call=len(sentences))
    calls = {
        size: [Sheet(items, sentences[at : at + size]) for at in range(0, len(sentences), size)]
        for size in SIZES
    }
    filled = iter(labeller.fill(*(sheet for sheets in calls.values() for sheet in sheets)))
    labels = {
        f"{size} a call": np.hstack([next(filled) for _ in sheets])[:, PROBES]
        for size, sheets in calls.items()
    }
    singly = Labeller(model, caller, per_call=1)
    [labels["1 a call"]] = singly.fill(Sheet(items, probes))
    repeated = Sheet(items.take(np.arange(ITEMS_REPEATED)), probes, sample=1)
    [labels["1 a call, again"]] = singly.fill(repeated)
    rows = [
        {"asked": asked, "item_id": item_id, **dict(zip(probes, row, strict=True))}
        for asked, matrix in labels.items()
        for item_id, row in zip(items.ids, matrix.tolist(), strict=False)
    ]
    return pl.DataFrame(rows).fill_nan(None).cast(dict.fromkeys(probes, pl.Int8))


def figures(labels):
    """Each way of asking, against the labels made one at a time."""
    matrices = {
        asked: rows.drop("asked", "item_id").cast(pl.Float64).to_numpy()
        for (asked,), rows in labels.group_by("asked", maintain_order=True)
    }
    single = matrices.pop("1 a call")
    return [
        {"asked": asked, **consistency(single[: len(matrix)], matrix)}
        for asked, matrix in matrices.items()
    ]
