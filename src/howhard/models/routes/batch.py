"""Calls made elsewhere, through request and result files in OpenAI's Batch format."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from howhard.data.formats.text import read_text
from howhard.errors import InputError, WaitingForBatch
from howhard.models.budget import Budget
from howhard.models.request import Failure, Reply, Request, digest
from howhard.models.routes import Route
from howhard.models.routes.chat import (
    LONGEST_ERROR,
    chat_body,
    decoded,
    error_text,
    read_completion,
    thought_too_long,
)
from howhard.models.routes.quirks import Quirk, batch_quirks, refused_quirk

MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000
_NEVER_RAN = re.compile("batch_expired|batch_cancelled")

Line = dict[str, Any]


class BatchFolder:
    """The files ``requests-N.jsonl`` and ``results-N.jsonl``, read once, on first use."""

    def __init__(self, path: str | Path | None) -> None:
        self.path = Path(path) if path else None

    @cached_property
    def requests(self) -> dict[int, dict[str, Line]]:
        """The bodies that each request file holds, by ``custom_id``."""
        return {
            number: {line["custom_id"]: line.get("body", {}) for line in _read_lines(path)}
            for number, path in self._files("requests")
        }

    @cached_property
    def results(self) -> list[tuple[int, Line]]:
        """Every result line, with the number of its file."""
        written = {key for bodies in self.requests.values() for key in bodies}
        results = []
        for number, path in self._files("results"):
            lines = _read_lines(path)
            if any("response" not in line and "error" not in line for line in lines):
                raise InputError(f"{path} has lines with no `response`. Save the results there.")
            ids = [line["custom_id"] for line in lines]
            if ids and number in self.requests and written.isdisjoint(ids):
                raise InputError(
                    f"No custom_id in {path} is that of a request in its folder. "
                    f"Save the results of requests-{number}.jsonl there."
                )
            results += [(number, line) for line in lines]
        return results

    def wait_for(
        self, needed: Mapping["BatchRoute", Sequence[Request]], budget: Budget
    ) -> NoReturn:
        """Write those requests that are not out already, and stop until they are answered."""
        returned = {number for number, _ in self.results}
        out = {key: n for n, bodies in self.requests.items() if n not in returned for key in bodies}
        lines = [route.lines(requests) for route, requests in needed.items()]
        budget.spend(sum(map(len, lines)))
        numbers = {out[key] for of_model in lines for key in of_model if key in out}
        number = max(returned | self.requests.keys(), default=0)
        # A batch may name only one model.
        for of_model in lines:
            for content in _split([line for key, line in of_model.items() if key not in out]):
                number += 1
                numbers.add(number)
                self._write(number, content)
        keys = [key for of_model in lines for key in of_model]
        retries = sum(bool(request.attempt) for each in needed.values() for request in each)
        repeats = self._repeats(set(keys), retries, returned)
        raise WaitingForBatch(self._instructions(sorted(numbers), len(keys), repeats))

    def _repeats(self, keys: set[str], retries: int, returned: set[int]) -> list[str]:
        """Why some requests are asked again, so that the cause can be mended before they are."""
        sent = {key for number in returned for key in self.requests.get(number, ())} & keys
        absent = sent - {line["custom_id"] for _, line in self.results}
        sentences = []
        if absent:
            sentences.append(
                f"Asked again, since no results file has a line for them: {len(absent):,}. If the "
                "batch has an error file, save it beside its output as results-N-errors.jsonl."
            )
        if failed := retries + len(sent - absent):
            errors = Counter(filter(None, (_error(line) for _, line in self.results)))
            said = f" The commonest error: {errors.most_common(1)[0][0]}" if errors else ""
            sentences.append(f"Asked again, after an error or an unusable reply: {failed:,}.{said}")
        return sentences

    def _files(self, kind: str) -> list[tuple[int, Path]]:
        paths = self.path.glob(f"{kind}-*.jsonl") if self.path else ()
        named = [(re.match(rf"{kind}-(\d+)", path.name), path) for path in paths]
        return sorted((int(match[1]), path) for match, path in named if match)

    def _file(self, kind: str, number: int) -> Path:
        if self.path is None:
            raise InputError("A batch/ model needs a folder for its files. Pass batch_dir=...")
        return self.path / f"{kind}-{number}.jsonl"

    def _write(self, number: int, content: bytes) -> None:
        path = self._file("requests", number)
        draft = path.with_suffix(".part")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(content)
            draft.replace(path)
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}. Use another --out.") from None

    def _instructions(self, numbers: Sequence[int], total: int, repeats: Sequence[str]) -> str:
        pairs = [f"  {self._file('requests', n)} -> {self._file('results', n)}" for n in numbers]
        return "\n".join([
            f"Waiting for the results of {total:,} batch request{'s' * (total != 1)}.",
            *repeats,
            "Submit each request file as a batch, and save its output under the name beside it:",
            *pairs,
            "Then run the same command again.",
        ])  # fmt: skip


class BatchRoute(Route):
    """One model's view of the folder."""

    # Each further attempt costs the user a round trip.
    max_attempts = 2

    def __init__(self, model: str, folder: BatchFolder) -> None:
        self.name = self.identity = f"batch/{model}"
        self._model, self._folder = model, folder
        self._counted: set[str] = set()

    def lines(self, requests: Sequence[Request]) -> dict[str, bytes]:
        """The request file's lines, by ``custom_id``."""
        lines = {}
        for request in requests:
            body = chat_body(self._model, request, self._quirks)
            line = {"custom_id": self._id(request), "method": "POST", "url": "/v1/chat/completions"}
            lines[line["custom_id"]] = json.dumps(line | {"body": body}).encode() + b"\n"
        return lines

    def delivered(self, request: Request, budget: Budget) -> Reply | Failure | None:
        key = self._id(request)
        if key not in self._answers:
            return None
        line = self._answers[key]
        error = _error(line)
        outcome = Failure(error) if error else read_completion(line["response"]["body"], request)
        if key not in self._counted:
            self._counted.add(key)
            budget.usage.calls += 1
            budget.count_tokens(outcome)
        return outcome

    def _id(self, request: Request) -> str:
        return digest(self._model, request.key)

    @cached_property
    def _answers(self) -> dict[str, Line]:
        """Result lines by id, less those whose request never reached the model."""
        answers: dict[str, Line] = {}
        for number, line in self._folder.results:
            error = _error(line)
            if not error:
                answers[line["custom_id"]] = line
            elif not _NEVER_RAN.search(error) and not self._lesson(number, line):
                answers.setdefault(line["custom_id"], line)
        return answers

    @cached_property
    def _quirks(self) -> frozenset[Quirk]:
        lessons = (self._lesson(number, line) for number, line in self._folder.results)
        return batch_quirks(self._model).union(filter(None, lessons))

    def _lesson(self, number: int, line: Line) -> Quirk | None:
        """What a result shows that this model's next requests must do differently."""
        body = self._folder.requests.get(number, {}).get(line["custom_id"], {})
        if body.get("model") != self._model:
            return None
        if error := _error(line):
            return refused_quirk(error, body)
        return Quirk.THINKS if thought_too_long(line["response"]["body"]) else None


def _error(line: Line) -> str | None:
    response = line.get("response")
    body = response.get("body") if isinstance(response, dict) else None
    if line.get("error") or not isinstance(response, dict) or not isinstance(body, dict):
        return error_text(line)[:LONGEST_ERROR]
    failed = body.get("error") or response.get("status_code", 200) != 200
    return error_text(body)[:LONGEST_ERROR] if failed else None


def _read_lines(path: Path) -> list[Line]:
    lines = []
    for number, text in enumerate(read_text(path).split("\n"), start=1):
        line = decoded(text)
        if isinstance(line, dict) and isinstance(line.get("custom_id"), str):
            lines.append(line)
        elif text.strip():
            raise InputError(
                f"{path}, line {number} is not a JSON object with a custom_id. "
                "Download the file again, or delete that line."
            )
    return lines


def _split(lines: Sequence[bytes]) -> Iterator[bytes]:
    """Join lines into as few files as the Batch API's limits allow."""
    start = size = 0
    for place, line in enumerate(lines):
        if place - start == MAX_REQUESTS or (size and size + len(line) > MAX_BYTES):
            yield b"".join(lines[start:place])
            start, size = place, 0
        size += len(line)
    if size:
        yield b"".join(lines[start:])
