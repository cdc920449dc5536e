"""Hold a model to a JSON schema or a regular expression, with llguidance."""

import json
from copy import copy
from typing import Any

import llguidance
import llguidance.hf
import numpy as np
import tokenizers

from howhard.arrays import Bools
from howhard.errors import InputError
from howhard.models.request import Request

# One layout, so that a small model cannot spend its tokens on white space.
_JSON_LAYOUT = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class Grammars:
    """Makes matchers for one model's vocabulary."""

    def __init__(self, repo: str, tokenizer: Any, size: int, end_tokens: list[int]) -> None:
        self._repo = repo
        self._pieces = isinstance(tokenizer.backend_tokenizer.model, tokenizers.models.Unigram)
        size = max(size, len(tokenizer))
        if self._pieces:
            wrapped = llguidance.TokenizerWrapper(_SentencePieces(tokenizer, size))
            self._vocabulary = llguidance.LLTokenizer(wrapped)
        else:
            self._vocabulary = llguidance.hf.from_tokenizer(tokenizer, size, end_tokens)
        self._writes_json = "{" in tokenizer.decode(tokenizer.encode("{"))

    def matcher(self, request: Request) -> Any:
        """A fresh matcher for the request's schema or pattern."""
        matchers = llguidance.LLMatcher
        if request.schema is None:
            # SentencePiece models start every word with a space, the first word included.
            grammar = matchers.grammar_from_regex(f"{' ?' * self._pieces}(?:{request.pattern})")
        elif self._writes_json:
            grammar = matchers.grammar_from_json_schema(json.dumps(request.schema), _JSON_LAYOUT)
        else:
            raise InputError(
                f"hf/{self._repo} cannot write JSON, which this step needs: its vocabulary has "
                "no braces. Use an instruction-tuned chat model."
            )
        matcher = matchers(self._vocabulary, grammar, log_level=0)
        if matcher.is_error():
            raise InputError(f"A reply's form cannot be enforced: {matcher.get_error()}")
        return matcher


def allowed_tokens(matcher: Any, size: int) -> Bools:
    """Which tokens may come next."""
    bits = np.frombuffer(matcher.compute_bitmask(), np.uint8)
    return np.unpackbits(bits, count=size, bitorder="little").view(np.bool_)


class _SentencePieces:
    """A Unigram vocabulary such as T5's, which llguidance does not read by itself."""

    bos_token_id = None

    def __init__(self, tokenizer: Any, size: int) -> None:
        self.eos_token_id = tokenizer.eos_token_id
        pieces = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
        unused = range(len(pieces), size)
        pieces += [f"<unused {token}>" for token in unused]
        self.tokens = [piece.replace("▁", " ").encode() for piece in pieces]
        self.special_token_ids = [*tokenizer.all_special_ids, *unused]
        self._backend = copy(tokenizer.backend_tokenizer)
        self._backend.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace(prepend_scheme="never")

    def __call__(self, text: bytes) -> list[int]:
        return list(self._backend.encode(text.decode(), add_special_tokens=False).ids)
