"""A Wikipedia on loopback: the Action API for titles, and the API for page views."""

import csv
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from tests.fake_server import Answer

NO_VIEWS = {"detail": "The date(s) you used are valid, but we do not have data for those date(s)."}


@dataclass
class Wiki:
    """Articles with their views by month. `trouble` holds answers to give before the real ones."""

    views: dict
    redirects: dict = field(default_factory=dict)
    ambiguous: tuple = ()
    trouble: list = field(default_factory=list)
    broken: tuple = ()
    no_views: dict = field(default_factory=lambda: NO_VIEWS)
    requests: list = field(default_factory=list)
    url: str = ""

    def answer(self, target, agent):
        self.requests.append((target, agent))
        if self.trouble:
            return self.trouble.pop(0)
        url = urlsplit(target)
        if url.path == "/w/api.php":
            return Answer(200, self._titles(parse_qs(url.query)["titles"][0].split("|")))
        _project, _, _, article, _, start, end = url.path.split("/per-article/")[1].split("/")
        title = unquote(article).replace("_", " ")
        if title in self.broken:
            return Answer(500, b"upstream error")
        months = self.views.get(title, {"202001": 3} if title in self.redirects else {})
        items = [
            {"timestamp": f"{month}0100", "views": views}
            for month, views in months.items()
            if start[:6] <= month <= end[:6]
        ]
        return Answer(200, {"items": items}) if items else Answer(404, self.no_views)

    def _titles(self, titles):
        if len(titles) > 50:
            return {"error": {"code": "toomanyvalues"}}
        query, pages = {"normalized": [], "redirects": []}, {}
        for asked in titles:
            title = asked.split("#")[0].replace("_", " ")
            title = title[:1].upper() + title[1:]
            if title != asked:
                query["normalized"].append({"from": asked, "to": title})
            passed = set()
            while title in self.redirects and title not in passed:
                passed.add(title)
                to, _, fragment = self.redirects[title].partition("#")
                section = {"tofragment": fragment} if fragment else {}
                query["redirects"].append({"from": title, "to": to, **section})
                title = to
            pages[title] = {"ns": 14 * title.startswith("Category:"), "title": title}
            if title in self.ambiguous:
                pages[title]["pageprops"] = {"disambiguation": ""}
            elif title not in self.views:
                pages[title]["missing"] = True
        return {"query": query | {"pages": [pages[title] for title in sorted(pages, reverse=True)]}}


def recorded(folder):
    """The films' real monthly views, and the real body of a 404."""
    with (folder / "films_monthly.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    views = {
        row["article"]: {k: int(float(v)) for k, v in row.items() if k != "article" and v}
        for row in rows
    }
    replies = map(json.loads, (folder / "api_responses.jsonl").read_bytes().splitlines())
    return Wiki(views, no_views=next(json.loads(r["body"]) for r in replies if r["status"] == 404))


@contextmanager
def serving(wiki):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = wiki.answer(self.path, self.headers["User-Agent"])
            if answer.status is None:
                return
            plain = isinstance(answer.body, bytes)
            self.send_response(answer.status)
            for name, value in answer.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.body if plain else json.dumps(answer.body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        wiki.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield wiki
        finally:
            server.shutdown()
