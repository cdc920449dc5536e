"""The options that steer a language model's search for hypotheses."""

from dataclasses import dataclass
from typing import Literal, get_args

from howhard.errors import check_choice, check_count

Kind = Literal["group", "pair"]
Mix = Literal["group", "pair", "mixed"]
Strength = Literal["small", "large", "mixed"]

MAX_ROUNDS = 200
MAX_CANDIDATES = 1000
MAX_PER_CALL = 100
LABELS_PER_CALL = 60


@dataclass(frozen=True)
class Search:
    """How hypotheses are proposed. `explain` describes each field."""

    rounds: int = 30
    contrast: Mix = "mixed"
    contrast_strength: Strength = "mixed"
    candidates: int = 60

    def __post_init__(self) -> None:
        check_count("--rounds", self.rounds, 1, MAX_ROUNDS)
        check_count("--candidates", self.candidates, 1, MAX_CANDIDATES)
        check_choice("--contrast", self.contrast, get_args(Mix))
        check_choice("--contrast-strength", self.contrast_strength, get_args(Strength))

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """The kinds of contrast to draw."""
        return ("group", "pair") if self.contrast == "mixed" else (self.contrast,)
