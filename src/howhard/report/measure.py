"""The report of `measure`."""

import numpy as np
import polars as pl

from howhard.data.runs import Run
from howhard.report import charts
from howhard.report import measure_findings as said
from howhard.report.measure_findings import findings
from howhard.report.parts import (
    Block,
    Bullets,
    Card,
    Example,
    Examples,
    Figure,
    ItemTable,
    Page,
    Section,
    Text,
)
from howhard.report.scale import items_against_models
from howhard.report.wording import Row, count, excerpt, listing, number, percent

__all__ = ["findings", "page"]

_CARDS, _OPEN_CARDS = 10, 3
_DRAWN_MODELS = 15
_FLAGS = {
    "suspect_key": "Its responses suggest a wrong key, or it is one of a few that all fail.",
    "all_wrong": "No model gets it right. It may be harder than its difficulty says.",
    "nearly_all_wrong": "At most 5% of responses are right.",
    "all_right": "Every model gets it right. It may be easier than its difficulty says.",
    "saturated": "At least 95% of responses are right.",
    "low_discrimination": "Strong models do hardly better than weak ones.",
    "misfit": "Its responses are clearly more or less orderly than the fit expects (infit).",
    "unlinked": "No chain of models links it to the measured items.",
    "no_responses": "No model answered it.",
}


def page(run: Run) -> Page:
    """The scale, then the items that need a look, the models, and every item."""
    return Page(
        "How hard these questions are",
        _figures(run.summary),
        [
            Section("The scale", items_against_models(run)),
            Section("Answer keys", _keys(run)),
            Section("Item checks", _checks(run)),
            Section("Models", _models(run)),
            Section("Short form", _short_form(run)),
            Section("Items", [_items(run)]),
            Section("Method", _method(run.summary)),
        ],
    )


def _figures(summary: Row) -> list[Figure]:
    models, effective = summary["n_measured_models"], summary["effective_models"]
    error = f"typical standard error {number(summary['median_difficulty_se'])}"
    figures = [
        Figure("Items measured", f"{summary['n_measured']:,}", error),
        Figure("Models", f"{models:,}", f"{effective:,} effective" if effective < models else ""),
    ]
    if chance := summary["chance"]:
        level = f"{'if ' * chance['assumed']}chance is {percent(chance['level'])}"
        figures.append(Figure("Above chance", f"{chance['models_above']:,}", level))
    for part, what in (("item", "difficulty"), ("model", "ability")):
        if (level := summary[f"{part}_reliability"]) is not None:
            figures.append(Figure(f"Reliability of {what}", said.reliability(level), "0.9 is good"))
    if summary["keys_checked"]:
        figures.append(Figure("Keys to check", f"{summary['flags']['suspect_key']:,}"))
    return figures


def _keys(run: Run) -> list[Block]:
    found = said.suspects(run)
    if found.is_empty():
        return []
    about = Text(
        "A sound item is answered better by stronger models. One with a wrong key is marked right "
        "only when a model errs. These items look more like the second, the most suspect first. "
        "An ambiguous question or a faulty grader looks the same, so read each one first."
    )
    if not run.summary["columns"]["text"]:
        shown = ["item_id", "suspicion", "accuracy_weak", "accuracy_strong", "n"]
        return [about, ItemTable(found, shown)]
    rows = found.head(_CARDS).to_dicts()
    blocks: list[Block] = [about, *(_card(run.summary, row) for row in rows)]
    if found.height > _CARDS:
        blocks.append(Text(f"For all {found.height:,}, search the item table for suspect_key."))
    return blocks


def _card(summary: Row, item: Row) -> Card:
    columns = summary["columns"]
    text, answer = item[columns["text"]], item.get(columns["answer"])
    quoted = {"Question": [text, *(item[name] for name in columns["choices"])], "Key": [answer]}
    examples = {
        heading: [Example(_ends(str(part))) for part in parts if part is not None]
        for heading, parts in quoted.items()
        if parts[0] is not None
    }
    responses = count(item["n"], "response")
    evidence = Text(
        f"Right in {percent(item['accuracy'])} of {responses}: "
        f"{percent(item['accuracy_strong'])} among the strongest third of the models, and "
        f"{percent(item['accuracy_weak'])} among the weakest."
        if item["accuracy"]
        else f"Wrong in all {responses}."
    )
    title = f"{item['item_id']}: {excerpt(str(text or ''), 70)}"
    badge, folded = f"{percent(item['accuracy'])} right", item["suspicion_rank"] > _OPEN_CARDS
    return Card(title, [evidence, Examples(examples)], badge, "hard", folded)


def _ends(text: str, length: int = 600) -> str:
    """Both ends of a long text, since options and final answers come last."""
    return text if len(text) <= 2 * length else f"{text[:length]} […] {text[-length:]}"


