"""What an audit found, in sentences."""

import polars as pl

from howhard.data.runs import Run
from howhard.report.wording import Row, count, estimate, listing, number, percent

_FEW_RATINGS = 50
_FEW_HUMAN = 20


def findings(run: Run) -> list[str]:
    """What was audited, what the person's ratings showed, and what to do next."""
    summary = run.summary
    sentences = [_scope(run), *_cautions(run)]
    if "judges" in summary:
        sentences += _judges(summary["judges"])
    elif summary["calibrated"]:
        sentences += _review(summary)
    if summary["calibrated"]:
        sentences += _sample_cautions(run)
    if "evaluation" in summary:
        sentences += _evaluation(summary)
    if not summary["calibrated"]:
        sentences.append(
            "With no human ratings to learn from, risk is only an order for checking. It cannot "
            "see a judge that rates everything too high or too low, and nothing is corrected."
        )
    return [*sentences, *_next_step(run)]


def _scope(run: Run) -> str:
    summary, settings = run.summary, run.summary["settings"]
    levels = settings["scale"]
    judges = f" by {count(len(summary['judges']), 'judge')}" if "judges" in summary else ""
    how = "" if settings["method"] == "default" else f" with {settings['method']}"
    source = settings["confidence" if settings["method"] == "logprob" else "encoder"]
    if source not in (None, "logprob"):
        how += f" on {source}"
    sentence = (
        f"Audited {count(summary['n_rows'] - summary['n_missing'], 'rating')}{judges}, on the "
        f"scale {levels[0]} to {levels[-1]}{how}."
    )
    leans = pl.concat(batch.filter("flagged")["leans"] for batch in run.batches("flagged", "leans"))
    if leans.len():
        high = int((leans == "too high").sum())
        sentence += (
            f" Of the {leans.len():,} to check first, {count(high, 'looks', 'look')} too high and "
            f"{leans.len() - high:,} too low."
        )
    return sentence


def _cautions(run: Run) -> list[str]:
    summary, sentences = run.summary, []
    if summary["n_missing"]:
        sentences.append(f"No rating, and so no risk, for {count(summary['n_missing'], 'row')}.")
    if (language := summary["settings"]["language"]) != "en":
        sentences.append(f"The texts were read as being in the language {language!r}.")
    rated = run.select("rating", "risk").drop_nulls("rating")
    if rated["rating"].n_unique() == 1:
        sentences.append("Every text has the same rating, so this judge may not be able to judge.")
    elif rated["risk"].n_unique() == 1 and not summary["calibrated"]:
        sentences.append("Every rating has the same risk, so their order means nothing.")
    unscored = rated["risk"].null_count()
    if unscored:
        sentences.append(f"No confidence for {count(unscored, 'rating')}; those are ranked last.")
    if not summary["scale_declared"] and run.schema["rating"].is_numeric():
        sentences.append(
            "That scale was read from the ratings. If it has more levels, give --scale."
        )
    if run.tables["judges"]["n_rated"].to_numpy().min() < _FEW_RATINGS:
        sentences.append(
            f"With fewer than {_FEW_RATINGS} ratings from a judge, the order says little."
        )
    return sentences


def _judges(judges: list[Row]) -> list[str]:
    if len(judges) == 1:
        return _review(judges[0]) if judges[0]["n_reviewed"] else []
    ordered = sorted(judges, key=lambda judge: judge["consistency"])
    most, least = (f"{j['judge']} ({number(j['consistency'])})" for j in (ordered[-1], ordered[0]))
    sentences = [f"The most consistent judge is {most}, and the least is {least}."]
    if estimated := [judge for judge in judges if "remaining_share" in judge]:
        best = min(estimated, key=lambda judge: judge["remaining_share"])
        sentences.append(
            f"After correction, {best['judge']} seems closest to this reviewer: "
            f"{estimate(best, 'remaining_share', share=True)} of its unchecked ratings would "
            "still differ. The report has every judge."
        )
    return sentences


def _review(judge: Row) -> list[str]:
    sentences = [
        f"The reviewer differs from the judge on {judge['n_reviewed_differ']:,} of the "
        f"{judge['n_reviewed']:,} they rated."
    ]
    if judge["n_unchecked"]:
        sentences[0] += (
            f" Of the other {judge['n_unchecked']:,}, `suggested` raises {judge['n_raised']:,} "
            f"and lowers {judge['n_lowered']:,}."
        )
    if "remaining" in judge:
        sentences.append(
            f"About {judge['remaining']:,} of those suggestions would still differ from this "
            f"reviewer's rating: {estimate(judge, 'remaining_share', share=True)}, from "
            f"{count(judge['n_random'], 'random item')}. Uncorrected, "
            f"{estimate(judge, 'uncorrected_share', share=True)} would."
        )
    return sentences


def _sample_cautions(run: Run) -> list[str]:
    summary, judges = run.summary, run.tables["judges"]
    sentences = []
    if summary["n_human"] < _FEW_HUMAN:
        sentences.append(
            f"With {count(summary['n_human'], 'human rating')}, risks and corrections are rough. "
            "Aim for 50."
        )
    if untaught := judges.filter(n_reviewed=0)["judge"].to_list():
        sentences.append(
            f"No human rating covers {listing(untaught)}, whose risks are not probabilities."
        )
    if "remaining" in judges.columns:
        if skipped := summary["n_random_skipped"]:
            sentences.append(
                f"The sheets leave {count(skipped, 'random item')} unrated. The estimate holds "
                "only if none was skipped for being hard to rate."
            )
    elif judges["n_unchecked"].sum():
        cure = "A sheet's random items count if its hidden column and the table's items are kept."
        if summary["settings"]["human_is_random"]:
            cure = "It takes five or more."
        elif summary["settings"]["human"]:
            cure = "If the rows in --human were, add --human-is-random."
        sentences.append(
            "The remaining differences cannot be estimated: too few of the human ratings are "
            f"known to be of items drawn at random. {cure}"
        )
    return sentences


def _evaluation(summary: Row) -> list[str]:
    methods, column = summary["evaluation"]["methods"], summary["settings"]["against"]
    (name, own), *_ = methods.items()
    mean = ", as a mean over judges" if len(summary.get("judges", ())) > 1 else ""
    first = f"Against {column}, {percent(own['base_rate'])} of the judge's ratings differ{mean}."
    if name == "calibrated":
        first += f" Of the suggested ones, {percent(1 - own['agreement'])} do."
    if own["roc_auc"] is None:
        return [first, "No method can be evaluated unless some ratings differ and some do not."]
    areas = [f"{method} {number(row['roc_auc'], 3)}" for method, row in methods.items()]
    return [first, f"ROC-AUC, where chance is 0.5: {listing(areas)}."]


def _next_step(run: Run) -> list[str]:
    sheet = run.summary["sheet"]
    if not run.sheets:
        return []
    name = next(iter(run.sheets))
    forgotten = name != "review.xlsx" and not run.summary["calibrated"]
    return [
        *["A changed review.xlsx is in this folder, but was not given to --review."] * forgotten,
        f"{name} holds {count(sheet['riskiest'], 'flagged item')} and {sheet['random']:,} random, "
        "shuffled. Have a person fill it in, then run this again, giving it to --review.",
    ]
