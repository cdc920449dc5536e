"""From an encoder's name and some texts to their vectors, through the cache."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from howhard.arrays import Vectors
from howhard.errors import InputError
from howhard.models.encoders.base import Encoder, EncoderSpec, UnitRows, unit_rows
from howhard.models.encoders.given import read_vectors
from howhard.models.encoders.minilm import MiniLM
from howhard.models.providers import find_endpoint
from howhard.models.store import Store
from howhard.progress import progress

DEFAULT_ENCODER = MiniLM.name
BATCH_SIZE = 2048
_VECTOR_FILES = (".npy", ".parquet", ".jsonl", ".json", ".csv")


def encode(
    texts: Sequence[str], encoder: EncoderSpec | None = None, *, cache: bool = True
) -> Vectors:
    """Return a unit-length vector for each text. All of a long text counts, however long.

    Parameters
    ----------
    texts
        Equal texts are encoded once.
    encoder
        ``minilm`` (the default); ``hf/REPO`` or ``hf/REPO#LAYER``; ``PROVIDER/NAME`` or
        ``NAME@URL``; an `Encoder`; an array or ``.npy`` file with a row per text; or a table of
        ``text`` and ``vector``.
    cache
        Read and write the cache on disk.

    Raises
    ------
    EncoderUnavailable
        If the encoder has to be downloaded, and cannot be.
    """
    return encode_rows(texts, encoder, cache=cache)[:]


def encode_rows(
    texts: Sequence[str], encoder: EncoderSpec | None = None, *, cache: bool = True
) -> UnitRows:
    """`encode` for a caller that takes some rows at a time. Given vectors are not copied."""
    if isinstance(encoder, np.ndarray):
        return unit_rows(encoder, len(texts), "The array of vectors")
    if isinstance(encoder, str | os.PathLike) and is_precomputed(encoder):
        return read_vectors(Path(encoder), texts)
    if encoder is None or isinstance(encoder, str):
        encoder = _named(encoder or DEFAULT_ENCODER)
    if not isinstance(encoder, Encoder):
        raise InputError("An encoder is a name, an array, or an object with `encode(texts)`.")
    if not len(texts):
        return UnitRows(np.empty((0, 0), dtype=np.float32))
    distinct = list(dict.fromkeys(texts))
    if cache and (cache_key := getattr(encoder, "cache_key", None)):
        found = _through_cache(encoder, cache_key, distinct)
    else:
        found = {text: row for batch in _batches(encoder, distinct) for text, row in batch.items()}
    if len({len(vector) for vector in found.values()}) > 1:
        raise InputError(
            f"The vectors of {encoder_name(encoder)} differ in width, so the model behind that "
            "name has changed. Delete vectors.sqlite from howhard's cache folder."
        )
    return UnitRows(np.array([found[text] for text in texts]))


def encoder_name(encoder: EncoderSpec | None) -> str:
    """Name an encoder for a run's settings. A model's name can be passed to `encode` again."""
    if isinstance(encoder, np.ndarray):
        return "own vectors"
    if isinstance(encoder, str | os.PathLike) and is_precomputed(encoder):
        return Path(encoder).name
    if encoder is None or isinstance(encoder, str):
        return encoder or DEFAULT_ENCODER
    return str(getattr(encoder, "name", type(encoder).__name__))


def is_precomputed(encoder: EncoderSpec | None) -> bool:
    """Whether the encoder is an array or a file of vectors."""
    is_file = isinstance(encoder, str) and encoder.lower().endswith(_VECTOR_FILES)
    return is_file or isinstance(encoder, np.ndarray | os.PathLike)


@lru_cache(maxsize=1)
def _transformer(repo: str, layer: int | None) -> Encoder:
    """The last model stays loaded, since a corpus is encoded in many calls."""
    from howhard.models.encoders.transformer import Transformer

    return Transformer(repo, layer)


def _named(name: str) -> Encoder:
    if name == DEFAULT_ENCODER:
        return MiniLM()
    if endpoint := find_endpoint(name):
        from howhard.models.encoders.served import Served

        return Served(endpoint)
    if hub := re.fullmatch(r"hf/([^#]+)(?:#(\d+))?", name):
        return _transformer(hub[1], int(hub[2]) if hub[2] else None)
    raise InputError(
        f"{name!r} is not an encoder. Write {DEFAULT_ENCODER}, hf/REPO, hf/REPO#LAYER, "
        "PROVIDER/NAME or NAME@URL, or name a .npy or .parquet file of vectors."
    )


def _through_cache(encoder: Encoder, cache_key: str, texts: list[str]) -> dict[str, Vectors]:
    keys = {text: hashlib.sha256(f"{cache_key}\0{text}".encode()).hexdigest() for text in texts}
    with Store("vectors") as store:
        stored = store.get(keys.values())
        found = {t: np.frombuffer(stored[k], "<f4") for t, k in keys.items() if k in stored}
        for batch in _batches(encoder, [text for text in texts if text not in found]):
            store.put({keys[text]: row.astype("<f4").tobytes() for text, row in batch.items()})
            found |= batch
    return found


def _batches(encoder: Encoder, texts: list[str]) -> Iterator[dict[str, Vectors]]:
    if not texts:
        return
    # Texts of like length fill a model's batches best.
    texts = sorted(texts, key=len)
    size = getattr(encoder, "batch_size", BATCH_SIZE)
    with progress("Encoding", len(texts)) as advance:
        for start in range(0, len(texts), size):
            batch = texts[start : start + size]
            vectors = unit_rows(encoder.encode(batch), len(batch), encoder_name(encoder))[:]
            yield dict(zip(batch, vectors, strict=True))
            advance(len(batch))
