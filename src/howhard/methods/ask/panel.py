"""A panel of solvers answers questions, and code or a judge grades the replies."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from howhard.arrays import Floats
from howhard.data import limits
from howhard.errors import InputError, check_count
from howhard.methods.ask.grading import Verdict, grade
from howhard.methods.ask.keys import TextKey
from howhard.methods.ask.questions import Question
from howhard.methods.ask.styles import DEFAULT_STYLE, Style, is_style, style_named
from howhard.models import (
    Caller,
    Choice,
    ModelSpec,
    Prompt,
    Reply,
    Stage,
    choice_prompt,
    model_name,
    prompt_file,
    quote,
)

SolverSpec = ModelSpec | tuple[ModelSpec, str]
"""A model, ``"NAME#style"``, or a pair of a model and a style."""

_ATTEMPTS = 3
_CURE = "Raise --max-tokens if replies are cut off, or else try another model."


@dataclass(frozen=True)
class Solver:
    """A model in one prompt style."""

    name: str
    model: ModelSpec
    style: Style


@dataclass(frozen=True)
class Response:
    """One solver's graded reply to one question; `judged` if the judge gave the verdict."""

    verdict: Verdict
    reply: str | None = None
    judged: bool = False


@dataclass(frozen=True)
class Answers:
    """The responses of a panel: a list for each solver, with an entry for each question."""

    solvers: list[str]
    responses: list[list[Response]]

    @property
    def scores(self) -> Floats:
        """Solvers x questions: 1, 0, or NaN for missing."""
        rows = [[response.verdict.correct for response in row] for row in self.responses]
        return np.array(rows, dtype=float)

    @property
    def verdicts(self) -> dict[str, int]:
        """How many responses have each verdict."""
        counts = Counter(response.verdict for row in self.responses for response in row)
        return {verdict.value: counts[verdict] for verdict in Verdict}

    def frame(self, ids: Sequence[str]) -> pl.DataFrame:
        """The responses in long form, as ``responses.csv`` holds them."""
        rows = [
            (solver, item_id, each.verdict.correct, each.reply, each.verdict.value, each.judged)
            for solver, responses in zip(self.solvers, self.responses, strict=True)
            for item_id, each in zip(ids, responses, strict=True)
        ]
        names = {"model": str, "item_id": str, "correct": int, "reply": str, "verdict": str}
        return pl.DataFrame(rows, schema={**names, "judged": bool}, orient="row")


class Panel:
    """Solvers, and optionally a judge for the replies that code cannot settle."""

    def __init__(
        self,
        solvers: SolverSpec | Sequence[SolverSpec],
        caller: Caller,
        judge: ModelSpec | None = None,
        max_tokens: int | None = None,
    ) -> None:
        self.solvers = _solvers(solvers, caller, max_tokens)
        self._caller, self._judge = caller, judge
        if judge is not None:
            caller.check(judge)

    @property
    def settings(self) -> dict[str, object]:
        """The panel, for a summary."""
        judge = model_name(self._judge) if self._judge else None
        return {"solvers": [solver.name for solver in self.solvers], "judge": judge}

    @property
    def most_questions(self) -> int:
        """How many questions one command may put to this panel. Every reply is held in memory."""
        return limits.SOLVER_REPLIES // len(self.solvers)

    def expect(self, like: Question, count: int) -> None:
        """Tell a dry run that about `count` questions like this one will be asked later."""
        for position, solver in enumerate(self.solvers):
            prompt = _solver_prompt(solver, like)
            self._caller.expect(solver.model, prompt, _label(solver), count, int(position == 0))
        if self._judge:
            at_most = count * len(self.solvers)
            self._caller.expect(self._judge, _judge_prompt(like, ""), "Judging", at_most)

    def answer(self, questions: Sequence[Question]) -> Answers:
        """Put every question to every solver."""
        stages = [
            Stage(s.model, [_solver_prompt(s, q) for q in questions], _label(s), cure=_CURE)
            for s in self.solvers
        ]
        responses = [
            [response or Response(Verdict.NO_REPLY) for response in row]
            for row in self._caller.gather(stages)
        ]
        if self._judge:
            self._overrule(self._judge, questions, responses)
        return Answers([solver.name for solver in self.solvers], responses)

    def _overrule(
        self, judge: ModelSpec, questions: Sequence[Question], responses: list[list[Response]]
    ) -> None:
        doubtful = [
            (row, column)
            for row in responses
            for column, question in enumerate(questions)
            if row[column].verdict == Verdict.UNCLEAR
            or (row[column].verdict == Verdict.WRONG and isinstance(question.key, TextKey))
        ]
        prompts = [_judge_prompt(questions[at], row[at].reply or "") for row, at in doubtful]
        rulings = self._caller.ask(judge, prompts, "Judging")
        for (row, at), ruling in zip(doubtful, rulings, strict=True):
            verdict = Verdict(ruling.label) if ruling else Verdict.UNCLEAR
            row[at] = Response(verdict, row[at].reply, judged=ruling is not None)


