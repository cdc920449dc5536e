"""The verb `rate`."""

from collections import Counter
from collections.abc import Sequence
from typing import Unpack

import polars as pl

from howhard.data import limits
from howhard.data.items import read_items
from howhard.data.runs import Run
from howhard.data.scales import Scale
from howhard.data.tables import TableSource
from howhard.methods.rate.judge import Rubric, criteria_for, judge_prompts
from howhard.models import Caller, ModelSpec, Options, model_name, plannable


@plannable
def rate(
    items: TableSource,
    *,
    model: ModelSpec,
    scale: str | Sequence[str | float],
    rubric: Rubric | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Run:
    """Have a language model rate each text on an ordered scale.

    Parameters
    ----------
    items
        Texts or questions.
    model
        The judge.
    scale
        ``"cefr"``, or the levels from easiest to hardest, as ``"easy,medium,hard"`` or a list.
    rubric
        What the levels mean: a text file, or a description for each level.
    seed
        Recorded only: the judge is asked for its likeliest label.

    Returns
    -------
    Run
        Each item's ``rating``, and its ``logprob`` where the model gives one. `audit` takes it.
    """
    levels = Scale.parse(scale)
    criteria = criteria_for(levels, rubric, options.get("encoding"))
    with limits.items_at_most(limits.RATED_ITEMS, "rate"):
        read = read_items(items, options)
    caller = Caller(options)
    choices = caller.ask(model, judge_prompts(read, levels, criteria), "Rating")

    ratings = [choice.label if choice else None for choice in choices]
    logprobs = [choice.logprob if choice else None for choice in choices]
    counts = Counter(ratings)
    summary = {
        "settings": {
            "model": model_name(model),
            "scale": levels.levels,
            "rubric": None if rubric is None else criteria,
            "seed": seed,
        },
        "units": {"rating": "a level of the scale", "logprob": "natural log-probability"},
        "n_items": len(read),
        "n_missing": counts[None],
        "why_missing": caller.why_missing(),
        "counts": {level: counts[level] for level in levels.levels},
        "usage": caller.usage(),
    }
    if counts[None] > len(read) / 2:
        summary["unfinished"] = (
            f"{counts[None]:,} of {len(read):,} texts have no rating, most often because "
            f"{caller.why_missing()}. Mend that and run again, or try another model."
        )
    results = {
        "text": read.texts,
        "rating": pl.Series(ratings, dtype=pl.String),
        "logprob": pl.Series(logprobs, dtype=pl.Float64),
    }
    return Run("rate", read.output(results), summary)
