"""What a run of `measure` found, in sentences."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from howhard.data.runs import Run
from howhard.report.wording import count, excerpt, listing, number, percent

Summary = Mapping[str, Any]
IRT_NAMES = {"rasch": "Rasch", "2pl": "2PL"}
_NAMED = 3


def findings(run: Run) -> list[str]:
    """The scale, how the responses were read, and then what a benchmark builder asks next."""
    summary = run.summary
    sentences = [
        None if summary["converged"] else "The fit did not converge: do not trust these figures.",
        _scale(run),
        *summary["responses"]["notes"],
        _gaps(summary),
        chance(summary),
        differences(run),
        keys(run),
        _little_use(run),
        enough_models(summary),
        short_form(summary),
    ]
    return [sentence for sentence in sentences if sentence]


def has_flag(*names: str) -> pl.Expr:
    """Whether an item has any of these flags."""
    return pl.col("flags").fill_null("").str.contains(rf"\b({'|'.join(names)})\b")


def suspects(run: Run) -> pl.DataFrame:
    """The items whose key looks wrong, the most suspect first."""
    return run.items.filter(has_flag("suspect_key")).sort("suspicion_rank")


def chance(summary: Summary) -> str | None:
    """How many models beat guessing, where its chance is known."""
    if not (figures := summary["chance"]):
        return None
    above, rest = figures["models_above"], figures["models_at_chance"]
    level = f"chance ({percent(figures['level'])}"
    partly = figures["items"] < summary["measured_items"]
    level += f" on the {count(figures['items'], 'item')} with options)" if partly else ")"
    if not above:
        return (
            f"No model beats {level}: the pool is wholly at chance, so the difficulties reflect "
            "luck and habits of guessing, not knowledge."
        )
    if not rest:
        return f"Every model beats {level}."
    if rest > above:
        return (
            f"Most models are at chance: {rest:,} of {rest + above:,} do no better than guessing, "
            f"and only {above:,} beat {level}. The difficulties mostly reflect habits of guessing; "
            "measure those that beat it on their own."
        )
    return f"{above:,} of {rest + above:,} models beat {level}; {rest:,} do not."


def differences(run: Run) -> str | None:
    """Which models really differ."""
    summary, unit = run.summary, run.summary["units"]["ability"]
    models = run.tables["models"].drop_nulls("ability")
    models = models.sort("ability", descending=True, maintain_order=True)
    best = models.row(0, named=True)
    name = excerpt(best["model"], 80)
    level = f"{number(best['ability'])} {unit} (standard error {number(best['ability_se'])})"
    if models.height == 1:
        return f"The ability of {name} is {level}." if summary["settings"]["anchor"] else None
    if not summary["models_differ"]:
        return "These items cannot tell the models apart: their scores differ no more than by luck."
    level_with = models.filter(pl.col("tier") == 1).height - 1
    lead = f"level with {count(level_with, 'other')}" if level_with else "clear of the rest"
    return (
        f"The models fall into {count(summary['tiers'], 'tier')}, and "
        f"{percent(summary['pairs_that_differ'])} of pairs really differ. "
        f"The strongest is {name}, at {level}, {lead}."
    )


def keys(run: Run) -> str:
    """Which answer keys look wrong."""
    if not run.summary["keys_checked"]:
        return "Answer keys were not checked: that takes several models that clearly differ."
    found = suspects(run)
    if found.is_empty():
        return "No answer key looks wrong."
    names = listing([excerpt(name, 60) for name in found["item_id"]], _NAMED)
    return (
        f"Check {count(found.height, 'answer key')}, where strong models do no better than weak "
        f"ones or nearly all fail: {names}."
    )


def enough_models(summary: Summary) -> str | None:
    """Whether the difficulties are reliable, and how many more models would make them so."""
    if summary["settings"]["anchor"]:
        return None
    if summary["item_reliability"] is None:
        return (
            "One model shows only which items it got right. Measure five or more, or give --anchor."
            if summary["measured_models"] == 1
            else None
        )
    reliability = f"the difficulties have a reliability of {number(summary['item_reliability'])}"
    more = summary["more_models_needed"]
    if more is None:
        sentence = f"The items cannot be told apart: {reliability}."
    elif more:
        sentence = (
            f"More models would help: {reliability}, and about {more:,} more like these would "
            "raise it to 0.90."
        )
    else:
        sentence = f"There are enough models: {reliability}."
    if summary["effective_models"] < summary["measured_models"]:
        repeats = summary["duplicates"]
        sentence += (
            (
                f" {count(repeats, 'model is a duplicate', 'models are duplicates')} of another; with"
                if repeats
                else " With"
            )
            + f" copies and near-copies merged, the effective count is {summary['effective_models']:,}."
        )
    return sentence


def short_form(summary: Summary) -> str | None:
    """What a short form of the benchmark would keep."""
    form = summary["short_form"]
    if not (summary["models_differ"] and 1 < form["items"] < summary["measured_items"]):
        return None
    return (
        f"A short form of {count(form['items'], 'item')} (short_form.csv) should measure ability "
        f"with a reliability of {number(form['reliability'])}, against "
        f"{number(form['reliability_of_all'])} for all {summary['measured_items']:,}."
    )


def _scale(run: Run) -> str:
    summary, settings = run.summary, run.summary["settings"]
    models = count(summary["measured_models"], "model")
    if settings["anchor"]:
        new = summary["measured_items"] - summary["anchored_items"]
        return (
            f"Placed {models} on the scale of {settings['anchor']}, by "
            f"{count(summary['anchored_items'], 'item')} whose parameters were held fixed."
        ) + (f" Measured {count(new, 'new item')} on that scale." if new else "")
    difficulty = run.items["difficulty"].drop_nulls().sort()
    return (
        f"Measured {count(summary['measured_items'], 'item')} from the responses of {models} "
        f"({IRT_NAMES[settings['irt']]}). Difficulty runs from {number(difficulty[0])} to "
        f"{number(difficulty[-1])} {summary['units']['difficulty']}, with a typical standard "
        f"error of {number(summary['median_difficulty_se'])}."
    )


def _gaps(summary: Summary) -> str | None:
    sentences = []
    if missing := summary["responses"]["missing"]:
        sentences.append(f"Missing, not wrong: {count(missing, 'response')}.")
    if unanswered := summary["flags"]["no_responses"]:
        sentences.append(
            f"Without any response, so without a difficulty: {count(unanswered, 'item')}."
        )
    if correlation := summary["repeat_correlation"]:
        sentences.append(
            f"Models tend to repeat their own answers (correlation {number(correlation)}), so "
            "repeated attempts count for less than separate responses."
        )
    return " ".join(sentences)


def _little_use(run: Run) -> str | None:
    if not run.summary["models_differ"]:
        return None
    easy = has_flag("all_right", "saturated")
    hard = has_flag("all_wrong", "nearly_all_wrong")
    reasons = {
        "nearly all get right": easy,
        "nearly all get wrong": hard,
        "hardly follow ability": has_flag("low_discrimination") & ~easy & ~hard,
    }
    sizes = {reason: run.items.select(which.sum()).item() for reason, which in reasons.items()}
    if not (total := sum(sizes.values())):
        return None
    parts = listing([f"{size:,} that {reason}" for reason, size in sizes.items() if size])
    return f"{count(total, 'item does', 'items do')} little to tell these models apart: {parts}."
