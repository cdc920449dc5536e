"""What a run of `edit` keeps."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl

from howhard.data.items import beside_input
from howhard.data.runs import Run
from howhard.methods.edit.attempts import Attempt, Draft, drafts_frame
from howhard.methods.edit.claims import Claim
from howhard.methods.edit.effects import known_mean
from howhard.methods.edit.experiment import Experiment, Row
from howhard.methods.edit.rewriting import draft_of

SKIPPED = "skipped"

_UNITS = {
    "accuracy": "share of graded replies that are right",
    "change": "accuracy on edits less accuracy on originals",
    "effect": "accuracy on edits less accuracy on paraphrases; where directions are pooled, "
    "positive means as predicted",
    "logits": "the pooled effect on difficulty, in the run's logits; positive means as predicted",
}
_ITEM = ["item_id", "source_id", "question", "choices", "answer", "aliases"]
_ABOUT_IT = ["hypothesis", "made", "direction", "accuracy_before", "accuracy_after"]
_TEXTS = {
    *_ITEM,
    *("kind", "hypothesis", "made", "direction", "verdict", "note", "also_changed"),
    *("source", "predicts", "tangled_with", "verdict_alone", "model"),
}
_COUNTS = {"attempted", "accepted", "controlled", "alone", "edits", "solvers_aligned"}


def as_run(
    experiment: Experiment,
    skipped: Mapping[Claim, str | None],
    group: str | None,
    summary: Mapping[str, Any],
) -> Run:
    """Gather the run's files.

    Parameters
    ----------
    skipped
        Every hypothesis that was asked for, with the reason if it could not be edited.
    group
        The column of groups, which each edit takes over from its source.
    """
    attempts = _attempts(experiment)
    items = attempts.filter(kind="edit", verdict="accepted").select(*_ITEM, *_ABOUT_IT)
    if group:
        groups = experiment.originals.items.table.frame[group][experiment.trials.source]
        items, _ = beside_input(items, groups.to_frame())
    scopes = [None, *skipped]
    tables = {
        "edits": attempts,
        "hypotheses": _frame(_hypothesis(experiment, *each) for each in skipped.items()),
        "directions": _frame(
            {"hypothesis": claim and claim.sentence, "direction": direction, **figures}
            for claim in scopes
            for direction, figures in experiment.by_direction(claim).items()
        ),
        "models": _frame(
            {"hypothesis": claim and claim.sentence, **row}
            for claim in scopes
            for row in experiment.by_solver(claim)
        ),
        "replies": experiment.answers.frame(experiment.ids),
    }
    figures = {"units": _UNITS, **_figures(experiment)}
    if not experiment.edits:
        figures["unfinished"] = f"No edit was accepted: {_why_none(experiment.attempts, skipped)}"
    elif not experiment.answers.verdicts["right"] + experiment.answers.verdicts["wrong"]:
        figures["unfinished"] = "No solver's reply could be graded. See replies.csv."
    filled = {name: table for name, table in tables.items() if table.width}
    return Run("edit", items, {**summary, **figures}, filled)


def _figures(experiment: Experiment) -> dict[str, Any]:
    attempts, originals = experiment.attempts, experiment.originals
    abilities = zip(experiment.answers.solvers, experiment.ability, strict=True)
    return {
        "n_items": len({each.row for each in attempts}),
        "n_test_items": len(originals.items) + originals.ungradable,
        "n_ungradable": originals.ungradable,
        "n_models": len(experiment.answers.solvers),
        "attempted": sum(each.flip is not None for each in attempts),
        **experiment.effect(),
        "directions": experiment.by_direction(),
        "rejected": _rejections(each for each in attempts if each.flip),
        "paraphrases_rejected": _rejections(each for each in attempts if not each.flip),
        "abilities": dict(abilities) if originals.in_logits else None,
        "verdicts": experiment.answers.verdicts,
    }


def _rejections(attempts: Iterable[Attempt]) -> dict[str, int]:
    return dict(Counter(each.outcome.value for each in attempts if not each.accepted).most_common())


def _why_none(attempts: Sequence[Attempt], skipped: Mapping[Claim, str | None]) -> str:
    if not skipped:
        return "the run selected no hypothesis. Name one to test with --hypothesis."
    if all(skipped.values()):
        return (
            "every hypothesis is about the answer key alone or about metadata. "
            "Name one about the question with --hypothesis."
        )
    if not attempts:
        return (
            "no test-pool item is known to be on the side of a hypothesis that the edit would "
            "start from. Try --direction both, or another --hypothesis."
        )
    reasons = _rejections(each for each in attempts if each.flip)
    listed = ", ".join(f"{reason} ({number:,})" for reason, number in reasons.items())
    return f"{listed}. See edits.csv; a stronger --model or --checker may do better."


def _hypothesis(experiment: Experiment, claim: Claim, reason: str | None) -> Row:
    attempted = sum(bool(each.flip and each.flip.claim == claim) for each in experiment.attempts)
    evidence = experiment.evidence(claim)
    return {
        "hypothesis": claim.sentence,
        "source": claim.hypothesis.source,
        "predicts": "harder" if claim.sign > 0 else "easier",
        "coefficient": claim.coefficient,
        "verdict": SKIPPED if reason else evidence["verdict"],
        "note": reason,
        "attempted": attempted,
        **{name: value for name, value in evidence.items() if name != "verdict"},
    }


def _attempts(experiment: Experiment) -> pl.DataFrame:
    """``edits.csv``: every edit and paraphrase, accepted or not."""
    attempts, originals, trials = experiment.attempts, experiment.originals, experiment.trials
    described = {
        "item_id": [each.item_id for each in attempts],
        "source_id": [originals.items.ids[each.row] for each in attempts],
        "kind": ["edit" if each.flip else "paraphrase" for each in attempts],
        "hypothesis": [each.flip and each.flip.claim.sentence for each in attempts],
        "made": [each.flip and str(each.flip.satisfy).lower() for each in attempts],
        "direction": [each.flip and each.flip.direction for each in attempts],
        "verdict": [each.outcome.value for each in attempts],
        "note": [each.note for each in attempts],
        "also_changed": [
            "\n".join(flip.claim.sentence for flip in each.side_effects) or None
            for each in attempts
        ],
    }
    measured = {
        "item_id": pl.Series([edit.item_id for edit, _ in experiment.edits], dtype=pl.String),
        "accuracy_before": known_mean(trials.original),
        "accuracy_after": known_mean(trials.edited),
        "accuracy_paraphrase": known_mean(trials.control),
        "change": trials.change,
        "effect": trials.effect,
    }
    sources = _flat([draft_of(originals, each.row) for each in attempts]).drop("aliases")
    return (
        pl.DataFrame(described, schema=dict.fromkeys(described, pl.String))
        .join(pl.DataFrame(measured), on="item_id", how="left", maintain_order="left")
        .hstack(_flat([each.draft for each in attempts]))
        .hstack(sources.rename(lambda name: f"source_{name}"))
    )


def _flat(drafts: Sequence[Draft | None]) -> pl.DataFrame:
    """Drafts with their lists as JSON text, which is how a run folder would bring them back."""
    frame = drafts_frame(drafts)
    return frame.with_columns(
        pl.Series(
            name,
            [cell and json.dumps(cell, ensure_ascii=False) for cell in frame[name].to_list()],
            pl.String,
        )
        for name in ("choices", "aliases")
    )


def _frame(rows: Iterable[Row]) -> pl.DataFrame:
    """A column keeps its type even where it is all empty."""
    listed = list(rows)
    schema = {
        name: pl.String if name in _TEXTS else pl.Int64 if name in _COUNTS else pl.Float64
        for name in (listed[0] if listed else ())
    }
    return pl.DataFrame(listed, schema=schema)
