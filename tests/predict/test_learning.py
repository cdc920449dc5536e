import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from sklearn.metrics import r2_score

import howhard
from howhard.data.items import read_items
from howhard.methods.predict import Scorer, scorer_for
from howhard.models.encoders import EncoderUnavailable, encoding
from tests.predict.judge import judge, kind
from tests.scripted import Scripted, quoted

COUNTS = {"features": "counts"}
ANIMALS = ["cat", "dog", "hen", "fox"]


def world(size, seed):
    """Difficulty comes from a percentage, the steps, and a fox first, which no count sees."""
    rng, rows = np.random.default_rng(seed), []
    for n in range(size):
        percent, steps = rng.random() < 0.4, int(rng.integers(2, 7))
        animal, *others = rng.permutation(ANIMALS)
        sold = f"{rng.integers(10, 90)}{'%' * percent}"
        question = f"A {animal} has {rng.integers(100, 999)} eggs and sells {sold} of them to a "
        question += " and a ".join(others) + ". "
        rows.append(
            {
                "item_id": f"{seed}-{n}",
                "question": question + "It is a fine day. " * rng.integers(3) + "How many remain?",
                "answer": "\n".join(f"Then {k} + 2 = {k + 2} eggs." for k in range(steps)),
                "animal": str(animal),
                "difficulty": 1.5 * percent + 0.5 * steps + 2 * (animal == "fox") - 3,
            }
        )
    return pl.DataFrame(rows).with_columns(pl.col("difficulty") + rng.normal(0, 0.3, size))


class Animals:
    def encode(self, texts):
        return [
            [0.1, "eggs" not in text, *(text.startswith(f"A {name}") for name in ANIMALS)]
            for text in texts
        ]


OLD, NEW = world(300, 0), world(500, 1)
UNSEEN = NEW.drop("difficulty")


def explained(items=OLD, **options):
    return howhard.explain(items=items, difficulty="difficulty", **options)


def quality(result, truth=NEW):
    measured, items = truth["difficulty"], result.items
    covered = measured.is_between(items["low"], items["high"]).mean()
    return r2_score(measured.to_numpy(), items["difficulty"].to_numpy()), covered


@pytest.fixture(scope="module")
def run():
    return explained()


@pytest.fixture(scope="module")
def scorer(run):
    return scorer_for(run, **COUNTS)


def test_each_kind_of_evidence_adds_and_intervals_hold(run):
    results = [
        howhard.predict(UNSEEN.drop("answer"), from_run=run, **COUNTS),
        howhard.predict(UNSEEN, from_run=run, **COUNTS),
        howhard.predict(UNSEEN, from_run=run, encoder=Animals()),
    ]
    scores, covered = zip(*map(quality, results), strict=True)
    assert 0.15 < scores[0] < 0.35 < scores[1] < 0.65 and scores[2] > 0.9
    assert min(covered) > 0.8 and max(covered) < 0.98


def test_the_test_pool_calibrates_and_is_never_fitted(run, scorer):
    shifted = pl.col("difficulty") + 50 * (pl.col("pool") == "test")
    other = scorer_for(replace(run, rows=run.items.with_columns(shifted)), **COUNTS)
    before, after = (each.score(read_items(UNSEEN)) for each in (scorer, other))
    assert before["difficulty"].equals(after["difficulty"])
    assert (after["high"] - before["high"]).min() > 45


def test_a_missing_or_bare_answer_gets_the_fit_without_answers(scorer):
    rows = UNSEEN[[0, 0, 0]].drop("item_id")
    scores = scorer.score(
        read_items(rows.with_columns(answer=pl.Series([rows["answer"][0], None, "18"])))
    )
    assert scores["basis"].to_list() == ["question, answer", "question", "question"]
    assert scores.row(1) == scores.row(2)
    assert scores["high"][1] - scores["low"][1] > scores["high"][0] - scores["low"][0]


