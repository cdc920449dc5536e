"""The report of `demo`: that of `explain`, with where the example comes from."""

from dataclasses import replace

import polars as pl

from howhard.data.runs import Run
from howhard.report import explain
from howhard.report.parts import ItemTable, Page, Section, Text
from howhard.report.wording import count, listing


def findings(run: Run) -> list[str]:
    """What `explain` found, and whose responses it explains."""
    solvers = run.tables["responses"]["model"].unique(maintain_order=True)
    models = solvers.str.extract(r"([^/#]+)#").unique(maintain_order=True).to_list()
    origin = (
        f"The responses are real: {count(len(models), 'small open model')} "
        f"({listing(models)}) answered through `howhard ask`, each prompt style counting as a "
        "model of its own. What is hard for them may be easy for a larger model."
    )
    return [*explain.findings(run), origin]


def page(run: Run) -> Page:
    """The page of `explain`, and every reply behind it."""
    asked = run.items.select("item_id", "question", "answer")
    replies = run.tables["responses"].join(asked, on="item_id", maintain_order="left")
    about = Text(
        f"A language model wrote the {count(run.items.height, 'question')} for this project, on "
        f"{listing(run.items['topic'].unique(maintain_order=True).to_list(), most=10)}. "
        "Each solver gave its likeliest reply, and code graded it against the reference answer. "
        f"Replies that code could not settle are left missing: {replies['correct'].null_count():,}."
    )
    table = ItemTable(
        replies.with_columns(pl.col("model").str.extract("([^/]+)$")),
        ["question", "model", "reply", "correct"],
    )
    explained = explain.page(run)
    return replace(explained, sections=[*explained.sections, Section("Responses", [about, table])])
