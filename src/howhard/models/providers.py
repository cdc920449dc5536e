"""Model names resolved to an address and to the one key that may be sent there."""

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from howhard.errors import InputError

# Provider -> its address, and the environment variable that holds its key.
PROVIDERS = {
    "openai": ("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": ("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    "google": ("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    "openrouter": ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "ollama": ("http://localhost:11434/v1", None),
}
SERVER_KEY = "HOWHARD_API_KEY"


@dataclass(frozen=True)
class Endpoint:
    """A model on an OpenAI-compatible server; ``provider`` is None for ``NAME@URL``."""

    model: str
    url: str
    provider: str | None
    key_variable: str | None

    def key(self) -> str | None:
        """The key for this server. It is read only when needed, and never held here."""
        key = os.environ.get(self.key_variable, "").strip() if self.key_variable else ""
        if not key and self.provider and self.key_variable:
            raise InputError(
                f"{self.provider}/{self.model} needs a key. "
                f"Set the environment variable {self.key_variable}."
            )
        if not re.fullmatch(r"[ -~]*", key):
            raise InputError(f"{self.key_variable} holds characters that no key has. Set it again.")
        return key or None


def find_endpoint(spec: str) -> Endpoint | None:
    """The server that ``PROVIDER/NAME`` or ``NAME@URL`` names; None for any other string."""
    if served := re.fullmatch(r"(.+?)@(https?://.*)", spec, re.IGNORECASE):
        return Endpoint(served[1], _server_url(served[2]), None, SERVER_KEY)
    provider, _, model = spec.partition("/")
    if provider not in PROVIDERS or not model:
        return None
    if re.search("@(?!preset/)", model):
        # openai/gpt-oss-120b@localhost:8000 means the user's own server, not OpenAI's.
        raise InputError(
            f"After the @ in {spec.partition('@')[0]}@, write the server's whole address, "
            "such as http://localhost:8000/v1."
        )
    url, key_variable = PROVIDERS[provider]
    return Endpoint(model, url, provider, key_variable)


def _server_url(url: str) -> str:
    if "@" in url or "?" in url:
        # The address is recorded in results, so it must not carry a secret. Nor is it echoed.
        raise InputError(
            f"A model's URL cannot hold a password or a query. Put the key in {SERVER_KEY}."
        )
    try:
        parts = urlsplit(url)
        usable = bool(parts.hostname) and parts.port != 0 and not re.search(r"[\s#]", url)
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"{url!r} is no server address. Write NAME@http://localhost:8000/v1.")
    base = re.sub(r"(/chat/completions|/embeddings)?/*$", "", url)
    return base + ("" if parts.path.strip("/") else "/v1")
