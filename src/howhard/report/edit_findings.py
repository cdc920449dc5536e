"""The sentences that open the report of `edit`."""

from typing import Any

from howhard.data.runs import Run
from howhard.report.ask import missing_replies
from howhard.report.wording import UNKNOWN, Row, count, interval, listing, number, percent

_LEADING = 5
_NEARLY_ALL = 0.95
_ORDER = ("supported", "contradicted", "too few to tell")


def findings(run: Run) -> list[str]:
    """How many edits stood, what they did, and the verdict on each hypothesis."""
    summary = run.summary
    skipped = _skipped(rows(run, "skipped"))
    if not summary["accepted"]:
        return [_accepted(summary), *skipped]
    tested = rows(run, *_ORDER)
    decided = [row for row in tested if row["verdict"] != "too few to tell"]
    shown = tested if len(tested) <= _LEADING else decided[:_LEADING]
    return [
        _accepted(summary),
        *(_direction(summary, direction) for direction in summary["directions"]),
        *([] if shown == tested else [_tally(tested)]),
        *(verdict(row) for row in shown),
        *skipped,
        *_limits(summary),
        *missing_replies(run),
    ]


def rows(run: Run, *verdicts: str) -> list[dict[str, Any]]:
    """The hypotheses with these verdicts, in that order."""
    listed = run.tables["hypotheses"].to_dicts() if "hypotheses" in run.tables else []
    return [row for wanted in verdicts for row in listed if row["verdict"] == wanted]


def points(share: float | None) -> str:
    """A difference in accuracy: 0.123 as "+12.3"."""
    return number(None if share is None else 100 * share, 1, signed=True)


def points_between(figures: Row, name: str) -> str:
    """The interval of a difference in accuracy, such as "-3.0 to +8.1"."""
    low, high = figures[f"{name}_low"], figures[f"{name}_high"]
    return UNKNOWN if low is None else f"{points(low)} to {points(high)}"


def verdict(row: Row) -> str:
    """A hypothesis with its verdict and the evidence."""
    sentence = row["hypothesis"] + "." * row["hypothesis"][-1].isalnum()
    return f"{row['verdict'].capitalize()}: {sentence} {evidence(row)}"


def evidence(row: Row) -> str:
    """What a hypothesis's edits did, beyond their paraphrases."""
    if not row["attempted"]:
        return "No sampled item was edited for it."
    if not row["controlled"]:
        lacking = "has a paraphrase to compare with" if row["accepted"] else "was accepted"
        return f"None of {count(row['attempted'], 'edit')} {lacking}."
    logits = ""
    if row["logits_low"] is not None:
        logits = f", or {number(row['logits'])} logits ({interval(row, 'logits')})"
    sentence = (
        f"{count(row['controlled'], 'edit')} moved accuracy by {points(row['effect'])} points "
        f"in the predicted direction ({points_between(row, 'effect')}){logits}."
    )
    if row["verdict"] == "contradicted" and row["effect_high"] >= 0:
        sentence += f" That is under half of the {points(row['expected'])} expected."
    if row["verdict"] not in ("too few to tell", row["verdict_alone"]):
        sentence += (
            f" Other hypotheses may have played a part: {row['controlled'] - row['alone']:,} of "
            f"the edits flipped one too, most often “{row['tangled_with']}”"
        )
    return sentence


def _accepted(summary: Row) -> str:
    if not summary["attempted"]:
        return "No edit was attempted."
    sentence = (
        f"Accepted: {summary['accepted']:,} of {count(summary['attempted'], 'edit')} "
        f"of {count(summary['n_items'], 'test-pool item')}."
    )
    reasons = [f"{reason} ({amount:,})" for reason, amount in summary["rejected"].items()]
    return f"{sentence} Rejected: {listing(reasons, most=3)}." if reasons else sentence


def _direction(summary: Row, direction: str) -> str:
    row = summary["directions"][direction]
    edits = f"{count(row['edits'], 'edit')} meant to be {direction}"
    if row["change"] is None:
        return f"No reply to the {edits} could be compared with one to the original."
    sentence = (
        f"{edits} took accuracy from {percent(row['accuracy_before'])} to "
        f"{percent(row['accuracy_after'])}. It moved as predicted for {percent(row['alignment'])} "
        f"of edits and {row['solvers_aligned']:,} of {count(summary['n_models'], 'solver')}."
    )
    if row["effect"] is None:
        return sentence
    return (
        f"{sentence} Against paraphrases the effect is {points(row['effect'])} points "
        f"(95% interval {points_between(row, 'effect')})."
    )


def _skipped(skipped: list[dict[str, Any]]) -> list[str]:
    sentences: dict[str, list[str]] = {}
    for row in skipped:
        sentences.setdefault(row["note"], []).append(f"“{row['hypothesis'].removesuffix('.')}”")
    return [
        f"Skipped for being {note}: {listing(each, most=3)}." for note, each in sentences.items()
    ]


def _tally(tested: list[dict[str, Any]]) -> str:
    amounts = {name: sum(row["verdict"] == name for row in tested) for name in _ORDER}
    parts = ", ".join(f"{name}: {amount}" for name, amount in amounts.items())
    return f"Of {count(len(tested), 'hypothesis', 'hypotheses')}, {parts}."


def _limits(summary: Row) -> list[str]:
    sentences, graded = [], {name: summary["verdicts"][name] for name in ("right", "wrong")}
    sentences += [
        f"Nearly every reply was {name}, which leaves an edit little to show. "
        "Use solvers that get some questions right and some wrong."
        for name, amount in graded.items()
        if amount > _NEARLY_ALL * sum(graded.values())
    ]
    if lacking := summary["accepted"] - summary["controlled"]:
        sentences.append(
            f"Left out of the effects, for want of a neutral paraphrase or of graded replies: "
            f"{count(lacking, 'accepted edit')}."
        )
    if summary["n_items"] < summary["settings"]["count"]:
        ungradable = summary["n_ungradable"]
        sentences.append(
            f"Only {summary['n_items']:,} of the test pool's {summary['n_test_items']:,} items "
            f"could take an edit{f'; {ungradable:,} cannot be graded' if ungradable else ''}."
        )
    if summary["abilities"] is None:
        sentences.append("The run's difficulty is not in logits, so effects are in accuracy only.")
    return sentences
