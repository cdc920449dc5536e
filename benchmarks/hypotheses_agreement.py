"""Whether a model labels several hypotheses in one call as it labels them one at a time."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import DATA
from howhard.data.items import read_items
from howhard.methods.explain.llm.consistency import consistency
from howhard.methods.explain.llm.labelling import Labeller, Sheet

SENTENCES = Path(__file__).with_name("hypotheses_sentences.tsv")
ITEMS = 25
PROBES = [1, 7, 10, 19, 20, 27, 30, 37, 50, 53]
"""The sentences that are also asked singly: from counting to judgement, all along a call."""
WAYS = {"1": (1, 0), "1-again": (1, 1), "15": (15, 0), "30": (30, 0), "60": (60, 0)}
"""Sentences a call, and which sample of the model's replies."""


def collect(way, model, caller):
    """Each item's labels for the probes, asked in one way."""
    per_call, sample = WAYS[way]
    everything = read_items(DATA / "gsm8k" / "items.csv")
    items = everything.take(np.random.default_rng(0).choice(len(everything), ITEMS, replace=False))
    sentences = pl.read_csv(SENTENCES, separator="\t")["sentence"].to_list()
    probes = [sentences[place] for place in PROBES]
    asked = probes if per_call == 1 else sentences
    [labels] = Labeller(model, caller, per_call).fill(Sheet(items, asked, sample))
    frame = pl.DataFrame(labels, asked, orient="row").select(probes).fill_nan(None).cast(pl.Int8)
    return frame.insert_column(0, pl.Series("item_id", items.ids))


def figures(ways):
    """Each way's labels, against those made one at a time."""
    matrices = {way: each.drop("item_id").cast(pl.Float64).to_numpy() for way, each in ways.items()}
    single = matrices.pop("1")
    return {way: consistency(single, matrix) for way, matrix in matrices.items()}
