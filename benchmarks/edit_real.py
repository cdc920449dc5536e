"""`edit` on the demo, with a strong editor and the demo's small open models as solvers.

``python -m benchmarks.edit_real FOLDER`` makes the run: it exits with status 3 while the batch
requests in ``FOLDER/edit/batch`` await their results. Without a folder, it prints the figures of
the stored run, whose edits and checks are model-written.
"""

import sys
from pathlib import Path

import polars as pl

import howhard
from benchmarks.common import print_table
from benchmarks.demo_responses import SOLVERS

RESULTS = Path(__file__).parent / "results"
TABLES = ("edits", "hypotheses", "directions", "models")


def run(folder: Path) -> None:
    # The explanation is made once, so that a later change to `explain` asks for no new edits.
    if not (folder / "demo").exists():
        howhard.demo().save(folder / "demo")
    result = howhard.edit(
        folder / "demo",
        model="batch/strong",
        solver=[name for name in SOLVERS if not name.endswith("#brief")],  # It is the slowest.
        batch_dir=folder / "edit" / "batch",
    ).save(folder / "edit")
    print(result)
    RESULTS.mkdir(exist_ok=True)
    for name in TABLES:
        result.tables[name].write_csv(RESULTS / f"edit_demo_{name}.csv", float_precision=4)


def show() -> None:
    edits, hypotheses, directions, _ = (pl.read_csv(RESULTS / f"edit_demo_{n}.csv") for n in TABLES)
    print_table("Attempts", edits.group_by("kind", "verdict").len().sort(pl.all()).to_dicts())
    pooled = directions.filter(pl.col("hypothesis").is_null()).drop("hypothesis")
    print_table("By direction", pooled.to_dicts())
    shown = hypotheses.select(
        "hypothesis", "verdict", "controlled", "^(effect|logits)(_low|_high)?$"
    )
    print_table("By hypothesis", shown.to_dicts())


if __name__ == "__main__":
    try:
        if sys.argv[1:]:
            run(Path(sys.argv[1]))
        show()
    except howhard.WaitingForBatch as waiting:
        print(waiting)
        sys.exit(waiting.exit_status)
