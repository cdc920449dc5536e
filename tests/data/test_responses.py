import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from howhard.data.responses import read_responses
from howhard.data.scores import Sparse
from howhard.errors import InputError

RIGHT = {("a", "q1"): 1, ("a", "q2"): 0, ("b", "q1"): 0}
ITEMS = [{"item_id": name, "question": f"{name}?"} for name in ("q0", "q2", "q1")]


@pytest.mark.parametrize(
    "content",
    [
        "model,q1,q2\na,1,0\nb,0,\n",
        "Model;q1;q2\na;1,0;0,0\nb;0,0;NA\n",
        ",q1,q2\na,TRUE,false\nb,False,n/a\n",
        '"","model","q1","q2"\n"1","a",T,F\n"2","b",F,NA\n',
        "who,q1,q2\na,Correct,INCORRECT\nb,incorrect,-\n",
        "model,q1,q2,Remarks\na,100%,0%,checked\nb,0%,,\n",
        "model,temperature,open_weights,q1,q2\na,0.7,yes,1,0\nb,0,no,0,\n",
        "item_id,a,b\nq1,1,0\nq2,0,\n",
        "item_id,difficulty,has_diagram,a,b\nq1,0.2,yes,1,0\nq2,0.9,no,0,\n",
        "id,model,question,correct\n1,a,q1,1\n2,a,q2,0\n3,b,q1,0\n",
        "model,item_id,correct\na,q1,1\na,q2,0\nb,q1,0\nb,q2,\n",
        "model,item_id,correct\na,q1,1\na,q2,0\nb,q1,0\na ,q1,true\n",
        "Score,Question ID,Model Name,reply\n1,q1,a,x\n0,q2,a,y\n0,q1,b,z\n",
        "subject,item,response\na,q1,1\na,q2,0\nb,q1,0\n",
        "model,id,passed\na,q1,1\na,q2,0\nb,q1,0\n",
        "id,item,resp,rt,cov_age\na,q1,1,2.5,30\na,q2,0,3,30\nb,q1,0,1,41\n",
    ],
)
def test_layouts_and_spellings(write, cells, content):
    assert cells(read_responses(write("a.csv", content))) == RIGHT


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("model,q1,q2\na,1,0\nb,0,maybe\n", "row 3, column 'q2': 'maybe' is not a response"),
        ("model,q1,q2,q3\na,1,0,x\nb,0,1,\n", "row 2, column 'q3': 'x' is not a response"),
        ("model,q1,q2\na,1,0\nb,-1,1\n", "row 3, column 'q1': -1 is not a score"),
        ("model,q1,q2\na,1,0\na,0,0\n", "row 3, column 'q1'.* conflicts with 1 in .*row 2"),
        ("model,q1,q2,Mean\na,1,0,0.5\n", "'Mean' looks like a summary"),
        ("model,q1,q2\na,1,0\nAverage,1,0\n", "row 3: 'Average' looks like a summary"),
        ("model,q1,Mean acc (%)\na,1,1\n", "looks like a summary"),
        ("engine,item_id,ok\na,q1,1\nb,q1,0\n", "several rows for the item 'q1'"),
        ("gpt-4,llama-3\n1,0\n0,1\n1,1\n", "a column for each model, and no ids"),
        ("model,q1,q2\na,,\n", "Every response is missing"),
        ("name,gpt-4,llama-3\nq1,1,0\nq2,0,1\n", "Head its first column 'item_id'"),
        ("model,item_id,correct\na,q1,1\nb,q1,1\na,q1,0\n", "row 4: .* conflicts with 1"),
        ("model,item_id,correct\na,q1,1\n,q2,1\n", "row 3, column 'model' is empty"),
        ("model,item_id,answer\na,q1,yes\nb,q1,no\n", "Name the column of scores with --metric"),
        ("engine,item_id,correct\na,q1,1\nb,q1,1\n", "no column 'model'"),
        ("model,item_id,question,correct\na,1,Why?,1\nb,1,How?,1\n", "different question in row 2"),
        ("id,item,resp\n1,a,1\n1,b,4\n", "row 3: 4 is not a score .* --threshold"),
    ],
)
def test_faults_name_their_place(write, content, message):
    with pytest.raises(InputError, match=message):
        read_responses(write("a.csv", content))


@pytest.mark.filterwarnings("error")
def test_names_that_look_like_numbers_or_patterns(write, cells):
    found = cells(read_responses(write("a.csv", "model,^a$,*\n3e71,1,0\n")))
    assert found == {("3e71", "^a$"): 1, ("3e71", "*"): 0}


def test_items_join_on_ids_and_those_without_responses_stay(write):
    responses = read_responses(write("a.csv", "model,q1,q2\na,1,0\n"), ITEMS)
    np.testing.assert_array_equal(responses.spread([10, 20]), [np.nan, 20, 10])
    assert responses.provenance["items_without_responses"] == 1


