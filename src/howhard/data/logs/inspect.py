"""Logs of Inspect, as ``.eval`` archives or JSON."""

import json
import math
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from howhard.data import limits
from howhard.data.formats.records import value_text
from howhard.data.logs.model import (
    Log,
    Measure,
    Question,
    Sample,
    chosen,
    load_json,
    number,
    short_fields,
)
from howhard.errors import InputError

# Inspect compresses with Zstandard, which zipfile reads from Python 3.14 on.
if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

_GRADES = {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0, "yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0}
_GENERATION = (
    "temperature",
    "top_p",
    "max_tokens",
    "system_message",
    "effort",
    "reasoning_effort",
    "reasoning_tokens",
)


def read_inspect(path: Path) -> Log:
    """Read a log, finished or not."""
    if path.suffix.lower() == ".eval":
        records = _archive(path)
        header = next(records)
    else:
        header = load_json(path)
        last = {(record["id"], record["epoch"]): record for record in header.get("samples") or ()}
        records = iter(last.values())
    run = header["eval"]
    setup = {**(run.get("task_args") or {}), **chosen(run, ["solver"])}
    setup |= chosen(run.get("model_generate_config"), _GENERATION)
    plan = header.get("plan") or {}
    setup |= chosen(plan.get("config"), _GENERATION)
    setup["steps"] = [[step["solver"], step.get("params")] for step in plan.get("steps") or ()]
    return Log(
        path,
        "Inspect",
        run["model"],
        run["task"].rpartition("/")[2],
        map(_sample, records),
        datetime.fromisoformat(run["created"]).astimezone(UTC).isoformat(),
        checkpoint=chosen(run.get("model_args"), ["model_path", "revision", "dtype"]),
        setup=setup,
    )


def _archive(path: Path) -> Iterator[Any]:
    """Yield the header, then one sample at a time. Of two members with one name, the last holds."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.filename: member for member in archive.infolist()}
            header = members.get("header.json") or members["_journal/start.json"]
            samples = [members[name] for name in members if name.startswith("samples/")]
            sizes = [member.file_size for member in (header, *samples)]
            limits.check(sum(sizes), limits.ARCHIVE_BYTES, "bytes when unpacked", path)
            limits.check(max(sizes), limits.SAMPLE_BYTES, "bytes for one sample", path)
            samples.sort(key=lambda member: (len(member.filename), member.filename))
            for member in (header, *samples):
                if not member.is_dir():
                    yield json.loads(archive.read(member))
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error, ZstdError) as error:
        raise InputError(
            f"{path} cannot be read as an Inspect log ({error}). Copy it again, or leave it out."
        ) from error


def _sample(record: Mapping[str, Any]) -> Sample:
    target = record.get("target") or []
    question = Question(
        _input_text(record["input"]).strip(),
        [answer.strip() for answer in ([target] if isinstance(target, str) else target)],
        [choice.strip() for choice in record.get("choices") or ()],
        short_fields(record.get("metadata") or {}),
    )
    failed = record.get("error") or record.get("invalidation")
    scores = {} if failed else dict(_scores(record.get("scores") or {}))
    return Sample(str(value_text(record["id"])), question, scores, record["epoch"])


def _input_text(given: str | list[Mapping[str, Any]]) -> str:
    """Take the user's last message; those before it are instructions and examples."""
    if isinstance(given, str):
        return given
    asked = [message["content"] for message in given if message.get("role") == "user"] or [""]
    if isinstance(asked[-1], str):
        return asked[-1]
    return "\n".join(part["text"] for part in asked[-1] if part.get("type") == "text")


def _scores(scores: Mapping[str, Any]) -> Iterable[tuple[Measure, float]]:
    for scorer, score in scores.items():
        value = score.get("value")
        if str(score.get("explanation")).startswith("Grade not found in model output"):
            # Older versions log a judge's unreadable verdict as a wrong answer.
            yield Measure(scorer), math.nan
        elif isinstance(value, dict):
            yield from ((Measure(f"{scorer}.{key}"), _worth(part)) for key, part in value.items())
        else:
            yield Measure(scorer), _worth(value)


def _worth(value: Any) -> float:
    return _GRADES.get(str(value).lower(), number(value))
