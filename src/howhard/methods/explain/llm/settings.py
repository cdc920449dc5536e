"""The options that steer a language model's search for hypotheses."""

from dataclasses import dataclass
from typing import Literal, get_args

from howhard.errors import InputError

Kind = Literal["group", "pair"]
Mix = Literal["group", "pair", "mixed"]
Strength = Literal["small", "large", "mixed"]

MAX_ROUNDS = 200
MAX_CANDIDATES = 1000
MAX_PER_CALL = 100
LABELS_PER_CALL = 30


@dataclass(frozen=True)
class Search:
    """How hypotheses are proposed and labelled.

    Attributes
    ----------
    rounds
        Proposing calls for each kind of contrast.
    contrast
        Show the proposer two groups of questions, matched pairs, or both kinds.
    contrast_strength
        How far apart in difficulty the two sides of a contrast are.
    candidates
        The most hypotheses that refinement is asked to keep.
    labels_per_call
        The most hypotheses that the labeller judges in one call.
    """

    rounds: int = 30
    contrast: Mix = "mixed"
    contrast_strength: Strength = "mixed"
    candidates: int = 60
    labels_per_call: int = LABELS_PER_CALL

    def __post_init__(self) -> None:
        _check_range("--rounds", self.rounds, MAX_ROUNDS)
        _check_range("--candidates", self.candidates, MAX_CANDIDATES)
        _check_range("--labels-per-call", self.labels_per_call, MAX_PER_CALL)
        _check_choice("--contrast", self.contrast, get_args(Mix))
        _check_choice("--contrast-strength", self.contrast_strength, get_args(Strength))

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """The kinds of contrast to draw."""
        return ("group", "pair") if self.contrast == "mixed" else (self.contrast,)


def _check_range(option: str, value: int, most: int) -> None:
    if not 1 <= value <= most:
        raise InputError(f"{option} is {value}. Give 1 to {most:,}.")


def _check_choice(option: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{option} is {value!r}. Choose from {', '.join(choices)}.")