def test_known_ids_show_which_way_round_a_table_is(write, cells):
    assert cells(read_responses(write("a.csv", "name,a,b\nq1,1,0\nq2,0,\n"), ITEMS)) == RIGHT


def test_an_unknown_item_is_an_error(write):
    with pytest.raises(InputError, match=r"column '7': the item '7' is not in .* It has '007'"):
        read_responses(write("a.csv", "model,7\na,1\n"), [{"id": "007"}])


@pytest.mark.parametrize("ids", [["0", "1", "2"], ["1", "2", "3"]])
def test_items_without_ids_are_numbered_as_the_responses_number_them(write, ids):
    responses = read_responses(write("a.csv", f"model,{ids[2]},{ids[0]}\na,1,0\n"), ["x", "y", "z"])
    assert (responses.items.ids, responses.item_rows.tolist()) == (ids, [2, 0])


def test_row_numbers_that_could_start_from_0_or_1_are_refused(write):
    with pytest.raises(InputError, match="has no id column"):
        read_responses(write("a.csv", "model,1,2\na,1,0\n"), ["x", "y", "z"])


@pytest.mark.parametrize(
    "content",
    [
        "model,item_id,attempt,correct\na,q,1,1\na,q,2,0\na,q,3,1\n",
        "model,seed,q\na,0,1\na,1,0\na,2,1\n",
        "id,item,resp,wave,rater\na,q,1,1,x\na,q,0,1,y\na,q,1,2,x\n",
        "id,item,resp,trial_num\na,q,1,1\na,q,0,2\na,q,1,3\n",
    ],
)
def test_attempts_add_up(write, cells, content):
    assert cells(read_responses(write("a.csv", content))) == {("a", "q"): (2, 3)}


def test_tasks_that_share_ids_stay_apart(write, cells):
    responses = read_responses(write("a.csv", "model,task,doc_id,acc\na,x,0,1\na,y,0,1\n"))
    assert cells(responses) == {("a", "x/0"): 1, ("a", "y/0"): 1}
    assert responses.items.table.strings("task") == ["x", "y"]


def test_a_long_table_brings_its_questions(write):
    content = "model,item_id,question,correct\na,1,,1\na,2,How?,0\nb,1,Why?,1\n"
    assert read_responses(write("a.csv", content)).items.texts == ["Why?", "How?"]


@pytest.mark.parametrize("names", [("a.csv", "b.csv"), ("a/scores.csv", "b/scores.csv")])
def test_a_file_for_each_model(write, cells, names):
    contents = ["item_id,correct\nq1,1\nq2,0\n", "item_id,correct\nq1,0\n"]
    assert cells(read_responses(list(map(write, names, contents)))) == RIGHT


def test_folders_and_patterns(write, cells, tmp_path):
    write("x/results_a.csv", "model,q1,q2\na,1,0\n")
    write("x/b.jsonl", '{"model": "b", "item_id": "q1", "correct": false}')
    for source in (tmp_path / "x", f"{tmp_path}/x/*", [tmp_path / "x", tmp_path / "x/b.jsonl"]):
        assert cells(read_responses(source)) == RIGHT
    with pytest.raises(InputError, match="no file matches"):
        read_responses(f"{tmp_path}/y/*")


def test_unnamed_rows_of_two_sources_are_different_models(cells):
    found = cells(read_responses([np.ones((1, 1)), np.zeros((1, 1))]))
    assert found == {("array1:0", "0"): 1, ("array2:0", "0"): 0}


@pytest.mark.parametrize(
    ("scores", "threshold", "graded"),
    [
        ([0.25, 0.75], None, [0.25, 0.75]),
        ([0.69, 0.7], 0.7, [0, 1]),
        ([3, 4], 4, [0, 1]),
        ([0, 2], 1, [0, 1]),
    ],
)
def test_partial_credit_is_kept_or_cut(cells, scores, threshold, graded):
    responses = read_responses(np.array([[*scores, np.nan]]), options={"threshold": threshold})
    assert list(cells(responses).values()) == graded
    assert responses.provenance["partial_credit"] == (threshold is None)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.ones(3), "shape"),
        (np.ones((3, 2)), "transpose it"),
        (np.array([[1, 0, 2]]), r"array\[0, 2\]: 2 is not a score"),
        (np.array([[1, 0, np.inf]]), "inf is not a score"),
    ],
)
def test_bad_arrays(array, message):
    with pytest.raises(InputError, match=message):
        read_responses(array, ITEMS)


def test_sparse_responses_keep_only_their_cells():
    responses = read_responses(np.where(np.eye(20), 1, np.nan))
    assert isinstance(responses.scores, Sparse)
    assert (responses.scores.correct.size, responses.provenance["missing"]) == (20, 380)


