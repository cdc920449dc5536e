"""Models on OpenAI-compatible servers, called concurrently."""

import threading
from collections.abc import Sequence
from functools import cached_property, partial

from howhard.errors import HowhardError
from howhard.models.budget import Budget
from howhard.models.providers import Endpoint
from howhard.models.request import Failure, Reply, Request
from howhard.models.routes import Receiver, Route
from howhard.models.routes.chat import chat_body, read_completion, thought_too_long
from howhard.models.routes.http import Connection, Rejected, Unavailable
from howhard.models.routes.pool import call_concurrently
from howhard.models.routes.quirks import KNOWN_QUIRKS, Quirk, is_about_length, refused_quirk

DEFAULT_CONCURRENCY = 16
# Ollama answers one request at a time, and the others would run out of time in its queue.
_OLLAMA_CONCURRENCY = 2
_OLLAMA_CONTEXT = 4096
_HEAD_START_SECONDS = 2


class ServerRoute(Route):
    """The first call has a head start, so that a bad key or a refused field is met only once."""

    def __init__(self, name: str, endpoint: Endpoint, concurrency: int | None) -> None:
        self.name, self.identity = name, f"{endpoint.model}@{endpoint.url}"
        self._endpoint = endpoint
        usual = _OLLAMA_CONCURRENCY if endpoint.provider == "ollama" else DEFAULT_CONCURRENCY
        self._concurrency = concurrency or usual
        self._quirks = KNOWN_QUIRKS.get(endpoint.provider, frozenset())
        self._first_call, self._first_done = threading.Lock(), threading.Event()
        self._unanswered_in_a_row = 0

    def check_key(self) -> None:
        self._endpoint.key()

    def send(self, requests: Sequence[Request], budget: Budget, receive: Receiver) -> None:
        stop = threading.Event()
        call = partial(self._call, self._connection, budget, stop)
        call_concurrently(call, requests, self._concurrency, receive, stop)

    @cached_property
    def _connection(self) -> Connection:
        return Connection(self._endpoint, self._concurrency)

    def _call(
        self, connection: Connection, budget: Budget, stop: threading.Event, request: Request
    ) -> Reply | Failure | None:
        if not self._first_call.acquire(blocking=False):
            self._first_done.wait(_HEAD_START_SECONDS)
        try:
            return None if stop.is_set() else self._negotiate(connection, budget, stop, request)
        except Unavailable as fault:
            return None if stop.is_set() else self._unanswered(fault)
        except HowhardError:
            stop.set()
            raise
        finally:
            self._first_done.set()

    def _negotiate(
        self, connection: Connection, budget: Budget, stop: threading.Event, request: Request
    ) -> Reply | Failure:
        """Drop what the server refuses. Only a change that led to an answer is kept for later."""
        quirks, lasting = self._quirks, True
        while True:
            body = chat_body(self._endpoint.model, request, quirks)
            try:
                completion = connection.post("chat/completions", body, budget.spend, stop)
            except Rejected as rejection:
                if not (quirk := refused_quirk(str(rejection), body)):
                    return Failure(str(rejection), final=True)
                quirks |= {quirk}
                # Room for reasoning that does not fit one request will fit no other.
                lasting &= Quirk.THINKS in quirks or not is_about_length(str(rejection))
                continue
            if lasting:
                self._quirks |= quirks
            self._unanswered_in_a_row = 0
            outcome = read_completion(completion, request)
            if Quirk.THINKS in quirks or not thought_too_long(completion):
                return self._unless_truncated(request, outcome)
            budget.count_tokens(outcome)
            quirks |= {Quirk.THINKS}

    def _unanswered(self, fault: Unavailable) -> Failure:
        self._unanswered_in_a_row += 1
        if self._unanswered_in_a_row >= max(self._concurrency, 3):
            raise HowhardError(
                f"Stopped, since every call to {self.name} is failing: {fault}. Replies so far are "
                "cached. Run again once the server is back, or with a lower --concurrency."
            )
        return Failure(str(fault), final=True)

    def _unless_truncated(self, request: Request, outcome: Reply | Failure) -> Reply | Failure:
        """Ollama cuts a long prompt to its context without saying so; its token count shows it."""
        fewest = len(request.system + request.user) // 6
        cut = outcome.input_tokens == _OLLAMA_CONTEXT or 0 < outcome.input_tokens < fewest
        if self._endpoint.provider == "ollama" and request.estimated_tokens > 2048 and cut:
            return Failure("Ollama cut the prompt short: raise OLLAMA_CONTEXT_LENGTH", final=True)
        return outcome
