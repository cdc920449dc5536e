"""The verb `demo`."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from howhard.data.runs import Run
from howhard.methods.explain import explain

QUESTIONS = Path(__file__).with_name("questions.csv")
RESPONSES = Path(__file__).with_name("responses.csv")


def demo(*, seed: int = 0) -> Run:
    """Explain the difficulty of the bundled example, with no model, key or network.

    The example is 300 short questions with the answers that small open models gave through `ask`.

    Returns
    -------
    Run
        What `explain` returns, and the table ``responses`` with every graded reply. `edit` and
        `predict` take it as their run.
    """
    responses = pl.read_csv(RESPONSES)
    run = explain(responses.select("model", "item_id", "correct"), QUESTIONS, seed=seed)
    return replace(run, command="demo", tables={**run.tables, "responses": responses})
