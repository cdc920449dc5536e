"""Hugging Face models run in this process. PyTorch is imported only once a call is needed."""

from collections.abc import Sequence

from howhard.models.budget import Budget
from howhard.models.hub import HubModel, require_local
from howhard.models.request import Request
from howhard.models.routes import Receiver, Route

DEFAULT_ROWS = 64


class LocalRoute(Route):
    """Answers up to ``concurrency`` requests in each batch."""

    repeatable = True

    def __init__(self, repo: str, concurrency: int | None) -> None:
        require_local(f"hf/{repo}", "llguidance")
        self._source, self._rows = HubModel.find(repo), concurrency or DEFAULT_ROWS
        self.name, self.identity = f"hf/{repo}", self._source.identity

    def send(self, requests: Sequence[Request], budget: Budget, receive: Receiver) -> None:
        allowed = budget.affordable(len(requests))
        if allowed:
            from howhard.models.routes.local.batching import answer_all

            budget.spend(allowed)
            answer_all(self._source, requests[:allowed], self._rows, receive)
        budget.spend(len(requests) - allowed)
