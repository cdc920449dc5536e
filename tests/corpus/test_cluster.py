"""A real Ray cluster on the loopback address, in processes of its own."""

import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import howhard
from howhard.data.corpus import cluster
from tests.corpus.worlds import Fatal, Hashed, texts, write_folder

pytestmark = pytest.mark.cluster

FRAME = texts(600)
SERVE = """
import sys
from howhard.data.corpus.cluster import connected
with connected("local"):
    import ray
    print(ray.get_runtime_context().gcs_address, flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module", autouse=True)
def _loopback_only():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
        yield


@pytest.fixture(scope="module")
def address(_loopback_only):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SERVE], **pipes) as head:
        address = head.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        yield address


@pytest.fixture
def folder(tmp_path):
    return write_folder(FRAME, tmp_path / "corpus")


def test_a_cluster_of_its_own_writes_what_one_process_does(folder, tmp_path):
    printed = []
    for out, options in [("one", []), ("ray", ["--ray", "local"])]:
        (tmp_path / out).mkdir()
        command = [sys.executable, "-m", "howhard", "audit", folder, *options]
        done = subprocess.run(command, cwd=tmp_path / out, capture_output=True, check=True)
        printed.append((done.stdout, done.stderr))
    assert printed[0] == printed[1]
    for name in ("items.csv", "review.xlsx", "summary.json"):
        one, ray = (tmp_path / out / "howhard-audit" / name for out in ("one", "ray"))
        assert one.read_bytes() == ray.read_bytes()


@pytest.mark.parametrize("verb", ["audit", "predict"])
def test_the_same_results_though_a_worker_is_killed(verb, address, folder, explained, tmp_path):
    options = {"from_run": explained} if verb == "predict" else {"method": "exactw"}
    (deaths := tmp_path / "deaths").mkdir()
    one = getattr(howhard, verb)(folder, encoder=Hashed(), **options)
    fatal = Fatal(FRAME["text"][333], deaths, times=1)
    spread = getattr(howhard, verb)(folder, encoder=fatal, ray=address, **options)
    assert len(list(deaths.iterdir())) == 1
    assert_frame_equal(spread.items, one.items, check_exact=True)
    assert (spread.summary, spread.sheets) == (one.summary, one.sheets)


def test_a_batch_that_kills_every_worker_ends_the_run(address, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "MOST_ATTEMPTS", 2)
    (deaths := tmp_path / "deaths").mkdir()
    fatal = Fatal(FRAME["text"][333], deaths, times=100)
    with pytest.raises(howhard.HowhardError, match="2 Ray workers in turn ended during batch 4"):
        howhard.audit(folder, method="most2", encoder=fatal, ray=address)


def test_a_workers_error_reads_as_it_would_here(address, explained, tmp_path):
    import ray

    choices = pl.Series(["a | b"] * 400 + ["no list"] * 200)
    folder = write_folder(FRAME.with_columns(choices=choices), tmp_path)
    with cluster.connected(address):
        with pytest.raises(howhard.InputError, match=r"^\S+part-3.parquet, row 270, column 'cho"):
            howhard.predict(folder, from_run=explained, features="counts", ray=address)
        assert ray.is_initialized()


def test_addresses_without_a_cluster(cli, folder):
    def reply():
        with server.accept()[0] as connection:
            connection.recv(100)
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as server:
        closed.bind(("127.0.0.1", 0))
        threading.Thread(target=reply, daemon=True).start()
        silent, other = (f"127.0.0.1:{each.getsockname()[1]}" for each in (closed, server))
        for address, message in [
            (silent, f"Cannot join a Ray cluster at {silent}"),
            (other, "another kind of server"),
            (f"ray://{silent}", "Ray Data does not run over"),
            ("no port", "Give the HOST:PORT"),
        ]:
            done = cli("audit", folder, "--ray", address)
            assert (done.exit_code, done.output.count("\n")) == (2, 1)
            assert message in done.output
