"""Any Hugging Face model as an encoder, through the `local` extra."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from howhard.arrays import Ints, Vectors
from howhard.errors import InputError
from howhard.models.encoders.base import EncoderUnavailable
from howhard.models.encoders.windows import encode_in_windows
from howhard.models.hub import HubModel, accelerator, fetching, quietly, require_local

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
        require_local(f"The encoder hf/{repo}")
        self._repo, self._layer = repo, layer
        self._source = HubModel.find(repo, EncoderUnavailable)
        self._pooled_tokens = _pooled_tokens(self._source.settings(POOLING_FILE))
        self.name = f"hf/{repo}"
        self.cache_key = f"{self._source.identity}#{layer} {self._pooled_tokens}"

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
        tokenizer, model = load_encoder(self._source)
        if self._layer is not None:
            self._stop_after(model, self._layer)
        window = min(
            self._source.settings(WINDOW_FILE).get("max_seq_length") or LONGEST_WINDOW,
            getattr(model.config, "max_position_embeddings", LONGEST_WINDOW),
            tokenizer.model_max_length,
            LONGEST_WINDOW,
        )
        tokenizer.backend_tokenizer.no_padding()
        tokenizer.backend_tokenizer.enable_truncation(window)
        return tokenizer.backend_tokenizer, model

    def _stop_after(self, model: Any, layer: int) -> None:
        import torch

        def stop(_module: Any, _inputs: Any, output: Any) -> None:
            raise _LayerReached(output[0] if isinstance(output, tuple) else output)

        stacks = [part for part in model.modules() if isinstance(part, torch.nn.ModuleList)]
        layers: Any = max(stacks, key=len, default=[])
        if not 1 <= layer <= len(layers):
            raise InputError(f"{self._repo} has layers 1 to {len(layers)}, so not layer {layer}.")
        layers[layer - 1].register_forward_hook(stop)


def load_encoder(source: HubModel) -> tuple[Any, Any]:
    """A model's tokenizer, and the part of it that encodes, on the best device."""
    import torch
    import transformers

    with fetching(source.repo, EncoderUnavailable), quietly():
        tokenizer = transformers.AutoTokenizer.from_pretrained(source.repo, **source.pinned)
        model = transformers.AutoModel.from_pretrained(
            source.repo, dtype=torch.float32, use_safetensors=True, **source.pinned
        )
    encoder = model.get_encoder() if model.config.is_encoder_decoder else model
    return tokenizer, encoder.to(accelerator() or "cpu")


def _pooled_tokens(pooling: dict[str, Any]) -> slice:
    if pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls":
        return slice(1)
    if pooling.get("pooling_mode_lasttoken") or pooling.get("pooling_mode") == "lasttoken":
        return slice(-1, None)
    return slice(None)
