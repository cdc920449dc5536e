"""Mean monthly page views from Wikipedia, within Wikimedia's rules for clients."""

import re
import string
import time
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from typing import Any
from urllib.parse import quote, urljoin

import urllib3

from howhard.errors import InputError
from howhard.methods.predict.popularity import FAILED, NO_PAGE, Lookup
from howhard.models import Store
from howhard.models.connections import connection_pool
from howhard.progress import progress
from howhard.version import __version__

# A fixed window, from the first month with data, so that scores do not drift.
FIRST_DAY, LAST_DAY, MONTHS = "20150701", "20241231", 114
SECONDS_BETWEEN_REQUESTS = 60 / 190  # A client that gives a contact may make 200 a minute.
TITLES_PER_REQUEST = 50

_LONGEST_QUERY = 6000
_TRIES = 4
_SHORTEST_WAIT, _LONGEST_WAIT = 5.0, 300.0
_FAILURES_TO_GIVE_UP = 3
_TIMEOUT = 30
# Redirects are followed. Any other second try is ours, so that it keeps the pace.
_REDIRECTS = urllib3.Retry(connect=0, read=0, other=0, respect_retry_after_header=False)
_CONTACT = re.compile(r"[^@ ()]+@[^@ ()]+\.\w+|https?://[^ ()]+|\w*:?User:[^()]+")
_EDITION = re.compile(r"[a-z]{2,3}(-[a-z]+)*|simple")
# Title syntax would read "C#" as "C", and "A|B" as two titles.
_NOT_A_TITLE = re.compile(r"[#<>\[\]|{}\x00-\x1f\x7f]")
_TITLE_QUERY = {
    "action": "query",
    "format": "json",
    "formatversion": "2",
    "redirects": "1",
    "prop": "pageprops",
    "ppprop": "disambiguation",
    "maxlag": "5",
}


class _Failure(Exception):
    """A request that got no usable reply."""


class Wikipedia:
    """One language edition, asked one request at a time. Only successes are cached."""

    def __init__(self, contact: str, language: str, url: str | None = None) -> None:
        if not (contact.isascii() and contact.isprintable() and _CONTACT.fullmatch(contact)):
            raise InputError(
                f"--wikipedia-contact is {contact!r}. Wikimedia asks for your email address, "
                "a URL or a wiki user page, in ASCII."
            )
        if not _EDITION.fullmatch(language):
            raise InputError(f"{language!r} is no Wikipedia edition. Give a code such as en or fr.")
        if url is not None and not re.match(r"https?://[^/\s]", url):
            raise InputError(f"--wikipedia-url is {url!r}. Give a URL that starts with http.")
        mirror = url and url.rstrip("/")
        self._titles_url = f"{mirror or f'https://{language}.wikipedia.org'}/w/api.php"
        self._views_url = (
            f"{mirror or 'https://wikimedia.org'}/api/rest_v1/metrics/pageviews/per-article/"
            f"{language}.wikipedia/all-access/user/{{}}/monthly/{FIRST_DAY}/{LAST_DAY}"
        )
        self._title_key = f"{self._titles_url} {language} "
        agent = f"howhard/{__version__} ({contact}) python-urllib3/{version('urllib3')}"
        self._headers = urllib3.make_headers(accept_encoding=True, user_agent=agent)
        self._pool_for = cache(connection_pool)
        self._next_request = 0.0
        self._failures_in_a_row = 0
        self.name = f"Wikipedia ({language})"
        self.bounds: tuple[float, float] | None = None
        self.failure: str | None = None

    def look_up(self, answers: Sequence[str]) -> dict[str, Lookup]:
        """Find each answer's article and its views. An article is asked for only once."""
        spellings = {answer: _spellings(answer) for answer in answers}
        with Store("wikipedia") as store:
            pages = self._pages(sorted({t for each in spellings.values() for t in each}), store)
            found = {
                answer: next((pages[t] for t in titles if pages[t] != NO_PAGE), NO_PAGE)
                for answer, titles in spellings.items()
            }
            views = self._views(sorted({each.page for each in found.values() if each.page}), store)
        return {answer: views[each.page] if each.page else each for answer, each in found.items()}

    def _pages(self, titles: Sequence[str], store: Store) -> dict[str, Lookup]:
        stored = store.get_json(self._title_key + title for title in titles)
        pages = {key.removeprefix(self._title_key): Lookup(*page) for key, page in stored.items()}
        batches = list(_batches([title for title in titles if title not in pages]))
        with progress("Wikipedia titles", len(batches)) as advance:
            for batch in batches:
                try:
                    found = _resolve(batch, self._query(batch))
                except _Failure:
                    pages |= dict.fromkeys(batch, FAILED)
                else:
                    pages |= found
                    store.put_json(
                        {self._title_key + t: [each.status, each.page] for t, each in found.items()}
                    )
                advance(1)
        return pages

    def _query(self, titles: Sequence[str]) -> list[Mapping[str, Any]]:
        """The parts of the reply, which the server may hand over in several pieces."""
        parts: list[Mapping[str, Any]] = []
        more: Mapping[str, str] | None = {}
        while more is not None:
            body = self._get(self._titles_url, {**_TITLE_QUERY, "titles": "|".join(titles), **more})
            if not isinstance(body.get("query"), dict) or len(parts) > len(titles):
                raise self._failed("the reply about titles was not understood")
            parts.append(body["query"])
            more = body.get("continue")
        self._failures_in_a_row = 0
        return parts

    def _views(self, pages: Sequence[str], store: Store) -> dict[str, Lookup]:
        urls = {
            p: self._views_url.replace("{}", quote(p.replace(" ", "_"), safe="")) for p in pages
        }
        known = store.get_json(urls.values())
        needed = [url for url in urls.values() if url not in known]
        with progress("Wikipedia page views", len(needed)) as advance:
            for url in needed:
                with suppress(_Failure):
                    known[url] = self._mean_views(url)
                    store.put_json({url: known[url]})
                advance(1)
        return {
            page: Lookup("found", page, known[url]) if url in known else FAILED
            for page, url in urls.items()
        }

    def _mean_views(self, url: str) -> float:
        body = self._get(url, {})
        try:
            by_month = {row["timestamp"]: int(row["views"]) for row in body["items"]}
        except (KeyError, TypeError, ValueError):
            raise self._failed("the reply about page views was not understood") from None
        self._failures_in_a_row = 0
        return sum(by_month.values()) / MONTHS  # Months without views are left out of the reply.

    def _get(self, url: str, query: Mapping[str, str]) -> Mapping[str, Any]:
        if self._failures_in_a_row >= _FAILURES_TO_GIVE_UP:
            raise _Failure
        for _ in range(_TRIES):
            time.sleep(max(self._next_request - time.monotonic(), 0))
            self._next_request = time.monotonic() + SECONDS_BETWEEN_REQUESTS
            try:
                reply = self._request(url, query)
            except (urllib3.exceptions.HTTPError, ValueError) as error:
                cause = type(getattr(error, "reason", error)).__name__
                reason = f"the server could not be reached ({cause})"
                continue
            body = _body(reply)
            if reply.status == HTTPStatus.NOT_FOUND and body and not query:
                body = {"items": []}  # The page exists, so it had no views in the window.
            elif reply.status >= 400 or not body or "error" in body:
                reason = f"the server answered {reply.status} {_text(reply)[:80]!r}"
                if (wait := _wait(reply)) is None:
                    break
                self._next_request = time.monotonic() + wait
                if wait > _LONGEST_WAIT:
                    self._failures_in_a_row = _FAILURES_TO_GIVE_UP
                    break
                continue
            return body
        raise self._failed(reason)

    def _request(self, url: str, query: Mapping[str, str]) -> urllib3.BaseHTTPResponse:
        pool = self._pool_for(urljoin(url, "/"))
        return pool.request(
            "GET", url, fields=query, headers=self._headers, timeout=_TIMEOUT, retries=_REDIRECTS
        )

    def _failed(self, reason: str) -> _Failure:
        self.failure = reason
        self._failures_in_a_row += 1
        return _Failure(reason)


