import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howhard.data import limits
from howhard.data.responses import read_responses
from howhard.errors import InputError

LOGS = Path(__file__).parent / "harness_logs"
EARLY, LATE = "2026-03-01T09-15-02.123456", "2026-03-02T09-15-02.123456"


def accuracy(cells, model, task):
    own = [
        np.array(score if isinstance(score, tuple) else (score, 1))
        for (name, item), score in cells.items()
        if name == model and item.startswith(f"{task}/")
    ]
    return pytest.approx(np.divide(*np.sum(own, axis=0)), abs=1e-6)


def notes(responses):
    return " ".join(responses.provenance["notes"])


@pytest.mark.parametrize(
    ("task", "metric", "filter"),
    [
        ("small_facts", "acc", "none"),
        ("small_facts", "acc_norm", "none"),
        ("small_sums", "exact_match", "strict-match"),
        ("small_sums", "exact_match", "flexible-extract"),
    ],
)
def test_lm_eval_agrees_with_its_own_results(cells, task, metric, filter):
    found = cells(read_responses(LOGS / "lm_eval_logs", None, {"metric": metric, "filter": filter}))
    assert len(found) == 2 * (6 + 4)
    for path in LOGS.glob("lm_eval_logs/*/results_*.json"):
        run = json.loads(path.read_bytes())
        assert (
            accuracy(found, run["model_name"], task) == run["results"][task][f"{metric},{filter}"]
        )


def test_lm_eval_brings_the_questions_without_their_examples():
    responses = read_responses(f"{LOGS}/lm_eval_logs/*/*")
    items = responses.items
    described = dict(zip(items.ids, zip(items.texts, items.answers, strict=True), strict=True))
    assert described["small_facts/1"] == ("Where is Zürich?", "Switzerland")
    assert described["small_sums/4"] == ("What is 37 + 48?", "85")
    assert "metric 'exact_match' under the filter 'strict-match'" in notes(responses)


def test_inspect_zstandard_archive_with_two_errors(cells):
    path = LOGS / "inspect_logs/strong.eval"
    with zipfile.ZipFile(path) as archive:
        assert {member.compress_type for member in archive.infolist()} == {93}
    responses = read_responses(path)
    assert list(cells(responses).values()) == [1, 1, 1, 1, 1, 0]
    assert (len(responses.items), responses.provenance["missing"]) == (8, 2)
    assert "count as missing (2 of them)" in notes(responses)


def test_inspect_epochs_are_attempts(cells):
    found = cells(read_responses(LOGS / "inspect_logs/weak.json"))
    assert list(found.values()) == [(2, 2), (2, 2), (1, 2), (0, 2), (0, 2), (0, 2)]


def test_the_order_of_hashing_changes_nothing():
    script = (
        "import sys; from howhard.data.responses import read_responses as read;"
        "r = read(sys.argv[1]); print(r.models, r.item_ids, r.scores, r.provenance)"
    )
    command = [sys.executable, "-c", script, LOGS]
    outputs = [
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"
    ]
    assert outputs[0] == outputs[1]


@pytest.fixture
def lm_eval(write):
    """Write a run with a row for each (doc_id, fields)."""

    def run(rows, model="org/a", stamp=EARLY, task="sums", arguments="", **config):
        folder = f"logs/{model.replace('/', '__')}"
        results = {"results": {}, "configs": {task: config}, "model_name": model}
        results["config"] = {"model_args": f"pretrained={model},{arguments}"}
        write(f"{folder}/results_{stamp}.json", json.dumps(results))
        lines = [
            {"doc_id": at, "doc": {"question": f"Sum\u2028{at}?"}, "target": "1", **fields}
            for at, fields in rows
        ]
        text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
        return write(f"{folder}/samples_{task}_{stamp}.jsonl", text).parents[1]

    return run


