"""The report of `ask`: how each solver did, and every reply with its grade."""

import polars as pl

from howhard.data.runs import Run
from howhard.report import charts
from howhard.report.parts import Block, Figure, ItemTable, Page, Section, Table, Text
from howhard.report.wording import count, percent


def findings(run: Run) -> list[str]:
    """The panel's accuracy, what is missing, and what to do next."""
    summary, verdicts = run.summary, run.summary["verdicts"]
    asked = f"{count(summary['n_models'], 'solver')} tried {count(summary['n_items'], 'item')}"
    if summary["accuracy"] is None:
        return [f"{asked}, but no reply could be graded.", *missing_replies(run)]
    graded = count(verdicts["right"] + verdicts["wrong"], "graded reply", "graded replies")
    sentences = [f"{asked}, and {percent(summary['accuracy'])} of {graded} were right."]
    ranked = run.tables["models"].drop_nulls("accuracy").sort("accuracy", maintain_order=True)
    if ranked["accuracy"].n_unique() > 1:
        weakest, strongest = (ranked.row(row, named=True) for row in (0, -1))
        sentences.append(
            f"Accuracy runs from {percent(weakest['accuracy'])} ({weakest['model']}) "
            f"to {percent(strongest['accuracy'])} ({strongest['model']})."
        )
    if ranked.height > 1:
        accuracy = run.items["accuracy"]
        sentences.append(
            f"{count(int((accuracy == 1).sum()), 'item')} had only right answers, "
            f"and {int((accuracy == 0).sum()):,} only wrong ones."
        )
    onward = ["Give this run to `howhard measure` or `howhard explain`."] * (ranked.height > 1)
    return [*sentences, *missing_replies(run), *onward]


def missing_replies(run: Run) -> list[str]:
    """Sentences on the solvers' replies that count as missing, for any run with a panel."""
    verdicts, sentences = run.summary["verdicts"], []
    if verdicts["no reply"]:
        sentences.append(
            f"Missing, not wrong: {count(verdicts['no reply'], 'reply', 'replies')} that failed, "
            "refused or ran out of tokens."
        )
    if verdicts["unclear"]:
        cure = "" if run.summary["settings"]["judge"] else " A --judge model can settle them."
        sentences.append(
            f"Missing, not wrong: {count(verdicts['unclear'], 'reply', 'replies')} with no "
            f"single clear answer.{cure}"
        )
    return sentences


def page(run: Run) -> Page:
    """Solvers, then items, then replies."""
    summary, verdicts = run.summary, run.summary["verdicts"]
    figures = [
        Figure("Accuracy", percent(summary["accuracy"]), "of graded replies"),
        Figure("Solvers", f"{summary['n_models']:,}"),
        Figure("Items", f"{summary['n_items']:,}"),
        Figure("Missing", f"{verdicts['unclear'] + verdicts['no reply']:,}", "replies not graded"),
    ]
    text = _text_column(run)
    sections = [
        Section("Solvers", _solvers(run.tables["models"])),
        Section("Items", [ItemTable(run.items, ["item_id", text, "accuracy", "n"])]),
        Section("Replies", _replies(run, text)),
    ]
    return Page("How the solvers answered", figures, sections)


def _text_column(run: Run) -> str:
    name: str = run.summary["columns"]["text"]
    return name if name in run.schema else "item_id"


def _solvers(models: pl.DataFrame) -> list[Block]:
    ranked = models.sort("accuracy", descending=True, nulls_last=True, maintain_order=True)
    graded = ranked.drop_nulls("accuracy")
    chart = charts.intervals(
        graded["model"].to_list(),
        *(100 * graded[name] for name in ("accuracy", "accuracy_low", "accuracy_high")),
        x_title="Accuracy (%)",
        reference=None,
        caption="The share of graded replies that were right, with its 95% interval.",
    )
    table = pl.DataFrame(
        {
            "Solver": ranked["model"],
            "Accuracy": [percent(share) for share in ranked["accuracy"]],
            "Graded": ranked["n"],
            "Unclear": ranked["unclear"],
            "No reply": ranked["no_reply"],
        }
    )
    return [chart, Table(table)] if graded.height else [Table(table)]


def _replies(run: Run, text: str) -> list[Block]:
    asked = run.items.select("item_id", question=pl.col(text), reference="reference_used")
    replies = run.tables["responses"].join(asked, on="item_id", maintain_order="left")
    kinds = ", ".join(f"{n:,} as {kind}" for kind, n in run.summary["graded_as"].items())
    return [
        Text(f"Items graded: {kinds}. Search for a verdict, such as “unclear”, to check it."),
        ItemTable(replies.drop("correct"), ["item_id", "model", "reply", "reference", "verdict"]),
    ]
