"""A loaded model with its tokenizer."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import torch
import transformers
from jinja2 import TemplateError

from howhard.models.hub import HubModel, accelerator, fetching, quietly
from howhard.models.request import Request
from howhard.models.routes.chat import whole_characters
from howhard.models.routes.local import shared_prefix
from howhard.models.routes.local.grammar import Grammars
from howhard.models.routes.local.rows import CausalRows, Rows, Seq2SeqRows

# For models such as T5, whose relative positions set no limit of their own.
_DEFAULT_CONTEXT = 2048


class LocalModel:
    """Turns requests into tokens, and tokens into rows that can be decoded."""

    def __init__(self, source: HubModel) -> None:
        self.source = source
        with fetching(source.repo), quietly():
            config = transformers.AutoConfig.from_pretrained(source.repo, **source.pinned)
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                source.repo, **source.pinned
            )
            self.network = _load_network(source, config)
        self.config = config.get_text_config()
        self.context = getattr(self.config, "max_position_embeddings", _DEFAULT_CONTEXT)
        listed = self.network.generation_config.eos_token_id
        ends = [self.tokenizer.eos_token_id, *(listed if isinstance(listed, list) else [listed])]
        self.end_tokens: list[int] = [token for token in dict.fromkeys(ends) if token is not None]
        self.shares_prefixes = shared_prefix.supports(config)
        self._prefix = shared_prefix.Prefix.empty()

    @cached_property
    def grammars(self) -> Grammars:
        """Constraints in this model's vocabulary."""
        return Grammars(self.source.repo, self.tokenizer, self.config.vocab_size, self.end_tokens)

    def prompt_tokens(self, request: Request) -> list[int]:
        """The request as the model reads it, with no control token taken from its text."""
        system, user = (self._defused(text) for text in (request.system, request.user))
        joined = f"{system}\n\n{user}" if system else user
        if not self.tokenizer.chat_template:
            ending = "" if self.config.is_encoder_decoder else "\n"
            return list(self.tokenizer.encode(joined + ending, verbose=False))
        if system:
            with suppress(TemplateError):  # Some templates have no system role.
                return self._chat_tokens(system=system, user=user)
        return self._chat_tokens(user=joined)

    def tokens(self, text: str) -> list[int]:
        """Text as the model would write it."""
        return list(self.tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def start(self, prompts: Sequence[list[int]], shared: int) -> Rows:
        """Read a batch of prompts whose first ``shared`` tokens are the same."""
        if self.config.is_encoder_decoder:
            return Seq2SeqRows(self.network, prompts)
        if not self.shares_prefixes:
            return CausalRows(self.network, prompts)
        if self._prefix.tokens != prompts[0][:shared]:
            self._prefix = shared_prefix.Prefix.read(self.network, prompts[0][:shared])
        rests = [prompt[shared:] for prompt in prompts]
        return shared_prefix.SharedPrefixRows(self.network, self._prefix, rests)

    @cached_property
    def bytes_per_token(self) -> int:
        """The memory that a token's keys and values take."""
        heads = getattr(self.config, "num_attention_heads", 1)
        share = (getattr(self.config, "num_key_value_heads", None) or heads) / heads
        values = 2 * self.config.num_hidden_layers * self.config.hidden_size * share
        return int(values * self.network.dtype.itemsize)

    def _chat_tokens(self, **texts: str) -> list[int]:
        messages = [{"role": role, "content": text} for role, text in texts.items()]
        chat = self.tokenizer.apply_chat_template(
            messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return self.tokens(chat)

    def _defused(self, text: str) -> str:
        text = whole_characters(text)
        return self._control_tokens.sub(lambda token: f"{token[0][0]} {token[0][1:]}", text)

    @cached_property
    def _control_tokens(self) -> re.Pattern[str]:
        added = self.tokenizer.added_tokens_decoder.values()
        return re.compile("|".join(re.escape(t.content) for t in added if t.special) or "(?!)")


def _load_network(source: HubModel, config: Any) -> Any:
    device = accelerator()
    seq2seq = config.is_encoder_decoder
    loader = transformers.AutoModelForSeq2SeqLM if seq2seq else transformers.AutoModelForCausalLM
    network, loading = loader.from_pretrained(
        source.repo,
        dtype="auto" if device or _fast_on_this_cpu(config.dtype) else torch.float32,
        attn_implementation=shared_prefix.ATTENTION if shared_prefix.supports(config) else None,
        use_safetensors=True,
        output_loading_info=True,
        **source.pinned,
    )
    if loading["missing_keys"]:
        raise ValueError(f"It has no weights for {min(loading['missing_keys'])}.")
    return network.to(device or "cpu").eval()


def _fast_on_this_cpu(dtype: Any) -> bool:
    """Half precision is several times faster with instructions for it, and slower without."""
    return bool(dtype == torch.bfloat16 and torch.cpu._is_avx512_bf16_supported())


_loaded: dict[HubModel, LocalModel] = {}


def load(source: HubModel) -> LocalModel:
    """The model, kept until another is asked for: a panel may not fit in memory at once."""
    if source not in _loaded:
        _loaded.clear()
        _loaded[source] = LocalModel(source)
    return _loaded[source]