@pytest.mark.parametrize("named", [True, False])
@given(scores=st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=5))
def test_each_question_counts_once_under_a_stated_filter(lm_eval, cells, named, scores):
    filters = ["strict-match", "flexible-extract"]
    rows = [
        (at, {"exact_match": pair[turn]} | ({"filter": name} if named else {}))
        for turn, name in enumerate(filters)
        for at, pair in enumerate(scores)
    ]
    folder = lm_eval(rows, filter_list=[{"name": name} for name in filters])
    for turn, option in enumerate([None, "flexible-extract"]):
        responses = read_responses(folder, options={"filter": option})
        assert list(cells(responses).values()) == [pair[turn] for pair in scores]
        assert f"under the filter '{filters[turn]}'" in notes(responses)


def test_lm_eval_before_0_4_3(write, cells):
    rows = [{"doc_id": 0, "doc": {"question": "Why?"}, "arguments": [["Why?", {}]], "acc": 1.0}]
    write("a/results.json", '{"configs": {"arc": {}}, "config": {"model_args": "pretrained=x"}}')
    path = write("a/pretrained__x_arc.jsonl", json.dumps(rows, indent=2))
    assert cells(read_responses(path.parent)) == {("x", "arc/0"): 1}


def test_the_newest_rerun_counts_and_hidden_copies_do_not(lm_eval, cells):
    lm_eval([(0, {"acc": 0}), (1, {"acc": 0})])
    folder = lm_eval([(0, {"acc": 1})], stamp=LATE)
    shutil.copytree(folder / "org__a", folder / ".ipynb_checkpoints")
    responses = read_responses(folder)
    assert cells(responses) == {("org/a", "sums/0"): 1, ("org/a", "sums/1"): 0}
    assert "older responses set aside: 1)" in notes(responses)


@pytest.mark.parametrize(
    ("early", "late", "models"),
    [
        ({"arguments": "revision=1"}, {"arguments": "revision=2"}, ["#revision=1", "#revision=2"]),
        ({"num_fewshot": 0}, {"num_fewshot": 5}, ["#num_fewshot=0", "#num_fewshot=5"]),
        ({"arguments": "api_key=one"}, {"arguments": "api_key=two"}, [""]),
    ],
)
def test_settings_tell_runs_of_one_name_apart(lm_eval, early, late, models):
    lm_eval([(0, {"acc": 0})], **early)
    folder = lm_eval([(0, {"acc": 1})], stamp=LATE, **late)
    assert read_responses(folder).models == [f"org/a{ending}" for ending in models]


def test_one_id_for_two_questions_is_an_error(lm_eval):
    lm_eval([(0, {"acc": 0})])
    folder = lm_eval([(0, {"acc": 1, "doc": {"question": "Other?"}})], model="org/b")
    with pytest.raises(InputError, match=r"different question in .*org__a.*org__b"):
        read_responses(folder)


def test_logged_items_are_matched_by_their_text_not_their_position(lm_eval, cells):
    folder = lm_eval([(0, {"acc": 0}), (1, {"acc": 1})])
    items = [{"id": "0", "question": "Sum 1?"}, {"id": "x", "question": "Sum 0?"}]
    assert cells(read_responses(folder, items)) == {("org/a", "x"): 0, ("org/a", "0"): 1}
    with pytest.raises(InputError, match="is a different question"):
        read_responses(folder, [{"id": "0", "question": "Other?"}])


@pytest.mark.parametrize(
    ("fields", "options", "message"),
    [
        ({"acc": 1}, {"metric": "f1"}, "No log has the metric 'f1'.* offer 'acc'"),
        ({"acc": 1}, {"filter": "x"}, "No log has the filter 'x'"),
        ({"bleu": 31.5, "perplexity": 0.5}, {}, "Choose among 'bleu', 'perplexity' with --metric"),
        ({"f1": [0, 1]}, {}, "no sample has a score"),
        ({"acc": 1, "doc": None}, {}, "a part is missing"),
    ],
)
def test_faults_in_logs(lm_eval, fields, options, message):
    with pytest.raises(InputError, match=message):
        read_responses(lm_eval([(0, fields)]), None, options)


def test_results_without_samples_name_the_missing_flag(lm_eval):
    folder = lm_eval([]) / "org__a"
    next(folder.glob("samples_*")).unlink()
    for source in (folder, folder.parent, next(folder.iterdir())):
        with pytest.raises(InputError, match="--log_samples"):
            read_responses(source)


