"""Recompute the real runs' figures from their stored, model-labelled values. No model is called.

python -m benchmarks.hypotheses_figures
"""

import json
from dataclasses import dataclass

import numpy as np
import polars as pl

from benchmarks import hypotheses_agreement
from benchmarks.common import DATA, print_table
from benchmarks.hypotheses_data import RESULTS, SEED, SETS, load
from howhard.methods.explain import Hypothesis, evaluation
from howhard.methods.explain.llm.drafting import groups_of
from howhard.methods.explain.llm.screening import hopeless, screened_count
from howhard.methods.explain.rivals.comparison import against
from howhard.methods.explain.rules import BuiltinSource
from howhard.methods.explain.sources import Candidates
from howhard.methods.explain.study import run_study
from howhard.report.wording import interval, number


def by_id(frame, items, columns):
    ids = pl.DataFrame({"item_id": items.ids})
    joined = ids.join(frame, on="item_id", how="left", maintain_order="left")
    return joined.select(columns).cast(pl.Float64).to_numpy()


def stored(*parts):
    return pl.read_csv(RESULTS.joinpath(*parts), infer_schema=False)


@dataclass
class StoredSource:
    """Puts forward the stored hypotheses with their stored labels, to be selected afresh."""

    hypotheses: pl.DataFrame
    labels: pl.DataFrame
    screened_out: frozenset = frozenset()

    def propose(self, evidence):
        rows = self.hypotheses.to_dicts()
        found = tuple(Hypothesis(row["hypothesis"], "model", row["about"]) for row in rows)
        dropped = frozenset(each for each, row in zip(found, rows, strict=True) if row["dropped"])
        labels = self._read(found, evidence.items)
        labels[~evidence.verification] = np.nan
        pool = np.random.default_rng(SEED).permutation(np.flatnonzero(evidence.verification))
        first = pool[: screened_count(pool.size)]
        lost = hopeless(labels[first], evidence.difficulty[first], groups_of(evidence)[first])
        self.screened_out = frozenset(found[column] for column in np.flatnonzero(lost))
        return Candidates(found, labels, True, dropped)

    def label(self, hypotheses, items):
        labels = self._read(hypotheses, items)
        if np.isnan(labels).all(axis=0).any():
            raise SystemExit("Selection has changed: it now picks one that was not labelled.")
        return labels

    def _read(self, hypotheses, items):
        return by_id(self.labels, items, [each.sentence for each in hypotheses]).copy()


def shown(figures, name, digits=3):
    return f"{number(figures[name], digits)} ({interval(figures, name)})"


def replay(name):
    items, difficulty, pools = load(name)
    source = StoredSource(stored(name, "hypotheses.csv"), stored(name, "labels.csv"))
    sources = {"builtin": BuiltinSource(), "model": source}
    study = run_study(items, difficulty, pools, sources, seed=SEED)
    return items, difficulty, source, study


def report(name):
    items, difficulty, source, study = replay(name)
    figures = evaluation.figures(study, items, difficulty, SEED)
    keys = [key for key in figures if not key.endswith(("_low", "_high"))]
    print_table(f"{name}: test pool", [{"figure": k, "value": shown(figures, k)} for k in keys])

    chosen = study.outcomes["model"].chosen
    table = evaluation.hypothesis_table(chosen, study.fit(chosen)[0], difficulty, study.pools)
    effect = "cohens_d" if study.pools.groups is None else "within_d"
    rows = [
        {
            "hypothesis": row["hypothesis"],
            "true of": f"{row['items_true'] / row['items_labelled']:.0%}",
            effect: shown(row, effect, 2),
            "measured on": row["effect_pool"],
        }
        for row in table.to_dicts()
    ]
    print_table(f"{name}: the model's list", rows)

    rows = []
    for path in sorted((RESULTS / name).glob("scores_*.csv")):
        scores = by_id(stored(path), items, ["score"])[:, 0]
        found = against(scores, study, chosen, difficulty, SEED)
        keys = ("r2", "r2_with_hypotheses", "hypotheses_add", "hypotheses_lead")
        rows.append({"rival": path.stem[7:], **{key: shown(found, key) for key in keys}})
    print_table(f"{name}: rivals, against the model's list", rows)

    if name == "gsm8k":
        revised = np.isin(items.ids, pl.read_csv(DATA / name / "wrong_answer_keys.csv")["item_id"])
        for each in chosen:
            if each.hypothesis.about == "answer":
                print(
                    f"\n{each.hypothesis.sentence} True of {np.nansum(each.labels):.0f} items, and "
                    f"of {np.nansum(each.labels[revised]):.0f} of the {revised.sum()} whose keys "
                    "GSM8K-Platinum revised."
                )

    run = json.loads((RESULTS / name / "run.json").read_bytes())
    lost = sum(each.hypothesis in source.screened_out for each in chosen)
    print(f"\nScreening would drop {len(source.screened_out)}, of which {lost} are on the list.")
    print(f"Search: {run['search']}\nUsage: {run['usage']}")


def main():
    for name in SETS:
        report(name)
    ways = {path.stem: stored(path) for path in sorted((RESULTS / "agreement").glob("*.csv"))}
    rows = [
        {"a call": way, **{key: shown(found, key) for key in ("agreement", "kappa")}}
        for way, found in hypotheses_agreement.figures(ways).items()
    ]
    print_table("Agreement with labels made one at a time", rows)


if __name__ == "__main__":
    main()