def _solvers(
    specs: SolverSpec | Sequence[SolverSpec], caller: Caller, max_tokens: int | None
) -> list[Solver]:
    check_count("--max-tokens", max_tokens, 1)
    solvers = [_solver(spec, caller, max_tokens) for spec in _several(specs)]
    if not solvers:
        raise InputError("No solver was named. Give at least one with --solver.")
    for position, solver in enumerate(solvers):
        if any(
            other.name == solver.name or (other.model, other.style) == (solver.model, solver.style)
            for other in solvers[:position]
        ):
            raise InputError(
                f"The solver {solver.name} is named twice. Name it once, or give each a style "
                "of its own, as in NAME#direct."
            )
    return solvers


def _several(specs: SolverSpec | Sequence[SolverSpec]) -> Sequence[SolverSpec]:
    """A lone pair of a model and a style is one solver."""
    match specs:
        case (model, str(style)) if isinstance(specs, tuple) and is_style(style):
            return [cast("SolverSpec", (model, style))]
    return specs if isinstance(specs, Sequence) and not isinstance(specs, str) else [specs]


def _solver(spec: SolverSpec, caller: Caller, max_tokens: int | None) -> Solver:
    model: ModelSpec
    if isinstance(spec, str):
        model, _, style_name = spec.partition("#")
    else:
        model, style_name = spec if isinstance(spec, tuple) else (spec, "")
    caller.check(model)
    style = style_named(style_name or DEFAULT_STYLE)
    name = "#".join(filter(None, [model_name(model), Path(style_name).name]))
    return Solver(name, model, replace(style, max_tokens=max_tokens or style.max_tokens))


def _label(solver: Solver) -> str:
    return "".join(["Solving", *solver.name.partition("#")[1:]]).replace("#", ", ")


def _solver_prompt(solver: Solver, question: Question) -> Prompt[Response]:
    return Prompt(solver.style.request(question), partial(_read, question), _ATTEMPTS)


def _read(question: Question, reply: Reply) -> Response:
    verdict = grade(reply.text, question.key, cut_off=reply.cut_off)
    if verdict == Verdict.NO_REPLY:
        raise ValueError("it is empty or a refusal")
    return Response(verdict, reply.text.strip())


def _judge_prompt(question: Question, reply: str) -> Prompt[Choice]:
    aliases = question.key.aliases if isinstance(question.key, TextKey) else [question.reference]
    parts = {"Question": question.text, "Reference": "\nor: ".join(aliases), "Reply": reply}
    user = "\n\n".join(f"{title}:\n{quote(text)}" for title, text in parts.items())
    system = prompt_file(__package__, "prompts/judge.txt")
    return choice_prompt(system, user, [Verdict.RIGHT.value, Verdict.WRONG.value])
