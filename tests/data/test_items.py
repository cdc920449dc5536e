import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howhard.data import limits
from howhard.data.choices import find_references, split_question
from howhard.data.items import read_items
from howhard.errors import InputError

COLOURS = ["red", "it's blue", "green"]


def test_usual_names_are_found_and_ids_stay_text(write):
    items = read_items(write("a.csv", "Question ID,Problem,Gold\n007,Why?,NA\n7,How?,\n"))
    assert (items.ids, items.texts, items.answers) == (["007", "7"], ["Why?", "How?"], ["NA", None])


def test_an_option_names_any_column_and_rows_serve_as_ids(write):
    items = read_items(write("a.csv", "Frage,question\nWas?,What?\n"), {"text_column": "frage"})
    assert (items.ids, items.texts) == (["0"], ["Was?"])


def test_whole_numbers_stored_as_floats_are_plain_ids():
    assert read_items(pd.DataFrame({"id": [1.0, 2.5], "text": ["a", "b"]})).ids == ["1", "2.5"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,question\n1,a\n2,b\n1,c\n", "row 4: the id '1' is also in row 2"),
        ("id,question\n1,a\n,b\n", "row 3, column 'id' is empty"),
        ("id,question\n1,a\n2, \n", "row 3, column 'question' is empty"),
        ("id,frage\n1,a\n", "--text-column; its columns are 'id', 'frage'"),
        ("Question,QUESTION\na,b\n", "all read as 'question'"),
        ('question,choices\na,"x, y"\n', "row 2, column 'choices': 'x, y' is not a list"),
        ("question,choices\na,\"['x',\n y]\"\n", "is not a list of choices"),
    ],
)
def test_faults_name_their_place(write, content, message):
    with pytest.raises(InputError, match=message):
        read_items(write("a.csv", content))


def test_a_text_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "CELL_CHARACTERS", 10)
    with pytest.raises(InputError, match="record 2 is past the limit of 10 characters"):
        read_items(["short", "rather too long"])


def test_an_id_may_repeat_under_different_judges(write):
    path = write("a.csv", "id,text,judge\n1,a,x\n1,a,y\n")
    assert read_items(path, repeats_within="judge").ids == ["1", "1"]


@pytest.mark.parametrize(
    "columns",
    [
        {"choices": COLOURS},
        {"choices": np.array(COLOURS, object)},
        {"options": " | ".join(COLOURS)},
        {"options": "\n".join(COLOURS)},
        {"choices": "(A) red (B) it's blue (C) green"},
        {"choices": {"text": COLOURS, "label": list("ABC")}},
        {"choices": {"text": np.array(COLOURS, object), "label": np.array(list("ABC"), object)}},
        dict(zip(["option1", "option2", "option3"], COLOURS, strict=True)),
        dict(zip("ABCD", [*COLOURS, ""], strict=True)),
    ],
)
@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_choices_as_pandas_saves_them(tmp_path, columns, ending):
    frame = pd.DataFrame([{"question": "Which?", "answer": "B", **columns}])
    getattr(frame, f"to_{ending}")(tmp_path / f"a.{ending}")
    items = read_items(tmp_path / f"a.{ending}")
    assert (items.choices, items.reference_choices()) == ([COLOURS], [1])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Which?\nOptions:\n(A) red\n(B) blue", ["red", "blue"]),
        ("Which?\nA. red\nB. blue\nAnswer:", ["red", "blue"]),
        ("Which?\nOptions:\n- Yes\n- No", ["Yes", "No"]),
        ("Plan A. failed. Which?", None),
    ],
)
def test_options_inside_the_question(text, options):
    assert split_question(text) == ("Which?" if options else text, options)


@pytest.mark.parametrize(
    ("answers", "options", "references"),
    [
        (["0", "2"], COLOURS, [0, 2]),
        (["1", "3"], COLOURS, [0, 2]),
        (["1", "2"], COLOURS, [None, None]),
        (["(c)", "Red", "B) it's blue", "mauve"], COLOURS, [2, 0, 1, None]),
        (["1", "40"], ["40", "2", "1"], [2, 0]),
    ],
)
def test_the_whole_file_settles_what_an_answer_names(answers, options, references):
    assert find_references(answers, [options] * len(answers)) == references


@pytest.mark.parametrize(
    ("answer", "accepted"),
    [
        (["Paris", "Lutetia"], ["Paris", "Lutetia"]),
        ("['Paris', 'Lutetia']", ["Paris", "Lutetia"]),
        ({"aliases": ["Lutetia", "Paris"], "value": "Paris"}, ["Paris", "Lutetia"]),
        ("[1, 2]", ["[1, 2]"]),
    ],
)
def test_accepted_answers(answer, accepted):
    items = read_items([{"question": "Where?", "answer": answer}])
    assert (items.answers, items.aliases) == ([accepted[0]], [accepted])


def test_output_keeps_the_input_and_renames_what_clashes(write):
    items = read_items(write("a.csv", "item_id,text,Difficulty,^x$\n01,a,hard,1\n02,b,easy,2\n"))
    frame = items.take([1, 0]).output({"difficulty": np.array([np.nan, 1.5])})
    assert frame.columns == ["item_id", "difficulty", "text", "input_Difficulty", "^x$"]
    assert frame.rows() == [("02", None, "b", "easy", "2"), ("01", 1.5, "a", "hard", "1")]


TEXTS = st.text(st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from(" \n"), min_size=1)


@given(
    texts=st.lists(TEXTS.map(str.strip).filter(bool), min_size=1, max_size=5),
    ending=st.sampled_from(["csv", "ndjson", "json", "parquet"]),
)
def test_any_text_comes_back_from_any_format(tmp_path, texts, ending):
    ids = [f"0{at}" for at in range(len(texts))]
    path = tmp_path / f"a.{ending}"
    getattr(pl.DataFrame({"id": ids, "text": texts}), f"write_{ending}")(path)
    items = read_items(path)
    assert (items.ids, items.texts) == (ids, texts)


def test_real_items(shared_data):
    winogrande = read_items(shared_data / "winogrande/items.csv")
    assert (len(winogrande), set(winogrande.reference_choices())) == (1267, {0, 1})
    assert len(read_items(shared_data / "bbh/items.parquet", need_answer=True)) == 6511


def test_a_question_is_taken_out_of_messages_or_a_stem():
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}]
    assert read_items([{"input": chat}]).texts == ["Why?"]
    choices = [{"text": "ice", "label": "A"}, {"text": "fire", "label": "B"}]
    items = read_items([{"question": {"stem": "Hot?", "choices": choices}, "answerKey": "B"}])
    assert (items.texts, list(items.option_counts())) == (["Hot?\n(A) ice\n(B) fire"], [2])
    assert read_items([{"question": '{"stem": is this JSON?'}]).texts == ['{"stem": is this JSON?']
