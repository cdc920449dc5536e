"""What the parts of the report of `explain` read from its hypotheses and their labels."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from howhard.data.runs import Run
from howhard.report.wording import Row


def selected(run: Run) -> list[dict[str, Any]]:
    """The rows of the selected hypotheses, most important first."""
    return run.tables["hypotheses"].filter("selected").to_dicts()


def candidate_count(summary: Row) -> int:
    """How many hypotheses were tried."""
    return sum(source["candidates"] for source in summary["sources"].values())


def effect_name(summary: Row) -> str:
    """The column of the effect to lead with: within groups, where there are any."""
    return "within_d" if summary["settings"]["group"] else "cohens_d"


def is_confirmed(row: Row, summary: Row) -> bool:
    """Whether the test pool's interval lies wholly on the side that the coefficient predicts."""
    name = effect_name(summary)
    bound = row[f"{name}_low"] if row["coefficient"] > 0 else row[f"{name}_high"]
    return row["effect_pool"] == "test" and bound is not None and bound * row["coefficient"] > 0


def those_that_hold(run: Run, sentences: Sequence[str]) -> pl.Series:
    """For each item, such as "1, 3": the places among `sentences` of those that are true of it."""
    places = [
        run.tables["labels"][sentence].replace_strict({1: str(place)}, default=None)
        for place, sentence in enumerate(sentences, start=1)
    ]
    return pl.select(pl.concat_str(places, separator=", ", ignore_nulls=True)).to_series()
