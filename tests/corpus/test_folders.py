"""Folders as writers leave them, bad ones, and the run folder that comes of one."""

import errno
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import howhard
from howhard.data import csv_text, large_tables, limits
from howhard.data.corpus import open_corpus, reading
from howhard.report import leading
from tests.corpus.worlds import texts, write_folder

FRAME = texts(300)
ROW = pl.int_range(pl.len())


def with_cell(column, row, value):
    return FRAME.with_columns(
        pl.when(row == ROW).then(pl.lit(value)).otherwise(column).alias(column)
    )


def whole(folder):
    return pl.concat(table.frame for table in open_corpus(folder, {}).batches())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@given(st.lists(st.integers(0, 300), max_size=12).map(sorted), st.lists(st.integers(0, 299)))
def test_rows_keep_their_order_however_they_are_split(tmp_path_factory, cuts, rows):
    folder = write_folder(FRAME, tmp_path_factory.mktemp("corpus"), cuts)
    corpus = open_corpus(folder, {})
    assert corpus.spans == [range(110), range(110, 220), range(220, 300)]
    assert_frame_equal(whole(folder), FRAME)
    assert_frame_equal(corpus.take(np.array(rows, dtype=int)).frame, FRAME[rows])


def test_long_texts_make_short_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "BATCH_BYTES", 50_000)
    frame = pl.DataFrame({"text": ["short"] * 110 + ["long " * 1000] * 100})
    spans = open_corpus(write_folder(frame, tmp_path, [110]), {}).spans
    assert list(map(len, spans)) == [110, *[10] * 10]


def test_a_partitioned_folder_with_its_writers_leavings(tmp_path):
    for name, row in [("lang=en%2FGB", 0), ("lang=fr", 1), ("_temporary", 2), (".hidden", 3)]:
        write_folder(FRAME[row], tmp_path / name, [])
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "more.csv").write_bytes(b"text\nleft out")
    assert_frame_equal(whole(tmp_path), FRAME[:2].with_columns(lang=pl.Series(["en/GB", "fr"])))
    assert open_corpus(tmp_path, {}).notices == [
        "Only Parquet files were read; left out: 'more.csv'."
    ]


def test_types_that_a_writer_chose_file_by_file(tmp_path):
    pl.DataFrame({"n": [1], "t": [None], "l": [[]], "c": ["x"]}).write_parquet(tmp_path / "1.pq")
    second = pl.DataFrame({"c": ["y"], "l": [["a"]], "t": ["b"], "n": [2.5]})
    second.cast({"c": pl.Categorical}).write_parquet(tmp_path / "2.PARQUET")
    pl.DataFrame(schema=["other"]).write_parquet(tmp_path / "3.parquet")
    assert whole(tmp_path).rows() == [(1.0, None, [], "x"), (2.5, "b", ["a"], "y")]


def last_file(change):
    def spoil(folder):
        change(pl.read_parquet(path := folder / "part-3.parquet")).write_parquet(path)

    return spoil


def last_bytes(change):
    return lambda folder: (path := folder / "part-3.parquet").write_bytes(change(path.read_bytes()))


def cell(column, row, value):
    return lambda folder: write_folder(with_cell(column, row, value), folder)


FAULTS = {
    "part-3.parquet has no column 'person', but": last_file(lambda rows: rows.drop("person")),
    "part-0.parquet has no column 'x', but": last_file(lambda rows: rows.with_columns(x=1)),
    "'item_id' is Int64 in": last_file(lambda rows: rows.cast({"item_id": pl.Int64})),
    "part-3.parquet cannot be read as Parquet": last_bytes(lambda content: content[:-100]),
    "part-3.parquet cannot be read as": last_bytes(lambda c: c[:4] + b"\xff" * 900 + c[904:]),
    "part-3.parquet, row 100, column 'text' is empty": cell("text", 230, " "),
    "part-3.parquet, row 1, column 'item_id' is empty": cell("item_id", 131, None),
    "part-3.parquet, row 169: the id '00008' is also in corpus/part-1.parquet, row 2": cell(
        "item_id", 299, "00008"
    ),
    "holds no .parquet files": lambda folder: [path.unlink() for path in folder.iterdir()],
    "has no rows of data": lambda folder: write_folder(FRAME.clear(), folder),
    "has no question or text column": lambda folder: write_folder(FRAME.drop("text"), folder),
}


@pytest.fixture(scope="module")
def scorer(explained, tmp_path_factory):
    run = howhard.predict(FRAME[:3], from_run=explained, features="counts")
    return run.save(tmp_path_factory.mktemp("scorer")).folder


@pytest.mark.parametrize("verb", ["audit", "predict"])
@pytest.mark.parametrize("message", FAULTS)
def test_a_bad_folder_gets_one_error_and_no_run(cli, tmp_path, scorer, verb, message):
    FAULTS[message](write_folder(FRAME, tmp_path / "corpus"))
    done = cli(verb, "corpus", *["--from", scorer] * (verb == "predict"))
    assert (done.exit_code, done.output.count("\n")) == (2, 1)
    assert message in done.output.replace("\\", "/")
    assert [path.name for path in tmp_path.iterdir()] == ["corpus"]


