"""Run a transformer over texts of any length, in batches that need no padding."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from howhard.arrays import Ints, Vectors


def encode_in_windows(
    texts: Sequence[str],
    tokenizer: Any,
    forward: Callable[[Ints], Vectors],
    *,
    batch_tokens: int,
    threads: int = 1,
) -> Vectors:
    """Encode each text as the mean of its windows, weighted by their lengths.

    Parameters
    ----------
    texts
        The texts. One that exceeds the tokenizer's limit continues in further windows.
    tokenizer
        A ``tokenizers.Tokenizer`` that truncates at the model's limit and does not pad.
    forward
        Maps token ids (windows x length) to one pooled vector per window.
    batch_tokens
        The most tokens in a batch of several windows.
    threads
        How many batches run at once.
    """
    encodings = tokenizer.encode_batch(list(texts))
    pieces = [[window.ids for window in (first, *first.overflowing)] for first in encodings]
    windows = [ids for own in pieces for ids in own]
    batches = list(_equal_length_batches(windows, batch_tokens))
    with ThreadPoolExecutor(threads) as pool:
        parts = list(pool.map(lambda rows: forward(np.array([windows[i] for i in rows])), batches))
    return mean_of_pieces(np.concatenate(parts)[np.argsort(np.concatenate(batches))], pieces)


def mean_of_pieces(vectors: Vectors, pieces: Sequence[Sequence[Sized]]) -> Vectors:
    """Average the vectors of each text's consecutive pieces, weighted by the pieces' lengths."""
    weights = np.array([[len(piece)] for own in pieces for piece in own], dtype=np.float32)
    starts = np.cumsum([0, *map(len, pieces[:-1])])
    means = np.add.reduceat(vectors * weights, starts) / np.add.reduceat(weights, starts)
    return np.asarray(means, dtype=np.float32)


def _equal_length_batches(windows: list[list[int]], batch_tokens: int) -> Iterator[list[int]]:
    by_length = defaultdict(list)
    for position, ids in enumerate(windows):
        by_length[len(ids)].append(position)
    for length, positions in sorted(by_length.items(), reverse=True):
        size = max(1, batch_tokens // length)
        for start in range(0, len(positions), size):
            yield positions[start : start + size]
