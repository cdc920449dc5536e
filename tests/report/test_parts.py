import types

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howhard.data.runs import Run
from howhard.report import charts, parts, render, wording
from tests.browser import PHONE, opened

MARKUP = '</script><img src=x onerror=alert(1)><a href="x">{{ 7 * 7 }}</a><!--'
ROWS = 20_000


@pytest.fixture
def report(tmp_path, monkeypatch):
    """A page with every part, and markup wherever a part takes text."""
    values = np.random.default_rng(0).normal(size=ROWS)
    items = pl.DataFrame(
        {
            "item_id": [f"q{row}" for row in range(ROWS)],
            "difficulty": [None, *values[1:]],
            "question": [MARKUP, *(f"What is {row} times seven?" for row in range(1, ROWS))],
            "bars": [[{"label": MARKUP, "value": 40.0, "note": MARKUP}]] * ROWS,
        }
    )
    quoted = [parts.Example(MARKUP, MARKUP)]
    blocks = [
        parts.Text(MARKUP),
        parts.Note(MARKUP),
        parts.Bullets([MARKUP]),
        parts.Table(pl.DataFrame({MARKUP: [MARKUP], "n": [1200], "d": [0.5]}), MARKUP),
        parts.Card(MARKUP, [parts.Examples({MARKUP: quoted, "Easy": quoted})], "harder", "hard"),
        parts.Diff("Add 2 and 3", f"Add 2 and {MARKUP}", MARKUP),
        parts.Bars([parts.Bar(MARKUP, 70, MARKUP)]),
        charts.scatter(
            values,
            values[::-1],
            x_title=MARKUP,
            y_title="y",
            hover=[MARKUP] * ROWS,
            groups=[MARKUP, "other"] * (ROWS // 2),
            diagonal=True,
        ),
        charts.intervals(
            [MARKUP, "b", "c"], [1, -1, 0.2], [0, -2, None], [2, 0, None], x_title="d"
        ),
        charts.histograms({MARKUP: values, "b": values + 1}, x_title="x", mirrored=True),
        charts.lines({MARKUP: ([0, 1], [0, 1])}, x_title="x", y_title="y"),
        charts.columns([MARKUP, "2"], {"n": [3, 4]}, x_title="x", y_title="y"),
        parts.ItemTable(items, ["item_id", "difficulty", "question"], bars="bars"),
    ]
    page = parts.Page(
        MARKUP, [parts.Figure(MARKUP, "0.31", MARKUP)], [parts.Section("All", blocks)]
    )
    writer = types.SimpleNamespace(findings=lambda run: [MARKUP], page=lambda run: page)
    monkeypatch.setattr(render, "_writer", lambda run: writer)
    run = Run("measure", items, {"settings": {MARKUP: MARKUP}})
    assert "<img" not in render.notebook(run)
    (tmp_path / "report.html").write_text(render.report(run), encoding="utf-8")
    return tmp_path / "report.html", values


@pytest.mark.browser
def test_text_stays_text_and_a_large_table_searches_and_sorts(report):
    path, values = report
    with opened(path, PHONE) as page:
        rows, status = page.locator(".items .row"), page.locator(".items output")
        assert page.locator("h1").inner_text() == MARKUP
        assert (rows.count(), status.inner_text()) == (20, "1–20 of 20,000")
        rows.first.click()
        assert page.locator(".opened .bar span").first.inner_text() == MARKUP
        assert page.locator("main img, main a:not(nav a)").count() == 0
        for extreme in (np.argmax, np.argmin):
            page.get_by_role("button", name="difficulty").click()
            assert rows.first.locator("td").first.inner_text() == f"q{extreme(values[1:]) + 1}"
        page.get_by_label("Next page").click()
        assert status.inner_text() == "21–40 of 20,000"
        page.get_by_role("searchbox").fill("SEVEN 19999")
        assert rows.locator("td:first-child").all_inner_texts() == ["q19999"]


@given(st.text("ab \n"), st.text("ab \n"))
def test_a_diff_holds_both_texts(before, after):
    pieces = parts.Diff(before, after).pieces()
    assert "".join(text for element, text in pieces if element != "ins") == before.rstrip()
    assert "".join(text for element, text in pieces if element != "del") == after.rstrip()


def test_numbers_and_lists_read_well():
    figures = {"r2": 0.314, "r2_low": -0.001, "r2_high": 0.4, "d": None}
    assert wording.estimate(figures, "r2") == "0.31 (95% interval 0.00 to 0.40)"
    assert wording.estimate(figures, "d") == "n/a"
    assert [wording.count(n, "item") for n in (1, 1319)] == ["1 item", "1,319 items"]
    assert [wording.listing(s, 2) for s in ("a", "ab", "abcd")] == [
        "a",
        "a and b",
        "a, b and 2 more",
    ]
    assert wording.excerpt("one two\nthree four", 14) == "one two three…"


@pytest.mark.parametrize("cell", ["word " * 200, [0.25] * 200], ids=["text", "embedding"])
def test_a_table_of_long_rows_is_cut_to_the_limit(monkeypatch, cell):
    monkeypatch.setattr(render, "MOST_CHARACTERS", 20_000)
    frame = pl.DataFrame({"n": range(500), "long": [cell] * 500})
    data = render._table_data(parts.ItemTable(frame, ["n"]))
    assert data["total"] == 500
    assert 15_000 < sum(map(len, data["columns"][1]["values"])) <= 20_000
