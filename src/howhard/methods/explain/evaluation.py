"""Judge a study on the test pool. Only here are that pool's difficulties read."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from howhard.arrays import Bools, Floats
from howhard.data.items import Items
from howhard.methods.explain.design import centre
from howhard.methods.explain.explanation import Explanation
from howhard.methods.explain.pools import Pools
from howhard.methods.explain.study import Study, Tried
from howhard.stats.effects import cohens_d
from howhard.stats.resample import UNKNOWN, Estimate
from howhard.stats.ridge import fit_ridge
from howhard.stats.scores import r2_gain, r2_interval

FEWEST_FOR_EFFECT = 5
"""An effect comes from the test pool if that has this many items on each side."""


def figures(study: Study, items: Items, difficulty: Floats, seed: int) -> dict[str, float]:
    """Test-pool R² of the selected hypotheses and of each baseline, with paired gains."""
    test = study.pools.test
    measured, predicted = difficulty[test], study.fit(study.selected)[1][test]
    baselines = {"length": _from_length(items, study)[test]}
    if study.pools.groups is not None:
        baselines["group"] = study.fit([])[1][test]
    resampling: dict[str, Any] = {"clusters": study.pools.texts[test], "seed": seed}
    found = r2_interval(measured, predicted, **resampling).named("r2")
    if len(study.outcomes) > 1:
        alone = {name: study.fit(each.chosen)[1][test] for name, each in study.outcomes.items()}
        baselines["builtin"] = alone.pop("builtin")
        for name, values in alone.items():
            found |= r2_interval(measured, values, **resampling).named(f"r2_{name}")
    for name, values in baselines.items():
        found |= r2_interval(measured, values, **resampling).named(f"r2_{name}")
        found |= r2_gain(measured, predicted, values, **resampling).named(f"gain_over_{name}")
    return found


def extremes(
    study: Study, items: Items, difficulty: Floats, bounds: tuple[float, float], seed: int
) -> dict[str, Any] | None:
    """The difficulties beyond `bounds`, and the test pool's R² once they are pulled in."""
    pulled, test = difficulty.clip(*bounds), study.pools.test
    beyond = np.nan_to_num(np.abs(difficulty - pulled))
    if not beyond.any():
        return None
    predicted, clusters = study.fit(study.selected)[1][test], study.pools.texts[test]
    return {
        "items": np.count_nonzero(beyond),
        "farthest_item": items.ids[beyond.argmax()],
        "farthest": difficulty[beyond.argmax()],
        "pulled_to": pulled[beyond.argmax()],
        **r2_interval(pulled[test], predicted, clusters=clusters, seed=seed).named("r2"),
    }


def hypothesis_table(
    listed: Sequence[Tried], explanation: Explanation, difficulty: Floats, pools: Pools
) -> pl.DataFrame:
    """A row for each hypothesis, with its weight and its effect."""
    coefficients = dict(zip(explanation.hypotheses, explanation.coefficients, strict=True))
    rows = [
        {
            "hypothesis": each.hypothesis.sentence,
            "source": each.hypothesis.source,
            "about": each.hypothesis.about,
            "selected": each.hypothesis in coefficients,
            "coefficient": float(coefficients.get(each.hypothesis, 0.0)),
            "stability": each.stability,
            **_effects(each.labels, difficulty, pools),
            **each.notes,
        }
        for each in listed
    ]
    return pl.DataFrame(rows, infer_schema_length=None) if rows else pl.DataFrame(schema=_NO_ROWS)


_NO_ROWS = {
    **dict.fromkeys(["hypothesis", "source", "about"], pl.String),
    "selected": pl.Boolean,
    **dict.fromkeys(["coefficient", "stability", *UNKNOWN.named("cohens_d")], pl.Float64),
    "effect_pool": pl.String,
    **dict.fromkeys(["items_true", "items_labelled"], pl.Int64),
}


def _effects(labels: Floats, difficulty: Floats, pools: Pools) -> dict[str, Any]:
    labelled = ~np.isnan(labels) & (pools.training | pools.test)
    in_test = labels[labelled & pools.test]
    held_out = min(in_test.sum(), (1 - in_test).sum()) >= FEWEST_FOR_EFFECT
    rows = labelled & pools.test if held_out else labelled
    holds = labels[rows] == 1
    effects = cohens_d(difficulty[rows][holds], difficulty[rows][~holds]).named("cohens_d")
    if pools.groups is not None:
        effects |= _within_groups(rows, labels, difficulty, pools).named("within_d")
    return effects | {
        "effect_pool": "test" if held_out else "selection",
        "items_true": int(labels[labelled].sum()),
        "items_labelled": int(labelled.sum()),
    }


def _within_groups(rows: Bools, labels: Floats, difficulty: Floats, pools: Pools) -> Estimate:
    """Cohen's d between items of the same group, with a heteroscedasticity-robust interval.

    Groups in which the label never varies say nothing about it, and are left out.
    """
    from scipy.special import stdtrit

    if not rows.any():
        return UNKNOWN
    groups = pools.group_numbers(rows)
    centred = centre(np.column_stack([labels[rows], difficulty[rows]]), groups)
    varies = centred[:, 0] != 0
    (x, y), groups = centred[varies].T, groups[varies]
    rarer_side = min((x > 0).sum(), (x < 0).sum())
    freedom = x.size - np.unique(groups).size - 1
    if rarer_side < 2 or freedom < 1:
        return UNKNOWN
    slope = x @ y / (x @ x)
    residuals = y - slope * x
    leverage = 1 / np.bincount(groups)[groups] + x**2 / (x @ x)
    if (spread := np.sqrt(residuals @ residuals / freedom)) < 1e-9 * np.abs(y).max() or not spread:
        return UNKNOWN
    d = slope / spread
    variance = np.sum((x * residuals) ** 2 / np.maximum(1 - leverage, 1e-9)) / (x @ x * spread) ** 2
    margin = stdtrit(min(freedom, 2 * rarer_side - 2), 0.975) * np.sqrt(
        variance + d**2 / (2 * freedom)
    )
    return Estimate(float(d), float(d - margin), float(d + margin))


def _from_length(items: Items, study: Study) -> Floats:
    length = np.log1p([[len(text)] for text in items.texts])
    training = study.pools.training
    return fit_ridge(length[training], study.difficulty[training])[0].predict(length)
