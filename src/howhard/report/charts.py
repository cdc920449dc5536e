"""Charts, as Plotly figures in plain JSON. Users' text is escaped, since Plotly reads markup."""

import html
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from howhard.report.parts import Chart
from howhard.report.wording import excerpt

BLUE, ORANGE, GREY = "#2563a8", "#c8571b", "#8a94a0"
COLOURS = (BLUE, ORANGE, "#2e8b6a", "#8a5cb5", "#b8902a", "#c2457a", GREY)
MOST_POINTS = 3000

Labels = Sequence[str | None]


def scatter(
    x: ArrayLike,
    y: ArrayLike,
    *,
    x_title: str,
    y_title: str,
    hover: Labels,
    groups: Sequence[str] | None = None,
    diagonal: bool = False,
    caption: str = "",
) -> Chart:
    """Points that show their `hover` text, coloured by group. Many are thinned, and it says so."""
    xs, ys = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    names = np.asarray([""] * xs.size if groups is None else groups)
    known = np.flatnonzero(np.isfinite(xs) & np.isfinite(ys))
    members = [known[names[known] == name] for name in dict.fromkeys(names[known])]
    rng, most = np.random.default_rng(0), MOST_POINTS // max(len(members), 1)
    drawn = [rng.permutation(r)[:most] for r in members] if known.size > MOST_POINTS else members
    traces: list[dict[str, Any]] = [
        {
            "mode": "markers",
            "name": _label(names[rows[0]]),
            "x": _numbers(xs[rows]),
            "y": _numbers(ys[rows]),
            "text": [_label(hover[row], 280, 48) for row in rows],
            "hovertemplate": "%{text}<br><b>%{x:.2f}, %{y:.2f}</b><extra></extra>",
            "marker": {"size": 7 if known.size < 600 else 5, "opacity": 0.65},
        }
        for rows in drawn
    ]
    if (shown := sum(rows.size for rows in drawn)) < known.size:
        caption += f" A random {shown:,} of the {known.size:,} points are drawn."
    layout = _layout(x_title, y_title, legend=len(traces) > 1)
    if diagonal and known.size:
        low, high = min(xs[known].min(), ys[known].min()), max(xs[known].max(), ys[known].max())
        layout["shapes"] = [_guide(x0=low, y0=low, x1=high, y1=high)]
    return Chart(traces, layout, caption)


def intervals(
    labels: Sequence[str],
    values: ArrayLike,
    lows: ArrayLike,
    highs: ArrayLike,
    *,
    x_title: str,
    reference: float | None = 0.0,
    caption: str = "",
) -> Chart:
    """Estimates with their intervals, one under another, each below its label.

    Those above `reference` are orange, and the others blue.
    """
    middle, low, high = (np.asarray(side, dtype=float) for side in (values, lows, highs))
    above = middle > (np.inf if reference is None else reference)
    trace = {
        "mode": "markers",
        "x": _numbers(middle),
        "y": list(range(len(labels))),
        "text": [_label(label, 280, 48) for label in labels],
        "hovertemplate": "%{text}<br><b>%{x:.2f}</b><extra></extra>",
        "marker": {"size": 9, "color": np.where(above, ORANGE, BLUE).tolist()},
        "error_x": {
            "array": _numbers(high - middle),
            "arrayminus": _numbers(middle - low),
            "color": GREY,
            "width": 0,
        },
    }
    layout = _layout(x_title, "", legend=False)
    layout["height"] = 80 + 42 * len(labels)
    layout["margin"]["b"] = 52
    layout["yaxis"] = {"visible": False, "range": [len(labels) - 0.6, -0.8], "fixedrange": True}
    layout["meta"] = {"row_labels": [excerpt(label, 300) for label in labels]}
    # A band behind every other row ties a short label to a point far to its right.
    band = {
        "type": "rect",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "layer": "below",
        "line": {"width": 0},
    }
    layout["shapes"] = [
        {**band, "y0": row - 0.7, "y1": row + 0.3, "fillcolor": "rgba(128,128,128,0.08)"}
        for row in range(0, len(labels), 2)
    ]
    if reference is not None:
        layout["shapes"].append(_guide(x0=reference, x1=reference, y0=0, y1=1, yref="paper"))
    return Chart([trace], layout, caption)


