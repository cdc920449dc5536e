import io

import numpy as np
import openpyxl
import polars as pl
import pytest

from howhard.data.scales import CEFR

EASY = ["the", "dog", "we", "see", "a", "big", "house", "and", "my", "friend", "is", "good"]
HARD = ["ubiquitous", "paradigm", "jurisdiction", "ephemeral", "hypothesis", "intrinsic"]


@pytest.fixture(scope="session")
def world():
    """Texts whose level shows in their words, a judge of them, and a person."""

    def make(count=400, shift=0, slips=0.1, person_noise=0.0, seed=0):
        rng = np.random.default_rng(seed)
        truth = rng.integers(1, 5, count)
        texts = [
            " ".join([*rng.choice(EASY, 6 + level), *rng.choice(HARD, level + rng.integers(2))])
            for level in truth
        ]
        judged = truth + shift + (rng.random(count) < slips) * rng.choice([-2, 2], count)
        person = (truth + rng.normal(0, person_noise, count)).round().astype(int)
        levels = pl.Series(CEFR)
        return pl.DataFrame(
            {
                "item_id": [f"{row:04}" for row in range(count)],
                "text": [f"{text} {row}." for row, text in enumerate(texts)],
                "rating": levels.gather(judged.clip(0, 5)),
                "person": levels.gather(person.clip(0, 5)),
            }
        )

    return make


@pytest.fixture(scope="session")
def fill():
    """Enter the column `person` in a review workbook, as a reviewer would, and save it."""

    def enter(content, frame, path, rows=None):
        book = openpyxl.load_workbook(io.BytesIO(content))
        people = dict(frame.select("text", "person").iter_rows())
        for _, text, entry, _ in list(book["review"].iter_rows(min_row=2))[:rows]:
            entry.value = people[text.value]
        book.save(path)
        return path

    return enter
