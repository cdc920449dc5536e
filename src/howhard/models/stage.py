"""One model's share of a job: its prompts, through the cache, the calls and the retries."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic

from howhard.errors import HowhardError
from howhard.models.budget import Budget
from howhard.models.cache import ReplyCache
from howhard.models.prompts import PartlyUsable, Prompt, Value
from howhard.models.request import Failure, ModelSpec, Reply, Request
from howhard.models.routes import Route
from howhard.progress import progress

_WARMER_BY = 0.1
_EXCERPT_LENGTH = 120


@dataclass(frozen=True)
class Stage(Generic[Value]):
    """Prompts for one model, under a label such as ``Rating`` for progress bars and plans.

    A stage stops early when most of its replies are unusable, unless it is ``patient``, and its
    message then ends with the ``cure``.
    """

    model: ModelSpec
    prompts: Sequence[Prompt[Value]]
    label: str
    patient: bool = False
    cure: str = "Try another model."


@dataclass
class _Job:
    prompt: Prompt[Any]
    request: Request  # the attempt to make next
    attempts_left: int
    value: Any = None
    fault: str | None = None
    partly_usable: bool = False  # of the latest reply
    parts_kept: int = 0

    def read(self, outcome: Reply | Failure) -> bool:
        """Take the value of a usable reply, or else the reason that there is none."""
        self.partly_usable = False
        if isinstance(outcome, Failure):
            self.fault = outcome.reason
            return False
        try:
            self.value = self.prompt.read(outcome)
        except ValueError as error:
            self.partly_usable = isinstance(error, PartlyUsable)
            reason = " ".join(str(error).split())[:_EXCERPT_LENGTH]
            self.fault = "the reply was " + (
                "cut off" if outcome.cut_off else f"unusable ({reason})"
            )
            return False
        self.fault, self.attempts_left = None, 0
        return True

    def prepare_retry(self, outcome: Reply | Failure, repeatable: bool) -> None:
        """Move on to the next attempt, unless it could not end differently."""
        temperature = round(self.request.temperature + _WARMER_BY * self.prompt.warmer, 6)
        cut_off = isinstance(outcome, Reply) and outcome.cut_off
        retry = replace(
            self.request,
            temperature=temperature,
            max_tokens=2 * self.prompt.request.max_tokens if cut_off else self.request.max_tokens,
            attempt=self.request.attempt + (temperature > 0 or not repeatable),
        )
        futile = retry == self.request or (isinstance(outcome, Failure) and outcome.final)
        self.request, self.attempts_left = retry, 0 if futile else self.attempts_left - 1


class StageRun:
    """Works through a stage in waves: every first attempt, then every retry, and so on."""

    def __init__(self, stage: Stage[Any], route: Route, cache: ReplyCache, budget: Budget) -> None:
        self.stage, self.route, self._cache, self._budget = stage, route, cache, budget
        self._jobs = [
            _Job(prompt, prompt.request, min(prompt.attempts, route.max_attempts))
            for prompt in stage.prompts
        ]
        self._tried: set[str] = set()
        self._first_faults: Counter[str] = Counter()

    def values(self) -> list[Any]:
        """The value of each prompt so far, or None."""
        return [job.value for job in self._jobs]

    def faults(self) -> list[str]:
        """Why each prompt without a reply of any use has none."""
        return [job.fault for job in self._jobs if job.fault and not job.parts_kept]

    def needed(self) -> list[Request]:
        """Settle what replies at hand can settle, and return the requests that need a call."""
        jobs = self._open_jobs()
        while jobs:
            stored = self._cache.get(self.route, [self._slot(job) for job in jobs])
            jobs = [
                job
                for job, reply in zip(jobs, stored, strict=True)
                if self._recall(job, reply) and job.attempts_left
            ]
            self._cache.save()
        return list({job.request.key: job.request for job in self._open_jobs()}.values())

    def call(self) -> None:
        """Make the calls needed, until each prompt has a value or has run out of attempts."""
        while requests := self.needed():
            asking: dict[str, list[_Job]] = {}
            for job in self._open_jobs():
                asking.setdefault(job.request.key, []).append(job)
            title = f"{self.stage.label}{', again' * bool(requests[0].attempt)} ({self.route.name})"
            with progress(title, len(requests)) as advance:
                self.route.send(requests, self._budget, partial(self._receive, asking, advance))

    def _open_jobs(self) -> list[_Job]:
        return [job for job in self._jobs if job.attempts_left]

    def _slot(self, job: _Job) -> Request:
        # A served model's failures are not filed and take up no attempt's place, so a rerun repeats
        # only what never worked. A repeatable model would fail again.
        if self.route.repeatable:
            return job.request
        first = job.prompt.request
        return replace(first, attempt=job.parts_kept) if job.parts_kept else first

    def _recall(self, job: _Job, stored: Reply | None) -> bool:
        """Use a results file or the cache for a job; return whether it moved on."""
        if delivered := self.route.delivered(job.request, self._budget):
            self._accept(job, delivered)
            return True
        if stored is None or not (job.read(stored) or job.partly_usable or self.route.repeatable):
            return False
        self._budget.usage.cached += 1
        self._conclude(job, stored)
        return True

    def _receive(
        self,
        asking: dict[str, list[_Job]],
        advance: Callable[[int], None],
        request: Request,
        outcome: Reply | Failure,
    ) -> None:
        self._budget.count_tokens(outcome)
        for job in asking[request.key]:
            self._accept(job, outcome)
        self._cache.save()
        advance(1)
        self._stop_if_hopeless(outcome)

    def _accept(self, job: _Job, outcome: Reply | Failure) -> None:
        usable = job.read(outcome)
        self._budget.usage.unusable += not usable
        if isinstance(outcome, Reply) and (usable or job.partly_usable or self.route.repeatable):
            self._cache.put(self.route, self._slot(job), outcome)
        self._conclude(job, outcome)

    def _conclude(self, job: _Job, outcome: Reply | Failure) -> None:
        first_time = job.prompt.request.key not in self._tried
        self._tried.add(job.prompt.request.key)
        if job.fault:
            job.parts_kept += job.partly_usable
            self._first_faults[job.fault] += first_time and not job.partly_usable
            job.prepare_retry(outcome, self.route.repeatable)

    def _stop_if_hopeless(self, latest: Reply | Failure) -> None:
        tried, failed = len(self._tried), self._first_faults.total()
        # Four standard errors over a half: the first 17 all fail, or 71 of the first 100.
        if self.stage.patient or failed <= tried / 2 + 2 * math.sqrt(tried):
            return
        text = latest.text[:_EXCERPT_LENGTH] if isinstance(latest, Reply) else ""
        raise HowhardError(
            f"{self.stage.label} stopped early: {failed} of {tried} calls to "
            f"{self.route.name} failed, most often because "
            f"{self._first_faults.most_common(1)[0][0].rstrip('.')}."
            + (f" The last reply began {text!r}. {self.stage.cure}" if text else "")
        )
