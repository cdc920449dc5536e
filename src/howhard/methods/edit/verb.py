"""The verb `edit`."""

from collections.abc import Sequence
from typing import Literal, Unpack

import numpy as np

from howhard.data.runs import Run, RunSource, open_run
from howhard.errors import InputError, check_choice, check_count
from howhard.methods.ask import Panel, SolverSpec
from howhard.methods.edit.checking import CHECKING, Checker
from howhard.methods.edit.claims import named_claims, selected_claims, why_not_editable
from howhard.methods.edit.experiment import Experiment
from howhard.methods.edit.originals import Originals
from howhard.methods.edit.output import as_run
from howhard.methods.edit.planning import DIRECTIONS, Plan, plan_flips
from howhard.methods.edit.rewriting import EDITING, PARAPHRASING, Editor
from howhard.methods.explain import label_items
from howhard.models import Caller, CallOptions, ModelSpec, model_name, plannable

_LABELLED_PER_ITEM = 3
"""With one direction only some items can take an edit, so more than `count` are labelled."""


@plannable
def edit(
    run: RunSource,
    *,
    model: ModelSpec,
    solver: SolverSpec | Sequence[SolverSpec],
    checker: ModelSpec | None = None,
    hypothesis: str | Sequence[str] = (),
    count: int = 50,
    per_item: int = 3,
    direction: Literal["harder", "easier", "both"] = "both",
    judge: ModelSpec | None = None,
    max_tokens: int | None = None,
    seed: int = 0,
    **options: Unpack[CallOptions],
) -> Run:
    """Test a run's hypotheses by rewriting questions, and get harder and easier variants.

    This is the causal analysis of Cui, Zheng, Debelak and Sachan (2026), with a neutral
    paraphrase of each item as the control.

    Parameters
    ----------
    run
        A run of `explain` or `demo`, whose items have reference answers.
    model, checker
        The model that rewrites, and the one that checks each rewrite (by default the same).
    solver, judge, max_tokens
        The panel that answers originals, edits and paraphrases, as for `ask`.
    hypothesis
        Sentences to test in place of the selected ones: the run's own, or new ones.
    count, per_item
        How many test-pool items to edit, and for how many hypotheses each.
    direction
        Make only edits that should be "harder", or only "easier" ones.

    Returns
    -------
    Run
        The accepted edits as items, and the tables ``edits`` (every attempt), ``hypotheses``
        (verdicts), ``directions``, ``models`` and ``replies``.
    """
    check_count("--count", count, 1)
    check_count("--per-item", per_item, 1)
    check_choice("--direction", direction, (*DIRECTIONS, "both"))
    directions = DIRECTIONS if direction == "both" else [direction]
    source = open_run(run, "explain", "demo")
    originals = Originals.of(source, seed)
    caller, checker = Caller(options), checker or model
    caller.check(model, checker)
    panel = Panel(solver, caller, judge, max_tokens)

    named = [hypothesis] if isinstance(hypothesis, str) else list(hypothesis)
    selected = selected_claims(source)
    wanted = named_claims(source, named) if named else selected
    worked = bool(originals.worked.any())
    reasons = {c: why_not_editable(c, worked_solutions=worked) for c in (*wanted, *selected)}
    watched = [claim for claim, reason in reasons.items() if reason is None]
    tested = np.array([claim in wanted for claim in watched], dtype=bool)
    labels = originals.labels(watched)
    editor, checks = Editor(originals, watched, labels), Checker(originals, watched)

    unread = (
        tested & np.isnan(labels).all(axis=0) & np.array([not c.by_code for c in watched], bool)
    )

    def planned(unknown: float) -> Plan:
        known = np.where(tested, np.where(unread & np.isnan(labels), unknown, labels), np.nan)
        return plan_flips(watched, known, directions, count, per_item)

    _expect(planned(0) or planned(1), editor, checks, (model, checker), panel, caller)
    if unread.any():
        size = min(count * (1 if direction == "both" else _LABELLED_PER_ITEM), len(labels))
        sentences = [watched[column].sentence for column in np.flatnonzero(unread)]
        first = originals.items.take(np.arange(size))
        labels[:size, unread] = label_items(first, sentences, checker, caller)

    plan = planned(np.nan)
    attempts = checks.check(editor.rewrite(plan, model, caller), plan, checker, caller)
    experiment = Experiment.run(attempts, originals, panel, seed)

    settings = {
        "run": source.folder.resolve().name if source.folder else None,
        "model": model_name(model),
        "checker": model_name(checker),
        **panel.settings,
        "hypothesis": named,
        "count": count,
        "per_item": per_item,
        "direction": direction,
        "max_tokens": max_tokens,
        "seed": seed,
    }
    skipped = {claim: reasons[claim] for claim in wanted}
    summary = {"settings": settings, "usage": caller.usage()}
    return as_run(experiment, skipped, source.summary["columns"]["group"], summary)


def _expect(
    plan: Plan,
    editor: Editor,
    checks: Checker,
    models: tuple[ModelSpec, ModelSpec],
    panel: Panel,
    caller: Caller,
) -> None:
    """Refuse too large a plan, and tell a dry run what it needs if no rewrite is rejected."""
    if not plan:
        return
    row, flips = next(iter(plan.items()))
    edits, question = sum(map(len, plan.values())), editor.originals.questions[row]
    if (questions := edits + 2 * len(plan)) > panel.most_questions:
        raise InputError(
            f"These edits come to {questions:,} questions, past the limit of "
            f"{panel.most_questions:,} for these solvers. Give a lower --count or --per-item."
        )
    caller.expect(models[0], editor.edit_prompt(row, flips[0]), EDITING, edits)
    caller.expect(models[0], editor.paraphrase_prompt(row, flips), PARAPHRASING, len(plan), 0)
    caller.expect(models[1], checks.prompt(row, question, flips), CHECKING, edits + len(plan))
    panel.expect(question, questions)
