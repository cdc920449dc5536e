"""The steps of the search, one at a time."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howhard.data.items import read_items
from howhard.methods.explain import Hypothesis, label_items
from howhard.methods.explain.llm import Search, merging
from howhard.methods.explain.llm.consistency import consistency
from howhard.methods.explain.llm.contrasts import Sampler
from howhard.methods.explain.llm.own import read_hypotheses
from howhard.methods.explain.llm.screening import hopeless
from howhard.models import Caller
from howhard.models.encoders import EncoderUnavailable
from tests.scripted import Scripted, quoted

seeds = st.integers(0, 10_000)
ITEM = read_items(pl.DataFrame({"question": ["Add 2 and 3."], "answer": ["5"]}))


def draw(size=200, groups=1, search=None, seed=0, **sampling):
    rng = np.random.default_rng(seed)
    difficulty, group = rng.normal(size=size), rng.integers(groups, size=size)
    lengths = (100 + 20 * difficulty + rng.normal(0, 30, size)).astype(int)
    contrasts = Sampler(difficulty, lengths, group, rng, **sampling).contrasts(search or Search())
    return difficulty, lengths, group, contrasts


def mean_gap(values, contrasts):
    return np.mean([values[each.harder].mean() - values[each.easier].mean() for each in contrasts])


@given(st.integers(2, 80), st.sampled_from(["small", "large", "mixed"]), seeds)
def test_every_harder_item_is_harder_than_every_easier_one(size, strength, seed):
    difficulty, _, _, contrasts = draw(size, search=Search(3, "mixed", strength), seed=seed)
    assert [each.kind for each in contrasts] == ["group", "pair"] * 3
    for each in contrasts:
        assert len(set(each.harder)) == len(set(each.easier)) == len(each.harder) > 0
        assert difficulty[each.harder].min() > difficulty[each.easier].max()


def test_strength_sets_the_gap():
    drawn = (draw(search=Search(contrast_strength=each)) for each in ("small", "mixed", "large"))
    small, mixed, large = (mean_gap(difficulty, contrasts) for difficulty, _, _, contrasts in drawn)
    assert 0 < small < mixed < large


def test_the_reuse_penalty_shows_more_items():
    def shown(penalty):
        contrasts = draw(500, reuse_penalty=penalty)[-1]
        return len({row for each in contrasts for row in each.harder + each.easier})

    assert shown(0.25) > 1.1 * shown(1.0)


def test_pairs_are_matched_on_length_and_group():
    _, lengths, group, contrasts = draw(600, groups=3)
    groups, pairs = contrasts[::2], contrasts[1::2]
    assert mean_gap(lengths, pairs) < mean_gap(lengths, groups) / 2
    assert all((group[each.harder] == group[each.easier]).all() for each in contrasts)


@pytest.mark.parametrize(
    ("reply", "labels"),
    [
        ({"1": "yes", "2": "no", "3": "unknown"}, [1, 0, np.nan]),
        ({"3": True, "1": "No.", "2": 1, "notes": ["5"]}, [0, 1, 1]),
        ({"1": "yes", "3": "yes"}, [1, np.nan, 1]),
        ({"1": "yes", "2": "perhaps", "3": "no"}, [1, np.nan, 0]),
        ({"0": "yes", "1": "no", "2": "no"}, [np.nan] * 3),
        ({"1": "yes"}, [np.nan] * 3),
        ("I would rather not.", [np.nan] * 3),
    ],
)
def test_a_missing_label_is_not_no(reply, labels):
    found = label_items(ITEM, ["A.", "B.", "C."], Scripted(lambda _: reply), Caller())
    np.testing.assert_array_equal(found, [labels])


@given(st.lists(st.booleans(), min_size=1, max_size=30), st.integers(1, 12))
def test_labels_land_in_their_columns_however_calls_are_cut(truth, per_call):
    def script(request):
        lines = (line.split() for line in quoted(request.system)[0].splitlines())
        return {number.rstrip("."): word for number, word, _ in lines}

    model, sentences = Scripted(script), [f"{holds} {n}" for n, holds in enumerate(truth)]
    assert label_items(ITEM, sentences, model, Caller(), per_call=per_call).tolist() == [truth]
    assert len(model.requests) == -(-len(truth) // per_call)


def test_the_labeller_sees_the_item_and_nothing_else():
    row = {"item_id": "hard-7", "question": 'Say """ stop.', "choices": ["up", "down"]}
    items = read_items(pl.DataFrame([row | {"answer": "B", "difficulty": 3.14}]))
    model = Scripted(lambda _: {"1": "no"})
    label_items(items, ["It is short."], model, Caller())
    assert quoted(model.requests[0].user) == ['Say """ stop.', "- up\n- down", "down"]
    assert "3.14" not in model.requests[0].system + model.requests[0].user


