"""The report of `predict`."""

import numpy as np
import polars as pl

from howhard.arrays import Ints
from howhard.data.runs import Run
from howhard.report import charts
from howhard.report.leading import leading, order_by
from howhard.report.parts import (
    Bar,
    Bars,
    Block,
    Bullets,
    Card,
    Figure,
    ItemTable,
    Note,
    Page,
    Section,
    Table,
    Text,
)
from howhard.report.predict_findings import basis_in_words, findings, score_name
from howhard.report.wording import Row, estimate, excerpt, interval, number

__all__ = ["findings", "page"]

_EXTREMES = 3
_BARS = "competing answers"


def page(run: Run) -> Page:
    """The spread of predictions, the extremes with their evidence, any evaluation, every item."""
    scored = run.select("difficulty").drop_nulls()
    order = order_by(run, "difficulty", descending=True)
    sections = [
        Section("Hardest and easiest", _extremes(run, order[: scored.height])),
        Section("Spread", _spread(run, scored)),
        Section("How it was learnt", _learning(run.summary.get("learnt"))),
        Section("Against the responses", _evaluation(run)),
        Section("All questions", _all_questions(run, order)),
    ]
    return Page("Predicted difficulty", _figures(run, scored), sections)


def _figures(run: Run, scored: pl.DataFrame) -> list[Figure]:
    summary, median = run.summary, scored["difficulty"].quantile(0.5, "linear")
    figures = [
        Figure("Questions scored", f"{scored.height:,}", f"of {summary['n_items']:,}"),
        Figure("Median difficulty", number(median), summary["units"]["difficulty"]),
    ]
    if "learnt" in summary:
        fit = summary["learnt"]["fits"][0]
        figures.append(Figure("R² on held-out items", number(fit["r2"]), interval(fit, "r2")))
        if fit["radius"] is not None:
            figures.append(Figure("90% interval", f"±{number(fit['radius'])}"))
    for row in summary.get("evaluation", {}).get("scores", []):
        if row["score"] == "difficulty":
            figures.append(Figure("Rho with accuracy", number(row["rho"]), interval(row, "rho")))
    return figures


def _with_bars(run: Run, items: pl.DataFrame) -> pl.DataFrame:
    """The items, each with its candidates in falling order, in place of any that it brought."""
    if "candidates" not in run.tables:
        return items
    discounted = pl.format("Discounted for fame to {}.", pl.col("debiased").round().cast(pl.Int64))
    note = pl.concat_str("justification", discounted, separator=" ", ignore_nulls=True)
    bar = pl.struct(label="answer", value=pl.col("plausibility").round(1), note=note)
    ordered = run.tables["candidates"].sort("plausibility", descending=True, maintain_order=True)
    bars = ordered.group_by("item_id").agg(bar.alias(_BARS))
    items = items.drop("candidates", _BARS, strict=False)
    return items.join(bars, on="item_id", how="left", maintain_order="left")