def inspect_header(**fields):
    return {"eval": {"created": "2026-03-01T09:15:02Z", "task": "t", "model": "m", **fields}}


def inspect_sample(number, value, **score):
    return {"id": number, "epoch": 1, "input": "Why?", "scores": {"s": {"value": value, **score}}}


def test_inspect_values(write, cells):
    worth = {"C": 1, "P": 0.5, "I": 0, "N": 0, "Yes": 1, "0.25": 0.25, True: 1, 0: 0}
    samples = [inspect_sample(at, value) for at, value in enumerate([*worth, np.nan, None, [1]])]
    samples.append(inspect_sample(20, "I", explanation="Grade not found in model output: hm"))
    samples.append(inspect_sample(21, "C") | {"invalidation": {"reason": "leak"}})
    responses = read_responses(write("a.json", json.dumps(inspect_header() | {"samples": samples})))
    assert list(cells(responses).values()) == list(worth.values())
    assert responses.provenance["missing"] == 5


@pytest.mark.parametrize(
    "change",
    [
        inspect_header(model_args={"revision": "2"}),
        inspect_header(model_generate_config={"reasoning_effort": "high"}),
        {"plan": {"steps": [{"solver": "chain_of_thought"}]}},
    ],
)
def test_inspect_runs_with_other_settings_are_other_models(write, change):
    log = inspect_header() | {"samples": [inspect_sample(1, "C")]}
    paths = [write("a.json", json.dumps(log)), write("b.json", json.dumps(log | change))]
    assert len(read_responses(paths).models) == 2


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_unfinished_archive_in_which_a_sample_was_run_again(tmp_path, cells, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "a.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps(inspect_header()))
        for value in "IC":
            archive.writestr("samples/1_epoch_1.json", json.dumps(inspect_sample(1, value)))
    assert cells(read_responses(path)) == {("m", "t/1"): 1}
    monkeypatch.setattr(limits, "SAMPLE_BYTES", 50)
    with pytest.raises(InputError, match="past the limit of 50 bytes for one sample"):
        read_responses(path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="cannot be read as an Inspect log"):
        read_responses(path)


def test_helm_merges_entries_and_skips_perturbed_and_failed_ones(write, cells):
    def entry(instance, name, mean, trial=0, **more):
        stats = [{"name": {"name": name}, "mean": mean}]
        return {"instance_id": instance, "train_trial_index": trial, "stats": stats, **more}

    def state(instance, success, time):
        references = [{"output": {"text": "4"}, "tags": ["correct"]}]
        instance = {"id": instance, "input": {"text": "2 + 2?"}, "references": references}
        return {"instance": instance, "result": {"success": success, "request_datetime": time}}

    for suite, time, score in [("v1.9", 1000, 0), ("v1.10", 2000, 1)]:
        entries = [entry("id1", "num_tokens", 0), entry("id2", "exact_match", 0)]
        entries += [entry("id1", "exact_match", score), entry("id1", "exact_match", 0, trial=1)]
        entries.append(entry("id1", "exact_match", 0.5, perturbation={"name": "typos"}))
        parts = {
            "run_spec": {"name": "sums:model=a_b", "adapter_spec": {"model": "a/b"}},
            "per_instance_stats": entries,
            "scenario_state": {
                "request_states": [state("id1", True, time), state("id2", False, 0)]
            },
        }
        for name, value in parts.items():
            path = write(f"{suite}/run/{name}.json", json.dumps(value))
    responses = read_responses(path.parents[2])
    assert cells(responses) == {("a/b", "sums/id1"): (1, 2)}
    assert (responses.items.texts[0], responses.items.answers[0]) == ("2 + 2?", "4")
    with pytest.raises(InputError, match="part of a HELM run"):
        read_responses(write("per_instance_stats.json", json.dumps(entries)))


@pytest.mark.parametrize("new", [True, False])
def test_lighteval_rows_are_shuffled(tmp_path, cells, new):
    for model, order in [("a", [0, 1]), ("b", [1, 0])]:
        docs = [{"choices": ["x", "y"], "gold_index": [1]} for _ in order]
        rows = [
            {"doc": {"id": str(at), "query": f"Q{at}", **doc}, "metric": {"acc": at}}
            if new
            else {"example": f"Q{at}", "metrics": {"acc": at}, **doc}
            for at, doc in zip(order, docs, strict=True)
        ]
        folder = tmp_path / "details/org" / model / EARLY
        folder.mkdir(parents=True)
        pl.DataFrame(rows).write_parquet(folder / f"details_arc_{EARLY}.parquet")
    responses = read_responses(tmp_path)
    assert (responses.models, responses.items.texts) == (["org/a", "org/b"], ["Q0", "Q1"])
    assert list(cells(responses).values()) == [0, 1, 0, 1]
    assert responses.items.reference_choices() == [1, 1]


def test_real_helm_runs_agree_with_their_own_statistics(shared_data, cells):
    for folder in (shared_data / "harness_logs/helm").iterdir():
        responses = read_responses(folder)
        metric = responses.provenance["logs"][0]["metric"]
        found, items = cells(responses), responses.items
        by_split = {}
        for item_id, split in zip(items.ids, items.table.strings("split"), strict=True):
            by_split.setdefault(split, []).append(found[responses.models[0], item_id])
        stated = {
            stat["name"]["split"]: stat["mean"]
            for stat in json.loads((folder / "stats.json").read_bytes())
            if stat["name"]["name"] == metric and "perturbation" not in stat["name"]
        }
        assert {split: np.mean(own) for split, own in by_split.items()} == pytest.approx(stated)


@pytest.mark.parametrize("name", ["data_arc_qwen", "2025-05-12T20-28-13-04-00_popularity"])
def test_real_inspect_logs_agree_with_their_own_results(shared_data, cells, name):
    path = shared_data / f"harness_logs/inspect/{name}.json"
    stated = json.loads(path.read_bytes())["results"]["scores"][0]["metrics"]["accuracy"]["value"]
    assert np.mean(list(cells(read_responses(path)).values())) == pytest.approx(stated)


def test_real_logs_of_all_harnesses_in_one_folder(shared_data, cells):
    responses = read_responses(shared_data / "harness_logs")
    assert (len(responses.models), len(responses.provenance["logs"])) == (15, 16)
    assert all(responses.items.texts) and all(responses.items.answers)
    (details,) = shared_data.glob("harness_logs/lighteval/details/*/OLMo-2-1124-13B/*/*")
    f1 = pl.read_parquet(details)["metrics"].struct.field("f1").mean()
    assert accuracy(cells(responses), "allenai/OLMo-2-1124-13B", "community|hotpotqa") == f1


def test_real_gsm8k_logs_find_their_items_by_text(shared_data):
    logs = shared_data / "harness_logs/lm_eval/gsm8k_two_models"
    responses = read_responses(logs, shared_data / "gsm8k/items.csv")
    assert (responses.scores.shape, responses.item_rows[0]) == ((2, 3), 16)


def test_the_manual_s_lines_for_routereval(write, cells, tmp_path, monkeypatch):
    task = "harness_gsm8k_5"
    array = np.array([[1.0, 0.0], [1.0, 1.0], [0.0, 0.0]])
    stored = iter([{"model": ["a", "b"], "data": {task: {"correctness": array}}}, {task: [*"xyz"]}])
    monkeypatch.setattr("pickle.load", lambda file: next(stored))
    write("leaderboard_score/leaderboard_old.pkl", "")
    write("leaderboard_prompt/leaderboard_old_prompt.pkl", "")
    manual = (Path(__file__).parents[2] / "docs/logs.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(manual.split("```python")[1].split("```")[0], {})
    responses = read_responses("responses.csv", "items.csv")
    assert (responses.models, responses.items.texts) == (["a", "b"], ["x", "y", "z"])
    assert list(cells(responses).values()) == [1, 1, 0, 0, 1, 0]
