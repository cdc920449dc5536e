"""How much input howhard takes. Each limit is checked before the memory is spent."""

from howhard.errors import InputError

FILE_BYTES = 4_000_000_000
WHOLE_BYTES = 1_000_000_000
"""For what is held whole, or shows its size only when read: see docs/inputs.md."""
CELLS = 250_000_000
COLUMNS = 250_000
ITEMS = 5_000_000
CORPUS_ROWS = 100_000_000
CELL_CHARACTERS = 1_000_000
ROW_CHARACTERS = 50_000_000
WORKBOOK_CELLS = 50_000_000
ARCHIVE_BYTES = 50_000_000_000
SAMPLE_BYTES = 200_000_000


def check(amount: int, limit: int, unit: str, origin: object) -> None:
    """Refuse an input that holds more than `limit` of something."""
    if amount > limit:
        raise InputError(
            f"{origin} is past the limit of {limit:,} {unit}. "
            "Leave out what is not needed, or split it into smaller files."
        )
