"""Ray Data: join a cluster, and run numbered tasks on it."""

import logging
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

import polars as pl

from howhard.errors import HowhardError, InputError, MissingExtraError
from howhard.version import __version__

# A batch that ends every worker that takes it must not be tried for ever.
RETRIES = 5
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
            ray.init("local", include_dashboard=False, **_QUIET)
        else:
            _join(ray, address)
        yield


def map_in_order(work: Callable[[int], pl.DataFrame], count: int) -> Iterator[pl.DataFrame]:
    """``map(work, range(count))``, with each call made by a worker."""
    import ray.data
    from ray.exceptions import RayError

    version = __version__

    def task(batch: dict[str, Any]) -> dict[str, list[Any]]:
        import howhard

        # Errors travel as values, so that the first in the input is raised, in its own words.
        content, message, status = b"", "", 0
        try:
            if howhard.__version__ != version:
                raise InputError(
                    f"A Ray worker has howhard {howhard.__version__}. Install {version} there too."
                )
            content = work(int(batch["id"][0])).write_ipc(None).getvalue()
        except HowhardError as error:
            message, status = str(error), error.exit_status
        return {"frame": [content], "message": [message], "status": [status]}

    with _quiet_log():
        dataset = ray.data.range(count, override_num_blocks=count)
        dataset.context.execution_options.preserve_order = True
        dataset.context.enable_progress_bars = False
        dataset = dataset.map_batches(
            task, batch_size=1, max_retries=RETRIES, runtime_env={"env_vars": _ONE_THREAD}
        )
        try:
            for row in dataset.iter_rows():
                if row["status"]:
                    is_input = row["status"] == InputError.exit_status
                    raise (InputError if is_input else HowhardError)(row["message"])
                yield pl.read_ipc(row["frame"])
        except RayError as error:
            raise HowhardError(
                f"The Ray cluster could not finish: {str(error).strip().splitlines()[-1]} Check "
                f"that every machine is up, with howhard {version} and memory to spare."
            ) from error


def _join(ray: Any, address: str) -> None:
    if "://" in address:
        raise InputError(
            f"Ray Data does not run over {address}. Run this on a machine of the cluster, or "
            "through `ray job submit`, with --ray auto."
        )
    try:
        if address != "auto":
            _knock(address)
        ray.init(address, **_QUIET)
    except (OSError, RuntimeError) as error:
        why = getattr(error, "strerror", None) or str(error).strip().split("\n")[0].split(". ")[0]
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
