"""Attention that holds a batch's common prefix once, however many rows read it.

The cache of transformers would copy the prefix for each row, and copy every row again for each
new token. On a CPU that costs more than the model's own arithmetic.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
import transformers

from howhard.models.routes.local.rows import Tensor, padded

ATTENTION = "howhard_shared_prefix"
# Architectures whose attention is a plain causal softmax; a test checks each against transformers.
ARCHITECTURES = ("llama", "mistral", "qwen2", "qwen3", "smollm3", "olmo2", "granite")

_TOKENS_PER_PASS = 1024
_SPARE_TOKENS = 32


def supports(config: Any) -> bool:
    """Whether this attention gives the model's own results."""
    return config.model_type in ARCHITECTURES and not getattr(config, "sliding_window", None)


@dataclass(frozen=True)
class Prefix:
    """Tokens, with each layer's keys and values: 2 x key heads x tokens x head size."""

    tokens: list[int]
    layers: dict[int, Tensor]

    @classmethod
    def empty(cls) -> "Prefix":
        return cls([], {})

    @classmethod
    def read(cls, network: Any, tokens: list[int]) -> "Prefix":
        if not tokens:
            return cls.empty()
        layers = SharedPrefixRows(network, cls.empty(), [tokens]).layers
        return cls(tokens, {n: kept[:, 0, :, : len(tokens)].clone() for n, kept in layers.items()})


class SharedPrefixRows:
    """Rows that follow one prefix.

    ``layers`` holds their own keys and values, with room to grow:
    2 x rows x key heads x tokens x head size.
    """

    def __init__(self, network: Any, prefix: Prefix, rests: Sequence[list[int]]) -> None:
        self._network, self._prefix = network, prefix
        self.layers: dict[int, Tensor] = {}
        ids, real = padded(rests, network.device)
        self._real, self._room = real[:, :0], ids.shape[1] + _SPARE_TOKENS
        width = max(1, _TOKENS_PER_PASS // len(rests))
        for start in range(0, ids.shape[1], width):
            hidden = self._read(ids[:, start : start + width], real[:, start : start + width])
        self.logits = self._logits(hidden)

    def advance(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        self._keep(rows)
        if self._real.shape[1] == self._room:
            self._room += _SPARE_TOKENS
            for number, kept in self.layers.items():
                self.layers[number] = torch.nn.functional.pad(kept, (0, 0, 0, _SPARE_TOKENS))
        ids = torch.tensor(tokens, device=self._real.device)[:, None]
        self.logits = self._logits(self._read(ids, torch.ones_like(ids, dtype=torch.bool)))

    def _keep(self, rows: Sequence[int]) -> None:
        """Select rows in place where possible, copying only those that move."""
        moved = [place for place, row in enumerate(rows) if place != row]
        sources = [rows[place] for place in moved]
        for number, kept in self.layers.items():
            if len(rows) > kept.shape[1]:
                self.layers[number] = kept[:, list(rows)]
                continue
            if moved:
                kept[:, moved] = kept[:, sources]
            self.layers[number] = kept[:, : len(rows)]
        self._real = self._real[list(rows)]

    def _logits(self, hidden: Tensor) -> Tensor:
        scale = getattr(self._network.config, "logits_scaling", 1.0)
        return self._network.get_output_embeddings()(hidden).float() / scale

    def _read(self, ids: Tensor, real: Tensor) -> Tensor:
        """Add tokens to every row, and return the hidden state of the last."""
        self._real = torch.cat([self._real, real], dim=1)
        new, total = ids.shape[1], self._real.shape[1]
        columns = torch.arange(total, device=ids.device)
        visible = self._real[:, None] & (columns <= columns[-new:, None])
        dtype = self._network.dtype
        self._bias = (~visible).to(dtype)[:, None, None] * (torch.finfo(dtype).min / 2)
        positions = len(self._prefix.tokens) + (self._real.cumsum(1) - 1).clamp(min=0)[:, -new:]
        output = self._network.base_model(ids, position_ids=positions, use_cache=False, rows=self)
        return output.last_hidden_state[:, -1]

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Attention of scaled queries over the prefix and each row's own tokens."""
        rows, key_heads, new, size = key.shape
        total = self._real.shape[1]
        if layer not in self.layers:
            self.layers[layer] = key.new_empty(2, rows, key_heads, self._room, size)
        keys, values = self.layers[layer][:, :, :, :total]
        keys[:, :, -new:], values[:, :, -new:] = key, value

        query = query.reshape(rows, key_heads, -1, size)
        scores = query @ keys.mT
        scores.view(rows, key_heads, -1, new, total).add_(self._bias)
        if not self._prefix.tokens:
            return (scores.softmax(-1) @ values).view(rows, -1, new, size)
        prefix_keys, prefix_values = self._prefix.layers[layer]
        prefix_scores = torch.einsum("rhqd,htd->rhqt", query, prefix_keys)
        weights = torch.cat([scores, prefix_scores], dim=-1).softmax(-1)
        from_prefix = torch.einsum("rhqt,htd->rhqd", weights[..., total:], prefix_values)
        return (weights[..., :total] @ values + from_prefix).reshape(rows, -1, new, size)


def _attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *_: Any,
    scaling: float,
    rows: SharedPrefixRows,
    **__: Any,
) -> tuple[Tensor, None]:
    return rows.attend(module.layer_idx, query * scaling, key, value).transpose(1, 2), None


transformers.AttentionInterface.register(ATTENTION, _attention)
