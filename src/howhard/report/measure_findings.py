"""What a run of `measure` found, in sentences."""

import polars as pl

from howhard.data.runs import Run
from howhard.report.wording import Row, count, excerpt, listing, number, percent

IRT_NAMES = {"rasch": "Rasch", "2pl": "2PL"}
_NAMED, _FEW_MODELS = 3, 5
_MANY_NEGATIVE, _WEAK_RELIABILITY = 0.2, 0.5


def findings(run: Run) -> list[str]:
    """The scale, how the responses were read, and then what a benchmark builder asks next."""
    summary = run.summary
    sentences = [
        None if summary["converged"] else "The fit did not converge: do not trust these figures.",
        _scale(run),
        *summary["responses"]["notes"],
        _gaps(summary),
        _slopes(summary),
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


def reliability(value: float) -> str:
    """Such as "0.73" or "0.998". No measurement is shown as perfect."""
    return number(min(value, 0.999), 3) if value >= 0.99 else number(value)


def suspects(run: Run) -> pl.DataFrame:
    """The items whose key looks wrong, the most suspect first."""
    return run.items.filter(has_flag("suspect_key")).sort("suspicion_rank")


def chance(summary: Row) -> str | None:
    """How many models beat guessing, where its chance is known or the scores suggest it."""
    if not (figures := summary["chance"]):
        return None
    above, rest = figures["models_above"], figures["models_at_chance"]
    level = percent(figures["level"])
    if partly := figures["items"] < summary["n_measured"]:
        level += f" on the {count(figures['items'], 'item')} with options"
    beat = f"{above:,} {'beats' if above == 1 else 'beat'} chance ({level})"
    if not rest:
        return f"{'Every' if above > 1 else 'The'} model beats chance ({level})."
    tally = f"Of {rest + above:,} models, {beat}" if above else f"No model beats chance ({level})"
    if not figures["guessing"]:
        return (
            f"{tally}, but there are too few items to be sure of {count(rest, 'model')} with an "
            f"accuracy of {percent(figures['accuracy_at_chance'])}."
        )
    if not figures["guessing_dominates"]:
        where = " on those items" if partly else ""
        return f"{tally}; {rest:,} may only be guessing{where}." if above else f"{tally}."
    if above:
        sentence = (
            f"most models are at chance: {rest:,} of {rest + above:,} do no better than guessing, "
            f"and only {beat}. The difficulties mostly reflect habits of guessing, so measure "
            "the better models on their own."
        )
    else:
        sentence = (
            f"the pool is wholly at chance: no model does better than guessing ({level}), so the "
            "difficulties reflect luck and habit, not knowledge."
        )
    if figures["assumed"]:
        options = round(1 / figures["level"])
        return f"If these questions have {options} options, as the scores suggest, {sentence}"
    return sentence[0].upper() + sentence[1:]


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
    pairs = "under 1%" if (share := summary["pairs_that_differ"]) < 0.01 else percent(share)
    return (
        f"The models fall into {count(summary['tiers'], 'tier')}, and "
        f"{pairs} of pairs really differ. "
        f"The strongest is {name}, at {level}, {lead}."
    )


def keys(run: Run) -> str | None:
    """Which answer keys look wrong."""
    if not run.summary["keys_checked"]:
        reason = "Answer keys were not checked: that takes three or more models, most above chance."
        return None if run.summary["settings"]["anchor"] else reason
    found = suspects(run)
    if found.is_empty():
        if unsolved := run.summary["flags"]["all_wrong"]:
            return (
                f"No answer key stands out, but every model fails {count(unsolved, 'item')}, where "
                "a wrong key cannot be told from a hard question."
            )
        return "No answer key looks wrong."
    names = listing([excerpt(name, 60) for name in found["item_id"]], _NAMED)
    return (
        f"Check {count(found.height, 'answer key')}, where strong models do no better than weak "
        f"ones or nearly all fail: {names}."
    )


def enough_models(summary: Row) -> str | None:
    """Whether the difficulties are reliable, and how many more models would make them so."""
    if summary["settings"]["anchor"]:
        return None
    if not summary["models_disagree"]:
        cause = "With one model" if summary["n_measured_models"] == 1 else "As all models agree"
        return (
            f"{cause}, the difficulties say only which items were right and which wrong. "
            "Measure five or more models that differ, or give --anchor."
        )
    if summary["item_reliability"] is None:
        return None
    level = f"the difficulties have a reliability of {reliability(summary['item_reliability'])}"
    more = summary["more_models_needed"]
    if more is None:
        sentence = f"The items cannot be told apart: {level}."
    elif summary["chance"] and summary["chance"]["guessing_dominates"]:
        sentence = f"Better models would help, not more like these: {level}."
    elif more:
        sentence = (
            f"More models would help: {level}, and about {more:,} more like these would "
            "raise it to 0.90."
        )
    else:
        sentence = f"There are enough models: {level}."
    if (effective := summary["effective_models"]) < summary["n_measured_models"]:
        if repeats := summary["duplicates"]:
            sentence += f" The pool holds {count(repeats, 'exact duplicate')}."
            if lucky := repeats - summary["copies"]:
                sentence += f" Luck explains {lucky:,} of them, which still count."
        sentence += f" With copies and near-copies merged, the effective count is {effective:,}."
    return sentence


def short_form(summary: Row) -> str | None:
    """What a short form of the benchmark would keep."""
    form = summary["short_form"]
    if not (summary["models_differ"] and 1 < form["items"] < summary["n_measured"]):
        return None
    return (
        f"A short form of {count(form['items'], 'item')} (short_form.csv) should measure ability "
        f"with a reliability of {reliability(form['reliability'])}, against "
        f"{reliability(form['reliability_of_all'])} for all {summary['n_measured']:,}."
    )


def _scale(run: Run) -> str:
    summary, settings = run.summary, run.summary["settings"]
    models = count(summary["n_measured_models"], "model")
    if settings["anchor"]:
        new = summary["n_measured"] - summary["anchored_items"]
        return (
            f"Placed {models} on the scale of {settings['anchor']}, by "
            f"{count(summary['anchored_items'], 'item')} whose parameters were held fixed."
        ) + (f" Measured {count(new, 'new item')} on that scale." if new else "")
    difficulty = run.items["difficulty"].drop_nulls().sort()
    low, high = number(difficulty[0]), number(difficulty[-1])
    span = f"is {low}" if low == high else f"runs from {low} to {high}"
    return (
        f"Measured {count(summary['n_measured'], 'item')} from the responses of {models} "
        f"({IRT_NAMES[settings['irt']]}). Difficulty {span} {summary['units']['difficulty']}, "
        f"with a typical standard error of {number(summary['median_difficulty_se'])}."
    )


def _gaps(summary: Row) -> str | None:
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


def _slopes(summary: Row) -> str | None:
    if not (slopes := summary["discrimination"]):
        return None
    if slopes["negative"] > _MANY_NEGATIVE * summary["n_measured"]:
        return (
            f"The 2PL gives {count(slopes['negative'], 'item')} a negative discrimination, so its "
            "ability follows something other than skill, such as a habit of guessing. "
            "Use --irt rasch."
        )
    if slopes["at_limit"]:
        return (
            f"The discrimination of {count(slopes['at_limit'], 'item')} stopped at its limit: the "
            "models fall into camps that answer alike, which distorts the 2PL. Prefer --irt rasch."
        )
    if (slopes["reliability"] or 0) < _WEAK_RELIABILITY:
        return (
            f"The discriminations have a reliability of only {number(slopes['reliability'])}, so "
            "these responses add little to what --irt rasch would show."
        )
    return None


def _little_use(run: Run) -> str | None:
    if not run.summary["models_differ"] or run.summary["n_measured_models"] < _FEW_MODELS:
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
