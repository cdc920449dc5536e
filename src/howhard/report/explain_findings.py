"""The sentences that open the report of `explain`."""

from typing import Any

from howhard.data.runs import Run
from howhard.report import explain_llm, measure_findings
from howhard.report.hypotheses import candidate_count, effect_name, is_confirmed, selected
from howhard.report.wording import Row, count, estimate, excerpt, interval, number, percent

LITTLE = 0.05
"""An R², or a gain over the groups, below this is called little or nothing."""
_LEADING = 4
_FEW_ITEMS = 200


def findings(run: Run) -> list[str]:
    """What was found, how well it held on the test pool, and what it does not show."""
    summary, chosen = run.summary, selected(run)
    sentences = [_verdict(summary) if chosen else _nothing(summary), *_extremes(summary)]
    sentences += _yardsticks(summary)
    sentences += [_statement(row, summary) for row in chosen[:_LEADING]]
    if len(chosen) > _LEADING:
        sentences.append(f"The report lists {len(chosen) - _LEADING} more, each with examples.")
    return [*sentences, *explain_llm.findings(run), *_limits(summary, chosen), _coverage(run)]


def _nothing(summary: Row) -> str:
    tried = candidate_count(summary)
    group = summary["settings"]["group"]
    return (
        f"Nothing found: no hypothesis was selected. Of {count(tried, 'candidate')}, none reliably "
        f"separates hard items from easy ones{f' within the same {group}' if group else ''}."
    )


def _verdict(summary: Row) -> str:
    hypotheses = count(summary["n_selected"], "hypothesis", "hypotheses")
    held_out = count(summary["pools"]["test"], "held-out item")
    group = summary["settings"]["group"]
    name = "gain_over_group" if group else "r2"
    value, low = summary[name], summary[f"{name}_low"]
    if value is None:
        return f"{hypotheses} selected, but not tested: the {held_out} are all equally hard."
    share = percent(max(value, 0))
    what = (
        f"a further {share} of the variation in difficulty on {held_out}, beyond what {group} "
        f"alone explains: R² rises by {estimate(summary, name)}"
        if group
        else f"{share} of the variation in difficulty on {held_out}: R² {estimate(summary, name)}"
    )
    sentence = f"{hypotheses} {'explains' if summary['n_selected'] == 1 else 'explain'} {what}."
    pulled_in = summary.get("extremes") or {}
    if not group and (pulled_in.get("r2_low") or 0) >= LITTLE:
        return sentence
    if value < LITTLE:
        return f"Little or nothing found: {sentence}"
    return (
        sentence
        if low is not None and low > 0
        else f"Not confirmed: {sentence} That could be chance."
    )


def _extremes(summary: Row) -> list[str]:
    if not (found := summary.get("extremes")):
        return []
    sentence = (
        f"Far from the rest, and pulled in for learning: {count(found['items'], 'item')}, such as "
        f"{excerpt(found['farthest_item'], 60)} from {found['farthest']:,.6g} to "
        f"{found['pulled_to']:,.4g}."
    )
    if summary["n_selected"] and found["r2"] != summary["r2"]:
        sentence += f" With the test pool's pulled in too, R² is {estimate(found, 'r2')}."
    return [f"{sentence} Check for slips, or explain the logarithm."]


def _yardsticks(summary: Row) -> list[str]:
    if summary["r2"] is None:
        return []
    sentences = []
    if group := summary["settings"]["group"]:
        together = (
            f"; with the hypotheses, {number(summary['r2'])}" if summary["n_selected"] else ""
        )
        sentences.append(
            f"Knowing only an item's {group} gives R² {number(summary['r2_group'])}{together}."
        )
    length = f"The question's length alone gives R² {number(summary['r2_length'])}."
    if (ceiling := summary["r2_ceiling"]) is not None:
        length += f" Noise in the measured difficulties allows at most {number(ceiling)}."
    return [*sentences, length]


def _statement(row: Row, summary: Row) -> str:
    name, group = effect_name(summary), summary["settings"]["group"]
    direction = "Harder" if row["coefficient"] > 0 else "Easier"
    sentence = f"{direction}{f' within a {group}' if group else ''}: {row['hypothesis']}"
    if row[name] is None:
        return f"{sentence} Too few items differ in it to give an effect."
    effect = f"Cohen's d {number(row[name])}, {interval(row, name)}"
    if row["effect_pool"] != "test":
        return f"{sentence} ({effect}, on the items that selected it.)"
    return f"{sentence} ({effect}{'' if is_confirmed(row, summary) else '; not confirmed'}.)"


def _limits(summary: Row, chosen: list[dict[str, Any]]) -> list[str]:
    sentences = []
    luck = summary.get("measure", {}).get("chance")
    if luck and luck["models_at_chance"] > luck["models_above"]:
        sentences.append(measure_findings.chance(summary["measure"]) or "")
    if summary["n_measured"] < _FEW_ITEMS:
        sentences.append(
            f"With {count(summary['n_measured'], 'item')}, only a very strong effect can be "
            "found, and the test pool's figures are rough."
        )
    if any(row["source"] == "builtin" for row in chosen):
        sentences.append(
            "Built-in hypotheses are surface properties that go with difficulty; they need not "
            "cause it. `howhard edit` tests that by rewriting questions."
        )
    elif not chosen and "model" not in summary["sources"]:
        sentences.append(
            "Built-in hypotheses cover only surface properties. With --model, a language model "
            "proposes ones about what a question demands."
        )
    return sentences


def _coverage(run: Run) -> str:
    summary = run.summary
    measured = count(summary["n_measured"], "item")
    if "measure" in summary:
        models = count(summary["measure"]["n_measured_models"], "model")
        sentence = f"The difficulty of {measured} was measured from the responses of {models}."
    else:
        column = summary["settings"]["difficulty"]
        sentence = f"The difficulty of {measured} was given{f' as {column!r}' if column else ''}."
        if summary.get("negated"):
            sentence += " Higher means easier there, so its sign was turned."
    if others := summary["n_items"] - summary["n_measured"]:
        sentence += f" There is only a prediction for the other {others:,}."
    return sentence