@given(rows=st.lists(st.integers(0, 39), min_size=1, max_size=6, unique=True))
def test_the_stored_scorer_scores_any_batch_alike(stored, rows):
    scorer, items, whole = stored
    assert_frame_equal(scorer.score(read_items(items[rows])), whole[rows], abs_tol=1e-12)


@pytest.fixture(scope="module")
def stored(scorer):
    items = UNSEEN[:40].with_columns(pl.when(pl.col("animal") != "cat").then("answer").name.keep())
    reopened = Scorer.from_json(json.loads(json.dumps(scorer.to_json(), allow_nan=False)))
    return reopened, items, scorer.score(read_items(items))


def test_long_inputs_are_scored_in_batches(stored, monkeypatch):
    scorer, items, whole = stored
    monkeypatch.setattr("howhard.methods.predict.learning.scorer._BATCH_ROWS", 15)
    assert_frame_equal(scorer.score(read_items(items)), whole, abs_tol=1e-12)


def test_reasons_are_true_and_point_the_right_way(scorer):
    scores = scorer.score(read_items(UNSEEN.drop("answer")))
    has = UNSEEN["question"].str.contains("%")
    first = scores["reasons"].str.split(" | ").list.first()
    assert first.filter(has).str.contains(r"^The question uses percentages\. \(\+").all()
    assert first.filter(~has).str.contains(r"^Not so: .* percentages\. \(-").mean() > 0.9


def test_unlike_items_are_flagged(run):
    odd = ["who won", UNSEEN["question"][0].replace("eggs", "pies")]
    items = pl.DataFrame({"question": [*odd, *UNSEEN["question"]]})
    flagged = howhard.predict(items, from_run=run, encoder=Animals()).items["unfamiliar"]
    assert flagged[:2].all() and flagged[2:].mean() < 0.1


@pytest.mark.parametrize("option", [{"group": "animal"}, {"hypothesis_column": ["animal"]}])
def test_groups_and_columns_are_used_where_items_have_them(option):
    run = explained(**option)
    assert quality(howhard.predict(UNSEEN, from_run=run, **COUNTS))[0] > 0.9
    score, covered = quality(howhard.predict(UNSEEN.drop("animal"), from_run=run, **COUNTS))
    assert score < 0.65 and covered > 0.8


def test_ratings_count_only_where_the_measured_items_had_them_alike():
    rated = pl.when(pl.col("animal") == "fox").then(80).otherwise(20).alias("direct_rating")
    run, new = explained(OLD.with_columns(rated)), UNSEEN.with_columns(rated)
    assert quality(howhard.predict(new, from_run=run, **COUNTS))[0] > 0.9
    blind = howhard.predict(new.drop("answer"), from_run=run, **COUNTS)
    assert blind.items["basis"][0] == "question" and "ratings are left out" in blind.findings[0]


def knows_foxes(request):
    fox = quoted(request.user)[0].startswith("A fox")
    if "1" in (request.schema or {}).get("properties", {}):
        return {"1": "yes" if fox else "no"}
    return {"difficulty": 20 + 60 * fox} if kind(request) == "rate" else judge(request)


def test_a_model_judges_old_and_new_items_in_the_same_way(run):
    model, few = Scripted(knows_foxes), UNSEEN[:100].drop("answer")
    result = howhard.predict(few, from_run=run, model=model, candidates=2, **COUNTS)
    assert result.items["basis"][0] == "question, rating, candidates"
    assert quality(result, NEW[:100])[0] > 0.55
    assert not any("Reference" in request.user for request in model.requests)
    with pytest.raises(howhard.InputError, match="candidates 2"):
        howhard.predict(few, from_run=result, model=model, candidates=3)


