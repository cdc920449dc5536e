"""Any Hugging Face model as an encoder, through the `local` extra."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError

from howhard.arrays import Ints, Vectors
from howhard.errors import InputError, MissingExtraError
from howhard.models.encoders.hub import downloading
from howhard.models.encoders.windows import encode_in_windows

BATCH_TOKENS = 2048
LONGEST_WINDOW = 8192
# What sentence-transformers models say about how to run them.
WINDOW_FILE, POOLING_FILE = "sentence_bert_config.json", "1_Pooling/config.json"


class _LayerReached(Exception):
    """Ends a forward pass early, carrying the hidden states of the layer that was asked for."""


class Transformer:
    """Pooled hidden states of a hub model or a local folder.

    Parameters
    ----------
    repo
        The hub name or the folder.
    layer
        Pool the output of this layer, counted from 1, and compute no later one.
    """

    def __init__(self, repo: str, layer: int | None = None) -> None:
        self._repo, self._layer = repo, layer
        if Path(repo).is_dir():
            self._folder = Path(repo).resolve()
            changed = max((path.stat().st_mtime_ns for path in self._folder.iterdir()), default=0)
            version = f"{self._folder}@{changed}"
        else:
            self._folder = _fetch_settings(repo)
            version = f"{repo}@{self._folder.name}"
        self._pooled_tokens = _pooled_tokens(self._settings(POOLING_FILE))
        self.name = f"hf/{version}#{layer} {self._pooled_tokens}"

    def encode(self, texts: Sequence[str]) -> Vectors:
        """Return the pooled hidden states of each text."""
        # The E5 family was trained with this prefix on every text.
        prefix = "query: " if "e5" in Path(self._repo).name.lower().split("-") else ""
        tokenizer, _ = self._loaded
        prefixed = [prefix + text for text in texts]
        return encode_in_windows(prefixed, tokenizer, self._forward, batch_tokens=BATCH_TOKENS)

    def _forward(self, ids: Ints) -> Vectors:
        import torch

        _, model = self._loaded
        inputs = torch.from_numpy(ids).to(model.device)
        with torch.inference_mode():
            try:
                states = model(input_ids=inputs, attention_mask=torch.ones_like(inputs))[0]
            except _LayerReached as reached:
                states = reached.args[0]
            pooled: Vectors = states[:, self._pooled_tokens].mean(dim=1).cpu().numpy()
        return pooled

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        try:
            import torch
            import transformers
        except ImportError:
            raise MissingExtraError(f"The encoder hf/{self._repo}", "local") from None
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        with downloading(self._repo):
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                self._repo, trust_remote_code=False
            )
            model = transformers.AutoModel.from_pretrained(
                self._repo, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
            )
        if model.config.is_encoder_decoder:
            model = model.get_encoder()
        if self._layer is not None:
            self._stop_after(model, self._layer)
        window = min(
            self._settings(WINDOW_FILE).get("max_seq_length") or LONGEST_WINDOW,
            getattr(model.config, "max_position_embeddings", LONGEST_WINDOW),
            tokenizer.model_max_length,
            LONGEST_WINDOW,
        )
        tokenizer.backend_tokenizer.no_padding()
        tokenizer.backend_tokenizer.enable_truncation(window)
        return tokenizer.backend_tokenizer, model.to("cuda" if torch.cuda.is_available() else "cpu")

    def _stop_after(self, model: Any, layer: int) -> None:
        import torch

        def stop(_module: Any, _inputs: Any, output: Any) -> None:
            raise _LayerReached(output[0] if isinstance(output, tuple) else output)

        stacks = [part for part in model.modules() if isinstance(part, torch.nn.ModuleList)]
        layers: Any = max(stacks, key=len, default=[])
        if not 1 <= layer <= len(layers):
            raise InputError(f"{self._repo} has layers 1 to {len(layers)}, so not layer {layer}.")
        layers[layer - 1].register_forward_hook(stop)

    def _settings(self, name: str) -> dict[str, Any]:
        path = self._folder / name
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def _fetch_settings(repo: str) -> Path:
    """Return the model's folder in the hub's cache, which is named after its revision."""
    with downloading(repo):
        folder = Path(hf_hub_download(repo, "config.json")).parent
        for name in (WINDOW_FILE, POOLING_FILE):
            with suppress(EntryNotFoundError):
                hf_hub_download(repo, name)
    return folder


def _pooled_tokens(pooling: dict[str, Any]) -> slice:
    if pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls":
        return slice(1)
    if pooling.get("pooling_mode_lasttoken") or pooling.get("pooling_mode") == "lasttoken":
        return slice(-1, None)
    return slice(None)
