"""Difficulty for questions that no model has answered yet."""

from howhard.methods.predict.learning import Scorer, scorer_for
from howhard.methods.predict.verb import predict

__all__ = ["Scorer", "predict", "scorer_for"]
