"""`format_1` is a run of explain as release 0.1.0 stored it, less its report. Never rewrite it."""

import json
from pathlib import Path

import pytest

import howhard
from tests.explain.questions import answered, planted

STORED = Path(__file__).with_name("format_1")


def test_it_opens_whole_and_gives_a_report(tmp_path):
    run = howhard.load(STORED)
    assert run.summary["r2"] == json.loads((STORED / "summary.json").read_bytes())["r2"]
    assert run.items["item_id"].to_list() == [f"{row:03}" for row in range(40)]
    assert set(run.tables) == {"hypotheses", "labels", "models"}
    run.save(tmp_path)
    assert (tmp_path / "items.csv").read_bytes() == (STORED / "items.csv").read_bytes()


def test_it_still_feeds_other_commands():
    stored = howhard.load(STORED).items
    anchored = howhard.measure(answered(planted(40), models=3), anchor=STORED)
    assert anchored.items["difficulty"].to_list() == pytest.approx(stored["difficulty"].to_list())
    predicted = howhard.predict(planted(5, seed=1), from_run=STORED, features="counts")
    assert predicted.items["difficulty"].null_count() == 0
