"""Predictors that explain nothing, to set beside the hypotheses."""

from howhard.methods.explain.rivals.comparison import Rivals

__all__ = ["Rivals"]
