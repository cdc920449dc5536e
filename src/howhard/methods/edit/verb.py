"""The verb `edit`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Unpack

import numpy as np
import polars as pl

from howhard.arrays import Floats
from howhard.data.runs import Run, RunSource, open_run
from howhard.errors import InputError
from howhard.methods.ask import Panel, SolverSpec
from howhard.methods.edit import checking
from howhard.methods.edit.attempts import Attempt
from howhard.methods.edit.claims import Claim, named_claims, selected_claims, why_not_editable
from howhard.methods.edit.experiment import Experiment
from howhard.methods.edit.originals import Originals
from howhard.methods.edit.planning import DIRECTIONS, Flip, plan_flips
from howhard.methods.edit.rewriting import Editor
from howhard.methods.explain import label_items
from howhard.models import Caller, CallOptions, ModelSpec, model_name, plannable

_UNITS = {
    "accuracy": "share of graded replies that are right",
    "change": "accuracy on edits less accuracy on originals",
    "effect": "accuracy on edits less accuracy on paraphrases; where directions are pooled, "
    "positive means as predicted",
    "logits": "the pooled effect on difficulty, in the run's logits; positive means as predicted",
}


@plannable
def edit(
    run: RunSource,
    *,
    model: ModelSpec,
    solver: ModelSpec | Sequence[SolverSpec],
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
    directions = _directions(direction, count, per_item)
    source = open_run(run, "explain", "demo")
    originals = Originals.of(source, seed)
    caller, checker = Caller(options), checker or model
    caller.check(model, checker)
    panel = Panel(solver, caller, judge, max_tokens)

    named = [hypothesis] if isinstance(hypothesis, str) else list(hypothesis)
    selected = selected_claims(source)
    wanted = named_claims(source, named) if named else selected
    worked = bool(originals.worked.any())
    reasons = {claim: why_not_editable(claim, worked_solutions=worked) for claim in wanted}
    claims = [claim for claim in wanted if reasons[claim] is None]

    labels = originals.labels(claims)
    editor = Editor(originals, claims, labels)
    unread = _unlabelled(claims, labels)
    guessed = np.where(unread, 0.0, labels)
    _expect(plan_flips(claims, guessed, directions, count, per_item), editor, (model, checker), panel, caller)
    if unread.any():
        first = originals.items.take(np.arange(min(count, len(labels))))
        sentences = [claim.sentence for claim, new in zip(claims, unread, strict=True) if new]
        labels[: len(first), unread] = label_items(first, sentences, checker, caller)

    plan = plan_flips(claims, labels, directions, count, per_item)
    attempts = editor.rewrite(plan, model, caller)
    attempts = checking.check_by_code(attempts, originals, list(dict.fromkeys(claims + selected)))
    attempts = checking.check_by_model(attempts, originals, plan, checker, caller)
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
    summary = {"settings": settings, "units": _UNITS, **_figures(experiment, reasons)}
    return _as_run(experiment, reasons, summary | {"usage": caller.usage()})