def test_py_irt_lines(write, cells):
    lines = [("a", {"q1": 1}), ("b", {"q1": 0, "q2": None}), ("a", {"q2": 0})]
    text = "\n".join(json.dumps({"subject_id": name, "responses": own}) for name, own in lines)
    assert cells(read_responses(write("a.jsonlines", text))) == RIGHT
    with pytest.raises(InputError, match=r"line 4: .* conflicts with 1 in .*line 1"):
        read_responses(write("a.jsonl", text + '\n{"subject_id": "a", "responses": {"q1": 0}}'))


@settings(max_examples=60)
@given(
    truth=st.dictionaries(
        st.tuples(
            st.sampled_from(["m1", "é, 2", "007", "7"]), st.integers(0, 11).map("q{}".format)
        ),
        st.sampled_from([0.0, 1.0, 0.5]),
        min_size=1,
    ),
    layout=st.sampled_from(["long", "wide", "items in rows", "indexed"]),
    form=st.sampled_from(["csv", "parquet", "jsonl", "pandas", "polars"]),
)
def test_every_layout_and_format_gives_the_same_cells(tmp_path, cells, truth, layout, form):
    rows = [(*key, score) for key, score in truth.items()]
    frame = pd.DataFrame(rows, columns=["model", "item_id", "correct"])
    if layout != "long":
        frame = frame.pivot(index="model", columns="item_id", values="correct")
        frame = (frame.T if layout == "items in rows" else frame).reset_index()
    if layout == "indexed" and form in ("csv", "parquet", "pandas"):
        frame = frame.set_index("model").rename_axis(None)
    source = tmp_path / f"a.{form}"
    if form == "jsonl":
        frame.to_json(source, orient="records", lines=True)
    elif form in ("csv", "parquet"):
        getattr(frame, f"to_{form}")(source, index=layout == "indexed")
    else:
        source = frame if form == "pandas" else pl.from_pandas(frame)
    assert cells(read_responses(source)) == truth


@pytest.mark.parametrize("shape", [(9, 30), (300, 80), (2, 66_000), (66_000, 2)])
@pytest.mark.parametrize("ending", ["csv", "ndjson"])
def test_sizes_at_which_the_codes_for_cells_grow_wider(tmp_path, shape, ending):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, shape)
    model, item = np.divmod(rng.permutation(truth.size), shape[1])
    frame = pl.DataFrame({"model": model, "item_id": item, "correct": truth[model, item]})
    getattr(frame, f"write_{ending}")(tmp_path / f"a.{ending}")
    responses = read_responses(tmp_path / f"a.{ending}")
    rows, columns = (np.array(names, int) for names in (responses.models, responses.item_ids))
    np.testing.assert_array_equal(responses.scores.correct, truth[np.ix_(rows, columns)])


def test_a_wide_table_of_many_blocks_and_many_different_scores(tmp_path):
    truth = np.random.default_rng(0).random((700, 400)).round(5)
    truth[:400] = np.where(truth[:400] < 0.1, np.nan, truth[:400].round())
    pd.DataFrame(truth).to_csv(tmp_path / "a.csv", index_label="model", float_format="%g")
    scores = read_responses(tmp_path / "a.csv").scores
    np.testing.assert_allclose(np.where(scores.attempts, scores.correct, np.nan), truth, rtol=1e-6)


@pytest.mark.parametrize(
    "name", ["gsm8k/responses_5041x249.csv", "bbh/responses_near_chance_4030x250.csv"]
)
def test_real_tables_agree_with_pandas(shared_data, name):
    frame = pd.read_csv(shared_data / name, index_col=0).dropna(how="all")
    responses = read_responses(shared_data / name)
    assert responses.item_ids == list(frame.columns)
    np.testing.assert_array_equal(responses.scores.correct, frame.fillna(0))
    assert responses.provenance["responses"] == frame.count().sum()


def test_the_named_id_column_serves_a_long_table_too(write, cells):
    path = write("a.csv", "model,key,correct\na,q1,1\na,q2,0\nb,q1,0\n")
    assert cells(read_responses(path, options={"id_column": "key"})) == RIGHT


def test_a_file_for_each_task_keeps_their_ids_apart(write, cells):
    head = "model,task,item_id,correct\n"
    files = [write("x.csv", f"{head}a,x,1,1\n"), write("y.csv", f"{head}a,y,1,1\nb,y,1,0\n")]
    responses = read_responses(files)
    assert cells(responses) == {("a", "x/1"): 1, ("a", "y/1"): 1, ("b", "y/1"): 0}
    assert responses.items.ids == ["x/1", "y/1"]


def test_the_subjects_in_one_models_file_are_no_models(write, cells):
    head = "item_id,subject,correct\n"
    files = [
        write("a.csv", f"{head}q1,law,1\nq2,art,0\n"),
        write("b.csv", f"{head}q1,law,0\nq2,art,\n"),
    ]
    assert cells(read_responses(files)) == RIGHT


def test_a_threshold_on_another_scale_does_not_fail_everyone(write):
    with pytest.raises(InputError, match="No score reaches --threshold 50"):
        read_responses(write("a.csv", "model,q1,q2\na,80%,20%\n"), options={"threshold": 50})
