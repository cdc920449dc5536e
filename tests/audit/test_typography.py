from pathlib import Path

import polars as pl

import howhard


def test_curled_punctuation_changes_no_risk():
    plain = pl.read_csv(Path(__file__).parents[2] / "examples/ratings.csv")
    curled = plain.with_columns(pl.col("text").str.replace_all("'", "’"))
    assert not curled.equals(plain)
    assert howhard.audit(curled).items["risk"].equals(howhard.audit(plain).items["risk"])
