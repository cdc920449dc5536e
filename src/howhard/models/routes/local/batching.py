"""Sort requests into batches that share a prefix, are alike in length and fit in memory."""

from collections.abc import Iterator, Sequence

import torch

from howhard.errors import HowhardError
from howhard.models.hub import HubModel
from howhard.models.request import Failure, Request
from howhard.models.routes import Receiver
from howhard.models.routes.local.generating import generate
from howhard.models.routes.local.model import LocalModel, load
from howhard.models.routes.local.scoring import choose, spell

Batch = list[tuple[Request, list[int]]]

_CACHE_BYTES = 3 * 2**30
# A group smaller than this gains more from sharing a batch than from sharing its prefix.
_SMALLEST_GROUP = 8
# Scoring is nearly all reading, which gains little from more rows and loses from their padding.
_SCORING_TOKENS = 1024


def answer_all(source: HubModel, requests: Sequence[Request], rows: int, receive: Receiver) -> None:
    """Answer the requests in batches of at most ``rows``."""
    model = load(source)
    fitting = []
    for request in requests:
        prompt = model.prompt_tokens(request)
        if len(prompt) < model.context:
            fitting.append((request, prompt))
        else:
            reason = f"the prompt is longer than the model's {model.context:,} tokens"
            receive(request, Failure(reason, final=True))
    for group in _groups(fitting):
        shared = _shared_length([prompt for _, prompt in group]) if model.shares_prefixes else 0
        for batch in _batches(model, group, shared, rows):
            _answer(model, batch, shared, receive)


def _answer(model: LocalModel, batch: Batch, shared: int, receive: Receiver) -> None:
    answer = choose if batch[0][0].choices else generate
    try:
        with torch.inference_mode():
            answer(model, model.start([prompt for _, prompt in batch], shared), batch, receive)
    except torch.OutOfMemoryError:
        raise HowhardError(
            f"hf/{model.source.repo} ran out of memory with {len(batch)} rows in a batch. "
            "Run again with a lower --concurrency; finished replies are cached."
        ) from None


def _shared_length(prompts: Sequence[list[int]]) -> int:
    # The last token is never shared, since each row needs logits of its own.
    first, last = min(prompts), max(prompts)
    limit = min(map(len, prompts)) - 1
    return next((place for place in range(limit) if first[place] != last[place]), limit)


def _groups(requests: Batch) -> list[Batch]:
    by_system: dict[tuple[tuple[str, ...], str], Batch] = {}
    for request, prompt in requests:
        by_system.setdefault((request.choices, request.system), []).append((request, prompt))
    groups: dict[tuple[tuple[str, ...], str | None], Batch] = {}
    for (choices, system), group in by_system.items():
        own = system if len(group) >= _SMALLEST_GROUP else None
        groups.setdefault((choices, own), []).extend(group)
    return list(groups.values())


def _batches(model: LocalModel, group: Batch, shared: int, rows: int) -> Iterator[Batch]:
    """Longest first, so that a batch's first row bounds its size, and a lack of memory is early."""
    ordered = sorted(group, key=lambda pair: (-pair[0].max_tokens, -len(pair[1])))
    choices = group[0][0].choices
    branches = len({each[0][:-1] for each in spell(model, choices)}) if choices else 1
    start = 0
    while start < len(ordered):
        request, prompt = ordered[start]
        own = len(prompt) - shared
        row_bytes = branches * (own + request.max_tokens) * model.bytes_per_token
        size = min(rows, _CACHE_BYTES // row_bytes)
        if choices and model.network.device.type == "cpu":
            size = min(size, _SCORING_TOKENS // own)
        yield ordered[start : start + max(size, 1)]
        start += max(size, 1)
