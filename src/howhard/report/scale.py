"""Items against model abilities on one scale, for any run that measured both."""

from dataclasses import replace

import numpy as np
import polars as pl

from howhard.data.runs import Run
from howhard.report import charts
from howhard.report.parts import Block, Chart, Text
from howhard.report.wording import count, excerpt, number, percent

_NAMED_MODELS = 40
_ROWS_OF_POINTS = 4


def items_against_models(run: Run) -> list[Block]:
    """Where the items lie among the models. The run needs `difficulty`, and a table `models`."""
    difficulty = run.items["difficulty"].drop_nulls().round(4)
    models = run.tables["models"].drop_nulls("ability").sort("ability", maintain_order=True)
    title = f"Difficulty and ability ({run.summary['units']['difficulty']})"
    caption = (
        "Item difficulties are drawn above, and model abilities below. A model has an even chance "
        "on an item at its own level."
    )
    if models.height <= _NAMED_MODELS:
        chart = _with_named_models(difficulty, models, title, caption)
    else:
        series = {"Items": difficulty, "Models": models["ability"].round(4)}
        chart = charts.histograms(series, x_title=title, mirrored=True, caption=caption)
    return [Text(_coverage(difficulty, models)), chart]


def _coverage(difficulty: pl.Series, models: pl.DataFrame) -> str:
    def harder(ability: float) -> str:
        items = int((difficulty > ability).sum())
        return f"{count(items, 'item')} ({percent(items / len(difficulty))})"

    best, middle = models.row(-1, named=True), float(np.median(models["ability"]))
    which = "The strongest model" if models.height > 1 else "The model"
    sentence = (
        f"{which}, {excerpt(str(best['model']), 80)}, stands at {number(best['ability'])} and has "
        f"less than an even chance on {harder(best['ability'])}."
    )
    if models.height > 2:
        sentence += f" The median model, at {number(middle)}, has less on {harder(middle)}."
    return sentence


def _with_named_models(
    difficulty: pl.Series, models: pl.DataFrame, title: str, caption: str
) -> Chart:
    """Too few models for a histogram become points, staggered so that none hides another."""
    caption += " Hover on a point for the model's name."
    bars = charts.histograms({"Items": difficulty}, x_title=title, mirrored=True, caption=caption)
    depth = -max(bars.traces[0]["y"]) * (1 + np.arange(models.height) % _ROWS_OF_POINTS) / 14
    names = models["model"].cast(pl.String).to_list()
    points = charts.scatter(models["ability"], depth, x_title=title, y_title="", hover=names)
    trace = {
        **points.traces[0],
        "name": "Models",
        "marker": {"size": 10},
        "hovertemplate": "%{text}<br><b>%{x:.2f}</b><extra></extra>",
    }
    return replace(bars, traces=[*bars.traces, trace], layout={**bars.layout, "showlegend": True})