def _checks(run: Run) -> list[Block]:
    summary, blocks = run.summary, list[Block]()
    flags = summary["flags"]
    if lines := [
        f"{f} ({count(flags[f], 'item')}): {why}" for f, why in _FLAGS.items() if flags[f]
    ]:
        blocks += [Text("These flags were raised. An item can have several."), Bullets(lines)]
    items = run.items.drop_nulls("ability_correlation")
    if summary["models_differ"] and items.height:
        groups = (
            pl.when(said.has_flag("suspect_key"))
            .then(pl.lit("Suspect key"))
            .when(said.has_flag("low_discrimination", "misfit"))
            .then(pl.lit("Flat or misfitting"))
            .otherwise(pl.lit("Other items"))
        )
        items = items.with_columns(groups.alias(" group"))
        items = items.sort(pl.col(" group") != "Other items", pl.col(" group") != "Suspect key")
        words = [pl.col(name).cast(pl.String) for name in _names(summary)]
        blocks.append(
            charts.scatter(
                items["difficulty"],
                items["ability_correlation"],
                x_title=f"Difficulty ({summary['units']['difficulty']})",
                y_title="Correlation with ability",
                hover=items.select(pl.concat_str(words, separator=": ", ignore_nulls=True))
                .to_series()
                .to_list(),
                groups=items[" group"].to_list(),
                caption="Items near or below zero do not tell strong models from weak ones. Those "
                "that all or none get right have no correlation, and are not drawn.",
            )
        )
    return blocks


def _models(run: Run) -> list[Block]:
    summary, models = run.summary, run.tables["models"]
    ranked = models.drop_nulls("ability").sort("ability", descending=True, maintain_order=True)
    top = ranked.head(_DRAWN_MODELS)
    which = f"The strongest {top.height}" if ranked.height > top.height else "Abilities"
    chart = charts.intervals(
        [f"{name} (tier {tier})" for name, tier in zip(top["model"], top["tier"], strict=True)],
        *(top["ability"] + side * top["ability_se"] for side in (0, -2, 2)),
        x_title=f"Ability ({summary['units']['ability']})",
        reference=None,
        caption=f"{which}, with two standard errors on each side. A new tier starts at the first "
        "model that is clearly below the best of the tier above.",
    )
    shown = ["model", "ability", "ability_se", "accuracy", "tier", "above_chance", "linked_group"]
    table = ItemTable(models, [name for name in shown if name in models.columns], "ability")
    pool = _pool(summary)
    return [chart, *([Bullets(pool)] if pool else []), table]


def _pool(summary: Row) -> list[str]:
    points = []
    if summary["chance"]["assumed"] if summary["chance"] else not summary["columns"]["text"]:
        points.append(
            "The chance of a lucky guess is not known. If these are multiple-choice questions, "
            "give their options with --items, or --chance, to see which models beat guessing."
        )
    for side in ("wrong", "right"):
        if models := summary[f"all_{side}_models"]:
            points.append(
                f"{count(models, 'model gets', 'models get')} every item {side}, so the items only "
                "bound their ability."
            )
    if summary["copies"]:
        points.append(
            f"{count(summary['duplicates'], 'model repeats', 'models repeat')} another's responses "
            f"exactly, {summary['copies']:,} of them beyond what luck explains (see copy_of)."
        )
    if (widening := summary["se_widening"] - 1) >= 0.005:
        points.append(
            f"Copies are no new evidence, so the items' standard errors are {percent(widening)} "
            "wider than they would otherwise be."
        )
    return points


def _short_form(run: Run) -> list[Block]:
    form = run.tables["short_form"]
    if not said.short_form(run.summary):
        return []
    sizes = np.arange(1, form.height + 1)
    whole = np.full(form.height, run.summary["short_form"]["reliability_of_all"])
    return [
        Text(
            "Items were added one at a time, each the most informative about the abilities that "
            "the earlier ones measure worst. Suspect and flat items are left out. Run a new model "
            "on these alone, and score it with --anchor."
        ),
        charts.lines(
            {"Short form": (sizes, form["reliability"]), "All items": (sizes, whole)},
            x_title="Items kept",
            y_title="Reliability of ability",
            dotted=["All items"],
            caption="What the fit expects for models like these. short_form.csv lists the items.",
        ),
    ]


def _items(run: Run) -> ItemTable:
    slope = ["discrimination"] if run.summary["settings"]["irt"] == "2pl" else []
    shown = [*_names(run.summary), "difficulty", "difficulty_se", *slope, "accuracy", "flags"]
    return ItemTable(run.items, shown, sort_by="difficulty")


def _names(summary: Row) -> list[str]:
    return list(dict.fromkeys(filter(None, ["item_id", summary["columns"]["text"]])))


def _method(summary: Row) -> list[Block]:
    settings, read = summary["settings"], summary["responses"]
    gap = "ability − difficulty"
    log_odds = f"discrimination × ({gap})" if settings["irt"] == "2pl" else gap
    origin = (
        f"the mean ability in {settings['anchor']}" if settings["anchor"] else "the mean ability"
    )
    steps = [
        f"{count(read['responses'], 'response was', 'responses were')} read from "
        f"{listing(read['sources'])}.",
        f"In the {said.IRT_NAMES[settings['irt']]} model, the log-odds of a right answer are "
        f"{log_odds}. Zero is {origin}. Difficulty says how hard an item is for models like "
        "these, not for people.",
        "The fit is by marginal likelihood"
        + (
            ", with a learned prior that draws noisy item estimates towards the rest."
            if settings["item_prior"]
            else ", with no item prior."
        )
        + f" The log-likelihood is {number(summary['loglik'])}.",
        "Reliability is the share of the estimates' variance that is not noise. Two models differ "
        "if the 95% interval of their gap leaves out zero, on new items like these.",
    ]
    if summary["chance"]:
        steps.append("A model beats chance by a binomial test, at a false discovery rate of 2.5%.")
    return [Bullets(steps)]
