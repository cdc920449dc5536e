import numpy as np
import polars as pl
import pytest

import howhard
from howhard.data.corpus import reading
from tests.corpus.worlds import texts


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(reading, "BATCH_ROWS", 110)


@pytest.fixture(scope="session")
def explained(tmp_path_factory):
    """A run of explain, in which hard words and a later key make a question harder."""
    rng, frame = np.random.default_rng(0), texts(200, seed=1)
    key = rng.integers(0, 3, frame.height)
    level = frame["person"].rank("dense").to_numpy()
    items = frame.select(
        "text",
        choices=pl.lit(["a dog", "two big houses", "my friend and a good dog"]),
        answer=pl.Series(key),
        difficulty=pl.Series(level + key + rng.normal(0, 0.3, frame.height)),
    )
    run = howhard.explain(items=items, difficulty="difficulty")
    return run.save(tmp_path_factory.mktemp("explained")).folder
