"""What a user should know of a prediction: marked for each item, counted, and put into words."""

from collections.abc import Mapping, Set

import numpy as np
import polars as pl

from howhard.data.items import Items
from howhard.methods.predict.learning.recipe import Blocks, Recipe


def remarks(
    recipe: Recipe, items: Items, fitted: Set[str], judged: Blocks, basis: pl.Series
) -> pl.DataFrame:
    """Mark the items that are among the `fitted`, or whose answer or rating went unused."""
    answered = np.array([answer is not None for answer in items.answers])
    rated = np.isfinite(judged["rating"][:, 0]) if judged else False
    return pl.DataFrame(
        {
            "seen": [question in fitted for question in items.whole_texts()],
            "answers": answered & ~recipe.usable_answers(items),
            "ratings": rated & ~basis.str.contains("rating").to_numpy(),
        }
    )


def remark_notices(recipe: Recipe, counts: Mapping[str, int], *, labelled: bool) -> list[str]:
    """Sentences for the sums of `remarks`, and for hypotheses that no model has `labelled`."""
    notices = []
    if counts["seen"]:
        notices.append(
            "Already among those learnt from, and so predicted better than new ones would be: "
            f"{counts['seen']:,} of the questions."
        )
    if counts["answers"] and recipe.answer_lengths:
        notices.append(
            "Reference answers far shorter or longer than the run's are left out of the "
            f"prediction ({counts['answers']:,} of them)."
        )
    if recipe.hypotheses and not labelled:
        notices.append(
            f"The run's hypotheses that only a model can check ({len(recipe.hypotheses)}) are "
            "left out. To use them, give --model and the run of explain."
        )
    if counts["ratings"]:
        notices.append(
            f"Direct ratings are left out of the prediction ({counts['ratings']:,} of them), "
            "because the measured items have none made in the same way. Give --model and the run "
            "of explain."
        )
    return notices
