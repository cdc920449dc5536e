"""A batch of sequences that grow a token at a time, on the cache that transformers keeps."""

from collections.abc import Sequence
from typing import Any, Protocol

import torch
from transformers.modeling_outputs import BaseModelOutput

Tensor = Any


class Rows(Protocol):
    """``logits`` holds each row's scores for its next token: rows x vocabulary."""

    logits: Tensor

    def advance(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        """Keep only these rows, which may repeat, and add a token to each."""


def padded(prompts: Sequence[list[int]], device: Any, left: bool = True) -> tuple[Tensor, Tensor]:
    """Token ids of one length, and the mask of those that are real."""
    rows = [torch.tensor(prompt) for prompt in prompts]
    ids = torch.nn.utils.rnn.pad_sequence(rows, True, -1, "left" if left else "right").to(device)
    return ids.clamp(min=0), ids >= 0


class _CachedRows:
    def __init__(self, network: Any, mask: Tensor) -> None:
        self._network, self._mask = network, mask
        self._cache: dict[str, Any] = {}

    def _keep(self, rows: Sequence[int]) -> Tensor:
        index = torch.tensor(rows, device=self._mask.device)
        if list(rows) != list(range(len(self._mask))):
            self._mask = self._mask[index]
            for cache in self._cache.values():
                cache.reorder_cache(index)
        return index

    def _forward(self, **inputs: Any) -> None:
        output = self._network(attention_mask=self._mask, use_cache=True, **inputs, **self._cache)
        self.logits = output.logits[:, -1].float()
        # The cache's name depends on the architecture and on the version of transformers.
        self._cache = {name: v for name, v in output.items() if hasattr(v, "reorder_cache")}


class CausalRows(_CachedRows):
    """Rows of any decoder-only model."""

    def __init__(self, network: Any, prompts: Sequence[list[int]]) -> None:
        ids, mask = padded(prompts, network.device)
        super().__init__(network, mask)
        self._read(ids)

    def advance(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        self._keep(rows)
        self._mask = torch.nn.functional.pad(self._mask, (0, 1), value=True)
        self._read(torch.tensor(tokens, device=self._mask.device)[:, None])

    def _read(self, ids: Tensor) -> None:
        positions = (self._mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
        self._forward(input_ids=ids, position_ids=positions, logits_to_keep=1)


class Seq2SeqRows(_CachedRows):
    """Rows of an encoder-decoder model."""

    def __init__(self, network: Any, prompts: Sequence[list[int]]) -> None:
        ids, mask = padded(prompts, network.device, left=False)
        super().__init__(network, mask)
        self._encoded = network.get_encoder()(input_ids=ids, attention_mask=mask).last_hidden_state
        start = network.generation_config.decoder_start_token_id
        self.advance(range(len(prompts)), [start] * len(prompts))

    def advance(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        self._encoded = self._encoded[self._keep(rows)]
        self._forward(
            decoder_input_ids=torch.tensor(tokens, device=self._mask.device)[:, None],
            encoder_outputs=BaseModelOutput(last_hidden_state=self._encoded),
        )
