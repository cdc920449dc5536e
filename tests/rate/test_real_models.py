"""`rate` with SmolLM2-135M, in process and through `transformers serve`."""

import socket
import subprocess
import sys
import time
from contextlib import suppress

import polars as pl
import pytest

from howhard.data.scales import CEFR

pytest.importorskip("transformers")
pytestmark = pytest.mark.real_model

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TEXTS = ["I have a red bike.", "The tribunal deemed the appellant's claim untenable."]


@pytest.fixture
def served(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        host, port = free.getsockname()
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", SMOL]
    command += ["--host", host, "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    log = tmp_path / "server.log"
    with log.open("wb") as out, subprocess.Popen(command, stdout=out, stderr=out) as process:
        try:
            deadline = time.monotonic() + 300
            while not listening(host, port):
                assert process.poll() is None, log.read_bytes()
                assert time.monotonic() < deadline, log.read_bytes()
                time.sleep(0.2)
            yield f"{SMOL}@http://{host}:{port}/v1"
        finally:
            process.kill()


def listening(*address):
    with suppress(ConnectionRefusedError), socket.create_connection(address):
        return True
    return False


def rate_twice(cli, folder, model):
    """The saved items, once a rerun that may make no call has given the same."""
    pl.DataFrame({"text": TEXTS}).write_csv(folder / "texts.csv")
    for out, cap in (("first", 10), ("again", 0)):
        options = ("--model", model, "--scale", "cefr", "--out", out, "--max-calls", cap)
        result = cli("rate", "texts.csv", *options)
        assert result.exit_code == 0, result.output
    first, again = (pl.read_csv(folder / out / "items.csv") for out in ("first", "again"))
    assert first.equals(again)
    assert set(first["rating"]) <= set(CEFR)
    return first


def test_in_process(cli, tmp_path):
    logprobs = rate_twice(cli, tmp_path, f"hf/{SMOL}")["logprob"]
    assert all(-10 < logprob < 0 for logprob in logprobs)
    assert logprobs.n_unique() == len(TEXTS)


def test_through_a_real_server_that_ignores_schemas_and_logprobs(cli, tmp_path, served):
    rate_twice(cli, tmp_path, served)
