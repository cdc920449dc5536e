"""A key-value store on disk that several processes can share."""

import json
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from howhard.errors import InputError

FORMAT = 1
_WAIT_SECONDS = 60


def cache_folder() -> Path:
    """``HOWHARD_CACHE``, or else the user's cache folder."""
    named = os.environ.get("HOWHARD_CACHE")
    return Path(named).expanduser() if named else platformdirs.user_cache_path("howhard")


class Store:
    """The SQLite file ``NAME.sqlite`` in the cache folder, used as a context manager.

    Each `put` is a transaction of its own, so a killed process loses nothing that it stored.
    Use a store from the thread that opened it. The file's ``user_version`` is its format.
    """

    def __init__(self, name: str) -> None:
        self._path = cache_folder() / f"{name}.sqlite"

    def __enter__(self) -> "Store":
        with self._explained():
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._db = sqlite3.connect(self._path, timeout=_WAIT_SECONDS, isolation_level=None)
            try:
                self._prepare()
            except BaseException:
                self._db.close()
                raise
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def get(self, keys: Iterable[str]) -> dict[str, Any]:
        """The values of those keys that are stored."""
        query = "SELECT key, value FROM entries WHERE key IN (SELECT value FROM json_each(?))"
        with self._explained():
            return dict(self._db.execute(query, [json.dumps(list(keys))]))

    def put(self, entries: Mapping[str, bytes | str]) -> None:
        """Store the values, replacing earlier ones."""
        with self._explained(), self._db:
            # One entry is a transaction by itself. More statements would slow a fast server.
            if len(entries) > 1:
                self._db.execute("BEGIN IMMEDIATE")
            self._db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", entries.items())

    def get_json(self, keys: Iterable[str]) -> dict[str, Any]:
        """`get`, for values stored by `put_json`."""
        return {key: json.loads(value) for key, value in self.get(keys).items()}

    def put_json(self, entries: Mapping[str, Any]) -> None:
        """`put`, for JSON values."""
        self.put({key: json.dumps(value) for key, value in entries.items()})

    def _prepare(self) -> None:
        [(written_as,)] = self._db.execute("PRAGMA user_version")
        if written_as > FORMAT:
            raise InputError(
                f"The cache {self._path} was written by a newer howhard. "
                "Upgrade, or set HOWHARD_CACHE to another folder."
            )
        self._use_write_ahead_log()
        self._db.execute("PRAGMA synchronous = NORMAL")
        if written_as < FORMAT:
            self._db.execute(
                "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB NOT NULL)"
            )
            self._db.execute(f"PRAGMA user_version = {FORMAT}")

    def _use_write_ahead_log(self) -> None:
        # SQLite does not wait for the lock on this statement, as it does for all the others.
        deadline = time.monotonic() + _WAIT_SECONDS
        while True:
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"The cache {self._path} cannot be used: {error}. "
                "Move that file away, or set HOWHARD_CACHE to a writable folder on a local disk."
            ) from error
