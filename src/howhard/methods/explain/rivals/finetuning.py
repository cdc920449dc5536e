"""An encoder fine-tuned to predict difficulty, through the `local` extra."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from howhard.arrays import Floats, Ints
from howhard.methods.explain.pools import Pools
from howhard.models.encoders.transformer import load_encoder
from howhard.models.hub import HubModel
from howhard.progress import progress
from howhard.stats.splits import split

DEFAULT_REPO = "FacebookAI/roberta-base"
EPOCHS = 4
BATCH_SIZE = 16
LONGEST_INPUT = 512
HELD_OUT = 0.2
_RATE_TIMES_WIDTH = 0.03
"""Wider models need a lower learning rate: 8e-5 for MiniLM, and 4e-5 for RoBERTa-base."""


class FineTuner:
    """A hub model or local folder, with mean pooling and a linear head. It trains once."""

    def __init__(self, repo: str, seed: int = 0) -> None:
        import torch

        source = HubModel.find(repo.removeprefix("hf/"))
        self._tokenizer, self._encoder = load_encoder(source)
        self._seed, self._device = seed, self._encoder.device
        self._head = torch.nn.Linear(self._encoder.config.hidden_size, 1)
        torch.nn.init.zeros_(self._head.weight)
        torch.nn.init.zeros_(self._head.bias)
        self._network = torch.nn.ModuleList([self._encoder, self._head]).to(self._device)

    def scores(self, texts: Sequence[str], difficulty: Floats, pools: Pools) -> Floats:
        """Scores for the test rows and for a held-out part of the training rows; NaN elsewhere."""
        import torch

        train, test = np.flatnonzero(pools.training), np.flatnonzero(pools.test)
        parts = split(
            [texts[row] for row in train.tolist()], [1 - HELD_OUT, HELD_OUT], seed=self._seed
        )
        fitted, scored = train[parts == 0], np.concatenate([train[parts == 1], test])
        target = (difficulty - difficulty[fitted].mean()) / (difficulty[fitted].std() or 1.0)
        with torch.random.fork_rng():
            torch.manual_seed(self._seed)
            self._train(texts, target, fitted)
        self._network.eval()
        scores = np.full(len(texts), np.nan)
        with torch.inference_mode():
            for rows in _batches(texts, scored, np.random.default_rng(self._seed)):
                scores[rows] = self._forward(texts, rows).cpu().numpy()
        return scores

    def _train(self, texts: Sequence[str], target: Floats, rows: Ints) -> None:
        import torch
        import transformers

        rng = np.random.default_rng(self._seed)
        steps = [batch for _ in range(EPOCHS) for batch in _batches(texts, rows, rng)]
        rate = _RATE_TIMES_WIDTH / self._head.in_features
        optimiser = torch.optim.AdamW(
            [
                {"params": self._encoder.parameters(), "lr": rate},
                {"params": self._head.parameters(), "lr": 20 * rate},
            ],
            fused=True,
        )
        schedule = transformers.get_linear_schedule_with_warmup(
            optimiser, len(steps) // 10, len(steps)
        )
        self._network.train()
        with progress("Fine-tuning", len(steps)) as advance:
            for batch in steps:
                wanted = torch.tensor(target[batch], dtype=torch.float32, device=self._device)
                torch.nn.functional.mse_loss(self._forward(texts, batch), wanted).backward()
                torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
                advance(1)

    def _forward(self, texts: Sequence[str], rows: Ints) -> Any:
        inputs = self._tokenizer(
            [texts[row] for row in rows],
            padding=True,
            truncation=True,
            max_length=min(LONGEST_INPUT, self._tokenizer.model_max_length),
            return_tensors="pt",
        ).to(self._device)
        mask = inputs["attention_mask"]
        states = self._encoder(input_ids=inputs["input_ids"], attention_mask=mask)[0]
        return self._head((states * mask[:, :, None]).sum(1) / mask.sum(1, keepdim=True))[:, 0]


def _batches(texts: Sequence[str], rows: Ints, rng: np.random.Generator) -> list[Ints]:
    """Batches in random order, each of roughly one length so that little is padding."""
    lengths = np.array([len(texts[row]) for row in rows]) * rng.lognormal(0, 0.1, rows.size)
    ordered = rows[np.argsort(lengths)]
    starts = rng.permutation(np.arange(0, rows.size, BATCH_SIZE))
    return [ordered[start : start + BATCH_SIZE] for start in starts]
