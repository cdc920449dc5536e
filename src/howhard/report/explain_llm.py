"""What a language model and the rival predictors add to the report of `explain`."""

import polars as pl

from howhard.data.runs import Run
from howhard.report import charts
from howhard.report.hypotheses import effect_name, those_that_hold
from howhard.report.parts import Block, Bullets, ItemTable, Section, Table, Text
from howhard.report.wording import Row, count, estimate, listing, number, percent

UNSTEADY = 0.6
"""A labeller whose kappa with itself is below this is called inconsistent."""
RARE, STRONG = 0.05, 0.8
"""A lead holds for at most this share of items, with a Cohen's d that is surely this large."""

_RIVALS = {
    "embeddings": "frozen embeddings",
    "judge": "a few-shot judge",
    "finetuned": "a fine-tuned encoder",
}
_CONTRASTS = {"group": "groups", "pair": "pairs", "mixed": "groups and pairs"}


def findings(run: Run) -> list[str]:
    """What the model's hypotheses add, how far to trust its labels, and how rivals did."""
    summary = run.summary
    rivals = [_against(name, row) for name, row in summary.get("comparison", {}).items()]
    if "search" not in summary:
        return rivals
    leads = [
        f"Rare but strong, though not selected: {row['hypothesis']} (True of {row['items_true']} "
        f"of {count(row['items_labelled'], 'item')}; Cohen's d {number(row['d'])}.)"
        for row in _leads(run).head(2).to_dicts()
    ]
    keys = [
        f"Check the keys of {count(row['items_true'], 'item')}, listed in the report: "
        f"{row['hypothesis']} (Cohen's d {number(row['d'])}.)"
        for row in _on_keys(run).filter("selected").head(1).to_dicts()
    ]
    return [_addition(summary), *keys, *leads, *rivals, _labelling(summary)]


def sections(run: Run) -> list[Section]:
    """The comparison, the items that doubtful keys and rare leads point to, and the search."""
    shown = []
    if "comparison" in run.summary:
        shown.append(Section("Against other predictors", _comparison(run.summary)))
    if "search" in run.summary:
        shown.append(Section("Items to look at", _flagged(run)))
        shown.append(Section("The model's search", _search(run)))
    return shown


def _addition(summary: Row) -> str:
    source = summary["sources"]["model"]
    tried = count(source["candidates"], "model-labelled hypothesis", "model-labelled hypotheses")
    if not source["selected"]:
        lone = source["candidates"] == 1
        return f"The {tried} was not selected." if lone else f"Of {tried}, none was selected."
    group, low = summary["settings"]["group"], summary["gain_over_builtin_low"]
    return (
        f"Of {tried}, {source['selected']} passed selection. "
        f"{f'With {group}' if group else 'Alone'} that list gives R² "
        f"{estimate(summary, 'r2_model')}, and the built-in list {number(summary['r2_builtin'])}. "
        f"The final list's gain over the built-in one is {estimate(summary, 'gain_over_builtin')}"
        f"{'' if low is not None and low > 0 else ', which shows no clear improvement'}."
    )


def _labelling(summary: Row) -> str:
    search = summary["search"]
    again = search["consistency"]
    sentence = f"{summary['settings']['labeller']} made the labels, and no person checked them."
    if again["agreement"] is not None:
        sentence += f" Asked again about {count(again['items'], 'item')}, it gave the same label "
        if again["kappa"] is None:
            sentence += "again, but never varied its labels, so that shows little."
        else:
            sentence += (
                f"{percent(again['agreement'])} of the time (kappa {number(again['kappa'])})."
            )
    if again["kappa"] is not None and again["kappa"] < UNSTEADY:
        sentence += (
            " That is inconsistent, so the labels may not mean what the sentences say: try a "
            "stronger --labeller or a lower --labels-per-call."
        )
    if missing := search["missing_labels"]:
        sentence += f" Missing, and not counted as no: {missing:,} of {search['labels']:,} labels."
    return sentence


def _against(name: str, row: Row) -> str:
    sentence = (
        f"For comparison, {_rival(name, row)}: R² {number(row['r2'])} alone, and "
        f"{number(row['r2_with_hypotheses'])} with the hypotheses added."
    )
    if missing := row["unscored_test_items"]:
        sentence += f" It left {count(missing, 'test item')} unscored, each counted as average."
    return sentence


def _rival(name: str, row: Row) -> str:
    return f"{_RIVALS[name]} ({row['model']})"


