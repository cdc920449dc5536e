import csv
import io
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from howhard import InputError
from howhard.data import csv_text
from howhard.data.runs import Run, is_run, open_run, stored_table
from howhard.data.saving import save_run, with_free_sheet_names

CELLS = st.one_of(st.none(), st.text(), st.text("'=+-@\t\r\n\",1e.( a", max_size=6))


def a_run(value=1.5, **parts):
    items = pl.DataFrame({"item_id": ["007", "7"], "difficulty": [value, np.nan]})
    return Run("measure", items, {"loglik": np.float64(value), "se": np.inf}, **parts)


def save(run, folder, inputs=()):
    save_run(with_free_sheet_names(run, folder, inputs), "<p>report</p>", folder, inputs)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@given(st.lists(st.tuples(CELLS, st.none() | st.floats(allow_nan=False), st.booleans())), CELLS)
def test_a_table_reads_back_exactly(rows, name):
    schema = {f"{name}?": pl.String, "^.*$": pl.Float64, "=flag": pl.Boolean}
    frame = pl.DataFrame(rows, schema=schema, orient="row")
    back = csv_text.from_csv(csv_text.to_csv(frame), csv_text.column_kinds(frame))
    assert (back.columns, back.rows()) == (frame.columns, frame.rows())


def test_formulas_stay_text_and_numbers_stay_numbers():
    risky = ["=1+1", "@SUM(A1)", "+cmd|' /C calc'!A0", "-2+3", "\t=1", "'=1"]
    safe = ["-3.5", "-1e+5", "-1e-5", "-5%", "-aB_9", "1=1", "'tis"]
    written = csv_text.to_csv(pl.DataFrame({"=name": risky + safe})).decode()
    cells = [row[0] for row in csv.reader(io.StringIO(written))]
    assert cells == ["'=name", *(f"'{cell}" for cell in risky), *safe]


def test_lists_are_written_as_json():
    frame = pl.DataFrame({"choices": [["é", "b"], None]})
    back = csv_text.from_csv(csv_text.to_csv(frame), csv_text.column_kinds(frame))
    assert back["choices"].to_list() == ['["é", "b"]', None]


def test_a_saved_run_opens_whole(tmp_path):
    run = a_run(tables={"models": pl.DataFrame({"n": [3]})}, documents={"fit": {"w": np.ones(2)}})
    save(run, tmp_path)
    back = open_run(tmp_path, "measure")
    assert back.items.rows() == [("007", 1.5), ("7", None)]
    assert back.summary == run.summary
    assert (back.summary["format_version"], back.summary["se"]) == (1, None)
    assert back.documents == {"fit": {"w": [1.0, 1.0]}}
    assert_frame_equal(stored_table(tmp_path / "models.csv"), run.tables["models"])


def test_a_table_saved_again_from_a_spreadsheet_still_opens(tmp_path):
    save(a_run(), tmp_path)
    (tmp_path / "items.csv").write_bytes(b"item_id;difficulty;note\r\n007;1,5;'=x\r\n7;;\r\n")
    assert open_run(tmp_path).items.rows() == [("007", 1.5, "=x"), ("7", None, None)]


def test_a_new_run_replaces_the_old_one_and_leaves_other_files(tmp_path):
    save(a_run(tables={"models": pl.DataFrame({"n": [3]})}), tmp_path)
    (tmp_path / "notes.txt").write_bytes(b"mine")
    save(a_run(2.5), tmp_path)
    assert set(contents(tmp_path)) == {"items.csv", "notes.txt", "report.html", "summary.json"}
    assert open_run(tmp_path).summary["loglik"] == 2.5


@pytest.mark.parametrize("name", ["items.csv", "summary.json", "report.html"])
@pytest.mark.parametrize("earlier_run", [False, True])
def test_somebodys_file_is_never_overwritten(tmp_path, name, earlier_run):
    if earlier_run:
        save(a_run(), tmp_path)
    (tmp_path / name).write_bytes(b"my work")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="would be overwritten"):
        save(a_run(2.5), tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["items.csv", "."])
def test_an_input_is_never_overwritten(tmp_path, name):
    save(a_run(), tmp_path)
    with pytest.raises(InputError, match="is an input"):
        save(a_run(2.5), tmp_path, [tmp_path / name])


def test_a_filled_sheet_stays_and_the_new_one_takes_the_next_number(tmp_path):
    save(a_run(sheets={"review.xlsx": b"blank"}), tmp_path)
    (tmp_path / "review.xlsx").write_bytes(b"filled")
    for content in (b"second", b"second again"):
        save(a_run(sheets={"review.xlsx": content}), tmp_path)
        sheets = {n: c for n, c in contents(tmp_path).items() if n.endswith("xlsx")}
        assert sheets == {"review.xlsx": b"filled", "review-2.xlsx": content}


@pytest.mark.parametrize("moves", range(3))
def test_a_save_cut_short_leaves_a_whole_run(tmp_path, monkeypatch, moves):
    save(a_run(), tmp_path)
    move, allowed = Path.replace, iter([True] * moves + [False])

    def interrupted(path, target):
        if not next(allowed):
            raise KeyboardInterrupt
        move(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", interrupted)
        save(a_run(2.5), tmp_path)
    back = open_run(tmp_path)
    assert back.summary["loglik"] == back.items["difficulty"][0] == 2.5
    save(a_run(3.5), tmp_path)
    assert len(contents(tmp_path)) == 3


def test_folders_that_cannot_be_used_name_the_cause(tmp_path):
    assert not is_run(tmp_path)
    with pytest.raises(InputError, match="not a run folder"):
        open_run(tmp_path)
    save(a_run(), tmp_path)
    with pytest.raises(InputError, match="Give a run of `howhard explain`"):
        open_run(tmp_path, "explain")
    with pytest.raises(InputError, match="A file stands"):
        save(a_run(), tmp_path / "items.csv" / "below")
    (tmp_path / "items.csv").write_bytes(b"item_id\n1\n")
    with pytest.raises(InputError, match=r"items\.csv has no column 'difficulty'"):
        open_run(tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_bytes())
    for change, cause in [({"format_version": 2}, "Upgrade"), ({"files": {"../x": {}}}, "outside")]:
        (tmp_path / "summary.json").write_bytes(json.dumps(summary | change).encode())
        with pytest.raises(InputError, match=cause):
            open_run(tmp_path)
