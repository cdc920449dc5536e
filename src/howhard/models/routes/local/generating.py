"""Write a batch of replies, each leaving the batch as it ends."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from howhard.models.request import Reply, Request
from howhard.models.routes import Receiver
from howhard.models.routes.chat import without_thoughts
from howhard.models.routes.local.grammar import allowed_tokens
from howhard.models.routes.local.model import LocalModel
from howhard.models.routes.local.rows import Rows, Tensor


class Sampler:
    """Draws for one request. Its own seed makes a reply independent of the rest of the batch."""

    def __init__(self, request: Request) -> None:
        self._temperature, self._random = request.temperature, random.Random(request.key)

    def draw(self, logits: Tensor) -> int:
        """The index of the highest score, or of one sampled at the request's temperature."""
        if not self._temperature:
            return int(logits.numpy().argmax())
        cumulative = (logits.double() / self._temperature).softmax(0).cumsum(0)
        point = self._random.random() * cumulative[-1]
        return int(torch.searchsorted(cumulative, point, right=True))


@dataclass
class _Draft:
    request: Request
    input_tokens: int
    sampler: Sampler
    matcher: Any
    tokens: list[int] = field(default_factory=list)
    logprob: float = 0.0


def generate(
    model: LocalModel, rows: Rows, batch: Sequence[tuple[Request, list[int]]], receive: Receiver
) -> None:
    """Pass on each request's reply as soon as it is complete."""
    drafts = []
    for request, prompt in batch:
        matcher = model.grammars.matcher(request) if request.schema or request.pattern else None
        drafts.append(_Draft(request, len(prompt), Sampler(request), matcher))
    while True:
        unfinished = []
        for row, (draft, logits) in enumerate(zip(drafts, rows.logits.cpu(), strict=True)):
            if reply := _extend(model, draft, logits):
                receive(draft.request, reply)
            else:
                unfinished.append(row)
        if not unfinished:
            return
        kept = _with_fewest_moves(unfinished)
        drafts = [drafts[row] for row in kept]
        rows.advance(kept, [draft.tokens[-1] for draft in drafts])


def _extend(model: LocalModel, draft: _Draft, logits: Tensor) -> Reply | None:
    """Add a token, and return the reply if that ends it."""
    request, matcher, eligible = draft.request, draft.matcher, logits
    if matcher:
        eligible = logits.where(torch.from_numpy(allowed_tokens(matcher, len(logits))), -torch.inf)
    token = draft.sampler.draw(eligible)
    ended = token in model.end_tokens
    if not ended:
        draft.tokens.append(token)
        draft.logprob += float(logits.log_softmax(0)[token]) if request.scored else 0.0
        ended = bool(matcher) and matcher.consume_token(token) and matcher.is_stopped()
    room = min(request.max_tokens, model.context - draft.input_tokens)
    if not ended and len(draft.tokens) < room:
        return None
    text = without_thoughts(model.tokenizer.decode(draft.tokens, skip_special_tokens=True))
    logprob = draft.logprob if request.scored and text else None
    return Reply(text, logprob, not ended, draft.input_tokens, len(draft.tokens))


def _with_fewest_moves(rows: list[int]) -> list[int]:
    """The rows, in an order that fills each gap from the end and leaves the others in place."""
    kept, last = set(rows), reversed(rows)
    return [place if place in kept else next(last) for place in range(len(rows))]
