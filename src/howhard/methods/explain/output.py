"""What a run of `explain` keeps."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import polars as pl

from howhard.data.items import Items, name_in_output, read_items
from howhard.data.runs import Run
from howhard.data.tables import ReadOptions
from howhard.methods.explain import evaluation, selection
from howhard.methods.explain.pools import POOLS
from howhard.methods.explain.study import Study, Tried
from howhard.methods.explain.target import Target


def as_run(target: Target, study: Study, settings: Mapping[str, Any]) -> Run:
    """Fit the selected hypotheses, judge them on the test pool, and gather the run's files."""
    selected = _by_importance(study)
    explanation, predicted = study.fit(selected)
    explanation = replace(explanation, language=settings["language"])
    tried = [each for outcome in study.outcomes.values() for each in outcome.tried]
    others = [each for each in tried if each.hypothesis not in explanation.hypotheses]
    others.sort(key=lambda each: -each.stability)
    listed = [*selected, *others]

    results: dict[str, Any] = {
        "difficulty": target.difficulty,
        "pool": study.pools.names(),
        "predicted": predicted,
    }
    results |= target.results
    items = target.items.output(results)
    hypotheses = evaluation.hypothesis_table(listed, explanation, target.difficulty, study.pools)
    headings = _headings(listed)
    labels = {
        heading: pl.Series(each.labels, nan_to_null=True).cast(pl.Int64)
        for heading, each in zip(headings, listed, strict=True)
    }
    tables = {
        "hypotheses": hypotheses.with_columns(hypothesis=pl.Series(headings, dtype=pl.String)),
        "labels": pl.DataFrame({"item_id": items["item_id"], **labels}),
        **target.tables,
    }
    model = explanation.to_json() | {"unselected": [asdict(each.hypothesis) for each in others]}
    summary = _summary(target, study, settings, items)
    return Run("explain", items, summary, tables, {"model": model, **target.documents})


def items_of(run: Run) -> Items:
    """The items of a run of `explain`, read from the columns that it used."""
    columns = run.summary["columns"]
    options = ReadOptions(
        id_column="item_id",
        text_column=columns["text"],
        answer_column=columns["answer"],
        choices_column=",".join(columns["choices"]),
    )
    return read_items(run, options)


def _summary(
    target: Target, study: Study, settings: Mapping[str, Any], output: pl.DataFrame
) -> dict[str, Any]:
    bounds = target.bounds(study.pools.training)
    return {
        "settings": {
            **settings,
            "subsamples": selection.SUBSAMPLES,
            "stability_cutoff": selection.STABILITY,
        },
        "units": dict.fromkeys(["difficulty", "predicted", "coefficient"], target.unit),
        "columns": {
            **target.items.columns_in(output),
            "group": name_in_output(target.items.table, output.columns, settings["group"]),
        },
        "n_items": len(target.items),
        "n_measured": (study.pools.numbers >= 0).sum(),
        "pools": {name: (study.pools.numbers == number).sum() for number, name in enumerate(POOLS)},
        "n_selected": len(study.selected),
        "sources": {
            name: {"candidates": each.candidates, "selected": len(each.chosen), "p": each.p_value}
            for name, each in study.outcomes.items()
        },
        **evaluation.figures(study, target.items, target.difficulty, settings["seed"]),
        "r2_ceiling": target.ceiling,
        "extremes": evaluation.extremes(
            study, target.items, target.difficulty, bounds, settings["seed"]
        ),
        **target.summary,
    }


def _by_importance(study: Study) -> list[Tried]:
    """The selected hypotheses, led by those with the largest part in the training pools' R²."""
    training = study.pools.training
    design = study.pools.design(training, study.labels(study.selected)[training], study.difficulty)
    weights = study.fit(study.selected)[0].coefficients * design.spread
    importance = weights * (design.labels.T @ design.difficulty)
    return [study.selected[column] for column in np.argsort(-importance, kind="stable")]


def _headings(listed: Sequence[Tried]) -> list[str]:
    """The sentences as column names. One that two sources both wrote gets its source added."""
    headings = {"item_id": None}
    for each in listed:
        heading = each.hypothesis.sentence
        while heading in headings:
            heading += f" ({each.hypothesis.source})"
        headings[heading] = None
    return list(headings)[1:]
