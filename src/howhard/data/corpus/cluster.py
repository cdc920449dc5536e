"""Ray Data: join a cluster, and run numbered tasks on it."""

import logging
import os
import re
import socket
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

import polars as pl

from howhard.errors import HowhardError, InputError, MissingExtraError
from howhard.version import __version__

# A batch that ends every worker that takes it must not be tried for ever.
MOST_ATTEMPTS = 5
_CONNECT_SECONDS = 10
_ADDRESSES = "Give the HOST:PORT that `ray start --head` printed, auto, or local."
# A task is given one core.
_ONE_THREAD = dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
_QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Join a cluster for a while. A connection that the caller has made is used, and left open."""
    try:
        import ray

        import_module("ray.data")
    except ImportError:
        raise MissingExtraError("--ray", "ray") from None
    if ray.is_initialized():
        if address not in ("auto", joined := ray.get_runtime_context().gcs_address):
            raise InputError(f"This process has joined the Ray cluster at {joined}. Give auto.")
        yield
        return
    with ExitStack() as stack:
        stack.callback(ray.shutdown)
        if address == "local":
            stack.enter_context(_private_to_this_machine())
            _start(ray)
        else:
            _join(ray, address)
        yield


def map_in_order(
    work: Callable[[int], pl.DataFrame], count: int
) -> Generator[pl.DataFrame, None, None]:
    """``map(work, range(count))``, each call by a worker. Close it before leaving the cluster."""
    import ray
    from ray.exceptions import RayError

    # Defined here, it is sent whole, and its process need not import howhard.
    class Attempts:
        def __init__(self) -> None:
            self._counts = [0] * count

        def add(self, number: int) -> int:
            self._counts[number] += 1
            return self._counts[number]

    attempts = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(Attempts).remote()
    version, most = __version__, MOST_ATTEMPTS

    def task(batch: dict[str, Any]) -> Any:
        import pyarrow

        number = int(batch["id"][0])
        # Errors travel as values, so that the first in the input is raised, in its own words.
        outcome = {"frame": b"", "message": "", "status": 0}
        try:
            if (theirs := import_module("howhard.version").__version__) != version:
                raise InputError(f"A Ray worker has howhard {theirs}. Install {version} there too.")
            if ray.get(attempts.add.remote(number)) > most:
                raise HowhardError(
                    f"{most} Ray workers in turn ended during batch {number + 1:,} of {count:,}. "
                    "Give the workers more memory, or run without --ray."
                )
            outcome["frame"] = work(number).write_ipc(None).getvalue()
        except HowhardError as error:
            outcome |= {"message": str(error), "status": error.exit_status}
        return pyarrow.Table.from_pylist([outcome])

    try:
        with _quiet_log(), closing(_outcomes(task, count)) as outcomes:
            for outcome in outcomes:
                if outcome["status"]:
                    is_input = outcome["status"] == InputError.exit_status
                    raise (InputError if is_input else HowhardError)(outcome["message"])
                yield pl.read_ipc(outcome["frame"])
    except RayError as error:
        raise HowhardError(
            f"The Ray cluster could not finish ({str(error).strip().splitlines()[-1]}). Check "
            f"that every machine is up, and has howhard {version}."
        ) from error


def _outcomes(
    task: Callable[[dict[str, Any]], Any], count: int
) -> Generator[dict[str, Any], None, None]:
    """Closing this drops the dataset, which stops its tasks."""
    import ray.data

    dataset = ray.data.range(count, override_num_blocks=count)
    dataset.context.execution_options.preserve_order = True
    dataset.context.enable_progress_bars = False
    dataset = dataset.map_batches(task, batch_size=1, runtime_env={"env_vars": _ONE_THREAD})
    # Ray's other iterators fetch in threads, which end the process if they outlast the connection.
    for bundle in dataset.iter_internal_ref_bundles():
        for block in ray.get(bundle.block_refs):
            yield from block.to_pylist()


def _start(ray: Any) -> None:
    try:
        ray.init("local", include_dashboard=False, **_QUIET)
    except Exception as error:  # Ray raises no narrower kind.
        raise HowhardError(
            f"Ray could not start ({_first_sentence(error)}). Try again, or run without --ray."
        ) from error


def _first_sentence(error: Exception) -> str:
    return getattr(error, "strerror", None) or re.split(r"\.\s|\n", str(error).strip())[0]


def _join(ray: Any, address: str) -> None:
    if "://" in address:
        raise InputError(
            f"Ray Data does not run over {address}. Run this on a machine of the cluster, or "
            "through `ray job submit`, with --ray auto."
        )
    try:
        # With auto, Ray may find the address of a cluster that has since ended.
        find = import_module("ray._private.services").canonicalize_bootstrap_address
        _knock(find(address) if address == "auto" else address)
        ray.init(address, **_QUIET)
    except (OSError, RuntimeError) as error:
        why = _first_sentence(error)
        raise InputError(f"Cannot join a Ray cluster at {address} ({why}). {_ADDRESSES}") from None


def _knock(address: str) -> None:
    """Ray itself waits for many minutes where no cluster answers."""
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port):
        raise InputError(f"--ray is {address!r}. {_ADDRESSES}")
    with socket.create_connection((host, port), _CONNECT_SECONDS) as connection:
        # Ray speaks HTTP/2, in which a greeting is answered by a frame of settings, of type 4.
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0")
        if connection.recv(4, socket.MSG_WAITALL)[3:] != b"\4":
            raise ConnectionError("another kind of server is there")


@contextmanager
def _private_to_this_machine() -> Iterator[None]:
    """Keep a new cluster on the loopback address, and without Ray's API server.

    Even with the dashboard and usage statistics off, that server asks cloud providers' metadata
    addresses where it is running. Ray has no option to leave it out.
    """
    from unittest.mock import patch

    settings = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        patch.dict(os.environ, settings),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


@contextmanager
def _quiet_log() -> Iterator[None]:
    log = logging.getLogger("ray.data")
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        log.setLevel(level)
