import numpy as np
import polars as pl
import pytest

import howhard
from howhard.data.scales import CEFR
from howhard.models import Reply
from howhard.models.encoders import EncoderUnavailable, encode
from tests.scripted import Scripted

LEVEL = {level: at for at, level in enumerate(CEFR)}
NOISE = np.random.default_rng(0).normal(size=(400, 4))


def test_the_default_finds_slips_and_says_which_way(world):
    frame = world()
    run = howhard.audit(frame)
    items = run.items.with_columns(pl.col("rating", "person").replace_strict(LEVEL))
    first = items.filter(pl.col("rank") <= 20)
    assert (first["rating"] != first["person"]).all()
    assert ((first["leans"] == "too high") == (first["rating"] > first["person"])).all()
    assert items["item_id"].equals(frame["item_id"])
    assert items.sort("rank")["risk"].is_sorted(descending=True)
    assert run.items["suggested"].equals(frame["rating"])
    similar = run.similar.join(run.items, on="item_id")
    assert set(similar["item_id"]) == set(items.filter("flagged")["item_id"])
    assert (
        (similar["similar_rating"] < similar["rating"]) == (similar["leans"] == "too high")
    ).all()
    assert "cannot see" in repr(run)


def test_a_human_column_is_never_picked_up_and_against_only_evaluates(world):
    frame = world().rename({"person": "human"})
    plain = howhard.audit(frame.drop("human"), encoder=NOISE)
    for options in ({}, {"against": "human"}):
        run = howhard.audit(frame, encoder=NOISE, **options)
        assert run.items.drop("human").equals(plain.items)
        assert run.sheets == plain.sheets
    methods = run.summary["evaluation"]["methods"]
    assert list(methods) == ["default", "exactw", "most2"]
    assert methods["default"]["base_rate"] == (frame["rating"] != frame["human"]).mean()
    assert methods["default"]["roc_auc"] > 0.9


def test_against_goes_on_without_the_encoder(world, monkeypatch, tmp_path):
    def offline(*_):
        raise EncoderUnavailable("No connection.")

    monkeypatch.setattr("howhard.methods.audit.comparison.encode_rows", offline)
    run = howhard.audit(world(), against="person").save(tmp_path)
    assert list(run.summary["evaluation"]["methods"]) == ["default"]
    assert "No connection." in (tmp_path / "report.html").read_text("utf-8")


def test_a_declared_order_is_kept_and_never_alphabetical(world):
    frame = world()
    names = dict(zip(CEFR, "zyxabc", strict=True))
    renamed = frame.with_columns(pl.col("rating").replace_strict(names))
    with pytest.raises(howhard.InputError, match="--scale"):
        howhard.audit(renamed)
    risks = [howhard.audit(renamed, scale="z,y,x,a,b,c"), howhard.audit(frame)]
    np.testing.assert_allclose(*(run.items["risk"] for run in risks))


def test_judges_are_audited_apart_and_compared(world, tmp_path):
    good, bad = world(150), world(150, slips=0.7)
    both = pl.concat(
        [good.with_columns(judge=pl.lit("good")), bad.with_columns(judge=pl.lit("bad"))]
    )
    both = both.sort("item_id", maintain_order=True)
    run = howhard.audit(both, judge="judge").save(tmp_path)
    own = run.items.filter(judge="good")
    np.testing.assert_allclose(own["risk"], howhard.audit(good).items["risk"])
    assert "most consistent judge is good" in repr(run)
    assert pl.read_excel(tmp_path / "review.xlsx")["item_id"].is_unique().all()
    with pytest.raises(howhard.InputError, match="--judge judge"):
        howhard.audit(both)


def test_logprob_reads_any_confidence_and_negates_entropy(world):
    sure = pl.Series([None, *np.linspace(0, 1, 59)])
    frame = world(60).with_columns(sure=sure, entropy=-sure)
    for column in ("sure", "entropy"):
        run = howhard.audit(frame, method="logprob", confidence=column)
        assert run.items["rank"].to_list() == [60, *range(1, 60)]


def test_logprob_takes_a_judge_with_one_level(world, tmp_path):
    frame = world(60).with_columns(rating=pl.lit("A2"), logprob=-pl.int_range(60) / 60)
    run = howhard.audit(frame, method="logprob", scale="cefr", against="person").save(tmp_path)
    assert run.items["rank"].to_list() == list(range(60, 0, -1))
    assert run.evaluation["method"].to_list() == ["logprob"]
    assert "same rating" in repr(run)


