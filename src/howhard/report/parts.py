"""The parts a report is made of. Every string in them is shown as text, never as markup."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    text: str


@dataclass(frozen=True)
class Note:
    """A paragraph set apart: a limit or warning that the reader must not miss."""

    text: str


@dataclass(frozen=True)
class Bullets:
    """A list."""

    entries: Sequence[str]


@dataclass(frozen=True)
class Table:
    """A short table, shown whole. Column names are the headings."""

    frame: pl.DataFrame
    caption: str = ""


@dataclass(frozen=True)
class ItemTable:
    """A searchable, sortable, paged table for any number of rows.

    Attributes
    ----------
    columns
        The columns to show. The frame's others are searched, and shown when a row is opened.
    sort_by
        The column that first orders the rows, highest first. Default: the frame's order.
    bars
        A column of lists of ``{"label", "value", "note"}``, with values from 0 to 100, that an
        opened row draws as bars.
    """

    frame: pl.DataFrame
    columns: Sequence[str]
    sort_by: str | None = None
    bars: str | None = None


@dataclass(frozen=True)
class Chart:
    """A Plotly figure. `howhard.report.charts` makes them."""

    traces: Sequence[Mapping[str, Any]]
    layout: Mapping[str, Any]
    caption: str = ""


@dataclass(frozen=True)
class Example:
    """A quoted text, with a line about it."""

    text: str
    about: str = ""


@dataclass(frozen=True)
class Examples:
    """Lists of quoted texts side by side, each under its heading."""

    columns: Mapping[str, Sequence[Example]]


@dataclass(frozen=True)
class Diff:
    """A text with its changes marked word by word."""

    before: str
    after: str
    label: str = ""

    def pieces(self) -> list[tuple[str, str]]:
        """(HTML element, text) in reading order: ``span`` is kept, ``del`` and ``ins`` changed."""
        old, new = (re.findall(r"\s*\S+", text) for text in (self.before, self.after))
        pieces = []
        for change, i, j, k, m in difflib.SequenceMatcher(None, old, new).get_opcodes():
            kept = change == "equal"
            pieces.append(("span" if kept else "del", "".join(old[i:j])))
            pieces.append(("ins", "" if kept else "".join(new[k:m])))
        return [(element, text) for element, text in pieces if text]


@dataclass(frozen=True)
class Bar:
    """A labelled value from 0 to 100."""

    label: str
    value: float
    note: str = ""


@dataclass(frozen=True)
class Bars:
    """Labelled bars."""

    bars: Sequence[Bar]


@dataclass(frozen=True)
class Card:
    """A framed group of blocks that can be folded to its title.

    `tone` colours the badge: "hard", "easy", "good", "bad" or "plain".
    """

    title: str
    blocks: Sequence["Block"]
    badge: str = ""
    tone: str = "plain"
    folded: bool = False


Block = Text | Note | Bullets | Table | ItemTable | Chart | Examples | Diff | Bars | Card


@dataclass(frozen=True)
class Section:
    """A titled run of blocks, listed in the page's contents. One with no blocks is left out."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Figure:
    """A headline number."""

    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Page:
    """A command's report. The findings go above it, and the run's settings below."""

    title: str
    figures: Sequence[Figure]
    sections: Sequence[Section]
