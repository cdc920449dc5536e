import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

import howhard
from howhard.methods.predict.qdaps import default_difficulty, qdaps
from tests.predict.judge import item

plausibilities = st.lists(st.integers(0, 100), min_size=2, max_size=20).filter(any)


def table(column, **values):
    return pl.DataFrame({"answer": list(values), column: list(values.values())})


def test_worked_values():
    items = howhard.predict([item([50, 25, 25]), item([7] * 4), item([90, 0, 0])]).items
    assert items["qdaps"].to_list() == pytest.approx([1.5 / math.log2(3), 1, 0], abs=1e-9)
    assert items["mean_plausibility"].to_list() == pytest.approx([100 / 3, 7, 30])


@given(plausibilities)
def test_qdaps_is_scipys_entropy_in_base_n(scores):
    expected = entropy(scores, base=len(scores))
    assert qdaps(np.array(scores, dtype=float)) == pytest.approx(expected, abs=1e-12)


def test_no_false_score():
    result = howhard.predict([item([0, 0, 0]), item([80]), item([])])
    assert result.items["qdaps"].to_list() == [None] * 3
    assert result.items["difficulty"][2] is None and result.summary["n_missing"] == 1


@given(st.floats(0, 100), st.floats(0, 100))
def test_difficulty_from_candidates_rises_with_plausibility(first, second):
    low, high = default_difficulty(np.full(2, np.nan), np.sort([first, second]))
    assert 0 <= low <= high + 1e-12 <= 1 + 1e-12


def test_difficulty_is_the_rating_and_ignores_other_items():
    rows = [item([60, 20], direct_rating=35), item([60, 20]), item([5, 5], direct_rating=0)]
    items = howhard.predict(rows).items
    alone = [howhard.predict([row]).items["difficulty"][0] for row in rows]
    assert items["difficulty"].to_list() == alone and alone[::2] == [0.35, 0]
    assert items["basis"].to_list() == ["rating", "candidates", "rating"]


def test_worked_value_with_debiasing():
    # Lyon falls from 80 to 40, and Nice from 25 to 20. Lille is not listed, so it keeps its 20.
    popularity = table("popularity", **{"lyon": 1.0, "Nice": 0.4})
    result = howhard.predict([item([80, 25, 20])], popularity=popularity)
    assert result.candidates["debiased"].to_list() == pytest.approx([40, 20, 20])
    assert result.items["qdaps"][0] == pytest.approx(1.5 / math.log2(3), abs=1e-9)
    assert result.items["qdaps_raw"][0] == pytest.approx(entropy([80, 25, 20], base=3))
    assert any("debiasing ran" in sentence for sentence in result.findings)
    assert any("did not run" in sentence for sentence in howhard.predict([item([8, 2])]).findings)


def test_views_are_clipped_at_the_fences_and_later_items_score_alike(tmp_path):
    views = table("views", Lyon=10, Nice=20, Lille=30, Metz=40, Brest=9000)
    rows = [item([50, 40]), item([10, 20, 30, 40, 50])]
    first = howhard.predict(rows, popularity=views, alpha=0.8).save(tmp_path / "first")
    assert first.summary["debiasing"]["bounds"] == [10, 70]
    assert first.candidates["popularity"][2:].to_list() == pytest.approx([0, 1 / 6, 1 / 3, 0.5, 1])

    later = howhard.predict(rows[:1], popularity=views, from_run=tmp_path / "first")
    assert later.items["qdaps"][0] == first.items["qdaps"][0]
    with pytest.raises(howhard.InputError, match="needs your table of views again"):
        howhard.predict(rows, from_run=first)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([item([5, 101])], {}, "column 'candidates': the plausibility of 'Nice' is 101"),
        ([item([5, None])], {}, "plausibility of 'Nice' is None"),
        ([{"question": "Q", "candidates": "Lyon, Nice"}], {}, "not a list"),
        ([item([5], direct_rating=-3)], {}, "rating from 0 to 100"),
        ([{"question": "Q"}], {}, "needs --model, or --from"),
        ([item([5])], {"alpha": 0.3}, "needs --wikipedia-contact or --popularity"),
        ([item([5])], {"alpha": "high"}, "number from 0 to 1"),
        ([item([5])], {"popularity": table("views", Lyon=-1)}, "Give 0 or more"),
        ([item([5])], {"popularity": table("size", Lyon=1)}, "'views' or 'popularity'"),
        ([item([5])], {"popularity": table("views", Lyon=1), "alpha": "tune"}, "--responses"),
        ([item([5])], {"chance": "gpt"}, "needs --from"),
    ],
)
def test_bad_input_names_the_cure(rows, options, message):
    with pytest.raises(howhard.InputError, match=message):
        howhard.predict(rows, **options)
