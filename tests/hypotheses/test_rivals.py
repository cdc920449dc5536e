"""The comparison with predictors that explain nothing."""

import numpy as np
import pytest

import howhard
from benchmarks.hypotheses_world import make_world, scripted_model, stage_of
from tests.scripted import Scripted


@pytest.fixture(scope="module")
def world():
    return make_world(400, decoys=5)


def test_frozen_vectors_score_as_scikit_learns_ridge_does(world):
    from sklearn.linear_model import RidgeCV

    noise = np.random.default_rng(0).normal(size=(400, 10))
    vectors = np.column_stack([world.difficulty + noise[:, 0], noise[:, 1:]])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    run = howhard.explain(items=world.frame, encoder=vectors)
    test = (run.items["pool"] == "test").to_numpy()
    peer = RidgeCV(np.logspace(-3, 3, 25)).fit(vectors[~test], world.difficulty[~test])
    found = run.summary["comparison"]["embeddings"]
    assert found["r2"] == pytest.approx(peer.score(vectors[test], world.difficulty[test]), abs=0.01)
    assert "search" not in run.summary


def test_vectors_of_noise_score_nothing_and_take_nothing_away(world):
    vectors = np.random.default_rng(0).normal(size=(400, 300))
    run = howhard.explain(items=world.frame, encoder=vectors)
    found = run.summary["comparison"]["embeddings"]
    assert abs(found["r2"]) < 0.05
    assert found["r2_with_hypotheses"] == pytest.approx(run.summary["r2"], abs=0.03)


def test_a_judge_that_gives_no_estimate_is_reported_as_such(world):
    script = scripted_model(world).script
    model = Scripted(lambda request: "No." if stage_of(request) == "judge" else script(request))
    given = {"labeller": model, "hypotheses": world.sentences[:1], "compare": "judge"}
    run = howhard.explain(items=world.frame.head(100), **given)
    assert run.summary["comparison"]["judge"]["unscored_test_items"] == 20
    assert any("left 20 test items unscored" in sentence for sentence in run.findings)


def test_a_missing_extra_is_named_before_any_call(world, monkeypatch):
    monkeypatch.setattr("howhard.models.hub.find_spec", lambda _: None)
    model = scripted_model(world)
    with pytest.raises(howhard.InputError, match="'local' extra"):
        howhard.explain(items=world.frame, model=model, compare="all")
    assert not model.requests
