"""py-irt's JSON Lines: ``{"subject_id": "m1", "responses": {"q1": 1}}`` on each line."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from howhard.data import limits
from howhard.data.formats import open_text
from howhard.data.formats.json_text import json_values
from howhard.data.formats.records import series_from_values
from howhard.data.responses.observed import Listed, Source, distinct
from howhard.data.responses.values import cell_scores, unreadable
from howhard.errors import InputError


def py_irt_source(path: Path, encoding: str | None) -> Source:
    """Read the file. A subject may have several lines."""
    lines, subjects, items, scores = [], [], [], []
    code_of: dict[str, int] = defaultdict(count().__next__)
    total = 0
    with open_text(path, encoding) as file:
        for line, value in json_values(file, path):
            place = f"{path}, line {line}"
            for row in value if isinstance(value, list) else [value]:
                given = row.get("responses") if isinstance(row, dict) else None
                if not isinstance(given, dict) or row.get("subject_id") in (None, ""):
                    raise InputError(f'{place} needs a "subject_id" and "responses": {{...}}.')
                total += len(given)
                limits.check(total, limits.CELLS, "responses", path)
                lines.append(line)
                subjects.append(str(row["subject_id"]).strip())
                items.append(np.fromiter(map(code_of.__getitem__, given), np.int32, len(given)))
                scores.append(_scores(list(given.values()), place))
    if not total:
        raise InputError(f"{path} holds no responses.")
    models, model = distinct(pl.Series(subjects))
    item_ids, item = distinct(pl.Series(list(code_of)).str.strip_chars())
    sizes = list(map(len, items))
    listed = Listed(
        models,
        item_ids,
        np.repeat(model, sizes),
        item[np.concatenate(items)],
        np.concatenate(scores),
        lambda at: f"{path}, line {lines[np.searchsorted(np.cumsum(sizes), at, side='right')]}",
    )
    return Source(path.name, listed)


def _scores(values: Sequence[Any], place: str) -> NDArray[np.float32]:
    cells = series_from_values("", values)
    scores = cell_scores(cells)
    if (bad := np.isinf(scores)).any():
        raise unreadable(place, str(cells[int(bad.argmax())]))
    return scores
