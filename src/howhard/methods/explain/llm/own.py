"""The user's own hypotheses: sentences, one a line."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from howhard.data.formats.text import read_text
from howhard.data.tables import ReadOptions, read_table
from howhard.errors import InputError
from howhard.methods.explain.hypotheses import Hypothesis
from howhard.methods.explain.llm.merging import count_repeats
from howhard.methods.explain.llm.proposing import LONGEST_SENTENCE
from howhard.methods.explain.llm.settings import MAX_CANDIDATES

Sentences = str | os.PathLike[str] | Sequence[str]
"""A text file's path, or the sentences themselves."""

_LIST_MARK = re.compile(r"^(?:[-*•]|\d+[.)]) ")
_HEADER = re.compile(r'"?(hypothes[ie]s)"?(?:[,;\t]|$)', re.IGNORECASE)
_SPREADSHEET_CELL = re.compile(r'^"((?:[^"]|"")*)"$')
_ABOUT_THE_ANSWER = re.compile(r"\b(?:reference (?:answer|solution)|answer key)", re.IGNORECASE)


def read_hypotheses(source: Sentences, encoding: str | None = None) -> list[Hypothesis]:
    """Read sentences, less list marks. Blank lines, repeats and # comments are skipped."""
    if isinstance(source, str | os.PathLike):
        origin, lines = str(source), _lines(Path(source), encoding)
    else:
        origin, lines = "hypotheses", list(source)
    hypotheses = []
    for number, line in enumerate(lines, start=1):
        sentence = _LIST_MARK.sub("", " ".join(line.split()))
        if len(sentence) > LONGEST_SENTENCE:
            raise InputError(
                f"{origin}, line {number} has {len(sentence):,} characters. Write one hypothesis "
                f"a line, in {LONGEST_SENTENCE} characters at most."
            )
        if sentence and not sentence.startswith("#"):
            on_answer = _ABOUT_THE_ANSWER.search(sentence)
            hypotheses.append(Hypothesis(sentence, "user", "answer" if on_answer else "question"))
    if not 1 <= len(hypotheses) <= MAX_CANDIDATES:
        raise InputError(
            f"{origin} holds {len(hypotheses):,} hypotheses. Write 1 to {MAX_CANDIDATES:,} "
            "sentences, one a line, such as: Solving it requires converting units."
        )
    return list(count_repeats(hypotheses))


def _lines(path: Path, encoding: str | None) -> list[str]:
    """A text file's lines, or a table's first column if that is headed "hypothesis"."""
    lines = read_text(path, encoding).splitlines()
    header = _HEADER.match(lines[0]) if lines else None
    if header and header.end() < len(lines[0]):
        cells = read_table(path, ReadOptions(encoding=encoding)).text(header[1])
        return ["", *cells.fill_null("")]
    if header:
        lines[0] = ""
    return [_SPREADSHEET_CELL.sub(lambda cell: cell[1].replace('""', '"'), line) for line in lines]
