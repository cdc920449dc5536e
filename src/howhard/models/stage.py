"""One model's share of a job: its prompts, through the cache, the calls and the retries."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic

from howhard.errors import HowhardError
from howhard.models.budget import Budget
from howhard.models.cache import ReplyCache
from howhard.models.prompts import Prompt, Value
from howhard.models.request import Failure, ModelSpec, Reply, Request
from howhard.models.routes import Route
from howhard.progress import progress

_WARMER_BY = 0.1
_EXCERPT_LENGTH = 120


@dataclass(frozen=True)
class Stage(Generic[Value]):
    """Prompts for one model, under a label such as ``Rating`` for progress bars and plans.

    A stage stops early when most of its replies are unusable, unless it is ``patient``.
    """

    model: ModelSpec
    prompts: Sequence[Prompt[Value]]
    label: str
    patient: bool = False


@dataclass
class _Job:
    prompt: Prompt[Any]
    request: Request  # the attempt to make next
    attempts_left: int
    value: Any = None
    answered: bool = False


class StageRun:
    """Works through a stage in waves: every first attempt, then every retry, and so on."""

    def __init__(self, stage: Stage[Any], route: Route, cache: ReplyCache, budget: Budget) -> None:
        self._stage, self._route, self._cache, self._budget = stage, route, cache, budget
        self._jobs = [
            _Job(prompt, prompt.request, min(prompt.attempts, route.max_attempts))
            for prompt in stage.prompts
        ]
        self._first_attempts = 0
        self._reasons: Counter[str] = Counter()

    def values(self) -> list[Any]:
        """The value of each prompt so far, or None."""
        return [job.value for job in self._jobs]

    def missing(self) -> int:
        """How many prompts have no usable reply."""
        return sum(not job.answered for job in self._jobs)

    def needed(self) -> list[Request]:
        """Settle what replies at hand can settle, and return the requests that need a call."""
        unsettled = self._open_jobs()
        while unsettled:
            stored = self._cache.get(self._route, [self._slot(job) for job in unsettled])
            unsettled = [
                job
                for job, reply in zip(unsettled, stored, strict=True)
                if self._recall(job, reply) and job.attempts_left
            ]
        return list({job.request.key: job.request for job in self._open_jobs()}.values())

    def call(self) -> None:
        """Make the calls needed, until each prompt has a value or has run out of attempts."""
        while requests := self.needed():
            asking: dict[str, list[_Job]] = {}
            for job in self._open_jobs():
                asking.setdefault(job.request.key, []).append(job)
            again = ", again" if requests[0].attempt else ""
            title = f"{self._stage.label}{again} ({self._route.name})"
            with progress(title, len(requests)) as advance:
                self._route.send(requests, self._budget, self._receiver(asking, advance))

    def _open_jobs(self) -> list[_Job]:
        return [job for job in self._jobs if job.attempts_left]

    def _slot(self, job: _Job) -> Request:
        # A served model's usable reply is filed under the first attempt and its failures are not
        # filed, so a rerun repeats only what never worked. A repeatable model would fail again.
        return job.request if self._route.repeatable else job.prompt.request

    def _recall(self, job: _Job, stored: Reply | None) -> bool:
        """Settle a job from a results file or the cache; return whether it moved on."""
        if delivered := self._route.delivered(job.request, self._budget):
            self._accept(job, delivered)
            return True
        if stored is None or not (self._route.repeatable or _fault(job, stored) is None):
            return False
        self._budget.usage.cached += 1
        self._settle(job, stored)
        return True

    def _receiver(
        self, asking: dict[str, list[_Job]], advance: Callable[[int], None]
    ) -> Callable[[Request, Reply | Failure], None]:
        def receive(request: Request, outcome: Reply | Failure) -> None:
            self._budget.count_tokens(outcome)
            for job in asking[request.key]:
                self._accept(job, outcome)
            advance(1)
            self._stop_if_hopeless(outcome)

        return receive

    def _accept(self, job: _Job, outcome: Reply | Failure) -> None:
        slot = self._slot(job)
        self._settle(job, outcome)
        self._budget.usage.unusable += not job.answered
        if isinstance(outcome, Reply) and (job.answered or self._route.repeatable):
            self._cache.put(self._route, slot, outcome)

    def _settle(self, job: _Job, outcome: Reply | Failure) -> None:
        fault = outcome.reason if isinstance(outcome, Failure) else _fault(job, outcome)
        if job.request is job.prompt.request:
            self._first_attempts += 1
            self._reasons.update([fault] if fault else [])
        if fault is None or (isinstance(outcome, Failure) and outcome.final):
            job.attempts_left = 0
            return
        retry = self._retry(job, cut_off=isinstance(outcome, Reply) and outcome.cut_off)
        job.attempts_left = 0 if retry == job.request else job.attempts_left - 1
        job.request = retry

    def _retry(self, job: _Job, cut_off: bool) -> Request:
        request = job.request
        temperature = round(request.temperature + _WARMER_BY * job.prompt.warmer, 6)
        may_differ = temperature > 0 or not self._route.repeatable
        return replace(
            request,
            temperature=temperature,
            max_tokens=2 * job.prompt.request.max_tokens if cut_off else request.max_tokens,
            attempt=request.attempt + may_differ,
        )

    def _stop_if_hopeless(self, latest: Reply | Failure) -> None:
        failed, made = self._reasons.total(), self._first_attempts
        # Four standard errors over a half: 17 failures in a row, or 71 in the first 100.
        if self._stage.patient or failed <= made / 2 + 2 * math.sqrt(made):
            return
        example = (
            f" The last was {latest.text[:_EXCERPT_LENGTH]!r}." if isinstance(latest, Reply) else ""
        )
        raise HowhardError(
            f"{self._stage.label} stopped early: {failed} of {made} replies from "
            f"{self._route.name} were unusable, most often because "
            f"{self._reasons.most_common(1)[0][0]}.{example} Try another model."
        )


def _fault(job: _Job, reply: Reply) -> str | None:
    """Read the reply into the job, or say why it is unusable."""
    try:
        job.value = job.prompt.read(reply)
    except ValueError as error:
        if reply.cut_off:
            return "the reply was cut off"
        return f"the reply was rejected ({' '.join(str(error).split())[:_EXCERPT_LENGTH]})"
    job.answered = True
    return None
