"""The report of `edit`: a verdict on each hypothesis, and every edit as a diff."""

import json

import polars as pl

from howhard.data.runs import Run
from howhard.report import charts
from howhard.report.edit_findings import evidence, findings, points, points_between, rows
from howhard.report.parts import (
    Block,
    Bullets,
    Card,
    Diff,
    Figure,
    ItemTable,
    Page,
    Section,
    Table,
    Text,
)
from howhard.report.wording import Row, count, excerpt, interval, number, percent

__all__ = ["findings", "page"]

MOST_DIFFS = 3000

_TONES = {"supported": "good", "contradicted": "bad", "too few to tell": "plain"}


def page(run: Run) -> Page:
    """Verdicts, the paper's figures, then each item's rewrites."""
    edits = run.tables["edits"]
    shown = ["item_id", "question", "direction", "verdict", "accuracy_before", "accuracy_after"]
    return Page(
        "Do edits change the difficulty?",
        _figures(run.summary),
        [
            Section("Hypotheses", _hypotheses(run)),
            Section("By direction", _directions(run, None)),
            Section("By solver", _solvers(run, None)),
            Section("Rejected", _rejections(run.summary)),
            Section("Edits", _edits(run)),
            Section("Every attempt", [ItemTable(edits, shown)] if edits.height else []),
            Section("Method", _method(run.summary)),
        ],
    )


def _figures(summary: Row) -> list[Figure]:
    figures = [Figure("Edits accepted", f"{summary['accepted']:,}", f"of {summary['attempted']:,}")]
    for direction, row in summary["directions"].items():
        note = f"points beyond paraphrases, {points_between(row, 'effect')}"
        figures.append(Figure(f"{direction.capitalize()} edits", points(row["effect"]), note))
    if summary["logits_low"] is not None:
        note = f"logits as predicted, {interval(summary, 'logits')}"
        figures.append(Figure("All edits", number(summary["logits"], signed=True), note))
    return figures


def _hypotheses(run: Run) -> list[Block]:
    tested = rows(run, *_TONES)
    blocks: list[Block] = []
    if measured := [row for row in tested if row["effect"] is not None]:
        blocks.append(
            charts.intervals(
                [row["hypothesis"] for row in measured],
                *([100 * r[f"effect{side}"] for r in measured] for side in ("", "_low", "_high")),
                x_title="Points moved as predicted",
                caption="Accuracy on edits against accuracy on paraphrases of the same items, with "
                "95% intervals. To the right of zero, the edits did what the hypothesis predicts.",
            )
        )
    blocks += [_hypothesis(run, row, folded=rank > 0) for rank, row in enumerate(tested)]
    return blocks + [
        Card(row["hypothesis"], [Text(f"Skipped for being {row['note']}.")], "skipped", folded=True)
        for row in rows(run, "skipped")
    ]


def _hypothesis(run: Run, row: Row, *, folded: bool) -> Card:
    facts = [
        f"Prediction: a question is {row['predicts']} when this holds.",
        f"Accepted: {row['accepted']:,} of {count(row['attempted'], 'edit')}.",
        evidence(row),
    ]
    if 0 < row["alone"] < row["controlled"]:
        facts.append(
            f"The {count(row['alone'], 'edit')} that flipped no other hypothesis: "
            f"{points(row['effect_alone'])} points ({points_between(row, 'effect_alone')})."
        )
    blocks = [Bullets(facts), *_directions(run, row["hypothesis"])]
    if solvers := _solvers(run, row["hypothesis"]):
        blocks.append(Card("Each solver", solvers, folded=True))
    return Card(row["hypothesis"], blocks, row["verdict"], _TONES[row["verdict"]], folded)


def _of(run: Run, table: str, hypothesis: str | None) -> list[Row]:
    if table not in run.tables:
        return []
    return list(run.tables[table].filter(pl.col("hypothesis").eq_missing(hypothesis)).to_dicts())


def _directions(run: Run, hypothesis: str | None) -> list[Block]:
    columns = {
        row["direction"].capitalize(): {
            "Edits": f"{row['edits']:,}",
            "Accuracy": f"{percent(row['accuracy_before'])} → {percent(row['accuracy_after'])}",
            "Change": points(row["change"]),
            "interval": points_between(row, "change"),
            "Effect": points(row["effect"]),
            "interval ": points_between(row, "effect"),
            "Aligned": percent(row["alignment"]),
            "Unmoved": percent(row["unmoved"]),
            "Solvers": f"{row['solvers_aligned']} of {run.summary['n_models']}",
        }
        for row in _of(run, "directions", hypothesis)
    }
    if not columns:
        return []
    cells = {name: list(column.values()) for name, column in columns.items()}
    caption = (
        "Change: points of accuracy against the originals. Effect: against the paraphrases. "
        "Aligned, and Solvers: the questions, and the solvers, that moved as predicted."
    )
    return [Table(pl.DataFrame({" ": list(next(iter(columns.values()))), **cells}), caption)]


