"""The report of `audit`."""

import polars as pl

from howhard.data.runs import Run
from howhard.report import charts
from howhard.report.audit_findings import findings
from howhard.report.leading import leading, order_by
from howhard.report.parts import (
    Block,
    Bullets,
    Card,
    Example,
    Examples,
    Figure,
    ItemTable,
    Note,
    Page,
    Section,
    Table,
    Text,
)
from howhard.report.wording import excerpt, interval, number, percent

__all__ = ["findings", "page"]

_CARDS, _OPEN_CARDS = 20, 4
_MOST_LEVELS_IN_A_GRID = 12


def page(run: Run) -> Page:
    """The flagged ratings with their evidence, what the review showed, and any evaluation."""
    sections = [
        Section("What the review showed", _review(run)),
        Section("Evaluation", _evaluation(run)),
        Section("Judges", _judges(run)),
        Section("Check these first", _flagged(run)),
        Section("What the scores cannot see", _limits(run)),
        Section("Levels", [_levels(run)]),
        Section("All ratings", _all(run)),
    ]
    return Page("Ratings to check", _figures(run), sections)


def _figures(run: Run) -> list[Figure]:
    summary, judges = run.summary, run.tables["judges"]
    rated = f"{summary['n_rows'] - summary['n_missing']:,}"
    figures = [Figure("Ratings", rated, f"by {judges.height} judges" if judges.height > 1 else "")]
    if summary["calibrated"]:
        changed = int((judges["n_raised"] + judges["n_lowered"]).sum())
        figures.append(Figure("Rated by a person", f"{summary['n_human']:,}", "items"))
        figures.append(Figure("Corrected", f"{changed:,}", "of those not checked"))
    else:
        figures.append(
            Figure("Flagged", f"{run.select('flagged')['flagged'].sum():,}", "to check first")
        )
    if "remaining" in summary:
        bounds = f"95% interval {interval(summary, 'remaining_share', share=True)}"
        figures.append(Figure("Would still differ", percent(summary["remaining_share"]), bounds))
    if "consistency" in summary and not summary["calibrated"]:
        consistency = number(summary["consistency"])
        figures.append(Figure("Consistency", consistency, "compare between judges of these texts"))
    return figures


def _review(run: Run) -> list[Block]:
    if not run.summary["calibrated"]:
        return []
    blocks: list[Block] = []
    labels, rows = [], []
    for judge in run.tables["judges"].to_dicts():
        for key, label in (("uncorrected_share", "as rated"), ("remaining_share", "corrected")):
            if judge.get(key) is not None:
                labels.append(f"{judge['judge'] or 'The judge'}, {label}")
                rows.append([100 * judge[key + end] for end in ("", "_low", "_high")])
    if rows:
        chart = charts.intervals(
            labels,
            *zip(*rows, strict=True),
            x_title="% of unchecked ratings that would differ",
            reference=None,
            caption="With 95% intervals. Only items drawn at random count, and each was "
            "corrected by a fit that had not seen it.",
        )
        blocks.append(chart)
    if run.tables["judges"].height == 1 and len(_scale(run)) <= _MOST_LEVELS_IN_A_GRID:
        blocks.append(_grid(run))
    return blocks


def _scale(run: Run) -> pl.Series:
    """The levels, in the type of the items' ratings."""
    return pl.Series(run.summary["settings"]["scale"]).cast(run.schema["rating"])


def _counts(run: Run, ratings: pl.Series) -> list[int]:
    counts = dict(ratings.alias("level").value_counts().iter_rows())
    return [counts.get(level, 0) for level in _scale(run)]


def _grid(run: Run) -> Table:
    names = run.summary["settings"]["scale"]
    reviewed = run.select("rating", "reviewer_rating").drop_nulls()
    columns = {
        name: _counts(run, reviewed.filter(reviewer_rating=level)["rating"])
        for name, level in zip(names, _scale(run), strict=True)
    }
    return Table(
        pl.DataFrame({"Judge \\ reviewer": names, **columns}),
        "The reviewed items: a row for each of the judge's ratings, and a column for the "
        "reviewer's. Flagged items are among them, so this is no fair sample.",
    )


def _evaluation(run: Run) -> list[Block]:
    if "evaluation" not in run.summary:
        return []
    evaluation, against = run.summary["evaluation"], run.summary["settings"]["against"]
    several = run.tables["judges"].height > 1
    rows = [
        {
            "Method": method,
            "ROC-AUC": number(row["roc_auc"], 3),
            **({} if several else {"95% interval": interval(row, "roc_auc")}),
            "PR-AUC": number(row["pr_auc"], 3),
            "Precision@20": number(row["precision_at_20"]),
            "Base rate": number(row["base_rate"], 3),
            "Items": round(row["n"]),
        }
        for method, row in evaluation["methods"].items()
    ]
    caption = (
        f"Finding the ratings that differ from {against}. Chance gives 0.5 for ROC-AUC, and the "
        f"base rate for the other two.{' Means over judges.' if several else ''}"
    )
    if "most2" in evaluation["methods"]:
        caption += f" exactw and most2 use {evaluation['encoder']}."
    if evaluation["confidence"]:
        caption += f" logprob ranks by the column {evaluation['confidence']}."
    found = run.tables["found"].group_by("method", maintain_order=True)
    series = {str(method): (curve["reviewed"], curve["found"]) for (method,), curve in found}
    reviewed, differing = next(iter(series.values()))
    chart = charts.lines(
        {**series, "random order": ([0, reviewed[-1]], [0, differing[-1]])},
        x_title="Ratings reviewed, riskiest first",
        y_title="Differences found",
        dotted=["random order"],
    )
    left_out = [Text(f"Left out: {name}. {why}") for name, why in evaluation["left_out"].items()]
    return [Table(pl.DataFrame(rows), caption), chart, *left_out]


