"""Post JSON to an OpenAI-compatible server: its key, retries, and errors that name the cure."""

import json
import os
import random
import re
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import urllib3
from urllib3 import exceptions

from howhard.errors import HowhardError, InputError
from howhard.models.connections import connection_pool
from howhard.models.providers import Endpoint
from howhard.models.routes.chat import LONGEST_ERROR, decoded, error_text
from howhard.version import __version__

TRIES = 8
FIRST_WAIT = 0.25
_LONGEST_WAIT = 8.0
# Rate limits are counted by the minute, so their waits must add up to more than one.
_RATE_LIMIT_PATIENCE = 4
_LONGEST_RETRY_AFTER = 300
_CONNECT_SECONDS = 10
_DEFAULT_TIMEOUT = 300.0
_SHORTEST_REAL_KEY = 12
_NO_CREDIT = re.compile(r"insufficient_quota|credit.balance|(spend|usage)_limit_exceeded", re.I)
_BAD_KEY = re.compile(r"API.key.(not.valid|invalid|expired)|(invalid|a valid).API.key", re.I)


class Rejected(HowhardError):
    """The server will not take this request, though it may take others."""


class Unavailable(HowhardError):
    """The server gave no answer to this request, however often it was tried."""

    def __init__(self, message: str, retry_after: float | None = None, patience: int = 1) -> None:
        super().__init__(message)
        self.retry_after, self.patience = retry_after, patience


class Connection:
    """One server, for any number of threads. Redirects are not followed, so the key stays put."""

    def __init__(self, endpoint: Endpoint, threads: int = 1) -> None:
        self._endpoint = endpoint
        self._key = endpoint.key()
        self._timeout = _timeout()
        self._headers = {"Content-Type": "application/json", "User-Agent": f"howhard/{__version__}"}
        if self._key:
            self._headers["Authorization"] = f"Bearer {self._key}"
        self._pool = connection_pool(endpoint.url, threads)
        self._reached = False

    def post(
        self,
        path: str,
        body: Mapping[str, Any],
        before_each: Callable[[], None] = lambda: None,
        stop: threading.Event | None = None,
    ) -> Any:
        """The decoded answer, tried again after passing faults until ``stop`` is set."""
        tries = 0
        while True:
            before_each()
            tries += 1
            try:
                return self._post_once(path, body)
            except Unavailable as fault:
                if tries == TRIES or (stop or threading.Event()).wait(_wait(fault, tries)):
                    raise

    def _post_once(self, path: str, body: Mapping[str, Any]) -> Any:
        url = self._endpoint.url
        try:
            response = self._pool.urlopen(
                "POST",
                f"{url}/{path}",
                body=json.dumps(body).encode(),
                headers=self._headers,
                timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=self._timeout),
                retries=False,
                redirect=False,
            )
        except exceptions.ReadTimeoutError:
            raise Unavailable(f"{url} took over {self._timeout:g} s (HOWHARD_TIMEOUT)") from None
        except exceptions.HTTPError as error:
            reason = self._redacted(str(_root_cause(error)))
            if self._reached or isinstance(error, exceptions.ProtocolError):
                raise Unavailable(f"the connection to {url} failed: {reason}") from None
            raise HowhardError(
                f"Cannot reach {url}: {reason}. Check the address, and that the server is running."
            ) from None
        self._reached = True
        answer = decoded(self._without_key(response.data))
        if response.status == 200 and isinstance(answer, dict) and not answer.get("error"):
            return answer
        raise self._fault(response, answer)

    def _fault(self, response: urllib3.BaseHTTPResponse, answer: Any) -> HowhardError:
        url, status = self._endpoint.url, _status(response, answer)
        plain = response.data.decode(errors="replace")
        text = self._redacted(plain if answer is None else error_text(answer))
        said = f"{url} answered {status}: {text}"
        if status == 401 or _BAD_KEY.search(text):
            # The server's own words are left out, since some quote a part of the key.
            variable = self._endpoint.key_variable or "HOWHARD_API_KEY, with NAME@URL"
            problem = "refused the key" if self._key else "needs a key"
            return HowhardError(f"{url} {problem}. Set a valid one in {variable}.")
        if status == 402 or _NO_CREDIT.search(text):
            return HowhardError(f"The account has no credit left. Add some, and run again. {said}")
        if status == 404 or status == 405 or 300 <= status < 400:
            return InputError(f"Check the model name {self._endpoint.model!r} and the URL. {said}")
        if status == 403 and not re.search("moderation|flagged", text, re.I):
            return HowhardError(f"Check that the key may use {self._endpoint.model}. {said}")
        if 400 <= status < 500 and status not in (408, 409, 429):
            return Rejected(said)
        retry_after = _retry_after(response.headers)
        if retry_after and retry_after > _LONGEST_RETRY_AFTER:
            return HowhardError(f"Run again in {retry_after / 60:,.0f} minutes. {said}")
        return Unavailable(said, retry_after, _RATE_LIMIT_PATIENCE if status == 429 else 1)

    def _without_key(self, payload: bytes) -> bytes:
        """A server that echoes the key in a reply must not put it in the cache or a report."""
        key = (self._key or "").encode()
        return payload.replace(key, b"[key]") if len(key) >= _SHORTEST_REAL_KEY else payload

    def _redacted(self, text: str) -> str:
        if self._key:
            # A stand-in key such as "x" must not garble the words that a quirk is learnt from.
            edge = r"\b" * (len(self._key) < _SHORTEST_REAL_KEY and self._key.isalnum())
            text = re.sub(f"{edge}{re.escape(self._key)}{edge}", "[key]", text)
        return " ".join(text.split())[:LONGEST_ERROR]


def _timeout() -> float:
    given = os.environ.get("HOWHARD_TIMEOUT") or _DEFAULT_TIMEOUT
    with suppress(ValueError):
        if 0 < float(given) <= 86_400:
            return float(given)
    raise InputError(f"HOWHARD_TIMEOUT is {given!r}. Give the seconds to wait for a reply.")


def _status(response: urllib3.BaseHTTPResponse, answer: Any) -> int:
    """The HTTP status, or the one that OpenRouter puts in the body once it has sent a 200."""
    error = answer.get("error") if isinstance(answer, dict) else None
    code = error.get("code") if isinstance(error, dict) else None
    return code if response.status == 200 and isinstance(code, int) else response.status


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, exceptions.InvalidHeader):
        return urllib3.Retry().parse_retry_after(headers["retry-after"])
    return None


def _wait(fault: Unavailable, tries: int) -> float:
    """As long as the server asked, or else twice as long each time, and out of step with others."""
    doubling = min(FIRST_WAIT * 2.0 ** (tries - 1), _LONGEST_WAIT) * random.uniform(0.5, 1)
    return doubling * fault.patience if fault.retry_after is None else fault.retry_after


def _root_cause(error: BaseException) -> BaseException:
    cause = error.__cause__ or error.__context__
    return _root_cause(cause) if cause else error
