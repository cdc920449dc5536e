"""Each verb's own limit: refused before a model is called or a file is read to its end."""

import gzip

import polars as pl
import pytest

import howhard
from howhard.data import limits
from howhard.data.formats import grid
from howhard.data.items import read_items
from howhard.methods.explain import rules
from tests.explain.questions import answered, planted
from tests.scripted import Scripted

ITEMS = planted(61).with_columns(answer=pl.lit("7"))
EXPLAIN = {"difficulty": "level"}


def never(name="never"):
    return Scripted(lambda request: pytest.fail("a model was called"), name)


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    for name in ("EXPLAINED_ITEMS", "JUDGED_ITEMS", "RATED_ITEMS"):
        monkeypatch.setattr(limits, name, 60)
    monkeypatch.setattr(limits, "SOLVER_REPLIES", 121)


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("explain", EXPLAIN),
        ("rate", {"model": never(), "scale": "cefr"}),
        ("predict", {"model": never()}),
        ("ask", {"solver": [never("a"), never("b")]}),
    ],
)
def test_the_limit_is_the_last_size_taken(verb, options):
    with pytest.raises(howhard.InputError, match=f"past the limit of 60 items for {verb}"):
        getattr(howhard, verb)(items=ITEMS, **options)
    assert len(read_items(ITEMS)) == 61
    assert "dry_run" in getattr(howhard, verb)(items=ITEMS[:60], dry_run=True, **options).summary


def test_reading_stops_at_the_limit_in_a_packed_file(tmp_path, monkeypatch, cli):
    monkeypatch.setattr(grid, "_BLOCK_CELLS", 10)
    broken_end = planted(200).write_csv() + "a row of one cell\n"
    (tmp_path / "items.csv.gz").write_bytes(gzip.compress(broken_end.encode()))
    refused = cli("explain", "--items", "items.csv.gz", "--difficulty", "level")
    assert refused.exit_code == 2
    assert "items.csv.gz is past the limit of 60 items for explain" in refused.output


def test_explain_counts_items_and_not_responses(tmp_path):
    long = answered(ITEMS).unpivot(index="model", variable_name="item_id", value_name="correct")
    with pytest.raises(howhard.InputError, match="60 items for explain"):
        howhard.explain(long.join(ITEMS.select("item_id", "question"), on="item_id"))
    long.filter(pl.col("item_id") != "060").write_csv(tmp_path / "long.csv")
    assert howhard.explain(tmp_path / "long.csv", ITEMS[:60]).items.height == 60


def test_too_many_hypotheses_from_columns(monkeypatch):
    monkeypatch.setattr(rules, "MOST_FROM_COLUMNS", 2)
    items = ITEMS[:60].with_columns(topic=pl.Series(["sums", "ratios", "units"] * 20))
    with pytest.raises(howhard.InputError, match="3 hypotheses, past the limit of 2"):
        howhard.explain(items=items, hypothesis_column="topic", **EXPLAIN)


def test_too_many_edits():
    run = howhard.explain(items=planted(60, percent=5).with_columns(answer=7), **EXPLAIN)
    with pytest.raises(howhard.InputError, match="past the limit of 12 for these solvers"):
        howhard.edit(run, model=never(), solver=[never(str(n)) for n in range(10)])
