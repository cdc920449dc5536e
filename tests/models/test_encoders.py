import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from howhard.errors import HowhardError, InputError
from howhard.models.encoders import encode, encoder_name
from tests.fake_server import error, serving

SENTENCES = [
    "Why?",
    "The cat sleeps.",
    "A kitten is having a nap on the sofa.",
    "Interest rates rose sharply after the central bank's announcement.",
    "If 3 pens cost $4.50, how much do 14 pens cost?",
    "I wish I could have told you myself, but I did not know that you were still in town.",
]
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def letters(text):
    return [1.0, text.count("a"), text.count("b")]


def unit(vectors):
    return np.array(vectors) / np.linalg.norm(vectors, axis=1, keepdims=True)


class Letters:
    name = "letters"

    def __init__(self, cache_key=None):
        self.cache_key, self.seen = cache_key, []

    def encode(self, texts):
        self.seen += texts
        return [letters(text) for text in texts]


@given(st.lists(st.text("ab ", max_size=5), min_size=1))
def test_vectors_are_unit_length_and_in_order_whatever_is_cached(texts):
    expected = unit([letters(text) for text in texts])
    assert encode(texts, Letters("letters")) == pytest.approx(expected, abs=1e-6)


def test_a_text_is_encoded_once_for_each_cache_key():
    first, again, other, keyless = Letters("one"), Letters("one"), Letters("two"), Letters()
    for encoder in (first, again, other, keyless, keyless):
        encode(["a", "b", "a"], encoder)
    assert [len(each.seen) for each in (first, again, other, keyless)] == [2, 0, 2, 4]


def test_own_vectors_come_by_position_or_by_text(tmp_path):
    vectors = np.array([[3.0, 4.0], [0.0, 2.0]])
    np.save(tmp_path / "v.npy", vectors)
    pl.DataFrame({"text": ["y", "x"], "vector": vectors[::-1].tolist()}).write_parquet(
        tmp_path / "v.parquet"
    )
    for source in (vectors, tmp_path / "v.npy", str(tmp_path / "v.parquet")):
        assert encode(["x", "y"], source) == pytest.approx(unit(vectors))
    assert vectors[0, 0] == 3
    assert encoder_name(tmp_path / "v.npy") == "v.npy"
    with pytest.raises(InputError, match="no vector for the text 'z'"):
        encode(["z"], tmp_path / "v.parquet")


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        (np.ones((3, 2)), "each of 2 texts"),
        (np.array([[1, 0], [0, 0]]), "vector 2 is all zeros"),
        (np.array([[np.nan, 1], [1, 1]]), "vector 1"),
        ("absent.npy", "cannot be read"),
        ("bert", "not an encoder"),
    ],
)
def test_unusable_encoders_are_refused(encoder, message):
    with pytest.raises(InputError, match=message):
        encode(["x", "y"], encoder)


def embeddings(body):
    data = [{"index": i, "embedding": letters(text)} for i, text in enumerate(body["input"])]
    return {"data": data[::-1]}


def test_an_endpoint_gets_small_requests_and_no_other_providers_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    texts = ["a" * n + "b" for n in range(150)] + ["a " * 3000 + "b " * 3000, ""]
    with serving(embeddings) as server:
        vectors = encode(texts, server.model)
    assert vectors[:150] == pytest.approx(unit([letters(text) for text in texts[:150]]), abs=1e-6)
    assert vectors[150, 1] == pytest.approx(vectors[150, 2], abs=0.01)
    for posted in server.posted:
        assert len(posted.body["input"]) <= 100
        assert all(posted.body["input"])
        assert "authorization" not in posted.headers


def test_a_failed_request_loses_no_earlier_one_and_shows_no_key(monkeypatch):
    monkeypatch.setenv("HOWHARD_API_KEY", "secret")
    texts, faults = [str(n) for n in range(150)], iter([None, error(400, "Not with secret")])
    with serving(lambda body: next(faults, None) or embeddings(body)) as server:
        with pytest.raises(HowhardError, match=r"Not with \[key\]"):
            encode(texts, server.model)
        encode(texts, server.model)
    assert [len(posted.body["input"]) for posted in server.posted] == [100, 50, 50]


@pytest.mark.parametrize(
    ("answer", "message"),
    [({"choices": []}, "did not reply with embeddings"), (embeddings({"input": "a"}), "2 texts")],
)
def test_an_answer_without_every_vector_is_refused(answer, message):
    with serving(lambda body: answer) as server, pytest.raises(HowhardError, match=message):
        encode(["a", "b"], server.model)


def test_offline_without_the_model_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    code = "from howhard.models.encoders import encode; encode(['x'])"
    errors = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "EncoderUnavailable" in errors
    assert "run once with a connection" in errors


@pytest.mark.real_model
def test_the_default_reads_all_of_a_long_text():
    texts = ["one two " * n + end for n in (75, 256) for end in ("my cat " * 25, "tax law " * 25)]
    vectors = encode(texts)
    assert vectors[0] @ vectors[1] < 0.99
    assert vectors[2] @ vectors[3] < 0.999


@pytest.mark.real_model
def test_the_default_gives_a_text_the_same_vector_in_any_company():
    texts = [*SENTENCES, "The dog barks.", ""]
    alone = np.concatenate([encode([text], cache=False) for text in texts])
    assert encode(texts, cache=False) == pytest.approx(alone, abs=1e-6)


@pytest.mark.real_model
def test_the_default_and_a_hub_models_layers_match_plain_transformers():
    transformers = pytest.importorskip("transformers")
    batch = transformers.AutoTokenizer.from_pretrained(MINILM)(
        SENTENCES, padding=True, return_tensors="pt"
    )
    states = transformers.AutoModel.from_pretrained(MINILM)(**batch, output_hidden_states=True)
    mask = batch["attention_mask"][..., None]
    layers = [unit((each * mask).sum(1).detach().numpy()) for each in states.hidden_states]
    assert encode(SENTENCES, f"hf/{MINILM}") == pytest.approx(layers[6], abs=1e-5)
    assert encode(SENTENCES, f"hf/{MINILM}#2") == pytest.approx(layers[2], abs=1e-5)
    assert (encode(SENTENCES) * layers[6]).sum(axis=1).min() > 0.99
    with pytest.raises(InputError, match="layers 1 to 6"):
        encode(SENTENCES, f"hf/{MINILM}#7")