def _judges(run: Run) -> list[Block]:
    if run.tables["judges"].height == 1:
        return []
    columns = {"judge": "Judge", "n_rated": "Ratings", "mean_rating": "Mean level"}
    columns["consistency"] = "Consistency"
    if run.summary["calibrated"]:
        columns |= {"n_reviewed": "Reviewed", "n_reviewed_differ": "Of those, differ"}
    frame = run.tables["judges"].sort("consistency", descending=True)
    caption = (
        "Consistency is how well a judge's ratings line up with the texts' wording. Compare it "
        "only on the same texts. A consistent judge can still be shifted as a whole."
    )
    return [Table(frame.select(list(columns)).rename(columns), caption)]


def _flagged(run: Run) -> list[Block]:
    flagged = run.take(run.select("flagged")["flagged"].arg_true().to_numpy())
    flagged = flagged.sort("rank", maintain_order=True)
    if flagged.is_empty():
        return []
    likeness = "meaning" if run.summary["settings"]["encoder"] else "length and vocabulary"
    opening = Text(
        f"Each is shown beside the texts nearest to it in {likeness} that the same judge rated "
        "otherwise. Keep this page from whoever fills in the sheet."
    )
    rows = flagged.head(_CARDS).to_dicts()
    blocks: list[Block] = [opening, *(_card(run, row, at) for at, row in enumerate(rows))]
    if flagged.height > _CARDS:
        blocks.append(
            Text(f"These are the first {_CARDS}; similar.csv has all {flagged.height:,}.")
        )
    return blocks


def _card(run: Run, row: dict[str, object], position: int) -> Card:
    judge, text = (row.get(run.summary["columns"][part], "") for part in ("judge", "text"))
    judge, text = str(judge).strip(), str(text or f"Item {row['item_id']}")
    others = run.tables["similar"].filter(
        pl.col("item_id") == row["item_id"], pl.col("judge").fill_null("") == judge
    )
    about = f"Item {row['item_id']}, rated {row['rating']}" + (f" by {judge}" if judge else "")
    if run.summary["calibrated"]:
        about += f". Suggested: {row['suggested']}"
    examples = {
        "This text": [Example(excerpt(text, 600), about)],
        "Similar, rated otherwise": [
            Example(excerpt(other or "", 300), f"Item {item_id}, rated {rating}")
            for item_id, other, rating in others.select(pl.col("^similar_.*$")).iter_rows()
        ],
    }
    tone = "hard" if row["leans"] == "too high" else "easy"
    badge = f"{row['rating']} looks {row['leans']}"
    return Card(excerpt(text, 90), [Examples(examples)], badge, tone, position >= _OPEN_CARDS)


def _limits(run: Run) -> list[Block]:
    people = (
        "People differ from each other too. A rating that differs from one reviewer's need not "
        "be wrong."
    )
    signs = (
        "Texts are compared by their wording. Difficulty that lies in the reasoning or knowledge "
        "that a question needs is mostly out of sight."
    )
    if run.summary["calibrated"]:
        own = "Risks and corrections describe this reviewer, on texts like the reviewed ones."
        return [Bullets([own, people, signs])]
    blind = [
        "A shift. If the judge rates everything a level too high, its ratings are as consistent "
        "as before, and nearly all of them are off.",
        "A habit. A mistake that the judge makes on every text of a kind looks normal.",
        "How many ratings are off. Risk is not a probability, and a low one clears nothing.",
    ]
    cure = Note("About 50 human ratings of random items show a shift, and say how many differ.")
    return [Bullets([*blind, signs, people]), cure]


def _levels(run: Run) -> Block:
    series = {"The judge": _counts(run, run.select("rating")["rating"])}
    if run.summary["calibrated"]:
        series["Suggested"] = _counts(run, run.select("suggested")["suggested"])
    names = run.summary["settings"]["scale"]
    return charts.columns(names, series, x_title="Level, easiest first", y_title="Ratings")


def _all(run: Run) -> list[Block]:
    named = [name for part in ("judge", "text") if (name := run.summary["columns"][part])]
    corrected = ["suggested"] * run.summary["calibrated"]
    columns = ["rank", "item_id", *named, "rating", *corrected, "leans", "risk"]
    frame, note = leading(run, order_by(run, "rank"), "riskiest")
    return [*note, ItemTable(frame, list(dict.fromkeys(columns)))]
