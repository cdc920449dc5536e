"""Numbers and lists as they read in a sentence."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

Row = Mapping[str, Any]
"""Figures by name: a summary, a part of one, or a row of a table."""

UNKNOWN = "n/a"


def number(value: float | None, digits: int = 2, *, signed: bool = False) -> str:
    """1234.5 as "1,234.50"."""
    return UNKNOWN if value is None else f"{value:{'+' if signed else ''}z,.{digits}f}"


def percent(share: float | None) -> str:
    """0.314 as "31%"."""
    return UNKNOWN if share is None else f"{share:z.0%}"


def count(amount: int, noun: str, plural: str | None = None) -> str:
    """Such as "1 item", "1,319 items"."""
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def interval(figures: Row, name: str, *, share: bool = False) -> str:
    """Such as "0.21 to 0.40", from the keys `name_low` and `name_high` of a summary or row."""
    low, high = figures.get(f"{name}_low"), figures.get(f"{name}_high")
    show = percent if share else number
    return UNKNOWN if low is None or high is None else f"{show(low)} to {show(high)}"


def estimate(figures: Row, name: str, *, share: bool = False, brief: bool = False) -> str:
    """Such as "0.31 (95% interval 0.21 to 0.40)", or the value alone where there is no interval.

    `brief` leaves out the words "95% interval", for a table whose caption has them.
    """
    value = (percent if share else number)(figures.get(name))
    bounds = interval(figures, name, share=share)
    return value if bounds == UNKNOWN else f"{value} ({'' if brief else '95% interval '}{bounds})"


def listing(names: Sequence[str], most: int = 5) -> str:
    """Such as "a, b and c", or "a, b, c, d, e and 7 more"."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def excerpt(text: str, length: int = 200) -> str:
    """The start of a text on one line."""
    line = " ".join(text[: 4 * length].split())
    return line if len(line) <= length else textwrap.wrap(line[: length + 1], length - 1)[0] + "…"


def passage(text: str, length: int = 500) -> str:
    """The start of a text, with its line breaks."""
    text = text.strip()
    return text if len(text) <= length else text[:length].rsplit(maxsplit=1)[0] + "…"