def _body(reply: urllib3.BaseHTTPResponse) -> Mapping[str, Any]:
    try:
        body = reply.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def _text(reply: urllib3.BaseHTTPResponse) -> str:
    return reply.data.decode(errors="replace")


def _wait(reply: urllib3.BaseHTTPResponse) -> float | None:
    """Seconds until a refused request may be made again, or None if that cannot help."""
    asked = reply.headers.get("Retry-After", "")
    if asked.isdecimal():
        return max(float(asked), SECONDS_BETWEEN_REQUESTS)
    busy = reply.status == HTTPStatus.TOO_MANY_REQUESTS or reply.status >= 500
    return _SHORTEST_WAIT if busy or asked or "maxlag" in _text(reply) else None


def _spellings(answer: str) -> list[str]:
    """The titles to try, in order. Wikipedia mends the case of the first letter only."""
    title = unicodedata.normalize("NFC", " ".join(answer.split()))
    if _NOT_A_TITLE.search(title) or len(title.encode()) > 255:
        return []
    return [title, string.capwords(title)] if title.islower() and " " in title else [title]


def _batches(titles: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    for title in titles:
        if len(batch) == TITLES_PER_REQUEST or len(quote("|".join(batch))) > _LONGEST_QUERY:
            yield batch
            batch = []
        batch.append(title)
    if batch:
        yield batch


def _resolve(titles: Sequence[str], parts: Sequence[Mapping[str, Any]]) -> dict[str, Lookup]:
    """Follow each title through the reply, whose pages are in no order and may be shared."""

    def entries(name: str) -> list[Mapping[str, Any]]:
        return [entry for part in parts for entry in part.get(name, [])]

    normalised = {entry["from"]: entry["to"] for entry in entries("normalized")}
    redirects = {entry["from"]: entry for entry in entries("redirects")}
    articles = {
        page["title"]
        for page in entries("pages")
        if page.get("ns") == 0 and not page.keys() & {"missing", "invalid"}
    }
    ambiguous = {p["title"] for p in entries("pages") if "disambiguation" in p.get("pageprops", {})}

    def follow(title: str) -> Lookup:
        title, passed = normalised.get(title, title), set()
        while title in redirects:
            if title in passed or "tointerwiki" in redirects[title]:
                return NO_PAGE
            if redirects[title].get("tofragment"):
                return Lookup("section")
            passed.add(title)
            title = redirects[title]["to"]
        if title in ambiguous:
            return Lookup("ambiguous")
        return Lookup("found", title) if title in articles else NO_PAGE

    return {title: follow(title) for title in titles}
