import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howhard.data.scales import CEFR, Scale
from howhard.data.tables import read_table
from howhard.errors import InputError


def column(values):
    return read_table(pd.DataFrame({"rating": values})), "rating"


@pytest.mark.parametrize(
    ("text", "levels", "values"),
    [
        ("CEFR", CEFR, (1, 2, 3, 4, 5, 6)),
        ("a2,...,B2", ("A2", "B1", "B2"), (1, 2, 3)),
        ("0,...,2", ("0", "1", "2"), (0, 1, 2)),
        ("1, 2, 10", ("1", "2", "10"), (1, 2, 10)),
        ("3,2,1", ("3", "2", "1"), (1, 2, 3)),
        ("low,high", ("low", "high"), (1, 2)),
    ],
)
def test_parsing(text, levels, values):
    assert Scale.parse(text) == Scale(levels, values)


@pytest.mark.parametrize("text", ["easy", "a,A", "a,,b", "easy,...,hard", "5-1", "C2-A1"])
def test_what_is_no_scale(text):
    with pytest.raises(InputError, match="is not a scale"):
        Scale.parse(text)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["A2", "b1 ", "C1", "n/a"], [2, 3, 5, None]),
        (["Hard", "easy"], [3, 1]),
        (["Level 5", "Level 2"], [4, 1]),
        (["1", "4.0", "2,5"], [1, 4, 2.5]),
        (pd.Categorical(["z", "a"], ["z", "m", "a"], ordered=True), [1, 3]),
    ],
)
def test_unused_levels_keep_their_place(cells, values):
    encoded = Scale.infer(*column(cells)).encode(*column(cells))
    np.testing.assert_array_equal(encoded, np.array(values, float))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["B1", "b1", None], "only the level 'B1'"),
        (["3", "3.0"], "only the level '3'"),
        (["cat", "dog"], "--scale"),
        (["A1", "B2", "B3"], "row 3, column 'rating': 'B3' is not on the scale"),
        (["1", "2", "two"], "row 3, column 'rating': 'two'"),
    ],
)
def test_faults(cells, message):
    with pytest.raises(InputError, match=message):
        Scale.infer(*column(cells)).encode(*column(cells))


@given(st.lists(st.integers(-50, 50), min_size=2, max_size=8, unique=True))
def test_decoding_undoes_encoding_in_any_order_of_levels(levels):
    scale = Scale.parse(levels)
    values = scale.encode(*column(levels))
    assert (np.diff(values) > 0).all()
    assert scale.decode([*(values + 0.4), np.nan]) == [*map(str, levels), None]
