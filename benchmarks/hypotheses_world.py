"""Made-up items whose difficulty has planted causes, and a scripted model that knows them."""

import itertools
import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from howhard.data.items import read_items
from howhard.methods.explain.llm.proposing import PER_ROUND
from tests.scripted import Scripted, quoted

PREVALENCE = [0.5, 0.4, 0.3, 0.2, 0.1]
EFFECT = [0.7, 0.55, 0.55, 0.6, 0.8]
"""In standard deviations of difficulty, so that the causes explain 36% of its variance."""
RARE_SHARE, RARE_EFFECT = 0.01, 2.0


@dataclass
class World:
    """`truth` and `seen` are (items, hypotheses), without and with noise. Causes come first."""

    frame: pl.DataFrame
    difficulty: np.ndarray
    truth: np.ndarray
    seen: np.ndarray
    noise: float
    causes: int

    @property
    def items(self):
        return read_items(self.frame.drop("difficulty"))

    @property
    def sentences(self):
        """About as long as the paper's."""
        return [
            f"Solving it requires operation {k}, whose result feeds a later part of the solution."
            for k in range(self.truth.shape[1])
        ]


def make_world(size=1319, decoys=230, noise=0.05, rare=False, seed=0):
    """The texts are as long as GSM8K's, and longer with the first cause."""
    rng = np.random.default_rng(seed)
    shares = [*PREVALENCE, *[0.0] * rare, *rng.uniform(0.02, 0.5, decoys)]
    truth = rng.random((size, len(shares))) < shares
    effects = np.array([*EFFECT, *[RARE_EFFECT] * rare])
    if rare:
        truth[rng.choice(size, round(RARE_SHARE * size), replace=False), len(EFFECT)] = True
    explained = sum(p * (1 - p) * d**2 for p, d in zip(PREVALENCE, EFFECT, strict=True))
    difficulty = truth[:, : effects.size] @ effects + rng.normal(0, np.sqrt(1 - explained), size)
    words = rng.integers(25, 50, size) + 15 * truth[:, 0]
    frame = pl.DataFrame({
        "item_id": [f"q{row}" for row in range(size)],
        "question": [f"Problem {row}." + " word" * count for row, count in enumerate(words)],
        "answer": ["step " * 58] * size,
        "difficulty": difficulty,
    })  # fmt: skip
    seen = truth ^ (rng.random(truth.shape) < noise)
    return World(frame, difficulty, truth, seen, noise, effects.size)


def numbers_after(word, text):
    return [int(number) for number in re.findall(rf"{word} (\d+)", text)]


def stage_of(request):
    """Which kind of request this is."""
    if "Statements:" in request.system:
        return "label"
    if "Angle:" in request.user:
        return "propose"
    return "refine" if "# Drafts" in request.user else "judge"


def scripted_model(world, name="scripted"):
    """Proposes every sentence in turn, keeps every draft, and labels with the world's noise."""
    sentences = world.sentences
    turns = itertools.cycle(sentences)

    def listed(chosen):
        return {"hypotheses": [{"sentence": each, "about": "question"} for each in chosen]}

    def script(request):
        stage = stage_of(request)
        if stage == "propose":
            return listed(itertools.islice(turns, PER_ROUND))
        if stage == "refine":
            drafts = numbers_after("operation", quoted(request.user)[-1])
            return listed(sentences[k] for k in sorted(drafts))
        rows = numbers_after("Problem", request.user)
        if stage == "judge":
            guesses = (world.difficulty[row] + np.random.default_rng(row).normal() for row in rows)
            return {str(n): guess for n, guess in enumerate(guesses, start=1)}
        [row] = rows
        labels = world.seen[row]
        if request.sample:
            labels = world.truth[row] ^ (
                np.random.default_rng(row).random(labels.size) < world.noise
            )
        asked = enumerate(numbers_after("operation", request.system), start=1)
        return {"notes": "word " * 30} | {str(n): "yes" if labels[k] else "no" for n, k in asked}

    return Scripted(script, name)
