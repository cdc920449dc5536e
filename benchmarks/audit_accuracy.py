"""How well audit finds and corrects the ratings that differ from a person's.

    python -m benchmarks.audit_accuracy [alone|reviewed|encoders|rate]

`encoders` needs the local extra, and on a cold cache some minutes for ModernBERT.
"""

import numpy as np
import polars as pl
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

import howhard
from benchmarks.audit_sets import SCALE, check_sets, design_sets, with_random_ratings
from benchmarks.common import DATA, print_table, run_parts
from howhard.methods.audit.verb import MULTILINGUAL_ENCODER

DRAWS = 20
ENCODERS = ["minilm", "hf/answerdotai/ModernBERT-base#6", "hf/answerdotai/ModernBERT-base"]
SMALL_JUDGE = "hf/HuggingFaceTB/SmolLM2-360M-Instruct"


def audit(frame: pl.DataFrame, **options: object) -> pl.DataFrame:
    return howhard.audit(frame, judge="judge", scale=SCALE, **options).items


def mean_auc(items: pl.DataFrame) -> float:
    areas = [
        roc_auc_score(own["rating"] != own["person"], own["risk"])
        for own in items.partition_by("judge")
    ]
    return float(np.mean(areas))


def alone() -> None:
    rows = []
    for name, frame in (design_sets() | check_sets()).items():
        run = howhard.audit(frame, judge="judge", scale=SCALE)
        items = run.items.with_columns(differs=pl.col("rating") != pl.col("person"))
        first = items.filter(pl.col("rank") <= 20)
        off = first.filter("differs")
        row = {
            "set": name,
            "language": run.summary["settings"]["language"],
            "base rate": items["differs"].mean(),
            "AUC": mean_auc(items),
            "P@20": first["differs"].mean(),
            "leans right": ((off["leans"] == "too high") == (off["rating"] > off["person"])).mean(),
        }
        if "entropy" in frame.columns:
            row["AUC, logprob"] = mean_auc(audit(frame, method="logprob"))
            judges = frame.partition_by("judge")
            truth = [spearmanr(own["rating"], own["person"])[0] for own in judges]
            row["consistency's rho"] = float(spearmanr(run.judges["consistency"], truth)[0])
        rows.append(row)
    print_table("No human ratings", rows)
    print(f"\nMean AUC of the first three: {np.mean([row['AUC'] for row in rows[:3]]):.3f}")


def reviewed() -> None:
    rows = []
    for name, frame in (design_sets() | check_sets()).items():
        draws = []
        for seed in range(DRAWS):
            items = audit(with_random_ratings(frame, 50, seed), human="some", riskiest=0, random=0)
            items = items.filter(pl.col("some").is_null())
            draws.append(
                {
                    "AUC": mean_auc(items),
                    "judge agrees": (items["rating"] == items["person"]).mean(),
                    "suggested agrees": (items["suggested"] == items["person"]).mean(),
                    "calibration error": calibration_error(items),
                }
            )
        table = pl.DataFrame(draws)
        error = table["suggested agrees"].std() / DRAWS**0.5
        rows.append({"set": name, **table.mean().row(0, named=True), "agreement's SE": error})
    print_table(f"50 random human ratings, scored on the other items; mean of {DRAWS} draws", rows)


def calibration_error(items: pl.DataFrame) -> float:
    """The mean gap between risk and the share that differs, over fifths of the risk."""
    fifth = (pl.col("risk").rank("ordinal") - 1) * 5 // pl.len()
    gap = (pl.col("risk") - (pl.col("rating") != pl.col("person"))).mean().abs()
    return items.group_by(fifth=fifth).agg(gap=gap)["gap"].mean()


def encoders() -> None:
    others = {name: frame for name, frame in check_sets().items() if "++" in name}
    by_encoder(design_sets(), ENCODERS)
    by_encoder(others, [MULTILINGUAL_ENCODER])


def by_encoder(sets: dict[str, pl.DataFrame], names: list[str]) -> None:
    rows = [
        {
            "encoder": encoder,
            "method": method,
            **{
                name: mean_auc(audit(frame, method=method, encoder=encoder))
                for name, frame in sets.items()
            },
        }
        for encoder in names
        for method in ("exactw", "most2", "default")
    ]
    print_table("ROC-AUC by encoder, with no human ratings", rows)


def rate() -> None:
    texts = pl.read_csv(DATA / "cefr_sp" / "judged.csv").drop("rating").head(200)
    rated = howhard.rate(texts, model=SMALL_JUDGE, scale="cefr")
    run = howhard.audit(rated, method="logprob", against="rater_a")
    print(rated, run, sep="\n")
    print_table(f"{SMALL_JUDGE} against rater A", run.evaluation.drop("judge").to_dicts())


if __name__ == "__main__":
    run_parts(alone, reviewed, encoders, rate, usual=["alone", "reviewed"])
