"""The default encoder: all-MiniLM-L6-v2 on ONNX Runtime, which needs no PyTorch."""

import os
import threading
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from howhard.arrays import Ints, Vectors
from howhard.models.encoders.base import EncoderUnavailable
from howhard.models.encoders.windows import encode_in_windows
from howhard.models.hub import fetching

REPO = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# The length the model was trained on; its tokenizer file says 128 and its config 512.
WINDOW = 256
# Small batches stay in the processor's cache.
BATCH_TOKENS = 256
# Rounding errors average out over a text's tokens, so texts this short are computed exactly.
EXACT_TOKENS = 14

_loading = threading.Lock()


class MiniLM:
    """English sentence vectors, 384 wide. Files are fetched when the first text is encoded."""

    name = "minilm"
    cache_key = f"{REPO}@{REVISION}/int8 above {EXACT_TOKENS}"

    def encode(self, texts: Sequence[str]) -> Vectors:
        """Return the mean token vector of each text."""

        def forward(ids: Ints) -> Vectors:
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            with _loading:
                session = _session(exact=ids.shape[1] <= EXACT_TOKENS)
            means: Vectors = session.run(["last_hidden_state"], inputs)[0].mean(axis=1)
            return means

        return encode_in_windows(
            texts, _tokenizer(), forward, batch_tokens=BATCH_TOKENS, threads=_threads()
        )


def _threads() -> int:
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(limit)) if limit.isdecimal() else os.cpu_count() or 1


def _file(name: str) -> str:
    from huggingface_hub import hf_hub_download

    with fetching(REPO, EncoderUnavailable):
        return hf_hub_download(REPO, name, revision=REVISION)


@cache
def _tokenizer() -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(_file("tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(WINDOW)
    return tokenizer


@cache
def _session(*, exact: bool) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    from howhard.models.encoders.quantise import quantised

    weights = _file("onnx/model.onnx")
    options = onnxruntime.SessionOptions()
    # A batch to a thread scales better than several threads to a batch.
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(
        weights if exact else quantised(weights), options, providers=["CPUExecutionProvider"]
    )