def _comparison(summary: Row) -> list[Block]:
    rivals = {}
    for name, row in summary["comparison"].items():
        label = _rival(name, row).removeprefix("a ")
        rivals[label[0].upper() + label[1:]] = row
    points = {"The selected hypotheses": (summary, "r2")}
    for label, row in rivals.items():
        points |= {label: (row, "r2"), f"{label}, with them": (row, "r2_with_hypotheses")}
    group = summary["settings"]["group"]
    chart = charts.intervals(
        list(points),
        *([row[key + side] for row, key in points.values()] for side in ("", "_low", "_high")),
        x_title="Test-pool R²",
        reference=None,
        caption="The same test pool, with 95% intervals. The other predictors give a number and "
        f"no reason.{f' Every predictor knows the {group}.' if group else ''}",
    )
    headings = {
        "r2": "Alone",
        "r2_with_hypotheses": "With the hypotheses",
        "hypotheses_add": "They add",
        "hypotheses_lead": "Alone, they lead it by",
    }
    rows = [
        {"Predictor": label}
        | {title: estimate(row, key, brief=True) for key, title in headings.items()}
        for label, row in rivals.items()
    ]
    caption = "Differences are paired, so their intervals are the ones to judge a gap by."
    return [chart, Table(pl.DataFrame(rows), caption)]


def _labelled(run: Run) -> pl.DataFrame:
    """The hypotheses that a model labelled. `d` is within groups, where there are any."""
    by_model = (pl.col("source") != "builtin") & (pl.col("about") != "metadata")
    effect = effect_name(run.summary)
    return run.tables["hypotheses"].filter(by_model).with_columns(d=effect, d_low=f"{effect}_low")


def _leads(run: Run) -> pl.DataFrame:
    """Hypotheses that go with much harder items, but hold for too few to be selected."""
    rare = pl.col("items_true") <= RARE * pl.col("items_labelled")
    leads = _labelled(run).filter(~pl.col("selected"), rare, pl.col("d_low") >= STRONG)
    return leads.sort("d_low", descending=True)


def _on_keys(run: Run) -> pl.DataFrame:
    """Hypotheses about the reference answer that hold for a few harder items."""
    few = pl.col("items_true") <= 2 * RARE * pl.col("items_labelled")
    return _labelled(run).filter(pl.col("about") == "answer", pl.col("d_low") > 0, few)


def _flagged(run: Run) -> list[Block]:
    sentences = list(dict.fromkeys([*_on_keys(run)["hypothesis"], *_leads(run)["hypothesis"]]))
    if not sentences:
        return []
    columns = run.summary["columns"]
    shown = list(dict.fromkeys(["item_id", columns["text"], "difficulty"]))
    frame = run.items.select(
        *dict.fromkeys(filter(None, [*shown, columns["answer"]])),
        those_that_hold(run, sentences).alias("sentences that hold"),
    ).filter(pl.col("sentences that hold") != "")
    return [
        Text(
            "These sentences hold for few items, and those items are harder. Where a sentence is "
            "about the reference answer, the key may be at fault, so read the items. A sentence "
            "that was not selected is labelled on the verification pool only."
        ),
        *(Text(f"{place}. {sentence}") for place, sentence in enumerate(sentences, start=1)),
        ItemTable(frame, [*shown, "sentences that hold"], sort_by="difficulty"),
    ]


def _search(run: Run) -> list[Block]:
    search, settings = run.summary["search"], run.summary["settings"]
    steps = _drafting(search, settings) if settings["model"] else []
    if own := settings["own_hypotheses"]:
        steps.append(f"Tested as written: {count(own, 'sentence')} of your own.")
    steps.append(
        f"{settings['labeller']} labelled the verification pool for "
        f"{count(search['candidates'], 'hypothesis', 'hypotheses')}, up to "
        f"{settings['labels_per_call']} in a call. It saw each item's question, choices and "
        "reference answer, and never a difficulty."
    )
    drops = {
        f"as hopeless after {search['screened_items']:,} items": search["screened_out"],
        "for having the same labels as another": search["equal_labels"],
    }
    if dropped := [f"{amount:,} {reason}" for reason, amount in drops.items() if amount]:
        steps.append(f"Dropped: {listing(dropped)}. None is dropped for being rare.")
    steps.append("Only hypotheses that passed selection were labelled on the other items.")
    again = search["consistency"]
    steps.append(
        f"It labelled {count(again['items'], 'item')} again, with the sentences in reverse order: "
        f"agreement {estimate(again, 'agreement', share=True)}, Cohen's kappa "
        f"{estimate(again, 'kappa')}. A labeller can be consistent and still wrong."
    )
    chosen = _labelled(run).filter("selected")
    rows = [
        {"Hypothesis": row["hypothesis"], "Same label again": percent(row["labeller_agreement"])}
        for row in chosen.to_dicts()
    ]
    return [Bullets(steps), *([Table(pl.DataFrame(rows))] if rows else [])]


def _drafting(search: Row, settings: Row) -> list[str]:
    return [
        f"{settings['model']} compared {_CONTRASTS[settings['contrast']]} of harder and easier "
        f"items from the generation pool in {count(search['rounds'], 'round')}, and wrote "
        f"{count(search['drafts'], 'draft')}. Merging near-duplicates left "
        f"{search['distinct_drafts']:,}.",
        "It then refined vague, compound and overlapping drafts."
        if search["refined"]
        else "Refinement gave no usable reply for some or all drafts, so the commonest of those "
        "were tested as they stood.",
    ]
