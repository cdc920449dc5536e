"""The column names howhard recognises, most telling first."""

import re
from collections.abc import Sequence
from functools import lru_cache

ITEM = ("item_id", "question_id", "item", "qid", "problem_id", "instance_id", "sample_id", "doc_id")
ITEM_ID = (*ITEM, "example_id", "text_id", "sentence_id", "id", "uid", "unique_id", "idx")
TEXT = (
    "question",
    "text",
    "question_text",
    "item_text",
    "problem",
    "sentence",
    "prompt",
    "input",
    "query",
    "stem",
    "passage",
)
ANSWER = (
    "answer",
    "answers",
    "correct_answer",
    "reference_answer",
    "gold_answer",
    "answer_key",
    "reference",
    "gold",
    "target",
    "ground_truth",
    "solution",
    "label",
)
ALIASES = ("aliases", "answer_aliases", "accepted_answers")
CHOICES = ("choices", "options", "answer_choices", "endings")
MODEL = (
    "model",
    "model_name",
    "model_id",
    "subject_id",
    "solver",
    "system",
    "llm",
    "respondent",
    "respondent_id",
    "person",
    "person_id",
    "student",
    "student_id",
    "participant",
)
SCORE = ("correct", "is_correct", "correctness", "score", "resp", "acc", "exact_match")
OTHER_SCORE = (
    "response",
    "result",
    "value",
    "outcome",
    "accuracy",
    "passed",
    "success",
    "solved",
    "grade",
    "em",
    "f1",
    "y",
)
TASK = ("task", "dataset", "benchmark", "subset")
ATTEMPT = ("attempt", "epoch", "trial", "repeat", "run", "seed", "wave", "rater")


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """Return what stays of a name without letter case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", name.casefold())


_KNOWN = frozenset(map(fold, (*ITEM_ID, *TEXT, *ANSWER, *CHOICES, *MODEL, *SCORE, "rating")))


def is_known(name: str) -> bool:
    """Say whether a cell reads as one of the usual column names."""
    return len(name) < 40 and fold(name) in _KNOWN


def quoted(names: Sequence[str], most: int = 5) -> str:
    """List names for an error message, so that stray spaces and empty names show."""
    shown = ", ".join(
        repr(name if len(name) <= 100 else f"{name[:97]}...") for name in names[:most]
    )
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