def test_a_models_hypotheses_are_labelled_on_new_items_only(tmp_path):
    def labels_only(request):
        return {"difficulty": 50} if kind(request) == "rate" else knows_foxes(request)

    model, file = Scripted(labels_only), tmp_path / "own.txt"
    file.write_text("The question is about a wild animal.", encoding="utf-8")
    run = explained(labeller=model, hypotheses=file)
    model.requests.clear()
    options = {"from_run": run, "model": model, "candidates": 0, **COUNTS}
    planned = howhard.predict(UNSEEN[:50], dry_run=True, **options).summary["dry_run"]["calls"]
    result = howhard.predict(UNSEEN[:50], **options)
    assert quality(result, NEW[:50])[0] > 0.9 and planned == len(model.requests) == 300 + 2 * 50
    assert "wild animal" in result.items["reasons"].str.join()[0]
    assert "left out" in howhard.predict(UNSEEN[:50], from_run=run, **COUNTS).findings[0]


def test_chances_are_calibrated():
    rng, ability = np.random.default_rng(0), np.linspace(-2.5, 2.5, 60)
    right = rng.logistic(size=(60, 300)) < ability[:, None] - OLD["difficulty"].to_numpy()
    responses = pl.DataFrame(right.astype(int), OLD["item_id"].to_list())
    responses = responses.with_columns(model=pl.Series([f"m{n}" for n in range(60)]))
    run = howhard.explain(responses, items=OLD.drop("difficulty"))
    items = howhard.predict(UNSEEN, from_run=run, chance=["m5", "m50"], **COUNTS).items
    for number in (5, 50):
        truth = 1 / (1 + np.exp(NEW["difficulty"].to_numpy() - ability[number]))
        assert items[f"chance_m{number}"].mean() == pytest.approx(truth.mean(), abs=0.06)
        assert np.corrcoef(items[f"chance_m{number}"], truth)[0, 1] > 0.55
    with pytest.raises(howhard.InputError, match=r"no model 'm500'.*'m50'"):
        howhard.predict(UNSEEN, from_run=run, chance="m500", **COUNTS)


def test_a_small_run_of_noise_promises_nothing(tmp_path):
    noise = OLD[:20].with_columns(difficulty=np.random.default_rng(0).normal(size=20))
    result = howhard.predict(UNSEEN[:5], from_run=explained(noise), **COUNTS).save(tmp_path)
    assert result.items["low"].null_count() == 5 and result.items["difficulty"].abs().max() < 2
    assert "too few for a 90% interval" in " ".join(result.findings)


def test_offline_it_goes_on_without_the_default_encoder(run, monkeypatch):
    def unavailable(_name):
        raise EncoderUnavailable("offline")

    monkeypatch.setattr(encoding, "_named", unavailable)
    assert "embeddings are left out" in howhard.predict(UNSEEN[:2], from_run=run).findings[0]
    with pytest.raises(EncoderUnavailable):
        howhard.predict(UNSEEN[:2], from_run=run, encoder="minilm")


def test_a_stored_encoder_that_is_not_local_must_be_named_again(run):
    first = howhard.predict(UNSEEN[:3], from_run=run, encoder=Animals())
    assert howhard.predict(UNSEEN[:3], from_run=first, encoder=Animals()).items.equals(first.items)
    with pytest.raises(howhard.InputError, match="Name that one with --encoder"):
        howhard.predict(UNSEEN[:3], from_run=first)


def test_folders_feed_each_other(run, cli, tmp_path):
    run.save(tmp_path / "old")
    pl.concat([UNSEEN[:20], OLD[:20].drop("difficulty")]).write_csv(tmp_path / "new.csv")
    first = cli("predict", "new.csv", "--from", "old", "--features", "counts", "--out", "a")
    assert first.exit_code == 0 and "among those learnt from" in first.output
    assert cli("predict", "new.csv", "--from", "a", "--out", "b").exit_code == 0
    assert_frame_equal(howhard.load("a").items, howhard.load("b").items)


@pytest.mark.real_model
def test_the_default_encoder_scores_each_row_alone():
    result = howhard.predict(UNSEEN[:40], from_run=explained(OLD[:100]))
    assert result.summary["settings"]["encoder"] == "minilm" and quality(result, NEW[:40])[0] > 0.2
    alone = scorer_for(result).score(read_items(UNSEEN[7:8]), cache=False)
    assert alone["difficulty"][0] == pytest.approx(result.items["difficulty"][7], abs=1e-4)
