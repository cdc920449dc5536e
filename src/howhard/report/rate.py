"""The report of `rate`."""

import polars as pl

from howhard.data.runs import Run
from howhard.report import charts
from howhard.report.parts import (
    Block,
    Example,
    Examples,
    Figure,
    ItemTable,
    Note,
    Page,
    Section,
    Text,
)
from howhard.report.wording import count, excerpt, listing, percent

_EXAMPLES = 3
_MOST_LEVELS_WITH_EXAMPLES = 12
# With fewer texts than this, one level for all of them is no cause for doubt.
_ENOUGH_TO_DOUBT = 10
_NEARLY_ALL = 0.95


def findings(run: Run) -> list[str]:
    """How the texts fell on the scale, what is missing, and what to do next."""
    summary, used = run.summary, _used_levels(run)
    rated, model = sum(used.values()), summary["settings"]["model"]
    shares = [
        f"{number:,} at {level} ({percent(number / rated)})" for level, number in used.items()
    ]
    spread = f": {listing(shares, 12)}" if used else ""
    sentences = [f"{model} rated {rated:,} of {count(summary['n_items'], 'text')}{spread}."]
    if summary["n_missing"]:
        sentences.append(
            f"No rating for {count(summary['n_missing'], 'text')}, "
            f"{'most often ' * (summary['n_missing'] > 1)}because {summary['why_missing']}."
        )
    if rated >= _ENOUGH_TO_DOUBT and max(used.values()) >= _NEARLY_ALL * rated:
        every = "Every" if len(used) == 1 else "Nearly every"
        sentences.append(
            f"{every} text got the same level, so this model may not be able to judge."
        )
    elif len(used) > 1:
        sentences.append("Give this run to `howhard audit` to find the ratings to check first.")
    return sentences


def page(run: Run) -> Page:
    """The spread of ratings, examples of each level, and every text."""
    summary, used = run.summary, _used_levels(run)
    figures = [Figure("Texts rated", f"{sum(used.values()):,}", f"of {summary['n_items']:,}")]
    if used:
        commonest = max(used, key=used.__getitem__)
        figures.append(Figure("Commonest level", commonest, count(used[commonest], "text")))
    spread = charts.columns(
        list(summary["counts"]),
        {"Texts": list(summary["counts"].values())},
        x_title="Level, easiest first",
        y_title="Texts",
    )
    caution = Note("These are one model's ratings. No person has checked them.")
    scored = run.items["logprob"].is_not_null().any()
    table = ItemTable(run.items, ["rating", "text", *["logprob"] * scored, "item_id"])
    chosen = "that the model placed most surely" if scored else "that come first"
    examples: list[Block] = [Text(f"The texts {chosen} at each level."), _examples(run)]
    sections = [
        Section("Levels", [spread, caution] if used else []),
        Section("Examples", examples if 0 < len(used) <= _MOST_LEVELS_WITH_EXAMPLES else []),
        Section("All texts", [table]),
    ]
    return Page("Difficulty ratings", figures, sections)


def _used_levels(run: Run) -> dict[str, int]:
    return {level: number for level, number in run.summary["counts"].items() if number}


def _examples(run: Run) -> Examples:
    """The texts that the model placed at each level most surely."""
    surest = run.items.sort("logprob", descending=True, nulls_last=True, maintain_order=True)
    columns = {}
    for level in _used_levels(run):
        rows = surest.filter(pl.col("rating") == level).select("text", "item_id").head(_EXAMPLES)
        columns[level] = [Example(excerpt(text), f"Item {id_}") for text, id_ in rows.iter_rows()]
    return Examples(columns)
