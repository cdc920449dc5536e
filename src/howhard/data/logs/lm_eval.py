"""Logs of lm-evaluation-harness, written with ``--log_samples``."""

import glob
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from howhard.data import names
from howhard.data.choices import as_list, find_references, split_question, spread_choices
from howhard.data.formats.json_text import json_values
from howhard.data.formats.records import value_text
from howhard.data.formats.text import open_text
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

UNNAMED_FILTER = "unnamed-"
_FILE_NAME = re.compile(r"(?:samples_)?(?P<task>.+?)(?:_(?P<stamp>\d{4}-\d\d-\d\dT[\d.:-]*\d))?")
_PREFERRED = ("acc", "exact_match", "acc_norm", "prompt_level_strict_acc", "math_verify", "pass@1")
_CHECKPOINT = (
    "pretrained",
    "revision",
    "subfolder",
    "gguf_file",
    "dtype",
    "quantization",
    "load_in_8bit",
    "load_in_4bit",
    "enable_thinking",
)
_CONTEXT = ("passage", "context", "paragraph", "story", "article", "narrative", "premise")
_QUESTION = (*(name for name in names.TEXT if name not in _CONTEXT), "ctx", "goal", "hypothesis")
_NOT_METRICS = ("doc_id", "target", "filter", "doc_hash", "prompt_hash", "target_hash")


def read_lm_eval(path: Path) -> Log:
    """Read a samples file, and the results file of the same run if it lies beside it."""
    stem = re.sub(r"\.jsonl?(\.gz)?$", "", path.name, flags=re.IGNORECASE)
    task, stamp = match.groups("") if (match := _FILE_NAME.fullmatch(stem)) else (stem, "")
    results = _results(path.parent, stamp)
    configs = results.get("configs") or {}
    task = max((name for name in configs if task.endswith(name)), key=len, default=task)
    config = configs.get(task, {})
    arguments = _model_arguments(results.get("config", {}).get("model_args"))
    folder = path.resolve().parent.name
    model = results.get("model_name") or arguments.get("pretrained") or folder.replace("__", "/")
    setup = chosen(config, ["num_fewshot", "generation_kwargs", "doc_to_text", "description"])
    setup |= chosen(results, ["chat_template_sha", "system_instruction_sha"])
    if not results and "__" not in folder:
        # Nothing says that two runs in this folder are of the same model.
        setup["run"] = stamp or path.name
    samples = _samples(path, config, (results.get("higher_is_better") or {}).get(task) or {})
    checkpoint = chosen(arguments, _CHECKPOINT) if results else None
    harness = "lm-evaluation-harness"
    return Log(path, harness, model, task, samples, stamp, _PREFERRED, checkpoint, setup)


def _results(folder: Path, stamp: str) -> dict[str, Any]:
    for path in sorted(folder.glob(f"*_{glob.escape(stamp)}.json" if stamp else "results.json")):
        if not path.name.startswith("samples_"):
            return dict(load_json(path))
    return {}


def _model_arguments(arguments: str | Mapping[str, Any] | None) -> dict[str, str]:
    if isinstance(arguments, str):
        return dict(re.findall(r"([^,=\s]+)=([^,]*)", arguments))
    return {name: str(value) for name, value in (arguments or {}).items()}


def _samples(
    path: Path, config: Mapping[str, Any], higher_is_better: Mapping[str, Any]
) -> Iterator[Sample]:
    """Before version 0.4.7 rows do not name their filter; a question's nth row is the nth's."""
    filters = [entry["name"] for entry in config.get("filter_list") or ()]
    seen: Counter[Any] = Counter()
    for row in _rows(path):
        doc_id = value_text(row["doc_id"])
        turn = seen[doc_id]
        seen[doc_id] += 1
        by_turn = filters[turn] if turn < len(filters) else f"{UNNAMED_FILTER}{turn + 1}"
        scores = {
            Measure(metric, row.get("filter", by_turn)): number(row.get(metric))
            for metric in row.get("metrics") or row
            if metric not in _NOT_METRICS and higher_is_better.get(metric) is not False
        }
        yield Sample(str(doc_id), _question(row), scores)


def _rows(path: Path) -> Iterator[Any]:
    with open_text(path) as file:
        for _, value in json_values(file, path, unique_keys=False):
            yield from value if isinstance(value, list) else [value]


def _question(row: Mapping[str, Any]) -> Question:
    doc = {name.lower(): value for name, value in row["doc"].items()}
    requests = _requests(row.get("arguments"))
    text_fields, choice_fields = _fields(tuple(doc))
    text = "\n\n".join(doc[name].strip() for name in text_fields if isinstance(doc[name], str))
    if not text:
        prompt = str(requests[0][0]) if requests else ""
        parts = (doc[name] for name in doc if name not in (*names.ANSWER, *choice_fields))
        texts = (part for part in parts if isinstance(part, str) and len(part) > 3)
        text = "\n\n".join(part for part in texts if part in prompt)
    choices = _choices(doc, choice_fields, text, requests)
    details = {name: doc[name] for name in doc if name not in (*text_fields, *choice_fields)}
    return Question(text, _answers(row, doc, choices, requests), choices, short_fields(details))


@cache
def _fields(fields: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """Name the fields that make up the question, which unlike the prompt has no examples."""
    context, question = (
        [name for name in group if name in fields] for group in (_CONTEXT, _QUESTION)
    )
    listed = [name for name in (*names.CHOICES, "mc1_targets") if name in fields]
    by_name = {names.fold(name): name for name in fields}
    choices = listed[:1] or spread_choices(lambda name: by_name.get(names.fold(name)))
    return context[:1] + question[:1], choices


def _requests(arguments: Any) -> list[list[Any]]:
    """Return each request as a prompt and a continuation or settings."""
    if isinstance(arguments, dict):
        return [list(request.values()) for request in arguments.values()]
    return [list(request) for request in arguments or ()]


def _choices(
    doc: Mapping[str, Any], fields: Sequence[str], text: str, requests: Sequence[Sequence[Any]]
) -> list[str]:
    given = as_list(doc[fields[0]] if len(fields) == 1 else [doc[name] for name in fields])
    if given:
        return [(choice or "").strip() for choice in given]
    same_prompt = len(requests) > 1 and all(asked[0] == requests[0][0] for asked in requests)
    if same_prompt and isinstance(requests[0][1], str) and not split_question(text)[1]:
        return [continuation.strip() for _, continuation, *_ in requests]
    return []


def _answers(
    row: Mapping[str, Any],
    doc: Mapping[str, Any],
    choices: list[str],
    requests: Sequence[Sequence[Any]],
) -> list[str]:
    target = value_text(row.get("target")) or ""
    if choices and len(requests) > 1:
        if target.isdecimal() and int(target) < len(choices):
            return [choices[int(target)]]
        if requests[0][0] != requests[1][0]:
            # The choices fill a gap in the prompt, so the target is only the text after the gap.
            key = value_text(doc.get("answer"))
            index = find_references([key], [choices], from_one=True)[0]
            return [] if index is None else [choices[index]]
    return [answer.strip() for answer in as_list(target) or [target] if answer]
