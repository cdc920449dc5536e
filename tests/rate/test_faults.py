"""A faulty server and a killed process change nothing in the result."""

import random
import subprocess
import sys
import threading
import time
import zlib
from collections import Counter

import polars as pl

import howhard
from howhard.data.scales import CEFR
from tests.fake_server import Answer, error, serving
from tests.scripted import as_request, completion, quoted

TEXTS, CONCURRENCY, TIMEOUT = 300, 8, 1


def clean(body):
    checksum = zlib.crc32(as_request(body).user.encode())
    label = CEFR[checksum % 6]
    tokens = [{"token": label, "logprob": -(checksum % 100) / 64}]
    return completion(label, logprobs={"content": tokens})


FAULTS = [
    lambda: error(429, "Slow down", "rate_limit_exceeded", retry_after_ms=5),
    lambda: error(500, "Oops"),
    lambda: time.sleep(2 * TIMEOUT) or completion("A1"),
    lambda: Answer(200, b'{"choices": [{"message": {"content": "A1"'),
    lambda: completion('{"label": "A1', "length"),
    lambda: {"choices": [{"message": {"content": None, "refusal": "No."}}]},
    lambda: completion("I am sorry, but I cannot rate this as A1 or anything else."),
]


class Faulty:
    """Spoils a fifth of its replies: the same ones, whatever the order of the calls."""

    def __init__(self):
        self.asked, self.answered, self.halfway = Counter(), Counter(), threading.Event()

    def __call__(self, body):
        [text] = quoted(as_request(body).user)
        self.asked[text] += 1
        draw = random.Random(f"{text} {self.asked[text]}")
        if draw.random() < 0.2:
            return draw.choice(FAULTS)()
        self.answered[text] += 1
        if len(self.answered) >= TEXTS // 2:
            self.halfway.set()
        return clean(body)


def test_faults_and_a_kill_midway_give_the_clean_runs_result(tmp_path, monkeypatch):
    items = tmp_path / "items.csv"
    pl.DataFrame({"text": [f"Sentence {n}." for n in range(TEXTS)]}).write_csv(items)
    with serving(clean) as server:
        expected = howhard.rate(items, model=server.model, scale="cefr").items
    assert expected.null_count().sum_horizontal().item() == 0

    monkeypatch.setenv("HOWHARD_TIMEOUT", str(TIMEOUT))
    faulty = Faulty()
    with serving(faulty) as server:
        model = f"faulty@{server.url}"
        command = [sys.executable, "-m", "howhard", "rate", items, "--model", model]
        command += ["--scale", "cefr", "--concurrency", str(CONCURRENCY)]
        with subprocess.Popen(command, cwd=tmp_path) as process:
            reached = faulty.halfway.wait(120)
            process.kill()
        assert reached
        rerun = howhard.rate(items, model=model, scale="cefr", concurrency=CONCURRENCY)

    assert rerun.items.equals(expected)
    assert TEXTS // 2 - CONCURRENCY <= rerun.summary["usage"]["cached"] < TEXTS
    assert faulty.answered.total() - TEXTS <= CONCURRENCY
    assert faulty.asked.total() > 1.15 * TEXTS
