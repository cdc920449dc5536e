"""Difficulty for questions that no model has answered yet."""

from howhard.methods.predict.verb import predict

__all__ = ["predict"]
