"""Choose the items to edit, and the hypotheses that each will test."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from howhard.arrays import Floats
from howhard.methods.edit.claims import Claim

Direction = Literal["harder", "easier"]
DIRECTIONS: tuple[Direction, ...] = ("harder", "easier")


@dataclass(frozen=True)
class Flip:
    """A claim to be made true of an item (`satisfy`), or false."""

    claim: Claim
    satisfy: bool

    @property
    def direction(self) -> Direction:
        """Where the claim predicts that the item will move."""
        return "harder" if self.satisfy == (self.claim.sign > 0) else "easier"


Plan = dict[int, list[Flip]]
"""The flips to make, by the row of the original."""


def plan_flips(
    claims: Sequence[Claim], labels: Floats, directions: Sequence[str], count: int, per_item: int
) -> Plan:
    """Give up to `per_item` flips to each of the first `count` items that can take one.

    Each item takes the hypotheses and directions that have the fewest edits so far. Difficulty
    plays no part.

    Parameters
    ----------
    labels
        Items x claims: 1, 0, or NaN where the claim is unknown or cannot be edited.
    """
    plan: Plan = {}
    by_claim: Counter[Claim] = Counter()
    by_flip: Counter[Flip] = Counter()
    for row, holds in enumerate(labels):
        flips = (Flip(c, not h) for c, h in zip(claims, holds.tolist(), strict=True) if h in (0, 1))
        wanted = [flip for flip in flips if flip.direction in directions]
        chosen = sorted(wanted, key=lambda flip: by_claim[flip.claim] + by_flip[flip])[:per_item]
        if chosen:
            plan[row] = chosen
            by_claim.update(flip.claim for flip in chosen)
            by_flip.update(chosen)
        if len(plan) == count:
            break
    return plan
