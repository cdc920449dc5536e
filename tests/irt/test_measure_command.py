"""The command, its files and its report."""

import json
import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import howhard
from benchmarks import measure_real
from howhard.methods.irt import probability, simulate
from tests.browser import opened


@pytest.fixture
def files(tmp_path):
    """Twelve models on 60 of 61 questions. The first question's key is wrong."""
    responses = simulate(np.linspace(-3, 3, 12), np.linspace(0, 2, 60)).responses.astype(int)
    responses[:, 0] = np.arange(12) < 3
    ids = [f"{number:03}" for number in range(61)]
    table = pl.DataFrame(responses, schema=ids[:60])
    names = pl.Series("model", [f"<i>m{number}</i>" for number in range(12)])
    table.insert_column(0, names).write_csv(tmp_path / "responses.csv")
    questions = [f"Is <b>{item}</b> odd?" for item in ids]
    items = pl.DataFrame({"item_id": ids, "question": questions, "answer": "no", "difficulty": "?"})
    items.reverse().write_csv(tmp_path / "items.csv")
    return tmp_path / "responses.csv", "--items", tmp_path / "items.csv"


def test_the_run_folder_keeps_the_contract(cli, files):
    result = cli("measure", *files, "--out", "run")
    assert result.exit_code == 0
    assert "Check 1 answer key" in result.stdout
    run = howhard.load("run")
    assert run.items.columns[:6] == [
        "item_id",
        "difficulty",
        "difficulty_se",
        "accuracy",
        "n",
        "flags",
    ]
    assert run.items.row(0)[:6] == ("060", None, None, None, 0, "no_responses")
    assert run.items.row(-1, named=True)["suspicion_rank"] == 1
    assert "input_difficulty" in run.items.columns
    assert run.models.columns[:3] == ["model", "ability", "ability_se"]
    assert run.summary["loglik"] < 0
    assert "\n".join(run.findings) in result.stdout
    assert cli("measure", *files, "--anchor", "run", "--out", "next").exit_code == 0


@pytest.mark.parametrize("irt", ["rasch", "2pl"])
def test_py_irt_parameters_give_the_fitted_chances(cli, files, tmp_path, irt):
    assert cli("measure", *files, "--irt", irt, "--py-irt", "--out", "run").exit_code == 0
    stored = json.loads((tmp_path / "run/py_irt_parameters.json").read_bytes())
    assert stored["irt_model"] == {"rasch": "1pl", "2pl": "2pl"}[irt]
    assert (stored["item_ids"]["10"], stored["subject_ids"]["2"]) == ("010", "<i>m2</i>")
    chance = probability(
        np.array(stored["ability"])[:, None], stored["diff"], stored.get("disc", 1)
    )
    accuracy = howhard.load("run").models["accuracy"]
    assert chance.mean(axis=1) == pytest.approx(accuracy, abs=0.05)


def test_output_does_not_depend_on_the_hash_seed(files, tmp_path):
    for seed in "12":
        command = [sys.executable, "-m", "howhard", "measure", *files, "--out", tmp_path / seed]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": seed})
    for name in ("items.csv", "models.csv", "summary.json"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"irt": "3pl"}, "rasch or 2pl"),
        ({"chance": 25}, "between 0 and 1"),
        ({"short_form": 0}, "1 or more"),
        ({"irt": "2pl"}, "Use --irt rasch"),
    ],
)
def test_bad_options_name_the_cure(options, message):
    with pytest.raises(howhard.InputError, match=message):
        howhard.measure(np.eye(2), **options)


@pytest.mark.browser
def test_the_report_shows_texts_as_text(files, tmp_path):
    howhard.measure(files[0], files[2]).save(tmp_path / "run")
    with opened(tmp_path / "run/report.html", 390) as page:
        text = page.locator("body").inner_text()
        assert "Is <b>000</b> odd?" in text
        assert "The strongest model, <i>m" in text
        assert page.locator(".chart").count() == 4


@pytest.mark.parametrize("published", measure_real.PUBLISHED, ids=lambda case: case[2])
def test_lsat_agrees_with_the_published_estimates(shared_data, published):
    plain = measure_real.lsat_gaps(*published, item_prior=False)
    assert plain["log-likelihood"] < 0.005
    assert plain.get("parameters", 0) < 0.005
    assert measure_real.lsat_gaps(*published, item_prior=True).get("in standard errors", 0) < 0.25


def test_lsat_standard_errors_agree_with_ltm(shared_data):
    published = json.loads((shared_data / "lsat/published.json").read_bytes())["lsat6"]["ltm_2pl"]
    items = howhard.measure(shared_data / "lsat/lsat6.csv", irt="2pl", item_prior=False).items
    # ltm counts the sample's mean and variance of ability as uncertain, which adds a little.
    assert items["difficulty_se"].to_numpy() == pytest.approx(published["se_b"], abs=0.007)
    assert items["discrimination_se"].to_numpy() == pytest.approx(published["se_a"], abs=0.003)


def test_known_wrong_keys_are_among_the_suspects(shared_data):
    assert measure_real.wrong_key_ranks()[5] <= 70


def test_most_bbh_models_are_at_chance(shared_data):
    run = measure_real.near_chance()
    above = run.summary["chance"]["models_above"]
    assert 250 < above < 400
    assert f"Most models are at chance: {4030 - above:,} of 4,030" in repr(run)
    assert f"only {above} beat chance (20%)" in repr(run)


def test_the_report_of_logs_states_their_metric(shared_data, tmp_path):
    run = howhard.measure(shared_data / "harness_logs/inspect/data_arc_qwen.json").save(tmp_path)
    assert run.summary["responses"]["logs"][0]["metric"] in repr(run)
