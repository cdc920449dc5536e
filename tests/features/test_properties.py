import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from howhard.errors import InputError
from howhard.features import PROPERTIES, feature_matrix, guess_language

QUESTION = (
    "Dr. Lee has 1,200 pens and twice as many cups. She sells 25% of the pens. How many remain?"
)
SOLUTION = (
    "She sells 1200 * 0.25 = <<1200*0.25=300>>300 pens.\nSo 1200 - 300 = 900 remain.\n#### 900"
)


def test_counts_match_a_count_made_by_reading():
    found = feature_matrix([QUESTION], [SOLUTION], [["900", "300", "none of these"]], [0])
    expected = {
        "words": 17,
        "sentences": 3,
        "numbers": 3,
        "largest_number": 1200,
        "percentages": 1,
        "multiples": 1,
        "negations": 0,
        "answer_steps": 2,
        "answer_operations": 2,
        "answer_subtractions": 1,
        "answer_divisions": 0,
        "answer_chained_results": 1,
        "answer_final_size": 900,
        "choices": 3,
        "catch_all_choice": 1,
        "key_first": 1,
        "key_longest": 0,
    }
    assert {name: found.column(name)[0] for name in expected} == expected


def test_flesch_kincaid_matches_the_textbook_example():
    found = feature_matrix(["The cat sat on the mat."])
    assert found.column("flesch_kincaid")[0] == pytest.approx(-1.45)


def test_a_missing_answer_is_unknown_rather_than_zero():
    found = feature_matrix([QUESTION, QUESTION], [SOLUTION, None])
    assert np.isnan(found.column("answer_steps")).tolist() == [False, True]


@settings(max_examples=8)
@given(st.lists(st.text("aé中 \n.?%=<>/-19,", max_size=40), min_size=1, max_size=4))
def test_any_text_gives_finite_values_whatever_its_neighbours(texts):
    together = feature_matrix([QUESTION, *texts], [SOLUTION, *texts]).values
    assert np.isfinite(together).all()
    assert together[1:] == pytest.approx(feature_matrix(texts, texts).values)


def test_every_property_reads_as_a_sentence():
    sentences = [each.sentence(3) for each in PROPERTIES.values()]
    assert len(set(sentences)) == len(sentences)
    assert all(text[0].isupper() and text.endswith(".") and "{" not in text for text in sentences)


def test_the_language_is_guessed_and_an_unknown_one_refused():
    assert guess_language(["Elle a vendu les pommes et il ne reste rien dans le panier."]) == "fr"
    assert guess_language([QUESTION]) == "en"
    with pytest.raises(InputError, match="Choose one of"):
        feature_matrix([QUESTION], language="xx")
