"""The verb `ask`."""

from collections import Counter
from collections.abc import Sequence
from typing import Unpack

import polars as pl

from howhard.data import limits
from howhard.data.items import read_items
from howhard.data.runs import Run
from howhard.data.tables import TableSource
from howhard.methods.ask.grading import Verdict
from howhard.methods.ask.keys import ChoiceKey, NumberKey, TextKey
from howhard.methods.ask.panel import Panel, SolverSpec
from howhard.methods.ask.questions import questions_of
from howhard.models import Caller, ModelSpec, Options, plannable
from howhard.stats.proportions import wilson

_KINDS = {NumberKey: "number", ChoiceKey: "choice", TextKey: "text"}


@plannable
def ask(
    items: TableSource,
    *,
    solver: SolverSpec | Sequence[SolverSpec],
    judge: ModelSpec | None = None,
    max_tokens: int | None = None,
    seed: int = 0,
    **options: Unpack[Options],
) -> Run:
    """Have a panel of models answer the items, and grade each reply against the reference.

    Parameters
    ----------
    items
        Questions with reference answers, and optionally choices and aliases.
    solver
        One model or several. ``"NAME#style"``, or a pair ``(model, style)``, sets the prompt style.
    judge
        A model that grades the replies which code cannot settle.
    max_tokens
        The longest reply, in place of each style's own limit.
    seed
        Recorded only: solvers are asked for their likeliest reply.

    Returns
    -------
    Run
        Each item's ``accuracy``, and the tables ``responses`` and ``models``. `measure` and
        `explain` take it as their responses.
    """
    caller = Caller(options)
    panel = Panel(solver, caller, judge, max_tokens)
    with limits.items_at_most(panel.most_questions, "ask with these solvers"):
        read = read_items(items, options, need_answer=True)
    questions = questions_of(read)
    panel.expect(questions[0], len(questions))
    answers = panel.answer(questions)
    responses = answers.frame(read.ids)
    correct = pl.col("correct")
    by_item = responses.group_by("item_id", maintain_order=True).agg(
        accuracy=correct.mean(), n=correct.count().cast(pl.Int64)
    )
    kinds = [_KINDS[type(question.key)] for question in questions]
    results = {
        "accuracy": by_item["accuracy"],
        "n": by_item["n"],
        "graded_as": kinds,
        "reference_used": [question.reference for question in questions],
    }
    output = read.output(results)
    summary = {
        "settings": {**panel.settings, "max_tokens": max_tokens, "seed": seed},
        "units": {"accuracy": "share of graded replies that are right"},
        "n_items": len(read),
        "n_models": len(panel.solvers),
        "accuracy": responses["correct"].mean(),
        "verdicts": answers.verdicts,
        "judged": responses["judged"].sum(),
        "graded_as": Counter(kinds),
        "columns": read.columns_in(output),
        "usage": caller.usage(),
    }
    if responses["correct"].count() == 0:
        summary["unfinished"] = "No reply could be graded. See responses.csv, or try another model."
    tables = {"responses": responses, "models": _by_solver(responses)}
    return Run("ask", output, summary, tables)


def _by_solver(responses: pl.DataFrame) -> pl.DataFrame:
    rows = []
    for (name,), own in responses.group_by("model", maintain_order=True):
        counts = Counter(own["verdict"])
        right, graded = counts[Verdict.RIGHT], own["correct"].count()
        rows.append(
            {
                "model": name,
                **wilson(right, graded).named("accuracy"),
                "n": graded,
                "unclear": counts[Verdict.UNCLEAR],
                "no_reply": counts[Verdict.NO_REPLY],
            }
        )
    return pl.DataFrame(rows)
