"""A language model as the judge of each text's level on an ordered scale (Ehara 2026)."""

from howhard.methods.rate.verb import rate

__all__ = ["rate"]
