import json
from types import SimpleNamespace

import numpy as np
import pytest

import howhard
from howhard.methods.predict import wikipedia
from tests.fake_server import Answer
from tests.predict.judge import item
from tests.predict.wiki import Wiki, recorded, serving

CONTACT = "me@example.org"
MONTHS = 114


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Waiting moves this clock, and takes no time."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(wikipedia, "time", clock)
    return clock


def steady(views):
    return {"202001": views * MONTHS}


def look_up(wiki, answers, language="en"):
    return wikipedia.Wikipedia(CONTACT, language, wiki.url).look_up(answers)


def predict(wiki, items, **options):
    return howhard.predict(items, wikipedia_contact=CONTACT, wikipedia_url=wiki.url, **options)


def test_odd_titles_are_one_encoded_path_segment():
    sent = {
        "AC/DC": "AC%2FDC",
        "Who?": "Who%3F",
        "100% Wolf": "100%25_Wolf",
        "Zürich": "Z%C3%BCrich",
    }
    with serving(Wiki({title: steady(7) for title in sent})) as wiki:
        assert {each.views for each in look_up(wiki, list(sent), "de").values()} == {7}
    prefix = "/api/rest_v1/metrics/pageviews/per-article/de.wikipedia/all-access/user"
    expected = {f"{prefix}/{segment}/monthly/20150701/20241231" for segment in sent.values()}
    assert {target for target, _ in wiki.requests[1:]} == expected
    assert all(agent.startswith("howhard/") and CONTACT in agent for _, agent in wiki.requests)


def test_absent_months_count_as_no_views():
    views = {"Otter": {"202401": 30, "202403": 60, "202501": 999}, "New": {}}
    with serving(Wiki(views)) as wiki:
        found = look_up(wiki, ["Otter", "New"])
    assert found["Otter"].views == pytest.approx(90 / MONTHS)
    assert (found["New"].status, found["New"].views) == ("found", 0)


def test_titles_resolve_to_their_own_article_or_to_none():
    redirects = {"NYC": "New York City", "Big Apple": "NYC", "A": "B", "B": "A"}
    redirects |= {"Bronx Zoo": "New York City#Zoos", "Hg": "Mercury"}
    views = {title: steady(9) for title in ("New York City", "C", "Mercury", "Category:Cats")}
    expected = {
        **dict.fromkeys(["NYC", "Big Apple", "new york city", "New_York_City"], ("found", 9)),
        **dict.fromkeys(["A", "C#", "C|NYC", "Nowhere", "Category:Cats"], ("no page", 0)),
        **dict.fromkeys(["Mercury", "Hg"], ("ambiguous", 0)),
        "Bronx Zoo": ("section", 0),
    }
    with serving(Wiki(views, redirects, ("Mercury",))) as wiki:
        found = look_up(wiki, list(expected))
    assert {answer: (each.status, each.views) for answer, each in found.items()} == expected
    assert len(wiki.requests) == 2


def test_a_reply_in_pieces_is_followed():
    first = {"continue": {"ppcontinue": "7"}, "query": {"pages": [{"ns": 0, "title": "Mercury"}]}}
    with serving(Wiki({}, ambiguous=("Mercury",), trouble=[Answer(200, first)])) as wiki:
        assert look_up(wiki, ["Mercury"])["Mercury"].status == "ambiguous"
    assert "ppcontinue=7" in wiki.requests[1][0]


@pytest.mark.parametrize(
    ("refusal", "wait"),
    [
        (Answer(429, b"Too many requests", {"Retry-After": "60"}), 60),
        (Answer(503, b"busy"), 5),
        (Answer(200, {"error": {"code": "maxlag"}}, {"Retry-After": "7"}), 7),
        (Answer(None), 0),
    ],
)
def test_a_refusal_is_waited_out(clock, refusal, wait):
    with serving(Wiki({"Otter": steady(5)}, trouble=[refusal])) as wiki:
        assert look_up(wiki, ["Otter"])["Otter"].views == 5
    assert wait <= clock.now < wait + 1


def test_a_failed_look_up_is_not_zero_and_is_not_cached(cli, tmp_path):
    rows = [item({"Lyon": 60, "Nice": 30}), item({"Lyon": 60, "Metz": 30})]
    (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    views = {"Lyon": steady(90), "Nice": steady(50), "Metz": steady(10)}
    with serving(Wiki(views, broken=("Nice",))) as wiki:
        command = "predict", "q.jsonl", "--wikipedia-contact", CONTACT, "--wikipedia-url", wiki.url
        failed = cli(*command)
        items = howhard.load("howhard-predict").items
        wiki.broken, wiki.requests = (), []
        assert cli(*command).exit_code == 0
    assert failed.exit_code == 1 and "500" in failed.output
    assert items["qdaps"].to_list() == [None, 1.0]
    assert items["flags"].to_list() == ["look-up failed", None]
    assert items["qdaps_raw"].null_count() == items["difficulty"].null_count() == 0
    assert len(wiki.requests) == 1


@pytest.mark.parametrize(
    "refusal", [Answer(403, b"Blocked"), Answer(404, b"<html>"), Answer(200, {"items": 3})]
)
def test_a_server_that_stays_unusable_is_left_alone(refusal):
    titles = [f"T{n}" for n in range(400)]
    with serving(Wiki({}, trouble=[refusal] * 100)) as wiki:
        assert {each.status for each in look_up(wiki, titles).values()} == {"failed"}
    assert len(wiki.requests) == 3


def test_a_dry_run_and_a_bad_contact_send_nothing():
    with serving(Wiki({})) as wiki:
        predict(wiki, [item([5, 6])], dry_run=True)
        with pytest.raises(howhard.InputError, match="email address"):
            howhard.predict([item([5, 6])], wikipedia_contact="me", wikipedia_url=wiki.url)
        with pytest.raises(howhard.InputError, match="no Wikipedia edition"):
            predict(wiki, [item([5, 6])], language="fr/x")
    assert not wiki.requests


def test_real_views_give_the_worked_scores_within_the_rate_limit(shared_data, clock):
    wiki = recorded(shared_data / "wiki_pageviews")
    films = list(wiki.views)[::11][:120]
    scores = np.random.default_rng(0).integers(1, 100, (12, 10))
    rows = [
        item(dict(zip(names, each.tolist(), strict=True)))
        for names, each in zip(np.reshape(films, (12, 10)).tolist(), scores, strict=True)
    ]
    with serving(wiki):
        result = predict(wiki, rows)
        asked = len(wiki.requests)
        assert predict(wiki, rows).items.equals(result.items)
    assert asked == len(wiki.requests) == 3 + 120
    assert (asked - 1) / clock.now * 60 <= 200

    views = np.array([sum(wiki.views[film].values()) / MONTHS for film in films])
    first, third = np.percentile(views, [25, 75])
    views = views.clip(first - 1.5 * (third - first), third + 1.5 * (third - first))
    debiased = scores * (1 - 0.5 * ((views - views.min()) / np.ptp(views)).reshape(12, 10))
    shares = debiased / debiased.sum(axis=1, keepdims=True)
    expected = -(shares * np.log10(shares)).sum(axis=1)
    assert result.items["qdaps"].to_list() == pytest.approx(expected, abs=1e-9)
