"""Time `howhard.measure` beside girth, PyPI's mirt and, on request, py-irt.

    python -m benchmarks.measure_peers [SHAPE...] [--py-irt]

howhard's time is the whole call on an array, with standard errors and every diagnostic. The
peers fit item parameters alone. All get the same responses, and times are CPU seconds: set
OMP_NUM_THREADS=1, so that idle threads do not count. py-irt is no dependency: install it yourself,
and expect ten minutes on any shape but `small`.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

import howhard
from benchmarks.common import print_table, timed
from benchmarks.measure_shapes import SHAPES

# girth's 2PL, and mirt with missing cells, take several minutes.
PEERS = {
    "complete": ("girth", "mirt"),
    "wide": ("girth", "mirt"),
    "missing": ("girth",),
    "2pl": ("mirt",),
    "small": ("girth", "mirt"),
}


def ours(responses, irt):
    def fit():
        items = howhard.measure(responses, irt=irt).items
        return items["difficulty"], items.get_column("discrimination", default=None)

    return timed(fit, repeats=7)


def girth(responses, irt):
    from girth import INVALID_RESPONSE, rasch_mml

    cells = np.nan_to_num(responses.T, nan=INVALID_RESPONSE).astype(int, order="C")
    return timed(lambda: (rasch_mml(cells)["Difficulty"], None), repeats=2)


def mirt(responses, irt):
    from mirt import fit_mirt

    cells, model = np.nan_to_num(responses, nan=-1).astype(int), {"rasch": "1PL", "2pl": "2PL"}[irt]

    def fit():
        found = fit_mirt(cells, model, compute_standard_errors=False).model.parameters
        return found["difficulty"], found["discrimination"] if irt == "2pl" else None

    return timed(fit)


def py_irt(responses, irt):
    from py_irt.config import IrtConfig
    from py_irt.training import IrtModelTrainer

    config = IrtConfig(model_type={"rasch": "1pl"}.get(irt, irt), priors="hierarchical")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "responses.jsonl"
        with path.open("w", encoding="utf-8") as file:
            for model, row in enumerate(responses):
                answers = {str(item): int(row[item]) for item in np.flatnonzero(np.isfinite(row))}
                print(json.dumps({"subject_id": str(model), "responses": answers}), file=file)
        trainer = IrtModelTrainer(data_path=path, config=config, verbose=False)

    def fit():
        trainer.train()
        found = trainer.best_params
        order = np.argsort([int(item) for item in found["item_ids"].values()])
        slopes = np.array(found["disc"])[order] if irt == "2pl" else None
        return np.array(found["diff"])[order], slopes

    return timed(fit)


TOOLS = {"howhard": ours, "girth": girth, "mirt": mirt, "py-irt": py_irt}


def compare(name, tools):
    shape, rows = SHAPES[name], []
    truth = shape.draw(seed=0)
    for tool in ("howhard", *tools):
        (difficulty, slopes), cost = TOOLS[tool](truth.responses, shape.irt)
        row = {"tool": tool, "CPU s": cost.cpu_seconds}
        row["times howhard's"] = cost.cpu_seconds / (rows[0] if rows else row)["CPU s"]
        # The 2PL's unit is a convention, so every tool is given the true one.
        unit = 1 if slopes is None else np.asarray(slopes).mean() / truth.discrimination.mean()
        row["difficulty RMSE"] = np.std(np.asarray(difficulty) * unit - truth.difficulty)
        if slopes is not None:
            row["discrimination RMSE"] = np.std(np.asarray(slopes) / unit - truth.discrimination)
        rows.append(row)
    print_table(shape.title, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(PEERS))
    parser.add_argument("--py-irt", action="store_true")
    arguments = parser.parse_args()
    for shape_name in arguments.shapes or PEERS:
        compare(shape_name, (*PEERS[shape_name], *(["py-irt"] if arguments.py_irt else [])))
