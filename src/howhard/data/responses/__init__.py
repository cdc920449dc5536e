"""Responses of models to items, from tables, arrays, run folders and evaluation logs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from howhard.arrays import Floats, Ints
from howhard.data.items import Items, read_items
from howhard.data.names import quoted
from howhard.data.responses.assembly import Assembled, assemble
from howhard.data.responses.matching import described_items, matched, numbered_like, told_apart
from howhard.data.responses.observed import Source
from howhard.data.responses.sources import ResponseOptions, read_sources
from howhard.data.scores import Scores
from howhard.data.tables import TableSource
from howhard.errors import InputError

__all__ = ["ResponseOptions", "ResponseSource", "Responses", "read_responses"]

ResponseSource: TypeAlias = "TableSource | NDArray[Any]"


@dataclass(frozen=True)
class Responses:
    """Who got what right.

    Attributes
    ----------
    models, item_ids
        The rows and columns of `scores`. Each has at least one response.
    items
        All items, those without responses too: as given, as the sources describe them, or else
        ids alone.
    item_rows : (items with responses,) array
        The row in `items` of each column of `scores`.
    provenance
        How the sources were read, as JSON values. ``notes`` says it in sentences.
    """

    models: list[str]
    item_ids: list[str]
    scores: Scores
    items: Items
    item_rows: Ints
    provenance: dict[str, Any]

    def spread(self, values: ArrayLike) -> Floats:
        """Put a number for each column of `scores` on the rows of `items`, NaN elsewhere."""
        spread = np.full(len(self.items), np.nan)
        spread[self.item_rows] = values
        return spread


def read_responses(
    sources: "ResponseSource | Sequence[ResponseSource]",
    items: "TableSource | Items | None" = None,
    options: ResponseOptions | None = None,
) -> Responses:
    """Read responses from one source or several, and join them to the items on their ids.

    Parameters
    ----------
    sources
        Wide or long tables, models x items arrays, runs of `ask`, and evaluation logs (files,
        folders or glob patterns).
    items
        A response to any other item is an error.
    """
    options = options or {}
    threshold = options.get("threshold")
    if threshold is not None and not 0 < threshold < np.inf:
        raise InputError(f"--threshold must be above 0, not {threshold}.")
    known = None if items is None else read_items(items, options, need_text=False)
    read = told_apart(read_sources(_several(sources), known, options))
    known = described_items(read) if known is None else numbered_like(known, read)
    row_of = {item_id: row for row, item_id in enumerate(known.ids)}
    whole = assemble([matched(source, known, row_of) for source in read], threshold)
    if (threshold or 0) > 1 and not whole.scores.correct.any():
        raise InputError(
            f"No score reaches --threshold {threshold:g}. Give it on the scores' own scale; "
            "a score written as 50% is 0.5."
        )
    rows = np.array([row_of[item_id] for item_id in whole.item_ids])
    provenance = _provenance(read, whole, len(known), threshold)
    return Responses(whole.models, whole.item_ids, whole.scores, known, rows, provenance)


def _several(sources: Any) -> list[Any]:
    if not isinstance(sources, list | tuple):
        return [sources]
    if not sources:
        raise InputError("No responses were given. Name a table, a log file or a folder of logs.")
    return [list(sources)] if isinstance(sources[0], dict) else list(sources)


def _provenance(
    sources: Sequence[Source], whole: Assembled, items: int, threshold: float | None
) -> dict[str, Any]:
    named = dict.fromkeys(chain.from_iterable(source.responses.models for source in sources))
    asked = set(chain.from_iterable(source.responses.item_ids for source in sources))
    answered = set(whole.models)
    silent = [model for model in named if model not in answered]
    partial = whole.scores.correct.dtype.kind == "f"
    notes = [note for source in sources for note in source.notes]
    if threshold is not None:
        notes.append(f"A score of {threshold:g} or more counts as correct.")
    if partial:
        notes.append("Scores between 0 and 1 are fitted as they are; --threshold would cut them.")
    if whole.repeated_rows:
        notes.append(f"Responses given twice count once ({whole.repeated_rows:,} of them).")
    if silent:
        notes.append(f"Models without any response are left out: {quoted(silent)}.")
    return {
        "sources": [source.name for source in sources],
        "logs": [log for source in sources for log in source.logs],
        "threshold": threshold,
        "partial_credit": partial,
        "responses": whole.responses,
        "missing": len(named) * len(asked) - whole.cells,
        "items_without_responses": items - len(whole.item_ids),
        "models_without_responses": len(silent),
        "notes": notes,
    }
