"""What a run of `predict` found, in sentences."""

import numpy as np

from howhard.data.runs import Run
from howhard.report.wording import Row, count, estimate, excerpt, listing, number, percent

SCORE_NAMES = {
    "difficulty": "Predicted difficulty",
    "qdaps": "Q-DAPS",
    "qdaps_raw": "Q-DAPS without debiasing",
    "mean_plausibility": "Mean plausibility",
    "mean_plausibility_debiased": "Mean plausibility, debiased",
    "direct_rating": "Direct rating",
    "uncertainty": "The model's uncertainty",
    "flesch_kincaid": "Flesch-Kincaid grade",
    "gunning_fog": "Gunning Fog index",
}

_BASES = {
    "question": "the question",
    "answer": "the reference answer",
    "meaning": "embeddings",
    "rating": "the direct rating",
    "group": "the group",
    "hypotheses": "model-labelled hypotheses",
    "columns": "your columns",
    "candidates": "the plausibility of wrong answers",
}
_FLAGS = {
    "short list": "The model gave fewer usable candidates than were asked for",
    "no candidates": "The model gave no usable candidates",
}
_PAIRWISE = (
    "Pairwise verdicts give only an order, so here qdaps is no measure of difficulty: it is the "
    "same for all lists of one length, except where the model contradicts itself."
)


def findings(run: Run) -> list[str]:
    """The predictions, how far to trust them, and what is missing."""
    summary = run.summary
    sentences = _predictions(run)
    if "learnt" in summary:
        sentences += _learning(summary)
    if summary["n_missing"]:
        why = summary["why_missing"] or "there were neither candidates nor a rating"
        sentences.append(
            f"No difficulty for {count(summary['n_missing'], 'question')}, "
            f"{'most often ' * (summary['n_missing'] > 1)}because {why}."
        )
    sentences += [
        f"{_FLAGS[flag]}: {count(times, 'question')}."
        for flag, times in summary["flags"].items()
        if flag in _FLAGS
    ]
    if "candidates" in run.tables:
        sentences += [_PAIRWISE] * (summary["settings"].get("asking") == "pairwise")
        sentences.append(_debiasing(summary["debiasing"]))
    if "evaluation" in summary:
        sentences += _evaluation(summary["evaluation"])
    return sentences


def basis_in_words(basis: str) -> str:
    """Such as "the question and embeddings"."""
    return listing([_BASES[block] for block in basis.split(", ")], len(_BASES))


def score_name(score: str) -> str:
    """A score's name for a reader. The user's own columns keep theirs."""
    return SCORE_NAMES.get(score, score)


def _predictions(run: Run) -> list[str]:
    everything = run.select("difficulty", "basis")
    items = everything.drop_nulls("difficulty")
    if items.is_empty():
        return []
    difficulty, unit = items["difficulty"], run.summary["units"]["difficulty"]
    hardest = run.take(np.array([everything["difficulty"].arg_max()])).row(0, named=True)
    if "learnt" in run.summary:
        source = f"in {unit}"
    else:
        shares = items["basis"].value_counts(sort=True).rows()
        named = [_BASES[basis] + f" ({n:,})" * (len(shares) > 1) for basis, n in shares]
        source = f"on a scale of {unit}, from {listing(named)}"
    opening = f"Predicted the difficulty of {count(items.height, 'question')}, {source}"
    if difficulty.n_unique() == 1:
        return [f"{opening}: {'all ' * (items.height > 1)}{number(hardest['difficulty'])}."]
    return [
        f"{opening}: median {number(difficulty.quantile(0.5, 'linear'))}.",
        f'The hardest, at {number(hardest["difficulty"])}: "{excerpt(hardest["question"], 120)}"',
    ]


def _learning(summary: Row) -> list[str]:
    learnt, sentences = summary["learnt"], []
    for fit in learnt["fits"][:3]:
        whose = f" (for {count(fit['n_items'], 'question')})" * (len(learnt["fits"]) > 1)
        sentence = (
            f"Learnt from {fit['n_fitted']:,} measured items, using "
            f"{basis_in_words(fit['basis'])}{whose}. On {fit['n_calibrated']:,} others, "
            f"R² is {estimate(fit, 'r2')}"
        )
        if fit["radius"] is None:
            sentence += ". They are too few for a 90% interval, which takes about 45 items in all."
        else:
            sentence += f", and the 90% interval is ±{number(fit['radius'])}."
        if (fit["r2_low"] or 0) <= 0:
            sentence += " That is not clearly better than giving every item the average."
        sentences.append(sentence)
    if unlike := learnt["n_unfamiliar"]:
        sentences.append(
            f"Unlike the measured items: {count(unlike, 'question')} "
            f"({percent(unlike / summary['n_items'])}; "
            f"about {percent(learnt['unfamiliar_by_chance'])} would be by chance). "
            "Their intervals may not hold."
        )
    if learnt["n_models"] and not summary["settings"]["chance"]:
        sentences.append("Add --chance MODEL for the chance that a model of the run is right.")
    return sentences


def _debiasing(debiasing: Row) -> str:
    if not debiasing["ran"]:
        return "Popularity debiasing did not run: it needs --wikipedia-contact or --popularity."
    answers = debiasing["answers"]
    return (
        f"Popularity debiasing ran with alpha {debiasing['alpha']:g}: {debiasing['source']} has "
        f"{answers.get('found', 0):,} of the {count(sum(answers.values()), 'different answer')}."
    )


def _evaluation(evaluation: Row) -> list[str]:
    against = (
        f"Against the accuracy of {count(evaluation['n_models'], 'model')} on "
        f"{count(evaluation['n_items'], 'question')}"
    )
    known = [row for row in evaluation["scores"] if row["rho"] is not None]
    if not known:
        return [f"{against}, no score can be judged: the accuracies or the scores do not vary."]
    first, *others = sorted(known, key=lambda row: (row["score"] != "difficulty", row["rho"]))
    name = "the predicted difficulty" if first["score"] == "difficulty" else first["score"]
    sentences = [f"{against}, {name} has a rho of {estimate(first, 'rho')}; -1 is best."]
    if others:
        rhos = [f"{row['score']} {number(row['rho'], signed=True)}" for row in others]
        sentences.append(f"Other scores: {listing(rhos, 12)}.")
    if evaluation["n_other"]:
        sentences.append(f"Responses to {count(evaluation['n_other'], 'other item')} are left out.")
    return sentences
