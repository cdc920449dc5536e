"""A model that the user wrote, behind the `LanguageModel` Protocol."""

import threading
from collections.abc import Sequence
from dataclasses import replace

from howhard.errors import InputError
from howhard.models.budget import Budget
from howhard.models.request import LanguageModel, Reply, Request
from howhard.models.routes import Receiver, Route
from howhard.models.routes.chat import whole_characters, without_thoughts
from howhard.models.routes.pool import call_concurrently


class OwnRoute(Route):
    """Calls the model in order on this thread, unless the user asked for concurrency."""

    def __init__(self, model: LanguageModel, concurrency: int | None) -> None:
        if not (isinstance(getattr(model, "name", None), str) and hasattr(model, "reply")):
            raise InputError(
                f"A {type(model).__name__} is not a model. Give a name such as 'openai/NAME', or "
                "an object with a `name` string and a `reply(request)` method."
            )
        self._model, self._concurrency = model, concurrency or 1
        self.name = model.name
        cache_key = getattr(model, "cache_key", None)
        self.identity = f"own/{model.name}/{cache_key}" if cache_key else None

    def send(self, requests: Sequence[Request], budget: Budget, receive: Receiver) -> None:
        def call(request: Request) -> Reply:
            budget.spend()
            reply = self._model.reply(request)
            if not isinstance(reply, str | Reply):
                raise InputError(
                    f"{self.name} replied with {reply!r:.60}. Return a str or a Reply."
                )
            reply = Reply(reply) if isinstance(reply, str) else reply
            return replace(reply, text=without_thoughts(whole_characters(reply.text)))

        if self._concurrency > 1:
            call_concurrently(call, requests, self._concurrency, receive, threading.Event())
        else:
            for request in requests:
                receive(request, call(request))