def test_vectors_alone_can_be_audited_and_calibrated(world, tmp_path):
    frame = world(shift=1).drop("text")
    frame = frame.with_columns(some=pl.when(pl.int_range(400) < 50).then("person"))
    run = howhard.audit(frame, method="most2", encoder=NOISE, human="some").save(tmp_path)
    assert (run.items["suggested"] == frame["person"]).mean() > 0.7


def test_a_run_of_rate_brings_its_scale_and_logprob(world, tmp_path):
    def judge(request):
        return Reply("zenith" if request.user.count("paradigm") else "base")

    howhard.rate(world(60).drop("rating"), model=Scripted(judge), scale="zenith,mid,base").save(
        tmp_path
    )
    assert howhard.audit(tmp_path).summary["settings"]["scale"] == ["zenith", "mid", "base"]
    with pytest.raises(howhard.InputError, match="no log-probabilities"):
        howhard.audit(tmp_path, method="logprob")


def test_rows_without_a_rating_stay_unscored(world):
    frame = world(60).with_columns(rating=pl.when(pl.col("item_id") != "0003").then("rating"))
    run = howhard.audit(frame)
    assert run.items.select("risk", "rank", "suggested", "leans").row(3) == (None,) * 4
    assert run.summary["n_missing"] == 1


@pytest.mark.parametrize("texts", [["a", "b"], ["same"] * 4, ["1 + 1", "2", "?", "你好"]])
def test_odd_little_tables_are_audited(texts, tmp_path):
    frame = pl.DataFrame({"text": texts, "rating": [1, 2] * (len(texts) // 2)})
    run = howhard.audit(frame, language="en").save(tmp_path)
    assert run.items["risk"].is_between(0, 1).all()
    assert "says little" in repr(run)


def test_a_persons_numbers_may_pass_the_judges(world):
    frame = world(slips=0).with_columns(pl.col("rating", "person").replace_strict(LEVEL))
    frame = frame.with_columns(pl.col("rating").clip(2, 4))
    run = howhard.audit(frame, against="person", encoder=NOISE)
    assert run.summary["settings"]["scale"] == ["2", "3", "4"]
    assert run.evaluation["base_rate"][0] == (frame["person"] == 1).mean()
    assert howhard.audit(frame, human="person").items["suggested"].equals(frame["person"])


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"rating": pl.lit("B1")}, {}, "two different levels"),
        ({"rating": pl.lit("B1")}, {"scale": "cefr"}, "two different levels"),
        ({"rating": pl.int_range(200) / 7}, {}, "Round the ratings"),
        ({}, {"rating": "level"}, "no column 'level'"),
        ({}, {"method": "best"}, "Choose from default"),
        ({}, {"method": "logprob"}, "--confidence"),
        ({}, {"human": "rating"}, "judge's ratings"),
        ({}, {"human_is_random": True}, "--human"),
        ({}, {"human": "person", "against": "person", "encoder": NOISE[:200]}, "left to evaluate"),
        ({}, {"language": "xx"}, "no word frequencies"),
        ({}, {"random": -1}, "--random"),
    ],
)
def test_bad_input_names_the_cure(world, change, options, message):
    with pytest.raises(howhard.InputError, match=message):
        howhard.audit(world(200).with_columns(**change), **options)


def test_real_judges_are_audited_better_than_chance(shared_data):
    run = howhard.audit(shared_data / "readme_judges" / "fr.csv", judge="judge")
    first = run.items.filter(pl.col("rank") <= 20)
    differs = pl.col("rating") != pl.col("human").cast(int)
    assert run.summary["settings"]["language"] == "fr"
    assert first.select(differs.mean()).item() > run.items.select(differs.mean()).item() + 0.1


@pytest.mark.real_model
def test_published_scores_take_the_default_encoder(world):
    frame = world(20)
    run = howhard.audit(frame, method="exactw")
    assert run.summary["settings"]["encoder"] == "minilm"
    given = howhard.audit(frame, method="exactw", encoder=encode(frame["text"].to_list()))
    assert run.items.equals(given.items)


@pytest.mark.parametrize("code", [-1, 99])
def test_a_code_for_no_rating_does_not_become_a_level(world, code):
    frame = world(60)
    ratings = (frame["rating"].replace_strict(LEVEL) + 1).scatter(3, code)
    with pytest.raises(howhard.InputError, match=f"holds {code}, where the other ratings"):
        howhard.audit(frame.with_columns(ratings))


def test_a_judge_that_is_always_sure_gives_no_order(world):
    run = howhard.audit(world(60).with_columns(logprob=0.0), method="logprob")
    assert "order means nothing" in repr(run)
