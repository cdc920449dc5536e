"""The verb `explain`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np
import polars as pl

from howhard.arrays import Bools
from howhard.data import limits
from howhard.data.responses import ResponseOptions, ResponseSource
from howhard.data.runs import Run
from howhard.data.tables import TableSource
from howhard.errors import InputError
from howhard.features import guess_language
from howhard.methods.explain import llm
from howhard.methods.explain.output import as_run
from howhard.methods.explain.pools import Pools
from howhard.methods.explain.rivals import Rivals
from howhard.methods.explain.rules import BuiltinSource, ColumnSource
from howhard.methods.explain.sources import HypothesisSource
from howhard.methods.explain.study import run_study
from howhard.methods.explain.target import Target, read_target
from howhard.models import Caller, CallOptions, ModelSpec, plannable
from howhard.models.encoders import EncoderSpec


class ExplainOptions(ResponseOptions, CallOptions, total=False):
    """How to read responses and items, and how to call models."""


@plannable
def explain(
    responses: "ResponseSource | Sequence[ResponseSource] | None" = None,
    items: "TableSource | None" = None,
    *,
    difficulty: str | None = None,
    scale: str | Sequence[str] | None = None,
    group: str | None = None,
    hypothesis_column: str | Sequence[str] = (),
    language: str | None = None,
    model: ModelSpec | None = None,
    labeller: ModelSpec | None = None,
    hypotheses: llm.Sentences | None = None,
    rounds: int = llm.Search.rounds,
    contrast: llm.Mix = llm.Search.contrast,
    contrast_strength: llm.Strength = llm.Search.contrast_strength,
    candidates: int = llm.Search.candidates,
    labels_per_call: int = llm.LABELS_PER_CALL,
    compare: str | Sequence[str] = (),
    encoder: EncoderSpec | None = None,
    finetune: str | None = None,
    seed: int = 0,
    **options: Unpack[ExplainOptions],
) -> Run:
    """Find a short list of sentences that explain why some items are harder than others.

    Follows Cui, Zheng, Debelak and Sachan (2026): hypotheses are selected by LASSO on subsamples
    of the training items, and judged once on a test pool that took no part.

    Parameters
    ----------
    responses
        Anything that `measure` takes, or a run of `measure`.
    items
        The questions, with reference answers and choices if there are any.
    difficulty
        A numeric or ordered column of `items` to explain, in place of responses.
    scale
        That column's levels from easiest to hardest, where their order is not a usual one.
    group
        A column such as the task. Hypotheses must then explain differences within its groups.
    hypothesis_column
        Yes/no or category columns to try as hypotheses.
    language
        The code of the questions' language, for word frequencies. By default it is guessed.
    model
        A language model that proposes hypotheses from harder and easier items.
    labeller
        The model that tells which items each sentence is true of; by default `model`. It makes
        nearly all of the calls, so it may be a cheaper one. It never sees a difficulty.
    hypotheses
        Your own sentences: a text file with one a line, or a list. They are tested as written.
    rounds
        Proposing calls for each kind of contrast.
    contrast
        Show the proposer a ``"group"`` of harder and one of easier items, a matched ``"pair"`` at
        a time, or ``"mixed"``: rounds of both.
    contrast_strength
        Whether the two sides' gap in difficulty is ``"small"``, ``"large"`` or ``"mixed"``.
    candidates
        The most hypotheses to keep when the proposals are refined.
    labels_per_call
        The most hypotheses that the labeller judges in one call.
    compare
        Predictors to judge on the same test pool, alone and with the hypotheses added: any of
        ``"embeddings"``, ``"judge"`` and ``"finetuned"``, or ``"all"``.
    encoder
        The frozen encoder to compare with. Default: MiniLM.
    finetune
        The Hugging Face encoder to fine-tune and compare with. Default: RoBERTa-base.

    Returns
    -------
    Run
        Each item's ``difficulty``, ``pool`` and ``predicted``, and the tables ``hypotheses`` and
        ``labels``. `predict` and `edit` take it as their run.
    """
    search, caller = llm.Search(rounds, contrast, contrast_strength, candidates), Caller(options)
    rivals = Rivals.named(compare, encoder, model or labeller, finetune, caller, seed)
    with limits.items_at_most(limits.EXPLAINED_ITEMS, "explain"):
        target = read_target(responses, items, difficulty, scale, options)
    read = target.items
    named = [hypothesis_column] if isinstance(hypothesis_column, str) else hypothesis_column
    columns = tuple(dict.fromkeys(_other_column(target, name) for name in named))
    groups = _groups(target, group) if group else None
    pools = Pools.draw(read, _measured(target), groups, seed=seed)
    language = language or guess_language(read.texts)

    sources: dict[str, HypothesisSource] = {"builtin": BuiltinSource(language)}
    if columns:
        sources["columns"] = ColumnSource(columns)
    encoding = options.get("encoding")
    source = llm.model_source(
        model,
        labeller,
        hypotheses,
        search,
        labels_per_call,
        caller,
        encoding=encoding,
        total_items=len(read),
        seed=seed,
    )
    if source:
        sources["model"] = source
    known = target.known_from(pools.training)
    rivals.expect(read, known, pools)
    study = run_study(read, known, pools, sources, columns=columns, seed=seed)
    settings = {
        "difficulty": target.column,
        "group": None if groups is None else groups.name,
        "hypothesis_columns": columns,
        "language": language,
        **(source.settings if source else {"model": None, "labeller": None}),
        "seed": seed,
    }
    scores = rivals.scores(read, known, pools, dry_run=options.get("dry_run", False))
    run = as_run(target, study, settings)
    more = rivals.summary(scores, study, target.difficulty)
    if source:
        more |= source.summary
    return replace(run, summary={**run.summary, **more})


def _measured(target: Target) -> Bools:
    measured = ~np.isnan(target.difficulty)
    if measured.sum() > 1 and np.ptp(target.difficulty[measured]) == 0:
        raise InputError(
            f"Every item of {target.items.table.origin} has the same difficulty, so there is "
            "nothing to explain. Give items that differ in it."
        )
    return measured


def _other_column(target: Target, name: str) -> str:
    column = target.items.table.column(name)
    if column == target.column:
        raise InputError(f"{column!r} is the difficulty itself. Name another column.")
    return column


def _groups(target: Target, name: str) -> pl.Series:
    table = target.items.table
    groups = table.text(_other_column(target, name)).fill_null("")
    measured = groups.filter(~np.isnan(target.difficulty))
    if measured.n_unique() > max(len(measured) / 2, 1):
        raise InputError(
            f"{table.origin}, column {groups.name!r} has {measured.n_unique():,} different values "
            f"in {len(measured):,} items. Give --group a column whose groups hold several items."
        )
    return groups
