"""Anderson acceleration: solve ``update(x) = x`` in far fewer steps than repeating `update`."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from howhard.arrays import Floats

MOST_ITERATIONS = 500
_MEMORY_CELLS = 2**23
_LONGEST_MEMORY = 24
_LONGEST_LEAP = 1.0
_WORST_SETBACK = 5.0
# The largest change allowed at convergence, as a multiple of the root mean square change.
_LARGEST_CHANGE = 30.0

Update = Callable[[Floats], tuple[Floats, Floats]]
"""From a state to the next, and the reciprocal of the standard error of each of its entries."""


@dataclass(frozen=True)
class Solution:
    """The last state, and whether it had stopped changing."""

    state: Floats
    iterations: int
    converged: bool


def solve(update: Update, state: Floats, tolerance: float) -> Solution:
    """Iterate until an update changes the state by less than `tolerance` standard errors."""
    memory = min(max(_MEMORY_CELLS // state.size, 6), _LONGEST_MEMORY)
    history: deque[tuple[Floats, Floats]] = deque(maxlen=memory)
    last_size = np.inf
    for iteration in range(1, MOST_ITERATIONS + 1):
        updated, sharpness = update(state)
        change = (updated - state) * sharpness
        size = np.sqrt(np.sum(change**2) / state.shape[-1])
        if size < tolerance and np.abs(change).max() < _LARGEST_CHANGE * tolerance:
            return Solution(updated, iteration, converged=True)
        if len(history) > 1 and not size < _WORST_SETBACK * last_size:
            state = history[-1][0]
            history.clear()
            continue
        last_size = size
        history.append((updated, updated - state))
        state = _extrapolate(history, sharpness)
    return Solution(history[-1][0] if history else state, MOST_ITERATIONS, converged=False)


def _extrapolate(history: deque[tuple[Floats, Floats]], sharpness: Floats) -> Floats:
    """Mix past updates so that their changes cancel as far as they can."""
    *earlier, (updated, change) = history
    if not earlier:
        return updated
    differences = np.array([((change - old) * sharpness).ravel() for _, old in earlier])
    gram = differences @ differences.T
    gram += np.diag(1e-9 * np.diag(gram) + 1e-300)
    shares = np.linalg.solve(gram, differences @ (change * sharpness).ravel())
    leap = sum(share * (old - updated) for share, (old, _) in zip(shares, earlier, strict=True))
    if np.sum((change + leap) * change * sharpness**2) < 0:
        # The changes cancel behind us, at a point that the updates are leaving.
        return updated
    return np.asarray(updated + leap / max(1.0, np.abs(leap).max() / _LONGEST_LEAP))
