"""The report of `explain`."""

from collections.abc import Sequence

import polars as pl

from howhard.data.runs import Run
from howhard.report import charts, explain_llm
from howhard.report.explain_findings import findings
from howhard.report.hypotheses import (
    candidate_count,
    effect_name,
    is_confirmed,
    selected,
    those_that_hold,
)
from howhard.report.measure_findings import IRT_NAMES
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
from howhard.report.scale import items_against_models
from howhard.report.wording import Row, count, estimate, interval, number, passage, percent

__all__ = ["findings", "page"]

_EXAMPLES = 2
_OPEN_CARDS = 3
_WITH_GROUP = ("r2_model", "r2_columns", "r2_builtin")
_SOURCES = {"builtin": "Built in", "model": "Proposed by a model", "user": "Your own"}


def page(run: Run) -> Page:
    """The hypotheses with their evidence, then the fit, the scale and every item."""
    return Page(
        "What makes these questions hard",
        _figures(run.summary),
        [
            Section("Hypotheses", _hypotheses(run)),
            Section("How much they explain", _fit(run)),
            *explain_llm.sections(run),
            Section("The difficulty scale", _scale(run)),
            Section("Items", [_items(run)]),
            Section("Not selected", _others(run)),
            Section("Method", _method(run.summary)),
        ],
    )


def _figures(summary: Row) -> list[Figure]:
    group = summary["settings"]["group"]
    tried = candidate_count(summary)
    name, label = ("gain_over_group", f"R² beyond {group}") if group else ("r2", "Test-pool R²")
    figures = [Figure("Hypotheses", str(summary["n_selected"]), f"of {count(tried, 'candidate')}")]
    if summary["n_selected"]:
        bounds = f"95% interval {interval(summary, name)}"
        figures.insert(0, Figure(label, number(summary[name]), bounds))
    if group:
        figures.append(Figure(f"R² of {group} alone", number(summary["r2_group"])))
    figures.append(Figure("R² of length alone", number(summary["r2_length"])))
    if summary["r2_ceiling"] is not None:
        figures.append(Figure("Noise ceiling", number(summary["r2_ceiling"]), "the most R² can be"))
    held_out = f"{summary['pools']['test']:,} held out"
    return [*figures, Figure("Items measured", f"{summary['n_measured']:,}", held_out)]


def _hypotheses(run: Run) -> list[Block]:
    rows, name = selected(run), effect_name(run.summary)
    if not rows:
        return [Note("No hypothesis was selected. Those that were tried are listed further down.")]
    group = run.summary["settings"]["group"]
    chart = charts.intervals(
        [row["hypothesis"] + ("" if row["effect_pool"] == "test" else " *") for row in rows],
        *([row[name + side] for row in rows] for side in ("", "_low", "_high")),
        x_title=f"Cohen's d{f' within {group}' if group else ''} (harder to the right)",
        caption="How much harder the test pool's items are where each sentence holds, in standard "
        "deviations, with 95% intervals. The sentences overlap, so their effects do not add up."
        + (
            " * Too few test items on one side: measured with the items that selected it, "
            "which flatters it."
            if any(row["effect_pool"] != "test" for row in rows)
            else ""
        ),
    )
    shown: set[str] = set()
    return [chart, *(_card(run, row, shown, rank >= _OPEN_CARDS) for rank, row in enumerate(rows))]


def _card(run: Run, row: Row, shown: set[str], folded: bool) -> Card:
    summary, harder = run.summary, row["coefficient"] > 0
    where = "the test pool" if row["effect_pool"] == "test" else "items that also selected it"
    effect = f"Cohen's d on {where} is {estimate(row, 'cohens_d')}"
    if group := summary["settings"]["group"]:
        effect += f" across all items, and {estimate(row, 'within_d')} within the same {group}"
    evidence = Text(
        f"{_SOURCES[row['source']]}; true of {row['items_true']:,} of "
        f"{count(row['items_labelled'], 'item')}. {effect}. With the other hypotheses held fixed, "
        f"it {'adds' if harder else 'takes off'} {abs(row['coefficient']):.3g} "
        f"{summary['units']['difficulty']}. Stability {percent(row['stability'])}."
    )
    examples = {
        f"Hard, and it {'holds' if harder else 'does not hold'}": _examples(
            run, row, shown, holds=harder, hard=True
        ),
        f"Easy, and it {'does not hold' if harder else 'holds'}": _examples(
            run, row, shown, holds=not harder, hard=False
        ),
    }
    badge, tone = ("harder", "hard") if harder else ("easier", "easy")
    if not is_confirmed(row, summary):
        badge, tone = f"{badge}, not confirmed", "plain"
    return Card(row["hypothesis"], [evidence, Examples(examples)], badge, tone, folded)


def _examples(run: Run, row: Row, shown: set[str], *, holds: bool, hard: bool) -> list[Example]:
    """The hardest or easiest items on one side of a hypothesis, preferring ones not yet `shown`."""
    columns, difficulty = run.summary["columns"], pl.col("difficulty")
    middle = difficulty.median().over(columns["group"]) if columns["group"] else difficulty.median()
    beyond = (difficulty - middle) * (1 if hard else -1)
    found = (
        run.items.select(
            "item_id",
            "difficulty",
            text=pl.col(columns["text"]).cast(pl.String),
            answer=pl.col(columns["answer"]) if columns["answer"] else pl.lit(None),
            beyond=beyond,
        )
        .filter(run.tables["labels"][row["hypothesis"]] == int(holds), pl.col("beyond") >= 0)
        .sort(pl.col("item_id").is_in(list(shown)), -pl.col("beyond"), "item_id")
        .head(_EXAMPLES)
    )
    shown.update(found["item_id"])
    return [_example(item, row["about"] == "answer") for item in found.to_dicts()]


