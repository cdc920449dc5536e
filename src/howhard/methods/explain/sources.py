"""What a source of hypotheses is shown, and what it hands back.

Labels are float matrices of items by hypotheses: 1 for yes, 0 for no and NaN for not known.
The `Items` that a source receives keep none of the input's other columns, except those named as
hypotheses, so that a difficulty cannot reach it through them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from howhard.arrays import Bools, Floats, Ints
from howhard.data.items import Items
from howhard.methods.explain.hypotheses import Hypothesis


@dataclass(frozen=True)
class Evidence:
    """The generation and verification pools: all that a source may learn from.

    Attributes
    ----------
    items, difficulty
        The items of both pools, in input order, and their difficulties (higher is harder).
    verification
        True for the verification pool, false for the generation pool.
    groups
        Each item's group as a whole number from 0, if the run has groups.
    """

    items: Items
    difficulty: Floats
    verification: Bools
    groups: Ints | None = None


@dataclass(frozen=True)
class Candidates:
    """Hypotheses put forward for selection.

    Attributes
    ----------
    hypotheses
        Sentences, no two alike.
    labels
        Shape (items of the evidence, hypotheses).
    verification_only
        Whether selection must leave out the generation pool, because the hypotheses were written
        from its difficulties or are not labelled on it.
    dropped
        Those of `hypotheses` that the source gave up on. They are listed but never selected.
    notes
        Further columns of ``hypotheses.csv``, for any of the hypotheses.
    """

    hypotheses: tuple[Hypothesis, ...]
    labels: Floats
    verification_only: bool = False
    dropped: frozenset[Hypothesis] = frozenset()
    notes: Mapping[Hypothesis, Mapping[str, str | float | None]] = field(default_factory=dict)


class HypothesisSource(Protocol):
    """Anything that proposes hypotheses and can tell which items satisfy them."""

    def propose(self, evidence: Evidence) -> Candidates:
        """Put forward hypotheses, labelled on the verification pool at least."""

    def label(self, hypotheses: Sequence[Hypothesis], items: Items) -> Floats:
        """Label more items, as a matrix of shape (items, hypotheses).

        It is called at most once, after selection, with the items that `propose` did not label.
        Hypotheses without a rule are passed only if they were selected.
        """