def histograms(
    series: Mapping[str, ArrayLike], *, x_title: str, mirrored: bool = False, caption: str = ""
) -> Chart:
    """Distributions on one axis, as shares. With `mirrored`, the second hangs below the first."""
    arrays = {name: np.asarray(values, dtype=float) for name, values in series.items()}
    arrays = {name: values[np.isfinite(values)] for name, values in arrays.items()}
    edges = np.histogram_bin_edges(np.concatenate(list(arrays.values())), bins=36)
    traces = []
    for position, (name, values) in enumerate(arrays.items()):
        counts = np.histogram(values, edges)[0]
        sign = -1 if mirrored and position else 1
        traces.append(
            {
                "type": "bar",
                "name": _label(name),
                "x": _numbers((edges[:-1] + edges[1:]) / 2),
                "y": _numbers(sign * counts / max(values.size, 1)),
                "customdata": counts.tolist(),
                "hovertemplate": "%{customdata:,} near %{x:.2f}",
                "opacity": 0.85 if mirrored or len(arrays) == 1 else 0.6,
            }
        )
    layout = _layout(x_title, "Share", legend=len(traces) > 1)
    layout |= {"barmode": "overlay", "bargap": 0.06, "height": 340}
    layout["yaxis"] |= {"tickformat": ".0%", "visible": not mirrored}
    return Chart(traces, layout, caption)


def lines(
    series: Mapping[str, tuple[ArrayLike, ArrayLike]],
    *,
    x_title: str,
    y_title: str,
    dotted: Sequence[str] = (),
    caption: str = "",
) -> Chart:
    """A line for each (x, y). Those named in `dotted` are drawn as grey references."""
    traces = [
        {
            "mode": "lines",
            "name": _label(name),
            "x": _numbers(x),
            "y": _numbers(y),
            "line": {"dash": "dot", "color": GREY} if name in dotted else {},
        }
        for name, (x, y) in series.items()
    ]
    return Chart(traces, _layout(x_title, y_title, legend=len(traces) > 1), caption)


def columns(
    categories: Sequence[str],
    series: Mapping[str, ArrayLike],
    *,
    x_title: str,
    y_title: str,
    caption: str = "",
) -> Chart:
    """Upright bars over a few categories, with the series side by side."""
    names = [_label(category, 30) for category in categories]
    traces = [
        {"type": "bar", "name": _label(name), "x": names, "y": _numbers(values)}
        for name, values in series.items()
    ]
    layout = _layout(x_title, y_title, legend=len(traces) > 1)
    layout["height"] = 320
    layout["xaxis"]["type"] = "category"
    return Chart(traces, layout, caption)


def _numbers(values: ArrayLike) -> list[float]:
    return list(np.round(np.asarray(values, dtype=float), 4).tolist())


def _label(text: str | None, length: int = 60, width: int = 60) -> str:
    wrapped = textwrap.wrap(excerpt(text or "", length), width)
    return "<br>".join(html.escape(line, quote=False) for line in wrapped)


def _guide(**position: float | str) -> dict[str, Any]:
    return {"type": "line", "layer": "below", "line": {"color": GREY, "dash": "dot"}, **position}


def _layout(x_title: str, y_title: str, *, legend: bool) -> dict[str, Any]:
    axis = {"gridcolor": "#e9ecef", "zeroline": False, "automargin": True}
    return {
        "height": 420,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "font": {"family": "system-ui, sans-serif", "size": 13, "color": "#39424d"},
        "colorway": COLOURS,
        "showlegend": legend,
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hoverlabel": {"align": "left", "bgcolor": "#fff", "font": {"color": "#1c232b"}},
        "dragmode": False,
        "xaxis": {**axis, "title": {"text": _label(x_title), "standoff": 8}},
        "yaxis": {**axis, "title": {"text": _label(y_title), "standoff": 8}},
    }
