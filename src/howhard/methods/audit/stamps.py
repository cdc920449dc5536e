"""The code in a review sheet's hidden column: which item a row shows, and how it was chosen."""

from howhard.data.runs import digest
from howhard.methods.audit.ratings import Ratings


class Stamps:
    """Stamps for the items of one table.

    A sample is random only for the set it was drawn from, so that part of a stamp depends on all
    the ids, and means nothing to a table with other items.
    """

    def __init__(self, ratings: Ratings) -> None:
        self._ratings, self._whole = ratings, ratings.whole or ratings

    def make(self, row: int, *, random: bool) -> str:
        """The stamp of a row. Its letters keep a spreadsheet from reading it as a number."""
        item = self._item(row)
        draw = f"{self._whole.population}{item}" if random else item
        return f"{item}x{digest(draw.encode())[:8]}"

    def names(self, stamp: str, row: int) -> bool:
        """Whether the stamp was made for this row's id and text."""
        return stamp.lower().startswith(self._item(row))

    def is_random(self, stamp: str, row: int) -> bool:
        """Whether the stamp says that the row was drawn at random from this table's items."""
        return stamp.lower() == self.make(row, random=True)

    def _item(self, row: int) -> str:
        items = self._ratings.items
        # Row numbers change when a table is sorted.
        own_id = items.ids[row] if items.columns.id or not items.columns.text else ""
        return "k" + digest(f"{own_id}\0{items.texts[row]}".encode())[:10]
