import csv
import gzip
import io
import json
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from howhard.data import limits
from howhard.data.formats import read_file, records, text
from howhard.data.formats.cells import as_numbers
from howhard.data.tables import read_table
from howhard.errors import InputError

HEADER = ["item_id", "question", "difficulty"]
ROWS = [["007", "Où est le café, Zürich?", "-1.25"], ["8", 'Who said "hello" for 5 €?', "2"]]


def written(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return buffer.getvalue()


def shown(table):
    names = table.frame.columns
    return [names, *map(list, zip(*map(table.strings, names), strict=True))]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


CLEAN = written([HEADER, *ROWS])
SAVED = {
    "semicolons": written([HEADER, *ROWS], delimiter=";"),
    "tabs": written([HEADER, *ROWS], delimiter="\t"),
    "bars": written([HEADER, *ROWS], delimiter="|"),
    "windows": written([HEADER, *ROWS], lineterminator="\r\n"),
    "old mac": written([HEADER, *ROWS], lineterminator="\r"),
    "doubled returns": written([HEADER, *ROWS], lineterminator="\r\r\n"),
    "all quoted": written([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "excel hint": "sep=;\n" + written([HEADER, *ROWS], delimiter=";"),
    "title": "My questions\n\n" + CLEAN,
    "padded title": "My questions,,\n,,\n" + CLEAN,
    "empty rows": written([HEADER, [], ROWS[0], ["", " ", ""], ROWS[1], []]),
    "empty columns": written([["", *row, ""] for row in [HEADER, *ROWS]]),
    "joined files": written([HEADER, ROWS[0]]) + written([HEADER, ROWS[1]]),
    "spaces": written([[f" {cell}\xa0" for cell in row] for row in [HEADER, *ROWS]]),
    "no last line end": CLEAN.rstrip(),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
}


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("responses", [False, True])
def test_a_csv_file_reads_alike_however_it_was_saved(write, form, responses):
    assert shown(read_file(write("a.csv", SAVED[form]), responses=responses)) == [HEADER, *ROWS]


RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
FRAME = pd.DataFrame(RECORDS)
JSON_FORMS = {
    "lines": "\n".join(map(json.dumps, RECORDS)),
    "list": json.dumps(RECORDS, indent=2),
    "wrapped": json.dumps({"id": "set 1", "version": 2, "items": RECORDS}),
    "columns": json.dumps(FRAME.to_dict("list")),
    "pandas": FRAME.to_json(),
    "pandas split": FRAME.to_json(orient="split", index=False),
    "pandas table": FRAME.to_json(orient="table", index=False),
}


@pytest.mark.parametrize("form", JSON_FORMS)
@pytest.mark.parametrize("block", [7, 1 << 20])
def test_json_layouts(write, monkeypatch, form, block):
    monkeypatch.setattr(text, "BLOCK", block)
    assert shown(read_file(write("a.json", JSON_FORMS[form]))) == [HEADER, *ROWS]


def test_other_containers(write, tmp_path):
    FRAME.to_parquet(tmp_path / "a [1].parquet")
    for source in [
        write("a.CSV.gz", gzip.compress(CLEAN.encode())),
        workbook(tmp_path / "a.xlsx", Notes=[["Read me"]], Data=[["Title"], [], HEADER, *ROWS]),
        tmp_path / "a [1].parquet",
        FRAME,
        FRAME.set_index("item_id"),
        pl.DataFrame(RECORDS).lazy(),
        RECORDS,
    ]:
        assert shown(read_table(source)) == [HEADER, *ROWS]


def test_a_named_encoding(write):
    path = write("a.csv", "text\nПривет, как дела?\n", "cp1251")
    assert read_file(path, encoding="cp1251").strings("text") == ["Привет, как дела?"]
    with pytest.raises(InputError, match="line 2: this is not ascii text"):
        read_file(path, encoding="ascii")
    with pytest.raises(InputError, match="Unknown encoding"):
        read_file(path, encoding="klingon")


def test_a_header_with_an_empty_corner_is_not_a_title(write):
    table = read_file(write("a.csv", ",q1,q2\nstudent,1,0\nteacher,1,1\n"))
    assert table.frame.columns == ["unnamed_1", "q1", "q2"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "id,question\n", "no rows of data"),
        ("a.csv", "id,question\n1,a\n2,b, c\n3,d\n", "row 3 has 3 cells"),
        ("a.csv", "id,question\n1,a\n2,b\nsource: me\n", "row 4 has only the cell 'source: me'"),
        ("a.csv", 'id,question\n1,a\n2,"b\n3,c\n', "row 3: .* double quote"),
        ("a.csv", "id,question,id\n1,a,2\n", "2 columns named 'id'"),
        ("a.jsonl", '{"id": 1}\n\n{"id": 2,}\n', "line 3, column 10"),
        ("a.jsonl", '{"id": 1}\n{"id": 2', "line 2, .*cut short"),
        ("a.json", '[{"id": 1, "id": 2}]', "'id' appears twice"),
        ("a.json", "[" * 100_000, "unusable"),
        ("a.json", "[1, 2]", "record 1: expected named fields"),
        ("a.json", '{"train": [{"id": 1}], "test": [{"id": 2}]}', "several lists"),
        ("a.xlsx", "id,question", "cannot be read as an Excel workbook"),
        ("a.parquet", "id,question", "cannot be read as Parquet"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-20], "cannot be read"),
        ("a.xls", "", "Save its table as .xlsx"),
        ("a.pkl", "", "can run code"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_with_its_cause(write, name, content, message):
    with pytest.raises(InputError, match=f"{re.escape(name)}.*{message}"):
        read_table(write(name, content))


CELLS = st.sampled_from(["", "0", "1", "é", "0.5", "true", " x"]) | st.text('a1 ,;"\n\r\u2028😀')


@settings(max_examples=150)
@given(
    rows=st.lists(st.lists(CELLS, min_size=3, max_size=3) | st.just([]), max_size=12),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block=st.integers(1, 40),
    responses=st.booleans(),
)
def test_csv_gives_back_what_was_written_wherever_blocks_end(
    write, monkeypatch, rows, separator, quoting, block, responses
):
    monkeypatch.setattr(text, "BLOCK", block)
    rows = [HEADER, ["a", "b", "c"], *rows]
    content = written(rows, delimiter=separator, quoting=quoting, lineterminator="\r\n")
    table = read_file(write("a.csv", content), responses=responses)
    kept = {at: row for at, row in enumerate(rows, 1) if "".join(row).strip()}
    assert shown(table) == [[cell.strip() or None for cell in row] for row in kept.values()]
    assert table.row_numbers.tolist() == list(kept)[1:]


def test_a_short_row_far_down_is_never_padded(write, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 64)
    path = write("a.csv", "model,q1,q2\n" + "m,1,0\n" * 99 + "m,1\nm,1,0,1\n")
    with pytest.raises(InputError, match="row 101 has 2 cells"):
        read_file(path, responses=True)


@pytest.mark.parametrize("odd", ["", "\n", '{"model": {"a": 1}}\n', '{"model": NaN}\n'])
def test_many_json_lines_read_like_few(write, monkeypatch, odd):
    rows = [{"model": f"m{at % 7}", "item": at, "correct": at % 2 == 0} for at in range(300)]
    rows[150:153] = [{"item": "007", "correct": 0.5}, {"late": "é"}, {"item": 2**60 + 1}]
    lines = [f"{json.dumps(row)}\n" for row in rows]
    path = write("a.jsonl", "".join([*lines[:200], odd, *lines[200:]]))
    slow = read_file(path)
    for module in (text, records):
        monkeypatch.setattr(module, "BLOCK", 2000)
    quick = read_file(path, responses=True)
    assert shown(quick) == shown(slow)
    assert quick.place(250) == slow.place(250)


def test_excel_keeps_numbers_errors_and_uncomputed_formulas(tmp_path):
    values = [7, 0.1234567890123, 1.5e-11, "#DIV/0!", "#N/A", "=1+1"]
    path = workbook(tmp_path / "a.xlsx", Data=[["id", "score"], *enumerate(values)])
    table = read_table(path)
    assert table.take(range(3)).numbers("score").tolist() == values[:3]
    assert table.strings("score")[3:] == values[3:]
    with pytest.raises(InputError, match="row 5, column 'score': '#DIV/0!'"):
        table.numbers("score")


def test_two_like_sheets_need_a_name(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Old=[HEADER, ROWS[0]], New=[HEADER, ROWS[1]])
    with pytest.raises(InputError, match=r"'Old', 'New'. Name one with --sheet"):
        read_table(path)
    assert read_table(path, {"sheet": "new"}).strings("item_id") == ["8"]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.5", "−2", "1e3", "50%", "NA"], [1.5, -2, 1000, 0.5, None]),
        (["0,5", "1,234"], [0.5, 1.234]),
        (["1,234", "1,234,567.5"], [1234, 1234567.5]),
        (["1,234", "2"], [None, 2]),
        (["1.234", "0,5"], [None, 0.5]),
        (["1.234", "0,5", "0.25"], [1.234, 0.5, 0.25]),
    ],
)
def test_a_number_that_could_mean_two_things_is_not_read(cells, numbers):
    np.testing.assert_array_equal(as_numbers(pl.Series(cells)), np.array(numbers, float))


@pytest.mark.parametrize(
    ("limit", "name", "message"),
    [
        ("FILE_BYTES", "a.csv", "bytes"),
        ("WHOLE_BYTES", "a.csv.gz", "bytes for a .gz file"),
        ("FILE_BYTES", "a.parquet", "bytes when unpacked"),
        ("WHOLE_BYTES", "a.xlsx", "bytes when unpacked"),
        ("WHOLE_BYTES", "a.json", "characters"),
        ("CELLS", "a.csv", "cells"),
        ("CELLS", "a.parquet", "cells"),
        ("ITEMS", "a.csv", "rows"),
        ("ITEMS", "a.jsonl", "rows"),
    ],
)
def test_limits(tmp_path, monkeypatch, limit, name, message):
    frame, path = pd.DataFrame({"question": ["Why is it so?"] * 5001}), tmp_path / name
    options = {"orient": "records", "lines": name.endswith("l"), "indent": name.endswith("n")}
    writers = {
        ".parquet": frame.to_parquet,
        ".xlsx": frame[:200].to_excel,
        ".json": lambda path: frame.to_json(path, **options),
        ".jsonl": lambda path: frame.to_json(path, **options),
    }
    writers.get(path.suffix, lambda path: frame.to_csv(path, index=False))(path)
    monkeypatch.setattr(limits, limit, 5000)
    monkeypatch.setattr(text, "BLOCK", 1000)
    with pytest.raises(InputError, match=f"past the limit of 5,000 {message}"):
        read_table(path)


@pytest.mark.parametrize(
    "held",
    [
        pl.first(),
        pl.first().cast(pl.Categorical),
        pl.first().cast(pl.Binary),
        pl.concat_list(pl.struct(pl.first())),
    ],
    ids=["text", "category", "bytes", "nested"],
)
def test_a_text_that_parquet_stores_once_counts_each_time(tmp_path, monkeypatch, held):
    frame = pl.DataFrame({"question": ["word " * 200] * 200}).select(held)
    frame.write_parquet(tmp_path / "a.parquet")
    monkeypatch.setattr(limits, "FILE_BYTES", 200_000)
    assert len(read_table(tmp_path / "a.parquet")) == 200
    monkeypatch.setattr(limits, "FILE_BYTES", 199_999)
    with pytest.raises(InputError, match="199,999 bytes when unpacked"):
        read_table(tmp_path / "a.parquet")


def test_a_text_that_a_workbook_stores_once_counts_each_time(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "WHOLE_BYTES", 100_000)
    for name, long_rows in (("few.xlsx", 10), ("many.xlsx", 110)):
        texts = ["word " * 200] * long_rows + ["short"] * (200 - long_rows)
        pl.DataFrame({"question": texts}).write_excel(tmp_path / name)
    assert len(read_table(tmp_path / "few.xlsx")) == 200
    with pytest.raises(InputError, match="100,000 bytes when unpacked"):
        read_table(tmp_path / "many.xlsx")


def test_one_far_cell_is_refused_whatever_the_sheet_claims(tmp_path):
    small = workbook(tmp_path / "small.xlsx", Data=[HEADER, *ROWS])
    far = b'<row r="900000"><c r="XFD900000"><v>1</v></c></row></sheetData>'
    with zipfile.ZipFile(small) as old, zipfile.ZipFile(tmp_path / "far.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</sheetData>", far))
    with pytest.raises(InputError, match="reaches to cell XFD900000"):
        read_table(tmp_path / "far.xlsx")
