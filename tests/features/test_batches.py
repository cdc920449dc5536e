from unittest.mock import patch

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from howhard.features import batches


@given(st.lists(st.none() | st.text("aé ", max_size=30), max_size=30), st.integers(1, 8))
def test_batches_hold_every_row_once_and_stop_when_full(texts, most_rows):
    frame = pl.DataFrame({"text": pl.Series(texts, dtype=pl.String)})
    with patch.object(batches, "_BATCH_BYTES", 20):
        parts = [part["text"].to_list() for part in batches.text_batches(frame, most_rows)]
    assert [text for part in parts for text in part] == texts
    for part in parts:
        assert 1 <= len(part) <= most_rows
        assert sum(len((text or "").encode()) for text in part[:-1]) < 20
