"""A folder of Parquet gives what the same rows give in memory."""

import io

import numpy as np
import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import howhard
from howhard.methods.audit import judging, rated
from tests.corpus.worlds import Hashed, texts, write_folder

FRAME = texts(300)
ROW = pl.int_range(pl.len())
GAPS = FRAME.with_columns(pl.when(ROW % 11 > 0).then("rating"), pl.when(ROW > 120).then("logprob"))
JUDGES = pl.concat(
    [
        FRAME.with_columns(judge=pl.lit("z")),
        FRAME[40:].reverse().with_columns(judge=pl.lit("a"), rating="person"),
    ]
)


def same_figures(ours, theirs):
    if isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(same_figures(ours[k], theirs[k]) for k in ours)
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(same_figures, ours, theirs))
    return ours == (pytest.approx(theirs, rel=1e-4) if isinstance(theirs, float) else theirs)


def assert_same(streamed, whole, tolerance=1e-9):
    assert_frame_equal(streamed.items, whole.items, rel_tol=tolerance, abs_tol=tolerance)
    assert streamed.findings == whole.findings
    assert streamed.sheets == whole.sheets
    assert streamed.tables.keys() == whole.tables.keys()
    for name, table in whole.tables.items():
        assert_frame_equal(streamed.tables[name], table, rel_tol=1e-4)
    for name in streamed.summary.keys() & whole.summary.keys():
        assert same_figures(streamed.summary[name], whole.summary[name]), name


def filled(result, frame, path):
    book = openpyxl.load_workbook(io.BytesIO(result.sheets["review.xlsx"]))
    people = dict(frame.select("text", "person").iter_rows())
    for item_id, text, entry, _ in list(book["review"].iter_rows(min_row=2))[:-5]:
        # A spreadsheet drops an id's leading zeros.
        item_id.value, entry.value = int(item_id.value), people[text.value]
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (GAPS, {"method": "logprob"}),
        (FRAME.with_columns(pl.col("rating").rank("dense")), {"riskiest": 0, "seed": 3}),
        (FRAME.with_columns(pl.when(ROW % 4 == 0).then("person")), {"human": "Person"}),
        (FRAME, {"method": "most2", "encoder": Hashed()}),
        (FRAME, {"encoder": Hashed()}),
    ],
    ids=["logprob", "numbers", "human", "most2", "encoder"],
)
def test_audit(frame, options, tmp_path):
    streamed = howhard.audit(write_folder(frame, tmp_path), **options)
    # Vectors are summed in single precision.
    tolerance = 1e-3 if "encoder" in options else 1e-9
    assert_same(streamed, howhard.audit(frame, **options), tolerance)


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (GAPS, {}),
        (FRAME.drop("item_id"), {}),
        (JUDGES, {"judge": "judge"}),
        (JUDGES.drop("item_id").sort("text"), {"judge": "judge"}),
    ],
    ids=["ids", "no ids", "judges", "judges in turn without ids"],
)
def test_two_rounds_of_review_after_fitting_to_a_sample(frame, options, tmp_path, monkeypatch):
    monkeypatch.setattr(judging, "sample_rows", lambda n, seed: rated.sample_rows(n, seed, 150))
    folder, review = write_folder(frame, tmp_path / "corpus"), []
    for number in range(3):
        given = {"scale": "cefr", "review": review, "riskiest": 15, "random": 15, **options}
        streamed = howhard.audit(folder, **given)
        assert_same(streamed, howhard.audit(frame, **given))
        assert streamed.summary["n_human"] == 25 * number
        review = [filled(streamed, frame, tmp_path / f"round-{number}.xlsx")]
    assert streamed.tables["judges"]["remaining"].null_count() == 0


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (FRAME, {"encoder": Hashed()}),
        (texts(300, seed=1).drop("item_id").with_columns(low=1), {"features": "counts"}),
    ],
    ids=["encoder", "seen texts without ids"],
)
def test_predict(frame, options, explained, tmp_path):
    streamed = howhard.predict(write_folder(frame, tmp_path), from_run=explained, **options)
    assert_same(streamed, howhard.predict(frame, from_run=explained, **options))


def test_keys_are_read_as_the_whole_folder_numbers_them(explained, tmp_path):
    """Only the first batch shows that the choices are counted from 0."""
    choices = pl.lit(["a dog", "two big houses", "my friend and a good dog"])
    frame = FRAME.with_columns(choices=choices, answer=pl.Series([0, *[1, 2] * 149, 1]))
    scorer = howhard.predict(frame, from_run=explained, features="counts")
    whole, alone = (howhard.predict(rows, from_run=scorer) for rows in (frame, frame[220:]))
    assert not np.allclose(whole.items["difficulty"][220:], alone.items["difficulty"])
    assert_same(howhard.predict(write_folder(frame, tmp_path), from_run=scorer), whole)


@pytest.mark.parametrize("row", [0, 299])
def test_an_input_column_stays_if_any_one_row_differs_from_ours(row, tmp_path):
    lower = pl.col("rating").str.to_lowercase()
    frame = FRAME.with_columns(pl.when(row == ROW).then(lower).otherwise("rating"))
    items = howhard.audit(write_folder(frame, tmp_path)).items
    assert items["input_rating"].to_list() == frame["rating"].to_list()