TWICE = pl.concat(FRAME.with_columns(model=pl.lit(name)) for name in "ab")


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (with_cell("rating", 200, "B3"), {}, r"part-3.parquet, row 70, column 'rating': 'B3'"),
        (with_cell("rating", 200, "B3"), {"scale": "cefr"}, r"part-3.parquet, row 70"),
        (FRAME.drop("rating"), {}, "no 'rating' column"),
        (FRAME.with_columns(logprob=None), {"method": "logprob"}, "'logprob' is empty"),
        (TWICE, {}, "Add --judge model"),
        (TWICE.with_columns(text=ROW.cast(str)), {"judge": "model"}, "has another text in"),
        (pl.concat([TWICE, TWICE[5]]), {"judge": "model"}, "is also in"),
        (FRAME, {"against": "person"}, "--against cannot be used with a folder"),
        (FRAME, {"encoder": np.ones((300, 2))}, "ready vectors cannot"),
        (FRAME, {"review": pl.DataFrame({"id": "x", "your_rating": "A2"})}, "has no item with"),
    ],
)
def test_what_audit_refuses(tmp_path, frame, options, message):
    with pytest.raises(howhard.InputError, match=message):
        howhard.audit(write_folder(frame, tmp_path), **options)


def test_what_predict_refuses(cli, tmp_path, scorer, monkeypatch):
    write_folder(FRAME, tmp_path / "corpus")
    FRAME.write_csv("texts.csv")
    monkeypatch.setitem(sys.modules, "ray", None)
    for arguments, message in [
        (["corpus"], "needs --from"),
        (["corpus", "--from", scorer, "--model", "batch/m"], "--model cannot be used"),
        (["corpus", "--from", scorer, "--responses", "texts.csv"], "--responses cannot be used"),
        (["corpus", "--from", scorer, "--out", "corpus"], "corpus is an input"),
        (["corpus", "--from", scorer, "--ray", "local"], 'pip install ".[ray]"'),
        (["texts.csv", "--from", scorer, "--ray", "local"], "--ray reads Parquet"),
    ]:
        done = cli("predict", *arguments)
        assert (done.exit_code, message in done.output) == (2, True), done.output
    monkeypatch.setattr(limits, "CORPUS_ROWS", 299)
    assert "past the limit of 299 rows" in cli("predict", "corpus", "--from", scorer).output


def test_a_file_that_changes_during_a_run(tmp_path):
    corpus = open_corpus(write_folder(FRAME, tmp_path), {})
    last_file(lambda rows: rows[:5])(tmp_path)
    with pytest.raises(howhard.InputError, match=r"part-3\.parquet has changed"):
        list(corpus.batches())


@given(st.lists(st.none() | st.text('a",\r\n=', max_size=8), min_size=1, max_size=30))
def test_saved_items_read_back_in_batches(tmp_path, monkeypatch, cells):
    monkeypatch.setattr(csv_text, "_BATCH_BYTES", 20)
    frame = pl.DataFrame({'a\n"name': pl.Series(cells, dtype=pl.String)}).with_row_index()
    (path := tmp_path / "items.csv").write_bytes(csv_text.to_csv(frame))
    with path.open("rb") as file:
        batches = csv_text.batches_from_csv(file, csv_text.column_kinds(frame))
        assert pl.concat(batches).rows() == frame.rows()


@pytest.mark.parametrize("verb", ["audit", "predict"])
def test_the_run_folder_keeps_its_contract(cli, tmp_path, scorer, monkeypatch, verb):
    monkeypatch.setattr(leading, "MOST_OF_A_CORPUS", 40)
    frame = with_cell("text", 200, '=1+1 "and"\n</script>').with_columns(tags=["é"])
    frame.write_parquet("one.parquet")
    options = ["--from", scorer] * (verb == "predict")
    assert cli(verb, "one.parquet", *options, "--out", "one").exit_code == 0
    write_folder(frame, tmp_path / "corpus")
    for _ in range(2):
        assert cli(verb, "corpus", *options, "--out", "corpus/run").exit_code == 0
    streamed, one = howhard.load("corpus/run"), howhard.load("one")
    assert contents(streamed.folder).keys() == contents(one.folder).keys()
    assert streamed.findings == one.findings
    assert "has 300 rows" in streamed._repr_html_()
    assert b"items.csv has all 300" in contents(streamed.save("copy").folder)["report.html"]
    assert "items" not in vars(streamed)
    assert_frame_equal(streamed.items, one.items)
    assert_frame_equal(howhard.load("copy").items, streamed.items)


def test_a_loaded_run_never_shows_a_later_runs_items(tmp_path):
    folder = write_folder(FRAME, tmp_path / "corpus")
    howhard.audit(folder).save(tmp_path / "run")
    loaded = howhard.load(tmp_path / "run")
    howhard.audit(folder, riskiest=3).save(tmp_path / "run")
    with pytest.raises(howhard.InputError, match="has changed since it was opened"):
        next(loaded.batches())


def test_a_full_disk_leaves_the_earlier_run(tmp_path, monkeypatch):
    folder, run = write_folder(FRAME, tmp_path / "corpus"), tmp_path / "run"
    result = howhard.audit(folder).save(run)
    before, to_csv = contents(run), csv_text.to_csv

    def filling(frame, *, header=True):
        if not header:
            raise OSError(errno.ENOSPC, "No space left on device")
        return to_csv(frame)

    monkeypatch.setattr(csv_text, "to_csv", filling)
    with pytest.raises(howhard.InputError, match="No space left"):
        result.save(run)
    assert contents(run) == before


def test_chosen_rows_of_a_spool():
    spool = large_tables.Spool()
    frame = FRAME.with_columns(pl.col("rating").cast(pl.Categorical), tags=["a"])
    for batch in frame.iter_slices(70):
        spool.append(batch)
    rows = np.array([299, 0, 70, 0, 69])
    assert_frame_equal(spool.take(rows), frame[rows])