def _example(item: Row, with_answer: bool) -> Example:
    text = passage(item["text"])
    if with_answer and item["answer"] is not None:
        text += f"\n\nAnswer: {passage(str(item['answer']))}"
    return Example(text, f"{item['item_id']}, difficulty {number(item['difficulty'])}")


def _fit(run: Run) -> list[Block]:
    summary, group = run.summary, run.summary["settings"]["group"]
    names = {
        "r2": f"Selected hypotheses{f' and {group}' if group else ''}",
        "r2_model": "Model-labelled hypotheses alone",
        "r2_columns": "Your columns alone",
        "r2_builtin": "Built-in hypotheses alone",
        "r2_group": f"{group} alone",
        "r2_length": "Question length alone",
    }
    rows = [
        {
            "Predictor": label + (f", with {group}" if group and name in _WITH_GROUP else ""),
            "Test-pool R²": estimate(summary, name, brief=True),
            "Selected hypotheses add": _gain(summary, name),
        }
        for name, label in names.items()
        if name in summary
    ]
    blocks: list[Block] = [
        Table(
            pl.DataFrame(rows),
            "95% intervals, bootstrapped by item; gains are paired. An R² below 0 predicts worse "
            "than the test pool's own mean.",
        )
    ]
    if summary["n_selected"] or group:
        test = run.items.filter(pl.col("pool") == "test")
        unit = summary["units"]["difficulty"]
        blocks.append(
            charts.scatter(
                test["predicted"],
                test["difficulty"],
                x_title=f"Predicted ({unit})",
                y_title=f"Measured ({unit})",
                hover=test[summary["columns"]["text"]].cast(pl.String).to_list(),
                diagonal=True,
                caption="The test pool. Items far above the line are harder than the hypotheses "
                "can account for. Hover on a point to read its question.",
            )
        )
    return blocks


def _gain(summary: Row, name: str) -> str:
    gain = name.replace("r2_", "gain_over_")
    if gain == name or gain not in summary:
        return ""
    return estimate(summary, gain, brief=True)


def _scale(run: Run) -> list[Block]:
    if "models" in run.tables:
        return items_against_models(run)
    unit = run.summary["units"]["difficulty"]
    series = {"Items": run.items["difficulty"]}
    caption = ", ".join(f"{level} is {at:g}" for level, at in run.summary.get("scale", {}).items())
    return [
        charts.histograms(series, x_title=f"Difficulty ({unit})", mirrored=True, caption=caption)
    ]


def _items(run: Run) -> ItemTable:
    columns = run.summary["columns"]
    shown = ["item_id", columns["text"], columns["group"], "difficulty", "predicted", "pool"]
    frame = run.items
    if rows := selected(run):
        numbers = those_that_hold(run, [row["hypothesis"] for row in rows])
        frame = frame.with_columns(numbers.alias("hypotheses that hold"))
    return ItemTable(frame, list(dict.fromkeys(filter(None, shown))), sort_by="difficulty")


def _others(run: Run) -> list[Block]:
    name = effect_name(run.summary)
    others = run.tables["hypotheses"].filter(~pl.col("selected"))
    if others.is_empty():
        return []
    frame = others.select(
        "hypothesis",
        "source",
        "stability",
        pl.col(name).alias("d"),
        pl.col(f"{name}_low").alias("low"),
        pl.col(f"{name}_high").alias("high"),
        pl.col("effect_pool").alias("measured on"),
        pl.col("items_true").alias("items"),
    )
    about = Text(
        "These were not picked often enough, repeat a selected hypothesis, or add too little to "
        "the list. Each built-in property is shown at its best threshold. One interval in twenty "
        "misses zero by chance alone."
    )
    return [about, ItemTable(frame, frame.columns[:6])]


def _method(summary: Row) -> Sequence[Block]:
    pools, settings = summary["pools"], summary["settings"]
    steps = [
        f"The items with a difficulty were split at random: {pools['generation']:,} for "
        f"generation, {pools['verification']:,} for verification and {pools['test']:,} for the "
        "test. The test pool took no part in any threshold, selection or coefficient.",
        "Nothing is selected from a source unless its best candidate beats what shuffled "
        "difficulties give.",
        f"A LASSO was fitted on {settings['subsamples']} subsamples of 75% of the items. A "
        "hypothesis's stability is the share that picked it or a near-repeat; it needs "
        f"{percent(settings['stability_cutoff'])}. The weights come from a ridge regression on "
        "the generation and verification pools.",
        "A hypothesis is confirmed if its interval on the test pool excludes zero.",
        "The method follows Cui, Zheng, Debelak and Sachan (2026), "
        "“What Makes Something Hard(er)?”, arXiv:2610.01627.",
    ]
    if "measure" in summary:
        model = IRT_NAMES[summary["measure"]["settings"]["irt"]]
        steps.insert(
            0,
            f"Difficulty comes from a {model} model. It says how hard items are for these models, "
            "not for people.",
        )
    return [Bullets(steps)]
