"""Dry runs: the calls, tokens and batch rounds that a command still needs."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, ParamSpec

import polars as pl

from howhard.data.runs import Run
from howhard.models.request import Request

Arguments = ParamSpec("Arguments")

_TOTALS = ("calls", "input_tokens", "max_output_tokens", "batch_rounds")


@dataclass(frozen=True)
class PlannedStage:
    """A row of a plan; ``estimated`` if its prompts depend on replies that are yet to come."""

    stage: str
    model: str
    calls: int
    input_tokens: int
    max_output_tokens: int
    batch_rounds: int
    estimated: bool

    @classmethod
    def of(cls, stage: str, model: str, requests: Sequence[Request]) -> "PlannedStage":
        """The row for requests that are known."""
        tokens = sum(request.estimated_tokens for request in requests)
        longest = sum(request.max_tokens for request in requests)
        return cls(stage, model, len(requests), tokens, longest, 0, estimated=False)

    def scaled_to(self, calls: int, batch_rounds: int) -> "PlannedStage":
        """An estimate for another number of calls like these."""
        return replace(
            self,
            calls=calls,
            input_tokens=math.ceil(self.input_tokens * calls / self.calls),
            max_output_tokens=math.ceil(self.max_output_tokens * calls / self.calls),
            batch_rounds=batch_rounds,
            estimated=True,
        )


class DryRunStop(Exception):
    """A dry run has reached its first call, and carries the plan out to `plannable`."""

    def __init__(self, stages: Sequence[PlannedStage]) -> None:
        self.stages = stages


def plannable(verb: Callable[Arguments, Run]) -> Callable[Arguments, Run]:
    """Make a verb that is given ``dry_run=True`` return a run holding only its plan.

    The verb runs as usual on cached replies, up to the first call that it would have to make.
    """

    @functools.wraps(verb)
    def planned(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Run:
        if not kwargs.get("dry_run"):
            return verb(*args, **kwargs)
        stages: Sequence[PlannedStage] = ()
        try:
            verb(*args, **kwargs)
        except DryRunStop as stop:
            stages = stop.stages
        return Run(verb.__name__, pl.DataFrame(), {"dry_run": _summarise(stages)})

    return planned


def _summarise(stages: Sequence[PlannedStage]) -> dict[str, Any]:
    rows = [asdict(stage) for stage in stages]
    return {total: sum(row[total] for row in rows) for total in _TOTALS} | {"stages": rows}
