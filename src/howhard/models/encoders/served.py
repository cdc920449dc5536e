"""An OpenAI-compatible embeddings endpoint as an encoder."""

import textwrap
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from howhard.arrays import Vectors
from howhard.errors import HowhardError
from howhard.models.encoders.base import unit_rows
from howhard.models.encoders.windows import mean_of_pieces
from howhard.models.providers import Endpoint
from howhard.models.routes.http import Connection, Rejected, Unavailable

# Gemini takes no more in one request.
MOST_INPUTS = 100
# Some servers drop the end of a long text without a word. Pieces this short fit small models.
PIECE_CHARACTERS = 1000


class Served:
    """Vectors from a server. A long text is sent in pieces, whose vectors are averaged."""

    # Each request's vectors reach the cache before the next is paid for.
    batch_size = MOST_INPUTS

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self.name = self.cache_key = f"{endpoint.model}@{endpoint.url}"

    def encode(self, texts: Sequence[str]) -> Vectors:
        """Return the server's vector for each text."""
        pieces = [_pieces(text) for text in texts]
        waiting = (piece for own in pieces for piece in own)
        requests = iter(lambda: list(islice(waiting, MOST_INPUTS)), [])
        return mean_of_pieces(np.concatenate([self._request(each) for each in requests]), pieces)

    def _request(self, inputs: list[str]) -> Vectors:
        body = {"model": self._endpoint.model, "input": inputs, "encoding_format": "float"}
        try:
            answer = self._connection.post("embeddings", body)
            # Some servers leave the index out, and answer in order.
            entries = sorted(answer["data"], key=lambda entry: entry.get("index") or 0)
            vectors = [entry["embedding"] for entry in entries]
        except (Rejected, Unavailable) as fault:
            raise HowhardError(
                f"The encoder {self._endpoint.model} failed: {str(fault).rstrip('.')}. "
                "Vectors so far are cached."
            ) from None
        except (AttributeError, KeyError, TypeError):
            raise HowhardError(f"{self.name} did not reply with embeddings.") from None
        return unit_rows(vectors, len(inputs), self.name)[:]

    @cached_property
    def _connection(self) -> Connection:
        return Connection(self._endpoint)


def _pieces(text: str) -> list[str]:
    if len(text) <= PIECE_CHARACTERS:
        return [text or " "]  # OpenAI refuses an empty string.
    return textwrap.wrap(text, PIECE_CHARACTERS, replace_whitespace=False) or [" "]
