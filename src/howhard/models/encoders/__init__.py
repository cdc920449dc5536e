"""Texts to vectors: the default model, hub models, endpoints, or the user's own."""

from howhard.models.encoders.base import Encoder, EncoderSpec, EncoderUnavailable, UnitRows
from howhard.models.encoders.encoding import (
    DEFAULT_ENCODER,
    encode,
    encode_rows,
    encoder_name,
    is_precomputed,
)

__all__ = [
    "DEFAULT_ENCODER",
    "Encoder",
    "EncoderSpec",
    "EncoderUnavailable",
    "UnitRows",
    "encode",
    "encode_rows",
    "encoder_name",
    "is_precomputed",
]
