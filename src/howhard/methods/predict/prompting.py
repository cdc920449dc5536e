"""What the model is asked, and how its replies are read."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, WithJsonSchema, create_model

from howhard.methods.predict.candidates import Candidate, Question, are_shares
from howhard.methods.predict.verification import verified
from howhard.models import (
    Choice,
    PartlyUsable,
    Prompt,
    Reply,
    Request,
    choice_prompt,
    json_prompt,
    prompt_file,
    quote,
)

Value = TypeVar("Value")

ATTEMPTS = 4
PAIR_LABELS = ("A", "B")

_TOKENS_PER_CANDIDATE = 90
_REFERENCES_SHOWN = 5

# The schemas hold a small model to short texts and whole numbers. Reading is more forgiving.
Score = Annotated[
    float,
    Field(ge=0, le=100),
    BeforeValidator(str),  # Otherwise true would pass for 1.
    WithJsonSchema({"type": "integer", "minimum": 0, "maximum": 100}),
]
Short = Annotated[str, WithJsonSchema({"type": "string", "maxLength": 100})]
Sentence = Annotated[str, WithJsonSchema({"type": "string", "maxLength": 200})]


class _Judged(BaseModel):
    justification: Sentence = ""
    plausibility: Score


class _Listed(BaseModel, coerce_numbers_to_str=True):
    answer: Short
    justification: Sentence = ""
    plausibility: Score


class _Rated(BaseModel):
    reason: Sentence = ""
    difficulty: Score


class Listing:
    """The listwise request for one question, which keeps the fullest list that it is given.

    Attributes
    ----------
    candidates
        Those that passed verification. Fewer than were asked for if every attempt fell short.
    best_answer
        For a question without a reference, the answer that the model holds to be right.
    """

    def __init__(self, question: Question, count: int) -> None:
        self._question, self._count = question, count
        self.candidates: list[Candidate] = []
        self.best_answer: str | None = None

    def prompt(self) -> Prompt[object]:
        """Ask for the list; a reply that fails verification is asked for again, warmer."""
        known = bool(self._question.references)
        task = f"exactly {self._count} wrong answers."
        system = _system(
            "list",
            task=f"List {task}" if known else f"Give your best answer, then list {task}",
            right="the reference answer" if known else "your best answer",
            first="" if known else '"best_answer": "...", ',
        )
        shape, room = _list_shape(self._count, known), _TOKENS_PER_CANDIDATE * (self._count + 1)
        return _warming(
            json_prompt(system, _shown(self._question), shape, self._verify, max_tokens=room)
        )

    def _verify(self, reply: BaseModel) -> None:
        listed = [
            Candidate(each.answer.strip(), each.plausibility, each.justification.strip() or None)
            for each in vars(reply)["candidates"]
        ]
        _check_scale(each.plausibility for each in listed)
        best = vars(reply).get("best_answer", "").strip()
        references = self._question.references or ((best,) if best else ())
        kept, faults = verified(listed, self._question.text, references)
        if len(listed) != self._count:
            faults.append(f"it does not list {self._count} candidates")
        if not faults or len(kept) > len(self.candidates):
            self.candidates, self.best_answer = kept[: self._count], best or None
        if faults:
            raise (PartlyUsable if kept else ValueError)(faults[0])


def options_prompt(question: Question) -> Prompt[list[Candidate]]:
    """Ask for the plausibility of a multiple-choice item's own options, all in one reply."""
    options = question.options
    numbered = [(f"Option {n}", option) for n, option in enumerate(options, 1)]
    shape, room = _options_shape(len(options)), _TOKENS_PER_CANDIDATE * (len(options) + 1)
    asked = json_prompt(_system("options"), _shown(question, *numbered), shape, max_tokens=room)

    def read(reply: Reply) -> list[Candidate]:
        return _judged(options, vars(asked.read(reply)).values())

    return _warming(Prompt(asked.request, read))