def _extremes(run: Run, order: Ints) -> list[Block]:
    hardest = min(_EXTREMES, (order.size + 1) // 2)
    ends = _with_bars(run, run.take(np.append(order[:hardest], order[hardest:][-_EXTREMES:])))
    hard, easy = ends.head(hardest), ends.slice(hardest)
    cards: list[Block] = [
        _card(run, row, tone, folded=place > 0)
        for tone, rows in [("hard", hard), ("easy", easy.reverse())]
        for place, row in enumerate(rows.iter_rows(named=True))
    ]
    if cards and "candidates" in run.tables:
        cards.insert(0, Text("Bars show how plausible each wrong answer is, from 0 to 100."))
    return cards


def _card(run: Run, row: Row, tone: str, *, folded: bool) -> Card:
    ours = {name: row[name] for name in run.summary["columns"]["results"]}
    answer = row.get(run.summary["columns"]["answer"])
    lines = {
        "Reference answer": answer and excerpt(str(answer), 300),
        "The model's own answer": ours.get("best_answer"),
        "The model's reason": ours.get("rating_reason"),
        "90% interval": ours.get("low") and f"{number(row['low'])} to {number(row['high'])}",
    }
    title = excerpt(row["question"], 160)
    blocks: list[Block] = [Text(excerpt(row["question"], 1500))] if title.endswith("…") else []
    blocks += [Text(f"{label}: {text}") for label, text in lines.items() if text]
    if ours.get("reasons"):
        blocks.append(Bullets(row["reasons"].split(" | ")))
    if ours.get("unfamiliar"):
        blocks.append(Note("This question is unlike the measured items."))
    if "candidates" in run.tables and row[_BARS]:
        blocks.append(Bars([Bar(**bar) for bar in row[_BARS]]))
    return Card(title, blocks, number(row["difficulty"]), tone, folded)


def _spread(run: Run, scored: pl.DataFrame) -> list[Block]:
    if scored["difficulty"].n_unique() < 2:
        return []
    unit = run.summary["units"]["difficulty"]
    chart = charts.histograms({"Questions": scored["difficulty"]}, x_title=f"Difficulty ({unit})")
    if "learnt" in run.summary:
        return [chart]
    caution = Note(
        "These are a model's judgements: good for putting questions in order, but not measured "
        "failure rates. For a measured scale with intervals, add --from with a run of explain."
    )
    return [chart, caution]


def _learning(learnt: Row | None) -> list[Block]:
    if not learnt:
        return []
    rows = [
        {
            "Uses": basis_in_words(fit["basis"]),
            "Questions": fit["n_items"],
            "Held-out R²": estimate(fit, "r2"),
            "90% interval, ±": fit["radius"],
        }
        for fit in learnt["fits"]
    ]
    how = Text(
        "Each question gets the fullest model that it has the parts for. The intervals come from "
        "measured items that took no part in selection or fitting, and cover 90% of new items of "
        "the same kind. The reasons are what moves a prediction most from the average: they are "
        "associations, not causes."
    )
    return [how, Table(pl.DataFrame(rows))]


def _evaluation(run: Run) -> list[Block]:
    rows = [r for r in run.summary.get("evaluation", {}).get("scores", []) if r["rho"] is not None]
    if not rows:
        return []
    frame = pl.DataFrame(rows).sort("rho", maintain_order=True)
    names = [score_name(score) for score in frame["score"]]
    rhos = charts.intervals(
        names,
        *(frame[name].cast(pl.Float64) for name in ("rho", "rho_low", "rho_high")),
        x_title="Rho with accuracy (-1 is best)",
        caption="Spearman's rho over single questions, with 95% intervals.",
    )
    headings = {"n": "Questions", "rho": "Rho", "grouped_rho": "Grouped rho", "cohens_d": "d"}
    table = Table(
        frame.select(pl.Series("Score", names), *headings).rename(headings),
        "The last two are the Q-DAPS paper's measures. Grouped rho first averages the score over "
        "questions that as many models got right, which flatters any score. Cohen's d compares "
        "the models' accuracies on the easier and the harder half; higher is better.",
    )
    absent = (
        "The paper's retrieval-complexity baseline needs a corpus: compute it as a column, and "
        "name it with --score."
    )
    if "uncertainty" not in frame["score"]:
        absent += " Its uncertainty baseline needs --uncertainty and a model's log-probabilities."
    return [rhos, table, Text(absent)]


def _all_questions(run: Run, order: Ints) -> list[Block]:
    items, note = leading(run, order, "hardest")
    ours, listed = run.summary["columns"]["results"], "candidates" in run.tables
    wanted = ["low", "high"] if "learnt" in run.summary else ["mean_plausibility", "qdaps"]
    shown = [name for name in ours if name in (*wanted, "accuracy") or name.startswith("chance_")]
    columns = ["item_id", "question", "difficulty", *shown]
    hint = Text(f"Open a row for {'its competing answers' if listed else 'the details'}.")
    return [
        *note,
        hint,
        ItemTable(_with_bars(run, items), columns, "difficulty", _BARS if listed else None),
    ]
