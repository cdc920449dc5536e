"""Details files of lighteval, written with ``--save-details``."""

import ast
import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from howhard.data.choices import split_question
from howhard.data.formats.parquet import read_parquet
from howhard.data.formats.records import value_text
from howhard.data.logs.model import Log, Measure, Question, Sample, number

FILE_NAME = re.compile(
    r"details_(?P<task>.+?)(?:\|(?P<shots>\d+))?_(?P<stamp>\d{4}-\d\d-\d\dT[\d.:-]*\d)\.parquet"
)
_PREFERRED = ("acc", "acc_norm", "extractive_match", "qem", "em", "prompt_level_strict_acc", "f1")
_COLUMNS = ("doc", "metric", "example", "metrics", "choices", "gold", "gold_index")


def read_lighteval(path: Path) -> Log:
    """Read a details file. Its folders name the model: ``details/ORG/MODEL/STAMP/``."""
    name = FILE_NAME.fullmatch(path.name)
    assert name is not None
    folders = [part for part in path.resolve().parent.parts if part != name["stamp"]]
    after_details = folders[::-1].index("details") if "details" in folders[:-1] else 1
    setup = {"few_shot": name["shots"]}
    if name["stamp"] != path.resolve().parent.name:
        # Out of its own folder, nothing says that two files are of the same model.
        setup["run"] = name["stamp"]
    model = "/".join(folders[-max(after_details, 1) :])
    return Log(
        path,
        "lighteval",
        model,
        name["task"],
        _samples(path),
        name["stamp"],
        _PREFERRED,
        None,
        setup,
    )


def _samples(path: Path) -> Iterator[Sample]:
    """Up to version 0.10 rows are shuffled and have no id, so the question's digest serves."""
    seen: Counter[str] = Counter()
    for row in read_parquet(path, columns=_COLUMNS).iter_rows(named=True):
        doc = row.get("doc") or row
        question = _question(doc)
        item_id = value_text(doc.get("id")) or _digest(question)
        seen[item_id] += 1
        metrics = _value(row["metric" if "metric" in row else "metrics"]) or {}
        scores = {Measure(name): number(value) for name, value in metrics.items()}
        yield Sample(item_id, question, scores, seen[item_id])


def _question(doc: Mapping[str, Any]) -> Question:
    choices = [str(choice).strip() for choice in _value(doc.get("choices")) or ()]
    indexes = _value(doc.get("gold_index"))
    indexes = [indexes] if isinstance(indexes, int) else indexes or []
    answers = [choices[index] for index in indexes if 0 <= index < len(choices)]
    answers = answers or [str(gold).strip() for gold in _value(doc.get("gold")) or ()]
    text = doc["query" if "query" in doc else "example"].strip()
    # An open question lists its accepted answers as choices. Bare letters point into the text.
    lettered = all(len(choice) == 1 and choice.isalpha() for choice in choices)
    offered = len(choices) > len(answers) and not (lettered and split_question(text)[1])
    return Question(text, answers, choices if offered else ())


def _value(cell: Any) -> Any:
    """Early versions stored lists and mappings as printed Python."""
    return ast.literal_eval(cell) if isinstance(cell, str) else cell


def _digest(question: Question) -> str:
    content = "\n".join([question.text, *sorted(question.choices)])
    return hashlib.sha256(content.encode()).hexdigest()[:12]
