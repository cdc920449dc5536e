"""Whether shared items tie all models to one scale, and how tightly."""

import math

import numpy as np

from howhard.arrays import Ints
from howhard.methods.irt.counts import Counts

_POWER_STEPS = 5
_LOOSE = 0.5
_UNLUCKY_START = 0.01


def linked_groups(counts: Counts) -> tuple[Ints, Ints]:
    """Number the groups that share no item, from 1 for the one with most responses.

    Returns each model's group and each item's.
    """
    models, items = counts.shape
    if counts.attempts is None or _all_meet_the_busiest_model(counts):
        return np.ones(models, dtype=np.int64), np.ones(items, dtype=np.int64)
    from scipy.sparse import csgraph, csr_array

    cells = csr_array(counts.attempts)
    starts = np.pad(cells.indptr, (0, items), mode="edge")
    graph = csr_array((cells.data, cells.indices + models, starts), shape=(models + items,) * 2)
    labels = csgraph.connected_components(graph, directed=False)[1]
    sizes = np.bincount(labels[:models], weights=counts.model_attempts)
    numbers = np.argsort(np.argsort(-sizes, kind="stable"))[labels] + 1
    return numbers[:models], numbers[models:]


def is_tightly_linked(counts: Counts) -> bool:
    """Whether no set of models and items keeps mostly to itself.

    Such a set shows as a slow mode of a random walk from items to models and back.
    """
    if counts.attempts is None:
        return True
    per_model, per_item = counts.model_attempts[:, None], counts.item_attempts[:, None]
    mode = np.random.default_rng(0).normal(size=per_item.shape)
    persistence, bound = 0.0, math.sqrt(mode.size) / _UNLUCKY_START
    for _ in range(_POWER_STEPS):
        mode -= np.average(mode, weights=per_item)
        mode /= max(np.sqrt(np.sum(per_item * mode**2)), 1e-30)
        mode = counts.over_models(counts.over_items(mode) / per_model) / per_item
        persistence = float(np.sqrt(np.sum(per_item * mode**2)))
        # A slow mode holds about 1 / sqrt(items) of a random start, and would have kept this up.
        bound *= persistence / _LOOSE
        if bound < 1:
            return True
    return persistence < _LOOSE


def _all_meet_the_busiest_model(counts: Counts) -> bool:
    busiest = np.arange(counts.shape[0]) == counts.model_attempts.argmax()
    its_items = counts.over_models(busiest[:, None].astype(np.float64))
    return bool(counts.over_items(its_items).all())
