"""Replies kept on disk, or for one command only where a model cannot be identified."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from howhard.models.request import Reply, Request, digest
from howhard.models.routes import Route
from howhard.models.store import Store

_FIELDS = tuple(field.name for field in fields(Reply))


class ReplyCache:
    """Finds a reply by the model that gave it and the request that it answers."""

    def __init__(self, store: Store, memory: dict[tuple[Route, str], Reply]) -> None:
        self._store, self._memory = store, memory
        self._unsaved: dict[str, dict[str, Any]] = {}

    def get(self, route: Route, requests: Sequence[Request]) -> list[Reply | None]:
        """The stored reply to each request, or None."""
        if route.identity is None:
            return [self._memory.get((route, request.key)) for request in requests]
        keys = [digest(route.identity, request.key) for request in requests]
        stored = self._store.get_json(keys)
        return [_reply(stored[key]) if key in stored else None for key in keys]

    def put(self, route: Route, request: Request, reply: Reply) -> None:
        """Keep a reply, for the next `save` to write."""
        if route.identity is None:
            self._memory[route, request.key] = reply
        else:
            entry = {"model": route.name, **vars(reply)}
            self._unsaved[digest(route.identity, request.key)] = entry

    def save(self) -> None:
        """Write the replies that were put since the last time, in one transaction."""
        self._store.put_json(self._unsaved)
        self._unsaved.clear()


def _reply(entry: dict[str, Any]) -> Reply:
    return Reply(**{name: entry[name] for name in _FIELDS if name in entry})
