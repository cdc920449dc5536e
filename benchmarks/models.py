"""The model layer's pace: live calls, cached reruns and batch files.

python -m benchmarks.models [calls|cached|batch]...
"""

import asyncio
import multiprocessing
import os
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import polars as pl

import howhard
from benchmarks.common import print_table, timed, timed_process
from howhard.errors import WaitingForBatch
from tests.fake_server import chatting, serving
from tests.scripted import answer_batches

CONCURRENCY = 64


def _serve(pipe, delay):
    def answer(_request):
        time.sleep(delay)
        return {"label": "B1"}

    with serving(chatting(answer)) as server:
        pipe.send(server.url)
        pipe.recv()


@contextmanager
def slow_server(delay):
    """The URL of a server in a process of its own, which takes `delay` seconds a reply."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(theirs, delay))
    process.start()
    try:
        yield ours.recv()
    finally:
        ours.send("stop")
        process.join()


def texts(count):
    sentence = "The committee postponed decision number {} until the river had gone down."
    return pl.DataFrame({"text": [sentence.format(number) for number in range(count)]})


async def with_the_official_client(url, items):
    """The same calls through `openai`, with no cache and no reading of the replies."""
    from openai import AsyncOpenAI

    from howhard.data.scales import Scale
    from howhard.methods.rate.judge import criteria_for

    system = {"role": "system", "content": criteria_for(Scale.parse("cefr"), None)}
    waiting = iter(items["text"])

    async def work(client):
        for text in waiting:
            messages = [system, {"role": "user", "content": text}]
            await client.chat.completions.create(model="slow", messages=messages)

    async with AsyncOpenAI(base_url=url, api_key="none") as client:
        await asyncio.gather(*(work(client) for _ in range(CONCURRENCY)))


def calls(folder, count=5000, delay=0.1):
    items, ideal = texts(count), count * delay / CONCURRENCY
    items.write_csv(folder / "items.csv")
    with slow_server(delay) as url:
        rate = partial(howhard.rate, scale="cefr", concurrency=CONCURRENCY)
        rate(items.head(1), model=f"warm@{url}")
        asyncio.run(with_the_official_client(url, items.head(1)))
        result, python = timed(lambda: rate(items, model=f"python@{url}"))
        assert result.summary["usage"]["calls"] == count
        command = timed_process(
            *("-m", "howhard", "rate", folder / "items.csv", "--model", f"cli@{url}"),
            *("--scale", "cefr", "--concurrency", CONCURRENCY, "--out", folder / "run"),
        )
        _, peer = timed(lambda: asyncio.run(with_the_official_client(url, items)))
    costs = {"howhard.rate": python, "howhard rate, whole process": command, "openai, async": peer}
    rows = [
        {
            "client": name,
            "seconds": cost.seconds,
            "share of the ideal rate": ideal / cost.seconds,
            "CPU ms a call": 1000 * cost.cpu_seconds / count,
        }
        for name, cost in costs.items()
    ]
    print_table(f"{count:,} calls of {delay * 1000:.0f} ms, {CONCURRENCY} at a time", rows)


def cached(folder, count=10_000):
    texts(count).write_csv(folder / "items.csv")
    with slow_server(0) as url:
        rate = partial(howhard.rate, folder / "items.csv", model=f"kept@{url}", scale="cefr")
        rate()
    result, python = timed(rate, repeats=3)
    assert result.summary["usage"]["cached"] == count
    arguments = ("rate", folder / "items.csv", "--model", f"kept@{url}", "--scale", "cefr")
    command = timed_process("-m", "howhard", *arguments, "--out", folder / "run")
    costs = {"howhard.rate": python, "howhard rate, whole process": command}
    rows = [{"through": name, "seconds": cost.seconds} for name, cost in costs.items()]
    print_table(f"A rerun on {count:,} cached replies", rows)


def batch(folder):
    rows = []
    for count in (5_000, 50_000):
        files = folder / str(count)
        rate = partial(
            howhard.rate, texts(count), model=f"batch/{count}", scale="cefr", batch_dir=files
        )

        def write(rate=rate):
            with suppress(WaitingForBatch):
                rate()

        _, writing = timed(write)
        answer_batches(files, lambda _request: {"label": "B1"})
        result, reading = timed(rate)
        assert result.summary["counts"]["B1"] == count
        rows.append({"texts": count, "write s": writing.seconds, "read s": reading.seconds})
    print_table("Batch files: writing the requests, and going on from the results", rows)


def main():
    parts = {part.__name__: part for part in (calls, cached, batch)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["HOWHARD_CACHE"] = str(Path(folder) / "cache")
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
