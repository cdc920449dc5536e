"""The review sheet: a workbook in which a person rates texts without seeing the judge's rating."""

import io
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

from howhard.arrays import Ints
from howhard.data.scales import Scale
from howhard.methods.audit.ratings import BaseRatings, Ratings
from howhard.methods.audit.stamps import Stamps

FILE = "review.xlsx"
REVIEW, EARLIER, LEVELS = "review", "earlier", "levels"
ID, TEXT, ENTRY, STAMP = "item_id", "text", "your_rating", "check"
COLUMNS = (ID, TEXT, ENTRY, STAMP)

_TEXT_WIDTH = 90
_LINE_POINTS, _TALLEST_ROW = 15, 409
_LONGEST_LIST = 255  # Excel's limit on a drop-down written in place.
_LONGEST_CELL = 32_767


def review_sheet(
    ratings: BaseRatings,
    riskiest: Ints,
    random: Ints,
    earlier: pl.DataFrame,
    rng: np.random.Generator,
) -> bytes:
    """The riskiest and the random rows, shuffled together.

    The entries of `earlier` rounds travel in a hidden worksheet, so the newest file has them all.
    """
    import xlsxwriter

    chosen = ratings.excerpt(np.append(riskiest, random))
    stamps, ids = Stamps(chosen), chosen.items.ids
    rows = [
        (ids[row], _shown(chosen, row), "", stamps.make(row, random=row >= riskiest.size))
        for row in rng.permutation(len(chosen)).tolist()
    ]
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        # With a fixed date, the same run gives the same bytes.
        book.set_properties({"created": datetime(2000, 1, 1)})
        sheet = _worksheet(book, REVIEW, rows)
        sheet.data_validation(1, 2, len(rows), 2, _drop_down(book, ratings.scale))
        if earlier.height:
            _worksheet(book, EARLIER, earlier.select(COLUMNS).fill_null("").rows()).hide()
    return content.getvalue()


def _shown(ratings: Ratings, row: int) -> str:
    choices = [f"• {choice}" for choice in ratings.items.choices[row] or ()]
    return "\n".join([ratings.items.texts[row], *choices])[:_LONGEST_CELL]


def _worksheet(book: Any, name: str, rows: list[Any]) -> Any:
    sheet = book.add_worksheet(name)
    as_text = {"num_format": "@", "valign": "top", "text_wrap": True}
    plain, heading = book.add_format(as_text), book.add_format({"bold": True, "bottom": 1})
    # Excel shows a long text as #### in a cell of the text format.
    long = book.add_format(as_text | {"num_format": "General"})
    entry = book.add_format(
        as_text | {"bg_color": "#FFF8DC", "border": 1, "border_color": "#CCCCCC"}
    )
    sheet.write_row(0, 0, COLUMNS, heading)
    for at, (item_id, text, rating, stamp) in enumerate(rows, 1):
        sheet.write_string(at, 0, item_id, plain)
        sheet.write_string(at, 1, text, long)
        if rating:
            sheet.write_string(at, 2, rating, entry)
        else:
            sheet.write_blank(at, 2, None, entry)
        sheet.write_string(at, 3, stamp)
        lines = sum(len(line) // _TEXT_WIDTH + 1 for line in text.split("\n"))
        sheet.set_row(at, min(_LINE_POINTS * lines + 5, _TALLEST_ROW))
    sheet.set_column(0, 0, 22)
    sheet.set_column(1, 1, _TEXT_WIDTH)
    sheet.set_column(2, 2, 16)
    sheet.set_column(3, 3, None, None, {"hidden": True})
    sheet.freeze_panes(1, 0)
    # A filter makes Excel sort the hidden column along with the others.
    sheet.autofilter(0, 0, len(rows), len(COLUMNS) - 1)
    return sheet


def _drop_down(book: Any, scale: Scale) -> dict[str, Any]:
    source: Any = list(scale.levels)
    if len(",".join(source)) > _LONGEST_LIST or set("".join(source)) & set(',"='):
        levels = book.add_worksheet(LEVELS)
        for at, level in enumerate(source):
            levels.write_string(at, 0, level)
        levels.hide()
        source = f"={LEVELS}!$A$1:$A${len(scale)}"
    return {
        "validate": "list",
        "source": source,
        "input_title": "How hard is this text?",
        "input_message": f"From {scale.levels[0][:80]} (easiest) to {scale.levels[-1][:80]} "
        "(hardest). Work from the top, and skip none.",
    }