def _solvers(run: Run, hypothesis: str | None) -> list[Block]:
    table: dict[str, dict[str, str]] = {}
    for row in _of(run, "models", hypothesis):
        cells = table.setdefault(row["model"], {"Solver": row["model"]})
        cells[row["direction"].capitalize()] = f"{points(row['change'])} ({points(row['effect'])})"
    caption = "Change in accuracy, in points: against the originals, and (against paraphrases)."
    return [Table(pl.DataFrame(list(table.values())), caption)] if table else []


def _rejections(summary: Row) -> list[Block]:
    edits, paraphrases = summary["rejected"], summary["paraphrases_rejected"]
    reasons = list({**edits, **paraphrases})
    table = {
        "Reason": reasons,
        "Edits": [edits.get(reason, 0) for reason in reasons],
        "Paraphrases": [paraphrases.get(reason, 0) for reason in reasons],
    }
    return [Table(pl.DataFrame(table))] if reasons else []


def _edits(run: Run) -> list[Block]:
    edits = run.tables["edits"]
    sources = edits.head(MOST_DIFFS).partition_by("source_id", maintain_order=True)
    cards = [_item(each.to_dicts(), folded=rank > 1) for rank, each in enumerate(sources)]
    about = "Each item with its rewrites. Removed words are struck out, and added ones are green."
    if edits.height > MOST_DIFFS:
        about += f" These are the first {MOST_DIFFS:,}; edits.csv has all {edits.height:,}."
    return [Text(about), *cards] if cards else []


def _item(attempts: list[dict[str, str]], *, folded: bool) -> Card:
    first, edits = attempts[0], [row for row in attempts if row["kind"] == "edit"]
    accepted = sum(row["verdict"] == "accepted" for row in edits)
    title = f"{first['source_id']}: {excerpt(first['source_question'], 110)}"
    blocks = [block for row in attempts for block in _attempt(row)]
    return Card(title, blocks, f"{accepted} of {len(edits)} accepted", folded=folded)


def _attempt(row: Row) -> list[Block]:
    label = "Paraphrase, the control"
    if row["kind"] == "edit":
        label = f"{row['direction'].capitalize()}, made {row['made']}: {row['hypothesis']}"
    outcome = []
    if row["verdict"] != "accepted":
        note = f" ({excerpt(row['note'], 400)})" if row["note"] else ""
        outcome.append(f"Rejected: {row['verdict']}{note}.")
    elif row["kind"] == "edit":
        outcome.append(
            f"Accuracy: original {percent(row['accuracy_before'])}, paraphrase "
            f"{percent(row['accuracy_paraphrase'])}, edit {percent(row['accuracy_after'])}."
        )
    if row["also_changed"]:
        outcome.append(f"Also flipped: {' '.join(row['also_changed'].splitlines())}")
    if row["question"] is None:
        return [Text(" ".join([label, *outcome]))]
    diff = Diff(_content(row, "source_"), _content(row, ""), label)
    return [diff, Text(" ".join(outcome))] if outcome else [diff]


def _content(row: Row, prefix: str) -> str:
    choices = [f"• {choice}" for choice in json.loads(row[f"{prefix}choices"] or "[]")]
    answer = [f"Answer: {row[f'{prefix}answer']}"] if row["kind"] == "edit" else []
    return "\n".join([row[f"{prefix}question"], *choices, *answer])


def _method(summary: Row) -> list[Block]:
    settings = summary["settings"]
    steps = [
        f"{settings['model']} rewrote test-pool items to make one hypothesis true or false, and "
        "paraphrased each. It was never told which way difficulty should move.",
        f"Code, then {settings['checker']}, checked that the question changed, that the property "
        "flipped, that the question is sound, and that solving it afresh gives the new answer. "
        "No person has checked the edits.",
        "The effect is accuracy on the edit less accuracy on the paraphrase, so that rewording "
        "alone does not count. Intervals resample items, and each stands for one hypothesis alone.",
        "A hypothesis is supported when its interval lies wholly on the predicted side of zero. "
        "Otherwise it is contradicted when the interval rules out even half of the effect that "
        "its coefficient in the run implies (half a logit stands in where there is none).",
        "The design is that of Cui, Zheng, Debelak and Sachan (2026), with the control added.",
    ]
    return [Bullets(steps)] if summary["attempted"] else []