def point_prompt(question: Question, answer: str) -> Prompt[Candidate]:
    """Ask for the plausibility of one candidate, seen alone."""
    shown = _shown(question, ("Candidate", answer))
    asked = json_prompt(_system("point"), shown, _Judged, max_tokens=2 * _TOKENS_PER_CANDIDATE)
    return _warming(Prompt(asked.request, lambda reply: _judged([answer], [asked.read(reply)])[0]))


def pair_prompt(question: Question, first: str, second: str) -> Prompt[Choice]:
    """Ask which of two candidates is the more plausible."""
    shown = _shown(question, ("Candidate A", first), ("Candidate B", second))
    return _warming(choice_prompt(_system("pair"), f"{shown}\nReply with A or B.", PAIR_LABELS))


def rating_prompt(question: Question) -> Prompt[tuple[float, str]]:
    """Ask for a difficulty from 0 to 100, and the reason for it."""
    known = bool(question.references)
    system = _system(
        "rate",
        fail="not give an answer that agrees with the reference" if known else "get it wrong",
        doubt=", so that a sensible answer could differ from the reference" if known else "",
    )
    asked = json_prompt(system, _shown(question), _Rated, max_tokens=2 * _TOKENS_PER_CANDIDATE)

    def read(reply: Reply) -> tuple[float, str]:
        rated = asked.read(reply)
        _check_scale([rated.difficulty])
        return rated.difficulty, rated.reason.strip()

    return _warming(Prompt(asked.request, read))


def uncertainty_prompt(question: Question) -> Prompt[float]:
    """Have the model answer; the value is its loss per token, or NaN if it reports none."""

    def read(reply: Reply) -> float:
        if not reply.text.strip():
            raise ValueError("it is empty")
        tokens = reply.logprob_tokens or reply.output_tokens
        return -reply.logprob / tokens if reply.logprob is not None and tokens else math.nan

    request = Request(_system("answer"), quote(question.text), scored=True, max_tokens=32)
    return Prompt(request, read, attempts=1)


def _system(name: str, **values: str) -> str:
    shared = {part: _file(part) for part in ("material", "plausibility")}
    return _file(name, **shared, **values)


def _file(name: str, **values: str) -> str:
    return prompt_file(__package__, f"prompts/{name}.txt", **values)


def _shown(question: Question, *more: tuple[str, str]) -> str:
    parts = [("Question", question.text)]
    if references := question.references:
        parts.append(("Reference answer", references[0]))
    if also := references[1:_REFERENCES_SHOWN]:
        parts.append(("Also right", "\n".join(also)))
    return "\n".join(f"{label}:\n{quote(text)}" for label, text in [*parts, *more])


def _warming(prompt: Prompt[Value]) -> Prompt[Value]:
    return replace(prompt, attempts=ATTEMPTS, warmer=True)


def _judged(answers: Iterable[str], verdicts: Iterable[_Judged]) -> list[Candidate]:
    candidates = [
        Candidate(answer, verdict.plausibility, verdict.justification.strip() or None)
        for answer, verdict in zip(answers, verdicts, strict=True)
    ]
    _check_scale(each.plausibility for each in candidates)
    return candidates


def _check_scale(scores: Iterable[float]) -> None:
    if are_shares(list(scores)):
        raise ValueError("its scores run from 0 to 1, not to 100")


@cache
def _list_shape(count: int, with_reference: bool) -> type[BaseModel]:
    bounds = Field(json_schema_extra={"minItems": count, "maxItems": count})
    fields: dict[str, Any] = {} if with_reference else {"best_answer": (Short, "")}
    fields["candidates"] = (list[_Listed], bounds)
    return create_model("Listing", __config__={"coerce_numbers_to_str": True}, **fields)


@cache
def _options_shape(count: int) -> type[BaseModel]:
    fields: dict[str, Any] = {f"option_{n}": (_Judged, ...) for n in range(1, count + 1)}
    return create_model("Options", **fields)
