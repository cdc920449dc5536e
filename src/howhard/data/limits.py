"""How much input howhard takes. Each limit is checked before the memory is spent."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from howhard.errors import InputError

FILE_BYTES = 4_000_000_000
WHOLE_BYTES = 1_000_000_000
"""For what is held whole, or shows its size only when read: see docs/inputs.md."""
CELLS = 250_000_000
COLUMNS = 250_000
ITEMS = 5_000_000
EXPLAINED_ITEMS = 200_000
JUDGED_ITEMS = 200_000
RATED_ITEMS = 1_000_000
SOLVER_REPLIES = 1_000_000
CORPUS_ROWS = 100_000_000
CELL_CHARACTERS = 1_000_000
ROW_CHARACTERS = 50_000_000
WORKBOOK_CELLS = 50_000_000
ARCHIVE_BYTES = 50_000_000_000
SAMPLE_BYTES = 200_000_000

_fewer_items: ContextVar[tuple[int, str] | None] = ContextVar("fewer_items", default=None)


def check(amount: int, limit: int, unit: str, origin: object) -> None:
    """Refuse an input that holds more than `limit` of something."""
    if amount > limit:
        raise InputError(
            f"{origin} is past the limit of {limit:,} {unit}. "
            "Leave out what is not needed, or split it into smaller files."
        )


def check_items(count: int, origin: object, unit: str = "items") -> None:
    """Refuse more items than howhard takes, or than the job that is reading them takes."""
    check(count, *(_fewer_items.get() or (ITEMS, unit)), origin)


@contextmanager
def items_at_most(limit: int, job: str) -> Iterator[None]:
    """Make every reader stop at a job's own limit, so that a larger file is never read whole."""
    token = _fewer_items.set((limit, f"items for {job}"))
    try:
        yield
    finally:
        _fewer_items.reset(token)
