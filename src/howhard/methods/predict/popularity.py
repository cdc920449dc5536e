"""How famous each candidate answer is, from 0 to 1: by page views, or from the user's table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from howhard.data.tables import ReadOptions, TableSource, read_table
from howhard.errors import InputError
from howhard.methods.ask import normalise
from howhard.methods.predict.qdaps import popularity_bounds, scale_views


@dataclass(frozen=True)
class Lookup:
    """What was found of one answer.

    Attributes
    ----------
    status
        "found", "failed", or why the answer has no page of its own: "no page", "ambiguous" (a
        disambiguation page) or "section" (a redirect to part of a wider article).
    views
        Mean monthly views: 0 without a page, and NaN after a failure.
    """

    status: str
    page: str | None = None
    views: float = 0.0


NO_PAGE = Lookup("no page")
FAILED = Lookup("failed", views=np.nan)


class Source(Protocol):
    """Somewhere to look answers up.

    Attributes
    ----------
    name
        For the report. Stored bounds suit only a source of the same name.
    bounds
        The views that count as 0 and 1, if the source fixes them.
    failure
        Why the latest failed look-up failed.
    """

    name: str
    bounds: tuple[float, float] | None
    failure: str | None

    def look_up(self, answers: Sequence[str]) -> dict[str, Lookup]:
        """Find each answer."""


class PopularityTable:
    """The user's table of ``answer`` and ``views``, or of ``popularity`` from 0 to 1."""

    def __init__(self, source: TableSource, options: ReadOptions) -> None:
        table = read_table(source, {"encoding": options.get("encoding")})
        answers = table.find("answer", "candidate", "title", "article", "entity", "name")
        amounts = table.find("popularity", "views", "page_views", "count", "frequency")
        if answers is None or amounts is None:
            raise InputError(
                f"{table.origin} needs an 'answer' column, and a 'views' or 'popularity' column."
            )
        table.filled(amounts)
        names, views = table.filled(answers).to_list(), table.numbers(amounts)
        self._exact: dict[str, Lookup] = {}
        self._alike: dict[str, set[Lookup]] = {}
        for row, (name, amount) in enumerate(zip(names, views.tolist(), strict=True)):
            entry = Lookup("found", name, amount)
            if amount < 0:
                raise InputError(f"{table.place(row, amounts)} is {amount:g}. Give 0 or more.")
            if self._exact.setdefault(name, entry) != entry:
                raise InputError(f"{table.place(row)} repeats {name!r}. Keep one row for it.")
            self._alike.setdefault(normalise(name), set()).add(entry)
        scaled = amounts == table.find("popularity") and views.max() <= 1
        self.name = f"your table of {'popularity' if scaled else 'views'}"
        self.bounds = (0.0, 1.0) if scaled else None
        self.failure: str | None = None

    def look_up(self, answers: Sequence[str]) -> dict[str, Lookup]:
        """Match each answer as written, or else whatever its case and punctuation."""
        return {answer: self._exact.get(answer) or self._nearest(answer) for answer in answers}

    def _nearest(self, answer: str) -> Lookup:
        alike = self._alike.get(normalise(answer), {NO_PAGE})
        return next(iter(alike)) if len(alike) == 1 else Lookup("ambiguous")


@dataclass(frozen=True)
class Popularity:
    """Each answer's look-up and its popularity, NaN where the look-up failed.

    Attributes
    ----------
    summary
        Whether debiasing ran, and with what. `measure_popularity` takes it back as `earlier`.
    """

    lookups: Mapping[str, Lookup] = field(default_factory=dict)
    scaled: Mapping[str, float] = field(default_factory=dict)
    summary: Mapping[str, Any] = field(default_factory=lambda: {"ran": False})


def measure_popularity(
    answers: Sequence[str], source: Source, earlier: Mapping[str, Any]
) -> Popularity:
    """Look the answers up, and scale their views between an earlier run's bounds or their own."""
    lookups = source.look_up(list(dict.fromkeys(answers)))
    by_page = {each.page: each.views for each in lookups.values() if each.page}
    bounds = source.bounds or earlier.get("bounds")
    if bounds is None and by_page:
        bounds = popularity_bounds(np.array(list(by_page.values())))
    views = np.array([each.views for each in lookups.values()])
    scaled = scale_views(views, *(bounds or (0.0, 0.0)))
    summary = {
        "ran": True,
        "source": source.name,
        "bounds": bounds,
        "answers": dict(Counter(each.status for each in lookups.values())),
        "failure": source.failure,
    }
    return Popularity(lookups, dict(zip(lookups, scaled.tolist(), strict=True)), summary)
