"""Choose among fixed labels from the logits, reading each start that labels share only once."""

from collections.abc import Sequence

import torch

from howhard.errors import InputError
from howhard.models.request import Reply, Request
from howhard.models.routes import Receiver
from howhard.models.routes.local.generating import Sampler
from howhard.models.routes.local.model import LocalModel
from howhard.models.routes.local.rows import Rows, Tensor

Tokens = tuple[int, ...]


def choose(
    model: LocalModel, rows: Rows, batch: Sequence[tuple[Request, list[int]]], receive: Receiver
) -> None:
    """Pass on the likeliest label of each request. The requests have the same choices."""
    labels = batch[0][0].choices
    spellings = spell(model, labels)
    reached = _logprobs_of_starts(rows, {tokens for each in spellings for tokens in each})
    totals = [torch.stack([_alone(tokens, reached) for tokens in each]) for each in spellings]
    logprobs = torch.stack([total.logsumexp(0) for total in totals], dim=1)
    for (request, prompt), scores in zip(batch, logprobs, strict=True):
        best = Sampler(request).draw(scores)
        length = len(spellings[best][0])
        receive(request, Reply(labels[best], float(scores[best]), False, len(prompt), length))


def spell(model: LocalModel, labels: tuple[str, ...]) -> list[list[Tokens]]:
    """The tokens of each label, and of its capitalised form, which chat models prefer."""
    exact = [tuple(model.tokens(label)) for label in labels]
    if len(set(exact)) < len(labels) or not all(exact):
        raise InputError(
            f"hf/{model.source.repo} cannot tell the labels {', '.join(labels)} apart in its "
            "vocabulary. Use another model."
        )
    capitalised = [tuple(model.tokens(label[0].upper() + label[1:])) for label in labels]
    return [
        [tokens] if capital in exact else [tokens, capital]
        for tokens, capital in zip(exact, capitalised, strict=True)
    ]


def _logprobs_of_starts(rows: Rows, spellings: set[Tokens]) -> dict[Tokens, Tensor]:
    """For every start of every spelling, each prompt's log-probability of a reply starting so."""
    prompts = len(rows.logits)
    starts = sorted({tokens[:end] for tokens in spellings for end in range(1, len(tokens) + 1)})
    branching = {start[:-1] for start in starts}
    reached: dict[Tokens, Tensor] = {(): torch.zeros(prompts, dtype=torch.float64)}
    frontier: list[Tokens] = [()]
    while True:
        logprobs = rows.logits.log_softmax(-1).cpu().view(len(frontier), prompts, -1)
        children = [start for start in starts if start[:-1] in frontier]
        for child in children:
            reached[child] = (
                reached[child[:-1]] + logprobs[frontier.index(child[:-1]), :, child[-1]]
            )
        parents, frontier = frontier, [child for child in children if child in branching]
        if not frontier:
            return reached
        rows.advance(
            [parents.index(c[:-1]) * prompts + row for c in frontier for row in range(prompts)],
            [child[-1] for child in frontier for _ in range(prompts)],
        )


def _alone(tokens: Tokens, reached: dict[Tokens, Tensor]) -> Tensor:
    """The log-probability of a spelling, less that of going on to a longer one, as 1 does to 10."""
    longer = [logprob for start, logprob in reached.items() if start[:-1] == tokens]
    if not longer:
        return reached[tokens]
    share = (torch.stack(longer).logsumexp(0) - reached[tokens]).exp().clamp(max=1 - 1e-9)
    return reached[tokens] + torch.log1p(-share)
