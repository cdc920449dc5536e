"""Merge hypotheses that say the same thing, or that hold for the same items."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from howhard.arrays import Floats
from howhard.features.numbers import numbers_in
from howhard.methods.explain.hypotheses import Hypothesis
from howhard.models.encoders import EncoderUnavailable, encode

SAME_MEANING = 0.88
"""The cosine under the default encoder above which two drafts are one."""

_FEWEST_TO_COMPARE = 10
_TURNS_MEANING = re.compile(
    r"\b(?:no|not|never|none|without|only|exactly|least|most|more|fewer|less|before|after)\b|n't"
)


def sentence_key(sentence: str) -> str:
    """What two sentences share if they differ only in case, spacing or a full stop."""
    return " ".join(sentence.casefold().split()).rstrip(".")


def count_repeats(hypotheses: Iterable[Hypothesis]) -> Counter[Hypothesis]:
    """Count equal sentences under the first of them, in order of appearance."""
    first: dict[str, Hypothesis] = {}
    return Counter(first.setdefault(sentence_key(each.sentence), each) for each in hypotheses)


def merge_drafts(drafts: Iterable[Hypothesis]) -> dict[Hypothesis, int]:
    """Fold each draft into an earlier or commoner one of the same meaning, and count them."""
    counts = count_repeats(drafts)
    ordered = [draft for draft, _ in counts.most_common()]
    try:
        similarity = similarities([draft.sentence for draft in ordered])
    except EncoderUnavailable:
        # Refinement merges drafts too, so a run with a local model can go on offline.
        return dict(counts.most_common())
    merged: Counter[int] = Counter()
    for index, draft in enumerate(ordered):
        twins = (kept for kept in merged if similarity[index, kept] > SAME_MEANING)
        merged[next(twins, index)] += counts[draft]
    return {ordered[index]: times for index, times in merged.most_common()}


def related_parts(drafts: Mapping[Hypothesis, int], count: int) -> list[Mapping[Hypothesis, int]]:
    """Cut counted drafts into at most `count` equal parts that keep like drafts together."""
    if count == 1 or len(drafts) <= count:
        return [drafts]
    from scipy.cluster.hierarchy import leaves_list, linkage

    listed = list(drafts)
    sentences = [draft.sentence for draft in listed]
    try:
        order = leaves_list(linkage(encode(sentences), "ward"))
    except EncoderUnavailable:
        order = np.argsort(sentences)
    parts = (sorted(part) for part in np.array_split(order, count))
    return [{listed[row]: drafts[listed[row]] for row in part} for part in parts]


def similarities(sentences: Sequence[str]) -> Floats:
    """Cosines between sentences, or 0 where their numbers, negations or comparisons differ.

    An encoder can hardly tell "at least 3 steps" from "at least 6 steps", or from "at most 3".
    """
    vectors = encode(sentences)
    lower = pl.Series("sentence", sentences, dtype=pl.String).str.to_lowercase()
    numbers = lower.to_frame().select(numbers_in(pl.col("sentence"))).to_series().to_list()
    marks = [
        repr((sorted(set(values)), sorted(set(_TURNS_MEANING.findall(sentence)))))
        for values, sentence in zip(numbers, lower, strict=True)
    ]
    _, mark = np.unique(marks, return_inverse=True)
    return np.where(mark[:, None] == mark, vectors @ vectors.T, 0.0)


def equal_columns(labels: Floats) -> dict[int, int]:
    """Map each column of labels to an earlier one that has the same labels, if there is one.

    Rare properties can coincide by chance, so they are left apart.
    """
    first: dict[bytes, int] = {}
    common = np.minimum((labels == 1).sum(axis=0), (labels == 0).sum(axis=0)) >= _FEWEST_TO_COMPARE
    twins = {
        column: first.setdefault(np.nan_to_num(labels[:, column], nan=-1).tobytes(), column)
        for column in np.flatnonzero(common).tolist()
    }
    return {column: twin for column, twin in twins.items() if twin != column}
