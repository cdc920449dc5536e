"""Tables to score, and the same tables as folders of Parquet."""

import os
import signal
import zlib
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from howhard.data.scales import CEFR

EASY = ["the", "dog", "we", "see", "a", "big", "house", "and", "my", "friend", "is", "good"]
HARD = ["ubiquitous", "paradigm", "jurisdiction", "ephemeral", "hypothesis", "intrinsic"]


def texts(count, seed=0):
    """Texts whose level shows in their words, with a judge's ratings and a person's."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(1, 5, count)
    judged = truth + (rng.random(count) < 0.2) * rng.choice([-1, 1], count)
    words = ([*rng.choice(EASY, rng.integers(4, 30)), *rng.choice(HARD, level)] for level in truth)
    return pl.DataFrame(
        {
            "item_id": [f"{seed}{row:04}" for row in range(count)],
            "text": [
                f"{' '.join(each)} {'x' * (row // 9)}{row}." for row, each in enumerate(words)
            ],
            "rating": pl.Series(CEFR).gather(judged),
            "person": pl.Series(CEFR).gather(truth),
            "logprob": -rng.random(count),
        }
    )


def write_folder(frame, folder, cuts=(7, 130, 131)):
    folder.mkdir(parents=True, exist_ok=True)
    for number, (start, stop) in enumerate(pairwise([0, *cuts, frame.height])):
        frame[start:stop].write_parquet(folder / f"part-{number}.parquet", row_group_size=50)
    return folder


class Hashed:
    """An encoder of word counts."""

    name = "hashed"

    def encode(self, texts):
        slots = ([zlib.crc32(word.encode()) % 32 for word in text.split()] for text in texts)
        return [np.bincount(each, minlength=32) for each in slots]


@dataclass
class Fatal(Hashed):
    """Kills the worker that is given some text, the first `times` times. Each leaves a file."""

    text: str
    deaths: Path
    times: int
    driver: int = os.getpid()

    def encode(self, texts):
        due = self.text in texts and len(list(self.deaths.iterdir())) < self.times
        if due and os.getpid() != self.driver:
            (self.deaths / str(os.getpid())).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().encode(texts)
