"""The one way in which methods call language models."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypedDict, TypeVar, overload

from howhard.errors import check_count
from howhard.models.budget import Budget
from howhard.models.cache import ReplyCache
from howhard.models.plan import DryRunStop, PlannedStage
from howhard.models.prompts import Prompt
from howhard.models.request import ModelSpec, Reply, Request
from howhard.models.routes import Route
from howhard.models.routes.batch import BatchFolder, BatchRoute
from howhard.models.routes.choose import choose_route
from howhard.models.stage import Stage, StageRun
from howhard.models.store import Store

First = TypeVar("First")
Second = TypeVar("Second")

MAX_CONCURRENCY = 1024


class CallOptions(TypedDict, total=False):
    """Options of every verb that calls a language model.

    Attributes
    ----------
    max_calls
        A hard cap on calls, retries included.
    dry_run
        Make no call, and return the calls, tokens and batch rounds that are needed.
    concurrency
        Calls in flight at once, or rows in a batch for ``hf/`` models.
    batch_dir
        The folder for the request and result files of ``batch/`` models.
    """

    max_calls: int | None
    dry_run: bool
    concurrency: int | None
    batch_dir: str | Path | None


class Caller:
    """Asks models for typed replies, with one cache, budget and usage count for a whole command.

    A prompt with no usable reply gives None. Equal requests are made once. With ``batch/``
    models, asking raises `WaitingForBatch` until the results are there.
    """

    def __init__(self, options: CallOptions | None = None) -> None:
        self._options = options or {}
        check_count("--max-calls", self._options.get("max_calls"), 0)
        check_count("--concurrency", self._options.get("concurrency"), 1, MAX_CONCURRENCY)
        self._budget = Budget(self._options.get("max_calls"))
        self._batches = BatchFolder(self._options.get("batch_dir"))
        self._routes: dict[str | int, Route] = {}
        self._memory: dict[tuple[Route, str], Reply] = {}
        self._why_missing: Counter[str] = Counter()
        self._expected: dict[tuple[str, str], PlannedStage] = {}
        self._prompts_asked: Counter[tuple[str, str]] = Counter()
        self._rounds_asked: Counter[tuple[str, str]] = Counter()

    def usage(self) -> dict[str, int]:
        """The calls and tokens so far, for ``summary["usage"]``."""
        return asdict(self._budget.usage)

    def why_missing(self) -> str | None:
        """The commonest reason that a prompt got no usable reply, as a clause."""
        return next((why.rstrip(".") for why, _ in self._why_missing.most_common(1)), None)

    def check(self, *models: ModelSpec) -> None:
        """Refuse a bad model name now, before other work or calls are spent."""
        for model in models:
            self._route(model)

    def expect(
        self, model: ModelSpec, like: Prompt[Any], label: str, calls: int, rounds: int = 1
    ) -> None:
        """Tell a dry run of a later stage: about ``calls`` prompts ``like`` this one.

        ``rounds`` is the number of batch rounds that it adds. Whatever has been asked under the
        same label by the time the dry run stops is taken off the estimate. A later estimate for
        the same label and model replaces this one.
        """
        route = self._route(model)
        one = PlannedStage.of(label, route.name, [like.request])
        batch_rounds = rounds * isinstance(route, BatchRoute)
        self._expected[label, route.name] = one.scaled_to(calls, batch_rounds)

    def ask(
        self, model: ModelSpec, prompts: Sequence[Prompt[First]], label: str
    ) -> list[First | None]:
        """The value of each prompt, or None. The arguments are those of a `Stage`."""
        return self.gather([Stage(model, prompts, label)])[0]

    @overload
    def gather(
        self, stages: tuple[Stage[First], Stage[Second]]
    ) -> tuple[list[First | None], list[Second | None]]: ...

    @overload
    def gather(self, stages: Sequence[Stage[First]]) -> Sequence[list[First | None]]: ...

    def gather(self, stages: Sequence[Stage[Any]]) -> Sequence[list[Any]]:
        """`ask` for stages that do not depend on each other, so that they share a batch round."""
        with Store("replies") as store:
            cache = ReplyCache(store, self._memory)
            runs = [StageRun(each, self._route(each.model), cache, self._budget) for each in stages]
            if self._options.get("dry_run"):
                self._plan(runs)
            self._call(runs)
        self._why_missing.update(fault for run in runs for fault in run.faults())
        self._budget.usage.missing = self._why_missing.total()
        return tuple(run.values() for run in runs)

    def _route(self, model: ModelSpec) -> Route:
        handle = model if isinstance(model, str) else id(model)
        if handle not in self._routes:
            concurrency = self._options.get("concurrency")
            self._routes[handle] = choose_route(model, concurrency, self._batches)
        return self._routes[handle]

    def _call(self, runs: Sequence[StageRun]) -> None:
        for later in runs[1:]:
            if later.needed():
                later.route.check_key()
        waiting: dict[BatchRoute, list[Request]] = {}
        for run in runs:
            if not isinstance(run.route, BatchRoute):
                run.call()
            elif requests := run.needed():
                waiting.setdefault(run.route, []).extend(requests)
        if waiting:
            self._batches.wait_for(waiting, self._budget)

    def _plan(self, runs: Sequence[StageRun]) -> None:
        """Stop a dry run here if these stages need a call."""
        known: list[PlannedStage] = []
        for run in runs:
            stage, route = run.stage, run.route
            self._prompts_asked[stage.label, route.name] += len(stage.prompts)
            self._rounds_asked[stage.label, route.name] += 1
            if requests := run.needed():
                opens_round = isinstance(route, BatchRoute) and not any(
                    row.batch_rounds for row in known
                )
                row = PlannedStage.of(stage.label, route.name, requests)
                known.append(replace(row, batch_rounds=int(opens_round)))
        if known:
            raise DryRunStop(known + self._still_expected())

    def _still_expected(self) -> list[PlannedStage]:
        rows = []
        for row in self._expected.values():
            calls = row.calls - self._prompts_asked[row.stage, row.model]
            rounds = row.batch_rounds - self._rounds_asked[row.stage, row.model]
            if calls > 0:
                rows.append(row.scaled_to(calls, max(rounds, 0)))
        return rows