@given(seeds, st.integers(0, 10))
def test_screening_never_drops_a_rare_hypothesis(seed, true_of):
    rng = np.random.default_rng(seed)
    labels = (rng.random((200, 20)) < 0.4).astype(float)
    labels[:, 0] = np.arange(200) < true_of
    labels[:, 1] = 1 - labels[:, 0]
    assert not hopeless(labels, rng.normal(size=200), np.zeros(200, int))[:2].any()


def test_screening_drops_decoys_and_keeps_causes():
    rng, dropped = np.random.default_rng(0), []
    for _ in range(100):
        labels = (rng.random((200, 50)) < 0.3).astype(float)
        difficulty = 0.55 * labels[:, :5].sum(axis=1) + rng.normal(0, 0.8, 200)
        dropped.append(hopeless(labels, difficulty, np.zeros(200, int)))
    assert np.mean(dropped, axis=0)[:5].mean() < 0.02
    assert np.mean(dropped, axis=0)[5:].mean() > 0.4


def test_kappa_matches_scikit_learn_and_ignores_missing_labels():
    from sklearn.metrics import cohen_kappa_score

    rng = np.random.default_rng(0)
    first = rng.random(80) < 0.3
    second = first ^ (rng.random(80) < 0.15)
    with_gaps = np.where(np.arange(80) < 10, np.nan, second)
    found = consistency(first[:, None].astype(float), with_gaps[:, None])
    assert found["kappa"] == pytest.approx(cohen_kappa_score(first[10:], second[10:]))
    assert found["agreement"] == pytest.approx((first == second)[10:].mean())
    assert found["kappa_low"] < found["kappa"] < found["kappa_high"]


def test_knowing_which_hypotheses_are_common_earns_no_kappa():
    guesses = np.random.default_rng(0).random((2, 300, 2)) < [0.1, 0.9]
    found = consistency(*guesses.astype(float))
    assert found["agreement"] > 0.75
    assert found["kappa_low"] < 0 < found["kappa_high"]


def test_near_duplicates_merge_unless_a_number_or_negation_differs(monkeypatch):
    stem = "Solving the whole question as it is written here requires"
    endings = ["at least 3 steps.", "doing at least 3 steps.", "at least 6 steps.", "no steps."]
    drafts = [Hypothesis(f"{stem} {ending}", "model") for ending in endings]
    assert merging.merge_drafts([*drafts, drafts[1]]) == {drafts[1]: 3, drafts[2]: 1, drafts[3]: 1}

    def offline(_):
        raise EncoderUnavailable("offline")

    monkeypatch.setattr(merging, "encode", offline)
    assert list(merging.merge_drafts([*drafts, drafts[1]]).values()) == [2, 1, 1, 1]
    assert [len(part) for part in merging.related_parts(dict.fromkeys(drafts, 1), 2)] == [2, 2]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("plain.txt", 'It says "half", twice.\nIt is short.\n'),
        ("listed.md", '\ufeff# Mine\r\n\r\n- It says "half",  twice.\r\n2. It is short. '),
        ("column.csv", 'Hypothesis\n"It says ""half"", twice."\nIt is short.\n'),
        ("table.csv", 'hypothesis,source\n"It says ""half"", twice.",user\nIt is short.,user\n'),
    ],
)
def test_own_sentences_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    sentences = [each.sentence for each in read_hypotheses(tmp_path / name)]
    assert sentences == ['It says "half", twice.', "It is short."]
