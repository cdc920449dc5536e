"""Responses of models to items, from tables, arrays, run folders and evaluation logs."""

from dataclasses import dataclass
from typing import Any

from howhard.arrays import Ints
from howhard.data.scores import Scores


@dataclass(frozen=True)
class Responses:
    models: list[str]
    item_ids: list[str]
    scores: Scores
    items: Any
    item_rows: Ints
    provenance: dict[str, Any]
