"""Made-up word problems whose difficulty has known causes."""

import numpy as np
import polars as pl

PERCENT, NEGATION = (
    "The question uses percentages.",
    'The question has a negation ("not", "never").',
)
_GOODS = ["pears", "stamps", "bolts", "tiles", "mugs", "coins", "ropes", "lamps"]


def planted(size=400, seed=0, percent=1.5, negation=-1.0, noise=0.7):
    """Items that percentages make harder and negations easier."""
    rng = np.random.default_rng(seed)
    has_percent, has_negation = rng.random((2, size)) < 0.4
    questions = [
        f"A shop holds {100 + row} {rng.choice(_GOODS)}. It sells {rng.integers(2, 90)}"
        f"{'%' if has_percent[row] else ''} of them{' on a rainy morning' * rng.integers(2)}. "
        f"The owner is {'not' if has_negation[row] else 'now'} there. How many does it sell?"
        for row in range(size)
    ]
    difficulty = percent * has_percent + negation * has_negation + rng.normal(0, noise, size)
    ids = [f"{row:03}" for row in range(size)]
    return pl.DataFrame({"item_id": ids, "question": questions, "level": difficulty})


def answered(items, models=40, seed=0):
    """Wide responses of models to `items` under a Rasch model."""
    rng = np.random.default_rng(seed)
    odds = rng.normal(size=(models, 1)) - items["level"].to_numpy()
    right = (rng.logistic(size=odds.shape) < odds).astype(int)
    wide = pl.DataFrame(right, schema=items["item_id"].to_list(), orient="row")
    return wide.insert_column(0, pl.Series("model", [f"m{row}" for row in range(models)]))


def chosen(result):
    return result.hypotheses.filter("selected")["hypothesis"].to_list()
